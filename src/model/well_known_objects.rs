//! This file gives the namespaces, names and keys of the ConfigMaps and Secrets that affect a cluster's renders and
//! nodes.

pub const USER_NAMESPACE: &str = "openshift-config";
pub const OPERATOR_NAMESPACE: &str = "openshift-machine-config-operator";

/// The ConfigMap in which the installer puts `additionalTrustBundle`.
pub const USER_BUNDLE: &str = "user-ca-bundle";
pub const BUNDLE_KEY: &str = "ca-bundle.crt";
pub const GLOBAL_PULL_SECRET: &str = "pull-secret";
pub const PULL_SECRET_KEY: &str = ".dockerconfigjson";
pub const CLOUD_CONFIG: &str = "cloud-provider-config";
/// The namespace and name of the ConfigMap that holds the cloud config after another operator has rewritten it.
pub const MANAGED_CLOUD_CONFIG: (&str, &str) = ("openshift-config-managed", "kube-cloud-config");
/// The ConfigMap that holds a copy of `install-config.yaml`.
pub const INSTALL_CONFIG_MAP: &str = "cluster-config-v1";
/// The ConfigMaps in which the installer records its version.
pub const INSTALLER_VERSION_MAPS: [&str; 2] = ["openshift-install", "openshift-install-manifests"];
/// While a ConfigMap of this name exists, no change to the registries drains a node.
pub const DRAIN_OVERRIDE: &str = "image-registry-override-drain";
