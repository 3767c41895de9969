//! Reads a repository of day-2 manifests as it would be applied: the files that `oc apply` reads, and each overlay as
//! kustomize builds it.
//!
//! `overlay` builds the kustomizations, after `survey` has checked that each can be built offline. `butane` transpiles
//! Butane sources. `sift` then drops the files that are never applied, and `passed_over` counts them. The objects stay
//! in each `LoadedInput`; `ManifestRepository` holds what else was learnt, and sorts the files into `ManifestSet`s.
//! `cluster_instances` and `site_configs` find the clusters that ZTP will install. `change` reads two
//! versions of a repository, and builds only the overlays whose `recipe` differs.

mod butane;
pub mod change;
mod cluster_instances;
mod kustomization;
mod kustomize_files;
mod overlay;
mod passed_over;
mod program;
mod recipe;
mod sift;
mod site_configs;
mod survey;

use std::collections::HashSet;
use std::sync::Arc;

use super::LoadOptions;
use super::file::InputFile;
use super::install::InstallFiles;
use super::place::FilePlace;
use super::site::ZtpSite;
use super::source_facts::{PolicyDeletion, UnopenedSource};
use super::walk::LoadedInput;
use super::wrappers::hub::{PolicyHub, PolicyRollout};
use crate::model::object::{KubeObject, ObjectSource};
use crate::model::paths;
pub use butane::TranspiledButane;
use cluster_instances::PlacedConfigMap;
use overlay::BuiltOverlays;
pub use passed_over::PassedOver;

/// What the inputs hold as repositories, apart from the objects to apply.
#[derive(Clone, Debug, Default)]
pub struct ManifestRepository {
    /// The kustomizations that no other includes, and that may hold a relevant kind.
    pub overlays: Vec<KustomizeOverlay>,
    /// The kustomizations that no other includes, and that hold no relevant kind. They are not built.
    pub irrelevant_overlays: Vec<KustomizeOverlay>,
    /// The sources whose objects are unknown. Each is among the bundle's problems too.
    pub unopened: Vec<UnopenedSource>,
    /// The Helm and Jinja sources that hold a relevant kind.
    pub templates: Vec<Arc<str>>,
    /// The files of the kustomizations that are not built, because the change that is planned does not touch them.
    untouched_overlays: HashSet<Arc<str>>,
    /// The relevant objects of those overlays, as they are written.
    pub untouched_objects: Vec<KubeObject>,
    /// The extra manifests that the sites of those overlays take from elsewhere.
    untouched_site_manifests: Vec<KubeObject>,
    /// The Butane sources that have a MachineConfig beside them.
    pub butane: Vec<TranspiledButane>,
    /// The clusters that ZTP will install.
    pub sites: Vec<ZtpSite>,
    pub passed_over: PassedOver,
    /// Where each ACM policy is placed and enforced.
    pub policy_rollouts: Vec<PolicyRollout>,
    hub: PolicyHub,
}

/// A kustomization that no other includes, and that is therefore applied by itself.
#[derive(Clone, Debug)]
pub struct KustomizeOverlay {
    /// The overlay's directory, as messages show it.
    pub root: String,
    /// The overlay's directory from the top of its input, which is the same in two versions of a repository.
    pub path: String,
    /// Whether the overlay was built. If not, it has only the objects that nothing in it could have changed.
    pub is_built: bool,
    /// The relevant objects in the overlay's files, as they are written.
    pub written_objects: Vec<KubeObject>,
    /// Whether the overlay takes objects from a place that mclens cannot see, such as a remote base.
    pub has_unseen_sources: bool,
}

impl KustomizeOverlay {
    fn from_kustomization(kustomization: &FilePlace, is_whole: bool) -> Self {
        let root = Some(paths::parent(&kustomization.display_path)).filter(|root| !root.is_empty()).unwrap_or(".");
        Self {
            root: root.to_owned(),
            path: paths::parent(kustomization.path_below_input()).to_owned(),
            is_built: is_whole,
            written_objects: Vec::new(),
            has_unseen_sources: false,
        }
    }
}

/// Manifests that are applied together.
pub struct ManifestSet<'a> {
    /// The overlay that gives the files, or `None` for the files outside any kustomization.
    pub overlay: Option<&'a KustomizeOverlay>,
    pub files: Vec<&'a InputFile>,
}

impl<'a> ManifestSet<'a> {
    pub fn objects(&self) -> impl Iterator<Item = &'a KubeObject> + '_ {
        self.files.iter().flat_map(|file| &file.objects).filter(|object| object.source != ObjectSource::BareIgnition)
    }

    pub fn deletions(&self) -> impl Iterator<Item = &'a PolicyDeletion> + '_ {
        self.files.iter().flat_map(|file| &file.source_facts.deletions)
    }
}

impl ManifestRepository {
    /// Leaves each input with the objects that would be applied. Installs and dumps stay as they are.
    pub(super) fn read(inputs: &mut [LoadedInput], options: LoadOptions<'_>) -> Self {
        Self::read_sources(inputs, HashSet::new(), options).with_distinct_unopened()
    }

    /// Reads as [`Self::read`] does, but builds none of the kustomizations in the files `untouched_overlays`. A source
    /// that several overlays could not open is listed once for each.
    fn read_sources(
        inputs: &mut [LoadedInput],
        untouched_overlays: HashSet<Arc<str>>,
        options: LoadOptions<'_>,
    ) -> Self {
        let mut repository = Self { untouched_overlays, ..Self::default() };
        let mut in_install = InstallFiles::mark_members(inputs.iter().flat_map(|input| &input.files).collect());
        let mut config_maps = Vec::new();
        for input in inputs.iter_mut() {
            let in_install: Vec<bool> = in_install.drain(..input.files.len()).collect();
            repository.passed_over.add_filtered_paths(input);
            repository.unopened.append(&mut input.outside_links);
            if options.is_for_install {
                let is_loose = sift::mark_loose_files(&input.files, &in_install);
                let roles = vec![sift::BuildRole::Unrelated; input.files.len()];
                site_configs::add_sites(input, &is_loose, &roles, options, &mut repository);
                config_maps.extend(input.files.iter().flat_map(cluster_instances::config_maps_in));
            } else if !sift::is_all_gathered(input, &in_install) {
                config_maps.extend(repository.read_input(input, &in_install, options));
            }
        }
        repository.enforce_policies(inputs);
        if options.keep_manifests {
            let files: Vec<&InputFile> = inputs.iter().flat_map(|input| &input.files).collect();
            cluster_instances::add_sites(&files, &config_maps, &mut repository);
        }
        repository
    }

    fn with_distinct_unopened(mut self) -> Self {
        self.unopened.sort();
        self.unopened.dedup();
        self
    }

    /// Returns the objects that ZTP uses to install a site.
    pub fn extra_manifests(&self) -> impl Iterator<Item = &KubeObject> {
        self.sites.iter().flat_map(|site| &site.manifests).chain(&self.untouched_site_manifests)
    }

    /// Whether any overlay may hold a relevant kind, built or not.
    pub fn has_relevant_overlays(&self) -> bool {
        !self.overlays.is_empty() || !self.untouched_objects.is_empty()
    }

    /// Builds and sifts one input, and returns its ConfigMaps. `in_install` says for each of its files whether it
    /// belongs to an install.
    fn read_input(
        &mut self,
        input: &mut LoadedInput,
        in_install: &[bool],
        options: LoadOptions<'_>,
    ) -> Vec<PlacedConfigMap> {
        let is_loose = sift::mark_loose_files(&input.files, in_install);
        let BuiltOverlays { mut roles, files: mut generated } =
            overlay::build_overlays(input, &is_loose, options, self);
        generated.extend(butane::transpile_all(input, &is_loose, in_install, &mut roles, options, self));
        site_configs::add_sites(input, &is_loose, &roles, options, self);
        for (file, role) in input.files.iter().zip(&roles) {
            self.hub.note_written_file(file, sift::is_in_use(file, *role));
        }
        let plain_files = input.files.iter().zip(&roles).filter(|(file, role)| sift::is_in_use(file, **role));
        let plain_files = plain_files.map(|(file, _)| file);
        let config_maps = plain_files.chain(&generated).flat_map(cluster_instances::config_maps_in).collect();
        sift::drop_unapplied_files(&mut input.files, &is_loose, &roles, self);
        input.files.append(&mut generated);
        for (index, file) in input.files.iter().enumerate() {
            if in_install.get(index) != Some(&true) {
                self.unopened.extend(file.source_facts.unopened.iter().cloned());
            }
        }
        config_maps
    }

    /// Opens the policies that another object enforces, now that all overlays are built.
    fn enforce_policies(&mut self, inputs: &mut [LoadedInput]) {
        let mut files: Vec<&mut InputFile> = inputs.iter_mut().flat_map(|input| &mut input.files).collect();
        let overlay_paths: Vec<&str> = self.overlays.iter().map(|overlay| overlay.path.as_str()).collect();
        let outcome = std::mem::take(&mut self.hub).enforce(&mut files, &overlay_paths);
        self.passed_over.add(passed_over::FileSkipReason::OnlyInforms, outcome.informing_policies);
        self.unopened.extend(outcome.unopened);
        self.policy_rollouts = outcome.rollouts;
    }

    /// Sorts the bundle's loose `files` into the sets that are judged alone: the plain files, then each overlay.
    pub fn manifest_sets<'a>(&'a self, files: &[&'a InputFile]) -> Vec<ManifestSet<'a>> {
        let overlays = std::iter::once(None).chain(self.overlays.iter().map(Some));
        let mut sets: Vec<_> = overlays.map(|overlay| ManifestSet { overlay, files: Vec::new() }).collect();
        for file in files {
            sets[file.source_facts.overlay.map_or(0, |index| index + 1)].files.push(file);
        }
        sets.retain(|set| set.overlay.is_some() || !set.files.is_empty());
        sets
    }
}
