//! This file computes the hash in a render's name: MD5 over a fixed salt and the YAML text of the spec.
//!
//! It corresponds to the operator's `getMachineConfigHashedName`.

use md5::{Digest, Md5};

use super::decode::IgnitionDecoder;
use super::emit::{self, UnhashableCharacter, YamlStyle};
use super::spec_fields::{SPEC_FIELDS, SpecFieldType};
use crate::model::ignition::IgnitionConfig;
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::JsonTree;
use crate::model::words::to_hex;

/// The bytes that the operator hashes before the spec. They are the same in every release.
#[rustfmt::skip]
pub const SALT: [u8; 80] = [
     16, 124, 206, 228, 139,  56, 175, 175,  79, 229, 134, 118, 157, 154, 211, 110,
     25,  93,  47, 253, 172, 106,  37,   7, 174,  13, 160, 185, 110,  17,  87,  52,
    219, 131,  12, 206, 218, 141, 116, 135, 188, 181, 192, 151, 233,  62, 126, 165,
     64,  83, 179, 119,  15, 168, 208, 197, 146, 107,  58, 227, 133, 188, 238,  26,
     33,  26, 235, 202,  32, 173,  31, 234,  41, 144, 148,  79,   6, 206,  23,  22,
];

pub fn salted_hasher() -> Md5 {
    Md5::new_with_prefix(SALT)
}

/// Returns exactly the fields that `release` hashes, with Go's zero values for those that are missing.
pub fn hashed_fields(spec: &JsonTree, release: Release) -> JsonTree {
    JsonTree::map(SPEC_FIELDS.iter().filter(|field| field.exists_in(release)).map(|field| {
        let tree = spec.get(field.name);
        let tree = match field.kind {
            SpecFieldType::Ignition if release.has(ReleaseFeature::TYPED_CONFIG) => {
                IgnitionDecoder::for_typed_config().decode(tree).unwrap_or_else(|_| tree.clone())
            }
            _ if tree.is_null() => field.zero_value(),
            _ => tree.clone(),
        };
        (field.name, tree)
    }))
}

/// Returns the YAML text that is hashed after the salt.
pub fn hashed_text(spec: &JsonTree, release: Release) -> Result<String, UnhashableCharacter> {
    emit::emit(&hashed_fields(spec, release), YamlStyle::for_release(release))
}

/// Returns the 32 hex digits with which `release` ends the name of a render that has this spec.
pub fn hash(spec: &JsonTree, release: Release) -> Result<String, UnhashableCharacter> {
    let mut md5 = salted_hasher();
    emit::emit_in_pieces(&hashed_fields(spec, release), YamlStyle::for_release(release), &mut |piece| {
        md5.update(piece)
    })?;
    Ok(to_hex(&md5.finalize()))
}

/// Whether two releases give every spec the same hash.
pub fn hash_alike(a: Release, b: Release) -> bool {
    YamlStyle::for_release(a) == YamlStyle::for_release(b)
        && a.has(ReleaseFeature::TYPED_CONFIG) == b.has(ReleaseFeature::TYPED_CONFIG)
        && SPEC_FIELDS.iter().all(|field| field.exists_in(a) == field.exists_in(b))
}

/// Returns the releases whose renders have this spec's fields and Ignition version, oldest first.
pub fn releases_by_shape(spec: &JsonTree) -> Vec<Release> {
    let config = IgnitionConfig::from_spec(spec);
    Release::all().filter(|release| has_fields_of(spec, *release) && has_ignition_of(config, *release)).collect()
}

/// Whether `spec` has just the fields that `release` writes. A list may be missing, since tools drop empty ones.
fn has_fields_of(spec: &JsonTree, release: Release) -> bool {
    SPEC_FIELDS.iter().all(|field| {
        let is_present = spec.find(field.name).is_some();
        let may_be_dropped = !is_present && field.kind == SpecFieldType::TextList;
        is_present == field.exists_in(release) || may_be_dropped
    })
}

/// Whether `config` has the version that `release` writes, and empty structs just if `release` writes those.
fn has_ignition_of(config: IgnitionConfig<'_>, release: Release) -> bool {
    let written = release.written_spec();
    let has_version = match config.version() {
        Some(version) if !version.is_v2() => version == written,
        _ => written.is_v2(),
    };
    let has_empty_structs = written.is_v2() && config.0.at("ignition.timeouts").is_map() && config.0.has("networkd");
    has_version && release.has(ReleaseFeature::TYPED_CONFIG) == has_empty_structs
}
