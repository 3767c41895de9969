//! This file writes `50-nto-<pool>`, the config with the kernel arguments that TuneD computes on a pool's nodes.
//!
//! Its bytes are never known, so a changed config is always a stand-in that has the arguments which are spelt out.

use std::collections::BTreeSet;

use super::arguments::{ArgumentChange, KnownArguments};
use super::catalog::{Recommendation, TunedCatalog};
use super::change::TuningChange;
use super::conditions::TuningView;
use super::tuned_profile::TunedProfile;
use super::{mark_as_stand_in, partitioning, with_new_spec};
use crate::generate::edit::ObjectEdit;
use crate::generate::interface;
use crate::generate::outcome::{AffectedPools, GeneratorOutcome};
use crate::model::caveat::{SimulationObstacle, TuningObstacle};
use crate::model::infrastructure::InfrastructureConfig;
use crate::model::kind::ObjectKind;
use crate::model::names::{self, ROLE_LABEL};
use crate::model::object::{KubeObject, ObjectLookup, ObjectSource};
use crate::model::pool::Pool;
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::JsonTree;
use crate::render::renderer::Renderer;

/// Whether the bootstrap host runs TuneD and makes `50-nto-master`, as it does for a single node that is installed in
/// place. On a cloud a single node has a bootstrap host of its own.
pub fn is_made_at_bootstrap(objects: &[KubeObject], release: Release) -> bool {
    let infrastructure = objects.find_named(ObjectKind::Infrastructure, "cluster");
    let platform = infrastructure.map_or("", |object| InfrastructureConfig(&object.tree).platform_type().text());
    release.has(ReleaseFeature::BOOTSTRAP_RUNS_TUNED)
        && partitioning::is_single_node(objects)
        && matches!(platform, "" | "None" | "External" | "BareMetal")
}

/// The kernel arguments of one pool, and the recommendation that they come from.
pub struct PoolArguments<'a> {
    pub recommendation: Option<Recommendation<'a>>,
    pub known: KnownArguments,
    /// Whether the operator may decline to write the config: the nodes may disagree, or several pools select it.
    is_doubtful: bool,
}

impl<'a> PoolArguments<'a> {
    pub fn new(catalog: &TunedCatalog<'a>, pool: &Pool, pools: &[Pool]) -> Self {
        let choice = catalog.choose(pool);
        let Some(recommendation) = choice.recommendation else {
            return Self { recommendation: None, known: KnownArguments::default(), is_doubtful: false };
        };
        let mut known = KnownArguments::load(catalog, &recommendation.profile);
        let is_for_several_pools = pools.iter().filter(|pool| recommendation.is_for_pool(pool)).count() > 1;
        let is_doubtful = is_for_several_pools || !choice.rivals.is_empty();
        if known.may_have_words() {
            known.hidden_inputs.extend(choice.rivals);
        }
        Self { recommendation: Some(recommendation.clone()), known, is_doubtful }
    }

    /// Returns the Tuneds and profiles that the arguments come from, with the one that recommends them first.
    pub fn sources(&self, catalog: &TunedCatalog<'a>) -> Vec<&'a KubeObject> {
        let mut sources: Vec<&KubeObject> = self.recommendation.iter().map(|chosen| chosen.owner).collect();
        for defined in self.known.all_profiles().filter_map(|name| catalog.profiles.get(name)) {
            if !sources.iter().any(|known| known.identity() == defined.owner.identity()) {
                sources.push(defined.owner);
            }
        }
        sources
    }
}

pub(super) fn write(objects: &mut Vec<KubeObject>, change: &TuningChange<'_>, outcome: &mut GeneratorOutcome) {
    let context = change.context;
    let writer =
        ArgumentWriter { change, before: TunedCatalog::new(change.before()), after: TunedCatalog::new(change.after()) };
    if context.renderer == Renderer::Bootstrap {
        return writer.write_at_bootstrap(objects, outcome);
    }
    for pool in context.pools {
        writer.write_for_pool(pool, objects, outcome);
    }
    if change.may_lack_pools() {
        writer.report_unknown_pools(outcome);
    }
    let has_all_tuneds =
        change.before().objects.with_kind(ObjectKind::Tuned).any(|tuned| tuned.source == ObjectSource::ClusterDump);
    if context.is_running && !has_all_tuneds {
        writer.report_unknown_includers(outcome);
    }
}

/// The TuneD profiles before and after a change.
struct ArgumentWriter<'a> {
    change: &'a TuningChange<'a>,
    before: TunedCatalog<'a>,
    after: TunedCatalog<'a>,
}

impl<'a> ArgumentWriter<'a> {
    /// Returns the arguments of `pool` before and after. Before, a new pool had none.
    fn arguments(&self, pool: &Pool) -> (PoolArguments<'a>, PoolArguments<'a>) {
        let in_view = |catalog, view: TuningView<'_>| PoolArguments::new(catalog, pool, view.pools);
        let mut old = in_view(&self.before, self.change.before());
        let has_pool = |view: TuningView<'_>| view.pools.iter().any(|known| known.name() == pool.name());
        if has_pool(self.change.after()) && !has_pool(self.change.before()) {
            old.known = KnownArguments::default();
        }
        (old, in_view(&self.after, self.change.after()))
    }

    /// Returns the edits of the objects that the arguments come from, before or after.
    fn causes(&self, old: &PoolArguments<'a>, new: &PoolArguments<'a>) -> Vec<&'a ObjectEdit> {
        let sources = [new.sources(&self.after), old.sources(&self.before)].concat();
        let is_cause = |edit: &&ObjectEdit| {
            edit.changes("spec") && sources.iter().any(|source| source.identity() == edit.object().identity())
        };
        let causes: Vec<&ObjectEdit> = self.change.context.edits.iter().filter(is_cause).collect();
        if !causes.is_empty() {
            return causes;
        }
        let mut edits = self.change.context.edits.iter();
        let rival = edits.find(|edit| edit.object().kind == ObjectKind::Tuned && edit.changes("spec"));
        rival.or_else(|| self.change.cause_for(sources.first()?)).into_iter().collect()
    }

    fn write_at_bootstrap(&self, objects: &mut Vec<KubeObject>, outcome: &mut GeneratorOutcome) {
        let context = self.change.context;
        let name = names::tuned_config("master");
        let is_made_already =
            objects.find_named(ObjectKind::MachineConfig, &name).is_some_and(KubeObject::is_operator_made);
        if is_made_already || self.after.recommendations.is_empty() || !is_made_at_bootstrap(objects, context.release())
        {
            return;
        }
        let Some(master) = context.pools.iter().find(|pool| pool.name() == "master") else { return };
        if context.allows_stand_ins {
            self.write_for_pool(master, objects, outcome);
        }
        let obstacle = SimulationObstacle::Tuning(TuningObstacle::ArgumentsUnknown(name));
        outcome.leave_out_config(AffectedPools::from_pools([master]), obstacle);
    }

    fn write_for_pool(&self, pool: &Pool, objects: &mut Vec<KubeObject>, outcome: &mut GeneratorOutcome) {
        let context = self.change.context;
        let (old, new) = self.arguments(pool);
        let verdict = old.known.compare(&new.known);
        if verdict == ArgumentChange::Unchanged {
            return;
        }
        let name = names::tuned_config(pool.name());
        let pools = AffectedPools::Only(pool.name().to_owned());
        let existing = objects.find_named(ObjectKind::MachineConfig, &name);
        let is_still_recommended =
            self.after.recommendations.iter().any(|recommendation| recommendation.is_for_pool(pool));
        if existing.is_some() && !is_still_recommended {
            objects.retain(|object| !(object.is_source_config() && object.name() == name));
            return;
        }
        let present: Vec<String> = existing
            .iter()
            .flat_map(|config| config.spec().get("kernelArguments").strings())
            .map(str::to_owned)
            .collect();
        let arguments = old.known.update(&new.known, &present);
        let is_certain = verdict == ArgumentChange::Changed && !new.is_doubtful && arguments != present;
        // Manifests that meet no cluster only ask for arguments, so it does not matter what else a node would have.
        let is_shown = if context.is_running { is_certain } else { arguments != present };
        let causes = self.causes(&old, &new);
        if let Some(recommendation) = new.recommendation.as_ref().filter(|_| is_shown && context.allows_stand_ins) {
            let arguments = JsonTree::list(arguments.into_iter().map(JsonTree::from));
            let mut config = with_new_spec(
                objects,
                ObjectKind::MachineConfig,
                &name,
                JsonTree::map([("kernelArguments", arguments)]),
            );
            config.tree.set_at("metadata.labels", recommendation.config_labels.clone());
            mark_as_stand_in(&mut config);
            interface::store(objects, config);
        } else if !context.is_running && context.allows_stand_ins {
            outcome.leave_out_config(pools, SimulationObstacle::Tuning(TuningObstacle::ArgumentsUnknown(name)));
        } else {
            let obstacle = if is_certain {
                TuningObstacle::ArgumentsUnknown(name)
            } else {
                TuningObstacle::ArgumentsMayChange(name)
            };
            for edit in causes {
                outcome.leave_out_edit(edit, pools.clone(), SimulationObstacle::Tuning(obstacle.clone()));
            }
        }
    }

    /// Adds a caveat for each edit that changes the arguments of a role for which no pool is at hand.
    fn report_unknown_pools(&self, outcome: &mut GeneratorOutcome) {
        let view = self.change.after();
        let recommendations = self.before.recommendations.iter().chain(&self.after.recommendations);
        let unplaced =
            recommendations.filter(|recommendation| !view.pools.iter().any(|pool| recommendation.is_for_pool(pool)));
        for labels in unplaced.map(|recommendation| &recommendation.config_labels).filter(|labels| !labels.is_zero()) {
            let mut pool = Pool::built_in(labels.get(ROLE_LABEL).text(), view.release);
            pool.object.tree.set_at("spec.machineConfigSelector.matchLabels", labels.clone());
            let (old, new) = self.arguments(&pool);
            if old.known.compare(&new.known) != ArgumentChange::Unchanged {
                for edit in self.causes(&old, &new) {
                    outcome.leave_out_edit(edit, AffectedPools::Roles(Vec::new()), SimulationObstacle::NoPoolSelectsIt);
                }
            }
        }
    }

    /// Adds a caveat for each edit of a TuneD profile that no recommendation at hand leads to. It must be meant to be
    /// included or recommended by a Tuned that the inputs lack.
    fn report_unknown_includers(&self, outcome: &mut GeneratorOutcome) {
        let mut reached = BTreeSet::new();
        for catalog in [&self.before, &self.after] {
            for recommendation in &catalog.recommendations {
                reached
                    .extend(KnownArguments::load(catalog, &recommendation.profile).all_profiles().map(str::to_owned));
            }
        }
        let settings = |catalog: &TunedCatalog<'_>, name: &str| {
            let profile = catalog.profiles.get(name).map(|defined| &defined.profile);
            profile.filter(|profile| profile.may_set_arguments()).map(TunedProfile::argument_settings)
        };
        for edit in self.change.context.edits.iter().filter(|edit| edit.object().kind == ObjectKind::Tuned) {
            let entries = edit.versions().flat_map(|tuned| tuned.spec().get("profile").items());
            let mut unreached = entries.map(|entry| entry.get("name").text()).filter(|name| !reached.contains(*name));
            if unreached.any(|name| settings(&self.before, name) != settings(&self.after, name)) {
                outcome.leave_out_edit(
                    edit,
                    AffectedPools::Everywhere,
                    SimulationObstacle::Tuning(TuningObstacle::NoRecommendation),
                );
            }
        }
    }
}
