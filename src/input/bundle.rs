//! Merges the loaded inputs into one `InputBundle`, which has each object once and is what the commands work on.

use std::collections::HashMap;
use std::sync::Arc;

use super::clusters;
use super::file::InputFile;
use super::image_sets::ImageSetFacts;
use super::install::InstallFiles;
use super::layout::{InputLayout, InputSummary};
use super::problem::{InputProblem, ProblemKind};
use super::reports::FileReports;
use super::repository::ManifestRepository;
use super::source_facts::UnopenedSource;
use super::walk::LoadedInput;
use crate::model::caveat::Caveat;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup, ObjectSource};

/// Everything that a command's inputs hold.
#[derive(Clone, Debug, Default)]
pub struct InputBundle {
    /// The cluster's objects and the loose manifests. An object in a later input replaces one of the same name.
    pub objects: Vec<KubeObject>,
    /// The objects that a later input has replaced.
    pub superseded: Vec<KubeObject>,
    /// What was copied from nodes and the bootstrap host, and bare Ignition configs.
    pub copies: Vec<KubeObject>,
    pub installs: Vec<InstallFiles>,
    /// The files outside any install whose text was kept.
    pub loose_files: Vec<InputFile>,
    /// What each file reports, with whether the user named that file.
    pub reports: Vec<(FileReports, bool)>,
    /// One summary for each input, in their order.
    pub summaries: Vec<InputSummary>,
    pub problems: Vec<InputProblem>,
    pub notes: Vec<String>,
    /// The files that had other text around their YAML or JSON.
    pub pasted: Vec<Arc<str>>,
    pub mixed_clusters: Option<Caveat>,
    pub repository: ManifestRepository,
    pub image_sets: ImageSetFacts,
}

impl InputBundle {
    pub(super) fn assemble(mut inputs: Vec<LoadedInput>, repository: ManifestRepository) -> Self {
        let problems = repository.unopened.iter().map(UnopenedSource::to_problem).collect();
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
        bundle.installs = InstallFiles::extract_all(&mut files);
        for (index, input) in inputs.into_iter().enumerate() {
            let own_files: Vec<&InputFile> = files.iter().filter(|file| file.place.input == index).collect();
            let is_own = |install: &&InstallFiles| install.assets.iter().any(|asset| asset.file.place.input == index);
            let own_installs: Vec<&InstallFiles> = bundle.installs.iter().filter(is_own).collect();
            // A SiteConfig that a kustomization names is no longer among the objects of its file.
            let has_site = bundle.repository.sites.iter().any(|site| site.object.input_index == index);
            // Nor are the objects of an overlay that is not built because a change leaves it alone.
            let has_overlay = bundle.repository.untouched_objects.iter().any(|object| object.input_index == index);
            let known = if input.is_live {
                Some(InputLayout::Live)
            } else {
                (has_site || has_overlay).then_some(InputLayout::Manifests)
            };
            bundle.summaries.push(InputSummary::new(input.name, known, input.landmarks, &own_files, &own_installs));
        }
        bundle.mixed_clusters = clusters::find_mixed_clusters(files.iter().flat_map(|file| &file.objects));
        bundle.add_objects(files.iter().flat_map(|file| &file.objects));
        bundle.loose_files = files.into_iter().filter(|file| file.manifest.is_some()).collect();
        bundle
    }

    /// Adds all that a file has to say apart from its objects.
    fn add_remarks(&mut self, file: &InputFile) {
        self.problems.extend(file.problems.iter().cloned());
        self.notes.extend(file.notes.iter().cloned());
        self.image_sets.add(&file.image_sets);
        if file.is_paste {
            self.pasted.push(file.place.display_path.clone());
        }
        if !file.reports.is_empty() {
            self.reports.push((file.reports.clone(), file.place.is_named_by_user()));
        }
    }

    /// Adds the objects in the order in which their names first appear, and decides between those of one name.
    fn add_objects<'a>(&mut self, objects: impl Iterator<Item = &'a KubeObject>) {
        let mut versions: HashMap<_, Vec<&KubeObject>> = HashMap::new();
        let mut order = Vec::new();
        for object in objects {
            let is_copy = matches!(object.source, ObjectSource::HostCopy | ObjectSource::BareIgnition);
            let key = (is_copy, object.identity());
            let kept = versions.entry(key).or_insert_with(|| {
                order.push(key);
                Vec::new()
            });
            // Only their hashes can say which of two renders of one name is genuine, so neither replaces the other.
            let is_evidence = is_copy || object.render_name().is_some() || object.name().is_empty();
            let is_from_later_input = kept.first().is_some_and(|other| other.input_index < object.input_index);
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
    pub fn configs(&self) -> impl Iterator<Item = &KubeObject> + Clone {
        self.objects.with_kind(ObjectKind::MachineConfig).chain(self.copies.with_kind(ObjectKind::MachineConfig))
    }
}

/// Adds an object to the versions of it that the same input gave.
fn merge_version<'a>(kept: &mut Vec<&'a KubeObject>, object: &'a KubeObject) {
    match kept.first() {
        // A must-gather may dump an object twice, at different moments.
        Some(first) if first.source == ObjectSource::ClusterDump && object.source == ObjectSource::ClusterDump => {
            if object.resource_version() > first.resource_version() {
                kept[0] = object;
            }
        }
        // Two different manifests of one name are both read at bootstrap.
        _ if kept.iter().any(|other| other.tree == object.tree) => {}
        _ => kept.push(object),
    }
}

/// Adds an object unless one with the same `spec` is kept. If that one is a mere manifest, the new one replaces it.
fn keep_if_spec_differs<'a>(kept: &mut Vec<&'a KubeObject>, object: &'a KubeObject) {
    match kept.iter_mut().find(|other| other.spec() == object.spec()) {
        Some(same) if same.source == ObjectSource::Manifest => *same = object,
        Some(_) => {}
        None => kept.push(object),
    }
}
