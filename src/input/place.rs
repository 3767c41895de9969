//! Defines `FilePlace`, which says where a file lies among the inputs and how much mclens expects of it.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::select::{self, FileInterest};
use crate::model::paths;

/// The position of a file or directory within one of the inputs.
#[derive(Clone, Debug)]
pub struct FilePlace {
    /// The path as messages show it. `!/` marks the step into an archive.
    pub display_path: Arc<str>,
    /// The path from the input's own name down, with archives as directories. Layouts are recognised by this path.
    pub logical_path: String,
    /// The position of the input on the command line.
    pub input: usize,
    pub(super) interest: FileInterest,
    /// The logical paths of the input's directories whose folders are only named like a dump's.
    pub(super) lookalikes: Arc<BTreeSet<String>>,
}

impl FilePlace {
    /// Returns the place of `path` below this one. `separator` is `/` for a directory and `!/` for an archive.
    pub(super) fn child(&self, separator: &str, path: &str) -> Self {
        let inner = format!("{}/{path}", self.logical_path);
        let mut child = Self {
            display_path: format!("{}{separator}{path}", self.display_path).into(),
            interest: select::classify_path(&inner),
            logical_path: inner,
            input: self.input,
            lookalikes: self.lookalikes.clone(),
        };
        if child.is_in_lookalike() {
            child.interest = select::classify_in_lookalike(&child.logical_path);
        }
        child
    }

    /// Returns the place of this file's content once it is decompressed, so that `a.yaml.gz` counts as `a.yaml`.
    pub(super) fn decompressed(&self) -> Self {
        let inner = [".gz", ".xz", ".zst"]
            .iter()
            .find_map(|suffix| self.logical_path.strip_suffix(suffix))
            .unwrap_or(&self.logical_path);
        Self { logical_path: inner.to_owned(), ..self.clone() }
    }

    /// Returns the place of what kustomize or Butane has made of this file.
    pub(super) fn program_output(&self, name: &str) -> Self {
        Self { interest: FileInterest::Possible, ..self.child("!/", name) }
    }

    /// Returns the path without the input's own name.
    pub fn path_below_input(&self) -> &str {
        self.logical_path.split_once('/').map_or("", |(_, rest)| rest)
    }

    /// Whether the user must be told if this file cannot be read.
    pub(super) fn must_report_if_unreadable(&self) -> bool {
        match self.interest {
            FileInterest::Possible => {
                self.has_manifest_extension() || !select::has_directory(&self.logical_path, "etc")
            }
            _ => self.must_report_if_broken_link(),
        }
    }

    /// Whether the user must be told if this is a link that cannot be followed. The test is narrower than for a file,
    /// because a copy of a node's file system has thousands of links that lead nowhere.
    pub(super) fn must_report_if_broken_link(&self) -> bool {
        match self.interest {
            FileInterest::Expected | FileInterest::Manifest | FileInterest::Log => true,
            FileInterest::Possible => {
                self.has_manifest_extension() && !select::has_directory(&self.logical_path, "etc")
            }
            _ => false,
        }
    }

    /// Whether the name is that of a manifest, a node's file or a log, so that no directory is meant.
    pub(super) fn is_named_like_file(&self) -> bool {
        self.has_manifest_extension()
            || self.interest == FileInterest::Expected
            || paths::extension(&self.logical_path) == "log"
    }

    /// Whether a link here could be a directory of a dump or of manifests. The test is what a YAML file in it would be.
    pub(super) fn may_be_manifest_directory(&self) -> bool {
        if matches!(self.interest, FileInterest::Skip | FileInterest::Unlikely) {
            return false;
        }
        let imagined_file = self.child("/", "a.yaml");
        imagined_file.is_in_dump() || imagined_file.interest == FileInterest::Manifest
    }

    /// Whether the file itself was given on the command line.
    pub fn is_named_by_user(&self) -> bool {
        self.interest == FileInterest::Named
    }

    /// Whether the file was read only on the chance that it holds relevant objects.
    pub(super) fn is_incidental(&self) -> bool {
        matches!(self.interest, FileInterest::Possible | FileInterest::Manifest)
    }

    /// Whether the file lies where a must-gather or `oc adm inspect` puts a cluster's objects.
    pub fn is_in_dump(&self) -> bool {
        select::is_in_dump(&self.logical_path) && !self.is_in_lookalike()
    }

    /// Whether the file was copied from a node or from the bootstrap host's output.
    pub(super) fn is_on_host(&self) -> bool {
        select::is_on_host(&self.logical_path) && !self.is_in_lookalike()
    }

    /// Whether the file lies in a folder that has the name of one of a dump's, and is known to be none.
    pub(super) fn is_in_lookalike(&self) -> bool {
        !self.lookalikes.is_empty()
            && select::dump_root(&self.logical_path).is_some_and(|root| self.lookalikes.contains(root))
    }

    pub fn file_name(&self) -> &str {
        paths::file_name(&self.logical_path)
    }

    pub fn has_manifest_extension(&self) -> bool {
        select::has_manifest_extension(&self.logical_path)
    }
}
