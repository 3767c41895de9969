//! This file reads a release image's folder `release-manifests`, and keeps the few manifests that bear on a render.

use std::io;

use super::image::files::FolderFiles;
use super::image::identity::MULTI_ARCHITECTURE;
use super::images::ImageList;
use crate::content::{json, yaml};
use crate::input::relevance::{IMAGE_REFERENCES, scan_values};
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectSource};
use crate::model::paths;
use crate::model::release::ReleaseVersion;
use crate::model::tree::JsonTree;

/// The file that lists the versions which may update to the release.
pub(super) const RELEASE_METADATA: &str = "release-metadata";

/// A release has hundreds of manifests, some of them large. Only those that mention one of these kinds are parsed.
const KEPT_KINDS: [&str; 3] = ["FeatureGate", "ClusterImagePolicy", "ImagePolicy"];

/// What a release image's own manifests say. The objects are in the order of their files, and keep the annotations by
/// which the cluster-version operator selects among them.
#[derive(Clone, Debug)]
pub struct ReleaseManifests {
    pub version: ReleaseVersion,
    pub images: ImageList,
    /// The versions that may update to this release.
    pub previous_versions: Vec<String>,
    /// Whether the release says that it is for all architectures.
    pub is_multi_architecture: bool,
    /// One FeatureGate for each cluster profile and feature set.
    pub feature_gates: Vec<KubeObject>,
    /// The ClusterImagePolicies and ImagePolicies, for every cluster profile and feature set.
    pub image_policies: Vec<KubeObject>,
}

impl ReleaseManifests {
    /// Parses the files of the folder. `label` is how messages name the folder.
    pub fn parse(files: &FolderFiles, label: &str) -> io::Result<Self> {
        let list = read_image_list(files, label)?;
        let images = ImageList::new(&list).ok_or_else(|| {
            manifest_error(IMAGE_REFERENCES, "it is not an ImageStream with the tag machine-config-operator")
        })?;
        let version = images.version().parse().map_err(|_| {
            manifest_error(IMAGE_REFERENCES, format!("its name {:?} is not an OpenShift version", images.version()))
        })?;
        let metadata = read_metadata(files)?;
        let previous_versions = metadata.get("previous").strings().map(str::to_owned).collect();
        let architecture = metadata.get("metadata").get("release.openshift.io/architecture").text();
        let is_multi_architecture = architecture == MULTI_ARCHITECTURE;

        let mut feature_gates = Vec::new();
        let mut image_policies = Vec::new();
        for (name, bytes) in files.iter().filter(|(name, bytes)| may_hold_kept_kind(name, bytes)) {
            for object in parse_objects(name, bytes, label)? {
                match object.kind {
                    ObjectKind::FeatureGate => feature_gates.push(object),
                    ObjectKind::ClusterImagePolicy | ObjectKind::ImagePolicy => image_policies.push(object),
                    _ => {}
                }
            }
        }
        Ok(Self { version, images, previous_versions, is_multi_architecture, feature_gates, image_policies })
    }
}

fn read_image_list(files: &FolderFiles, label: &str) -> io::Result<KubeObject> {
    let bytes = files.get(IMAGE_REFERENCES).ok_or_else(|| {
        io::Error::other(format!("it has no release-manifests/{IMAGE_REFERENCES}, so it is not a release image"))
    })?;
    let list = parse_objects(IMAGE_REFERENCES, bytes, label)?.pop();
    list.ok_or_else(|| manifest_error(IMAGE_REFERENCES, "it is empty"))
}

fn read_metadata(files: &FolderFiles) -> io::Result<JsonTree> {
    let Some(bytes) = files.get(RELEASE_METADATA) else { return Ok(JsonTree::default()) };
    Ok(parse_documents(RELEASE_METADATA, bytes)?.pop().unwrap_or_default())
}

fn may_hold_kept_kind(name: &str, bytes: &[u8]) -> bool {
    let is_manifest = !name.contains('/') && matches!(paths::extension(name), "yaml" | "yml" | "json");
    is_manifest && scan_values("kind", &String::from_utf8_lossy(bytes)).any(|kind| KEPT_KINDS.contains(&kind))
}

fn parse_objects(name: &str, bytes: &[u8], label: &str) -> io::Result<Vec<KubeObject>> {
    let objects = parse_documents(name, bytes)?.into_iter().map(|tree| KubeObject {
        kind: ObjectKind::from_type_meta(&tree),
        tree,
        file: format!("{label}/{name}").into(),
        source: ObjectSource::Manifest,
        input_index: 0,
        wrapper: None,
        is_spaced_json: false,
    });
    Ok(objects.collect())
}

/// Parses JSON or YAML. A release has JSON in files that are named `.yaml`.
fn parse_documents(name: &str, bytes: &[u8]) -> io::Result<Vec<JsonTree>> {
    let text = str::from_utf8(bytes).map_err(|_| manifest_error(name, "it is not UTF-8 text"))?;
    match json::parse(text) {
        Ok(document) => Ok(vec![document]),
        Err(_) => yaml::parse(text).map_err(|error| manifest_error(name, error)),
    }
}

fn manifest_error(name: &str, cause: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("release-manifests/{name}: {cause}"))
}
