//! Naming the source MachineConfig behind each change.

use super::change::{Change, Op};
use crate::model::ignition::Ignition;
use crate::model::target::Target;
use crate::model::tree::Tree;
use crate::render::provenance::{Attribution, Provenance};

/// Who set `target`, or the part of it, in `spec`.
pub fn source_of(provenance: &Provenance, spec: &Tree, target: &Target, part: Option<&str>) -> Option<Attribution> {
    let config = Ignition::of_spec(spec);
    let entry = match target {
        Target::Path(path) => config.path_entries().filter(|entry| entry.path() == path).last().map(|entry| entry.0),
        Target::Unit(name) => {
            let mut units = config.units().filter(|unit| unit.name() == name);
            match part {
                Some(part) => units.flat_map(|unit| unit.dropins()).rfind(|dropin| dropin.name() == part),
                None => units.rfind(|unit| unit.contents().is_some()),
            }
            .map(|unit| unit.0)
        }
        Target::User(_) | Target::Field(_) => None,
    };
    provenance.attribute(target, part, entry)
}

/// `old` and `new` are the specs that were compared. What is gone is looked up in the old one.
pub fn attribute(changes: &mut [Change], provenance: &Provenance, old: &Tree, new: &Tree) {
    for change in changes.iter_mut().filter(|change| change.op != Op::Reordered) {
        let spec = if change.op == Op::Removed { old } else { new };
        let by_part = change.parts.iter().find_map(|part| source_of(provenance, spec, &change.target, Some(part)));
        change.attribution =
            if change.parts.is_empty() { source_of(provenance, spec, &change.target, None) } else { by_part };
    }
}
