//! Which render is missing, why, and what to do about it.

mod baseline;
pub mod bootstrap_values;
pub mod causes;
mod diagnose;
mod feeds;
pub mod incident;
pub mod missing;
mod proof;
pub mod recover;
pub mod search;

use crate::cluster::release::Detected;
use crate::diff;
use crate::input::bundle::Bundle;
use crate::model::words::listed;
use incident::Incident;
use search::Budget;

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
    /// Why "no incident" may not be the whole truth.
    pub doubts: Vec<String>,
    /// Reported missing, but there.
    pub present: Vec<String>,
}

pub fn explain(bundle: &Bundle, request: Request<'_>) -> Explanation {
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
    if !survey.unreported.is_empty() {
        let (names, verb) = (listed(&survey.unreported, 2), if survey.unreported.len() == 1 { "is" } else { "are" });
        explanation.doubts.push(format!("{names} {verb} not among the cluster's objects at hand, but nothing reports that as an error; the dump may be partial. If a node does report it, pass --missing."));
    }
    Explanation { present: survey.present, ..explanation }
}
