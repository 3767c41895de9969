//! This file prepares a MachineConfig to be one side of a comparison.

use std::sync::Arc;

use crate::content::redaction::{self, Redaction};
use crate::model::object::Object;
use crate::model::release::Release;
use crate::model::tree::{Tree, Value};
use crate::render::identify::{self, Excuse, Naming, Verdict};
use crate::render::name;
use crate::render::spec_fields::SPEC_FIELDS;

/// The old or the new spec of a comparison, with what is known about how complete it is.
#[derive(Clone, Debug)]
pub struct Side {
    pub name: String,
    pub file: Arc<str>,
    pub spec: Tree,
    /// Whether the spec hashes to its name, or `None` if it is not named like a render.
    pub verdict: Option<Verdict>,
    /// A release that gives the spec its name, if the name was verified.
    pub named_by: Option<Release>,
}

/// Turns each 420.0, as JSON tools write it, back into 420. The two hash alike, and so are no difference.
fn with_whole_numbers(tree: &mut Tree) {
    if let Some(number) = as_whole_float(tree) {
        tree.value = Value::Int(number);
    } else if tree.search(&mut |tree| as_whole_float(tree)).is_some() {
        for item in tree.items_mut().into_iter().flatten() {
            with_whole_numbers(item);
        }
        for (_, value) in tree.entries_mut().into_iter().flatten() {
            with_whole_numbers(value);
        }
    }
}

/// Returns the value of a float that is written like an integer. From a million on, Go writes an exponent.
fn as_whole_float(tree: &Tree) -> Option<i64> {
    let Value::Float(number) = tree.value else { return None };
    let is_whole = number.fract() == 0.0 && (0.0..1e6).contains(&number) && number.is_sign_positive();
    is_whole.then_some(number as i64)
}

impl Side {
    /// Makes a side from a stored config. A render that hashes to its name is taken as it was hashed, without what the
    /// Machine Config Server has appended since.
    pub fn of(config: &Object, naming: Naming) -> Self {
        let name_check = config.render_name().map(|name| identify::identify(config, name.hash, naming));
        let verified = name_check.as_ref().filter(|name_check| name_check.is_verified());
        let mut spec = match (verified, naming) {
            (Some(name_check), _) => name_check.spec.clone(),
            (None, Naming::Only(release)) => name::hashed_fields(config.spec(), release),
            (None, _) => config.spec().clone(),
        };
        // A field that no release in the table knows may be hashed by a newer one.
        if !matches!(naming, Naming::Only(_)) {
            for (key, tree) in config.spec().entries() {
                if !SPEC_FIELDS.iter().any(|field| field.name == &**key) {
                    spec.set(key, tree.clone());
                }
            }
        }
        with_whole_numbers(&mut spec);
        let name = if config.name().is_empty() { config.file.to_string() } else { config.name().to_owned() };
        Self {
            name,
            file: config.file.clone(),
            spec,
            named_by: verified.map(|name_check| name_check.release),
            verdict: name_check.map(|name_check| name_check.verdict),
        }
    }

    /// Makes a side from a spec that mclens has computed or proven, and that is therefore complete.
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

    /// Returns how `tree`, a part of this spec, was redacted. In a verified spec, what looks like a mask is real
    /// content.
    pub(super) fn redaction_of(&self, tree: &Tree) -> Option<Redaction> {
        if self.is_verified() { None } else { redaction::of_tree(tree) }
    }

    /// Returns the reason why a whole list of the Ignition config is not there to compare, if it is not.
    pub(super) fn lost(&self, list: &str) -> Option<Excuse> {
        match self.verdict {
            Some(Verdict::Verified(_)) => None,
            Some(Verdict::Unverifiable(Excuse::Stub)) => Some(Excuse::Stub),
            _ => redaction::is_stripped(&self.spec, list).then_some(Redaction::Stripped.into()),
        }
    }
}
