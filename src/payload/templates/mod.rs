//! This module reads the operator's templates from a folder, a source tree, an archive of either, or a git repository.
//!
//! [`load`] picks the reader, and each reader gives [`TemplateFiles`].

mod archive;
mod folder;
mod git;

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;

use crate::model::limits::{self, InputLimit, TEMPLATE_BYTES, TEMPLATE_FILES};
use crate::model::names::TEMPLATED_POOLS;

pub const REPOSITORY: &str = "https://github.com/openshift/machine-config-operator";
/// The folders that hold templates, each for another part of a config.
pub const TEMPLATE_KINDS: [&str; 3] = ["files", "units", "extensions"];

/// The files of the operator's `templates/` folder, not yet parsed.
#[derive(Clone, Debug)]
pub struct TemplateFiles {
    /// Where the files came from, for messages.
    pub label: Arc<str>,
    /// The commit at which they were read, if they came from a git repository.
    pub commit: Option<String>,
    /// When that commit was made.
    pub commit_time: Option<Timestamp>,
    /// Each path below the folder, with its contents, in the order of the operator's walk. A folder's path ends in a
    /// slash, and matters only if the folder is empty.
    pub entries: Vec<(String, Arc<[u8]>)>,
}

impl TemplateFiles {
    pub fn new(label: &str, mut entries: Vec<(String, Vec<u8>)>) -> Self {
        entries.sort_by(|a, b| a.0.split('/').cmp(b.0.split('/')));
        let entries = entries.into_iter().map(|(path, bytes)| (path, bytes.into())).collect();
        Self { label: label.into(), commit: None, commit_time: None, entries }
    }

    /// Whether there is a folder such as `worker/00-worker`, as in every release.
    pub fn has_stock_configs(&self) -> bool {
        self.entries.iter().filter_map(|(path, _)| path.split_once('/')).any(|(role, rest)| marks_root(role, rest))
    }

    /// Returns the path of a template that only one of the two has, or whose text differs.
    pub fn first_difference<'a>(&'a self, other: &'a Self) -> Option<&'a str> {
        self.template_set().symmetric_difference(&other.template_set()).next().map(|(path, _)| *path)
    }

    /// Returns the files that the operator runs, without others such as a README.
    fn template_set(&self) -> BTreeSet<(&str, &[u8])> {
        let is_template =
            |path: &str| !path.ends_with('/') && path.split('/').any(|part| TEMPLATE_KINDS.contains(&part));
        self.entries
            .iter()
            .map(|(path, bytes)| (path.as_str(), &**bytes))
            .filter(|(path, _)| is_template(path))
            .collect()
    }
}

/// The reason why the templates at a path cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct TemplateLoadError {
    pub place: String,
    pub cause: String,
}

/// Reads the templates at `path`.
///
/// `commit` matters only for a git repository. Without one, a clone counts as the source tree that it has checked out,
/// and a bare repository gives `None`.
pub fn load(path: &Path, commit: Option<&str>) -> Result<Option<TemplateFiles>, TemplateLoadError> {
    if commit.is_none() && git::is_bare(path) {
        return Ok(None);
    }
    let loaded = if !path.is_dir() {
        archive::read(path)
    } else if let Some(commit) = commit
        && is_repository(path)
    {
        git::read(path, commit)
    } else {
        folder::read(path)
    };
    loaded.map(Some).map_err(|error| TemplateLoadError { place: path.display().to_string(), cause: error.to_string() })
}

/// Reads the newest templates of a minor release, such as `4.21`, from its branch in the git repository at `path`.
pub fn load_release_branch(path: &Path, minor_name: &str) -> Result<TemplateFiles, TemplateLoadError> {
    let loaded = if is_repository(path) {
        git::find_branch(path, &format!("release-{minor_name}")).and_then(|commit| git::read(path, &commit))
    } else {
        let cause = format!("not a git repository, which a bare version needs; run `git clone --bare {REPOSITORY}`");
        Err(io::Error::other(cause))
    };
    loaded.map_err(|error| TemplateLoadError { place: path.display().to_string(), cause: error.to_string() })
}

fn is_repository(path: &Path) -> bool {
    git::is_bare(path) || path.join(".git").exists()
}

/// Whether these two folder names form a pair such as `worker/00-worker`, which lies directly below a tree's root.
fn marks_root(role: &str, name: &str) -> bool {
    TEMPLATED_POOLS.contains(&role) && is_config_name(name)
}

/// Whether `name` begins with two digits and a dash, as the name of a stock config does.
fn is_config_name(name: &str) -> bool {
    matches!(name.as_bytes(), [b'0'..=b'9', b'0'..=b'9', b'-', ..])
}

fn no_templates_error() -> io::Error {
    io::Error::other("holds no templates: there is no folder such as worker/00-worker or templates/worker/00-worker")
}

/// The paths and contents that were read so far. Adding to them fails at the limits.
#[derive(Default)]
struct CollectedFiles {
    entries: Vec<(String, Vec<u8>)>,
    bytes: usize,
}

impl CollectedFiles {
    fn add(&mut self, path: String, reader: &mut dyn Read) -> io::Result<()> {
        let mut bytes = Vec::new();
        if self.entries.len() >= TEMPLATE_FILES {
            return Err(io::Error::other(InputLimit::TemplateFiles));
        }
        self.bytes += path.len();
        if !limits::read_within_limit(reader, &mut bytes, TEMPLATE_BYTES.saturating_sub(self.bytes))? {
            return Err(io::Error::other(InputLimit::TemplateBytes));
        }
        bytes.shrink_to_fit();
        self.bytes += bytes.len();
        self.entries.push((path, bytes));
        Ok(())
    }
}
