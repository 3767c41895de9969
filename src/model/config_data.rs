//! Where a cluster keeps the ConfigMaps and Secrets that bear on its renders and nodes.

pub const USER_NAMESPACE: &str = "openshift-config";
pub const OPERATOR_NAMESPACE: &str = "openshift-machine-config-operator";

pub const USER_BUNDLE: &str = "user-ca-bundle";
pub const BUNDLE_KEY: &str = "ca-bundle.crt";
pub const GLOBAL_PULL_SECRET: &str = "pull-secret";
pub const PULL_SECRET_KEY: &str = ".dockerconfigjson";
pub const CLOUD_CONFIG: &str = "cloud-provider-config";
/// The namespace and name of the cloud config as another operator has rewritten it.
pub const MANAGED_CLOUD_CONFIG: (&str, &str) = ("openshift-config-managed", "kube-cloud-config");
pub const INSTALL_CONFIG_MAP: &str = "cluster-config-v1";
pub const INSTALLER_VERSION_MAPS: [&str; 2] = ["openshift-install", "openshift-install-manifests"];
/// While it exists, no change to the registries drains a node.
pub const DRAIN_OVERRIDE: &str = "image-registry-override-drain";
