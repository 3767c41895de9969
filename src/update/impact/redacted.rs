//! This file corrects an impact for redacted content: it keeps what is certain, and assumes the worst that the redacted
//! parts could do.

use std::collections::HashSet;

use super::policy::Policy;
use super::step::{self, Step};
use super::{Action, Effect, ReasonedAction, Site, effects, reconcile};
use crate::diff::Comparison;
use crate::model::ignition::{DIRECTORIES, FILES, LINKS, UNITS, USERS};
use crate::model::target::Target;
use crate::model::tree::Tree;

/// The targets that a comparison could not see in full.
#[derive(Default)]
pub struct Redacted {
    targets: Vec<RedactedTarget>,
}

/// A file, unit, user or field that is redacted on at least one side.
struct RedactedTarget {
    target: Target,
    /// Whether what is left of it proves that it changed.
    is_changed: bool,
}

impl Redacted {
    /// Collects the targets that `comparison`, of the specs `old` and `new`, could not compare.
    pub fn of(comparison: &Comparison, old: &Tree, new: &Tree) -> Self {
        if comparison.unknown.is_empty() {
            return Self::default();
        }
        let changed: HashSet<&Target> = comparison.changes.iter().flat_map(|change| change.targets()).collect();
        let mut targets = Vec::new();
        for uncompared in &comparison.unknown {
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
    pub(super) fn comparable(&self, spec: &Tree) -> Tree {
        let mut spec = spec.clone();
        for RedactedTarget { target, .. } in &self.targets {
            if let Target::Field(route) = target {
                spec.remove_at(&format!("config.{route}"));
            }
        }
        spec
    }

    /// Replaces the effects that were concluded from redacted text by what is certain, and adds the worst as assumed.
    pub(super) fn weigh(&self, found: &mut Vec<Effect>, daemon: &Site<'_>, policy: &Policy) {
        let rule_for = |target: &Target| if let Target::Path(path) = target { policy.for_file(path) } else { None };
        // Even if `registries.conf` has certainly changed, only its content says whether that drains the node.
        let is_registries = |target: &Target| matches!(rule_for(target), Some([Step::Registries]));
        let doubtful = self.targets.iter().filter(|redacted| !redacted.is_changed || is_registries(&redacted.target));
        let doubtful: HashSet<&Target> = doubtful.map(|redacted| &redacted.target).collect();
        found.retain(|effect| !doubtful.contains(&effect.target));
        let mildest = if effects::unconditional_reboot(daemon).is_some() { Action::Reboot } else { Action::None };
        for RedactedTarget { target, is_changed } in &self.targets {
            if !doubtful.contains(target) {
                continue;
            }
            if *is_changed {
                let mut certain = step::outcome(rule_for(target));
                certain.action = certain.action.max(mildest);
                found.push(Effect::new(target.clone(), certain));
            }
            let reason = "it is redacted, and this is the worst that a change to it does";
            let assumed = ReasonedAction::new(worst(target, daemon, policy).max(mildest), reason);
            found.push(Effect { is_assumed: true, ..Effect::new(target.clone(), assumed) });
        }
    }
}

/// Whether `target` is a list of the spec whose length changed. That proves a change, since masking keeps the length.
fn has_other_length(target: &Target, old: &Tree, new: &Tree) -> bool {
    let Target::Field(route) = target else { return false };
    if !effects::BOOT_FIELDS.contains(&route.as_str()) {
        return false;
    }
    let old = old.get(route);
    let new = new.get(route);
    old.is_list() && new.is_list() && old.items().len() != new.items().len()
}

/// Returns the worst that any change to `target` could do.
fn worst(target: &Target, daemon: &Site<'_>, policy: &Policy) -> Action {
    match target {
        Target::Path(path) => match policy.for_file(path) {
            Some([Step::Registries]) if !policy.skips_registry_drain => Action::Drain,
            steps => step::outcome(steps).action,
        },
        Target::Unit(name) => step::outcome(policy.for_unit(name)).action,
        Target::User(name) if name == "core" => step::outcome(Some(&policy.ssh_keys)).action,
        Target::User(_) => Action::Irreconcilable,
        Target::Field(route) => match route.as_str() {
            FILES | UNITS => Action::Reboot,
            "config" | "fips" | USERS | DIRECTORIES | LINKS => Action::Irreconcilable,
            route if reconcile::fixed_lists(daemon).contains(&route) => Action::Irreconcilable,
            route if effects::BOOT_FIELDS.contains(&route) => Action::Reboot,
            _ => Action::None,
        },
    }
}
