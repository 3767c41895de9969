//! This file works out the candidate releases once the inputs are loaded, with `--release`, `--release-image`
//! and `--templates`.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use super::{CommandSession, ReleaseImageRequest};
use crate::cluster::candidates::CandidateReleases;
use crate::cluster::evidence;
use crate::cluster::release::{self, DetectedRelease};
use crate::generate::interface::OperatorBuild;
use crate::generate::templates::{OperatorTemplates, TemplateData, TemplateError, TemplateErrorKind};
use crate::input::bundle::InputBundle;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::payload::fetch_command::is_commit;
use crate::payload::image::identity::runs_other_operator;
use crate::payload::image::{ReleaseImage, TuningAssetUse};
use crate::payload::images::OPERATOR_TAG;
use crate::payload::tuning_assets::needs_tuning_assets;
use crate::payload::{ReleasePayload, templates};
use crate::render::renderer::Renderer;

const TEMPLATES_VARIABLE: &str = "MCLENS_TEMPLATES";

/// Whether a command runs the operator's generators, and so needs what the release brings.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PayloadUse {
    Needed,
    Unused,
}

impl CommandSession {
    /// Returns the releases that fit `main`, which is the dump if there is one. If neither `--release` nor `main` names
    /// a release, the first of `others` that does counts.
    pub fn candidate_releases(
        &mut self,
        main: &InputBundle,
        others: &[&InputBundle],
        payload_use: PayloadUse,
    ) -> Result<CandidateReleases> {
        let inputs = [&[main], others].concat();
        let given = self.flags.release.clone().map(DetectedRelease::given);
        let detected = given.or_else(|| inputs.iter().find_map(|bundle| release::detect(bundle)));
        if payload_use == PayloadUse::Unused {
            let detected = if detected.is_some() { detected } else { self.release_named_by_image(&inputs)? };
            return Ok(CandidateReleases::new(detected, ReleasePayload::default(), main));
        }
        let objects = evidence::every_object(main);
        let releases = match &self.flags.release_image {
            Some(source) => {
                let tuning = tuning_asset_use(&inputs);
                let request = ReleaseImageRequest { source, inputs: &inputs, expected: detected.as_ref(), tuning };
                let image = self.with_opened_release(&request, &|_| true, |opened| {
                    opened.identity.check_install(main)?;
                    Ok(opened.read_components(tuning)?)
                })?;
                if runs_other_operator(main, &image.manifests.images) {
                    self.warn(
                        "the release image is of another build or architecture than the cluster's, so its templates \
                         count only if they give the cluster's own configs",
                    );
                }
                let payload = self.payload_from_image(&image, &objects)?;
                let detected = DetectedRelease::from_release_image(image.manifests.version, detected.as_ref());
                CandidateReleases::new(Some(detected), payload, main)
            }
            None => CandidateReleases::new(detected, self.load_payload(&objects)?, main),
        };
        match unsupported_template(releases.operator(), &objects) {
            Some(error) => Err(error.into()),
            None => Ok(releases),
        }
    }

    /// Returns the release of `--release-image`, for a command that needs nothing else of it.
    fn release_named_by_image(&mut self, inputs: &[&InputBundle]) -> Result<Option<DetectedRelease>> {
        // A command may ask before it has read any input, and then nothing says how to reach a registry.
        let has_inputs = inputs.iter().any(|bundle| !bundle.summaries.is_empty());
        let is_due = has_inputs && self.release_image_version.is_none();
        if let Some(source) = self.flags.release_image.as_ref().filter(|_| is_due) {
            let request = ReleaseImageRequest { source, inputs, expected: None, tuning: TuningAssetUse::Unused };
            self.release_image_version = Some(self.read_release_image_version(&request)?);
        }
        Ok(self.release_image_version.clone().map(|version| DetectedRelease::from_release_image(version, None)))
    }

    /// Returns what `image` brings. Fails if `objects` or `--templates` hold another version of any of it.
    fn payload_from_image(&self, image: &ReleaseImage, objects: &[KubeObject]) -> Result<ReleasePayload> {
        let from_inputs = ReleasePayload::from_objects(objects);
        let images = &image.manifests.images;
        if let Some(listed) = &from_inputs.images {
            ensure!(
                listed.version() == images.version() && listed.image(OPERATOR_TAG) == images.image(OPERATOR_TAG),
                "the release image contradicts the image list among the inputs, which is that of another build or \
                 architecture of {}; leave one of them out",
                listed.version()
            );
        }
        // The variable is a default, which the release image overrides. Only the flag can contradict it.
        if let Some(path) = &self.flags.templates
            && let Some(given) = templates::load(path, images.operator_commit().filter(|commit| is_commit(commit)))?
            && let Some(template) = given.first_difference(&image.templates())
        {
            bail!(
                "the release image contradicts --templates {}: they differ in {template}; leave --templates out",
                path.display()
            );
        }
        Ok(ReleasePayload { feature_gate: from_inputs.feature_gate, ..image.payload() })
    }

    /// Returns the templates of another build of the operator, if `--templates` is a repository that has its commit.
    pub fn templates_at_commit(&self, commit: &str) -> Option<OperatorTemplates> {
        // The text comes from an input, and is passed to git.
        let path = self.templates_path().filter(|_| is_commit(commit))?;
        // The report asks for a repository with that commit, whatever kept it from being read.
        let files = templates::load(&path, Some(commit)).ok().flatten()?;
        files.commit.is_some().then(|| OperatorTemplates::new(&files))
    }

    pub(super) fn templates_path(&self) -> Option<PathBuf> {
        let from_variable = std::env::var_os(TEMPLATES_VARIABLE).filter(|path| !path.is_empty()).map(Into::into);
        self.flags.templates.clone().or(from_variable)
    }

    /// Gathers what the release brings. The templates, if any are given, are read at the commit that `objects` name.
    fn load_payload(&mut self, objects: &[KubeObject]) -> Result<ReleasePayload> {
        let mut payload = ReleasePayload::from_objects(objects);
        if let Some(path) = self.templates_path() {
            payload.templates = templates::load(&path, payload.operator_commit(objects))?;
            match &payload.templates {
                Some(templates) => self.print_status("templates", &templates.label),
                None => self.warn(&format!(
                    "{} is a bare git repository and no input names the operator's commit, so no templates are used",
                    path.display()
                )),
            }
        }
        Ok(payload)
    }
}

pub(super) fn tuning_asset_use(inputs: &[&InputBundle]) -> TuningAssetUse {
    let is_needed = inputs.iter().any(|bundle| evidence::every_object(bundle).iter().any(needs_tuning_assets));
    if is_needed { TuningAssetUse::Needed } else { TuningAssetUse::Unused }
}

/// A template of this platform that cannot be run at all is bad input, whatever the command would do with it.
fn unsupported_template(operator: &OperatorBuild, objects: &[KubeObject]) -> Option<TemplateError> {
    let templates = operator.templates.as_ref()?;
    let given = objects.last_with_kind(ObjectKind::ControllerConfig).map(KubeObject::spec);
    let spec = given.or(operator.install.as_ref().map(|install| &install.spec))?;
    let data = TemplateData::new(spec, objects, operator.release, None, Renderer::Cluster);
    templates.render(&data, None).err().filter(|error| error.kind == TemplateErrorKind::UnsupportedTemplate)
}
