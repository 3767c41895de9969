//! A [`Cluster`] holds a cluster's objects and the edits that were made to them, and predicts what each pool renders.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use super::pools::{self, NoSuchPool};
use super::prediction::PoolPrediction;
use super::{patch, release, stand_in};
use crate::generate::edit::{self, ObjectEdit};
use crate::generate::interface::{GeneratorContext, OperatorBuild};
use crate::generate::outcome::{AffectedPools, GeneratorOutcome};
use crate::generate::upgrade::FormerCluster;
use crate::generate::{self};
use crate::input::problem::InputProblem;
use crate::model::caveat::{AffectedAnswers, Caveat, CaveatReason, UpgradeUnknown};
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup, ObjectSource};
use crate::model::pool::Pool;
use crate::model::release::Release;
use crate::render::pool_inputs::{PoolRenderInputs, RenderedConfig};
use crate::render::prune;
use crate::render::renderer::Renderer;
use crate::render::sources::SourceConfigSet;

/// The objects of a real or planned cluster, with the operator that acts on them. Each edit returns a new state, and
/// the generators run when a result is first asked for.
#[derive(Clone, Debug)]
pub struct Cluster {
    operator: OperatorBuild,
    renderer: Renderer,
    /// Whether the cluster was made from a dump, so that its generated configs have a history.
    is_running: bool,
    /// Whether the caller asks what changes, and so prefers a stand-in to a config that is left out.
    allows_stand_ins: bool,
    objects: Vec<KubeObject>,
    edits: Vec<ObjectEdit>,
    /// Input that could not be read. It may have held any object, so no render's name is known.
    unread: Vec<Caveat>,
    /// If this is set, the generators run only for what this pool merges.
    only_pool: Option<String>,
    /// The cluster as it was, if `operator` has just taken it over in an upgrade.
    upgraded_from: Option<Arc<Cluster>>,
    /// The result of the generators. Every change to the cluster empties it.
    generated_state: OnceLock<GeneratedState>,
}

/// The state once the generators have run.
#[derive(Clone, Debug)]
struct GeneratedState {
    objects: Vec<KubeObject>,
    pools: Vec<Pool>,
    outcome: GeneratorOutcome,
    sources: SourceConfigSet,
}

impl Cluster {
    /// Returns a cluster that has these objects, among them the configs that it has generated so far.
    pub fn running(objects: Vec<KubeObject>, operator: OperatorBuild) -> Self {
        Self { is_running: !objects.is_empty(), objects, ..Self::empty(operator, Renderer::Cluster) }
    }

    /// Returns the cluster of an install before its manifests are applied.
    pub fn empty(operator: OperatorBuild, renderer: Renderer) -> Self {
        Self {
            operator,
            renderer,
            is_running: false,
            allows_stand_ins: false,
            objects: Vec::new(),
            edits: Vec::new(),
            unread: Vec::new(),
            only_pool: None,
            upgraded_from: None,
            generated_state: OnceLock::new(),
        }
    }

    /// Returns the same objects and edits, as `renderer` would read them.
    pub fn read_by(self, renderer: Renderer) -> Self {
        Self { renderer, generated_state: OnceLock::new(), ..self }
    }

    /// Records that parts of the inputs could not be read.
    pub fn with_unread<'a>(mut self, problems: impl IntoIterator<Item = &'a InputProblem>) -> Self {
        let on_name = |problem| Caveat { affects: AffectedAnswers::NAME, ..Caveat::from(problem) };
        self.unread.extend(problems.into_iter().map(on_name));
        self
    }

    /// Adds objects that are at hand but are no edit, such as the bootstrap host's ControllerConfig.
    pub fn with_objects(mut self, objects: impl IntoIterator<Item = KubeObject>) -> Self {
        self.objects.extend(objects);
        Self { generated_state: OnceLock::new(), ..self }
    }

    /// Where the operator's own configs are not at hand, small ones stand in for them, so that a pool with no other
    /// config still renders.
    pub fn with_stand_in_templates(self) -> Self {
        let configs = stand_in::make_stand_in_configs(&self.objects, self.release(), self.is_running);
        Self { allows_stand_ins: true, ..self }.with_objects(configs)
    }

    /// Generates only what the pool of this name merges.
    pub fn limited_to_pool(self, pool: &str) -> Self {
        Self { only_pool: Some(pool.to_owned()), generated_state: OnceLock::new(), ..self }
    }

    /// Returns the running cluster that results once the operator has acted on the edits so far.
    pub fn committed(&self) -> Self {
        Self {
            allows_stand_ins: self.allows_stand_ins,
            ..Self::running(self.objects().to_vec(), self.operator.clone())
        }
    }

    /// Returns the cluster once it has acted on the edits so far, and has then been upgraded to `operator`.
    pub fn upgraded(self: &Arc<Self>, operator: OperatorBuild) -> Self {
        let mut objects = self.objects().to_vec();
        objects.retain(|object| object.source != ObjectSource::StandIn);
        for object in &mut objects {
            // The old release's API server has stored the manifests, and the keys that it pruned do not come back.
            let is_applied_config = object.source == ObjectSource::Manifest && object.is_source_config();
            if is_applied_config && let Some(spec) = object.tree.find_mut("spec") {
                prune::prune(spec, self.release());
            }
            // From here on, only what the new operator writes counts as generated.
            if object.source == ObjectSource::Generated {
                object.source = ObjectSource::ClusterDump;
            }
        }
        Self { upgraded_from: Some(self.clone()), ..Self::running(objects, operator) }
    }

    /// Applies manifests, each of which replaces the object of its name. Several manifests of one name all stay, since
    /// the bootstrap render reads them all.
    pub fn apply(mut self, manifests: impl IntoIterator<Item = KubeObject>) -> Self {
        let manifests: Vec<KubeObject> = manifests.into_iter().collect();
        let existing: HashMap<_, &KubeObject> = self.objects.iter().map(|object| (object.identity(), object)).collect();
        let applied: Vec<KubeObject> = manifests
            .iter()
            .map(|manifest| {
                let current = existing.get(&manifest.identity()).copied();
                patch::apply_manifest(current, manifest, self.release())
            })
            .collect();
        let earlier = self.take_unedited(&applied.iter().collect::<Vec<_>>());
        let earlier: HashMap<_, &KubeObject> = earlier.iter().map(|object| (object.identity(), object)).collect();
        for new in &applied {
            self.edits.push(match earlier.get(&new.identity()) {
                Some(&old) => ObjectEdit::Changed { old: old.clone(), new: new.clone() },
                None => ObjectEdit::Created(new.clone()),
            });
        }
        self.with_objects(applied)
    }

    /// Removes the objects that have the names of `to_delete`, and with them what was generated from them.
    pub fn delete(mut self, to_delete: &[&KubeObject]) -> Self {
        let mut to_delete: Vec<KubeObject> = to_delete.iter().map(|object| (*object).clone()).collect();
        while !to_delete.is_empty() {
            let earlier = self.take_unedited(&to_delete.iter().collect::<Vec<_>>());
            self.edits.extend(earlier.into_iter().map(ObjectEdit::Deleted));
            // A pool owns its renders, but those that nodes still run stay.
            let is_orphaned = |object: &&KubeObject| {
                object.render_name().is_none() && to_delete.iter().any(|owner| object.is_owned_by(owner))
            };
            to_delete = self.objects.iter().filter(is_orphaned).cloned().collect();
        }
        self.with_objects([])
    }

    /// Removes the objects of these names and their edits, and returns the objects as they were before any edit.
    fn take_unedited(&mut self, named: &[&KubeObject]) -> Vec<KubeObject> {
        let names: HashSet<_> = named.iter().map(|object| object.identity()).collect();
        let undone: Vec<ObjectEdit> =
            self.edits.extract_if(.., |edit| names.contains(&edit.object().identity())).collect();
        let edited: HashSet<_> = undone.iter().map(|edit| edit.object().identity()).collect();
        let taken = self.objects.extract_if(.., |object| names.contains(&object.identity()));
        let unedited = taken.filter(|object| !edited.contains(&object.identity()));
        unedited.chain(undone.iter().filter_map(ObjectEdit::old_object).cloned()).collect()
    }

    /// Runs the generators, unless they have run since the last change.
    fn generated_state(&self) -> &GeneratedState {
        self.generated_state.get_or_init(|| {
            let mut objects = self.objects.clone();
            let mut pools = pools::all_pools(&objects, self.release());
            if let Some(wanted) = pools.iter().find(|pool| Some(pool.name()) == self.only_pool.as_deref()).cloned() {
                pools.retain(|pool| AffectedPools::from_pools([pool]).includes(&wanted));
            }
            let context = GeneratorContext {
                operator: &self.operator,
                renderer: self.renderer,
                pools: &pools,
                edits: &self.edits,
                is_running: self.is_running,
                allows_stand_ins: self.allows_stand_ins,
                upgraded_from: (self.upgraded_from.as_ref())
                    .map(|former| FormerCluster { operator: &former.operator, objects: former.objects() }),
            };
            let outcome = generate::run_generators(&mut objects, &context);
            let mut sources = SourceConfigSet::new(&objects, self.release(), self.renderer);
            if self.is_running {
                let applied =
                    self.edits.iter().filter_map(ObjectEdit::new_object).filter(|object| object.is_source_config());
                let written = applied.filter(|config| config.source == ObjectSource::Manifest);
                sources.assume_whole(&written.map(KubeObject::name).collect());
            }
            GeneratedState { objects, pools, outcome, sources }
        })
    }

    pub fn release(&self) -> Release {
        self.operator.release
    }

    pub fn edits(&self) -> &[ObjectEdit] {
        &self.edits
    }

    /// Returns all objects, with the generated configs as the operator would leave them.
    pub fn objects(&self) -> &[KubeObject] {
        &self.generated_state().objects
    }

    pub fn sources(&self) -> &SourceConfigSet {
        &self.generated_state().sources
    }

    pub fn pools(&self) -> &[Pool] {
        &self.generated_state().pools
    }

    pub fn pool(&self, name: &str) -> Result<Pool, NoSuchPool> {
        pools::find_among(self.pools(), name, self.release())
    }

    /// Returns what the generators refused, left out or remarked on, for any pool or none.
    pub fn generator_outcome(&self) -> &GeneratorOutcome {
        &self.generated_state().outcome
    }

    /// Predicts the pool's render. This is the only place that does.
    pub fn predict(&self, pool: &Pool) -> PoolPrediction {
        let mut prediction = self.merge(pool);
        for caveat in &self.unread {
            prediction.add_caveat(caveat.clone());
        }
        if let Some(former) = &self.upgraded_from {
            former.pass_on_caveats(&mut prediction);
            return prediction;
        }
        let signs = self.signs_of_missing_sources(&prediction);
        // Sources that give the pool's present render are all there are, however few.
        if !signs.is_empty() && !self.reproduces_present_render(&prediction) {
            for reason in signs {
                prediction.add_caveat(reason);
            }
        }
        if self.is_running
            && let Some(version) = release::other_version_of_dump(&self.objects, self.release())
        {
            prediction.add_caveat(CaveatReason::DumpOfAnotherRelease { version, release: self.release() });
        }
        prediction
    }

    /// Adds to a pool's prediction after an upgrade whatever keeps its name from being known in this cluster. The new
    /// render is made from the same dump, which is known to be exact only if it gives the present render.
    fn pass_on_caveats(&self, upgraded: &mut PoolPrediction) {
        let present = self.predict(upgraded.pool());
        for caveat in present.caveats().on_name() {
            upgraded.add_caveat(caveat.clone());
        }
        if present.name().is_ok() && !self.reproduces_present_render(&present) {
            upgraded.add_caveat(UpgradeUnknown::PresentRenderDiffers(present.pool().name().to_owned()));
        }
    }

    fn merge(&self, pool: &Pool) -> PoolPrediction {
        let GeneratedState { objects, outcome, sources, .. } = self.generated_state();
        let mut inputs = PoolRenderInputs::gather(objects, sources, pool);
        if !self.is_running && self.renderer == Renderer::Bootstrap {
            inputs.images.assume_default_stream(objects, pool, self.release());
        }
        PoolPrediction::new(inputs, objects, outcome, self.renderer)
    }

    /// Returns the reasons to think that a real cluster has more in this render than the objects at hand give.
    fn signs_of_missing_sources(&self, prediction: &PoolPrediction) -> Vec<CaveatReason> {
        let pool = prediction.pool();
        let mut signs = Vec::new();
        if !prediction.inputs.has_stock_config() {
            signs.push(CaveatReason::NoStockConfigs(pool.name().to_owned()));
        }
        if !prediction.inputs.has_os_image() {
            signs.push(CaveatReason::NoOsImage);
        }
        let mut absent = pool.listed_sources();
        if self.is_running && !absent.is_empty() {
            let known = self.objects.iter().chain(self.edits.iter().filter_map(ObjectEdit::old_object));
            let names: HashSet<&str> = known.filter(|object| object.is_source_config()).map(KubeObject::name).collect();
            absent.retain(|name| !names.contains(name));
            if !absent.is_empty() {
                signs.push(CaveatReason::SourcesAbsent(absent.into_iter().map(str::to_owned).collect()));
            }
        }
        signs
    }

    /// Whether the objects, as they were before the edits, give the pool's target or a render that the dump holds.
    fn reproduces_present_render(&self, prediction: &PoolPrediction) -> bool {
        let pool = prediction.pool();
        let can_tell = pool.target_render().is_some() || self.objects.renders().next().is_some();
        if !self.is_running || !can_tell {
            return false;
        }
        let is_present = |prediction: &PoolPrediction| {
            let Ok(RenderedConfig { name, .. }) = prediction.render() else { return false };
            pool.target_render() == Some(name) || self.objects.find_named(ObjectKind::MachineConfig, name).is_some()
        };
        if self.edits.is_empty() {
            return is_present(prediction);
        }
        let objects = edit::objects_before(&self.edits, &self.objects).into_iter().cloned().collect();
        let unedited = Self::running(objects, self.operator.without_templates());
        let former_pool = unedited.pool(pool.name()).or_else(|_| unedited.pool("worker"));
        former_pool.is_ok_and(|former_pool| is_present(&unedited.merge(&former_pool)))
    }
}
