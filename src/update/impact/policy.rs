//! Which changes spare a node the reboot: the daemon's own lists, or a NodeDisruptionPolicy where it has those.

use super::step::Step;
use crate::model::paths;

/// For a path or a unit's name.
pub type Rule = (String, Vec<Step>);

#[derive(Default)]
pub struct Policy {
    pub files: Vec<Rule>,
    /// For the files directly in a directory, where no other rule covers them.
    pub directories: Vec<Rule>,
    /// `None` if the daemon has no policies, and reboots for any difference in the list of units.
    pub units: Option<Vec<Rule>>,
    pub ssh_keys: Vec<Step>,
    pub matches_directories: bool,
    pub is_clusters_own: bool,
    pub skips_registry_drain: bool,
}

impl Policy {
    /// The steps of the closest rule that covers the path.
    pub fn for_file(&self, path: &str) -> Option<&[Step]> {
        let covers = |rule: &str| rule == path || self.matches_directories && is_inside(path, rule);
        let closest = self.files.iter().rev().filter(|(rule, _)| covers(rule)).max_by_key(|(rule, _)| rule.len());
        let rule = closest.or_else(|| self.directories.iter().find(|(rule, _)| rule == paths::parent(path)));
        rule.map(|(_, steps)| &steps[..])
    }

    pub fn for_unit(&self, name: &str) -> Option<&[Step]> {
        self.units.iter().flatten().find(|(rule, _)| rule == name).map(|(_, steps)| &steps[..])
    }
}

/// To the daemon nothing is inside `/`.
fn is_inside(path: &str, directory: &str) -> bool {
    let cleaned = paths::clean(directory);
    directory.starts_with('/') && cleaned != "/" && paths::is_below(path, &cleaned)
}
