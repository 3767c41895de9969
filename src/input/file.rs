//! One file of an input, parsed.

use std::sync::Arc;

use super::problem::{Problem, ProblemKind};
use super::remainder::Remainder;
use super::reports::Reports;
use super::select::{self, Interest};
use super::text::{Documents, Encoding};
use crate::model::install_config::InstallConfig;
use crate::model::object::Object;
use crate::model::paths;
use crate::model::tree::Tree;

#[derive(Clone, Debug)]
pub struct Place {
    /// The path for messages.
    pub shown: Arc<str>,
    /// The path from the input's own name down, with archives as directories.
    pub inner: String,
    pub input: usize,
    pub(super) interest: Interest,
}

impl Place {
    pub(super) fn child(&self, separator: &str, path: &str) -> Self {
        let inner = format!("{}/{path}", self.inner);
        Self {
            shown: format!("{}{separator}{path}", self.shown).into(),
            interest: select::interest(&inner),
            inner,
            input: self.input,
        }
    }

    pub(super) fn decompressed(&self) -> Self {
        let inner =
            [".gz", ".xz", ".zst"].iter().find_map(|suffix| self.inner.strip_suffix(suffix)).unwrap_or(&self.inner);
        Self { inner: inner.to_owned(), ..self.clone() }
    }

    /// For what a program has made of this file.
    pub(super) fn output(&self, name: &str) -> Self {
        Self { interest: Interest::Possible, ..self.child("!/", name) }
    }

    /// The path from the top of the input.
    pub fn below_input(&self) -> &str {
        self.inner.split_once('/').map_or("", |(_, rest)| rest)
    }

    /// Whether it takes a word if the file cannot be read.
    pub(super) fn matters(&self) -> bool {
        self.link_matters()
            || self.interest == Interest::Possible
                && (self.has_manifest_extension() || !select::has_directory(&self.inner, "etc"))
    }

    /// The same for a link, of which a node's tree has thousands that lead nowhere.
    pub(super) fn link_matters(&self) -> bool {
        match self.interest {
            Interest::Expected | Interest::Manifest | Interest::Log => true,
            Interest::Possible => self.has_manifest_extension() && !select::has_directory(&self.inner, "etc"),
            _ => false,
        }
    }

    pub fn is_named(&self) -> bool {
        self.interest == Interest::Named
    }

    /// Whether nothing about its place says that it is one of ours.
    pub(super) fn is_incidental(&self) -> bool {
        matches!(self.interest, Interest::Possible | Interest::Manifest)
    }

    pub fn is_in_dump(&self) -> bool {
        select::is_in_dump(&self.inner)
    }

    pub fn file_name(&self) -> &str {
        paths::file_name(&self.inner)
    }

    pub fn has_manifest_extension(&self) -> bool {
        select::has_manifest_extension(&self.inner)
    }
}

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
