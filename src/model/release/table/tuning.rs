//! What the Node Tuning Operator makes of PerformanceProfiles and Tuneds.

use super::{ReleaseFeature, since, up_to};

impl ReleaseFeature {
    /// The releases in which the objects of a PerformanceProfile are simulated.
    pub const TUNING_GENERATOR: Self = since(4, 14).and(up_to(4, 22));

    // The bootstrap host.
    /// Before, it knows only the pools that have a manifest.
    pub const TUNING_KNOWS_STOCK_POOLS: Self = since(4, 15);
    /// For a single node that is installed in place, it computes the kernel arguments too.
    pub const BOOTSTRAP_RUNS_TUNED: Self = since(4, 16);
    /// The cluster, like the bootstrap host, takes a single node with a hand-made pinning config to be partitioned.
    pub const CLUSTER_PARTITIONS_PINNED_SINGLE_NODE: Self = since(4, 14).and(up_to(4, 16));

    // A profile's MachineConfig.
    pub const RPS_FOLLOWS_REAL_TIME_HINT: Self = up_to(4, 19);
    pub const RPS_CAN_BE_SWITCHED_OFF: Self = since(4, 19);
    pub const EXEC_CPU_AFFINITY: Self = since(4, 21);
    /// Later, the high-performance runtime inherits the default one.
    pub const PROFILE_NAMES_RUNTIME: Self = up_to(4, 17);
    /// No release has it by default.
    pub const MIXED_CPUS: Self = Self::from_release_bits(0).gated("MixedCPUsAllocation", since(4, 15));

    // A profile's KubeletConfig.
    /// The tuning operator was still built with the settings of the kubelet before.
    pub const TUNING_LACKS_KUBELET_1_30: Self = since(4, 17).and(up_to(4, 17));
    pub const PROFILE_DRA: Self = since(4, 22);

    /// Intel, AMD and Arm get different kernel arguments, and the isolated CPUs are written as sorted ranges.
    pub const TUNED_VENDOR_PROFILES: Self = since(4, 16);

    // What the operator accepts in a profile.
    pub const PROFILE_HARDWARE_TUNING: Self = since(4, 16);
    /// The tuning operator knows `kernelPageSize` and Arm's huge pages, and compares the nodes that a profile selects.
    pub const PROFILE_KNOWS_ARM_PAGES: Self = since(4, 18);
    pub const HUGE_PAGES_NEED_DEFAULT_SIZE: Self = since(4, 21);
}
