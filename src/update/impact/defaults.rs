//! This file lists the changes that each release spares the reboot when the cluster has no rules of its own.

use super::policy::{Policy, Rule};
use super::step::Step;
use crate::model::paths;
use crate::model::release::{Feature, Release};

const GPG_KEY: &str = "/etc/machine-config-daemon/no-reboot/containers-gpg.pub";
const CREDENTIAL_DROP_IN: &str = "/etc/systemd/system/kubelet.service.d/40-kubelet-crio-image-credential-provider.conf";
const RELEASE_REGISTRY: &str = "iri-registry.service";

fn reload_crio() -> Step {
    Step::Reload("crio".to_owned())
}

fn restart(service: &str) -> Step {
    Step::Restart(service.to_owned())
}

/// Makes a rule from each row whose feature `release` has. A row is that feature, a path or unit, and its actions.
fn rules<const N: usize>(release: Release, rows: [(Feature, &str, Vec<Step>); N]) -> Vec<Rule> {
    let present = rows.into_iter().filter(|(feature, ..)| release.has(*feature));
    present.map(|(_, name, actions)| Rule { name: name.to_owned(), actions }).collect()
}

/// Returns the rules that hold both with and without NodeDisruptionPolicies.
fn common(release: Release) -> Policy {
    let files = [
        (Feature::REBOOTLESS_UPDATES, paths::PULL_SECRET, vec![Step::Nothing]),
        (Feature::REBOOTLESS_UPDATES, paths::REGISTRIES_CONF, vec![Step::Registries]),
        (Feature::RELOADS_FOR_SIGNATURE_POLICY, paths::SIGNATURE_POLICY, vec![reload_crio()]),
        (Feature::RELOADS_FOR_SIGNATURE_POLICY, GPG_KEY, vec![reload_crio()]),
    ];
    let directories = [
        (Feature::REBOOTLESS_SIGSTORE_AND_NMSTATE, "/etc/containers/registries.d", vec![reload_crio()]),
        (Feature::REBOOTLESS_SIGSTORE_AND_NMSTATE, "/etc/nmstate/openshift", vec![Step::Nothing]),
    ];
    Policy {
        files: rules(release, files),
        directories: rules(release, directories),
        ssh_keys: vec![Step::Nothing],
        ..Policy::default()
    }
}

/// Returns the daemon's built-in rules, for a cluster that has no NodeDisruptionPolicies.
pub fn without_policies(release: Release) -> Policy {
    let files = [
        (Feature::REBOOTLESS_UPDATES, paths::KUBELET_CA, vec![Step::Nothing]),
        (Feature::REBOOTLESS_INTERNAL_PULL_SECRET, paths::INTERNAL_PULL_SECRET, vec![Step::Nothing]),
        (Feature::RESTARTS_CRIO_FOR_TRUST_BUNDLE, paths::TRUST_BUNDLE, vec![restart("crio")]),
    ];
    let mut policy = common(release);
    policy.files.extend(rules(release, files));
    policy
}

/// Returns the default NodeDisruptionPolicy of `release`.
pub fn policy(release: Release) -> Policy {
    let providers = Feature::POLICY_FOR_CREDENTIAL_PROVIDERS;
    let release_image = Feature::POLICY_FOR_INTERNAL_RELEASE_IMAGE;
    let files = [
        (Feature::POLICY_FOR_TRUST_BUNDLE, paths::TRUST_BUNDLE, vec![restart("crio")]),
        (Feature::RELOADS_FOR_NAMESPACE_POLICIES, "/etc/crio/policies", vec![reload_crio()]),
        (providers, "/etc/kubernetes/credential-providers", vec![restart("kubelet")]),
        (providers, CREDENTIAL_DROP_IN, vec![Step::DaemonReload, restart("kubelet")]),
        (release_image, "/etc/iri-registry", vec![restart(RELEASE_REGISTRY)]),
        (release_image, "/usr/local/bin/load-registry-image.sh", vec![restart(RELEASE_REGISTRY)]),
        (release_image, "/etc/pki/ca-trust/source/anchors/iri-root-ca.crt", vec![restart("coreos-update-ca-trust")]),
    ];
    let units = [(release_image, RELEASE_REGISTRY, vec![Step::DaemonReload, restart(RELEASE_REGISTRY)])];
    let mut policy = common(release);
    policy.files.extend(rules(release, files));
    policy.units = Some(rules(release, units));
    if release.has(Feature::POLICY_MATCHES_DIRECTORIES) {
        policy.matches_directories = true;
        policy.files.append(&mut policy.directories);
    }
    policy
}
