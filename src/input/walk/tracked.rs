//! Asks git which files it tracks. A `.gitignore` keeps only new files out of a repository, so one that it matches may
//! be committed and applied all the same.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use subprocess::Exec;

use crate::input::process::{self, ProgramLimits};

/// Listing the files only reads git's index, so a call that takes this long hangs.
const TIME_LIMIT: Duration = Duration::from_secs(20);

/// What git says of a file or a directory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TrackingState {
    /// git tracks the file, or a file in the directory.
    Tracked,
    Untracked,
    /// The input is no checkout, or git could not be asked. An export of a repository has only tracked files.
    Unknown,
}

/// The files that git tracks below one directory.
#[derive(Default)]
pub struct TrackedPaths {
    /// The files and the submodules.
    files: HashSet<PathBuf>,
    directories: HashSet<PathBuf>,
}

impl TrackedPaths {
    /// Lists what is tracked below the canonical path `root`. The list is empty if git cannot tell.
    pub fn list(root: &Path) -> Self {
        // A repository's settings could name a program for git to run.
        let mut command =
            Exec::cmd("git").args(["-c", "core.fsmonitor=false", "-C"]).arg(root).args(["ls-files", "-z"]);
        // A git hook that runs us has set these, perhaps for another repository.
        for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE"] {
            command = command.env_remove(variable);
        }
        let listing = process::run(command, &[], ProgramLimits::for_manifests(TIME_LIMIT)).unwrap_or_default();
        let mut tracked = Self::default();
        for name in String::from_utf8_lossy(&listing).split_terminator('\0') {
            let file = root.join(name);
            tracked.directories.extend(file.ancestors().skip(1).map(Path::to_owned));
            tracked.files.insert(file);
        }
        tracked
    }

    pub fn state(&self, path: &Path) -> TrackingState {
        if self.files.contains(path) || self.directories.contains(path) {
            return TrackingState::Tracked;
        }
        let is_in_submodule = path.ancestors().any(|parent| self.files.contains(parent));
        if self.files.is_empty() || is_in_submodule { TrackingState::Unknown } else { TrackingState::Untracked }
    }
}
