//! Ways in which the bootstrap host's inputs may have differed from the cluster's, each in one object or one field.
//!
//! An amendment goes through the generators and the merge, so one that gives the missing name proves its input to be
//! the cause. An edit of a render's text proves only the difference.

mod controller;
mod install;
mod objects;
mod readings;
mod settings;

use std::sync::Arc;

use super::clues::{Clues, Odds};
use super::selection::{Selection, is_users};
use super::start::{Remade, Start};
use crate::explain::input::{Input, Values};
use crate::explain::route::{Route, is_unset};
use crate::model::kind::ObjectKind;
use crate::model::names;
use crate::model::object::KubeObject;
use crate::model::tree::JsonTree;
use crate::render::source::PreparedSource;

pub use install::whole_sides;
pub use objects::{leave_out, since_each_moment};
pub use readings::readings;

#[derive(Clone, Debug)]
pub enum Act {
    /// Only the cluster had this source or input.
    LeaveOut(KubeObject),
    /// The bootstrap render read these manifests, all of one name, in the place of any object of that name.
    Put(Vec<KubeObject>),
    /// A field had another value. The object is made of `blank` if the cluster has none.
    Set { blank: KubeObject, route: Route, value: JsonTree },
    /// Up to 4.5 the names of generated configs lack the pool's UID at bootstrap, and so sort elsewhere.
    BootstrapNames,
}

#[derive(Clone, Debug)]
pub struct Amendment {
    pub act: Act,
    pub input: Option<Input>,
    pub values: Values,
    pub odds: Odds,
    /// What points at it, beside the hash.
    pub evidence: Option<String>,
}

impl Amendment {
    /// Gives `route` of `object` another value.
    fn set(object: &KubeObject, route: Route, value: JsonTree, odds: Odds) -> Self {
        let old = route.get(&object.tree);
        let (input, values) = match route.below("spec") {
            Some(field) if object.kind == ObjectKind::ControllerConfig => {
                (Input::behind(&field, object.spec()), Values::of_field(&field, &value, old))
            }
            _ if object.name() == readings::UNKNOWN_NAME => {
                (Input::of_kind(object.kind).at(route.clone()), Values::of(&value, old))
            }
            _ => (Input::of(object).at(route.clone()), Values::of(&value, old)),
        };
        let act = Act::Set { blank: object.clone(), route, value };
        Self { act, input: Some(input), values, odds, evidence: None }
    }

    fn shown_by(self, evidence: String) -> Self {
        Self { evidence: Some(evidence), ..self }
    }

    /// What would be different at bootstrap, as a phrase.
    pub fn describe(&self) -> String {
        let input = self.input.as_ref().map(Input::to_string).unwrap_or_default();
        match (&self.act, &self.values.bootstrap) {
            (Act::LeaveOut(object), _) => format!("without {}", object.title()),
            (Act::Put(_), _) => format!("with the install's {input}"),
            (Act::Set { value, .. }, _) if is_unset(value) => format!("with {input} unset"),
            (Act::Set { .. }, Some(value)) => format!("with {input} set to {value}"),
            (Act::Set { .. }, None) => format!("with another value of {input}"),
            (Act::BootstrapNames, _) => {
                "with the generated configs in the order of their bootstrap names, which lack the pool's UID".to_owned()
            }
        }
    }

    /// The kind of edit, for the list of what was tried.
    pub fn family(&self) -> &'static str {
        match &self.act {
            Act::LeaveOut(object) if object.is_source_config() => "source configs",
            Act::LeaveOut(_) => "mirror sets",
            Act::Put(_) => "the install's manifests",
            Act::Set { blank, .. } if blank.kind == ObjectKind::ControllerConfig => {
                "the fields that the templates read"
            }
            Act::Set { .. } => "kubelet, runtime and image settings",
            Act::BootstrapNames => "the order of generated configs",
        }
    }

    /// Whether the two cannot both hold.
    pub fn excludes(&self, other: &Self) -> bool {
        match (&self.act, &other.act) {
            (Act::Set { blank, route, .. }, Act::Set { blank: theirs, route: other, .. }) => {
                blank.identity() == theirs.identity() && route.overlaps(other)
            }
            _ => self.input.as_ref().zip(other.input.as_ref()).is_some_and(|(own, theirs)| own.is_same_object(theirs)),
        }
    }

    /// False if there is nothing to amend, say because another amendment got there first.
    pub fn select(&self, selection: &mut Selection, start: &Start) -> bool {
        match &self.act {
            Act::LeaveOut(object) if object.is_source_config() => {
                let before = selection.sources.len();
                selection.sources.retain(|source| source.object.name() != object.name());
                selection.inputs.retain(|input| self.input != Some(Input::of(input)));
                selection.left_out.push(object.name().to_owned());
                selection.sources.len() < before
            }
            Act::LeaveOut(object) => {
                selection.mark_stale(object.kind);
                selection.inputs.extract_if(.., |input| input.identity() == object.identity()).count() > 0
            }
            Act::Put(manifests) => manifests.first().is_some_and(|first| put(first, manifests, selection, start)),
            Act::Set { blank, route, value } => {
                let owner = Input::of(blank);
                let is_taken =
                    selection.touched.iter().any(|(object, field)| *object == owner && field.overlaps(route));
                let is_there =
                    |inputs: &[KubeObject]| inputs.iter().rposition(|input| input.identity() == blank.identity());
                let index = match is_there(&selection.inputs) {
                    Some(index) => index,
                    None if is_there(&start.selection.inputs).is_some() => return false,
                    None => {
                        selection.inputs.push(blank.clone());
                        selection.inputs.len() - 1
                    }
                };
                route.set(&mut selection.inputs[index].tree, value);
                selection.touched.push((owner, route.clone()));
                selection.mark_stale(blank.kind);
                !is_taken
            }
            Act::BootstrapNames => {
                let mut renamed = false;
                for source in &mut selection.sources {
                    if let Some(name) = names::without_pool_uid(source.object.name()) {
                        Arc::make_mut(source).object.tree.set_at("metadata.name", name);
                        renamed = true;
                    }
                }
                renamed
            }
        }
    }
}

fn put(first: &KubeObject, manifests: &[KubeObject], selection: &mut Selection, start: &Start) -> bool {
    if !first.is_source_config() {
        selection.inputs.retain(|input| input.identity() != first.identity());
        selection.inputs.extend_from_slice(manifests);
        selection.mark_stale(first.kind);
        return true;
    }
    // A manifest that takes an operator's name is merged beside the generated config, and before it.
    selection.sources.retain(|source| source.object.name() != first.name() || !is_users(&source.object));
    let prepared = manifests.iter().filter_map(|manifest| PreparedSource::prepare(manifest, start.release()).ok());
    selection.sources.splice(..0, prepared.map(Arc::new));
    true
}

/// The value without each element of its list in turn, or the opposite of its flag.
fn neighbours(value: &JsonTree) -> Vec<JsonTree> {
    const LONGEST_LIST: usize = 12;
    let items = value.items();
    let without =
        |index| JsonTree::list(items.iter().enumerate().filter(|(own, _)| *own != index).map(|(_, item)| item.clone()));
    let shorter = (0..items.len()).rev().filter(|_| (2..=LONGEST_LIST).contains(&items.len())).map(without);
    shorter.chain(value.as_bool().map(|flag| (!flag).into())).collect()
}

/// `start` as the bootstrap host would have rendered it.
pub fn amended<'a>(start: &Start, amendments: impl IntoIterator<Item = &'a Amendment>) -> Option<Remade> {
    let mut selection = start.selection.clone();
    if amendments.into_iter().all(|amendment| amendment.select(&mut selection, start)) {
        start.remake(selection)
    } else {
        None
    }
}

/// Every amendment worth trying without the lost render, the likeliest first.
pub fn all(start: &Start, clues: &Clues<'_>) -> Vec<Amendment> {
    let mut all = install::find(start, clues);
    all.extend(objects::find(start, clues));
    all.extend(controller::find(start, clues));
    all.extend(settings::find(start));
    all.sort_by_key(|amendment| amendment.odds);
    all
}
