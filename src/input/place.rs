//! Where a file is among the inputs, and what that says about it.

use std::sync::Arc;

use super::select::{self, Interest};
use crate::model::paths;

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
