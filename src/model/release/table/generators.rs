//! The kubelet and runtime generators, the template controller and the ControllerConfig.

use super::{ReleaseFeature, since, up_to};

pub(super) const fn only(major: u32, minor: u32) -> ReleaseFeature {
    since(major, minor).and(up_to(major, minor))
}

impl ReleaseFeature {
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
    /// The release image has a FeatureGate manifest for each feature set, with the gates that an install gets.
    pub const GATES_IN_RELEASE_IMAGE: Self = since(4, 15);
    pub const GATES_BY_CLUSTER_PROFILE: Self = since(4, 16);
    /// Before, a custom feature set turns off every gate that it does not enable.
    pub const CUSTOM_GATES_START_FROM_DEFAULT: Self = since(4, 16);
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

    // ContainerRuntimeConfig.
    pub const RUNTIME_STORE_FIELDS: Self = since(4, 22);
    pub const RUNTIME_STORES: Self = since(4, 23).gated("AdditionalStorageConfig", since(4, 22));

    // The template controller.
    /// The releases in which it is simulated.
    pub const TEMPLATE_CONTROLLER: Self = since(4, 8);
    pub const SKIPS_EMPTY_TEMPLATE_OUTPUT: Self = since(4, 10);
    pub const SKIPS_BLANK_TEMPLATE_OUTPUT: Self = since(4, 14);
    pub const TEMPLATES_SET_OS_IMAGE: Self = up_to(4, 20);
    pub const TEMPLATE_EXTENSIONS: Self = since(4, 19);
    pub const TEMPLATES_GET_REGISTRY_SECRET: Self = since(4, 14).and(up_to(4, 15));
    pub const PLATFORM_TYPE_FUNCTION: Self = since(4, 19);
    pub const SINGLE_NODE_LAYER: Self = since(4, 13);
    /// The arbiter role, and two nodes with fencing.
    pub const TWO_NODE_TOPOLOGIES: Self = since(4, 19);
    pub const POWERVS_LAYER: Self = since(4, 10);
    pub const ALIBABA_LAYER: Self = since(4, 10).and(up_to(4, 16));
    pub const EXTERNAL_PLATFORM: Self = since(4, 14);

    // On-premise platforms.
    pub const KUBEVIRT_IS_ON_PREM: Self = up_to(4, 10);
    pub const NUTANIX_IS_ON_PREM: Self = since(4, 11);
    pub const UNICAST_FUNCTION: Self = up_to(4, 11);
    /// The API and ingress addresses are lists, for dual stack.
    pub const ADDRESS_LISTS: Self = since(4, 12);
    pub const OWN_LOAD_BALANCER: Self = since(4, 13);
    pub const DNS_RECORDS_TYPE: Self = since(4, 21);
    pub const VSPHERE_CSI_MIGRATION: Self = only(4, 13);

    // Clouds.
    pub const HOSTED_DNS_ON_GCP: Self = since(4, 15);
    pub const HOSTED_DNS_ON_AWS: Self = since(4, 18);
    pub const HOSTED_DNS_ON_AZURE: Self = since(4, 21);
    pub const HOSTED_DNS_LAYER: Self = since(4, 19);
    pub const IN_TREE_CLOUD_PROVIDERS: Self = up_to(4, 15);
    /// For AWS, Azure and OpenStack, behind a gate.
    pub const EXTERNAL_CLOUD_PROVIDERS: Self = since(4, 9);
    pub const MORE_EXTERNAL_CLOUD_PROVIDERS: Self = since(4, 10);
    pub const OPENSTACK_AND_KUBEVIRT_PROVIDERS_ARE_EXTERNAL: Self = since(4, 12);
    pub const VSPHERE_AND_NUTANIX_PROVIDERS_ARE_EXTERNAL: Self = since(4, 13);
    pub const AWS_PROVIDER_IS_EXTERNAL: Self = since(4, 14);
    pub const CREDENTIAL_PROVIDER_FLAGS: Self = since(4, 14);
    pub const GCP_AND_AZURE_CREDENTIAL_PROVIDERS: Self = since(4, 16);

    // The ControllerConfig.
    pub const CONTROLLER_HAS_REGISTRY_SECRET: Self = since(4, 14);
    pub const IPV6_PRIMARY_FAMILY: Self = since(4, 13);
    pub const MTU_MIGRATION: Self = since(4, 10);
    pub const RBAC_PROXY_IMAGE: Self = since(4, 14);
    pub const REGISTRY_IMAGE: Self = since(4, 21);
    pub const OS_CONTENT_IMAGE: Self = up_to(4, 14);
    pub const COREOS_8_IMAGES: Self = only(4, 12);
    pub const COREOS_IMAGES: Self = since(4, 13);
}
