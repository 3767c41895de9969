//! Follows the links in an archive. A stream cannot go back to a link's target, so the first pass only notes the links,
//! and a second pass reads each target under the names of its links.

use std::collections::{HashMap, HashSet};
use std::io::{self, Read};
use std::path::Path;
use std::{fs, mem};

use super::InputWalker;
use super::stream::EntryAction;
use crate::input::archive::{ArchiveEntry, ArchiveEntryKind};
use crate::input::place::FilePlace;
use crate::input::problem::{self, InputProblem, ProblemKind};
use crate::input::select::FileInterest;
use crate::model::limits::{self, InputLimit};
use crate::model::paths;

/// The longest chain of links that is followed, which is as many as Linux follows.
const MOST_HOPS: usize = 40;

pub const LINK_TO_FOLDER: &str = "is a link to a folder, where a file should be";

/// Identifies an entry among nested archives: the archive's path, `!`, and the entry's clean path in it.
type EntryKey = String;

fn entry_key(archive: &FilePlace, path: &str) -> EntryKey {
    format!("{}!{}", archive.display_path, paths::clean(path))
}

/// The links of one archive, and of the archives inside it.
#[derive(Default)]
pub struct ArchiveLinks {
    /// The target of every link.
    targets: HashMap<EntryKey, EntryKey>,
    /// The links that may stand for a file that mclens reads, each with its own key.
    wanted: Vec<(FilePlace, EntryKey)>,
    /// The places of the wanted links, by their final target. It is empty until the second pass.
    sought: HashMap<EntryKey, Vec<FilePlace>>,
    /// The targets that the second pass has met as files.
    found_files: HashSet<EntryKey>,
    /// The targets that the second pass has met as directories.
    found_directories: HashSet<EntryKey>,
}

impl ArchiveLinks {
    pub fn is_second_pass(&self) -> bool {
        !self.sought.is_empty()
    }

    /// Records `entry` if it is a link. `place` is the link's own place.
    pub fn note_link(&mut self, archive: &FilePlace, entry: &ArchiveEntry, place: &FilePlace) {
        let target = match &entry.kind {
            ArchiveEntryKind::Symlink(target) if !target.starts_with('/') => {
                format!("{}/{target}", paths::parent(&entry.path))
            }
            ArchiveEntryKind::Symlink(target) | ArchiveEntryKind::HardLink(target) => target.clone(),
            _ => return,
        };
        let own_key = entry_key(archive, &entry.path);
        self.targets.insert(own_key.clone(), entry_key(archive, &target));
        if place.must_report_if_broken_link() || place.may_be_manifest_directory() {
            self.wanted.push((place.clone(), own_key));
        }
    }

    /// Follows links, also those in the directories of a path, and returns the final target.
    fn resolve(&self, mut key: EntryKey) -> EntryKey {
        for _ in 0..MOST_HOPS {
            let hop = ancestor_splits(&key).find_map(|(link, rest)| Some(format!("{}{rest}", self.targets.get(link)?)));
            let Some(next) = hop else { break };
            key = next;
        }
        key
    }

    /// Returns the places at which links make the file at `key` appear, and marks their targets as found. A link may
    /// lead to the file itself or to a directory above it.
    fn claim_linked_places(&mut self, key: &str) -> Vec<FilePlace> {
        let mut places = Vec::new();
        for (target, rest) in ancestor_splits(key) {
            let Some(links) = self.sought.get(target) else { continue };
            if let Some(below_target) = rest.strip_prefix('/') {
                self.found_directories.insert(target.to_owned());
                let directory_links = links.iter().filter(|link| !link.is_named_like_file());
                places.extend(directory_links.map(|link| link.child("/", below_target)));
            } else {
                self.found_files.insert(target.to_owned());
                places.extend(links.iter().cloned());
            }
        }
        places.retain(|place| place.interest != FileInterest::Skip);
        places
    }
}

/// Splits `key` at its end and then at each slash, from the right. Each pair is a possible link and the rest.
fn ancestor_splits(key: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::once(key.len()).chain(key.rmatch_indices('/').map(|(at, _)| at)).map(|at| key.split_at(at))
}

impl InputWalker<'_> {
    /// Makes the second pass over the archive at `place`, if the first found links that matter. `path` is where the
    /// archive can be opened again, and is `None` for a pipe.
    pub(super) fn follow_links(&mut self, place: &FilePlace, path: Option<&Path>) {
        let wanted = mem::take(&mut self.links.wanted);
        for (link, own_key) in &wanted {
            let target = self.links.resolve(own_key.clone());
            if paths::is_below(own_key, &target) {
                let cause = "is a link to a folder that holds the link itself";
                self.loaded.problems.push(InputProblem::new(&link.display_path, ProblemKind::Unreadable, cause));
            } else {
                self.links.sought.entry(target).or_default().push(link.clone());
            }
        }
        // A zip archive has given each link as a file first.
        if !wanted.is_empty() {
            let link_paths: HashSet<&str> = wanted.iter().map(|(link, _)| &*link.display_path).collect();
            self.parse_batch();
            self.loaded.files.retain(|file| !link_paths.contains(&*file.place.display_path));
        }
        let mut cause = "is a link, which cannot be followed in a pipe; pass the archive as a file";
        if let Some(path) = path.filter(|_| self.links.is_second_pass()) {
            cause = "is a link to something that the archive does not hold";
            match fs::File::open(path) {
                Ok(mut file) => self.read_or_report(place, None, &mut file),
                Err(error) => self.report_error(place, &error),
            }
        }
        let ArchiveLinks { sought, found_files, found_directories, .. } = mem::take(&mut self.links);
        for (target, links) in sought.into_iter().filter(|(target, _)| !found_files.contains(target)) {
            let is_directory = found_directories.contains(&target);
            let cause = if is_directory { LINK_TO_FOLDER } else { cause };
            for link in links.iter().filter(|link| !is_directory || link.is_named_like_file()) {
                self.loaded.problems.push(InputProblem::new(&link.display_path, ProblemKind::Unreadable, cause));
            }
        }
    }

    /// Handles an entry in the second pass, by reading it under the name of each link that leads to it.
    pub(super) fn read_as_links(
        &mut self,
        archive: &FilePlace,
        entry: &ArchiveEntry,
        content: &mut dyn Read,
    ) -> io::Result<EntryAction> {
        let own_key = entry_key(archive, &entry.path);
        if entry.kind == ArchiveEntryKind::Directory && self.links.sought.contains_key(&own_key) {
            self.links.found_directories.insert(own_key);
            return Ok(EntryAction::Skip);
        }
        if entry.kind != ArchiveEntryKind::File || self.links.targets.contains_key(&own_key) {
            return Ok(EntryAction::Skip);
        }
        match self.links.claim_linked_places(&own_key).as_slice() {
            [] => {
                let inner_prefix = format!("{}!/{}!", archive.display_path, entry.relative_path());
                let is_archive_with_targets = self.links.sought.keys().any(|target| target.starts_with(&inner_prefix));
                if is_archive_with_targets {
                    return Ok(EntryAction::Read);
                }
            }
            [place] => self.read_link(place, entry.size, content),
            places => {
                let mut bytes = Vec::new();
                if !limits::read_within_limit(content, &mut bytes, limits::MANIFEST_BYTES)? {
                    return Err(problem::limit_error(InputLimit::ManifestBytes));
                }
                for place in places {
                    self.read_link(place, entry.size, &mut bytes.as_slice());
                }
            }
        }
        Ok(EntryAction::Skip)
    }

    fn read_link(&mut self, place: &FilePlace, size: Option<u64>, content: &mut dyn Read) {
        self.count_file(place, size);
        self.read_or_report(place, size, content);
    }
}
