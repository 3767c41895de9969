//! Gathering symptoms into troubles.

use std::collections::HashSet;

use super::trouble::{Advice, Symptom, Trouble};
use super::{Case, advice, culprit};
use crate::logs::message::class::Class;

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
