//! What the daemon does on a node.

use super::{ReleaseFeature, since, since_backport, up_to};

impl ReleaseFeature {
    pub const SERVED_CONFIG_ON_NODE: Self = since(4, 4);
    pub const DAEMON_DECOMPRESSES: Self = since(4, 10);
    /// From 4.20 it passes over a unit that it is to enable or disable and cannot find.
    pub const DAEMON_FAILS_ON_ABSENT_UNIT: Self = since(4, 7).and(up_to(4, 19));
    /// Later builds of OKD are all on CentOS Stream CoreOS.
    pub const OKD_ON_FEDORA: Self = up_to(4, 15);
    /// Some builds of OKD's OS come without runc, while upgraded clusters still have a config that selects it.
    pub const OKD_MAY_LACK_RUNC: Self = since(4, 20);
    pub const SYSTEM_RESERVED_BY_FLAG: Self = since(4, 8);

    // What it refuses.
    pub const REFUSES_FORCE_FILE: Self = since(4, 12);
    pub const MAY_REMOVE_ALL_USERS: Self = since(4, 14);
    pub const IRRECONCILABLE_OVERRIDES: Self = since(4, 23).gated("IrreconcilableMachineConfig", since(4, 20));

    // What spares a node the reboot.
    pub const REBOOTLESS_UPDATES: Self = since(4, 7);
    pub const RELOADS_FOR_SIGNATURE_POLICY: Self = since(4, 10);
    pub const RESTARTS_CRIO_FOR_TRUST_BUNDLE: Self = since_backport(4, 14);
    pub const REBOOTLESS_INTERNAL_PULL_SECRET: Self = since(4, 14).and(up_to(4, 15));
    pub const REBOOTLESS_SIGSTORE_AND_NMSTATE: Self = since(4, 16);
    pub const NODE_DISRUPTION_POLICIES: Self =
        since(4, 17).gated("NodeDisruptionPolicy", since(4, 16).and(up_to(4, 19)));
    pub const POLICY_MATCHES_DIRECTORIES: Self = since(4, 17);
    pub const POLICY_FOR_TRUST_BUNDLE: Self = since(4, 17);
    pub const RELOADS_FOR_NAMESPACE_POLICIES: Self = since(4, 18);
    pub const POLICY_FOR_CREDENTIAL_PROVIDERS: Self = since(4, 22);
    pub const POLICY_FOR_INTERNAL_RELEASE_IMAGE: Self = since(4, 22);

    // What spares it the drain for `registries.conf`.
    pub const SAFE_REGISTRIES_CHANGES: Self = since(4, 8);
    pub const DAEMON_KNOWS_REGISTRIES_BY_PREFIX: Self = since(4, 9);
    /// Before, an entry that stays as it was is judged like a new one, and the file must be in both configs.
    pub const DAEMON_PASSES_UNCHANGED_REGISTRIES: Self = since(4, 10);
    pub const DRAIN_OVERRIDE_CONFIG_MAP: Self = since_backport(4, 14).and(up_to(4, 19));
    pub const POLICY_HONOURS_DRAIN_OVERRIDE: Self = since(4, 17);

    // Pools whose image the cluster builds, in the releases where these reboot for every change.
    pub const POOL_LABEL_FORCES_REBOOT: Self = since(4, 14).and(up_to(4, 15));
    pub const MACHINE_OS_CONFIG_FORCES_REBOOT: Self = LAYERING.gated("OnClusterBuild", LAYERING);
}

/// Where the gate is off by default, the kind exists only once it is on.
const LAYERING: ReleaseFeature = since(4, 16).and(up_to(4, 19));
