//! Explains a missing render: which one it is, why it is missing, and what to do about it.
//!
//! [`explain`] returns an [`Explanation`], which has one [`Incident`] for each missing render. It works in these steps:
//!
//! 1. `missing` collects the names that nodes, pools and logs report as not found.
//! 2. `proof` looks among the inputs for a copy that hashes to the name. If there is none, `search` rebuilds it.
//! 3. `baseline` chooses the render of the cluster to compare it with.
//! 4. `causes` works out which inputs made the two differ, and `diagnose` assigns each change to a cause.
//!
//! `investigation` runs steps 2 to 4, and `recover` turns the result into a manifest.
//!
//! The two sides of a comparison are called "bootstrap" (the missing render) and "cluster" (the baseline).

mod baseline;
mod bootstrap_values;
pub mod causes;
mod diagnose;
mod field_path;
mod history;
pub mod identity;
pub mod incident;
pub mod input;
mod install_check;
mod investigation;
pub mod missing;
mod missing_kind;
mod parts;
mod proof;
pub mod recover;
pub mod search;
mod starts;
mod tuning;

#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use crate::check::finding::Finding;
use crate::cluster::candidates::CandidateReleases;
use crate::diff;
use crate::diff::patch::{self, PastedComparison};
use crate::generate::interface::OperatorBuild;
use crate::generate::templates::OperatorTemplates;
use crate::input::bundle::InputBundle;
use crate::model::caveat::{Caveats, OpenQuestion};
use crate::model::object::{KubeObject, ObjectLookup};
use incident::Incident;
use missing::MissingRender;
use missing_kind::MissingRenderKind;
use search::SearchBudget;

/// The most missing renders that are investigated. With more, each would get too little time to find anything.
const MOST_INVESTIGATED: usize = 6;

/// What the caller of [`explain`] asks for, and the limits that it sets.
#[derive(Clone, Copy)]
pub struct ExplainRequest<'a> {
    /// The missing name, if the user gave it.
    pub missing_name: Option<&'a str>,
    pub releases: &'a CandidateReleases,
    pub options: diff::DiffOptions,
    /// The search budget, which all incidents share.
    pub budget: SearchBudget<'a>,
    /// Returns the templates of the operator's build at a commit, if the user gave a repository that has it.
    pub templates_at_commit: &'a dyn Fn(&str) -> Option<OperatorTemplates>,
}

/// Everything that [`explain`] found out.
#[derive(Default)]
pub struct Explanation {
    pub incidents: Vec<Incident>,
    /// Why "no incident" may not be the whole truth.
    pub caveats: Caveats,
    /// The renders that are reported missing although the cluster has them.
    pub present: Vec<String>,
    /// What `check` finds, if the inputs hold an install and no cluster. Each is an error that stops the
    /// bootstrap render, or makes the cluster's render differ from it.
    pub install_errors: Option<Vec<Finding>>,
    /// The diffs of two configs that were found in text, each with its file.
    pub pasted: Vec<(String, PastedComparison)>,
}

impl Explanation {
    pub fn has_findings(&self) -> bool {
        !self.incidents.is_empty() || self.install_errors.iter().flatten().next().is_some() || !self.pasted.is_empty()
    }

    /// Whether the inputs held anything to explain or to check, even if they hold no cluster.
    pub fn has_subject(&self) -> bool {
        self.has_findings() || self.install_errors.is_some()
    }
}

/// Returns each distinct diff of two configs in the logs and pasted text, with the file that it is in.
fn pasted_diffs(bundle: &InputBundle, options: diff::DiffOptions) -> Vec<(String, PastedComparison)> {
    let mut seen = HashSet::new();
    let mut diffs = Vec::new();
    for (reports, _) in &bundle.reports {
        let Some(text) = &reports.patch else { continue };
        // A daemon also logs its diff when the cluster's render is only late.
        if missing::has_recovered(bundle, reports) {
            continue;
        }
        // Every master logs the same diff.
        if !seen.insert(text) {
            continue;
        }
        let file = reports.origin.to_string();
        if let Some(patch) = patch::read(text, &file, options) {
            diffs.push((file, patch));
        }
    }
    diffs
}

/// Returns into how many equal parts the time left is divided. The first of `remaining` gets one of them.
///
/// Each missing render that a node waits for gets a part. Renders that only a log mentions share one more part, until
/// they are all that remains.
fn time_shares(remaining: &[MissingRender]) -> usize {
    let awaited = remaining.iter().filter(|missing| !missing.nodes.is_empty()).count();
    let is_mixed = 0 < awaited && awaited < remaining.len();
    if is_mixed { awaited + 1 } else { remaining.len() }
}

/// Investigates each missing render in turn, and divides the time between them.
fn investigate_all(
    bundle: &InputBundle,
    missing_renders: &[MissingRender],
    pasted: &[(String, PastedComparison)],
    request: ExplainRequest<'_>,
) -> Vec<Incident> {
    if missing_renders.is_empty() {
        return Vec::new();
    }
    let evidence = bootstrap_values::collect_bootstrap_evidence(bundle, pasted, request.releases.likeliest());
    let mut incidents = Vec::new();
    for (index, missing) in missing_renders.iter().enumerate() {
        let deadline = request.budget.deadline.first_share(time_shares(&missing_renders[index..]));
        let budget = SearchBudget { deadline, ..request.budget };
        incidents.push(investigation::investigate(bundle, missing, &evidence, &ExplainRequest { budget, ..request }));
    }
    incidents
}

/// Adds an incident for each missing render that there is no time to investigate.
fn list_without_investigating(
    incidents: &mut Vec<Incident>,
    bundle: &InputBundle,
    missing_renders: &[MissingRender],
    operator: &OperatorBuild,
) {
    // There may be thousands, and the kind depends only on this key.
    let mut kinds = HashMap::new();
    incidents.reserve_exact(missing_renders.len());
    for missing in missing_renders {
        let key = (&missing.pool, missing.at_install);
        let kind =
            kinds.entry(key).or_insert_with(|| missing_kind::classify_missing_render(bundle, missing, None, None));
        let assumed_kind = MissingRenderKind { is_certain: false, ..*kind };
        incidents.push(Incident::not_investigated(assumed_kind, missing, operator.templates.is_some()));
    }
}

/// Finds the renders that the inputs report as missing, and investigates the most important ones.
pub fn explain(bundle: &InputBundle, request: ExplainRequest<'_>) -> Explanation {
    let mut survey = missing::find_missing_renders(bundle, request.missing_name);
    let pasted = pasted_diffs(bundle, request.options);
    // A render that a node waits for, or of which there is a copy, matters more than one in an old log.
    let available: HashSet<&str> = bundle.configs().map(KubeObject::name).collect();
    survey.missing.sort_by_cached_key(|missing| (missing.nodes.is_empty(), !available.contains(missing.name.as_str())));
    let (investigated, skipped) = survey.missing.split_at(survey.missing.len().min(MOST_INVESTIGATED));
    let mut incidents = investigate_all(bundle, investigated, &pasted, request);
    list_without_investigating(&mut incidents, bundle, skipped, request.releases.operator());

    let mut explanation = Explanation { incidents, present: survey.present, pasted, ..Explanation::default() };
    if !survey.unreported.is_empty() {
        explanation.caveats.add(OpenQuestion::UnreportedMissingRenders(survey.unreported));
    }
    if !bundle.installs.is_empty() && bundle.objects.renders().next().is_none() {
        install_check::check_install(&mut explanation, bundle, &request);
    }
    explanation
}
