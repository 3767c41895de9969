//! This file checks whether a stored render, or a copy of one, hashes to the name that it bears.

use super::name::{self, hash_alike, releases_by_shape};
use super::spec_fields::{self, KERNEL_ARGUMENTS, SPEC_FIELDS, SpecFieldType};
use crate::content::redaction::{self, RedactionKind};
use crate::model::ignition::IgnitionConfig;
use crate::model::names::RELEASE_VERSION;
use crate::model::object::KubeObject;
use crate::model::release::{Release, ReleaseFeature, ReleaseVersion};
use crate::model::served;
use crate::model::tree::JsonTree;

/// What is known about the release that named a render, and so which releases' hashes to try.
#[derive(Clone, Copy, Debug, Default)]
pub enum NamingRelease {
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
pub enum SpecRepair {
    #[error("without the files that the Machine Config Server appends")]
    ServerAdditions,
    #[error("without the kernel arguments that the Machine Config Server appends")]
    ServerKernelArguments,
    #[error("with its empty lists put back")]
    EmptyLists,
}

/// Why a copy of a render cannot be expected to hash to its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum UnverifiableReason {
    #[error(transparent)]
    Redacted(#[from] RedactionKind),
    #[error("it is the stub that first boot uses, with the real name and no files")]
    Stub,
}

/// Whether a render hashes to its name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NameVerdict {
    /// The render hashes to its name, after this repair if one was needed.
    Verified(Option<SpecRepair>),
    /// The render does not hash to its name, although it looks complete.
    Mismatch,
    /// The render does not hash to its name, but part of it is known to be missing.
    Unverifiable(UnverifiableReason),
}

/// The result of hashing a render and comparing the hash with its name.
#[derive(Clone, Debug)]
pub struct NameCheck {
    pub verdict: NameVerdict,
    /// The spec's hash, or `None` if the spec cannot be hashed at all.
    pub hash: Option<String>,
    /// Exactly what was hashed if the name is verified, and otherwise the spec as it stands.
    pub spec: JsonTree,
    /// A release that gives the spec this hash. Others may too.
    pub release: Release,
}

impl NameCheck {
    pub fn is_verified(&self) -> bool {
        matches!(self.verdict, NameVerdict::Verified(_))
    }
}

/// Returns the release that last rendered `config`, if its annotation says so.
pub fn annotated_release(config: &KubeObject) -> Option<ReleaseVersion> {
    config.annotation(RELEASE_VERSION)?.parse().ok()
}

/// Hashes the spec of `config` as each possible release would, with and without repairs, until it gets `expected_hash`.
pub fn check_render_name(config: &KubeObject, expected_hash: &str, naming: NamingRelease) -> NameCheck {
    let spec = config.spec();
    let releases = releases_to_try(config, naming);
    let mut likeliest_hash = None;
    for (index, &release) in releases.iter().enumerate() {
        let repairs = [SpecRepair::ServerAdditions, SpecRepair::ServerKernelArguments, SpecRepair::EmptyLists];
        let repaired_specs =
            repairs.into_iter().filter_map(|repair| Some((Some(repair), apply_repair(spec, repair, release)?)));
        for (repair, spec) in std::iter::once((None, spec.clone())).chain(repaired_specs) {
            let hash = name::hash(&spec, release).ok();
            if hash.as_deref() == Some(expected_hash) {
                return NameCheck {
                    verdict: NameVerdict::Verified(repair),
                    hash,
                    spec: name::hashed_fields(&spec, release),
                    release,
                };
            }
            if index == 0 && repair != Some(SpecRepair::ServerKernelArguments) {
                likeliest_hash = hash;
            }
        }
    }
    let verdict = unverifiable_reason(spec).map_or(NameVerdict::Mismatch, NameVerdict::Unverifiable);
    NameCheck {
        verdict,
        hash: likeliest_hash,
        spec: spec.clone(),
        release: releases.first().copied().unwrap_or(Release::NEWEST),
    }
}

fn unverifiable_reason(spec: &JsonTree) -> Option<UnverifiableReason> {
    let config = IgnitionConfig::from_spec(spec);
    let is_stub =
        config.0.has("ignition") && config.files().count() + config.units().count() + config.users().count() == 0;
    redaction::detect_in_spec(spec).map(UnverifiableReason::from).or(is_stub.then_some(UnverifiableReason::Stub))
}

/// Returns one release for each way of hashing, the likeliest first.
fn releases_to_try(config: &KubeObject, naming: NamingRelease) -> Vec<Release> {
    let likely = match naming {
        NamingRelease::Only(release) => return vec![release],
        NamingRelease::Likely(release) => Some(release),
        NamingRelease::Any => None,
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
fn hashes_whole_spec(spec: &JsonTree, release: Release) -> bool {
    let is_spec_3 = IgnitionConfig::from_spec(spec).version().is_some_and(|version| !version.is_v2());
    let drops_ignition_fields = is_spec_3 && release.has(ReleaseFeature::TYPED_CONFIG);
    spec_fields::release_has_all_set_fields(spec, release) && !drops_ignition_fields
}

/// Returns the spec after `repair`, or `None` if there is nothing for it to undo. Every repair restores empty lists.
fn apply_repair(original: &JsonTree, repair: SpecRepair, release: Release) -> Option<JsonTree> {
    let mut spec = original.clone();
    let had_dropped_lists = restore_dropped_lists(&mut spec, release);
    let has_changed = match repair {
        SpecRepair::EmptyLists => had_dropped_lists,
        SpecRepair::ServerAdditions if !release.has(ReleaseFeature::TYPED_CONFIG) => false,
        SpecRepair::ServerAdditions => served::remove_additions(spec.find_mut("config")?),
        SpecRepair::ServerKernelArguments => {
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
fn restore_dropped_lists(spec: &mut JsonTree, release: Release) -> bool {
    let mut has_restored = false;
    for field in SPEC_FIELDS.iter().filter(|field| field.kind == SpecFieldType::TextList && field.exists_in(release)) {
        if spec.get(field.name).is_null() {
            spec.set(field.name, JsonTree::list([]));
            has_restored = true;
        }
    }
    has_restored
}
