//! Builds made-up release images, and lays them out as each mirroring tool does. The benchmark uses it too.
#![allow(clippy::unwrap_used)]

use std::collections::BTreeMap;
use std::io::Write;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

pub type Files = Vec<(String, Vec<u8>)>;

const MANIFEST_TYPE: &str = "application/vnd.oci.image.manifest.v1+json";
const LIST_TYPE: &str = "application/vnd.oci.image.index.v1+json";

pub fn digest(bytes: &[u8]) -> String {
    format!("sha256:{}", Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect::<String>())
}

pub fn text_file(path: &str, text: &str) -> (String, Vec<u8>) {
    (path.to_owned(), text.into())
}

/// Returns `files` as they would lie below `folder`.
pub fn below(folder: &str, files: Files) -> Files {
    files.into_iter().map(|(path, bytes)| (format!("{folder}/{path}"), bytes)).collect()
}

/// Returns the content of `release-manifests` for a release that lists `images`, each by its tag.
pub fn release_manifests(version: &str, images: &[(&str, String)]) -> Files {
    let others = ["pod", "rhel-coreos", "rhel-coreos-extensions"]
        .map(|tag| (tag, format!("example.com/parts@{}", digest(tag.as_bytes()))));
    let tags: Vec<Value> =
        images.iter().chain(&others).map(|(tag, image)| json!({"name": tag, "from": {"name": image}})).collect();
    let list = json!({
        "apiVersion": "image.openshift.io/v1", "kind": "ImageStream", "metadata": {"name": version}, "spec": {"tags": tags},
    });
    let profile = json!({"include.release.openshift.io/self-managed-high-availability": "false"});
    let gates = json!({
        "apiVersion": "config.openshift.io/v1", "kind": "FeatureGate", "metadata": {"name": "cluster", "annotations": profile},
        "spec": {}, "status": {"featureGates": [{"version": "", "enabled": [{"name": "Example"}]}]},
    });
    vec![
        text_file("image-references", &list.to_string()),
        text_file("release-metadata", &json!({"version": version, "previous": ["4.17.9"]}).to_string()),
        text_file("0000_50_gates.yaml", &gates.to_string()),
    ]
}

/// The ways in which the tools lay images out on disk.
#[derive(Clone, Copy, Debug)]
pub enum DiskLayout {
    /// `oc adm release mirror --to-dir`.
    MirrorFolder,
    /// The content of an archive of oc-mirror 1.
    FirstOcMirror,
    /// A registry's storage, as in the archives and the cache of oc-mirror 2.
    RegistryStorage,
    Oci,
}

/// One image that was built. Its parts are named by their digests.
#[derive(Clone)]
pub struct BuiltImage {
    pub digest: String,
    pub layers: Vec<String>,
    descriptor: Value,
}

/// A set of images that share their blobs.
#[derive(Default)]
pub struct ImageSet {
    pub blobs: BTreeMap<String, Vec<u8>>,
    /// The descriptor of each manifest, with the name that an OCI layout gives it.
    manifests: Vec<Value>,
}

impl ImageSet {
    fn add_blob(&mut self, media_type: &str, bytes: Vec<u8>) -> Value {
        let digest = digest(&bytes);
        let descriptor = json!({"mediaType": media_type, "digest": digest, "size": bytes.len()});
        self.blobs.insert(digest, bytes);
        descriptor
    }

    fn add_manifest(&mut self, name: &str, manifest: &Value) -> BuiltImage {
        let descriptor = self.add_blob(manifest["mediaType"].as_str().unwrap(), manifest.to_string().into());
        let mut named = descriptor.clone();
        named["annotations"] = json!({"org.opencontainers.image.ref.name": name});
        self.manifests.push(named);
        let digest_in = |descriptor: &Value| descriptor["digest"].as_str().unwrap().to_owned();
        let layers = manifest["layers"].as_array().into_iter().flatten().map(digest_in).collect();
        BuiltImage { digest: digest_in(&descriptor), layers, descriptor }
    }

    /// Adds an image whose layers are these tar archives.
    pub fn add_image(&mut self, name: &str, labels: Value, tars: impl IntoIterator<Item = Vec<u8>>) -> BuiltImage {
        let mut layers = Vec::new();
        let mut tar_digests = Vec::new();
        for tar in tars {
            let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::new(2));
            encoder.write_all(&tar).unwrap();
            layers.push(self.add_blob("application/vnd.oci.image.layer.v1.tar+gzip", encoder.finish().unwrap()));
            tar_digests.push(digest(&tar));
        }
        let config = json!({
            "architecture": "amd64", "os": "linux", "config": {"Labels": labels},
            "rootfs": {"type": "layers", "diff_ids": tar_digests},
        });
        let config = self.add_blob("application/vnd.oci.image.config.v1+json", config.to_string().into());
        self.add_manifest(
            name,
            &json!({"schemaVersion": 2, "mediaType": MANIFEST_TYPE, "config": config, "layers": layers}),
        )
    }

    /// Adds a release image with the files of `release-manifests`.
    pub fn add_release(&mut self, name: &str, version: &str, manifests: Files) -> BuiltImage {
        let layers = [vec![text_file("etc/os-release", "ID=example\n")], below("release-manifests", manifests)];
        self.add_image(name, json!({"io.openshift.release": version}), layers.iter().map(|files| layer(files)))
    }

    /// Adds a list of images, one for each architecture.
    pub fn add_list(&mut self, name: &str, images: &[(&str, &BuiltImage)]) -> BuiltImage {
        let mut listed = Vec::new();
        for (architecture, image) in images {
            let mut descriptor = image.descriptor.clone();
            descriptor["platform"] = json!({"os": "linux", "architecture": architecture});
            listed.push(descriptor);
        }
        self.add_manifest(name, &json!({"schemaVersion": 2, "mediaType": LIST_TYPE, "manifests": listed}))
    }

    /// Returns the files of the set in `layout`.
    pub fn lay_out(&self, layout: DiskLayout) -> Files {
        let mut files: Files =
            self.blobs.iter().map(|(digest, bytes)| (blob_path(layout, digest), bytes.clone())).collect();
        for digest in self.manifests.iter().map(|descriptor| descriptor["digest"].as_str().unwrap()) {
            match layout {
                DiskLayout::MirrorFolder | DiskLayout::FirstOcMirror => {
                    files.push((format!("v2/openshift/release/manifests/{digest}"), self.blobs[digest].clone()));
                }
                DiskLayout::RegistryStorage => {
                    let revisions = "docker/registry/v2/repositories/openshift/release/_manifests/revisions";
                    files.push(text_file(&format!("{revisions}/{}/link", digest.replace(':', "/")), digest));
                }
                DiskLayout::Oci => {}
            }
        }
        if let DiskLayout::Oci = layout {
            files.push(text_file("index.json", &json!({"schemaVersion": 2, "manifests": self.manifests}).to_string()));
            files.push(text_file("oci-layout", r#"{"imageLayoutVersion": "1.0.0"}"#));
        }
        files
    }
}

pub fn blob_path(layout: DiskLayout, digest: &str) -> String {
    let hex = digest.trim_start_matches("sha256:");
    match layout {
        DiskLayout::MirrorFolder => format!("v2/openshift/release/blobs/{digest}"),
        DiskLayout::FirstOcMirror => format!("blobs/{digest}"),
        DiskLayout::RegistryStorage => format!("docker/registry/v2/blobs/sha256/{}/{hex}/data", &hex[..2]),
        DiskLayout::Oci => format!("blobs/sha256/{hex}"),
    }
}

/// Returns a tar archive of `files`, with the complete headers that `oc` needs.
pub fn layer(files: &[(String, Vec<u8>)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (path, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(tar::EntryType::Regular);
        header.set_size(bytes.len() as u64);
        header.set_mode(0o644);
        builder.append_data(&mut header, path, bytes.as_slice()).unwrap();
    }
    builder.into_inner().unwrap()
}
