//! One side of a comparison.

use std::sync::Arc;

use crate::content::redaction::{self, Redaction};
use crate::model::object::Object;
use crate::model::release::Release;
use crate::model::tree::{Tree, Value};
use crate::render::identify::{self, Excuse, Naming, Verdict};
use crate::render::name;
use crate::render::spec_fields::SPEC_FIELDS;

#[derive(Clone, Debug)]
pub struct Side {
    pub name: String,
    pub file: Arc<str>,
    pub spec: Tree,
    /// What hashing its name gave, if it is named like a render.
    pub verdict: Option<Verdict>,
    /// A release that gives it its name.
    pub named_by: Option<Release>,
}

/// JSON tools write 420 as 420.0. Below a million the two hash alike, and so are no difference.
fn with_whole_numbers(tree: &mut Tree) {
    let whole = |tree: &Tree| match tree.value {
        Value::Float(number) if number.fract() == 0.0 && (0.0..1e6).contains(&number) && number.is_sign_positive() => {
            Some(number as i64)
        }
        _ => None,
    };
    if let Some(number) = whole(tree) {
        tree.value = Value::Int(number);
    } else if tree.search(&mut |tree| whole(tree)).is_some() {
        tree.items_mut().into_iter().flatten().for_each(with_whole_numbers);
        tree.entries_mut().into_iter().flatten().for_each(|(_, tree)| with_whole_numbers(tree));
    }
}

impl Side {
    /// A render that hashes to its name is taken as it was hashed, without what a server has appended since.
    pub fn of(config: &Object, naming: Naming) -> Self {
        let identity = config.render_name().map(|name| identify::identify(config, name.hash, naming));
        let verified = identity.as_ref().filter(|identity| identity.is_verified());
        let mut spec = match (verified, naming) {
            (Some(identity), _) => identity.spec.clone(),
            (None, Naming::Only(release)) => name::hashed_fields(config.spec(), release),
            (None, _) => config.spec().clone(),
        };
        // A field that no release in the table knows may be hashed by a newer one.
        let is_unknown =
            |key: &str| !matches!(naming, Naming::Only(_)) && !SPEC_FIELDS.iter().any(|field| field.name == key);
        config
            .spec()
            .entries()
            .iter()
            .filter(|(key, _)| is_unknown(key))
            .for_each(|(key, tree)| spec.set(key, tree.clone()));
        with_whole_numbers(&mut spec);
        let name = if config.name().is_empty() { config.file.to_string() } else { config.name().to_owned() };
        Self {
            name,
            file: config.file.clone(),
            spec,
            named_by: verified.map(|identity| identity.release),
            verdict: identity.map(|identity| identity.verdict),
        }
    }

    /// A spec that was computed or proven here, and so is whole.
    pub fn computed(name: &str, spec: &Tree) -> Self {
        Self {
            name: name.to_owned(),
            file: name.into(),
            spec: spec.clone(),
            verdict: Some(Verdict::Verified(None)),
            named_by: None,
        }
    }

    pub fn is_verified(&self) -> bool {
        matches!(self.verdict, Some(Verdict::Verified(_)))
    }

    pub(super) fn redaction_of(&self, tree: &Tree) -> Option<Redaction> {
        if self.is_verified() { None } else { redaction::of_tree(tree) }
    }

    /// Why a whole list of the config is not there to compare.
    pub(super) fn lost(&self, list: &str) -> Option<Excuse> {
        match self.verdict {
            Some(Verdict::Verified(_)) => None,
            Some(Verdict::Unverifiable(Excuse::Stub)) => Some(Excuse::Stub),
            _ => redaction::is_stripped(&self.spec, list).then_some(Redaction::Stripped.into()),
        }
    }
}
