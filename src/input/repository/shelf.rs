//! Finds the files that kustomizations refer to. A base may lie outside the input, and is then read on demand.

use std::collections::HashMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::input::file::File;
use crate::input::form::KUSTOMIZATION_FILES;
use crate::input::walk::{self, Harvest};
use crate::input::{Input, Options};
use crate::model::paths;

/// Identifies a file or a directory, however a reference spells the way to it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// A canonical path on this machine.
    Disk(PathBuf),
    /// A clean path through an archive.
    Packed(String),
}

impl Location {
    /// Follows a relative path. Returns `None` if it should lead to something on disk, and does not.
    pub fn join(&self, relative: &str) -> Option<Self> {
        match self {
            Self::Disk(directory) => fs::canonicalize(directory.join(relative)).ok().map(Self::Disk),
            Self::Packed(directory) => Some(Self::Packed(paths::clean(&format!("{directory}/{relative}")))),
        }
    }
}

/// The files that an input's kustomizations can refer to. Each has a number: the input's files come first, and then
/// those that were read from outside it.
pub struct Shelf<'a> {
    loaded_input: &'a Harvest,
    outside_files: Vec<File>,
    numbers: HashMap<Location, usize>,
    options: Options<'a>,
}

impl<'a> Shelf<'a> {
    pub fn new(loaded_input: &'a Harvest, options: Options<'a>) -> Self {
        let mut files = Self { loaded_input, outside_files: Vec::new(), numbers: HashMap::new(), options };
        for (number, file) in loaded_input.files.iter().enumerate() {
            if let Some(location) = files.directory_of(number).and_then(|above| above.join(file.place.file_name())) {
                files.numbers.entry(location).or_insert(number);
            }
        }
        files
    }

    pub fn get(&self, number: usize) -> &File {
        self.loaded_input
            .files
            .get(number)
            .unwrap_or_else(|| &self.outside_files[number - self.loaded_input.files.len()])
    }

    /// Returns the directory of a file, which must be one of the input's own.
    pub fn directory_of(&self, number: usize) -> Option<Location> {
        let place = &self.loaded_input.files[number].place;
        match self.loaded_input.on_disk.get(&place.shown) {
            Some(path) => fs::canonicalize(Path::new(".").join(path.parent()?)).ok().map(Location::Disk),
            None => Some(Location::Packed(paths::clean(paths::parent(&place.inner)))),
        }
    }

    /// Returns the number of the file at `location`, if it is the input's or has been read already.
    pub fn known(&self, location: &Location) -> Option<usize> {
        self.numbers.get(location).copied()
    }

    /// Returns the number of the file at `location`, and reads it first if need be. Messages will call it `shown`.
    pub fn file(&mut self, location: &Location, shown: &Path) -> Option<usize> {
        if let Some(number) = self.known(location) {
            return Some(number);
        }
        let Location::Disk(real) = location else { return None };
        if !real.is_file() {
            return None;
        }
        let short = without_detours(shown);
        let path = if fs::canonicalize(&short).is_ok_and(|path| path == *real) { short } else { real.clone() };
        let input = self.loaded_input.files.first()?.place.input;
        let options = Options { progress: None, ..self.options };
        let loaded = walk::harvest(&Input::Path(path), input, options).ok()?;
        self.outside_files.push(loaded.files.into_iter().next()?);
        let number = self.loaded_input.files.len() + self.outside_files.len() - 1;
        self.numbers.insert(location.clone(), number);
        Some(number)
    }

    /// Returns the number of the kustomization in `directory`, under any of the names that kustomize accepts.
    pub fn kustomization_in(&mut self, directory: &Location, shown: &Path) -> Option<usize> {
        KUSTOMIZATION_FILES.iter().find_map(|name| self.file(&directory.join(name)?, &shown.join(name)))
    }
}

/// Shortens `overlay/../base` to `base`, without looking at the disk.
pub fn without_detours(path: &Path) -> PathBuf {
    let mut short = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir && short.file_name().is_some() {
            short.pop();
        } else {
            short.push(part);
        }
    }
    short
}
