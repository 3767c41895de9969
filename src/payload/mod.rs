//! This module holds what a release brings: its version, its image list, the operator's templates, the feature gates,
//! its own manifests and the tuning operator's assets.
//!
//! [`ReleasePayload`] holds them all, and is the only route by which they reach the generators. `image` reads them
//! from a release image. Without one, they come from the inputs and from `--templates`.

pub mod build_date;
pub mod feature_gates;
pub mod fetch_command;
pub mod image;
pub mod image_policies;
pub mod images;
pub mod manifests;
mod selection;
pub mod templates;
pub mod tuning_assets;

use crate::input::install::InstallFiles;
use crate::model::caveat::SimulationObstacle;
use crate::model::gates::feature_set_name;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::release::{Release, ReleaseVersion};
use images::ImageList;
use manifests::ReleaseManifests;
use templates::TemplateFiles;
use tuning_assets::TuningAssets;

/// What is known of one release image. Each part is `None` if the inputs do not hold it.
#[derive(Clone, Debug, Default)]
pub struct ReleasePayload {
    /// The full version, such as `4.18.7`, by which the FeatureGate lists its gates.
    pub version: Option<String>,
    pub images: Option<ImageList>,
    pub templates: Option<TemplateFiles>,
    /// The FeatureGate with the status that the release gives it on the bootstrap host.
    pub feature_gate: Option<KubeObject>,
    /// The release's FeatureGates and image policies. Only a release image gives them.
    pub manifests: Option<ReleaseManifests>,
    pub tuning_assets: Option<TuningAssets>,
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

    /// Returns the image list, unless it is absent or belongs to another release.
    pub fn images_for(&self, release: Release) -> Result<&ImageList, SimulationObstacle> {
        let images = self.images.as_ref().ok_or(SimulationObstacle::NoImageList)?;
        if !release.may_be_version(images.version()) {
            return Err(SimulationObstacle::ImageListOfOtherVersion(images.version().to_owned()));
        }
        Ok(images)
    }

    /// Returns why the FeatureGate at hand is not the one that the bootstrap host of `install` has: it is absent, or
    /// for another version or feature set. The gates change between z-streams too.
    pub fn feature_gate_obstacle(&self, install: &InstallFiles, release: Release) -> Option<SimulationObstacle> {
        let Some(gate) = &self.feature_gate else { return Some(SimulationObstacle::NoFeatureGateStatus) };
        let entries = gate.status().get("featureGates").items();
        let versions: Vec<String> = entries.iter().map(|entry| entry.get("version").text().to_owned()).collect();
        let listed_version = self.images.as_ref().map(ImageList::version).filter(|text| is_version(text));
        let exact_version = self.version.as_deref().or(listed_version);
        let fits = |version: &String| match exact_version {
            Some(exact) if is_version(version) => version == exact,
            _ => release.may_be_version(version),
        };
        if !versions.iter().any(fits) {
            return Some(SimulationObstacle::FeatureGateOfOtherVersions(versions));
        }
        let given = feature_set_name(gate.spec()).to_owned();
        let wanted = wanted_feature_set(install)?;
        (wanted != given).then_some(SimulationObstacle::FeatureGateOfOtherSet { given, wanted })
    }

    /// Whether this is a release of OKD, as far as its version or its image list says.
    pub fn is_okd(&self) -> bool {
        let mut versions = self.version.as_deref().into_iter().chain(self.images.as_ref().map(ImageList::version));
        versions.any(|text| text.parse().is_ok_and(|version: ReleaseVersion| version.is_okd()))
    }
}

fn is_version(text: &str) -> bool {
    text.parse::<ReleaseVersion>().is_ok()
}

/// Returns the feature set that the install's FeatureGate names, or else its install-config.
fn wanted_feature_set(install: &InstallFiles) -> Option<String> {
    match install.bootstrap_objects().find_named(ObjectKind::FeatureGate, "cluster") {
        Some(gate) => Some(feature_set_name(gate.spec()).to_owned()),
        None => install.config().map(|config| feature_set_name(&config).to_owned()),
    }
}
