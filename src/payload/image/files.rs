//! This file names the three folders that mclens takes from a release's images, and holds one such folder in memory.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path};

use crate::input::cleanup::TemporaryFolder;
use crate::model::limits::{self, IMAGE_FOLDER_BYTES, IMAGE_FOLDER_FILES, InputLimit, NESTING};
use crate::model::paths;
use crate::payload::images::OPERATOR_TAG;

const TUNING_OPERATOR_TAG: &str = "cluster-node-tuning-operator";

/// A folder that mclens needs. Each lies in another image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageFolder {
    /// The manifests in the release image itself.
    Manifests,
    /// The templates in the machine-config operator's image.
    Templates,
    /// The assets in the tuning operator's image.
    TuningAssets,
}

impl ImageFolder {
    pub const ALL: [Self; 3] = [Self::Manifests, Self::Templates, Self::TuningAssets];

    /// Returns the name of the folder's image. For an operator that is its tag in the release's image list.
    pub fn image_name(self) -> &'static str {
        match self {
            Self::Manifests => "release",
            Self::Templates => OPERATOR_TAG,
            Self::TuningAssets => TUNING_OPERATOR_TAG,
        }
    }

    /// Returns the folder's path in its image, without a slash at either end.
    pub fn path_in_image(self) -> &'static str {
        match self {
            Self::Manifests => "release-manifests",
            Self::Templates => "etc/mcc/templates",
            Self::TuningAssets => "root/assets/performanceprofile",
        }
    }

    /// Returns the folder's own name, which it also has in an unpacked release.
    pub fn name(self) -> &'static str {
        paths::file_name(self.path_in_image())
    }
}

/// All that is below one folder, by relative path. A subfolder's path ends in a slash, and its content is empty.
#[derive(Debug, Default)]
pub struct FolderFiles {
    entries: BTreeMap<String, Vec<u8>>,
    /// The size of all that was ever added, which is what the limit applies to.
    bytes_added: usize,
}

impl FolderFiles {
    /// Reads a folder on disk. Links are refused, since one could lead out of the folder.
    pub fn read(folder: &Path) -> io::Result<Self> {
        let mut files = Self::default();
        files.read_below(folder, "")?;
        Ok(files)
    }

    fn read_below(&mut self, folder: &Path, prefix: &str) -> io::Result<()> {
        for entry in fs::read_dir(folder).map_err(|error| error_at(folder, error))? {
            let entry = entry?;
            let path = format!("{prefix}{}", entry.file_name().to_string_lossy());
            let file_type = entry.file_type()?;
            if file_type.is_dir() {
                let path = format!("{path}/");
                self.add(&path, &mut io::empty())?;
                self.read_below(&entry.path(), &path)?;
            } else if file_type.is_file() {
                let added = File::open(entry.path()).and_then(|mut file| self.add(&path, &mut file));
                added.map_err(|error| error_at(&entry.path(), error))?;
            } else {
                return Err(error_at(&entry.path(), "it is a link or a device, where a file or a folder is expected"));
            }
        }
        Ok(())
    }

    /// Adds a file or a subfolder with the folders above it, or fails at the limits. It replaces a file in its way.
    pub fn add(&mut self, path: &str, content: &mut dyn Read) -> io::Result<()> {
        if self.entries.len() >= IMAGE_FOLDER_FILES {
            return Err(io::Error::other(InputLimit::ImageFolderFiles));
        }
        if path.matches('/').count() > NESTING {
            return Err(io::Error::other(InputLimit::Nesting));
        }
        self.bytes_added += path.len();
        let mut bytes = Vec::new();
        if !limits::read_within_limit(content, &mut bytes, IMAGE_FOLDER_BYTES.saturating_sub(self.bytes_added))? {
            return Err(io::Error::other(InputLimit::ImageFolderBytes));
        }
        bytes.shrink_to_fit();
        self.bytes_added += bytes.len();
        for (slash, _) in path.match_indices('/') {
            self.entries.remove(&path[..slash]);
            if self.entries.insert(path[..=slash].to_owned(), Vec::new()).is_none() {
                self.bytes_added += slash;
            }
        }
        self.entries.insert(path.to_owned(), bytes);
        Ok(())
    }

    /// Removes a file, or a subfolder with all that it holds. The empty path stands for everything.
    pub fn remove(&mut self, path: &str) {
        if path.is_empty() {
            return self.entries.clear();
        }
        self.entries.remove(path);
        // `0` is the character after the slash, so this range has exactly the paths below the folder.
        self.entries.extract_if(format!("{path}/")..format!("{path}0"), |_, _| true).count();
    }

    /// Writes everything below `name` in `staged`.
    pub fn write_into(&self, staged: &TemporaryFolder, name: &str) -> io::Result<()> {
        staged.create_folder(name)?;
        for (path, bytes) in self.iter() {
            let relative = Path::new(name).join(path);
            // A path of an image may mean something else on Windows, where a backslash separates folders too.
            if !relative.components().all(|part| matches!(part, Component::Normal(_))) {
                return Err(error_at(&relative, "the path leads out of its folder"));
            }
            if path.ends_with('/') {
                staged.create_folder(relative)?;
            } else {
                staged.write_file(relative, bytes)?;
            }
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn get(&self, path: &str) -> Option<&[u8]> {
        self.entries.get(path).map(Vec::as_slice)
    }

    /// Returns the files and the subfolders, sorted by path.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.entries.iter().map(|(path, bytes)| (path.as_str(), bytes.as_slice()))
    }

    /// Returns the files without the subfolders.
    pub fn files(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.iter().filter(|(path, _)| !path.ends_with('/'))
    }
}

/// Returns an error that names `path` before its cause.
pub fn error_at(path: &Path, cause: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("{}: {cause}", path.display()))
}
