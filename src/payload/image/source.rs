//! This file works out what the user means by a release image's `SOURCE`, the word `auto` included.

use std::io;
use std::path::{Path, PathBuf};

use super::files::ImageFolder;
use super::reference::{ImageDigest, PullSpec};
use crate::input::bundle::InputBundle;
use crate::model::controller_config::ControllerConfigSpec;
use crate::model::kind::ObjectKind;
use crate::model::names::RELEASE_VERSION;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::words::distinct;

/// The source that stands for the pull spec which the inputs name.
pub const AUTO: &str = "auto";

/// Where a release image is.
#[derive(Clone, Debug)]
pub enum ImageSource {
    Registry(PullSpec),
    /// A mirror folder, an archive or cache of oc-mirror, or an OCI layout. `digest` picks one of its releases.
    Store {
        path: PathBuf,
        digest: Option<ImageDigest>,
    },
    /// A folder as `mclens unpack` writes it.
    Unpacked(PathBuf),
}

impl ImageSource {
    /// Interprets `argument`. For `auto`, the first of `inputs` that names an image counts.
    pub fn resolve(argument: &Path, inputs: &[&InputBundle]) -> io::Result<Self> {
        let text = argument.to_string_lossy();
        if text == AUTO {
            return find_named_image(inputs).map(Self::Registry);
        }
        if argument.join(ImageFolder::Manifests.name()).is_dir() {
            return Ok(Self::Unpacked(argument.to_owned()));
        }
        if argument.exists() {
            return Ok(Self::Store { path: argument.to_owned(), digest: None });
        }
        if let Some((path, digest)) = text.rsplit_once('@')
            && let Some(digest) = ImageDigest::parse(digest)
            && Path::new(path).exists()
        {
            return Ok(Self::Store { path: path.into(), digest: Some(digest) });
        }
        PullSpec::parse(&text).map(Self::Registry).ok_or_else(|| {
            io::Error::other(
                "there is no such file or folder, and it is not a pull spec with a host and a tag or digest, such as \
                 quay.io/openshift-release-dev/ocp-release:4.18.7-x86_64",
            )
        })
    }

    /// Returns how messages name the source.
    pub fn label(&self) -> String {
        match self {
            Self::Registry(spec) => spec.to_string(),
            Self::Store { path, .. } | Self::Unpacked(path) => path.components().as_path().display().to_string(),
        }
    }
}

fn find_named_image(inputs: &[&InputBundle]) -> io::Result<PullSpec> {
    let named = inputs.iter().map(|bundle| named_images(bundle)).find(|images| !images.is_empty());
    match named.unwrap_or_default().as_slice() {
        [] => Err(io::Error::other(
            "the inputs name no release image. Only bootstrap.ign, a ClusterImageSet and a cluster's dump do; for an \
             install directory, pass the pull spec that `openshift-install version` prints",
        )),
        [image] => PullSpec::parse(image)
            .ok_or_else(|| io::Error::other(format!("the inputs name {image}, which is not a full pull spec"))),
        several => {
            Err(io::Error::other(format!("the inputs name several release images; pass one of {}", several.join(", "))))
        }
    }
}

/// Returns the release images that the most reliable part of `bundle` names.
pub(super) fn named_images(bundle: &InputBundle) -> Vec<&str> {
    let running = running_image(&bundle.objects);
    let in_bootstrap_ignition = distinct(bundle.installs.iter().filter_map(|install| install.release_image()));
    let on_bootstrap_host = ControllerConfigSpec::find(&bundle.copies).and_then(ControllerConfigSpec::release_image);
    let by_reliability = [
        Vec::from_iter(running),
        in_bootstrap_ignition,
        Vec::from_iter(on_bootstrap_host),
        bundle.image_sets.release_images(),
    ];
    by_reliability.into_iter().find(|images| !images.is_empty()).unwrap_or_default()
}

/// Returns the release image of a cluster's operator. During an upgrade the cluster already desires the next one.
fn running_image(objects: &[KubeObject]) -> Option<&str> {
    let controller_config = objects.last_with_kind(ObjectKind::ControllerConfig);
    let operator_version = controller_config.and_then(|config| config.annotation(RELEASE_VERSION));
    let statuses = objects.with_kind(ObjectKind::ClusterVersion).map(KubeObject::status);
    let mut releases =
        statuses.flat_map(|status| [status.get("desired")].into_iter().chain(status.get("history").items()));
    let running = releases.find(|release| match operator_version {
        None | Some("") => true,
        Some(version) => release.get("version").text() == version,
    });
    let listed = running.and_then(|release| release.get("image").non_empty());
    listed.or_else(|| ControllerConfigSpec::find(objects)?.release_image())
}
