//! The fields of kubelet.conf, in the order in which they are written.

use Type::*;

use crate::model::release::{Feature, Release};

#[derive(Clone, Copy, Debug)]
pub enum Type {
    Text,
    Flag,
    Integer {
        least: i64,
        most: i64,
    },
    Float,
    Duration,
    /// An integer, which newer releases also take as a duration.
    Nanoseconds,
    Quantity,
    /// Checked, and then written as zero.
    IgnoredQuantity,
    Timestamp,
    List(&'static Type),
    Map(&'static Type),
    Record(&'static [Field]),
}

const INT32: Type = Integer { least: i32::MIN as i64, most: i32::MAX as i64 };
const UINT32: Type = Integer { least: 0, most: u32::MAX as i64 };
const INT64: Type = Integer { least: i64::MIN, most: i64::MAX };

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Written {
    UnlessZero,
    /// Whenever it is given, even as zero.
    IfGiven,
    Always,
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub name: &'static str,
    pub kind: Type,
    pub written: Written,
    since: Option<Feature>,
}

impl Field {
    const fn since(self, feature: Feature) -> Self {
        Self { since: Some(feature), ..self }
    }

    pub fn exists_in(&self, release: Release) -> bool {
        self.since.is_none_or(|feature| release.has(feature))
    }
}

const fn plain(name: &'static str, kind: Type) -> Field {
    Field { name, kind, written: Written::UnlessZero, since: None }
}

const fn optional(name: &'static str, kind: Type) -> Field {
    Field { written: Written::IfGiven, ..plain(name, kind) }
}

const fn always(name: &'static str, kind: Type) -> Field {
    Field { written: Written::Always, ..plain(name, kind) }
}

const AUTHENTICATION_WEBHOOK: &[Field] = &[optional("enabled", Flag), always("cacheTTL", Duration)];
const AUTHENTICATION: &[Field] = &[
    always("x509", Record(&[plain("clientCAFile", Text)])),
    always("webhook", Record(AUTHENTICATION_WEBHOOK)),
    always("anonymous", Record(&[optional("enabled", Flag)])),
];
const AUTHORIZATION_WEBHOOK: &[Field] =
    &[always("cacheAuthorizedTTL", Duration), always("cacheUnauthorizedTTL", Duration)];
const AUTHORIZATION: &[Field] = &[plain("mode", Text), always("webhook", Record(AUTHORIZATION_WEBHOOK))];
const LOGGING_VMODULE: &[Field] = &[always("filePattern", Text), always("verbosity", UINT32)];
const LOG_STREAM: &[Field] = &[plain("splitStream", Flag), always("infoBufferSize", IgnoredQuantity)];
const LOGGING_OPTIONS: &[Field] =
    &[always("text", Record(LOG_STREAM)).since(Feature::KUBELET_1_30), always("json", Record(LOG_STREAM))];
const LOGGING: &[Field] = &[
    plain("format", Text),
    always("flushFrequency", Nanoseconds),
    always("verbosity", UINT32),
    plain("vmodule", List(&Record(LOGGING_VMODULE))),
    always("options", Record(LOGGING_OPTIONS)),
];
const SHUTDOWN_GRACE_PERIOD_BY_POD_PRIORITY: &[Field] =
    &[always("priority", INT32), always("shutdownGracePeriodSeconds", INT64)];
const RESERVED_MEMORY: &[Field] = &[always("numaNode", INT32), always("limits", Map(&Quantity))];
const REGISTER_WITH_TAINTS: &[Field] =
    &[always("key", Text), plain("value", Text), always("effect", Text), optional("timeAdded", Timestamp)];
const TRACING: &[Field] = &[optional("endpoint", Text), optional("samplingRatePerMillion", INT32)];

pub const FIELDS: &[Field] = &[
    plain("kind", Text),
    plain("apiVersion", Text),
    optional("enableServer", Flag),
    plain("staticPodPath", Text),
    plain("podLogsDir", Text).since(Feature::KUBELET_1_30),
    always("syncFrequency", Duration),
    always("fileCheckFrequency", Duration),
    always("httpCheckFrequency", Duration),
    plain("staticPodURL", Text),
    plain("staticPodURLHeader", Map(&List(&Text))),
    plain("address", Text),
    plain("port", INT32),
    plain("readOnlyPort", INT32),
    plain("tlsCertFile", Text),
    plain("tlsPrivateKeyFile", Text),
    plain("tlsCipherSuites", List(&Text)),
    plain("tlsCurvePreferences", List(&INT32)).since(Feature::KUBELET_1_36),
    plain("tlsMinVersion", Text),
    plain("rotateCertificates", Flag),
    plain("serverTLSBootstrap", Flag),
    always("authentication", Record(AUTHENTICATION)),
    always("authorization", Record(AUTHORIZATION)),
    optional("registryPullQPS", INT32),
    plain("registryBurst", INT32),
    plain("imagePullCredentialsVerificationPolicy", Text).since(Feature::KUBELET_1_33),
    plain("preloadedImagesVerificationAllowlist", List(&Text)).since(Feature::KUBELET_1_33),
    optional("eventRecordQPS", INT32),
    plain("eventBurst", INT32),
    optional("enableDebuggingHandlers", Flag),
    plain("enableContentionProfiling", Flag),
    optional("healthzPort", INT32),
    plain("healthzBindAddress", Text),
    optional("oomScoreAdj", INT32),
    plain("clusterDomain", Text),
    plain("clusterDNS", List(&Text)),
    always("streamingConnectionIdleTimeout", Duration),
    always("nodeStatusUpdateFrequency", Duration),
    always("nodeStatusReportFrequency", Duration),
    plain("nodeLeaseDurationSeconds", INT32),
    always("imageMinimumGCAge", Duration),
    always("imageMaximumGCAge", Duration).since(Feature::KUBELET_1_29),
    optional("imageGCHighThresholdPercent", INT32),
    optional("imageGCLowThresholdPercent", INT32),
    always("volumeStatsAggPeriod", Duration),
    plain("kubeletCgroups", Text),
    plain("systemCgroups", Text),
    plain("cgroupRoot", Text),
    optional("cgroupsPerQOS", Flag),
    plain("cgroupDriver", Text),
    plain("cpuManagerPolicy", Text),
    optional("singleProcessOOMKill", Flag).since(Feature::KUBELET_1_32),
    plain("cpuManagerPolicyOptions", Map(&Text)),
    always("cpuManagerReconcilePeriod", Duration),
    plain("memoryManagerPolicy", Text),
    plain("topologyManagerPolicy", Text),
    plain("topologyManagerScope", Text),
    plain("topologyManagerPolicyOptions", Map(&Text)).since(Feature::KUBELET_1_26),
    plain("qosReserved", Map(&Text)),
    always("runtimeRequestTimeout", Duration),
    plain("hairpinMode", Text),
    plain("maxPods", INT32),
    plain("podCIDR", Text),
    optional("podPidsLimit", INT64),
    optional("resolvConf", Text),
    plain("runOnce", Flag),
    optional("cpuCFSQuota", Flag),
    optional("cpuCFSQuotaPeriod", Duration),
    optional("nodeStatusMaxImages", INT32),
    plain("maxOpenFiles", INT64),
    plain("contentType", Text),
    optional("kubeAPIQPS", INT32),
    plain("kubeAPIBurst", INT32),
    optional("serializeImagePulls", Flag),
    optional("maxParallelImagePulls", INT32).since(Feature::KUBELET_1_27),
    plain("evictionHard", Map(&Text)),
    plain("evictionSoft", Map(&Text)),
    plain("evictionSoftGracePeriod", Map(&Text)),
    always("evictionPressureTransitionPeriod", Duration),
    plain("evictionMaxPodGracePeriod", INT32),
    plain("evictionMinimumReclaim", Map(&Text)),
    optional("mergeDefaultEvictionSettings", Flag).since(Feature::KUBELET_1_33),
    plain("podsPerCore", INT32),
    optional("enableControllerAttachDetach", Flag),
    plain("protectKernelDefaults", Flag),
    optional("makeIPTablesUtilChains", Flag),
    optional("iptablesMasqueradeBit", INT32),
    optional("iptablesDropBit", INT32),
    plain("featureGates", Map(&Flag)),
    optional("failSwapOn", Flag),
    always("memorySwap", Record(&[plain("swapBehavior", Text)])),
    plain("containerLogMaxSize", Text),
    optional("containerLogMaxFiles", INT32),
    optional("containerLogMaxWorkers", INT32).since(Feature::KUBELET_1_30),
    optional("containerLogMonitorInterval", Duration).since(Feature::KUBELET_1_30),
    plain("configMapAndSecretChangeDetectionStrategy", Text),
    plain("systemReserved", Map(&Text)),
    plain("kubeReserved", Map(&Text)),
    plain("reservedSystemCPUs", Text),
    plain("showHiddenMetricsForVersion", Text),
    plain("systemReservedCgroup", Text),
    plain("kubeReservedCgroup", Text),
    plain("enforceNodeAllocatable", List(&Text)),
    plain("allowedUnsafeSysctls", List(&Text)),
    plain("volumePluginDir", Text),
    plain("providerID", Text),
    plain("kernelMemcgNotification", Flag),
    always("logging", Record(LOGGING)),
    optional("enableSystemLogHandler", Flag),
    optional("enableSystemLogQuery", Flag).since(Feature::KUBELET_1_27),
    always("shutdownGracePeriod", Duration),
    always("shutdownGracePeriodCriticalPods", Duration),
    plain("shutdownGracePeriodByPodPriority", List(&Record(SHUTDOWN_GRACE_PERIOD_BY_POD_PRIORITY))),
    always("crashLoopBackOff", Record(&[optional("maxContainerRestartPeriod", Duration)])).since(Feature::KUBELET_1_32),
    plain("reservedMemory", List(&Record(RESERVED_MEMORY))),
    optional("enableProfilingHandler", Flag),
    optional("enableDebugFlagsHandler", Flag),
    optional("seccompDefault", Flag),
    optional("memoryThrottlingFactor", Float),
    plain("memoryReservationPolicy", Text).since(Feature::KUBELET_1_36),
    plain("registerWithTaints", List(&Record(REGISTER_WITH_TAINTS))),
    optional("registerNode", Flag),
    optional("tracing", Record(TRACING)),
    optional("localStorageCapacityIsolation", Flag),
    always("containerRuntimeEndpoint", Text).since(Feature::KUBELET_1_27),
    plain("imageServiceEndpoint", Text).since(Feature::KUBELET_1_27),
    optional("failCgroupV1", Flag).since(Feature::KUBELET_1_31),
    optional("userNamespaces", Record(&[optional("idsPerPod", INT64)])).since(Feature::KUBELET_1_33),
];
