//! From files, trees, archives and live clusters to a bundle of objects, each with its origin.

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

#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// Keep every manifest with its text, and not only the objects that bear on a render.
    pub keep_manifests: bool,
    /// Loose files will lie in an install directory, so none is built or passed over.
    pub is_for_install: bool,
    pub excludes: Option<&'a Excludes>,
    /// For each call of kustomize or Butane.
    pub build_timeout: Duration,
    /// Told the number of files and of bytes seen so far.
    pub progress: Option<&'a (dyn Fn(u64, u64) + Sync)>,
}

/// An input that cannot be opened at all. Trouble inside one is a [`problem::Problem`], and the rest is still read.
#[derive(Debug, thiserror::Error)]
pub enum InputError {
    #[error("{}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: std::io::Error },
    #[error(transparent)]
    Live(#[from] live::LiveError),
}

pub fn load(inputs: &[Input], options: Options<'_>) -> Result<Bundle, InputError> {
    let harvests = inputs.iter().enumerate().map(|(index, input)| walk::harvest(input, index, options));
    let mut harvests: Vec<_> = harvests.collect::<Result<_, _>>()?;
    let repository = Repository::read(&mut harvests, options);
    Ok(Bundle::assemble(harvests, repository))
}
