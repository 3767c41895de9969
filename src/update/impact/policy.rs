//! This file holds the rules for which changes spare a node the reboot. They are the daemon's own lists or, in releases
//! that have those, a NodeDisruptionPolicy.

use super::step::Step;
use crate::model::paths;

/// What the daemon does when one path or unit changes.
pub struct Rule {
    /// The path, or the unit's name.
    pub name: String,
    pub actions: Vec<Step>,
}

/// All rules that a daemon follows. A change that no rule covers reboots the node.
#[derive(Default)]
pub struct Policy {
    pub files: Vec<Rule>,
    /// The rules for the files directly in a directory, which count where no rule in `files` covers them.
    pub directories: Vec<Rule>,
    /// The rules for units, or `None` if the daemon has no policies and reboots for any difference among the units.
    pub units: Option<Vec<Rule>>,
    pub ssh_keys: Vec<Step>,
    /// Whether a rule in `files` also covers everything below its path.
    pub matches_directories: bool,
    /// Whether any rule comes from the cluster's MachineConfiguration.
    pub is_clusters_own: bool,
    /// Whether the cluster has the ConfigMap that suppresses the drain for changes to `registries.conf`.
    pub skips_registry_drain: bool,
}

impl Policy {
    /// Returns the actions of the closest rule that covers `path`.
    pub fn for_file(&self, path: &str) -> Option<&[Step]> {
        let closest = self.files.iter().rev().filter(|rule| self.covers(rule, path)).max_by_key(|rule| rule.name.len());
        let rule = closest.or_else(|| self.directories.iter().find(|rule| rule.name == paths::parent(path)))?;
        Some(&rule.actions)
    }

    fn covers(&self, rule: &Rule, path: &str) -> bool {
        if rule.name == path {
            return true;
        }
        self.matches_directories && is_inside(path, &rule.name)
    }

    pub fn for_unit(&self, name: &str) -> Option<&[Step]> {
        let rule = self.units.iter().flatten().find(|rule| rule.name == name)?;
        Some(&rule.actions)
    }
}

/// Whether `path` is below `directory` as the daemon sees it, to which nothing is below `/`.
fn is_inside(path: &str, directory: &str) -> bool {
    let cleaned = paths::clean(directory);
    directory.starts_with('/') && cleaned != "/" && paths::is_below(path, &cleaned)
}
