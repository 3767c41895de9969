//! This file lists the fields of a MachineConfig's spec, with their types and the releases that have them.

use crate::model::release::{Feature, Release};
use crate::model::tree::Tree;

pub const KERNEL_ARGUMENTS: &str = "kernelArguments";
pub const OS_IMAGE: &str = "osImageURL";
pub const EXTENSIONS_IMAGE: &str = "baseOSExtensionsContainerImage";

/// The type of the value in a field of a MachineConfig's spec.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SpecType {
    Ignition,
    Text,
    Texts,
    Flag,
}

/// One top-level field of a MachineConfig's spec, such as `kernelArguments`.
pub struct SpecField {
    pub name: &'static str,
    pub kind: SpecType,
    /// The feature that introduced the field, or `None` if every release has it.
    since: Option<Feature>,
}

impl SpecField {
    pub fn exists_in(&self, release: Release) -> bool {
        self.since.is_none_or(|feature| release.has(feature))
    }

    /// Returns the value that Go writes for this field when the spec leaves it out.
    pub fn zero(&self) -> Tree {
        match self.kind {
            SpecType::Text => "".into(),
            SpecType::Flag => false.into(),
            SpecType::Ignition | SpecType::Texts => Tree::default(),
        }
    }
}

pub static SPEC_FIELDS: [SpecField; 7] = [
    SpecField { name: "config", kind: SpecType::Ignition, since: None },
    SpecField { name: OS_IMAGE, kind: SpecType::Text, since: None },
    SpecField { name: KERNEL_ARGUMENTS, kind: SpecType::Texts, since: Some(Feature::KERNEL_ARGUMENTS_AND_FIPS) },
    SpecField { name: "fips", kind: SpecType::Flag, since: Some(Feature::KERNEL_ARGUMENTS_AND_FIPS) },
    SpecField { name: "kernelType", kind: SpecType::Text, since: Some(Feature::KERNEL_TYPE) },
    SpecField { name: "extensions", kind: SpecType::Texts, since: Some(Feature::EXTENSIONS) },
    SpecField { name: EXTENSIONS_IMAGE, kind: SpecType::Text, since: Some(Feature::EXTENSIONS_IMAGE) },
];

/// Whether `release` has every field that `spec` sets.
pub fn sees_all(spec: &Tree, release: Release) -> bool {
    SPEC_FIELDS.iter().all(|field| field.exists_in(release) || spec.get(field.name).is_zero())
}
