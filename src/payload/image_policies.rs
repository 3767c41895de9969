//! This file chooses the release's own image policies for an install, which the cluster version operator hands to the
//! bootstrap render, and tells when one is expected but not at hand.

use super::{ReleasePayload, selection};
use crate::model::gates::FeatureGates;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::JsonTree;

/// The repository in which OpenShift's release images are published. It is assumed where no input names another.
pub const STOCK_RELEASE_REPOSITORY: &str = "quay.io/openshift-release-dev/ocp-release";
/// The name of the ClusterImagePolicy that a release brings.
pub const RELEASE_POLICY: &str = "openshift";

/// Returns the scopes that the policy of `release` is known to have, for when the policy itself is not at hand.
pub fn usual_scopes(release: Release) -> Vec<&'static str> {
    let mut scopes = vec![STOCK_RELEASE_REPOSITORY];
    if release.has(ReleaseFeature::RELEASE_POLICY_COVERS_COMPONENTS) {
        scopes.push("quay.io/openshift-release-dev/ocp-v4.0-art-dev");
        scopes.push("quay.io/openshift-release-dev/ocp-v5.0-art-dev");
    }
    scopes
}

impl ReleasePayload {
    /// Returns the release image's policies that an install with these `objects` and `gates` gets.
    pub fn policies_for_install(&self, objects: &[KubeObject], gates: &FeatureGates) -> Vec<&KubeObject> {
        let release = gates.release();
        if !release.has(ReleaseFeature::RELEASE_POLICY_IN_PREVIEW) {
            return Vec::new();
        }
        let policies = self.manifests.iter().flat_map(|manifests| &manifests.image_policies);
        let is_wanted = |policy: &&KubeObject| !is_unmanaged(policy.kind_name(), policy.name(), objects, release);
        policies.filter(|policy| selection::is_included(policy, gates)).filter(is_wanted).collect()
    }

    /// Whether such an install gets a policy from its release that neither this payload nor `objects` hold.
    pub fn lacks_release_policy(&self, objects: &[KubeObject], gates: &FeatureGates) -> bool {
        let release = gates.release();
        let is_in_preview_set = release.has(ReleaseFeature::RELEASE_POLICY_IN_PREVIEW) && gates.is_preview();
        let is_expected = release.has(ReleaseFeature::RELEASE_POLICY_BY_DEFAULT) || is_in_preview_set;
        let is_at_hand =
            self.manifests.is_some() || objects.find_named(ObjectKind::ClusterImagePolicy, RELEASE_POLICY).is_some();
        let is_declined = is_unmanaged("ClusterImagePolicy", RELEASE_POLICY, objects, release);
        is_expected && !is_at_hand && !is_declined && !self.is_okd()
    }
}

/// Whether the ClusterVersion among `objects` marks this object as unmanaged, in a release whose bootstrap heeds that.
fn is_unmanaged(kind: &str, name: &str, objects: &[KubeObject], release: Release) -> bool {
    let Some(cluster_version) = objects.last_with_kind(ObjectKind::ClusterVersion) else { return false };
    let is_about_object = |entry: &&JsonTree| {
        [("group", "config.openshift.io"), ("kind", kind), ("name", name)]
            .iter()
            .all(|(key, value)| entry.get(key).text() == *value)
    };
    let entry = cluster_version.spec().get("overrides").items().iter().find(is_about_object);
    release.has(ReleaseFeature::BOOTSTRAP_HEEDS_OVERRIDES)
        && entry.is_some_and(|entry| entry.get("unmanaged").is_true())
}
