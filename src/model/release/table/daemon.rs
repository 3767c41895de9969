//! What the daemon does on a node.

use super::{Feature, since, up_to};

impl Feature {
    pub const SERVED_CONFIG_ON_NODE: Self = since(4, 4);
    pub const DAEMON_DECOMPRESSES: Self = since(4, 10);
    pub const REBOOTLESS_UPDATES: Self = since(4, 7);
    pub const SAFE_REGISTRIES_CHANGES: Self = since(4, 8);
    pub const RELOADS_FOR_SIGNATURE_POLICY: Self = since(4, 10);
    pub const DRAIN_OVERRIDE_CONFIG_MAP: Self = since(4, 14).and(up_to(4, 19));
    pub const RESTARTS_CRIO_FOR_TRUST_BUNDLE: Self = since(4, 14);
    pub const REBOOTLESS_INTERNAL_PULL_SECRET: Self = since(4, 14).and(up_to(4, 15));
    pub const REBOOTLESS_KUBELET_CA: Self = since(4, 7).and(up_to(4, 16));
    pub const RELOADS_FOR_NAMESPACE_POLICIES: Self = since(4, 18);
    pub const NODE_DISRUPTION_POLICIES: Self = since(4, 16);
    pub const POLICY_MATCHES_DIRECTORIES: Self = since(4, 17);
    pub const IRRECONCILABLE_OVERRIDES: Self = since(4, 20);
}
