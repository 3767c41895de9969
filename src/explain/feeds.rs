//! Which cluster object feeds which part of a render.

use crate::diff::change::{Change, Op, Subject};
use crate::model::kind::Kind;
use crate::model::mirrors::MirrorRule;
use crate::model::object::{Object, Objects};
use crate::model::paths;
use crate::model::words::listed;

/// A file whose text is copied from a cluster object, and that object.
const COPIED: [(&str, &str); 8] = [
    (paths::CLOUD_CA, "ca-bundle.pem in the cloud provider ConfigMap"),
    (paths::TRUST_BUNDLE, "ConfigMap user-ca-bundle and the Proxy's trustedCA"),
    (paths::KUBELET_CA, "the API server's client CAs"),
    (paths::ROOT_CA, "the root CA"),
    (paths::PULL_SECRET, "Secret openshift-config/pull-secret"),
    (paths::INTERNAL_PULL_SECRET, "the internal registry's pull secret"),
    (paths::CLOUD_CONF, "the cloud provider ConfigMap"),
    (paths::PROXY_ENV, PROXY),
];

const PROXY: &str = "the status of Proxy cluster";
const INFRASTRUCTURE: &str = "the status of Infrastructure cluster";

/// A part of a target's name, and what feeds such a target. The first that fits counts.
const DERIVED: [(&str, &str); 29] = [
    ("/etcd-member/", "the etcd CAs"),
    (paths::SEARCH_REGISTRIES, "the search registries of Image cluster"),
    (paths::REGISTRIES_CONF, "the mirror sets and Image cluster"),
    (paths::SIGNATURE_POLICY, "Image cluster and the ClusterImagePolicies"),
    ("/sigstore-registries.yaml", "the image policies"),
    ("/etc/crio/policies/", "the ImagePolicies of that namespace"),
    (paths::KUBELET_CONF, "KubeletConfigs, FeatureGate cluster, Node cluster and the APIServer's TLS profile"),
    ("/etc/node-sizing-enabled.env", "a KubeletConfig's reservations"),
    ("/20-logging.conf", "a KubeletConfig's logLevel"),
    ("/criometricsproxy.yaml", "the release's images and the APIServer's TLS profile"),
    ("/etc/containers/storage.conf", "a ContainerRuntimeConfig's overlaySize"),
    ("/01-ctrcfg-", "a ContainerRuntimeConfig"),
    ("/etc/crio/crio.conf.d/00-default", "the release's pause image"),
    ("/apiserver-url.env", INFRASTRUCTURE),
    ("/apiserver-watcher.yaml", INFRASTRUCTURE),
    ("keepalived", INFRASTRUCTURE),
    ("haproxy", INFRASTRUCTURE),
    ("coredns", INFRASTRUCTURE),
    ("resolv-prepender", INFRASTRUCTURE),
    ("nodeip-configuration", INFRASTRUCTURE),
    ("-update-dns.service", INFRASTRUCTURE),
    ("mtu-migration", "the MTU migration in Network cluster"),
    ("ovs-configuration", "the network type of Network cluster"),
    ("openvswitch.service", "the network type of Network cluster"),
    ("ovsdb-server.service", "the network type of Network cluster"),
    ("kubelet.service", "the platform, cloud provider and IP family"),
    ("passwd.users.core", "sshKey in install-config.yaml"),
    ("osImageURL", "the release's OS image"),
    ("baseOSExtensionsContainerImage", "the release's OS image"),
];

pub fn is_copied_from_cluster(path: &str) -> bool {
    COPIED.iter().any(|(own, _)| *own == path)
}

/// `source` is the config that set the change. What a user wrote is fed by nothing.
pub fn feed_of(change: &Change, source: Option<&Object>, cluster: &[Object]) -> Option<String> {
    let target = change.target.to_string();
    if source.is_some_and(|source| !source.is_operator_made() && !source.name().ends_with("-ssh")) {
        return None;
    }
    let general = match COPIED.iter().find(|(path, _)| *path == target) {
        _ if change.is_proxy() => Some(PROXY),
        Some((_, feed)) => Some(*feed),
        None => DERIVED.iter().find(|(part, _)| target.contains(part)).map(|(_, feed)| *feed),
    };
    let particular = if target == paths::REGISTRIES_CONF {
        mirror_sets(change, cluster)
    } else {
        source.and_then(|source| owner(source, cluster))
    };
    particular.or(general.map(str::to_owned))
}

fn with_time(object: &Object) -> String {
    object
        .created()
        .map_or_else(|| object.title(), |time| format!("{} (created {})", object.title(), time.strftime("%F %T")))
}

/// The mirror sets that name a registry or mirror which the cluster added.
fn mirror_sets(change: &Change, cluster: &[Object]) -> Option<String> {
    let first_word = |text: &'_ str| text.split(' ').next().unwrap_or_default().to_owned();
    let (mut scope, mut added) = (String::new(), Vec::new());
    for detail in &change.details {
        match (detail.subject, detail.op, &detail.new) {
            (Subject::Registry, ..) => scope = first_word(&detail.key),
            (Subject::Mirror, Op::Added, Some(mirror)) => added.push((scope.clone(), first_word(mirror))),
            _ => {}
        }
    }
    let adds = |rule: MirrorRule<'_>| {
        added.iter().any(|(scope, mirror)| rule.source == scope && rule.mirrors.contains(&mirror.as_str()))
    };
    let sets: Vec<String> =
        cluster.iter().filter(|object| MirrorRule::all_of(object).any(adds)).map(with_time).collect();
    (!sets.is_empty()).then(|| listed(sets, 2))
}

/// The object that a generated config was made from.
fn owner(source: &Object, cluster: &[Object]) -> Option<String> {
    let is_users = |kind: &str| matches!(kind, "KubeletConfig" | "ContainerRuntimeConfig" | "PerformanceProfile");
    let reference = source
        .tree
        .at("metadata.ownerReferences")
        .items()
        .iter()
        .find(|owner| is_users(owner.get("kind").text()) && !owner.get("name").is_zero());
    if let Some((kind, name)) = reference.map(|owner| (owner.get("kind").text(), owner.get("name").text())) {
        let object = cluster.iter().find(|object| object.kind_name() == kind && object.name() == name);
        return Some(object.map_or_else(|| format!("{kind} {name}"), with_time));
    }
    let kinds = [("-kubelet", Kind::KubeletConfig), ("-containerruntime", Kind::ContainerRuntimeConfig)];
    let (_, kind) =
        kinds.into_iter().find(|(part, _)| source.name().starts_with("99-") && source.name().contains(part))?;
    let candidates: Vec<String> =
        cluster.of_kind(kind).filter(|object| object.predates(source)).map(with_time).collect();
    (!candidates.is_empty()).then(|| listed(candidates, 2))
}
