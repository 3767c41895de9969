//! This file names the source MachineConfig that is behind each change.

use std::collections::HashMap;

use super::change::{ChangeOp, SpecChange};
use crate::model::ignition::IgnitionConfig;
use crate::model::target::ConfigTarget;
use crate::model::tree::JsonTree;
use crate::render::provenance::{RenderProvenance, SourceAttribution};

/// Looks up which source config set each part of one rendered spec.
pub struct SourceLookup<'a> {
    provenance: &'a RenderProvenance,
    /// The last entry for each path.
    paths: HashMap<&'a str, &'a JsonTree>,
    /// The last entry with contents for each unit, and the last for each drop-in, by the names of unit and drop-in.
    units: HashMap<(&'a str, Option<&'a str>), &'a JsonTree>,
}

impl<'a> SourceLookup<'a> {
    pub fn new(spec: &'a JsonTree, provenance: &'a RenderProvenance) -> Self {
        let config = IgnitionConfig::from_spec(spec);
        let mut units = HashMap::new();
        for unit in config.units() {
            if unit.contents().is_some() {
                units.insert((unit.name(), None), unit.0);
            }
            units.extend(unit.dropins().map(|dropin| ((unit.name(), Some(dropin.name())), dropin.0)));
        }
        Self { provenance, paths: config.path_entries().map(|entry| (entry.path(), entry.0)).collect(), units }
    }

    /// Returns the source that set `part` of `target`, or the target itself if `part` is `None`.
    pub fn find_source(&self, target: &ConfigTarget, part: Option<&str>) -> Option<SourceAttribution> {
        let entry = match target {
            ConfigTarget::Path(path) => self.paths.get(path.as_str()),
            ConfigTarget::Unit(name) => self.units.get(&(name.as_str(), part)),
            ConfigTarget::User(_) | ConfigTarget::Field(_) => None,
        };
        self.provenance.attribute(target, part, entry.copied())
    }
}

/// Fills in the `attribution` of each change. `old` and `new` are the specs that were compared, and what was removed is
/// looked up in the old one.
pub fn attribute_changes(changes: &mut [SpecChange], provenance: &RenderProvenance, old: &JsonTree, new: &JsonTree) {
    let old_sources = SourceLookup::new(old, provenance);
    let new_sources = SourceLookup::new(new, provenance);
    for change in changes.iter_mut().filter(|change| change.op != ChangeOp::Reordered) {
        let sources = if change.op == ChangeOp::Removed { &old_sources } else { &new_sources };
        change.attribution = if change.parts.is_empty() {
            sources.find_source(&change.target, None)
        } else {
            change.parts.iter().find_map(|part| sources.find_source(&change.target, Some(part)))
        };
    }
}
