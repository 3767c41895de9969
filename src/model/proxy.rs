//! This file gives typed views of the Proxy object, which holds a cluster's HTTP proxy settings.
//!
//! [`ClusterProxy`] is the whole object, and [`ProxySettings`] is the three fields that its spec, its status and the
//! ControllerConfig all have. The views only borrow a [`JsonTree`], so a missing field reads as empty.

use super::tree::JsonTree;

/// A view of a whole Proxy document.
#[derive(Clone, Copy)]
pub struct ClusterProxy<'a>(pub &'a JsonTree);

impl<'a> ClusterProxy<'a> {
    // The routes, from the top of the document, that are also compared or cited in a finding.
    pub const HTTP_PROXY: &'static str = "spec.httpProxy";
    pub const HTTPS_PROXY: &'static str = "spec.httpsProxy";
    pub const NO_PROXY: &'static str = "spec.noProxy";
    pub const TRUSTED_CA: &'static str = "spec.trustedCA.name";

    /// Returns the settings that the user asked for.
    pub fn spec(self) -> ProxySettings<'a> {
        ProxySettings(self.0.get("spec"))
    }

    /// Returns the settings that the installer or the network operator has computed. Only these reach the nodes.
    pub fn status(self) -> ProxySettings<'a> {
        ProxySettings(self.0.get("status"))
    }

    /// Returns the name of the ConfigMap with the certificates that the cluster is to trust.
    pub fn trusted_ca(self) -> Option<&'a str> {
        self.0.at(Self::TRUSTED_CA).non_empty()
    }
}

/// A view of a Proxy's spec or status, or of the copy of that status in a ControllerConfig.
#[derive(Clone, Copy)]
pub struct ProxySettings<'a>(pub &'a JsonTree);

impl<'a> ProxySettings<'a> {
    pub const HTTP_PROXY: &'static str = "httpProxy";
    pub const HTTPS_PROXY: &'static str = "httpsProxy";
    pub const NO_PROXY: &'static str = "noProxy";

    pub fn http_proxy(self) -> &'a str {
        self.0.get(Self::HTTP_PROXY).text()
    }

    pub fn https_proxy(self) -> &'a str {
        self.0.get(Self::HTTPS_PROXY).text()
    }

    /// Returns the hosts that are reached without the proxy, with commas between them.
    pub fn no_proxy(self) -> &'a str {
        self.0.get(Self::NO_PROXY).text()
    }

    /// Returns whether a proxy is set for HTTP or for HTTPS.
    pub fn has_server(self) -> bool {
        !self.0.get(Self::HTTP_PROXY).is_zero() || !self.0.get(Self::HTTPS_PROXY).is_zero()
    }

    /// Returns the settings as a ControllerConfig holds them: a map of those that are not empty, or null if all are.
    pub fn to_tree(self) -> JsonTree {
        let keys = [Self::HTTP_PROXY, Self::HTTPS_PROXY, Self::NO_PROXY];
        let settings =
            JsonTree::map(keys.into_iter().filter_map(|key| Some((key, self.0.get(key).non_empty()?.into()))));
        if settings.is_zero() { JsonTree::default() } else { settings }
    }
}
