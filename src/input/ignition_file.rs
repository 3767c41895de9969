//! Reads a file that is a bare Ignition config: `bootstrap.ign`, a response of the Machine Config Server, or just a
//! config.

use super::file::InputFile;
use super::file::UnparsedFile;
use super::problem::InputProblem;
use super::select::FileInterest;
use crate::content::json;
use crate::content::resource;
use crate::model::ignition::IgnitionConfig;
use crate::model::kind::ObjectKind;
use crate::model::names::CURRENT_CONFIG;
use crate::model::object::{InputOrigin, KubeObject, ObjectSource};
use crate::model::tree::JsonTree;
use crate::model::words::distinct;
use crate::model::{paths, served};

/// The directory of the bootstrap host into which `bootstrap.ign` writes the install's manifests.
pub const ASSET_ROOT: &str = "/opt/openshift";
/// The scripts in `bootstrap.ign` that name the release image.
pub const RELEASE_SCRIPTS: [&str; 2] = ["/usr/local/bin/release-image-download.sh", "/usr/local/bin/release-image.sh"];

pub fn is_ignition(tree: &JsonTree) -> bool {
    tree.get("ignition").is_map() && !tree.has("kind") && !tree.has("variant")
}

/// If the config is `bootstrap.ign`, returns the files that it carries. Any other config is added to `file` as an object.
pub(super) fn open(tree: &JsonTree, file: &mut InputFile) -> Vec<UnparsedFile> {
    let config = IgnitionConfig(tree);
    // Only one level is opened: a config that came out of `bootstrap.ign` is not opened again.
    let is_embedded = file.place.logical_path.contains(ASSET_ROOT);
    if !is_embedded && config.files().any(|entry| is_install_manifest(entry.path())) {
        let wanted = distinct(config.files().map(|entry| entry.path()).filter(|path| is_wanted_asset(path)));
        return wanted.into_iter().filter_map(|path| extract_file(config, path, file)).collect();
    }
    let (object, standing) = match served_render(config) {
        Some(render) => (render, ObjectSource::HostCopy),
        None => (
            JsonTree::map([("spec", JsonTree::map([("config", tree.clone())]))]).on_line(tree.line),
            ObjectSource::BareIgnition,
        ),
    };
    file.objects.push(KubeObject {
        kind: ObjectKind::MachineConfig,
        tree: object,
        file: file.place.display_path.clone(),
        source: standing,
        input_index: file.place.input,
        wrapper: None,
        is_spaced_json: false,
    });
    Vec::new()
}

fn is_in_asset_directory(path: &str, directory: &str) -> bool {
    paths::is_below(path, &format!("{ASSET_ROOT}/{directory}"))
}

fn is_install_manifest(path: &str) -> bool {
    is_in_asset_directory(path, "manifests") || is_in_asset_directory(path, "openshift")
}

/// Whether mclens reads this file of `bootstrap.ign`. Of `tls/` it reads only the certificates.
fn is_wanted_asset(path: &str) -> bool {
    let is_certificate = is_in_asset_directory(path, "tls") && matches!(paths::extension(path), "crt" | "pem");
    is_install_manifest(path) || is_certificate || RELEASE_SCRIPTS.contains(&path)
}

/// Decodes the file that `config` writes at `path`. If that fails, the problem is added to `file`.
fn extract_file(config: IgnitionConfig<'_>, path: &str, file: &mut InputFile) -> Option<UnparsedFile> {
    match resource::assemble_file(config.files().filter(|entry| entry.path() == path)) {
        Ok(bytes) => {
            let mut place = file.place.child("!/", path.trim_start_matches('/'));
            place.interest = if path.contains("/tls/") || RELEASE_SCRIPTS.contains(&path) {
                FileInterest::Possible
            } else {
                FileInterest::Manifest
            };
            Some(UnparsedFile { place, bytes })
        }
        Err((line, error)) => {
            let origin = InputOrigin { file: file.place.display_path.clone(), line };
            file.problems.push(InputProblem::from_payload_error(origin, path, &error));
            None
        }
    }
}

/// Returns the render inside a response of the Machine Config Server. Before 4.4 the response has no copy of it, so the
/// render is the response itself without the server's additions.
fn served_render(response: IgnitionConfig<'_>) -> Option<JsonTree> {
    let text = |path| resource::decode_file_text(response.file(path)?);
    let document = |path| json::parse(&text(path)?).ok();
    if let Some(render) = document(paths::SERVED_CONFIG) {
        return Some(render);
    }
    let name = document(paths::NODE_ANNOTATIONS)?.find(CURRENT_CONFIG)?.clone();
    let mut render = document(paths::ENCAPSULATED_CONFIG).unwrap_or_else(|| {
        let image = text(served::PIVOT_IMAGE).unwrap_or_default();
        JsonTree::map([("spec", JsonTree::map([("osImageURL", image.trim().into())]))])
    });
    let mut config = response.0.clone();
    served::remove_additions(&mut config);
    render.set_at("metadata.name", name);
    render.set_at("spec.config", config);
    Some(render)
}
