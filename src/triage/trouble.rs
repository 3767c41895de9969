//! One fault of one pool, with the nodes that have it.

use std::collections::HashSet;

use super::Case;
use super::advice::{self, Advice};
use super::culprit::{self, Culprit, Update};
use super::evidence::Quote;
use crate::diff::change::Change;
use crate::input::message::Failure;
use crate::input::message::class::Class;
use crate::input::message::subject::{Role, Subject};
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

/// The symptoms of one class in one pool are one trouble.
#[derive(Default)]
pub(super) struct Troubles {
    all: Vec<Trouble>,
    nodes: HashSet<String>,
}

impl Troubles {
    pub fn add(&mut self, class: Class, pool: Option<&str>, symptom: Symptom) {
        self.nodes.extend(symptom.node.clone());
        match self.all.iter_mut().find(|trouble| trouble.class == class && trouble.pool.as_deref() == pool) {
            Some(trouble) => trouble.symptoms.push(symptom),
            None => self.all.push(Trouble {
                class,
                pool: pool.map(str::to_owned),
                symptoms: vec![symptom],
                culprits: Vec::new(),
                update: None,
                advice: Advice::default(),
            }),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn has_node(&self, node: &str) -> bool {
        self.nodes.contains(node)
    }

    pub fn has_pool(&self, pool: &str) -> bool {
        self.all.iter().any(|trouble| trouble.pool.as_deref() == Some(pool))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Trouble> {
        self.all.iter()
    }

    /// Each with the class of its trouble.
    pub fn symptoms_mut(&mut self) -> impl Iterator<Item = (Class, &mut Symptom)> {
        self.all
            .iter_mut()
            .flat_map(|Trouble { class, symptoms, .. }| symptoms.iter_mut().map(|symptom| (*class, symptom)))
    }

    /// With their culprits and advice; those of the control plane first, and what has no class last.
    pub fn finish(mut self, case: &Case<'_>) -> Vec<Trouble> {
        self.all
            .sort_by_key(|trouble| (trouble.class == Class::Unclassified, trouble.pool.as_deref() != Some("master")));
        for trouble in &mut self.all {
            (trouble.culprits, trouble.update) = culprit::find(case, trouble);
            trouble.advice = advice::advise(case, trouble);
        }
        self.all
    }
}
