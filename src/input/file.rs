//! Defines `InputFile`, which holds all that was found in one file of an input. `parse` fills it in.

use super::place::Place;
use super::problem::{Problem, ProblemKind};
use super::remainder::Remainder;
use super::reports::Reports;
use super::select::Interest;
use super::text::{Documents, Encoding};
use crate::model::install_config::InstallConfig;
use crate::model::object::Object;
use crate::model::tree::Tree;

/// A file that has been read into memory and waits to be parsed.
pub(super) struct Unparsed {
    pub place: Place,
    pub bytes: Vec<u8>,
}

/// One parsed file of an input. It may come from a disk, an archive, a live cluster or a program's output.
#[derive(Clone, Debug)]
pub struct File {
    pub place: Place,
    /// The file's objects. A list is replaced by its items, and a wrapper by the objects that it carries.
    pub objects: Vec<Object>,
    pub problems: Vec<Problem>,
    /// Remarks for the user that, unlike problems, do not change the exit code.
    pub notes: Vec<String>,
    pub reports: Reports,
    /// The file's text and strict reading. It is kept only if `check` or an install directory may need it.
    pub manifest: Option<Manifest>,
    /// Whether the file came out of `bootstrap.ign`.
    pub is_embedded: bool,
    /// Whether the file parses only after the prose or prompts around its YAML or JSON are taken away.
    pub is_paste: bool,
    pub remainder: Remainder,
}

/// A file as the installer and the cluster would read it, without the allowances that mclens makes for pastes.
#[derive(Clone, Debug, Default)]
pub struct Manifest {
    pub text: String,
    pub encoding: Encoding,
    pub documents: Documents,
    /// The documents that the file would have if it ended in a newline, if those are different.
    pub with_final_newline: Option<Vec<Tree>>,
}

impl Manifest {
    /// Returns the documents that are not empty.
    pub fn trees(&self) -> impl Iterator<Item = &Tree> {
        self.documents.trees.iter().filter(|tree| !tree.is_null())
    }

    /// Returns the first document if it is an `install-config.yaml`.
    pub fn install_config(&self) -> Option<InstallConfig<'_>> {
        self.trees().next().and_then(InstallConfig::recognise)
    }
}

impl File {
    pub(super) fn empty(place: Place) -> Self {
        Self {
            place,
            objects: Vec::new(),
            problems: Vec::new(),
            notes: Vec::new(),
            reports: Reports::default(),
            manifest: None,
            is_embedded: false,
            is_paste: false,
            remainder: Remainder::default(),
        }
    }

    /// Creates the record of a file that was scanned as a log, and so has no objects.
    pub(super) fn of_log(place: Place, reports: Reports) -> Self {
        let manifest = (place.interest == Interest::Manifest).then(Manifest::default);
        Self { reports, manifest, ..Self::empty(place) }
    }

    /// Drops all that would be applied or judged. The messages found in the file's text stay.
    pub(super) fn clear(&mut self) {
        *self = Self { reports: std::mem::take(&mut self.reports), ..Self::empty(self.place.clone()) };
    }

    pub(super) fn refuse(&mut self, cause: impl Into<String>) {
        self.problems.push(Problem::new(&self.place.shown, ProblemKind::Syntax, cause));
    }

    pub(super) fn note(&mut self, note: &str) {
        self.notes.push(format!("{}: {note}", self.place.shown));
    }
}
