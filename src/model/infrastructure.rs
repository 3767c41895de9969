//! This file gives a typed view of the Infrastructure object, which describes a cluster's platform and topology.
//!
//! The view only borrows a [`JsonTree`] and validates nothing, so a missing field reads as empty.

use super::tree::JsonTree;

/// A view of a whole Infrastructure document, on its own or embedded in a ControllerConfig.
#[derive(Clone, Copy)]
pub struct InfrastructureConfig<'a>(pub &'a JsonTree);

impl<'a> InfrastructureConfig<'a> {
    // The routes, from the top of the document, that are also written, compared or cited in a finding.
    pub const PLATFORM_SPEC: &'static str = "spec.platformSpec";
    pub const PLATFORM_STATUS: &'static str = "status.platformStatus";
    pub const PLATFORM_TYPE: &'static str = "status.platformStatus.type";
    pub const NAME: &'static str = "status.infrastructureName";
    pub const ETCD_DISCOVERY_DOMAIN: &'static str = "status.etcdDiscoveryDomain";
    const AWS_ENDPOINTS_IN_SPEC: &'static str = "spec.platformSpec.aws.serviceEndpoints";
    const AWS_ENDPOINTS_IN_STATUS: &'static str = "status.platformStatus.aws.serviceEndpoints";

    pub fn status(self) -> &'a JsonTree {
        self.0.get("status")
    }

    /// Returns the settings that the user asked for, under a key for the platform such as `baremetal`.
    pub fn platform_spec(self) -> &'a JsonTree {
        self.0.at(Self::PLATFORM_SPEC)
    }

    /// Returns the settings that are in effect, under a key for the platform. The templates read these.
    pub fn platform_status(self) -> &'a JsonTree {
        self.0.at(Self::PLATFORM_STATUS)
    }

    /// Returns the platform's name, such as `AWS`.
    pub fn platform_type(self) -> &'a JsonTree {
        self.0.at(Self::PLATFORM_TYPE)
    }

    /// Returns the platform's name from `status.platform`, the field that `platformStatus` has replaced.
    pub fn legacy_platform(self) -> Option<&'a str> {
        self.status().get("platform").non_empty()
    }

    pub fn aws_region(self) -> Option<&'a str> {
        self.platform_status().at("aws.region").non_empty()
    }

    /// Returns whether the status lists custom AWS service endpoints.
    pub fn has_aws_endpoints_in_status(self) -> bool {
        !self.0.at(Self::AWS_ENDPOINTS_IN_STATUS).is_zero()
    }

    /// Returns the route at which custom AWS service endpoints are listed. The spec comes before the status.
    pub fn aws_endpoints_route(self) -> Option<&'static str> {
        let routes = [Self::AWS_ENDPOINTS_IN_SPEC, Self::AWS_ENDPOINTS_IN_STATUS];
        routes.into_iter().find(|route| !self.0.at(route).is_zero())
    }

    /// Returns the reference to the user's cloud config, which has the `name` of a ConfigMap and a `key` in it.
    pub fn cloud_config(self) -> &'a JsonTree {
        self.0.at("spec.cloudConfig")
    }

    pub fn cloud_config_name(self) -> &'a str {
        self.cloud_config().get("name").text()
    }

    pub fn cloud_config_key(self) -> &'a str {
        self.cloud_config().get("key").text()
    }

    pub fn api_server_internal_uri(self) -> &'a str {
        self.status().get("apiServerInternalURI").text()
    }

    pub fn etcd_discovery_domain(self) -> Option<&'a str> {
        self.0.at(Self::ETCD_DISCOVERY_DOMAIN).non_empty()
    }

    /// Returns whether the control plane is one node.
    pub fn is_single_replica(self) -> bool {
        self.control_plane_topology() == "SingleReplica"
    }

    /// Returns whether the control plane has an arbiter node, which is in a pool of its own.
    pub fn has_arbiter(self) -> bool {
        self.control_plane_topology() == "HighlyAvailableArbiter"
    }

    fn control_plane_topology(self) -> &'a str {
        self.status().get("controlPlaneTopology").text()
    }

    /// Returns whether the install asked for workload partitioning on all nodes.
    pub fn partitions_all_nodes(self) -> bool {
        self.status().get("cpuPartitioning").text() == "AllNodes"
    }
}
