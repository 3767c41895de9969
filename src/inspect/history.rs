//! A pool's renders in order, with what each changed.

use jiff::Timestamp;

use crate::cluster::pools;
use crate::cluster::release::Detected;
use crate::diff::impact::Impact;
use crate::diff::side::Side;
use crate::diff::{self, Comparison, Options, attribute};
use crate::input::bundle::Bundle;
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects, Standing};
use crate::model::release::Release;
use crate::model::status::NodeStatus;
use crate::model::words::distinct;
use crate::render::identify::{Naming, annotated_release};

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
    }
}

pub fn history(bundle: &Bundle, pool: &str, detected: Option<&Detected>, options: Options) -> PoolHistory {
    let release = detected.map(Detected::release);
    let (mut steps, mut previous): (Vec<Step>, Option<Side>) = (Vec::new(), None);
    for render in renders_in_order(bundle, pool) {
        let side = Side::of(render, release.map_or(Naming::Any, Naming::Likely));
        let mut step = Step { moment: moment(bundle, pool, render), comparison: Comparison::default(), impact: None };
        if let Some(old) = &previous {
            step.comparison = diff::compare(old, &side, options);
            let provenance =
                pools::provenance_of(&bundle.objects, pool, Some(render), release.unwrap_or(Release::NEWEST));
            attribute::attribute(&mut step.comparison.changes, &provenance, &old.spec, &side.spec);
            let given = detected.filter(|detected| detected.is_given).map(Detected::release);
            let own_release = given.or(annotated_release(render).map(|version| version.release)).or(release);
            let comparable = own_release.filter(|_| step.comparison.unknown.is_empty());
            step.impact = comparable.map(|release| Impact::of(&old.spec, &side.spec, release, &bundle.objects));
        }
        steps.push(step);
        previous = Some(side);
    }
    PoolHistory { pool: pool.to_owned(), steps }
}
