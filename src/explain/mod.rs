//! Which render is missing, why, and what to do about it.

mod baseline;
pub mod causes;
mod diagnose;
mod fate;
pub mod incident;
pub mod input;
mod investigation;
mod known;
pub mod missing;
mod parts;
mod proof;
pub mod recover;
mod route;
pub mod search;
mod starts;

#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use crate::diff;
use crate::diff::patch::{self, PastedComparison};
use crate::generate::interface::OperatorBuild;
use crate::input::bundle::InputBundle;
use crate::model::caveat::{Caveats, OpenQuestion, Statement};
use crate::model::object::{InputOrigin, KubeObject};
use fate::Fate;
use incident::Incident;
use search::Budget;

/// Beyond these the shares of the time would be too small to find anything.
const MOST_INVESTIGATED: usize = 6;

#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// The missing name, if the user gave it.
    pub missing: Option<&'a str>,
    /// The build that the cluster runs, or the newest.
    pub operator: &'a OperatorBuild,
    /// Every build that it may be. Empty if nothing shows which.
    pub candidates: &'a [OperatorBuild],
    pub options: diff::DiffOptions,
    /// For all incidents together.
    pub budget: Budget<'a>,
}

/// Something in an install's manifests that stops its bootstrap render, or makes the cluster's another.
pub struct Obstacle {
    /// The rule of `check` that finds it.
    pub rule: &'static str,
    pub origin: InputOrigin,
    pub object: Option<String>,
    pub message: Statement,
    pub fix: String,
}

#[derive(Default)]
pub struct Explanation {
    pub incidents: Vec<Incident>,
    /// Why "no incident" may not be the whole truth.
    pub caveats: Caveats,
    /// Reported missing, but there.
    pub present: Vec<String>,
    /// What `check` finds, if the inputs hold an install and no cluster. It stands above this module, so the command
    /// fills this in.
    pub obstacles: Option<Vec<Obstacle>>,
    /// The diffs of two configs that were found in text, each with its file.
    pub pasted: Vec<(String, PastedComparison)>,
}

impl Explanation {
    pub fn has_findings(&self) -> bool {
        !self.incidents.is_empty() || self.obstacles.iter().flatten().next().is_some() || !self.pasted.is_empty()
    }

    /// Whether there was something to work on, though perhaps no cluster.
    pub fn has_subject(&self) -> bool {
        self.has_findings() || self.obstacles.is_some()
    }
}

fn pasted(bundle: &InputBundle, options: diff::DiffOptions) -> Vec<(String, PastedComparison)> {
    // Every master has the same one.
    let mut seen = HashSet::new();
    let texts =
        bundle.reports.iter().filter_map(|(reports, _)| Some((reports.origin.to_string(), reports.patch.as_ref()?)));
    let distinct = texts.filter(|(_, text)| seen.insert(*text));
    distinct.filter_map(|(file, text)| patch::read(text, &file, options).map(|patch| (file, patch))).collect()
}

pub fn explain(bundle: &InputBundle, request: Request<'_>) -> Explanation {
    let mut survey = missing::survey(bundle, request.missing);
    let mut explanation =
        Explanation { present: survey.present, pasted: pasted(bundle, request.options), ..Explanation::default() };
    // A name that a node wants, or whose render is at hand, matters more than one in an old log.
    let at_hand: HashSet<&str> = bundle.configs().map(KubeObject::name).collect();
    survey.missing.sort_by_cached_key(|missing| (missing.nodes.is_empty(), !at_hand.contains(missing.name.as_str())));
    let (investigated, rest) = survey.missing.split_at(survey.missing.len().min(MOST_INVESTIGATED));
    let known = if investigated.is_empty() {
        Default::default()
    } else {
        known::collect(bundle, &explanation.pasted, request.operator.release)
    };
    for (index, missing) in investigated.iter().enumerate() {
        // Beside a name that a node wants, all those that none wants have one share together.
        let left = &investigated[index..];
        let wanted = left.iter().filter(|missing| !missing.nodes.is_empty()).count();
        let shares = if wanted == 0 { left.len() } else { left.len().min(wanted + 1) };
        let budget = Budget { deadline: request.budget.deadline.share(shares), ..request.budget };
        explanation.incidents.push(investigation::investigate(bundle, missing, &known, &Request { budget, ..request }));
    }
    let mut fates = HashMap::new();
    for missing in rest {
        let fate =
            fates.entry((&missing.pool, missing.at_install)).or_insert_with(|| fate::of(bundle, missing, None, None));
        explanation.incidents.push(Incident::passed_over(
            Fate { is_certain: false, ..*fate },
            missing,
            request.operator.templates.is_some(),
        ));
    }
    if !survey.unreported.is_empty() {
        explanation.caveats.add(OpenQuestion::UnreportedMissingRenders(survey.unreported));
    }
    explanation
}
