//! This file reads the release that `--upgrade-to` names: a release image, or a version's branch in the operator's git
//! repository.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::releases::tuning_asset_use;
use super::{CommandSession, ReleaseImageRequest};
use crate::cluster::candidates::CandidateReleases;
use crate::cluster::release::DetectedRelease;
use crate::input::bundle::InputBundle;
use crate::model::caveat::{AffectedAnswers, Caveat};
use crate::model::kind::ObjectKind;
use crate::model::object::ObjectLookup;
use crate::model::release::{ReleaseFeature, ReleaseVersion, UpgradeStep};
use crate::payload::image::source::AUTO;
use crate::payload::{ReleasePayload, templates};
use crate::plan::upgrade::UpgradeTarget;

/// Where the new release is to be read from.
pub struct UpgradeSource {
    /// The value of `--upgrade-to`.
    pub argument: PathBuf,
    /// The version that chooses among several releases in that source.
    pub chosen: Option<ReleaseVersion>,
}

impl CommandSession {
    /// Returns the release that `source` names. Fails unless one upgrade leads to it `from` the cluster's version. The
    /// `inputs`, of which the dump is the first, say how to reach a registry.
    pub fn read_upgrade_target(
        &mut self,
        source: &UpgradeSource,
        from: &ReleaseVersion,
        inputs: &[&InputBundle],
    ) -> Result<UpgradeTarget> {
        let as_version = source.argument.to_str().and_then(|text| text.parse::<ReleaseVersion>().ok());
        let target = match as_version.filter(|_| !source.argument.exists()) {
            Some(version) => self.read_target_branch(version, source, from)?,
            None => self.read_target_image(source, from, inputs)?,
        };
        if let Some(too_new) = target.releases.detected().and_then(DetectedRelease::caveat) {
            // The new release's refusals are as unknown as its rules for names.
            self.warn_of_caveats([Caveat { affects: AffectedAnswers::VERDICT, ..too_new.into() }]);
        }
        Ok(target)
    }

    fn read_target_image(
        &self,
        source: &UpgradeSource,
        from: &ReleaseVersion,
        inputs: &[&InputBundle],
    ) -> Result<UpgradeTarget> {
        let image = if source.argument == Path::new(AUTO) {
            requested_image(inputs, from).map(Path::new).context(
                "--upgrade-to auto needs a ClusterVersion that asks for another release image, and the dump has none; \
                 pass the pull spec that `oc adm upgrade` lists",
            )?
        } else {
            &source.argument
        };
        let chosen = source.chosen.clone().map(DetectedRelease::given);
        let tuning = tuning_asset_use(inputs);
        let request = ReleaseImageRequest { source: image, inputs, expected: chosen.as_ref(), tuning };
        let is_reachable = |version: &ReleaseVersion| chosen.is_some() || UpgradeStep::between(from, version).is_ok();
        let (step, image) = self.with_opened_release(&request, &is_reachable, |opened| {
            let step = check_step(from, &opened.manifests.version)?;
            for bundle in inputs {
                opened.identity.check_hardware(bundle)?;
            }
            Ok((step, opened.read_components(tuning)?))
        })?;
        let version = image.manifests.version.clone();
        let detected = DetectedRelease::from_release_image(version.clone(), None);
        let releases = CandidateReleases::new(Some(detected), image.payload(), &InputBundle::default());
        Ok(UpgradeTarget { version, step, releases })
    }

    fn read_target_branch(
        &self,
        version: ReleaseVersion,
        source: &UpgradeSource,
        from: &ReleaseVersion,
    ) -> Result<UpgradeTarget> {
        ensure!(
            source.chosen.as_ref().is_none_or(|chosen| chosen.may_equal(&version)),
            "--release is neither the cluster's version, {}, nor that of --upgrade-to; leave it out",
            from.text
        );
        let step = check_step(from, &version)?;
        let repository = self.templates_path().with_context(|| {
            format!(
                "--upgrade-to {} needs the operator's git repository: run `git clone --bare {} mco.git` and add \
                 `--templates mco.git`. For the names of the renders, pass the release image and not a version",
                version.text,
                templates::REPOSITORY
            )
        })?;
        let files = templates::load_release_branch(&repository, &version.minor_name())?;
        self.print_status("templates of the new release", &files.label);
        // The branch has only its newest state, whichever z-stream was asked for.
        let detected = DetectedRelease::given(ReleaseVersion { text: version.minor_name(), ..version.clone() });
        let payload = ReleasePayload { templates: Some(files), ..ReleasePayload::default() };
        let releases = CandidateReleases::new(Some(detected), payload, &InputBundle::default());
        Ok(UpgradeTarget { version, step, releases })
    }
}

fn check_step(from: &ReleaseVersion, to: &ReleaseVersion) -> Result<UpgradeStep> {
    let step = UpgradeStep::between(from, to)?;
    ensure!(
        to.release.has(ReleaseFeature::TEMPLATE_CONTROLLER),
        "mclens cannot run the templates of {}, so it cannot plan an upgrade to it",
        to.text
    );
    Ok(step)
}

/// Returns the release image that the cluster has been asked to go to, unless its operator has that version already.
fn requested_image<'a>(inputs: &[&'a InputBundle], from: &ReleaseVersion) -> Option<&'a str> {
    let cluster_versions = inputs.iter().rev().flat_map(|bundle| bundle.objects.with_kind(ObjectKind::ClusterVersion));
    let requests =
        cluster_versions.flat_map(|object| [object.spec().get("desiredUpdate"), object.status().get("desired")]);
    let mut others = requests.filter(|request| request.get("version").text() != from.text);
    others.find_map(|request| request.get("image").non_empty())
}
