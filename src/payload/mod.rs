//! What a release brings: its version, its image list, the operator's templates and the feature gates.
//!
//! [`ReleasePayload`] holds all four, and is the only route by which they reach the generators.

pub mod fetch_command;
pub mod images;
pub mod templates;

use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use images::ImageList;
use templates::TemplateFiles;

/// What is known of one release image. Each part is `None` if the inputs do not hold it.
#[derive(Clone, Debug, Default)]
pub struct ReleasePayload {
    /// The full version, such as `4.18.7`, by which the FeatureGate lists its gates.
    pub version: Option<String>,
    pub images: Option<ImageList>,
    pub templates: Option<TemplateFiles>,
    /// The FeatureGate with the status that the release gives it on the bootstrap host.
    pub feature_gate: Option<KubeObject>,
}

impl ReleasePayload {
    /// Gathers the parts that lie among the objects of the inputs.
    pub fn from_objects(objects: &[KubeObject]) -> Self {
        let has_status = |gate: &&KubeObject| !gate.status().is_deeply_zero();
        Self {
            images: ImageList::find(objects),
            feature_gate: objects.with_kind(ObjectKind::FeatureGate).rfind(has_status).cloned(),
            ..Self::default()
        }
    }
}
