//! Which input feeds which part of a render.

use crate::model::kind::Kind;
use crate::model::paths;
use crate::model::target::Target;

/// How a row finds its targets. No row goes by a mere word in a path.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    File(&'static str),
    Below(&'static str),
    /// A static pod, wherever it is parked.
    Pod(&'static str),
    /// The files whose paths begin so.
    Stem(&'static str),
    Unit(&'static str),
    User(&'static str),
    Field(&'static str),
}

/// Where a file's text stands, if the file holds an input word for word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verbatim {
    /// A field of the ControllerConfig's spec, in base64.
    Encoded(&'static str),
    Plain(&'static str),
    /// The ControllerConfig only names the Secret.
    PullSecret,
    /// A line for each field of the ControllerConfig's `proxy`.
    Proxy,
}

#[derive(Debug)]
pub struct Feed {
    pub places: &'static [Place],
    /// The kinds that a user would edit, the likeliest first.
    pub kinds: &'static [Kind],
    /// The same in words.
    pub source: &'static str,
    pub verbatim: Option<Verbatim>,
}

const fn derived(places: &'static [Place], kinds: &'static [Kind], source: &'static str) -> Feed {
    Feed { places, kinds, source, verbatim: None }
}

const fn copied(places: &'static [Place], kinds: &'static [Kind], source: &'static str, verbatim: Verbatim) -> Feed {
    Feed { places, kinds, source, verbatim: Some(verbatim) }
}

use Place::{Below, Field, File, Pod, Stem, Unit, User};
use Verbatim::{Encoded, Plain};

const CONTROLLER: &[Kind] = &[Kind::ControllerConfig];

/// The first row that fits counts.
#[rustfmt::skip]
pub static FEEDS: &[Feed] = &[
    copied(&[File(paths::CLOUD_CA)], &[Kind::ConfigMap], "ca-bundle.pem in the cloud provider ConfigMap", Encoded("cloudProviderCAData")),
    copied(&[File(paths::TRUST_BUNDLE)], &[Kind::ConfigMap, Kind::Proxy], "ConfigMap user-ca-bundle and the Proxy's trustedCA", Encoded("additionalTrustBundle")),
    copied(&[File(paths::CLOUD_CONF)], &[Kind::ConfigMap], "the cloud provider ConfigMap", Plain("cloudProviderConfig")),
    copied(&[File(paths::INTERNAL_PULL_SECRET)], CONTROLLER, "the internal registry's pull secret", Encoded("internalRegistryPullSecret")),
    copied(&[File(paths::PROXY_ENV)], &[Kind::Proxy], "the status of Proxy cluster", Verbatim::Proxy),
    copied(&[File(paths::KUBELET_CA)], CONTROLLER, "the API server's client CAs", Encoded("kubeAPIServerServingCAData")),
    copied(&[File(paths::ROOT_CA)], CONTROLLER, "the root CA", Encoded("rootCAData")),
    copied(&[File(paths::PULL_SECRET)], &[Kind::Secret], "Secret openshift-config/pull-secret", Verbatim::PullSecret),
    copied(&[File("/etc/kubernetes/static-pod-resources/etcd-member/ca.crt")], CONTROLLER, "the etcd CAs", Encoded("etcdCAData")),
    copied(&[File("/etc/kubernetes/static-pod-resources/etcd-member/metric-ca.crt")], CONTROLLER, "the etcd CAs", Encoded("etcdMetricCAData")),
    derived(&[Below("/etc/kubernetes/static-pod-resources/etcd-member")], CONTROLLER, "the etcd CAs"),
    derived(&[File(paths::SEARCH_REGISTRIES)], &[Kind::Image], "the search registries of Image cluster"),
    derived(&[File(paths::REGISTRIES_CONF)], &[Kind::DigestMirrorSet, Kind::TagMirrorSet, Kind::ContentSourcePolicy, Kind::Image], "the mirror sets and Image cluster"),
    derived(&[File(paths::SIGNATURE_POLICY)], &[Kind::Image, Kind::ClusterImagePolicy], "Image cluster and the ClusterImagePolicies"),
    derived(&[File("/etc/containers/registries.d/sigstore-registries.yaml")], &[Kind::ClusterImagePolicy, Kind::ImagePolicy], "the image policies"),
    derived(&[Below("/etc/crio/policies")], &[Kind::ImagePolicy], "the ImagePolicies of that namespace"),
    derived(&[File(paths::KUBELET_CONF)], &[Kind::KubeletConfig, Kind::FeatureGate, Kind::NodeConfig, Kind::ApiServer], "KubeletConfigs, FeatureGate cluster, Node cluster and the APIServer's TLS profile"),
    derived(&[File("/etc/node-sizing-enabled.env")], &[Kind::KubeletConfig], "a KubeletConfig's reservations"),
    derived(&[File("/etc/systemd/system/kubelet.service.d/20-logging.conf")], &[Kind::KubeletConfig], "a KubeletConfig's logLevel"),
    derived(&[Pod("criometricsproxy.yaml")], &[Kind::ApiServer, Kind::ControllerConfig], "the release's images and the APIServer's TLS profile"),
    derived(&[File("/etc/containers/storage.conf")], &[Kind::ContainerRuntimeConfig], "a ContainerRuntimeConfig's overlaySize"),
    derived(&[Stem("/etc/crio/crio.conf.d/01-ctrcfg-")], &[Kind::ContainerRuntimeConfig], "a ContainerRuntimeConfig"),
    derived(&[File("/etc/crio/crio.conf.d/00-default")], CONTROLLER, "the release's pause image"),
    derived(
        &[
            File("/etc/kubernetes/apiserver-url.env"), Pod("apiserver-watcher.yaml"),
            Pod("keepalived.yaml"), Pod("haproxy.yaml"), Pod("coredns.yaml"),
            Below("/etc/kubernetes/static-pod-resources/keepalived"), Below("/etc/kubernetes/static-pod-resources/haproxy"),
            Below("/etc/kubernetes/static-pod-resources/coredns"),
            File("/etc/NetworkManager/dispatcher.d/30-resolv-prepender"), File("/usr/local/bin/resolv-prepender.sh"),
            Unit("on-prem-resolv-prepender.service"), Unit("nodeip-configuration.service"),
            Unit("gcp-update-dns.service"), Unit("aws-update-dns.service"), Unit("azure-update-dns.service"),
        ],
        &[Kind::Infrastructure], "the status of Infrastructure cluster",
    ),
    derived(&[Unit("mtu-migration.service"), File("/usr/local/bin/mtu-migration.sh")], &[Kind::Network], "the MTU migration in Network cluster"),
    derived(&[Unit("ovs-configuration.service"), Unit("openvswitch.service"), Unit("ovsdb-server.service")], &[Kind::Network], "the network type of Network cluster"),
    derived(&[Unit("kubelet.service")], &[Kind::Infrastructure, Kind::Network], "the platform, cloud provider and IP family"),
    derived(&[User("core")], &[Kind::MachineConfig], "sshKey in install-config.yaml"),
    derived(&[Field("osImageURL"), Field("baseOSExtensionsContainerImage")], CONTROLLER, "the release's OS image"),
];

impl Place {
    fn holds(self, target: &Target) -> bool {
        match (self, target) {
            (File(own), Target::Path(name)) | (Unit(own), Target::Unit(name)) => own == name,
            (User(own), Target::User(name)) | (Field(own), Target::Field(name)) => own == name,
            (Below(directory), Target::Path(path)) => paths::is_below(path, directory),
            (Stem(stem), Target::Path(path)) => path.starts_with(stem),
            (Pod(name), Target::Path(path)) => {
                paths::file_name(path) == name
                    && matches!(paths::parent(path), "/etc/kubernetes/manifests" | "/etc/kubernetes/disabled-manifests")
            }
            _ => false,
        }
    }
}

/// What feeds `target`, provided that one of the operator's configs set it.
pub fn of(target: &Target) -> Option<&'static Feed> {
    FEEDS.iter().find(|feed| feed.places.iter().any(|place| place.holds(target)))
}

/// The files that hold an input word for word, with their rows.
pub fn verbatim_files() -> impl Iterator<Item = (&'static str, Verbatim, &'static Feed)> {
    FEEDS.iter().filter_map(|feed| match (feed.places, feed.verbatim) {
        ([File(path)], Some(verbatim)) => Some((*path, verbatim, feed)),
        _ => None,
    })
}
