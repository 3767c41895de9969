//! This file checks whether a stored render, or a copy of one, hashes to the name that it bears.

use super::name::{self, hash_alike, releases_by_shape};
use super::spec_fields::{self, KERNEL_ARGUMENTS, SPEC_FIELDS, SpecType};
use crate::content::redaction::{self, Redaction};
use crate::model::ignition::Ignition;
use crate::model::names::RELEASE_VERSION;
use crate::model::object::Object;
use crate::model::release::{Feature, Release, Version};
use crate::model::served;
use crate::model::tree::Tree;

/// What is known about the release that named a render, and so which releases' hashes to try.
#[derive(Clone, Copy, Debug, Default)]
pub enum Naming {
    /// Nothing is known, so every release is tried.
    #[default]
    Any,
    /// This release is tried first. The others follow, since a cluster keeps the renders of its earlier releases.
    Likely(Release),
    /// No other release is tried.
    Only(Release),
}

/// A way to undo something that happens to a render after it is named, so that it hashes to its name again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Repair {
    #[error("without the files that the Machine Config Server appends")]
    ServerAdditions,
    #[error("without the kernel arguments that the Machine Config Server appends")]
    ServerKernelArguments,
    #[error("with its empty lists put back")]
    EmptyLists,
}

/// Why a copy of a render cannot be expected to hash to its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Excuse {
    #[error(transparent)]
    Redacted(#[from] Redaction),
    #[error("it is the stub that first boot uses, with the real name and no files")]
    Stub,
}

/// Whether a render hashes to its name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It does, after this repair if one was needed.
    Verified(Option<Repair>),
    /// It does not, although it looks complete.
    Mismatch,
    /// It does not, but part of it is known to be missing.
    Unverifiable(Excuse),
}

/// The result of hashing a render and comparing the hash with its name.
#[derive(Clone, Debug)]
pub struct Identity {
    pub verdict: Verdict,
    /// The spec's hash, or `None` if the spec cannot be hashed at all.
    pub hash: Option<String>,
    /// Exactly what was hashed if the name is verified, and otherwise the spec as it stands.
    pub spec: Tree,
    /// A release that gives the spec this hash. Others may too.
    pub release: Release,
}

impl Identity {
    pub fn is_verified(&self) -> bool {
        matches!(self.verdict, Verdict::Verified(_))
    }
}

/// Returns the release that last rendered `config`, if its annotation says so.
pub fn annotated_release(config: &Object) -> Option<Version> {
    config.annotation(RELEASE_VERSION)?.parse().ok()
}

/// Hashes the spec of `config` as each possible release would, with and without repairs, until it gets `expected_hash`.
pub fn identify(config: &Object, expected_hash: &str, naming: Naming) -> Identity {
    let spec = config.spec();
    let releases = candidates(config, naming);
    let mut likeliest_hash = None;
    for (index, &release) in releases.iter().enumerate() {
        let repairs = [Repair::ServerAdditions, Repair::ServerKernelArguments, Repair::EmptyLists];
        let repaired_specs =
            repairs.into_iter().filter_map(|repair| Some((Some(repair), repaired(spec, repair, release)?)));
        for (repair, spec) in std::iter::once((None, spec.clone())).chain(repaired_specs) {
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
                likeliest_hash = hash;
            }
        }
    }
    let verdict = excuse(spec).map_or(Verdict::Mismatch, Verdict::Unverifiable);
    Identity {
        verdict,
        hash: likeliest_hash,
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

/// Returns one release for each way of hashing, the likeliest first.
fn candidates(config: &Object, naming: Naming) -> Vec<Release> {
    let likely = match naming {
        Naming::Only(release) => return vec![release],
        Naming::Likely(release) => Some(release),
        Naming::Any => None,
    };
    let spec = config.spec();
    let by_shape = releases_by_shape(spec);
    let stated = annotated_release(config).map(|version| version.release).into_iter().chain(likely);
    let stated_and_fitting = stated.clone().filter(|release| by_shape.contains(release));
    let by_likelihood =
        stated_and_fitting.chain(by_shape.iter().rev().copied()).chain(stated).chain(Release::all().rev());
    let mut releases: Vec<Release> = Vec::new();
    for release in by_likelihood {
        if hashes_whole_spec(spec, release) && !releases.iter().any(|other| hash_alike(*other, release)) {
            releases.push(release);
        }
    }
    releases
}

/// Whether `release` hashes all of `spec`. One that ignores a part would verify whatever that part holds.
fn hashes_whole_spec(spec: &Tree, release: Release) -> bool {
    let is_spec_3 = Ignition::of_spec(spec).version().is_some_and(|version| !version.is_v2());
    let drops_ignition_fields = is_spec_3 && release.has(Feature::TYPED_CONFIG);
    spec_fields::sees_all(spec, release) && !drops_ignition_fields
}

/// Returns the spec after `repair`, or `None` if there is nothing for it to undo. Every repair restores empty lists.
fn repaired(original: &Tree, repair: Repair, release: Release) -> Option<Tree> {
    let mut spec = original.clone();
    let had_dropped_lists = restore_dropped_lists(&mut spec, release);
    let has_changed = match repair {
        Repair::EmptyLists => had_dropped_lists,
        Repair::ServerAdditions if !release.has(Feature::TYPED_CONFIG) => false,
        Repair::ServerAdditions => served::remove_additions(spec.find_mut("config")?),
        Repair::ServerKernelArguments => {
            let appended = original.at("config.kernelArguments.shouldExist").items();
            let arguments = spec.find_mut(KERNEL_ARGUMENTS)?.items_mut()?;
            let original_length = arguments.len();
            // The server may have appended them once for each request that it answered.
            while !appended.is_empty() && arguments.ends_with(appended) {
                arguments.truncate(arguments.len() - appended.len());
            }
            arguments.len() < original_length
        }
    };
    has_changed.then_some(spec)
}

/// Puts `[]` back where a tool has dropped an empty list of the spec, and returns whether there was any such list.
fn restore_dropped_lists(spec: &mut Tree, release: Release) -> bool {
    let mut has_restored = false;
    for field in SPEC_FIELDS.iter().filter(|field| field.kind == SpecType::Texts && field.exists_in(release)) {
        if spec.get(field.name).is_null() {
            spec.set(field.name, Tree::list([]));
            has_restored = true;
        }
    }
    has_restored
}
