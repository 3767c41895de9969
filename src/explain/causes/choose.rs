//! Which of the known causes a fault is. The particular stand before the general.

use super::case::{Case, Fault, Presence};
use super::certain::proxy_of;
use super::story::{self, Story};
use crate::content::proxy::no_proxy_hosts;
use crate::explain::input::Input;
use crate::explain::parts::{Difference, Part, Parts};
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::release::ReleaseFeature;
use crate::model::tree::JsonTree;
use crate::model::{names, paths};
use crate::render::prune;

pub fn story(case: &Case<'_>, fault: &Fault) -> &'static Story {
    if is_pruned(case, fault) {
        return story::PRUNED_KEY;
    }
    match &fault.input {
        Some(input) => of_manifests(case, input).unwrap_or_else(|| of_input(case, fault, input)),
        None => of_differences(case, &fault.differences),
    }
}

/// Whether the API server's pruning makes the lost render's parts the cluster's.
fn is_pruned(case: &Case<'_>, fault: &Fault) -> bool {
    let mut pruned = case.lost.clone();
    if prune::prune(&mut pruned, case.release).is_empty() {
        return false;
    }
    let pruned = Parts::of(&pruned);
    fault.differences.iter().all(|difference| pruned.get(&difference.part) == difference.cluster)
}

fn of_manifests(case: &Case<'_>, input: &Input) -> Option<&'static Story> {
    let versions: Vec<&KubeObject> =
        case.manifests.iter().filter(|manifest| Input::of(manifest).is_same_object(input)).collect();
    let is_later_document =
        |own: &KubeObject| case.manifests.iter().any(|other| other.file == own.file && other.tree.line < own.tree.line);
    match versions[..] {
        [only] if is_later_document(only) && case.cluster.find_named(only.kind, only.name()).is_none() => {
            Some(story::SECOND_DOCUMENT)
        }
        [first, .., last] if first.spec() != last.spec() => Some(story::DEFINED_TWICE),
        _ => None,
    }
}

fn of_input(case: &Case<'_>, fault: &Fault, input: &Input) -> &'static Story {
    let ignores = |feature| !case.release.has(feature);
    let ignores_node_settings = ignores(ReleaseFeature::BOOTSTRAP_READS_KUBELET_AND_RUNTIME_CONFIG);
    let is_early = fault.presence == Presence::OnlyInCluster;
    let field = input.field.as_ref().map_or("", |field| field.last());
    let is_about = |key: &str| {
        field == key || input.field.iter().flat_map(|field| field.ancestors()).any(|route| route.last() == key)
    };
    let is_key = |difference: &Difference| matches!(difference.part, Part::SshKey { .. });
    match input.kind {
        ObjectKind::MachineConfig if fault.differences.iter().all(is_key) && !is_early => story::SSH_KEYS_CHANGED,
        _ if fault.presence == Presence::OnlyAtBootstrap => story::ONLY_AT_BOOTSTRAP,
        ObjectKind::MachineConfig if is_early => story::EARLY_CONFIG,
        ObjectKind::MachineConfig => story::CONFIG_EDITED,
        ObjectKind::Proxy if input.is_within("status") => of_proxy(fault),
        ObjectKind::Network if is_about("serviceNetwork") => story::SERVICE_NETWORK,
        ObjectKind::Network if !is_about("migration") => story::NETWORK_TYPE,
        ObjectKind::Infrastructure if is_about("loadBalancer") => story::LOAD_BALANCER,
        ObjectKind::Infrastructure if matches!(field, "ingressIPs" | "apiServerInternalIPs") => {
            story::VIRTUAL_ADDRESSES
        }
        ObjectKind::Infrastructure => story::INFRASTRUCTURE_STATUS,
        ObjectKind::ApiServer => story::TLS_PROFILE,
        ObjectKind::NodeConfig => story::NODE_CONFIG,
        ObjectKind::FeatureGate if ignores(ReleaseFeature::BOOTSTRAP_READS_FEATURE_GATE) => story::FEATURE_GATE_IGNORED,
        ObjectKind::FeatureGate => story::FEATURE_GATES,
        ObjectKind::KubeletConfig if ignores_node_settings => story::KUBELET_CONFIG_IGNORED,
        ObjectKind::KubeletConfig if is_early => story::KUBELET_CONFIG_APPLIED_EARLY,
        ObjectKind::KubeletConfig => story::KUBELET_CONFIG_EDITED,
        ObjectKind::ContainerRuntimeConfig if ignores_node_settings => story::RUNTIME_CONFIG_IGNORED,
        ObjectKind::ContainerRuntimeConfig if is_early => story::RUNTIME_CONFIG_APPLIED_EARLY,
        ObjectKind::ContainerRuntimeConfig => story::RUNTIME_CONFIG_EDITED,
        ObjectKind::PerformanceProfile | ObjectKind::Tuned => story::PERFORMANCE_PROFILE,
        ObjectKind::ClusterImagePolicy | ObjectKind::ImagePolicy => story::IMAGE_POLICY,
        ObjectKind::Image if ignores(ReleaseFeature::BOOTSTRAP_READS_IMAGE) => story::IMAGE_CONFIG_IGNORED,
        kind if kind.is_mirror_set() && (is_early || only_adds(fault.at(paths::REGISTRIES_CONF))) => {
            story::MIRRORS_APPLIED_EARLY
        }
        kind if kind.feeds_registries() => story::REGISTRIES_CHANGED,
        kind => of_copied_file(fault).unwrap_or(match kind {
            ObjectKind::ControllerConfig if input.field.is_none() || is_about("images") || field.ends_with("Image") => {
                story::IMAGE_MISMATCH
            }
            _ => story::INPUT_CHANGED,
        }),
    }
}

fn only_adds(difference: Option<&Difference>) -> bool {
    difference.is_some_and(|difference| difference.own_words()[0].is_empty())
}

fn of_copied_file(fault: &Fault) -> Option<&'static Story> {
    fault.differences.iter().find_map(|difference| {
        let Part::Path(path) = &difference.part else { return None };
        let [lost, cluster] = difference.texts();
        let is_unseen = lost.trim().is_empty();
        Some(match path.as_str() {
            paths::ROOT_CA if !cluster.contains(lost.trim()) => story::OTHER_ATTEMPT,
            paths::CLOUD_CA if is_unseen => story::CLOUD_CA_MISSING,
            paths::CLOUD_CA => story::CLOUD_CA_UNEQUAL,
            paths::TRUST_BUNDLE if is_unseen => story::TRUST_BUNDLE_UNSEEN,
            paths::TRUST_BUNDLE if only_adds(Some(difference)) && lost.trim() != cluster.trim() => {
                story::TRUST_BUNDLE_EXTENDED
            }
            paths::TRUST_BUNDLE => story::TRUST_BUNDLE_CHANGED,
            paths::KUBELET_CA => story::KUBELET_CA_ROTATED,
            paths::PULL_SECRET => story::PULL_SECRET_CHANGED,
            paths::CLOUD_CONF if is_unseen => story::CLOUD_CONFIG_UNSEEN,
            paths::CLOUD_CONF => story::CLOUD_CONFIG_TRANSFORMED,
            _ => return None,
        })
    })
}

/// A known slip is named only if it is all that differs.
fn of_proxy(fault: &Fault) -> &'static Story {
    let texts =
        fault.differences.iter().map(Difference::texts).find(|[lost, cluster]| proxy_of(lost) != proxy_of(cluster));
    let [lost, cluster] = texts.unwrap_or_default();
    let (lost, cluster) = (proxy_of(&lost), proxy_of(&cluster));
    let only = |own, other| {
        no_proxy_hosts(own).filter(|host| !no_proxy_hosts(other).any(|theirs| theirs == *host)).collect::<Vec<&str>>()
    };
    let (removed, added) = (only(lost[2], cluster[2]), only(cluster[2], lost[2]));
    let all = |test: fn(&str) -> bool| removed.iter().chain(&added).all(|host| test(host));
    match () {
        () if lost == [""; 3] => story::PROXY_UNSEEN,
        () if lost[..2] != cluster[..2] || removed.is_empty() && added.is_empty() => story::PROXY_EDITED,
        () if all(|host| host == "169.254.169.254") => story::NO_PROXY_METADATA,
        () if all(|host| ["etcd-0.", "etcd-1.", "etcd-2."].iter().any(|name| host.starts_with(name))) => {
            story::NO_PROXY_ETCD
        }
        () if all(|host| host == "0.0.0.0/0") => story::NO_PROXY_CATCH_ALL,
        () if removed.contains(&"168.63.129.16") || added.contains(&"168.63.129.16") => story::NO_PROXY_AZURE,
        () if all(|host| matches!(host, ".svc" | ".cluster.local")) => story::NO_PROXY_DEFAULTS,
        () if all(|host| host.contains('/')) && !removed.is_empty() && !added.is_empty() => story::NETWORK_EDITED,
        () => story::PROXY_EDITED,
    }
}

fn of_differences(case: &Case<'_>, differences: &[Difference]) -> &'static Story {
    let mut real = differences.iter().filter(|difference| !matches!(difference.part, Part::Order(_))).peekable();
    if real.peek().is_none() {
        let has_uid = case.sources.iter().any(|source| names::without_pool_uid(source.object.name()).is_some());
        return if has_uid { story::GENERATED_NAME_ORDER } else { story::MERGE_ORDER };
    }
    let all = |test: fn(&Difference) -> bool| real.clone().all(test);
    match () {
        () if all(|one| one.cluster.is_empty()) => story::ONLY_AT_BOOTSTRAP,
        () if all(|one| one.lost.is_empty()) && real.clone().all(|one| case.setter(one).is_none()) => {
            story::EARLY_CONFIG
        }
        () if all(|one| matches!(one.part, Part::Item { .. }) && !one.lost.is_empty() && !one.cluster.is_empty()) => {
            story::REPEATED_ARGUMENTS
        }
        () if all(is_same_text_in_other_bytes) => story::SAME_MEANING,
        () => story::INPUT_CHANGED,
    }
}

fn is_same_text_in_other_bytes(difference: &Difference) -> bool {
    let [lost, cluster] = difference.texts();
    let source = |values: &[JsonTree]| values.last().map(|entry| entry.get("contents").clone());
    !lost.is_empty()
        && lost.trim_end() == cluster.trim_end()
        && (lost != cluster || source(&difference.lost) != source(&difference.cluster))
}
