//! One pool's part of a plan.

use std::collections::{BTreeMap, HashSet};

use super::assumptions::AssumedChanges;
use super::causes::{CausedChange, changes};
use super::moves::{self, NodeMove};
use super::proposal::{ClusterStates, ProposedChange};
use crate::cluster::membership;
use crate::cluster::per_release::PerRelease;
use crate::diff;
use crate::generate::edit::ObjectEdit;
use crate::generate::outcome::AffectedPools;
use crate::model::caveat::{Caveat, CaveatReason, Caveats, PredictionNote, ReleaseAnswer};
use crate::model::kind::ObjectKind;
use crate::model::object::KubeObject;
use crate::model::pool::Pool;
use crate::model::target::ConfigTarget;
use crate::model::tree::JsonTree;
use crate::render::refusal::Refusal;
use crate::update::impact::{NodeAction, UpdateImpact};
use crate::update::transition::PoolTransition;

const UNKNOWN_POOL: &str = "(unknown)";

#[derive(Default)]
pub struct PoolPlan {
    pub name: String,
    pub overlay: Option<String>,
    pub is_new: bool,
    pub is_in_dump: bool,
    pub is_paused: bool,
    /// The names of the render before and after, if they can be the cluster's.
    pub renders: Option<[String; 2]>,
    pub changes: Vec<CausedChange>,
    /// For the nodes that stay in the pool; `None` if its render stays as it is.
    pub impact: Option<UpdateImpact>,
    /// `None` if the dump does not tell.
    pub staying: Option<usize>,
    /// Nodes that come from another pool, or from an older render.
    pub moves: Vec<NodeMove>,
    pub at_a_time: Option<usize>,
    /// Why the pool will not render.
    pub refusals: Vec<Refusal>,
    pub caveats: Caveats,
}

impl PoolPlan {
    pub(super) fn new(
        pool: &Pool,
        states: &ClusterStates,
        proposal: &ProposedChange,
        options: diff::DiffOptions,
    ) -> Self {
        let (ClusterStates { before, after, .. }, name) = (states, pool.name());
        let prediction = after.predict(pool);
        let former = before.pool(name).ok();
        let mut plan = Self {
            name: name.to_owned(),
            overlay: proposal.overlay.clone(),
            is_new: former.is_none(),
            is_in_dump: !pool.is_assumed,
            is_paused: pool.is_paused(),
            staying: former.as_ref().map_or(Some(0), |former| staying(former, states)),
            moves: moves::into(&prediction, states, proposal),
            refusals: prediction.real_refusals().filter(|refusal| !refusal.may_become_valid()).cloned().collect(),

            ..Self::default()
        };
        let arriving: usize = plan.moves.iter().filter(|one| one.from.is_some()).filter_map(|one| one.nodes).sum();
        let is_percentage = pool.object.spec().get("maxUnavailable").as_str().is_some();
        if plan.staying.is_some() || !is_percentage {
            plan.at_a_time = Some(pool.max_unavailable(plan.staying.unwrap_or(0) + arriving));
        }
        plan.caveats.extend(prediction.remarks().filter(|caveat| is_about_change(caveat)).cloned());
        let Some(transition) = PoolTransition::new(before, after, &prediction) else { return plan };
        plan.is_in_dump |= transition.has_sources();
        let assumptions = AssumedChanges::find(&transition, states, proposal);
        let is_touched = transition.changes_render() || plan.is_new || !assumptions.is_empty();
        let is_edited = || {
            states
                .edits
                .iter()
                .flat_map(ObjectEdit::versions)
                .any(|object| object.is_source_config() && pool.selects(object))
        };
        if proposal.has_dump && !plan.is_in_dump && !is_edited() {
            return plan;
        }
        if is_touched || is_edited() {
            plan.caveats.extend(transition.unknown_impact(proposal.has_dump).map(Caveat::affecting_verdict));
        }
        if !is_touched {
            return plan;
        }
        plan.changes = changes(&transition, states, options);
        if proposal.has_dump && assumptions.is_empty() && !plan.caveats.affect_verdict() {
            plan.name_renders(&transition);
        }
        plan.impact = transition.impact.map(|impact| assumptions.added_to(impact));
        let is_spared = |impact: &UpdateImpact| impact.uses_cluster_policy && impact.action() < NodeAction::Reboot;
        if plan.impact.iter().any(is_spared)
            && states.edits.iter().any(|edit| edit.object().kind == ObjectKind::MachineConfiguration)
        {
            plan.caveats
                .add(Caveat::from(CaveatReason::Note(PredictionNote::ApplyDisruptionPolicyFirst)).for_pool(name));
        }
        plan
    }

    /// Sets the names of the two renders if both are known, and else records why they are not.
    fn name_renders(&mut self, transition: &PoolTransition<'_>) {
        match (transition.before.name(), transition.after.name()) {
            (Ok(old), Ok(new)) => self.renders = Some([old.to_owned(), new.to_owned()]),
            (_, Err(caveats)) | (Err(caveats), _) => self.caveats.extend(caveats),
        }
    }

    /// Adds the caveats of the assumed effects. They affect the verdict only if the worst action rests on them.
    pub(super) fn add_assumptions_as_caveats(&mut self) {
        let is_assumed = self.is_assumed();
        let assumed: Vec<Caveat> = self.impacts().flat_map(UpdateImpact::caveats).collect();
        for caveat in assumed {
            let caveat = caveat.for_pool(&self.name);
            self.caveats.add(if is_assumed { caveat.affecting_verdict() } else { caveat });
        }
    }

    /// For the edits that only a pool which is not at hand can select. It goes by the role, where they name one.
    pub(super) fn of_unknown_pools(states: &ClusterStates, proposal: &ProposedChange) -> Vec<Self> {
        let mut impacts: BTreeMap<&str, UpdateImpact> = BTreeMap::new();
        for known in states.after.generated().caveats.iter().filter(|known| known.pools == AffectedPools::Elsewhere) {
            let Some(edit) = states.after.edits().iter().find(|edit| known.is_about(edit)) else { continue };
            let unchanged =
                || UpdateImpact::from_specs(&JsonTree::default(), &JsonTree::default(), states.after.release(), &[]);
            let impact = impacts.entry(edit.object().role().unwrap_or(UNKNOWN_POOL)).or_insert_with(unchanged);
            impact.assume_reboot(ConfigTarget::Field(edit.object().title()), known.caveat.reason.clone());
        }
        let plan = |(name, impact): (&str, UpdateImpact)| Self {
            name: name.to_owned(),
            overlay: proposal.overlay.clone(),
            impact: Some(impact),
            ..Self::default()
        };
        impacts.into_iter().map(plan).collect()
    }

    pub fn impacts(&self) -> impl Iterator<Item = &UpdateImpact> {
        self.impact.iter().chain(self.moves.iter().map(|one| &one.impact))
    }

    pub fn is_changed(&self) -> bool {
        self.impacts().next().is_some() || !self.refusals.is_empty() || self.caveats.affect_verdict()
    }

    pub fn action(&self) -> NodeAction {
        self.impacts().map(UpdateImpact::action).max().unwrap_or(NodeAction::None)
    }

    /// Whether the worst action rests on assumptions alone.
    pub fn is_assumed(&self) -> bool {
        let mut worst = self.impacts().filter(|impact| impact.action() == self.action()).peekable();
        worst.peek().is_some() && worst.all(UpdateImpact::is_assumed)
    }

    /// How many nodes get another render.
    pub fn nodes(&self) -> Option<usize> {
        let is_pending = |one: &&NodeMove| one.from.is_none();
        let staying = match self.moves.iter().find(is_pending) {
            _ if self.impact.is_some() => self.staying,
            Some(pending) => pending.nodes,
            None => Some(0),
        };
        self.moves.iter().filter(|one| !is_pending(one)).map(|one| one.nodes).chain([staying]).sum()
    }

    /// Makes one plan of the pool's plans in all candidate releases. The worst impact counts, and the renders keep their
    /// names only if every release gives the same.
    pub(super) fn combine(plans: PerRelease<Self>) -> Self {
        let likeliest = plans.likeliest();
        // A refusal in a less likely release alone is a caveat of `check`, and no certain failure.
        let refusals = likeliest.refusals.clone();
        let renders =
            likeliest.renders.clone().filter(|_| plans.answers().all(|plan| plan.renders == likeliest.renders));
        let on_impact = plans.disagreement(|plan| Some(ReleaseAnswer::Impact(plan.action().name())));
        let on_name = plans.disagreement(|plan| plan.renders.as_ref().map(|[_, new]| ReleaseAnswer::Name(new.clone())));
        let unnamed: Vec<Caveat> = plans.answers().flat_map(|plan| plan.caveats.on_name()).cloned().collect();
        let mut plan = Self { refusals, renders, ..plans.into_max_by_key(Self::action) };
        if let Some(impact) = &mut plan.impact {
            impact.is_release_assumed = on_impact.is_some();
        }
        let disagreements =
            on_impact.into_iter().chain(on_name).map(|reason| Caveat::from(reason).for_pool(&plan.name));
        plan.caveats.extend(unnamed.into_iter().chain(disagreements));
        plan
    }
}

/// Whether a prediction's remark tells something about the change, and not just which objects the inputs lack.
fn is_about_change(remark: &Caveat) -> bool {
    !matches!(remark.reason, CaveatReason::Note(PredictionNote::BuiltInPool(_) | PredictionNote::OsImagesBorrowed(_)))
}

/// By the nodes if the dump has any, and else by the pool's own count.
fn staying(former: &Pool, ClusterStates { before, after, has_all_nodes, .. }: &ClusterStates) -> Option<usize> {
    if !has_all_nodes {
        return former.object.status().get("machineCount").as_int().and_then(|count| usize::try_from(count).ok());
    }
    let now = membership::nodes_in_pool(former.name(), after.objects(), after.pools(), after.release());
    let formerly = membership::nodes_in_pool(former.name(), before.objects(), before.pools(), before.release());
    let names: HashSet<&str> = formerly.into_iter().map(KubeObject::name).collect();
    Some(now.into_iter().filter(|node| names.contains(node.name())).count())
}
