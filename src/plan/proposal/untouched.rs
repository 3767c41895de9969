//! This file keeps the objects that a change leaves alone from counting as edits. They stay in the base, where they
//! stand for what the cluster has, and are not applied again.

use std::collections::{HashMap, HashSet};

use crate::generate::edit::ObjectEdit;
use crate::model::caveat::{CaveatReason, ChangeRemark};
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::pool::BUILT_IN_POOLS;
use crate::model::words::distinct;

/// An object's group, kind, namespace and name.
type ObjectIdentity<'a> = (&'a str, &'a str, &'a str, &'a str);

fn definitions_by_identity(objects: &[KubeObject]) -> HashMap<ObjectIdentity<'_>, Vec<&KubeObject>> {
    let mut definitions: HashMap<_, Vec<&KubeObject>> = HashMap::new();
    for object in objects {
        definitions.entry(object.identity()).or_default().push(object);
    }
    definitions
}

fn is_same_definition(one: &KubeObject, other: &KubeObject) -> bool {
    one.tree == other.tree && one.wrapper == other.wrapper
}

/// Whether both lists have the same definitions, in whichever files.
fn are_same_definitions(old: &[&KubeObject], new: &[&KubeObject]) -> bool {
    let count =
        |definitions: &[&KubeObject], object| definitions.iter().filter(|own| is_same_definition(own, object)).count();
    let is_later_input_same = old.last().zip(new.last()).is_some_and(|(last_old, last_new)| {
        old[0].input_index == last_old.input_index || is_same_definition(last_old, last_new)
    });
    old.len() == new.len() && is_later_input_same && new.iter().all(|object| count(old, object) == count(new, object))
}

/// Takes the objects that both versions define alike out of `head`, and returns them. In `base` one definition of each
/// stays, unless it is only a patch for a pool that no input shows.
pub fn separate_untouched(base: &mut Vec<KubeObject>, head: &mut Vec<KubeObject>) -> Vec<KubeObject> {
    let old = definitions_by_identity(base);
    let new = definitions_by_identity(head);
    let untouched_definitions =
        old.iter().filter(|(identity, old)| new.get(identity).is_some_and(|new| are_same_definitions(old, new)));
    let untouched: HashMap<_, _> = untouched_definitions.collect();
    let stays_in_base = |object: &&KubeObject| match untouched.get(&object.identity()) {
        Some(definitions) => stands_for_cluster(object, definitions),
        None => true,
    };
    let kept_base: Vec<KubeObject> = base.iter().filter(stays_in_base).cloned().collect();
    let (left_alone, touched) = head.iter().cloned().partition(|object| untouched.contains_key(&object.identity()));
    (*base, *head) = (kept_base, touched);
    left_alone
}

/// Whether `object` is the one among the untouched `definitions` of its name that is taken for the cluster's.
fn stands_for_cluster(object: &KubeObject, definitions: &[&KubeObject]) -> bool {
    let mut whole_definitions = definitions.iter().filter(|definition| !is_pool_stub(definition));
    // Several policies may each give a part of one object.
    if object.is_in_policy() {
        return whole_definitions.next().is_some();
    }
    whole_definitions.next_back().is_some_and(|last| std::ptr::eq(*last, object))
}

/// Whether `object` only sets a field or two of a custom pool, and could not create it.
fn is_pool_stub(object: &KubeObject) -> bool {
    object.kind == ObjectKind::Pool
        && !BUILT_IN_POOLS.contains(&object.name())
        && !object.spec().has("machineConfigSelector")
}

/// Returns a remark if the dump lacks some of the `untouched` MachineConfigs, or has other versions of them. A tool that
/// applies the whole set would change those too.
pub fn remark_on_differences(untouched: &[KubeObject], dump: &[KubeObject]) -> Option<CaveatReason> {
    let stored: HashMap<&str, &KubeObject> = dump.source_configs().map(|config| (config.name(), config)).collect();
    let mut applied = HashSet::new();
    let mut differing = Vec::new();
    for config in untouched.source_configs().filter(|config| !config.is_in_policy()) {
        let to_edit = |old: &&KubeObject| ObjectEdit::Changed { old: (*old).clone(), new: config.clone() };
        if stored.get(config.name()).map(to_edit).is_none_or(|edit| edit.is_change()) {
            differing.push(config);
        } else {
            applied.insert(config.name());
        }
    }
    let titles =
        distinct(differing.into_iter().filter(|config| !applied.contains(config.name())).map(KubeObject::title));
    let can_tell = !stored.is_empty() && !titles.is_empty();
    can_tell.then_some(CaveatReason::BesideChange(ChangeRemark::UntouchedObjectsDiffer(titles)))
}
