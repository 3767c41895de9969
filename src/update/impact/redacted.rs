//! This file corrects an impact for redacted content: it keeps what is certain, and assumes the worst that the redacted
//! parts could do.

use std::collections::HashSet;

use super::policy::DisruptionPolicy;
use super::policy_action::{self, PolicyAction};
use super::{DaemonContext, NodeAction, NodeEffect, effects, reconcile};
use crate::diff::SpecComparison;
use crate::model::caveat::CaveatReason;
use crate::model::ignition::{DIRECTORIES, FILES, LINKS, UNITS, USERS};
use crate::model::target::ConfigTarget;
use crate::model::tree::JsonTree;

/// The targets that a comparison could not see in full.
#[derive(Default)]
pub struct RedactedTargets {
    targets: Vec<RedactedTarget>,
}

/// A file, unit, user or field that is redacted on at least one side.
struct RedactedTarget {
    target: ConfigTarget,
    /// Whether what is left of it proves that it changed.
    is_changed: bool,
}

impl RedactedTargets {
    /// Collects the targets that `comparison`, of the specs `old` and `new`, could not compare.
    pub fn from_comparison(comparison: &SpecComparison, old: &JsonTree, new: &JsonTree) -> Self {
        if comparison.uncompared.is_empty() {
            return Self::default();
        }
        let changed: HashSet<&ConfigTarget> = comparison.changes.iter().flat_map(|change| change.targets()).collect();
        let mut targets = Vec::new();
        for uncompared in &comparison.uncompared {
            let target = &uncompared.target;
            let is_changed = changed.contains(target) || has_other_length(target, old, new);
            targets.push(RedactedTarget { target: target.clone(), is_changed });
        }
        Self { targets }
    }

    pub fn is_empty(&self) -> bool {
        self.targets.is_empty()
    }

    /// Returns `spec` without the lists that one side has lost, whose entries would otherwise count as added or
    /// removed.
    pub(super) fn without_lost_lists(&self, spec: &JsonTree) -> JsonTree {
        let mut spec = spec.clone();
        for RedactedTarget { target, .. } in &self.targets {
            if let ConfigTarget::Field(route) = target {
                spec.remove_at(&format!("config.{route}"));
            }
        }
        spec
    }

    /// Replaces the effects that were concluded from redacted text by what is certain, and adds the worst as assumed.
    pub(super) fn correct_effects(
        &self,
        found: &mut Vec<NodeEffect>,
        daemon: &DaemonContext<'_>,
        policy: &DisruptionPolicy,
    ) {
        let rule_for = |target: &ConfigTarget| {
            if let ConfigTarget::Path(path) = target { policy.actions_for_file(path) } else { None }
        };
        // Even if `registries.conf` has certainly changed, only its content says whether that drains the node.
        let is_registries = |target: &ConfigTarget| matches!(rule_for(target), Some([PolicyAction::ReloadRegistries]));
        let doubtful = self.targets.iter().filter(|redacted| !redacted.is_changed || is_registries(&redacted.target));
        let doubtful: HashSet<&ConfigTarget> = doubtful.map(|redacted| &redacted.target).collect();
        found.retain(|effect| !doubtful.contains(&effect.target));
        let mildest =
            if effects::unconditional_reboot_reason(daemon).is_some() { NodeAction::Reboot } else { NodeAction::None };
        for RedactedTarget { target, is_changed } in &self.targets {
            if !doubtful.contains(target) {
                continue;
            }
            if *is_changed {
                let mut certain = policy_action::combined_action(rule_for(target));
                certain.action = certain.action.max(mildest);
                found.push(NodeEffect::new(target.clone(), certain));
            }
            let action = worst_action(target, daemon, policy).max(mildest);
            found.push(NodeEffect {
                target: target.clone(),
                action,
                reason: CaveatReason::RedactedEntryAssumed.into(),
            });
        }
    }
}

/// Whether `target` is a list of the spec whose length changed. That proves a change, since masking keeps the length.
fn has_other_length(target: &ConfigTarget, old: &JsonTree, new: &JsonTree) -> bool {
    let ConfigTarget::Field(route) = target else { return false };
    if !effects::BOOT_FIELDS.contains(&route.as_str()) {
        return false;
    }
    let old = old.get(route);
    let new = new.get(route);
    old.is_list() && new.is_list() && old.items().len() != new.items().len()
}

/// Returns the worst that any change to `target` could do.
fn worst_action(target: &ConfigTarget, daemon: &DaemonContext<'_>, policy: &DisruptionPolicy) -> NodeAction {
    match target {
        ConfigTarget::Path(path) => match policy.actions_for_file(path) {
            Some([PolicyAction::ReloadRegistries]) if !policy.skips_registry_drain => NodeAction::Drain,
            steps => policy_action::combined_action(steps).action,
        },
        ConfigTarget::Unit(name) => policy_action::combined_action(policy.actions_for_unit(name)).action,
        ConfigTarget::User(name) if name == "core" => policy_action::combined_action(Some(&policy.ssh_keys)).action,
        ConfigTarget::User(_) => NodeAction::Irreconcilable,
        ConfigTarget::Field(route) => match route.as_str() {
            FILES | UNITS => NodeAction::Reboot,
            "config" | "fips" | USERS | DIRECTORIES | LINKS => NodeAction::Irreconcilable,
            route if reconcile::unchangeable_lists(daemon).contains(&route) => NodeAction::Irreconcilable,
            route if effects::BOOT_FIELDS.contains(&route) => NodeAction::Reboot,
            _ => NodeAction::None,
        },
    }
}
