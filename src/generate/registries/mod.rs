//! Generates the registries MachineConfig, which holds `registries.conf` and `policy.json`, from the mirror sets and
//! the Image config.
//!
//! `RegistriesInputs` gathers those objects, and `RegistryLists` is what the Image config's lists come to. A
//! `RegistriesGenerator` applies both to the files of one pool's template.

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
use crate::render::renderer::Renderer;
use crate::render::refusal::Refusal;

pub use reconcile::GENERATOR;

/// The stock template's `unqualified-search-registries`, for when the template is not among the inputs.
const STOCK_SEARCH_LIST: [&str; 2] = ["registry.access.redhat.com", "docker.io"];

/// The mirror rules and the Image config from which the registries config is generated.
#[derive(Clone, Debug, Default)]
pub struct Feeds<'a> {
    pub rules: Vec<MirrorRule<'a>>,
    pub image: Option<&'a Object>,
    /// There is a mirror set, even if it has no rules.
    has_mirror_set: bool,
}

impl<'a> Feeds<'a> {
    /// Gathers those of `objects` that `renderer` reads in this release. Of several Image configs the last wins.
    pub fn of(objects: impl IntoIterator<Item = &'a Object>, release: Release, renderer: Renderer) -> Self {
        let mut inputs = Self::default();
        for object in objects.into_iter().filter(|object| is_read(object, release, renderer)) {
            inputs.rules.extend(MirrorRule::all_of(object));
            inputs.has_mirror_set |= object.kind.is_mirror_set();
            if object.kind == Kind::Image {
                inputs.image = Some(object);
            }
        }
        inputs
    }

    fn sources(&self) -> RegistrySources<'a> {
        self.image.map(RegistrySources::of).unwrap_or_default()
    }
}

/// Whether `renderer` uses `object` for the registries config in this release.
pub fn is_read(object: &Object, release: Release, renderer: Renderer) -> bool {
    match (object.kind, renderer) {
        (Kind::ContentSourcePolicy, _) => release.has(Feature::REGISTRIES_V2),
        (Kind::DigestMirrorSet | Kind::TagMirrorSet, _) => release.has(Feature::MIRROR_SETS),
        (Kind::Image, Renderer::Bootstrap) => release.has(Feature::BOOTSTRAP_READS_IMAGE),
        (Kind::Image, Renderer::Cluster) => object.name() == "cluster",
        _ => false,
    }
}

/// The path and text of each generated file, in the order of the config.
pub type Files = Vec<(String, String)>;

/// Makes one pool's registries config from the files of its template.
#[derive(Clone, Debug)]
pub struct Generator {
    release: Release,
    base_conf: RegistriesConf,
    base_policy: Tree,
    /// The repository of the release image, which may not be blocked.
    payload: Option<String>,
}

impl Generator {
    /// Starts from the files in `01-<role>-container-runtime` among `objects`, or else from the stock ones.
    pub fn new(objects: &[Object], role: &str, release: Release) -> Self {
        let template = objects.named(Kind::MachineConfig, &format!("01-{role}-container-runtime"));
        let text = |path| payload::text_of(Ignition::of_spec(template?.spec()).file(path)?);
        let template_conf = text(paths::REGISTRIES_CONF).and_then(|text| RegistriesConf::parse(&text).ok());
        Self {
            release,
            base_conf: template_conf.unwrap_or_else(|| search_only_conf(&STOCK_SEARCH_LIST)),
            base_policy: policy::base(text(paths::SIGNATURE_POLICY).as_deref()),
            payload: release_image(objects).map(|image| mirrors::repository(image).to_owned()),
        }
    }

    /// Returns the files that `inputs` call for, or the first thing that the operator refuses in them.
    pub fn files(&self, inputs: &Feeds<'_>) -> Result<Files, Box<Refusal>> {
        if let Some(refusal) = rules::refusals(inputs, self.payload.as_deref(), self.release).into_iter().next() {
            return Err(Box::new(refusal));
        }
        let lists = rules::Lists::of(inputs, self.payload.as_deref(), self.release);
        let mut files = Files::new();
        if let Some(conf) = self.conf(&conf::routes(&inputs.rules), &lists) {
            files.push((paths::REGISTRIES_CONF.to_owned(), write::conf(&conf, self.release)));
        }
        if let Some(policy) = policy::edit(&self.base_policy, &lists, self.release) {
            files.push((paths::SIGNATURE_POLICY.to_owned(), policy::write(&policy, self.release)));
        }
        let search = inputs.sources().search;
        if !search.is_empty() && self.release.has(Feature::REGISTRIES_SEARCH_DROP_IN) {
            files.push((paths::SEARCH_REGISTRIES.to_owned(), write::conf(&search_only_conf(&search), self.release)));
        }
        Ok(files)
    }

    /// Returns the edited `registries.conf`, or `None` if nothing calls for the file.
    fn conf(&self, routes: &[conf::Route<'_>], lists: &rules::Lists<'_>) -> Option<RegistriesConf> {
        let is_needed =
            lists.asks_for_conf || !routes.is_empty() || !lists.insecure.is_empty() || !lists.blocked.is_empty();
        is_needed.then(|| conf::edit(self.base_conf.clone(), routes, lists, self.release))
    }

    /// Returns the spec of the MachineConfig that holds `files`.
    pub fn spec(&self, files: &Files) -> Tree {
        let mut spec = Tree::empty_map();
        spec.set_at("config.ignition.version", self.release.written_spec().as_str());
        if !files.is_empty() {
            let entries = files.iter().map(|(path, text)| self.file_entry(path, text));
            spec.set_at("config.storage.files", Tree::list(entries));
        }
        crate::render::name::hashed_fields(&spec, self.release)
    }

    /// Returns one entry of Ignition's `storage.files`, encoded as this release's controller encodes it.
    fn file_entry(&self, path: &str, text: &str) -> Tree {
        let mut file = Tree::map([("path", path.into()), ("mode", 0o644.into())]);
        if self.release.has(Feature::GENERATED_FILES_IN_BASE64) {
            file.set_at("contents.source", format!("data:text/plain;charset=utf-8;base64,{}", BASE64.encode(text)));
            file.set_at("contents.compression", "");
        } else {
            file.set_at("contents.source", format!("data:text/plain,{}", data_url::percent_encode(text.as_bytes())));
        }
        if self.release.written_spec().is_v2() {
            file.set("filesystem", "root");
        } else {
            file.set("overwrite", true);
        }
        file
    }
}

/// Returns the release image that the ControllerConfig names, or else the ClusterVersion.
pub fn release_image(objects: &[Object]) -> Option<&str> {
    let at = |kind, route| objects.last_of(kind)?.tree.at(route).non_empty();
    at(Kind::ControllerConfig, "spec.releaseImage").or_else(|| at(Kind::ClusterVersion, "status.desired.image"))
}

/// Returns a `registries.conf` that only lists the registries to search for short image names.
fn search_only_conf(search: &[&str]) -> RegistriesConf {
    RegistriesConf { search: search.iter().map(|name| (*name).to_owned()).collect(), ..RegistriesConf::default() }
}
