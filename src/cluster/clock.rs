//! A dump may be read weeks after it was gathered, so ages are never measured against this machine's clock.
//! [`InputClock`] gives the time at which the inputs show the cluster instead.

use jiff::{SignedDuration, Timestamp};

use crate::input::bundle::InputBundle;
use crate::model::object::KubeObject;
use crate::model::status::{self, NodeStatus};

/// The present as the inputs show it, against which ages are measured.
#[derive(Clone, Copy, Debug, Default)]
pub struct InputClock {
    /// The newest time in the inputs.
    pub now: Option<Timestamp>,
    /// The inputs have a time that kept advancing until they were gathered: a heartbeat, the end of a log, or a stamp
    /// of the gatherer. Without one, `now` is only the time of the last change.
    has_running_time: bool,
}

/// The newest time in the inputs, which is the best guess at when they were gathered.
pub fn newest_time(bundle: &InputBundle) -> Option<Timestamp> {
    InputClock::from_bundle(bundle).now
}

impl InputClock {
    pub fn from_bundle(bundle: &InputBundle) -> Self {
        let mut running_time = bundle.objects.iter().filter_map(last_heartbeat).max();
        for (reports, _) in &bundle.reports {
            let log_end = reports.log.end.filter(|end| end.has_year).map(|end| end.time);
            running_time = running_time.max(reports.observed_at).max(log_end);
        }
        let newest_change = bundle.objects.iter().filter_map(last_change).max();
        Self { now: newest_change.max(running_time), has_running_time: running_time.is_some() }
    }

    /// The time from `since` to the present. Returns `None` if the inputs cannot tell: if `since` is their last change
    /// and nothing in them kept time, any amount of time may have passed.
    pub fn age(self, since: Option<Timestamp>) -> Option<SignedDuration> {
        let age = self.now?.duration_since(since?);
        (self.has_running_time || age.is_positive()).then_some(age.max(SignedDuration::ZERO))
    }

    /// Whether `since` is known to be more than `minutes` ago.
    pub fn is_older_than(self, since: Option<Timestamp>, minutes: i64) -> bool {
        self.age(since).is_some_and(|age| age > SignedDuration::from_mins(minutes))
    }

    /// Whether `since` is known to be at most `minutes` ago. For an unknown age, this and `is_older` are both false.
    pub fn is_within(self, since: Option<Timestamp>, minutes: i64) -> bool {
        self.age(since).is_some_and(|age| age <= SignedDuration::from_mins(minutes))
    }
}

/// When the object was created, was cordoned, or last had a condition change, whichever is latest.
fn last_change(object: &KubeObject) -> Option<Timestamp> {
    let last_transition = status::conditions(object).filter_map(|condition| condition.since()).max();
    last_transition.max(object.creation_time()).max(NodeStatus::from_node(object).cordoned_since)
}

/// The time of a node's last heartbeat. Returns `None` for a node that is unreachable, whose heartbeat has stopped.
fn last_heartbeat(node: &KubeObject) -> Option<Timestamp> {
    let mut conditions = node.status().get("conditions").items().iter();
    let ready = conditions
        .find(|condition| condition.get("type").text() == "Ready" && condition.get("status").text() != "Unknown")?;
    ready.get("lastHeartbeatTime").text().parse().ok()
}

/// Formats an age for a report, as in `40 s`, `12 min`, `3 h 5 min` or `4 days`.
pub fn format_age(age: SignedDuration) -> String {
    match age.as_mins() {
        ..1 => format!("{} s", age.as_secs()),
        minutes @ 1..120 => format!("{minutes} min"),
        minutes @ 120..2880 => format!("{} h {} min", minutes / 60, minutes % 60),
        minutes => format!("{} days", minutes / 1440),
    }
}
