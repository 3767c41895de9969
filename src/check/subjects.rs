//! Sorting the inputs into what is judged together: each install, each set of day-2 manifests, and a dump.

use super::catalogue::{Rule, Severity};
use super::finding::Findings;
use super::scene::{Mode, Scene};
use super::{Request, Treat};
use crate::cluster::evidence;
use crate::generate::targeting;
use crate::input::bundle::Bundle;
use crate::input::file::File;
use crate::input::install::{Install, InstallKind};
use crate::input::layout::Layout;
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects, Standing};
use crate::model::pool::Pool;

pub struct Subjects<'a> {
    bundle: &'a Bundle,
    pub installs: Vec<Install>,
    pub loose: Vec<&'a File>,
    /// Empty unless the inputs themselves hold a dump.
    pub dump: Vec<Object>,
}

impl<'a> Subjects<'a> {
    pub fn of(bundle: &'a Bundle, treat: Treat) -> Self {
        let is_dump = evidence::is_dump(bundle);
        let mut dump = if is_dump { evidence::split(bundle).0 } else { Vec::new() };
        dump.retain(|object| object.standing == Standing::Stored);
        let mut loose: Vec<&File> = bundle.loose_files.iter().filter(|file| is_manifest(file, bundle, &dump)).collect();
        let mut installs = bundle.installs.clone();
        match treat {
            Treat::AsRecognised => {}
            Treat::Day2 => {
                installs.clear();
                loose.extend(bundle.installs.iter().flat_map(Install::loaded).map(|asset| &asset.file));
            }
            Treat::Install | Treat::Agent => {
                let kind = if treat == Treat::Agent { InstallKind::Agent } else { InstallKind::Directory };
                for install in &mut installs {
                    if matches!(install.kind, InstallKind::Agent | InstallKind::Directory) {
                        install.kind = kind;
                    }
                }
                let extra = Install::of_loose_files(loose.drain(..).cloned().collect(), kind);
                match installs.first_mut() {
                    Some(install) => install.assets.extend(extra.assets),
                    None if extra.assets.is_empty() => {}
                    None => installs.push(extra),
                }
            }
        }
        Self { bundle, installs, loose, dump }
    }

    pub fn scenes(&'a self, request: &Request<'_>) -> Vec<Scene<'a>> {
        let mut scenes: Vec<Scene<'_>> =
            self.installs.iter().map(|install| Scene::of_install(install, self.bundle, request)).collect();
        for set in self.bundle.repository.sets(&self.loose) {
            let cluster = request.against.unwrap_or(&self.dump);
            let is_near_install = cluster.is_empty()
                && request.treat == Treat::AsRecognised
                && set.files.iter().any(|file| installs_beside(file, self.bundle).next().is_some());
            scenes.push(Scene { is_near_install, ..Scene::of_day_2(set.files, cluster, request) });
        }
        if !self.dump.is_empty() {
            let is_dumped = |file: &&File| file.objects.iter().any(|object| object.standing == Standing::Stored);
            scenes.push(Scene::of_dump(
                &self.dump,
                self.bundle.loose_files.iter().filter(is_dumped).collect(),
                request,
            ));
        }
        scenes
    }

    /// Overlays are often applied side by side, so a pool that one of them lacks may come from another.
    pub fn allow_for_other_sets(&self, scene: &Scene<'_>, findings: &mut Findings) {
        let is_about_pool = |rule| matches!(rule, Rule::UnknownRole | Rule::SelectsNoPool | Rule::PerformanceProfile);
        if !matches!(scene.mode, Mode::Day2) || !scene.cluster.is_empty() || self.bundle.repository.overlays.is_empty()
        {
            return;
        }
        for finding in findings.0.iter_mut().filter(|finding| is_about_pool(finding.rule)) {
            let is_its =
                |object: &&Object| object.file == finding.origin.file && Some(object.title()) == finding.object;
            let Some(object) = scene.objects.iter().find(is_its).filter(|object| !scene.is_at_install(object)) else {
                continue;
            };
            let fits = |pool: &&Object| {
                let pools = Pool::all(std::slice::from_ref(pool), scene.release());
                pools.iter().any(|pool| pool.selects(object)) || !targeting::pools_of(object, &pools).is_empty()
            };
            if let Some(pool) = self.loose.iter().flat_map(|file| file.objects.of_kind(Kind::Pool)).find(fits) {
                finding.severity = Severity::Note;
                finding.message += &format!(", unless it is applied together with the pool in {}", pool.file);
            }
        }
    }
}

/// The installs that came from the same argument as `file`.
fn installs_beside<'a>(file: &'a File, bundle: &'a Bundle) -> impl Iterator<Item = &'a Install> {
    bundle
        .installs
        .iter()
        .filter(|install| install.assets.iter().any(|asset| asset.file.place.input == file.place.input))
}

/// Whether a file outside any install stands for itself.
///
/// Beside an install, or in a tree that was gathered from a cluster, most files are no manifests. There a file counts
/// only if it holds one of our kinds that is neither the cluster's nor a copy of what the install loads.
fn is_manifest(file: &File, bundle: &Bundle, dump: &[Object]) -> bool {
    let is_dumped = |object: &Object| {
        let is_the_dumps = |own: &Object| own.input == object.input || own.identity() != object.identity();
        object.standing == Standing::HostCopy
            || object.standing == Standing::Stored
                && !dump.is_empty()
                && (!file.place.is_named() || dump.iter().all(is_the_dumps))
    };
    let is_bare_ignition = file
        .manifest
        .iter()
        .flat_map(|manifest| manifest.trees())
        .any(|tree| tree.has("ignition") && !tree.has("variant"));
    if is_bare_ignition || file.objects.iter().any(is_dumped) {
        return false;
    }
    if file.place.is_named() || file.remainder.overlay.is_some() || !file.remainder.deletions.is_empty() {
        return true;
    }
    let mut ours =
        file.objects.iter().filter(|object| object.kind != Kind::Other && object.standing != Standing::BareIgnition);
    let installs: Vec<&Install> = installs_beside(file, bundle).collect();
    let is_gathered = !dump.is_empty()
        && bundle.summaries.get(file.place.input).is_some_and(|summary| summary.layout <= Layout::Insights);
    if installs.is_empty() && !is_gathered {
        return file.place.has_manifest_extension() || ours.next().is_some() || !file.problems.is_empty();
    }
    // The bootstrap host keeps the operators' working copies around the manifests.
    if installs.iter().any(|install| install.kind == InstallKind::Staged) {
        return false;
    }
    let is_loaded = |object: &Object| {
        let mut loaded = installs.iter().flat_map(|install| &install.assets).flat_map(|asset| &asset.file.objects);
        loaded.any(|own| own.tree == object.tree)
    };
    ours.any(|object| {
        object.tree.has("kind") && !object.name().is_empty() && object.status().is_hollow() && !is_loaded(object)
    })
}
