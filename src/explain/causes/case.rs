//! The two renders of an incident, and who set each of their parts.

use crate::explain::input::{Input, Values};
use crate::explain::known::Knowledge;
use crate::explain::parts::{Difference, Part, Parts};
use crate::explain::search::selection::is_users;
use crate::model::object::KubeObject;
use crate::model::release::Release;
use crate::model::tree::JsonTree;
use crate::render::source::PreparedSource;

pub struct Case<'a> {
    pub cluster: &'a [KubeObject],
    /// The install's manifests, as the bootstrap render reads them.
    pub manifests: &'a [KubeObject],
    pub known: &'a Knowledge,
    pub release: Release,
    pub lost: &'a JsonTree,
    pub baseline: &'a JsonTree,
    /// The baseline's sources, in merge order.
    pub sources: Vec<Setter<'a>>,
    /// The pool's MachineConfigs among the manifests.
    pub installed: Vec<Setter<'a>>,
    /// The two renders name different builds of the controller.
    pub is_of_other_build: bool,
    pub has_templates: bool,
}

/// Which side had an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    OnlyInCluster,
    OnlyAtBootstrap,
    /// Both, or it is not known.
    Both,
}

/// Why an input is taken to be a cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Grounds {
    /// Amending it gives the lost render's parts.
    Reproduced,
    /// A file holds it word for word.
    Verbatim,
    /// The difference lies in a user's own config.
    UsersConfig,
    /// It fits what changed, for this reason.
    Inferred(String),
}

/// One input at fault, and the differences that it accounts for.
#[derive(Clone, Debug)]
pub struct Fault {
    pub input: Option<Input>,
    pub values: Values,
    pub presence: Presence,
    pub grounds: Grounds,
    pub differences: Vec<Difference>,
    /// Other inputs that would give the same render.
    pub rivals: Vec<Input>,
    /// Other values of the input would too.
    pub has_other_values: bool,
}

impl Fault {
    pub fn new(input: Option<Input>, grounds: Grounds, differences: Vec<Difference>) -> Self {
        Self {
            input,
            values: Values::default(),
            presence: Presence::Both,
            grounds,
            differences,
            rivals: Vec::new(),
            has_other_values: false,
        }
    }

    pub fn at(&self, path: &str) -> Option<&Difference> {
        self.differences.iter().find(|difference| difference.part.is_path(path))
    }
}

/// A source config, as the parts that it sets.
pub struct Setter<'a> {
    pub object: &'a KubeObject,
    pub parts: Parts,
}

impl<'a> Setter<'a> {
    /// One that the release refuses, or that is redacted, is taken as it is written.
    pub fn of(object: &'a KubeObject, release: Release) -> Self {
        let mut spec = object.spec().clone();
        if let Some(config) = PreparedSource::prepare(object, release).ok().and_then(|source| source.converted.config) {
            spec.set("config", config);
        }
        Self { object, parts: Parts::of(&spec) }
    }

    pub fn is_users(&self) -> bool {
        is_users(self.object)
    }

    /// Whether all that it says of `part` is so in one of `values`. A render may say more, from defaults and from
    /// other sources.
    pub fn shows_in(&self, part: &Part, values: &[JsonTree]) -> bool {
        fn is_within(own: &JsonTree, rendered: &JsonTree) -> bool {
            if own.is_map() {
                own.entries().iter().all(|(key, own)| is_within(own, rendered.get(key)))
            } else {
                own == rendered || own.is_zero() && rendered.is_zero()
            }
        }
        self.parts.get(part).last().is_some_and(|own| values.iter().any(|rendered| is_within(own, rendered)))
    }

    pub fn sets(&self, part: &Part) -> bool {
        !matches!(part, Part::Order(_)) && !self.parts.get(part).is_empty()
    }
}

impl Case<'_> {
    /// The source behind the baseline's side of a difference: the last that agrees with it, or else the last.
    pub fn setter(&self, difference: &Difference) -> Option<&Setter<'_>> {
        let setters = || self.sources.iter().rev().filter(|source| source.sets(&difference.part));
        setters().find(|source| source.shows_in(&difference.part, &difference.cluster)).or_else(|| setters().next())
    }
}
