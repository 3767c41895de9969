//! What all generators share: what they are given, and what they report beside the configs that they write.

use std::collections::HashSet;
use std::sync::Arc;

use super::controller_config::bootstrap::Bootstrap;
use super::edit::{Edit, last_key, says_nothing};
use super::made::Made;
use super::templates::Templates;
use crate::model::gates::Gates;
use crate::model::kind::Kind;
use crate::model::names::{API_VERSION, ROLE_LABEL};
use crate::model::object::{Object, Objects, Standing};
use crate::model::pool::Pool;
use crate::model::release::Release;
use crate::model::tree::Tree;
use crate::render::renderer::Renderer;
use crate::render::refusal::Refusal;

pub struct Generator {
    pub reads: &'static [Read],
    /// Adds, replaces and removes its configs among the objects. A cluster has history, so a config that exists stays
    /// as it is unless an edit would make the operator write it again.
    pub run: fn(&mut Vec<Object>, &Context<'_>, &mut Outcome),
}

/// The objects and fields from which a generator works.
#[derive(Debug)]
pub struct Read {
    pub kind: Kind,
    /// The namespace and the name, if only one object counts.
    pub only: Option<(&'static str, &'static str)>,
    pub fields: &'static [&'static str],
}

impl Read {
    pub const fn every(kind: Kind, fields: &'static [&'static str]) -> Self {
        Self { kind, only: None, fields }
    }

    /// The one object of its kind that is named `cluster`.
    pub const fn singleton(kind: Kind, fields: &'static [&'static str]) -> Self {
        Self { kind, only: Some(("", "cluster")), fields }
    }

    pub const fn named(kind: Kind, namespace: &'static str, name: &'static str) -> Self {
        Self { kind, only: Some((namespace, name)), fields: &["data", "stringData", "binaryData"] }
    }

    /// A manifest may leave its namespace to the command that applies it.
    pub fn is_about(&self, object: &Object) -> bool {
        let is_named = |(namespace, name)| object.name() == name && [namespace, ""].contains(&object.identity().2);
        object.kind == self.kind && self.only.is_none_or(is_named)
    }

    pub fn is_set_in(&self, object: &Object) -> bool {
        self.is_about(object) && self.fields.iter().any(|field| !says_nothing(last_key(field), object.tree.at(field)))
    }
}

/// The build of the operator that does the work.
#[derive(Clone, Debug)]
pub struct Operator {
    pub release: Release,
    /// The full version, by which the FeatureGate lists its gates.
    pub version: Option<String>,
    pub templates: Option<Templates>,
    /// The ControllerConfig of the install among the inputs.
    pub install: Option<Arc<Bootstrap>>,
}

impl From<Release> for Operator {
    fn from(release: Release) -> Self {
        Self { release, version: None, templates: None, install: None }
    }
}

pub struct Context<'a> {
    pub operator: &'a Operator,
    pub renderer: Renderer,
    pub pools: &'a [Pool],
    pub edits: &'a [Edit],
    /// The objects are a running cluster's, and it may have others that are not at hand.
    pub is_running: bool,
}

impl Context<'_> {
    pub fn release(&self) -> Release {
        self.operator.release
    }

    pub fn gates(&self, objects: &[Object]) -> Gates {
        Gates::of(objects, self.operator.version.as_deref())
    }

    /// Every running cluster has the objects that exist only once. If the dump lacks one, its old values are unknown,
    /// and so even an empty value may be a change.
    pub fn touches(&self, edit: &Edit, read: &Read) -> bool {
        let is_old_unknown = self.is_running && read.only.is_some() && edit.old().is_none();
        let is_stated = |field: &str| is_old_unknown && edit.object().tree.at(field).as_str().is_some();
        read.is_about(edit.object()) && read.fields.iter().any(|field| edit.changes(field) || is_stated(field))
    }

    /// The edits that change something in `reads`.
    pub fn edits_of<'b>(&'b self, reads: &'b [Read]) -> impl Iterator<Item = &'b Edit> {
        self.edits.iter().filter(|edit| reads.iter().any(|read| self.touches(edit, read)))
    }

    /// `objects` as they were before the edits.
    pub fn before<'b>(&'b self, objects: &'b [Object]) -> Vec<&'b Object> {
        let edited: HashSet<_> = self.edits.iter().map(|edit| edit.object().identity()).collect();
        let kept = objects.iter().filter(|object| !edited.contains(&object.identity()));
        kept.chain(self.edits.iter().filter_map(Edit::old)).collect()
    }
}

/// The pools on which something bears.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reach {
    Everywhere,
    /// These pools, and those that merge the configs of their roles.
    Roles(Vec<String>),
    /// This pool alone.
    Only(String),
    /// None of the pools at hand, but the cluster may have others.
    Elsewhere,
}

impl Reach {
    pub fn of<'a>(pools: impl IntoIterator<Item = &'a Pool>) -> Self {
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
    pub object: Object,
    pub reach: Reach,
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
pub struct Refused {
    pub refusal: Refusal,
    /// It keeps an edit from taking effect. Otherwise it was failing before.
    pub stops_edit: bool,
    pub reach: Reach,
}

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub refused: Vec<Refused>,
    pub gaps: Vec<Gap>,
    /// Why a config that no edit called for, but that the operator makes, could not be made.
    pub lacks: Vec<(Reach, String)>,
    /// What was ignored, kept or assumed.
    pub notes: Vec<(Reach, String)>,
}

impl Outcome {
    pub fn refuse(&mut self, refusal: Refusal, reach: Reach, stops_edit: bool) {
        if !self.refused.iter().any(|known| known.refusal == refusal && known.reach == reach) {
            self.refused.push(Refused { refusal, stops_edit, reach });
        }
    }

    pub fn lack(&mut self, reach: Reach, why: String) {
        self.lacks.push((reach, why));
    }

    /// An object has one gap at most, with the first reason and the widest reach.
    pub fn gap(&mut self, edit: &Edit, reach: Reach, want: Want) {
        let object = edit.object();
        match (self.gaps.iter_mut().find(|gap| gap.object.identity() == object.identity()), reach) {
            (None, reach) => self.gaps.push(Gap { object: object.clone(), reach, want }),
            (Some(Gap { reach: Reach::Roles(known), .. }), Reach::Roles(more)) => known.extend(more),
            (Some(gap), reach) if gap.reach != reach => gap.reach = Reach::Everywhere,
            (Some(_), _) => {}
        }
    }
}

/// Puts a generated config in the place of any of its name.
pub fn store(objects: &mut Vec<Object>, config: Object) {
    objects.retain(|object| object.identity() != config.identity());
    objects.push(config);
}

/// A config that is written again keeps its annotations and its age. `owner` is the input that it stands for.
pub fn store_made(objects: &mut Vec<Object>, made: Made, owner: Option<&Object>) {
    let existing = objects.named(Kind::MachineConfig, &made.name).cloned();
    let mut config =
        existing.unwrap_or_else(|| Object::made(Kind::MachineConfig, &made.name, Tree::default(), "(generated)"));
    config.tree.set("spec", made.spec);
    config.tree.set_at("metadata.labels", Tree::map([(ROLE_LABEL, made.role.into())]));
    if let Some(owner) = owner.filter(|owner| !config.is_owned_by(owner)) {
        let reference = Tree::map([
            ("apiVersion", API_VERSION.into()),
            ("kind", owner.kind_name().into()),
            ("name", owner.name().into()),
        ]);
        config.tree.set_at("metadata.ownerReferences", Tree::list([reference]));
    }
    store(objects, Object { standing: Standing::Generated, ..config });
}
