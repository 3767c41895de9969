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
use crate::generate::edit::Edit;
use crate::input::bundle::Bundle;
use crate::input::problem::Problem;
use crate::model::object::Object;
use crate::model::words::distinct;
use crate::update::impact::Action;
use pool::PoolPlan;
use proposal::{Proposal, States};

pub struct Request<'a> {
    /// The manifests as they are to be.
    pub head: &'a Bundle,
    /// The manifests as they were.
    pub base: Option<&'a Bundle>,
    pub deleted: &'a [Object],
    pub dump: Option<&'a [Object]>,
    pub detected: &'a Detected,
    pub at: jiff::Timestamp,
    pub options: diff::Options,
}

#[derive(Default)]
pub struct Plan {
    /// For each overlay in turn, if there are any.
    pub pools: Vec<PoolPlan>,
    /// Only those that change something.
    pub edits: Vec<Edit>,
    pub findings: Vec<Finding>,
    /// What could make the answer another.
    pub doubts: Vec<String>,
    pub has_dump: bool,
    /// Input that could not be read, and is not a finding.
    pub problems: Vec<Problem>,
}

impl Plan {
    pub fn action(&self) -> Action {
        self.pools.iter().map(PoolPlan::action).max().unwrap_or(Action::None)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum PlanError {
    #[error("no manifests found, so nothing was planned")]
    Empty,
    #[error("there is no {0} to delete in {1}")]
    NoSuchObject(String, &'static str),
}

pub fn plan(request: &Request<'_>) -> Result<Plan, PlanError> {
    let proposals = Proposal::all(request)?;
    let deleted: Vec<Object> = proposals.iter().flat_map(|proposal| &proposal.deleted).cloned().collect();
    let (mut plan, checked) = rayon::join(|| of_pools(&proposals, request), || findings::check(request, &deleted));
    findings::add(&mut plan, request, checked);
    plan.doubts = distinct(plan.doubts);
    Ok(plan)
}

fn of_pools(proposals: &[Proposal], request: &Request<'_>) -> Plan {
    let mut plan = Plan { has_dump: request.dump.is_some(), ..Plan::default() };
    for proposal in proposals {
        let states: Vec<States> =
            request.detected.operators().map(|operator| proposal.states(operator, request.dump)).collect();
        let mut pools: Vec<PoolPlan> = Vec::new();
        for states in &states {
            let planned =
                states.after.pools().par_iter().map(|pool| PoolPlan::of(pool, states, proposal, request.options));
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
