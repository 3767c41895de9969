//! Generates the MachineConfigs that hold `kubelet.conf`, as the operator's kubelet config controller does: `97-…` from
//! the Node config, `98-…` from the FeatureGate, and `99-…` from each KubeletConfig.
//!
//! A `KubeletConfigGenerator` makes all three for one pool. It starts from the template's [`KubeletConf`], applies the
//! [`NodeConfig`], and merges in the `KubeletSettings` of a KubeletConfig.

mod conf;
mod decode;
pub mod node;
mod schema;
pub mod settings;
#[cfg(test)]
mod tests;

use super::config::{self, GenerateError, GeneratedConfig};
use crate::model::caveat::StartingFileProblem;
use crate::model::gates::FeatureGates;
use crate::model::object::KubeObject;
use crate::model::paths;
use crate::model::pool::{BUILT_IN_POOLS, Pool};
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::JsonTree;
use crate::render::renderer::Renderer;

pub use conf::{KubeletConf, TYPE_META};
use node::NodeConfig;
use settings::KubeletSettings;

pub fn node_config_name(pool: &str) -> String {
    format!("97-{pool}-generated-kubelet")
}

pub fn feature_config_name(pool: &str) -> String {
    format!("98-{pool}-generated-kubelet")
}

/// Returns the names of the top-level fields that `kubelet.conf` has in `release`.
pub fn field_names(release: Release) -> impl Iterator<Item = &'static str> {
    schema::FIELDS.iter().filter(move |field| field.exists_in(release)).map(|field| field.name)
}

/// Reads the `kubelet.conf` of the MachineConfig named `config` among `objects`.
pub fn read_conf_from_config(
    objects: &[KubeObject],
    config: &str,
    release: Release,
) -> Result<KubeletConf, GenerateError> {
    config::require_simulated(release)?;
    KubeletConf::parse(&config::source_text(objects, config, paths::KUBELET_CONF)?, release)
        .map_err(|error| unusable_conf(config, &error))
}

/// Makes one pool's generated kubelet configs from the state that they all start from.
#[derive(Clone, Debug)]
pub struct KubeletConfigGenerator<'a> {
    /// The template's `kubelet.conf`, with the feature gates merged in.
    base_conf: KubeletConf,
    is_tech_preview: bool,
    node: NodeConfig<'a>,
    pool: &'a Pool,
    renderer: Renderer,
}

impl<'a> KubeletConfigGenerator<'a> {
    /// Starts from `conf`, the file in `01-<role>-kubelet`. If the feature gates do not change, the file in
    /// `97-<pool>-generated-kubelet` will do instead, with empty `gates`.
    pub fn new(
        mut conf: KubeletConf,
        gates: &FeatureGates,
        node: NodeConfig<'a>,
        pool: &'a Pool,
        renderer: Renderer,
    ) -> Self {
        conf.merge(&JsonTree::map([("featureGates", gates.for_kubelet())]));
        Self { base_conf: conf, is_tech_preview: gates.is_tech_preview(), node, pool, renderer }
    }

    fn release(&self) -> Release {
        self.base_conf.release
    }

    fn is_worker(&self) -> bool {
        self.pool.name() == "worker"
    }

    /// Returns the file into which a KubeletConfig is merged. Only the worker pool gets the latency profile.
    pub fn starting_conf(&self) -> KubeletConf {
        if self.is_worker() { self.conf_with_latency() } else { self.base_conf.clone() }
    }

    fn conf_with_latency(&self) -> KubeletConf {
        let mut conf = self.base_conf.clone();
        if let Some(frequency) = self.node.update_frequency() {
            conf.values.set("nodeStatusUpdateFrequency", frequency);
        }
        conf
    }

    /// Whether the controller acts on the Node config's `cgroupMode`. Older releases do so only in a tech preview.
    fn heeds_cgroup_mode(&self) -> bool {
        self.release().has(ReleaseFeature::NODE_CONFIG_ALWAYS) || self.is_tech_preview
    }

    /// Adds the kernel arguments of the cgroup mode, if the controller acts on it.
    fn with_cgroup_arguments(&self, config: GeneratedConfig) -> GeneratedConfig {
        match self.node.cgroup_arguments(self.release()) {
            Some(arguments) if self.heeds_cgroup_mode() => config.with_kernel_arguments(&arguments),
            _ => config,
        }
    }

    fn config_holding(&self, name: String, conf: &KubeletConf) -> Result<GeneratedConfig, GenerateError> {
        let text = conf.text().map_err(|error| unusable_conf(&name, &error))?;
        Ok(GeneratedConfig::new(
            name,
            self.pool.name(),
            [config::file_entry(paths::KUBELET_CONF, &text)],
            self.release(),
        ))
    }

    /// Returns `97-<pool>-generated-kubelet`, which carries the Node config, if the pool has one.
    pub fn node_config(&self) -> Result<Option<GeneratedConfig>, GenerateError> {
        let release = self.release();
        let pool = self.pool.name();
        if !release.has(ReleaseFeature::NODE_CONFIG_ALWAYS) {
            let sets_cgroup_mode = self.is_tech_preview && !self.node.cgroup_mode().is_empty();
            let sets_latency = !self.node.latency_profile().is_empty();
            let is_empty = !sets_cgroup_mode && !sets_latency;
            let refuses_empty = self.is_tech_preview && self.renderer == Renderer::Bootstrap;
            if is_empty
                && refuses_empty
                && let Some(refusal) =
                    self.node.refusal("spec", "may not be empty with TechPreviewNoUpgrade".to_owned())
            {
                return Err(refusal.into());
            }
            let needs_config_for_latency = sets_latency && pool != "master";
            if !sets_cgroup_mode && !needs_config_for_latency {
                return Ok(None);
            }
        }
        if self.is_worker()
            && let Some(refusal) = self.node.latency_refusal()
        {
            return Err(refusal.into());
        }
        let is_arbiter = pool == "arbiter" && release.has(ReleaseFeature::TWO_NODE_TOPOLOGIES);
        let is_operators_pool = BUILT_IN_POOLS.contains(&pool) || is_arbiter;
        let gets_cgroup_arguments = self.renderer == Renderer::Bootstrap
            || is_operators_pool
            || !release.has(ReleaseFeature::CGROUP_ARGUMENTS_SKIP_CUSTOM_POOLS);
        if gets_cgroup_arguments
            && self.heeds_cgroup_mode()
            && let Some(refusal) = self.node.cgroup_refusal(release)
        {
            return Err(refusal.into());
        }
        let mut config = self.config_holding(node_config_name(pool), &self.starting_conf())?;
        if gets_cgroup_arguments {
            config = self.with_cgroup_arguments(config);
        }
        Ok(Some(config))
    }

    /// Returns `98-<pool>-generated-kubelet`, which carries the feature gates, if the pool has one. Older releases make
    /// it only if the cluster's gates differ from the built-in ones.
    pub fn feature_config(&self) -> Result<Option<GeneratedConfig>, GenerateError> {
        let release = self.release();
        if !release.has(ReleaseFeature::FEATURE_CONFIG_ALWAYS)
            && *self.base_conf.at("featureGates") == FeatureGates::built_in(release).for_kubelet()
        {
            return Ok(None);
        }
        let conf = if release.has(ReleaseFeature::FEATURE_CONFIG_HAS_EVERY_POOLS_LATENCY) {
            self.conf_with_latency()
        } else {
            self.starting_conf()
        };
        let mut config = self.config_holding(feature_config_name(self.pool.name()), &conf)?;
        if !release.has(ReleaseFeature::NODE_CONFIG_ALWAYS) {
            config = self.with_cgroup_arguments(config);
        }
        Ok(Some(config))
    }

    /// Returns the config that is generated from one KubeletConfig. The caller chooses its `name`, which depends on the
    /// pool's other KubeletConfigs.
    pub fn user_config(&self, settings: &KubeletSettings, name: String) -> Result<GeneratedConfig, GenerateError> {
        let release = self.release();
        let files = settings.files(&self.starting_conf(), self.pool, self.renderer).map_err(GenerateError::Refused)?;
        let mut config = GeneratedConfig::new(name, self.pool.name(), files, release);
        if self.renderer == Renderer::Cluster {
            return Ok(config);
        }
        spell_out_empty_objects(&mut config.spec, release);
        if release.has(ReleaseFeature::CGROUP_ARGUMENTS_IN_BOOTSTRAP_KUBELET_CONFIG) {
            config = self.with_cgroup_arguments(config);
        }
        Ok(config)
    }
}

/// Adds the empty objects that the bootstrap host leaves in a KubeletConfig's config, and tidies away in all others.
/// They make no difference to a render.
fn spell_out_empty_objects(spec: &mut JsonTree, release: Release) {
    let ignition =
        ["ignition.config.replace.verification", "ignition.proxy", "ignition.security.tls", "ignition.timeouts"];
    for route in ignition.into_iter().chain(["passwd", "systemd"]) {
        spec.set_at(&format!("config.{route}"), JsonTree::empty_map());
    }
    if release.has(ReleaseFeature::IGNITION_HAS_KERNEL_ARGUMENTS) {
        spec.set_at("config.kernelArguments", JsonTree::empty_map());
    }
    for file in spec.items_at_mut("config.storage.files") {
        for route in ["user", "group", "contents.verification"] {
            file.set_at(route, JsonTree::empty_map());
        }
    }
}

/// Returns `50-<pool>-auto-sizing-disabled`, which the last z-streams of one release make without any KubeletConfig.
pub fn auto_sizing_disabled_config(pool: &str, release: Release) -> GeneratedConfig {
    let mut file = config::file_entry(settings::NODE_SIZING, &settings::node_sizing_text(false, &JsonTree::default()));
    file.remove("overwrite");
    GeneratedConfig::new(format!("50-{pool}-auto-sizing-disabled"), pool, [file], release)
}

fn unusable_conf(config: &str, error: &dyn std::fmt::Display) -> GenerateError {
    GenerateError::starting_file(config, paths::KUBELET_CONF, StartingFileProblem::Unusable(error.to_string()))
}
