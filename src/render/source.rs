//! This file checks one source MachineConfig and prepares it for the merge.
//!
//! The checks correspond to the operator's `ValidateMachineConfig`.

use super::convert::{ConvertedIgnition, convert};
use super::decode::{self, IgnitionDecoder};
use super::refusal::{FieldFault, Refusal, RefusalKind};
use super::schema::IgnitionType;
use super::spec_fields::{SPEC_FIELDS, SpecFieldType};
use crate::model::names::CONTROLLER_VERSION;
use crate::model::object::KubeObject;
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::JsonTree;
use crate::model::words::{join_with_and, truncate_with_ellipsis};

/// Every RHCOS extension, with the feature of the releases whose nodes can install it.
const EXTENSIONS: [(&str, ReleaseFeature); 8] = [
    ("usbguard", ReleaseFeature::EXTENSIONS),
    ("kernel-devel", ReleaseFeature::EXTENSIONS),
    ("sandboxed-containers", ReleaseFeature::EXTENSION_SANDBOXED_CONTAINERS),
    ("kerberos", ReleaseFeature::EXTENSION_KERBEROS),
    ("ipsec", ReleaseFeature::EXTENSION_IPSEC),
    ("wasm", ReleaseFeature::EXTENSION_WASM),
    ("sysstat", ReleaseFeature::EXTENSION_SYSSTAT),
    ("two-node-ha", ReleaseFeature::EXTENSION_TWO_NODE_HA),
];

/// A source MachineConfig that the release accepts, with its Ignition config converted to the version that the release
/// writes.
#[derive(Clone, Debug)]
pub struct PreparedSource {
    pub object: KubeObject,
    pub converted: ConvertedIgnition,
}

impl PreparedSource {
    /// Validates and converts `object`. The error lists every broken rule, and the operator would report the first.
    pub fn prepare(object: &KubeObject, release: Release) -> Result<Self, Vec<Refusal>> {
        check_types(object, release).map_err(|refusal| vec![*refusal])?;
        let spec = object.spec();
        let mut faults: Vec<FieldFault> = kernel_type_fault(spec, release).into_iter().collect();
        let checks_beside_config = release.has(ReleaseFeature::CHECKS_EXTENSIONS_BESIDE_CONFIG) && spec.has("config");
        if release.has(ReleaseFeature::CHECKS_ALL_EXTENSIONS) || checks_beside_config {
            faults.extend(extension_faults(spec, release));
        }
        match convert(spec.get("config"), release) {
            Ok(converted) if faults.is_empty() => return Ok(Self { object: object.clone(), converted }),
            Ok(_) => {}
            Err(more) => faults.extend(more.into_iter().map(|fault| fault.below_field("spec.config"))),
        }
        Err(faults.into_iter().map(|fault| fault.in_object(object)).collect())
    }

    pub fn spec(&self) -> &JsonTree {
        self.object.spec()
    }

    /// Whether the two configs add the same to a merge, whatever empty fields the API server has filled in.
    pub fn contributes_same_as(&self, other: &Self) -> bool {
        let mut other_fields = SPEC_FIELDS.iter().filter(|field| field.kind != SpecFieldType::Ignition);
        self.converted.config == other.converted.config
            && other_fields.all(|field| are_equal_or_empty(self.spec().get(field.name), other.spec().get(field.name)))
    }

    /// Returns the image that this config sets in the spec's `field`, if `release` lets it override the default. Newer
    /// releases ignore the images in configs that the operator generated.
    pub fn image_override(&self, field: &str, release: Release) -> Option<&str> {
        let is_ignored =
            release.has(ReleaseFeature::OS_IMAGE_STREAMS) && self.object.annotation(CONTROLLER_VERSION).is_some();
        let may_override = release.has(ReleaseFeature::IMAGE_OVERRIDES) && !is_ignored;
        if may_override { self.spec().get(field).non_empty() } else { None }
    }
}

/// What fails while the manifest is read, and so even in a config that no pool selects.
fn are_equal_or_empty(a: &JsonTree, b: &JsonTree) -> bool {
    let are_both_empty = a.is_zero() && b.is_zero();
    are_both_empty || a == b
}

/// Checks that the fields of a MachineConfig have the right types.
///
/// A wrong type fails while the manifest is read, and so even in a config that no pool selects.
pub fn check_types(object: &KubeObject, release: Release) -> Result<(), Box<Refusal>> {
    check_at(object, "metadata", expect_map)?;
    check_at(object, "spec", expect_map)?;
    check_at(object, "metadata.name", expect_text)?;
    check_at(object, "metadata.labels", expect_text_map)?;
    check_at(object, "metadata.annotations", expect_text_map)?;
    for field in SPEC_FIELDS.iter().filter(|field| field.exists_in(release)) {
        check_at(object, &format!("spec.{}", field.name), |tree| expect_spec_type(tree, field.kind, release))?;
    }
    Ok(())
}

/// Runs `check` on the value at `route`, and turns its fault into a refusal of `object`.
fn check_at(
    object: &KubeObject,
    route: &str,
    check: impl Fn(&JsonTree) -> Result<(), FieldFault>,
) -> Result<(), Box<Refusal>> {
    check(object.tree.at(route)).map_err(|fault| Box::new(fault.below_field(route).in_object(object)))
}

fn expect_spec_type(tree: &JsonTree, kind: SpecFieldType, release: Release) -> Result<(), FieldFault> {
    match kind {
        SpecFieldType::Text => expect_text(tree),
        SpecFieldType::Boolean => decode::decode_scalar(tree, IgnitionType::Boolean).map(drop),
        SpecFieldType::TextList => expect_text_list(tree),
        SpecFieldType::Ignition if release.has(ReleaseFeature::TYPED_CONFIG) => {
            IgnitionDecoder::for_typed_config().decode(tree).map(drop)
        }
        SpecFieldType::Ignition => Ok(()),
    }
}

fn expect_text(tree: &JsonTree) -> Result<(), FieldFault> {
    decode::decode_scalar(tree, IgnitionType::Text).map(drop)
}

fn expect_map(tree: &JsonTree) -> Result<(), FieldFault> {
    if tree.is_map() || tree.is_null() { Ok(()) } else { Err(decode::wrong_type_fault(tree, "a map")) }
}

fn expect_text_map(tree: &JsonTree) -> Result<(), FieldFault> {
    expect_map(tree)?;
    for (key, value) in tree.entries() {
        expect_text(value).map_err(|fault| fault.below_field(&format!("[{key}]")))?;
    }
    Ok(())
}

fn expect_text_list(tree: &JsonTree) -> Result<(), FieldFault> {
    if !tree.is_list() && !tree.is_null() {
        return Err(decode::wrong_type_fault(tree, "a list"));
    }
    tree.items().iter().try_for_each(expect_text)
}

fn kernel_type_fault(spec: &JsonTree, release: Release) -> Option<FieldFault> {
    let tree = spec.get("kernelType");
    let mut allowed = vec!["default", "realtime"];
    if release.has(ReleaseFeature::KERNEL_TYPE_64K_PAGES) {
        allowed.push("64k-pages");
    }
    let name = tree.non_empty()?;
    if !release.has(ReleaseFeature::KERNEL_TYPE) || allowed.contains(&name) {
        return None;
    }
    let rule = format!(
        "{:?} is no kernel type of release {release}, which has {}",
        truncate_with_ellipsis(name, 40),
        join_with_and(allowed, 9)
    );
    Some(FieldFault::new(RefusalKind::KernelType, "spec.kernelType", tree.line, rule))
}

/// Returns a fault for each extension that no node of `release` can install, whether or not its render checks them.
pub fn extension_faults(spec: &JsonTree, release: Release) -> Vec<FieldFault> {
    let known: Vec<&str> =
        EXTENSIONS.iter().filter(|(_, feature)| release.has(*feature)).map(|(name, _)| *name).collect();
    if known.is_empty() {
        return Vec::new();
    }
    let mut faults = Vec::new();
    for extension in spec.get("extensions").items() {
        if !known.contains(&extension.text()) {
            let name = truncate_with_ellipsis(extension.text(), 40);
            let rule = format!("{name:?} is no extension of release {release}, which has {}", join_with_and(&known, 9));
            faults.push(FieldFault::new(RefusalKind::Extension, "spec.extensions", extension.line, rule));
        }
    }
    faults
}
