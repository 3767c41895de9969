//! The time at which the inputs show the cluster. Ages are measured against it, and never against this machine's clock.

use jiff::{SignedDuration, Timestamp};

use crate::input::bundle::Bundle;
use crate::model::object::Object;
use crate::model::status::{self, NodeStatus};

#[derive(Clone, Copy, Debug, Default)]
pub struct Clock {
    /// The newest time in the inputs.
    pub now: Option<Timestamp>,
    /// Something ticked until the data was gathered: a heartbeat, a log, the gatherer itself.
    has_pulse: bool,
}

pub fn newest(bundle: &Bundle) -> Option<Timestamp> {
    Clock::of(bundle).now
}

impl Clock {
    pub fn of(bundle: &Bundle) -> Self {
        let of_reports = bundle
            .reports
            .iter()
            .flat_map(|(reports, _)| [reports.seen, reports.log.end.filter(|end| end.has_year).map(|end| end.time)]);
        let pulse = bundle.objects.iter().map(heartbeat).chain(of_reports).max().flatten();
        let changes = bundle.objects.iter().flat_map(|object| {
            let conditions = status::conditions(object).map(|condition| condition.since());
            conditions.chain([object.created(), NodeStatus::of(object).cordoned_since])
        });
        Self { now: changes.max().flatten().max(pulse), has_pulse: pulse.is_some() }
    }

    /// `None` if the inputs cannot tell: where `since` is itself their newest time, any while may have passed.
    pub fn age(self, since: Option<Timestamp>) -> Option<SignedDuration> {
        let age = self.now?.duration_since(since?);
        (self.has_pulse || age.is_positive()).then_some(age.max(SignedDuration::ZERO))
    }

    pub fn is_older(self, since: Option<Timestamp>, minutes: i64) -> bool {
        self.age(since).is_some_and(|age| age > SignedDuration::from_mins(minutes))
    }

    pub fn is_within(self, since: Option<Timestamp>, minutes: i64) -> bool {
        self.age(since).is_some_and(|age| age <= SignedDuration::from_mins(minutes))
    }
}

/// That of a node which is down has stopped.
fn heartbeat(node: &Object) -> Option<Timestamp> {
    let mut conditions = node.status().get("conditions").items().iter();
    let ready = conditions.find(|own| own.get("type").text() == "Ready" && own.get("status").text() != "Unknown")?;
    ready.get("lastHeartbeatTime").text().parse().ok()
}

/// `40 s`, `12 min`, `3 h 5 min`, `4 days`.
pub fn in_words(age: SignedDuration) -> String {
    match age.as_mins() {
        ..1 => format!("{} s", age.as_secs()),
        minutes @ 1..120 => format!("{minutes} min"),
        minutes @ 120..2880 => format!("{} h {} min", minutes / 60, minutes % 60),
        minutes => format!("{} days", minutes / 1440),
    }
}
