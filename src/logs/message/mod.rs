//! Understands the operator's failure messages: what kind of failure each reports, and what it is about.
//!
//! A `FailureMessage` is one error. `quoting` takes off its layers of quotes, `rules` gives it a `FailureClass`, and
//! `subject` finds its `FailureSubject`s, such as a path or a pod. `pasted` and `tables` find such errors in text that
//! someone has pasted.

pub mod class;
pub mod pasted;
mod quoting;
mod rules;
pub mod subject;
pub mod tables;
mod words;

#[cfg(test)]
mod tests;

use super::log::step::render_in;
use class::Class;
pub use rules::Speaker;
use subject::Subject;

/// One error of one node, pool or operator.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub class: Class,
    /// The whole message without its quoting. It is not masked, but holds no logged diff of a file.
    pub text: String,
    /// Where in `text` the words are that decide the class.
    pub cause_at: usize,
    pub subjects: Vec<Subject>,
    pub node: Option<String>,
    pub pool: Option<String>,
}

impl Failure {
    /// Returns a message without its quoting, and without any logged diff of a file.
    pub fn plain(message: &str) -> String {
        quoting::without_file_diff(&quoting::plain(message))
    }

    /// Parses a message that holds one error.
    pub fn of(message: &str, speaker: Speaker) -> Self {
        let text = Self::plain(message);
        let (class, cause) = rules::classify(&text, speaker);
        Self {
            class,
            cause_at: cause.anchor,
            subjects: subject::of(class, &text[cause.start..]),
            node: subject::node(&text),
            pool: subject::pool(&text),
            text,
        }
    }

    /// Parses a message that may quote the errors of several nodes. The words around those give only the pool.
    pub fn all(message: &str, speaker: Speaker) -> Vec<Self> {
        let reports = quoting::node_reports(message);
        if reports.is_empty() {
            return vec![Self::of(message, speaker)];
        }
        let pool = subject::pool(&quoting::plain(&message[..reports[0].start]));
        let mut failures: Vec<Self> = Vec::new();
        for report in reports {
            let parsed = Self::of(report.text, Speaker::Node);
            let failure =
                Self { node: Some(report.node.to_owned()), pool: pool.clone().or(parsed.pool.clone()), ..parsed };
            // From 4.20 a node is listed once for its MachineConfigNode and once for its annotation.
            let is_repeat =
                failures.iter().rev().take(2).any(|other| other.node == failure.node && other.is_like(&failure));
            if !is_repeat {
                failures.push(failure);
            }
        }
        failures
    }

    /// Returns the render with which the daemon compared its disk, if the message names it.
    pub fn validated_render(&self) -> Option<String> {
        render_in(self.text.split_once("validating against")?.1)
    }

    /// Whether the two report one fault, on whichever nodes.
    pub fn is_like(&self, other: &Self) -> bool {
        self.class == other.class && self.subjects == other.subjects
    }
}
