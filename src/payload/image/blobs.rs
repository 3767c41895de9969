//! This file finds the blobs of images on disk. A blob is a manifest, a config or a layer, and is named by its digest.
//!
//! A mirror folder, oc-mirror's archives and cache, and an OCI layout differ only in the paths that they give their
//! blobs. [`BlobIndex`] knows those paths, and treats a folder and a tar archive alike.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::files::error_at;
use super::reference::ImageDigest;
use crate::input::archive::{self, ArchiveFormat, ContainerFormat};
use crate::model::limits::{self, IMAGE_MANIFEST_BYTES, InputLimit};

/// The file in which an OCI layout lists its images.
const OCI_INDEX: &str = "index.json";
/// The parts of a folder in which one of the layouts keeps images. The rest, which may be large, is not entered.
const STORAGE_PLACES: [&str; 7] =
    [OCI_INDEX, "blobs", "manifests", "v2", "docker", ".cache/docker", ".oc-mirror/.cache/docker"];
/// The most that the headers of one entry of an archive may hold. The `tar` crate reads them into memory.
const LONGEST_HEADERS: u64 = 1 << 20;
const TAR_BLOCK_BYTES: u64 = 512;
const HASH_BUFFER_BYTES: usize = 256 << 10;

/// A file, or a part of an archive.
#[derive(Clone, Debug)]
pub struct StoredFile {
    path: PathBuf,
    offset: u64,
    pub length: u64,
}

impl StoredFile {
    pub fn open(&self) -> io::Result<impl Read + use<>> {
        let mut file = File::open(&self.path).map_err(|error| error_at(&self.path, error))?;
        file.seek(SeekFrom::Start(self.offset))?;
        Ok(file.take(self.length))
    }

    /// Reads a manifest, a config or another small file.
    pub fn read_small(&self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        if !limits::read_within_limit(&mut self.open()?, &mut bytes, IMAGE_MANIFEST_BYTES)? {
            return Err(error_at(&self.path, InputLimit::ImageManifestBytes));
        }
        Ok(bytes)
    }

    /// Fails unless the content has the digest `expected`.
    pub fn verify(&self, expected: &ImageDigest) -> io::Result<()> {
        let mut reader = self.open()?;
        let mut hasher = Sha256::new();
        let mut buffer = vec![0; HASH_BUFFER_BYTES];
        while let count @ 1.. = reader.read(&mut buffer)? {
            hasher.update(&buffer[..count]);
        }
        if ImageDigest::from_hasher(hasher) != *expected {
            return Err(self.altered_error());
        }
        Ok(())
    }

    pub fn altered_error(&self) -> io::Error {
        io::Error::other(format!(
            "its content does not match its digest, so {} was altered or cut short; copy it again",
            self.path.display()
        ))
    }
}

/// Where each blob lies, and which blobs are known to be manifests.
#[derive(Default)]
pub struct BlobIndex {
    blobs: BTreeMap<ImageDigest, StoredFile>,
    pub manifests: BTreeSet<ImageDigest>,
    /// The index files of OCI layouts, which list further manifests.
    pub oci_indexes: Vec<StoredFile>,
}

impl BlobIndex {
    /// Finds the blobs in a folder or a tar archive. oc-mirror splits its archives, and leaves out of a later one the
    /// blobs of earlier ones, so all of its archives in one folder are read together.
    pub fn scan(path: &Path) -> io::Result<Self> {
        let mut index = Self::default();
        if path.is_dir() {
            for place in STORAGE_PLACES {
                index.scan_path(&path.join(place), place)?;
            }
            index.scan_mirror_archives(path)?;
        } else if is_mirror_archive(path) {
            let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty());
            index.scan_mirror_archives(folder.unwrap_or(Path::new(".")))?;
        } else {
            index.scan_archive(path)?;
        }
        Ok(index)
    }

    pub fn find(&self, digest: &ImageDigest) -> Option<&StoredFile> {
        self.blobs.get(digest)
    }

    /// Adds the file at `path`, or all that is below it. `name` is its path from the top of the layout.
    fn scan_path(&mut self, path: &Path, name: &str) -> io::Result<()> {
        let Ok(metadata) = path.metadata() else { return Ok(()) };
        if metadata.is_file() {
            return self.add(name, StoredFile { path: path.to_owned(), offset: 0, length: metadata.len() });
        }
        // A link to a folder could form a loop, so one is followed only at the top.
        let may_enter = STORAGE_PLACES.contains(&name) || !path.is_symlink();
        if metadata.is_dir() && may_enter {
            for entry in fs::read_dir(path).map_err(|error| error_at(path, error))? {
                let entry = entry?;
                self.scan_path(&entry.path(), &format!("{name}/{}", entry.file_name().to_string_lossy()))?;
            }
        }
        Ok(())
    }

    fn scan_mirror_archives(&mut self, folder: &Path) -> io::Result<()> {
        let paths: BTreeSet<PathBuf> =
            fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
        for path in paths.iter().filter(|path| is_mirror_archive(path)) {
            self.scan_archive(path).map_err(|error| error_at(path, error))?;
        }
        Ok(())
    }

    /// Reads only the headers of an archive, which may hold hundreds of gigabytes.
    fn scan_archive(&mut self, path: &Path) -> io::Result<()> {
        let allowance = Cell::new(LONGEST_HEADERS);
        let mut archive = tar::Archive::new(HeaderReader { file: open_tar(path)?, allowance: &allowance });
        for entry in archive.entries_with_seek()? {
            let entry = entry?;
            allowance.set(LONGEST_HEADERS);
            if entry.header().entry_type().is_file() {
                let file =
                    StoredFile { path: path.to_owned(), offset: entry.raw_file_position(), length: entry.size() };
                self.add(&String::from_utf8_lossy(&entry.path_bytes()), file)?;
            }
        }
        Ok(())
    }

    /// Records what `file` is, going by its path in the layout.
    fn add(&mut self, name: &str, file: StoredFile) -> io::Result<()> {
        let parts: Vec<&str> = name.split('/').collect();
        let blob_digest = match parts[..] {
            [.., "blobs", digest] => ImageDigest::parse(digest),
            [.., "blobs", "sha256", hex] | [.., "blobs", "sha256", _, hex, "data"] => ImageDigest::from_hex(hex),
            [.., "manifests", digest] => {
                let digest = ImageDigest::parse(digest);
                self.manifests.extend(digest.clone());
                digest
            }
            [.., "link"] if parts.contains(&"_manifests") => {
                self.manifests.extend(ImageDigest::parse(String::from_utf8_lossy(&file.read_small()?).trim()));
                None
            }
            [OCI_INDEX] | [_, OCI_INDEX] => {
                self.oci_indexes.push(file.clone());
                None
            }
            _ => None,
        };
        if let Some(digest) = blob_digest {
            self.blobs.insert(digest, file);
        }
        Ok(())
    }
}

/// Whether `path` is named as oc-mirror names its archives: `mirror_000001.tar`, or `mirror_seq1_000000.tar`.
fn is_mirror_archive(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("mirror_") && name.ends_with(".tar")
}

fn open_tar(path: &Path) -> io::Result<File> {
    if !path.is_file() {
        return Err(io::Error::other("it is neither a folder nor a regular file"));
    }
    let mut file = File::open(path)?;
    let mut head = Vec::new();
    (&mut file).take(TAR_BLOCK_BYTES).read_to_end(&mut head)?;
    file.rewind()?;
    match archive::sniff(&head) {
        Some(ContainerFormat::Archive(ArchiveFormat::Tar)) => Ok(file),
        Some(_) => Err(io::Error::other("it is a compressed archive; unpack it, and pass the folder")),
        None => Err(io::Error::other("it is neither a folder nor a tar archive")),
    }
}

/// A file from which only so many bytes may be read. Seeking past an entry's content does not count.
struct HeaderReader<'a> {
    file: File,
    allowance: &'a Cell<u64>,
}

impl Read for HeaderReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        let left = self.allowance.get().checked_sub(count as u64);
        self.allowance.set(left.ok_or_else(|| io::Error::other("the header of an entry is too long"))?);
        Ok(count)
    }
}

impl Seek for HeaderReader<'_> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.file.seek(position)
    }
}
