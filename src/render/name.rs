//! The hash in a render's name: MD5 over a fixed salt and the YAML text of the spec.

use md5::{Digest, Md5};

use super::decode::Decoder;
use super::emit::{self, Style, Unhashable};
use super::spec_fields::{SPEC_FIELDS, SpecType};
use crate::model::ignition::Ignition;
use crate::model::release::{Feature, Release};
use crate::model::tree::Tree;
use crate::model::words::hex;

/// The same in every release.
#[rustfmt::skip]
pub const SALT: [u8; 80] = [
     16, 124, 206, 228, 139,  56, 175, 175,  79, 229, 134, 118, 157, 154, 211, 110,
     25,  93,  47, 253, 172, 106,  37,   7, 174,  13, 160, 185, 110,  17,  87,  52,
    219, 131,  12, 206, 218, 141, 116, 135, 188, 181, 192, 151, 233,  62, 126, 165,
     64,  83, 179, 119,  15, 168, 208, 197, 146, 107,  58, 227, 133, 188, 238,  26,
     33,  26, 235, 202,  32, 173,  31, 234,  41, 144, 148,  79,   6, 206,  23,  22,
];

pub fn salted() -> Md5 {
    Md5::new_with_prefix(SALT)
}

/// Exactly the fields that `release` hashes, with Go's zero values for those that are missing.
pub fn hashed_fields(spec: &Tree, release: Release) -> Tree {
    Tree::map(SPEC_FIELDS.iter().filter(|field| field.exists_in(release)).map(|field| {
        let tree = spec.get(field.name);
        let tree = match field.kind {
            SpecType::Ignition if release.has(Feature::TYPED_CONFIG) => {
                Decoder::typed().decode(tree).unwrap_or_else(|_| tree.clone())
            }
            _ if tree.is_null() => field.zero(),
            _ => tree.clone(),
        };
        (field.name, tree)
    }))
}

/// The text that is hashed after the salt.
pub fn preimage(spec: &Tree, release: Release) -> Result<String, Unhashable> {
    emit::emit(&hashed_fields(spec, release), Style::of(release))
}

pub fn hash(spec: &Tree, release: Release) -> Result<String, Unhashable> {
    let mut md5 = salted();
    emit::stream(&hashed_fields(spec, release), Style::of(release), &mut |piece| md5.update(piece))?;
    Ok(hex(&md5.finalize()))
}

/// Whether two releases give every spec the same hash.
pub fn hash_alike(a: Release, b: Release) -> bool {
    Style::of(a) == Style::of(b)
        && a.has(Feature::TYPED_CONFIG) == b.has(Feature::TYPED_CONFIG)
        && SPEC_FIELDS.iter().all(|field| field.exists_in(a) == field.exists_in(b))
}

/// The releases whose renders have this spec's fields and Ignition version, oldest first.
pub fn releases_by_shape(spec: &Tree) -> Vec<Release> {
    let config = Ignition::of_spec(spec);
    let fits = |release: &Release| {
        let has_fields = SPEC_FIELDS.iter().all(|field| {
            let is_present = spec.find(field.name).is_some();
            // Tools drop empty lists.
            is_present == field.exists_in(*release) || !is_present && field.kind == SpecType::Texts
        });
        let written = release.written_spec();
        let has_version =
            config.version().map_or(written.is_v2(), |own| own == written || own.is_v2() && written.is_v2());
        has_fields
            && has_version
            && release.has(Feature::TYPED_CONFIG)
                == (written.is_v2() && config.0.at("ignition.timeouts").is_map() && config.0.has("networkd"))
    };
    Release::all().filter(fits).collect()
}
