//! The links in an archive. A stream cannot go back to a link's target, so the archive is read a second time.

use std::collections::{HashMap, HashSet};
use std::io::{self, Read};
use std::path::Path;
use std::{fs, mem};

use super::Walker;
use crate::input::archive::{Entry, EntryKind};
use crate::input::place::Place;
use crate::input::problem::{self, Problem, ProblemKind};
use crate::input::select::Interest;
use crate::model::limits::{self, Limit};
use crate::model::paths;

const MOST_HOPS: usize = 40;

/// An entry's address: its archive, and its clean path in there.
type Key = String;

fn key(archive: &Place, path: &str) -> Key {
    format!("{}!{}", archive.shown, paths::clean(path))
}

#[derive(Default)]
pub struct Links {
    /// Every link, by its own key.
    targets: HashMap<Key, Key>,
    /// Those that may stand for something that we read.
    wanted: Vec<(Place, Key)>,
    /// During the second pass, the links to each target.
    sought: HashMap<Key, Vec<Place>>,
    found: HashSet<Key>,
}

impl Links {
    pub fn is_second_pass(&self) -> bool {
        !self.sought.is_empty()
    }

    pub fn note(&mut self, archive: &Place, entry: &Entry, place: &Place) {
        let target = match &entry.kind {
            EntryKind::Symlink(target) if !target.starts_with('/') => {
                format!("{}/{target}", paths::parent(&entry.path))
            }
            EntryKind::Symlink(target) | EntryKind::HardLink(target) => target.clone(),
            _ => return,
        };
        let own = key(archive, &entry.path);
        self.targets.insert(own.clone(), key(archive, &target));
        let as_directory = place.child("/", "a.yaml");
        let may_hold_ours = place.interest != Interest::None
            && (as_directory.is_in_dump() || as_directory.interest == Interest::Manifest);
        if place.link_matters() || may_hold_ours && place.interest != Interest::Unlikely {
            self.wanted.push((place.clone(), own));
        }
    }

    fn resolve(&self, mut key: Key) -> Key {
        for _ in 0..MOST_HOPS {
            let hop = splits(&key).find_map(|(link, rest)| Some(format!("{}{rest}", self.targets.get(link)?)));
            let Some(next) = hop else { break };
            key = next;
        }
        key
    }

    /// Where the links put the file at `key`, be they to it or to a directory above it.
    fn places_of(&mut self, key: &str) -> Vec<Place> {
        let mut places = Vec::new();
        for (target, rest) in splits(key) {
            for link in self.sought.get(target).into_iter().flatten() {
                self.found.insert(target.to_owned());
                places.push(rest.strip_prefix('/').map_or_else(|| link.clone(), |rest| link.child("/", rest)));
            }
        }
        places.retain(|place| place.interest != Interest::None);
        places
    }
}

/// `key` whole, and then each directory above it with the rest.
fn splits(key: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::once(key.len()).chain(key.rmatch_indices('/').map(|(at, _)| at)).map(|at| key.split_at(at))
}

impl Walker<'_> {
    /// After the archive at `place` has been read. `path` is where it can be opened again.
    pub(super) fn follow_links(&mut self, place: &Place, path: Option<&Path>) {
        let wanted = mem::take(&mut self.links.wanted);
        for (link, own) in &wanted {
            let target = self.links.resolve(own.clone());
            self.links.sought.entry(target).or_default().push(link.clone());
        }
        // A zip archive has given each link as a file first.
        if !wanted.is_empty() {
            let is_link: HashSet<&str> = wanted.iter().map(|(link, _)| &*link.shown).collect();
            self.parse_waiting();
            self.harvest.files.retain(|file| !is_link.contains(&*file.place.shown));
        }
        let mut cause = "is a link, which cannot be followed in a pipe; pass the archive as a file";
        if let Some(path) = path.filter(|_| !wanted.is_empty()) {
            cause = "is a link to something that the archive does not hold";
            match fs::File::open(path) {
                Ok(mut file) => self.read_or_report(place, None, &mut file),
                Err(error) => self.report(place, &error),
            }
        }
        let Links { sought, found, .. } = mem::take(&mut self.links);
        for (_, links) in sought.into_iter().filter(|(target, _)| !found.contains(target)) {
            let problems = links.iter().map(|link| Problem::new(&link.shown, ProblemKind::Unreadable, cause));
            self.harvest.problems.extend(problems);
        }
    }

    /// Reads a file of the second pass under the name of each link to it. False if it is an archive that holds targets.
    pub(super) fn read_as_links(&mut self, archive: &Place, entry: &Entry, content: &mut dyn Read) -> io::Result<bool> {
        let own = key(archive, &entry.path);
        if entry.kind == EntryKind::Directory && self.links.sought.contains_key(&own) {
            self.links.found.insert(own);
            return Ok(true);
        }
        if entry.kind != EntryKind::File || self.links.targets.contains_key(&own) {
            return Ok(true);
        }
        match self.links.places_of(&own).as_slice() {
            [] => {
                let inside = format!("{}!/{}!", archive.shown, entry.relative_path());
                return Ok(!self.links.sought.keys().any(|target| target.starts_with(&inside)));
            }
            [place] => self.read_link(place, entry.size, content),
            places => {
                let mut bytes = Vec::new();
                if !limits::read_within(content, &mut bytes, limits::MANIFEST_BYTES)? {
                    return Err(problem::over(Limit::ManifestBytes));
                }
                places.iter().for_each(|place| self.read_link(place, entry.size, &mut bytes.as_slice()));
            }
        }
        Ok(true)
    }

    fn read_link(&mut self, place: &Place, size: Option<u64>, content: &mut dyn Read) {
        self.count(place, size);
        self.read_or_report(place, size, content);
    }
}
