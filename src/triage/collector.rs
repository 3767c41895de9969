//! This file groups the symptoms that the steps of the triage find into troubles.

use std::collections::HashSet;

use super::trouble::{PoolTrouble, RepairAdvice, TroubleSymptom};
use super::{TriageContext, advice, culprit};
use crate::logs::message::class::FailureClass;

/// The troubles found so far. All symptoms of one class in one pool make one trouble.
#[derive(Default)]
pub(super) struct TroubleCollector {
    troubles: Vec<PoolTrouble>,
    /// The names of the nodes for which a symptom was added.
    nodes: HashSet<String>,
}

impl TroubleCollector {
    pub fn add(&mut self, class: FailureClass, pool: Option<&str>, symptom: TroubleSymptom) {
        if let Some(node) = &symptom.node {
            self.nodes.insert(node.clone());
        }
        match self.troubles.iter_mut().find(|trouble| trouble.class == class && trouble.pool.as_deref() == pool) {
            Some(trouble) => trouble.symptoms.push(symptom),
            None => self.troubles.push(PoolTrouble {
                class,
                pool: pool.map(str::to_owned),
                symptoms: vec![symptom],
                culprits: Vec::new(),
                unchanged_sources: Vec::new(),
                update: None,
                advice: RepairAdvice::default(),
            }),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.troubles.is_empty()
    }

    /// Whether there is a trouble that can keep a pool or the operator from finishing.
    pub fn has_blocking(&self) -> bool {
        self.troubles.iter().any(PoolTrouble::is_blocking)
    }

    pub fn has_node(&self, node: &str) -> bool {
        self.nodes.contains(node)
    }

    pub fn has_pool(&self, pool: &str) -> bool {
        self.troubles.iter().any(|trouble| trouble.pool.as_deref() == Some(pool))
    }

    pub fn iter(&self) -> impl Iterator<Item = &PoolTrouble> {
        self.troubles.iter()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut PoolTrouble> {
        self.troubles.iter_mut()
    }

    /// Every symptom, with the class of its trouble.
    pub fn symptoms_mut(&mut self) -> impl Iterator<Item = (FailureClass, &mut TroubleSymptom)> {
        self.troubles
            .iter_mut()
            .flat_map(|PoolTrouble { class, symptoms, .. }| symptoms.iter_mut().map(|symptom| (*class, symptom)))
    }

    /// Finds the culprits and the advice for each trouble. The troubles of the control plane come first in the result,
    /// then unclassified ones, and last those that block nothing.
    pub fn finish(mut self, context: &TriageContext<'_>) -> Vec<PoolTrouble> {
        self.troubles.sort_by_key(|trouble| {
            (
                !trouble.is_blocking(),
                trouble.class == FailureClass::Unclassified,
                trouble.pool.as_deref() != Some("master"),
            )
        });
        for trouble in &mut self.troubles {
            let suspects = culprit::find_suspects(context, trouble);
            trouble.culprits = suspects.culprits;
            trouble.unchanged_sources = suspects.unchanged_sources;
            trouble.update = suspects.update;
            trouble.advice = advice::advise(context, trouble);
        }
        self.troubles
    }
}
