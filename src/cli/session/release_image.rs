//! This file reads a release image for a command, and says on standard error what happens meanwhile. It takes the
//! source as an argument, so that any flag can name one.

use std::cell::RefCell;
use std::path::Path;

use anyhow::{Context, Result, bail};
use indicatif::HumanBytes;

use super::CommandSession;
use crate::cli::progress::ProgressLine;
use crate::cluster::release::DetectedRelease;
use crate::input::bundle::InputBundle;
use crate::model::release::ReleaseVersion;
use crate::payload::image::access::RegistryAccess;
use crate::payload::image::registry::RegistryClient;
use crate::payload::image::source::ImageSource;
use crate::payload::image::{ImageEvent, OpenedRelease, ReleaseImage, TuningAssetUse};

/// Which release image to read, and what to hold it against.
pub struct ReleaseImageRequest<'a> {
    /// The source as the user wrote it.
    pub source: &'a Path,
    /// The inputs that give the mirrors, the logins, the CAs and the meaning of `auto`.
    pub inputs: &'a [&'a InputBundle],
    /// The release that the image must be. It also chooses among several in one source.
    pub expected: Option<&'a DetectedRelease>,
    pub tuning: TuningAssetUse,
}

impl CommandSession {
    pub fn read_release_image(&self, request: &ReleaseImageRequest<'_>) -> Result<ReleaseImage> {
        self.with_opened_release(request, &|_| true, |opened| Ok(opened.read_components(request.tuning)?))
    }

    /// Returns only the version of a release image, without reading the operators' images.
    pub fn read_release_image_version(&self, request: &ReleaseImageRequest<'_>) -> Result<ReleaseVersion> {
        self.with_opened_release(request, &|_| true, |opened| Ok(opened.manifests.version))
    }

    /// Opens the image, checks its version, and returns what `finish` makes of it. Among several releases in one
    /// source, it takes one that `is_preferred`.
    pub(super) fn with_opened_release<T>(
        &self,
        request: &ReleaseImageRequest<'_>,
        is_preferred: &dyn Fn(&ReleaseVersion) -> bool,
        finish: impl FnOnce(OpenedRelease<'_>) -> Result<T>,
    ) -> Result<T> {
        let source = ImageSource::resolve(request.source, request.inputs)
            .with_context(|| format!("release image {}", request.source.display()))?;
        let label = source.label();
        let context = || format!("release image {label}");
        let client = RegistryClient {
            access: RegistryAccess::from_inputs(request.inputs),
            registry_config: self.flags.registry_config.as_deref(),
            time_limit: self.flags.pull_timeout,
        };
        let line = RefCell::new(ProgressLine::start());
        let observer = |event: ImageEvent<'_>| self.report_image_event(event, &line);
        let is_wanted =
            |version: &ReleaseVersion| request.expected.is_none_or(|release| release.allows_image_version(version));
        let is_chosen = |version: &ReleaseVersion| is_wanted(version) && is_preferred(version);
        let opened = OpenedRelease::open(&source, client, &is_chosen, &observer).with_context(context)?;
        let version = &opened.manifests.version;
        if let Some(expected) = request.expected.filter(|_| !is_wanted(version)) {
            bail!(
                "release image {label} is version {}, which contradicts {} from {}; pass the image of that release",
                version.text,
                expected.version.text,
                expected.from
            );
        }
        line.replace(ProgressLine::start());
        self.print_status("release image", &format!("{label}: version {}", version.text));
        finish(opened).with_context(context)
    }

    fn report_image_event(&self, event: ImageEvent<'_>, line: &RefCell<ProgressLine>) {
        let (label, text) = match event {
            ImageEvent::StillPulling { folder, host, elapsed } => {
                let seconds = elapsed.as_secs();
                return line
                    .borrow()
                    .show(|| format!("pulling the {} image from {host}: {seconds} s", folder.image_name()));
            }
            ImageEvent::LayersRead { folder, bytes_read, total_bytes } => {
                let (read, total) = (HumanBytes(bytes_read), HumanBytes(total_bytes));
                return line.borrow().show(|| format!("reading the {} image: {read} of {total}", folder.image_name()));
            }
            ImageEvent::Asking { folder, location } => {
                ("pulling", format!("the {} image from {}", folder.image_name(), location.repository()))
            }
            ImageEvent::CacheEntryDamaged { path } => {
                ("warning", format!("the cache entry {} is damaged, so the image is read again", path.display()))
            }
            ImageEvent::CacheNotWritten { path, cause } => {
                ("warning", format!("cannot write the cache entry {}: {cause}", path.display()))
            }
            ImageEvent::TuningImageMissing { cause } => {
                ("warning", format!("the release image gave no assets of the tuning operator: {cause}"))
            }
        };
        // Dropping the progress line wipes it, so that the message starts on a clean line.
        line.replace(ProgressLine::start());
        self.print_status(label, &text);
    }
}
