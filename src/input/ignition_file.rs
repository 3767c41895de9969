//! A bare Ignition config: `bootstrap.ign`, a response of the Machine Config Server, or just a config.

use super::file::File;
use super::file::Unparsed;
use super::problem::Problem;
use super::select::Interest;
use crate::content::json;
use crate::content::payload;
use crate::model::ignition::Ignition;
use crate::model::kind::Kind;
use crate::model::names::CURRENT_CONFIG;
use crate::model::object::{Object, Origin, Standing};
use crate::model::tree::Tree;
use crate::model::words::distinct;
use crate::model::{paths, served};

pub const ASSET_ROOT: &str = "/opt/openshift";
/// These name the release image.
pub const RELEASE_SCRIPTS: [&str; 2] = ["/usr/local/bin/release-image-download.sh", "/usr/local/bin/release-image.sh"];

pub fn is_ignition(tree: &Tree) -> bool {
    tree.get("ignition").is_map() && !tree.has("kind") && !tree.has("variant")
}

/// Adds the config to `file`, or gives the manifests that it carries.
pub(super) fn open(tree: &Tree, file: &mut File) -> Vec<Unparsed> {
    let config = Ignition(tree);
    let is_asset = |path: &str, directories: &[&str]| {
        directories.iter().any(|name| paths::is_below(path, &format!("{ASSET_ROOT}/{name}")))
    };
    // One level only: an embedded config is not opened again.
    if config.files().any(|entry| is_asset(entry.path(), &["manifests", "openshift"]))
        && !file.place.inner.contains(ASSET_ROOT)
    {
        let is_certificate = |path: &str| is_asset(path, &["tls"]) && matches!(paths::extension(path), "crt" | "pem");
        let is_wanted = |path: &&str| {
            is_asset(path, &["manifests", "openshift"]) || is_certificate(path) || RELEASE_SCRIPTS.contains(path)
        };
        let wanted = distinct(config.files().map(|entry| entry.path()).filter(is_wanted));
        return wanted.into_iter().filter_map(|path| embedded(config, path, file)).collect();
    }
    let (object, standing) = match served_render(config) {
        Some(render) => (render, Standing::HostCopy),
        None => {
            (Tree::map([("spec", Tree::map([("config", tree.clone())]))]).on_line(tree.line), Standing::BareIgnition)
        }
    };
    let (path, input) = (file.place.shown.clone(), file.place.input);
    file.objects.push(Object {
        kind: Kind::MachineConfig,
        tree: object,
        file: path,
        standing,
        input,
        wrapper: None,
        is_spaced_json: false,
    });
    Vec::new()
}

fn embedded(config: Ignition<'_>, path: &str, file: &mut File) -> Option<Unparsed> {
    match payload::assemble(config.files().filter(|entry| entry.path() == path)) {
        Ok(bytes) => {
            let mut place = file.place.child("!/", path.trim_start_matches('/'));
            place.interest = if path.contains("/tls/") || RELEASE_SCRIPTS.contains(&path) {
                Interest::Possible
            } else {
                Interest::Manifest
            };
            Some(Unparsed { place, bytes })
        }
        Err((line, error)) => {
            let origin = Origin { file: file.place.shown.clone(), line };
            file.problems.push(Problem::of_payload(origin, path, &error));
            None
        }
    }
}

/// The render inside a server's response. Before 4.4 it is the response itself, without the server's additions.
fn served_render(response: Ignition<'_>) -> Option<Tree> {
    let text = |path| payload::text_of(response.file(path)?);
    let document = |path| json::parse(&text(path)?).ok();
    if let Some(render) = document(paths::SERVED_CONFIG) {
        return Some(render);
    }
    let name = document(paths::NODE_ANNOTATIONS)?.find(CURRENT_CONFIG)?.clone();
    let mut render = document(paths::ENCAPSULATED_CONFIG).unwrap_or_else(|| {
        let image = text(served::PIVOT_IMAGE).unwrap_or_default();
        Tree::map([("spec", Tree::map([("osImageURL", image.trim().into())]))])
    });
    let mut config = response.0.clone();
    served::remove_additions(&mut config);
    render.set_at("metadata.name", name);
    render.set_at("spec.config", config);
    Some(render)
}
