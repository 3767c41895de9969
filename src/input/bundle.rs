//! Merges the loaded inputs into one `InputBundle`, which has each object once and is what the commands work on.

use std::collections::HashMap;
use std::sync::Arc;

use super::clusters::{self, MixedClusters};
use super::file::File;
use super::install::Install;
use super::layout::{Layout, Summary};
use super::problem::{Problem, ProblemKind};
use super::remainder::Unopened;
use super::reports::Reports;
use super::repository::Repository;
use super::walk::Harvest;
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects, Standing};

/// Everything that a command's inputs hold.
#[derive(Clone, Debug, Default)]
pub struct Bundle {
    /// The cluster's objects and the loose manifests. An object in a later input replaces one of the same name.
    pub objects: Vec<Object>,
    /// The objects that a later input has replaced.
    pub superseded: Vec<Object>,
    /// What was copied from nodes and the bootstrap host, and bare Ignition configs.
    pub copies: Vec<Object>,
    pub installs: Vec<Install>,
    /// The files outside any install whose text was kept.
    pub loose_files: Vec<File>,
    /// What each file reports, with whether the user named that file.
    pub reports: Vec<(Reports, bool)>,
    /// One summary for each input, in their order.
    pub summaries: Vec<Summary>,
    pub problems: Vec<Problem>,
    pub notes: Vec<String>,
    /// The files that had other text around their YAML or JSON.
    pub pasted: Vec<Arc<str>>,
    pub mixed_clusters: Option<MixedClusters>,
    pub repository: Repository,
}

impl Bundle {
    pub(super) fn assemble(mut inputs: Vec<Harvest>, repository: Repository) -> Self {
        let problems = repository.unopened.iter().map(Unopened::problem).collect();
        let mut bundle = Self { problems, repository, ..Self::default() };
        let mut files = Vec::new();
        for input in &mut inputs {
            bundle.problems.append(&mut input.problems);
            for mut file in input.files.drain(..) {
                if input.landmarks.is_foreign_tree() && file.place.is_incidental() {
                    file.problems.retain(|problem| problem.kind != ProblemKind::Syntax);
                }
                bundle.add_remarks(&file);
                files.push(file);
            }
        }
        bundle.problems.sort();
        bundle.problems.dedup();
        bundle.installs = Install::extract(&mut files);
        for (index, input) in inputs.into_iter().enumerate() {
            let own_files: Vec<&File> = files.iter().filter(|file| file.place.input == index).collect();
            let is_own = |install: &&Install| install.assets.iter().any(|asset| asset.file.place.input == index);
            let own_installs: Vec<&Install> = bundle.installs.iter().filter(is_own).collect();
            let known = input.is_live.then_some(Layout::Live);
            bundle.summaries.push(Summary::of(input.name, known, input.landmarks, &own_files, &own_installs));
        }
        bundle.mixed_clusters = clusters::find(files.iter().flat_map(|file| &file.objects));
        bundle.add_objects(files.iter().flat_map(|file| &file.objects));
        bundle.loose_files = files.into_iter().filter(|file| file.manifest.is_some()).collect();
        bundle
    }

    /// Adds all that a file has to say apart from its objects.
    fn add_remarks(&mut self, file: &File) {
        self.problems.extend(file.problems.iter().cloned());
        self.notes.extend(file.notes.iter().cloned());
        if file.is_paste {
            self.pasted.push(file.place.shown.clone());
        }
        if !file.reports.is_empty() {
            self.reports.push((file.reports.clone(), file.place.is_named()));
        }
    }

    /// Adds the objects in the order in which their names first appear, and decides between those of one name.
    fn add_objects<'a>(&mut self, objects: impl Iterator<Item = &'a Object>) {
        let mut versions: HashMap<_, Vec<&Object>> = HashMap::new();
        let mut order = Vec::new();
        for object in objects {
            let is_copy = matches!(object.standing, Standing::HostCopy | Standing::BareIgnition);
            let key = (is_copy, object.identity());
            let kept = versions.entry(key).or_insert_with(|| {
                order.push(key);
                Vec::new()
            });
            // Only their hashes can say which of two renders of one name is genuine, so neither replaces the other.
            let is_evidence = is_copy || object.render_name().is_some() || object.name().is_empty();
            let is_from_later_input = kept.first().is_some_and(|other| other.input < object.input);
            if is_evidence {
                keep_if_spec_differs(kept, object);
            } else if is_from_later_input {
                self.superseded.extend(kept.drain(..).cloned());
                kept.push(object);
            } else {
                merge_version(kept, object);
            }
        }
        for key @ (is_copy, _) in order {
            let kept = versions.remove(&key).unwrap_or_default().into_iter().cloned();
            if is_copy { self.copies.extend(kept) } else { self.objects.extend(kept) }
        }
    }

    /// Every MachineConfig outside an install, the cluster's first.
    pub fn configs(&self) -> impl Iterator<Item = &Object> + Clone {
        self.objects.of_kind(Kind::MachineConfig).chain(self.copies.of_kind(Kind::MachineConfig))
    }
}

/// Adds an object to the versions of it that the same input gave.
fn merge_version<'a>(kept: &mut Vec<&'a Object>, object: &'a Object) {
    match kept.first() {
        // A must-gather may dump an object twice, at different moments.
        Some(first) if first.standing == Standing::Stored && object.standing == Standing::Stored => {
            if object.revision() > first.revision() {
                kept[0] = object;
            }
        }
        // Two different manifests of one name are both read at bootstrap.
        _ if kept.iter().any(|other| other.tree == object.tree) => {}
        _ => kept.push(object),
    }
}

/// Adds an object unless one with the same `spec` is kept. If that one is a mere manifest, the new one replaces it.
fn keep_if_spec_differs<'a>(kept: &mut Vec<&'a Object>, object: &'a Object) {
    match kept.iter_mut().find(|other| other.spec() == object.spec()) {
        Some(same) if same.standing == Standing::Manifest => *same = object,
        Some(_) => {}
        None => kept.push(object),
    }
}
