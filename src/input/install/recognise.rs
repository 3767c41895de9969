//! Finds the installs among the files of the inputs. Each file proposes the roots to which it might belong, and a root
//! counts as an install if its files look like the installer's.

use std::collections::BTreeMap;

use super::{InstallAsset, InstallFiles, InstallKind};
use crate::input::file::InputFile;
use crate::input::ignition_file::ASSET_ROOT;
use crate::input::relevance::IMAGE_REFERENCES;
use crate::model::paths;

/// The directory in which the bootstrap host keeps all manifests side by side.
const FLAT_ROOT: &str = "mcc/bootstrap/";
const ASSET_DIRECTORIES: [&str; 4] = ["manifests/", "openshift/", "tls/", "cluster-manifests/"];

/// A root to which a file might belong.
struct AssetPlacement {
    /// The root as messages show it.
    root: String,
    /// The file's path from that root.
    path: String,
}

impl AssetPlacement {
    /// Splits the path `shown` before `path`, with which it ends.
    fn split(shown: &str, path: &str) -> Self {
        let root = shown.strip_suffix(path).unwrap_or(paths::parent(shown)).trim_end_matches(['/', '!']);
        let root = if root.is_empty() { "." } else { root };
        Self { root: root.to_owned(), path: path.to_owned() }
    }
}

impl InstallFiles {
    /// Says for each file whether it belongs to an install.
    pub fn mark_members(files: Vec<&InputFile>) -> Vec<bool> {
        let roots = find_install_roots(&files);
        files.iter().map(|file| placement_among(&roots, file).is_some()).collect()
    }

    /// Moves the files that belong to an install out of `files`, and returns the installs.
    pub fn extract_all(files: &mut Vec<InputFile>) -> Vec<Self> {
        let roots = find_install_roots(&files.iter().collect::<Vec<_>>());
        let mut installs: BTreeMap<String, Self> = BTreeMap::new();
        for file in std::mem::take(files) {
            let Some(AssetPlacement { root, path }) = placement_among(&roots, &file) else {
                files.push(file);
                continue;
            };
            let install =
                installs.entry(root.clone()).or_insert_with(|| Self { kind: roots[&root], root, assets: Vec::new() });
            install.assets.push(InstallAsset { path, file });
        }
        installs.into_values().collect()
    }
}

/// Returns the root of each install among `files`, with the install's kind.
fn find_install_roots(files: &[&InputFile]) -> BTreeMap<String, InstallKind> {
    let mut paths_by_root: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for placement in files.iter().flat_map(|file| possible_placements(file)) {
        paths_by_root.entry(placement.root).or_default().push(placement.path);
    }
    paths_by_root.iter().filter_map(|(root, paths)| Some((root.clone(), classify(root, paths, files)?))).collect()
}

/// Returns the file's place in the innermost of the installs at `roots` that holds it.
fn placement_among(roots: &BTreeMap<String, InstallKind>, file: &InputFile) -> Option<AssetPlacement> {
    possible_placements(file).into_iter().find(|placement| roots.contains_key(&placement.root))
}

/// Returns each root to which the file might belong, the innermost first.
fn possible_placements(file: &InputFile) -> Vec<AssetPlacement> {
    let shown = &*file.place.display_path;
    let inner = &file.place.logical_path;
    let name = file.place.file_name();
    if file.source_facts.overlay.is_some() || name == IMAGE_REFERENCES {
        return Vec::new();
    }
    if file.is_embedded
        && let Some((ignition_file, path)) = shown.rsplit_once('!')
    {
        let path = path.strip_prefix(ASSET_ROOT).map_or(path, |path| path.trim_start_matches('/'));
        return vec![AssetPlacement { root: ignition_file.to_owned(), path: path.to_owned() }];
    }
    if let Some((_, rest)) = inner.split_once(FLAT_ROOT) {
        let root = shown.strip_suffix(rest).unwrap_or(shown).to_owned();
        return vec![AssetPlacement { root, path: format!("manifests/{rest}") }];
    }
    let holds_install_config = file.manifest.as_ref().is_some_and(|manifest| manifest.install_config().is_some());
    let is_named_or_standard = file.place.is_named_by_user() || name == "install-config.yaml";
    let is_install_config = holds_install_config && is_named_or_standard;
    if is_install_config || name == "agent-config.yaml" {
        return vec![AssetPlacement::split(shown, name)];
    }
    if file.place.is_in_dump() || file.place.is_on_host() {
        return Vec::new();
    }
    let segment_starts = inner.rmatch_indices('/').map(|(at, _)| at + 1).chain([0]);
    segment_starts
        .map(|start| &inner[start..])
        .filter(|path| ASSET_DIRECTORIES.iter().any(|directory| path.starts_with(directory)))
        .map(|path| AssetPlacement::split(shown, path))
        .collect()
}

/// Says what kind of install the files at `paths` below `root` are. Returns `None` if they are just manifests in a
/// directory that happens to have one of the installer's names.
fn classify(root: &str, paths: &[String], files: &[&InputFile]) -> Option<InstallKind> {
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
    if files.iter().any(|file| is_embedded_asset(file, root)) {
        Some(InstallKind::BootstrapIgnition)
    } else if has("agent-config.yaml") || has("cluster-manifests/agent-cluster-install.yaml") {
        Some(InstallKind::Agent)
    } else if root.ends_with(FLAT_ROOT)
        || ["rendered-assets/openshift", "opt/openshift"].iter().any(|end| root.ends_with(end))
    {
        Some(InstallKind::Staged)
    } else {
        if has_config || INSTALLER_OUTPUT.into_iter().any(has) {
            return Some(InstallKind::Directory);
        }
        if !has_directory("openshift") {
            return None;
        }
        let has_installer_layout = has_directory("manifests") || are_all_manifests_in_openshift(root, files);
        has_installer_layout.then_some(InstallKind::Directory)
    }
}

/// Whether the file is an asset that came out of the `bootstrap.ign` at `root`.
fn is_embedded_asset(file: &InputFile, root: &str) -> bool {
    file.is_embedded
        && file.place.display_path.strip_prefix(root).is_some_and(|rest| rest.starts_with(&format!("!{ASSET_ROOT}")))
}

/// Whether every manifest below `root` lies in the `openshift` directory at the top of its input.
fn are_all_manifests_in_openshift(root: &str, files: &[&InputFile]) -> bool {
    files
        .iter()
        .filter(|file| {
            file.place.has_manifest_extension() && !file.place.is_named_by_user() && !file.place.is_in_dump()
        })
        .filter(|file| file.place.display_path.starts_with(root))
        .all(|file| file.place.logical_path.split('/').nth(1) == Some("openshift"))
}
