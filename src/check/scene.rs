//! One set of manifests that will be applied together, with all that the rules need to know about it.

use std::collections::HashSet;

use jiff::Timestamp;
use rayon::prelude::*;

use super::Request;
use crate::cluster::Cluster;
use crate::cluster::prediction::Prediction;
use crate::content::redaction;
use crate::diff;
use crate::generate::interface::Operator;
use crate::input::bundle::Bundle;
use crate::input::file::File;
use crate::input::install::{Install, InstallKind};
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects, Standing, Wrapper};
use crate::model::pool::Pool;
use crate::model::release::{Feature, Release, Version};
use crate::render::renderer::Renderer;
use crate::render::refusal::Refusal;
use crate::render::source::Source;
use crate::render::spec_fields::sees_all;

#[derive(Clone, Copy)]
pub enum Mode<'a> {
    Install(&'a Install),
    /// Applied to a running cluster.
    Day2,
    /// What a cluster already has.
    Dump,
}

/// One of a pool's sources.
pub struct Member {
    pub source: Source,
    /// It is among the manifests, and not only in the cluster.
    pub is_judged: bool,
}

impl Member {
    pub fn name(&self) -> &str {
        self.source.object.name()
    }
}

pub struct Scene<'a> {
    pub mode: Mode<'a>,
    pub known_release: Option<Release>,
    /// As the user or the cluster wrote it.
    pub version: Option<Version>,
    pub operator: Operator,
    pub at: Timestamp,
    pub options: diff::Options,
    pub files: Vec<&'a File>,
    /// The objects to judge.
    pub objects: Vec<Object>,
    /// What the cluster has beside them.
    pub cluster: Vec<Object>,
    /// The cluster with the judged objects applied. For an install, as the bootstrap render reads it.
    pub state: Cluster,
    pub pools: Vec<Pool>,
    /// For each of `pools`.
    pub predictions: Vec<Prediction>,
    /// The manifests lie near an install, so they may be meant for it.
    pub is_near_install: bool,
    /// Each MachineConfig of `objects`, ready for the merge or refused.
    pub configs: Vec<(Object, Result<Source, Vec<Refusal>>)>,
    /// `master.ign` and the like.
    pub pointers: Vec<&'a Object>,
}

impl<'a> Scene<'a> {
    fn new(
        mode: Mode<'a>,
        files: Vec<&'a File>,
        objects: Vec<Object>,
        cluster: Vec<Object>,
        request: &Request<'_>,
    ) -> Self {
        let known_release = request.detected.map(|detected| detected.release());
        let operator = request.detected.map_or_else(|| Release::NEWEST.into(), |detected| detected.operator());
        let state = match mode {
            Mode::Install(install) => {
                let has_arbiter = install.config().is_some_and(|config| config.has("arbiter"));
                let arbiter = has_arbiter.then(|| Pool::built_in("arbiter", operator.release).object);
                let start =
                    Cluster::empty(operator.clone(), Renderer::Bootstrap).with(cluster.iter().cloned().chain(arbiter));
                start.with_stand_in_templates().apply(objects.iter().cloned())
            }
            Mode::Day2 => {
                let deleted: Vec<&Object> =
                    files.iter().flat_map(|file| &file.remainder.deletions).map(|one| &one.object).collect();
                let start = Cluster::running(cluster.clone(), operator.clone()).with_stand_in_templates();
                start.apply(objects.iter().cloned()).delete(&deleted)
            }
            Mode::Dump => {
                Cluster::running([&cluster[..], &objects].concat(), operator.clone()).with_stand_in_templates()
            }
        };
        let pools = state.pools().to_vec();
        let predictions = pools.par_iter().map(|pool| state.predict(pool)).collect();
        let configs = objects
            .of_kind(Kind::MachineConfig)
            .map(|config| (config.clone(), prepare(config, &state, known_release)))
            .collect();
        Self {
            mode,
            known_release,
            version: request.detected.map(|detected| detected.version.clone()),
            operator,
            state,
            predictions,
            is_near_install: false,
            at: request.at,
            options: request.options,
            files,
            objects,
            cluster,
            pools,
            configs,
            pointers: Vec::new(),
        }
    }

    pub fn of_install(install: &'a Install, bundle: &'a Bundle, request: &Request<'_>) -> Self {
        let loaded = install.loaded();
        let mut objects = install.bootstrap_objects();
        objects.extend(
            loaded.iter().flat_map(|asset| &asset.file.objects).filter(|object| object.wrapper.is_some()).cloned(),
        );
        let mut files: Vec<&File> = loaded.into_iter().map(|asset| &asset.file).collect();
        files.extend(install.assets.iter().filter(|asset| !asset.path.contains('/')).map(|asset| &asset.file));
        // On the bootstrap host, operators have added their output to the manifests.
        let (cluster, objects) =
            objects.into_iter().partition(|object| install.kind == InstallKind::Staged && object.is_operator_made());
        let pointers = bundle.copies.iter().filter(|copy| copy.standing == Standing::BareIgnition).collect();
        Self { pointers, ..Self::new(Mode::Install(install), files, objects, cluster, request) }
    }

    pub fn of_day_2(files: Vec<&'a File>, cluster: &[Object], request: &Request<'_>) -> Self {
        let objects: Vec<Object> = files
            .iter()
            .flat_map(|file| &file.objects)
            .filter(|object| object.standing != Standing::BareIgnition)
            .cloned()
            .collect();
        Self::new(Mode::Day2, files, objects, cluster.to_vec(), request)
    }

    /// What an operator made is its business, and only here can that be told.
    pub fn of_dump(dump: &[Object], files: Vec<&'a File>, request: &Request<'_>) -> Self {
        let is_judged = |object: &Object| {
            object.render_name().is_none() && !object.is_operator_made() && redaction::of_spec(object.spec()).is_none()
        };
        let (objects, cluster) = dump.iter().cloned().partition(is_judged);
        Self::new(Mode::Dump, files, objects, cluster, request)
    }

    pub fn install(&self) -> Option<&'a Install> {
        if let Mode::Install(install) = self.mode { Some(install) } else { None }
    }

    /// Whether the bootstrap render will read `object`. ZTP's extra manifests go into an install.
    pub fn is_at_install(&self, object: &Object) -> bool {
        object.wrapper.map_or(self.install().is_some(), |wrapper| wrapper == Wrapper::Ztp)
    }

    /// For work that must assume some release. Verdicts that depend on it use [`Self::has`] and [`Self::lacks`].
    pub fn release(&self) -> Release {
        self.known_release.unwrap_or(Release::NEWEST)
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.known_release.is_some_and(|release| release.has(feature))
    }

    pub fn lacks(&self, feature: Feature) -> bool {
        self.known_release.is_some_and(|release| !release.has(feature))
    }

    pub fn prediction(&self, pool: &Pool) -> Option<&Prediction> {
        self.predictions.iter().find(|prediction| prediction.pool().name() == pool.name())
    }

    /// The sources of `pool` that the release accepts, in merge order.
    pub fn sources_of(&self, pool: &Pool) -> Vec<Member> {
        let judged: HashSet<&str> = self.configs.iter().map(|(config, _)| config.name()).collect();
        let mut seen = HashSet::new();
        let sources = self.prediction(pool).into_iter().flat_map(|prediction| &prediction.recipe.sources);
        let member = |source: &Source| Member {
            is_judged: judged.contains(source.object.name())
                && !matches!(source.object.standing, Standing::Generated | Standing::StandIn),
            source: source.clone(),
        };
        // A repeated name is a finding of its own.
        sources.filter(|source| seen.insert(source.object.name())).map(member).collect()
    }

    /// Whether `object` is one of those to judge, and not the cluster's.
    pub fn judges(&self, object: &Object) -> bool {
        self.objects.iter().any(|own| own.file == object.file && own.identity() == object.identity())
    }

    pub fn text_of(&self, file: &str) -> Option<&'a str> {
        self.files
            .iter()
            .find(|own| &*own.place.shown == file)?
            .manifest
            .as_ref()
            .map(|manifest| manifest.text.as_str())
    }
}

/// Without a release, a config counts as refused only if every release refuses it.
fn prepare(config: &Object, state: &Cluster, release: Option<Release>) -> Result<Source, Vec<Refusal>> {
    match state.sources().prepare(config) {
        Err(_) if release.is_none() && Release::all().any(|release| is_accepted(config, release)) => Err(Vec::new()),
        outcome => outcome,
    }
}

/// A release that ignores a field has not accepted what it says.
fn is_accepted(config: &Object, release: Release) -> bool {
    !release.is_early() && sees_all(config.spec(), release) && Source::prepare(config, release).is_ok()
}
