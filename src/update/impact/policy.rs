//! This file holds the rules for which changes spare a node the reboot. They are the daemon's own lists or, in releases
//! that have those, a NodeDisruptionPolicy.

use super::policy_action::PolicyAction;
use crate::model::paths;

/// What the daemon does when one path or unit changes.
pub struct DisruptionRule {
    /// The path, or the unit's name.
    pub name: String,
    pub actions: Vec<PolicyAction>,
}

/// All rules that a daemon follows. A change that no rule covers reboots the node.
#[derive(Default)]
pub struct DisruptionPolicy {
    pub files: Vec<DisruptionRule>,
    /// The rules for the files directly in a directory, which count where no rule in `files` covers them.
    pub directories: Vec<DisruptionRule>,
    /// The rules for units, or `None` if the daemon has no policies and reboots for any difference among the units.
    pub units: Option<Vec<DisruptionRule>>,
    pub ssh_keys: Vec<PolicyAction>,
    /// Whether a rule in `files` also covers everything below its path.
    pub matches_directories: bool,
    /// Whether any rule comes from the cluster's MachineConfiguration.
    pub is_clusters_own: bool,
    /// Whether the cluster has the ConfigMap that suppresses the drain for changes to `registries.conf`.
    pub skips_registry_drain: bool,
}

impl DisruptionPolicy {
    /// Returns the actions of the closest rule that covers `path`.
    pub fn actions_for_file(&self, path: &str) -> Option<&[PolicyAction]> {
        let closest = self.files.iter().rev().filter(|rule| self.covers(rule, path)).max_by_key(|rule| rule.name.len());
        let rule = closest.or_else(|| self.directories.iter().find(|rule| rule.name == paths::parent(path)))?;
        Some(&rule.actions)
    }

    fn covers(&self, rule: &DisruptionRule, path: &str) -> bool {
        if rule.name == path {
            return true;
        }
        self.matches_directories && is_inside(path, &rule.name)
    }

    pub fn actions_for_unit(&self, name: &str) -> Option<&[PolicyAction]> {
        let rule = self.units.iter().flatten().find(|rule| rule.name == name)?;
        Some(&rule.actions)
    }
}

/// Whether `path` is below `directory` as the daemon sees it, to which nothing is below `/`.
fn is_inside(path: &str, directory: &str) -> bool {
    let cleaned = paths::clean(directory);
    directory.starts_with('/') && cleaned != "/" && paths::is_below(path, &cleaned)
}
