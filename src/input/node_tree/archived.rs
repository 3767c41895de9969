//! Keeps an archive of a node's files in memory: the headers of all entries, and the contents of those that a config
//! may set.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::item::NodeTreeItem;
use crate::input::archive::{self, ArchiveEntry, ArchiveEntryKind, ContainerFormat};
use crate::model::limits;
use crate::model::paths;

/// Parts of the paths whose contents are kept on the first pass, before the node's config is known.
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

/// The index of an archive, with the contents of some of its files.
#[derive(Default)]
pub struct NodeArchive {
    /// Where the archive can be read again. It is `None` for a pipe, which can be read only once.
    path: Option<PathBuf>,
    items: BTreeMap<String, NodeTreeItem>,
    contents: HashMap<String, Vec<u8>>,
    /// For each hard link, the entry that has its content.
    hard_links: HashMap<String, String>,
}

fn normalise_path(path: &str) -> String {
    paths::clean(path).trim_end_matches('/').to_owned()
}

/// Gives `visit` each entry of a tar or zip archive, which may be compressed once.
fn visit_entries(reader: &mut dyn Read, visit: &mut archive::EntryVisitor<'_>) -> io::Result<()> {
    let (mut container, mut stream) = sniff_stream(Box::new(reader))?;
    if let Some(ContainerFormat::Compressed(codec)) = container {
        (container, stream) = sniff_stream(archive::decompress(codec, stream))?;
    }
    match container {
        Some(ContainerFormat::Archive(kind)) => archive::visit_entries(kind, &mut stream, visit),
        _ => Err(io::Error::other("not a directory, nor a tar or zip archive of a node's files")),
    }
}

/// Returns the format of a stream, and the stream again from its start.
fn sniff_stream<'a>(mut reader: Box<dyn Read + 'a>) -> io::Result<(Option<ContainerFormat>, Box<dyn Read + 'a>)> {
    let mut head = Vec::new();
    reader.by_ref().take(512).read_to_end(&mut head)?;
    Ok((archive::sniff(&head), Box::new(io::Cursor::new(head).chain(reader))))
}

impl NodeArchive {
    pub fn open(path: &Path) -> io::Result<Self> {
        let mut archived = Self::default();
        let mut room = MOST_LIKELY_BYTES;
        let mut reader: Box<dyn Read> = if path.as_os_str() == "-" {
            Box::new(io::stdin().lock())
        } else {
            archived.path = path.is_file().then(|| path.to_owned());
            Box::new(fs::File::open(path)?)
        };
        let is_pipe = archived.path.is_none();
        visit_entries(&mut reader, &mut |entry, content| {
            let path = normalise_path(&entry.path);
            archived.contents.remove(&path);
            let is_config = path.ends_with("/currentconfig");
            let is_likely_needed = is_pipe || LIKELY_PLACES.iter().any(|place| path.contains(place));
            if entry.kind == ArchiveEntryKind::File && is_likely_needed {
                let most_bytes = if is_config { limits::DECODED_BYTES } else { LARGEST_LIKELY_FILE.min(room) };
                let mut bytes = Vec::new();
                let is_within_limit = limits::read_within_limit(content, &mut bytes, most_bytes)?;
                let has_room = room > 0 || bytes.is_empty();
                if is_within_limit && has_room {
                    room = room.saturating_sub(bytes.len());
                    archived.contents.insert(path.clone(), bytes);
                }
            }
            archived.add(path, entry);
            Ok(())
        })?;
        Ok(archived)
    }

    fn add(&mut self, path: String, entry: &ArchiveEntry) {
        let file = NodeTreeItem::File { mode: entry.mode.map(|mode| mode & 0o7777), owner: None };
        self.hard_links.remove(&path);
        let item = match &entry.kind {
            ArchiveEntryKind::File => file,
            ArchiveEntryKind::HardLink(other) => {
                self.hard_links.insert(path.clone(), normalise_path(other));
                file
            }
            ArchiveEntryKind::Directory => NodeTreeItem::Directory,
            ArchiveEntryKind::Symlink(target) => NodeTreeItem::Link(target.clone()),
            ArchiveEntryKind::Other => NodeTreeItem::Other,
        };
        self.items.insert(path, item);
    }

    /// Returns what is at `path`. An archive need not list its directories, so any path with entries below it is one.
    pub fn item(&self, path: &str) -> Option<NodeTreeItem> {
        let start = format!("{path}/");
        let has_entries =
            || self.items.range(start.clone()..).next().is_some_and(|(other, _)| other.starts_with(&start));
        self.items.get(path).cloned().or_else(|| has_entries().then_some(NodeTreeItem::Directory))
    }

    pub fn list(&self, path: &str) -> Vec<String> {
        let start = format!("{path}/");
        let below = self.items.range(start.clone()..).map_while(|(other, _)| other.strip_prefix(&start));
        let mut names: Vec<&str> = below.filter_map(|rest| rest.split('/').next()).collect();
        names.sort_unstable();
        names.dedup();
        names.into_iter().map(str::to_owned).collect()
    }

    /// Returns the path of the entry that has the file's content, which differs for a hard link.
    fn content_path<'a>(&'a self, path: &'a str) -> &'a str {
        self.hard_links.get(path).map_or(path, String::as_str)
    }

    pub fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let bytes = self.contents.get(self.content_path(path)).cloned();
        bytes.ok_or_else(|| io::Error::other("it is too large to keep; unpack the archive"))
    }

    /// Reads the archive again for those of `paths` whose contents were not kept.
    pub fn fetch(&mut self, paths: &[String]) -> io::Result<()> {
        let holders = paths.iter().map(|path| self.content_path(path));
        let wanted: HashSet<String> =
            holders.filter(|path| !self.contents.contains_key(*path)).map(str::to_owned).collect();
        let Some(path) = &self.path else { return Ok(()) };
        if wanted.is_empty() {
            return Ok(());
        }
        let mut room = limits::DECODED_BYTES;
        visit_entries(&mut fs::File::open(path)?, &mut |entry, content| {
            let path = normalise_path(&entry.path);
            if entry.kind != ArchiveEntryKind::File || !wanted.contains(&path) {
                return Ok(());
            }
            let mut bytes = Vec::new();
            if limits::read_within_limit(content, &mut bytes, room)? {
                room -= bytes.len();
                self.contents.insert(path, bytes);
            }
            Ok(())
        })
    }
}
