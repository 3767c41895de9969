//! This file reads images on disk: it finds the release images among them, and takes a folder out of an image's layers.
//! Every blob that it uses is checked against its digest.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use super::blobs::{BlobIndex, StoredFile};
use super::cache::CacheEntry;
use super::files::{FolderFiles, ImageFolder};
use super::identity::{ImageIdentity, MULTI_ARCHITECTURE};
use super::layer::LayerChanges;
use super::reference::ImageDigest;
use super::{ImageEvent, ImageObserver};
use crate::model::limits::{IMAGE_LAYER_BYTES, InputLimit};

/// The label that only a release image has. Its value is the version.
const RELEASE_LABEL: &str = "io.openshift.release";
/// What to do about a blob that is not there.
const MISSING_BLOB_ADVICE: &str =
    "If oc-mirror wrote this, put all of its archives, the earlier ones too, in one folder";

/// A manifest in the OCI or the Docker format. An image has a config and layers, and a list has only `manifests`.
#[derive(Deserialize)]
struct ImageManifest {
    config: Option<BlobDescriptor>,
    layers: Option<Vec<BlobDescriptor>>,
    manifests: Option<Vec<BlobDescriptor>>,
}

impl ImageManifest {
    /// Returns the digests of a list's images, one for each architecture.
    fn listed_images(&self) -> impl Iterator<Item = &ImageDigest> {
        self.manifests.iter().flatten().map(|listed| &listed.digest)
    }
}

#[derive(Deserialize)]
struct BlobDescriptor {
    digest: ImageDigest,
    size: u64,
}

/// A release image that a store holds.
pub struct StoredRelease {
    pub version: String,
    pub architecture: String,
    pub digest: ImageDigest,
}

/// The images in one mirror folder, set of archives or OCI layout.
pub struct ImageStore(BlobIndex);

impl ImageStore {
    pub fn open(path: &Path) -> io::Result<Self> {
        BlobIndex::scan(path).map(Self)
    }

    /// Returns the release images, of which there is at least one. A list of architectures counts as one image.
    pub fn releases(&self) -> io::Result<Vec<StoredRelease>> {
        let mut releases = Vec::new();
        let mut missing_blob = None;
        for digest in self.top_manifests()? {
            match self.describe_release(&digest) {
                Ok(release) => releases.extend(release),
                // An archive of oc-mirror lists images whose blobs are in earlier archives.
                Err(error) if error.kind() == io::ErrorKind::NotFound => missing_blob = Some(error),
                Err(error) => return Err(error),
            }
        }
        if releases.is_empty() {
            return Err(missing_blob.unwrap_or_else(no_release_error));
        }
        releases.sort_by(|a, b| a.version.cmp(&b.version));
        Ok(releases)
    }

    /// Returns the manifests that are not part of a list.
    fn top_manifests(&self) -> io::Result<BTreeSet<ImageDigest>> {
        let mut digests = self.0.manifests.clone();
        for file in &self.0.oci_indexes {
            let index: ImageManifest = serde_json::from_slice(&file.read_small()?)
                .map_err(|error| io::Error::other(format!("index.json cannot be read: {error}")))?;
            digests.extend(index.listed_images().cloned());
        }
        let mut listed = BTreeSet::new();
        for digest in digests.iter().filter(|digest| self.0.find(digest).is_some()) {
            listed.extend(self.read_json::<ImageManifest>("manifest", digest)?.listed_images().cloned());
        }
        Ok(&digests - &listed)
    }

    /// Returns which image `digest` is. What cannot be read of it is left unknown, since its files may be in the cache.
    pub fn identify(&self, digest: &ImageDigest) -> ImageIdentity {
        let manifest = self.read_json::<ImageManifest>("manifest", digest);
        let architecture = if manifest.is_ok_and(|manifest| manifest.listed_images().count() > 1) {
            Some(MULTI_ARCHITECTURE.to_owned())
        } else {
            self.describe_release(digest).ok().flatten().map(|release| release.architecture)
        };
        ImageIdentity { digest: Some(digest.clone()), architecture: architecture.filter(|name| !name.is_empty()) }
    }

    fn describe_release(&self, digest: &ImageDigest) -> io::Result<Option<StoredRelease>> {
        let Some(config) = self.read_image_manifest(digest)?.config else { return Ok(None) };
        // A mirror also holds signatures and charts, whose configs may be anything.
        let config: BTreeMap<String, serde_json::Value> =
            serde_json::from_slice(&self.read_verified("config", &config.digest)?).unwrap_or_default();
        let version = config.get("config").and_then(|settings| settings["Labels"][RELEASE_LABEL].as_str());
        let architecture = config.get("architecture").and_then(serde_json::Value::as_str).unwrap_or_default();
        Ok(version.map(|version| StoredRelease {
            version: version.to_owned(),
            architecture: architecture.to_owned(),
            digest: digest.clone(),
        }))
    }

    /// Returns an image's manifest. Of a list it takes the first image that is here: the files that mclens reads are the
    /// same for every architecture.
    fn read_image_manifest(&self, digest: &ImageDigest) -> io::Result<ImageManifest> {
        let manifest: ImageManifest = self.read_json("manifest", digest)?;
        let present = manifest.listed_images().find(|listed| self.0.find(listed).is_some());
        let chosen = present.or(manifest.listed_images().next()).cloned();
        match chosen {
            Some(listed) => self.read_json("manifest", &listed),
            None => Ok(manifest),
        }
    }

    /// Returns `folder` of an image, from the cache if it is there. The error's kind is `NotFound` if a blob is missing.
    pub fn read_folder(
        &self,
        image: &ImageDigest,
        folder: ImageFolder,
        observer: ImageObserver<'_>,
    ) -> io::Result<FolderFiles> {
        let entry = CacheEntry::verified(image, folder);
        if let Some(files) = entry.load(observer) {
            return Ok(files);
        }
        let layers = self.read_image_manifest(image)?.layers.unwrap_or_default();
        // All layers are looked for first, so that a missing one is reported without a wait.
        let stored_layers = layers.iter().map(|layer| self.find_layer(layer)).collect::<io::Result<Vec<_>>>()?;
        let total_bytes = stored_layers.iter().map(|stored| stored.length).sum();
        let mut bytes_read = 0;
        let mut count_bytes = |count: usize| {
            bytes_read += count as u64;
            observer(ImageEvent::LayersRead { folder, bytes_read, total_bytes });
        };
        let mut files = FolderFiles::default();
        for (layer, stored) in layers.iter().zip(stored_layers) {
            let changes = read_layer(stored, &layer.digest, folder, &mut count_bytes);
            let applied = changes.and_then(|changes| changes.apply_to(&mut files));
            applied.map_err(|error| blob_error("layer", &layer.digest, error))?;
        }
        entry.store(&files, observer);
        Ok(files)
    }

    fn find_layer(&self, layer: &BlobDescriptor) -> io::Result<&StoredFile> {
        let stored = self.find_blob("layer", &layer.digest)?;
        if stored.length.max(layer.size) > IMAGE_LAYER_BYTES {
            return Err(blob_error("layer", &layer.digest, InputLimit::ImageLayerBytes));
        }
        if stored.length != layer.size {
            let cause = format!("it has {} bytes and not {}: {}", stored.length, layer.size, stored.altered_error());
            return Err(blob_error("layer", &layer.digest, cause));
        }
        Ok(stored)
    }

    fn read_json<T: DeserializeOwned>(&self, noun: &str, digest: &ImageDigest) -> io::Result<T> {
        serde_json::from_slice(&self.read_verified(noun, digest)?).map_err(|error| blob_error(noun, digest, error))
    }

    fn read_verified(&self, noun: &str, digest: &ImageDigest) -> io::Result<Vec<u8>> {
        let stored = self.find_blob(noun, digest)?;
        let bytes = stored.read_small().map_err(|error| blob_error(noun, digest, error))?;
        if ImageDigest::from_hasher(Sha256::new_with_prefix(&bytes)) != *digest {
            return Err(blob_error(noun, digest, stored.altered_error()));
        }
        Ok(bytes)
    }

    fn find_blob(&self, noun: &str, digest: &ImageDigest) -> io::Result<&StoredFile> {
        self.0.find(digest).ok_or_else(|| {
            io::Error::new(io::ErrorKind::NotFound, format!("the {noun} {digest} is missing. {MISSING_BLOB_ADVICE}"))
        })
    }
}

/// Reads a layer, while another thread checks its digest. Either takes about as long as the other.
fn read_layer(
    stored: &StoredFile,
    digest: &ImageDigest,
    folder: ImageFolder,
    count_bytes: &mut dyn FnMut(usize),
) -> io::Result<LayerChanges> {
    std::thread::scope(|scope| {
        let verification = scope.spawn(|| stored.verify(digest));
        let changes = LayerChanges::read(&mut CountingReader { inner: stored.open()?, count_bytes }, folder);
        // A wrong digest is the cause of whatever else went wrong, so it is reported first.
        verification.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        changes
    })
}

struct CountingReader<'a, R> {
    inner: R,
    count_bytes: &'a mut dyn FnMut(usize),
}

impl<R: Read> Read for CountingReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner.read(buffer).inspect(|count| (self.count_bytes)(*count))
    }
}

fn blob_error(noun: &str, digest: &ImageDigest, cause: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("the {noun} {digest} cannot be used: {cause}"))
}

fn no_release_error() -> io::Error {
    io::Error::other(
        "it holds no release image. Pass a folder from `oc adm release mirror --to-dir` or `mclens unpack`, an archive \
         or the cache of oc-mirror, or an OCI layout",
    )
}
