//! This file names the source MachineConfig that is behind each change.

use std::collections::HashMap;

use super::change::{Change, Op};
use crate::model::ignition::Ignition;
use crate::model::target::Target;
use crate::model::tree::Tree;
use crate::render::provenance::{Attribution, Provenance};

/// Looks up which source config set each part of one rendered spec.
pub struct Sources<'a> {
    provenance: &'a Provenance,
    /// The last entry for each path.
    paths: HashMap<&'a str, &'a Tree>,
    /// The last entry with contents for each unit, and the last for each drop-in, by the names of unit and drop-in.
    units: HashMap<(&'a str, Option<&'a str>), &'a Tree>,
}

impl<'a> Sources<'a> {
    pub fn of(spec: &'a Tree, provenance: &'a Provenance) -> Self {
        let config = Ignition::of_spec(spec);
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
    pub fn of_target(&self, target: &Target, part: Option<&str>) -> Option<Attribution> {
        let entry = match target {
            Target::Path(path) => self.paths.get(path.as_str()),
            Target::Unit(name) => self.units.get(&(name.as_str(), part)),
            Target::User(_) | Target::Field(_) => None,
        };
        self.provenance.attribute(target, part, entry.copied())
    }
}

/// Fills in the `attribution` of each change. `old` and `new` are the specs that were compared, and what was removed is
/// looked up in the old one.
pub fn attribute(changes: &mut [Change], provenance: &Provenance, old: &Tree, new: &Tree) {
    let old_sources = Sources::of(old, provenance);
    let new_sources = Sources::of(new, provenance);
    for change in changes.iter_mut().filter(|change| change.op != Op::Reordered) {
        let sources = if change.op == Op::Removed { &old_sources } else { &new_sources };
        change.attribution = if change.parts.is_empty() {
            sources.of_target(&change.target, None)
        } else {
            change.parts.iter().find_map(|part| sources.of_target(&change.target, Some(part)))
        };
    }
}
