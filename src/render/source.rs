//! One source MachineConfig, checked and made ready for the merge.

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

#[derive(Clone, Debug)]
pub struct Source {
    pub object: Object,
    pub converted: Converted,
}

impl Source {
    /// Gives every broken rule, the first of which is the release's refusal.
    pub fn prepare(object: &Object, release: Release) -> Result<Self, Vec<Refusal>> {
        check_types(object, release).map_err(|refusal| vec![*refusal])?;
        let spec = object.spec();
        let mut faults: Vec<Fault> = kernel_type_fault(spec, release).into_iter().collect();
        if release.has(Feature::CHECKS_ALL_EXTENSIONS)
            || release.has(Feature::CHECKS_EXTENSIONS_BESIDE_CONFIG) && spec.has("config")
        {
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

    /// Whether the two add the same to a merge, whatever empty fields the API server has filled in.
    pub fn contributes_as(&self, other: &Self) -> bool {
        let is_alike = |name: &str| {
            self.spec().get(name) == other.spec().get(name)
                || self.spec().get(name).is_zero() && other.spec().get(name).is_zero()
        };
        self.converted.config == other.converted.config
            && SPEC_FIELDS.iter().filter(|field| field.kind != SpecType::Ignition).all(|field| is_alike(field.name))
    }

    /// An image that the config sets. Newer releases do not let generated configs set one.
    pub fn image(&self, field: &str, release: Release) -> Option<&str> {
        let is_ignored = release.has(Feature::OS_IMAGE_STREAMS) && self.object.annotation(CONTROLLER_VERSION).is_some();
        self.spec().get(field).non_empty().filter(|_| release.has(Feature::IMAGE_OVERRIDES) && !is_ignored)
    }
}

/// What fails while the manifest is read, and so even in a config that no pool selects.
pub fn check_types(object: &Object, release: Release) -> Result<(), Box<Refusal>> {
    let text = |tree: &Tree| decode::scalar(tree, Type::Text).map(drop);
    let shaped = |tree: &Tree, fits: bool, shape| {
        if fits || tree.is_null() { Ok(()) } else { Err(decode::wrong_type(tree, shape)) }
    };
    let at = |route: &str, check: &dyn Fn(&Tree) -> Result<(), Fault>| {
        check(object.tree.at(route)).map_err(|fault| Box::new(fault.under(route).of(object)))
    };
    let text_map = |tree: &Tree| {
        shaped(tree, tree.is_map(), "a map")?;
        tree.entries().iter().try_for_each(|(key, value)| text(value).map_err(|fault| fault.under(&format!("[{key}]"))))
    };
    for route in ["metadata", "spec"] {
        at(route, &|tree| shaped(tree, tree.is_map(), "a map"))?;
    }
    at("metadata.name", &text)?;
    at("metadata.labels", &text_map)?;
    at("metadata.annotations", &text_map)?;
    SPEC_FIELDS.iter().filter(|field| field.exists_in(release)).try_for_each(|field| {
        at(&format!("spec.{}", field.name), &|tree| match field.kind {
            SpecType::Text => text(tree),
            SpecType::Flag => decode::scalar(tree, Type::Boolean).map(drop),
            SpecType::Texts => {
                shaped(tree, tree.is_list(), "a list").and_then(|()| tree.items().iter().try_for_each(text))
            }
            SpecType::Ignition if release.has(Feature::TYPED_CONFIG) => Decoder::typed().decode(tree).map(drop),
            SpecType::Ignition => Ok(()),
        })
    })
}

fn kernel_type_fault(spec: &Tree, release: Release) -> Option<Fault> {
    let tree = spec.get("kernelType");
    let mut allowed = vec!["default", "realtime"];
    allowed.extend(release.has(Feature::KERNEL_TYPE_64K_PAGES).then_some("64k-pages"));
    let name = tree.non_empty().filter(|name| release.has(Feature::KERNEL_TYPE) && !allowed.contains(name))?;
    let rule =
        format!("{:?} is no kernel type of release {release}, which has {}", clipped(name, 40), listed(allowed, 9));
    Some(Fault::new(Ground::KernelType, "spec.kernelType", tree.line, rule))
}

/// The extensions that no node of this release can install, whether or not its render checks them.
pub fn extension_faults(spec: &Tree, release: Release) -> Vec<Fault> {
    let known: Vec<&str> =
        EXTENSIONS.iter().filter(|(_, feature)| release.has(*feature)).map(|(name, _)| *name).collect();
    let unknown =
        spec.get("extensions").items().iter().filter(|tree| !known.is_empty() && !known.contains(&tree.text()));
    let fault = |tree: &Tree| {
        let rule = format!(
            "{:?} is no extension of release {release}, which has {}",
            clipped(tree.text(), 40),
            listed(&known, 9)
        );
        Fault::new(Ground::Extension, "spec.extensions", tree.line, rule)
    };
    unknown.map(fault).collect()
}
