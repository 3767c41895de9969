//! The operator's default rules, by release, for the changes that need no reboot.

use super::policy::{DisruptionPolicy, DisruptionRule};
use super::policy_action::PolicyAction;
use crate::model::paths;
use crate::model::release::{Release, ReleaseFeature};

const GPG_KEY: &str = "/etc/machine-config-daemon/no-reboot/containers-gpg.pub";
const CREDENTIAL_DROP_IN: &str = "/etc/systemd/system/kubelet.service.d/40-kubelet-crio-image-credential-provider.conf";
/// The unit that serves an InternalReleaseImage ("iri") from the node.
const INTERNAL_REGISTRY_UNIT: &str = "iri-registry.service";

fn reload_crio_action() -> PolicyAction {
    PolicyAction::Reload("crio".to_owned())
}

fn restart_action(service: &str) -> PolicyAction {
    PolicyAction::Restart(service.to_owned())
}

/// Makes a rule from each row whose feature `release` has. A row is that feature, a path or unit, and its actions.
fn rules_in_release<const N: usize>(
    release: Release,
    rows: [(ReleaseFeature, &str, Vec<PolicyAction>); N],
) -> Vec<DisruptionRule> {
    let present = rows.into_iter().filter(|(feature, ..)| release.has(*feature));
    present.map(|(_, name, actions)| DisruptionRule { name: name.to_owned(), actions }).collect()
}

/// Returns the rules that hold both with and without NodeDisruptionPolicies.
fn common_rules(release: Release) -> DisruptionPolicy {
    let files = [
        (ReleaseFeature::REBOOTLESS_UPDATES, paths::PULL_SECRET, vec![PolicyAction::Nothing]),
        (ReleaseFeature::REBOOTLESS_UPDATES, paths::REGISTRIES_CONF, vec![PolicyAction::ReloadRegistries]),
        (ReleaseFeature::RELOADS_FOR_SIGNATURE_POLICY, paths::SIGNATURE_POLICY, vec![reload_crio_action()]),
        (ReleaseFeature::RELOADS_FOR_SIGNATURE_POLICY, GPG_KEY, vec![reload_crio_action()]),
    ];
    let directories = [
        (ReleaseFeature::REBOOTLESS_SIGSTORE_AND_NMSTATE, "/etc/containers/registries.d", vec![reload_crio_action()]),
        (ReleaseFeature::REBOOTLESS_SIGSTORE_AND_NMSTATE, "/etc/nmstate/openshift", vec![PolicyAction::Nothing]),
    ];
    DisruptionPolicy {
        files: rules_in_release(release, files),
        directories: rules_in_release(release, directories),
        ssh_keys: vec![PolicyAction::Nothing],
        ..DisruptionPolicy::default()
    }
}

/// Returns the daemon's built-in rules, for a cluster that has no NodeDisruptionPolicies. The daemon has them in
/// `calculatePostConfigChangeActionFromMCDiffs`.
pub fn daemon_built_in_rules(release: Release) -> DisruptionPolicy {
    let files = [
        (ReleaseFeature::REBOOTLESS_UPDATES, paths::KUBELET_CA, vec![PolicyAction::Nothing]),
        (ReleaseFeature::REBOOTLESS_INTERNAL_PULL_SECRET, paths::INTERNAL_PULL_SECRET, vec![PolicyAction::Nothing]),
        (ReleaseFeature::RESTARTS_CRIO_FOR_TRUST_BUNDLE, paths::TRUST_BUNDLE, vec![restart_action("crio")]),
    ];
    let mut policy = common_rules(release);
    policy.files.extend(rules_in_release(release, files));
    policy
}

/// Returns the default NodeDisruptionPolicy of `release`, which the operator calls `defaultClusterPolicies`.
pub fn default_disruption_policy(release: Release) -> DisruptionPolicy {
    let providers_feature = ReleaseFeature::POLICY_FOR_CREDENTIAL_PROVIDERS;
    let internal_image_feature = ReleaseFeature::POLICY_FOR_INTERNAL_RELEASE_IMAGE;
    let files = [
        (ReleaseFeature::POLICY_FOR_TRUST_BUNDLE, paths::TRUST_BUNDLE, vec![restart_action("crio")]),
        (ReleaseFeature::RELOADS_FOR_NAMESPACE_POLICIES, "/etc/crio/policies", vec![reload_crio_action()]),
        (providers_feature, "/etc/kubernetes/credential-providers", vec![restart_action("kubelet")]),
        (providers_feature, CREDENTIAL_DROP_IN, vec![PolicyAction::DaemonReload, restart_action("kubelet")]),
        (internal_image_feature, "/etc/iri-registry", vec![restart_action(INTERNAL_REGISTRY_UNIT)]),
        (internal_image_feature, "/usr/local/bin/load-registry-image.sh", vec![restart_action(INTERNAL_REGISTRY_UNIT)]),
        (
            internal_image_feature,
            "/etc/pki/ca-trust/source/anchors/iri-root-ca.crt",
            vec![restart_action("coreos-update-ca-trust")],
        ),
    ];
    let units = [(
        internal_image_feature,
        INTERNAL_REGISTRY_UNIT,
        vec![PolicyAction::DaemonReload, restart_action(INTERNAL_REGISTRY_UNIT)],
    )];
    let mut policy = common_rules(release);
    policy.files.extend(rules_in_release(release, files));
    policy.units = Some(rules_in_release(release, units));
    if release.has(ReleaseFeature::POLICY_MATCHES_DIRECTORIES) {
        // In these releases a file rule also matches everything below its path, so directories need no list of their own.
        policy.matches_directories = true;
        policy.files.append(&mut policy.directories);
    }
    policy
}
