//! Lists the known causes of a bootstrap mismatch, each with its wording for the report.
//!
//! A proof shows which input differed, but not how that came about. So a headline states the first, and only suggests
//! the second.

/// The wording of one known cause.
#[derive(Debug, PartialEq, Eq)]
pub struct CauseDescription {
    /// The stable id that JSON output gives.
    pub id: &'static str,
    pub headline: &'static str,
    pub fix: &'static str,
}

/// Defines a constant for each `NAME "id", headline, fix;`, and a list of them all for the tests.
macro_rules! cause_descriptions {
    ($($name:ident $id:literal, $headline:expr, $fix:expr;)*) => {
        $(pub const $name: &CauseDescription = &CauseDescription { id: $id, headline: $headline, fix: $fix };)*
        #[cfg(test)]
        pub const ALL: &[&CauseDescription] = &[$($name),*];
    };
}

const NO_PROXY_FIX: &str = "list the entry under proxy.noProxy in install-config.yaml, so that both sides have it, and install again; or use a newer release.";
const APPLY_AFTER_INSTALL: &str = "take the manifest out of the install, and apply it once the install has finished.";
const SHIP_OR_WAIT: &str = "put that object among the install's manifests, or apply it only once the install has finished; then install again.";
const SAME_ON_BOTH_SIDES: &str = "put the final object among the install's manifests, leave it alone until the install has finished, and install again.";
const IN_INSTALL_CONFIG: &str =
    "set it in install-config.yaml and not in the manifests or the starting cluster, and install again.";

cause_descriptions! {
    OTHER_ATTEMPT "other-attempt",
        "the root CAs differ, as when the masters boot from the Ignition of another install attempt",
        "remove old bootstrap hosts and PXE content, generate the assets in an empty directory, and install again.";
    OTHER_RELEASE "other-release",
        "the masters booted from the Ignition of another release",
        "remove old bootstrap hosts and PXE content, and install again with one installer and one release image.";

    SECOND_DOCUMENT "second-document",
        "a manifest holds several documents; the bootstrap render read them all, and the cluster got only the first",
        "put each object in a file of its own and install again. `mclens check` finds this before the install.";
    DEFINED_TWICE "defined-twice",
        "two manifests define one object; the bootstrap render read both, and the cluster created only the first",
        "give each object a name of its own and install again. `mclens check` finds this before the install.";
    PRUNED_KEY "pruned-key",
        "the API server dropped a key of a MachineConfig that the bootstrap render kept",
        "remove that key from the manifest and install again. `mclens check` finds this before the install.";
    GENERATED_NAME_ORDER "generated-name-order",
        "the same entries merged in another order; generated names hold the pool's UID only in the cluster",
        "rename your 99-master-… configs to 98-master-…, out of reach of the UID, and install again.";
    MERGE_ORDER "merge-order",
        "the same entries merged in another order",
        "check that every MachineConfig has the same name and role in the install's manifests and in the cluster.";
    EARLY_CONFIG "early-config",
        "a MachineConfig reached the cluster's first render but not the bootstrap render", SHIP_OR_WAIT;
    CONFIG_EDITED "config-edited",
        "one of your MachineConfigs was not the same at bootstrap and in the cluster", SAME_ON_BOTH_SIDES;
    ONLY_AT_BOOTSTRAP "config-only-at-bootstrap",
        "the bootstrap render had something that the cluster's first render lacked",
        "run `mclens check` on the install's manifests: a second document in a file, or a repeated name, never reaches the cluster.";
    REPEATED_ARGUMENTS "repeated-arguments",
        "the same kernel arguments are repeated differently on the two sides",
        "give each kernel argument in one MachineConfig only, and install again.";
    SSH_KEYS_CHANGED "ssh-keys-changed",
        "the SSH keys differ, as when they are changed during the install",
        "put every key in sshKey in install-config.yaml, or add keys after the install; then install again.";

    CLOUD_CA_MISSING "cloud-ca-missing",
        "the cloud CA reached the cluster but not the bootstrap render",
        "add the certificate to bootstrap.ign as /opt/openshift/tls/cloud-ca-cert.pem and install again.";
    CLOUD_CA_UNEQUAL "cloud-ca-unequal",
        "the cloud CA in bootstrap.ign is not the one in the cloud provider ConfigMap",
        "use the very same file for tls/cloud-ca-cert.pem and for ca-bundle.pem, and install again.";
    TRUST_BUNDLE_UNSEEN "trust-bundle-unseen",
        "the trust bundle reached the cluster but not the bootstrap render, which reads one fixed file",
        "put the certificates in additionalTrustBundle in install-config.yaml and install again.";
    TRUST_BUNDLE_EXTENDED "trust-bundle-extended",
        "the cluster's trust bundle has more certificates, as when the Proxy's trustedCA names a second ConfigMap",
        "put every CA in additionalTrustBundle, leave trustedCA at user-ca-bundle, and install again.";
    TRUST_BUNDLE_CHANGED "trust-bundle-changed",
        "the trust bundle was not the same at bootstrap and in the cluster",
        "put the final bundle in additionalTrustBundle, leave it alone until the install has finished, and install again.";
    KUBELET_CA_ROTATED "kubelet-ca-rotated",
        "the kubelet's client CAs differ, as when a signer is rotated before the cluster's first render",
        "generate the assets anew in an empty directory, check the hosts' clocks, and install again.";
    PULL_SECRET_CHANGED "pull-secret-changed",
        "the pull secret differs, as when it is replaced or merged during the install",
        "put the final pull secret in install-config.yaml, leave it alone until the install has finished, and install again.";
    CLOUD_CONFIG_UNSEEN "cloud-config-unseen",
        "only the cluster has a cloud config; the bootstrap render skips it when Infrastructure names none",
        "use a newer installer, or supply the cloud provider ConfigMap and name it in the Infrastructure manifest.";
    CLOUD_CONFIG_TRANSFORMED "cloud-config-transformed",
        "the cluster's cloud config is not the one that the bootstrap render read",
        "leave the cloud provider ConfigMap alone during the install; before 4.6 the cluster also rewrites it, and only a newer release helps.";

    PROXY_UNSEEN "proxy-unseen",
        "the proxy reached the cluster but not the bootstrap render, which reads only the status of the Proxy manifest",
        "set the proxy in install-config.yaml, not in the manifest, and install again.";
    NO_PROXY_METADATA "no-proxy-metadata",
        "only one side has the metadata address in NO_PROXY, a known slip of the installer", NO_PROXY_FIX;
    NO_PROXY_ETCD "no-proxy-etcd",
        "only one side has the etcd names in NO_PROXY, a known slip of the installer", NO_PROXY_FIX;
    NO_PROXY_CATCH_ALL "no-proxy-catch-all",
        "only one side has a catch-all network in NO_PROXY, as when that is the machine network",
        "give machineNetwork the real networks in install-config.yaml and install again.";
    NO_PROXY_AZURE "no-proxy-azure",
        "only one side has Azure's addresses in NO_PROXY, a known slip of the installer", NO_PROXY_FIX;
    NO_PROXY_DEFAULTS "no-proxy-defaults",
        "only one side has a default entry of NO_PROXY, a known slip of the installer", NO_PROXY_FIX;
    NETWORK_EDITED "network-edited",
        "NO_PROXY names other networks, as when one is edited after the manifests were made",
        "set the networks in install-config.yaml, generate the manifests anew, and install again.";
    PROXY_EDITED "proxy-edited",
        "the proxy settings differ, as when the Proxy's spec is edited and its status is not",
        "the bootstrap render reads only the status, so make the change in install-config.yaml and install again.";

    NETWORK_TYPE "network-type",
        "the cluster's network plugin is not the one in the Network manifest",
        "set networking.networkType in install-config.yaml, make cluster-network-02-config.yml and the operator's Network manifest agree, and install again.";
    SERVICE_NETWORK "service-network",
        "the cluster's service networks, and with them its IP family or DNS address, are not the manifest's",
        "set networking.serviceNetwork in install-config.yaml, with both families if you need them, and install again.";
    LOAD_BALANCER "load-balancer",
        "the load balancer type in the cluster's Infrastructure status is not the manifest's",
        "set loadBalancer under your platform in install-config.yaml, and install again.";
    VIRTUAL_ADDRESSES "virtual-addresses",
        "a VIP in the cluster's Infrastructure status is not the manifest's",
        "set apiVIPs and ingressVIPs under your platform in install-config.yaml, and install again.";
    INFRASTRUCTURE_STATUS "infrastructure-status",
        "the cluster's Infrastructure status is not the manifest's", IN_INSTALL_CONFIG;
    IMAGE_MISMATCH "image-mismatch",
        "the bootstrap host and the cluster resolved an image differently",
        "install again with an unmodified release image and its own installer.";

    IMAGE_POLICY "image-policy",
        "the two renders saw different image signature policies, or wrote them in another order", APPLY_AFTER_INSTALL;
    MIRRORS_APPLIED_EARLY "mirrors-applied-early",
        "mirror rules reached the cluster's first render but not the bootstrap render", SHIP_OR_WAIT;
    IMAGE_CONFIG_IGNORED "image-config-ignored",
        "the bootstrap render of this release ignores the Image config", APPLY_AFTER_INSTALL;
    REGISTRIES_CHANGED "registries-changed",
        "the cluster's mirror sets or Image config were not those among the install's manifests",
        "keep one such object to a file, change none until the install has finished, and install again.";

    FEATURE_GATE_IGNORED "feature-gate-ignored",
        "the bootstrap render of this release ignores the FeatureGate manifest", APPLY_AFTER_INSTALL;
    FEATURE_GATES "feature-gates",
        "the feature gates were not the same at bootstrap and in the cluster",
        "set featureSet in install-config.yaml, leave FeatureGate cluster alone until the install has finished, and install again.";
    KUBELET_CONFIG_IGNORED "kubelet-config-ignored",
        "the bootstrap render of this release ignores KubeletConfigs", APPLY_AFTER_INSTALL;
    RUNTIME_CONFIG_IGNORED "runtime-config-ignored",
        "the bootstrap render of this release ignores ContainerRuntimeConfigs", APPLY_AFTER_INSTALL;
    KUBELET_CONFIG_APPLIED_EARLY "kubelet-config-applied-early",
        "a KubeletConfig reached the cluster's first render but not the bootstrap render", SHIP_OR_WAIT;
    RUNTIME_CONFIG_APPLIED_EARLY "runtime-config-applied-early",
        "a ContainerRuntimeConfig reached the cluster's first render but not the bootstrap render", SHIP_OR_WAIT;
    KUBELET_CONFIG_EDITED "kubelet-config-edited",
        "a KubeletConfig was not the same at bootstrap and in the cluster", SAME_ON_BOTH_SIDES;
    RUNTIME_CONFIG_EDITED "runtime-config-edited",
        "a ContainerRuntimeConfig was not the same at bootstrap and in the cluster", SAME_ON_BOTH_SIDES;
    TLS_PROFILE "tls-profile",
        "the API server's TLS profile was not the same at bootstrap and in the cluster",
        "put APIServer cluster among the install's manifests, or change the profile only once the install has finished; then install again.";
    NODE_CONFIG "node-config",
        "the cgroup mode or latency profile was applied on one side only",
        "put Node cluster, with an explicit cgroupMode, among the install's manifests, and install again.";
    PERFORMANCE_PROFILE "performance-profile",
        "a PerformanceProfile or Tuned was rendered only in the cluster",
        "add the pool's manifest and a Node config with an explicit cgroupMode to the install, or apply the profile afterwards.";

    SAME_MEANING "same-meaning",
        "the two renders hold the same text in other bytes, which is enough to change the name",
        "make the input byte for byte the same on both sides, and install again.";
    INPUT_CHANGED "input-changed",
        "an input of the render was not the same at bootstrap and in the cluster",
        "make the install's manifests say what the cluster has, change nothing until the install has finished, and install again.";
}
