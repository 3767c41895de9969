//! Naming the source MachineConfig behind each change.

use std::collections::HashMap;

use super::change::{Change, Op};
use crate::model::ignition::Ignition;
use crate::model::target::Target;
use crate::model::tree::Tree;
use crate::render::provenance::{Attribution, Provenance};

/// Says who set the parts of one spec.
pub struct Sources<'a> {
    provenance: &'a Provenance,
    /// The last entry for each path.
    paths: HashMap<&'a str, &'a Tree>,
    /// The last entry with contents for each unit, and the last for each of its drop-ins.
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

    /// Who set `target`, or the part of it.
    pub fn of_target(&self, target: &Target, part: Option<&str>) -> Option<Attribution> {
        let entry = match target {
            Target::Path(path) => self.paths.get(path.as_str()),
            Target::Unit(name) => self.units.get(&(name.as_str(), part)),
            Target::User(_) | Target::Field(_) => None,
        };
        self.provenance.attribute(target, part, entry.copied())
    }
}

/// `old` and `new` are the specs that were compared. What is gone is looked up in the old one.
pub fn attribute(changes: &mut [Change], provenance: &Provenance, old: &Tree, new: &Tree) {
    let (old, new) = (Sources::of(old, provenance), Sources::of(new, provenance));
    for change in changes.iter_mut().filter(|change| change.op != Op::Reordered) {
        let sources = if change.op == Op::Removed { &old } else { &new };
        let by_part = change.parts.iter().find_map(|part| sources.of_target(&change.target, Some(part)));
        change.attribution = if change.parts.is_empty() { sources.of_target(&change.target, None) } else { by_part };
    }
}
