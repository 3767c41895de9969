//! This module does the work of `mclens history`: it lists a pool's renders in the order in which its nodes got them,
//! or one node's updates, with what each changed.
//!
//! A [`HistoryRequest`] holds the inputs and the filters. For a pool it gives a [`PoolTimeline`], in which each
//! [`TimelineStep`] is a [`TimelineRender`] with its changes; `rollout_order` works out their order. For a node, `node`
//! builds the history from logs and events.

mod course;
pub mod node;

use jiff::Timestamp;

pub use course::Part;

use crate::cluster::journal::Journal;
use crate::cluster::pools;
use crate::cluster::release::Detected;
use crate::diff::filter::Filter;
use crate::diff::side::Side;
use crate::diff::{self, Comparison, Options, attribute};
use crate::input::bundle::Bundle;
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects, Standing};
use crate::model::release::Release;
use crate::model::status::NodeStatus;
use crate::model::words::distinct;
use crate::render::identify::{Naming, annotated_release};
use crate::update::impact::Impact;

/// One render on a pool's timeline, with the facts that a report shows about it.
#[derive(Clone, Debug)]
pub struct Moment {
    pub name: String,
    pub created: Option<Timestamp>,
    /// The OpenShift version in the render's annotations.
    pub release: Option<String>,
    /// How many nodes run the render.
    pub nodes: usize,
    /// The pool is rolling this render out, or has done so last.
    pub is_target: bool,
    /// Only a node or the bootstrap host has the render, and the cluster does not.
    pub is_copy: bool,
    pub part: Part,
}

impl Moment {
    /// When the pool turned to the render: the time of the rollback, or else of its creation.
    pub fn time(&self) -> Option<Timestamp> {
        if let Part::Rollback(time) = self.part { time } else { self.created }
    }
}

/// One step of a pool's history: a render, and what moving to it changed.
#[derive(Clone, Debug)]
pub struct Step {
    pub moment: Moment,
    /// The changes from the render before. There are none for the first step.
    pub comparison: Comparison,
    /// What those changes do to a node, if that can be told and nodes went through them.
    pub impact: Option<Impact>,
}

/// The steps that one pool has taken, the oldest first.
#[derive(Clone, Debug)]
pub struct PoolHistory {
    pub pool: String,
    pub steps: Vec<Step>,
}

/// The sorted names of the pools of which the inputs hold a render.
pub fn pools_with_renders(bundle: &Bundle) -> Vec<&str> {
    let mut pools = distinct(bundle.configs().filter_map(|config| Some(config.render_name()?.pool)));
    pools.sort_unstable();
    pools
}

/// The pool's renders in the order of their creation, with one object for each name. A copy from a host that has no
/// creation time comes first. Of two renders made in the same second, the pool's target comes later.
pub fn renders_in_order<'a>(bundle: &'a Bundle, pool: &str) -> Vec<&'a Object> {
    let target = pools::target_of(&bundle.objects, pool);
    let mut renders: Vec<&Object> = Vec::new();
    for render in bundle.configs().filter(|config| config.render_name().is_some_and(|name| name.pool == pool)) {
        let file_count = |config: &Object| config.spec().at("config.storage.files").items().len();
        match renders.iter_mut().find(|other| other.name() == render.name()) {
            // A node keeps a stub without files beside the full render, and the full one is wanted.
            Some(other) if other.standing == Standing::HostCopy && file_count(other) == 0 => *other = render,
            Some(_) => {}
            None => renders.push(render),
        }
    }
    renders.sort_by_cached_key(|render| {
        let is_unstored_copy = render.standing == Standing::HostCopy && render.created().is_none();
        (
            !is_unstored_copy,
            render.created().unwrap_or(Timestamp::MAX),
            Some(render.name()) == target,
            render.revision(),
        )
    });
    renders
}

/// Gathers the facts about `render` for the timeline of `pool`.
pub fn moment(bundle: &Bundle, pool: &str, render: &Object) -> Moment {
    Moment {
        name: render.name().to_owned(),
        created: render.created(),
        release: annotated_release(render).map(|version| version.text),
        nodes: bundle
            .objects
            .of_kind(Kind::Node)
            .filter(|node| NodeStatus::of(node).current == Some(render.name()))
            .count(),
        is_target: pools::target_of(&bundle.objects, pool) == Some(render.name()),
        is_copy: render.standing == Standing::HostCopy,
        part: Part::Ordinary,
    }
}

/// The inputs and filters of a history.
pub struct Request<'a> {
    pub bundle: &'a Bundle,
    pub detected: Option<&'a Detected>,
    pub journal: &'a Journal<'a>,
    pub options: Options,
    /// What happened before this time is left out.
    pub since: Option<Timestamp>,
    /// Changes that the filter does not admit are left out, and so are steps that have no other change.
    pub filter: &'a Filter,
}

impl Request<'_> {
    /// Prepares `render` as one side of a comparison.
    fn side(&self, render: &Object) -> Side {
        Side::of(render, self.detected.map_or(Naming::Any, |detected| Naming::Likely(detected.release())))
    }

    /// Compares `old` with `new`, which is the side made from `render`. Returns the changes that pass the filter, and
    /// what all the changes do to a node if that can be told.
    fn change(&self, pool: &str, old: &Side, render: &Object, new: &Side) -> (Comparison, Option<Impact>) {
        let objects = &self.bundle.objects;
        let release = self.detected.map(Detected::release);
        let mut comparison = diff::compare(old, new, self.options);
        let provenance = pools::provenance_of(objects, pool, Some(render), release.unwrap_or(Release::NEWEST));
        attribute::attribute(&mut comparison.changes, &provenance, &old.spec, &new.spec);
        let given = self.detected.filter(|detected| detected.is_given).map(Detected::release);
        let own_release = given.or(annotated_release(render).map(|version| version.release)).or(release);
        let impact = match own_release {
            Some(release) if comparison.unknown.is_empty() => {
                Some(Impact::on_pool(&old.spec, &new.spec, release, objects, pool))
            }
            _ => None,
        };
        comparison.retain(self.filter);
        (comparison, impact)
    }

    /// Whether a step at `time` with these changes passes `since` and `filter`.
    fn admits(&self, time: Option<Timestamp>, comparison: &Comparison) -> bool {
        let is_recent = self.since.zip(time).is_none_or(|(since, time)| time >= since);
        let may_have_changes = !comparison.changes.is_empty() || !comparison.unknown.is_empty();
        let passes_filter = self.filter.is_empty() || may_have_changes;
        is_recent && passes_filter
    }

    /// Returns the history of the pool with this name.
    pub fn of_pool(&self, pool: &str) -> PoolHistory {
        let mut steps: Vec<Step> = Vec::new();
        let mut previous: Option<Side> = None;
        let mut last_run: Option<Side> = None;
        for course::RolloutEntry { render, role } in course::of_pool(self.bundle, self.journal, pool) {
            let side = self.side(render);
            // No node went from one start-up render to the next, so those steps have changes but no impact.
            let is_start_up = matches!(role, Part::NeverRun | Part::FirstRun);
            let baseline = if is_start_up { &previous } else { &last_run };
            let (comparison, impact) = match baseline {
                Some(old) => self.change(pool, old, render, &side),
                None => (Comparison::default(), None),
            };
            if matches!(role, Part::Rollback(_)) {
                // A render that appears twice shows its nodes only at its latest step.
                for earlier in steps.iter_mut().filter(|step| step.moment.name == render.name()) {
                    earlier.moment.nodes = 0;
                    earlier.moment.is_target = false;
                }
            }
            steps.push(Step {
                moment: Moment { part: role, ..moment(self.bundle, pool, render) },
                comparison,
                impact: if is_start_up { None } else { impact },
            });
            if role != Part::NeverRun {
                last_run = Some(side.clone());
            }
            previous = Some(side);
        }
        steps.retain(|step| self.admits(step.moment.time(), &step.comparison));
        PoolHistory { pool: pool.to_owned(), steps }
    }
}
