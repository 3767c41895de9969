//! Builds each kustomization that no other includes, and traces the objects of its output back to the files that the
//! user wrote.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use rayon::prelude::*;
use subprocess::Exec;

use super::kustomize_files::{KustomizeFiles, KustomizeLocation};
use super::recipe::{OverlayRecipe, RecipeReader};
use super::sift::{self, BuildRole};
use super::survey::{KustomizeSurvey, KustomizeSurveyor};
use super::{KustomizeOverlay, ManifestRepository, program};
use crate::input::file::{InputFile, UnparsedFile};
use crate::input::source_facts::{BuildObstacle, SourceForm, UnopenedReason, UnopenedSource};
use crate::input::walk::LoadedInput;
use crate::input::{LoadOptions, form};
use crate::model::object::{InputOrigin, KubeObject, ObjectSource};
use crate::model::paths;
use crate::model::tree::JsonTree;

/// The commands that can build an overlay, in the order in which they are tried. Plugins and Helm are off in all.
const CLIENTS: [[&str; 2]; 3] = [["oc", "kustomize"], ["kubectl", "kustomize"], ["kustomize", "build"]];

/// What came of an input's kustomizations.
pub struct BuiltOverlays {
    /// For each file of the input, what it is to the builds.
    pub roles: Vec<BuildRole>,
    /// The files that hold the overlays' objects.
    pub files: Vec<InputFile>,
}

/// A kustomization of the input, with its survey.
struct SurveyedKustomization {
    file_number: usize,
    directory: KustomizeLocation,
    survey: Rc<KustomizeSurvey>,
}

/// A file with relevant objects that an overlay includes.
struct ResourceFile<'a> {
    file: &'a InputFile,
    /// Whether the build may change the file's objects.
    is_altered: bool,
}

/// A kustomization of an input, with all that goes into its build.
pub struct ListedRecipe {
    pub file: Arc<str>,
    /// Whether no other kustomization includes this one.
    pub is_top_level: bool,
    pub recipe: Rc<OverlayRecipe>,
}

/// Returns the recipe of every kustomization in `input`. Nothing is built.
pub fn list_recipes(input: &LoadedInput, options: LoadOptions<'_>) -> Vec<ListedRecipe> {
    let numbers: Vec<usize> = (0..input.files.len()).filter(|number| is_kustomization(&input.files[*number])).collect();
    if numbers.is_empty() {
        return Vec::new();
    }
    let mut surveyor = KustomizeSurveyor::new(KustomizeFiles::new(input, options));
    let surveyed = survey_all(&numbers, &mut surveyor);
    let mut reader = RecipeReader::new(surveyor.kustomize_files);
    let mut recipes = Vec::new();
    for SurveyedKustomization { file_number, directory, .. } in surveyed {
        recipes.push(ListedRecipe {
            file: input.files[file_number].place.display_path.clone(),
            is_top_level: !surveyor.referenced_files.contains(&file_number),
            recipe: reader.read(file_number, &directory),
        });
    }
    recipes
}

fn survey_all(file_numbers: &[usize], surveyor: &mut KustomizeSurveyor<'_>) -> Vec<SurveyedKustomization> {
    let mut surveyed = Vec::new();
    for &file_number in file_numbers {
        if let Some(directory) = surveyor.kustomize_files.directory_of(file_number) {
            let survey = surveyor.survey(file_number, &directory);
            surveyed.push(SurveyedKustomization { file_number, directory, survey });
        }
    }
    surveyed
}

/// Builds the overlays among the loose files of `input`, and adds them to `repository`.
pub fn build_overlays(
    input: &LoadedInput,
    is_loose: &[bool],
    options: LoadOptions<'_>,
    repository: &mut ManifestRepository,
) -> BuiltOverlays {
    let files = &input.files;
    let kustomization_numbers: Vec<usize> =
        (0..files.len()).filter(|number| is_loose[*number] && is_kustomization(&files[*number])).collect();
    if kustomization_numbers.is_empty() {
        return BuiltOverlays { roles: vec![BuildRole::Unrelated; files.len()], files: Vec::new() };
    }
    let mut surveyor = KustomizeSurveyor::new(KustomizeFiles::new(input, options));
    let mut overlays = Vec::new();
    for kustomization in survey_all(&kustomization_numbers, &mut surveyor) {
        if surveyor.referenced_files.contains(&kustomization.file_number) {
            continue;
        }
        let place = &files[kustomization.file_number].place;
        if repository.untouched_overlays.contains(&place.display_path) {
            let resources = resource_files(&kustomization.survey, &surveyor.kustomize_files);
            repository.untouched_objects.extend(written_objects(&resources));
        } else if kustomization.survey.may_hold_relevant {
            overlays.push(kustomization);
        } else {
            repository.irrelevant_overlays.push(KustomizeOverlay::from_kustomization(place, true));
        }
    }
    let orders: Vec<_> =
        overlays.iter().map(|overlay| (&files[overlay.file_number], &*overlay.survey, &overlay.directory)).collect();
    let builds: Vec<_> =
        orders.into_par_iter().map(|(file, survey, directory)| build(file, survey, directory, options)).collect();

    let mut built_files = Vec::new();
    for (overlay, build) in overlays.iter().zip(builds) {
        let place = &files[overlay.file_number].place;
        let is_built = build.is_ok();
        let resources = resource_files(&overlay.survey, &surveyor.kustomize_files);
        let parts = match build {
            Ok(output) => trace_to_sources(output, &resources),
            Err(obstacle) => {
                let origin = InputOrigin { file: place.display_path.clone(), line: 0 };
                repository.unopened.push(UnopenedSource { origin, reason: UnopenedReason::Kustomization(obstacle) });
                files_without_build(&resources)
            }
        };
        for part in parts {
            built_files.push(assign_to_next_overlay(part, repository));
        }
        repository.overlays.push(KustomizeOverlay {
            written_objects: written_objects(&resources).collect(),
            has_unseen_sources: overlay.survey.has_unseen_sources,
            ..KustomizeOverlay::from_kustomization(place, is_built)
        });
    }
    BuiltOverlays { roles: assign_roles(files, &kustomization_numbers, &surveyor.referenced_files), files: built_files }
}

fn is_kustomization(file: &InputFile) -> bool {
    matches!(file.source_facts.form, SourceForm::Kustomization(_))
}

fn resource_files<'a>(survey: &KustomizeSurvey, all_files: &'a KustomizeFiles<'_>) -> Vec<ResourceFile<'a>> {
    let mut resources = Vec::new();
    for (&number, &is_altered) in &survey.resources {
        resources.push(ResourceFile { file: all_files.get(number), is_altered });
    }
    resources.sort_by_key(|resource| &resource.file.place.display_path);
    resources
}

fn written_objects(resources: &[ResourceFile<'_>]) -> impl Iterator<Item = KubeObject> {
    resources
        .iter()
        .flat_map(|resource| &resource.file.objects)
        .filter(|object| sift::is_relevant_object(object))
        .cloned()
}

/// Says for each file what it is to the builds. `referenced` has the numbers of the files that a kustomization names.
fn assign_roles(files: &[InputFile], kustomization_numbers: &[usize], referenced: &HashSet<usize>) -> Vec<BuildRole> {
    let kustomize_directories: HashSet<&str> =
        kustomization_numbers.iter().map(|number| paths::parent(&files[*number].place.logical_path)).collect();
    let mut roles = Vec::new();
    for (number, file) in files.iter().enumerate() {
        let is_build_input = referenced.contains(&number) && sift::may_hold_relevant(file);
        roles.push(if is_kustomization(file) || is_build_input {
            BuildRole::BuildInput
        } else if kustomize_directories.contains(paths::parent(&file.place.logical_path)) {
            BuildRole::Unlisted
        } else {
            BuildRole::Unrelated
        });
    }
    roles
}

/// Runs the first of [`CLIENTS`] that is installed, and parses its output.
fn build(
    kustomization: &InputFile,
    survey: &KustomizeSurvey,
    directory: &KustomizeLocation,
    options: LoadOptions<'_>,
) -> Result<InputFile, BuildObstacle> {
    let KustomizeLocation::Disk(directory) = directory else { return Err(BuildObstacle::NotOnDisk) };
    if let Some(obstacle) = &survey.obstacle {
        return Err(obstacle.clone());
    }
    for [client, verb] in CLIENTS {
        let call = format!("{client} {verb}");
        // Should a remote base have escaped the survey, git refuses to fetch it.
        let command = Exec::cmd(client).arg(verb).arg(directory).env("GIT_ALLOW_PROTOCOL", "none");
        let Some(output) = program::run_build_tool(command, &call, &[], options.build_timeout) else { continue };
        let built =
            UnparsedFile { place: kustomization.place.program_output("built.yaml"), bytes: output? }.parse(true).pop();
        return built
            .filter(is_list_of_objects)
            .ok_or_else(|| BuildObstacle::Failed(call, "it printed no objects".to_owned()));
    }
    Err(BuildObstacle::NoProgram("oc, kubectl or kustomize"))
}

/// Whether the output is nothing but objects. An overlay that deletes its only object rightly prints none.
fn is_list_of_objects(output: &InputFile) -> bool {
    let Some(manifest) = &output.manifest else { return false };
    manifest.documents.errors.is_empty() && manifest.trees().all(|tree| tree.has("kind"))
}

/// Moves each object that no patch has changed back to its own file, so that findings point at what the user wrote.
/// The changed objects stay in `output`, which is the last of the files returned.
fn trace_to_sources(mut output: InputFile, resources: &[ResourceFile<'_>]) -> Vec<InputFile> {
    let mut sources_by_name: HashMap<(&str, &str), Vec<(usize, &KubeObject)>> = HashMap::new();
    for (index, resource) in resources.iter().enumerate() {
        for object in &resource.file.objects {
            sources_by_name.entry((object.kind_name(), object.name())).or_default().push((index, object));
        }
    }
    let mut traced: Vec<Vec<KubeObject>> = vec![Vec::new(); resources.len()];
    for built in std::mem::take(&mut output.objects) {
        let mut candidates = sources_by_name.get(&(built.kind_name(), built.name())).into_iter().flatten();
        match candidates.find(|(_, source)| is_unchanged(source, &built)) {
            Some((index, source)) => {
                let tree = with_lines_of(&built.tree, &source.tree);
                traced[*index].push(KubeObject { tree, file: source.file.clone(), ..built });
            }
            None => output.objects.push(built),
        }
    }
    let mut files = Vec::new();
    for (resource, objects) in resources.iter().zip(traced) {
        if !objects.is_empty() {
            files.push(InputFile {
                objects,
                manifest: resource.file.manifest.clone(),
                ..InputFile::empty(resource.file.place.clone())
            });
        }
    }
    files.push(output);
    files
}

/// Whether the build has left alone all of `source` that affects a render.
fn is_unchanged(source: &KubeObject, built: &KubeObject) -> bool {
    let has_same_content = ["spec", "data"].iter().all(|key| source.tree.get(key) == built.tree.get(key));
    has_same_content && source.role() == built.role() && source.wrapper == built.wrapper
}

/// Returns `built` with the line numbers of `source`. What the build has added gets no line.
fn with_lines_of(built: &JsonTree, source: &JsonTree) -> JsonTree {
    if built == source {
        source.clone()
    } else if built.is_map() {
        let entries = built.entries().iter().map(|(key, value)| (key.clone(), with_lines_of(value, source.get(key))));
        JsonTree::map(entries).on_line(source.line)
    } else if built.is_list() {
        JsonTree::list(built.items().iter().map(|item| with_lines_of(item, &JsonTree::default()))).on_line(source.line)
    } else {
        built.clone().on_line(source.line)
    }
}

/// Returns what can be judged of an overlay that was not built: the files that it would pass on as they are, and the
/// problems of the others.
fn files_without_build(resources: &[ResourceFile<'_>]) -> Vec<InputFile> {
    let mut files = Vec::new();
    for &ResourceFile { file, is_altered } in resources {
        if !matches!(file.source_facts.form, SourceForm::Manifest) {
            continue;
        }
        if !is_altered {
            files.push(file.clone());
        } else if !file.problems.is_empty() {
            files.push(InputFile {
                problems: file.problems.clone(),
                manifest: file.manifest.clone(),
                ..InputFile::empty(file.place.clone())
            });
        }
    }
    files
}

/// Makes `file` a part of the overlay that is added next, and keeps only its relevant objects that have no placeholder.
fn assign_to_next_overlay(mut file: InputFile, repository: &mut ManifestRepository) -> InputFile {
    file.source_facts.overlay = Some(repository.overlays.len());
    for mut object in std::mem::take(&mut file.objects) {
        object.source = ObjectSource::Manifest;
        if let Some((line, placeholder)) = form::find_placeholder(&object) {
            repository.unopened.push(form::unfilled_source(object.origin_on_line(line), &placeholder));
        } else if sift::is_relevant_object(&object) {
            file.objects.push(object);
        }
    }
    file
}
