//! Reads files, directories, archives and live clusters, and returns the objects in them, each with its origin.
//!
//! [`load`] works in three steps. `walk` turns each `InputSource` into a `LoadedInput`, which is a list of `InputFile`s.
//! `repository` then builds kustomizations and Butane sources, and drops the files that are never applied. Last,
//! `bundle` merges all inputs into one `InputBundle`, which is what the commands work on. Whatever could not be read on
//! the way is kept as an `InputProblem`.
//!
//! `node_tree` stands apart: it reads a node's file system for `drift`.

pub mod archive;
pub mod bundle;
mod clusters;
pub mod concern;
mod damage;
pub mod file;
mod form;
mod ignition_file;
pub mod install;
pub mod layout;
pub mod live;
pub mod node_tree;
mod objects;
mod parse;
pub mod place;
pub mod placeholder;
pub mod problem;
pub mod process;
pub mod remainder;
pub mod reports;
pub mod repository;
mod select;
pub mod text;
mod walk;
mod wrappers;

use std::path::PathBuf;
use std::time::Duration;

use bundle::Bundle;
use live::LiveCluster;
use repository::Repository;
pub use walk::Excludes;

/// One thing that the user has told mclens to read.
#[derive(Clone, Debug)]
pub enum Input {
    Path(PathBuf),
    Stdin,
    Live(LiveCluster),
}

impl From<PathBuf> for Input {
    fn from(path: PathBuf) -> Self {
        if path.as_os_str() == "-" { Self::Stdin } else { Self::Path(path) }
    }
}

/// The settings with which a command reads its inputs.
#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// Whether to keep every manifest with its text, and not only the objects that affect a render.
    pub keep_manifests: bool,
    /// Whether the loose files will be put into an install directory. If so, none is built or skipped.
    pub is_for_install: bool,
    pub excludes: Option<&'a Excludes>,
    /// The time limit for each call of kustomize or Butane.
    pub build_timeout: Duration,
    /// A callback that gets the number of files and the number of bytes seen so far.
    pub progress: Option<&'a (dyn Fn(u64, u64) + Sync)>,
}

/// An input cannot be opened at all. Trouble inside an input is an `InputProblem`, and the rest is still read.
#[derive(Debug, thiserror::Error)]
pub enum InputError {
    #[error("{}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: std::io::Error },
    #[error(transparent)]
    Live(#[from] live::LiveError),
}

/// Reads all `inputs` and merges them. Where two hold the same object, the later input wins.
pub fn load(inputs: &[Input], options: Options<'_>) -> Result<Bundle, InputError> {
    let mut loaded_inputs = Vec::new();
    for (index, input) in inputs.iter().enumerate() {
        loaded_inputs.push(walk::harvest(input, index, options)?);
    }
    let repository = Repository::read(&mut loaded_inputs, options);
    Ok(Bundle::assemble(loaded_inputs, repository))
}
