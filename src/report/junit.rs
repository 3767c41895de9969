//! Findings as JUnit XML: a test case for each finding, and one for each file without any.

use std::collections::{HashMap, HashSet};

use maud::html;

use super::caveats::clauses;
use super::safe;
use crate::check::CheckResult;
use crate::check::catalogue::Severity;
use crate::check::finding::Finding;
use crate::content::secrets::SecretMasking;

/// A finding below `threshold` is a test that passes, with the finding as its output.
pub fn write(outcome: &CheckResult, threshold: Severity, secrets: SecretMasking) -> String {
    let safe = |text: &str| safe::line(text, secrets);
    let body = |finding: &Finding| {
        let lines = [
            Some(format!("{}: {}: {}", finding.origin, finding.severity.name(), finding.message)),
            finding.excerpt.clone(),
        ];
        let changes = finding.changes.iter().map(|change| format!("{}: {}", change.target, change.summary()));
        lines
            .into_iter()
            .flatten()
            .chain(changes)
            .chain([format!("Fix: {}", finding.fix)])
            .map(|line| safe(&line))
            .collect::<Vec<_>>()
            .join("\n")
    };
    let faulted: HashSet<&str> = outcome.findings.iter().map(|finding| &*finding.origin.file).collect();
    let clean: Vec<&String> = outcome.files.iter().filter(|file| !faulted.contains(file.as_str())).collect();
    let unknown_release = outcome.skipped_rules().iter().map(|rule| (*rule, "the release is unknown".to_owned()));
    let undecided = clauses(outcome.undecided()).into_iter().map(|clause| ("undecided", clause));
    let skipped: Vec<(&str, String)> = unknown_release.chain(undecided).collect();
    let failures = outcome.findings.iter().filter(|finding| finding.fails(threshold)).count();
    let (errors, tests) =
        (outcome.problems.len(), outcome.findings.len() + clean.len() + skipped.len() + outcome.problems.len());
    // GitLab keeps only the first of two test cases with one name.
    let mut uses: HashMap<(String, String), usize> = HashMap::new();
    let mut unique = |class: &str, name: &str| {
        let number = uses.entry((class.to_owned(), name.to_owned())).or_default();
        *number += 1;
        if *number == 1 { name.to_owned() } else { format!("{name} ({number})") }
    };
    // HTML's escaping is XML's, and every element here has an end tag.
    let document = html! {
        testsuites name="mclens" tests=(tests) failures=(failures) errors=(errors) { "\n"
            testsuite name="mclens check" tests=(tests) failures=(failures) errors=(errors) skipped=(skipped.len()) { "\n"
                @for finding in &outcome.findings {
                    @let file = safe(&finding.origin.file);
                    @let name = unique(&file, &format!("{} at line {}", finding.rule.id(), finding.origin.line));
                    testcase classname=(file) name=(name) file=(file) {
                        @if finding.fails(threshold) { failure type=(finding.rule.id()) message=(safe(&finding.message.to_string())) { (body(finding)) } }
                        @else { system-out { (body(finding)) } }
                    } "\n"
                }
                @for file in clean { testcase classname=(safe(file)) name=(unique(&safe(file), "no findings")) {} "\n" }
                @for (name, reason) in &skipped { testcase classname="mclens" name=(unique("mclens", name)) { skipped message=(safe(reason)) {} } "\n" }
                @for problem in &outcome.problems {
                    testcase classname=(safe(&problem.origin.file)) name=(unique(&safe(&problem.origin.file), "readable")) { error message=(safe(&problem.cause)) {} } "\n"
                }
            } "\n"
        }
    };
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}\n", document.into_string())
}
