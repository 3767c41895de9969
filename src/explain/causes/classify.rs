//! Picks the description from the catalog that fits a faulty input. Specific descriptions are tried before general
//! ones.

use super::catalog::{self, CauseDescription};
use super::context::{FaultyInput, InputPresence, MismatchContext};
use super::entry_replay::{differing_proxy_texts, proxy_values};
use crate::content::proxy::no_proxy_hosts;
use crate::explain::input::OperatorInput;
use crate::explain::parts::{PartDifference, RenderPart, RenderParts};
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::release::ReleaseFeature;
use crate::model::tree::JsonTree;
use crate::model::{names, paths};
use crate::render::prune;

/// Returns the known cause that a fault is an instance of.
pub fn describe_fault(context: &MismatchContext<'_>, fault: &FaultyInput) -> &'static CauseDescription {
    if let Some(description) = fault.description {
        return description;
    }
    if is_pruned(context, fault) {
        return catalog::PRUNED_KEY;
    }
    match &fault.input {
        Some(input) => {
            classify_by_manifests(context, input).unwrap_or_else(|| classify_by_input(context, fault, input))
        }
        None => classify_by_differences(context, &fault.differences),
    }
}

/// Whether the fault's differences vanish once the API server has pruned the missing render.
fn is_pruned(context: &MismatchContext<'_>, fault: &FaultyInput) -> bool {
    let mut pruned = context.bootstrap.clone();
    if prune::prune(&mut pruned, context.release).is_empty() {
        return false;
    }
    let pruned = RenderParts::from_spec(&pruned);
    fault.differences.iter().all(|difference| pruned.get(&difference.part) == difference.cluster)
}

/// Recognises a manifest that the bootstrap render read and the cluster never got: a later document of a file, or a
/// repeated name.
fn classify_by_manifests(context: &MismatchContext<'_>, input: &OperatorInput) -> Option<&'static CauseDescription> {
    let versions: Vec<&KubeObject> = context
        .manifests
        .iter()
        .filter(|manifest| OperatorInput::from_object(manifest).is_same_object(input))
        .collect();
    let is_later_document = |own: &KubeObject| {
        context.manifests.iter().any(|other| other.file == own.file && other.tree.line < own.tree.line)
    };
    match versions[..] {
        [only] if is_later_document(only) && context.cluster.find_named(only.kind, only.name()).is_none() => {
            Some(catalog::SECOND_DOCUMENT)
        }
        [first, .., last] if first.spec() != last.spec() => Some(catalog::DEFINED_TWICE),
        _ => None,
    }
}

/// Picks the description by the input's kind and field, and by which sides had it.
fn classify_by_input(
    context: &MismatchContext<'_>,
    fault: &FaultyInput,
    input: &OperatorInput,
) -> &'static CauseDescription {
    let lacks = |feature| !context.release.has(feature);
    let ignores_node_settings = lacks(ReleaseFeature::BOOTSTRAP_READS_KUBELET_AND_RUNTIME_CONFIG);
    let is_only_in_cluster = fault.presence == InputPresence::OnlyInCluster;
    let is_only_at_bootstrap = fault.presence == InputPresence::OnlyAtBootstrap;
    let field = input.field.as_ref().map_or("", |field| field.last());
    let is_about = |key: &str| field_has_key(input, key);
    let is_ssh_key = |difference: &PartDifference| matches!(difference.part, RenderPart::SshKey { .. });
    match input.kind {
        ObjectKind::MachineConfig if fault.differences.iter().all(is_ssh_key) && !is_only_in_cluster => {
            catalog::SSH_KEYS_CHANGED
        }
        _ if is_only_at_bootstrap && input.name.is_some() => catalog::NAMED_ONLY_AT_BOOTSTRAP,
        _ if is_only_at_bootstrap => catalog::ONLY_AT_BOOTSTRAP,
        ObjectKind::MachineConfig if is_only_in_cluster && !is_stored(context, input) => {
            catalog::EARLY_CONFIG_SINCE_DELETED
        }
        ObjectKind::MachineConfig if is_only_in_cluster => catalog::EARLY_CONFIG,
        ObjectKind::MachineConfig => catalog::CONFIG_EDITED,
        ObjectKind::Proxy if input.is_within("status") => classify_proxy_change(fault),
        ObjectKind::Network if is_about("serviceNetwork") => catalog::SERVICE_NETWORK,
        ObjectKind::Network if !is_about("migration") => catalog::NETWORK_TYPE,
        ObjectKind::Infrastructure if is_about("loadBalancer") => catalog::LOAD_BALANCER,
        ObjectKind::Infrastructure if matches!(field, "ingressIPs" | "apiServerInternalIPs") => {
            catalog::VIRTUAL_ADDRESSES
        }
        ObjectKind::Infrastructure => catalog::INFRASTRUCTURE_STATUS,
        ObjectKind::ApiServer => catalog::TLS_PROFILE,
        ObjectKind::NodeConfig => catalog::NODE_CONFIG,
        ObjectKind::FeatureGate if lacks(ReleaseFeature::BOOTSTRAP_READS_FEATURE_GATE) => catalog::FEATURE_GATE_IGNORED,
        ObjectKind::FeatureGate => catalog::FEATURE_GATES,
        ObjectKind::KubeletConfig if ignores_node_settings => catalog::KUBELET_CONFIG_IGNORED,
        ObjectKind::KubeletConfig if is_only_in_cluster => catalog::KUBELET_CONFIG_APPLIED_EARLY,
        ObjectKind::KubeletConfig => catalog::KUBELET_CONFIG_EDITED,
        ObjectKind::ContainerRuntimeConfig if ignores_node_settings => catalog::RUNTIME_CONFIG_IGNORED,
        ObjectKind::ContainerRuntimeConfig if is_only_in_cluster => catalog::RUNTIME_CONFIG_APPLIED_EARLY,
        ObjectKind::ContainerRuntimeConfig => catalog::RUNTIME_CONFIG_EDITED,
        ObjectKind::PerformanceProfile | ObjectKind::Tuned => catalog::PERFORMANCE_PROFILE,
        ObjectKind::ClusterImagePolicy | ObjectKind::ImagePolicy if is_only_in_cluster => {
            catalog::IMAGE_POLICY_ONLY_IN_CLUSTER
        }
        ObjectKind::ClusterImagePolicy | ObjectKind::ImagePolicy => catalog::IMAGE_POLICY,
        ObjectKind::Image if lacks(ReleaseFeature::BOOTSTRAP_READS_IMAGE) => catalog::IMAGE_CONFIG_IGNORED,
        kind if kind.is_mirror_set() && is_only_in_cluster => catalog::MIRRORS_APPLIED_EARLY,
        kind if kind.is_mirror_set() && has_same_words(fault.difference_at(paths::REGISTRIES_CONF)) => {
            catalog::MIRRORS_REORDERED
        }
        kind if kind.is_mirror_set() && only_adds(fault.difference_at(paths::REGISTRIES_CONF)) => {
            catalog::MIRRORS_APPLIED_EARLY
        }
        kind if kind.feeds_registries() => catalog::REGISTRIES_CHANGED,
        kind => classify_by_verbatim_file(fault).unwrap_or(match kind {
            ObjectKind::ControllerConfig if input.field.is_none() || is_about("images") || field.ends_with("Image") => {
                catalog::IMAGE_MISMATCH
            }
            _ => catalog::INPUT_CHANGED,
        }),
    }
}

/// Whether the cluster has the input's object today.
fn is_stored(context: &MismatchContext<'_>, input: &OperatorInput) -> bool {
    input.name.as_deref().is_some_and(|name| context.cluster.find_named(input.kind, name).is_some())
}

/// Whether a cloud config is in the INI format, which begins with a section's header.
fn is_ini(text: &str) -> bool {
    let mut settings = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(['#', ';']));
    settings.next().is_some_and(|line| line.starts_with('[') && line.ends_with(']'))
}

/// Whether `key` is one of the keys in the path of the input's field.
fn field_has_key(input: &OperatorInput, key: &str) -> bool {
    let Some(field) = &input.field else { return false };
    field.last() == key || field.ancestors().any(|ancestor| ancestor.last() == key)
}

/// Whether the cluster's side has every word of the bootstrap side.
fn only_adds(difference: Option<&PartDifference>) -> bool {
    difference.is_some_and(|difference| difference.surplus_words()[0].is_empty())
}

/// Whether the two sides have the same words, in another order.
fn has_same_words(difference: Option<&PartDifference>) -> bool {
    difference.is_some_and(|difference| difference.surplus_words().iter().all(Vec::is_empty))
}

/// Picks the description by the file that differs, among the files that hold an input word for word.
fn classify_by_verbatim_file(fault: &FaultyInput) -> Option<&'static CauseDescription> {
    let is_from_trusted_ca = fault.input.as_ref().is_some_and(|input| input.kind == ObjectKind::Proxy);
    fault.differences.iter().find_map(|difference| {
        let RenderPart::Path(path) = &difference.part else { return None };
        let [bootstrap, cluster] = difference.texts();
        let is_empty_at_bootstrap = bootstrap.trim().is_empty();
        Some(match path.as_str() {
            paths::ROOT_CA if !cluster.contains(bootstrap.trim()) => catalog::OTHER_ATTEMPT,
            paths::CLOUD_CA if is_empty_at_bootstrap => catalog::CLOUD_CA_MISSING,
            paths::CLOUD_CA => catalog::CLOUD_CA_UNEQUAL,
            paths::TRUST_BUNDLE if is_from_trusted_ca && !is_empty_at_bootstrap => catalog::TRUST_BUNDLE_FROM_PROXY,
            paths::TRUST_BUNDLE if is_empty_at_bootstrap => catalog::TRUST_BUNDLE_UNSEEN,
            paths::TRUST_BUNDLE if only_adds(Some(difference)) && bootstrap.trim() != cluster.trim() => {
                catalog::TRUST_BUNDLE_EXTENDED
            }
            paths::TRUST_BUNDLE => catalog::TRUST_BUNDLE_CHANGED,
            paths::KUBELET_CA => catalog::KUBELET_CA_ROTATED,
            paths::PULL_SECRET => catalog::PULL_SECRET_CHANGED,
            paths::CLOUD_CONF if is_empty_at_bootstrap => catalog::CLOUD_CONFIG_UNSEEN,
            paths::CLOUD_CONF if is_ini(&bootstrap) && !is_ini(&cluster) && !cluster.trim().is_empty() => {
                catalog::CLOUD_CONFIG_CONVERTED
            }
            paths::CLOUD_CONF => catalog::CLOUD_CONFIG_TRANSFORMED,
            _ => return None,
        })
    })
}

/// Picks the description for a difference in the proxy settings. A known slip is named only if it is all that differs.
fn classify_proxy_change(fault: &FaultyInput) -> &'static CauseDescription {
    let [bootstrap, cluster] = differing_proxy_texts(fault).unwrap_or_default();
    let bootstrap = proxy_values(&bootstrap);
    if bootstrap == [""; 3] {
        return catalog::PROXY_UNSEEN;
    }
    let [bootstrap_urls @ .., bootstrap_no_proxy] = bootstrap;
    let [cluster_urls @ .., cluster_no_proxy] = proxy_values(&cluster);
    let removed = hosts_only_in(bootstrap_no_proxy, cluster_no_proxy);
    let added = hosts_only_in(cluster_no_proxy, bootstrap_no_proxy);
    let changed = [&removed[..], &added[..]].concat();
    let all_changed = |test: fn(&str) -> bool| changed.iter().all(|host| test(host));
    if bootstrap_urls != cluster_urls || changed.is_empty() {
        catalog::PROXY_EDITED
    } else if all_changed(|host| host == "169.254.169.254") {
        catalog::NO_PROXY_METADATA
    } else if all_changed(|host| ["etcd-0.", "etcd-1.", "etcd-2."].iter().any(|name| host.starts_with(name))) {
        catalog::NO_PROXY_ETCD
    } else if all_changed(|host| host == "0.0.0.0/0") {
        catalog::NO_PROXY_CATCH_ALL
    } else if changed.contains(&"168.63.129.16") {
        catalog::NO_PROXY_AZURE
    } else if all_changed(|host| matches!(host, ".svc" | ".cluster.local")) {
        catalog::NO_PROXY_DEFAULTS
    } else if all_changed(|host| host.contains('/')) && !removed.is_empty() && !added.is_empty() {
        catalog::NETWORK_EDITED
    } else {
        catalog::PROXY_EDITED
    }
}

/// Returns the entries of one NO_PROXY value that another lacks.
fn hosts_only_in<'a>(no_proxy: &'a str, other: &str) -> Vec<&'a str> {
    no_proxy_hosts(no_proxy).filter(|host| !no_proxy_hosts(other).any(|other_host| other_host == *host)).collect()
}

/// Picks the description for differences that point at no input, by their shape alone.
fn classify_by_differences(context: &MismatchContext<'_>, differences: &[PartDifference]) -> &'static CauseDescription {
    let real: Vec<&PartDifference> = differences.iter().filter(|difference| !difference.is_reordering()).collect();
    if real.is_empty() {
        let has_uid = context.sources.iter().any(|source| names::without_pool_uid(source.object.name()).is_some());
        if has_uid { catalog::GENERATED_NAME_ORDER } else { catalog::MERGE_ORDER }
    } else if real.iter().all(|difference| difference.cluster.is_empty()) {
        catalog::ONLY_AT_BOOTSTRAP
    } else if real
        .iter()
        .all(|difference| difference.bootstrap.is_empty() && context.source_behind(difference).is_none())
    {
        if context.sources.is_empty() { catalog::EARLY_CONFIG } else { catalog::EARLY_CONFIG_SINCE_DELETED }
    } else if real.iter().all(|difference| difference.is_repeated_item()) {
        catalog::REPEATED_ARGUMENTS
    } else if real.iter().all(|difference| is_same_text_in_other_bytes(difference)) {
        catalog::SAME_MEANING
    } else {
        catalog::INPUT_CHANGED
    }
}

/// Whether the two sides differ only in trailing white space or in how the text is encoded.
fn is_same_text_in_other_bytes(difference: &PartDifference) -> bool {
    let [bootstrap, cluster] = difference.texts();
    let source = |values: &[JsonTree]| values.last().map(|entry| entry.get("contents").clone());
    let is_same_text = !bootstrap.is_empty() && bootstrap.trim_end() == cluster.trim_end();
    let has_other_bytes = bootstrap != cluster || source(&difference.bootstrap) != source(&difference.cluster);
    is_same_text && has_other_bytes
}
