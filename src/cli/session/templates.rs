//! Loading `--templates` for the commands that run the template controller.

use anyhow::Result;

use super::Session;
use crate::cluster::release::{self, Detected};
use crate::generate::templates::{TemplateData, TemplateError, TemplateErrorKind};
use crate::input::bundle::InputBundle;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::payload::{ReleasePayload, templates};
use crate::render::renderer::Renderer;

const VARIABLE: &str = "MCLENS_TEMPLATES";

impl Session {
    /// `detected` with the templates, if any are given, at the commit that `bundle` names.
    pub fn with_templates(&mut self, detected: Option<Detected>, bundle: &InputBundle) -> Result<Option<Detected>> {
        let from_variable = std::env::var_os(VARIABLE).filter(|path| !path.is_empty()).map(Into::into);
        let objects = release::every_object(bundle);
        let mut payload = ReleasePayload::from_objects(&objects);
        if let Some(path) = self.flags.templates.clone().or(from_variable) {
            payload.templates = templates::load(&path, payload.operator_commit(&objects))?;
            match &payload.templates {
                Some(templates) => self.say("templates", &templates.label),
                None => self.warn(&format!(
                    "{} is a bare git repository and no input names the operator's commit, so no templates are used",
                    path.display()
                )),
            }
        }
        let detected = detected.map(|detected| detected.with_payload(payload, bundle));
        match detected.as_ref().and_then(|detected| unusable(detected, bundle)) {
            Some(failure) => Err(failure.into()),
            None => Ok(detected),
        }
    }
}

/// A template of this platform that cannot be run at all is bad input, whatever the command would do with it.
fn unusable(detected: &Detected, bundle: &InputBundle) -> Option<TemplateError> {
    let operator = detected.operator();
    let templates = operator.templates.as_ref()?;
    let objects = release::every_object(bundle);
    let given = objects.last_with_kind(ObjectKind::ControllerConfig).map(KubeObject::spec);
    let spec = given.or(operator.install.as_ref().map(|install| &install.spec))?;
    let data = TemplateData::new(spec, &objects, detected.release(), None, Renderer::Cluster);
    templates.render(&data, None).err().filter(|failure| failure.kind == TemplateErrorKind::UnsupportedTemplate)
}
