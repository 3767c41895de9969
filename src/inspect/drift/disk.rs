//! This file compares one file on the disk with what the config wants there: its type, its mode and its bytes. The
//! daemon does that in `checkFileContentsAndMode`. Unlike the daemon, it must allow for what copying a file off the
//! node does to it.

use super::DriftCheck;
use crate::content::resource::as_text;
use crate::content::secrets::mark_as_input;
use crate::input::node_tree::{NodeTreeItem, PathLookup, TreeExtent};
use crate::inspect::extract;
use crate::model::caveat::{CaveatReason, DriftObstacle};
use crate::model::ignition::DEFAULT_FILE_MODE;
use crate::model::tree::JsonTree;

/// The bytes that the config wants in a file, or the reason why the config does not give them.
pub type WantedBytes = Result<Vec<u8>, DriftObstacle>;

/// A value that differs: what the config wants, and what was found on the disk.
pub struct ValueMismatch<T> {
    wanted: T,
    found: T,
}

/// How what is at one path differs from the config.
pub enum FileDifference {
    Missing,
    /// Something other than a regular file is there. The text describes it.
    WrongType(String),
    /// A regular file is there, and its mode or its bytes or both differ.
    File {
        modes: Option<ValueMismatch<u32>>,
        bytes: Option<ValueMismatch<Vec<u8>>>,
    },
}

impl FileDifference {
    /// Expresses the difference as two Ignition entries that hold only what differs. `encode` turns bytes into the
    /// entry's `contents`.
    pub fn to_spec_entries(&self, encode: impl Fn(&[u8]) -> JsonTree) -> SpecEntryPair {
        match self {
            Self::Missing => SpecEntryPair { wanted: Some(JsonTree::empty_map()), found: None },
            Self::WrongType(found) => SpecEntryPair::from_types("a regular file", found),
            Self::File { modes, bytes } => {
                let mut wanted = Vec::new();
                let mut found = Vec::new();
                if let Some(modes) = modes {
                    wanted.push(("mode", format!("0{:03o}", modes.wanted).into()));
                    found.push(("mode", format!("0{:03o}", modes.found).into()));
                }
                if let Some(bytes) = bytes {
                    wanted.push(("contents", encode(&bytes.wanted)));
                    found.push(("contents", encode(&bytes.found)));
                }
                SpecEntryPair { wanted: Some(JsonTree::map(wanted)), found: Some(JsonTree::map(found)) }
            }
        }
    }
}

/// One file, unit or drop-in as an Ignition entry for each side. Both are `None` if nothing differs, and `found` alone
/// is `None` if the thing is missing from the disk.
#[derive(Default)]
pub struct SpecEntryPair {
    pub wanted: Option<JsonTree>,
    pub found: Option<JsonTree>,
}

impl SpecEntryPair {
    /// A pair that says only that the wrong type of thing is at a path.
    pub fn from_types(wanted: &str, found: &str) -> Self {
        Self {
            wanted: Some(JsonTree::map([("type", wanted.into())])),
            found: Some(JsonTree::map([("type", found.into())])),
        }
    }

    /// Sets `key` on each side that has an entry.
    pub fn set(&mut self, key: &str, value: &str) {
        for entry in self.wanted.iter_mut().chain(&mut self.found) {
            entry.set(key, value);
        }
    }

    /// Sets `key` to another value on each side, and makes an entry for a side that has none.
    pub fn set_differing(&mut self, key: &str, wanted: JsonTree, found: JsonTree) {
        self.wanted.get_or_insert_with(JsonTree::empty_map).set(key, wanted);
        self.found.get_or_insert_with(JsonTree::empty_map).set(key, found);
    }
}

/// The differing entries of one Ignition list, for each side.
#[derive(Default)]
pub struct SpecEntries {
    pub wanted: Vec<JsonTree>,
    pub found: Vec<JsonTree>,
}

impl SpecEntries {
    pub fn push(&mut self, pair: SpecEntryPair) {
        self.wanted.extend(pair.wanted);
        self.found.extend(pair.found);
    }

    pub fn is_empty(&self) -> bool {
        self.wanted.is_empty() && self.found.is_empty()
    }
}

/// What the node's file system shows at one path.
pub enum PathState {
    /// `real_path` is where the item is once links among its parent directories have been followed.
    Present {
        real_path: String,
        item: NodeTreeItem,
    },
    Missing,
    /// The inputs cannot tell. The reason has been recorded.
    Unknown,
}

/// Says what type of thing `item` is, as in "a directory".
pub fn describe_item(item: &NodeTreeItem) -> String {
    match item {
        NodeTreeItem::File { .. } => "a regular file".to_owned(),
        NodeTreeItem::Directory => "a directory".to_owned(),
        NodeTreeItem::Link(target) => format!("a link to {}", mark_as_input(target)),
        NodeTreeItem::Other => "a device, pipe or socket".to_owned(),
    }
}

impl DriftCheck<'_> {
    /// Records why `path` could not be checked. Returns `None`, so that a caller can pass that on as "no difference".
    pub(super) fn mark_unchecked<T>(&mut self, path: &str, obstacle: DriftObstacle) -> Option<T> {
        self.unchecked.push(CaveatReason::FileUnchecked { path: path.to_owned(), obstacle });
        None
    }

    /// Finds out what is at `path`, and records the reason if the tree cannot tell.
    pub(super) fn look_up(&mut self, path: &str) -> PathState {
        let is_sosreport = self.tree.extent == TreeExtent::Sosreport;
        let obstacle = match self.tree.find(path) {
            PathLookup::Found(_, NodeTreeItem::Link(target)) if is_sosreport && target.contains("sos_strings/") => {
                DriftObstacle::TruncatedBySos
            }
            PathLookup::Found(real_path, item) => return PathState::Present { real_path, item },
            PathLookup::Missing => return PathState::Missing,
            PathLookup::NotCollected if is_sosreport => DriftObstacle::NotCollectedBySos,
            PathLookup::NotCollected => DriftObstacle::DirectoryNotCopied,
            PathLookup::Unreadable(error) => DriftObstacle::Unreadable(error.to_string()),
        };
        self.mark_unchecked::<()>(path, obstacle);
        PathState::Unknown
    }

    /// Compares the file at `path` with the config's `mode` and `bytes`. Returns `None` if they are equal as far as
    /// can be told, and records whatever cannot be told.
    pub(super) fn compare_file(&mut self, path: &str, mode: Option<i64>, bytes: WantedBytes) -> Option<FileDifference> {
        let (real_path, found_mode) = match self.look_up(path) {
            PathState::Present { real_path, item: NodeTreeItem::File { mode, .. } } => (real_path, mode),
            PathState::Present { item, .. } => return Some(FileDifference::WrongType(describe_item(&item))),
            PathState::Missing => {
                return match bytes {
                    // `extract` writes no file whose content the config does not give.
                    Err(obstacle) if self.is_likely_extracted() => self.mark_unchecked(path, obstacle),
                    _ => Some(FileDifference::Missing),
                };
            }
            PathState::Unknown => return None,
        };
        let unchecked = self.unchecked.len();
        let on_disk = self.tree.read(&real_path);
        // `extract` chooses the mode by what it writes, which for a redacted file is known only from the disk.
        let written = bytes.as_deref().ok().or(on_disk.as_deref().ok()).unwrap_or_default();
        let extracted_mode = extract::extracted_file_mode(path, mode, written);
        let bytes = match (bytes, on_disk) {
            (Err(obstacle), _) => self.mark_unchecked(path, obstacle),
            (_, Err(error)) => self.mark_unchecked(path, DriftObstacle::Unreadable(error.to_string())),
            (Ok(wanted), Ok(found)) => self.compare_bytes(path, wanted, found),
        };
        let is_fully_compared = self.unchecked.len() == unchecked;
        if is_fully_compared {
            self.drift.compared_count += 1;
        }
        // When sos scrubs a file it writes it anew, with another mode.
        let may_be_scrubbed = self.tree.extent == TreeExtent::Sosreport && !is_fully_compared;
        let modes = if may_be_scrubbed { None } else { self.compare_mode(path, mode, found_mode, extracted_mode) };
        (modes.is_some() || bytes.is_some()).then_some(FileDifference::File { modes, bytes })
    }

    /// Compares a file's mode with the config's. `extracted_mode` is the mode that `mclens extract` would give it.
    fn compare_mode(
        &mut self,
        path: &str,
        config_mode: Option<i64>,
        found: Option<u32>,
        extracted_mode: u32,
    ) -> Option<ValueMismatch<u32>> {
        let wanted = config_mode.and_then(|mode| u32::try_from(mode).ok()).unwrap_or(DEFAULT_FILE_MODE) & 0o7777;
        let Some(found) = found else {
            return self.mark_unchecked(path, DriftObstacle::ModeUnknown);
        };
        if found == wanted {
            return None;
        }
        // Unpacking applies the umask.
        if self.tree.extent == TreeExtent::Sosreport && !self.tree.is_archive() {
            return self.mark_unchecked(path, DriftObstacle::ModeMayBeFromUnpacking);
        }
        if found == extracted_mode && self.is_likely_extracted() {
            self.drift.notes.push("Some files have the stricter mode that `mclens extract` gives them.".to_owned());
            return None;
        }
        if found == extracted_mode && self.may_be_extracted {
            return self.mark_unchecked(path, DriftObstacle::ModeMayBeFromExtract);
        }
        Some(ValueMismatch { wanted, found })
    }

    /// Compares a file's bytes with the config's, leaving out what sos has emptied or scrubbed.
    fn compare_bytes(&mut self, path: &str, wanted: Vec<u8>, mut found: Vec<u8>) -> Option<ValueMismatch<Vec<u8>>> {
        if self.tree.extent == TreeExtent::Sosreport && wanted != found {
            if found.is_empty() {
                return self.mark_unchecked(path, DriftObstacle::EmptyInSosreport);
            }
            let texts = as_text(&wanted).zip(as_text(&found));
            if let Some(restored) = texts.and_then(|(wanted, found)| restore_scrubbed_lines(wanted, found)) {
                self.mark_unchecked::<()>(path, DriftObstacle::ScrubbedBySos);
                found = restored.into_bytes();
            }
        }
        (wanted != found).then_some(ValueMismatch { wanted, found })
    }
}

/// Returns `found` with each line that sos has scrubbed taken from `wanted`, so that only the other lines can differ.
/// Where the lines cannot be paired up, the result is all of `wanted`. Returns `None` if nothing is scrubbed.
fn restore_scrubbed_lines(wanted: &str, found: &str) -> Option<String> {
    const STARS: &str = "***";
    // sos replaces a PEM block of any number of lines with this one.
    if found.contains("-----SCRUBBED") {
        return Some(wanted.to_owned());
    }
    let is_scrubbed = |line: &str| line.contains(STARS) && !wanted.contains(line);
    if !found.lines().any(is_scrubbed) {
        return None;
    }
    let mut unpaired = wanted.split_inclusive('\n');
    let mut restored = String::new();
    for line in found.split_inclusive('\n') {
        let mut ahead = unpaired.clone();
        if is_scrubbed(line.trim_end()) {
            let kept_start = line.split(STARS).next().unwrap_or_default().trim_end();
            // A scrubbed line that begins like none of the config's lines may still be one of them.
            let Some(original) = ahead.find(|candidate| candidate.starts_with(kept_start)) else {
                return Some(wanted.to_owned());
            };
            restored += original;
            unpaired = ahead;
        } else {
            restored += line;
            // A blank line could pair with any other, so it does not move the position in `wanted`.
            if !line.trim().is_empty() && ahead.any(|candidate| candidate == line) {
                unpaired = ahead;
            }
        }
    }
    Some(restored)
}
