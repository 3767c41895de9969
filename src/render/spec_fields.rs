//! This file lists the fields of a MachineConfig's spec, with their types and the releases that have them.

use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::JsonTree;

pub const KERNEL_ARGUMENTS: &str = "kernelArguments";
pub const OS_IMAGE: &str = "osImageURL";
pub const EXTENSIONS_IMAGE: &str = "baseOSExtensionsContainerImage";

/// The type of the value in a field of a MachineConfig's spec.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SpecFieldType {
    Ignition,
    Text,
    TextList,
    Boolean,
}

/// One top-level field of a MachineConfig's spec, such as `kernelArguments`.
pub struct SpecField {
    pub name: &'static str,
    pub kind: SpecFieldType,
    /// The feature that introduced the field, or `None` if every release has it.
    since: Option<ReleaseFeature>,
}

impl SpecField {
    pub fn exists_in(&self, release: Release) -> bool {
        self.since.is_none_or(|feature| release.has(feature))
    }

    /// Returns the value that Go writes for this field when the spec leaves it out.
    pub fn zero_value(&self) -> JsonTree {
        match self.kind {
            SpecFieldType::Text => "".into(),
            SpecFieldType::Boolean => false.into(),
            SpecFieldType::Ignition | SpecFieldType::TextList => JsonTree::default(),
        }
    }
}

pub static SPEC_FIELDS: [SpecField; 7] = [
    SpecField { name: "config", kind: SpecFieldType::Ignition, since: None },
    SpecField { name: OS_IMAGE, kind: SpecFieldType::Text, since: None },
    SpecField {
        name: KERNEL_ARGUMENTS,
        kind: SpecFieldType::TextList,
        since: Some(ReleaseFeature::KERNEL_ARGUMENTS_AND_FIPS),
    },
    SpecField { name: "fips", kind: SpecFieldType::Boolean, since: Some(ReleaseFeature::KERNEL_ARGUMENTS_AND_FIPS) },
    SpecField { name: "kernelType", kind: SpecFieldType::Text, since: Some(ReleaseFeature::KERNEL_TYPE) },
    SpecField { name: "extensions", kind: SpecFieldType::TextList, since: Some(ReleaseFeature::EXTENSIONS) },
    SpecField { name: EXTENSIONS_IMAGE, kind: SpecFieldType::Text, since: Some(ReleaseFeature::EXTENSIONS_IMAGE) },
];

/// Whether `release` has every field that `spec` sets.
pub fn release_has_all_set_fields(spec: &JsonTree, release: Release) -> bool {
    SPEC_FIELDS.iter().all(|field| field.exists_in(release) || spec.get(field.name).is_zero())
}
