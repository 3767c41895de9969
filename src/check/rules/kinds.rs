//! Rules for an object's `apiVersion` and `kind`: names that are misspelt, and kinds that the release does not have.

use crate::check::catalogue::Rule;
use crate::check::context::{ManifestUse, RuleContext};
use crate::check::finding::FindingList;
use crate::model::kind::{API_KINDS, ApiKind, MACHINE_CONFIG_GROUP, ObjectKind, split_api_version};
use crate::model::object::{KubeObject, ObjectLookup, ObjectWrapper};
use crate::model::release::ReleaseFeature;
use crate::model::spelling::{count_typos, is_spelled_alike};

/// The operator's kinds that play no part in a render.
const OTHER_OPERATOR_KINDS: [&str; 3] = ["MachineConfigNode", "MachineOSBuild", "PinnedImageSet"];

/// The kinds that a HyperShift NodePool's config may hold.
const NODE_POOL_KINDS: [ObjectKind; 6] = [
    ObjectKind::MachineConfig,
    ObjectKind::KubeletConfig,
    ObjectKind::ContainerRuntimeConfig,
    ObjectKind::ContentSourcePolicy,
    ObjectKind::DigestMirrorSet,
    ObjectKind::ClusterImagePolicy,
];

/// Why an object's kind cannot be created.
struct KindProblem {
    /// The field to correct: `kind` or `apiVersion`.
    field: &'static str,
    message: String,
}

impl KindProblem {
    fn in_kind(message: String) -> Self {
        Self { field: "kind", message }
    }
}

pub fn check(context: &RuleContext<'_>, findings: &mut FindingList) {
    if matches!(context.mode, ManifestUse::Dump) {
        return;
    }
    for object in &context.objects {
        if let Some(problem) = misspelt_kind(object).or_else(|| unavailable_kind(context, object)) {
            findings.at(Rule::UnknownKind, object, problem.field, problem.message).covers("kind");
        }
    }
}

/// Returns the mistake in an unknown `apiVersion` and `kind` that look like a misspelling of known ones.
fn misspelt_kind(object: &KubeObject) -> Option<KindProblem> {
    let api_version = object.tree.get("apiVersion").non_empty()?;
    let kind = object.tree.get("kind").non_empty()?;
    let group = split_api_version(api_version).0;
    let is_known = object.kind != ObjectKind::Other || ObjectKind::from_type_meta(&object.tree) != ObjectKind::Other;
    if is_known || kind.ends_with("List") || kind.len() + api_version.len() > 200 {
        return None;
    }
    if group == MACHINE_CONFIG_GROUP && OTHER_OPERATOR_KINDS.contains(&kind) {
        return None;
    }
    let candidates = API_KINDS.iter().filter(|api| may_be_meant(api, api_version, kind));
    match candidates.min_by_key(|api| count_typos(api.name, kind)) {
        Some(api) if api.name == kind => {
            let message = format!("{kind} belongs to {}/{}, not to {api_version}", api.group, api.versions[0]);
            Some(KindProblem { field: "apiVersion", message })
        }
        Some(api) => Some(KindProblem::in_kind(format!("{api_version} has no kind {kind}; {} is meant", api.name))),
        None if group == MACHINE_CONFIG_GROUP => {
            Some(KindProblem::in_kind(format!("{api_version} has no kind {kind}")))
        }
        None => None,
    }
}

/// Whether someone who wrote `api_version` and `kind` probably meant the known kind `api`.
fn may_be_meant(api: &ApiKind, api_version: &str, kind: &str) -> bool {
    let group = split_api_version(api_version).0;
    let is_same_group = api.group == group;
    // Other projects have an Image, a Network and a ClusterImagePolicy too, so those names prove nothing.
    let has_unique_name =
        api.group == MACHINE_CONFIG_GROUP || api.kind.is_mirror_set() || api.kind == ObjectKind::PerformanceProfile;

    if api.name == kind {
        let written_group = if group.is_empty() { api_version } else { group };
        let is_near_group = !api.group.is_empty() && is_spelled_alike(api.group, written_group);
        if is_same_group || is_near_group {
            return true;
        }
        let is_foreign_group = !group.is_empty() && !group.contains("openshift");
        return has_unique_name && !is_foreign_group;
    }
    if is_same_group && api.name.eq_ignore_ascii_case(kind) {
        return true;
    }
    // A group may well have kinds that mclens does not know, so only a near miss of a unique name counts.
    let is_likely_group = is_same_group || is_spelled_alike(MACHINE_CONFIG_GROUP, group);
    is_likely_group && has_unique_name && is_spelled_alike(api.name, kind)
}

/// Returns why a correctly spelt kind cannot be used in this release, or in a NodePool.
fn unavailable_kind(context: &RuleContext<'_>, object: &KubeObject) -> Option<KindProblem> {
    let name = object.kind_name();
    if object.wrapper == Some(ObjectWrapper::HyperShift) && !NODE_POOL_KINDS.contains(&object.kind) {
        return Some(KindProblem::in_kind(format!("a NodePool's config may not hold a {name}")));
    }
    let feature = match object.kind {
        ObjectKind::ContentSourcePolicy => ReleaseFeature::REGISTRIES_V2,
        ObjectKind::DigestMirrorSet | ObjectKind::TagMirrorSet => ReleaseFeature::MIRROR_SETS,
        ObjectKind::NodeConfig => ReleaseFeature::NODE_CONFIG_KIND,
        ObjectKind::ClusterImagePolicy | ObjectKind::ImagePolicy => ReleaseFeature::IMAGE_POLICY_KINDS,
        ObjectKind::MachineOsConfig => ReleaseFeature::MACHINE_OS_CONFIG_KIND,
        ObjectKind::InternalReleaseImage => ReleaseFeature::INTERNAL_RELEASE_IMAGE_KIND,
        ObjectKind::OsImageStream => ReleaseFeature::OS_IMAGE_STREAMS,
        ObjectKind::CredentialProviderConfig => ReleaseFeature::CREDENTIAL_PROVIDER_KIND,
        _ => return None,
    };
    let release = context.release();
    if context.lacks(feature) {
        return Some(KindProblem::in_kind(format!("release {release} has no {name}, so it can never be created")));
    }
    let needs_gate = matches!(object.kind, ObjectKind::ClusterImagePolicy | ObjectKind::ImagePolicy)
        && context.lacks(ReleaseFeature::IMAGE_POLICIES_BY_DEFAULT);
    let has_feature_set =
        context.objects.with_kind(ObjectKind::FeatureGate).any(|gate| !gate.spec().get("featureSet").is_zero());
    // Only an install's manifests are sure to include the FeatureGate.
    if needs_gate && context.install().is_some() && !has_feature_set {
        let message =
            format!("release {release} has {name} only behind a feature gate, and no FeatureGate turns it on");
        return Some(KindProblem::in_kind(message));
    }
    None
}
