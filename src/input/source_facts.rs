//! Defines `SourceFacts`: what a file of a repository holds beside objects to apply. It may be a template or a
//! kustomization, delete objects, or carry objects that mclens cannot get at.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::problem::{InputProblem, ProblemKind};
use super::wrappers::hub::HubObject;
use crate::model::object::{InputOrigin, KubeObject};
use crate::model::tree::JsonTree;

/// What is known of a file apart from its objects, its problems and its messages.
#[derive(Clone, Debug, Default)]
pub struct SourceFacts {
    pub form: SourceForm,
    pub deletions: Vec<PolicyDeletion>,
    pub unopened: Vec<UnopenedSource>,
    /// The file's ConfigMaps, any of which a ZTP site may name for its extra manifests.
    pub config_maps: Vec<ConfigMapContents>,
    /// The file's ACM policies, and the objects that place or enforce policies.
    pub hub_objects: Vec<HubObject>,
    /// How many bytes the parameters of the file's OpenShift Templates have added. There is one limit for the file.
    pub template_expansion_bytes: usize,
    /// Whether the text has `{{` somewhere, which in a Helm chart is enough to make it a template.
    pub has_braces: bool,
    /// Whether the file is YAML from an API server that may have been cut off within its last line.
    pub is_unterminated: bool,
    /// Whether the file may be a manifest, but its bytes could not be turned into text.
    pub is_undecodable: bool,
    /// The index of the repository's overlay to which the file belongs.
    pub overlay: Option<usize>,
}

/// What kind of source a file is.
#[derive(Clone, Debug, Default)]
pub enum SourceForm {
    /// The file holds objects, or is a failed attempt at them.
    #[default]
    Manifest,
    /// The settings of a kustomization. They are null if the file does not parse.
    Kustomization(JsonTree),
    /// The text of a Butane source for a MachineConfig.
    Butane(String),
    /// A template for Helm, Jinja or the like, and whether it seems to declare a relevant object.
    Template { holds_relevant: bool },
    /// A relevant object with a placeholder that a person or a script has yet to fill.
    Unfilled(UnopenedSource),
    /// The file does not parse, and shows no sign of a relevant kind.
    Foreign,
}

/// An object that an enforced ACM policy says the cluster must not have.
#[derive(Clone, Debug)]
pub struct PolicyDeletion {
    pub object: KubeObject,
}

/// A ConfigMap, with the manifests that were found in it.
#[derive(Clone, Debug)]
pub struct ConfigMapContents {
    pub file: Arc<str>,
    pub namespace: String,
    pub name: String,
    pub objects: Vec<KubeObject>,
}

/// A source that may hold relevant objects, which mclens could not get at.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct UnopenedSource {
    pub origin: InputOrigin,
    pub reason: UnopenedReason,
}

/// Why the objects of a source are unknown.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum UnopenedReason {
    #[error("not built, since {0}{advice}", advice = .0.advice())]
    Kustomization(BuildObstacle),
    #[error("the Butane source was not checked, since {0}{advice}", advice = .0.advice())]
    Butane(BuildObstacle),
    #[error("{0} may hold machine config, and mclens cannot open it; pass the objects that it makes")]
    Wrapper(String),
    #[error("object-templates-raw is a Go template, so the objects in it were not read")]
    PolicyTemplate,
    #[error("the policy deletes each {0} that fits a pattern, and which those are is not worked out")]
    UnnamedDeletion(String),
    #[error("the policy changes each {0} that its objectSelector picks, and which those are is not worked out")]
    UnnamedChange(String),
    #[error("{object} was not read, since the parameter {parameter} has no default; pass the output of `oc process`")]
    Parameter { object: String, parameter: String },
    #[error("not read, since it still holds {0}; pass it filled in, or exclude it")]
    Placeholder(String),
    #[error("not read, since it is a link that leads outside the repository or folder; {OUTSIDE_ADVICE}")]
    OutsideLink,
    #[error(
        "the extra manifests in ConfigMap {0} were not checked, since the site's namespace has none of that name among the inputs"
    )]
    NoExtraManifestMap(String),
    #[error("the site's extra manifests were not checked, since {0}{advice}", advice = .0.advice())]
    ExtraManifests(BuildObstacle),
    #[error("this extra manifest was not checked, since it is a template that the SiteConfig plugin fills in")]
    ExtraManifestTemplate,
    #[error("this extra manifest was not checked: {0}")]
    UnreadableExtraManifest(String),
}

const OUTSIDE_ADVICE: &str = "exclude it, and name its target as an input if that should be read";

/// Why kustomize or Butane did not turn a source into objects.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum BuildObstacle {
    #[error("it needs the remote {0}, and mclens works offline")]
    Remote(String),
    #[error("it needs {0}, which is missing")]
    Missing(String),
    #[error("it needs {0}, which leads outside the repository or folder")]
    Outside(String),
    #[error("it needs the plugin of {0}, and mclens runs no plugins")]
    Plugin(String),
    #[error("it needs a Helm chart, and mclens does not run Helm")]
    HelmChart,
    #[error("{0} does not parse")]
    Broken(String),
    #[error("its bases include each other")]
    CircularBases,
    #[error("it is no file on disk; unpack it")]
    NotOnDisk,
    #[error("there is no {0} on the PATH")]
    NoProgram(&'static str),
    #[error("`{0}` timed out after {seconds} s; see --build-timeout", seconds = .1.as_secs_f64())]
    TimedOut(String, Duration),
    #[error("`{0}` failed: {1}")]
    Failed(String, String),
}

impl BuildObstacle {
    /// Returns the clause that says how to get past an obstacle which mclens itself sets, or else nothing.
    fn advice(&self) -> &'static str {
        match self {
            Self::Remote(_) | Self::Outside(_) | Self::Plugin(_) | Self::HelmChart => {
                "; pass its output, or exclude it"
            }
            _ => "",
        }
    }
}

impl UnopenedSource {
    pub fn to_problem(&self) -> InputProblem {
        InputProblem { origin: self.origin.clone(), kind: ProblemKind::Unopened, cause: self.reason.to_string() }
    }
}

impl fmt::Display for UnopenedSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.origin, self.reason)
    }
}
