//! Holds the files from which a cluster is installed, and says how each of their two readers sees them.
//!
//! `InstallFiles` is a list of `InstallAsset`s, of some `InstallKind`. The bootstrap render and the new cluster read
//! the same assets by different rules, which is one way in which their renders come to differ. `recognise` finds the
//! installs among an input's files.

mod recognise;

use std::collections::HashSet;

use super::file::InputFile;
use super::ignition_file::RELEASE_SCRIPTS;
use super::select::MANIFEST_DIRECTORIES;
use crate::content::{resource, yaml};
use crate::model::install_config::InstallConfig;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectSource};
use crate::model::paths;
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::JsonTree;
use crate::model::well_known_objects::PULL_SECRET_KEY;

// Files that are read under these names only.
pub const CLUSTER_CONFIG: &str = "cluster-config.yaml";
pub const PROXY_FILE: &str = "cluster-proxy-01-config.yaml";
pub const BUNDLE_FILE: &str = "user-ca-bundle-config.yaml";
pub const PULL_SECRET_FILE: &str = "openshift-config-secret-pull-secret.yaml";
pub const CLOUD_CA_FILE: &str = "tls/cloud-ca-cert.pem";

/// The form in which an install's files were given, which decides which of them are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstallKind {
    /// The installer's directory after `create manifests`, or only `install-config.yaml` before it.
    Directory,
    /// A directory for the agent-based installer.
    Agent,
    /// The files inside `bootstrap.ign`. They are what really ships, later edits included.
    BootstrapIgnition,
    /// The copy on the bootstrap host or in a log bundle, where `manifests/` already holds everything.
    Staged,
}

/// One file of an install.
#[derive(Clone, Debug)]
pub struct InstallAsset {
    /// The path from the install's root, such as `openshift/99-chrony.yaml`.
    pub path: String,
    pub file: InputFile,
}

impl InstallAsset {
    pub fn name(&self) -> &str {
        paths::file_name(&self.path)
    }

    pub fn is_in_manifest_directory(&self) -> bool {
        MANIFEST_DIRECTORIES.iter().any(|directory| paths::is_below(&self.path, directory))
    }

    /// Whether `oc create` sends the asset to the cluster, and not the stricter program of later releases.
    pub fn is_created_with_oc(&self, release: Option<Release>) -> bool {
        paths::is_below(&self.path, "openshift")
            && release.is_some_and(|release| release.has(ReleaseFeature::OC_CREATES_OPENSHIFT_MANIFESTS))
    }

    pub fn text(&self) -> &str {
        self.file.manifest.as_ref().map_or("", |manifest| &manifest.text)
    }

    /// Returns the objects that are documents of their own. Neither reader unpacks a List or a wrapper.
    pub fn objects(&self) -> impl Iterator<Item = KubeObject> + '_ {
        self.objects_in(self.file.manifest.iter().flat_map(|manifest| manifest.trees()))
    }

    /// Returns the objects as the bootstrap render sees them. It reads line by line, and so ends the last line with a
    /// newline even if the file does not.
    fn objects_at_bootstrap(&self) -> Vec<KubeObject> {
        match self.file.manifest.as_ref().and_then(|manifest| manifest.with_final_newline.as_ref()) {
            Some(trees) => self.objects_in(trees.iter().filter(|tree| !tree.is_null())).collect(),
            None => self.objects().collect(),
        }
    }

    fn objects_in<'a>(
        &'a self,
        trees: impl Iterator<Item = &'a JsonTree> + 'a,
    ) -> impl Iterator<Item = KubeObject> + 'a {
        trees.map(|tree| KubeObject {
            kind: ObjectKind::from_type_meta(tree),
            tree: tree.clone(),
            file: self.file.place.display_path.clone(),
            source: ObjectSource::Manifest,
            input_index: self.file.place.input,
            wrapper: None,
            is_spaced_json: false,
        })
    }
}

/// The files of one install.
#[derive(Clone, Debug)]
pub struct InstallFiles {
    pub kind: InstallKind,
    /// The directory or file that holds the assets, as messages show it.
    pub root: String,
    pub assets: Vec<InstallAsset>,
}

impl InstallFiles {
    /// Makes an install of loose files, as if they lay in `openshift/`.
    pub fn from_loose_files(files: Vec<InputFile>, kind: InstallKind) -> Self {
        let mut used_names = HashSet::new();
        let mut assets = Vec::new();
        for file in files {
            let mut name = file.place.file_name().to_owned();
            // Files of one name from different directories must not hide each other.
            let is_new_name = used_names.insert(name.clone());
            if !is_new_name {
                name = file.place.display_path.replace('/', "_");
            }
            if file.place.is_named_by_user() && !file.place.has_manifest_extension() {
                name.push_str(".yaml");
            }
            assets.push(InstallAsset { path: format!("openshift/{name}"), file });
        }
        Self { kind, root: String::new(), assets }
    }

    /// Says why an asset in a manifest directory never reaches the bootstrap render, or returns `None` if it does.
    pub fn why_not_loaded(&self, asset: &InstallAsset) -> Option<&'static str> {
        let extension = paths::extension(&asset.path);
        let is_agent = self.kind == InstallKind::Agent;
        let checks_extension = matches!(self.kind, InstallKind::Directory | InstallKind::Agent);
        match paths::parent(&asset.path) {
            directory if !MANIFEST_DIRECTORIES.contains(&directory) => Some("files in subdirectories are not read"),
            "manifests" if is_agent => Some("the agent-based installer reads only openshift/"),
            _ if is_agent && !matches!(extension, "yaml" | "yml") => {
                Some("the agent-based installer reads only *.yaml and *.yml")
            }
            _ if checks_extension && !matches!(extension, "yaml" | "yml" | "json") => {
                Some("the installer reads only *.yaml, *.yml and *.json")
            }
            "openshift" if asset.name().starts_with('.') => {
                Some("names that begin with a dot are not copied on the bootstrap host")
            }
            _ => None,
        }
    }

    /// Returns the manifests that take effect, sorted by name. Of two with one name, that in `openshift/` wins.
    pub fn loaded_assets(&self) -> Vec<&InstallAsset> {
        let mut loaded: Vec<&InstallAsset> = self
            .assets
            .iter()
            .filter(|asset| asset.is_in_manifest_directory() && self.why_not_loaded(asset).is_none())
            .collect();
        loaded.sort_by(|a, b| a.name().cmp(b.name()).then(b.path.cmp(&a.path)));
        loaded.dedup_by(|a, b| a.name() == b.name());
        loaded
    }

    /// Returns the objects that the bootstrap render gets. It reads every document of every file.
    pub fn bootstrap_objects(&self) -> Vec<KubeObject> {
        // The agent-based installer writes every manifest anew.
        let read = |asset: &InstallAsset| {
            if self.kind == InstallKind::Agent { asset.objects().collect() } else { asset.objects_at_bootstrap() }
        };
        self.loaded_assets().into_iter().flat_map(read).collect()
    }

    /// Whether the cluster gets every document of `asset`. Usually it gets only the first.
    pub fn creates_every_document(&self, asset: &InstallAsset, release: Option<Release>) -> bool {
        self.kind == InstallKind::Agent || asset.is_created_with_oc(release)
    }

    /// Returns the objects that the cluster gets. Of two objects of one name it gets only the first.
    pub fn cluster_objects(&self, release: Option<Release>) -> Vec<KubeObject> {
        let mut all = Vec::new();
        for asset in self.loaded_assets() {
            let documents = if self.creates_every_document(asset, release) { usize::MAX } else { 1 };
            all.extend(asset.objects().take(documents));
        }
        let mut seen = HashSet::new();
        let mut created = Vec::new();
        for object in &all {
            if seen.insert(object.identity()) {
                created.push(object.clone());
            }
        }
        created
    }

    pub fn asset(&self, path: &str) -> Option<&InstallAsset> {
        self.assets.iter().find(|asset| asset.path == path)
    }

    /// Returns the first object of a file that the bootstrap host reads by its fixed name.
    pub fn object_in_fixed_file(&self, name: &str) -> Option<KubeObject> {
        let asset =
            MANIFEST_DIRECTORIES.iter().rev().find_map(|directory| self.asset(&format!("{directory}/{name}")))?;
        asset.objects().next()
    }

    /// Returns `install-config.yaml` itself, if it is there, with its settings.
    pub fn config_asset(&self) -> Option<(&InstallAsset, InstallConfig<'_>)> {
        let candidates = self.assets.iter().filter(|asset| !asset.path.contains('/'));
        candidates.into_iter().find_map(|asset| Some((asset, asset.file.manifest.as_ref()?.install_config()?)))
    }

    /// Returns `install-config.yaml` as an object, for findings to point at.
    pub fn config_object(&self) -> Option<KubeObject> {
        self.config_asset()?.0.objects().next()
    }

    /// Returns the install-config: the copy among the manifests if there is one, and else the file itself.
    pub fn config(&self) -> Option<JsonTree> {
        let copied = || {
            yaml::parse(self.object_in_fixed_file(CLUSTER_CONFIG)?.tree.at("data.install-config").text()).ok()?.pop()
        };
        copied().or_else(|| self.config_asset().map(|(_, config)| config.0.clone()))
    }

    /// Returns the pull secret from its manifest, or else from `install-config.yaml`.
    pub fn pull_secret(&self) -> Option<String> {
        let secret = self.object_in_fixed_file(PULL_SECRET_FILE);
        let from_manifest =
            secret.and_then(|secret| resource::decode_base64_text(secret.tree.get("data").get(PULL_SECRET_KEY).text()));
        from_manifest.or_else(|| Some(self.config_asset()?.1.0.get("pullSecret").non_empty()?.to_owned()))
    }

    /// The release image that the bootstrap host is told to pull.
    pub fn release_image(&self) -> Option<&str> {
        let scripts = RELEASE_SCRIPTS.iter().filter_map(|path| self.asset(path));
        let mut words =
            scripts.flat_map(|script| script.text().split(|c: char| c.is_whitespace() || "\"'=();".contains(c)));
        words.find(|word| is_pull_spec(word))
    }
}

/// Whether a word of a script is like `quay.io/a/b:tag`, and is no URL, path or variable.
fn is_pull_spec(word: &str) -> bool {
    let Some((host, rest)) = word.split_once('/') else { return false };
    let is_host = host.contains('.') && !host.starts_with(['.', '$']);
    is_host && rest.contains(':') && !word.contains("://")
}
