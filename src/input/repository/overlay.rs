//! Building each kustomization that no other includes.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;
use subprocess::Exec;

use super::passed_over::Why;
use super::shelf::{Location, Shelf};
use super::sift::{self, Role};
use super::survey::{Survey, Surveyor};
use super::{Overlay, Repository, program};
use crate::input::file::{File, Unparsed};
use crate::input::remainder::{Form, Obstacle, Reason, Remainder, Unopened};
use crate::input::walk::Harvest;
use crate::input::{Options, form};
use crate::model::object::{Object, Origin, Standing};
use crate::model::paths;
use crate::model::tree::Tree;

/// Plugins and Helm are off in all three unless they are asked for.
const CLIENTS: [[&str; 2]; 3] = [["oc", "kustomize"], ["kubectl", "kustomize"], ["kustomize", "build"]];

/// Gives each file's role, and the files of the overlays.
pub fn build_all(
    harvest: &Harvest,
    is_loose: &[bool],
    options: Options<'_>,
    repository: &mut Repository,
) -> (Vec<Role>, Vec<File>) {
    let files = &harvest.files;
    let is_kustomization = |number: &usize| matches!(files[*number].remainder.form, Form::Kustomization(_));
    let numbers: Vec<usize> = (0..files.len()).filter(|number| is_loose[*number]).filter(is_kustomization).collect();
    if numbers.is_empty() {
        return (vec![Role::None; files.len()], Vec::new());
    }
    let mut surveyor = Surveyor::new(Shelf::new(harvest, options));
    let mut tops = Vec::new();
    for &number in &numbers {
        if let Some(directory) = surveyor.shelf.directory_of(number) {
            tops.push((number, Survey::clone(&surveyor.survey(number, &directory)), directory));
        }
    }
    let Surveyor { shelf, named, .. } = surveyor;
    tops.retain(|(number, ..)| !named.contains(number));
    let bare = tops.extract_if(.., |(_, survey, _)| !survey.may_hold_ours);
    repository.bare_overlays.extend(bare.map(|(number, ..)| Overlay::at(&files[number].place, true)));
    let builds: Vec<_> =
        tops.par_iter().map(|(number, survey, directory)| build(&files[*number], survey, directory, options)).collect();

    let mut made = Vec::new();
    for ((number, survey, _), build) in tops.iter().zip(builds) {
        let (place, is_whole) = (&files[*number].place, build.is_ok());
        let mut resources: Vec<(&File, bool)> =
            survey.resources.iter().map(|(number, is_altered)| (shelf.get(*number), *is_altered)).collect();
        resources.sort_by_key(|(file, _)| &file.place.shown);
        let parts = match build {
            Ok(output) => traced_to_sources(output, &resources),
            Err(obstacle) => {
                let origin = Origin { file: place.shown.clone(), line: 0 };
                repository.unopened.push(Unopened { origin, reason: Reason::Kustomization(obstacle) });
                unaltered(&resources)
            }
        };
        made.extend(parts.into_iter().map(|part| finished(part, repository)));
        repository.overlays.push(Overlay::at(place, is_whole));
    }

    let homes: HashSet<&str> = numbers.iter().map(|number| paths::parent(&files[*number].place.inner)).collect();
    let role = |(number, file): (usize, &File)| {
        if is_kustomization(&number) || named.contains(&number) && sift::holds_ours(file) {
            Role::Used
        } else if homes.contains(paths::parent(&file.place.inner)) {
            Role::Unlisted
        } else {
            Role::None
        }
    };
    (files.iter().enumerate().map(role).collect(), made)
}

fn build(kustomization: &File, survey: &Survey, directory: &Location, options: Options<'_>) -> Result<File, Obstacle> {
    let Location::Disk(directory) = directory else { return Err(Obstacle::NotOnDisk) };
    if let Some(obstacle) = &survey.obstacle {
        return Err(obstacle.clone());
    }
    for [client, verb] in CLIENTS {
        let call = format!("{client} {verb}");
        // Should a remote base have escaped the survey, git refuses to fetch it.
        let command = Exec::cmd(client).arg(verb).arg(directory).env("GIT_ALLOW_PROTOCOL", "none");
        let Some(output) = program::output(command, &call, &[], options.build_timeout) else { continue };
        let built = Unparsed { place: kustomization.place.output("built.yaml"), bytes: output? }.parse(true).pop();
        let is_sound = |built: &File| {
            built.manifest.as_ref().is_some_and(|manifest| {
                manifest.documents.errors.is_empty() && manifest.trees().all(|tree| tree.has("kind"))
            })
        };
        return built.filter(is_sound).ok_or_else(|| Obstacle::Failed(call, "it printed no objects".to_owned()));
    }
    Err(Obstacle::NoProgram("oc, kubectl or kustomize"))
}

/// Moves each object that no patch has changed back to its own file, so that findings point at what the user wrote.
fn traced_to_sources(mut output: File, resources: &[(&File, bool)]) -> Vec<File> {
    let mut sources: HashMap<(&str, &str), Vec<(usize, &Object)>> = HashMap::new();
    for (index, (file, _)) in resources.iter().enumerate() {
        for object in &file.objects {
            sources.entry((object.kind_name(), object.name())).or_default().push((index, object));
        }
    }
    let mut traced: Vec<Vec<Object>> = vec![Vec::new(); resources.len()];
    for built in std::mem::take(&mut output.objects) {
        let is_unchanged = |(_, source): &&(usize, &Object)| {
            ["spec", "data"].iter().all(|key| source.tree.get(key) == built.tree.get(key))
                && (source.role(), source.wrapper) == (built.role(), built.wrapper)
        };
        match sources.get(&(built.kind_name(), built.name())).into_iter().flatten().find(is_unchanged) {
            Some((index, source)) => {
                let tree = with_lines_of(&built.tree, &source.tree);
                traced[*index].push(Object { tree, file: source.file.clone(), ..built });
            }
            None => output.objects.push(built),
        }
    }
    let with_objects = resources.iter().zip(traced).filter(|(_, objects)| !objects.is_empty());
    let copy = |((file, _), objects): (&(&File, bool), _)| File {
        objects,
        manifest: file.manifest.clone(),
        remainder: Remainder { prunes: output.remainder.prunes, ..Remainder::default() },
        ..File::empty(file.place.clone())
    };
    let mut files: Vec<File> = with_objects.map(copy).collect();
    files.push(output);
    files
}

/// `built` on the lines of `source`; what the build has added has none.
fn with_lines_of(built: &Tree, source: &Tree) -> Tree {
    if built == source {
        source.clone()
    } else if built.is_map() {
        let entries = built.entries().iter().map(|(key, value)| (key.clone(), with_lines_of(value, source.get(key))));
        Tree::map(entries).on_line(source.line)
    } else if built.is_list() {
        Tree::list(built.items().iter().map(|item| with_lines_of(item, &Tree::default()))).on_line(source.line)
    } else {
        built.clone().on_line(source.line)
    }
}

/// Of an overlay that was not built: the files that it would pass on as they are, and those that it cannot read.
fn unaltered(resources: &[(&File, bool)]) -> Vec<File> {
    let mut files = Vec::new();
    for (file, is_altered) in resources.iter().filter(|(file, _)| matches!(file.remainder.form, Form::Manifest)) {
        if !is_altered {
            files.push(File::clone(file));
        } else if !file.problems.is_empty() {
            let (problems, manifest) = (file.problems.clone(), file.manifest.clone());
            files.push(File { problems, manifest, ..File::empty(file.place.clone()) });
        }
    }
    files
}

/// Makes `file` a part of the overlay that is added next.
fn finished(mut file: File, repository: &mut Repository) -> File {
    file.remainder.overlay = Some(repository.overlays.len());
    repository.passed_over.add(Why::OnlyInforms, file.remainder.informing_policies);
    file.objects.retain_mut(|object| {
        object.standing = Standing::Manifest;
        let blank = form::blank_in(object);
        repository.unopened.extend(blank.iter().map(|(line, blank)| form::unfilled(object.origin_on(*line), blank)));
        blank.is_none() && sift::is_ours(object)
    });
    file
}
