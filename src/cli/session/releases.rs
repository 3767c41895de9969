//! This file works out the candidate releases once the inputs are loaded, with `--release` and `--templates`.

use anyhow::{Result, bail};
use std::path::PathBuf;

use super::CommandSession;
use crate::cluster::candidates::CandidateReleases;
use crate::cluster::evidence;
use crate::cluster::release::{self, DetectedRelease};
use crate::generate::interface::OperatorBuild;
use crate::generate::templates::{OperatorTemplates, TemplateData, TemplateError, TemplateErrorKind};
use crate::input::bundle::InputBundle;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::payload::image::ReleaseImage;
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
        let given = self.flags.release.clone().map(DetectedRelease::given);
        let detected = given.or_else(|| [main].iter().chain(others).find_map(|bundle| release::detect(bundle)));
        if payload_use == PayloadUse::Unused {
            return Ok(CandidateReleases::new(detected, ReleasePayload::default(), main));
        }
        let objects = evidence::every_object(main);
        let releases = match &self.flags.release_image {
            Some(source) => {
                let image = ReleaseImage::read_unpacked(source)?;
                let version = &image.manifests.version;
                if let Some(detected) = detected.as_ref().filter(|detected| !detected.allows_image_version(version)) {
                    bail!(
                        "the release image is {}, but {} says {}",
                        version.text,
                        detected.from,
                        detected.version.text
                    );
                }
                let detected = DetectedRelease::from_release_image(version.clone(), detected.as_ref());
                let feature_gate = ReleasePayload::from_objects(&objects).feature_gate;
                CandidateReleases::new(Some(detected), ReleasePayload { feature_gate, ..image.payload() }, main)
            }
            None => CandidateReleases::new(detected, self.load_payload(&objects)?, main),
        };
        match unsupported_template(releases.operator(), &objects) {
            Some(error) => Err(error.into()),
            None => Ok(releases),
        }
    }

    /// Returns the templates of another build of the operator, if `--templates` is a repository that has its commit.
    pub fn templates_at_commit(&self, commit: &str) -> Option<OperatorTemplates> {
        // The text comes from an input, and is passed to git.
        let is_commit = !commit.is_empty() && commit.bytes().all(|byte| byte.is_ascii_hexdigit());
        let path = self.templates_path().filter(|_| is_commit)?;
        // The report asks for a repository with that commit, whatever kept it from being read.
        let files = templates::load(&path, Some(commit)).ok().flatten()?;
        files.commit.is_some().then(|| OperatorTemplates::new(&files))
    }

    fn templates_path(&self) -> Option<PathBuf> {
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

/// A template of this platform that cannot be run at all is bad input, whatever the command would do with it.
fn unsupported_template(operator: &OperatorBuild, objects: &[KubeObject]) -> Option<TemplateError> {
    let templates = operator.templates.as_ref()?;
    let given = objects.last_with_kind(ObjectKind::ControllerConfig).map(KubeObject::spec);
    let spec = given.or(operator.install.as_ref().map(|install| &install.spec))?;
    let data = TemplateData::new(spec, objects, operator.release, None, Renderer::Cluster);
    templates.render(&data, None).err().filter(|error| error.kind == TemplateErrorKind::UnsupportedTemplate)
}
