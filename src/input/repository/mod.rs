//! A day-2 repository, read as it is applied: the files that `oc apply` reads, and each overlay as it is built.

mod butane;
mod kustomization;
mod overlay;
mod passed_over;
mod program;
mod shelf;
mod sift;
mod survey;

use std::sync::Arc;

use super::Options;
use super::file::File;
use super::install::Install;
use super::place::Place;
use super::remainder::{Deletion, Unopened};
use super::walk::Harvest;
use crate::model::object::{Object, Standing};
use crate::model::paths;
pub use butane::Transpiled;
pub use passed_over::PassedOver;

#[derive(Clone, Debug, Default)]
pub struct Repository {
    /// The kustomizations that no other includes, and that may hold one of our kinds.
    pub overlays: Vec<Overlay>,
    /// The other kustomizations that none includes.
    pub bare_overlays: Vec<Overlay>,
    /// Each is among the bundle's problems too.
    pub unopened: Vec<Unopened>,
    /// The Helm and Jinja sources that hold one of our kinds.
    pub templates: Vec<Arc<str>>,
    /// Our objects in files that lie beside a kustomization, and that it does not list.
    pub unlisted: Vec<Object>,
    /// Changes with any file that what they render to may depend on.
    pub template_inputs: u64,
    /// The Butane sources that have a MachineConfig beside them.
    pub butane: Vec<Transpiled>,
    pub passed_over: PassedOver,
}

#[derive(Clone, Debug)]
pub struct Overlay {
    /// Its directory, for messages.
    pub root: String,
    /// Its directory from the top of its input, which is the same in two versions of a repository.
    pub path: String,
    /// False if it was not built. It then has only the objects that nothing in it could have changed.
    pub is_whole: bool,
}

impl Overlay {
    fn at(kustomization: &Place, is_whole: bool) -> Self {
        let root = Some(paths::parent(&kustomization.shown)).filter(|root| !root.is_empty()).unwrap_or(".");
        Self { root: root.to_owned(), path: paths::parent(kustomization.below_input()).to_owned(), is_whole }
    }
}

/// Manifests that are applied together.
pub struct ManifestSet<'a> {
    /// `None` for the files outside any kustomization.
    pub overlay: Option<&'a Overlay>,
    pub files: Vec<&'a File>,
}

impl<'a> ManifestSet<'a> {
    pub fn objects(&self) -> impl Iterator<Item = &'a Object> + '_ {
        self.files.iter().flat_map(|file| &file.objects).filter(|object| object.standing != Standing::BareIgnition)
    }

    pub fn deletions(&self) -> impl Iterator<Item = &'a Deletion> + '_ {
        self.files.iter().flat_map(|file| &file.remainder.deletions)
    }
}

impl Repository {
    /// Leaves each harvest with the objects that would be applied. Installs and dumps stay as they are.
    pub(super) fn read(harvests: &mut [Harvest], options: Options<'_>) -> Self {
        let mut repository = Self::default();
        let mut in_install = Install::members(harvests.iter().flat_map(|harvest| &harvest.files).collect());
        for harvest in harvests {
            let in_install: Vec<bool> = in_install.drain(..harvest.files.len()).collect();
            repository.passed_over.left_out(harvest);
            if !options.is_for_install && !sift::is_all_gathered(harvest, &in_install) {
                repository.read_one(harvest, &in_install, options);
            }
        }
        repository.unopened.sort();
        repository.unopened.dedup();
        repository
    }

    fn read_one(&mut self, harvest: &mut Harvest, in_install: &[bool], options: Options<'_>) {
        let digests = harvest.files.iter().filter_map(|file| file.remainder.template_input);
        self.template_inputs = digests.fold(self.template_inputs, u64::wrapping_add);
        let is_loose = sift::loose(&harvest.files, in_install);
        let (mut roles, mut made) = overlay::build_all(harvest, &is_loose, options, self);
        made.extend(butane::transpile_all(harvest, &is_loose, in_install, &mut roles, options, self));
        sift::sift(&mut harvest.files, &is_loose, &roles, self);
        harvest.files.append(&mut made);
        for (index, file) in harvest.files.iter().enumerate() {
            if in_install.get(index) != Some(&true) {
                self.unopened.extend(file.remainder.unopened.iter().cloned());
            }
        }
    }

    /// Sorts the bundle's loose `files` into the sets that are judged alone: the plain files, then each overlay.
    pub fn sets<'a>(&'a self, files: &[&'a File]) -> Vec<ManifestSet<'a>> {
        let overlays = std::iter::once(None).chain(self.overlays.iter().map(Some));
        let mut sets: Vec<_> = overlays.map(|overlay| ManifestSet { overlay, files: Vec::new() }).collect();
        for file in files {
            sets[file.remainder.overlay.map_or(0, |index| index + 1)].files.push(file);
        }
        sets.retain(|set| set.overlay.is_some() || !set.files.is_empty());
        sets
    }
}
