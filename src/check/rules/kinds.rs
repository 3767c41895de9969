//! Kinds that are misspelt, or that the release lacks.

use crate::check::catalogue::Rule;
use crate::check::finding::Findings;
use crate::check::scene::{Mode, Scene};
use crate::model::kind::{API_KINDS, ApiKind, Kind, MACHINE_CONFIG_GROUP, split_api_version};
use crate::model::object::{Object, Objects, Wrapper};
use crate::model::release::Feature;
use crate::model::spelling::{is_near, slips};

/// The operator's kinds that play no part in a render.
const OTHER_OPERATOR_KINDS: [&str; 3] = ["MachineConfigNode", "MachineOSBuild", "PinnedImageSet"];

pub fn check(context: &Scene<'_>, findings: &mut Findings) {
    for object in context.objects.iter().filter(|_| !matches!(context.mode, Mode::Dump)) {
        if let Some((route, message)) = misspelling(object).or_else(|| absence(context, object)) {
            findings.at(Rule::UnknownKind, object, route, message).covers("kind");
        }
    }
}

fn misspelling(object: &Object) -> Option<(&'static str, String)> {
    let (api_version, kind) = (object.tree.get("apiVersion").non_empty()?, object.tree.get("kind").non_empty()?);
    let group = split_api_version(api_version).0;
    let is_known = object.kind != Kind::Other || Kind::declared(&object.tree) != Kind::Other;
    if is_known || kind.ends_with("List") || kind.len() + api_version.len() > 200 {
        return None;
    }
    let is_meant = |api: &&ApiKind| {
        // Other projects have an Image, a Network and a ClusterImagePolicy too.
        let is_distinctive =
            api.group == MACHINE_CONFIG_GROUP || api.kind.is_mirror_set() || api.kind == Kind::PerformanceProfile;
        let is_near_group =
            !api.group.is_empty() && is_near(api.group, if group.is_empty() { api_version } else { group });
        let has_foreign_group = !is_near_group && !group.is_empty() && !group.contains("openshift");
        if api.name == kind {
            return api.group == group || is_near_group || is_distinctive && !has_foreign_group;
        }
        // Elsewhere a kind that we lack may well exist, unless it is but a slip away from one that only we have.
        let is_known_in_full = is_near(MACHINE_CONFIG_GROUP, group) || api.group == group && is_distinctive;
        is_known_in_full && is_distinctive && is_near(api.name, kind)
            || api.group == group && api.name.eq_ignore_ascii_case(kind)
    };
    let is_real = group == MACHINE_CONFIG_GROUP && OTHER_OPERATOR_KINDS.contains(&kind);
    match API_KINDS.iter().filter(is_meant).min_by_key(|api| slips(api.name, kind)) {
        _ if is_real => None,
        Some(api) if api.name == kind => {
            Some(("apiVersion", format!("{kind} belongs to {}/{}, not to {api_version}", api.group, api.versions[0])))
        }
        Some(api) => Some(("kind", format!("{api_version} has no kind {kind}; {} is meant", api.name))),
        None => (group == MACHINE_CONFIG_GROUP).then(|| ("kind", format!("{api_version} has no kind {kind}"))),
    }
}

fn absence(context: &Scene<'_>, object: &Object) -> Option<(&'static str, String)> {
    const FOR_NODE_POOLS: [Kind; 6] = [
        Kind::MachineConfig,
        Kind::KubeletConfig,
        Kind::ContainerRuntimeConfig,
        Kind::ContentSourcePolicy,
        Kind::DigestMirrorSet,
        Kind::ClusterImagePolicy,
    ];
    let name = object.kind_name();
    if object.wrapper == Some(Wrapper::HyperShift) && !FOR_NODE_POOLS.contains(&object.kind) {
        return Some(("kind", format!("a NodePool's config may not hold a {name}")));
    }
    let feature = match object.kind {
        Kind::ContentSourcePolicy => Feature::REGISTRIES_V2,
        Kind::DigestMirrorSet | Kind::TagMirrorSet => Feature::MIRROR_SETS,
        Kind::NodeConfig => Feature::NODE_CONFIG_KIND,
        Kind::ClusterImagePolicy | Kind::ImagePolicy => Feature::IMAGE_POLICY_KINDS,
        Kind::MachineOsConfig => Feature::MACHINE_OS_CONFIG_KIND,
        Kind::InternalReleaseImage => Feature::INTERNAL_RELEASE_IMAGE_KIND,
        Kind::OsImageStream => Feature::OS_IMAGE_STREAMS,
        Kind::CredentialProviderConfig => Feature::CREDENTIAL_PROVIDER_KIND,
        _ => return None,
    };
    let has_gates = context.objects.of_kind(Kind::FeatureGate).any(|gate| !gate.spec().get("featureSet").is_zero());
    let is_gated = matches!(object.kind, Kind::ClusterImagePolicy | Kind::ImagePolicy)
        && context.lacks(Feature::IMAGE_POLICIES_BY_DEFAULT)
        && context.install().is_some()
        && !has_gates;
    match context.lacks(feature) {
        true => Some(("kind", format!("release {} has no {name}, so it can never be created", context.release()))),
        false => is_gated.then(|| {
            (
                "kind",
                format!(
                    "release {} has {name} only behind a feature gate, and no FeatureGate turns it on",
                    context.release()
                ),
            )
        }),
    }
}
