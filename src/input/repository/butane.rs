//! Butane sources. One with a MachineConfig beside it is compared with that; any other stands for its output.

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

#[derive(Clone, Debug)]
pub struct Transpiled {
    pub source: Origin,
    pub output: Object,
    /// The MachineConfig beside the source, which is what the cluster gets.
    pub committed: Object,
}

/// Gives the output of the sources that have no MachineConfig beside them, and marks the files it has dealt with.
pub fn transpile_all(
    harvest: &mut Harvest,
    is_loose: &[bool],
    in_install: &[bool],
    roles: &mut [Role],
    options: Options<'_>,
    repository: &mut Repository,
) -> Vec<File> {
    let files = &harvest.files;
    let sources: Vec<(usize, &str)> = (0..files.len())
        .filter(|index| is_loose[*index] || in_install[*index])
        .filter_map(|index| Some((index, source_in(&files[index])?)))
        .collect();
    if sources.is_empty() {
        return Vec::new();
    }
    let outcomes: Vec<_> = sources
        .into_par_iter()
        .map(|(index, text)| {
            let file = &files[index];
            let directory = harvest.on_disk.get(&file.place.shown).and_then(|path| path.parent());
            (index, committed(file, text, files), transpile(file, text, directory, options))
        })
        .collect();
    let mut made = Vec::new();
    for (index, committed, output) in outcomes {
        let file = &mut harvest.files[index];
        let source = Origin { file: file.place.shown.clone(), line: 0 };
        // A source that the user has named, and of which nothing comes, stays for `check` to refuse.
        let is_applied = file.place.is_named() && output.is_err();
        match (output, committed) {
            (Ok(output), Some(committed)) => {
                let output = output.objects.into_iter().take(1);
                let pair = |output| Transpiled { source: source.clone(), output, committed: committed.clone() };
                repository.butane.extend(output.map(pair));
            }
            // The installer does not read it, so it cannot change the answer.
            (Err(obstacle), Some(_)) if in_install[index] => file.note(&Reason::Butane(obstacle).to_string()),
            (_, None) if in_install[index] => {}
            (Ok(output), None) => made.push(output),
            (Err(obstacle), _) => {
                repository.unopened.push(Unopened { origin: source, reason: Reason::Butane(obstacle) })
            }
        }
        if !in_install[index] && !is_applied {
            roles[index] = Role::Used;
        }
    }
    made
}

/// A backup or a page of documentation is no source.
fn source_in(file: &File) -> Option<&str> {
    let has_extension = matches!(paths::extension(&file.place.inner), "bu" | "butane" | "rcc" | "yaml" | "yml");
    match &file.remainder.form {
        Form::Butane(text) if has_extension || file.place.is_named() => Some(text),
        _ => None,
    }
}

/// The config in the file that is named like the source, or else the nearest of the name that the source gives.
fn committed(source: &File, text: &str, files: &[File]) -> Option<Object> {
    let stem = |file: &File| file.place.inner.rsplit_once('.').map(|(stem, _)| stem.to_owned());
    let name = text.split_once("metadata:").and_then(|(_, rest)| concern::values_of("name", rest).next());
    let nearness = |file: &File| {
        let shared = file.place.inner.split('/').zip(source.place.inner.split('/')).take_while(|(a, b)| a == b);
        (shared.count(), stem(file) == stem(source))
    };
    let configs = files
        .iter()
        .filter(|file| file.place.has_manifest_extension() && matches!(file.remainder.form, Form::Manifest))
        .flat_map(|file| file.objects.of_kind(Kind::MachineConfig).map(move |config| (file, config)));
    let candidates = configs.filter(|(file, config)| Some(config.name()) == name || stem(file) == stem(source));
    let nearest = candidates.max_by_key(|(file, config)| (nearness(file), Some(config.name()) == name));
    nearest.map(|(_, config)| config.clone())
}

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
