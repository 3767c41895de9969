//! Telling which files make up an install, and of what kind.

use std::collections::BTreeMap;

use super::{Asset, Install, InstallKind};
use crate::input::concern::IMAGE_REFERENCES;
use crate::input::file::File;
use crate::input::ignition_file::ASSET_ROOT;
use crate::input::select;
use crate::model::paths;

const FLAT_ROOT: &str = "mcc/bootstrap/";

impl Install {
    /// For each file, whether it belongs to an install.
    pub fn members(files: Vec<&File>) -> Vec<bool> {
        let kinds = kinds(&files);
        files.iter().map(|file| placements(file).iter().any(|(root, _)| kinds.contains_key(root))).collect()
    }

    /// Moves the files that belong to an install out of `files`.
    pub fn extract(files: &mut Vec<File>) -> Vec<Self> {
        let kinds = kinds(&files.iter().collect::<Vec<_>>());
        let mut installs: BTreeMap<String, Self> = BTreeMap::new();
        for file in std::mem::take(files) {
            match placements(&file).into_iter().find(|(root, _)| kinds.contains_key(root)) {
                Some((root, path)) => {
                    let install = installs.entry(root.clone()).or_insert_with(|| Self {
                        kind: kinds[&root],
                        root,
                        assets: Vec::new(),
                    });
                    install.assets.push(Asset { path, file });
                }
                None => files.push(file),
            }
        }
        installs.into_values().collect()
    }
}

/// The root of each install among `files`.
fn kinds(files: &[&File]) -> BTreeMap<String, InstallKind> {
    let mut roots: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (root, path) in files.iter().flat_map(|file| placements(file)) {
        roots.entry(root).or_default().push(path);
    }
    roots.iter().filter_map(|(root, paths)| Some((root.clone(), classify(root, paths, files)?))).collect()
}

/// Each root to which the file might belong, with its path from there; the innermost first.
fn placements(file: &File) -> Vec<(String, String)> {
    let (shown, inner) = (&*file.place.shown, &file.place.inner);
    if file.remainder.overlay.is_some() || file.place.file_name() == IMAGE_REFERENCES {
        return Vec::new();
    }
    if let Some((archive, path)) = shown.rsplit_once('!').filter(|_| file.is_embedded) {
        let path = path.strip_prefix(ASSET_ROOT).map_or(path, |path| path.trim_start_matches('/'));
        return vec![(archive.to_owned(), path.to_owned())];
    }
    if let Some((_, name)) = inner.split_once(FLAT_ROOT) {
        return vec![(shown.strip_suffix(name).unwrap_or(shown).to_owned(), format!("manifests/{name}"))];
    }
    let rooted = |path: &str| {
        let root = shown.strip_suffix(path).unwrap_or(paths::parent(shown)).trim_end_matches(['/', '!']);
        (if root.is_empty() { "." } else { root }.to_owned(), path.to_owned())
    };
    let is_config = file.manifest.as_ref().is_some_and(|manifest| manifest.install_config().is_some());
    if is_config && (file.place.is_named() || file.place.file_name() == "install-config.yaml")
        || file.place.file_name() == "agent-config.yaml"
    {
        return vec![rooted(file.place.file_name())];
    }
    let starts = std::iter::once(0).chain(inner.match_indices('/').map(|(at, _)| at + 1));
    let is_part = |path: &&str| {
        ["manifests/", "openshift/", "tls/", "cluster-manifests/"].iter().any(|part| path.starts_with(part))
    };
    let is_output = file.place.is_in_dump() || select::is_on_host(inner);
    let mut found: Vec<_> =
        starts.map(|start| &inner[start..]).filter(|path| is_part(path) && !is_output).map(rooted).collect();
    found.reverse();
    found
}

/// `None` if the files at `paths` below `root` are no install, just manifests in a directory of the same name.
fn classify(root: &str, paths: &[String], files: &[&File]) -> Option<InstallKind> {
    const INSTALLER_OUTPUT: [&str; 6] = [
        "manifests/cluster-config.yaml",
        "manifests/cvo-overrides.yaml",
        "manifests/cluster-infrastructure-02-",
        "manifests/cluster-proxy-01-",
        "openshift/99_openshift-",
        "openshift/openshift-install-manifests.yaml",
    ];
    let has = |start: &str| paths.iter().any(|path| path.starts_with(start));
    let has_directory = |name: &str| paths.iter().any(|path| paths::parent(path) == name);
    let has_config = paths.iter().any(|path| !path.contains('/'));
    let is_all_there_is = || {
        let mut manifests = files
            .iter()
            .filter(|file| file.place.has_manifest_extension() && !file.place.is_named() && !file.place.is_in_dump());
        manifests
            .all(|file| !file.place.shown.starts_with(root) || file.place.inner.split('/').nth(1) == Some("openshift"))
    };
    if files.iter().any(|file| {
        file.is_embedded
            && file.place.shown.strip_prefix(root).is_some_and(|rest| rest.starts_with(&format!("!{ASSET_ROOT}")))
    }) {
        Some(InstallKind::BootstrapIgnition)
    } else if has("agent-config.yaml") || has("cluster-manifests/agent-cluster-install.yaml") {
        Some(InstallKind::Agent)
    } else if root.ends_with(FLAT_ROOT)
        || ["rendered-assets/openshift", "opt/openshift"].iter().any(|end| root.ends_with(end))
    {
        Some(InstallKind::Staged)
    } else {
        let is_install = has_config
            || INSTALLER_OUTPUT.into_iter().any(has)
            || has_directory("openshift") && (has_directory("manifests") || is_all_there_is());
        is_install.then_some(InstallKind::Directory)
    }
}
