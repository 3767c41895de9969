//! The schema of `kubelet.conf`: the fields of Kubernetes' `KubeletConfiguration` struct, in the order in which Go
//! writes them, with their types and the releases that have them.

use KubeletFieldType::*;

use crate::model::release::{Release, ReleaseFeature};

/// The Go type of a field, as far as it affects decoding and writing.
#[derive(Clone, Copy, Debug)]
pub enum KubeletFieldType {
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
    /// A quantity that is checked, and then written as zero.
    IgnoredQuantity,
    Timestamp,
    List(&'static KubeletFieldType),
    Map(&'static KubeletFieldType),
    Record(&'static [KubeletField]),
}

const INT32: KubeletFieldType = Integer { least: i32::MIN as i64, most: i32::MAX as i64 };
const UINT32: KubeletFieldType = Integer { least: 0, most: u32::MAX as i64 };
const INT64: KubeletFieldType = Integer { least: i64::MIN, most: i64::MAX };

/// When Go writes a field into the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteCondition {
    /// The field is omitted if its value is zero or empty.
    UnlessZero,
    /// The field is a pointer, so it is written whenever it is given, even as zero.
    IfGiven,
    /// The field is written even if it is not given, with its zero value.
    Always,
}

/// One field of `kubelet.conf`, or of a struct inside it.
#[derive(Clone, Copy, Debug)]
pub struct KubeletField {
    pub name: &'static str,
    pub kind: KubeletFieldType,
    pub written: WriteCondition,
    /// The feature of the releases that have the field. `None` means that all have it.
    since: Option<ReleaseFeature>,
}

impl KubeletField {
    const fn since(self, feature: ReleaseFeature) -> Self {
        Self { since: Some(feature), ..self }
    }

    pub fn exists_in(&self, release: Release) -> bool {
        self.since.is_none_or(|feature| release.has(feature))
    }
}

const fn unless_zero(name: &'static str, kind: KubeletFieldType) -> KubeletField {
    KubeletField { name, kind, written: WriteCondition::UnlessZero, since: None }
}

const fn if_given(name: &'static str, kind: KubeletFieldType) -> KubeletField {
    KubeletField { written: WriteCondition::IfGiven, ..unless_zero(name, kind) }
}

const fn always(name: &'static str, kind: KubeletFieldType) -> KubeletField {
    KubeletField { written: WriteCondition::Always, ..unless_zero(name, kind) }
}

const AUTHENTICATION_WEBHOOK: &[KubeletField] = &[if_given("enabled", Flag), always("cacheTTL", Duration)];
const AUTHENTICATION: &[KubeletField] = &[
    always("x509", Record(&[unless_zero("clientCAFile", Text)])),
    always("webhook", Record(AUTHENTICATION_WEBHOOK)),
    always("anonymous", Record(&[if_given("enabled", Flag)])),
];
const AUTHORIZATION_WEBHOOK: &[KubeletField] =
    &[always("cacheAuthorizedTTL", Duration), always("cacheUnauthorizedTTL", Duration)];
const AUTHORIZATION: &[KubeletField] = &[unless_zero("mode", Text), always("webhook", Record(AUTHORIZATION_WEBHOOK))];
const LOGGING_VMODULE: &[KubeletField] = &[always("filePattern", Text), always("verbosity", UINT32)];
const LOG_STREAM: &[KubeletField] = &[unless_zero("splitStream", Flag), always("infoBufferSize", IgnoredQuantity)];
const LOGGING_OPTIONS: &[KubeletField] =
    &[always("text", Record(LOG_STREAM)).since(ReleaseFeature::KUBELET_1_30), always("json", Record(LOG_STREAM))];
const LOGGING: &[KubeletField] = &[
    unless_zero("format", Text),
    always("flushFrequency", Nanoseconds),
    always("verbosity", UINT32),
    unless_zero("vmodule", List(&Record(LOGGING_VMODULE))),
    always("options", Record(LOGGING_OPTIONS)),
];
const SHUTDOWN_GRACE_PERIOD_BY_POD_PRIORITY: &[KubeletField] =
    &[always("priority", INT32), always("shutdownGracePeriodSeconds", INT64)];
const RESERVED_MEMORY: &[KubeletField] = &[always("numaNode", INT32), always("limits", Map(&Quantity))];
const REGISTER_WITH_TAINTS: &[KubeletField] =
    &[always("key", Text), unless_zero("value", Text), always("effect", Text), if_given("timeAdded", Timestamp)];
const TRACING: &[KubeletField] = &[if_given("endpoint", Text), if_given("samplingRatePerMillion", INT32)];

/// The top-level fields of `kubelet.conf`.
pub const FIELDS: &[KubeletField] = &[
    unless_zero("kind", Text),
    unless_zero("apiVersion", Text),
    if_given("enableServer", Flag),
    unless_zero("staticPodPath", Text),
    unless_zero("podLogsDir", Text).since(ReleaseFeature::KUBELET_1_30),
    always("syncFrequency", Duration),
    always("fileCheckFrequency", Duration),
    always("httpCheckFrequency", Duration),
    unless_zero("staticPodURL", Text),
    unless_zero("staticPodURLHeader", Map(&List(&Text))),
    unless_zero("address", Text),
    unless_zero("port", INT32),
    unless_zero("readOnlyPort", INT32),
    unless_zero("tlsCertFile", Text),
    unless_zero("tlsPrivateKeyFile", Text),
    unless_zero("tlsCipherSuites", List(&Text)),
    unless_zero("tlsCurvePreferences", List(&INT32)).since(ReleaseFeature::KUBELET_1_36),
    unless_zero("tlsMinVersion", Text),
    unless_zero("rotateCertificates", Flag),
    unless_zero("serverTLSBootstrap", Flag),
    always("authentication", Record(AUTHENTICATION)),
    always("authorization", Record(AUTHORIZATION)),
    if_given("registryPullQPS", INT32),
    unless_zero("registryBurst", INT32),
    unless_zero("imagePullCredentialsVerificationPolicy", Text).since(ReleaseFeature::KUBELET_1_33),
    unless_zero("preloadedImagesVerificationAllowlist", List(&Text)).since(ReleaseFeature::KUBELET_1_33),
    if_given("eventRecordQPS", INT32),
    unless_zero("eventBurst", INT32),
    if_given("enableDebuggingHandlers", Flag),
    unless_zero("enableContentionProfiling", Flag),
    if_given("healthzPort", INT32),
    unless_zero("healthzBindAddress", Text),
    if_given("oomScoreAdj", INT32),
    unless_zero("clusterDomain", Text),
    unless_zero("clusterDNS", List(&Text)),
    always("streamingConnectionIdleTimeout", Duration),
    always("nodeStatusUpdateFrequency", Duration),
    always("nodeStatusReportFrequency", Duration),
    unless_zero("nodeLeaseDurationSeconds", INT32),
    always("imageMinimumGCAge", Duration),
    always("imageMaximumGCAge", Duration).since(ReleaseFeature::KUBELET_1_29),
    if_given("imageGCHighThresholdPercent", INT32),
    if_given("imageGCLowThresholdPercent", INT32),
    always("volumeStatsAggPeriod", Duration),
    unless_zero("kubeletCgroups", Text),
    unless_zero("systemCgroups", Text),
    unless_zero("cgroupRoot", Text),
    if_given("cgroupsPerQOS", Flag),
    unless_zero("cgroupDriver", Text),
    unless_zero("cpuManagerPolicy", Text),
    if_given("singleProcessOOMKill", Flag).since(ReleaseFeature::KUBELET_1_32),
    unless_zero("cpuManagerPolicyOptions", Map(&Text)),
    always("cpuManagerReconcilePeriod", Duration),
    unless_zero("memoryManagerPolicy", Text),
    unless_zero("topologyManagerPolicy", Text),
    unless_zero("topologyManagerScope", Text),
    unless_zero("topologyManagerPolicyOptions", Map(&Text)).since(ReleaseFeature::KUBELET_1_26),
    unless_zero("qosReserved", Map(&Text)),
    always("runtimeRequestTimeout", Duration),
    unless_zero("hairpinMode", Text),
    unless_zero("maxPods", INT32),
    unless_zero("podCIDR", Text),
    if_given("podPidsLimit", INT64),
    if_given("resolvConf", Text),
    unless_zero("runOnce", Flag),
    if_given("cpuCFSQuota", Flag),
    if_given("cpuCFSQuotaPeriod", Duration),
    if_given("nodeStatusMaxImages", INT32),
    unless_zero("maxOpenFiles", INT64),
    unless_zero("contentType", Text),
    if_given("kubeAPIQPS", INT32),
    unless_zero("kubeAPIBurst", INT32),
    if_given("serializeImagePulls", Flag),
    if_given("maxParallelImagePulls", INT32).since(ReleaseFeature::KUBELET_1_27),
    unless_zero("evictionHard", Map(&Text)),
    unless_zero("evictionSoft", Map(&Text)),
    unless_zero("evictionSoftGracePeriod", Map(&Text)),
    always("evictionPressureTransitionPeriod", Duration),
    unless_zero("evictionMaxPodGracePeriod", INT32),
    unless_zero("evictionMinimumReclaim", Map(&Text)),
    if_given("mergeDefaultEvictionSettings", Flag).since(ReleaseFeature::KUBELET_1_33),
    unless_zero("podsPerCore", INT32),
    if_given("enableControllerAttachDetach", Flag),
    unless_zero("protectKernelDefaults", Flag),
    if_given("makeIPTablesUtilChains", Flag),
    if_given("iptablesMasqueradeBit", INT32),
    if_given("iptablesDropBit", INT32),
    unless_zero("featureGates", Map(&Flag)),
    if_given("failSwapOn", Flag),
    always("memorySwap", Record(&[unless_zero("swapBehavior", Text)])),
    unless_zero("containerLogMaxSize", Text),
    if_given("containerLogMaxFiles", INT32),
    if_given("containerLogMaxWorkers", INT32).since(ReleaseFeature::KUBELET_1_30),
    if_given("containerLogMonitorInterval", Duration).since(ReleaseFeature::KUBELET_1_30),
    unless_zero("configMapAndSecretChangeDetectionStrategy", Text),
    unless_zero("systemReserved", Map(&Text)),
    unless_zero("kubeReserved", Map(&Text)),
    unless_zero("reservedSystemCPUs", Text),
    unless_zero("showHiddenMetricsForVersion", Text),
    unless_zero("systemReservedCgroup", Text),
    unless_zero("kubeReservedCgroup", Text),
    unless_zero("enforceNodeAllocatable", List(&Text)),
    unless_zero("allowedUnsafeSysctls", List(&Text)),
    unless_zero("volumePluginDir", Text),
    unless_zero("providerID", Text),
    unless_zero("kernelMemcgNotification", Flag),
    always("logging", Record(LOGGING)),
    if_given("enableSystemLogHandler", Flag),
    if_given("enableSystemLogQuery", Flag).since(ReleaseFeature::KUBELET_1_27),
    always("shutdownGracePeriod", Duration),
    always("shutdownGracePeriodCriticalPods", Duration),
    unless_zero("shutdownGracePeriodByPodPriority", List(&Record(SHUTDOWN_GRACE_PERIOD_BY_POD_PRIORITY))),
    always("crashLoopBackOff", Record(&[if_given("maxContainerRestartPeriod", Duration)]))
        .since(ReleaseFeature::KUBELET_1_32),
    unless_zero("reservedMemory", List(&Record(RESERVED_MEMORY))),
    if_given("enableProfilingHandler", Flag),
    if_given("enableDebugFlagsHandler", Flag),
    if_given("seccompDefault", Flag),
    if_given("memoryThrottlingFactor", Float),
    unless_zero("memoryReservationPolicy", Text).since(ReleaseFeature::KUBELET_1_36),
    unless_zero("registerWithTaints", List(&Record(REGISTER_WITH_TAINTS))),
    if_given("registerNode", Flag),
    if_given("tracing", Record(TRACING)),
    if_given("localStorageCapacityIsolation", Flag),
    always("containerRuntimeEndpoint", Text).since(ReleaseFeature::KUBELET_1_27),
    unless_zero("imageServiceEndpoint", Text).since(ReleaseFeature::KUBELET_1_27),
    if_given("failCgroupV1", Flag).since(ReleaseFeature::KUBELET_1_31),
    if_given("userNamespaces", Record(&[if_given("idsPerPod", INT64)])).since(ReleaseFeature::KUBELET_1_33),
];
