//! A directory tree on this machine, with its links.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::Walker;
use crate::input::file::Place;
use crate::input::select::{self, Interest};

impl Walker<'_> {
    /// `visited` holds real paths, so that a link can lead neither round in a loop nor up and out of the input.
    pub(super) fn directory(&mut self, path: &Path, place: &Place, visited: &mut HashSet<PathBuf>) {
        let listing = fs::canonicalize(path).and_then(|real| {
            let entries = visited.insert(real).then(|| fs::read_dir(path)).transpose()?;
            entries.into_iter().flatten().collect::<io::Result<Vec<_>>>()
        });
        let mut entries = match listing {
            Ok(entries) => entries,
            Err(error) => return self.report(place, &error),
        };
        let is_link = |entry: &fs::DirEntry| entry.file_type().is_ok_and(|kind| kind.is_symlink());
        entries.sort_by_cached_key(|entry| (is_link(entry), entry.file_name()));
        for entry in entries {
            let name = entry.file_name().to_string_lossy().into_owned();
            let (path, place) = (entry.path(), place.child("/", &name));
            // The links in a copy of a node's /etc point into this machine.
            let leads_astray = || {
                fs::read_link(&path).is_ok_and(|target| {
                    target.is_absolute() && select::has_directory(&place.inner, "etc")
                        || ["/proc", "/sys", "/dev"].iter().any(|root| target.starts_with(root))
                })
            };
            if !select::is_entered(&name) || is_link(&entry) && leads_astray() {
                continue;
            }
            let outcome = fs::metadata(&path).and_then(|metadata| {
                if metadata.is_dir() {
                    self.directory(&path, &place, visited);
                } else if metadata.is_file() {
                    self.count(&place, Some(metadata.len()));
                    if place.interest != Interest::None {
                        self.read_or_report(&place, Some(metadata.len()), &mut fs::File::open(&path)?);
                    }
                }
                Ok(())
            });
            let matters = match place.interest {
                Interest::Expected | Interest::Manifest => true,
                Interest::Possible => {
                    !is_link(&entry) && !select::has_directory(&place.inner, "etc")
                        || select::has_manifest_extension(&name)
                }
                _ => false,
            };
            if let (Err(error), true) = (outcome, matters) {
                self.report(&place, &error);
            }
        }
    }
}
