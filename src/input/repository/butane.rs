//! Runs `butane` on a repository's Butane sources. If a source has its MachineConfig committed beside it, the output is
//! kept for comparison with that. Otherwise the output takes the source's place.

use std::path::Path;

use rayon::prelude::*;
use subprocess::Exec;

use super::sift::Role;
use super::{Repository, program};
use crate::input::Options;
use crate::input::concern;
use crate::input::file::{File, Unparsed};
use crate::input::remainder::{Form, Obstacle, Reason, Unopened};
use crate::input::walk::Harvest;
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects, Origin};
use crate::model::paths;

/// A Butane source for which the repository also holds a MachineConfig, which may be out of date.
#[derive(Clone, Debug)]
pub struct Transpiled {
    pub source: Origin,
    /// The MachineConfig that `butane` makes of the source now.
    pub output: Object,
    /// The MachineConfig beside the source, which is what the cluster gets.
    pub committed: Object,
}

/// What came of running `butane` on one source.
struct ButaneRun {
    file_index: usize,
    committed: Option<Object>,
    output: Result<File, Obstacle>,
}

/// Transpiles every source, and returns the output of those that have no MachineConfig beside them. Each source that
/// is dealt with is marked in `roles`.
pub fn transpile_all(
    input: &mut Harvest,
    is_loose: &[bool],
    in_install: &[bool],
    roles: &mut [Role],
    options: Options<'_>,
    repository: &mut Repository,
) -> Vec<File> {
    let files = &input.files;
    let sources: Vec<(usize, &str)> = (0..files.len())
        .filter(|index| is_loose[*index] || in_install[*index])
        .filter_map(|index| Some((index, source_in(&files[index])?)))
        .collect();
    if sources.is_empty() {
        return Vec::new();
    }
    let runs: Vec<_> = sources
        .into_par_iter()
        .map(|(index, text)| {
            let file = &files[index];
            let directory = input.on_disk.get(&file.place.shown).and_then(|path| path.parent());
            ButaneRun {
                file_index: index,
                committed: find_committed_config(file, text, files),
                output: transpile(file, text, directory, options),
            }
        })
        .collect();
    let mut generated = Vec::new();
    for ButaneRun { file_index: index, committed, output } in runs {
        let file = &mut input.files[index];
        let source = Origin { file: file.place.shown.clone(), line: 0 };
        // A source that the user has named, and of which nothing comes, stays for `check` to refuse.
        let stays_as_file = file.place.is_named() && output.is_err();
        match (output, committed) {
            (Ok(output), Some(committed)) => {
                if let Some(output) = output.objects.into_iter().next() {
                    repository.butane.push(Transpiled { source, output, committed });
                }
            }
            // The installer does not read a Butane source, so a failure cannot change the answer.
            (Err(obstacle), Some(_)) if in_install[index] => file.note(&Reason::Butane(obstacle).to_string()),
            (_, None) if in_install[index] => {}
            (Ok(output), None) => generated.push(output),
            (Err(obstacle), _) => {
                repository.unopened.push(Unopened { origin: source, reason: Reason::Butane(obstacle) })
            }
        }
        if !in_install[index] && !stays_as_file {
            roles[index] = Role::Used;
        }
    }
    generated
}

/// Returns the file's text if it is a Butane source. A backup or a page of documentation is none.
fn source_in(file: &File) -> Option<&str> {
    let has_extension = matches!(paths::extension(&file.place.inner), "bu" | "butane" | "rcc" | "yaml" | "yml");
    match &file.remainder.form {
        Form::Butane(text) if has_extension || file.place.is_named() => Some(text),
        _ => None,
    }
}

/// Finds the MachineConfig that was made from a source. It has the name that the source gives, or lies in a file that
/// is named like the source. Of several, the nearest in the directory tree wins.
fn find_committed_config(source: &File, text: &str, files: &[File]) -> Option<Object> {
    let name = text.split_once("metadata:").and_then(|(_, rest)| concern::values_of("name", rest).next());
    let has_same_name = |config: &Object| Some(config.name()) == name;
    let has_same_stem = |file: &File| path_without_extension(file) == path_without_extension(source);
    let configs = files
        .iter()
        .filter(|file| file.place.has_manifest_extension() && matches!(file.remainder.form, Form::Manifest))
        .flat_map(|file| file.objects.of_kind(Kind::MachineConfig).map(move |config| (file, config)));
    let candidates = configs.filter(|(file, config)| has_same_name(config) || has_same_stem(file));
    let nearest = candidates
        .max_by_key(|(file, config)| (shared_path_length(file, source), has_same_stem(file), has_same_name(config)));
    nearest.map(|(_, config)| config.clone())
}

fn path_without_extension(file: &File) -> Option<&str> {
    file.place.inner.rsplit_once('.').map(|(stem, _)| stem)
}

/// Counts the segments with which the paths of both files begin.
fn shared_path_length(one: &File, other: &File) -> usize {
    one.place.inner.split('/').zip(other.place.inner.split('/')).take_while(|(a, b)| a == b).count()
}

/// Runs `butane` on `text`. `directory` is where it looks for the local files that the source names.
fn transpile(source: &File, text: &str, directory: Option<&Path>, options: Options<'_>) -> Result<File, Obstacle> {
    let mut command = Exec::cmd("butane");
    if let Some(directory) = directory {
        command = command.arg("--files-dir").arg(Path::new(".").join(directory));
    }
    let bytes = program::output(command, "butane", text.as_bytes(), options.build_timeout)
        .unwrap_or(Err(Obstacle::NoProgram("butane")))?;
    let output = Unparsed { place: source.place.output("transpiled.yaml"), bytes }.parse(options.keep_manifests).pop();
    output
        .filter(|output| output.problems.is_empty() && output.objects.last_of(Kind::MachineConfig).is_some())
        .ok_or_else(|| Obstacle::Failed("butane".to_owned(), "it printed no MachineConfig".to_owned()))
}
