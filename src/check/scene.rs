//! One set of manifests that will be applied together, with all that the rules need to know about it.

use std::collections::HashSet;

use jiff::Timestamp;

use super::{Request, Treat};
use crate::content::redaction;
use crate::diff;
use crate::input::bundle::Bundle;
use crate::input::file::File;
use crate::input::install::{Install, InstallKind};
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects, Standing, Wrapper};
use crate::model::pool::{BUILT_IN_POOLS, Pool};
use crate::model::release::{Feature, Release};
use crate::model::tree::Tree;
use crate::render::recipe;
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
    pub at: Timestamp,
    pub options: diff::Options,
    pub files: Vec<&'a File>,
    /// The objects to judge.
    pub objects: Vec<Object>,
    /// What the cluster has beside them. It is taken as sound.
    pub cluster: Vec<Object>,
    pub pools: Vec<Pool>,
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
        let release = request.release.unwrap_or(Release::NEWEST);
        // A manifest for a built-in pool may be a patch that has no selector.
        let is_whole =
            |pool: &&Object| pool.spec().has("machineConfigSelector") || !BUILT_IN_POOLS.contains(&pool.name());
        let given: Vec<Object> =
            cluster.of_kind(Kind::Pool).chain(objects.of_kind(Kind::Pool).filter(is_whole)).cloned().collect();
        let mut pools = Pool::all(&given, release);
        for patch in objects.of_kind(Kind::Pool).filter(|pool| BUILT_IN_POOLS.contains(&pool.name())) {
            let built_in = Pool::built_in(patch.name(), release).object;
            for pool in pools.iter_mut().filter(|pool| pool.name() == patch.name()) {
                let labels = [pool.object.labels(), built_in.labels(), patch.labels()]
                    .into_iter()
                    .flat_map(Tree::entries)
                    .cloned();
                pool.object.tree.set_at("metadata.labels", Tree::map(labels.collect::<Vec<_>>()));
            }
        }
        let has_arbiter =
            matches!(mode, Mode::Install(install) if install.config().is_some_and(|config| config.has("arbiter")));
        pools.extend(
            (has_arbiter && given.named(Kind::Pool, "arbiter").is_none()).then(|| Pool::built_in("arbiter", release)),
        );
        let configs = objects
            .of_kind(Kind::MachineConfig)
            .map(|config| (config.clone(), prepare(config, request.release)))
            .collect();
        Self {
            mode,
            known_release: request.release,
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

    /// The cluster's objects with the judged ones applied.
    pub fn applied(&self) -> Vec<Object> {
        let replaced: HashSet<_> = self.objects.iter().map(Object::identity).collect();
        self.cluster
            .iter()
            .filter(|object| !replaced.contains(&object.identity()))
            .chain(&self.objects)
            .cloned()
            .collect()
    }

    /// The sources of `pool` that the release accepts, in merge order.
    pub fn sources_of(&self, pool: &Pool) -> Vec<Member> {
        let mut seen = HashSet::new();
        // A repeated name is a finding of its own.
        let own = self.configs.iter().filter(|(config, _)| pool.selects(config) && seen.insert(config.name()));
        let mut members: Vec<Member> = own
            .filter_map(|(_, source)| Some(Member { source: source.as_ref().ok()?.clone(), is_judged: true }))
            .collect();
        let is_replaced = |name: &str| self.configs.iter().any(|(config, _)| config.name() == name);
        let others = self.cluster.sources().filter(|config| pool.selects(config) && !is_replaced(config.name()));
        let accepted = others.filter_map(|config| Source::prepare(config, self.release()).ok());
        members.extend(accepted.map(|source| Member { source, is_judged: false }));
        recipe::sort_for_merge(&mut members, self.release(), |member| &member.source.object);
        members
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
fn prepare(config: &Object, release: Option<Release>) -> Result<Source, Vec<Refusal>> {
    let outcome = Source::prepare(config, release.unwrap_or(Release::NEWEST));
    match outcome {
        Err(_) if release.is_none() && Release::all().any(|release| is_accepted(config, release)) => Err(Vec::new()),
        outcome => outcome,
    }
}

/// A release that ignores a field has not accepted what it says.
fn is_accepted(config: &Object, release: Release) -> bool {
    !release.is_early() && sees_all(config.spec(), release) && Source::prepare(config, release).is_ok()
}

/// The loose files that stand for themselves: no part of a dump, and not just lying beside an install.
pub fn loose_manifests(bundle: &Bundle, is_dump: bool, treat: Treat) -> Vec<&File> {
    let is_beside_install = |file: &File| {
        bundle
            .installs
            .iter()
            .any(|install| install.assets.iter().any(|asset| asset.file.place.input == file.place.input))
    };
    let is_ours = |file: &File| {
        file.objects.iter().any(|object| object.kind != Kind::Other && object.standing != Standing::BareIgnition)
    };
    let is_dumped = |file: &File| {
        file.objects
            .iter()
            .any(|object| object.standing == Standing::HostCopy || is_dump && object.standing == Standing::Stored)
    };
    let is_bare_ignition = |file: &File| {
        file.manifest
            .as_ref()
            .is_some_and(|manifest| manifest.trees().any(|tree| tree.has("ignition") && !tree.has("variant")))
    };
    let is_manifest = |file: &&File| match file.place.is_named() {
        _ if is_dumped(file) || is_bare_ignition(file) => false,
        true => true,
        false if is_beside_install(file) => is_ours(file) && treat == Treat::Day2,
        false => file.place.has_manifest_extension() || is_ours(file) || !file.problems.is_empty(),
    };
    bundle.loose_files.iter().filter(is_manifest).collect()
}
