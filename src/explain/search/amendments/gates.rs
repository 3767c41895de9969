//! Finds the amendments that take back the gates which a FeatureGate's `customNoUpgrade` names.
//!
//! From 4.14 the operator reads only the lists in the status, so a change of the spec alone would have no effect.

use super::InputAmendment;
use crate::explain::field_path::InputFieldPath;
use crate::explain::input::{InputValues, SINGLETON_NAME};
use crate::explain::search::guidance::EditLikelihood;
use crate::explain::search::start::SearchStart;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::tree::JsonTree;

/// Returns the gates that the FeatureGate's spec turns on or off by name, each with its state.
pub fn named_gates(object: &KubeObject) -> Vec<(&str, bool)> {
    let custom = object.spec().get("customNoUpgrade");
    let enabled = custom.get("enabled").strings().map(|name| (name, true));
    enabled.chain(custom.get("disabled").strings().map(|name| (name, false))).collect()
}

/// Returns the amendment that puts every named gate in its other state.
pub fn find(start: &SearchStart) -> Option<InputAmendment> {
    let object = start.ingredients.inputs.find_named(ObjectKind::FeatureGate, SINGLETON_NAME)?;
    let named = named_gates(object);
    if named.is_empty() {
        return None;
    }
    let field = InputFieldPath::from("status.featureGates");
    let mut versions = field.get(&object.tree).clone();
    let is_named = |gate: &JsonTree| named.iter().any(|(name, _)| gate.get("name").text() == *name);
    for version in versions.items_mut()? {
        for (list, is_on) in [("enabled", true), ("disabled", false)] {
            let kept = version.get(list).items().iter().filter(|gate| !is_named(gate)).cloned();
            let flipped = named.iter().filter(|(_, is_on_now)| *is_on_now != is_on);
            let gates = JsonTree::list(kept.chain(flipped.map(|(name, _)| JsonTree::map([("name", (*name).into())]))));
            version.set(list, gates);
        }
    }
    let bootstrap = JsonTree::map(named.iter().map(|(name, is_on)| (*name, JsonTree::from(!is_on))));
    let cluster = JsonTree::map(named.iter().map(|(name, is_on)| (*name, JsonTree::from(*is_on))));
    let amendment = InputAmendment::set(object, field, versions, EditLikelihood::Likely);
    Some(InputAmendment { values: InputValues::new(&bootstrap, &cluster), ..amendment })
}
