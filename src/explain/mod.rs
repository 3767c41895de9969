//! Which render is missing, why, and what to do about it.

mod baseline;
pub mod bootstrap_values;
pub mod causes;
mod diagnose;
mod feeds;
pub mod incident;
mod missing;
mod proof;
pub mod recover;
pub mod search;
pub mod trouble;

use crate::diff;
use crate::input::bundle::Bundle;
use crate::inspect::release::Detected;
use crate::model::kind::Kind;
use crate::model::object::Objects;
use crate::model::words::{count, joined, listed};
use incident::Incident;
use search::Budget;
use trouble::Trouble;

#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// The missing name, if the user gave it.
    pub missing: Option<&'a str>,
    pub detected: Option<&'a Detected>,
    pub options: diff::Options,
    /// For all incidents together.
    pub budget: Budget<'a>,
}

#[derive(Default)]
pub struct Explanation {
    pub incidents: Vec<Incident>,
    /// Other reasons for which machine-config is degraded.
    pub troubles: Vec<Trouble>,
    /// Why "no incident" may not be the whole truth.
    pub doubts: Vec<String>,
    /// What was looked at and found in order.
    pub all_clear: Option<String>,
}

impl Explanation {
    pub fn has_findings(&self) -> bool {
        !self.incidents.is_empty() || !self.troubles.is_empty()
    }
}

/// `None` if the inputs hold nothing to work on.
pub fn explain(bundle: &Bundle, request: Request<'_>) -> Option<Explanation> {
    let survey = missing::survey(bundle, request.missing);
    let mut explanation = Explanation::default();
    let mut time_left = request.budget.time;
    for (index, report) in survey.missing.iter().enumerate() {
        let share = time_left / u32::try_from(survey.missing.len() - index).unwrap_or(u32::MAX);
        let incident = incident::investigate(
            bundle,
            report,
            Request { budget: Budget { time: share, ..request.budget }, ..request },
        );
        time_left = time_left.saturating_sub(incident.search.as_ref().map(|search| search.elapsed).unwrap_or_default());
        explanation.incidents.push(incident);
    }
    explanation.troubles = trouble::find(&bundle.objects, &survey.missing);
    if !survey.unreported.is_empty() {
        let (names, verb) = (listed(&survey.unreported, 2), if survey.unreported.len() == 1 { "is" } else { "are" });
        explanation.doubts.push(format!("{names} {verb} not among the cluster's objects at hand, but nothing reports that as an error; the dump may be partial. If a node does report it, pass --missing."));
    }
    let total = |kind| bundle.objects.of_kind(kind).count();
    let seen = [(total(Kind::Node), "node"), (total(Kind::Pool), "pool"), (total(Kind::ClusterOperator), "operator")];
    let seen = listed(seen.into_iter().filter(|(number, _)| *number > 0).map(|(number, noun)| count(number, noun)), 3);
    let existing = survey
        .present
        .first()
        .map(|name| format!("{name} exists in the cluster, so a report that it is missing is out of date"));
    let checked =
        (!seen.is_empty()).then(|| format!("no render is missing and machine-config is not degraded ({seen} checked)"));
    explanation.all_clear = Some(joined([checked, existing], "; ")).filter(|text| !text.is_empty());
    if explanation.all_clear.is_none() && !explanation.has_findings() && explanation.doubts.is_empty() {
        bundle.configs().next()?;
        explanation.doubts.push("The inputs hold no nodes, pools or error message, so nothing says whether a render is missing. Add them, or pass --missing.".to_owned());
    }
    Some(explanation)
}
