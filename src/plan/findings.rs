//! The findings of `check` that belong to a change.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::{Plan, PlanRequest};
use crate::check::catalogue::{Rule, Severity};
use crate::check::finding::Finding;
use crate::check::{self, CheckResult, TreatAs};
use crate::generate::edit::ObjectEdit;
use crate::input::bundle::InputBundle;
use crate::model::object::KubeObject;
use crate::update::impact::NodeAction;

/// What `check` says of the head and of the base.
pub struct Checked {
    now: Option<CheckResult>,
    formerly: Option<CheckResult>,
}

pub fn check(request: &PlanRequest<'_>, deleted: &[KubeObject]) -> Checked {
    let gone: HashSet<_> = deleted.iter().map(KubeObject::identity).collect();
    let remaining: Option<Vec<KubeObject>> =
        request.dump.map(|dump| dump.iter().filter(|object| !gone.contains(&object.identity())).cloned().collect());
    let checking = check::CheckRequest {
        releases: request.releases,
        threshold: Severity::Error,
        treat: TreatAs::Day2,
        at: request.at,
        against: remaining.as_deref(),
        ignored: &[],
        options: request.options,
    };
    let now = check::check(request.head, &checking);
    // The base only tells which findings are old, and which of its own problems count.
    let is_needed = |base: &&InputBundle| !base.problems.is_empty() || now.iter().any(|now| !now.findings.is_empty());
    let formerly = request.base.filter(is_needed).and_then(|base| check::check(base, &checking));
    Checked { now, formerly }
}

/// A finding belongs to the change if its object is edited, or if the base did not have it.
pub fn add(plan: &mut Plan, request: &PlanRequest<'_>, Checked { now, formerly }: Checked) {
    let Some(now) = now else { return plan.problems.clone_from(&request.head.problems) };
    // A message may name a file, whose path begins differently on the two sides.
    let inputs = request.base.into_iter().chain([request.head]).flat_map(|side| &side.summaries);
    let mut roots: Vec<String> = inputs.map(|input| format!("{}/", input.name.trim_end_matches('/'))).collect();
    roots.sort_by_key(|root| Reverse(root.len()));
    let said = |finding: &Finding| {
        let message = roots.iter().fold(finding.message.to_string(), |message, root| message.replace(root, ""));
        (finding.rule, finding.object.clone(), message)
    };
    let old: HashSet<_> = formerly.iter().flat_map(|outcome| &outcome.findings).map(said).collect();
    let edited: HashSet<(&str, &str)> =
        plan.edits.iter().filter_map(ObjectEdit::new_object).map(|object| (&*object.file, object.name())).collect();
    let is_irreconcilable = plan.action() == NodeAction::Irreconcilable;
    let belongs = |finding: &Finding| {
        let is_edited = finding.object_name().is_some_and(|name| edited.contains(&(&*finding.origin.file, name)));
        let is_new = !old.contains(&said(finding));
        match finding.rule {
            // The pools' own predictions know better what is assumed, and what running nodes refuse.
            Rule::NotSimulated
                if finding.object_name().is_some() && plan.pools.iter().any(|pool| pool.is_assumed()) =>
            {
                false
            }
            Rule::FirstBootOnly => is_edited && is_irreconcilable,
            _ if request.base.is_none() => is_edited || finding.severity == Severity::Error,
            _ => is_edited || is_new,
        }
    };
    let findings: Vec<Finding> = now.findings.into_iter().filter(belongs).collect();
    plan.findings = findings;
    // The pools' own predictions know better what keeps a name or an impact from being known.
    plan.caveats.extend(now.caveats.on_verdict().cloned());
    plan.problems = now.problems;
    if let Some(base) = request.base {
        plan.problems.extend(formerly.map_or_else(|| base.problems.clone(), |outcome| outcome.problems));
    }
}
