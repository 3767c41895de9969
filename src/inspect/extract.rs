//! Writing a config's files, units and drop-ins as a tree, and never outside it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use super::listing;
use crate::content::payload::PayloadError;
use crate::content::secrets;
use crate::input::problem::{Problem, ProblemKind};
use crate::model::ignition::{Ignition, LINKS};
use crate::model::object::Object;

#[derive(Clone, Debug, Default)]
pub struct Extraction {
    pub written: Vec<String>,
    pub skipped: Vec<Skipped>,
    pub problems: Vec<Problem>,
}

/// A link, which could lead out of the tree, or content that is not in the config.
#[derive(Clone, Debug)]
pub struct Skipped {
    pub path: String,
    pub reason: String,
    pub is_content_missing: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    #[error("{} exists, so nothing was written; pass --force to replace it", .0.display())]
    Exists(PathBuf),
    #[error("{} is a link, a file or a directory in the wrong place, so nothing was written", .0.display())]
    InTheWay(PathBuf),
    #[error("cannot write {}: {}", .0.display(), .1)]
    Io(PathBuf, io::Error),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Existing {
    Keep,
    Replace,
}

/// Writes `path` whole or not at all. A link at `path` is replaced, never followed.
pub fn write_whole(path: &Path, bytes: &[u8], mode: u32, existing: Existing) -> Result<(), WriteError> {
    let failed = |error| WriteError::Io(path.to_owned(), error);
    let directory = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::metadata(directory).map_err(failed)?;
    // Made with mode 0600.
    let mut file = tempfile::NamedTempFile::new_in(directory).map_err(failed)?;
    file.write_all(bytes).map_err(failed)?;
    #[cfg(unix)]
    file.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(mode)).map_err(failed)?;
    let outcome = if existing == Existing::Replace { file.persist(path) } else { file.persist_noclobber(path) };
    outcome.map(drop).map_err(|error| match error.error.kind() {
        io::ErrorKind::AlreadyExists => WriteError::Exists(path.to_owned()),
        _ => failed(error.error),
    })
}

/// The config's mode, but the owner can always read and write, nobody else can write, and a secret is the owner's alone.
pub fn written_mode(path: &str, mode: Option<i64>, bytes: &[u8]) -> u32 {
    let mode = mode.and_then(|mode| u32::try_from(mode).ok()).unwrap_or(0o644) & 0o755 | 0o600;
    if secrets::may_hold_secret(path, bytes) { mode & 0o700 } else { mode }
}

/// `None` for a path that could leave the tree.
fn relative(path: &str) -> Option<PathBuf> {
    let parts = Path::new(path).components().filter(|part| !matches!(part, Component::RootDir | Component::CurDir));
    let relative: PathBuf =
        parts.map(|part| matches!(part, Component::Normal(_)).then_some(part)).collect::<Option<_>>()?;
    (!relative.as_os_str().is_empty() && !path.contains('\0')).then_some(relative)
}

pub fn extract(config: &Object, root: &Path, existing: Existing) -> Result<Extraction, WriteError> {
    let spec = config.spec();
    let mut extraction = Extraction::default();
    let mut plan: HashMap<String, PathBuf> = HashMap::new();
    let mut files: BTreeSet<PathBuf> = BTreeSet::new();
    let mut directories: HashSet<PathBuf> = HashSet::new();
    // Contents are decoded twice, so that nothing is written before all is checked and only one is held at a time.
    for content in listing::contents(spec, |_, _| true) {
        let mut refuse = |cause: &str| {
            let (origin, cause) = (config.origin_on(content.line), format!("{}: not written: {cause}", content.path));
            extraction.problems.push(Problem { origin, kind: ProblemKind::Syntax, cause });
        };
        let has_odd_name =
            content.unit.as_ref().is_some_and(|name| name.matches('/').count() > usize::from(name.contains(".d/")));
        match (relative(&content.path).filter(|_| !has_odd_name), &content.bytes) {
            (None, _) => refuse("the path would leave its directory"),
            (Some(path), _) if directories.contains(&path) || path.ancestors().any(|above| files.contains(above)) => {
                refuse("another entry of the config is in its way");
            }
            (Some(path), Ok(_)) => {
                directories.extend(path.ancestors().skip(1).map(Path::to_owned));
                files.insert(path.clone());
                plan.insert(content.path, path);
            }
            (_, Err(error @ (PayloadError::Remote | PayloadError::Sanitised))) => extraction.skipped.push(Skipped {
                path: content.path,
                reason: error.to_string(),
                is_content_missing: true,
            }),
            (_, Err(error)) => {
                extraction.problems.push(Problem::of_payload(config.origin_on(content.line), &content.path, error))
            }
        }
    }
    let links = Ignition::of_spec(spec).0.at(LINKS).items().iter();
    extraction.skipped.extend(links.map(|link| Skipped {
        path: link.get("path").text().to_owned(),
        reason: format!("a link to {}", link.get("target").text()),
        is_content_missing: false,
    }));
    files.iter().try_for_each(|path| check_way(root, path, existing))?;

    fs::create_dir_all(root).map_err(|error| WriteError::Io(root.to_owned(), error))?;
    let planned = |path: &str| plan.get(path).map(|relative| root.join(relative));
    for content in listing::contents(spec, |path, _| planned(path).is_some()) {
        let (Some(path), Ok(bytes)) = (planned(&content.path), content.bytes) else { continue };
        let mode = written_mode(&content.path, content.mode, &bytes);
        path.parent().map(fs::create_dir_all).transpose().map_err(|error| WriteError::Io(path.clone(), error))?;
        write_whole(&path, &bytes, mode, existing)?;
        extraction.written.push(content.path);
    }
    Ok(extraction)
}

/// Every directory on the way must be a real one, since a link could lead anywhere.
fn check_way(root: &Path, relative: &Path, existing: Existing) -> Result<(), WriteError> {
    for step in relative.ancestors().filter(|step| !step.as_os_str().is_empty()).collect::<Vec<_>>().into_iter().rev() {
        let path = root.join(step);
        match fs::symlink_metadata(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => break,
            Err(error) => return Err(WriteError::Io(path, error)),
            Ok(found) if found.is_dir() == (step == relative) => return Err(WriteError::InTheWay(path)),
            Ok(_) if step == relative && existing == Existing::Keep => return Err(WriteError::Exists(path)),
            Ok(_) => {}
        }
    }
    Ok(())
}
