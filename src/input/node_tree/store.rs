//! Gives one interface to a node's files, whether they are in a directory on this machine or in an archive.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::archived::NodeArchive;
use super::item::NodeTreeItem;
use crate::input::problem;
use crate::model::limits::{self, InputLimit};

/// Where a node's files are kept. Its methods take paths whose links the caller has already resolved.
pub enum NodeFileStore {
    Directory(PathBuf),
    Archive(NodeArchive),
}

impl NodeFileStore {
    pub fn open(path: &Path) -> io::Result<Self> {
        if path.as_os_str() != "-" && fs::metadata(path)?.is_dir() {
            fs::read_dir(path)?;
            Ok(Self::Directory(path.to_owned()))
        } else {
            NodeArchive::open(path).map(Self::Archive)
        }
    }

    /// Returns what is at `path`, without following a link there.
    pub fn item(&self, path: &str) -> io::Result<Option<NodeTreeItem>> {
        let root = match self {
            Self::Archive(archive) => return Ok(archive.item(path)),
            Self::Directory(_) if path.is_empty() => return Ok(Some(NodeTreeItem::Directory)),
            Self::Directory(root) => root,
        };
        let path = path_on_disk(root, path);
        Ok(Some(match fs::symlink_metadata(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(error) => return Err(error),
            Ok(found) if found.is_symlink() => NodeTreeItem::Link(fs::read_link(&path)?.to_string_lossy().into_owned()),
            Ok(found) if found.is_dir() => NodeTreeItem::Directory,
            Ok(found) if found.is_file() => file(&found),
            Ok(_) => NodeTreeItem::Other,
        }))
    }

    pub fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        match self {
            Self::Archive(archive) => archive.read(path),
            Self::Directory(root) => read_file(&mut fs::File::open(path_on_disk(root, path))?),
        }
    }

    /// Returns the names in a directory in order, or none if it cannot be read.
    pub fn list(&self, path: &str) -> Vec<String> {
        match self {
            Self::Archive(archive) => archive.list(path),
            Self::Directory(root) => {
                let entries = fs::read_dir(path_on_disk(root, path)).into_iter().flatten().flatten();
                let mut names: Vec<String> =
                    entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
                names.sort();
                names
            }
        }
    }
}

fn path_on_disk(root: &Path, path: &str) -> PathBuf {
    root.join(path.trim_start_matches('/'))
}

fn read_file(reader: &mut dyn io::Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let fits = limits::read_within_limit(reader, &mut bytes, limits::DECODED_BYTES)?;
    if fits { Ok(bytes) } else { Err(problem::limit_error(InputLimit::DecodedBytes)) }
}

#[cfg(unix)]
fn file(metadata: &fs::Metadata) -> NodeTreeItem {
    use std::os::unix::fs::MetadataExt;
    NodeTreeItem::File { mode: Some(metadata.mode() & 0o7777), owner: Some((metadata.uid(), metadata.gid())) }
}

#[cfg(not(unix))]
fn file(_: &fs::Metadata) -> NodeTreeItem {
    NodeTreeItem::File { mode: None, owner: None }
}
