//! This file reads and writes an unpacked release: a folder with `release-manifests/`, `templates/` and, if the release
//! has them, the tuning operator's assets in `performanceprofile/`.

use std::path::Path;
use std::{fs, io};

use super::ReleaseImage;
use super::files::{FolderFiles, ImageFolder};
use crate::input::cleanup::TemporaryFolder;

/// Reads one folder of the release at `root`. It is empty if it is not there.
pub(super) fn read_folder(root: &Path, folder: ImageFolder) -> io::Result<FolderFiles> {
    let path = root.join(folder.name());
    if !path.exists() {
        return Ok(FolderFiles::default());
    }
    FolderFiles::read(&path)
}

/// Returns the folders of an unpacked release that `root` has already.
pub fn existing_folders(root: &Path) -> Vec<ImageFolder> {
    ImageFolder::ALL.into_iter().filter(|folder| root.join(folder.name()).symlink_metadata().is_ok()).collect()
}

/// Writes `image` into `root`, in the place of any release that is there.
///
/// `root` may be a mount point, so the folders are staged inside it and moved one by one. The manifests leave first and
/// arrive last. Without them `root` does not count as a release, so an interrupted run never leaves a mixed one.
pub fn write(image: &ReleaseImage, root: &Path) -> io::Result<()> {
    fs::create_dir_all(root)?;
    let folders: Vec<ImageFolder> =
        ImageFolder::ALL.into_iter().filter(|folder| !image.folder(*folder).is_empty()).collect();
    let staged = TemporaryFolder::create_in(root)?;
    for folder in &folders {
        image.folder(*folder).write_into(&staged, folder.name())?;
    }
    let discarded = TemporaryFolder::create_in(root)?;
    for folder in existing_folders(root) {
        fs::rename(root.join(folder.name()), discarded.path().join(folder.name()))?;
    }
    for folder in folders.iter().rev() {
        fs::rename(staged.path().join(folder.name()), root.join(folder.name()))?;
    }
    Ok(())
}
