//! The files that kustomizations name, be they in the input or beside it.

use std::collections::HashMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::input::file::File;
use crate::input::form::KUSTOMIZATION_FILES;
use crate::input::walk::{self, Harvest};
use crate::input::{Input, Options};
use crate::model::paths;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// A real path.
    Disk(PathBuf),
    /// A clean path through an archive.
    Packed(String),
}

impl Location {
    /// `None` if it should be on disk, and is not.
    pub fn join(&self, relative: &str) -> Option<Self> {
        match self {
            Self::Disk(directory) => fs::canonicalize(directory.join(relative)).ok().map(Self::Disk),
            Self::Packed(directory) => Some(Self::Packed(paths::clean(&format!("{directory}/{relative}")))),
        }
    }
}

/// Files are known by their number: the input's first, then those that were read from beside it.
pub struct Shelf<'a> {
    own: &'a Harvest,
    outside: Vec<File>,
    numbers: HashMap<Location, usize>,
    options: Options<'a>,
}

impl<'a> Shelf<'a> {
    pub fn new(own: &'a Harvest, options: Options<'a>) -> Self {
        let mut shelf = Self { own, outside: Vec::new(), numbers: HashMap::new(), options };
        for (number, file) in own.files.iter().enumerate() {
            if let Some(location) = shelf.directory_of(number).and_then(|above| above.join(file.place.file_name())) {
                shelf.numbers.entry(location).or_insert(number);
            }
        }
        shelf
    }

    pub fn get(&self, number: usize) -> &File {
        self.own.files.get(number).unwrap_or_else(|| &self.outside[number - self.own.files.len()])
    }

    /// For a file of the input.
    pub fn directory_of(&self, number: usize) -> Option<Location> {
        let place = &self.own.files[number].place;
        match self.own.on_disk.get(&place.shown) {
            Some(path) => fs::canonicalize(Path::new(".").join(path.parent()?)).ok().map(Location::Disk),
            None => Some(Location::Packed(paths::clean(paths::parent(&place.inner)))),
        }
    }

    /// The number of a file of the input, or of one that has been read.
    pub fn known(&self, location: &Location) -> Option<usize> {
        self.numbers.get(location).copied()
    }

    /// Reads the file if it is not the input's. `shown` is the way to it, for messages.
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
        let input = self.own.files.first()?.place.input;
        let options = Options { progress: None, ..self.options };
        self.outside.push(walk::harvest(&Input::Path(path), input, options).ok()?.files.into_iter().next()?);
        let number = self.own.files.len() + self.outside.len() - 1;
        self.numbers.insert(location.clone(), number);
        Some(number)
    }

    pub fn kustomization_in(&mut self, directory: &Location, shown: &Path) -> Option<usize> {
        KUSTOMIZATION_FILES.iter().find_map(|name| self.file(&directory.join(name)?, &shown.join(name)))
    }
}

/// `overlay/../base` becomes `base`.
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
