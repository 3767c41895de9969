//! This file defines what all generators share: what they are given, and how they store the configs that they write.

use std::sync::Arc;

use super::config::GeneratedConfig;
use super::controller_config::bootstrap::BootstrapControllerConfig;
use super::edit::{ObjectEdit, is_as_good_as_unset, last_key, objects_before};
use super::outcome::GeneratorOutcome;
use super::templates::OperatorTemplates;
use super::upgrade::FormerCluster;
use crate::model::gates::FeatureGates;
use crate::model::kind::ObjectKind;
use crate::model::names::{API_VERSION, CONTROLLER_VERSION, ROLE_LABEL};
use crate::model::object::{KubeObject, ObjectLookup, ObjectSource};
use crate::model::pool::Pool;
use crate::model::release::Release;
use crate::model::tree::JsonTree;
use crate::payload::ReleasePayload;
use crate::render::renderer::Renderer;

/// The simulation of one controller that generates MachineConfigs.
pub struct ConfigGenerator {
    pub reads: &'static [GeneratorInput],
    /// Adds, replaces and removes its configs among the objects. A cluster has history, so a config that exists stays
    /// as it is unless an edit would make the operator write it again.
    pub run: fn(&mut Vec<KubeObject>, &GeneratorContext<'_>, &mut GeneratorOutcome),
}

/// The objects and fields from which a generator works.
#[derive(Debug)]
pub struct GeneratorInput {
    pub kind: ObjectKind,
    /// The namespace and the name, if only one object counts.
    pub namespace_and_name: Option<(&'static str, &'static str)>,
    /// The dotted routes of the fields that the generator reads.
    pub fields: &'static [&'static str],
}

impl GeneratorInput {
    /// Describes these fields of every object of a kind.
    pub const fn every(kind: ObjectKind, fields: &'static [&'static str]) -> Self {
        Self { kind, namespace_and_name: None, fields }
    }

    /// Describes these fields of the one object of a kind that is named `cluster`.
    pub const fn singleton(kind: ObjectKind, fields: &'static [&'static str]) -> Self {
        Self { kind, namespace_and_name: Some(("", "cluster")), fields }
    }

    /// Describes the data of one ConfigMap or Secret.
    pub const fn named(kind: ObjectKind, namespace: &'static str, name: &'static str) -> Self {
        Self { kind, namespace_and_name: Some((namespace, name)), fields: &["data", "stringData", "binaryData"] }
    }

    /// Whether `object` is one that this input describes. An object without a namespace matches too, because a manifest
    /// may leave its namespace to the command that applies it.
    pub fn is_about(&self, object: &KubeObject) -> bool {
        let is_named = |(namespace, name)| object.name() == name && [namespace, ""].contains(&object.identity().2);
        object.kind == self.kind && self.namespace_and_name.is_none_or(is_named)
    }

    /// Whether `object` is one that this input describes, and sets one of its fields.
    pub fn is_set_in(&self, object: &KubeObject) -> bool {
        self.is_about(object)
            && self.fields.iter().any(|field| !is_as_good_as_unset(last_key(field), object.tree.at(field)))
    }
}

/// The build of the operator that does the work, with all that its release brings.
#[derive(Clone, Debug)]
pub struct OperatorBuild {
    pub release: Release,
    pub payload: Arc<ReleasePayload>,
    /// The payload's templates, ready to run.
    pub templates: Option<OperatorTemplates>,
    /// The ControllerConfig of the install among the inputs.
    pub install: Option<Arc<BootstrapControllerConfig>>,
}

impl OperatorBuild {
    pub fn new(release: Release, payload: ReleasePayload) -> Self {
        let templates = payload.templates.as_ref().map(OperatorTemplates::new);
        Self { release, payload: Arc::new(payload), templates, install: None }
    }

    /// Returns the full version, if it is known.
    pub fn version(&self) -> Option<&str> {
        self.payload.version.as_deref()
    }

    /// Whether `config` has the mark of this very build, which then sees no need to write it again.
    pub fn has_generated(&self, config: &KubeObject) -> bool {
        let commit = self.payload.templates.as_ref().and_then(|templates| templates.commit.as_deref());
        commit.is_some() && config.annotation(CONTROLLER_VERSION) == commit
    }

    /// Returns the same build for work that takes the stock configs as they are, and so need not run the templates.
    pub fn without_templates(&self) -> Self {
        Self { templates: None, ..self.clone() }
    }
}

impl From<Release> for OperatorBuild {
    fn from(release: Release) -> Self {
        Self::new(release, ReleasePayload::default())
    }
}

/// What a generator is given beside the objects.
pub struct GeneratorContext<'a> {
    pub operator: &'a OperatorBuild,
    pub renderer: Renderer,
    pub pools: &'a [Pool],
    pub edits: &'a [ObjectEdit],
    /// Whether the objects are a running cluster's, which may have others that are not at hand.
    pub is_running: bool,
    /// Whether a config whose bytes are unknown may be replaced by one that shows only what changes in it.
    pub allows_stand_ins: bool,
    /// The cluster before its upgrade, if `operator` has just taken it over and so writes all its configs again.
    pub upgraded_from: Option<FormerCluster<'a>>,
}

impl GeneratorContext<'_> {
    pub fn release(&self) -> Release {
        self.operator.release
    }

    pub fn gates(&self, objects: &[KubeObject]) -> FeatureGates {
        FeatureGates::new(objects, self.release(), self.operator.version())
    }

    /// Whether `edit` changes, or may change, a field of `input`.
    ///
    /// Every running cluster has the objects that exist only once. If the dump lacks one, its old values are unknown,
    /// and so even an empty value may be a change.
    pub fn touches(&self, edit: &ObjectEdit, input: &GeneratorInput) -> bool {
        if !input.is_about(edit.object()) {
            return false;
        }
        let is_old_unknown = self.is_running && input.namespace_and_name.is_some() && edit.old_object().is_none();
        let may_change = |field: &str| is_old_unknown && edit.object().tree.at(field).as_str().is_some();
        input.fields.iter().any(|field| edit.changes(field) || may_change(field))
    }

    /// Returns the edits that change a field of one of `inputs`.
    pub fn edits_touching<'b>(&'b self, inputs: &'b [GeneratorInput]) -> impl Iterator<Item = &'b ObjectEdit> {
        self.edits.iter().filter(|edit| inputs.iter().any(|input| self.touches(edit, input)))
    }

    /// Returns `objects` as they were before the edits.
    pub fn objects_before_edits<'b>(&'b self, objects: &'b [KubeObject]) -> Vec<&'b KubeObject> {
        objects_before(self.edits, objects)
    }
}

/// Adds `config` to `objects`, in the place of any object with its identity.
pub fn store(objects: &mut Vec<KubeObject>, config: KubeObject) {
    objects.retain(|object| object.identity() != config.identity());
    objects.push(config);
}

/// Stores `generated` as a MachineConfig. `owner` is the object that it was generated from, if it is to name one.
///
/// A config that exists already keeps its annotations and its creation time.
pub fn store_generated(objects: &mut Vec<KubeObject>, generated: GeneratedConfig, owner: Option<&KubeObject>) {
    let existing = objects.find_named(ObjectKind::MachineConfig, &generated.name).cloned();
    let mut config = existing.unwrap_or_else(|| {
        KubeObject::synthesize(ObjectKind::MachineConfig, &generated.name, JsonTree::default(), "(generated)")
    });
    config.tree.set("spec", generated.spec);
    config.tree.set_at("metadata.labels", JsonTree::map([(ROLE_LABEL, generated.role.into())]));
    if let Some(owner) = owner.filter(|owner| !config.is_owned_by(owner)) {
        let reference = JsonTree::map([
            ("apiVersion", API_VERSION.into()),
            ("kind", owner.kind_name().into()),
            ("name", owner.name().into()),
        ]);
        config.tree.set_at("metadata.ownerReferences", JsonTree::list([reference]));
    }
    store(objects, KubeObject { source: ObjectSource::Generated, ..config });
}
