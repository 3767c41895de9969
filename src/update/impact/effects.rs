//! This file says what the daemon does about each difference that it accepts.
//!
//! It corresponds to the daemon's `calculatePostConfigChangeAction`, and to what replaces that where there are
//! policies.

use super::policy::Policy;
use super::step::{self, Step};
use super::transition::Transition;
use super::{Action, Effect, ReasonedAction, Site, registries};
use crate::model::ignition::{UNITS, USERS};
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects};
use crate::model::release::{Feature, Release};
use crate::model::target::Target;
use crate::model::tree::Tree;
use crate::render::spec_fields::{KERNEL_ARGUMENTS, OS_IMAGE};

/// The fields of a spec that take effect only when the node boots.
pub const BOOT_FIELDS: [&str; 4] = [OS_IMAGE, KERNEL_ARGUMENTS, "kernelType", "extensions"];
const LAYERING_LABEL: &str = "machineconfiguration.openshift.io/layering-enabled";

pub fn of(config_diff: &Transition, daemon: &Site<'_>, policy: &Policy) -> Vec<Effect> {
    let mut effects = Vec::new();
    for field in BOOT_FIELDS {
        if booted(&config_diff.old, field, daemon.release) != booted(&config_diff.new, field, daemon.release) {
            effects.push(Effect::new(
                Target::field(field),
                ReasonedAction::new(Action::Reboot, "it takes effect only at boot"),
            ));
        }
    }
    let mut registries_files = Vec::new();
    for path in &config_diff.files {
        match policy.for_file(path) {
            Some([Step::Registries]) => registries_files.push(Target::Path(path.clone())),
            steps => effects.push(Effect::new(Target::Path(path.clone()), step::outcome(steps))),
        }
    }
    effects.extend(of_units(config_diff, policy));
    effects.extend(of_users(config_diff, policy));
    let unconditional = unconditional_reboot(daemon);
    let drains_anyway = unconditional.is_some() || effects.iter().any(|effect| effect.action >= Action::Drain);
    for target in registries_files {
        let mut outcome = of_registries(config_diff, daemon.release, policy);
        // The daemon reads the file only to decide on the drain, so it cannot fail on it once that is decided.
        if drains_anyway && outcome.action == Action::Irreconcilable {
            outcome = step::outcome(Some(&[Step::Registries]));
        }
        effects.push(Effect::new(target, outcome));
    }
    if let Some(reason) = unconditional {
        if effects.is_empty() {
            effects.push(Effect::new(Target::field("spec"), ReasonedAction::new(Action::Reboot, "")));
        }
        for effect in &mut effects {
            effect.action = Action::Reboot;
            effect.reason.clone_from(&reason);
        }
    }
    effects
}

/// Returns a field of the spec, or `None` if it has its default. A kernel type that the release lacks is the default.
fn booted<'a>(spec: &'a Tree, field: &str, release: Release) -> Option<&'a Tree> {
    let tree = spec.get(field);
    let is_default = match (field, tree.text()) {
        ("kernelType", "64k-pages") => !release.has(Feature::KERNEL_TYPE_64K_PAGES),
        ("kernelType", name) => name != "realtime",
        _ => tree.is_zero(),
    };
    if is_default { None } else { Some(tree) }
}

fn of_units(config_diff: &Transition, policy: &Policy) -> Vec<Effect> {
    let changed = config_diff.changed(UNITS, "name");
    if changed.is_empty() && policy.units.is_none() && config_diff.differs(UNITS) {
        let reason = "without policies the daemon reboots for any difference in this list, even of order";
        return vec![Effect::new(Target::field(UNITS), ReasonedAction::new(Action::Reboot, reason))];
    }
    changed.iter().map(|name| Effect::new(Target::Unit(name.clone()), step::outcome(policy.for_unit(name)))).collect()
}

/// Returns an effect for each changed user. The daemon applies its rule for SSH keys to any difference among them.
fn of_users(config_diff: &Transition, policy: &Policy) -> Vec<Effect> {
    let mut targets: Vec<Target> = config_diff.changed(USERS, "name").into_iter().map(Target::User).collect();
    if targets.is_empty() && config_diff.differs(USERS) {
        targets.push(Target::field(USERS));
    }
    targets.into_iter().map(|target| Effect::new(target, step::outcome(Some(&policy.ssh_keys)))).collect()
}

/// Returns what a change to `registries.conf` does, given that the cluster may suppress the drain.
fn of_registries(config_diff: &Transition, release: Release, policy: &Policy) -> ReasonedAction {
    let outcome = registries::outcome(config_diff, release);
    if outcome.action != Action::Reload && policy.skips_registry_drain {
        let reason = "crio is reloaded; the cluster's override ConfigMap suppresses the drain";
        return ReasonedAction::new(Action::Reload, reason);
    }
    outcome
}

/// Returns the reason why these nodes reboot for every new render, if they do.
pub fn unconditional_reboot(daemon: &Site<'_>) -> Option<String> {
    let release = daemon.release;
    if !release.has(Feature::REBOOTLESS_UPDATES) {
        return Some(format!("release {release} reboots for every new render"));
    }
    let pool = daemon.pool?;
    let is_for_pool = |config: &Object| config.spec().at("machineConfigPool.name").text() == pool;
    let has_label = |object: &Object| object.labels().find(LAYERING_LABEL).is_some();
    let is_layered_by_config = daemon.allows(Feature::MACHINE_OS_CONFIG_FORCES_REBOOT)
        && daemon.cluster.of_kind(Kind::MachineOsConfig).any(is_for_pool);
    let is_layered_by_label =
        release.has(Feature::POOL_LABEL_FORCES_REBOOT) && daemon.cluster.named(Kind::Pool, pool).is_some_and(has_label);
    (is_layered_by_config || is_layered_by_label)
        .then(|| format!("the cluster builds the image of pool {pool}, and release {release} does so for every change"))
}
