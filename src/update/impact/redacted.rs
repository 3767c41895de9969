//! What is certain beside redacted content, and the worst that the redacted parts could do.

use std::collections::HashSet;

use super::policy::Policy;
use super::step::{self, Step};
use super::{Action, Effect, Site, effects, reconcile};
use crate::diff::Comparison;
use crate::model::ignition::{DIRECTORIES, FILES, LINKS, UNITS, USERS};
use crate::model::target::Target;
use crate::model::tree::Tree;

/// The targets that a comparison could not see in full.
#[derive(Default)]
pub struct Redacted {
    /// Each with whether what is left of it proves a change.
    targets: Vec<(Target, bool)>,
}

impl Redacted {
    pub fn of(comparison: &Comparison, old: &Tree, new: &Tree) -> Self {
        if comparison.unknown.is_empty() {
            return Self::default();
        }
        let changed: HashSet<&Target> = comparison.changes.iter().flat_map(|change| change.targets()).collect();
        // Masking changes no list's length.
        let has_other_length = |target: &Target| match target {
            Target::Field(route) if effects::BOOT_FIELDS.contains(&route.as_str()) => {
                let (old, new) = (old.get(route), new.get(route));
                old.is_list() && new.is_list() && old.items().len() != new.items().len()
            }
            _ => false,
        };
        let targets = comparison.unknown.iter().map(|unknown| &unknown.target);
        Self {
            targets: targets
                .map(|target| (target.clone(), changed.contains(target) || has_other_length(target)))
                .collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.targets.is_empty()
    }

    /// The spec without the lists that one side has lost, whose entries would otherwise count as added or removed.
    pub(super) fn comparable(&self, spec: &Tree) -> Tree {
        let mut spec = spec.clone();
        for (target, _) in &self.targets {
            if let Target::Field(route) = target {
                spec.remove_at(&format!("config.{route}"));
            }
        }
        spec
    }

    /// Replaces what was concluded from redacted text by what is certain, and adds the worst as assumed.
    pub(super) fn weigh(&self, found: &mut Vec<Effect>, site: &Site<'_>, policy: &Policy) {
        let steps = |target: &Target| if let Target::Path(path) = target { policy.for_file(path) } else { None };
        let is_registries = |target: &Target| matches!(steps(target), Some([Step::Registries]));
        let doubtful = self.targets.iter().filter(|(target, is_changed)| !is_changed || is_registries(target));
        let doubtful: HashSet<&Target> = doubtful.map(|(target, _)| target).collect();
        found.retain(|effect| !doubtful.contains(&effect.target));
        let least = if effects::unconditional_reboot(site).is_some() { Action::Reboot } else { Action::None };
        for (target, is_changed) in self.targets.iter().filter(|(target, _)| doubtful.contains(target)) {
            if *is_changed {
                let (action, reason) = step::outcome(steps(target));
                found.push(Effect::new(target.clone(), (action.max(least), reason)));
            }
            let reason = "it is redacted, and this is the worst that a change to it does".to_owned();
            let effect = Effect::new(target.clone(), (worst(target, site, policy).max(least), reason));
            found.push(Effect { is_assumed: true, ..effect });
        }
    }
}

fn worst(target: &Target, site: &Site<'_>, policy: &Policy) -> Action {
    match target {
        Target::Path(path) => match policy.for_file(path) {
            Some([Step::Registries]) if !policy.skips_registry_drain => Action::Drain,
            steps => step::outcome(steps).0,
        },
        Target::Unit(name) => step::outcome(policy.for_unit(name)).0,
        Target::User(name) if name == "core" => step::outcome(Some(&policy.ssh_keys)).0,
        Target::User(_) => Action::Irreconcilable,
        Target::Field(route) => match route.as_str() {
            FILES | UNITS => Action::Reboot,
            "config" | "fips" | USERS | DIRECTORIES | LINKS => Action::Irreconcilable,
            route if reconcile::fixed_lists(site).contains(&route) => Action::Irreconcilable,
            route if effects::BOOT_FIELDS.contains(&route) => Action::Reboot,
            _ => Action::None,
        },
    }
}
