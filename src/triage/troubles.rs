//! This file groups the symptoms that the steps of the triage find into troubles.

use std::collections::HashSet;

use super::trouble::{Advice, Symptom, Trouble};
use super::{Case, advice, culprit};
use crate::logs::message::class::Class;

/// The troubles found so far. All symptoms of one class in one pool make one trouble.
#[derive(Default)]
pub(super) struct Troubles {
    all: Vec<Trouble>,
    /// The names of the nodes for which a symptom was added.
    nodes: HashSet<String>,
}

impl Troubles {
    pub fn add(&mut self, class: Class, pool: Option<&str>, symptom: Symptom) {
        if let Some(node) = &symptom.node {
            self.nodes.insert(node.clone());
        }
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

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Trouble> {
        self.all.iter_mut()
    }

    /// Every symptom, with the class of its trouble.
    pub fn symptoms_mut(&mut self) -> impl Iterator<Item = (Class, &mut Symptom)> {
        self.all
            .iter_mut()
            .flat_map(|Trouble { class, symptoms, .. }| symptoms.iter_mut().map(|symptom| (*class, symptom)))
    }

    /// Finds the culprits and the advice for each trouble. The troubles of the control plane come first in the result,
    /// and unclassified ones last.
    pub fn finish(mut self, context: &Case<'_>) -> Vec<Trouble> {
        self.all
            .sort_by_key(|trouble| (trouble.class == Class::Unclassified, trouble.pool.as_deref() != Some("master")));
        for trouble in &mut self.all {
            let suspects = culprit::find(context, trouble);
            trouble.culprits = suspects.culprits;
            trouble.update = suspects.update;
            trouble.advice = advice::advise(context, trouble);
        }
        self.all
    }
}
