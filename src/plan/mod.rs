//! What a change does to every pool: two predictions and a diff.

mod assumptions;
pub mod causes;
mod findings;
pub mod moves;
pub mod pool;
pub mod proposal;

use std::collections::HashSet;

use rayon::prelude::*;

use crate::check::finding::Finding;
use crate::cluster::candidates::CandidateReleases;
use crate::diff;
use crate::generate::edit::ObjectEdit;
use crate::input::bundle::InputBundle;
use crate::input::problem::InputProblem;
use crate::model::caveat::{Caveat, CaveatReason, Caveats};
use crate::model::object::KubeObject;
use crate::update::impact::{NodeAction, UpdateImpact};
use pool::PoolPlan;
use proposal::ProposedChange;

pub struct PlanRequest<'a> {
    /// The manifests as they are to be.
    pub head: &'a InputBundle,
    /// The manifests as they were.
    pub base: Option<&'a InputBundle>,
    pub deleted: &'a [KubeObject],
    pub dump: Option<&'a [KubeObject]>,
    pub releases: &'a CandidateReleases,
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
    /// The caveats of the whole plan, those of its pools included.
    pub caveats: Caveats,
    pub has_dump: bool,
    /// Input that could not be read, and is not a finding.
    pub problems: Vec<InputProblem>,
}

impl Plan {
    /// The caveats that affect the verdict, but for those that a pool shows as an assumed effect.
    pub fn undecided(&self) -> Vec<&Caveat> {
        let impacts = self.pools.iter().flat_map(PoolPlan::impacts);
        let assumed: HashSet<CaveatReason> =
            impacts.flat_map(UpdateImpact::caveats).map(|caveat| caveat.reason).collect();
        self.caveats.on_verdict().filter(|caveat| !assumed.contains(&caveat.reason)).collect()
    }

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
    let (mut plan, checked) = rayon::join(|| plan_pools(&proposals, request), || findings::check(request, &deleted));
    findings::add(&mut plan, request, checked);
    if request.dump.is_none() {
        plan.caveats.add(CaveatReason::NoDump);
    }
    Ok(plan)
}

/// What one proposed change does in one release.
struct ReleasePlan {
    pools: Vec<PoolPlan>,
    edits: Vec<ObjectEdit>,
}

fn plan_pools(proposals: &[ProposedChange], request: &PlanRequest<'_>) -> Plan {
    let mut plan = Plan { has_dump: request.dump.is_some(), ..Plan::default() };
    for proposal in proposals {
        let mut results = request.releases.run(|operator| {
            let states = proposal.states(operator.clone(), request.dump);
            let known = states.after.pools().par_iter();
            let mut pools: Vec<PoolPlan> =
                known.map(|pool| PoolPlan::new(pool, &states, proposal, request.options)).collect();
            pools.extend(PoolPlan::of_unknown_pools(&states, proposal));
            ReleasePlan { pools, edits: states.edits }
        });
        let groups =
            results.take_groups(|result| result.pools.drain(..).map(|pool| (pool.name.clone(), pool)).collect());
        let mut pools: Vec<PoolPlan> =
            groups.into_iter().map(|(_, candidates)| PoolPlan::combine(candidates)).collect();
        if request.dump.is_some() {
            pools.retain(|pool| pool.is_in_dump || pool.is_changed());
        }
        plan.caveats.extend(proposal.caveats.iter().cloned());
        for pool in &mut pools {
            pool.add_assumptions_as_caveats();
            plan.caveats.extend(pool.caveats.clone());
        }
        plan.pools.append(&mut pools);
        plan.edits.extend(results.into_likeliest().edits);
    }
    plan
}
