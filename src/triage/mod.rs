//! Triage works out the state of each pool. Where a pool is stuck although no render is missing, it also finds the
//! class of failure, the culprit and the fix. Missing renders are the job of `explain`.
//!
//! [`triage_cluster`] takes a [`TriageRequest`] and indexes its inputs in a [`TriageContext`]. Then `nodes`, `pools`,
//! `operator`, `disks` and `log_failures` each examine one kind of evidence, and add symptoms to [`TriageFindings`].
//! Their order matters, because each leaves out what an earlier one has reported. The symptoms of one class in one pool
//! make one [`PoolTrouble`], which `culprit` and `advice` complete. The result is a [`TriageOutcome`].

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

use jiff::Timestamp;

use crate::cluster::clock::Clock;
use crate::cluster::journal::Journal;
use crate::cluster::release::Detected;
use crate::diff;
use crate::explain::Explanation;
use crate::input::bundle::Bundle;
use crate::inspect::drift::Drift;
use crate::model::kind::Kind;
use crate::model::object::Objects;
use crate::model::release::Release;
use crate::model::words::distinct;
use state::{OperatorState, Phase, PoolState};
use trouble::Trouble;
use troubles::Troubles;

/// The inputs of a triage, with what other modules have already found out about them.
pub struct Request<'a> {
    pub bundle: &'a Bundle,
    /// What `explain` found out about missing renders. Triage does not report those again.
    pub explanation: &'a Explanation,
    pub detected: Option<&'a Detected>,
    /// The result of checking each node file system among the inputs against its config.
    pub drifts: &'a [Drift],
    pub options: diff::Options,
}

impl Request<'_> {
    fn release(&self) -> Release {
        self.detected.map_or(Release::NEWEST, Detected::release)
    }
}

/// The state of the pools and the operator, and everything that keeps a pool from updating.
pub struct Triage {
    pub pools: Vec<PoolState>,
    pub operator: Option<OperatorState>,
    pub troubles: Vec<Trouble>,
    /// Why "no incident" may not be the whole truth.
    pub doubts: Vec<String>,
    /// Sentences that are worth reading, but report no fault.
    pub notes: Vec<String>,
    /// A sentence for the case that a message calls a render missing, although the cluster has it by now.
    pub outdated: Option<String>,
    pub clock: Clock,
}

impl Triage {
    /// Whether anything is wrong: either a render is missing, or there is a trouble.
    pub fn has_findings(&self, explanation: &Explanation) -> bool {
        explanation.has_findings() || !self.troubles.is_empty()
    }

    pub fn pools_in(&self, phase: Phase) -> impl Iterator<Item = &PoolState> {
        self.pools.iter().filter(move |pool| pool.phase == phase)
    }
}

/// The request and the indexes over it, which every step of the triage reads.
struct Case<'a> {
    request: &'a Request<'a>,
    clock: Clock,
    journal: Journal<'a>,
    /// The failures from pasted text, and from log lines that belong to no known node.
    loose: Vec<evidence::Quote>,
    survey: state::Survey<'a>,
}

/// What the steps of the triage have found so far.
#[derive(Default)]
struct Findings {
    troubles: Troubles,
    doubts: Vec<String>,
    notes: Vec<String>,
}

impl<'a> Case<'a> {
    fn new(request: &'a Request<'a>) -> Self {
        let bundle = request.bundle;
        let clock = Clock::of(bundle);
        let journal = Journal::of(bundle, clock);
        let loose = evidence::loose(bundle, &journal);
        let survey = state::Survey::of(bundle, request.release());
        Self { request, clock, journal, loose, survey }
    }

    /// Whether `explain` has found that a render of this pool is missing.
    fn pool_misses_render(&self, pool: &str) -> bool {
        self.request.explanation.incidents.iter().any(|incident| incident.missing.pool == pool)
    }

    /// Whether `explain` has found that this node waits for a missing render.
    fn node_misses_render(&self, node: &str) -> bool {
        let incidents = &self.request.explanation.incidents;
        incidents.iter().flat_map(|incident| &incident.missing.nodes).any(|name| name == node)
    }

    /// When the MachineConfig with this name was created, if the inputs hold it.
    fn render_created(&self, name: &str) -> Option<Timestamp> {
        self.request.bundle.objects.named(Kind::MachineConfig, name)?.created()
    }
}

/// Examines the nodes, pools, operator, node file systems and logs in the inputs. Returns `None` if the inputs hold
/// nothing to examine.
pub fn triage(request: &Request<'_>) -> Option<Triage> {
    let bundle = request.bundle;
    let explanation = request.explanation;
    let context = Case::new(request);
    let mut findings = Findings { doubts: explanation.doubts.clone(), ..Findings::default() };

    nodes::examine(&context, &mut findings);
    let mut pools = pools::examine(&context, &mut findings);
    let operator = operator::examine(&context, &mut findings);
    disks::examine(&context, &mut findings);
    hearsay::examine(&context, &mut findings);
    nodes::remark(&context, &mut findings);
    // The steps after `pools` may have found a trouble in a pool that looked fine.
    for pool in &mut pools {
        if context.pool_misses_render(&pool.name) || findings.troubles.has_pool(&pool.name) {
            pool.phase = Phase::Stuck;
        }
    }

    let Findings { troubles, doubts, notes } = findings;
    let present = explanation.present.first();
    let outdated =
        present.map(|name| format!("{name} exists in the cluster, so a report that it is missing is out of date."));
    let troubles = troubles.finish(&context);
    let mut triage =
        Triage { outdated, pools, operator, troubles, doubts: distinct(doubts), notes, clock: context.clock };
    if triage.has_findings(explanation) || !triage.doubts.is_empty() {
        return Some(triage);
    }

    // Nothing looks wrong. That means "healthy" only if the inputs show enough.
    if context.survey.nodes.is_empty() {
        let has_logs = bundle.reports.iter().any(|(reports, _)| reports.says_something());
        let has_state = !triage.pools.is_empty() || triage.operator.is_some();
        let has_renders = explanation.has_subject() || triage.outdated.is_some() || bundle.configs().next().is_some();
        if !has_state && !has_logs && !has_renders {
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
        return Some(triage);
    }
    let unknown_pool = triage.pools_in(Phase::Unknown).next().map(|pool| pool.name.clone());
    if let Some(pool) = unknown_pool {
        triage.doubts.push(format!("The inputs show too little of the pool {pool}."));
    }
    Some(triage)
}
