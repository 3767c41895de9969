//! The configs that need no templates, each against the one that an operator with no history would write.

use super::{GeneratedCheck, changes};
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

const REQUESTS: [ObjectKind; 2] = [ObjectKind::KubeletConfig, ObjectKind::ContainerRuntimeConfig];

/// What a generated config stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Subject {
    /// `97-` and `98-`.
    Standard,
    Request(ObjectKind),
    Registries,
}

fn subject_of(config: &KubeObject) -> Option<Subject> {
    let (name, pool) = (config.name(), config.role().filter(|_| config.is_source_config())?);
    if names::is_generated_registries(name) {
        Some(Subject::Registries)
    } else if name == kubelet::node_config_name(pool) || name == kubelet::feature_config_name(pool) {
        Some(Subject::Standard)
    } else {
        REQUESTS.into_iter().find(|kind| selection::suffix_in(name, *kind, pool).is_some()).map(Subject::Request)
    }
}

/// The cluster with the configs of these subjects made anew, and with no others changed.
fn regenerated(
    objects: &[KubeObject],
    operator: &OperatorBuild,
    is_dropped: impl Fn(Subject) -> bool,
    is_applied: impl Fn(ObjectKind) -> bool,
) -> Cluster {
    let is_kept = |object: &&KubeObject| object.render_name().is_none() && !subject_of(object).is_some_and(&is_dropped);
    let (mut inputs, rest): (Vec<KubeObject>, Vec<KubeObject>) =
        objects.iter().filter(is_kept).cloned().partition(|object| is_applied(object.kind));
    inputs.sort_by_key(KubeObject::creation_time);
    Cluster::empty(operator.without_templates(), Renderer::Cluster).with(rest).apply(inputs)
}

pub fn check(objects: &[KubeObject], operator: &OperatorBuild, options: DiffOptions) -> Vec<GeneratedCheck> {
    if !objects.iter().any(|config| subject_of(config).is_some() || REQUESTS.contains(&config.kind)) {
        return Vec::new();
    }
    // `97-` and `98-` show the gates and the Node where a dump lacks those, so they stay while the others are made.
    let standard = regenerated(objects, operator, |subject| subject == Subject::Standard, |_| false);
    let others = regenerated(
        objects,
        operator,
        |subject| subject != Subject::Standard,
        |kind| REQUESTS.contains(&kind) || kind.feeds_registries(),
    );
    let checker = Checker { objects, operator, options };
    let mut checks: Vec<GeneratedCheck> = (objects.iter().filter_map(|config| Some((config, subject_of(config)?))))
        .map(|(config, subject)| {
            checker.check(config, subject, if subject == Subject::Standard { &standard } else { &others })
        })
        .collect();
    checks.extend(checker.missing(&others));
    checks
}

struct Checker<'a> {
    objects: &'a [KubeObject],
    operator: &'a OperatorBuild,
    options: DiffOptions,
}

impl Checker<'_> {
    fn lacks(&self, kind: ObjectKind) -> bool {
        self.objects.find_named(kind, "cluster").is_none()
    }

    fn check(&self, config: &KubeObject, subject: Subject, fresh: &Cluster) -> GeneratedCheck {
        let (name, release) = (config.name(), self.operator.release);
        if subject != Subject::Registries && !release.has(ReleaseFeature::NODE_GENERATORS) {
            return GeneratedCheck::untried(name, VerifyObstacle::NotGenerated(SimulationObstacle::NoGenerator));
        }
        let Some(twin) = fresh.objects().find_named(ObjectKind::MachineConfig, name) else {
            return self.not_made(config, subject, fresh);
        };
        if let (Subject::Request(_), Some((kind, owner))) =
            (subject, config.owners().find(|(_, name)| !name.is_empty()))
            && !twin.owners().any(|(_, own)| own == owner)
        {
            return GeneratedCheck::untried(name, VerifyObstacle::OwnerAbsent(format!("{kind} {owner}")));
        }
        let made = GeneratedConfig {
            name: name.to_owned(),
            role: String::new(),
            spec: self.with_history(twin.spec(), config),
        };
        let absent = match subject {
            Subject::Standard if self.lacks(ObjectKind::FeatureGate) => Some("FeatureGate cluster"),
            Subject::Standard if self.lacks(ObjectKind::NodeConfig) => Some("Node cluster"),
            Subject::Registries if self.lacks(ObjectKind::Image) => Some("Image cluster"),
            _ => None,
        };
        if made.is_spec_of(config, release) {
            return GeneratedCheck::verified(
                name,
                absent.map(|what| format!("as with an empty {what}, which is not among the inputs")),
            );
        }
        let obstacle = match subject {
            Subject::Registries if adds_registry_settings(&made.spec, config) => None,
            Subject::Registries => Some(VerifyObstacle::MoreRegistriesThanInputs),
            _ => absent.map(|what| VerifyObstacle::InputAbsent(what.to_owned())),
        };
        if let Some(obstacle) = self.general_obstacle(config).or(obstacle) {
            return GeneratedCheck::untried(name, obstacle);
        }
        let changes = changes(config, &made.spec, self.operator, self.options);
        let is_in_conf =
            |change: &SpecChange| matches!(&change.target, ConfigTarget::Path(path) if path == paths::KUBELET_CONF);
        if changes.iter().all(is_in_conf) && self.differing_fields(config, twin).is_some_and(|fields| fields.is_empty())
        {
            return GeneratedCheck::untried(name, VerifyObstacle::OtherSpelling);
        }
        let reason = self.cause(config, twin);
        GeneratedCheck { changes, ..GeneratedCheck::mismatch(name, reason) }
    }

    /// The controller keeps an existing config's other kernel arguments.
    fn with_history(&self, fresh: &JsonTree, config: &KubeObject) -> JsonTree {
        let [old, new] = [config.spec(), fresh].map(|spec| spec.get(KERNEL_ARGUMENTS).strings().collect::<Vec<_>>());
        let mut spec = fresh.clone();
        spec.set(
            KERNEL_ARGUMENTS,
            JsonTree::list(node::updated_arguments(&old, &new, self.operator.release).into_iter().map(JsonTree::from)),
        );
        spec
    }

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

    /// Of the two configs' kubelet.conf, if both have one.
    fn differing_fields(&self, config: &KubeObject, twin: &KubeObject) -> Option<Vec<&'static str>> {
        let conf_of = |config: &KubeObject| {
            kubelet::read_conf_from_config(std::slice::from_ref(config), config.name(), self.operator.release).ok()
        };
        Some(conf_of(config)?.differing_fields(&conf_of(twin)?))
    }

    /// An input that the controller has yet to see makes a config stale, and so does one that it never writes again for.
    fn cause(&self, config: &KubeObject, twin: &KubeObject) -> String {
        let Some(owner) = self.objects.iter().find(|owner| twin.is_owned_by(owner)) else {
            return "stale or edited".to_owned();
        };
        let [wanted, seen] =
            ["metadata.generation", "status.observedGeneration"].map(|route| owner.tree.at(route).as_int());
        if seen.is_some() && seen < wanted {
            return format!("stale, since the controller has not taken in the last change to {}", owner.title());
        }
        let cluster_wide = ["featureGates", "nodeStatusUpdateFrequency", "tlsMinVersion", "tlsCipherSuites"];
        let is_history =
            |fields: Vec<&str>| !fields.is_empty() && fields.iter().all(|field| cluster_wide.contains(field));
        if self.differing_fields(config, twin).is_some_and(is_history) {
            return format!("stale, since only a change to {} makes the controller write it again", owner.title());
        }
        format!("edited, or stale against {}", owner.title())
    }

    fn not_made(&self, config: &KubeObject, subject: Subject, fresh: &Cluster) -> GeneratedCheck {
        let outcome = fresh.generated();
        if let Some(refused) = outcome.refused.iter().find(|refused| config.is_owned_by(&refused.refusal.object)) {
            let reason = format!("stale, since the release refuses {}", refused.refusal);
            return GeneratedCheck::mismatch(config.name(), reason);
        }
        let is_about_subject = |reason: &&CaveatReason| match subject {
            Subject::Standard => matches!(reason, CaveatReason::ConfigLeftOut(_)),
            Subject::Request(kind) => reason.edited_object().is_some_and(|object| object.kind == kind),
            Subject::Registries => false,
        };
        let obstacle = outcome.reasons().filter(is_about_subject).find_map(CaveatReason::obstacle);
        GeneratedCheck::untried(
            config.name(),
            obstacle.cloned().map_or(VerifyObstacle::NothingCallsForIt, VerifyObstacle::NotGenerated),
        )
    }

    /// The configs that a stored object calls for, and that neither the dump nor its pool's list of sources has.
    fn missing(&self, fresh: &Cluster) -> Vec<GeneratedCheck> {
        let check = |config: &KubeObject| {
            let owner = self.objects.iter().find(|owner| {
                owner.source == ObjectSource::ClusterDump && REQUESTS.contains(&owner.kind) && config.is_owned_by(owner)
            })?;
            let listed =
                fresh.pool(config.role()?).ok()?.listed_sources().into_iter().map(str::to_owned).collect::<Vec<_>>();
            let is_whole = !listed.is_empty()
                && listed.iter().all(|name| self.objects.find_named(ObjectKind::MachineConfig, name).is_some());
            let is_its_own = |stored: &KubeObject| {
                stored.name() == config.name() || stored.role() == config.role() && stored.is_owned_by(owner)
            };
            if !is_whole || self.objects.source_configs().any(is_its_own) {
                return None;
            }
            Some(GeneratedCheck::mismatch(
                config.name(),
                format!("{} calls for it, and the cluster has none", owner.title()),
            ))
        };
        fresh
            .objects()
            .source_configs()
            .filter(|config| config.source == ObjectSource::Generated)
            .filter_map(check)
            .collect()
    }
}

/// A dump may lack some mirror sets, so only what the stored config lacks counts against it.
fn adds_registry_settings(fresh: &JsonTree, stored: &KubeObject) -> bool {
    let conf_of = |spec: &JsonTree| {
        RegistriesConf::parse(&resource::decode_file_text(
            IgnitionConfig::from_spec(spec).file(paths::REGISTRIES_CONF)?,
        )?)
        .ok()
    };
    let old = conf_of(stored.spec()).unwrap_or_default();
    let is_covered = |new: &RegistryEntry| {
        old.registries.iter().any(|old| {
            let has_mirrors =
                new.mirrors.iter().all(|mirror| old.mirrors.iter().any(|known| known.location == mirror.location));
            (&old.prefix, &old.location) == (&new.prefix, &new.location)
                && has_mirrors
                && old.blocked >= new.blocked
                && old.insecure >= new.insecure
        })
    };
    conf_of(fresh).is_some_and(|new| !new.registries.iter().all(is_covered))
}
