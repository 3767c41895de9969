//! Whether a stored render, or a copy of one, hashes to the name that it bears.

use super::name::{self, hash_alike, releases_by_shape};
use super::spec_fields::{self, KERNEL_ARGUMENTS, SPEC_FIELDS, SpecType};
use crate::content::redaction::{self, Redaction};
use crate::model::ignition::Ignition;
use crate::model::names::RELEASE_VERSION;
use crate::model::object::Object;
use crate::model::release::{Feature, Release, Version};
use crate::model::served;
use crate::model::tree::Tree;

/// Which releases' hashes to try.
#[derive(Clone, Copy, Debug, Default)]
pub enum Naming {
    #[default]
    Any,
    /// Any, since a cluster keeps the renders of its earlier releases; but this one first.
    Likely(Release),
    Only(Release),
}

/// Something that happens to a render after it is named, and was undone to reach the name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Repair {
    #[error("without the files that the Machine Config Server appends")]
    ServerAdditions,
    #[error("without the kernel arguments that the Machine Config Server appends")]
    ServerKernelArguments,
    #[error("with its empty lists put back")]
    EmptyLists,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Excuse {
    #[error(transparent)]
    Redacted(#[from] Redaction),
    #[error("it is the stub that first boot uses, with the real name and no files")]
    Stub,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Verified(Option<Repair>),
    Mismatch,
    Unverifiable(Excuse),
}

#[derive(Clone, Debug)]
pub struct Identity {
    pub verdict: Verdict,
    /// `None` if the spec cannot be hashed at all.
    pub hash: Option<String>,
    /// If verified, exactly what was hashed; else the spec as it stands.
    pub spec: Tree,
    /// A release that names this spec so. Others may too.
    pub release: Release,
}

impl Identity {
    pub fn is_verified(&self) -> bool {
        matches!(self.verdict, Verdict::Verified(_))
    }
}

/// The release that last rendered `config`, if it says so.
pub fn annotated_release(config: &Object) -> Option<Version> {
    config.annotation(RELEASE_VERSION)?.parse().ok()
}

pub fn identify(config: &Object, expected_hash: &str, naming: Naming) -> Identity {
    let spec = config.spec();
    let releases = candidates(config, naming);
    let mut first_hash = None;
    for (index, &release) in releases.iter().enumerate() {
        let repairs = [Repair::ServerAdditions, Repair::ServerKernelArguments, Repair::EmptyLists];
        let repaired = repairs.into_iter().filter_map(|repair| Some((Some(repair), repaired(spec, repair, release)?)));
        for (repair, spec) in std::iter::once((None, spec.clone())).chain(repaired) {
            let hash = name::hash(&spec, release).ok();
            if hash.as_deref() == Some(expected_hash) {
                return Identity {
                    verdict: Verdict::Verified(repair),
                    hash,
                    spec: name::hashed_fields(&spec, release),
                    release,
                };
            }
            if index == 0 && repair != Some(Repair::ServerKernelArguments) {
                first_hash = hash;
            }
        }
    }
    let verdict = excuse(spec).map_or(Verdict::Mismatch, Verdict::Unverifiable);
    Identity {
        verdict,
        hash: first_hash,
        spec: spec.clone(),
        release: releases.first().copied().unwrap_or(Release::NEWEST),
    }
}

fn excuse(spec: &Tree) -> Option<Excuse> {
    let config = Ignition::of_spec(spec);
    let is_stub =
        config.0.has("ignition") && config.files().count() + config.units().count() + config.users().count() == 0;
    redaction::of_spec(spec).map(Excuse::from).or(is_stub.then_some(Excuse::Stub))
}

/// One release for each way of hashing, the likeliest first.
fn candidates(config: &Object, naming: Naming) -> Vec<Release> {
    let likely = match naming {
        Naming::Only(release) => return vec![release],
        Naming::Likely(release) => Some(release),
        Naming::Any => None,
    };
    let (spec, by_shape) = (config.spec(), releases_by_shape(config.spec()));
    let stated = annotated_release(config).map(|version| version.release).into_iter().chain(likely);
    let ordered = stated.clone().filter(|release| by_shape.contains(release)).chain(by_shape.iter().rev().copied());
    let mut releases: Vec<Release> = Vec::new();
    for release in ordered.chain(stated).chain(Release::all().rev()) {
        // A release that ignores part of the spec would vouch for whatever that part holds.
        let sees_all = spec_fields::sees_all(spec, release)
            && (!release.has(Feature::TYPED_CONFIG)
                || Ignition::of_spec(spec).version().is_none_or(|version| version.is_v2()));
        if sees_all && !releases.iter().any(|other| hash_alike(*other, release)) {
            releases.push(release);
        }
    }
    releases
}

/// `None` if there is nothing to repair.
fn repaired(original: &Tree, repair: Repair, release: Release) -> Option<Tree> {
    let mut spec = original.clone();
    let is_dropped_list = |name: &str| original.get(name).is_null();
    let mut lists = SPEC_FIELDS.iter().filter(|field| field.kind == SpecType::Texts && field.exists_in(release));
    lists.clone().filter(|field| is_dropped_list(field.name)).for_each(|field| spec.set(field.name, Tree::list([])));
    let applies = match repair {
        Repair::EmptyLists => lists.any(|field| is_dropped_list(field.name)),
        Repair::ServerAdditions => {
            release.has(Feature::TYPED_CONFIG) && served::remove_additions(spec.find_mut("config")?)
        }
        Repair::ServerKernelArguments => {
            let appended = original.at("config.kernelArguments.shouldExist").items();
            let arguments = spec.find_mut(KERNEL_ARGUMENTS)?.items_mut()?;
            let length = arguments.len();
            while !appended.is_empty() && arguments.ends_with(appended) {
                arguments.truncate(arguments.len() - appended.len());
            }
            arguments.len() < length
        }
    };
    applies.then_some(spec)
}
