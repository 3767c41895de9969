//! Understands the operator's failure messages: what kind of failure each reports, and what it is about.
//!
//! A `FailureMessage` is one error. `quoting` takes off its layers of quotes, `rules` gives it a `FailureClass`, and
//! `subject` finds its `FailureSubject`s, such as a path or a pod. `pasted`, `boundaries` and `tables` find such errors
//! in text that someone has pasted.

mod boundaries;
pub mod class;
pub mod pasted;
mod quoting;
mod rules;
pub mod subject;
pub mod tables;
mod words;

#[cfg(test)]
mod tests;

use super::log::step::first_render_name;
use crate::content::secrets::InputText;
use class::FailureClass;
pub use rules::MessageAuthor;
use subject::FailureSubject;

/// One error of one node, pool or operator.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FailureMessage {
    pub class: FailureClass,
    /// The whole message without its quoting. It holds no logged diff of a file.
    pub text: InputText,
    /// Where in `text` the words are that decide the class.
    pub cause_at: usize,
    pub subjects: Vec<FailureSubject>,
    pub node: Option<String>,
    pub pool: Option<String>,
}

impl FailureMessage {
    /// Returns a message without its quoting, and without any logged diff of a file.
    pub fn plain_text(message: &str) -> String {
        quoting::without_file_diff(&quoting::unquote(message))
    }

    /// Parses a message that holds one error.
    pub fn parse(message: &str, author: MessageAuthor) -> Self {
        let text = Self::plain_text(message);
        let (class, cause) = rules::classify(&text, author);
        Self {
            class,
            cause_at: cause.anchor,
            subjects: subject::find_subjects(class, &text[cause.start..]),
            node: subject::find_node(&text),
            pool: subject::find_pool(&text),
            text: text.into(),
        }
    }

    /// Parses a message that may quote the errors of several nodes. The words around those give only the pool.
    pub fn parse_all(message: &str, author: MessageAuthor) -> Vec<Self> {
        let reports = quoting::split_node_reports(message);
        if reports.is_empty() {
            return vec![Self::parse(message, author)];
        }
        let pool = subject::find_pool(&quoting::unquote(&message[..reports[0].start]));
        let mut failures: Vec<Self> = Vec::new();
        for report in reports {
            let parsed = Self::parse(report.text, MessageAuthor::Node);
            let failure =
                Self { node: Some(report.node.to_owned()), pool: pool.clone().or(parsed.pool.clone()), ..parsed };
            // From 4.20 a node is listed once for its MachineConfigNode and once for its annotation.
            let is_repeat =
                failures.iter().rev().take(2).any(|other| other.node == failure.node && other.is_same_fault(&failure));
            if !is_repeat {
                failures.push(failure);
            }
        }
        failures
    }

    /// Returns the render with which the daemon compared its disk, if the message names it.
    pub fn validated_render(&self) -> Option<String> {
        first_render_name(self.text.for_parsing().split_once("validating against")?.1)
    }

    /// Whether the error arises only because an earlier attempt failed, and left its OS deployment behind.
    pub fn is_consequence(&self) -> bool {
        self.sign_of_consequence().is_some()
    }

    /// Returns the words by which rpm-ostree says that it has already been asked for the same change.
    pub fn sign_of_consequence(&self) -> Option<&'static str> {
        ["Old and new refs are equal", "is already requested"].into_iter().find(|words| self.text.contains(words))
    }

    /// Whether the two report one fault, on whichever nodes.
    pub fn is_same_fault(&self, other: &Self) -> bool {
        self.class == other.class && self.subjects == other.subjects
    }
}
