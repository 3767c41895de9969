//! This module does the work of `mclens history`: it lists a pool's renders in the order in which its nodes got them,
//! or one node's updates, with what each changed.
//!
//! A [`HistoryRequest`] holds the inputs and the filters. For a pool it gives a [`PoolTimeline`], in which each
//! [`TimelineStep`] is a [`TimelineRender`] with its changes; `rollout_order` works out their order. For a node, `node`
//! builds the history from logs and events.

pub mod node;
mod rollout_order;

use jiff::Timestamp;

pub use rollout_order::RenderRole;

use crate::cluster::candidates::CandidateReleases;
use crate::cluster::journal::NodeJournal;
use crate::cluster::pools;
use crate::diff::filter::TargetFilter;
use crate::diff::side::DiffSide;
use crate::diff::{self, DiffOptions, SpecComparison, attribute};
use crate::input::bundle::InputBundle;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup, ObjectSource};
use crate::model::status::NodeStatus;
use crate::model::words::distinct;
use crate::render::identify::annotated_release;
use crate::update::impact::UpdateImpact;

/// One render on a pool's timeline, with the facts that a report shows about it.
#[derive(Clone, Debug)]
pub struct TimelineRender {
    pub name: String,
    pub created: Option<Timestamp>,
    /// The OpenShift version in the render's annotations.
    pub release: Option<String>,
    /// How many nodes run the render.
    pub node_count: usize,
    /// The pool is rolling this render out, or has done so last.
    pub is_target: bool,
    /// Only a node or the bootstrap host has the render, and the cluster does not.
    pub is_host_copy: bool,
    pub role: RenderRole,
}

impl TimelineRender {
    /// When the pool turned to the render: the time of the rollback, or else of its creation.
    pub fn time(&self) -> Option<Timestamp> {
        if let RenderRole::Rollback(time) = self.role { time } else { self.created }
    }
}

/// One step of a pool's history: a render, and what moving to it changed.
#[derive(Clone, Debug)]
pub struct TimelineStep {
    pub render: TimelineRender,
    /// The changes from the render before. There are none for the first step.
    pub comparison: SpecComparison,
    /// What those changes do to a node, if that can be told and nodes went through them.
    pub impact: Option<UpdateImpact>,
}

/// The steps that one pool has taken, the oldest first.
#[derive(Clone, Debug)]
pub struct PoolTimeline {
    pub pool: String,
    pub steps: Vec<TimelineStep>,
}

/// The sorted names of the pools of which the inputs hold a render.
pub fn pools_with_renders(bundle: &InputBundle) -> Vec<&str> {
    let mut pools = distinct(bundle.configs().filter_map(|config| Some(config.render_name()?.pool)));
    pools.sort_unstable();
    pools
}

/// The pool's renders in the order of their creation, with one object for each name. A copy from a host that has no
/// creation time comes first. Of two renders made in the same second, the pool's target comes later.
pub fn renders_by_creation<'a>(bundle: &'a InputBundle, pool: &str) -> Vec<&'a KubeObject> {
    let target = pools::target_render_name(&bundle.objects, pool);
    let mut renders: Vec<&KubeObject> = Vec::new();
    for render in bundle.configs().filter(|config| config.render_name().is_some_and(|name| name.pool == pool)) {
        let file_count = |config: &KubeObject| config.spec().at("config.storage.files").items().len();
        match renders.iter_mut().find(|other| other.name() == render.name()) {
            // A node keeps a stub without files beside the full render, and the full one is wanted.
            Some(other) if other.source == ObjectSource::HostCopy && file_count(other) == 0 => *other = render,
            Some(_) => {}
            None => renders.push(render),
        }
    }
    renders.sort_by_cached_key(|render| {
        let is_unstored_copy = render.source == ObjectSource::HostCopy && render.creation_time().is_none();
        (
            !is_unstored_copy,
            render.creation_time().unwrap_or(Timestamp::MAX),
            Some(render.name()) == target,
            render.resource_version(),
        )
    });
    renders
}

/// Gathers the facts about `render` for the timeline of `pool`.
pub fn describe_render(bundle: &InputBundle, pool: &str, render: &KubeObject) -> TimelineRender {
    TimelineRender {
        name: render.name().to_owned(),
        created: render.creation_time(),
        release: annotated_release(render).map(|version| version.text),
        node_count: bundle
            .objects
            .with_kind(ObjectKind::Node)
            .filter(|node| NodeStatus::from_node(node).current == Some(render.name()))
            .count(),
        is_target: pools::target_render_name(&bundle.objects, pool) == Some(render.name()),
        is_host_copy: render.source == ObjectSource::HostCopy,
        role: RenderRole::Ordinary,
    }
}

/// The inputs and filters of a history.
pub struct HistoryRequest<'a> {
    pub bundle: &'a InputBundle,
    pub releases: &'a CandidateReleases,
    pub journal: &'a NodeJournal<'a>,
    pub options: DiffOptions,
    /// What happened before this time is left out.
    pub since: Option<Timestamp>,
    /// Changes that the filter does not admit are left out, and so are steps that have no other change.
    pub filter: &'a TargetFilter,
}

impl HistoryRequest<'_> {
    /// Prepares `render` as one side of a comparison.
    fn comparison_side(&self, render: &KubeObject) -> DiffSide {
        DiffSide::from_config(render, self.releases.likely_naming())
    }

    /// Compares `old` with `new`, which is the side made from `render`. Returns the changes that pass the filter, and
    /// what all the changes do to a node if that can be told.
    fn compare_renders(
        &self,
        pool: &str,
        old: &DiffSide,
        render: &KubeObject,
        new: &DiffSide,
    ) -> (SpecComparison, Option<UpdateImpact>) {
        let objects = &self.bundle.objects;

        let mut comparison = diff::compare(old, new, self.options);
        let provenance = pools::render_provenance(objects, pool, Some(render), self.releases.likeliest());
        attribute::attribute_changes(&mut comparison.changes, &provenance, &old.spec, &new.spec);
        let given = self.releases.given_release();
        let own_release =
            given.or(annotated_release(render).map(|version| version.release)).or(self.releases.known_release());
        let impact = match own_release {
            Some(release) if comparison.uncompared.is_empty() => {
                Some(UpdateImpact::on_pool(&old.spec, &new.spec, release, objects, pool))
            }
            _ => None,
        };
        comparison.retain(self.filter);
        (comparison, impact)
    }

    /// Whether a step at `time` with these changes passes `since` and `filter`.
    fn admits(&self, time: Option<Timestamp>, comparison: &SpecComparison) -> bool {
        let is_recent = self.since.zip(time).is_none_or(|(since, time)| time >= since);
        let may_have_changes = !comparison.changes.is_empty() || !comparison.uncompared.is_empty();
        let passes_filter = self.filter.is_empty() || may_have_changes;
        is_recent && passes_filter
    }

    /// Returns the history of the pool with this name.
    pub fn pool_timeline(&self, pool: &str) -> PoolTimeline {
        let mut steps: Vec<TimelineStep> = Vec::new();
        let mut previous: Option<DiffSide> = None;
        let mut last_run: Option<DiffSide> = None;
        for rollout_order::RolloutEntry { render, role } in
            rollout_order::rollout_entries(self.bundle, self.journal, pool)
        {
            let side = self.comparison_side(render);
            // No node went from one start-up render to the next, so those steps have changes but no impact.
            let is_start_up = matches!(role, RenderRole::NeverRun | RenderRole::FirstRun);
            let baseline = if is_start_up { &previous } else { &last_run };
            let (comparison, impact) = match baseline {
                Some(old) => self.compare_renders(pool, old, render, &side),
                None => (SpecComparison::default(), None),
            };
            if matches!(role, RenderRole::Rollback(_)) {
                // A render that appears twice shows its nodes only at its latest step.
                for earlier in steps.iter_mut().filter(|step| step.render.name == render.name()) {
                    earlier.render.node_count = 0;
                    earlier.render.is_target = false;
                }
            }
            steps.push(TimelineStep {
                render: TimelineRender { role, ..describe_render(self.bundle, pool, render) },
                comparison,
                impact: if is_start_up { None } else { impact },
            });
            if role != RenderRole::NeverRun {
                last_run = Some(side.clone());
            }
            previous = Some(side);
        }
        steps.retain(|step| self.admits(step.render.time(), &step.comparison));
        PoolTimeline { pool: pool.to_owned(), steps }
    }
}
