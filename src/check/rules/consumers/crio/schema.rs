//! The tables and keys of CRI-O's configuration, with the type of each key and the versions of CRI-O that have it.
//!
//! They are those of CRI-O 1.17 to 1.37. A key counts for a version if its first or its last build has it.

use std::ops::RangeInclusive;

use ValueType::{Boolean, Integer, Text, TextList, Unchecked};

use crate::model::tree::JsonTree;

/// The minor versions of CRI-O whose keys are all listed here.
pub const DESCRIBED_VERSIONS: RangeInclusive<u32> = 17..=37;

/// Each row has a table, a type, and the keys of that type. A `*` in a table stands for a name that the user chooses.
/// A key that not every version has is followed by its versions: `:21-` means from CRI-O 1.21, and `:-19` up to 1.19.
/// The two `manage_` keys count for all versions, since what they asked for became the only behaviour.
#[rustfmt::skip]
const KEYS: [(&str, ValueType, &str); 40] = [
    ("crio", Boolean, "internal_repair:28- internal_wipe:20-"),
    ("crio", Text, "clean_shutdown_file:19- imagestore:29- log_dir root runroot storage_driver version_file
        version_file_persist"),
    ("crio", TextList, "storage_option"),
    ("crio.api", Boolean, "stream_enable_tls"),
    ("crio.api", Integer, "grpc_max_recv_msg_size grpc_max_send_msg_size"),
    ("crio.api", Text, "listen stream_address stream_idle_timeout:18- stream_port stream_tls_ca stream_tls_cert
        stream_tls_key tls_min_version:35-"),
    ("crio.api", TextList, "tls_cipher_suites:35-"),
    ("crio.checkpoint_restore", Text, "container_level_enabled:37-"),
    ("crio.image", Boolean, "auto_reload_registries:30- oci_artifact_mount_support:33-"),
    ("crio.image", Text, "big_files_temporary_dir:19- default_transport global_auth_file image_volumes
        namespaced_auth_dir:34- pause_command pause_image pause_image_auth_file short_name_mode:34- signature_policy
        signature_policy_dir:27-"),
    ("crio.image", TextList, "insecure_registries pinned_images:28- registries:-30"),
    ("crio.image", Unchecked, "pull_progress_timeout:29-"),
    ("crio.metrics", Boolean, "enable_metrics"),
    ("crio.metrics", Integer, "metrics_port"),
    ("crio.metrics", Text, "metrics_cert:22- metrics_host:28- metrics_key:22- metrics_socket:19-"),
    ("crio.metrics", TextList, "metrics_collectors:22-"),
    ("crio.network", Text, "cni_default_network:18- network_dir plugin_dir"),
    ("crio.network", TextList, "plugin_dirs"),
    ("crio.network", Unchecked, "cni_status_grace_period:36-"),
    ("crio.nri", Boolean, "enable_nri:26- nri_disable_connections:26-"),
    ("crio.nri", Text, "nri_listen:26- nri_plugin_dir:26- nri_plugin_config_dir:26- nri_config_file:26-26"),
    ("crio.nri", Unchecked, "nri_plugin_registration_timeout:26- nri_plugin_request_timeout:26-
        default_validator:26-"),
    ("crio.runtime", Boolean, "add_inheritable_capabilities:24- blockio_reload:29-
        device_ownership_from_security_context:22- disable_hostport_mapping:28- drop_infra_ctr:19-
        enable_criu_support:25- enable_pod_events:26- hostnetwork_disable_selinux:27- log_to_journald
        manage_network_ns_lifecycle manage_ns_lifecycle no_pivot read_only seccomp_use_default_when_empty:19-29
        selinux"),
    ("crio.runtime", Integer, "ctr_stop_timeout log_size_max min_injected_gomaxprocs:31- minimum_mappable_gid:23-
        minimum_mappable_uid:23- pids_limit"),
    ("crio.runtime", Text, "apparmor_profile bind_mount_prefix blockio_config_file:22- cgroup_manager conmon
        conmon_cgroup container_attach_socket_dir container_exits_dir decryption_keys_path default_mounts_file
        default_runtime gid_mappings infra_ctr_cpuset:20- irqbalance_config_file:20-
        irqbalance_config_restore_file:27- log_filter log_level namespaces_dir pinns_path
        privileged_seccomp_profile:33- rdt_config_file:22- seccomp_profile separate_pull_cgroup:20-
        shared_cpuset:28- timezone:30- uid_mappings"),
    ("crio.runtime", TextList, "absent_mount_sources_to_reject:21- additional_artifact_stores:35- additional_devices
        allowed_devices:23- cdi_spec_dirs:24- conmon_env default_capabilities default_env default_mounts:-19
        default_sysctls default_ulimits hooks_dir"),
    ("crio.runtime.runtimes.*", Boolean, "inherit_default_runtime:31- no_sync_log:31-
        privileged_without_host_devices runtime_pull_image:28- stream_websockets:34-"),
    ("crio.runtime.runtimes.*", Integer, "container_create_timeout:35-"),
    ("crio.runtime.runtimes.*", Text, "container_min_memory:29- exec_cpu_affinity:34- monitor_cgroup:24-
        monitor_exec_cgroup:24- monitor_path:24- runtime_config_path:22- runtime_path runtime_root runtime_type
        seccomp_profile:34-"),
    ("crio.runtime.runtimes.*", TextList, "allowed_annotations:20- monitor_env:24-"),
    ("crio.runtime.runtimes.*", Unchecked, "default_annotations:31- platform_runtime_paths:27-"),
    ("crio.runtime.workloads.*", Text, "activation_annotation:21- annotation_prefix:21-"),
    ("crio.runtime.workloads.*", TextList, "allowed_annotations:23-"),
    ("crio.runtime.workloads.*.resources", Integer, "cpulimit:29- cpuperiod:29- cpuquota:29- cpushares:21-"),
    ("crio.runtime.workloads.*.resources", Text, "cpuset:21-"),
    ("crio.stats", Integer, "collection_period:30- stats_collection_period:23-"),
    ("crio.stats", TextList, "included_pod_metrics:30-"),
    ("crio.tracing", Boolean, "enable_tracing:23-"),
    ("crio.tracing", Integer, "tracing_sampling_rate_per_million:23-"),
    ("crio.tracing", Text, "tracing_endpoint:23-"),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ValueType {
    Boolean,
    Integer,
    Text,
    TextList,
    /// CRI-O takes several types for the key, or passes over a wrong one.
    Unchecked,
}

impl ValueType {
    /// Returns the type's name if `value` is not of this type.
    pub fn unmet_by(self, value: &JsonTree) -> Option<&'static str> {
        let (fits, name) = match self {
            Boolean => (value.as_bool().is_some(), "true or false, without quotes"),
            Integer => (value.as_int().is_some(), "a whole number, without quotes"),
            Text => (value.as_str().is_some(), "a string in quotes"),
            TextList => (value.is_list() && value.strings().count() == value.items().len(), "a list of strings"),
            Unchecked => return None,
        };
        (!fits).then_some(name)
    }
}

/// One key of CRI-O's configuration.
pub struct CrioKey {
    pub table: &'static str,
    pub name: &'static str,
    pub value_type: ValueType,
    /// The minor versions of CRI-O that have the key.
    pub versions: RangeInclusive<u32>,
}

pub fn all_keys() -> impl Iterator<Item = CrioKey> {
    KEYS.into_iter().flat_map(|(table, value_type, keys)| {
        keys.split_whitespace().map(move |key| {
            let (name, versions) = key.split_once(':').unwrap_or((key, "-"));
            let (first, last) = versions.split_once('-').unwrap_or_default();
            CrioKey { table, name, value_type, versions: first.parse().unwrap_or(0)..=last.parse().unwrap_or(u32::MAX) }
        })
    })
}

/// Returns the names of the tables directly inside `table`, which is empty for the top of the file.
pub fn inner_tables(table: &str) -> impl Iterator<Item = &'static str> {
    KEYS.into_iter().filter_map(move |(inner, ..)| {
        let rest = if table.is_empty() { inner } else { inner.strip_prefix(table)?.strip_prefix('.')? };
        rest.split('.').next()
    })
}
