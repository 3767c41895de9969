//! An archive of a node's files: the headers of all its entries, and the contents of those that a config may set.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::item::Item;
use crate::input::archive::{self, Container, Entry, EntryKind};
use crate::model::limits;
use crate::model::paths;

/// What is kept on the first pass, before the config is known.
const LIKELY_PLACES: [&str; 9] = [
    "/etc/",
    "/usr/local/",
    "/var/usrlocal/",
    "/.ssh/",
    "/var/lib/kubelet/config.json",
    "/hostname",
    "/sos_commands/rpmostree/",
    "/sos_commands/systemd/systemctl_list-unit-files",
    "/machine-config-daemon/currentconfig",
];
const LARGEST_LIKELY_FILE: usize = 16 << 20;
const MOST_LIKELY_BYTES: usize = 96 << 20;

#[derive(Default)]
pub struct Archived {
    /// `None` for a pipe, which can be read only once.
    path: Option<PathBuf>,
    items: BTreeMap<String, Item>,
    contents: HashMap<String, Vec<u8>>,
    /// For each hard link, the entry that has its content.
    twins: HashMap<String, String>,
}

fn key(path: &str) -> String {
    paths::clean(path).trim_end_matches('/').to_owned()
}

fn each_entry(reader: &mut dyn Read, is_inflated: bool, visit: &mut archive::Visit<'_>) -> io::Result<()> {
    let mut head = Vec::new();
    reader.take(512).read_to_end(&mut head)?;
    let whole = &mut head.as_slice().chain(reader);
    match archive::sniff(&head) {
        Some(Container::Archive(kind)) => archive::each_entry(kind, whole, visit),
        Some(Container::Compressed(codec)) if !is_inflated => {
            each_entry(&mut archive::decompress(codec, whole), true, visit)
        }
        _ => Err(io::Error::other("not a directory, nor a tar or zip archive of a node's files")),
    }
}

impl Archived {
    pub fn open(path: &Path) -> io::Result<Self> {
        let (mut archived, mut room) = (Self::default(), MOST_LIKELY_BYTES);
        let mut reader: Box<dyn Read> = if path.as_os_str() == "-" {
            Box::new(io::stdin().lock())
        } else {
            archived.path = path.is_file().then(|| path.to_owned());
            Box::new(fs::File::open(path)?)
        };
        let is_pipe = archived.path.is_none();
        each_entry(&mut reader, false, &mut |entry, content| {
            let path = key(&entry.path);
            archived.contents.remove(&path);
            let is_config = path.ends_with("/currentconfig");
            if entry.kind == EntryKind::File && (is_pipe || LIKELY_PLACES.iter().any(|place| path.contains(place))) {
                let most = if is_config { limits::DECODED_BYTES } else { LARGEST_LIKELY_FILE.min(room) };
                let mut bytes = Vec::new();
                if limits::read_within(content, &mut bytes, most)? && (room > 0 || bytes.is_empty()) {
                    room = room.saturating_sub(bytes.len());
                    archived.contents.insert(path.clone(), bytes);
                }
            }
            archived.add(path, entry);
            Ok(())
        })?;
        Ok(archived)
    }

    fn add(&mut self, path: String, entry: &Entry) {
        let file = Item::File { mode: entry.mode.map(|mode| mode & 0o7777), owner: None };
        self.twins.remove(&path);
        let item = match &entry.kind {
            EntryKind::File => file,
            EntryKind::HardLink(other) => {
                self.twins.insert(path.clone(), key(other));
                file
            }
            EntryKind::Directory => Item::Directory,
            EntryKind::Symlink(target) => Item::Link(target.clone()),
            EntryKind::Other => Item::Other,
        };
        self.items.insert(path, item);
    }

    /// An archive need not list its directories.
    pub fn item(&self, path: &str) -> Option<Item> {
        let start = format!("{path}/");
        let has_entries =
            || self.items.range(start.clone()..).next().is_some_and(|(other, _)| other.starts_with(&start));
        self.items.get(path).cloned().or_else(|| has_entries().then_some(Item::Directory))
    }

    pub fn list(&self, path: &str) -> Vec<String> {
        let start = format!("{path}/");
        let below = self.items.range(start.clone()..).map_while(|(other, _)| other.strip_prefix(&start));
        let mut names: Vec<&str> = below.filter_map(|rest| rest.split('/').next()).collect();
        names.sort_unstable();
        names.dedup();
        names.into_iter().map(str::to_owned).collect()
    }

    fn holder<'a>(&'a self, path: &'a str) -> &'a str {
        self.twins.get(path).map_or(path, String::as_str)
    }

    pub fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let bytes = self.contents.get(self.holder(path)).cloned();
        bytes.ok_or_else(|| io::Error::other("it is too large to keep; unpack the archive"))
    }

    pub fn fetch(&mut self, paths: &[String]) -> io::Result<()> {
        let holders = paths.iter().map(|path| self.holder(path));
        let wanted: HashSet<String> =
            holders.filter(|path| !self.contents.contains_key(*path)).map(str::to_owned).collect();
        let (Some(path), false) = (&self.path, wanted.is_empty()) else { return Ok(()) };
        let mut room = limits::DECODED_BYTES;
        each_entry(&mut fs::File::open(path)?, false, &mut |entry, content| {
            let (path, mut bytes) = (key(&entry.path), Vec::new());
            if entry.kind == EntryKind::File
                && wanted.contains(&path)
                && limits::read_within(content, &mut bytes, room)?
            {
                room -= bytes.len();
                self.contents.insert(path, bytes);
            }
            Ok(())
        })
    }
}
