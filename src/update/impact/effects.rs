//! What the daemon does about each difference that it accepts.

use super::policy::Policy;
use super::step::{self, Step};
use super::transition::Transition;
use super::{Action, Effect, Site, registries};
use crate::model::ignition::{UNITS, USERS};
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects};
use crate::model::release::{Feature, Release};
use crate::model::target::Target;
use crate::model::tree::Tree;
use crate::render::spec_fields::{KERNEL_ARGUMENTS, OS_IMAGE};

pub const BOOT_FIELDS: [&str; 4] = [OS_IMAGE, KERNEL_ARGUMENTS, "kernelType", "extensions"];
const LAYERING_LABEL: &str = "machineconfiguration.openshift.io/layering-enabled";

pub fn of(transition: &Transition, site: &Site<'_>, policy: &Policy) -> Vec<Effect> {
    let mut effects = Vec::new();
    for field in BOOT_FIELDS {
        if booted(&transition.old, field, site.release) != booted(&transition.new, field, site.release) {
            effects.push(Effect::new(Target::field(field), (Action::Reboot, "it takes effect only at boot".into())));
        }
    }
    let mut registries_files = Vec::new();
    for path in &transition.files {
        match policy.for_file(path) {
            Some([Step::Registries]) => registries_files.push(Target::Path(path.clone())),
            steps => effects.push(Effect::new(Target::Path(path.clone()), step::outcome(steps))),
        }
    }
    effects.extend(of_units(transition, policy));
    effects.extend(of_users(transition, policy));
    let unconditional = unconditional_reboot(site);
    let drains_anyway = unconditional.is_some() || effects.iter().any(|effect| effect.action >= Action::Drain);
    for target in registries_files {
        effects.push(Effect::new(target, of_registries(transition, site.release, policy, drains_anyway)));
    }
    if let Some(reason) = unconditional {
        if effects.is_empty() {
            effects.push(Effect::new(Target::field("spec"), (Action::Reboot, String::new())));
        }
        for effect in &mut effects {
            (effect.action, effect.reason) = (Action::Reboot, reason.clone());
        }
    }
    effects
}

/// A field of the spec, or `None` if it leaves the default. A kernel type that the release lacks is the default.
fn booted<'a>(spec: &'a Tree, field: &str, release: Release) -> Option<&'a Tree> {
    let tree = spec.get(field);
    let is_default = match (field, tree.text()) {
        ("kernelType", "64k-pages") => !release.has(Feature::KERNEL_TYPE_64K_PAGES),
        ("kernelType", name) => name != "realtime",
        _ => tree.is_zero(),
    };
    if is_default { None } else { Some(tree) }
}

fn of_units(transition: &Transition, policy: &Policy) -> Vec<Effect> {
    let changed = transition.changed(UNITS, "name");
    if changed.is_empty() && policy.units.is_none() && transition.differs(UNITS) {
        let reason = "without policies the daemon reboots for any difference in this list, even of order";
        return vec![Effect::new(Target::field(UNITS), (Action::Reboot, reason.to_owned()))];
    }
    changed.iter().map(|name| Effect::new(Target::Unit(name.clone()), step::outcome(policy.for_unit(name)))).collect()
}

/// The rule for SSH keys holds for any difference among the users.
fn of_users(transition: &Transition, policy: &Policy) -> Vec<Effect> {
    let mut targets: Vec<Target> = transition.changed(USERS, "name").into_iter().map(Target::User).collect();
    if targets.is_empty() && transition.differs(USERS) {
        targets.push(Target::field(USERS));
    }
    targets.into_iter().map(|target| Effect::new(target, step::outcome(Some(&policy.ssh_keys)))).collect()
}

/// The daemon reads the file only to decide on the drain, so it cannot fail on it once that is decided.
fn of_registries(transition: &Transition, release: Release, policy: &Policy, drains_anyway: bool) -> (Action, String) {
    match registries::outcome(transition, release) {
        (Action::Reload, reason) => (Action::Reload, reason),
        _ if policy.skips_registry_drain => {
            (Action::Reload, "crio is reloaded; the cluster's override ConfigMap suppresses the drain".to_owned())
        }
        (Action::Irreconcilable, _) if drains_anyway => step::outcome(Some(&[Step::Registries])),
        outcome => outcome,
    }
}

/// Why these nodes reboot for every new render, if they do.
pub fn unconditional_reboot(site: &Site<'_>) -> Option<String> {
    let release = site.release;
    if !release.has(Feature::REBOOTLESS_UPDATES) {
        return Some(format!("release {release} reboots for every new render"));
    }
    let pool = site.pool?;
    let is_for_pool = |config: &Object| config.spec().at("machineConfigPool.name").text() == pool;
    let has_label = |object: &Object| object.labels().find(LAYERING_LABEL).is_some();
    let is_layered = site.allows(Feature::MACHINE_OS_CONFIG_FORCES_REBOOT)
        && site.cluster.of_kind(Kind::MachineOsConfig).any(is_for_pool)
        || release.has(Feature::POOL_LABEL_FORCES_REBOOT)
            && site.cluster.named(Kind::Pool, pool).is_some_and(has_label);
    is_layered
        .then(|| format!("the cluster builds the image of pool {pool}, and release {release} does so for every change"))
}
