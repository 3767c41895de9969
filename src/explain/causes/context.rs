//! Holds what finding causes works on: the two renders, the source configs that set their parts, and the inputs found
//! at fault.

use super::UnprovenReason;
use super::builds::DifferingBuilds;
use super::catalog::CauseDescription;
use crate::explain::bootstrap_values::BootstrapEvidence;
use crate::explain::input::{InputValues, OperatorInput};
use crate::explain::parts::{PartDifference, RenderPart, RenderParts};
use crate::explain::search::ingredients::is_user_written;
use crate::model::object::KubeObject;
use crate::model::pool::Pool;
use crate::model::release::Release;
use crate::model::tree::JsonTree;
use crate::render::source::PreparedSource;

/// The two renders of an incident, with the objects that they were made from.
pub struct MismatchContext<'a> {
    pub cluster: &'a [KubeObject],
    /// The install's manifests, as the bootstrap render reads them.
    pub manifests: &'a [KubeObject],
    pub bootstrap_evidence: &'a BootstrapEvidence,
    pub release: Release,
    pub pool: &'a Pool,
    /// The cluster's render that is the baseline, or that stands in for it.
    pub baseline_render: &'a KubeObject,
    /// The spec of the missing render.
    pub bootstrap: &'a JsonTree,
    /// The spec of the baseline.
    pub baseline: &'a JsonTree,
    /// The baseline's sources, in merge order.
    pub sources: Vec<SourceParts<'a>>,
    /// The pool's MachineConfigs among the manifests.
    pub manifest_sources: Vec<SourceParts<'a>>,
    pub builds: Option<&'a DifferingBuilds>,
    /// Whether the builds differ and the templates of both are at hand.
    pub has_both_builds: bool,
    pub has_templates: bool,
}

/// Which side had an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputPresence {
    OnlyInCluster,
    OnlyAtBootstrap,
    /// Both sides had it, or it is not known which did.
    Both,
}

/// Why an input is taken to be a cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CauseEvidence {
    /// Amending the input gives the missing render's parts.
    Reproduced,
    /// A stock file holds the input word for word, so its entry was replayed without the templates.
    Verbatim,
    /// The entry was replayed from a user's own config.
    UsersConfig,
    /// The input fits what changed, for the reason given.
    Inferred(String),
}

/// One input at fault, and the differences that it accounts for.
#[derive(Clone, Debug)]
pub struct FaultyInput {
    /// The input, or `None` if the differences point at none.
    pub input: Option<OperatorInput>,
    pub values: InputValues,
    pub presence: InputPresence,
    pub evidence: CauseEvidence,
    pub differences: Vec<PartDifference>,
    /// What keeps a replay of this fault from being a proof.
    pub unproven_reason: Option<UnprovenReason>,
    /// The description, if it is known without looking at the input.
    pub description: Option<&'static CauseDescription>,
    /// Whether other values of the same input would give the same render too.
    pub has_other_values: bool,
}

impl FaultyInput {
    pub fn new(input: Option<OperatorInput>, grounds: CauseEvidence, differences: Vec<PartDifference>) -> Self {
        Self {
            input,
            values: InputValues::default(),
            presence: InputPresence::Both,
            evidence: grounds,
            differences,
            unproven_reason: None,
            description: None,
            has_other_values: false,
        }
    }

    /// Returns the fault's difference in the file at `path`, if it has one.
    pub fn difference_at(&self, path: &str) -> Option<&PartDifference> {
        self.differences.iter().find(|difference| difference.part.is_path(path))
    }
}

/// A source config together with the parts of a render that it sets.
pub struct SourceParts<'a> {
    pub object: &'a KubeObject,
    pub parts: RenderParts,
}

impl<'a> SourceParts<'a> {
    /// Splits a source config into parts, after converting it as the release would. A config that the release refuses,
    /// or that is redacted, is taken as it is written.
    pub fn new(object: &'a KubeObject, release: Release) -> Self {
        let mut spec = object.spec().clone();
        if let Some(config) = PreparedSource::prepare(object, release).ok().and_then(|source| source.converted.config) {
            spec.set("config", config);
        }
        Self { object, parts: RenderParts::from_spec(&spec) }
    }

    /// Whether a person or the installer wrote the config, and no operator.
    pub fn is_user_written(&self) -> bool {
        is_user_written(self.object)
    }

    /// Whether one of a render's `values` agrees with all that this config says about `part`. A render may say more,
    /// from defaults and from other sources.
    pub fn shows_in(&self, part: &RenderPart, values: &[JsonTree]) -> bool {
        let Some(written) = self.parts.get(part).last() else { return false };
        values.iter().any(|rendered| is_subset(written, rendered))
    }

    pub fn sets(&self, part: &RenderPart) -> bool {
        !matches!(part, RenderPart::Order(_)) && !self.parts.get(part).is_empty()
    }
}

/// Whether every field of `written` has the same value in `rendered`.
fn is_subset(written: &JsonTree, rendered: &JsonTree) -> bool {
    if written.is_map() {
        return written.entries().iter().all(|(key, value)| is_subset(value, rendered.get(key)));
    }
    let are_both_zero = written.is_zero() && rendered.is_zero();
    written == rendered || are_both_zero
}

impl MismatchContext<'_> {
    /// Returns the cluster's source that has the last word on a part.
    pub fn last_setter(&self, part: &RenderPart) -> Option<&SourceParts<'_>> {
        self.sources.iter().rfind(|source| source.sets(part))
    }

    /// Whether the cluster's sources, as they are today, give the baseline's side of a difference.
    pub fn sources_give_baseline(&self, difference: &PartDifference) -> bool {
        match self.last_setter(&difference.part) {
            Some(source) => source.shows_in(&difference.part, &difference.cluster),
            None => difference.cluster.is_empty(),
        }
    }

    /// Returns the source config behind the cluster's side of a difference. That is the last one that agrees with the
    /// baseline, or else the last one that sets the part.
    pub fn source_behind(&self, difference: &PartDifference) -> Option<&SourceParts<'_>> {
        let setters = || self.sources.iter().rev().filter(|source| source.sets(&difference.part));
        setters().find(|source| source.shows_in(&difference.part, &difference.cluster)).or_else(|| setters().next())
    }
}
