//! This module reads a release image. [`ReleaseImage`] is the result.

pub mod files;

use std::io;
use std::path::Path;

use super::ReleasePayload;
use super::manifests::ReleaseManifests;
use super::templates::TemplateFiles;
use super::tuning_assets::TuningAssets;
use files::{FolderFiles, ImageFolder};

/// All that mclens needs of one release.
pub struct ReleaseImage {
    /// How messages name the image.
    pub label: String,
    pub manifests: ReleaseManifests,
    template_files: FolderFiles,
    tuning_files: Option<FolderFiles>,
}

impl ReleaseImage {
    /// Reads a folder that holds `release-manifests/`, `templates/` and perhaps `performanceprofile/`.
    pub fn read_unpacked(path: &Path) -> io::Result<Self> {
        let label = path.display().to_string().trim_end_matches('/').to_owned();
        let manifest_files = FolderFiles::read(&path.join(ImageFolder::Manifests.name()))?;
        let manifests = ReleaseManifests::parse(&manifest_files, &format!("{label}/release-manifests"))?;
        let template_files = FolderFiles::read(&path.join(ImageFolder::Templates.name()))?;
        let tuning_path = path.join(ImageFolder::TuningAssets.name());
        let tuning_files = tuning_path.exists().then(|| FolderFiles::read(&tuning_path)).transpose()?;
        Ok(Self { label, manifests, template_files, tuning_files })
    }

    /// Returns what the release brings to the generators.
    pub fn payload(&self) -> ReleasePayload {
        ReleasePayload {
            version: Some(self.manifests.version.text.clone()),
            images: Some(self.manifests.images.clone()),
            templates: Some(self.templates()),
            manifests: Some(self.manifests.clone()),
            tuning_assets: self.tuning_assets(),
            ..ReleasePayload::default()
        }
    }

    fn templates(&self) -> TemplateFiles {
        let entries = self.template_files.iter().map(|(path, bytes)| (path.to_owned(), bytes.to_vec()));
        let commit = self.manifests.images.operator_commit().map(str::to_owned);
        TemplateFiles { commit, ..TemplateFiles::new(&self.folder_label(ImageFolder::Templates), entries.collect()) }
    }

    fn tuning_assets(&self) -> Option<TuningAssets> {
        let files = self.tuning_files.as_ref()?.files().map(|(path, bytes)| (path.to_owned(), bytes.into()));
        Some(TuningAssets { label: self.folder_label(ImageFolder::TuningAssets).into(), files: files.collect() })
    }

    fn folder_label(&self, folder: ImageFolder) -> String {
        format!("{}/{}", self.label, folder.name())
    }
}
