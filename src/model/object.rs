//! Kubernetes objects, each with the place it came from.

use std::fmt;
use std::sync::Arc;

use jiff::Timestamp;

use super::kind::{Kind, split_api_version};
use super::names::{self, RenderName};
use super::tree::Tree;

/// A place in the input. `file` reads `archive.tar.gz!/inner/path` inside an archive.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Origin {
    pub file: Arc<str>,
    /// From 1, or 0 for the file as a whole.
    pub line: u32,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.line == 0 { f.write_str(&self.file) } else { write!(f, "{}:{}", self.file, self.line) }
    }
}

/// What an object's presence among the inputs says about the cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// Dumped from the API server: the cluster has it.
    Stored,
    /// Copied from a node or the bootstrap host, which says nothing about the cluster.
    HostCopy,
    /// Written by hand or by a tool.
    Manifest,
    /// Made here, as the operator would make it.
    Generated,
    /// Made up here, in the place of a config of the operator's that is not at hand.
    StandIn,
    /// An Ignition config that was given a MachineConfig around it.
    BareIgnition,
}

/// What carried an object that is no document of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrapper {
    /// A ConfigMap of extra manifests, a key for each file.
    Ztp,
    /// The `config` key of a NodePool's ConfigMap. The role is forced to `worker`.
    HyperShift,
    /// An ACM Policy, whose objects may be partial and may hold templates.
    Policy {
        /// Under `mustonlyhave` the spec is the whole spec.
        is_exact: bool,
    },
}

#[derive(Clone, Debug)]
pub struct Object {
    pub kind: Kind,
    pub tree: Tree,
    pub file: Arc<str>,
    pub standing: Standing,
    /// Which argument of the command line brought it.
    pub input: usize,
    pub wrapper: Option<Wrapper>,
    /// Read from JSON with white space after its colons. The bootstrap render searches a KubeletConfig's raw text.
    pub is_spaced_json: bool,
}

impl Object {
    /// An object that no input holds; `file` says what made it.
    pub fn made(kind: Kind, name: &str, spec: Tree, file: &str) -> Self {
        let mut tree = Tree::map([("metadata", Tree::map([("name", name.into())])), ("spec", spec)]);
        if let Some(api) = kind.api() {
            tree.set("apiVersion", format!("{}/{}", api.group, api.versions[0]));
            tree.set("kind", api.name);
        }
        Self {
            kind,
            tree,
            file: file.into(),
            standing: Standing::Manifest,
            input: 0,
            wrapper: None,
            is_spaced_json: false,
        }
    }

    pub fn name(&self) -> &str {
        self.tree.get("metadata").get("name").text()
    }

    pub fn namespace(&self) -> &str {
        self.tree.at("metadata.namespace").text()
    }

    pub fn kind_name(&self) -> &str {
        self.kind.api().map_or(self.tree.get("kind").text(), |api| api.name)
    }

    pub fn is_in_policy(&self) -> bool {
        matches!(self.wrapper, Some(Wrapper::Policy { .. }))
    }

    /// ACM fills it in on the cluster.
    pub fn is_policy_template(&self) -> bool {
        self.is_in_policy() && self.tree.search(&mut |tree| tree.text().contains("{{").then_some(())).is_some()
    }

    /// `MachineConfig 99-master-ssh`.
    pub fn title(&self) -> String {
        format!("{} {}", self.kind_name(), self.name()).trim().to_owned()
    }

    pub fn spec(&self) -> &Tree {
        self.tree.get("spec")
    }

    pub fn status(&self) -> &Tree {
        self.tree.get("status")
    }

    pub fn labels(&self) -> &Tree {
        self.tree.get("metadata").get("labels")
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.tree.at("metadata.annotations").get(key).non_empty()
    }

    pub fn role(&self) -> Option<&str> {
        self.labels().get(names::ROLE_LABEL).as_str()
    }

    pub fn created(&self) -> Option<Timestamp> {
        self.tree.at("metadata.creationTimestamp").text().parse().ok()
    }

    pub fn revision(&self) -> Option<u64> {
        self.tree.at("metadata.resourceVersion").text().parse().ok()
    }

    /// Whether it existed when `render` was made. Without both times, it may have.
    pub fn predates(&self, render: &Self) -> bool {
        self.created().zip(render.created()).is_none_or(|(own, rendered)| own <= rendered)
    }

    pub fn origin(&self) -> Origin {
        self.origin_on(self.tree.line)
    }

    pub fn origin_on(&self, line: u32) -> Origin {
        Origin { file: self.file.clone(), line: if line == 0 { self.tree.line } else { line } }
    }

    pub fn origin_at(&self, route: &str) -> Origin {
        self.origin_on(self.tree.line_at(route))
    }

    /// The parts of the name, if this is a rendered MachineConfig.
    pub fn render_name(&self) -> Option<RenderName<'_>> {
        RenderName::parse(self.name()).filter(|_| self.kind == Kind::MachineConfig)
    }

    /// Whether this is a MachineConfig that a pool could merge. Renders never are.
    pub fn is_source(&self) -> bool {
        self.kind == Kind::MachineConfig && self.render_name().is_none()
    }

    /// Whether it is named like a template of the pool whose role it has.
    pub fn is_template(&self) -> bool {
        names::is_template(self.name(), self.role().unwrap_or_default())
    }

    /// Whether an operator made it. Only a cluster's dump is to be trusted on this.
    pub fn is_operator_made(&self) -> bool {
        let annotations = self.tree.at("metadata.annotations").entries();
        matches!(self.standing, Standing::Generated | Standing::StandIn)
            || !self.tree.at("metadata.ownerReferences").items().is_empty()
            || annotations.iter().any(|(key, _)| key.ends_with("/generated-by-controller-version"))
    }

    /// The kinds and names of the objects from which it was generated.
    pub fn owners(&self) -> impl Iterator<Item = (&str, &str)> {
        self.tree
            .at("metadata.ownerReferences")
            .items()
            .iter()
            .map(|owner| (owner.get("kind").text(), owner.get("name").text()))
    }

    pub fn is_owned_by(&self, owner: &Self) -> bool {
        self.owners().any(|named| named == (owner.kind_name(), owner.name()))
    }

    /// What makes two objects the same one to the API server.
    pub fn identity(&self) -> (&str, &str, &str, &str) {
        let declared = || split_api_version(self.tree.get("apiVersion").text()).0;
        let api = self.kind.api();
        // A namespace on a cluster-wide object is ignored.
        let cluster_wide = api.is_some()
            && !matches!(
                self.kind,
                Kind::ConfigMap | Kind::Secret | Kind::ImagePolicy | Kind::Tuned | Kind::ImageStream
            );
        let namespace = if cluster_wide { "" } else { self.namespace() };
        (api.map_or_else(declared, |api| api.group), self.kind_name(), namespace, self.name())
    }
}

/// Look-ups in a set of objects.
pub trait Objects {
    fn of_kind(&self, kind: Kind) -> impl DoubleEndedIterator<Item = &Object> + Clone;

    fn named(&self, kind: Kind, name: &str) -> Option<&Object> {
        self.of_kind(kind).rfind(|object| object.name() == name)
    }

    fn last_of(&self, kind: Kind) -> Option<&Object> {
        self.of_kind(kind).next_back()
    }

    fn renders(&self) -> impl DoubleEndedIterator<Item = &Object> + Clone {
        self.of_kind(Kind::MachineConfig).filter(|config| config.render_name().is_some())
    }

    fn sources(&self) -> impl DoubleEndedIterator<Item = &Object> + Clone {
        self.of_kind(Kind::MachineConfig).filter(|config| config.is_source())
    }
}

impl Objects for [Object] {
    fn of_kind(&self, kind: Kind) -> impl DoubleEndedIterator<Item = &Object> + Clone {
        self.iter().filter(move |object| object.kind == kind)
    }
}
