//! The rule for Butane sources that no longer match the committed MachineConfig that was made from them.

use super::catalogue::Rule;
use super::finding::{FindingList, ignores};
use crate::diff::side::DiffSide;
use crate::diff::{self, DiffOptions};
use crate::input::repository::TranspiledButane;
use crate::model::words::join_with_and;

/// Reports each source whose output differs from the committed config. They are compared by meaning, since two versions
/// of Butane compress and encode one source differently.
pub fn check(sources: &[TranspiledButane], options: DiffOptions, findings: &mut FindingList) {
    for TranspiledButane { source, output, committed } in sources {
        let old = DiffSide::from_computed_spec(committed.name(), committed.spec());
        let new = DiffSide::from_computed_spec(output.name(), output.spec());
        let changes = diff::compare(&old, &new, options).changes.into_iter().filter(|change| change.semantic);
        let mut differences: Vec<String> = changes.map(|change| change.target.to_string()).collect();
        if output.name() != committed.name() {
            differences.push("the name".to_owned());
        }
        if output.role() != committed.role() {
            differences.push("the role".to_owned());
        }
        if !differences.is_empty() {
            let message = format!("its output and {} differ in {}", committed.file, join_with_and(differences, 3));
            let finding = findings.in_file(Rule::StaleButane, source.clone(), message);
            finding.object = Some(committed.title());
            finding.is_ignored = ignores(committed, Rule::StaleButane);
        }
    }
}
