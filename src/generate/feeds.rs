//! This file holds the table that says which of the operator's inputs feeds which part of a render.
//!
//! Reports use it to point from a changed file or unit to the object that a user would edit.

use crate::model::kind::ObjectKind;
use crate::model::paths;
use crate::model::target::ConfigTarget;

/// The parts of a render that a row of the table covers. No pattern matches a mere word inside a path.
#[derive(Clone, Copy, Debug)]
pub enum TargetPattern {
    File(&'static str),
    /// The files anywhere below this directory.
    Below(&'static str),
    /// The static pod with this file name, whether it is enabled or disabled.
    StaticPod(&'static str),
    /// The files whose paths begin with this text.
    PathPrefix(&'static str),
    Unit(&'static str),
    User(&'static str),
    /// A field of the MachineConfig's spec.
    Field(&'static str),
}

/// Where the text of a file comes from, if the file holds an input word for word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VerbatimSource {
    /// A field of the ControllerConfig's spec, in base64.
    Encoded(&'static str),
    /// A field of the ControllerConfig's spec, as plain text.
    Plain(&'static str),
    /// The global pull secret, which the ControllerConfig only names.
    PullSecret,
    /// A line for each field of the ControllerConfig's `proxy`.
    Proxy,
}

/// One row of the table: some parts of a render, and the inputs that feed them.
#[derive(Debug)]
pub struct InputFeed {
    pub targets: &'static [TargetPattern],
    /// The kinds that a user would edit, the likeliest first.
    pub kinds: &'static [ObjectKind],
    /// The inputs in words, for a report.
    pub source: &'static str,
    pub verbatim: Option<VerbatimSource>,
}

/// Returns a row for parts that the operator computes from the inputs.
const fn derived_row(
    places: &'static [TargetPattern],
    kinds: &'static [ObjectKind],
    source: &'static str,
) -> InputFeed {
    InputFeed { targets: places, kinds, source, verbatim: None }
}

/// Returns a row for a file that holds an input word for word.
const fn verbatim_row(
    places: &'static [TargetPattern],
    kinds: &'static [ObjectKind],
    source: &'static str,
    verbatim: VerbatimSource,
) -> InputFeed {
    InputFeed { targets: places, kinds, source, verbatim: Some(verbatim) }
}

use TargetPattern::{Below, Field, File, PathPrefix, StaticPod, Unit, User};
use VerbatimSource::{Encoded, Plain};

const CONTROLLER: &[ObjectKind] = &[ObjectKind::ControllerConfig];

/// The table. The first row that matches a target counts.
#[rustfmt::skip]
pub static FEEDS: &[InputFeed] = &[
    verbatim_row(&[File(paths::CLOUD_CA)], &[ObjectKind::ConfigMap], "ca-bundle.pem in the cloud provider ConfigMap", Encoded("cloudProviderCAData")),
    verbatim_row(&[File(paths::TRUST_BUNDLE)], &[ObjectKind::ConfigMap, ObjectKind::Proxy], "ConfigMap user-ca-bundle and the Proxy's trustedCA", Encoded("additionalTrustBundle")),
    verbatim_row(&[File(paths::CLOUD_CONF)], &[ObjectKind::ConfigMap], "the cloud provider ConfigMap", Plain("cloudProviderConfig")),
    verbatim_row(&[File(paths::INTERNAL_PULL_SECRET)], CONTROLLER, "the internal registry's pull secret", Encoded("internalRegistryPullSecret")),
    verbatim_row(&[File(paths::PROXY_ENV)], &[ObjectKind::Proxy], "the status of Proxy cluster", VerbatimSource::Proxy),
    verbatim_row(&[File(paths::KUBELET_CA)], CONTROLLER, "the API server's client CAs", Encoded("kubeAPIServerServingCAData")),
    verbatim_row(&[File(paths::ROOT_CA)], CONTROLLER, "the root CA", Encoded("rootCAData")),
    verbatim_row(&[File(paths::PULL_SECRET)], &[ObjectKind::Secret], "Secret openshift-config/pull-secret", VerbatimSource::PullSecret),
    verbatim_row(&[File("/etc/kubernetes/static-pod-resources/etcd-member/ca.crt")], CONTROLLER, "the etcd CAs", Encoded("etcdCAData")),
    verbatim_row(&[File("/etc/kubernetes/static-pod-resources/etcd-member/metric-ca.crt")], CONTROLLER, "the etcd CAs", Encoded("etcdMetricCAData")),
    derived_row(&[Below("/etc/kubernetes/static-pod-resources/etcd-member")], CONTROLLER, "the etcd CAs"),
    derived_row(&[File(paths::SEARCH_REGISTRIES)], &[ObjectKind::Image], "the search registries of Image cluster"),
    derived_row(&[File(paths::REGISTRIES_CONF)], &[ObjectKind::DigestMirrorSet, ObjectKind::TagMirrorSet, ObjectKind::ContentSourcePolicy, ObjectKind::Image], "the mirror sets and Image cluster"),
    derived_row(&[File(paths::SIGNATURE_POLICY)], &[ObjectKind::Image, ObjectKind::ClusterImagePolicy], "Image cluster and the ClusterImagePolicies"),
    derived_row(&[File(paths::SIGSTORE_REGISTRIES)], &[ObjectKind::ClusterImagePolicy, ObjectKind::ImagePolicy], "the image policies"),
    derived_row(&[Below(paths::NAMESPACE_POLICIES)], &[ObjectKind::ImagePolicy], "the ImagePolicies of that namespace"),
    derived_row(&[File(paths::KUBELET_CONF)], &[ObjectKind::KubeletConfig, ObjectKind::FeatureGate, ObjectKind::NodeConfig, ObjectKind::ApiServer], "KubeletConfigs, FeatureGate cluster, Node cluster and the APIServer's TLS profile"),
    derived_row(&[File("/etc/node-sizing-enabled.env")], &[ObjectKind::KubeletConfig], "a KubeletConfig's reservations"),
    derived_row(&[File("/etc/systemd/system/kubelet.service.d/20-logging.conf")], &[ObjectKind::KubeletConfig], "a KubeletConfig's logLevel"),
    derived_row(&[StaticPod("criometricsproxy.yaml")], &[ObjectKind::ApiServer, ObjectKind::ControllerConfig], "the release's images and the APIServer's TLS profile"),
    derived_row(&[File("/etc/containers/storage.conf")], &[ObjectKind::ContainerRuntimeConfig], "a ContainerRuntimeConfig's overlaySize"),
    derived_row(&[PathPrefix("/etc/crio/crio.conf.d/01-ctrcfg-")], &[ObjectKind::ContainerRuntimeConfig], "a ContainerRuntimeConfig"),
    derived_row(&[File("/etc/crio/crio.conf.d/00-default")], CONTROLLER, "the release's pause image"),
    derived_row(
        &[
            File("/etc/kubernetes/apiserver-url.env"), StaticPod("apiserver-watcher.yaml"),
            StaticPod("keepalived.yaml"), StaticPod("haproxy.yaml"), StaticPod("coredns.yaml"),
            Below("/etc/kubernetes/static-pod-resources/keepalived"), Below("/etc/kubernetes/static-pod-resources/haproxy"),
            Below("/etc/kubernetes/static-pod-resources/coredns"),
            File("/etc/NetworkManager/dispatcher.d/30-resolv-prepender"), File("/usr/local/bin/resolv-prepender.sh"),
            Unit("on-prem-resolv-prepender.service"), Unit("nodeip-configuration.service"),
            Unit("gcp-update-dns.service"), Unit("aws-update-dns.service"), Unit("azure-update-dns.service"),
        ],
        &[ObjectKind::Infrastructure], "the status of Infrastructure cluster",
    ),
    derived_row(&[Unit("mtu-migration.service"), File("/usr/local/bin/mtu-migration.sh")], &[ObjectKind::Network], "the MTU migration in Network cluster"),
    derived_row(&[Unit("ovs-configuration.service"), Unit("openvswitch.service"), Unit("ovsdb-server.service")], &[ObjectKind::Network], "the network type of Network cluster"),
    derived_row(&[Unit("kubelet.service")], &[ObjectKind::Infrastructure, ObjectKind::Network], "the platform, cloud provider and IP family"),
    derived_row(&[User("core")], &[ObjectKind::MachineConfig], "sshKey in install-config.yaml"),
    derived_row(&[Field("osImageURL"), Field("baseOSExtensionsContainerImage")], CONTROLLER, "the release's OS image"),
];

impl TargetPattern {
    fn matches(self, target: &ConfigTarget) -> bool {
        match (self, target) {
            (File(wanted), ConfigTarget::Path(name)) | (Unit(wanted), ConfigTarget::Unit(name)) => wanted == name,
            (User(wanted), ConfigTarget::User(name)) | (Field(wanted), ConfigTarget::Field(name)) => wanted == name,
            (Below(directory), ConfigTarget::Path(path)) => paths::is_below(path, directory),
            (PathPrefix(prefix), ConfigTarget::Path(path)) => path.starts_with(prefix),
            (StaticPod(name), ConfigTarget::Path(path)) => {
                paths::file_name(path) == name
                    && matches!(paths::parent(path), "/etc/kubernetes/manifests" | "/etc/kubernetes/disabled-manifests")
            }
            _ => false,
        }
    }
}

/// Returns the row for `target`. It applies only if one of the operator's configs set that target.
pub fn find_feed(target: &ConfigTarget) -> Option<&'static InputFeed> {
    FEEDS.iter().find(|feed| feed.targets.iter().any(|place| place.matches(target)))
}

/// Returns the path of each file that holds an input word for word, with that input and the file's row.
pub fn verbatim_files() -> impl Iterator<Item = (&'static str, VerbatimSource, &'static InputFeed)> {
    FEEDS.iter().filter_map(|feed| match (feed.targets, feed.verbatim) {
        ([File(path)], Some(verbatim)) => Some((*path, verbatim, feed)),
        _ => None,
    })
}
