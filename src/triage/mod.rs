//! Triage works out the state of each pool. Where a pool is stuck although no render is missing, it also finds the
//! class of failure, the culprit and the fix. Missing renders are the job of `explain`.
//!
//! [`triage_cluster`] takes a [`TriageRequest`] and indexes its inputs in a [`TriageContext`]. Then `nodes`,
//! `builds`, `pools`, `conditions`, `operator`, `disks`, `log_failures` and `upgrade` each examine one kind of evidence,
//! and add symptoms to [`TriageFindings`].
//! Their order matters, because each leaves out what an earlier one has reported. The symptoms of one class in one pool
//! make one [`PoolTrouble`], which `culprit` and `advice` complete. `joining` adds the machines that fail before they
//! have a Node. The result is a [`TriageOutcome`].

mod advice;
mod builds;
mod collector;
pub mod conditions;
mod culprit;
mod disks;
pub mod evidence;
pub mod joining;
mod log_failures;
mod nodes;
mod operator;
mod pools;
mod progress;
pub mod state;
pub mod trouble;
pub mod upgrade;

use jiff::Timestamp;

use crate::cluster::candidates::CandidateReleases;
use crate::cluster::clock::InputClock;
use crate::cluster::journal::NodeJournal;
use crate::diff;
use crate::explain::Explanation;
use crate::input::bundle::InputBundle;
use crate::inspect::drift::NodeDrift;
use crate::model::caveat::{Caveats, OpenQuestion};
use crate::model::kind::ObjectKind;
use crate::model::object::ObjectLookup;
use crate::model::release::Release;
use collector::TroubleCollector;
use conditions::UnusualCondition;
use state::{OperatorState, PoolState, RolloutPhase};
use trouble::PoolTrouble;
use upgrade::ClusterVersionState;

/// The inputs of a triage, with what other modules have already found out about them.
pub struct TriageRequest<'a> {
    pub bundle: &'a InputBundle,
    /// What `explain` found out about missing renders. Triage does not report those again.
    pub explanation: &'a Explanation,
    pub releases: &'a CandidateReleases,
    /// The result of checking each node file system among the inputs against its config.
    pub drifts: &'a [NodeDrift],
    pub options: diff::DiffOptions,
    /// The flags, such as `--context lab`, that chose the live cluster. The commands of a fix repeat them.
    pub connection_flags: Vec<String>,
}

impl TriageRequest<'_> {
    fn release(&self) -> Release {
        self.releases.likeliest()
    }
}

/// The state of the pools and the operator, and everything that keeps a pool from updating.
pub struct TriageOutcome {
    pub pools: Vec<PoolState>,
    pub operator: Option<OperatorState>,
    pub version: ClusterVersionState,
    /// Every condition of the operator's objects that a healthy cluster does not have.
    pub conditions: Vec<UnusualCondition>,
    pub troubles: Vec<PoolTrouble>,
    pub joining: joining::JoinFindings,
    /// Why "no incident" may not be the whole truth.
    pub caveats: Caveats,
    /// Sentences that are worth reading, but report no fault.
    pub notes: Vec<String>,
    /// A sentence for the case that a message calls a render missing, although the cluster has it by now.
    pub outdated_report: Option<String>,
    pub clock: InputClock,
}

impl TriageOutcome {
    /// Whether anything is wrong: a render is missing, there is a trouble, or a machine cannot join.
    pub fn has_findings(&self, explanation: &Explanation) -> bool {
        explanation.has_findings() || !self.troubles.is_empty() || !self.joining.faults.is_empty()
    }

    pub fn pools_in(&self, phase: RolloutPhase) -> impl Iterator<Item = &PoolState> {
        self.pools.iter().filter(move |pool| pool.phase == phase)
    }
}

/// The request and the indexes over it, which every step of the triage reads.
struct TriageContext<'a> {
    request: &'a TriageRequest<'a>,
    clock: InputClock,
    journal: NodeJournal<'a>,
    /// The failures from pasted text, and from log lines that belong to no known node.
    unplaced_failures: Vec<evidence::QuotedFailure>,
    survey: state::ClusterSurvey<'a>,
}

/// What the steps of the triage have found so far.
#[derive(Default)]
struct TriageFindings {
    troubles: TroubleCollector,
    caveats: Caveats,
    notes: Vec<String>,
}

impl<'a> TriageContext<'a> {
    fn new(request: &'a TriageRequest<'a>) -> Self {
        let bundle = request.bundle;
        let clock = InputClock::from_bundle(bundle);
        let journal = NodeJournal::from_bundle(bundle, clock);
        let loose = evidence::unplaced_failures(bundle, &journal);
        let survey = state::ClusterSurvey::from_bundle(bundle, request.release());
        Self { request, clock, journal, unplaced_failures: loose, survey }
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
        self.request.bundle.objects.find_named(ObjectKind::MachineConfig, name)?.creation_time()
    }
}

/// Examines the nodes, pools, operator, node file systems and logs in the inputs. Returns `None` if the inputs hold
/// nothing to examine.
pub fn triage_cluster(request: &TriageRequest<'_>) -> Option<TriageOutcome> {
    let bundle = request.bundle;
    let explanation = request.explanation;
    let context = TriageContext::new(request);
    let mut findings = TriageFindings { caveats: explanation.caveats.clone(), ..TriageFindings::default() };

    nodes::examine(&context, &mut findings);
    builds::examine(&context, &mut findings);
    let mut pools = pools::examine(&context, &mut findings);
    conditions::examine(&context, &mut findings);
    let operator = operator::examine(&context, &mut findings);
    disks::examine(&context, &mut findings);
    log_failures::examine(&context, &mut findings);
    if let Some(operator) = &operator {
        operator::examine_progress(&context, operator, &pools, &mut findings);
    }
    let version = upgrade::examine(&context, &pools, &mut findings);
    let joining = joining::examine(&context, &mut findings);
    nodes::remark_on_resting_nodes(&context, &mut findings);
    // The steps after `pools` may have found a trouble in a pool that looked fine.
    for pool in &mut pools {
        if context.pool_misses_render(&pool.name) || findings.troubles.has_pool(&pool.name) {
            pool.phase = RolloutPhase::Stuck;
        }
    }

    let TriageFindings { troubles, caveats, notes } = findings;
    let present = explanation.present.first();
    let outdated =
        present.map(|name| format!("{name} exists in the cluster, so a report that it is missing is out of date."));
    let troubles = troubles.finish(&context);
    let conditions = conditions::list_unusual(&context, &troubles);
    let mut triage = TriageOutcome {
        outdated_report: outdated,
        pools,
        operator,
        version,
        conditions,
        troubles,
        joining,
        caveats,
        notes,
        clock: context.clock,
    };
    if triage.has_findings(explanation) || !triage.caveats.is_empty() {
        return Some(triage);
    }

    // Nothing looks wrong. That means "healthy" only if the inputs show enough.
    if context.survey.nodes.is_empty() {
        let has_logs = bundle.reports.iter().any(|(reports, _)| reports.has_operator_messages());
        let has_conditions =
            triage.operator.is_some() || triage.version.upgrade.is_some() || !triage.conditions.is_empty();
        let has_state = !triage.pools.is_empty() || has_conditions;
        let has_renders =
            explanation.has_subject() || triage.outdated_report.is_some() || bundle.configs().next().is_some();
        if !has_state && !has_logs && !has_renders {
            return None;
        }
        triage.caveats.add(match (has_state, has_logs) {
            (true, _) => OpenQuestion::NoNodes,
            (false, true) => OpenQuestion::OnlyHarmlessMessages,
            (false, false) => OpenQuestion::NoNodesPoolsOrMessages,
        });
        return Some(triage);
    }
    let unknown_pool = triage.pools_in(RolloutPhase::Unknown).next().map(|pool| pool.name.clone());
    if let Some(pool) = unknown_pool {
        triage.caveats.add(OpenQuestion::PoolStateUnknown(pool));
    }
    Some(triage)
}
