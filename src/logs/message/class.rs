//! Lists the ways in which a pool gets stuck while no render is missing. Each `FailureClass` has a stable id and a
//! headline for reports.

/// Defines the enum of classes from rows of a variant, its id and its headline.
macro_rules! classes {
    ($(#[$doc:meta])* enum $enum_name:ident; $($name:ident $id:literal $headline:literal,)*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $enum_name {
            $($name,)*
        }

        impl $enum_name {
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            /// Returns the name in JSON reports. Scripts rely on it, so it must not change.
            pub fn id(self) -> &'static str {
                match self {
                    $(Self::$name => $id,)*
                }
            }

            pub fn headline(self) -> &'static str {
                match self {
                    $(Self::$name => $headline,)*
                }
            }
        }
    };
}

pub(in crate::logs) use classes;

classes! {
    /// The kind of failure that holds up a node or a pool.
    enum FailureClass;

    DiskDrift "disk-drift" "a file on the disk has drifted from the node's config",
    ModeDrift "mode-drift" "a file's mode differs from the node's config",
    FileMissing "file-missing" "a file of the node's config is missing from the disk",
    UnitDrift "unit-drift" "a unit is not enabled or masked as the node's config says",
    OsImageMismatch "os-image-mismatch" "the node booted another OS image than its config names",
    KargsMissing "kargs-missing" "the node lacks a kernel argument of its config",
    FinalizeFailed "finalize-failed" "the new OS deployment was not finalised at shutdown",
    Irreconcilable "irreconcilable" "the new config has an irreconcilable change, which a running node cannot take",
    RenderDegraded "render-degraded" "the controller cannot render the pool (RenderDegraded)",
    StaleSource "stale-source" "a generated source is left over from an older controller",
    Drain "drain" "the node cannot be drained",
    DrainWebhook "drain-webhook" "a webhook stops the node's drain",
    DrainTerminating "drain-terminating" "the drain waits for a pod that does not terminate",
    OsUpdate "os-update" "the OS image cannot be pulled",
    ImagePolicy "image-policy" "the node's signature policy rejects the OS image",
    OsRebase "os-rebase" "the OS image cannot be applied",
    OsPackages "os-packages" "packages that are layered on the node block its OS update",
    Extension "extension" "an extension or kernel cannot be installed",
    KargsUpdate "kargs-update" "a kernel argument cannot be changed",
    RpmOstreeDown "rpm-ostree-down" "rpm-ostree does not answer on the node",
    DiskFull "disk-full" "a disk of the node is full",
    FileWrite "file-write" "the daemon cannot write a file",
    FileOwner "file-owner" "a file's owner does not exist on the node",
    UnitEnable "unit-enable" "a unit cannot be enabled or disabled",
    ServiceReload "service-reload" "a service did not take the new config",
    RebootFailed "reboot-failed" "the node did not reboot when told to",
    ApiError "api-error" "the Node object cannot be updated",
    NodeNotReady "node-not-ready" "a NotReady node holds up machine-config",
    NodeCordoned "node-cordoned" "a cordoned node holds up the update",
    Paused "paused" "the pool is paused",
    PoolConflict "pool-conflict" "a node matches pools that exclude each other, and so is in none",
    ImageBuild "image-build" "the pool's OS image does not build",
    PinnedImages "pinned-images" "a pinned image cannot be fetched",
    InputRefused "input-refused" "the operator refuses some kubelet or runtime settings, so they are not applied",
    BootImageUpdate "boot-image-update" "the boot image of a MachineSet cannot be updated",
    FailingCondition "failing-condition" "some of the operator's objects report a failure",
    OperatorStalled "operator-stalled" "the operator does not finish its update, and no control-plane node is updating",
    Unclassified "unclassified" "machine-config is stuck, and nothing in the inputs says why",
}

impl FailureClass {
    pub fn is_drain(self) -> bool {
        matches!(self, Self::Drain | Self::DrainWebhook | Self::DrainTerminating)
    }

    /// Whether the daemon finds this failure by comparing files and units with its config.
    pub fn is_drift(self) -> bool {
        matches!(self, Self::DiskDrift | Self::ModeDrift | Self::FileMissing | Self::UnitDrift)
    }

    /// Whether this failure is the pool's own, so that no node reports it.
    pub fn is_about_pool(self) -> bool {
        matches!(self, Self::RenderDegraded | Self::StaleSource | Self::Paused | Self::ImageBuild)
    }

    /// Whether a message gets this class only for want of a more telling error.
    pub fn is_last_resort(self) -> bool {
        matches!(self, Self::Drain | Self::OsRebase | Self::RenderDegraded | Self::Unclassified)
    }
}
