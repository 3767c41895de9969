//! Lists the ways in which the bootstrap host's inputs may have differed from the cluster's.
//!
//! An [`InputAmendment`] changes one object or one field, as its [`AmendmentAction`] says. It goes through the
//! generators and the merge, so one that gives the missing name proves its input to be the cause. An edit of a render's
//! text proves only the difference.
//!
//! Amendments come from the install's manifests (`install`), from leaving objects out (`objects`), from guessing values
//! (`controller`, `settings`, `gates` and `mirrors`), and from reading values in the missing render (`from_render`).
//! `tuning` has those for the Node Tuning Operator's objects.

mod controller;
mod from_render;
mod gates;
mod install;
mod mirrors;
mod objects;
mod settings;
mod tuning;

use std::sync::Arc;

use super::guidance::{EditLikelihood, SearchEvidence};
use super::ingredients::{RenderIngredients, is_user_written};
use super::start::{AmendedRender, SearchStart};
use crate::explain::field_path::{InputFieldPath, is_unset};
use crate::explain::history::EditHistory;
use crate::explain::input::{InputValues, OperatorInput};
use crate::generate::templates::OperatorTemplates;
use crate::model::kind::ObjectKind;
use crate::model::names;
use crate::model::object::KubeObject;
use crate::model::tree::JsonTree;
use crate::render::source::PreparedSource;

pub use from_render::read_amendments;
pub use gates::named_gates;
pub use install::groups_for_all_inputs;
pub use objects::{groups_by_creation_time, leave_out};
pub use tuning::{TuningReplacement, read_from_render as read_tuning_amendments};

/// What an amendment does to the cluster's inputs to get the bootstrap host's.
#[derive(Clone, Debug)]
pub enum AmendmentAction {
    /// Only the cluster had this source or input.
    LeaveOut(KubeObject),
    /// The bootstrap render read these manifests, all of one name, in the place of any object of that name.
    Put(Vec<KubeObject>),
    /// A field had another value. `blank` is the object that has the field, and is added if the cluster has none.
    Set { blank: KubeObject, route: InputFieldPath, value: JsonTree },
    /// Up to 4.5 the names of generated configs lack the pool's UID at bootstrap, and so sort elsewhere.
    BootstrapNames,
    /// The bootstrap host ran another build of the operator, which has these templates.
    OtherBuild(OperatorTemplates),
    /// The tuning operator made other objects on the bootstrap host.
    Tuning(TuningReplacement),
}

/// One supposed difference between the bootstrap host's inputs and the cluster's.
#[derive(Clone, Debug)]
pub struct InputAmendment {
    pub action: AmendmentAction,
    /// The input to name as the cause. It is `None` if the difference is no input's doing.
    pub input: Option<OperatorInput>,
    pub values: InputValues,
    pub likelihood: EditLikelihood,
    /// The evidence that points at it, apart from the hash, as a sentence without its full stop.
    pub evidence: Option<String>,
}

impl InputAmendment {
    /// Returns the amendment that gives one field of `object` another value.
    fn set(object: &KubeObject, route: InputFieldPath, value: JsonTree, odds: EditLikelihood) -> Self {
        let old = route.get(&object.tree);
        let (input, values) = match route.below("spec") {
            Some(field) if object.kind == ObjectKind::ControllerConfig => (
                OperatorInput::behind_controller_field(&field, object.spec()),
                InputValues::for_controller_field(&field, &value, old),
            ),
            _ if object.name() == from_render::UNKNOWN_NAME => {
                (OperatorInput::from_kind(object.kind).with_field(route.clone()), InputValues::new(&value, old))
            }
            _ => (OperatorInput::from_object(object).with_field(route.clone()), InputValues::new(&value, old)),
        };
        let act = AmendmentAction::Set { blank: object.clone(), route, value };
        Self { action: act, input: Some(input), values, likelihood: odds, evidence: None }
    }

    fn with_evidence(self, evidence: String) -> Self {
        Self { evidence: Some(evidence), ..self }
    }

    /// Notes that `place` shows the amendment's value.
    fn stated_in(self, place: &str) -> Self {
        let evidence = self.input.as_ref().map(|input| self.values.describe_disagreement(input, place));
        Self { evidence, ..self }
    }

    /// Returns the amendment that runs the templates of the bootstrap host's own build.
    pub fn other_build(templates: OperatorTemplates) -> Self {
        Self {
            action: AmendmentAction::OtherBuild(templates),
            input: None,
            values: InputValues::default(),
            likelihood: EditLikelihood::Indicated,
            evidence: Some("The two renders name different builds of the operator".to_owned()),
        }
    }

    /// Whether the amendment sets a value that no evidence states.
    pub fn is_guessed_value(&self) -> bool {
        matches!(self.action, AmendmentAction::Set { .. }) && self.evidence.is_none()
    }

    /// Whether the amendment guesses at an earlier version of a user's object that was never edited. An object that
    /// every cluster has is exempt, because the bootstrap host uses defaults where it does not read the manifest.
    pub fn contradicts_history(&self) -> bool {
        let AmendmentAction::Set { blank, .. } = &self.action else { return false };
        let is_singleton = OperatorInput::from_kind(blank.kind).name.is_some();
        self.is_guessed_value() && !is_singleton && EditHistory::from_object(blank) == EditHistory::NeverEdited
    }

    /// Says what would be different at bootstrap, as a phrase.
    pub fn describe(&self) -> String {
        let input = self.input.as_ref().map(OperatorInput::to_string).unwrap_or_default();
        match (&self.action, &self.values.bootstrap) {
            (AmendmentAction::LeaveOut(object), _) => format!("without {}", object.title()),
            (AmendmentAction::Put(_), _) => format!("with the install's {input}"),
            (AmendmentAction::Set { value, .. }, _) if is_unset(value) => format!("with {input} unset"),
            (AmendmentAction::Set { .. }, Some(value)) => format!("with {input} set to {value}"),
            (AmendmentAction::Set { .. }, None) => format!("with another value of {input}"),
            (AmendmentAction::Tuning(_), _) => format!("with what the bootstrap host makes of {input}"),
            (AmendmentAction::OtherBuild(_), _) => "with the templates of the bootstrap host's build".to_owned(),
            (AmendmentAction::BootstrapNames, _) => {
                "with the generated configs in the order of their bootstrap names, which lack the pool's UID".to_owned()
            }
        }
    }

    /// Names the kind of edit, for the report's list of what was tried.
    pub fn edit_kind(&self) -> &'static str {
        match &self.action {
            AmendmentAction::LeaveOut(object) if object.is_source_config() => "source configs",
            AmendmentAction::LeaveOut(_) => "mirror sets and image policies",
            AmendmentAction::OtherBuild(_) => "another build of the operator",
            AmendmentAction::Tuning(_) => "the tuning operator's configs",
            AmendmentAction::Put(_) => "the install's manifests",
            AmendmentAction::Set { blank, .. } if blank.kind == ObjectKind::ControllerConfig => {
                "the fields that the templates read"
            }
            AmendmentAction::Set { .. } => "kubelet, runtime and image settings",
            AmendmentAction::BootstrapNames => "the order of generated configs",
        }
    }

    /// Whether the two amendments change the same thing, so that they cannot both hold.
    pub fn excludes(&self, other: &Self) -> bool {
        match (&self.action, &other.action) {
            (AmendmentAction::Set { .. }, AmendmentAction::Set { .. }) => self.sets_same_field(other),
            (AmendmentAction::Tuning(own), AmendmentAction::Tuning(theirs)) => own.overlaps(theirs),
            _ => self.input.as_ref().zip(other.input.as_ref()).is_some_and(|(own, theirs)| own.is_same_object(theirs)),
        }
    }

    /// Whether both amendments set a field of one object, and one field is or includes the other.
    pub fn sets_same_field(&self, other: &Self) -> bool {
        match (&self.action, &other.action) {
            (AmendmentAction::Set { blank, route, .. }, AmendmentAction::Set { blank: theirs, route: other, .. }) => {
                route.overlaps(other) && blank.identity() == theirs.identity()
            }
            _ => false,
        }
    }

    /// Applies the amendment. Returns false if there is nothing to amend, for example because another amendment got
    /// there first.
    pub fn apply(&self, ingredients: &mut RenderIngredients, start: &SearchStart) -> bool {
        match &self.action {
            AmendmentAction::LeaveOut(object) if object.is_source_config() => {
                let before = ingredients.sources.len();
                ingredients.sources.retain(|source| source.object.name() != object.name());
                ingredients.inputs.retain(|input| self.input != Some(OperatorInput::from_object(input)));
                ingredients.left_out.push(object.name().to_owned());
                ingredients.sources.len() < before
            }
            AmendmentAction::LeaveOut(object) => {
                let before = ingredients.inputs.len();
                ingredients.inputs.retain(|input| input.identity() != object.identity());
                ingredients.mark_stale(object.kind);
                ingredients.inputs.len() < before
            }
            AmendmentAction::Put(manifests) => put_manifests(manifests, ingredients, start),
            AmendmentAction::Set { blank, route, value } => set_field(blank, route, value, ingredients, start),
            AmendmentAction::Tuning(replacement) => replacement.apply(ingredients, start),
            AmendmentAction::BootstrapNames => use_bootstrap_names(ingredients),
            AmendmentAction::OtherBuild(templates) => {
                ingredients.other_templates = Some(templates.clone());
                ingredients.mark_stale(ObjectKind::ControllerConfig);
                true
            }
        }
    }
}

/// Sets a field of an input. Returns false if another amendment has removed the object, or has set the same field.
fn set_field(
    object: &KubeObject,
    field: &InputFieldPath,
    value: &JsonTree,
    ingredients: &mut RenderIngredients,
    start: &SearchStart,
) -> bool {
    let owner = OperatorInput::from_object(object);
    let is_already_set = ingredients.touched.iter().any(|(input, touched)| *input == owner && touched.overlaps(field));
    let position_in = |inputs: &[KubeObject]| inputs.iter().rposition(|input| input.identity() == object.identity());
    let index = match position_in(&ingredients.inputs) {
        Some(index) => index,
        None if position_in(&start.ingredients.inputs).is_some() => return false,
        None => {
            ingredients.inputs.push(object.clone());
            ingredients.inputs.len() - 1
        }
    };
    field.set(&mut ingredients.inputs[index].tree, value);
    ingredients.touched.push((owner, field.clone()));
    ingredients.mark_stale(object.kind);
    !is_already_set
}

/// Removes the pool's UID from the names of the generated configs. Returns false if none has it.
fn use_bootstrap_names(ingredients: &mut RenderIngredients) -> bool {
    let mut renamed = false;
    for source in &mut ingredients.sources {
        if let Some(name) = names::without_pool_uid(source.object.name()) {
            Arc::make_mut(source).object.tree.set_at("metadata.name", name);
            renamed = true;
        }
    }
    renamed
}

/// Puts manifests that share one name in the place of the cluster's object. Returns false if there are none.
fn put_manifests(manifests: &[KubeObject], ingredients: &mut RenderIngredients, start: &SearchStart) -> bool {
    let Some(first) = manifests.first() else { return false };
    if !first.is_source_config() {
        ingredients.inputs.retain(|input| input.identity() != first.identity());
        ingredients.inputs.extend_from_slice(manifests);
        ingredients.mark_stale(first.kind);
        return true;
    }
    // A manifest that takes an operator's name is merged beside the generated config, and before it.
    ingredients.sources.retain(|source| source.object.name() != first.name() || !is_user_written(&source.object));
    let prepared = manifests.iter().filter_map(|manifest| PreparedSource::prepare(manifest, start.release()).ok());
    ingredients.sources.splice(..0, prepared.map(Arc::new));
    true
}

/// Returns the values that are one step from `value`: a short list without each element in turn, or the opposite flag.
fn nearby_values(value: &JsonTree) -> Vec<JsonTree> {
    const LONGEST_LIST: usize = 12;
    if let Some(flag) = value.as_bool() {
        return vec![(!flag).into()];
    }
    let items = value.items();
    if !(2..=LONGEST_LIST).contains(&items.len()) {
        return Vec::new();
    }
    let without = |index: usize| JsonTree::list(items[..index].iter().chain(&items[index + 1..]).cloned());
    (0..items.len()).rev().map(without).collect()
}

/// Returns `start` as the bootstrap host would have rendered it with the amended inputs. Returns `None` if the
/// amendments do not go together, or if the generators refuse them.
pub fn render_amended<'a>(
    start: &SearchStart,
    amendments: impl IntoIterator<Item = &'a InputAmendment>,
) -> Option<AmendedRender> {
    let mut ingredients = start.ingredients.clone();
    for amendment in amendments {
        if !amendment.apply(&mut ingredients, start) {
            return None;
        }
    }
    start.render_with(ingredients)
}

/// Returns every amendment that is worth trying without knowing the missing render, the likeliest first.
pub fn find_all(start: &SearchStart, evidence: &SearchEvidence<'_>) -> Vec<InputAmendment> {
    let mut all = install::find(start, evidence);
    all.extend(tuning::find(start, evidence));
    all.extend(objects::find(start, evidence));
    all.extend(controller::find(start, evidence));
    all.extend(settings::find(start));
    all.extend(gates::find(start));
    all.extend(mirrors::find(start));
    all.sort_by_key(|amendment| amendment.likelihood);
    all
}
