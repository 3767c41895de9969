//! The registries MachineConfig, which the operator generates from mirror sets and the Image config.

mod conf;
mod mirror_order;
mod policy;
mod reconcile;
pub mod rules;
mod write;

use base64::Engine;

use crate::content::payload;
use crate::content::registries::RegistriesConf;
use crate::model::data_url::{self, BASE64};
use crate::model::ignition::Ignition;
use crate::model::kind::Kind;
use crate::model::mirrors::{self, MirrorRule, RegistrySources};
use crate::model::object::{Object, Objects};
use crate::model::paths;
use crate::model::release::{Feature, Release};
use crate::model::tree::Tree;
use crate::render::recipe::Renderer;
use crate::render::refusal::Refusal;

pub use reconcile::GENERATOR;

const STOCK_SEARCH_LIST: [&str; 2] = ["registry.access.redhat.com", "docker.io"];

/// The objects that feed the config.
#[derive(Clone, Debug, Default)]
pub struct Feeds<'a> {
    pub rules: Vec<MirrorRule<'a>>,
    pub image: Option<&'a Object>,
    has_mirror_set: bool,
}

impl<'a> Feeds<'a> {
    /// Of `objects`, those that this release reads on this side.
    pub fn of(objects: impl IntoIterator<Item = &'a Object>, release: Release, renderer: Renderer) -> Self {
        let mut feeds = Self::default();
        for object in objects.into_iter().filter(|object| is_read(object, release, renderer)) {
            feeds.rules.extend(MirrorRule::all_of(object));
            feeds.has_mirror_set |= object.kind.is_mirror_set();
            feeds.image = Some(object).filter(|object| object.kind == Kind::Image).or(feeds.image);
        }
        feeds
    }

    fn sources(&self) -> RegistrySources<'a> {
        self.image.map(RegistrySources::of).unwrap_or_default()
    }
}

pub fn is_read(object: &Object, release: Release, renderer: Renderer) -> bool {
    match (object.kind, renderer) {
        (Kind::ContentSourcePolicy, _) => release.has(Feature::REGISTRIES_V2),
        (Kind::DigestMirrorSet | Kind::TagMirrorSet, _) => release.has(Feature::MIRROR_SETS),
        (Kind::Image, Renderer::Bootstrap) => release.has(Feature::BOOTSTRAP_READS_IMAGE),
        (Kind::Image, Renderer::Cluster) => object.name() == "cluster",
        _ => false,
    }
}

/// The generated files, as paths and texts, in the order of the config.
pub type Files = Vec<(String, String)>;

/// What generation starts from for one pool.
#[derive(Clone, Debug)]
pub struct Generator {
    release: Release,
    base_conf: RegistriesConf,
    base_policy: Tree,
    /// The repository of the release image, which may not be blocked.
    payload: Option<String>,
}

impl Generator {
    pub fn new(objects: &[Object], role: &str, release: Release) -> Self {
        let template = objects.named(Kind::MachineConfig, &format!("01-{role}-container-runtime"));
        let text = |path| payload::text_of(Ignition::of_spec(template?.spec()).file(path)?);
        let stock =
            || RegistriesConf { search: STOCK_SEARCH_LIST.map(String::from).to_vec(), ..RegistriesConf::default() };
        Self {
            release,
            base_conf: text(paths::REGISTRIES_CONF)
                .and_then(|text| RegistriesConf::parse(&text).ok())
                .unwrap_or_else(stock),
            base_policy: policy::base(text(paths::SIGNATURE_POLICY).as_deref()),
            payload: release_image(objects).map(|image| mirrors::repository(image).to_owned()),
        }
    }

    pub fn files(&self, feeds: &Feeds<'_>) -> Result<Files, Box<Refusal>> {
        if let Some(refusal) = rules::refusals(feeds, self.payload.as_deref(), self.release).into_iter().next() {
            return Err(Box::new(refusal));
        }
        let lists = rules::Lists::of(feeds, self.payload.as_deref(), self.release);
        let search = feeds.sources().search;
        let search_conf = RegistriesConf {
            search: search.iter().map(|name| (*name).to_owned()).collect(),
            ..RegistriesConf::default()
        };
        let files = [
            (
                paths::REGISTRIES_CONF,
                self.conf(&conf::routes(&feeds.rules), &lists).map(|conf| write::conf(&conf, self.release)),
            ),
            (
                paths::SIGNATURE_POLICY,
                policy::edit(&self.base_policy, &lists, self.release)
                    .map(|policy| policy::write(&policy, self.release)),
            ),
            (
                paths::SEARCH_REGISTRIES,
                (!search.is_empty() && self.release.has(Feature::REGISTRIES_SEARCH_DROP_IN))
                    .then(|| write::conf(&search_conf, self.release)),
            ),
        ];
        Ok(files.into_iter().filter_map(|(path, text)| Some((path.to_owned(), text?))).collect())
    }

    /// `None` if nothing asks for the file.
    fn conf(&self, routes: &[conf::Route<'_>], lists: &rules::Lists<'_>) -> Option<RegistriesConf> {
        let is_needed =
            lists.asks_for_conf || !routes.is_empty() || !lists.insecure.is_empty() || !lists.blocked.is_empty();
        is_needed.then(|| conf::edit(self.base_conf.clone(), routes, lists, self.release))
    }

    /// The spec of the MachineConfig that holds `files`.
    pub fn spec(&self, files: &Files) -> Tree {
        let version = self.release.written_spec();
        let entry = |(path, text): &(String, String)| {
            let mut file = Tree::map([("path", path.as_str().into()), ("mode", 0o644.into())]);
            if self.release.has(Feature::GENERATED_FILES_IN_BASE64) {
                file.set_at("contents.source", format!("data:text/plain;charset=utf-8;base64,{}", BASE64.encode(text)));
                file.set_at("contents.compression", "");
            } else {
                file.set_at(
                    "contents.source",
                    format!("data:text/plain,{}", data_url::percent_encode(text.as_bytes())),
                );
            }
            if version.is_v2() {
                file.set("filesystem", "root")
            } else {
                file.set("overwrite", true)
            }
            file
        };
        let mut spec = Tree::empty_map();
        spec.set_at("config.ignition.version", version.as_str());
        if !files.is_empty() {
            spec.set_at("config.storage.files", Tree::list(files.iter().map(entry)));
        }
        crate::render::name::hashed_fields(&spec, self.release)
    }
}

pub fn release_image(objects: &[Object]) -> Option<&str> {
    let at = |kind, route| objects.last_of(kind)?.tree.at(route).non_empty();
    at(Kind::ControllerConfig, "spec.releaseImage").or_else(|| at(Kind::ClusterVersion, "status.desired.image"))
}
