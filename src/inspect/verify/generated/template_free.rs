//! This file checks the generated configs that need no templates: those for the kubelet, the container runtime and the
//! registries. It compares each with the one that an operator with no history would write.

use super::{GeneratedCheck, diff_with_generated};
use crate::cluster::Cluster;
use crate::content::registries::{RegistriesConf, RegistryEntry};
use crate::content::{redaction, resource};
use crate::diff::DiffOptions;
use crate::diff::change::SpecChange;
use crate::generate::config::{self, GeneratedConfig};
use crate::generate::interface::OperatorBuild;
use crate::generate::kubelet::{self, node};
use crate::generate::selection;
use crate::model::caveat::{CaveatReason, SimulationObstacle, VerifyObstacle};
use crate::model::ignition::IgnitionConfig;
use crate::model::kind::ObjectKind;
use crate::model::names::{self, CONTROLLER_VERSION};
use crate::model::object::{KubeObject, ObjectLookup, ObjectSource};
use crate::model::paths;
use crate::model::release::ReleaseFeature;
use crate::model::target::ConfigTarget;
use crate::model::tree::JsonTree;
use crate::render::renderer::Renderer;
use crate::render::spec_fields::KERNEL_ARGUMENTS;

/// The kinds whose objects each get a generated config of their own.
const OWNER_KINDS: [ObjectKind; 2] = [ObjectKind::KubeletConfig, ObjectKind::ContainerRuntimeConfig];

/// What a generated config is generated from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum GeneratedConfigKind {
    /// The `97-` and `98-` kubelet configs, which come from the cluster's Node and FeatureGate objects.
    ClusterWideKubelet,
    /// The config of one KubeletConfig or ContainerRuntimeConfig.
    ForObject(ObjectKind),
    Registries,
}

fn classify_config(config: &KubeObject) -> Option<GeneratedConfigKind> {
    if !config.is_source_config() {
        return None;
    }
    let name = config.name();
    let pool = config.role()?;
    if names::is_generated_registries(name) {
        Some(GeneratedConfigKind::Registries)
    } else if name == kubelet::node_config_name(pool) || name == kubelet::feature_config_name(pool) {
        Some(GeneratedConfigKind::ClusterWideKubelet)
    } else {
        OWNER_KINDS
            .into_iter()
            .find(|kind| selection::suffix_in(name, *kind, pool).is_some())
            .map(GeneratedConfigKind::ForObject)
    }
}

/// Returns a cluster that generates the dropped configs anew from the applied objects, and keeps the others.
fn regenerate(
    objects: &[KubeObject],
    operator: &OperatorBuild,
    is_dropped: impl Fn(GeneratedConfigKind) -> bool,
    is_applied: impl Fn(ObjectKind) -> bool,
) -> Cluster {
    let is_kept =
        |object: &&KubeObject| object.render_name().is_none() && !classify_config(object).is_some_and(&is_dropped);
    let (mut inputs, rest): (Vec<KubeObject>, Vec<KubeObject>) =
        objects.iter().filter(is_kept).cloned().partition(|object| is_applied(object.kind));
    inputs.sort_by_key(KubeObject::creation_time);
    Cluster::empty(operator.without_templates(), Renderer::Cluster).with_objects(rest).apply(inputs)
}

pub fn check(objects: &[KubeObject], operator: &OperatorBuild, options: DiffOptions) -> Vec<GeneratedCheck> {
    if !objects.iter().any(|config| classify_config(config).is_some() || OWNER_KINDS.contains(&config.kind)) {
        return Vec::new();
    }
    // `97-` and `98-` show the gates and the Node where a dump lacks those, so they stay while the others are made.
    let cluster_wide =
        regenerate(objects, operator, |config_kind| config_kind == GeneratedConfigKind::ClusterWideKubelet, |_| false);
    let others = regenerate(
        objects,
        operator,
        |config_kind| config_kind != GeneratedConfigKind::ClusterWideKubelet,
        |kind| OWNER_KINDS.contains(&kind) || kind.feeds_registries(),
    );
    let verifier = RegeneratedConfigVerifier { objects, operator, options };
    let mut checks = Vec::new();
    for config in objects {
        let Some(config_kind) = classify_config(config) else { continue };
        let fresh = if config_kind == GeneratedConfigKind::ClusterWideKubelet { &cluster_wide } else { &others };
        checks.push(verifier.check(config, config_kind, fresh));
    }
    checks.extend(verifier.find_missing_configs(&others));
    checks
}

/// Compares stored generated configs with those that mclens has generated anew.
struct RegeneratedConfigVerifier<'a> {
    objects: &'a [KubeObject],
    operator: &'a OperatorBuild,
    options: DiffOptions,
}

impl RegeneratedConfigVerifier<'_> {
    fn lacks(&self, kind: ObjectKind) -> bool {
        self.objects.find_named(kind, "cluster").is_none()
    }

    fn check(&self, config: &KubeObject, config_kind: GeneratedConfigKind, fresh: &Cluster) -> GeneratedCheck {
        let name = config.name();
        let release = self.operator.release;
        if config_kind != GeneratedConfigKind::Registries && !release.has(ReleaseFeature::NODE_GENERATORS) {
            return GeneratedCheck::untried(name, VerifyObstacle::NotGenerated(SimulationObstacle::NoGenerator));
        }
        let Some(fresh_config) = fresh.objects().find_named(ObjectKind::MachineConfig, name) else {
            return self.check_not_regenerated(config, config_kind, fresh);
        };
        if let (GeneratedConfigKind::ForObject(_), Some((kind, owner))) =
            (config_kind, config.owners().find(|(_, name)| !name.is_empty()))
            && !fresh_config.owners().any(|(_, own)| own == owner)
        {
            return GeneratedCheck::untried(name, VerifyObstacle::OwnerAbsent(format!("{kind} {owner}")));
        }
        let expected = GeneratedConfig {
            name: name.to_owned(),
            role: String::new(),
            spec: self.with_kept_kernel_arguments(fresh_config.spec(), config),
        };
        let absent = match config_kind {
            GeneratedConfigKind::ClusterWideKubelet if self.lacks(ObjectKind::FeatureGate) => Some("FeatureGate"),
            GeneratedConfigKind::ClusterWideKubelet if self.lacks(ObjectKind::NodeConfig) => Some("Node config"),
            GeneratedConfigKind::Registries if self.lacks(ObjectKind::Image) => Some("Image config"),
            _ => None,
        };
        if expected.has_same_spec_as(config, release) {
            return GeneratedCheck::verified(
                name,
                absent.map(|what| format!("assuming the default {what}, since the inputs have none")),
            );
        }
        let obstacle = match config_kind {
            GeneratedConfigKind::Registries if adds_registry_settings(&expected.spec, config) => None,
            GeneratedConfigKind::Registries => Some(VerifyObstacle::MoreRegistriesThanInputs),
            _ => absent.map(|what| VerifyObstacle::InputAbsent(what.to_owned())),
        };
        if let Some(obstacle) = self.general_obstacle(config).or(obstacle) {
            return GeneratedCheck::untried(name, obstacle);
        }
        let changes = diff_with_generated(config, &expected.spec, self.operator, self.options);
        let is_in_conf =
            |change: &SpecChange| matches!(&change.target, ConfigTarget::Path(path) if path == paths::KUBELET_CONF);
        if changes.iter().all(is_in_conf)
            && self.differing_fields(config, fresh_config).is_some_and(|fields| fields.is_empty())
        {
            return GeneratedCheck::untried(name, VerifyObstacle::OtherSpelling);
        }
        let reason = self.describe_mismatch(config, fresh_config);
        GeneratedCheck { changes, ..GeneratedCheck::mismatch(name, reason) }
    }

    /// Returns `fresh` with the other kernel arguments of the stored `config`, which the controller keeps.
    fn with_kept_kernel_arguments(&self, fresh: &JsonTree, config: &KubeObject) -> JsonTree {
        let [old, new] = [config.spec(), fresh].map(|spec| spec.get(KERNEL_ARGUMENTS).strings().collect::<Vec<_>>());
        let mut spec = fresh.clone();
        spec.set(
            KERNEL_ARGUMENTS,
            JsonTree::list(node::updated_arguments(&old, &new, self.operator.release).into_iter().map(JsonTree::from)),
        );
        spec
    }

    /// Returns an obstacle that any kind of config can have: it is redacted, or another build of the operator wrote it.
    fn general_obstacle(&self, config: &KubeObject) -> Option<VerifyObstacle> {
        if let Some(how) = redaction::detect_in_spec(config.spec()) {
            return Some(VerifyObstacle::NotWhole(format!("it is redacted: {how}")));
        }
        let template = self
            .objects
            .find_named(ObjectKind::MachineConfig, &format!("00-{}", config::template_role(config.role()?)))?;
        let [own, current] = [config, template].map(|config| config.annotation(CONTROLLER_VERSION));
        if own? != current? { Some(VerifyObstacle::OtherBuild) } else { None }
    }

    /// Returns the fields in which the two configs' kubelet.conf differ, if both have that file.
    fn differing_fields(&self, config: &KubeObject, fresh_config: &KubeObject) -> Option<Vec<&'static str>> {
        let read_conf = |config: &KubeObject| {
            kubelet::read_conf_from_config(std::slice::from_ref(config), config.name(), self.operator.release).ok()
        };
        Some(read_conf(config)?.differing_fields(&read_conf(fresh_config)?))
    }

    /// Says why `config` differs. It is stale if the controller has yet to see a change to its owner, or if only
    /// cluster-wide settings differ, for which the controller does not write it again.
    fn describe_mismatch(&self, config: &KubeObject, fresh_config: &KubeObject) -> String {
        let Some(owner) = self.objects.iter().find(|owner| fresh_config.is_owned_by(owner)) else {
            return "stale or edited".to_owned();
        };
        let wanted = owner.tree.at("metadata.generation").as_int();
        let seen = owner.tree.at("status.observedGeneration").as_int();
        if seen.is_some() && seen < wanted {
            return format!("stale, since the controller has not taken in the last change to {}", owner.title());
        }
        let cluster_wide = ["featureGates", "nodeStatusUpdateFrequency", "tlsMinVersion", "tlsCipherSuites"];
        let are_all_cluster_wide =
            |fields: Vec<&str>| !fields.is_empty() && fields.iter().all(|field| cluster_wide.contains(field));
        if self.differing_fields(config, fresh_config).is_some_and(are_all_cluster_wide) {
            return format!("stale, since only a change to {} makes the controller write it again", owner.title());
        }
        format!("edited, or stale against {}", owner.title())
    }

    /// Judges a stored config that the inputs do not give at all.
    fn check_not_regenerated(
        &self,
        config: &KubeObject,
        config_kind: GeneratedConfigKind,
        fresh: &Cluster,
    ) -> GeneratedCheck {
        let outcome = fresh.generator_outcome();
        if let Some(refused) = outcome.refused.iter().find(|refused| config.is_owned_by(&refused.refusal.object)) {
            let reason = format!("stale, since the release refuses {}", refused.refusal);
            return GeneratedCheck::mismatch(config.name(), reason);
        }
        let is_about_config = |reason: &&CaveatReason| match config_kind {
            GeneratedConfigKind::ClusterWideKubelet => matches!(reason, CaveatReason::ConfigLeftOut(_)),
            GeneratedConfigKind::ForObject(kind) => reason.edited_object().is_some_and(|object| object.kind == kind),
            GeneratedConfigKind::Registries => false,
        };
        let obstacle = outcome.reasons().filter(is_about_config).find_map(CaveatReason::obstacle);
        GeneratedCheck::untried(
            config.name(),
            obstacle.cloned().map_or(VerifyObstacle::NothingCallsForIt, VerifyObstacle::NotGenerated),
        )
    }

    /// Returns a mismatch for each config that a stored object calls for, and that the cluster does not have.
    fn find_missing_configs(&self, fresh: &Cluster) -> Vec<GeneratedCheck> {
        let generated = fresh.objects().source_configs().filter(|config| config.source == ObjectSource::Generated);
        generated.filter_map(|config| self.check_if_missing(config, fresh)).collect()
    }

    /// Returns a mismatch if the dump lacks `config`, although it has all the sources that the pool lists.
    fn check_if_missing(&self, config: &KubeObject, fresh: &Cluster) -> Option<GeneratedCheck> {
        let owner = self.objects.iter().find(|owner| {
            owner.source == ObjectSource::ClusterDump && OWNER_KINDS.contains(&owner.kind) && config.is_owned_by(owner)
        })?;
        let pool = fresh.pool(config.role()?).ok()?;
        let listed = pool.listed_sources();
        let has_all_sources = !listed.is_empty()
            && listed.iter().all(|name| self.objects.find_named(ObjectKind::MachineConfig, name).is_some());
        let is_stored = self.objects.source_configs().any(|stored| {
            let has_same_purpose = stored.role() == config.role() && stored.is_owned_by(owner);
            stored.name() == config.name() || has_same_purpose
        });
        if !has_all_sources || is_stored {
            return None;
        }
        Some(GeneratedCheck::mismatch(
            config.name(),
            format!("{} calls for it, and the cluster has none", owner.title()),
        ))
    }
}

/// Whether `fresh` has a registry setting that `stored` lacks. A dump may lack some mirror sets, so settings that only
/// the stored config has do not count against it.
fn adds_registry_settings(fresh: &JsonTree, stored: &KubeObject) -> bool {
    let old = read_registries_conf(stored.spec()).unwrap_or_default();
    let is_covered = |new: &RegistryEntry| old.registries.iter().any(|old| has_all_settings(old, new));
    read_registries_conf(fresh).is_some_and(|new| !new.registries.iter().all(is_covered))
}

fn read_registries_conf(spec: &JsonTree) -> Option<RegistriesConf> {
    let file = IgnitionConfig::from_spec(spec).file(paths::REGISTRIES_CONF)?;
    RegistriesConf::parse(&resource::decode_file_text(file)?).ok()
}

/// Whether `old` is for the same registry as `new`, and has each of its mirrors and flags.
fn has_all_settings(old: &RegistryEntry, new: &RegistryEntry) -> bool {
    let is_same_registry = old.prefix == new.prefix && old.location == new.location;
    let has_mirrors =
        new.mirrors.iter().all(|mirror| old.mirrors.iter().any(|known| known.location == mirror.location));
    is_same_registry && has_mirrors && old.blocked >= new.blocked && old.insecure >= new.insecure
}
