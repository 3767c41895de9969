//! A [`TuningChange`] holds the objects that the tuning operator reads, before and after the edits.

use super::conditions::TuningView;
use super::profile::PerformanceProfile;
use super::refusals::{self, ProfileFault};
use crate::generate::edit::ObjectEdit;
use crate::generate::interface::GeneratorContext;
use crate::generate::outcome::{AffectedPools, GeneratorOutcome};
use crate::generate::targeting::targeted_pools;
use crate::model::caveat::{SimulationObstacle, TuningObstacle};
use crate::model::gates::FeatureGates;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectSource};
use crate::model::pool::Pool;
use crate::model::release::ReleaseFeature;
use crate::model::tree::JsonTree;
use crate::render::refusal::{FieldFault, RefusalKind};
use crate::render::renderer::Renderer;

/// The kinds whose edits make the operator look at its objects again.
const WATCHED_KINDS: [ObjectKind; 6] = [
    ObjectKind::PerformanceProfile,
    ObjectKind::Tuned,
    ObjectKind::Pool,
    ObjectKind::ContainerRuntimeConfig,
    ObjectKind::FeatureGate,
    ObjectKind::Infrastructure,
];

/// The objects, pools and gates at one moment.
struct TuningState {
    objects: Vec<KubeObject>,
    pools: Vec<Pool>,
    gates: FeatureGates,
}

impl TuningState {
    fn new(objects: Vec<KubeObject>, context: &GeneratorContext<'_>) -> Self {
        // The context may hold only the pools that one render needs, and a profile must be matched against them all.
        let mut pools = Pool::all_with_built_in(&objects, context.release());
        for pool in context.pools.iter().filter(|pool| pool.is_assumed) {
            if !pools.iter().any(|known| known.name() == pool.name()) {
                pools.push(pool.clone());
            }
        }
        Self { gates: context.gates(&objects), objects, pools }
    }
}

pub struct TuningChange<'a> {
    pub context: &'a GeneratorContext<'a>,
    before: TuningState,
    /// An edited profile on which the operator does not act, or whose effect is unknown, is here as it was before.
    after: TuningState,
}

impl<'a> TuningChange<'a> {
    /// Returns the change, unless the edits cannot concern the tuning operator. The profiles that are refused or not
    /// simulated are reported to `outcome`.
    pub fn new(
        objects: &[KubeObject],
        context: &'a GeneratorContext<'a>,
        outcome: &mut GeneratorOutcome,
    ) -> Option<Self> {
        let is_tuning = |object: &KubeObject| matches!(object.kind, ObjectKind::PerformanceProfile | ObjectKind::Tuned);
        let edited = context.edits.iter().map(ObjectEdit::object);
        let has_watched_edit = edited.clone().any(|object| WATCHED_KINDS.contains(&object.kind));
        if !has_watched_edit || !objects.iter().chain(edited).any(is_tuning) {
            return None;
        }
        let before = TuningState::new(context.objects_before_edits(objects).into_iter().cloned().collect(), context);
        let mut change = Self { context, before, after: TuningState::new(objects.to_vec(), context) };
        for edit in context.edits.iter().filter(|edit| edit.object().kind == ObjectKind::PerformanceProfile) {
            if !change.follow_profile_edit(edit, outcome) {
                change.after.objects.retain(|object| object.identity() != edit.object().identity());
                change.after.objects.extend(edit.old_object().cloned());
            }
        }
        Some(change)
    }

    pub fn before(&self) -> TuningView<'_> {
        self.view(&self.before)
    }

    pub fn after(&self) -> TuningView<'_> {
        self.view(&self.after)
    }

    fn view<'b>(&self, state: &'b TuningState) -> TuningView<'b> {
        let TuningState { objects, pools, gates } = state;
        TuningView { objects, pools, gates, release: self.context.release(), renderer: self.context.renderer }
    }

    /// Returns the edit of `object`, or else the first edit of another object that the operator reads beside it.
    pub fn cause_for(&self, object: &KubeObject) -> Option<&'a ObjectEdit> {
        let edits = self.context.edits;
        let own = edits.iter().find(|edit| edit.object().identity() == object.identity());
        own.or_else(|| edits.iter().find(|edit| WATCHED_KINDS.contains(&edit.object().kind) && edit.is_change()))
    }

    /// Whether the cluster may have pools that are not at hand.
    pub fn may_lack_pools(&self) -> bool {
        self.context.is_running && !self.after.pools.iter().any(|pool| pool.object.source == ObjectSource::ClusterDump)
    }

    /// Returns whether the objects are to follow the edit of a profile. If not, `outcome` is told why, unless the
    /// operator itself would do nothing.
    fn follow_profile_edit(&self, edit: &ObjectEdit, outcome: &mut GeneratorOutcome) -> bool {
        let context = self.context;
        let new = edit.new_object().map(PerformanceProfile);
        let is_ignored = |profile: PerformanceProfile<'_>| match context.renderer {
            Renderer::Bootstrap => !profile.is_read_by(Renderer::Bootstrap),
            Renderer::Cluster => profile.is_paused(),
        };
        if new.is_some_and(is_ignored) {
            return false;
        }
        if !edit.changes("spec") && tuning_annotations(edit.old_object()) == tuning_annotations(edit.new_object()) {
            return true;
        }
        let fault = new.filter(|profile| profile.is_complete()).and_then(|profile| self.find_fault(profile));
        let stops_bootstrap = context.renderer == Renderer::Bootstrap
            && context.release().has(ReleaseFeature::BOOTSTRAP_RENDERS_PERFORMANCE_PROFILE);
        if let (Some(profile), Some(fault), true) = (new, &fault, stops_bootstrap) {
            let fault =
                FieldFault::new(RefusalKind::PerformanceProfile, fault.field, fault.line_in(profile), &fault.rule);
            outcome.refuse(fault.in_object(profile.0), AffectedPools::Everywhere, true);
            return false;
        }
        let obstacle = if !context.release().has(ReleaseFeature::TUNING_GENERATOR) {
            SimulationObstacle::NoGenerator
        } else if !edit.versions().all(|version| PerformanceProfile(version).is_complete()) {
            SimulationObstacle::Tuning(TuningObstacle::IncompleteProfile)
        } else if new.is_some() && edit.old_object().is_some_and(|old| PerformanceProfile(old).is_paused()) {
            SimulationObstacle::Tuning(TuningObstacle::ProfileWasPaused)
        } else if fault.is_none() {
            return true;
        } else if self.may_lack_pools() && new.is_some_and(|profile| self.after().matching_pools(profile).is_empty()) {
            SimulationObstacle::NoPoolSelectsIt
        } else {
            // The controller marks the profile as Degraded, and leaves its objects as they are.
            return false;
        };
        for version in edit.versions() {
            outcome.leave_out_edit(
                edit,
                AffectedPools::from_pools(targeted_pools(version, context.pools)),
                obstacle.clone(),
            );
        }
        false
    }

    fn find_fault(&self, profile: PerformanceProfile<'_>) -> Option<ProfileFault> {
        match refusals::find_pool(profile, self.after()) {
            Ok(pool) => refusals::find_fault(profile, pool, self.after()),
            Err(fault) => Some(fault),
        }
    }
}

/// Returns the annotations from which a profile takes kubelet settings or switches.
fn tuning_annotations(profile: Option<&KubeObject>) -> JsonTree {
    let annotations = profile.into_iter().flat_map(|profile| profile.tree.at("metadata.annotations").entries());
    let is_tuning =
        |key: &str| key == super::profile::KUBELET_ANNOTATION || key.starts_with("performance.openshift.io/");
    JsonTree::map(annotations.filter(|(key, _)| is_tuning(key)).cloned())
}
