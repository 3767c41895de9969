//! The state of each pool and, where one is stuck although no render is missing, the class of failure and its culprit.

mod advice;
mod culprit;
mod disks;
pub mod evidence;
mod hearsay;
mod nodes;
mod operator;
mod pools;
mod progress;
pub mod state;
pub mod trouble;
mod troubles;

use crate::cluster::clock::Clock;
use crate::cluster::journal::Journal;
use crate::cluster::release::Detected;
use crate::diff;
use crate::explain::Explanation;
use crate::input::bundle::Bundle;
use crate::inspect::drift::Drift;
use crate::model::release::Release;
use crate::model::words::distinct;
use state::{OperatorState, Phase, PoolState};
use trouble::Trouble;
use troubles::Troubles;

pub struct Request<'a> {
    pub bundle: &'a Bundle,
    /// What was found out about missing renders, which are no troubles.
    pub explanation: &'a Explanation,
    pub detected: Option<&'a Detected>,
    /// Of the nodes' trees among the inputs.
    pub drifts: &'a [Drift],
    pub options: diff::Options,
}

impl Request<'_> {
    fn release(&self) -> Release {
        self.detected.map_or(Release::NEWEST, Detected::release)
    }
}

pub struct Triage {
    pub pools: Vec<PoolState>,
    pub operator: Option<OperatorState>,
    pub troubles: Vec<Trouble>,
    /// Why "no incident" may not be the whole truth.
    pub doubts: Vec<String>,
    /// What is worth knowing, and no fault.
    pub notes: Vec<String>,
    /// A message that a render is missing, which the cluster belies.
    pub outdated: Option<String>,
    pub clock: Clock,
}

impl Triage {
    pub fn has_findings(&self, explanation: &Explanation) -> bool {
        explanation.has_findings() || !self.troubles.is_empty()
    }

    pub fn pools_in(&self, phase: Phase) -> impl Iterator<Item = &PoolState> {
        self.pools.iter().filter(move |pool| pool.phase == phase)
    }
}

/// What each part of the triage reads.
struct Case<'a> {
    request: &'a Request<'a>,
    clock: Clock,
    journal: Journal<'a>,
    /// Pasted failures, and those of logs that are of no known node.
    loose: Vec<evidence::Quote>,
    survey: state::Survey<'a>,
}

/// What each part adds to.
#[derive(Default)]
struct Findings {
    troubles: Troubles,
    doubts: Vec<String>,
    notes: Vec<String>,
}

/// `None` if the inputs hold nothing to work on.
pub fn triage(request: &Request<'_>) -> Option<Triage> {
    let (bundle, explanation) = (request.bundle, request.explanation);
    let clock = Clock::of(bundle);
    let journal = Journal::of(bundle, clock);
    let (loose, survey) = (evidence::loose(bundle, &journal), state::Survey::of(bundle, request.release()));
    let case = Case { request, clock, journal, loose, survey };
    let mut findings = Findings { doubts: explanation.doubts.clone(), ..Findings::default() };

    nodes::examine(&case, &mut findings);
    let mut pools = pools::examine(&case, &mut findings);
    let operator = operator::examine(&case, &mut findings);
    disks::examine(&case, &mut findings);
    hearsay::examine(&case, &mut findings);
    nodes::remark(&case, &mut findings);
    for pool in &mut pools {
        let is_missing = explanation.incidents.iter().any(|incident| incident.missing.pool == pool.name);
        if is_missing || findings.troubles.has_pool(&pool.name) {
            pool.phase = Phase::Stuck;
        }
    }

    let Findings { troubles, doubts, notes } = findings;
    let present = explanation.present.first();
    let outdated =
        present.map(|name| format!("{name} exists in the cluster, so a report that it is missing is out of date."));
    let mut triage =
        Triage { outdated, pools, operator, troubles: troubles.finish(&case), doubts: distinct(doubts), notes, clock };
    if !triage.has_findings(explanation) && triage.doubts.is_empty() && case.survey.nodes.is_empty() {
        let has_logs = bundle.reports.iter().any(|(reports, _)| reports.says_something());
        let has_state = !triage.pools.is_empty() || triage.operator.is_some();
        if !has_state
            && !has_logs
            && !explanation.has_subject()
            && triage.outdated.is_none()
            && bundle.configs().next().is_none()
        {
            return None;
        }
        triage.doubts.push(
            match (has_state, has_logs) {
                (true, _) => "The inputs hold no nodes, and a pool can be stuck with no condition to show it. Add `oc get nodes -o yaml`.",
                (false, true) => "No failure stands in the messages at hand, but the inputs hold no nodes or pools. Add `oc get nodes,mcp -o yaml`.",
                (false, false) => "The inputs hold no nodes, pools or error message, so nothing says whether a render is missing. Add them, or pass --missing.",
            }
            .to_owned(),
        );
    }
    let unknown = triage.pools_in(Phase::Unknown).next().map(|pool| pool.name.clone());
    if let Some(pool) = unknown.filter(|_| !triage.has_findings(explanation) && triage.doubts.is_empty()) {
        triage.doubts.push(format!("The inputs show too little of the pool {pool}."));
    }
    Some(triage)
}
