//! This file works out the order in which a pool rolled its renders out. That is not the order in which they were made:
//! a starting controller makes some renders that no node ever runs, and withdrawing a change leads back to an old one.

use jiff::{SignedDuration, Timestamp};

use super::renders_by_creation;
use crate::cluster::journal::{JournalRecord, NodeJournal};
use crate::cluster::pools;
use crate::input::bundle::InputBundle;
use crate::logs::log::step::UpdateStep;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup, ObjectSource};
use crate::model::pool::Pool;
use crate::model::status::{self, NodeStatus};

/// A starting controller renders again each time that one of its generators has run, a few seconds apart.
const START_UP_GAP: SignedDuration = SignedDuration::from_mins(2);
/// The longest time from the creation of a pool at bootstrap until the cluster's controller first renders it.
const INSTALL_TIME: SignedDuration = SignedDuration::from_mins(45);

/// The part that a render has played in its pool's history.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RenderRole {
    /// The pool rolled the render out in the usual way.
    Ordinary,
    /// The controller made the render as it started, and replaced it before any node got it.
    NeverRun,
    /// The controller made several renders as it started, and the nodes began with this one.
    FirstRun,
    /// The pool went back to this earlier render, at the given time if that is known.
    Rollback(Option<Timestamp>),
}

/// One place in the rollout order. A render that the pool went back to has several.
#[derive(Clone, Copy)]
pub(super) struct RolloutEntry<'a> {
    pub render: &'a KubeObject,
    pub role: RenderRole,
}

impl RolloutEntry<'_> {
    /// Whether the cluster holds the render, as opposed to only a node or the bootstrap host.
    fn is_in_cluster(&self) -> bool {
        self.render.source != ObjectSource::HostCopy
    }
}

/// A node's update to a render, as a log or an event tells of it.
struct LoggedUpdate<'a> {
    from: Option<&'a str>,
    to: &'a str,
    time: Option<Timestamp>,
}

impl<'a> LoggedUpdate<'a> {
    fn from_record(record: &'a JournalRecord<'_>) -> Option<Self> {
        let time = record.dated_time();
        match record.step()? {
            UpdateStep::Started { from, to } => Some(Self { from: Some(from), to, time }),
            UpdateStep::Targeted(to) | UpdateStep::Reboot(Some(to)) | UpdateStep::Joined(to) => {
                Some(Self { from: None, to, time })
            }
            _ => None,
        }
    }
}

fn logged_updates<'a>(journal: &'a NodeJournal<'_>) -> Vec<LoggedUpdate<'a>> {
    let records = journal.node_names().into_iter().flat_map(|node| journal.node_records(node));
    records.chain(journal.unplaced.iter().flatten()).filter_map(LoggedUpdate::from_record).collect()
}

/// The pool's renders in the order in which it rolled them out, with an extra entry for each rollback.
pub(super) fn rollout_entries<'a>(
    bundle: &'a InputBundle,
    journal: &NodeJournal<'_>,
    pool: &str,
) -> Vec<RolloutEntry<'a>> {
    let updates = logged_updates(journal);
    let mut by_creation: Vec<RolloutEntry<'_>> = renders_by_creation(bundle, pool)
        .into_iter()
        .map(|render| RolloutEntry { render, role: RenderRole::Ordinary })
        .collect();
    mark_start_up(bundle, pool, &updates, &mut by_creation);

    let mut order: Vec<RolloutEntry<'_>> = Vec::new();
    for entry in by_creation {
        // If nodes left the previous render, but all came to this one from an older render, the pool went back to
        // that one in between.
        let was_previous_left = order
            .last()
            .is_some_and(|previous| updates.iter().any(|update| update.from == Some(previous.render.name())));
        if was_previous_left
            && let Some(origin) = sole_origin(&updates, entry.render.name())
            && let Some(rollback) = rollback_to(origin, &order, &updates, None)
        {
            order.push(rollback);
        }
        order.push(entry);
    }
    if let Some(target) = pools::target_render_name(&bundle.objects, pool) {
        let updating =
            bundle.objects.find_named(ObjectKind::Pool, pool).and_then(|pool| status::find_condition(pool, "Updating"));
        let last_transition = updating.and_then(|condition| condition.since());
        if let Some(rollback) = rollback_to(target, &order, &updates, last_transition) {
            order.push(rollback);
        }
    }
    order
}

/// The render from which every logged update to `render` started, if they agree on one.
fn sole_origin<'a>(updates: &[LoggedUpdate<'a>], render: &str) -> Option<&'a str> {
    let mut origins = updates.iter().filter(|update| update.to == render).filter_map(|update| update.from);
    let first = origins.next()?;
    origins.all(|other| other == first).then_some(first)
}

/// The entry for going back to the render `name` at the end of `order`. Returns `None` if the pool is on that render
/// already, or never had it. `time_hint` is a possible time of the rollback, beside those in `updates`.
fn rollback_to<'a>(
    name: &str,
    order: &[RolloutEntry<'a>],
    updates: &[LoggedUpdate<'_>],
    time_hint: Option<Timestamp>,
) -> Option<RolloutEntry<'a>> {
    let last_run = order.iter().rfind(|entry| entry.role != RenderRole::NeverRun && entry.is_in_cluster())?.render;
    let render = order.iter().find(|entry| entry.render.name() == name)?.render;
    if last_run.name() == name || render.creation_time().is_none() {
        return None;
    }
    let times = updates.iter().filter(|update| update.to == name).filter_map(|update| update.time).chain(time_hint);
    let time = times.filter(|time| Some(*time) > last_run.creation_time()).min();
    Some(RolloutEntry { render, role: RenderRole::Rollback(time) })
}

/// Sets the roles of the renders that the controller made in quick succession when the cluster was installed.
fn mark_start_up(bundle: &InputBundle, pool: &str, updates: &[LoggedUpdate<'_>], entries: &mut [RolloutEntry<'_>]) {
    let objects = &bundle.objects;
    let pool = objects.find_named(ObjectKind::Pool, pool);
    let mut previous_time =
        pool.or(objects.last_with_kind(ObjectKind::ClusterVersion)).and_then(KubeObject::creation_time);
    let mut burst: Vec<&mut RolloutEntry<'_>> = Vec::new();
    for entry in entries.iter_mut().filter(|entry| entry.is_in_cluster()) {
        let Some((created, previous)) = entry.render.creation_time().zip(previous_time) else { break };
        let longest_gap = if burst.is_empty() { INSTALL_TIME } else { START_UP_GAP };
        if created.duration_since(previous).abs() > longest_gap {
            break;
        }
        previous_time = Some(created);
        burst.push(entry);
    }
    if burst.len() < 2 {
        return;
    }
    let is_run = |entry: &RolloutEntry<'_>| was_rolled_out(entry.render.name(), objects, pool, updates);
    // With no sign of any of them, the nodes began with the last.
    let first_run = burst.iter().position(|entry| is_run(entry)).unwrap_or(burst.len() - 1);
    for (index, entry) in burst.into_iter().enumerate() {
        if index == first_run {
            entry.role = RenderRole::FirstRun;
        } else if !is_run(entry) {
            entry.role = RenderRole::NeverRun;
        }
    }
}

/// Whether a node, the pool or a log shows that `render` was handed to nodes.
fn was_rolled_out(
    render: &str,
    objects: &[KubeObject],
    pool: Option<&KubeObject>,
    updates: &[LoggedUpdate<'_>],
) -> bool {
    let names_render = |pool: &KubeObject| {
        Pool::target_render_name(pool) == Some(render) || pool.status().at("configuration.name").text() == render
    };
    objects.with_kind(ObjectKind::Node).any(|node| NodeStatus::from_node(node).configs().any(|name| name == render))
        || pool.is_some_and(names_render)
        || updates.iter().any(|update| update.to == render || update.from == Some(render))
}
