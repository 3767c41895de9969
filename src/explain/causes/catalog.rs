//! Lists the known causes of a bootstrap mismatch, each with its wording for the report.
//!
//! A proof shows which input differed, but not how that came about. So a headline states the first, and at most
//! suggests the second. In both texts `{object}` stands for the object at fault, such as `KubeletConfig pods`.

use crate::explain::input::OperatorInput;

/// The wording of one known cause.
#[derive(Debug, PartialEq, Eq)]
pub struct CauseDescription {
    /// The stable id that JSON output gives. Several wordings may share one.
    pub id: &'static str,
    headline: &'static str,
    /// What to change. It has no full stop and does not say to install again, since the report says that once.
    fix: &'static str,
}

impl CauseDescription {
    pub fn headline_for(&self, input: Option<&OperatorInput>) -> String {
        let object = input.map_or_else(|| "a config".to_owned(), OperatorInput::object_title);
        self.headline.replace("{object}", &object)
    }

    pub fn fix_for(&self, input: Option<&OperatorInput>) -> String {
        let object = match input {
            Some(input) if input.name.is_some() => input.object_title(),
            Some(input) => format!("that {}", input.kind_name()),
            None => "that config".to_owned(),
        };
        self.fix.replace("{object}", &object)
    }
}

/// Defines a constant for each `NAME "id", headline, fix;`, and a list of them all for the tests.
macro_rules! cause_descriptions {
    ($($name:ident $id:literal, $headline:expr, $fix:expr;)*) => {
        $(pub const $name: &CauseDescription = &CauseDescription { id: $id, headline: $headline, fix: $fix };)*
        #[cfg(test)]
        pub const ALL: &[&CauseDescription] = &[$($name),*];
    };
}

const ONLY_IN_CLUSTER: &str = "the cluster had {object} when it first rendered, and the bootstrap host did not";
const NOT_THE_SAME: &str = "{object} was not the same on the bootstrap host and in the cluster";
const IGNORED_AT_BOOTSTRAP: &str = "the cluster used {object}, which the bootstrap host of this release ignores";

const NO_PROXY_FIX: &str = "list that entry under proxy.noProxy in install-config.yaml, so that both sides have it";
const APPLY_AFTER_INSTALL: &str =
    "take {object} out of the install's manifests, and apply it after the install has finished";
const SHIP_OR_WAIT: &str = "add {object} to the install's manifests, or apply it only after the install has finished";
const SAME_ON_BOTH_SIDES: &str =
    "put the final version of {object} in the install's manifests, and do not edit it until the install has finished";
const ONE_ATTEMPT: &str =
    "remove old bootstrap hosts and PXE content, and generate the assets with one installer in an empty directory";

cause_descriptions! {
    OTHER_ATTEMPT "other-attempt",
        "the root CAs differ, which happens when the masters boot from the Ignition of another install attempt", ONE_ATTEMPT;
    OTHER_RELEASE "other-release", "the masters booted from the Ignition of another release", ONE_ATTEMPT;
    OTHER_BUILD "other-build",
        "the bootstrap host and the cluster ran different builds of the operator, which write different files",
        "use one unmodified release image and its own installer, and do not override the operator's image";

    SECOND_DOCUMENT "second-document",
        "{object} is not the first document in its file. The bootstrap host reads every document, but the cluster gets only the first",
        "move {object} to a file of its own (`mclens check` finds this before an install)";
    DEFINED_TWICE "defined-twice",
        "two manifests define {object}. The bootstrap host read both, but the cluster created only the first",
        "give the two objects different names (`mclens check` finds this before an install)";
    PRUNED_KEY "pruned-key",
        "the API server dropped a key of {object} that the bootstrap host kept",
        "remove that key from the manifest (`mclens check` finds this before an install)";
    GENERATED_NAME_ORDER "generated-name-order",
        "the two sides merged the same configs in a different order, because generated names hold the pool's UID only in the cluster",
        "rename your 99-master-… configs to 98-master-…, so that they sort before the generated ones on both sides";
    MERGE_ORDER "merge-order",
        "the two sides merged the same entries in a different order",
        "give every MachineConfig the same name and role in the install's manifests as in the cluster";
    EARLY_CONFIG "early-config", ONLY_IN_CLUSTER, SHIP_OR_WAIT;
    EARLY_CONFIG_SINCE_DELETED "early-config",
        "the cluster had {object} when it first rendered, and the bootstrap host did not. It has been deleted or changed since",
        SHIP_OR_WAIT;
    CONFIG_EDITED "config-edited", NOT_THE_SAME, SAME_ON_BOTH_SIDES;
    ONLY_AT_BOOTSTRAP "config-only-at-bootstrap",
        "the bootstrap host had {object} that never reached the cluster",
        "run `mclens check` on the install's manifests and correct what it finds, such as a second document in a file or a repeated name";
    NAMED_ONLY_AT_BOOTSTRAP "config-only-at-bootstrap",
        "the bootstrap host had {object}, and the cluster did not when it first rendered",
        "run `mclens check` on the install's manifests to see why the cluster did not get {object}, and correct that";
    REPEATED_ARGUMENTS "repeated-arguments",
        "the two sides repeat the same kernel arguments a different number of times",
        "give each kernel argument in one MachineConfig only";
    SSH_KEYS_CHANGED "ssh-keys-changed",
        "the SSH keys in {object} were not the same on the bootstrap host and in the cluster",
        "put every key in sshKey in install-config.yaml, or add keys only after the install has finished";

    CLOUD_CA_MISSING "cloud-ca-missing",
        "the cluster had the cloud provider's CA certificate, and the bootstrap host did not",
        "add the certificate to bootstrap.ign as /opt/openshift/tls/cloud-ca-cert.pem";
    CLOUD_CA_UNEQUAL "cloud-ca-unequal",
        "the cloud CA in bootstrap.ign is not the one in the cloud provider ConfigMap",
        "use the very same file for tls/cloud-ca-cert.pem and for ca-bundle.pem";
    TRUST_BUNDLE_UNSEEN "trust-bundle-unseen",
        "the cluster had a bundle of trusted CAs, and the bootstrap host had none",
        "put those certificates in additionalTrustBundle in install-config.yaml";
    TRUST_BUNDLE_EXTENDED "trust-bundle-extended",
        "the cluster trusts more CAs than the bootstrap host did",
        "add the missing certificates to additionalTrustBundle in install-config.yaml";
    TRUST_BUNDLE_FROM_PROXY "trust-bundle-extended",
        "the cluster trusts more CAs than the bootstrap host did",
        "put all the certificates in additionalTrustBundle in install-config.yaml, and do not change the Proxy's trustedCA";
    TRUST_BUNDLE_CHANGED "trust-bundle-changed",
        "the bundle of trusted CAs was not the same on the bootstrap host and in the cluster",
        "put the final bundle in additionalTrustBundle in install-config.yaml, and do not edit it until the install has finished";
    KUBELET_CA_ROTATED "kubelet-ca-rotated",
        "the kubelet's client CAs differ, which happens when a signer is rotated before the cluster first renders",
        "check the hosts' clocks, and generate the assets anew in an empty directory";
    PULL_SECRET_CHANGED "pull-secret-changed",
        "the pull secret was not the same on the bootstrap host and in the cluster",
        "put the final pull secret in install-config.yaml, and do not edit it until the install has finished";
    CLOUD_CONFIG_UNSEEN "cloud-config-unseen",
        "only the cluster had a cloud config. The bootstrap host skips it when the Infrastructure manifest names none",
        "supply the cloud provider ConfigMap, and name it in spec.cloudConfig of the Infrastructure manifest";
    CLOUD_CONFIG_CONVERTED "cloud-config-transformed",
        "the bootstrap host used the cloud config in the legacy INI format, and the cluster converted it to YAML",
        "write the cloud config in the install's manifests as YAML, exactly as the cluster has it";
    CLOUD_CONFIG_TRANSFORMED "cloud-config-transformed",
        "the cluster's cloud config is not the one that the bootstrap host read. Someone edited it, or the cluster rewrote it",
        "give the cloud provider ConfigMap in the install's manifests the text that the cluster has, and do not edit it until the install has finished";

    PROXY_UNSEEN "proxy-unseen",
        "the cluster had a proxy, and the bootstrap host did not, because it reads only the status of the Proxy manifest",
        "set the proxy in install-config.yaml instead of the Proxy manifest";
    NO_PROXY_METADATA "no-proxy-metadata",
        "only one side has the cloud's metadata address in NO_PROXY, which is a known bug of the installer", NO_PROXY_FIX;
    NO_PROXY_ETCD "no-proxy-etcd",
        "only one side has the etcd host names in NO_PROXY, which is a known bug of the installer", NO_PROXY_FIX;
    NO_PROXY_CATCH_ALL "no-proxy-catch-all",
        "only one side has 0.0.0.0/0 in NO_PROXY, which happens when that is the machine network",
        "give machineNetwork the real networks in install-config.yaml";
    NO_PROXY_AZURE "no-proxy-azure",
        "only one side has Azure's addresses in NO_PROXY, which is a known bug of the installer", NO_PROXY_FIX;
    NO_PROXY_DEFAULTS "no-proxy-defaults",
        "only one side has a default entry of NO_PROXY, which is a known bug of the installer", NO_PROXY_FIX;
    NETWORK_EDITED "network-edited",
        "the two sides have different networks in NO_PROXY, which happens when a network is edited in the manifests",
        "set the networks in install-config.yaml, and generate the manifests anew";
    PROXY_EDITED "proxy-edited",
        "the proxy settings were not the same on the bootstrap host and in the cluster",
        "put the final settings under proxy in install-config.yaml, because the bootstrap host does not see an edit of the Proxy's spec";

    NETWORK_TYPE "network-type",
        "the network plugin was not the same on the bootstrap host and in the cluster",
        "set networking.networkType in install-config.yaml, and make sure that no Network manifest names another";
    SERVICE_NETWORK "service-network",
        "the service networks were not the same on the bootstrap host and in the cluster",
        "set networking.serviceNetwork in install-config.yaml, with both IP families if you need them";
    LOAD_BALANCER "load-balancer",
        "the load balancer type was not the same on the bootstrap host and in the cluster",
        "set loadBalancer under your platform in install-config.yaml";
    VIRTUAL_ADDRESSES "virtual-addresses",
        "a virtual IP was not the same on the bootstrap host and in the cluster",
        "set apiVIPs and ingressVIPs under your platform in install-config.yaml";
    INFRASTRUCTURE_STATUS "infrastructure-status",
        "the status of {object} was not the same on the bootstrap host and in the cluster",
        "make that setting in install-config.yaml, and do not edit {object} until the install has finished";
    IMAGE_MISMATCH "image-mismatch",
        "the bootstrap host and the cluster used different images for the same component",
        "use an unmodified release image and its own installer";

    IMAGE_POLICY "image-policy",
        "the bootstrap host and the cluster did not apply the same image signature policies",
        "apply your own image policies only after the install has finished";
    IMAGE_POLICY_ONLY_IN_CLUSTER "image-policy", ONLY_IN_CLUSTER, SHIP_OR_WAIT;
    MIRRORS_APPLIED_EARLY "mirrors-applied-early",
        "the cluster had mirror rules from {object} when it first rendered, and the bootstrap host did not", SHIP_OR_WAIT;
    MIRRORS_REORDERED "registries-changed",
        "{object} listed its mirrors in a different order on the bootstrap host than in the cluster", SAME_ON_BOTH_SIDES;
    IMAGE_CONFIG_IGNORED "image-config-ignored", IGNORED_AT_BOOTSTRAP, APPLY_AFTER_INSTALL;
    REGISTRIES_CHANGED "registries-changed",
        "the registry settings in {object} were not the same on the bootstrap host and in the cluster", SAME_ON_BOTH_SIDES;

    FEATURE_GATE_IGNORED "feature-gate-ignored", IGNORED_AT_BOOTSTRAP, APPLY_AFTER_INSTALL;
    FEATURE_GATES "feature-gates",
        "the gates in {object} were not the same on the bootstrap host and in the cluster",
        "set featureSet and featureGates in install-config.yaml, and do not edit {object} until the install has finished";
    KUBELET_CONFIG_IGNORED "kubelet-config-ignored", IGNORED_AT_BOOTSTRAP, APPLY_AFTER_INSTALL;
    RUNTIME_CONFIG_IGNORED "runtime-config-ignored", IGNORED_AT_BOOTSTRAP, APPLY_AFTER_INSTALL;
    KUBELET_CONFIG_APPLIED_EARLY "kubelet-config-applied-early", ONLY_IN_CLUSTER, SHIP_OR_WAIT;
    RUNTIME_CONFIG_APPLIED_EARLY "runtime-config-applied-early", ONLY_IN_CLUSTER, SHIP_OR_WAIT;
    KUBELET_CONFIG_EDITED "kubelet-config-edited", NOT_THE_SAME, SAME_ON_BOTH_SIDES;
    RUNTIME_CONFIG_EDITED "runtime-config-edited", NOT_THE_SAME, SAME_ON_BOTH_SIDES;
    TLS_PROFILE "tls-profile",
        "the API server's TLS profile was not the same on the bootstrap host and in the cluster",
        "add {object} with your profile to the install's manifests, or change the profile only after the install has finished";
    NODE_CONFIG "node-config",
        "the cgroup mode or the latency profile was not the same on the bootstrap host and in the cluster",
        "add {object}, with an explicit cgroupMode, to the install's manifests";
    PERFORMANCE_PROFILE "performance-profile",
        "{object} was not rendered in the same way on the bootstrap host and in the cluster", SAME_ON_BOTH_SIDES;
    TUNING_PROFILE_EDITED "performance-profile", NOT_THE_SAME, SAME_ON_BOTH_SIDES;
    TUNING_PROFILE_APPLIED_EARLY "performance-profile", ONLY_IN_CLUSTER, "apply {object} only after the install has finished";
    TUNING_ARGUMENTS_ONLY_IN_CLUSTER "performance-profile",
        "the cluster had computed the kernel arguments of {object} when it first rendered, and the bootstrap host had not",
        APPLY_AFTER_INSTALL;
    TUNING_SHARED_CPUS "performance-profile",
        "the cluster applied the shared CPUs of {object}, which the bootstrap host never does",
        "remove spec.cpu.shared and workloadHints.mixedCpus from {object}, and add them after the install has finished";
    TUNING_HAND_MADE_PINNING "performance-profile",
        "only the bootstrap host took the node to have workload partitioning, because a MachineConfig writes the pinning file",
        "set cpuPartitioningMode: AllNodes in install-config.yaml, and remove that MachineConfig";
    TUNING_RUNTIME_UNSEEN "performance-profile",
        "only the cluster gave the PerformanceProfile crun, because {object} selects the pool by a label that the bootstrap host does not know",
        "make {object} select the label pools.operator.machineconfiguration.openshift.io/master";
    TUNING_DRA_ANNOTATION "performance-profile",
        "the cluster acted on the annotation dra-resource-management of {object}, which the bootstrap host ignores",
        "remove the annotation from {object}, and add it after the install has finished";
    TUNING_OLD_API_VERSION "performance-profile",
        "the bootstrap host skipped {object}, because it reads only the API version v2",
        "write apiVersion: performance.openshift.io/v2 in {object}";
    TUNING_OTHER_RECOMMENDATION "performance-profile",
        "the bootstrap host gave the master the kernel arguments of {object}, whose recommendation comes first although it is not for that pool",
        APPLY_AFTER_INSTALL;
    TUNING_OWN_ARGUMENT_CONFIG "performance-profile",
        "the bootstrap host merged the tuning operator's kernel arguments into your {object}, and the cluster replaced it",
        "give {object} another name";
    TUNING_OTHER_CPUS_ONLINE "performance-profile",
        "{object} takes CPUs offline, so TuneD computed other kernel arguments on the installed node than on the bootstrap host",
        "remove the offlined CPUs and nosmt from {object}, and add them after the install has finished";
    TUNING_CGROUP_VERSION "performance-profile",
        "the bootstrap host switched to cgroup v1 for {object}, despite its annotation ignore-cgroups-version",
        APPLY_AFTER_INSTALL;

    SAME_MEANING "same-meaning",
        "the two renders hold the same text in different bytes, which is enough to change the name",
        "make the source of the file below byte for byte the same in the install's manifests and in the cluster";
    INPUT_CHANGED "input-changed",
        "something that the operator reads was not the same on the bootstrap host and in the cluster",
        "make the install's manifests say what the cluster has, and change nothing until the install has finished";
}

/// What a pasted diff suggests when it does not show which file gained a certificate.
pub const SOME_CA_MISSING: &CauseDescription = &CauseDescription {
    id: "ca-missing",
    headline: "one side had a CA certificate, and the other had an empty file in its place",
    fix: "give the bootstrap host that CA: a cloud provider's goes into bootstrap.ign as /opt/openshift/tls/cloud-ca-cert.pem, and any other into additionalTrustBundle in install-config.yaml",
};
