//! This file prepares a MachineConfig to be one side of a comparison.

use std::sync::Arc;

use crate::content::redaction::{self, RedactionKind};
use crate::model::caveat::{AffectedAnswers, Caveat, CaveatReason};
use crate::model::object::KubeObject;
use crate::model::release::Release;
use crate::model::tree::{JsonTree, TreeValue};
use crate::render::identify::{self, NameVerdict, NamingRelease, UnverifiableReason};
use crate::render::name;
use crate::render::spec_fields::SPEC_FIELDS;

/// The old or the new spec of a comparison, with what is known about how complete it is.
#[derive(Clone, Debug)]
pub struct DiffSide {
    pub name: String,
    pub file: Arc<str>,
    pub spec: JsonTree,
    /// Whether the spec hashes to its name, or `None` if it is not named like a render.
    pub verdict: Option<NameVerdict>,
    /// A release that gives the spec its name, if the name was verified.
    pub named_by: Option<Release>,
}

/// Turns each 420.0, as JSON tools write it, back into 420. The two hash alike, and so are no difference.
fn turn_whole_floats_into_integers(tree: &mut JsonTree) {
    if let Some(number) = as_whole_float(tree) {
        tree.value = TreeValue::Int(number);
    } else if tree.search(&mut |tree| as_whole_float(tree)).is_some() {
        for item in tree.items_mut().into_iter().flatten() {
            turn_whole_floats_into_integers(item);
        }
        for (_, value) in tree.entries_mut().into_iter().flatten() {
            turn_whole_floats_into_integers(value);
        }
    }
}

/// Returns the value of a float that is written like an integer. From a million on, Go writes an exponent.
fn as_whole_float(tree: &JsonTree) -> Option<i64> {
    let TreeValue::Float(number) = tree.value else { return None };
    let is_whole = number.fract() == 0.0 && (0.0..1e6).contains(&number) && number.is_sign_positive();
    is_whole.then_some(number as i64)
}

impl DiffSide {
    /// Returns the caveat for a config that shows signs of redaction and does not hash to its name.
    pub fn redaction_caveat(&self, config: &KubeObject) -> Option<Caveat> {
        let how = redaction::detect_in_spec(config.spec()).filter(|_| !self.is_verified())?;
        let reason = CaveatReason::Redacted { subject: self.name.clone(), how: how.to_string() };
        Some(Caveat { affects: AffectedAnswers::VERDICT, ..reason.into() }.in_file(&config.file))
    }

    /// Makes a side from a stored config. A render that hashes to its name is taken as it was hashed, without what the
    /// Machine Config Server has appended since.
    pub fn from_config(config: &KubeObject, naming: NamingRelease) -> Self {
        let name_check = config.render_name().map(|name| identify::check_render_name(config, name.hash, naming));
        let verified = name_check.as_ref().filter(|name_check| name_check.is_verified());
        let mut spec = match (verified, naming) {
            (Some(name_check), _) => name_check.spec.clone(),
            (None, NamingRelease::Only(release)) => name::hashed_fields(config.spec(), release),
            (None, _) => config.spec().clone(),
        };
        // A field that no release in the table knows may be hashed by a newer one.
        if !matches!(naming, NamingRelease::Only(_)) {
            for (key, tree) in config.spec().entries() {
                if !SPEC_FIELDS.iter().any(|field| field.name == &**key) {
                    spec.set(key, tree.clone());
                }
            }
        }
        turn_whole_floats_into_integers(&mut spec);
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
    pub fn from_computed_spec(name: &str, spec: &JsonTree) -> Self {
        Self {
            name: name.to_owned(),
            file: name.into(),
            spec: spec.clone(),
            verdict: Some(NameVerdict::Verified(None)),
            named_by: None,
        }
    }

    pub fn is_verified(&self) -> bool {
        matches!(self.verdict, Some(NameVerdict::Verified(_)))
    }

    /// Returns how `tree`, a part of this spec, was redacted. In a verified spec, what looks like a mask is real
    /// content.
    pub(super) fn redaction_in(&self, tree: &JsonTree) -> Option<RedactionKind> {
        if self.is_verified() { None } else { redaction::detect_in_tree(tree) }
    }

    /// Returns the reason why a whole list of the Ignition config is not there to compare, if it is not.
    pub(super) fn why_list_is_lost(&self, list: &str) -> Option<UnverifiableReason> {
        match self.verdict {
            Some(NameVerdict::Verified(_)) => None,
            Some(NameVerdict::Unverifiable(UnverifiableReason::Stub)) => Some(UnverifiableReason::Stub),
            _ => redaction::is_stripped(&self.spec, list).then_some(RedactionKind::Stripped.into()),
        }
    }
}
