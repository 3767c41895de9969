//! The installer's `install-config.yaml`.

use super::tree::Tree;

#[derive(Clone, Copy)]
pub struct InstallConfig<'a>(pub &'a Tree);

impl<'a> InstallConfig<'a> {
    pub fn recognise(tree: &'a Tree) -> Option<Self> {
        (!tree.has("kind") && (tree.has("baseDomain") || tree.has("platform") && tree.has("pullSecret")))
            .then_some(Self(tree))
    }

    pub fn platform(self) -> &'a str {
        self.0.get("platform").entries().first().map_or("", |(name, _)| name)
    }

    pub fn machine_networks(self) -> Vec<&'a str> {
        let networking = self.0.get("networking");
        let listed = networking.get("machineNetwork").items().iter().map(|network| network.get("cidr").text());
        listed.chain(networking.get("machineCIDR").non_empty()).collect()
    }

    pub fn has_proxy(self) -> bool {
        !self.0.at("proxy.httpProxy").is_zero() || !self.0.at("proxy.httpsProxy").is_zero()
    }

    /// `None` if the installer's default applies to any pool.
    pub fn worker_count(self) -> Option<i64> {
        let pools = self.0.get("compute").items();
        let replicas = pools.iter().map(|pool| pool.get("replicas").as_int());
        replicas.reduce(|a, b| Some(a?.saturating_add(b?))).flatten()
    }
}
