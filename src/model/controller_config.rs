//! This file gives a typed view of a ControllerConfig's spec, in which the operator gathers what its templates read.
//!
//! The view only borrows a [`JsonTree`] and validates nothing, so a missing field reads as empty.

use super::infrastructure::InfrastructureConfig;
use super::kind::ObjectKind;
use super::object::{KubeObject, ObjectLookup};
use super::proxy::ProxySettings;
use super::tree::JsonTree;

/// A view of the `spec` of a ControllerConfig.
#[derive(Clone, Copy)]
pub struct ControllerConfigSpec<'a>(pub &'a JsonTree);

impl<'a> ControllerConfigSpec<'a> {
    // The routes, from the top of the spec, that are also written, compared or cited in a finding.
    pub const INFRA: &'static str = "infra";
    pub const PLATFORM_STATUS: &'static str = "infra.status.platformStatus";
    pub const PLATFORM: &'static str = "platform";
    pub const ETCD_DISCOVERY_DOMAIN: &'static str = "etcdDiscoveryDomain";
    pub const DNS: &'static str = "dns";
    pub const BASE_DOMAIN: &'static str = "dns.spec.baseDomain";
    pub const PROXY: &'static str = "proxy";
    pub const NO_PROXY: &'static str = "proxy.noProxy";
    pub const CLUSTER_DNS_IP: &'static str = "clusterDNSIP";
    pub const IP_FAMILIES: &'static str = "ipFamilies";
    pub const NETWORK_TYPE: &'static str = "networkType";
    pub const NETWORK: &'static str = "network";
    pub const TRUST_BUNDLE: &'static str = "additionalTrustBundle";
    pub const CLOUD_CONFIG: &'static str = "cloudProviderConfig";
    pub const CLOUD_CA: &'static str = "cloudProviderCAData";
    pub const IMAGES: &'static str = "images";
    pub const OS_IMAGE_URL: &'static str = "osImageURL";
    pub const BASE_OS_IMAGE: &'static str = "baseOSContainerImage";
    pub const EXTENSIONS_IMAGE: &'static str = "baseOSExtensionsContainerImage";
    pub const RELEASE_IMAGE: &'static str = "releaseImage";

    /// Returns the spec of the last ControllerConfig among `objects`.
    pub fn find(objects: &'a [KubeObject]) -> Option<Self> {
        objects.last_with_kind(ObjectKind::ControllerConfig).map(|config| Self(config.spec()))
    }

    /// Returns the embedded copy of the Infrastructure.
    pub fn infrastructure(self) -> InfrastructureConfig<'a> {
        InfrastructureConfig(self.0.get(Self::INFRA))
    }

    /// Returns the embedded copy of the DNS object.
    pub fn dns(self) -> &'a JsonTree {
        self.0.get(Self::DNS)
    }

    /// Returns the copy of the Proxy's status.
    pub fn proxy(self) -> ProxySettings<'a> {
        ProxySettings(self.0.get(Self::PROXY))
    }

    pub fn cluster_dns_ip(self) -> &'a JsonTree {
        self.0.get(Self::CLUSTER_DNS_IP)
    }

    pub fn network_type(self) -> &'a JsonTree {
        self.0.get(Self::NETWORK_TYPE)
    }

    /// Returns the change of MTU that is under way, if there is one.
    pub fn mtu_migration(self) -> Option<&'a JsonTree> {
        Some(self.0.get(Self::NETWORK).get("mtuMigration")).filter(|migration| !migration.is_null())
    }

    /// Returns the additional trust bundle, still in base64.
    pub fn encoded_trust_bundle(self) -> &'a str {
        self.0.get(Self::TRUST_BUNDLE).text()
    }

    /// Returns the map of the images that the templates name.
    pub fn images(self) -> &'a JsonTree {
        self.0.get(Self::IMAGES)
    }

    /// Returns the image of the machine-config operator itself.
    pub fn operator_image(self) -> &'a str {
        self.images().get("machineConfigOperator").text()
    }

    /// Returns the image of the pause container that every pod has.
    pub fn pause_image(self) -> Option<&'a str> {
        self.images().get("infraImageKey").non_empty()
    }

    /// Returns the OS image in the old format, which [`Self::base_os_image`] has replaced.
    pub fn os_image_url(self) -> &'a str {
        self.0.get(Self::OS_IMAGE_URL).text()
    }

    pub fn base_os_image(self) -> &'a str {
        self.0.get(Self::BASE_OS_IMAGE).text()
    }

    pub fn release_image(self) -> Option<&'a str> {
        self.0.get(Self::RELEASE_IMAGE).non_empty()
    }
}
