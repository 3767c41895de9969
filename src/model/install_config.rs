//! This file reads the few fields that mclens needs from the installer's `install-config.yaml`.

use super::tree::JsonTree;

/// A view of an `install-config.yaml` document.
#[derive(Clone, Copy)]
pub struct InstallConfig<'a>(pub &'a JsonTree);

impl<'a> InstallConfig<'a> {
    /// Returns a view of `tree` if it looks like an install config. That file has no `kind`, so its keys must tell.
    pub fn recognise(tree: &'a JsonTree) -> Option<Self> {
        if tree.has("kind") {
            return None;
        }
        let has_platform_and_secret = tree.has("platform") && tree.has("pullSecret");
        (tree.has("baseDomain") || has_platform_and_secret).then_some(Self(tree))
    }

    /// Returns the key under `platform`, such as `aws`, or `""` if there is none.
    pub fn platform(self) -> &'a str {
        self.0.get("platform").entries().first().map_or("", |(name, _)| name)
    }

    /// Returns the CIDRs of `machineNetwork`, followed by that of the older field `machineCIDR`.
    pub fn machine_networks(self) -> Vec<&'a str> {
        let networking = self.0.get("networking");
        let listed = networking.get("machineNetwork").items().iter().map(|network| network.get("cidr").text());
        listed.chain(networking.get("machineCIDR").non_empty()).collect()
    }

    pub fn has_proxy(self) -> bool {
        !self.0.at("proxy.httpProxy").is_zero() || !self.0.at("proxy.httpsProxy").is_zero()
    }

    /// Returns the sum of the compute pools' replicas, or `None` if any of it is left to the installer's default.
    pub fn worker_count(self) -> Option<i64> {
        let pools = self.0.get("compute").items();
        if pools.is_empty() {
            return None;
        }
        let mut total = 0_i64;
        for pool in pools {
            total = total.saturating_add(pool.get("replicas").as_int()?);
        }
        Some(total)
    }
}
