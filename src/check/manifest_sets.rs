//! This file divides the inputs into the sets that are checked together: each install, each ZTP site, each set of day-2
//! manifests, and a dump.

use std::collections::HashSet;

use super::catalogue::{Rule, Severity};
use super::context::{ManifestUse, RuleContext};
use super::finding::FindingList;
use super::{CheckRequest, TreatAs};
use crate::cluster::evidence;
use crate::generate::targeting;
use crate::input::bundle::InputBundle;
use crate::input::file::InputFile;
use crate::input::install::{InstallFiles, InstallKind};
use crate::input::layout::InputLayout;
use crate::input::site::ZtpSite;
use crate::model::caveat::Statement;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup, ObjectSource};
use crate::model::pool::Pool;

/// The inputs of `check`, divided by how they reach a cluster.
pub struct ManifestSets<'a> {
    bundle: &'a InputBundle,
    pub installs: Vec<InstallFiles>,
    /// The manifests that belong to no install, and so are for day 2.
    pub day_2_files: Vec<&'a InputFile>,
    /// The objects of a dump among the inputs themselves. That of `--against` is not here.
    pub dump: Vec<KubeObject>,
}

impl<'a> ManifestSets<'a> {
    pub fn new(bundle: &'a InputBundle, treat: TreatAs) -> Self {
        let is_dump = evidence::is_dump(bundle);
        let mut dump = if is_dump { evidence::split_existing_from_changes(bundle).existing } else { Vec::new() };
        dump.retain(|object| object.source == ObjectSource::ClusterDump);
        let mut loose: Vec<&InputFile> =
            bundle.loose_files.iter().filter(|file| is_manifest(file, bundle, &dump)).collect();
        let mut installs = bundle.installs.clone();
        match treat {
            TreatAs::AsRecognised => {}
            TreatAs::Day2 => {
                installs.clear();
                loose.extend(bundle.installs.iter().flat_map(InstallFiles::loaded_assets).map(|asset| &asset.file));
            }
            TreatAs::Install | TreatAs::Agent => {
                let kind = if treat == TreatAs::Agent { InstallKind::Agent } else { InstallKind::Directory };
                for install in &mut installs {
                    if matches!(install.kind, InstallKind::Agent | InstallKind::Directory) {
                        install.kind = kind;
                    }
                }
                // A ZTP site is an install already.
                let site_paths: HashSet<&str> = bundle.repository.sites.iter().flat_map(ZtpSite::paths).collect();
                loose.retain(|file| !site_paths.contains(&*file.place.display_path));
                let extra = InstallFiles::from_loose_files(loose.drain(..).cloned().collect(), kind);
                match installs.first_mut() {
                    Some(install) => install.assets.extend(extra.assets),
                    None if extra.assets.is_empty() => {}
                    None => installs.push(extra),
                }
            }
        }
        Self { bundle, installs, day_2_files: loose, dump }
    }

    /// Returns a context for each install, each ZTP site, each set of day-2 manifests, and the dump.
    pub fn rule_contexts(&'a self, request: &CheckRequest<'_>) -> Vec<RuleContext<'a>> {
        let mut contexts: Vec<RuleContext<'_>> =
            self.installs.iter().map(|install| RuleContext::for_install(install, self.bundle, request)).collect();
        let sites = &self.bundle.repository.sites;
        contexts.extend(sites.iter().map(|site| RuleContext::for_site(site, self.files_of_site(site), request)));
        let site_objects = sites.iter().flat_map(|site| site.manifests.iter().chain([&site.object]));
        let used_by_sites = site_objects.map(KubeObject::origin).collect();
        for set in self.bundle.repository.manifest_sets(&self.day_2_files) {
            let cluster = request.against.unwrap_or(&self.dump);
            let is_near_install = cluster.is_empty()
                && request.treat == TreatAs::AsRecognised
                && set.files.iter().any(|file| installs_beside(file, self.bundle).next().is_some());
            contexts.push(RuleContext {
                is_near_install,
                ..RuleContext::for_day_2(set.files, &used_by_sites, cluster, request)
            });
        }
        if !self.dump.is_empty() {
            let is_dumped =
                |file: &&InputFile| file.objects.iter().any(|object| object.source == ObjectSource::ClusterDump);
            contexts.push(RuleContext::for_dump(
                &self.dump,
                self.bundle.loose_files.iter().filter(is_dumped).collect(),
                request,
            ));
        }
        contexts
    }

    /// Returns the files that hold `site` or one of its extra manifests.
    fn files_of_site(&'a self, site: &'a ZtpSite) -> Vec<&'a InputFile> {
        if !site.files.is_empty() {
            return site.files.iter().map(|file| &**file).collect();
        }
        let mut paths: HashSet<&str> = site.paths().collect();
        let mut files = Vec::new();
        for file in &self.bundle.loose_files {
            if paths.remove(&*file.place.display_path) {
                files.push(file);
            }
        }
        files
    }

    /// Lowers a finding about a missing pool to a note if another set defines that pool, since overlays are often
    /// applied side by side.
    pub fn allow_for_other_sets(&self, context: &RuleContext<'_>, findings: &mut FindingList) {
        let is_about_pool = |rule| matches!(rule, Rule::UnknownRole | Rule::SelectsNoPool | Rule::PerformanceProfile);
        if !matches!(context.mode, ManifestUse::Day2)
            || !context.cluster.is_empty()
            || !self.bundle.repository.has_relevant_overlays()
        {
            return;
        }
        for finding in findings.0.iter_mut().filter(|finding| is_about_pool(finding.rule)) {
            let is_subject =
                |object: &&KubeObject| object.file == finding.origin.file && Some(object.title()) == finding.object;
            let Some(object) = context.objects.iter().find(is_subject).filter(|object| !context.is_at_install(object))
            else {
                continue;
            };
            let takes_object = |pool: &&KubeObject| {
                let pools = Pool::all_with_built_in(std::slice::from_ref(pool), context.release());
                pools.iter().any(|pool| pool.selects(object)) || !targeting::targeted_pools(object, &pools).is_empty()
            };
            let object_lists = self.day_2_files.iter().map(|file| &file.objects);
            let object_lists = object_lists.chain([&self.bundle.repository.untouched_objects]);
            if let Some(pool) = object_lists.flat_map(|objects| objects.with_kind(ObjectKind::Pool)).find(takes_object)
            {
                finding.severity = Severity::Note;
                if let Statement::Fact(text) = &mut finding.message {
                    *text += &format!(", unless it is applied together with the pool in {}", pool.file);
                }
            }
        }
    }
}

/// The installs that came from the same argument as `file`.
fn installs_beside<'a>(file: &'a InputFile, bundle: &'a InputBundle) -> impl Iterator<Item = &'a InstallFiles> {
    bundle
        .installs
        .iter()
        .filter(|install| install.assets.iter().any(|asset| asset.file.place.input == file.place.input))
}

/// Whether `object` shows what a cluster or a host has, and so is no manifest. A dumped object in a file that the user
/// named is a manifest after all if another input has the dump's version of it.
fn is_clusters_copy(object: &KubeObject, file: &InputFile, dump: &[KubeObject]) -> bool {
    if object.source == ObjectSource::HostCopy {
        return true;
    }
    if object.source != ObjectSource::ClusterDump || dump.is_empty() {
        return false;
    }
    let is_other_version =
        |dumped: &KubeObject| dumped.input_index != object.input_index && dumped.identity() == object.identity();
    !file.place.is_named_by_user() || !dump.iter().any(is_other_version)
}

/// Whether a file outside any install is a manifest to check.
///
/// Beside an install, or in a tree that was gathered from a cluster, most files are no manifests. There a file counts
/// only if it holds one of our kinds that is neither the cluster's nor a copy of what the install loads.
fn is_manifest(file: &InputFile, bundle: &InputBundle, dump: &[KubeObject]) -> bool {
    let is_bare_ignition = file
        .manifest
        .iter()
        .flat_map(|manifest| manifest.trees())
        .any(|tree| tree.has("ignition") && !tree.has("variant"));
    if is_bare_ignition || file.objects.iter().any(|object| is_clusters_copy(object, file, dump)) {
        return false;
    }
    if file.place.is_named_by_user() || file.source_facts.overlay.is_some() || !file.source_facts.deletions.is_empty() {
        return true;
    }
    let mut relevant_objects = file
        .objects
        .iter()
        .filter(|object| object.kind != ObjectKind::Other && object.source != ObjectSource::BareIgnition);
    let installs: Vec<&InstallFiles> = installs_beside(file, bundle).collect();
    let is_gathered = !dump.is_empty()
        && bundle.summaries.get(file.place.input).is_some_and(|summary| summary.layout <= InputLayout::Insights);
    if installs.is_empty() && !is_gathered {
        return file.place.has_manifest_extension() || relevant_objects.next().is_some() || !file.problems.is_empty();
    }
    // The bootstrap host keeps the operators' working copies around the manifests.
    if installs.iter().any(|install| install.kind == InstallKind::Staged) {
        return false;
    }
    let is_loaded = |object: &KubeObject| {
        let mut loaded = installs.iter().flat_map(|install| &install.assets).flat_map(|asset| &asset.file.objects);
        loaded.any(|own| own.tree == object.tree)
    };
    relevant_objects.any(|object| {
        object.tree.has("kind") && !object.name().is_empty() && object.status().is_deeply_zero() && !is_loaded(object)
    })
}
