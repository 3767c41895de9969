//! A directory tree on this machine, with its links.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::Walker;
use super::exclusion::{self, IgnoreFiles};
use crate::input::place::Place;
use crate::input::select::{self, Interest};

/// The state of a walk down one tree.
pub struct Descent {
    /// Real paths, so that a link can lead neither round in a loop nor up and out of the input.
    visited: HashSet<PathBuf>,
    /// `None` if they do not count.
    ignore_files: Option<IgnoreFiles>,
}

impl Descent {
    pub fn from(real: &Path, honours_ignore_files: bool) -> Self {
        Self {
            visited: real.ancestors().skip(1).map(Path::to_owned).collect(),
            ignore_files: honours_ignore_files.then(|| IgnoreFiles::above(real)),
        }
    }
}

impl Walker<'_> {
    /// `is_whole`: it is part of an install or a dump, so nothing in it is left out.
    pub(super) fn directory(&mut self, path: &Path, place: &Place, is_whole: bool, descent: &mut Descent) {
        let listing = fs::canonicalize(path).and_then(|real| {
            let entries = descent.visited.insert(real.clone()).then(|| fs::read_dir(path)).transpose()?;
            Ok((real, entries.into_iter().flatten().collect::<io::Result<Vec<_>>>()?))
        });
        let (real, mut entries) = match listing {
            Ok(listing) => listing,
            Err(error) => return self.report(place, &error),
        };
        entries.sort_by_cached_key(|entry| (is_link(entry), entry.file_name()));
        let names: Vec<String> = entries.iter().map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
        let inseparable = if is_whole { Vec::new() } else { exclusion::inseparable(&real, &names) };
        if let Some(files) = descent.ignore_files.as_mut().filter(|_| !is_whole) {
            files.enter(&real);
        }
        for (entry, name) in entries.iter().zip(&names) {
            let (place, real) = (place.child("/", name), real.join(entry.file_name()));
            // The lock of an Emacs buffer is a link to nowhere.
            if !select::is_entered(name) || is_link(entry) && (name.starts_with(".#") || leads_astray(entry, &place)) {
                continue;
            }
            let is_whole = is_whole || inseparable.contains(&real);
            if !is_whole && self.is_left_out(&real, &place, descent) {
                continue;
            }
            let matters = if is_link(entry) { place.link_matters() } else { place.matters() };
            if let (Err(error), true) = (self.entry(entry.path(), &place, is_whole, descent), matters) {
                self.report(&place, &error);
            }
        }
        if let Some(files) = descent.ignore_files.as_mut().filter(|_| !is_whole) {
            files.leave();
        }
    }

    fn is_left_out(&mut self, real: &Path, place: &Place, descent: &Descent) -> bool {
        let is_directory = real.is_dir();
        if self
            .options
            .excludes
            .is_some_and(|excludes| excludes.matches(place.below_input(), &place.shown, is_directory))
        {
            self.harvest.excluded += 1;
        } else if descent.ignore_files.as_ref().is_some_and(|files| files.matches(real, is_directory)) {
            self.harvest.ignored += 1;
        } else {
            return false;
        }
        true
    }

    fn entry(&mut self, path: PathBuf, place: &Place, is_whole: bool, descent: &mut Descent) -> io::Result<()> {
        let metadata = fs::metadata(&path)?;
        if metadata.is_dir() {
            self.directory(&path, place, is_whole, descent);
        } else if metadata.is_file() {
            self.count(place, Some(metadata.len()));
            match place.interest {
                Interest::None => {}
                Interest::Log => self.logs.push((path, place.clone(), metadata)),
                _ => self.file(&path, place, &metadata)?,
            }
        }
        Ok(())
    }
}

fn is_link(entry: &fs::DirEntry) -> bool {
    entry.file_type().is_ok_and(|kind| kind.is_symlink())
}

/// The links in a copy of a node's /etc point into this machine.
fn leads_astray(link: &fs::DirEntry, place: &Place) -> bool {
    fs::read_link(link.path()).is_ok_and(|target| {
        target.is_absolute() && select::has_directory(&place.inner, "etc")
            || ["/proc", "/sys", "/dev"].iter().any(|root| target.starts_with(root))
    })
}
