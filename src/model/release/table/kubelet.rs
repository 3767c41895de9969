//! What the kubelet takes. Where the release of a change is not known exactly, a row lets the setting through.

use super::{ReleaseFeature, since, up_to};

const EVERY: ReleaseFeature = since(4, 1);
const NONE: ReleaseFeature = ReleaseFeature::from_release_bits(0);
const ALPHA_CPU_OPTIONS: &str = "CPUManagerPolicyAlphaOptions";

impl ReleaseFeature {
    pub const CPUS_AS_WHOLE_CORES: Self = EVERY;
    pub const CPUS_ACROSS_NUMA: Self = since(4, 20).gated(ALPHA_CPU_OPTIONS, up_to(4, 19));
    pub const CPUS_ACROSS_CORES: Self = NONE.gated(ALPHA_CPU_OPTIONS, since(4, 18));
    pub const CPUS_BY_SOCKET: Self = NONE.gated(ALPHA_CPU_OPTIONS, EVERY);
    pub const CPUS_RESERVED_STRICTLY: Self = since(4, 20).gated(ALPHA_CPU_OPTIONS, since(4, 19).and(up_to(4, 19)));
    pub const CPUS_BY_UNCORE_CACHE: Self = since(4, 21).gated(ALPHA_CPU_OPTIONS, up_to(4, 20));
    pub const CLOSEST_NUMA_NODES: Self = EVERY;
    pub const MANY_NUMA_NODES: Self = since(4, 18);

    pub const CUSTOM_CPU_QUOTA_PERIOD: Self = since(4, 23).gated("CustomCPUCFSQuotaPeriod", up_to(4, 22));
    pub const IMAGE_MAXIMUM_AGE: Self = since(4, 17).gated("ImageMaximumGCAge", up_to(4, 16));
    /// OpenShift keeps this gate off for longer than Kubernetes does.
    pub const SWAP_BEHAVIOR: Self = since(4, 21).gated("NodeSwap", up_to(4, 20));
    pub const UNLIMITED_SWAP: Self = up_to(4, 16);
    pub const RESTART_BACK_OFF: Self = since(4, 22).gated("KubeletCrashLoopBackOffMax", up_to(4, 21));
    pub const VERIFIES_PULL_CREDENTIALS: Self = since(4, 22).gated("KubeletEnsureSecretPulledImages", up_to(4, 21));
    pub const KUBELET_TRACING: Self = since(4, 14).gated("KubeletTracing", up_to(4, 13));

    pub const CONTAINER_FILESYSTEM_SIGNALS: Self = since(4, 13);
    pub const COMPRESSIBLE_ENFORCEMENT: Self = since(4, 19);
    pub const REFUSES_REPEATED_ENFORCEMENT: Self = since(4, 18);
    pub const NO_ENFORCEMENT_NEEDS_NO_QOS_CGROUPS: Self = since(4, 18);
    pub const IPTABLES_BITS_MUST_DIFFER: Self = up_to(4, 12);
    /// Before, any name that begins with `kernel.shm` or `kernel.msg` passes.
    pub const KNOWS_IPC_SYSCTLS_BY_NAME: Self = since(4, 16);
}
