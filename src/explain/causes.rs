//! The known causes of a bootstrap mismatch, as data: the signs of each, and its fix.
//!
//! A hash proves what differed, not how that came about, so a headline states the first and only suggests the second.
//! A change takes the first cause all of whose signs it shows, so the particular stand before the general.

use crate::diff::change::{Op, Subject};
use crate::model::paths;
use crate::model::release::Feature;

#[derive(Clone, Copy, Debug)]
pub enum Sign {
    /// The name of one of the change's targets holds one of these.
    Target(&'static [&'static str]),
    /// A detail's key or value holds one of these.
    Mentions(&'static [&'static str]),
    /// The name of the source config holds one of these.
    Source(&'static [&'static str]),
    Has(Op, Subject),
    Lacks(Op, Subject),
    Proxy,
    EmptyAtBootstrap,
    OrderOnly,
    SameMeaning,
    /// The source is a user's, and the bootstrap render has nothing of it.
    UsersSourceOnlyInCluster,
    /// Only the bootstrap render has it.
    OnlyAtBootstrap,
    /// The install has the source, but not as the first document of its file.
    LaterDocument,
    /// The install has two objects of the source's name.
    DefinedTwice,
    /// The API server's pruning accounts for it.
    Pruned,
    RepeatedArgument,
    /// The two renders name different builds of the controller.
    OtherController,
    In(Feature),
    NotIn(Feature),
}

#[derive(Debug)]
pub struct Cause {
    pub id: &'static str,
    pub signs: &'static [Sign],
    pub headline: &'static str,
    pub fix: &'static str,
    /// When this holds, every other change is a consequence.
    pub explains_all: bool,
}

const fn cause(id: &'static str, signs: &'static [Sign], headline: &'static str, fix: &'static str) -> Cause {
    Cause { id, signs, headline, fix, explains_all: false }
}

const fn sweeping(cause: Cause) -> Cause {
    Cause { explains_all: true, ..cause }
}

use Sign::*;

const CLOUD_CA: Sign = Target(&[paths::CLOUD_CA]);
const TRUST_BUNDLE: Sign = Target(&[paths::TRUST_BUNDLE]);
const KUBELET_CONF: Sign = Target(&[paths::KUBELET_CONF]);
const KUBELET_SOURCE: Sign = Source(&["99-master-generated-kubelet", "99-arbiter-generated-kubelet"]);
const KUBELET_FILES: Sign = Target(&[paths::KUBELET_CONF, "/node-sizing-enabled.env", "/20-logging.conf"]);
const RUNTIME_FILES: Sign = Target(&["/01-ctrcfg-", "/etc/containers/storage.conf", "/etc/crio/crio.conf"]);
const IMAGES: Sign = Target(&["osImageURL", "baseOSExtensionsContainerImage"]);

const NO_PROXY_FIX: &str = "list the entry under proxy.noProxy in install-config.yaml, so that both sides have it, and install again; or use a newer release.";
const NEWER_RELEASE: &str = "install again with a release that has the correction; no manifest causes this.";
const DAY_2: &str = "take the manifest out of the install, and apply it once the install has finished.";
const SHIP_OR_WAIT: &str = "put that object among the install's manifests, or apply it only once the install has finished; then install again.";

#[rustfmt::skip]
pub static CAUSES: &[Cause] = &[
    sweeping(cause("other-attempt", &[Target(&[paths::ROOT_CA]), Has(Op::Added, Subject::Certificate), Has(Op::Removed, Subject::Certificate)],
        "the root CAs differ, so the masters booted from the Ignition of another install attempt",
        "remove old bootstrap hosts and PXE content, generate the assets in an empty directory, and install again.")),
    sweeping(cause("other-release", &[IMAGES, OtherController],
        "the masters booted from the Ignition of another release",
        "remove old bootstrap hosts and PXE content, and install again with one installer and one release image.")),

    cause("second-document", &[LaterDocument],
        "a manifest holds several documents; the bootstrap render read them all, and the cluster got only the first",
        "put each object in a file of its own and install again. `mclens check` finds this before the install."),
    cause("defined-twice", &[DefinedTwice],
        "two manifests define one object; the bootstrap render merged both, and the cluster created only the first",
        "give each object a name of its own and install again. `mclens check` finds this before the install."),
    cause("pruned-key", &[Pruned],
        "the API server dropped a key of a MachineConfig that the bootstrap render kept",
        "remove that key from the manifest and install again. `mclens check` finds this before the install."),
    cause("generated-name-order", &[OrderOnly, In(Feature::UID_IN_GENERATED_NAMES)],
        "the same entries merged in another order; generated names hold the pool's UID only in the cluster",
        "rename your 99-master-… configs to 98-master-…, out of reach of the UID, and install again."),
    cause("merge-order", &[OrderOnly],
        "the same entries merged in another order",
        "check that every MachineConfig has the same name and role in the install's manifests and in the cluster."),
    cause("early-config", &[UsersSourceOnlyInCluster],
        "a MachineConfig reached the cluster's first render but not the bootstrap render",
        SHIP_OR_WAIT),

    cause("cloud-ca-missing", &[CLOUD_CA, EmptyAtBootstrap],
        "the cloud CA reached the cluster but not the bootstrap render",
        "add the certificate to bootstrap.ign as /opt/openshift/tls/cloud-ca-cert.pem and install again."),
    cause("cloud-ca-unequal", &[CLOUD_CA],
        "the cloud CA in bootstrap.ign is not the one in the cloud provider ConfigMap",
        "use the very same file for tls/cloud-ca-cert.pem and for ca-bundle.pem, and install again."),
    cause("trust-bundle-unseen", &[TRUST_BUNDLE, EmptyAtBootstrap],
        "the trust bundle reached the cluster but not the bootstrap render, which reads one fixed file",
        "put the certificates in additionalTrustBundle in install-config.yaml and install again."),
    cause("trust-bundle-extended", &[TRUST_BUNDLE, Has(Op::Added, Subject::Certificate), Lacks(Op::Removed, Subject::Certificate)],
        "the cluster's trust bundle has more certificates, as when the Proxy's trustedCA names a second ConfigMap",
        "put every CA in additionalTrustBundle, leave trustedCA at user-ca-bundle, and install again."),
    cause("trust-bundle-changed", &[TRUST_BUNDLE],
        "the trust bundle was not the same at bootstrap and in the cluster",
        "put the final bundle in additionalTrustBundle, leave it alone until the install has finished, and install again."),
    cause("kubelet-ca-rotated", &[Target(&[paths::KUBELET_CA])],
        "the kubelet's client CAs differ, as when a signer is rotated before the cluster's first render",
        "generate the assets anew in an empty directory, check the hosts' clocks, and install again."),
    cause("release-registry-certificate", &[Source(&["internalreleaseimage"])],
        "the internal release registry's certificate was issued again during the install", NEWER_RELEASE),

    cause("proxy-unseen", &[Proxy, Has(Op::Added, Subject::ProxySetting), Lacks(Op::Changed, Subject::ProxySetting)],
        "the proxy reached the cluster but not the bootstrap render, which reads only the status of the Proxy manifest",
        "set the proxy in install-config.yaml, not in the manifest, and install again."),
    cause("no-proxy-metadata", &[Proxy, Mentions(&["169.254.169.254"])],
        "only one side has the metadata address in NO_PROXY, a known slip of the installer", NO_PROXY_FIX),
    cause("no-proxy-etcd", &[Proxy, Mentions(&["etcd-0.", "etcd-1.", "etcd-2."])],
        "only one side has the etcd names in NO_PROXY, a known slip of the installer", NO_PROXY_FIX),
    cause("no-proxy-catch-all", &[Proxy, Mentions(&["0.0.0.0/0"])],
        "a catch-all machine network was copied into NO_PROXY on one side only",
        "give machineNetwork the real networks in install-config.yaml and install again."),
    cause("no-proxy-azure", &[Proxy, Mentions(&["168.63.129.16"])],
        "only one side has Azure's addresses in NO_PROXY, a known slip of the installer", NO_PROXY_FIX),
    cause("no-proxy-defaults", &[Proxy, Mentions(&[".svc", ".cluster.local"])],
        "only one side has a default entry of NO_PROXY, a known slip of the installer", NO_PROXY_FIX),
    cause("network-edited", &[Has(Op::Added, Subject::NoProxyEntry), Has(Op::Removed, Subject::NoProxyEntry), Mentions(&["/"])],
        "NO_PROXY names other networks, as when one is edited after the manifests were made",
        "set the networks in install-config.yaml, generate the manifests anew, and install again."),
    cause("proxy-edited", &[Proxy],
        "the proxy settings differ, as when the Proxy's spec is edited and its status is not",
        "the bootstrap render reads only the status, so make the change in install-config.yaml and install again."),

    cause("cloud-config-unseen", &[Target(&[paths::CLOUD_CONF]), EmptyAtBootstrap],
        "only the cluster has a cloud config; the bootstrap render skips it when Infrastructure names none",
        "use a newer installer, or supply the cloud provider ConfigMap and name it in the Infrastructure manifest."),
    cause("cloud-config-transformed", &[Target(&[paths::CLOUD_CONF])],
        "the cluster's cloud config is not the one that the bootstrap render read",
        "leave the cloud provider ConfigMap alone during the install; before 4.6 the cluster also rewrites it, and only a newer release helps."),
    cause("vsphere-storage", &[Target(&["kubelet.service"]), Mentions(&["VSPHERE_MIGRATION", "--cloud-provider"])],
        "the two renders chose different cloud providers for the kubelet, from the Storage or FeatureGate object",
        "put that object among the install's manifests, or use a newer release."),
    cause("network-type", &[Target(&["ovs-configuration", "openvswitch", "ovsdb-server", "mtu-migration"])],
        "the network type or IP family differs between the two Network manifests",
        "make cluster-network-02-config.yml and the operator's Network manifest agree, and install again."),
    cause("infrastructure-status", &[Target(&["keepalived", "haproxy", "coredns", "resolv-prepender", "nodeip-configuration", "apiserver-url", "apiserver-watcher"])],
        "the cluster's Infrastructure status (VIPs, load balancer, API address or topology) is not the manifest's",
        "set these in install-config.yaml and not in the manifests, and install again."),

    cause("image-policy", &[Target(&[paths::SIGNATURE_POLICY]), Mentions(&["sigstoreSigned"])],
        "an image signature policy reached the cluster but not the bootstrap render", SHIP_OR_WAIT),
    cause("image-policy-files", &[Target(&["/sigstore-registries.yaml", "/etc/crio/policies/"])],
        "the two renders saw different image signature policies, or wrote them in another order", DAY_2),
    cause("mirrors-applied-early", &[Target(&[paths::REGISTRIES_CONF]), Has(Op::Added, Subject::Mirror)],
        "mirror rules reached the cluster's first render but not the bootstrap render",
        SHIP_OR_WAIT),
    cause("image-config-ignored", &[Target(&[paths::REGISTRIES_CONF, paths::SIGNATURE_POLICY]), Lacks(Op::Removed, Subject::Mirror), NotIn(Feature::BOOTSTRAP_READS_IMAGE)],
        "the bootstrap render of this release ignores the Image config", DAY_2),
    cause("registries-changed", &[Target(&[paths::REGISTRIES_CONF, paths::SIGNATURE_POLICY])],
        "the cluster's mirror sets or Image config were not those among the install's manifests",
        "keep one such object to a file, change none until the install has finished, and install again."),

    cause("dual-stack-gate", &[KUBELET_CONF, Mentions(&["IPv6DualStack"])],
        "the bootstrap render turned the dual-stack feature gate on by itself",
        "add a FeatureGate manifest with IPv6DualStackNoUpgrade, and install again."),
    cause("feature-gate-ignored", &[KUBELET_CONF, Mentions(&["featureGates"]), NotIn(Feature::BOOTSTRAP_READS_FEATURE_GATE)],
        "the bootstrap render of this release ignores the FeatureGate manifest", DAY_2),
    cause("kubelet-config-ignored", &[KUBELET_FILES, NotIn(Feature::BOOTSTRAP_READS_KUBELET_AND_RUNTIME_CONFIG)],
        "the bootstrap render of this release ignores KubeletConfigs", DAY_2),
    cause("runtime-config-ignored", &[RUNTIME_FILES, Source(&["containerruntime"]), NotIn(Feature::BOOTSTRAP_READS_KUBELET_AND_RUNTIME_CONFIG)],
        "the bootstrap render of this release ignores ContainerRuntimeConfigs", DAY_2),
    cause("generated-numbering", &[Source(&["generated-kubelet-", "generated-containerruntime-"])],
        "a second KubeletConfig or ContainerRuntimeConfig for the pool took over the file",
        "keep one object of each kind for each pool during the install, and install again."),
    cause("tls-profile", &[KUBELET_CONF, Mentions(&["tlsCipherSuites", "tlsMinVersion"]), In(Feature::TLS_PROFILE_ONLY_IN_CLUSTER)],
        "only the cluster passes the API server's TLS profile on to a KubeletConfig",
        "repeat the tlsSecurityProfile in the KubeletConfig and install again."),
    cause("performance-profile", &[Source(&["50-performance-", "50-nto-"])],
        "a PerformanceProfile was rendered only in the cluster",
        "add the pool's manifest and a Node config with an explicit cgroupMode to the install, or apply the profile afterwards."),
    cause("kubelet-config-applied-early", &[KUBELET_SOURCE],
        "a KubeletConfig reached the cluster's first render but not the bootstrap render", SHIP_OR_WAIT),
    cause("runtime-config-applied-early", &[Source(&["containerruntime"])],
        "a ContainerRuntimeConfig reached the cluster's first render but not the bootstrap render", SHIP_OR_WAIT),
    cause("repeated-arguments", &[RepeatedArgument],
        "the same kernel arguments are repeated differently on the two sides",
        "give each kernel argument in one MachineConfig only, and install again."),
    cause("node-config", &[Source(&["97-", "98-"]), Target(&[paths::KUBELET_CONF, "kernelArguments"])],
        "the cgroup mode, latency profile or feature gates were applied on one side only",
        "put Node cluster, with an explicit cgroupMode, and FeatureGate cluster among the install's manifests, and install again."),
    cause("credential-provider", &[Source(&["credentialproviderconfig"])],
        "the bootstrap render ignores CRIOCredentialProviderConfig", DAY_2),
    cause("pull-secret-changed", &[Target(&[paths::PULL_SECRET])],
        "the pull secret differs, as when it is replaced or merged during the install",
        "put the final pull secret in install-config.yaml, leave it alone until the install has finished, and install again."),

    cause("ssh-keys-changed", &[Target(&["passwd.users.core"])],
        "the SSH keys differ, as when they are changed during the install",
        "put every key in sshKey in install-config.yaml, or add keys after the install; then install again."),
    cause("image-mismatch", &[IMAGES],
        "the bootstrap host and the cluster resolved an image differently",
        "install again with an unmodified release image and its own installer."),
    cause("config-only-at-bootstrap", &[OnlyAtBootstrap],
        "the bootstrap render had something that the cluster's first render lacked",
        "run `mclens check` on the install's manifests: a second document in a file, or a repeated name, never reaches the cluster."),
    cause("same-meaning", &[SameMeaning],
        "the two renders mean the same and differ in bytes, which is enough to change the name",
        "make the input byte for byte the same on both sides, and install again."),
    cause("input-changed", &[],
        "an input of the render was not the same at bootstrap and in the cluster",
        "make the install's manifests say what the cluster has, change nothing until the install has finished, and install again."),
];
