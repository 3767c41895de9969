//! This file describes why a release makes no render.
//!
//! A check gives a `FieldFault`, which knows only the field. Together with its object that becomes a `Refusal`.

use std::fmt;

use super::ignition_version::version_tree;
use crate::model::object::{InputOrigin, KubeObject};

/// The kind of rule that was broken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefusalKind {
    FieldType,
    SpecVersion,
    DataUrl,
    FileMode,
    Path,
    UnitName,
    UnitText,
    DuplicateEntry,
    User,
    /// Any other rule of Ignition, or of the conversion between its versions.
    Ignition,
    KernelType,
    Extension,
    Labels,
    Selector,
    Unhashable,
    OsImageStream,
    MirrorRule,
    RegistryLists,
    ImagePolicy,
    KubeletConfig,
    RuntimeConfig,
    NodeConfig,
    PerformanceProfile,
    FeatureGate,
    Template,
    ControllerConfig,
}

/// A rule that one field breaks, before it is known in which object the field is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldFault {
    pub kind: RefusalKind,
    /// The route to the field, such as `spec.config.storage.files[/etc/motd].mode`.
    pub field: String,
    pub line: u32,
    /// The broken rule, in words for the user.
    pub rule: String,
}

impl FieldFault {
    pub fn new(ground: RefusalKind, field: impl Into<String>, line: u32, rule: impl Into<String>) -> Self {
        Self { kind: ground, field: field.into(), line, rule: rule.into() }
    }

    /// Puts `parent` in front of the field's route, as the fault is passed up from a nested value.
    pub fn below_field(self, parent: &str) -> Self {
        let separator = if self.field.is_empty() || self.field.starts_with('[') { "" } else { "." };
        Self { field: format!("{parent}{separator}{}", self.field), ..self }
    }

    /// Turns the fault into a refusal of the object that has the field.
    pub fn in_object(self, object: &KubeObject) -> Refusal {
        Refusal { origin: object.origin_on_line(self.line), object: object.clone(), fault: self }
    }
}

/// An object that the operator refuses, with the rule that it breaks and the place in the user's files.
#[derive(Clone, Debug, thiserror::Error)]
pub struct Refusal {
    pub object: KubeObject,
    pub origin: InputOrigin,
    pub fault: FieldFault,
}

impl Refusal {
    /// Whether the object comes from a policy and may yet be valid once it is applied. A policy's object may be
    /// partial, and its templates are filled in on the cluster.
    pub fn may_become_valid(&self) -> bool {
        let lacks_version =
            self.fault.kind == RefusalKind::SpecVersion && version_tree(self.object.spec().get("config")).is_none();
        let may_be_partial = self.object.is_in_policy() && lacks_version;
        may_be_partial || self.object.is_policy_template()
    }
}

impl PartialEq for Refusal {
    fn eq(&self, other: &Self) -> bool {
        (&self.origin, self.object.identity(), &self.fault) == (&other.origin, other.object.identity(), &other.fault)
    }
}

impl Eq for Refusal {}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}: {}: {}", self.origin, self.object.title(), self.fault.field, self.fault.rule)
    }
}
