//! What the bootstrap render reads, and which kinds a release has.

use super::{ReleaseFeature, since, up_to};

impl ReleaseFeature {
    pub const BOOTSTRAP_READS_IMAGE: Self = since(4, 6);
    pub const BOOTSTRAP_READS_FEATURE_GATE: Self = since(4, 9);
    pub const BOOTSTRAP_READS_KUBELET_AND_RUNTIME_CONFIG: Self = since(4, 10);
    /// A script creates the manifests of `openshift/` with `oc create`, which takes lists and every document of a file.
    pub const OC_CREATES_OPENSHIFT_MANIFESTS: Self = up_to(4, 1);
    pub const CLOUD_CA_IN_RENDER: Self = since(4, 3).and(up_to(4, 13));
    pub const DUAL_STACK_NEEDS_FEATURE_GATE: Self = since(4, 7).and(up_to(4, 7));
    /// Before, a master that a custom pool selects too is in neither pool.
    pub const MASTER_WINS_OVER_CUSTOM_POOL: Self = since(4, 14);
    pub const POOL_NAME_LABEL: Self = since(4, 6);
    pub const NODE_CONFIG_KIND: Self = since(4, 11);
    pub const IMAGE_POLICY_KINDS: Self = since(4, 16);
    /// Image policies need no feature gate, and are read as `v1`.
    pub const IMAGE_POLICIES_BY_DEFAULT: Self = since(4, 20);
    /// The release image has the ClusterImagePolicy `openshift`, for the preview feature sets or for all.
    pub const RELEASE_POLICY_IN_PREVIEW: Self = since(4, 17);
    pub const RELEASE_POLICY_BY_DEFAULT: Self = since(4, 21);
    pub const RELEASE_POLICY_COVERS_COMPONENTS: Self = since(4, 22);
    /// The release's policy stays out of an install whose ClusterVersion marks it as unmanaged.
    pub const BOOTSTRAP_HEEDS_OVERRIDES: Self = since(4, 22);
    /// The bootstrap render chooses the OS images by their labels, which it reads from their registry.
    pub const BOOTSTRAP_INSPECTS_OS_IMAGES: Self = since(4, 23).gated("OSStreams", since(4, 21));
    pub const OKD_HAS_OS_STREAMS: Self = since(4, 23);
    pub const MACHINE_OS_CONFIG_KIND: Self = since(4, 16);
    /// 4.18 began with `v1alpha1`, and later z-streams have `v1`.
    pub const MACHINE_OS_CONFIG_ALPHA: Self = since(4, 16).and(up_to(4, 18));
    pub const MACHINE_OS_CONFIG_V1: Self = since(4, 18);
    pub const MACHINE_OS_CONFIG_NAMED_AFTER_POOL: Self = since(4, 20);
    /// OKD was built from a fork of the operator, which also takes Ignition 3.1.0 and reads it as 3.0.0.
    pub const OKD_READS_IGNITION_3_1_AS_3_0: Self = since(4, 5).and(up_to(4, 5));
    pub const MACHINE_OS_CONFIG_AT_INSTALL: Self = since(4, 21);
    pub const INTERNAL_RELEASE_IMAGE_KIND: Self = since(4, 21);
    pub const CREDENTIAL_PROVIDER_KIND: Self = since(4, 22);
    pub const BOOTSTRAP_RENDERS_PERFORMANCE_PROFILE: Self = since(4, 13);
    /// A single node with a hand-made pinning config gets the partitioning configs on the bootstrap host.
    pub const BOOTSTRAP_PARTITIONS_PINNED_SINGLE_NODE: Self = since(4, 14);
    pub const PERFORMANCE_PROFILE_FLIPS_CGROUPS: Self = since(4, 14).and(up_to(4, 15));
    pub const REFUSES_CGROUP_V1: Self = since(4, 19);
    pub const ALLOWS_WILDCARD_NO_PROXY: Self = since(4, 8);
}
