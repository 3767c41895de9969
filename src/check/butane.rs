//! The rule for Butane sources that no longer match the committed MachineConfig that was made from them.

use super::catalogue::Rule;
use super::finding::{Findings, ignores};
use crate::diff::side::Side;
use crate::diff::{self, Options};
use crate::input::repository::Transpiled;
use crate::model::words::listed;

/// Reports each source whose output differs from the committed config. They are compared by meaning, since two versions
/// of Butane compress and encode one source differently.
pub fn check(sources: &[Transpiled], options: Options, findings: &mut Findings) {
    for Transpiled { source, output, committed } in sources {
        let old = Side::computed(committed.name(), committed.spec());
        let new = Side::computed(output.name(), output.spec());
        let changes = diff::compare(&old, &new, options).changes.into_iter().filter(|change| change.semantic);
        let mut differences: Vec<String> = changes.map(|change| change.target.to_string()).collect();
        if output.name() != committed.name() {
            differences.push("the name".to_owned());
        }
        if output.role() != committed.role() {
            differences.push("the role".to_owned());
        }
        if !differences.is_empty() {
            let message = format!("its output and {} differ in {}", committed.file, listed(differences, 3));
            let finding = findings.in_file(Rule::StaleButane, source.clone(), message);
            finding.object = Some(committed.title());
            finding.is_ignored = ignores(committed, Rule::StaleButane);
        }
    }
}
