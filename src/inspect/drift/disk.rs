//! One file on the disk against what the config wants there: its type, its mode, then its bytes.

use super::{Inspection, Remark};
use crate::content::payload::as_text;
use crate::content::secrets::quoted;
use crate::input::node_tree::{Extent, Item, Lookup};
use crate::inspect::extract;
use crate::model::tree::Tree;

const DEFAULT_MODE: u32 = 0o644;

/// Each pair is what the config wants and what the disk has.
pub enum Difference {
    Missing,
    /// Something else than a regular file is there.
    Type(String),
    File {
        modes: Option<[u32; 2]>,
        bytes: Option<[Vec<u8>; 2]>,
    },
}

impl Difference {
    /// The two sides as entries of a config, with nothing in them that is equal.
    pub fn entries(&self, contents: impl Fn(&[u8]) -> Tree) -> [Option<Tree>; 2] {
        match self {
            Self::Missing => [Some(Tree::empty_map()), None],
            Self::Type(found) => ["a regular file", found].map(|kind| Some(Tree::map([("type", kind.into())]))),
            Self::File { modes, bytes } => [0, 1].map(|side| {
                let mode = modes.map(|modes| ("mode", format!("0{:03o}", modes[side]).into()));
                let bytes = bytes.as_ref().map(|bytes| ("contents", contents(&bytes[side])));
                Some(Tree::map(mode.into_iter().chain(bytes)))
            }),
        }
    }
}

pub fn describe(item: &Item) -> String {
    match item {
        Item::File { .. } => "a regular file".to_owned(),
        Item::Directory => "a directory".to_owned(),
        Item::Link(target) => format!("a link to {}", quoted(target)),
        Item::Other => "a device, pipe or socket".to_owned(),
    }
}

impl Inspection<'_> {
    pub(super) fn give_up<T>(&mut self, path: &str, reason: impl Into<String>) -> Option<T> {
        self.drift.unchecked.push(Remark::new(path, reason));
        None
    }

    /// What is at `path`, or `Ok(None)` if it is missing. `Err` if the tree cannot tell, which is then on record.
    pub(super) fn look(&mut self, path: &str) -> Result<Option<(String, Item)>, ()> {
        let is_sosreport = self.tree.extent == Extent::Sosreport;
        let reason = match self.tree.find(path) {
            Lookup::Found(_, Item::Link(target)) if is_sosreport && target.contains("sos_strings/") => {
                "sos kept only its end".to_owned()
            }
            Lookup::Found(real, item) => return Ok(Some((real, item))),
            Lookup::Missing => return Ok(None),
            Lookup::NotCollected if is_sosreport => "sos did not collect it".to_owned(),
            Lookup::NotCollected => "its directory is not in this copy".to_owned(),
            Lookup::Unreadable(error) => format!("cannot be read: {error}"),
        };
        self.give_up(path, reason).ok_or(())
    }

    /// `None` if they are equal, as far as can be told. `bytes` has the reason where the config does not give them.
    pub(super) fn compare(
        &mut self,
        path: &str,
        mode: Option<i64>,
        bytes: Result<Vec<u8>, String>,
    ) -> Option<Difference> {
        let (real, found_mode) = match self.look(path).ok()? {
            None if bytes.is_err() && self.may_be_extracted && !self.has_current_config => {
                return self.give_up(path, bytes.err()?);
            }
            None => return Some(Difference::Missing),
            Some((real, Item::File { mode, .. })) => (real, mode),
            Some((_, item)) => return Some(Difference::Type(describe(&item))),
        };
        let unchecked = self.drift.unchecked.len();
        let extracted_mode = extract::written_mode(path, mode, bytes.as_deref().unwrap_or_default());
        let bytes = match (bytes, self.tree.read(&real)) {
            (Err(reason), _) => self.give_up(path, reason),
            (_, Err(error)) => self.give_up(path, format!("cannot be read: {error}")),
            (Ok(wanted), Ok(found)) => self.differing_bytes(path, wanted, found),
        };
        let is_whole = self.drift.unchecked.len() == unchecked;
        self.drift.compared += usize::from(is_whole);
        let wanted_mode = mode.and_then(|mode| u32::try_from(mode).ok()).unwrap_or(DEFAULT_MODE) & 0o7777;
        let modes = match found_mode {
            Some(found) if found == wanted_mode => None,
            // Scrubbing writes a file anew, and unpacking applies the umask.
            _ if self.tree.extent == Extent::Sosreport && !is_whole => None,
            Some(_) if self.tree.extent == Extent::Sosreport && !self.tree.is_archive() => {
                self.give_up(path, "its mode differs, but unpacking may have done that; pass the sosreport's archive")
            }
            Some(found) if found == extracted_mode && self.may_be_extracted && self.has_current_config => {
                self.give_up(path, "its mode differs, but is the one that `mclens extract` gives it")
            }
            Some(found) if found == extracted_mode && self.may_be_extracted => {
                self.drift.notes.push("Some files have the stricter mode that `mclens extract` gives them.".to_owned());
                None
            }
            Some(found) => Some([wanted_mode, found]),
            None => self.give_up(path, "its mode is not known; a tar archive would tell"),
        };
        (modes.is_some() || bytes.is_some()).then_some(Difference::File { modes, bytes })
    }

    fn differing_bytes(&mut self, path: &str, wanted: Vec<u8>, mut found: Vec<u8>) -> Option<[Vec<u8>; 2]> {
        if self.tree.extent == Extent::Sosreport && wanted != found {
            if found.is_empty() {
                return self.give_up(path, "sos stores a file that it cannot read as empty");
            }
            if let Some(restored) =
                as_text(&wanted).zip(as_text(&found)).and_then(|(wanted, found)| unscrubbed(wanted, found))
            {
                self.give_up::<()>(path, "sos has scrubbed some of it");
                found = restored.into_bytes();
            }
        }
        (wanted != found).then_some([wanted, found])
    }
}

/// `found` with each line that sos has scrubbed taken from `wanted`, so that only the others can differ.
/// `None` if nothing is scrubbed.
fn unscrubbed(wanted: &str, found: &str) -> Option<String> {
    const STARS: &str = "***";
    let is_scrubbed = |line: &str| line.contains(STARS) && !wanted.contains(line);
    // A block of any number of lines has become one.
    if found.contains("-----SCRUBBED") {
        return Some(wanted.to_owned());
    }
    found.lines().find(|line| is_scrubbed(line))?;
    let (mut rest, mut restored) = (wanted.split_inclusive('\n'), String::new());
    for line in found.split_inclusive('\n') {
        let start = line.split_once(STARS).filter(|_| is_scrubbed(line.trim_end())).map(|(start, _)| start.trim_end());
        let mut ahead = rest.clone();
        let original = ahead.find(|own| start.map_or(*own == line, |start| own.starts_with(start)));
        if original.is_some() && !line.trim().is_empty() {
            rest = ahead;
        }
        // A scrubbed line that is like none of the config's may still be one of them.
        match (original, start) {
            (None, Some(_)) => return Some(wanted.to_owned()),
            _ => restored += original.unwrap_or(line),
        }
    }
    Some(restored)
}
