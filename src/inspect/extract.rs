//! This file does the work of `mclens extract`: it writes a config's files, units and drop-ins below a directory. A
//! config is untrusted input, so every path is checked before anything is written, and none may lead outside that
//! directory.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};

use super::listing::{self, WrittenFile};
use crate::content::resource::ResourceDecodeError;
use crate::content::secrets;
use crate::input::cleanup::{OverwritePolicy, TemporaryFile};
use crate::input::problem::{InputProblem, ProblemKind};
use crate::model::caveat::{CaveatReason, Statement};
use crate::model::ignition::{DEFAULT_FILE_MODE, IgnitionConfig, LINKS};
use crate::model::object::KubeObject;

/// What an extraction wrote, and what it left out.
#[derive(Clone, Debug, Default)]
pub struct ExtractionOutcome {
    /// The paths that were written, as the config names them.
    pub written: Vec<String>,
    pub skipped: Vec<SkippedEntry>,
    pub problems: Vec<InputProblem>,
}

/// An entry that was left out on purpose: a link, which could lead out of the directory, or a file whose content is not
/// in the config.
#[derive(Clone, Debug)]
pub struct SkippedEntry {
    pub path: String,
    pub reason: Statement,
}

/// Why a file could not be written.
#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    #[error("{} exists, so nothing was written; pass --force to replace it", .0.display())]
    Exists(PathBuf),
    #[error("{} is a link, a file or a directory in the wrong place, so nothing was written", .0.display())]
    InTheWay(PathBuf),
    #[error("cannot write {}: {}", .0.display(), .1)]
    Io(PathBuf, io::Error),
}

/// Writes `path` in full or not at all, by way of a temporary file. A link at `path` is replaced, and never followed.
pub fn write_atomically(path: &Path, bytes: &[u8], mode: u32, existing: OverwritePolicy) -> Result<(), WriteError> {
    let failed = |error| WriteError::Io(path.to_owned(), error);
    let directory = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::metadata(directory).map_err(failed)?;
    // The temporary file is made with mode 0600, so a secret is never readable by others on the way.
    let file = TemporaryFile::create_in(directory, bytes).map_err(failed)?;
    #[cfg(unix)]
    fs::set_permissions(file.path(), std::os::unix::fs::PermissionsExt::from_mode(mode)).map_err(failed)?;
    file.move_to(path, existing).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => WriteError::Exists(path.to_owned()),
        _ => failed(error),
    })
}

/// The mode that an extracted file gets. It is the config's mode, except that the owner can always read and write,
/// nobody else can write, and only the owner can read a file that may hold a secret.
pub fn extracted_file_mode(path: &str, mode: Option<i64>, bytes: &[u8]) -> u32 {
    let config_mode = mode.and_then(|mode| u32::try_from(mode).ok()).unwrap_or(DEFAULT_FILE_MODE);
    let mode = (config_mode & 0o755) | 0o600;
    if secrets::may_hold_secret(path, bytes) { mode & 0o700 } else { mode }
}

/// The path of `content` relative to the output directory, or `None` if it could lead out of its own directory.
fn safe_relative_path(content: &WrittenFile) -> Option<PathBuf> {
    if let Some(name) = &content.unit {
        let allowed_slashes = if name.contains(".d/") { 1 } else { 0 };
        if name.matches('/').count() > allowed_slashes {
            return None;
        }
    }
    if content.path.contains('\0') {
        return None;
    }
    let mut relative = PathBuf::new();
    for component in Path::new(&content.path).components() {
        match component {
            Component::Normal(name) => relative.push(name),
            Component::RootDir | Component::CurDir => {}
            Component::ParentDir | Component::Prefix(_) => return None,
        }
    }
    (!relative.as_os_str().is_empty()).then_some(relative)
}

/// The files that an extraction is going to write. All its paths are relative to the output directory.
#[derive(Default)]
struct ExtractionPlan {
    /// Where each file goes, by its path in the config.
    destinations: HashMap<String, PathBuf>,
    files: BTreeSet<PathBuf>,
    directories: HashSet<PathBuf>,
}

impl ExtractionPlan {
    /// Whether `path` is planned as a directory, or it or one of its parents as a file.
    fn collides_with(&self, path: &Path) -> bool {
        self.directories.contains(path) || path.ancestors().any(|above| self.files.contains(above))
    }

    fn add(&mut self, config_path: String, destination: PathBuf) {
        self.directories.extend(destination.ancestors().skip(1).map(Path::to_owned));
        self.files.insert(destination.clone());
        self.destinations.insert(config_path, destination);
    }
}

/// Decides where each file of `config` goes, and records in `extraction` what will be left out.
fn plan_extraction(config: &KubeObject, extraction: &mut ExtractionOutcome) -> ExtractionPlan {
    let mut plan = ExtractionPlan::default();
    for content in listing::file_contents(config.spec(), |_, _| true) {
        let Some(destination) = safe_relative_path(&content) else {
            extraction.problems.push(path_problem(config, &content, "the path would leave its directory"));
            continue;
        };
        if plan.collides_with(&destination) {
            extraction.problems.push(path_problem(config, &content, "another entry of the config is in its way"));
            continue;
        }
        match &content.bytes {
            Ok(_) => plan.add(content.path, destination),
            Err(error @ (ResourceDecodeError::Remote | ResourceDecodeError::Sanitised)) => {
                let reason = CaveatReason::ContentsUnknown { path: content.path.clone(), cause: error.to_string() };
                extraction.skipped.push(SkippedEntry { path: content.path, reason: reason.into() });
            }
            Err(error) => extraction.problems.push(InputProblem::from_payload_error(
                config.origin_on_line(content.line),
                &content.path,
                error,
            )),
        }
    }
    for link in IgnitionConfig::from_spec(config.spec()).0.at(LINKS).items() {
        extraction.skipped.push(SkippedEntry {
            path: link.get("path").text().to_owned(),
            reason: format!("a link to {}", link.get("target").text()).into(),
        });
    }
    plan
}

/// The problem to report for a file that is not written because of its path.
fn path_problem(config: &KubeObject, content: &WrittenFile, reason: &str) -> InputProblem {
    let cause = format!("{}: not written: {reason}", content.path);
    InputProblem { origin: config.origin_on_line(content.line), kind: ProblemKind::Syntax, cause }
}

/// Writes the files, units and drop-ins of `config` below `root`. If something there is in the way of any of them,
/// nothing is written.
pub fn extract_config(
    config: &KubeObject,
    root: &Path,
    existing: OverwritePolicy,
) -> Result<ExtractionOutcome, WriteError> {
    let mut extraction = ExtractionOutcome::default();
    let plan = plan_extraction(config, &mut extraction);
    for path in &plan.files {
        check_destination(root, path, existing)?;
    }

    fs::create_dir_all(root).map_err(|error| WriteError::Io(root.to_owned(), error))?;
    // The contents are decoded a second time here, so that only one file is held in memory at a time.
    for content in listing::file_contents(config.spec(), |path, _| plan.destinations.contains_key(path)) {
        let Some(destination) = plan.destinations.get(&content.path) else { continue };
        let Ok(bytes) = content.bytes else { continue };
        let path = root.join(destination);
        if let Some(parent) = path.parent() {
            fs::create_dir_all(parent).map_err(|error| WriteError::Io(path.clone(), error))?;
        }
        write_atomically(&path, &bytes, extracted_file_mode(&content.path, content.mode, &bytes), existing)?;
        extraction.written.push(content.path);
    }
    Ok(extraction)
}

/// Checks that a file can be written at `relative` below `root`. Every directory on the way must be a real one, since
/// a link could lead anywhere.
fn check_destination(root: &Path, relative: &Path, existing: OverwritePolicy) -> Result<(), WriteError> {
    let steps: Vec<&Path> = relative.ancestors().filter(|step| !step.as_os_str().is_empty()).collect();
    for step in steps.into_iter().rev() {
        let path = root.join(step);
        let found = match fs::symlink_metadata(&path) {
            Ok(found) => found,
            Err(error) if error.kind() == io::ErrorKind::NotFound => break,
            Err(error) => return Err(WriteError::Io(path, error)),
        };
        let is_parent = step != relative;
        let is_in_the_way = if is_parent { !found.is_dir() } else { found.is_dir() };
        if is_in_the_way {
            return Err(WriteError::InTheWay(path));
        }
        if !is_parent && existing == OverwritePolicy::Keep {
            return Err(WriteError::Exists(path));
        }
    }
    Ok(())
}
