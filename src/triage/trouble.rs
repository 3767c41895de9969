//! One fault of one pool, with the nodes that have it.

use super::evidence::Quote;
use crate::diff::change::Change;
use crate::logs::message::Failure;
use crate::logs::message::class::Class;
use crate::logs::message::subject::{Role, Subject};
use crate::model::words::distinct;

/// What one node, or the pool itself, has to say.
#[derive(Clone, Debug)]
pub struct Symptom {
    pub node: Option<String>,
    /// In the cluster's words.
    pub reported: Option<Failure>,
    /// What logs and events add to that, the most telling first.
    pub evidence: Vec<Quote>,
    /// In our words, where the state is the symptom.
    pub observed: Option<String>,
    /// From the node's config to its disk.
    pub drift: Vec<Change>,
}

impl Symptom {
    pub(super) fn of(node: Option<&str>) -> Self {
        Self { node: node.map(str::to_owned), reported: None, evidence: Vec::new(), observed: None, drift: Vec::new() }
    }

    pub(super) fn reporting(failure: Failure) -> Self {
        let node = failure.node.clone();
        Self { reported: Some(failure), ..Self::of(node.as_deref()) }
    }

    pub(super) fn observing(self, text: impl Into<String>) -> Self {
        Self { observed: Some(text.into()), ..self }
    }

    pub fn failures(&self) -> impl Iterator<Item = &Failure> {
        self.reported.iter().chain(self.evidence.iter().map(|quote| &quote.failure))
    }

    pub fn subjects(&self) -> Vec<&Subject> {
        distinct(self.failures().flat_map(|failure| &failure.subjects))
    }

    pub fn names(&self, role: Role) -> Vec<&str> {
        self.subjects()
            .into_iter()
            .filter(|subject| subject.role == role)
            .map(|subject| subject.name.as_str())
            .collect()
    }
}

#[derive(Clone, Debug)]
pub struct Trouble {
    pub class: Class,
    pub pool: Option<String>,
    /// There is at least one.
    pub symptoms: Vec<Symptom>,
    pub culprits: Vec<Culprit>,
    /// That of the first node, where the update is a suspect.
    pub update: Option<Update>,
    pub advice: Advice,
}

impl Trouble {
    pub fn nodes(&self) -> Vec<&str> {
        distinct(self.symptoms.iter().filter_map(|symptom| symptom.node.as_deref()))
    }

    pub fn names(&self, role: Role) -> Vec<&str> {
        distinct(self.symptoms.iter().flat_map(|symptom| symptom.names(role)))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Culprit {
    /// A kind of Kubernetes object, or `OS image`.
    pub kind: String,
    /// With the namespace, if it has one.
    pub name: String,
    pub place: Option<String>,
    /// What it has to do with the trouble, as the rest of a sentence.
    pub deed: String,
    /// An operator made it, so that an edit would not last.
    pub is_generated: bool,
}

/// What a node is changing to.
#[derive(Clone, Debug)]
pub struct Update {
    pub from: String,
    pub to: String,
    pub changes: Vec<Change>,
}

#[derive(Clone, Debug, Default)]
pub struct Advice {
    pub action: String,
    /// For the first node. Words in capitals stand for what the inputs do not tell.
    pub commands: Vec<String>,
    pub risk: String,
}
