//! Keeps the errors of a log that have not passed. The rule is the same for every program: a success clears the
//! earlier errors of its task, a new error replaces the old one, and a line that only sums up replaces nothing.

use std::collections::HashMap;

use super::class::JoinClass;
use super::record::LogRecord;
use super::{JoinError, JoinSuccess, JoinTask};
use crate::logs::log::line::LogTime;
use crate::logs::message::{FailureMessage, MessageAuthor};

/// The most errors that are kept. A real install has a few dozen manifests that wait at one time.
const MOST_ERRORS: usize = 300;
/// The most successes that are kept for clearing the errors of other logs.
const MOST_SUCCESSES: usize = 2000;
/// The most bytes that are kept of a message.
const LONGEST_MESSAGE: usize = 4000;

/// An error as a reader reports it.
pub struct FailedAttempt<'a> {
    pub class: JoinClass,
    pub task: JoinTask,
    pub text: &'a str,
}

/// An error that has not passed so far. Its text is classified only at the end, since most errors do pass.
pub struct OpenError {
    pub class: JoinClass,
    pub task: JoinTask,
    pub pool: Option<String>,
    pub detail: String,
    pub attempts: Option<u32>,
    machine: Option<String>,
    text: String,
    pub count: usize,
    first_seen: Option<LogTime>,
    last_seen: Option<LogTime>,
    line: u64,
}

impl OpenError {
    /// Whether `machine` may have logged this error. A machine learns its name only while it boots.
    fn may_be_from(&self, machine: Option<&str>) -> bool {
        self.machine.as_deref().zip(machine).is_none_or(|(own, other)| own == other)
    }
}

/// The errors and successes of one log so far.
#[derive(Default)]
pub struct JoinHistory {
    errors: Vec<OpenError>,
    successes: HashMap<(JoinTask, Option<String>), Option<LogTime>>,
    /// The pool whose config Ignition has last asked for. Consoles have no host names, so in a paste of several only
    /// the pool tells the machines apart.
    pub booting_pool: Option<String>,
}

impl JoinHistory {
    /// Returns the open error of `task` on the machine that wrote `record`.
    pub fn find_error(&mut self, record: &LogRecord<'_>, task: &JoinTask) -> Option<&mut OpenError> {
        self.errors.iter_mut().find(|error| error.task == *task && error.may_be_from(record.machine))
    }

    /// Records an error, and returns it so that the reader can add what else it knows.
    pub fn fail(&mut self, record: &LogRecord<'_>, attempt: FailedAttempt<'_>) -> &mut OpenError {
        let FailedAttempt { class, task, text } = attempt;
        let text = without_payloads(&text[..text.floor_char_boundary(LONGEST_MESSAGE)]);
        let time = record.time();
        let mut error = OpenError {
            class,
            pool: if task.is_of_machine() { self.booting_pool.clone() } else { None },
            task,
            detail: String::new(),
            attempts: None,
            machine: record.machine.map(str::to_owned),
            text,
            count: 1,
            first_seen: time,
            last_seen: time,
            line: record.line,
        };
        let position = self.errors.iter().position(|old| old.task == error.task && old.may_be_from(record.machine));
        if let Some(old) = position.map(|index| self.errors.remove(index)) {
            // A console or a paste may cut a repeat short before its cause.
            if old.text.starts_with(&error.text) {
                error.class = old.class;
                error.text = old.text;
            }
            if old.class == error.class {
                error.count += old.count;
                error.first_seen = old.first_seen;
            }
            error.attempts = old.attempts;
        } else if self.errors.len() >= MOST_ERRORS {
            self.errors.remove(0);
        }
        self.errors.push_mut(error)
    }

    /// Records an error that only follows from another, unless that other one is known.
    pub fn fail_unless_explained(&mut self, record: &LogRecord<'_>, attempt: FailedAttempt<'_>) {
        if self.find_error(record, &attempt.task).is_none() {
            self.fail(record, attempt);
        }
    }

    pub fn pass(&mut self, record: &LogRecord<'_>, task: JoinTask) {
        self.add_success(JoinSuccess { task, machine: record.machine.map(str::to_owned), time: record.time() });
    }

    pub fn add_success(&mut self, success: JoinSuccess) {
        self.clear_errors(&success);
        let key = (success.task, success.machine);
        if self.successes.len() < MOST_SUCCESSES || self.successes.contains_key(&key) {
            let last = self.successes.entry(key).or_default();
            *last = success.time.max(*last);
        }
    }

    /// Drops the errors that `success` clears, without keeping it for other logs.
    pub fn clear_errors(&mut self, success: &JoinSuccess) {
        let JoinSuccess { task, machine, time } = success;
        self.errors.retain(|error| {
            if !task.clears(&error.task) || !error.may_be_from(machine.as_deref()) {
                return true;
            }
            if task.is_of_server() {
                return error
                    .last_seen
                    .zip(*time)
                    .is_some_and(|(failed, passed)| failed.duration_since(passed).is_positive());
            }
            let pools = error.pool.as_ref().zip(self.booting_pool.as_ref());
            error.machine.is_none() && pools.is_some_and(|(own, booting)| own != booting)
        });
    }

    pub fn finish(self) -> (Vec<JoinError>, Vec<JoinSuccess>) {
        let errors = self.errors.into_iter().map(|error| JoinError {
            class: error.class,
            task: error.task,
            machine: error.machine,
            pool: error.pool,
            message: FailureMessage::parse(&error.text, MessageAuthor::Unknown),
            detail: error.detail,
            count: error.count,
            attempts: error.attempts,
            first_seen: error.first_seen,
            last_seen: error.last_seen,
            line: error.line,
        });
        let successes = self.successes.into_iter().map(|((task, machine), time)| JoinSuccess { task, machine, time });
        (errors.collect(), successes.collect())
    }
}

/// Returns `text` without what follows a `data:` URL or a piece of an Ignition config, which may be a file's content.
fn without_payloads(text: &str) -> String {
    const PAYLOADS: [&str; 6] = ["data:,", "data:;", "data:text/", "data:application/", "\"contents\"", "\"source\""];
    match PAYLOADS.iter().filter_map(|payload| text.find(payload)).min() {
        Some(at) => format!("{}…", &text[..at]),
        None => text.trim().to_owned(),
    }
}
