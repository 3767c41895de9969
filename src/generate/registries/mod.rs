//! Generates the registries MachineConfig, which holds `registries.conf` and `policy.json`, from the mirror sets and
//! the Image config.
//!
//! `RegistriesInputs` gathers those objects, and `RegistryLists` is what the Image config's lists come to. A
//! `RegistriesGenerator` applies both to the files of one pool's template.

mod conf;
mod mirror_order;
mod policy;
mod reconcile;
pub mod validation;
mod write;

use base64::Engine;

use crate::content::registries::RegistriesConf;
use crate::content::resource;
use crate::model::controller_config::ControllerConfigSpec;
use crate::model::data_url::{self, BASE64};
use crate::model::ignition::IgnitionConfig;
use crate::model::kind::ObjectKind;
use crate::model::mirrors::{self, MirrorRule, RegistrySources};
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::paths;
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::JsonTree;
use crate::render::refusal::Refusal;
use crate::render::renderer::Renderer;

pub use reconcile::GENERATOR;

/// The stock template's `unqualified-search-registries`, for when the template is not among the inputs.
const STOCK_SEARCH_LIST: [&str; 2] = ["registry.access.redhat.com", "docker.io"];

/// The mirror rules and the Image config from which the registries config is generated.
#[derive(Clone, Debug, Default)]
pub struct RegistriesInputs<'a> {
    pub rules: Vec<MirrorRule<'a>>,
    pub image: Option<&'a KubeObject>,
    /// There is a mirror set, even if it has no rules.
    has_mirror_set: bool,
}

impl<'a> RegistriesInputs<'a> {
    /// Gathers those of `objects` that `renderer` reads in this release. Of several Image configs the last wins.
    pub fn from_objects(
        objects: impl IntoIterator<Item = &'a KubeObject>,
        release: Release,
        renderer: Renderer,
    ) -> Self {
        let mut inputs = Self::default();
        for object in objects.into_iter().filter(|object| is_read(object, release, renderer)) {
            inputs.rules.extend(MirrorRule::all_from_object(object));
            inputs.has_mirror_set |= object.kind.is_mirror_set();
            if object.kind == ObjectKind::Image {
                inputs.image = Some(object);
            }
        }
        inputs
    }

    fn registry_sources(&self) -> RegistrySources<'a> {
        self.image.map(RegistrySources::from_image_config).unwrap_or_default()
    }
}

/// Whether `renderer` uses `object` for the registries config in this release.
pub fn is_read(object: &KubeObject, release: Release, renderer: Renderer) -> bool {
    match (object.kind, renderer) {
        (ObjectKind::ContentSourcePolicy, _) => release.has(ReleaseFeature::REGISTRIES_V2),
        (ObjectKind::DigestMirrorSet | ObjectKind::TagMirrorSet, _) => release.has(ReleaseFeature::MIRROR_SETS),
        (ObjectKind::Image, Renderer::Bootstrap) => release.has(ReleaseFeature::BOOTSTRAP_READS_IMAGE),
        (ObjectKind::Image, Renderer::Cluster) => object.name() == "cluster",
        _ => false,
    }
}

/// The path and text of each generated file, in the order of the config.
pub type RegistriesFiles = Vec<(String, String)>;

/// Makes one pool's registries config from the files of its template.
#[derive(Clone, Debug)]
pub struct RegistriesGenerator {
    release: Release,
    base_conf: RegistriesConf,
    base_policy: JsonTree,
    /// The repository of the release image, which may not be blocked.
    release_repository: Option<String>,
}

impl RegistriesGenerator {
    /// Starts from the files in `01-<role>-container-runtime` among `objects`, or else from the stock ones.
    pub fn new(objects: &[KubeObject], role: &str, release: Release) -> Self {
        let template = objects.find_named(ObjectKind::MachineConfig, &format!("01-{role}-container-runtime"));
        let text = |path| resource::decode_file_text(IgnitionConfig::from_spec(template?.spec()).file(path)?);
        let template_conf = text(paths::REGISTRIES_CONF).and_then(|text| RegistriesConf::parse(&text).ok());
        Self {
            release,
            base_conf: template_conf.unwrap_or_else(|| search_only_conf(&STOCK_SEARCH_LIST)),
            base_policy: policy::parse_or_stock(text(paths::SIGNATURE_POLICY).as_deref()),
            release_repository: release_image(objects).map(|image| mirrors::repository(image).to_owned()),
        }
    }

    /// Returns the files that `inputs` call for, or the first thing that the operator refuses in them.
    pub fn files(&self, inputs: &RegistriesInputs<'_>) -> Result<RegistriesFiles, Box<Refusal>> {
        if let Some(refusal) =
            validation::refusals(inputs, self.release_repository.as_deref(), self.release).into_iter().next()
        {
            return Err(Box::new(refusal));
        }
        let lists = validation::RegistryLists::from_inputs(inputs, self.release_repository.as_deref(), self.release);
        let mut files = RegistriesFiles::new();
        if let Some(conf) = self.registries_conf(&conf::mirror_mappings(&inputs.rules), &lists) {
            files.push((paths::REGISTRIES_CONF.to_owned(), write::format_registries_conf(&conf, self.release)));
        }
        if let Some(policy) = policy::apply_lists(&self.base_policy, &lists, self.release) {
            files.push((paths::SIGNATURE_POLICY.to_owned(), policy::format_policy(&policy, self.release)));
        }
        let search = inputs.registry_sources().search;
        if !search.is_empty() && self.release.has(ReleaseFeature::REGISTRIES_SEARCH_DROP_IN) {
            files.push((
                paths::SEARCH_REGISTRIES.to_owned(),
                write::format_registries_conf(&search_only_conf(&search), self.release),
            ));
        }
        Ok(files)
    }

    /// Returns the edited `registries.conf`, or `None` if nothing calls for the file.
    fn registries_conf(
        &self,
        routes: &[conf::MirrorMapping<'_>],
        lists: &validation::RegistryLists<'_>,
    ) -> Option<RegistriesConf> {
        let is_needed =
            lists.asks_for_conf || !routes.is_empty() || !lists.insecure.is_empty() || !lists.blocked.is_empty();
        is_needed.then(|| conf::apply_mirrors_and_lists(self.base_conf.clone(), routes, lists, self.release))
    }

    /// Returns the spec of the MachineConfig that holds `files`.
    pub fn spec(&self, files: &RegistriesFiles) -> JsonTree {
        let mut spec = JsonTree::empty_map();
        spec.set_at("config.ignition.version", self.release.written_spec().as_str());
        if !files.is_empty() {
            let entries = files.iter().map(|(path, text)| self.file_entry(path, text));
            spec.set_at("config.storage.files", JsonTree::list(entries));
        }
        crate::render::name::hashed_fields(&spec, self.release)
    }

    /// Returns one entry of Ignition's `storage.files`, encoded as this release's controller encodes it.
    fn file_entry(&self, path: &str, text: &str) -> JsonTree {
        let mut file = JsonTree::map([("path", path.into()), ("mode", 0o644.into())]);
        if self.release.has(ReleaseFeature::GENERATED_FILES_IN_BASE64) {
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
pub fn release_image(objects: &[KubeObject]) -> Option<&str> {
    ControllerConfigSpec::find(objects)
        .and_then(ControllerConfigSpec::release_image)
        .or_else(|| objects.last_with_kind(ObjectKind::ClusterVersion)?.status().at("desired.image").non_empty())
}

/// Returns a `registries.conf` that only lists the registries to search for short image names.
fn search_only_conf(search: &[&str]) -> RegistriesConf {
    RegistriesConf { search: search.iter().map(|name| (*name).to_owned()).collect(), ..RegistriesConf::default() }
}
