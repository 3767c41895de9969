//! One node's updates, drains and reboots, from logs and events.

use std::mem::discriminant;

use super::{Part, Request, course};
use crate::cluster::journal::Record;
use crate::diff::Comparison;
use crate::logs::log::line::Stamp;
use crate::logs::log::step::Step;
use crate::logs::message::Failure;
use crate::logs::message::class::Class;
use crate::model::kind::Kind;
use crate::model::names::RenderName;
use crate::model::object::Objects;
use crate::model::status::NodeStatus;
use crate::update::impact::Impact;

#[derive(Clone, Debug)]
pub enum What {
    Step(Step),
    Failure(Failure),
}

#[derive(Clone, Debug)]
pub struct Happening {
    pub time: Option<Stamp>,
    pub what: What,
    /// How often the busiest log repeats it.
    pub count: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Update {
    pub from: Option<String>,
    /// Nothing says where the node came from, so `from` is the pool's render before `to`.
    pub is_from_assumed: bool,
    /// `None` for what happened outside any update that is known.
    pub to: Option<String>,
    pub happenings: Vec<Happening>,
    /// `None` unless both renders are at hand.
    pub comparison: Option<Comparison>,
    pub impact: Option<Impact>,
    pub is_done: bool,
}

pub struct NodeHistory {
    pub node: String,
    /// The oldest first.
    pub updates: Vec<Update>,
    /// Some log or event tells of the node.
    pub has_records: bool,
}

impl Update {
    /// The daemon, the controller and an event each tell of the same step.
    fn add(&mut self, record: &Record<'_>, what: What) {
        let is_same = |own: &&mut Happening| match (&own.what, &what) {
            (What::Step(own), What::Step(other)) => discriminant(own) == discriminant(other),
            (What::Failure(own), What::Failure(other)) => own.is_like(other),
            _ => false,
        };
        match self.happenings.iter_mut().find(is_same) {
            Some(own) => own.count = own.count.max(record.entry.count),
            None => self.happenings.push(Happening { time: record.first, what, count: record.entry.count }),
        }
    }

    pub fn time(&self) -> Option<Stamp> {
        self.happenings.iter().find_map(|happening| happening.time)
    }
}

fn updates(records: &[Record<'_>]) -> Vec<Update> {
    let mut updates: Vec<Update> = Vec::new();
    for record in records {
        let what = match (record.step(), record.failure()) {
            // These are logged at any start, or in any update.
            (Some(Step::Settled | Step::Validated | Step::Ready), _) | (None, None) => continue,
            (None, Some(failure)) if failure.class == Class::NodeCordoned => continue,
            (None, Some(failure)) => What::Failure(failure),
            (Some(step), _) => What::Step(step.clone()),
        };
        let (from, to) = match record.step() {
            Some(Step::Started { from, to }) => (Some(from), Some(to)),
            Some(Step::Targeted(to) | Step::Reboot(Some(to)) | Step::Done(to)) => (None, Some(to)),
            _ => (None, None),
        };
        let is_late_word = matches!(record.step(), Some(Step::Done(_) | Step::DrainEnded));
        let goes_on = |last: &Update| {
            let is_idle = last.to.is_none() && last.happenings.iter().all(|own| matches!(own.what, What::Failure(_)));
            let is_same = to.is_none_or(|to| last.to.as_ref().is_none_or(|own| own == to));
            is_same && (!last.is_done || is_late_word) && !(is_idle && record.step().is_some())
        };
        if !updates.last().is_some_and(goes_on) {
            let reached = updates.iter().rfind(|update| update.is_done).and_then(|update| update.to.clone());
            updates.push(Update { from: reached, ..Update::default() });
        }
        if let Some(update) = updates.last_mut() {
            (update.from, update.to) = (from.cloned().or(update.from.take()), to.cloned().or(update.to.take()));
            update.is_done |= matches!(record.step(), Some(Step::Done(_)));
            update.add(record, what);
        }
    }
    updates
}

impl Request<'_> {
    /// `None` if nothing knows of the node.
    pub fn of_node(&self, name: &str) -> Option<NodeHistory> {
        let status = self.bundle.objects.named(Kind::Node, name).map(NodeStatus::of);
        let mut records = self.journal.of_node(name).to_vec();
        // A daemon's log that the user names along with a node is that node's.
        let is_own = |record: &&Record<'_>| record.is_named && !record.file.log.is_controllers;
        records.extend(self.journal.unplaced.iter().flatten().filter(is_own));
        records.sort_by_key(|record| record.first.map(|first| first.time));
        if status.is_none() && records.is_empty() {
            return None;
        }
        let mut updates = updates(&records);
        if let Some(status) = status {
            let is_told = updates
                .last()
                .is_some_and(|last| !last.is_done && last.to.as_deref().is_none_or(|to| Some(to) == status.desired));
            if status.is_under_way() && !is_told {
                updates.push(Update::default());
            }
            match updates.last_mut() {
                Some(last) if status.is_under_way() => {
                    (last.from, last.to) = (status.current.map(str::to_owned), status.desired.map(str::to_owned))
                }
                Some(last) => last.is_done |= last.to.is_some() && last.to.as_deref() == status.current,
                None => {}
            }
        }
        updates.iter_mut().for_each(|update| _ = self.add_change(update));
        let nothing = Comparison::default();
        updates.retain(|update| {
            let last = update.happenings.iter().filter_map(|own| own.time).filter(|time| time.has_year).max();
            self.admits(last.map(|last| last.time), update.comparison.as_ref().unwrap_or(&nothing))
        });
        Some(NodeHistory { node: name.to_owned(), updates, has_records: !records.is_empty() })
    }

    /// `None` if a render is not known, or not at hand.
    fn add_change(&self, update: &mut Update) -> Option<()> {
        let to = update.to.as_deref()?;
        let pool = RenderName::parse(to)?.pool;
        if update.from.is_none() {
            let mut course = course::of_pool(self.bundle, self.journal, pool);
            let time = update.time().map(|stamp| stamp.time);
            course.retain(|(render, part)| {
                *part != Part::NeverRun && time.is_none_or(|time| render.created() <= Some(time))
            });
            let before = course.iter().rposition(|(render, _)| render.name() == to)?.checked_sub(1)?;
            (update.from, update.is_from_assumed) = (Some(course[before].0.name().to_owned()), true);
        }
        let render = |name: &str| self.bundle.configs().find(|config| config.name() == name);
        let (old, new) = (render(update.from.as_deref()?)?, render(to)?);
        let (comparison, impact) = self.change(pool, &self.side(old), new, &self.side(new));
        (update.comparison, update.impact) = (Some(comparison), impact);
        Some(())
    }
}
