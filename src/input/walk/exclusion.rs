//! What `--exclude`, `.gitignore` and `.mclensignore` leave out.
//!
//! They may leave out an install directory or a dump as a whole, but never a part of one: the installer reads its
//! manifests whatever git thinks of them.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::input::install::CLUSTER_CONFIG;
use crate::model::paths;

/// The later one wins.
const IGNORE_FILES: [&str; 2] = [".gitignore", ".mclensignore"];
const INSTALL_CONFIGS: [&str; 3] = ["install-config.yaml", "agent-config.yaml", ".openshift_install_state.json"];
const INSTALL_DIRECTORIES: [&str; 4] = ["manifests", "openshift", "tls", "cluster-manifests"];
const DUMP_DIRECTORIES: [&str; 5] =
    ["cluster-scoped-resources", "machine_config_ondisk", "sos_commands", "rendered-assets", "insights-operator"];

/// The patterns of `--exclude`, in the syntax of `.gitignore`.
#[derive(Clone, Debug)]
pub struct Excludes(Gitignore);

impl Default for Excludes {
    fn default() -> Self {
        Self(Gitignore::empty())
    }
}

impl Excludes {
    pub fn new(patterns: &[String]) -> Result<Self, ignore::Error> {
        let mut builder = GitignoreBuilder::new(".");
        for pattern in patterns {
            builder.add_line(None, pattern.strip_prefix("./").unwrap_or(pattern))?;
        }
        builder.build().map(Self)
    }

    /// A pattern may start from the input, or as the shell completes it, so a path is tried both ways.
    pub(super) fn matches(&self, from_input: &str, as_typed: &str, is_directory: bool) -> bool {
        self.0.matched(from_input, is_directory).is_ignore()
            || self.0.matched(as_typed.trim_start_matches("./").trim_start_matches('/'), is_directory).is_ignore()
    }

    /// An archive need not list its directories, so those are tried too.
    pub(super) fn matches_in_archive(&self, path: &str) -> bool {
        self.0.matched_path_or_any_parents(paths::clean(path).trim_start_matches('/'), false).is_ignore()
    }
}

/// The ignore files from the top of the git repository down to the directory that is being read.
#[derive(Default)]
pub struct IgnoreFiles(Vec<Gitignore>);

impl IgnoreFiles {
    /// `directory` is a real path, as are those of the other methods.
    pub fn above(directory: &Path) -> Self {
        let mut files = Self::default();
        if let Some(top) = directory.ancestors().position(|ancestor| ancestor.join(".git").exists()) {
            let parents: Vec<&Path> = directory.ancestors().skip(1).take(top).collect();
            parents.into_iter().rev().for_each(|parent| files.enter(parent));
        }
        files
    }

    pub fn enter(&mut self, directory: &Path) {
        let mut builder = GitignoreBuilder::new(directory);
        let files = IGNORE_FILES.iter().map(|name| directory.join(name));
        // As in git, a pattern that is not understood ignores nothing.
        files.filter(|file| file.is_file()).for_each(|file| drop(builder.add(file)));
        self.0.push(builder.build().unwrap_or_else(|_| Gitignore::empty()));
    }

    pub fn leave(&mut self) {
        self.0.pop();
    }

    pub fn matches(&self, path: &Path, is_directory: bool) -> bool {
        let mut verdicts = self.0.iter().rev().map(|rules| rules.matched(path, is_directory));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}

/// The paths in `directory` that belong to an install or a dump.
pub fn inseparable(directory: &Path, names: &[String]) -> Vec<PathBuf> {
    let has = |name: &str| names.iter().any(|own| own == name);
    let is_dump = DUMP_DIRECTORIES.into_iter().any(has);
    let is_install = INSTALL_CONFIGS.into_iter().any(has)
        || has("manifests") && (has("openshift") || directory.join("manifests").join(CLUSTER_CONFIG).exists())
        || has("openshift") && names.iter().all(|name| name == "openshift" || name.starts_with('.'));
    let is_part = |name: &&String| {
        let is_asset = INSTALL_CONFIGS.contains(&name.as_str()) || INSTALL_DIRECTORIES.contains(&name.as_str());
        is_dump || is_install && (is_asset || name.ends_with(".ign"))
    };
    names.iter().filter(is_part).map(|name| directory.join(name)).collect()
}
