//! This file keeps the folders that were taken from images in the user's cache directory, each under its image's digest.
//!
//! An entry is written under a temporary name and then renamed, so no run sees half of one. It has a checksum, and a
//! damaged entry counts as absent. Only an image's files ever get here, and so no credential does.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use sha2::{Digest, Sha256};

use super::files::{FolderFiles, ImageFolder};
use super::reference::ImageDigest;
use super::{ImageEvent, ImageObserver};
use crate::input::cleanup::TemporaryFolder;

const CHECKSUM_FILE: &str = "checksum";

/// The place in the cache of one folder of one image.
pub struct CacheEntry {
    /// The entry's directory, or `None` if the user has no cache directory.
    path: Option<PathBuf>,
    name: String,
    folder: ImageFolder,
}

impl CacheEntry {
    /// Returns the entry for an image whose layers mclens checks against their digests.
    pub fn verified(digest: &ImageDigest, folder: ImageFolder) -> Self {
        Self::named(format!("sha256-{}", digest.hex()), folder)
    }

    /// Returns the entry for an image as `host` serves it. `oc` does not check layers against their digests, so what
    /// one registry has served must not stand in for another's.
    pub fn pulled(digest: &ImageDigest, host: &str, folder: ImageFolder) -> Self {
        Self::named(format!("sha256-{}@{}", digest.hex(), host.replace(':', "+")), folder)
    }

    fn named(name: String, folder: ImageFolder) -> Self {
        Self { path: cache_directory().map(|directory| directory.join(&name)), name, folder }
    }

    /// Returns the entry's files, unless it is absent or damaged.
    pub fn load(&self, observer: ImageObserver<'_>) -> Option<FolderFiles> {
        let path = self.path.as_ref().filter(|path| path.exists())?;
        let files = self.read_if_sound(path);
        if files.is_none() {
            observer(ImageEvent::CacheEntryDamaged { path });
        }
        files
    }

    fn read_if_sound(&self, path: &Path) -> Option<FolderFiles> {
        let files = FolderFiles::read(&path.join(self.folder.name())).ok()?;
        let stated = fs::read_to_string(path.join(CHECKSUM_FILE)).ok()?;
        (stated == self.checksum(&files)).then_some(files)
    }

    /// Stores `files`. A failure only costs the next run time, so it is reported and is no error.
    pub fn store(&self, files: &FolderFiles, observer: ImageObserver<'_>) {
        let Some(path) = &self.path else { return };
        // Another run may have stored the same entry in the meantime, which makes the rename fail.
        if let Err(cause) = self.write(path, files)
            && self.read_if_sound(path).is_none()
        {
            observer(ImageEvent::CacheNotWritten { path, cause });
        }
    }

    fn write(&self, path: &Path, files: &FolderFiles) -> io::Result<()> {
        let directory = path.parent().unwrap_or(path);
        fs::create_dir_all(directory)?;
        let staged = TemporaryFolder::create_in(directory)?;
        files.write_into(&staged, self.folder.name())?;
        staged.write_file(CHECKSUM_FILE, self.checksum(files).as_bytes())?;
        if path.exists() && self.read_if_sound(path).is_none() {
            let discarded = TemporaryFolder::create_in(directory)?;
            fs::rename(path, discarded.path().join("damaged"))?;
        }
        staged.move_to(path)
    }

    /// Returns a digest of the entry's name and of every path and content.
    fn checksum(&self, files: &FolderFiles) -> String {
        let mut hasher = Sha256::new();
        hasher.update(&self.name);
        for (path, content) in files.iter() {
            hasher.update(format!("\0{path}\0{}\0", content.len()));
            hasher.update(content);
        }
        format!("{}\n", ImageDigest::from_hasher(hasher))
    }
}

fn cache_directory() -> Option<PathBuf> {
    let configured = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let base = configured.or_else(|| Some(env::home_dir()?.join(".cache")))?;
    Some(base.join("mclens").join("images"))
}
