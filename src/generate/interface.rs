//! What all generators share: what they are given, and what they report beside the configs that they write.

use std::collections::HashSet;
use std::sync::Arc;

use super::config::GeneratedConfig;
use super::controller_config::bootstrap::BootstrapControllerConfig;
use super::edit::{ObjectEdit, last_key, says_nothing};
use super::templates::OperatorTemplates;
use crate::model::gates::FeatureGates;
use crate::model::kind::ObjectKind;
use crate::model::names::{API_VERSION, ROLE_LABEL};
use crate::model::object::{KubeObject, ObjectLookup, ObjectSource};
use crate::model::pool::Pool;
use crate::model::release::Release;
use crate::model::tree::JsonTree;
use crate::payload::ReleasePayload;
use crate::render::refusal::Refusal;
use crate::render::renderer::Renderer;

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
    pub only: Option<(&'static str, &'static str)>,
    pub fields: &'static [&'static str],
}

impl GeneratorInput {
    pub const fn every(kind: ObjectKind, fields: &'static [&'static str]) -> Self {
        Self { kind, only: None, fields }
    }

    /// The one object of its kind that is named `cluster`.
    pub const fn singleton(kind: ObjectKind, fields: &'static [&'static str]) -> Self {
        Self { kind, only: Some(("", "cluster")), fields }
    }

    pub const fn named(kind: ObjectKind, namespace: &'static str, name: &'static str) -> Self {
        Self { kind, only: Some((namespace, name)), fields: &["data", "stringData", "binaryData"] }
    }

    /// A manifest may leave its namespace to the command that applies it.
    pub fn is_about(&self, object: &KubeObject) -> bool {
        let is_named = |(namespace, name)| object.name() == name && [namespace, ""].contains(&object.identity().2);
        object.kind == self.kind && self.only.is_none_or(is_named)
    }

    pub fn is_set_in(&self, object: &KubeObject) -> bool {
        self.is_about(object) && self.fields.iter().any(|field| !says_nothing(last_key(field), object.tree.at(field)))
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

    /// The full version, if it is known.
    pub fn version(&self) -> Option<&str> {
        self.payload.version.as_deref()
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

pub struct GeneratorContext<'a> {
    pub operator: &'a OperatorBuild,
    pub renderer: Renderer,
    pub pools: &'a [Pool],
    pub edits: &'a [ObjectEdit],
    /// The objects are a running cluster's, and it may have others that are not at hand.
    pub is_running: bool,
}

impl GeneratorContext<'_> {
    pub fn release(&self) -> Release {
        self.operator.release
    }

    pub fn gates(&self, objects: &[KubeObject]) -> FeatureGates {
        FeatureGates::new(objects, self.release(), self.operator.version())
    }

    /// Every running cluster has the objects that exist only once. If the dump lacks one, its old values are unknown,
    /// and so even an empty value may be a change.
    pub fn touches(&self, edit: &ObjectEdit, read: &GeneratorInput) -> bool {
        let is_old_unknown = self.is_running && read.only.is_some() && edit.old_object().is_none();
        let is_stated = |field: &str| is_old_unknown && edit.object().tree.at(field).as_str().is_some();
        read.is_about(edit.object()) && read.fields.iter().any(|field| edit.changes(field) || is_stated(field))
    }

    /// The edits that change something in `reads`.
    pub fn edits_of<'b>(&'b self, reads: &'b [GeneratorInput]) -> impl Iterator<Item = &'b ObjectEdit> {
        self.edits.iter().filter(|edit| reads.iter().any(|read| self.touches(edit, read)))
    }

    /// `objects` as they were before the edits.
    pub fn before<'b>(&'b self, objects: &'b [KubeObject]) -> Vec<&'b KubeObject> {
        let edited: HashSet<_> = self.edits.iter().map(|edit| edit.object().identity()).collect();
        let kept = objects.iter().filter(|object| !edited.contains(&object.identity()));
        kept.chain(self.edits.iter().filter_map(ObjectEdit::old_object)).collect()
    }
}

/// The pools on which something bears.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AffectedPools {
    Everywhere,
    /// These pools, and those that merge the configs of their roles.
    Roles(Vec<String>),
    /// This pool alone.
    Only(String),
    /// None of the pools at hand, but the cluster may have others.
    Elsewhere,
}

impl AffectedPools {
    pub fn from_pools<'a>(pools: impl IntoIterator<Item = &'a Pool>) -> Self {
        Self::Roles(pools.into_iter().map(|pool| pool.name().to_owned()).collect())
    }

    pub fn includes(&self, pool: &Pool) -> bool {
        let is_merged =
            |role: &String| role == pool.name() || pool.selector().is_ok_and(|selector| selector.selects_role(role));
        match self {
            Self::Everywhere => true,
            Self::Elsewhere => false,
            Self::Only(name) => name == pool.name(),
            Self::Roles(roles) => roles.iter().any(is_merged),
        }
    }
}

/// An edit whose effect on a render was not simulated.
#[derive(Clone, Debug)]
pub struct Gap {
    pub object: KubeObject,
    pub reach: AffectedPools,
    pub want: Want,
}

/// What would close a [`Gap`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Want {
    /// mclens has no such generator for this release.
    Generator,
    Templates,
    /// What the inputs lack, as a sentence.
    Input(String),
    /// The effect is in the render, but rests on this guess at what another operator computes.
    Confirmation(String),
}

impl std::fmt::Display for Gap {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if let Want::Confirmation(assumption) = &self.want {
            return write!(f, "the effect of {} is uncertain: {assumption}", self.object.title());
        }
        write!(f, "what the operators generate from {} is not simulated", self.object.title())?;
        match &self.want {
            Want::Generator | Want::Confirmation(_) => Ok(()),
            Want::Templates => f.write_str(" without --templates"),
            Want::Input(lacking) => write!(f, ": {lacking}"),
        }
    }
}

/// An input that its generator refuses. The bootstrap render stops at it; a cluster keeps what it generated before.
#[derive(Clone, Debug)]
pub struct RefusedInput {
    pub refusal: Refusal,
    /// It keeps an edit from taking effect. Otherwise it was failing before.
    pub stops_edit: bool,
    pub pools: AffectedPools,
}

#[derive(Clone, Debug, Default)]
pub struct GeneratorOutcome {
    pub refused: Vec<RefusedInput>,
    pub gaps: Vec<Gap>,
    /// Why a config that no edit called for, but that the operator makes, could not be made.
    pub lacks: Vec<(AffectedPools, String)>,
    /// What was ignored, kept or assumed.
    pub notes: Vec<(AffectedPools, String)>,
}

impl GeneratorOutcome {
    pub fn refuse(&mut self, refusal: Refusal, reach: AffectedPools, stops_edit: bool) {
        if !self.refused.iter().any(|known| known.refusal == refusal && known.pools == reach) {
            self.refused.push(RefusedInput { refusal, stops_edit, pools: reach });
        }
    }

    pub fn lack(&mut self, reach: AffectedPools, why: String) {
        self.lacks.push((reach, why));
    }

    /// An object has one gap at most, with the first reason and the widest reach.
    pub fn gap(&mut self, edit: &ObjectEdit, reach: AffectedPools, want: Want) {
        let object = edit.object();
        match (self.gaps.iter_mut().find(|gap| gap.object.identity() == object.identity()), reach) {
            (None, reach) => self.gaps.push(Gap { object: object.clone(), reach, want }),
            (Some(Gap { reach: AffectedPools::Roles(known), .. }), AffectedPools::Roles(more)) => known.extend(more),
            (Some(gap), reach) if gap.reach != reach => gap.reach = AffectedPools::Everywhere,
            (Some(_), _) => {}
        }
    }
}

/// Puts a generated config in the place of any of its name.
pub fn store(objects: &mut Vec<KubeObject>, config: KubeObject) {
    objects.retain(|object| object.identity() != config.identity());
    objects.push(config);
}

/// A config that is written again keeps its annotations and its age. `owner` is the input that it stands for.
pub fn store_generated(objects: &mut Vec<KubeObject>, made: GeneratedConfig, owner: Option<&KubeObject>) {
    let existing = objects.find_named(ObjectKind::MachineConfig, &made.name).cloned();
    let mut config = existing.unwrap_or_else(|| {
        KubeObject::synthesize(ObjectKind::MachineConfig, &made.name, JsonTree::default(), "(generated)")
    });
    config.tree.set("spec", made.spec);
    config.tree.set_at("metadata.labels", JsonTree::map([(ROLE_LABEL, made.role.into())]));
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
