//! This file picks the findings of `check` that belong to a change, and leaves out those that the base had already.

use std::collections::{HashMap, HashSet};

use super::proposal::unread::relative_path;
use super::{Plan, PlanRequest};
use crate::check::catalogue::{Rule, Severity};
use crate::check::finding::{Finding, FindingId};
use crate::check::{self, CheckResult, TreatAs};
use crate::generate::edit::ObjectEdit;
use crate::input::bundle::InputBundle;
use crate::input::repository::change::RepositoryChange;
use crate::model::object::KubeObject;
use crate::update::impact::NodeAction;

/// What `check` says of the two versions of the manifests. A version without manifests has no result.
pub struct BaseAndHeadResults {
    head: Option<CheckResult>,
    base: Option<CheckResult>,
}

/// Checks the head, and the base if that can matter. The dump counts without the `deleted` objects.
pub fn check_base_and_head(request: &PlanRequest<'_>, deleted: &[KubeObject]) -> BaseAndHeadResults {
    if request.change.is_some_and(RepositoryChange::is_harmless) && request.head.problems.is_empty() {
        return BaseAndHeadResults { head: None, base: None };
    }
    let gone: HashSet<_> = deleted.iter().map(KubeObject::identity).collect();
    let remaining: Option<Vec<KubeObject>> =
        request.dump.map(|dump| dump.iter().filter(|object| !gone.contains(&object.identity())).cloned().collect());
    let check_request = check::CheckRequest {
        releases: request.releases,
        threshold: Severity::Error,
        treat: TreatAs::Day2,
        at: request.at,
        against: remaining.as_deref(),
        ignored: &[],
        options: request.options,
    };
    let head = check::check(request.head, &check_request);
    // The base only tells which findings are old, and which of its own problems count.
    let has_findings = head.iter().any(|result| !result.findings.is_empty());
    let needed_base = request.base.filter(|base| has_findings || !base.problems.is_empty());
    BaseAndHeadResults { head, base: needed_base.and_then(|base| check::check(base, &check_request)) }
}

/// Adds the findings, caveats and problems of `check` that belong to the change.
pub fn add_to_plan(plan: &mut Plan, request: &PlanRequest<'_>, results: BaseAndHeadResults) {
    let Some(head) = results.head else { return plan.problems.clone_from(&request.head.problems) };
    let mut old_findings = OldFindings::new(request, results.base.as_ref());
    let edited: HashSet<(&str, &str)> =
        plan.edits.iter().filter_map(ObjectEdit::new_object).map(|object| (&*object.file, object.name())).collect();
    let is_irreconcilable = plan.action() == NodeAction::Irreconcilable;
    let has_assumed_pool = plan.pools.iter().any(|pool| pool.is_assumed());
    let has_unbuilt_base =
        request.base.iter().flat_map(|base| &base.repository.overlays).any(|overlay| !overlay.is_built);
    let changed_files: HashSet<_> =
        request.change.iter().flat_map(|change| &change.files).map(|file| &file.path).collect();
    let mut findings = Vec::new();
    for finding in head.findings {
        let is_edited = finding.object_name().is_some_and(|name| edited.contains(&(&*finding.origin.file, name)));
        let is_old = old_findings.take_match(&finding);
        let belongs = match finding.rule {
            // The pools' own predictions know better what is assumed, and what running nodes refuse.
            Rule::NotSimulated if finding.object_name().is_some() && has_assumed_pool => false,
            Rule::FirstBootOnly => is_edited && is_irreconcilable,
            _ if request.base.is_none() => is_edited || finding.severity == Severity::Error,
            // What an overlay had before is unknown if it was not built.
            _ if has_unbuilt_base => is_edited || (!is_old && changed_files.contains(&finding.origin.file)),
            _ => is_edited || !is_old,
        };
        if belongs {
            findings.push(finding);
        }
    }
    plan.findings = findings;
    // `check` takes every object for an edit. The pools' own predictions know which ones really are.
    plan.caveats.extend(head.caveats.on_verdict().filter(|caveat| caveat.reason.edited_object().is_none()).cloned());
    plan.problems = head.problems;
    if let Some(base) = request.base {
        plan.problems.extend(results.base.map_or_else(|| base.problems.clone(), |result| result.problems));
    }
}

/// The findings of the base that no finding of the head has been matched with yet.
struct OldFindings<'a> {
    head: &'a InputBundle,
    /// One id may stand for several findings, such as those of one object in several overlays.
    severities: HashMap<FindingId, Vec<Severity>>,
}

impl<'a> OldFindings<'a> {
    fn new(request: &PlanRequest<'a>, base_result: Option<&CheckResult>) -> Self {
        let mut old = Self { head: request.head, severities: HashMap::new() };
        let (Some(base), Some(result)) = (request.base, base_result) else { return old };
        let base_texts = texts_by_path(base);
        let head_texts = texts_by_path(request.head);
        for finding in &result.findings {
            let path = relative_path(base, &finding.origin.file);
            // A file that cannot be read hides its objects, so any edit of it may be a change to them.
            let is_about_edited_file = finding.object.is_none() && base_texts.get(path) != head_texts.get(path);
            if !is_about_edited_file {
                old.severities.entry(finding.id_at(path)).or_default().push(finding.severity);
            }
        }
        old
    }

    /// Returns whether the base had `finding`, at least as grave, and uses that finding of the base up.
    fn take_match(&mut self, finding: &Finding) -> bool {
        let id = finding.id_at(relative_path(self.head, &finding.origin.file));
        let Some(severities) = self.severities.get_mut(&id) else { return false };
        let grave_enough = severities.iter().enumerate().filter(|(_, severity)| **severity >= finding.severity);
        let Some((index, _)) = grave_enough.min_by_key(|(_, severity)| **severity) else { return false };
        severities.swap_remove(index);
        true
    }
}

/// Returns the text of each manifest by its path below its input.
fn texts_by_path(bundle: &InputBundle) -> HashMap<&str, &str> {
    let files = bundle.loose_files.iter();
    files
        .filter_map(|file| {
            Some((relative_path(bundle, &file.place.display_path), file.manifest.as_ref()?.text.as_str()))
        })
        .collect()
}
