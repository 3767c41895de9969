//! Runs `butane` on a repository's Butane sources. If a source has its MachineConfig committed beside it, the output is
//! kept for comparison with that. Otherwise the output takes the source's place.

use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use subprocess::Exec;

use super::sift::BuildRole;
use super::{ManifestRepository, program};
use crate::input::boundary::{InputBoundary, without_parent_steps};
use crate::input::file::{InputFile, UnparsedFile};
use crate::input::source_facts::{BuildObstacle, SourceForm, UnopenedReason, UnopenedSource};
use crate::input::walk::LoadedInput;
use crate::input::{LoadOptions, relevance, text};
use crate::model::kind::ObjectKind;
use crate::model::object::{InputOrigin, KubeObject, ObjectLookup};
use crate::model::paths;
use crate::model::tree::JsonTree;

/// A Butane source for which the repository also holds a MachineConfig, which may be out of date.
#[derive(Clone, Debug)]
pub struct TranspiledButane {
    pub source: InputOrigin,
    /// The MachineConfig that `butane` makes of the source now.
    pub output: KubeObject,
    /// The MachineConfig beside the source, which is what the cluster gets.
    pub committed: KubeObject,
}

/// What came of running `butane` on one source.
struct ButaneRun {
    file_index: usize,
    committed: Option<KubeObject>,
    output: Result<InputFile, BuildObstacle>,
}

/// Transpiles every source, and returns the output of those that have no MachineConfig beside them. Each source that
/// is dealt with is marked in `roles`.
pub fn transpile_all(
    input: &mut LoadedInput,
    is_loose: &[bool],
    in_install: &[bool],
    roles: &mut [BuildRole],
    options: LoadOptions<'_>,
    repository: &mut ManifestRepository,
) -> Vec<InputFile> {
    let files = &input.files;
    let sources: Vec<(usize, &str)> = (0..files.len())
        .filter(|index| is_loose[*index] || in_install[*index])
        .filter_map(|index| Some((index, butane_text(&files[index])?)))
        .collect();
    if sources.is_empty() {
        return Vec::new();
    }
    let runs: Vec<_> = sources
        .into_par_iter()
        .map(|(index, text)| {
            let file = &files[index];
            let directory = input.disk_paths.get(&file.place.display_path).and_then(|path| path.parent());
            ButaneRun {
                file_index: index,
                committed: find_committed_config(file, text, files),
                output: files_directory(text, directory, &input.boundary)
                    .and_then(|directory| transpile(file, text, directory.as_deref(), options)),
            }
        })
        .collect();
    let mut generated = Vec::new();
    for ButaneRun { file_index: index, committed, output } in runs {
        let file = &mut input.files[index];
        let source = InputOrigin { file: file.place.display_path.clone(), line: 0 };
        // A source that the user has named, and of which nothing comes, stays for `check` to refuse.
        let stays_as_file = file.place.is_named_by_user() && output.is_err();
        match (output, committed) {
            (Ok(output), Some(committed)) => {
                if let Some(output) = output.objects.into_iter().next() {
                    repository.butane.push(TranspiledButane { source, output, committed });
                }
            }
            // The installer does not read a Butane source, so a failure cannot change the answer.
            (Err(obstacle), Some(_)) if in_install[index] => {
                file.add_note(&UnopenedReason::Butane(obstacle).to_string())
            }
            (_, None) if in_install[index] => {}
            (Ok(output), None) => generated.push(output),
            (Err(obstacle), _) => {
                repository.unopened.push(UnopenedSource { origin: source, reason: UnopenedReason::Butane(obstacle) })
            }
        }
        if !in_install[index] && !stays_as_file {
            roles[index] = BuildRole::BuildInput;
        }
    }
    generated
}

/// Returns the file's text if it is a Butane source. A backup or a page of documentation is none.
fn butane_text(file: &InputFile) -> Option<&str> {
    let has_extension = matches!(paths::extension(&file.place.logical_path), "bu" | "butane" | "rcc" | "yaml" | "yml");
    match &file.source_facts.form {
        SourceForm::Butane(text) if has_extension || file.place.is_named_by_user() => Some(text),
        _ => None,
    }
}

/// Finds the MachineConfig that was made from a source. It has the name that the source gives, or lies in a file that
/// is named like the source. Of several, the nearest in the directory tree wins.
fn find_committed_config(source: &InputFile, text: &str, files: &[InputFile]) -> Option<KubeObject> {
    let name = text.split_once("metadata:").and_then(|(_, rest)| relevance::scan_values("name", rest).next());
    let has_same_name = |config: &KubeObject| Some(config.name()) == name;
    let has_same_stem = |file: &InputFile| path_without_extension(file) == path_without_extension(source);
    let configs = files
        .iter()
        .filter(|file| file.place.has_manifest_extension() && matches!(file.source_facts.form, SourceForm::Manifest))
        .flat_map(|file| file.objects.with_kind(ObjectKind::MachineConfig).map(move |config| (file, config)));
    let candidates = configs.filter(|(file, config)| has_same_name(config) || has_same_stem(file));
    let nearest = candidates
        .max_by_key(|(file, config)| (shared_path_length(file, source), has_same_stem(file), has_same_name(config)));
    nearest.map(|(_, config)| config.clone())
}

fn path_without_extension(file: &InputFile) -> Option<&str> {
    file.place.logical_path.rsplit_once('.').map(|(stem, _)| stem)
}

/// Counts the segments with which the paths of both files begin.
fn shared_path_length(one: &InputFile, other: &InputFile) -> usize {
    one.place.logical_path.split('/').zip(other.place.logical_path.split('/')).take_while(|(a, b)| a == b).count()
}

/// Returns the directory in which `butane` may look for the source's local files. `butane` follows links, so each file is
/// first checked against the boundary. If mclens cannot tell which files the source names, `butane` gets no directory.
fn files_directory(
    source_text: &str,
    directory: Option<&Path>,
    boundary: &InputBoundary,
) -> Result<Option<PathBuf>, BuildObstacle> {
    let Some(directory) = directory.map(|directory| Path::new(".").join(directory)) else { return Ok(None) };
    let Ok(real_directory) = fs::canonicalize(&directory) else { return Ok(None) };
    let documents = text::parse_documents(source_text);
    let mut references = Vec::new();
    for document in &documents.trees {
        collect_local_references(document, &mut references);
    }
    for reference in &references {
        // Butane takes even an absolute path from its directory.
        let path = without_parent_steps(&real_directory.join(reference.text().trim_start_matches('/')));
        if boundary.is_left_below(&path) {
            return Err(BuildObstacle::Outside(reference.text().to_owned()));
        }
    }
    let are_all_known = documents.errors.is_empty() && references.iter().all(|reference| reference.as_str().is_some());
    Ok(are_all_known.then_some(directory))
}

/// Adds to `found` the values of `local`, `contents_local`, `ssh_authorized_keys_local` and any later key of that form.
fn collect_local_references<'a>(tree: &'a JsonTree, found: &mut Vec<&'a JsonTree>) {
    for item in tree.items() {
        collect_local_references(item, found);
    }
    for (key, value) in tree.entries() {
        let names_local_files = &**key == "local" || key.ends_with("_local");
        if !names_local_files {
            collect_local_references(value, found);
        } else if value.is_list() {
            found.extend(value.items());
        } else if !value.is_null() {
            found.push(value);
        }
    }
}

/// Runs `butane` on `text`. `directory` is where it looks for the local files that the source names.
fn transpile(
    source: &InputFile,
    text: &str,
    directory: Option<&Path>,
    options: LoadOptions<'_>,
) -> Result<InputFile, BuildObstacle> {
    let mut command = Exec::cmd("butane");
    if let Some(directory) = directory {
        command = command.arg("--files-dir").arg(directory);
    }
    let bytes = program::run_build_tool(command, "butane", text.as_bytes(), options.build_timeout)
        .unwrap_or(Err(BuildObstacle::NoProgram("butane")))?;
    let output = UnparsedFile { place: source.place.program_output("transpiled.yaml"), bytes }
        .parse(options.keep_manifests)
        .pop();
    output
        .filter(|output| {
            output.problems.is_empty() && output.objects.last_with_kind(ObjectKind::MachineConfig).is_some()
        })
        .ok_or_else(|| BuildObstacle::Failed("butane".to_owned(), "it printed no MachineConfig".to_owned()))
}
