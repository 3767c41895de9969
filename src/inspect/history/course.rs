//! The way that a pool has taken through its renders. That is not the order in which they were made: a starting
//! controller makes some that no node runs, and a withdrawn change leads back to an old one.

use jiff::{SignedDuration, Timestamp};

use super::renders_in_order;
use crate::cluster::journal::{Journal, Record};
use crate::cluster::pools;
use crate::input::bundle::Bundle;
use crate::logs::log::step::Step;
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects, Standing};
use crate::model::pool::Pool;
use crate::model::status::{self, NodeStatus};

/// A starting controller renders again each time that one of its generators has run, a few seconds apart.
const START_UP_GAP: SignedDuration = SignedDuration::from_mins(2);
/// From the creation of a pool at bootstrap until its controller runs.
const INSTALL_TIME: SignedDuration = SignedDuration::from_mins(45);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Ordinary,
    /// Made at start-up, and replaced before any node got it.
    NeverRun,
    /// Of several made at start-up, the one that the nodes began with.
    FirstRun,
    /// The pool went back to it, at this time if that is known.
    Rollback(Option<Timestamp>),
}

/// A move of some node that logs or events tell of.
struct Move<'a> {
    from: Option<&'a str>,
    to: &'a str,
    time: Option<Timestamp>,
}

fn moves<'a>(journal: &'a Journal<'_>) -> Vec<Move<'a>> {
    let records = journal.node_names().into_iter().flat_map(|node| journal.of_node(node));
    let records = records.chain(journal.unplaced.iter().flatten());
    let of_record = |record: &'a Record<'_>| {
        let (from, to) = match record.step()? {
            Step::Started { from, to } => (Some(from.as_str()), to),
            Step::Targeted(to) | Step::Reboot(Some(to)) => (None, to),
            _ => return None,
        };
        Some(Move { from, to, time: record.first.filter(|first| first.has_year).map(|first| first.time) })
    };
    records.filter_map(of_record).collect()
}

pub(super) fn of_pool<'a>(bundle: &'a Bundle, journal: &Journal<'_>, pool: &str) -> Vec<(&'a Object, Part)> {
    let moves = moves(journal);
    let mut made: Vec<(&Object, Part)> =
        renders_in_order(bundle, pool).into_iter().map(|render| (render, Part::Ordinary)).collect();
    mark_start_up(bundle, pool, &moves, &mut made);

    let mut course: Vec<(&Object, Part)> = Vec::new();
    let go_back = |course: &mut Vec<(&'a Object, Part)>, name: &str, fallback: Option<Timestamp>| {
        let is_run =
            |(render, part): &&(&Object, Part)| *part != Part::NeverRun && render.standing != Standing::HostCopy;
        let last = course.iter().rfind(is_run).map(|(render, _)| *render).filter(|last| last.name() != name);
        let old = course.iter().find(|(render, _)| render.name() == name).map(|(render, _)| *render);
        if let (Some(last), Some(old)) = (last, old.filter(|old| old.created().is_some())) {
            let times = moves.iter().filter(|own| own.to == name).map(|own| own.time).chain([fallback]);
            course.push((old, Part::Rollback(times.flatten().filter(|time| Some(*time) > last.created()).min())));
        }
    };
    for (render, part) in made {
        // Had the pool not gone back, some node would have come here from the render before.
        let mut origins = moves.iter().filter(|own| own.to == render.name()).filter_map(|own| own.from);
        let was_entered = |(last, _): &(&Object, Part)| moves.iter().any(|own| own.from == Some(last.name()));
        if let Some(origin) = origins.next().filter(|first| origins.all(|other| other == *first))
            && course.last().is_some_and(was_entered)
        {
            go_back(&mut course, origin, None);
        }
        course.push((render, part));
    }
    if let Some(target) = pools::target_of(&bundle.objects, pool) {
        let updating = bundle.objects.named(Kind::Pool, pool).and_then(|pool| status::condition(pool, "Updating"));
        go_back(&mut course, target, updating.and_then(|condition| condition.since()));
    }
    course
}

fn mark_start_up(bundle: &Bundle, pool: &str, moves: &[Move<'_>], renders: &mut [(&Object, Part)]) {
    let objects = &bundle.objects;
    let pool = objects.named(Kind::Pool, pool);
    let born = pool.or(objects.last_of(Kind::ClusterVersion)).and_then(Object::created);
    let mut stored: Vec<&mut (&Object, Part)> =
        renders.iter_mut().filter(|(render, _)| render.standing != Standing::HostCopy).collect();
    let (mut last, mut gap) = (born, INSTALL_TIME);
    let follows_closely = |(render, _): &(&Object, Part)| {
        let is_close = render.created().zip(last).is_some_and(|(own, last)| own.duration_since(last).abs() <= gap);
        (last, gap) = (render.created(), START_UP_GAP);
        is_close
    };
    let length = stored.iter().map(|entry| &**entry).map(follows_closely).take_while(|is_close| *is_close).count();
    let burst = &mut stored[..length];
    let is_run = |name: &str| {
        objects.of_kind(Kind::Node).any(|node| NodeStatus::of(node).configs().any(|own| own == name))
            || pool.is_some_and(|pool| {
                Pool::target_of(pool) == Some(name) || pool.status().at("configuration.name").text() == name
            })
            || moves.iter().any(|own| own.to == name || own.from == Some(name))
    };
    let Some(first_run) = burst.iter().position(|(render, _)| is_run(render.name())).or(length.checked_sub(1)) else {
        return;
    };
    for (index, (render, part)) in burst.iter_mut().map(|entry| &mut **entry).enumerate().filter(|_| length > 1) {
        if index == first_run {
            *part = Part::FirstRun;
        } else if !is_run(render.name()) {
            *part = Part::NeverRun;
        }
    }
}
