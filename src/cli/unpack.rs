//! This file is `mclens unpack`. It writes what mclens needs of a release image into a directory.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use super::exit::CommandOutcome;
use super::session::{CommandSession, ReleaseImageRequest};
use crate::cluster::release::DetectedRelease;
use crate::payload::image::files::ImageFolder;
use crate::payload::image::{ReleaseImage, TuningAssetUse, unpacked};
use crate::report::safe;

/// Write what mclens needs of a release image into a directory
///
/// --release-image reads that directory with no registry, no login and no oc, so a pipeline can keep it beside its
/// manifests. It holds no credential.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mclens unpack quay.io/openshift-release-dev/ocp-release:4.18.7-x86_64 \\
    --to release/
  mclens unpack mirror_000001.tar --release 4.18.7 --to release/
  mclens unpack auto --in bootstrap.ign --to release/")]
pub struct UnpackArgs {
    /// A pull spec, auto, a mirror on disk or an OCI layout
    source: PathBuf,
    /// The directory to write into
    #[arg(long, value_name = "DIR")]
    to: PathBuf,
    /// An install or a dump whose mirrors to use, and an install's pull secret and CA
    #[arg(long = "in", value_name = "INPUT")]
    within: Vec<PathBuf>,
    /// Replace a release that the directory holds
    #[arg(long)]
    force: bool,
}

impl UnpackArgs {
    pub fn run(self, session: &mut CommandSession) -> Result<CommandOutcome> {
        session.choose_format(&[])?;
        ensure!(
            session.flags.release_image.is_none(),
            "unpack takes the release image as its SOURCE, and not as a flag"
        );
        let directory = self.to.display();
        if let Some(folder) = unpacked::existing_folders(&self.to).first().filter(|_| !self.force) {
            bail!("{directory} already has {}/; pass --force to replace it", folder.name());
        }
        let bundle = session.read_objects(&session.input_sources(&self.within)?)?;
        session.add_bundle_problems(&bundle);
        // The inputs only say how to reach the registry, and may be those of a cluster before its upgrade.
        let given = session.flags.release.clone().map(DetectedRelease::given);
        let image = session.read_release_image(&ReleaseImageRequest {
            source: &self.source,
            inputs: &[&bundle],
            expected: given.as_ref(),
            tuning: TuningAssetUse::Needed,
        })?;
        unpacked::write(&image, &self.to).with_context(|| format!("cannot write to {directory}"))?;
        let headline = format!("Unpacked release {} into {directory}", image.manifests.version.text);
        let mut lines = vec![safe::mask_and_escape_line(&headline, session.secrets)];
        lines.extend(describe_contents(&image));
        session.write_text(&(lines.join("\n") + "\n"))?;
        Ok(CommandOutcome::NothingFound)
    }
}

fn describe_contents(image: &ReleaseImage) -> Vec<String> {
    let mut lines = Vec::new();
    for folder in ImageFolder::ALL {
        let contents = match image.folder(folder).files().count() {
            0 => "not written, because the source has none".to_owned(),
            1 => "1 file".to_owned(),
            count => format!("{count} files"),
        };
        lines.push(format!("  {}/: {contents}", folder.name()));
    }
    let previous_count = image.manifests.previous_versions.len();
    if previous_count > 0 {
        lines.push(format!("Earlier versions that may update to it: {previous_count}"));
    }
    lines
}
