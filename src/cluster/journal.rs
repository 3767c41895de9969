//! What all logs and events say of each node, and which of their errors still stand.

use std::collections::HashMap;

use jiff::SignedDuration;

use super::clock::Clock;
use crate::input::bundle::Bundle;
use crate::input::reports::Reports;
use crate::logs::log::line::Stamp;
use crate::logs::log::step::Step;
use crate::logs::log::{Entry, Said};
use crate::logs::message::class::Class;
use crate::logs::message::{Failure, Speaker};
use crate::model::object::Origin;

/// The controller and the operator try again within this, so an error that they last logged earlier has passed.
const LONGEST_RETRY: SignedDuration = SignedDuration::from_mins(15);

#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub entry: &'a Entry,
    pub file: &'a Reports,
    pub is_named: bool,
    pub first: Option<Stamp>,
    pub last: Option<Stamp>,
}

impl Record<'_> {
    pub fn origin(&self) -> Origin {
        Origin { file: self.file.origin.clone(), line: self.entry.line.try_into().unwrap_or(0) }
    }

    pub fn step(&self) -> Option<&Step> {
        if let Said::Step(step) = &self.entry.said { Some(step) } else { None }
    }

    /// `None` for a step, and for an error of no class, unless the daemon gave up over it.
    pub fn failure(&self) -> Option<Failure> {
        match &self.entry.said {
            Said::Step(_) => None,
            Said::Verdict(text) => Some(Failure::of(text, Speaker::Node)),
            Said::Error(text) => {
                Some(Failure::of(text, Speaker::Unknown)).filter(|own| own.class != Class::Unclassified)
            }
        }
    }

    /// By their last repeats. Events come in no order, and so have only their times.
    pub fn is_after(&self, other: &Self) -> bool {
        if std::ptr::eq(self.file, other.file) && self.file.log.lines > 0 {
            self.entry.line > other.entry.line
        } else {
            self.last.zip(other.last).is_some_and(|(own, other)| own.time > other.time)
        }
    }

    /// The controller's lines on evictions name no node, and go on for as long as any drain is blocked.
    fn is_before_end_of_drain(&self) -> bool {
        let is_later_end = |other: &Entry| other.line > self.entry.line && other.said == Said::Step(Step::DrainEnded);
        self.entry.node.is_none() && self.file.log.is_controllers && self.file.log.entries.iter().any(is_later_end)
    }

    /// Whether its log goes on for long without it, although its writer would have tried again.
    fn has_lapsed(&self) -> bool {
        let end = self.file.log.end.map(|end| end.near(self.last.map(|last| last.time).filter(|_| !end.has_year)));
        let silence = end.zip(self.last).map(|(end, last)| end.time.duration_since(last.time));
        !self.file.log.has_verdicts() && silence.is_some_and(|silence| silence > LONGEST_RETRY)
    }
}

pub struct Journal<'a> {
    nodes: HashMap<&'a str, Vec<Record<'a>>>,
    /// For each file, the entries that no node is known for.
    pub unplaced: Vec<Vec<Record<'a>>>,
    daemon_pods: HashMap<&'a str, &'a str>,
}

impl<'a> Journal<'a> {
    pub fn of(bundle: &'a Bundle, clock: Clock) -> Self {
        let pods = bundle.reports.iter().flat_map(|(reports, _)| &reports.pods);
        let pods = pods.filter(|pod| {
            pod.labels.get("k8s-app").text() == "machine-config-daemon"
                || pod.name.starts_with("machine-config-daemon-")
        });
        let mut nodes_of_pods: HashMap<&str, &str> = pods.map(|pod| (pod.name.as_str(), pod.node.as_str())).collect();
        let daemon_pods = nodes_of_pods.iter().map(|(pod, node)| (*node, *pod)).collect();
        for (file, _) in &bundle.reports {
            if let (Some(pod), Some(node)) = (&file.pod, &file.log.node) {
                nodes_of_pods.entry(pod).or_insert(node);
            }
        }
        let mut journal = Self { nodes: HashMap::new(), unplaced: Vec::new(), daemon_pods };
        for (file, is_named) in &bundle.reports {
            let of_pod = file.pod.as_deref().and_then(|pod| nodes_of_pods.get(pod).copied());
            let mut unplaced = Vec::new();
            for entry in &file.log.entries {
                let [first, last] = [entry.first, entry.last].map(|stamp| stamp.map(|stamp| stamp.near(clock.now)));
                let record = Record { entry, file, is_named: *is_named, first, last };
                match entry.node.as_deref().or(of_pod).or(file.log.node.as_deref()) {
                    Some(node) => journal.nodes.entry(node).or_default().push(record),
                    None => unplaced.push(record),
                }
            }
            journal.unplaced.extend((!unplaced.is_empty()).then_some(unplaced));
        }
        journal
            .nodes
            .values_mut()
            .for_each(|records| records.sort_by_key(|record| record.first.map(|first| first.time)));
        journal
    }

    /// The oldest first.
    pub fn of_node(&self, node: &str) -> &[Record<'a>] {
        self.nodes.get(node).map_or(&[], Vec::as_slice)
    }

    pub fn node_names(&self) -> Vec<&'a str> {
        let mut names: Vec<&str> = self.nodes.keys().copied().collect();
        names.sort_unstable();
        names
    }

    pub fn daemon_pod(&self, node: &str) -> Option<&'a str> {
        self.daemon_pods.get(node).copied()
    }
}

/// Whether a node that gets to `step` is past an error of `class`.
fn overcomes(step: &Step, class: Class) -> bool {
    let is_of_validation =
        class.is_drift() || matches!(class, Class::OsImageMismatch | Class::KargsMissing | Class::FinalizeFailed);
    match step {
        Step::Done(_) | Step::Settled => true,
        Step::DrainEnded | Step::NoDrain | Step::OsUpdate => class.is_drain() || class == Class::Irreconcilable,
        Step::Validated => is_of_validation,
        Step::Reboot(_) | Step::NoReboot => class != Class::RebootFailed,
        Step::Ready => matches!(class, Class::NodeNotReady | Class::NodeCordoned),
        Step::Targeted(_) | Step::Started { .. } | Step::DrainBegun => false,
    }
}

/// The errors among one node's records that no later step has overcome, the oldest first.
pub fn standing_errors<'a>(records: &[Record<'a>]) -> Vec<(Record<'a>, Failure)> {
    let steps: Vec<(&Record<'_>, &Step)> = records.iter().filter_map(|record| Some((record, record.step()?))).collect();
    let standing = |record: &Record<'a>| {
        let later = || steps.iter().filter(|(own, _)| own.is_after(record)).map(|(_, step)| *step);
        // Classing a message costs more than these tests.
        if record.step().is_some() || later().any(Step::is_final) {
            return None;
        }
        let failure = record.failure()?;
        // The controller says once that a node is down.
        let has_passed = later().any(|step| overcomes(step, failure.class))
            || failure.class.is_drain() && record.is_before_end_of_drain()
            || failure.class != Class::NodeNotReady && record.has_lapsed();
        (!has_passed).then_some((*record, failure))
    };
    records.iter().filter_map(standing).collect()
}
