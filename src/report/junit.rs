//! This file writes the findings of `check` as JUnit XML: a test case for each finding, and one for each file without
//! any.

use std::collections::{HashMap, HashSet};

use maud::html;

use super::caveats::clauses;
use super::safe;
use crate::check::CheckResult;
use crate::check::catalogue::Severity;
use crate::check::finding::Finding;
use crate::content::secrets::SecretMasking;

/// The test case names that are taken, with how often. GitLab keeps only the first of two test cases with one name.
#[derive(Default)]
struct TestCaseNames(HashMap<(String, String), usize>);

impl TestCaseNames {
    /// Returns `name`, with a number after it if `class` has a test case of that name already.
    fn claim(&mut self, class: &str, name: &str) -> String {
        let number = self.0.entry((class.to_owned(), name.to_owned())).or_default();
        *number += 1;
        if *number == 1 { name.to_owned() } else { format!("{name} ({number})") }
    }
}

/// Returns the text of a finding's test case: the message, the excerpt, the predicted changes and the fix.
fn describe_finding(finding: &Finding, secrets: SecretMasking) -> String {
    let mut lines = vec![format!("{}: {}: {}", finding.origin, finding.severity.name(), finding.message)];
    if let Some(excerpt) = &finding.excerpt {
        lines.push(excerpt.clone());
    }
    for change in &finding.changes {
        lines.push(format!("{}: {}", change.target, change.summary()));
    }
    lines.push(format!("Fix: {}", finding.fix));
    lines.iter().map(|line| safe::mask_and_escape_line(line, secrets)).collect::<Vec<_>>().join("\n")
}

/// Returns the XML for one check. A finding below `threshold` is a test that passes, with the finding as its output.
pub fn write(result: &CheckResult, threshold: Severity, secrets: SecretMasking) -> String {
    let safe = |text: &str| safe::mask_and_escape_line(text, secrets);
    let files_with_findings: HashSet<&str> = result.findings.iter().map(|finding| &*finding.origin.file).collect();
    let clean_files: Vec<&String> =
        result.files.iter().filter(|file| !files_with_findings.contains(file.as_str())).collect();
    let unknown_release = result.skipped_rules().iter().map(|rule| (*rule, "the release is unknown".to_owned()));
    let undecided = clauses(result.other_verdict_caveats()).into_iter().map(|clause| ("undecided", clause));
    let skipped: Vec<(&str, String)> = unknown_release.chain(undecided).collect();
    let failures = result.findings.iter().filter(|finding| finding.fails(threshold)).count();
    let errors = result.problems.len();
    let tests = result.findings.len() + clean_files.len() + skipped.len() + errors;
    let mut names = TestCaseNames::default();
    // HTML's escaping is XML's, and every element here has an end tag.
    let document = html! {
        testsuites name="mclens" tests=(tests) failures=(failures) errors=(errors) { "\n"
            testsuite name="mclens check" tests=(tests) failures=(failures) errors=(errors) skipped=(skipped.len()) { "\n"
                @for finding in &result.findings {
                    @let file = safe(&finding.origin.file);
                    @let name = names.claim(&file, &format!("{} at line {}", finding.rule.id(), finding.origin.line));
                    testcase classname=(file) name=(name) file=(file) {
                        @if finding.fails(threshold) { failure type=(finding.rule.id()) message=(safe(&finding.message.to_string())) { (describe_finding(finding, secrets)) } }
                        @else { system-out { (describe_finding(finding, secrets)) } }
                    } "\n"
                }
                @for file in clean_files { testcase classname=(safe(file)) name=(names.claim(&safe(file), "no findings")) {} "\n" }
                @for (name, reason) in &skipped { testcase classname="mclens" name=(names.claim("mclens", name)) { skipped message=(safe(reason)) {} } "\n" }
                @for problem in &result.problems {
                    testcase classname=(safe(&problem.origin.file)) name=(names.claim(&safe(&problem.origin.file), "readable")) { error message=(safe(&problem.cause)) {} } "\n"
                }
            } "\n"
        }
    };
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}\n", document.into_string())
}
