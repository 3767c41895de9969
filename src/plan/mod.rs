//! What a change does to every pool: two predictions and a diff.

mod assumptions;
pub mod causes;
mod findings;
pub mod moves;
pub mod pool;
pub mod proposal;

use rayon::prelude::*;

use crate::check::finding::Finding;
use crate::cluster::release::Detected;
use crate::diff;
use crate::generate::edit::ObjectEdit;
use crate::input::bundle::InputBundle;
use crate::input::problem::InputProblem;
use crate::model::object::KubeObject;
use crate::model::words::distinct;
use crate::update::impact::NodeAction;
use pool::PoolPlan;
use proposal::{ClusterStates, ProposedChange};

pub struct PlanRequest<'a> {
    /// The manifests as they are to be.
    pub head: &'a InputBundle,
    /// The manifests as they were.
    pub base: Option<&'a InputBundle>,
    pub deleted: &'a [KubeObject],
    pub dump: Option<&'a [KubeObject]>,
    pub detected: &'a Detected,
    pub at: jiff::Timestamp,
    pub options: diff::DiffOptions,
}

#[derive(Default)]
pub struct Plan {
    /// For each overlay in turn, if there are any.
    pub pools: Vec<PoolPlan>,
    /// Only those that change something.
    pub edits: Vec<ObjectEdit>,
    pub findings: Vec<Finding>,
    /// What could make the answer another.
    pub doubts: Vec<String>,
    pub has_dump: bool,
    /// Input that could not be read, and is not a finding.
    pub problems: Vec<InputProblem>,
}

impl Plan {
    pub fn action(&self) -> NodeAction {
        self.pools.iter().map(PoolPlan::action).max().unwrap_or(NodeAction::None)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum PlanError {
    #[error("no manifests found, so nothing was planned")]
    Empty,
    #[error("there is no {0} to delete in {1}")]
    NoSuchObject(String, &'static str),
}

pub fn plan(request: &PlanRequest<'_>) -> Result<Plan, PlanError> {
    let proposals = ProposedChange::all(request)?;
    let deleted: Vec<KubeObject> = proposals.iter().flat_map(|proposal| &proposal.deleted).cloned().collect();
    let (mut plan, checked) = rayon::join(|| of_pools(&proposals, request), || findings::check(request, &deleted));
    findings::add(&mut plan, request, checked);
    plan.doubts = distinct(plan.doubts);
    Ok(plan)
}

fn of_pools(proposals: &[ProposedChange], request: &PlanRequest<'_>) -> Plan {
    let mut plan = Plan { has_dump: request.dump.is_some(), ..Plan::default() };
    for proposal in proposals {
        let states: Vec<ClusterStates> =
            request.detected.operators().map(|operator| proposal.states(operator, request.dump)).collect();
        let mut pools: Vec<PoolPlan> = Vec::new();
        for states in &states {
            let planned =
                states.after.pools().par_iter().map(|pool| PoolPlan::new(pool, states, proposal, request.options));
            for pool in planned.collect::<Vec<_>>().into_iter().chain(PoolPlan::of_unknown_pools(states, proposal)) {
                match pools.iter_mut().find(|known| known.name == pool.name) {
                    Some(known) => known.allow_for(pool),
                    None => pools.push(pool),
                }
            }
        }
        if request.dump.is_some() {
            pools.retain(|pool| pool.is_in_dump || pool.is_changed());
        }
        plan.doubts.extend(proposal.doubts.iter().chain(pools.iter().flat_map(|pool| &pool.doubts)).cloned());
        plan.pools.append(&mut pools);
        plan.edits.extend(states.iter().take(1).flat_map(|states| &states.edits).cloned());
    }
    plan
}
