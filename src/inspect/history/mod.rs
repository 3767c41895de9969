//! A pool's renders in the order in which its nodes got them, with what each changed.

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

/// One render on a pool's timeline.
#[derive(Clone, Debug)]
pub struct Moment {
    pub name: String,
    pub created: Option<Timestamp>,
    pub release: Option<String>,
    /// The nodes that run it.
    pub nodes: usize,
    pub is_target: bool,
    /// Only a node or the bootstrap host has it.
    pub is_copy: bool,
    pub part: Part,
}

impl Moment {
    /// When the pool turned to it.
    pub fn time(&self) -> Option<Timestamp> {
        if let Part::Rollback(time) = self.part { time } else { self.created }
    }
}

#[derive(Clone, Debug)]
pub struct Step {
    pub moment: Moment,
    /// From the render before; empty for the first.
    pub comparison: Comparison,
    pub impact: Option<Impact>,
}

#[derive(Clone, Debug)]
pub struct PoolHistory {
    pub pool: String,
    pub steps: Vec<Step>,
}

pub fn pools_with_renders(bundle: &Bundle) -> Vec<&str> {
    let mut pools = distinct(bundle.configs().filter_map(|config| Some(config.render_name()?.pool)));
    pools.sort_unstable();
    pools
}

/// One object for each name, the oldest first. Of two made in one second, the pool's target is the later.
pub fn renders_in_order<'a>(bundle: &'a Bundle, pool: &str) -> Vec<&'a Object> {
    let target = pools::target_of(&bundle.objects, pool);
    let mut renders: Vec<&Object> = Vec::new();
    for render in bundle.configs().filter(|config| config.render_name().is_some_and(|name| name.pool == pool)) {
        let file_count = |config: &Object| config.spec().at("config.storage.files").items().len();
        match renders.iter_mut().find(|other| other.name() == render.name()) {
            // A node holds a stub beside the whole.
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

/// What `history` reads.
pub struct Request<'a> {
    pub bundle: &'a Bundle,
    pub detected: Option<&'a Detected>,
    pub journal: &'a Journal<'a>,
    pub options: Options,
    /// Leaves out what happened before this.
    pub since: Option<Timestamp>,
    /// Leaves out the changes that it does not admit, and the steps that have no other.
    pub filter: &'a Filter,
}

impl Request<'_> {
    fn side(&self, render: &Object) -> Side {
        Side::of(render, self.detected.map_or(Naming::Any, |detected| Naming::Likely(detected.release())))
    }

    /// The changes from `old` to `render`, whose side is `new`, and what they do to a node.
    fn change(&self, pool: &str, old: &Side, render: &Object, new: &Side) -> (Comparison, Option<Impact>) {
        let (objects, release) = (&self.bundle.objects, self.detected.map(Detected::release));
        let mut comparison = diff::compare(old, new, self.options);
        let provenance = pools::provenance_of(objects, pool, Some(render), release.unwrap_or(Release::NEWEST));
        attribute::attribute(&mut comparison.changes, &provenance, &old.spec, &new.spec);
        let given = self.detected.filter(|detected| detected.is_given).map(Detected::release);
        let own_release = given.or(annotated_release(render).map(|version| version.release)).or(release);
        let comparable = own_release.filter(|_| comparison.unknown.is_empty());
        let impact = comparable.map(|release| Impact::on_pool(&old.spec, &new.spec, release, objects, pool));
        comparison.retain(self.filter);
        (comparison, impact)
    }

    fn admits(&self, time: Option<Timestamp>, comparison: &Comparison) -> bool {
        let is_recent = self.since.zip(time).is_none_or(|(since, time)| time >= since);
        is_recent && (self.filter.is_empty() || !comparison.changes.is_empty() || !comparison.unknown.is_empty())
    }

    pub fn of_pool(&self, pool: &str) -> PoolHistory {
        let mut steps: Vec<Step> = Vec::new();
        let (mut previous, mut last_run): (Option<Side>, Option<Side>) = (None, None);
        for (render, part) in course::of_pool(self.bundle, self.journal, pool) {
            let side = self.side(render);
            let mut step =
                Step { moment: moment(self.bundle, pool, render), comparison: Comparison::default(), impact: None };
            step.moment.part = part;
            let is_of_start = matches!(part, Part::NeverRun | Part::FirstRun);
            if let Some(old) = if is_of_start { &previous } else { &last_run } {
                (step.comparison, step.impact) = self.change(pool, old, render, &side);
                step.impact.take_if(|_| is_of_start);
            }
            if matches!(part, Part::Rollback(_)) {
                // The nodes are where the last step has left them.
                let earlier = steps.iter_mut().filter(|other| other.moment.name == render.name());
                earlier.for_each(|other| (other.moment.nodes, other.moment.is_target) = (0, false));
            }
            steps.push(step);
            if part != Part::NeverRun {
                last_run = Some(side.clone());
            }
            previous = Some(side);
        }
        steps.retain(|step| self.admits(step.moment.time(), &step.comparison));
        PoolHistory { pool: pool.to_owned(), steps }
    }
}
