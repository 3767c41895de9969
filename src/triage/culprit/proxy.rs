//! This file works out from the error of a failed image pull whether the pull went through the cluster's proxy.
//!
//! Go's HTTP client says `proxyconnect` when it cannot reach a proxy, and a bare `dial tcp` when it tried the host itself.

use crate::model::controller_config::ControllerConfigSpec;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::proxy::{ClusterProxy, ProxySettings};
use crate::triage::trouble::PoolTrouble;

/// The way that a failed pull took, in a cluster that has a proxy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PullRoute {
    /// The proxy could not be reached, or refused the connection to the registry.
    StoppedAtProxy,
    /// The pull got as far as a certificate that the node does not trust, which may be the proxy's.
    UntrustedThroughProxy,
    /// The node dialled the registry itself, as `noProxy` tells it to.
    Exempt,
    /// The node dialled the registry itself, although it should have used the proxy.
    Bypassed,
}

/// The settings that the nodes have been given. A Proxy that is only a manifest has no status yet.
fn proxy_in_force(objects: &[KubeObject]) -> Option<ProxySettings<'_>> {
    let proxy = objects.last_with_kind(ObjectKind::Proxy).map(|object| ClusterProxy(&object.tree));
    let controller = objects.last_with_kind(ObjectKind::ControllerConfig);
    let copy = controller.map(|object| ControllerConfigSpec(object.spec()).proxy());
    let candidates = [proxy.map(ClusterProxy::status), proxy.map(ClusterProxy::spec), copy];
    candidates.into_iter().flatten().find(|settings| !settings.https_proxy().is_empty())
}

/// Returns the way that the trouble's pull took. Returns `None` if the cluster has no proxy, or if the error has
/// nothing to do with it.
pub fn find_pull_route(objects: &[KubeObject], trouble: &PoolTrouble) -> Option<PullRoute> {
    let no_proxy = proxy_in_force(objects)?.no_proxy();
    let texts = trouble.first_symptom().failures().map(|failure| failure.text.for_parsing());
    // A message holds one request for each mirror, and the mirrors are tried first.
    let mut requests = texts.flat_map(|text| text.split("https://").skip(1));
    requests.find_map(|request| classify_request(request, no_proxy))
}

/// Classifies the text that follows `https://` in an error.
fn classify_request(request: &str, no_proxy: &str) -> Option<PullRoute> {
    let host = request.split(['/', '"', ' ']).next()?;
    let is_exempt = no_proxy.split(',').any(|entry| may_exempt(entry.trim(), host));
    if request.contains("proxyconnect") || request.contains("Proxy Authentication Required") {
        Some(PullRoute::StoppedAtProxy)
    } else if request.contains("dial tcp") {
        Some(if is_exempt { PullRoute::Exempt } else { PullRoute::Bypassed })
    } else if request.contains("x509:") && !is_exempt {
        Some(PullRoute::UntrustedThroughProxy)
    } else {
        None
    }
}

/// Whether this entry of `noProxy` covers `host`, which may have a port. An address is taken to be in any network that
/// is listed, so that a bypass is never claimed wrongly.
fn may_exempt(entry: &str, host: &str) -> bool {
    let name = host.rsplit_once(':').map_or(host, |(name, _port)| name);
    if entry.contains('/') {
        return name.starts_with('[') || name.parse::<std::net::IpAddr>().is_ok();
    }
    let domain = entry.trim_start_matches(['*', '.']);
    let is_in_domain = name == domain || name.ends_with(&format!(".{domain}"));
    entry == "*" || entry == host || is_in_domain
}
