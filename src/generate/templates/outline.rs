//! This file says which files and units the templates give on every platform, without running them. That needs no
//! ControllerConfig, so it works with a release image alone.

use super::OperatorTemplates;
use crate::model::ignition::IgnitionUnit;
use crate::model::tree::JsonTree;

/// A file, unit or drop-in that a stock config writes on every platform.
pub struct UnconditionalEntry {
    /// The name of the stock config, such as `01-worker-kubelet`.
    pub config: String,
    /// The entry's path on a node.
    pub path: String,
}

impl OperatorTemplates {
    /// Returns the entries of the `_base` layers for `role`. Those whose template depends on a condition are left out.
    pub fn unconditional_entries(&self, role: &str) -> Vec<UnconditionalEntry> {
        let mut layers = vec![(format!("00-{role}"), "common/_base".to_owned())];
        for config in self.roles.get(role).into_iter().flatten() {
            layers.push((config.clone(), format!("{role}/{config}/_base")));
        }
        let mut entries = Vec::new();
        for (config, layer) in layers {
            let folders =
                ["files", "units"].into_iter().filter_map(|kind| self.folders.get(&format!("{layer}/{kind}")));
            for &index in folders.flatten() {
                let text = String::from_utf8_lossy(&self.files[index].bytes);
                let paths = written_paths(&text).into_iter();
                entries.extend(paths.map(|path| UnconditionalEntry { config: config.clone(), path }));
            }
        }
        entries
    }
}

/// Returns the paths that one template writes. A template is no YAML until it has run, so this reads it by lines.
fn written_paths(template: &str) -> Vec<String> {
    let is_conditional = template.trim_start().starts_with("{{");
    if is_conditional {
        return Vec::new();
    }
    let top_level_value = |key| template.lines().find_map(|line| literal_after(line, key));
    if let Some(path) = top_level_value("path:") {
        return vec![path.to_owned()];
    }
    let Some(name) = top_level_value("name:") else { return Vec::new() };
    let unit = named_entry(name);
    let mut paths = Vec::new();
    if top_level_value("contents:").is_some() {
        paths.push(IgnitionUnit(&unit).path());
    }
    for name in template.lines().filter_map(|line| literal_after(line.trim_start(), "- name:")) {
        paths.push(IgnitionUnit(&unit).dropin_path(IgnitionUnit(&named_entry(name))));
    }
    paths
}

fn named_entry(name: &str) -> JsonTree {
    JsonTree::map([("name", name.into())])
}

/// Returns the value that follows `key` at the start of `line`, unless the template computes it.
fn literal_after<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    let value = line.strip_prefix(key)?.trim().trim_matches(['"', '\'']);
    (!value.contains("{{")).then_some(value)
}
