//! One file of an input, parsed.

use std::sync::Arc;

use super::mention::Reports;
use super::problem::{Problem, ProblemKind};
use super::select::{self, Interest};
use super::text::{Documents, Encoding};
use crate::model::install_config::InstallConfig;
use crate::model::object::Object;
use crate::model::paths;
use crate::model::tree::Tree;

pub const PASTE_NOTE: &str = "ignored the text around the YAML or JSON";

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
}

/// A file as the installer and the cluster would read it, with no allowances.
#[derive(Clone, Debug, Default)]
pub struct Manifest {
    pub text: String,
    pub encoding: Encoding,
    pub documents: Documents,
    /// It parses only once the text around it is taken away.
    pub is_paste: bool,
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
        }
    }

    pub(super) fn of_log(place: Place, reports: Reports) -> Self {
        let manifest = (place.interest == Interest::Manifest).then(Manifest::default);
        Self { reports, manifest, ..Self::empty(place) }
    }

    pub(super) fn refuse(&mut self, cause: impl Into<String>) {
        self.problems.push(Problem::new(&self.place.shown, ProblemKind::Syntax, cause));
    }

    pub(super) fn note(&mut self, note: &str) {
        self.notes.push(format!("{}: {note}", self.place.shown));
    }
}
