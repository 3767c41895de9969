//! This file leads from a field that the templates read to the object that a user would edit to change it.

use super::{cloud_config_key, cloud_config_map_name};
use crate::generate::templates::data::{GATES, PULL_SECRET, STORAGE_DRIVER, TLS_CIPHER_SUITES, TLS_MIN_VERSION};
use crate::model::controller_config::ControllerConfigSpec;
use crate::model::infrastructure::InfrastructureConfig;
use crate::model::kind::ObjectKind;
use crate::model::tree::JsonTree;
use crate::model::well_known_objects::{BUNDLE_KEY, CLOUD_CONFIG, GLOBAL_PULL_SECRET, PULL_SECRET_KEY, USER_BUNDLE};

/// The name of a cluster's one ControllerConfig.
pub const CONTROLLER_CONFIG: &str = "machine-config-controller";

/// The object and field from which the operator fills a field of the templates' data.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TemplateFieldSource {
    pub kind: ObjectKind,
    pub name: String,
    /// The field that the operator reads there.
    pub field: String,
}

impl TemplateFieldSource {
    /// Returns the source of the field at `route`. `spec` is a ControllerConfig's spec or the templates' data.
    ///
    /// The ControllerConfig itself is the source only where no other object feeds the field.
    pub fn for_route(route: &str, spec: &JsonTree) -> Self {
        let (head, rest) = route.split_once('.').unwrap_or((route, ""));
        let cluster = |kind, field: &str| Self {
            kind,
            name: "cluster".to_owned(),
            field: field.trim_end_matches('.').to_owned(),
        };
        let data = |kind, name: &str, key: &str| Self { kind, name: name.to_owned(), field: format!("data[{key}]") };
        let cloud_config = Some(cloud_config_map_name(spec).1).filter(|name| !name.is_empty()).unwrap_or(CLOUD_CONFIG);
        match head {
            ControllerConfigSpec::INFRA => cluster(ObjectKind::Infrastructure, rest),
            ControllerConfigSpec::PLATFORM => cluster(ObjectKind::Infrastructure, InfrastructureConfig::PLATFORM_TYPE),
            ControllerConfigSpec::ETCD_DISCOVERY_DOMAIN => {
                cluster(ObjectKind::Infrastructure, InfrastructureConfig::ETCD_DISCOVERY_DOMAIN)
            }
            ControllerConfigSpec::DNS => cluster(ObjectKind::Dns, rest),
            ControllerConfigSpec::PROXY => cluster(ObjectKind::Proxy, &format!("status.{rest}")),
            ControllerConfigSpec::CLUSTER_DNS_IP | ControllerConfigSpec::IP_FAMILIES => {
                cluster(ObjectKind::Network, "spec.serviceNetwork")
            }
            ControllerConfigSpec::NETWORK_TYPE => cluster(ObjectKind::Network, "spec.networkType"),
            ControllerConfigSpec::NETWORK => cluster(
                ObjectKind::Network,
                &format!("status.migration.mtu{}", rest.trim_start_matches("mtuMigration")),
            ),
            ControllerConfigSpec::TRUST_BUNDLE => data(ObjectKind::ConfigMap, USER_BUNDLE, BUNDLE_KEY),
            ControllerConfigSpec::CLOUD_CA => data(ObjectKind::ConfigMap, cloud_config, "ca-bundle.pem"),
            ControllerConfigSpec::CLOUD_CONFIG => data(
                ObjectKind::ConfigMap,
                cloud_config,
                Some(cloud_config_key(spec)).filter(|key| !key.is_empty()).unwrap_or("config"),
            ),
            PULL_SECRET => data(ObjectKind::Secret, GLOBAL_PULL_SECRET, PULL_SECRET_KEY),
            TLS_MIN_VERSION | TLS_CIPHER_SUITES => cluster(ObjectKind::ApiServer, "spec.tlsSecurityProfile"),
            GATES => cluster(ObjectKind::FeatureGate, "spec.featureSet"),
            STORAGE_DRIVER => cluster(ObjectKind::Storage, "spec.vsphereStorageDriver"),
            _ => Self {
                kind: ObjectKind::ControllerConfig,
                name: CONTROLLER_CONFIG.to_owned(),
                field: format!("spec.{route}"),
            },
        }
    }
}
