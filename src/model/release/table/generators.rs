//! The kubelet and runtime generators, the template controller and the ControllerConfig.

use super::{Feature, since, up_to};

const fn only(major: u32, minor: u32) -> Feature {
    since(major, minor).and(up_to(major, minor))
}

impl Feature {
    /// The releases whose kubelet and runtime generators are simulated.
    pub const NODE_GENERATORS: Self = since(4, 12);

    // kubelet.conf has the fields of the release's Kubernetes.
    pub const KUBELET_1_26: Self = since(4, 13);
    pub const KUBELET_1_27: Self = since(4, 14);
    pub const KUBELET_1_28: Self = since(4, 15);
    pub const KUBELET_1_29: Self = since(4, 16);
    pub const KUBELET_1_30: Self = since(4, 17);
    pub const KUBELET_1_31: Self = since(4, 18);
    pub const KUBELET_1_32: Self = since(4, 19);
    pub const KUBELET_1_33: Self = since(4, 20);
    pub const KUBELET_1_36: Self = since(4, 23);
    pub const KUBELET_CONF_IN_YAML: Self = since(4, 17);
    pub const KUBELET_TAKES_NUMBERS_AS_TEXT: Self = since(4, 20);
    pub const TLS_13_CIPHER_NAMES: Self = since(4, 18);
    pub const TLS_ECDHE_3DES_CIPHER_NAME: Self = since(4, 22);
    /// The APIServer's profile reaches kubelet.conf through the templates.
    pub const TLS_PROFILE_IN_TEMPLATES: Self = since(4, 17);

    // Feature gates.
    /// Before, they are a set that is built in and named by the FeatureGate's spec.
    pub const GATES_FROM_STATUS: Self = since(4, 14);
    pub const GATE_SETS_OF_4_12: Self = only(4, 12);
    pub const GATE_SETS_OF_4_13: Self = only(4, 13);
    pub const GATE_SETS_OF_4_14: Self = only(4, 14);
    pub const GATE_SETS_OF_4_15: Self = only(4, 15);
    pub const KUBELET_LACKS_CLOUD_PROVIDER_GATE: Self = up_to(4, 14);

    // KubeletConfig.
    /// A `99-` config is not written again while its object and the controller's build are the same.
    pub const KEEPS_UNCHANGED_KUBELET_CONFIGS: Self = since(4, 14);
    pub const REWRITES_KUBELET_CONFIGS_FOR_GATES: Self = since(4, 20);
    pub const KUBELET_LOG_LEVEL_ZERO: Self = since(4, 22);
    pub const KUBELET_MAY_UNPROTECT_KERNEL_DEFAULTS: Self = since(4, 13);
    pub const KUBELET_REFUSES_SWAP: Self = since(4, 21);
    pub const KUBELET_RECONCILES_SYSTEM_CGROUP: Self = since(4, 22);
    /// A control plane's KubeletConfig may not even name `staticPodPath`.
    pub const KUBELET_STATIC_PODS_BY_POOL: Self = since(4, 23);
    pub const IGNITION_HAS_KERNEL_ARGUMENTS: Self = since(4, 14);

    // The configs of the Node and the FeatureGate.
    /// Before, `97-` needs a latency profile, and a cgroup mode needs TechPreview.
    pub const NODE_CONFIG_ALWAYS: Self = since(4, 13);
    pub const FEATURE_CONFIG_ALWAYS: Self = since(4, 16);
    pub const FEATURE_CONFIG_HAS_EVERY_POOLS_LATENCY: Self = up_to(4, 13);
    pub const CGROUP_V1_BY_DEFAULT: Self = only(4, 13);
    pub const CGROUP_ARGUMENTS_IN_BOOTSTRAP_KUBELET_CONFIG: Self = up_to(4, 13);
    pub const CGROUP_ARGUMENTS_SKIP_CUSTOM_POOLS: Self = since(4, 14);
    pub const CGROUP_V2_ENABLES_PSI: Self = up_to(4, 15);
    pub const CGROUP_V2_DISABLES_PSI: Self = since(4, 16).and(up_to(4, 20));

    // Configs that nobody asked for. Each came in a z-stream, and outlives an upgrade.
    pub const DEFAULT_RUNTIME_CONFIG: Self = only(4, 17);
    pub const DEFAULT_ULIMITS_CONFIG: Self = only(4, 20);
    pub const AUTO_SIZING_DISABLED_CONFIG: Self = only(4, 20);

    // ContainerRuntimeConfig.
    pub const RUNTIME_STORE_FIELDS: Self = since(4, 22);
    pub const RUNTIME_STORES: Self = since(4, 23).gated("AdditionalStorageConfig", since(4, 22));
}
