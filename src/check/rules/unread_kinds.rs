//! These rules find the objects that the cluster acts on and the bootstrap render does not read.

use super::pools::affects_masters;
use crate::check::catalogue::{Rule, Severity};
use crate::check::context::RuleContext;
use crate::check::finding::FindingList;
use crate::check::simulation;
use crate::input::install::{PROXY_FILE, PULL_SECRET_FILE};
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::paths;
use crate::model::release::ReleaseFeature;
use crate::model::well_known_objects::{CLOUD_CONFIG, GLOBAL_PULL_SECRET, USER_NAMESPACE};

/// Objects that the bootstrap host finds only under one file name.
const FIXED_FILES: [(ObjectKind, &str, &str); 6] = [
    (ObjectKind::Proxy, "cluster", PROXY_FILE),
    (ObjectKind::Network, "cluster", "cluster-network-02-config.yml"),
    (ObjectKind::Infrastructure, "cluster", "cluster-infrastructure-02-config.yml"),
    (ObjectKind::Dns, "cluster", "cluster-dns-02-config.yml"),
    (ObjectKind::ConfigMap, CLOUD_CONFIG, "cloud-provider-config.yaml"),
    (ObjectKind::Secret, GLOBAL_PULL_SECRET, PULL_SECRET_FILE),
];
const PRE_BUILT_IMAGE: &str = "machineconfiguration.openshift.io/pre-built-image";

pub fn check(context: &RuleContext<'_>, findings: &mut FindingList) {
    for object in context.objects.iter().filter(|object| context.is_at_install(object)) {
        if let Some((severity, reason)) = why_unread(context, object) {
            let manifests = std::slice::from_ref(object);
            let changes = if object.kind == ObjectKind::Image {
                simulation::predict_differences(context, manifests, manifests)
            } else {
                None
            };
            findings
                .at(Rule::IgnoredAtBootstrap, object, "kind", reason)
                .severity(severity)
                .changes(changes.unwrap_or_default());
        }
    }
    let is_dual_stack = |network: &&KubeObject| network.spec().get("serviceNetwork").items().len() > 1;
    if let Some(network) = context.objects.with_kind(ObjectKind::Network).find(is_dual_stack)
        && context.has(ReleaseFeature::DUAL_STACK_NEEDS_FEATURE_GATE)
        && context.is_at_install(network)
        && context.objects.last_with_kind(ObjectKind::FeatureGate).is_none()
    {
        let message = "with two service networks this release's bootstrap render turns the dual-stack gate on, and the cluster does not";
        findings
            .at(Rule::IgnoredAtBootstrap, network, "spec.serviceNetwork", message)
            .fix("Add a FeatureGate manifest with the feature set IPv6DualStackNoUpgrade.");
    }
}

/// Returns the severity and message of the finding, if the bootstrap render does not read `object` as the cluster does.
fn why_unread(context: &RuleContext<'_>, object: &KubeObject) -> Option<(Severity, String)> {
    let kind = object.kind_name();
    let release = context.release();
    let is_v1 = object.tree.get("apiVersion").text().ends_with("/v1");
    let is_unread = match object.kind {
        ObjectKind::Image => context.lacks(ReleaseFeature::BOOTSTRAP_READS_IMAGE),
        ObjectKind::FeatureGate => {
            let is_expected = context.has(ReleaseFeature::DUAL_STACK_NEEDS_FEATURE_GATE)
                && object.spec().get("featureSet").text() == "IPv6DualStackNoUpgrade";
            context.lacks(ReleaseFeature::BOOTSTRAP_READS_FEATURE_GATE) && !is_expected
        }
        ObjectKind::KubeletConfig | ObjectKind::ContainerRuntimeConfig => {
            context.lacks(ReleaseFeature::BOOTSTRAP_READS_KUBELET_AND_RUNTIME_CONFIG)
        }
        ObjectKind::PerformanceProfile => context.lacks(ReleaseFeature::BOOTSTRAP_RENDERS_PERFORMANCE_PROFILE),
        ObjectKind::ClusterImagePolicy | ObjectKind::ImagePolicy
            if context.has(ReleaseFeature::IMAGE_POLICY_KINDS)
                && is_v1 != context.has(ReleaseFeature::IMAGE_POLICIES_BY_DEFAULT) =>
        {
            return Some((
                Severity::Error,
                format!(
                    "the bootstrap render of release {release} reads a {kind} only as {}",
                    if is_v1 { "v1alpha1" } else { "v1" }
                ),
            ));
        }
        ObjectKind::CredentialProviderConfig => {
            return context.known_release.map(|_| {
                (Severity::Error, format!("no bootstrap render reads a {kind}, while the cluster acts on it"))
            });
        }
        ObjectKind::MachineOsConfig => {
            let is_pre_built = context.has(ReleaseFeature::MACHINE_OS_CONFIG_AT_INSTALL)
                && object.annotation(PRE_BUILT_IMAGE).is_some_and(|image| image.contains("@sha256:"));
            let message =
                format!("a {kind} works at install only from 4.21, and only with a pre-built image given by digest");
            let is_unusable = context.known_release.is_some() && !is_pre_built;
            return is_unusable.then_some((Severity::Error, message));
        }
        _ => {
            return required_file_if_misplaced(context, object)
                .map(|file| (Severity::Error, format!("the bootstrap render reads this {kind} only from {file}")));
        }
    };
    (is_unread && affects_masters(context, object)).then(|| {
        (
            Severity::Error,
            format!("the bootstrap render of release {release} ignores a {kind}, while the cluster acts on it"),
        )
    })
}

/// Returns the file that `object` must be in, if it is in another. An object that is defined twice has a rule of its
/// own.
fn required_file_if_misplaced(context: &RuleContext<'_>, object: &KubeObject) -> Option<&'static str> {
    let (.., file) = FIXED_FILES.iter().find(|(kind, name, _)| *kind == object.kind && *name == object.name())?;
    let (_group, _kind, namespace, _name) = object.identity();
    let is_installer_object = matches!(namespace, "" | USER_NAMESPACE) && object.wrapper.is_none();
    let is_duplicate = context.objects.iter().filter(|other| other.identity() == object.identity()).count() > 1;
    (is_installer_object && !is_duplicate && paths::file_name(&object.file) != *file).then_some(file)
}
