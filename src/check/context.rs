//! A [`RuleContext`] holds one set of manifests that will be applied together, with all that the rules need to know
//! about it.

use std::collections::HashSet;
use std::sync::OnceLock;

use jiff::Timestamp;
use rayon::prelude::*;

use super::CheckRequest;
use super::simulation::InstallClusters;
use crate::cluster::Cluster;
use crate::cluster::overrides::PoolEntries;
use crate::cluster::prediction::PoolPrediction;
use crate::content::redaction;
use crate::diff;
use crate::generate::interface::OperatorBuild;
use crate::input::bundle::InputBundle;
use crate::input::file::InputFile;
use crate::input::install::{InstallFiles, InstallKind};
use crate::input::site::{self, INSTALL_CONFIG_OVERRIDES, ZtpSite};
use crate::model::kind::ObjectKind;
use crate::model::object::{InputOrigin, KubeObject, ObjectLookup, ObjectSource, ObjectWrapper};
use crate::model::pool::Pool;
use crate::model::release::{Release, ReleaseFeature, ReleaseVersion};
use crate::model::tree::JsonTree;
use crate::render::refusal::Refusal;
use crate::render::renderer::Renderer;
use crate::render::source::PreparedSource;
use crate::render::spec_fields::release_has_all_set_fields;

/// How a set of manifests reaches a cluster.
#[derive(Clone, Copy)]
pub enum ManifestUse<'a> {
    Install(&'a InstallFiles),
    /// The manifests are the extra manifests of a cluster that ZTP will install.
    Site(&'a ZtpSite),
    /// The manifests are applied to a running cluster.
    Day2,
    /// The objects are in a cluster already.
    Dump,
}

impl ManifestUse<'_> {
    fn installs_arbiter(self) -> bool {
        match self {
            Self::Install(install) => install.config().is_some_and(|config| config.has("arbiter")),
            Self::Site(site) => site.has_node_with_role("arbiter"),
            Self::Day2 | Self::Dump => false,
        }
    }
}

/// One of a pool's sources.
pub struct PoolSource {
    pub source: PreparedSource,
    /// Whether the source is among the manifests, and not only in the cluster.
    pub is_judged: bool,
}

impl PoolSource {
    pub fn name(&self) -> &str {
        self.source.object.name()
    }
}

/// One set of manifests, the cluster that results from them, and the predicted render of each pool.
pub struct RuleContext<'a> {
    pub mode: ManifestUse<'a>,
    pub known_release: Option<Release>,
    /// The version as the user or the cluster wrote it.
    pub version: Option<ReleaseVersion>,
    pub operator: OperatorBuild,
    pub at: Timestamp,
    pub options: diff::DiffOptions,
    pub files: Vec<&'a InputFile>,
    /// The objects to judge.
    pub objects: Vec<KubeObject>,
    /// The objects that the cluster has already. The rules read them and do not judge them.
    pub cluster: Vec<KubeObject>,
    /// The cluster with the judged objects applied. For an install, as the bootstrap render reads it.
    pub applied: Cluster,
    pub pools: Vec<Pool>,
    /// The prediction for each of `pools`, in the same order.
    pub predictions: Vec<PoolPrediction>,
    /// Whether the manifests came with an install without being part of it, and so may be meant for it.
    pub is_near_install: bool,
    /// Each MachineConfig of `objects`, ready for the merge or refused.
    pub configs: Vec<(KubeObject, Result<PreparedSource, Vec<Refusal>>)>,
    /// The pointer Ignition configs of an install, such as `master.ign`.
    pub pointer_configs: Vec<&'a KubeObject>,
    pub(super) install_clusters: OnceLock<InstallClusters>,
    /// The names of `configs`.
    pub(super) config_names: HashSet<String>,
    pub(super) pool_entries: OnceLock<Vec<PoolEntries>>,
}

impl<'a> RuleContext<'a> {
    fn new(
        mode: ManifestUse<'a>,
        files: Vec<&'a InputFile>,
        mut objects: Vec<KubeObject>,
        mut cluster: Vec<KubeObject>,
        request: &CheckRequest<'_>,
    ) -> Self {
        let known_release = request.releases.known_release();
        let operator = request.releases.operator().clone();
        let is_okd = request.releases.detected().is_some_and(|detected| detected.version.is_okd());
        if is_okd && operator.release.has(ReleaseFeature::OKD_READS_IGNITION_3_1_AS_3_0) {
            for object in objects.iter_mut().chain(&mut cluster) {
                lower_ignition_3_1(object);
            }
        }
        let applied = match mode {
            ManifestUse::Install(_) | ManifestUse::Site(_) => {
                let arbiter = mode.installs_arbiter().then(|| Pool::built_in("arbiter", operator.release).object);
                let start = Cluster::empty(operator.clone(), Renderer::Bootstrap)
                    .with_objects(cluster.iter().cloned().chain(arbiter));
                start.with_stand_in_templates().apply(objects.iter().cloned())
            }
            ManifestUse::Day2 => {
                let deleted: Vec<&KubeObject> = files
                    .iter()
                    .flat_map(|file| &file.source_facts.deletions)
                    .map(|deletion| &deletion.object)
                    .collect();
                let start = Cluster::running(cluster.clone(), operator.clone()).with_stand_in_templates();
                start.apply(objects.iter().cloned()).delete(&deleted)
            }
            ManifestUse::Dump => {
                Cluster::running([&cluster[..], &objects].concat(), operator.clone()).with_stand_in_templates()
            }
        };
        let pools = applied.pools().to_vec();
        let predictions = pools.par_iter().map(|pool| applied.predict(pool)).collect();
        let configs = objects
            .with_kind(ObjectKind::MachineConfig)
            .map(|config| (config.clone(), prepare_config(config, &applied, known_release)))
            .collect();
        Self {
            config_names: objects.with_kind(ObjectKind::MachineConfig).map(|config| config.name().to_owned()).collect(),
            pool_entries: OnceLock::new(),
            mode,
            known_release,
            version: request.releases.detected().map(|detected| detected.version.clone()),
            operator,
            applied,
            predictions,
            is_near_install: false,
            at: request.at,
            options: request.options,
            files,
            objects,
            cluster,
            pools,
            configs,
            pointer_configs: Vec::new(),
            install_clusters: OnceLock::new(),
        }
    }

    pub fn for_install(install: &'a InstallFiles, bundle: &'a InputBundle, request: &CheckRequest<'_>) -> Self {
        let loaded = install.loaded_assets();
        let mut objects = install.bootstrap_objects();
        objects.extend(
            loaded.iter().flat_map(|asset| &asset.file.objects).filter(|object| object.wrapper.is_some()).cloned(),
        );
        let mut files: Vec<&InputFile> = loaded.into_iter().map(|asset| &asset.file).collect();
        files.extend(install.assets.iter().filter(|asset| !asset.path.contains('/')).map(|asset| &asset.file));
        // On the bootstrap host, operators have added their output to the manifests.
        let (cluster, objects) =
            objects.into_iter().partition(|object| install.kind == InstallKind::Staged && object.is_operator_made());
        let pointers = bundle.copies.iter().filter(|copy| copy.source == ObjectSource::BareIgnition).collect();
        Self { pointer_configs: pointers, ..Self::new(ManifestUse::Install(install), files, objects, cluster, request) }
    }

    /// `files` are those that hold the site or one of its extra manifests.
    pub fn for_site(site: &'a ZtpSite, files: Vec<&'a InputFile>, request: &CheckRequest<'_>) -> Self {
        Self::new(ManifestUse::Site(site), files, site.manifests.clone(), Vec::new(), request)
    }

    /// Returns the context for the objects of `files`, apart from those that begin at one of the places `used_by_sites`.
    pub fn for_day_2(
        files: Vec<&'a InputFile>,
        used_by_sites: &HashSet<InputOrigin>,
        cluster: &[KubeObject],
        request: &CheckRequest<'_>,
    ) -> Self {
        let objects: Vec<KubeObject> = files
            .iter()
            .flat_map(|file| &file.objects)
            .filter(|object| object.source != ObjectSource::BareIgnition && !used_by_sites.contains(&object.origin()))
            .cloned()
            .collect();
        Self::new(ManifestUse::Day2, files, objects, cluster.to_vec(), request)
    }

    /// Returns the context that judges a dump's own objects. It leaves out renders, redacted objects and what an
    /// operator made.
    pub fn for_dump(dump: &[KubeObject], files: Vec<&'a InputFile>, request: &CheckRequest<'_>) -> Self {
        let is_judged = |object: &KubeObject| {
            object.render_name().is_none()
                && !object.is_operator_made()
                && redaction::detect_in_spec(object.spec()).is_none()
        };
        let (objects, cluster) = dump.iter().cloned().partition(is_judged);
        Self::new(ManifestUse::Dump, files, objects, cluster, request)
    }

    pub fn install(&self) -> Option<&'a InstallFiles> {
        if let ManifestUse::Install(install) = self.mode { Some(install) } else { None }
    }

    /// Returns both sides of the install as the real templates give them, if this is an install and those are at hand.
    pub(super) fn install_clusters(&self) -> Option<&InstallClusters> {
        let install = self.install().filter(|_| self.operator.templates.is_some())?;
        Some(self.install_clusters.get_or_init(|| InstallClusters::new(self, install)))
    }

    /// Returns `install-config.yaml`, or what a ZTP site overrides in it, as an object for findings to point at.
    pub fn install_config_object(&self) -> Option<KubeObject> {
        let ManifestUse::Site(site) = self.mode else { return self.install()?.config_object() };
        let file_text = self.text_of(&site.object.file).unwrap_or_default();
        let overrides = site::parse_override(site.settings.get(INSTALL_CONFIG_OVERRIDES), file_text).ok()?;
        let mut object = site.object.clone();
        for (key, value) in overrides.entries().iter().filter(|(key, _)| !site.object.tree.has(key)) {
            object.tree.set(key, value.clone());
        }
        Some(object)
    }

    /// Whether the bootstrap render will read `object`. ZTP's extra manifests go into an install.
    pub fn is_at_install(&self, object: &KubeObject) -> bool {
        object.wrapper.map_or(self.install().is_some(), |wrapper| wrapper == ObjectWrapper::Ztp)
    }

    /// Returns the release for work that must assume one. Verdicts that depend on the release use [`Self::has`] and
    /// [`Self::lacks`].
    pub fn release(&self) -> Release {
        self.operator.release
    }

    /// Whether the release is known and has `feature`.
    pub fn has(&self, feature: ReleaseFeature) -> bool {
        self.known_release.is_some_and(|release| release.has(feature))
    }

    /// Whether the release is known and does not have `feature`.
    pub fn lacks(&self, feature: ReleaseFeature) -> bool {
        self.known_release.is_some_and(|release| !release.has(feature))
    }

    pub fn prediction(&self, pool: &Pool) -> Option<&PoolPrediction> {
        self.predictions.iter().find(|prediction| prediction.pool().name() == pool.name())
    }

    /// The sources of `pool` that the release accepts, in merge order.
    pub fn sources_of(&self, pool: &Pool) -> Vec<PoolSource> {
        let Some(prediction) = self.prediction(pool) else { return Vec::new() };
        let mut seen = HashSet::new();
        let mut sources = Vec::new();
        for source in &prediction.inputs.sources {
            let name = source.object.name();
            // A repeated name is a finding of its own.
            let is_first = seen.insert(name);
            if is_first {
                sources.push(PoolSource { is_judged: self.judges_config(&source.object), source: source.clone() });
            }
        }
        sources
    }

    /// Returns the site's and the operator's entries for each of `pools`, in the same order.
    pub fn pool_entries(&self) -> &[PoolEntries] {
        let entries_of = |prediction: &PoolPrediction| PoolEntries::new(&prediction.inputs);
        self.pool_entries.get_or_init(|| self.predictions.par_iter().map(entries_of).collect())
    }

    /// Whether one of a pool's source configs is among the manifests, and not only in the cluster or made by mclens.
    pub fn judges_config(&self, config: &KubeObject) -> bool {
        let is_simulated = matches!(config.source, ObjectSource::Generated | ObjectSource::StandIn);
        self.config_names.contains(config.name()) && !is_simulated
    }

    /// Whether `object` is one of those to judge, and not the cluster's.
    pub fn judges(&self, object: &KubeObject) -> bool {
        self.objects.iter().any(|candidate| candidate.file == object.file && candidate.identity() == object.identity())
    }

    /// Returns the text of the manifest whose display path is `file`.
    pub fn text_of(&self, file: &str) -> Option<&'a str> {
        self.files
            .iter()
            .find(|candidate| &*candidate.place.display_path == file)?
            .manifest
            .as_ref()
            .map(|manifest| manifest.text.as_str())
    }
}

/// Makes a config of Ignition 3.1.0 one of 3.0.0, as `ConvertIgnition3to2` does in OKD's fork of the operator.
fn lower_ignition_3_1(config: &mut KubeObject) {
    if let Some(version) = config.tree.at_mut("spec.config.ignition.version")
        && version.text() == "3.1.0"
    {
        *version = JsonTree::from("3.0.0").on_line(version.line);
    }
}

/// Prepares `config` for the merge. Without a release, its refusals are given only if every release refuses it;
/// otherwise the error is an empty list.
fn prepare_config(
    config: &KubeObject,
    applied: &Cluster,
    release: Option<Release>,
) -> Result<PreparedSource, Vec<Refusal>> {
    match applied.sources().prepare(config) {
        Err(_) if release.is_none() && Release::all().any(|release| is_accepted(config, release)) => Err(Vec::new()),
        result => result,
    }
}

/// Whether `release` accepts `config`. A release that would ignore one of its fields does not count.
fn is_accepted(config: &KubeObject, release: Release) -> bool {
    !release.is_early()
        && release_has_all_set_fields(config.spec(), release)
        && PreparedSource::prepare(config, release).is_ok()
}
