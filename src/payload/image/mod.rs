//! This module reads a release image, and gives the three folders that mclens needs of it and of the images that it lists.
//!
//! An [`ImageSource`] says where the image is. [`OpenedRelease::open`] reads its manifests, which are small and tell the
//! version. [`OpenedRelease::read_components`] then reads the operators' large images, and gives a [`ReleaseImage`].
//!
//! `registry` pulls with `oc`, from the places that `access` works out. `store` reads images on disk, with `blobs` and
//! `layer`. Both keep what they have read in `cache`. Nothing here prints: the caller gets an [`ImageEvent`].

pub mod access;
mod blobs;
mod cache;
pub mod files;
pub mod identity;
mod layer;
pub mod reference;
pub mod registry;
pub mod source;
mod store;
pub mod unpacked;

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::ReleasePayload;
use super::manifests::ReleaseManifests;
use super::templates::TemplateFiles;
use super::tuning_assets::TuningAssets;
use crate::model::release::ReleaseVersion;
use crate::model::words::distinct;
use files::{FolderFiles, ImageFolder};
use identity::{ImageIdentity, MULTI_ARCHITECTURE};
use reference::{ImageDigest, PullSpec};
use registry::RegistryClient;
use source::ImageSource;
use store::{ImageStore, StoredRelease};

/// Something that happens while an image is read, and that the user may want to hear of.
pub enum ImageEvent<'a> {
    /// A registry is about to be asked.
    Asking {
        folder: ImageFolder,
        location: &'a PullSpec,
    },
    StillPulling {
        folder: ImageFolder,
        host: &'a str,
        elapsed: Duration,
    },
    LayersRead {
        folder: ImageFolder,
        bytes_read: u64,
        total_bytes: u64,
    },
    CacheEntryDamaged {
        path: &'a Path,
    },
    CacheNotWritten {
        path: &'a Path,
        cause: io::Error,
    },
    /// The release lists the tuning operator's image, but the source does not have it.
    TuningImageMissing {
        cause: io::Error,
    },
}

pub type ImageObserver<'a> = &'a dyn Fn(ImageEvent<'_>);

/// Whether to read the tuning operator's image, which is large and which most inputs do not need.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TuningAssetUse {
    Needed,
    Unused,
}

/// What reads the images that a release lists.
enum ComponentReader<'a> {
    Registry { client: RegistryClient<'a>, release: PullSpec },
    Store(ImageStore),
    Unpacked(PathBuf),
}

/// A release image of which only the manifests have been read so far.
pub struct OpenedRelease<'a> {
    pub manifests: ReleaseManifests,
    pub identity: ImageIdentity,
    manifest_files: FolderFiles,
    /// What messages put before the name of one of the image's folders.
    folder_prefix: String,
    components: ComponentReader<'a>,
    observer: ImageObserver<'a>,
}

impl<'a> OpenedRelease<'a> {
    /// Reads the manifests at `source`. If it holds several releases, just one must have a version that `is_wanted`.
    pub fn open(
        source: &ImageSource,
        client: RegistryClient<'a>,
        is_wanted: &dyn Fn(&ReleaseVersion) -> bool,
        observer: ImageObserver<'a>,
    ) -> io::Result<Self> {
        let folder = ImageFolder::Manifests;
        let (manifest_files, mut identity, components) = match source {
            ImageSource::Registry(release) => {
                let files = client.read_folder(release, &client.access.locations(release), folder, observer)?;
                (
                    files,
                    ImageIdentity::from_pull_spec(release),
                    ComponentReader::Registry { client, release: release.clone() },
                )
            }
            ImageSource::Store { path, digest } => {
                let store = ImageStore::open(path)?;
                let digest = match digest {
                    Some(digest) => digest.clone(),
                    None => choose_release(store.releases()?, is_wanted)?,
                };
                (store.read_folder(&digest, folder, observer)?, store.identify(&digest), ComponentReader::Store(store))
            }
            ImageSource::Unpacked(path) => (
                unpacked::read_folder(path, folder)?,
                ImageIdentity::default(),
                ComponentReader::Unpacked(path.clone()),
            ),
        };
        let separator = if matches!(source, ImageSource::Unpacked(_)) { "/" } else { "!/" };
        let folder_prefix = source.label() + separator;
        let manifests = ReleaseManifests::parse(&manifest_files, &format!("{folder_prefix}{}", folder.name()))?;
        if manifests.is_multi_architecture {
            identity.architecture = Some(MULTI_ARCHITECTURE.to_owned());
        }
        Ok(Self { manifests, identity, manifest_files, folder_prefix, components, observer })
    }

    /// Reads the templates and, if they are needed and the release has them, the tuning operator's assets.
    pub fn read_components(self, tuning: TuningAssetUse) -> io::Result<ReleaseImage> {
        let template_files = self.read_component(ImageFolder::Templates)?;
        let mut tuning_files = FolderFiles::default();
        if tuning == TuningAssetUse::Needed {
            match self.read_component(ImageFolder::TuningAssets) {
                Ok(files) => tuning_files = files,
                // The generator of the tuning operator's configs says what it cannot tell without the assets.
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                    (self.observer)(ImageEvent::TuningImageMissing { cause });
                }
                Err(error) => return Err(error),
            }
        }
        let Self { manifests, manifest_files, folder_prefix, .. } = self;
        let image = ReleaseImage { manifests, folder_prefix, manifest_files, template_files, tuning_files };
        if !image.templates().has_stock_configs() {
            return Err(io::Error::other(
                "it gave no templates: there is no folder such as templates/worker/00-worker, which the \
                 machine-config-operator image has in /etc/mcc",
            ));
        }
        Ok(image)
    }

    /// Reads `folder` from the image in which the release keeps it. It is empty if the release lists no such image.
    fn read_component(&self, folder: ImageFolder) -> io::Result<FolderFiles> {
        let listed = self.manifests.images.image(folder.image_name());
        let files = match (&self.components, listed) {
            (ComponentReader::Unpacked(path), _) => return unpacked::read_folder(path, folder),
            (_, None) => return Ok(FolderFiles::default()),
            (ComponentReader::Store(store), Some(listed)) => {
                let digest = listed.rsplit_once('@').and_then(|(_, digest)| ImageDigest::parse(digest));
                let digest = digest.ok_or_else(|| io::Error::other(format!("it lists {listed} without a digest")))?;
                store.read_folder(&digest, folder, self.observer)
            }
            (ComponentReader::Registry { client, release }, Some(listed)) => {
                let image = PullSpec::parse(listed)
                    .ok_or_else(|| io::Error::other(format!("it lists {listed}, which is not a full pull spec")))?;
                client.read_folder(&image, &client.access.component_locations(&image, release), folder, self.observer)
            }
        };
        files.map_err(|error| io::Error::new(error.kind(), format!("its {} image: {error}", folder.image_name())))
    }
}

/// Returns the only one of `releases`, or else the only one that is wanted.
fn choose_release(
    releases: Vec<StoredRelease>,
    is_wanted: &dyn Fn(&ReleaseVersion) -> bool,
) -> io::Result<ImageDigest> {
    if let [only] = releases.as_slice() {
        return Ok(only.digest.clone());
    }
    let wanted: Vec<&StoredRelease> =
        releases.iter().filter(|release| release.version.parse().is_ok_and(|version| is_wanted(&version))).collect();
    let message = match wanted[..] {
        [only] => return Ok(only.digest.clone()),
        [first, ..] if wanted.iter().all(|release| release.version == first.version) => {
            let choices: Vec<String> =
                wanted.iter().map(|release| format!("@{} for {}", release.digest, release.architecture)).collect();
            format!(
                "it holds several images of {}; choose one by adding to the path {}",
                first.version,
                choices.join(" or ")
            )
        }
        _ => {
            let versions = distinct(releases.iter().map(|release| release.version.as_str()));
            format!("it holds the releases {}; choose one with --release", versions.join(", "))
        }
    };
    Err(io::Error::other(message))
}

/// All that mclens needs of one release.
pub struct ReleaseImage {
    pub manifests: ReleaseManifests,
    folder_prefix: String,
    manifest_files: FolderFiles,
    template_files: FolderFiles,
    /// This is empty if the assets were not needed, or if the release does not have them as files.
    tuning_files: FolderFiles,
}

impl ReleaseImage {
    /// Returns what the release brings to the generators.
    pub fn payload(&self) -> ReleasePayload {
        ReleasePayload {
            version: Some(self.manifests.version.text.clone()),
            images: Some(self.manifests.images.clone()),
            templates: Some(self.templates()),
            manifests: Some(self.manifests.clone()),
            tuning_assets: self.tuning_assets(),
            ..ReleasePayload::default()
        }
    }

    pub fn folder(&self, folder: ImageFolder) -> &FolderFiles {
        match folder {
            ImageFolder::Manifests => &self.manifest_files,
            ImageFolder::Templates => &self.template_files,
            ImageFolder::TuningAssets => &self.tuning_files,
        }
    }

    pub fn templates(&self) -> TemplateFiles {
        let entries = self.template_files.iter().map(|(path, bytes)| (path.to_owned(), bytes.to_vec()));
        let commit = self.manifests.images.operator_commit().map(str::to_owned);
        TemplateFiles { commit, ..TemplateFiles::new(&self.folder_label(ImageFolder::Templates), entries.collect()) }
    }

    fn tuning_assets(&self) -> Option<TuningAssets> {
        if self.tuning_files.is_empty() {
            return None;
        }
        let files = self.tuning_files.files().map(|(path, bytes)| (path.to_owned(), bytes.into()));
        Some(TuningAssets { files: files.collect() })
    }

    fn folder_label(&self, folder: ImageFolder) -> String {
        format!("{}{}", self.folder_prefix, folder.name())
    }
}
