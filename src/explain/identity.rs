//! Says which cluster a report is about, for a reader who has only the report.

use super::input::SINGLETON_NAME;
use crate::model::controller_config::ControllerConfigSpec;
use crate::model::infrastructure::InfrastructureConfig;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};

/// A cluster's infrastructure name and platform, as far as the inputs give them.
#[derive(Clone, Debug, Default)]
pub struct ClusterIdentity {
    pub name: Option<String>,
    pub platform: Option<String>,
}

impl ClusterIdentity {
    /// Reads the Infrastructure, or else its copy in the ControllerConfig.
    pub fn from_objects(objects: &[KubeObject]) -> Self {
        let stored = objects.find_named(ObjectKind::Infrastructure, SINGLETON_NAME);
        let stored = stored.map(|object| InfrastructureConfig(&object.tree));
        let Some(infrastructure) =
            stored.or_else(|| ControllerConfigSpec::find(objects).map(ControllerConfigSpec::infrastructure))
        else {
            return Self::default();
        };
        let platform = infrastructure.platform_type().non_empty().or(infrastructure.legacy_platform());
        Self {
            name: infrastructure.0.at(InfrastructureConfig::NAME).non_empty().map(str::to_owned),
            platform: platform.map(str::to_owned),
        }
    }
}
