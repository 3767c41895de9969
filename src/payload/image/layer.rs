//! This file applies one layer of an image to the one folder that mclens wants of it, as a container runtime would.

use std::io::{self, Cursor, Read};

use super::files::{FolderFiles, ImageFolder};
use crate::input::archive::{self, ArchiveEntry, ArchiveEntryKind, ArchiveFormat, ContainerFormat};
use crate::model::limits::{IMAGE_FOLDER_FILES, IMAGE_LAYER_BYTES, InputLimit};
use crate::model::paths;

/// A file named `.wh.NAME` removes `NAME` of the layers below.
const WHITEOUT_PREFIX: &str = ".wh.";
/// A file of this name removes all that the layers below have in its folder.
const OPAQUE_WHITEOUT: &str = ".wh..wh..opq";
/// The number of leading bytes that is enough to recognise a compression.
const HEAD_BYTES: u64 = 16;

/// What one layer does to a folder. Paths are relative to that folder.
pub struct LayerChanges {
    folder: ImageFolder,
    /// The files and subfolders of lower layers that are gone. The empty path stands for all of them.
    removed: Vec<String>,
    added: FolderFiles,
}

impl LayerChanges {
    /// Reads a layer, which is a tar archive that may be compressed.
    pub fn read(layer: &mut dyn Read, folder: ImageFolder) -> io::Result<Self> {
        let mut head = Vec::new();
        (&mut *layer).take(HEAD_BYTES).read_to_end(&mut head)?;
        let format = archive::sniff(&head);
        let stream = Cursor::new(head).chain(layer);
        let mut tar: Box<dyn Read> = match format {
            Some(ContainerFormat::Compressed(codec)) => archive::decompress(codec, stream),
            _ => Box::new(io::BufReader::new(stream)),
        };
        let mut changes = Self { folder, removed: Vec::new(), added: FolderFiles::default() };
        let mut limited = (&mut tar).take(IMAGE_LAYER_BYTES);
        let mut stated_bytes = 0_u64;
        let outcome = archive::visit_entries(ArchiveFormat::Tar, &mut limited, &mut |entry, content| {
            // The headers state the sizes, so most oversized layers are refused before they are decompressed.
            stated_bytes = stated_bytes.saturating_add(entry.size.unwrap_or_default());
            if stated_bytes > IMAGE_LAYER_BYTES {
                return Err(io::Error::other(InputLimit::ImageLayerBytes));
            }
            changes.add_entry(entry, content).map_err(|error| io::Error::other(format!("{}: {error}", entry.path)))
        });
        if limited.limit() == 0 {
            return Err(io::Error::other(InputLimit::ImageLayerBytes));
        }
        outcome.map(|()| changes)
    }

    fn add_entry(&mut self, entry: &ArchiveEntry, content: &mut dyn Read) -> io::Result<()> {
        let path = normalise(&entry.path)?;
        let (parent, name) = path.rsplit_once('/').unwrap_or(("", &path));
        if name == OPAQUE_WHITEOUT {
            return self.remove(parent);
        }
        if let Some(hidden) = name.strip_prefix(WHITEOUT_PREFIX) {
            return self.remove(format!("{parent}/{hidden}").trim_start_matches('/'));
        }
        if entry.kind != ArchiveEntryKind::Directory {
            // Anything but a folder replaces what was at its path, even a folder with all it held.
            self.remove(&path)?;
        }
        let Some(relative) = self.relative(&path) else { return Ok(()) };
        match &entry.kind {
            ArchiveEntryKind::Directory => self.added.add(&format!("{relative}/"), &mut io::empty()),
            ArchiveEntryKind::File => self.added.add(relative, content),
            ArchiveEntryKind::HardLink(target) => {
                let target = normalise(target)?;
                let linked = self.relative(&target).and_then(|target| self.added.get(target));
                let linked = linked.ok_or_else(|| io::Error::other("it is a link to a file outside its folder"))?;
                self.added.add(relative, &mut Cursor::new(linked.to_vec()))
            }
            ArchiveEntryKind::Symlink(_) | ArchiveEntryKind::Other => {
                Err(io::Error::other("it is a link or a device, where a file or a folder is expected"))
            }
        }
    }

    /// Notes that all which lower layers have at `path`, a path from the image's root, is gone.
    fn remove(&mut self, path: &str) -> io::Result<()> {
        let folder = self.folder.path_in_image();
        if path.is_empty() || path == folder || paths::is_below(folder, path) {
            self.removed = vec![String::new()];
        } else if let Some(relative) = self.relative(path) {
            self.removed.push(relative.to_owned());
        }
        if self.removed.len() > IMAGE_FOLDER_FILES {
            return Err(io::Error::other(InputLimit::ImageFolderFiles));
        }
        Ok(())
    }

    /// Returns the part of `path` below the wanted folder, if it lies there.
    fn relative<'a>(&self, path: &'a str) -> Option<&'a str> {
        path.strip_prefix(self.folder.path_in_image())?.strip_prefix('/')
    }

    /// Changes `files`, the result of the layers below. A whiteout never hides a file of its own layer.
    pub fn apply_to(self, files: &mut FolderFiles) -> io::Result<()> {
        for path in &self.removed {
            files.remove(path);
        }
        for (path, mut content) in self.added.iter() {
            files.add(path, &mut content)?;
        }
        Ok(())
    }
}

/// Returns a path of an archive without `./`, and without slashes at its ends.
fn normalise(path: &str) -> io::Result<String> {
    let parts: Vec<&str> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    if parts.contains(&"..") {
        return Err(io::Error::other("the path leads out of its folder"));
    }
    Ok(parts.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn layer(paths: &[&str]) -> Vec<u8> {
        let mut builder = tar::Builder::new(Vec::new());
        for path in paths {
            let mut header = tar::Header::new_gnu();
            header.set_size(0);
            header.set_entry_type(if path.ends_with('/') {
                tar::EntryType::Directory
            } else {
                tar::EntryType::Regular
            });
            builder.append_data(&mut header, path.replace('~', "etc/mcc/templates"), io::empty()).unwrap();
        }
        builder.into_inner().unwrap()
    }

    #[test]
    fn a_layer_replaces_and_removes_what_lies_below() {
        let lower = layer(&["~/a/one", "~/a/two", "./~/ab", "etc/mcc/templates-old/c"]);
        for (upper, expected) in [
            (&[][..], "a/ a/one a/two ab"),
            (&["~/a/.wh.one"], "a/ a/two ab"),
            (&["~/.wh.a"], "ab"),
            (&["~/a/new", "~/a/.wh..wh..opq"], "a/ a/new ab"),
            (&["~/a/one", "~/a/.wh.one"], "a/ a/one a/two ab"),
            (&["~/a"], "a ab"),
            (&["~/ab/"], "a/ a/one a/two ab/"),
            (&["etc/.wh.mcc", "~/new"], "new"),
            (&["etc/.wh..wh..opq"], ""),
            (&["etc/mcc"], ""),
            (&["etc/.wh.mc", "etc/mcc/", "usr/.wh..wh..opq"], "a/ a/one a/two ab"),
        ] {
            let mut files = FolderFiles::default();
            for bytes in [&lower, &layer(upper)] {
                LayerChanges::read(&mut bytes.as_slice(), ImageFolder::Templates)
                    .unwrap()
                    .apply_to(&mut files)
                    .unwrap();
            }
            assert_eq!(files.iter().map(|(path, _)| path).collect::<Vec<_>>().join(" "), expected, "{upper:?}");
        }
    }
}
