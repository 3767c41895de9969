//! The configs that hold kubelet.conf: `97-` of the Node, `98-` of the FeatureGate and `99-` of each KubeletConfig.

mod conf;
pub mod node;
mod read;
mod schema;
pub mod settings;
#[cfg(test)]
mod tests;

use super::feature_map::FeatureMap;
use super::made::{self, Made, Obstacle};
use crate::model::object::Object;
use crate::model::paths;
use crate::model::pool::{BUILT_IN_POOLS, Pool};
use crate::model::release::{Feature, Release};
use crate::model::tree::Tree;
use crate::render::recipe::Renderer;

pub use conf::{KubeletConf, TYPE};
use node::NodeConfig;
use settings::Settings;

pub fn node_config_name(pool: &str) -> String {
    format!("97-{pool}-generated-kubelet")
}

pub fn feature_config_name(pool: &str) -> String {
    format!("98-{pool}-generated-kubelet")
}

/// The names of kubelet.conf's top-level fields.
pub fn field_names(release: Release) -> impl Iterator<Item = &'static str> {
    schema::FIELDS.iter().filter(move |field| field.exists_in(release)).map(|field| field.name)
}

/// The kubelet.conf in one of the configs among `objects`.
pub fn conf_in(objects: &[Object], config: &str, release: Release) -> Result<KubeletConf, Obstacle> {
    made::require_simulated(release)?;
    KubeletConf::parse(&made::source_text(objects, config, paths::KUBELET_CONF)?, release)
        .map_err(|error| Obstacle::Lacking(format!("the kubelet.conf of {config} cannot be read: {error}")))
}

/// What one pool's three kinds of config start from.
#[derive(Clone, Debug)]
pub struct Start<'a> {
    /// The template's file with the feature gates.
    gated: KubeletConf,
    is_tech_preview: bool,
    node: NodeConfig<'a>,
    pool: &'a Pool,
    renderer: Renderer,
}

impl<'a> Start<'a> {
    /// `conf` is that of `01-<role>-kubelet`. That of `97-<pool>` will do, with no gates, while those stay as they are.
    pub fn new(
        mut conf: KubeletConf,
        gates: &FeatureMap,
        node: NodeConfig<'a>,
        pool: &'a Pool,
        renderer: Renderer,
    ) -> Self {
        conf.merge(&Tree::map([("featureGates", gates.for_kubelet(conf.release))]));
        Self { gated: conf, is_tech_preview: gates.is_tech_preview, node, pool, renderer }
    }

    fn release(&self) -> Release {
        self.gated.release
    }

    fn is_worker(&self) -> bool {
        self.pool.name() == "worker"
    }

    /// The file into which a KubeletConfig is merged.
    pub fn conf(&self) -> KubeletConf {
        self.conf_with_latency(self.is_worker())
    }

    fn conf_with_latency(&self, has_latency: bool) -> KubeletConf {
        let mut conf = self.gated.clone();
        if has_latency && let Some(frequency) = self.node.update_frequency() {
            conf.values.set("nodeStatusUpdateFrequency", frequency);
        }
        conf
    }

    fn heeds_cgroup_mode(&self) -> bool {
        self.release().has(Feature::NODE_CONFIG_ALWAYS) || self.is_tech_preview
    }

    fn with_cgroup_mode(&self, config: Made, is_wanted: bool) -> Made {
        match self.node.cgroup_arguments(self.release()) {
            Some(arguments) if is_wanted && self.heeds_cgroup_mode() => config.with_arguments(&arguments),
            _ => config,
        }
    }

    fn config_of(&self, name: String, conf: &KubeletConf) -> Result<Made, Obstacle> {
        let text = conf.text().map_err(|error| Obstacle::Lacking(format!("the kubelet.conf of {name}: {error}")))?;
        Ok(Made::new(name, self.pool.name(), [made::file(paths::KUBELET_CONF, &text)], self.release()))
    }

    /// `97-<pool>-generated-kubelet`, if the pool has one.
    pub fn node_config(&self) -> Result<Option<Made>, Obstacle> {
        let (release, node, pool) = (self.release(), self.node, self.pool.name());
        if !release.has(Feature::NODE_CONFIG_ALWAYS) {
            let has_mode = self.is_tech_preview && !node.cgroup_mode().is_empty();
            let has_latency = !node.latency_profile().is_empty();
            if (self.is_tech_preview && !has_mode && !has_latency && self.renderer == Renderer::Bootstrap)
                && let Some(refusal) = node.refusal("spec", "may not be empty with TechPreviewNoUpgrade".to_owned())
            {
                return Err(refusal.into());
            }
            if !has_mode && (!has_latency || pool == "master") {
                return Ok(None);
            }
        }
        let has_arguments = self.renderer == Renderer::Bootstrap
            || BUILT_IN_POOLS.contains(&pool)
            || !release.has(Feature::CGROUP_ARGUMENTS_SKIP_CUSTOM_POOLS);
        if self.is_worker()
            && let Some(refusal) = node.latency_refusal()
        {
            return Err(refusal.into());
        }
        if has_arguments
            && self.heeds_cgroup_mode()
            && let Some(refusal) = node.cgroup_refusal(release)
        {
            return Err(refusal.into());
        }
        Ok(Some(self.with_cgroup_mode(self.config_of(node_config_name(pool), &self.conf())?, has_arguments)))
    }

    /// `98-<pool>-generated-kubelet`, if the pool has one. Older releases make it only for gates of the cluster's own.
    pub fn feature_config(&self) -> Result<Option<Made>, Obstacle> {
        let release = self.release();
        if !release.has(Feature::FEATURE_CONFIG_ALWAYS)
            && *self.gated.at("featureGates") == FeatureMap::built_in(release).for_kubelet(release)
        {
            return Ok(None);
        }
        let conf =
            self.conf_with_latency(self.is_worker() || release.has(Feature::FEATURE_CONFIG_HAS_EVERY_POOLS_LATENCY));
        let config = self.config_of(feature_config_name(self.pool.name()), &conf)?;
        Ok(Some(self.with_cgroup_mode(config, !release.has(Feature::NODE_CONFIG_ALWAYS))))
    }

    /// The config of one KubeletConfig. [`super::selection`] gives its name.
    pub fn user_config(&self, settings: &Settings, name: String) -> Result<Made, Obstacle> {
        let release = self.release();
        let files = settings.files(&self.conf(), self.pool, self.renderer).map_err(Obstacle::Refused)?;
        let mut config = Made::new(name, self.pool.name(), files, release);
        if self.renderer == Renderer::Cluster {
            return Ok(config);
        }
        spell_out_empty_objects(&mut config.spec, release);
        Ok(self.with_cgroup_mode(config, release.has(Feature::CGROUP_ARGUMENTS_IN_BOOTSTRAP_KUBELET_CONFIG)))
    }
}

/// Bootstrap writes this one config without the usual tidying. A render drops the difference.
fn spell_out_empty_objects(spec: &mut Tree, release: Release) {
    let ignition =
        ["ignition.config.replace.verification", "ignition.proxy", "ignition.security.tls", "ignition.timeouts"];
    for route in ignition.into_iter().chain(["passwd", "systemd"]) {
        spec.set_at(&format!("config.{route}"), Tree::empty_map());
    }
    if release.has(Feature::IGNITION_HAS_KERNEL_ARGUMENTS) {
        spec.set_at("config.kernelArguments", Tree::empty_map());
    }
    for file in spec.each_mut("config.storage.files") {
        ["user", "group", "contents.verification"].into_iter().for_each(|route| file.set_at(route, Tree::empty_map()));
    }
}

/// `50-<pool>-auto-sizing-disabled`, which the last z-streams of one release make unasked.
pub fn unasked_config(pool: &str, release: Release) -> Option<Made> {
    if !release.has(Feature::AUTO_SIZING_DISABLED_CONFIG) || !BUILT_IN_POOLS.contains(&pool) {
        return None;
    }
    let mut file = made::file(settings::NODE_SIZING, &settings::node_sizing(false, &Tree::default()));
    file.remove("overwrite");
    Some(Made::new(format!("50-{pool}-auto-sizing-disabled"), pool, [file], release))
}
