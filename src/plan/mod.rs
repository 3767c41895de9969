//! This module does the work of `mclens plan`: it predicts what a change to the manifests does to the nodes of every
//! pool.
//!
//! [`plan`] takes a [`PlanRequest`] with the manifests before (the base) and after (the head). Each set of manifests
//! that is applied together becomes a [`ProposedChange`], which gives the cluster's state before and after. A
//! [`PoolPlan`] compares one pool's renders in those two states. The [`Plan`] holds those of all pools, and the
//! findings of `check` that belong to the change.

mod assumptions;
pub mod causes;
mod findings;
pub mod moves;
mod policies;
pub mod pool;
pub mod proposal;
pub mod upgrade;

use std::collections::HashSet;

use rayon::prelude::*;

use crate::check::finding::Finding;
use crate::cluster::candidates::CandidateReleases;
use crate::diff;
use crate::generate::edit::ObjectEdit;
use crate::input::bundle::InputBundle;
use crate::input::problem::InputProblem;
use crate::input::repository::change::{ChangedFile, RepositoryChange};
use crate::model::caveat::{Caveat, CaveatReason, Caveats};
use crate::model::object::KubeObject;
use crate::update::impact::{NodeAction, UpdateImpact};
use pool::PoolPlan;
use proposal::ProposedChange;

/// The change to plan, and the cluster that it is for.
pub struct PlanRequest<'a> {
    /// The manifests as they are to be.
    pub head: &'a InputBundle,
    /// The manifests as they were.
    pub base: Option<&'a InputBundle>,
    /// The files that differ between the two. It is there whenever the base is.
    pub change: Option<&'a RepositoryChange>,
    /// The flags that name the cluster and the threshold, as a remedy's command repeats them.
    pub repeated_options: &'a str,
    /// The objects that the user asks to delete, beside those that the head no longer has.
    pub deleted: &'a [KubeObject],
    pub dump: Option<&'a [KubeObject]>,
    /// The parts of the dump that could not be read.
    pub dump_problems: &'a [InputProblem],
    pub releases: &'a CandidateReleases,
    pub at: jiff::Timestamp,
    pub options: diff::DiffOptions,
}

/// What a change does to a cluster.
#[derive(Default)]
pub struct Plan {
    /// The plan of each pool, for each overlay in turn if there are any.
    pub pools: Vec<PoolPlan>,
    /// The edits that change an object, and do not just apply it again.
    pub edits: Vec<ObjectEdit>,
    pub findings: Vec<Finding>,
    /// The caveats of the whole plan, those of its pools included.
    pub caveats: Caveats,
    pub has_dump: bool,
    /// The files that differ from the base, or `None` if there is no base.
    pub changed_files: Option<Vec<ChangedFile>>,
    /// Input that could not be read, and is not a finding.
    pub problems: Vec<InputProblem>,
}

impl Plan {
    /// The caveats that affect the verdict, but for those that a pool shows as an assumed effect.
    pub fn unshown_verdict_caveats(&self) -> Vec<&Caveat> {
        let impacts = self.pools.iter().flat_map(PoolPlan::impacts);
        let assumed: HashSet<CaveatReason> =
            impacts.flat_map(UpdateImpact::caveats).map(|caveat| caveat.reason).collect();
        self.caveats.on_verdict().filter(|caveat| !assumed.contains(&caveat.reason)).collect()
    }

    /// Returns the worst action on any node.
    pub fn action(&self) -> NodeAction {
        self.pools.iter().map(PoolPlan::action).max().unwrap_or(NodeAction::None)
    }
}

/// Why there is no plan.
#[derive(Debug, thiserror::Error)]
pub enum PlanError {
    #[error("no manifests found, so nothing was planned")]
    Empty,
    #[error("there is no {0} to delete in {1}")]
    NoSuchObject(String, &'static str),
}

pub fn plan(request: &PlanRequest<'_>) -> Result<Plan, PlanError> {
    let proposals = ProposedChange::all_from_request(request)?;
    let deleted: Vec<KubeObject> = proposals.iter().flat_map(|proposal| &proposal.deleted).cloned().collect();
    let (mut plan, checked) =
        rayon::join(|| plan_pools(&proposals, request), || findings::check_base_and_head(request, &deleted));
    findings::add_to_plan(&mut plan, request, checked);
    plan.changed_files = request.change.map(|change| change.files.clone());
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

/// Plans each proposed change in every candidate release, and combines the results for each pool.
fn plan_pools(proposals: &[ProposedChange], request: &PlanRequest<'_>) -> Plan {
    let mut plan = Plan { has_dump: request.dump.is_some(), ..Plan::default() };
    for proposal in proposals {
        let mut results = request.releases.run(|operator| {
            let mut states = proposal.cluster_states(operator.clone(), request.dump);
            states.after = states.after.with_unread(request.dump_problems.iter().chain(&request.head.problems));
            let known_pools = states.after.pools().par_iter();
            let mut pools: Vec<PoolPlan> =
                known_pools.map(|pool| PoolPlan::new(pool, &states, proposal, request.options)).collect();
            pools.extend(PoolPlan::for_unknown_pools(&states, proposal));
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
