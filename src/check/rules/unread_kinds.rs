//! Objects that the cluster acts on and the bootstrap render does not read.

use super::pools::affects_masters;
use crate::check::catalogue::{Rule, Severity};
use crate::check::finding::Findings;
use crate::check::scene::Scene;
use crate::check::simulation;
use crate::input::install::{PROXY_FILE, PULL_SECRET_FILE};
use crate::model::config_data::{CLOUD_CONFIG, GLOBAL_PULL_SECRET, USER_NAMESPACE};
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects};
use crate::model::paths;
use crate::model::release::Feature;

/// Objects that the bootstrap host finds only under one file name.
const FIXED_FILES: [(Kind, &str, &str); 6] = [
    (Kind::Proxy, "cluster", PROXY_FILE),
    (Kind::Network, "cluster", "cluster-network-02-config.yml"),
    (Kind::Infrastructure, "cluster", "cluster-infrastructure-02-config.yml"),
    (Kind::Dns, "cluster", "cluster-dns-02-config.yml"),
    (Kind::ConfigMap, CLOUD_CONFIG, "cloud-provider-config.yaml"),
    (Kind::Secret, GLOBAL_PULL_SECRET, PULL_SECRET_FILE),
];
const PRE_BUILT_IMAGE: &str = "machineconfiguration.openshift.io/pre-built-image";

pub fn check(scene: &Scene<'_>, findings: &mut Findings) {
    for object in scene.objects.iter().filter(|object| scene.is_at_install(object)) {
        if let Some((severity, reason)) = why_unread(scene, object) {
            let own = std::slice::from_ref(object);
            let changes =
                Some(own).filter(|_| object.kind == Kind::Image).and_then(|own| simulation::predict(scene, own, own));
            findings
                .at(Rule::IgnoredAtBootstrap, object, "kind", reason)
                .severity(severity)
                .changes(changes.unwrap_or_default());
        }
    }
    let is_dual_stack = |network: &&Object| network.spec().get("serviceNetwork").items().len() > 1;
    if let Some(network) = scene.objects.of_kind(Kind::Network).find(is_dual_stack)
        && scene.has(Feature::DUAL_STACK_NEEDS_FEATURE_GATE)
        && scene.is_at_install(network)
        && scene.objects.last_of(Kind::FeatureGate).is_none()
    {
        let message = "with two service networks this release's bootstrap render turns the dual-stack gate on, and the cluster does not";
        findings
            .at(Rule::IgnoredAtBootstrap, network, "spec.serviceNetwork", message)
            .fix("Add a FeatureGate manifest with the feature set IPv6DualStackNoUpgrade.");
    }
}

fn why_unread(scene: &Scene<'_>, object: &Object) -> Option<(Severity, String)> {
    let (kind, release) = (object.kind_name(), scene.release());
    let is_v1 = object.tree.get("apiVersion").text().ends_with("/v1");
    let is_unread = match object.kind {
        Kind::Image => scene.lacks(Feature::BOOTSTRAP_READS_IMAGE),
        Kind::FeatureGate => {
            let is_expected = scene.has(Feature::DUAL_STACK_NEEDS_FEATURE_GATE)
                && object.spec().get("featureSet").text() == "IPv6DualStackNoUpgrade";
            scene.lacks(Feature::BOOTSTRAP_READS_FEATURE_GATE) && !is_expected
        }
        Kind::KubeletConfig | Kind::ContainerRuntimeConfig => {
            scene.lacks(Feature::BOOTSTRAP_READS_KUBELET_AND_RUNTIME_CONFIG)
        }
        Kind::PerformanceProfile => scene.lacks(Feature::BOOTSTRAP_RENDERS_PERFORMANCE_PROFILE),
        Kind::ClusterImagePolicy | Kind::ImagePolicy
            if scene.has(Feature::IMAGE_POLICY_KINDS) && is_v1 != scene.has(Feature::IMAGE_POLICIES_BY_DEFAULT) =>
        {
            return Some((
                Severity::Error,
                format!(
                    "the bootstrap render of release {release} reads a {kind} only as {}",
                    if is_v1 { "v1alpha1" } else { "v1" }
                ),
            ));
        }
        Kind::ImagePolicy
            if scene.has(Feature::RELOADS_FOR_NAMESPACE_POLICIES)
                && scene.lacks(Feature::IMAGE_POLICIES_BY_DEFAULT) =>
        {
            return Some((
                Severity::Warning,
                format!(
                    "release {release} writes the rules of an ImagePolicy in an unstable order, so the two renders may differ"
                ),
            ));
        }
        Kind::CredentialProviderConfig => {
            return scene.known_release.map(|_| {
                (Severity::Error, format!("no bootstrap render reads a {kind}, while the cluster acts on it"))
            });
        }
        Kind::MachineOsConfig => {
            let is_pre_built = scene.has(Feature::MACHINE_OS_CONFIG_AT_INSTALL)
                && object.annotation(PRE_BUILT_IMAGE).is_some_and(|image| image.contains("@sha256:"));
            let message =
                format!("a {kind} works at install only from 4.21, and only with a pre-built image given by digest");
            return scene.known_release.filter(|_| !is_pre_built).map(|_| (Severity::Error, message));
        }
        _ => {
            return misplaced(scene, object)
                .map(|file| (Severity::Error, format!("the bootstrap render reads this {kind} only from {file}")));
        }
    };
    (is_unread && affects_masters(scene, object)).then(|| {
        (
            Severity::Error,
            format!("the bootstrap render of release {release} ignores a {kind}, while the cluster acts on it"),
        )
    })
}

/// The file that the object should be in. With a twin there it is a duplicate, which has a rule of its own.
fn misplaced(scene: &Scene<'_>, object: &Object) -> Option<&'static str> {
    let (.., file) = FIXED_FILES.iter().find(|(kind, name, _)| *kind == object.kind && *name == object.name())?;
    let is_ours = matches!(object.identity().2, "" | USER_NAMESPACE) && object.wrapper.is_none();
    let has_twin = scene.objects.iter().filter(|other| other.identity() == object.identity()).count() > 1;
    (is_ours && !has_twin && paths::file_name(&object.file) != *file).then_some(file)
}
