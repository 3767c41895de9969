//! One file of an input, parsed.

use super::place::Place;
use super::problem::{Problem, ProblemKind};
use super::remainder::Remainder;
use super::reports::Reports;
use super::select::Interest;
use super::text::{Documents, Encoding};
use crate::model::install_config::InstallConfig;
use crate::model::object::Object;
use crate::model::tree::Tree;

pub(super) struct Unparsed {
    pub place: Place,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug)]
pub struct File {
    pub place: Place,
    /// With lists flattened and wrappers opened.
    pub objects: Vec<Object>,
    pub problems: Vec<Problem>,
    pub notes: Vec<String>,
    pub reports: Reports,
    /// Kept only for the files that `check` or an install directory may need.
    pub manifest: Option<Manifest>,
    /// It came out of `bootstrap.ign`.
    pub is_embedded: bool,
    /// It parses only once the text around it is taken away.
    pub is_paste: bool,
    pub remainder: Remainder,
}

/// A file as the installer and the cluster would read it, with no allowances.
#[derive(Clone, Debug, Default)]
pub struct Manifest {
    pub text: String,
    pub encoding: Encoding,
    pub documents: Documents,
    /// The documents if the file ended in a newline, where that makes a difference.
    pub with_final_newline: Option<Vec<Tree>>,
}

impl Manifest {
    pub fn trees(&self) -> impl Iterator<Item = &Tree> {
        self.documents.trees.iter().filter(|tree| !tree.is_null())
    }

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

    pub(super) fn of_log(place: Place, reports: Reports) -> Self {
        let manifest = (place.interest == Interest::Manifest).then(Manifest::default);
        Self { reports, manifest, ..Self::empty(place) }
    }

    /// Takes away all that would be applied or judged. What its text reports stays.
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
