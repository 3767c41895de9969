//! The release table: the one place that knows how OpenShift releases differ.
//!
//! Other modules ask `release.has(Feature::…)` and never compare version numbers.

use std::fmt;
use std::str::FromStr;

use super::ignition::SpecVersion;

/// The last state of a release branch or, if `early`, its state before a backport changed how it renders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Release {
    major: u32,
    minor: u32,
    stage: Stage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Stage {
    Early,
    Final,
}

const LAST_MINOR_OF_4: u32 = 22;
const MINORS_WITH_EARLY_VARIANT: [u32; 11] = [1, 6, 7, 10, 12, 13, 14, 16, 17, 18, 21];

/// Something that only some releases do. [`Release::has`] says which.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    // Fields of the spec.
    KernelArgumentsAndFips,
    KernelType,
    Extensions,
    ExtensionsImage,

    // The hashed text.
    /// `config` is a Go struct of Ignition 2.2: keys are case-sensitive and empty objects are written.
    TypedConfig,
    WideFloatPattern,
    LineFolding,

    // Decoding and validation.
    ValidatesWholeConfig,
    AllowsEmptyConfig,
    AllowsRelativeSymlinks,
    RefusesEmptyVersionId,
    /// Every config is first decoded with the schema that the release writes, whatever its own version.
    DecodesAsWrittenVersionFirst,
    RefusesSpecialFileModes,
    StrictStorageChecks,
    RefusesUnitFileConflicts,
    KernelType64kPages,
    ChecksAllExtensions,
    ChecksExtensionsBesideConfig,
    ExtensionSandboxedContainers,
    ExtensionKerberos,
    ExtensionIpsec,
    ExtensionWasm,
    ExtensionSysstat,
    ExtensionTwoNodeHa,

    // Conversion and merge.
    DropsRepeatedSshKeys,
    /// Spec 3 sources are raised to 3.4 and then lowered to 3.2.
    LowersFromNewerSpec,
    ClearsSpecialModeBits,
    KeyedMerge,
    MergesClevisByField,
    EmptyLinkTargetKeepsParent,
    CompressionReset,
    OverwriteDefault,
    WorkerConfigsFirst,
    DropsRepeatedKernelArguments,
    FipsIgnoresFirstConfig,
    FipsStopsAtRealtime,
    ImageOverrides,
    OsImageStreams,
    OsImageStreamInheritance,
    OsImageStreamV1,
    RefusesRuncOnNewStreams,
    ReleaseAnnotation,

    // The API server and the controller.
    PrunesConfig,
    KeepsPasswordHash,
    /// The schema of the API server wants a file's `append` to be a boolean, as in Ignition 2.
    AppendMustBeBoolean,
    UidInGeneratedNames,

    // The registries config.
    RegistriesV2,
    RegistriesOmitDefaults,
    RegistriesSearchDropIn,
    RegistriesWildcardScopes,
    RegistriesShortNameMode,
    RegistriesLayerStoreHelper,
    RegistriesNestedScopesInheritMirrors,
    RegistriesChecksMirrors,
    RegistriesChecksMirrorSyntax,
    RegistriesMayBlockMirroredPayload,
    GeneratedFilesInBase64,
    PolicyLimitsAtomicScopes,
    PolicyIndented,
    /// ImageDigestMirrorSet, ImageTagMirrorSet and `pull-from-mirror`.
    MirrorSets,
    MayRefuseIcspBesideMirrorSets,

    // What the bootstrap render reads.
    BootstrapReadsImage,
    BootstrapReadsFeatureGate,
    BootstrapReadsKubeletAndRuntimeConfig,
    /// The cluster feeds the API server's TLS profile to a KubeletConfig, and the bootstrap render does not.
    TlsProfileOnlyInCluster,
    CloudCaInRender,
    DualStackNeedsFeatureGate,
    PoolNameLabel,
    NodeConfigKind,
    ImagePolicyKinds,
    /// They need no feature gate, and are read as `v1`.
    ImagePoliciesByDefault,
    MachineOsConfigKind,
    MachineOsConfigAtInstall,
    InternalReleaseImageKind,
    CredentialProviderKind,
    BootstrapRendersPerformanceProfile,
    PerformanceProfileFlipsCgroups,
    RefusesCgroupV1,
    AllowsWildcardNoProxy,

    // The node.
    ServedConfigOnNode,
    DaemonDecompresses,
    RebootlessUpdates,
    SafeRegistriesChanges,
    ReloadsForSignaturePolicy,
    DrainOverrideConfigMap,
    RestartsCrioForTrustBundle,
    RebootlessInternalPullSecret,
    RebootlessKubeletCa,
    ReloadsForNamespacePolicies,
    NodeDisruptionPolicies,
    PolicyMatchesDirectories,
    IrreconcilableOverrides,
}

impl Release {
    pub const NEWEST: Self = Self::new(5, 0);

    const fn new(major: u32, minor: u32) -> Self {
        Self { major, minor, stage: Stage::Final }
    }

    pub fn has(self, feature: Feature) -> bool {
        use Feature::*;
        let since = |minor| self >= Self { major: 4, minor, stage: Stage::Early };
        // From the backport that separates `4.N-early` from `4.N`.
        let since_final = |minor| self >= Self::new(4, minor);
        let up_to = |minor| self <= Self::new(4, minor);
        let within = |first, last| since(first) && up_to(last);
        let is_early = |minor| self == Self { major: 4, minor, stage: Stage::Early };
        match feature {
            KernelArgumentsAndFips | AllowsEmptyConfig | RegistriesV2 => since(2),
            KernelType | ServedConfigOnNode => since(4),
            Extensions | KeyedMerge | BootstrapReadsImage | PoolNameLabel => since(6),
            ExtensionsImage | ImageOverrides => since(12),

            TypedConfig => up_to(4),
            WideFloatPattern | AllowsRelativeSymlinks | RefusesEmptyVersionId | RegistriesOmitDefaults => since(3),
            LineFolding => !within(6, 7),

            ValidatesWholeConfig => since_final(1),
            DecodesAsWrittenVersionFirst => since(6) && !since_final(13),
            RefusesSpecialFileModes | ReleaseAnnotation => since(10),
            StrictStorageChecks | MergesClevisByField | ExtensionKerberos => since(11),
            RefusesUnitFileConflicts => since_final(13),
            KernelType64kPages | WorkerConfigsFirst => since(15),
            ChecksAllExtensions => within(16, 17) && self.stage == Stage::Final,
            ChecksExtensionsBesideConfig => since_final(18),
            ExtensionSandboxedContainers => since(8),
            ExtensionIpsec => since(14),
            ExtensionWasm => within(14, 21),
            ExtensionSysstat => since(18),
            ExtensionTwoNodeHa => since(19),

            DropsRepeatedSshKeys => !is_early(6) && !is_early(7),
            LowersFromNewerSpec => since_final(13) && up_to(13),
            ClearsSpecialModeBits => since_final(13) && up_to(22),
            EmptyLinkTargetKeepsParent => within(11, 13),
            CompressionReset => since(20),
            OverwriteDefault => since_final(12),
            DropsRepeatedKernelArguments => since(12) && !since_final(14),
            FipsIgnoresFirstConfig => up_to(5),
            FipsStopsAtRealtime => since(6) && !since_final(10),
            OsImageStreams => since_final(21),
            OsImageStreamInheritance => since(22),
            OsImageStreamV1 | RefusesRuncOnNewStreams => !up_to(22),

            PrunesConfig => within(4, 14),
            KeepsPasswordHash => since(13),
            AppendMustBeBoolean => within(4, 6),
            UidInGeneratedNames => up_to(5),

            RegistriesSearchDropIn => since(7),
            RegistriesWildcardScopes | RegistriesShortNameMode => since(9),
            RegistriesLayerStoreHelper => since(19),
            RegistriesNestedScopesInheritMirrors | RegistriesChecksMirrors => since(11),
            RegistriesMayBlockMirroredPayload | GeneratedFilesInBase64 => since(11),
            RegistriesChecksMirrorSyntax => since(16),
            PolicyLimitsAtomicScopes => since(14),
            PolicyIndented => since(17),
            MirrorSets => since(13),
            MayRefuseIcspBesideMirrorSets => is_early(13) || is_early(14),

            BootstrapReadsFeatureGate => since(9),
            BootstrapReadsKubeletAndRuntimeConfig => since(10),
            TlsProfileOnlyInCluster => within(8, 16),
            CloudCaInRender => within(3, 13),

            DualStackNeedsFeatureGate => within(7, 7),
            NodeConfigKind => since(11),
            ImagePolicyKinds | MachineOsConfigKind => since(16),
            ImagePoliciesByDefault => since(20),
            MachineOsConfigAtInstall | InternalReleaseImageKind => since(21),
            CredentialProviderKind => since(22),
            BootstrapRendersPerformanceProfile => since(13),
            PerformanceProfileFlipsCgroups => within(14, 15),
            RefusesCgroupV1 => since(19),
            AllowsWildcardNoProxy => since(8),

            DaemonDecompresses | ReloadsForSignaturePolicy => since(10),
            RebootlessUpdates => since(7),
            SafeRegistriesChanges => since(8),
            DrainOverrideConfigMap => within(14, 19),
            RestartsCrioForTrustBundle => since(14),
            RebootlessInternalPullSecret => within(14, 15),
            RebootlessKubeletCa => within(7, 16),
            ReloadsForNamespacePolicies => since(18),
            NodeDisruptionPolicies => since(16),
            PolicyMatchesDirectories => since(17),
            IrreconcilableOverrides => since(20),
        }
    }

    /// The Ignition version of this release's renders, and the newest that it accepts in a source.
    fn ignition(self) -> (SpecVersion, SpecVersion) {
        use SpecVersion::*;
        match (self.major, self.minor, self.stage) {
            (4, ..=4, _) => (V2_2, V2_2),
            (4, 5, _) => (V2_2, V3_0),
            (4, 6, _) => (V3_1, V3_1),
            (4, 7..=12, _) | (4, 13, Stage::Early) => (V3_2, V3_2),
            (4, 13, _) => (V3_2, V3_4),
            (4, 14..=18, _) => (V3_4, V3_4),
            _ => (V3_5, V3_5),
        }
    }

    pub fn written_spec(self) -> SpecVersion {
        self.ignition().0
    }

    pub fn newest_accepted_spec(self) -> SpecVersion {
        self.ignition().1
    }

    /// Every variant in the table, oldest first.
    pub fn all() -> impl DoubleEndedIterator<Item = Self> + Clone {
        let finals = (1..=LAST_MINOR_OF_4).map(|minor| Self::new(4, minor)).chain([Self::NEWEST]);
        finals.flat_map(|release| release.early().into_iter().chain([release]))
    }

    pub fn is_early(self) -> bool {
        self.stage == Stage::Early
    }

    fn early(self) -> Option<Self> {
        let exists = self.major == 4 && MINORS_WITH_EARLY_VARIANT.contains(&self.minor);
        exists.then_some(Self { stage: Stage::Early, ..self })
    }

    /// The other variant of the same release. Which z-stream separates the two is not known.
    pub fn twin(self) -> Option<Self> {
        if self.is_early() { Some(Self::new(self.major, self.minor)) } else { self.early() }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}{}", self.major, self.minor, if self.is_early() { "-early" } else { "" })
    }
}

/// A version as a user or a cluster writes it (`4.16`, `v4.16.3`, `4.16-early`, a nightly), and its row in the table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version {
    pub text: String,
    pub release: Release,
    /// The table ends before this version, so `release` is the newest.
    pub beyond_table: bool,
}

impl From<Release> for Version {
    fn from(release: Release) -> Self {
        Self { text: release.to_string(), release, beyond_table: false }
    }
}

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim().trim_start_matches('v');
        let malformed = || "write a release such as 4.16, 4.16.3 or 4.16-early".to_owned();
        let (numbers, suffix) = text.split_once(['-', '+']).unwrap_or((text, ""));
        let parts: Vec<u32> = numbers.split('.').map(str::parse).collect::<Result<_, _>>().map_err(|_| malformed())?;
        let (major, minor) = match (parts.as_slice(), suffix) {
            (&[major, minor], "" | "early") | (&[major, minor, _], _) => (major, minor),
            _ => return Err(malformed()),
        };
        let mut release = Release::new(major, minor);
        if release < Release::new(4, 1) {
            return Err("the oldest supported release is 4.1".to_owned());
        }
        let beyond_table = !Release::all().any(|known| known == release);
        if beyond_table {
            release = Release::NEWEST;
        } else if suffix == "early" {
            release = release.early().ok_or_else(|| format!("{release} has no early variant; use {release}"))?;
        }
        Ok(Self { text: text.to_owned(), release, beyond_table })
    }
}

#[cfg(test)]
impl Release {
    pub fn named(text: &str) -> Self {
        text.parse::<Version>().unwrap().release
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_find_their_row() {
        for (text, row, beyond) in [
            ("4.16", "4.16", false),
            ("v4.16.3", "4.16", false),
            ("4.16-early", "4.16-early", false),
            ("4.4.0-0.nightly-2020-03-03-011650", "4.4", false),
            ("4.23.1", "5.0", true),
            ("6.2", "5.0", true),
        ] {
            let version: Version = text.parse().unwrap();
            assert_eq!((version.release.to_string().as_str(), version.beyond_table), (row, beyond), "{text}");
        }
    }

    #[test]
    fn nonsense_is_refused() {
        for text in ["", "4", "4.x", "3.11", "4.0", "4.15-early", "4.16-late", "4.16.3.1"] {
            assert!(text.parse::<Version>().is_err(), "{text}");
        }
    }
}
