//! This file says what the daemon does about each difference that it accepts.
//!
//! It corresponds to the daemon's `calculatePostConfigChangeAction`, and to what replaces that where there are
//! policies.

use super::config_diff::DaemonConfigDiff;
use super::policy::DisruptionPolicy;
use super::policy_action::{self, PolicyAction};
use super::{DaemonContext, NodeAction, NodeEffect, ReasonedAction, registries};
use crate::model::ignition::{UNITS, USERS};
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::release::{Release, ReleaseFeature};
use crate::model::target::ConfigTarget;
use crate::model::tree::JsonTree;
use crate::render::spec_fields::{KERNEL_ARGUMENTS, OS_IMAGE};

/// The fields of a spec that take effect only when the node boots.
pub const BOOT_FIELDS: [&str; 4] = [OS_IMAGE, KERNEL_ARGUMENTS, "kernelType", "extensions"];
const LAYERING_LABEL: &str = "machineconfiguration.openshift.io/layering-enabled";

pub fn accepted_effects(
    config_diff: &DaemonConfigDiff,
    daemon: &DaemonContext<'_>,
    policy: &DisruptionPolicy,
) -> Vec<NodeEffect> {
    let mut effects = Vec::new();
    for field in BOOT_FIELDS {
        if non_default_value(&config_diff.old, field, daemon.release)
            != non_default_value(&config_diff.new, field, daemon.release)
        {
            effects.push(NodeEffect::new(
                ConfigTarget::field(field),
                ReasonedAction::new(NodeAction::Reboot, "it takes effect only at boot"),
            ));
        }
    }
    let mut registries_files = Vec::new();
    for path in &config_diff.changed_files {
        match policy.actions_for_file(path) {
            Some([PolicyAction::ReloadRegistries]) => registries_files.push(ConfigTarget::Path(path.clone())),
            steps => {
                effects.push(NodeEffect::new(ConfigTarget::Path(path.clone()), policy_action::combined_action(steps)))
            }
        }
    }
    effects.extend(unit_effects(config_diff, policy));
    effects.extend(user_effects(config_diff, policy));
    let unconditional = unconditional_reboot_reason(daemon);
    let drains_anyway = unconditional.is_some() || effects.iter().any(|effect| effect.action >= NodeAction::Drain);
    for target in registries_files {
        let mut outcome = registries_conf_action(config_diff, daemon.release, policy);
        // The daemon reads the file only to decide on the drain, so it cannot fail on it once that is decided.
        if drains_anyway && outcome.action == NodeAction::Irreconcilable {
            outcome = policy_action::combined_action(Some(&[PolicyAction::ReloadRegistries]));
        }
        effects.push(NodeEffect::new(target, outcome));
    }
    if let Some(reason) = unconditional {
        if effects.is_empty() {
            effects.push(NodeEffect::new(ConfigTarget::field("spec"), ReasonedAction::new(NodeAction::Reboot, "")));
        }
        for effect in &mut effects {
            effect.action = NodeAction::Reboot;
            effect.reason = reason.as_str().into();
        }
    }
    effects
}

/// Returns a field of the spec, or `None` if it has its default. A kernel type that the release lacks is the default.
fn non_default_value<'a>(spec: &'a JsonTree, field: &str, release: Release) -> Option<&'a JsonTree> {
    let tree = spec.get(field);
    let is_default = match (field, tree.text()) {
        ("kernelType", "64k-pages") => !release.has(ReleaseFeature::KERNEL_TYPE_64K_PAGES),
        ("kernelType", name) => name != "realtime",
        _ => tree.is_zero(),
    };
    if is_default { None } else { Some(tree) }
}

fn unit_effects(config_diff: &DaemonConfigDiff, policy: &DisruptionPolicy) -> Vec<NodeEffect> {
    let changed = config_diff.changed_keys(UNITS, "name");
    if changed.is_empty() && policy.units.is_none() && config_diff.differs(UNITS) {
        let reason = "without policies the daemon reboots for any difference in this list, even of order";
        return vec![NodeEffect::new(ConfigTarget::field(UNITS), ReasonedAction::new(NodeAction::Reboot, reason))];
    }
    changed
        .iter()
        .map(|name| {
            NodeEffect::new(
                ConfigTarget::Unit(name.clone()),
                policy_action::combined_action(policy.actions_for_unit(name)),
            )
        })
        .collect()
}

/// Returns an effect for each changed user. The daemon applies its rule for SSH keys to any difference among them.
fn user_effects(config_diff: &DaemonConfigDiff, policy: &DisruptionPolicy) -> Vec<NodeEffect> {
    let mut targets: Vec<ConfigTarget> =
        config_diff.changed_keys(USERS, "name").into_iter().map(ConfigTarget::User).collect();
    if targets.is_empty() && config_diff.differs(USERS) {
        targets.push(ConfigTarget::field(USERS));
    }
    targets
        .into_iter()
        .map(|target| NodeEffect::new(target, policy_action::combined_action(Some(&policy.ssh_keys))))
        .collect()
}

/// Returns what a change to `registries.conf` does, given that the cluster may suppress the drain.
fn registries_conf_action(
    config_diff: &DaemonConfigDiff,
    release: Release,
    policy: &DisruptionPolicy,
) -> ReasonedAction {
    let outcome = registries::action_for_change(config_diff, release);
    if outcome.action != NodeAction::Reload && policy.skips_registry_drain {
        let reason = "crio is reloaded; the cluster's override ConfigMap suppresses the drain";
        return ReasonedAction::new(NodeAction::Reload, reason);
    }
    outcome
}

/// Returns the reason why these nodes reboot for every new render, if they do.
pub fn unconditional_reboot_reason(daemon: &DaemonContext<'_>) -> Option<String> {
    let release = daemon.release;
    if !release.has(ReleaseFeature::REBOOTLESS_UPDATES) {
        return Some(format!("release {release} reboots for every new render"));
    }
    let pool = daemon.pool?;
    let is_for_pool = |config: &KubeObject| config.spec().at("machineConfigPool.name").text() == pool;
    let has_label = |object: &KubeObject| object.labels().find(LAYERING_LABEL).is_some();
    let is_layered_by_config = daemon.allows(ReleaseFeature::MACHINE_OS_CONFIG_FORCES_REBOOT)
        && daemon.cluster.with_kind(ObjectKind::MachineOsConfig).any(is_for_pool);
    let is_layered_by_label = release.has(ReleaseFeature::POOL_LABEL_FORCES_REBOOT)
        && daemon.cluster.find_named(ObjectKind::Pool, pool).is_some_and(has_label);
    (is_layered_by_config || is_layered_by_label)
        .then(|| format!("the cluster builds the image of pool {pool}, and release {release} does so for every change"))
}
