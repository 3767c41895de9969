//! This file tells which of a release image's manifests a cluster gets, by the annotations that the cluster version
//! operator goes by.

use crate::model::gates::FeatureGates;
use crate::model::object::KubeObject;
use crate::model::release::Release;

/// The annotation of the manifests for a cluster that hosts its own control plane, on a single node too.
pub(super) const SELF_MANAGED_PROFILE: &str = "include.release.openshift.io/self-managed-high-availability";
const FEATURE_SETS: &str = "release.openshift.io/feature-set";
const FEATURE_GATES: &str = "release.openshift.io/feature-gate";
const MAJOR_VERSIONS: &str = "release.openshift.io/major-version";

/// Whether a cluster with these `gates` gets `manifest`.
pub(super) fn is_included(manifest: &KubeObject, gates: &FeatureGates) -> bool {
    let is_gate_as_wanted = |condition: &str| match condition.strip_prefix('-') {
        Some(gate) => gates.is_on(gate) != Some(true),
        None => gates.is_on(condition) == Some(true),
    };
    manifest.annotation(SELF_MANAGED_PROFILE) == Some("true")
        && is_for_major_version(manifest, gates.release())
        && listed(manifest, FEATURE_SETS).is_none_or(|sets| sets.contains(&gates.feature_set()))
        && listed(manifest, FEATURE_GATES).is_none_or(|conditions| conditions.into_iter().all(is_gate_as_wanted))
}

/// Whether `manifest` is for the major version of `release`. Its list either names the versions that get it or, with a
/// minus before each, those that do not.
pub(super) fn is_for_major_version(manifest: &KubeObject, release: Release) -> bool {
    let Some(versions) = listed(manifest, MAJOR_VERSIONS) else { return true };
    let major = release.major().to_string();
    let is_excluded = versions.iter().any(|version| version.strip_prefix('-') == Some(&major));
    let only_excludes = versions.iter().all(|version| version.starts_with('-'));
    versions.contains(&major.as_str()) || (only_excludes && !is_excluded)
}

/// Returns the items of an annotation that is a list with commas, or `None` if the manifest lacks it.
fn listed<'a>(manifest: &'a KubeObject, annotation: &str) -> Option<Vec<&'a str>> {
    let text = manifest.annotation(annotation).filter(|text| !text.is_empty())?;
    Some(text.split(',').map(str::trim).collect())
}
