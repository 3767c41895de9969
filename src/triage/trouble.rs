//! A [`PoolTrouble`] is one class of failure in one pool. This file defines it and its parts: the symptoms that show
//! it, the culprits behind it, and the advice on how to repair it.

use super::conditions::ObjectCondition;
use super::evidence::QuotedFailure;
use crate::content::secrets::InputStr;
use crate::diff::change::SpecChange;
use crate::logs::message::FailureMessage;
use crate::logs::message::class::FailureClass;
use crate::logs::message::subject::{FailureSubject, FailureSubjectRole};
use crate::model::words::distinct;

/// The signs of a trouble on one node, or on the pool itself if `node` is `None`.
#[derive(Clone, Debug)]
pub struct TroubleSymptom {
    pub node: Option<String>,
    /// The failure as the cluster words it, in a node's annotation, a condition or a pasted message.
    pub reported: Option<FailureMessage>,
    /// The failures from logs and events that add to `reported`, the most informative first.
    pub evidence: Vec<QuotedFailure>,
    /// A sentence of our own, for a state that is itself the symptom, such as a drain that takes too long.
    pub observation: Option<String>,
    /// The changes that lead from the node's config to what is on its disk.
    pub drift: Vec<SpecChange>,
    /// The condition that shows the trouble, if that is one of an object other than a node or a pool.
    pub condition: Option<ObjectCondition>,
}

impl TroubleSymptom {
    pub(super) fn new(node: Option<&str>) -> Self {
        Self {
            node: node.map(str::to_owned),
            reported: None,
            evidence: Vec::new(),
            observation: None,
            drift: Vec::new(),
            condition: None,
        }
    }

    pub(super) fn from_failure(failure: FailureMessage) -> Self {
        let node = failure.node.clone();
        Self { reported: Some(failure), ..Self::new(node.as_deref()) }
    }

    pub(super) fn with_observation(self, text: impl Into<String>) -> Self {
        Self { observation: Some(text.into()), ..self }
    }

    /// The reported failure, followed by those in the evidence.
    pub fn failures(&self) -> impl Iterator<Item = &FailureMessage> {
        self.reported.iter().chain(self.evidence.iter().map(|quote| &quote.failure))
    }

    /// The paths, pods, images and other things that the failures name, each once.
    pub fn subjects(&self) -> Vec<&FailureSubject> {
        distinct(self.failures().flat_map(|failure| &failure.subjects))
    }

    /// The names of the subjects that have this role, which must be one whose names are always shown.
    pub fn subject_names(&self, role: FailureSubjectRole) -> Vec<&str> {
        debug_assert!(role.is_always_shown());
        self.subjects()
            .into_iter()
            .filter(|subject| subject.role == role)
            .filter_map(FailureSubject::plain_name)
            .collect()
    }

    /// The names of the subjects that have this role, which may be any.
    pub fn quotable_subjects(&self, role: FailureSubjectRole) -> Vec<InputStr<'_>> {
        self.subjects()
            .into_iter()
            .filter(|subject| subject.role == role)
            .map(|subject| subject.name.borrowed())
            .collect()
    }
}

/// One class of failure in one pool, with all the nodes that have it.
#[derive(Clone, Debug)]
pub struct PoolTrouble {
    pub class: FailureClass,
    pub pool: Option<String>,
    /// The symptoms, of which there is always at least one.
    pub symptoms: Vec<TroubleSymptom>,
    pub culprits: Vec<TroubleCulprit>,
    /// The sources that set something which the message names, although the failing update does not change it.
    pub unchanged_sources: Vec<TroubleCulprit>,
    /// The update of the first node, if that update may have caused the trouble.
    pub update: Option<SuspectUpdate>,
    pub advice: RepairAdvice,
}

impl PoolTrouble {
    /// The symptom that stands for all where only one can be used, as in the commands of the advice.
    pub(super) fn first_symptom(&self) -> &TroubleSymptom {
        &self.symptoms[0]
    }

    /// Whether the trouble can keep a pool or the operator from finishing. A refused input only goes unused.
    pub(super) fn is_blocking(&self) -> bool {
        self.class != FailureClass::InputRefused
    }

    /// Whether one of the first node's messages contains `words`.
    pub(super) fn message_contains(&self, words: &str) -> bool {
        self.first_symptom().failures().any(|failure| failure.text.contains(words))
    }

    pub fn node_names(&self) -> Vec<&str> {
        distinct(self.symptoms.iter().filter_map(|symptom| symptom.node.as_deref()))
    }

    pub fn subject_names(&self, role: FailureSubjectRole) -> Vec<&str> {
        distinct(self.symptoms.iter().flat_map(|symptom| symptom.subject_names(role)))
    }

    pub fn quotable_subjects(&self, role: FailureSubjectRole) -> Vec<InputStr<'_>> {
        distinct(self.symptoms.iter().flat_map(|symptom| symptom.quotable_subjects(role)))
    }
}

/// An object that causes a trouble or has a part in it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TroubleCulprit {
    /// A kind of Kubernetes object, or `OS image`.
    pub kind: String,
    /// The name, as `namespace/name` if the object has a namespace.
    pub name: String,
    /// Where the object is in the inputs.
    pub location: Option<String>,
    /// What the object has to do with the trouble, as a predicate that follows its name: "sets /etc/motd".
    pub involvement: String,
    pub role: CulpritRole,
}

/// Whether an object is to blame for a trouble.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CulpritRole {
    Cause,
    /// The object is not at fault, but the fix needs it, like the source of a file that someone edited on a node.
    Involved,
}

/// An update from one render to another that is suspected of causing a trouble.
#[derive(Clone, Debug)]
pub struct SuspectUpdate {
    pub from: String,
    pub to: String,
    /// What the update changes. The list is empty if the inputs lack either render.
    pub changes: Vec<SpecChange>,
    /// The daemon still checks the node against `from`, and fails because the node already has a part of `to`.
    pub is_half_applied: bool,
    /// The CRI-O drop-in that selects runc, if the OS that the update brings has no runc.
    pub unusable_runc_dropin: Option<String>,
}

/// What to do about a trouble, and what can go wrong in doing it.
#[derive(Clone, Debug, Default)]
pub struct RepairAdvice {
    pub action: String,
    /// Shell commands for the first node. A word in capitals stands for a name that the inputs do not give. Steps that
    /// must not run after a failed one are joined by `&&` into one command.
    pub commands: Vec<String>,
    pub risk: String,
}
