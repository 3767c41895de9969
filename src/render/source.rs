//! This file checks one source MachineConfig and prepares it for the merge.
//!
//! The checks correspond to the operator's `ValidateMachineConfig`.

use super::convert::{Converted, convert};
use super::decode::{self, Decoder};
use super::refusal::{Fault, Ground, Refusal};
use super::schema::Type;
use super::spec_fields::{SPEC_FIELDS, SpecType};
use crate::model::names::CONTROLLER_VERSION;
use crate::model::object::Object;
use crate::model::release::{Feature, Release};
use crate::model::tree::Tree;
use crate::model::words::{clipped, listed};

/// Every RHCOS extension, with the feature of the releases whose nodes can install it.
const EXTENSIONS: [(&str, Feature); 8] = [
    ("usbguard", Feature::EXTENSIONS),
    ("kernel-devel", Feature::EXTENSIONS),
    ("sandboxed-containers", Feature::EXTENSION_SANDBOXED_CONTAINERS),
    ("kerberos", Feature::EXTENSION_KERBEROS),
    ("ipsec", Feature::EXTENSION_IPSEC),
    ("wasm", Feature::EXTENSION_WASM),
    ("sysstat", Feature::EXTENSION_SYSSTAT),
    ("two-node-ha", Feature::EXTENSION_TWO_NODE_HA),
];

/// A source MachineConfig that the release accepts, with its Ignition config converted to the version that the release
/// writes.
#[derive(Clone, Debug)]
pub struct Source {
    pub object: Object,
    pub converted: Converted,
}

impl Source {
    /// Validates and converts `object`. The error lists every broken rule, and the operator would report the first.
    pub fn prepare(object: &Object, release: Release) -> Result<Self, Vec<Refusal>> {
        check_types(object, release).map_err(|refusal| vec![*refusal])?;
        let spec = object.spec();
        let mut faults: Vec<Fault> = kernel_type_fault(spec, release).into_iter().collect();
        let checks_beside_config = release.has(Feature::CHECKS_EXTENSIONS_BESIDE_CONFIG) && spec.has("config");
        if release.has(Feature::CHECKS_ALL_EXTENSIONS) || checks_beside_config {
            faults.extend(extension_faults(spec, release));
        }
        match convert(spec.get("config"), release) {
            Ok(converted) if faults.is_empty() => return Ok(Self { object: object.clone(), converted }),
            Ok(_) => {}
            Err(more) => faults.extend(more.into_iter().map(|fault| fault.under("spec.config"))),
        }
        Err(faults.into_iter().map(|fault| fault.of(object)).collect())
    }

    pub fn spec(&self) -> &Tree {
        self.object.spec()
    }

    /// Whether the two configs add the same to a merge, whatever empty fields the API server has filled in.
    pub fn contributes_as(&self, other: &Self) -> bool {
        let mut other_fields = SPEC_FIELDS.iter().filter(|field| field.kind != SpecType::Ignition);
        self.converted.config == other.converted.config
            && other_fields.all(|field| are_equal_or_empty(self.spec().get(field.name), other.spec().get(field.name)))
    }

    /// Returns the image that this config sets in the spec's `field`, if `release` lets it override the default. Newer
    /// releases ignore the images in configs that the operator generated.
    pub fn image(&self, field: &str, release: Release) -> Option<&str> {
        let is_ignored = release.has(Feature::OS_IMAGE_STREAMS) && self.object.annotation(CONTROLLER_VERSION).is_some();
        let may_override = release.has(Feature::IMAGE_OVERRIDES) && !is_ignored;
        if may_override { self.spec().get(field).non_empty() } else { None }
    }
}

/// What fails while the manifest is read, and so even in a config that no pool selects.
fn are_equal_or_empty(a: &Tree, b: &Tree) -> bool {
    let are_both_empty = a.is_zero() && b.is_zero();
    are_both_empty || a == b
}

/// Checks that the fields of a MachineConfig have the right types.
///
/// A wrong type fails while the manifest is read, and so even in a config that no pool selects.
pub fn check_types(object: &Object, release: Release) -> Result<(), Box<Refusal>> {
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
fn check_at(object: &Object, route: &str, check: impl Fn(&Tree) -> Result<(), Fault>) -> Result<(), Box<Refusal>> {
    check(object.tree.at(route)).map_err(|fault| Box::new(fault.under(route).of(object)))
}

fn expect_spec_type(tree: &Tree, kind: SpecType, release: Release) -> Result<(), Fault> {
    match kind {
        SpecType::Text => expect_text(tree),
        SpecType::Flag => decode::scalar(tree, Type::Boolean).map(drop),
        SpecType::Texts => expect_text_list(tree),
        SpecType::Ignition if release.has(Feature::TYPED_CONFIG) => Decoder::typed().decode(tree).map(drop),
        SpecType::Ignition => Ok(()),
    }
}

fn expect_text(tree: &Tree) -> Result<(), Fault> {
    decode::scalar(tree, Type::Text).map(drop)
}

fn expect_map(tree: &Tree) -> Result<(), Fault> {
    if tree.is_map() || tree.is_null() { Ok(()) } else { Err(decode::wrong_type(tree, "a map")) }
}

fn expect_text_map(tree: &Tree) -> Result<(), Fault> {
    expect_map(tree)?;
    for (key, value) in tree.entries() {
        expect_text(value).map_err(|fault| fault.under(&format!("[{key}]")))?;
    }
    Ok(())
}

fn expect_text_list(tree: &Tree) -> Result<(), Fault> {
    if !tree.is_list() && !tree.is_null() {
        return Err(decode::wrong_type(tree, "a list"));
    }
    tree.items().iter().try_for_each(expect_text)
}

fn kernel_type_fault(spec: &Tree, release: Release) -> Option<Fault> {
    let tree = spec.get("kernelType");
    let mut allowed = vec!["default", "realtime"];
    if release.has(Feature::KERNEL_TYPE_64K_PAGES) {
        allowed.push("64k-pages");
    }
    let name = tree.non_empty()?;
    if !release.has(Feature::KERNEL_TYPE) || allowed.contains(&name) {
        return None;
    }
    let rule =
        format!("{:?} is no kernel type of release {release}, which has {}", clipped(name, 40), listed(allowed, 9));
    Some(Fault::new(Ground::KernelType, "spec.kernelType", tree.line, rule))
}

/// Returns a fault for each extension that no node of `release` can install, whether or not its render checks them.
pub fn extension_faults(spec: &Tree, release: Release) -> Vec<Fault> {
    let known: Vec<&str> =
        EXTENSIONS.iter().filter(|(_, feature)| release.has(*feature)).map(|(name, _)| *name).collect();
    if known.is_empty() {
        return Vec::new();
    }
    let mut faults = Vec::new();
    for extension in spec.get("extensions").items() {
        if !known.contains(&extension.text()) {
            let name = clipped(extension.text(), 40);
            let rule = format!("{name:?} is no extension of release {release}, which has {}", listed(&known, 9));
            faults.push(Fault::new(Ground::Extension, "spec.extensions", extension.line, rule));
        }
    }
    faults
}
