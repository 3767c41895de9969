//! Defines `FilePlace`, which says where a file lies among the inputs and how much mclens expects of it.

use std::sync::Arc;

use super::select::{self, Interest};
use crate::model::paths;

/// The position of a file or directory within one of the inputs.
#[derive(Clone, Debug)]
pub struct Place {
    /// The path as messages show it. `!/` marks the step into an archive.
    pub shown: Arc<str>,
    /// The path from the input's own name down, with archives as directories. Layouts are recognised by this path.
    pub inner: String,
    /// The position of the input on the command line.
    pub input: usize,
    pub(super) interest: Interest,
}

impl Place {
    /// Returns the place of `path` below this one. `separator` is `/` for a directory and `!/` for an archive.
    pub(super) fn child(&self, separator: &str, path: &str) -> Self {
        let inner = format!("{}/{path}", self.inner);
        Self {
            shown: format!("{}{separator}{path}", self.shown).into(),
            interest: select::interest(&inner),
            inner,
            input: self.input,
        }
    }

    /// Returns the place of this file's content once it is decompressed, so that `a.yaml.gz` counts as `a.yaml`.
    pub(super) fn decompressed(&self) -> Self {
        let inner =
            [".gz", ".xz", ".zst"].iter().find_map(|suffix| self.inner.strip_suffix(suffix)).unwrap_or(&self.inner);
        Self { inner: inner.to_owned(), ..self.clone() }
    }

    /// Returns the place of what kustomize or Butane has made of this file.
    pub(super) fn output(&self, name: &str) -> Self {
        Self { interest: Interest::Possible, ..self.child("!/", name) }
    }

    /// Returns the path without the input's own name.
    pub fn below_input(&self) -> &str {
        self.inner.split_once('/').map_or("", |(_, rest)| rest)
    }

    /// Whether the user must be told if this file cannot be read.
    pub(super) fn matters(&self) -> bool {
        match self.interest {
            Interest::Possible => self.has_manifest_extension() || !select::has_directory(&self.inner, "etc"),
            _ => self.link_matters(),
        }
    }

    /// Whether the user must be told if this is a link that cannot be followed. The test is narrower than for a file,
    /// because a copy of a node's file system has thousands of links that lead nowhere.
    pub(super) fn link_matters(&self) -> bool {
        match self.interest {
            Interest::Expected | Interest::Manifest | Interest::Log => true,
            Interest::Possible => self.has_manifest_extension() && !select::has_directory(&self.inner, "etc"),
            _ => false,
        }
    }

    /// Whether the file itself was given on the command line.
    pub fn is_named(&self) -> bool {
        self.interest == Interest::Named
    }

    /// Whether the file was read only on the chance that it holds relevant objects.
    pub(super) fn is_incidental(&self) -> bool {
        matches!(self.interest, Interest::Possible | Interest::Manifest)
    }

    /// Whether the file lies where a must-gather or `oc adm inspect` puts a cluster's objects.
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
