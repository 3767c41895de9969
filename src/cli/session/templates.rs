//! Loading `--templates` for the commands that run the template controller.

use anyhow::Result;

use super::Session;
use crate::cluster::release::{self, Detected};
use crate::generate::templates::load;
use crate::input::bundle::Bundle;

const VARIABLE: &str = "MCLENS_TEMPLATES";

impl Session {
    /// `detected` with the templates, if any are given, at the commit that `bundle` names.
    pub fn with_templates(&mut self, detected: Option<Detected>, bundle: &Bundle) -> Result<Option<Detected>> {
        let from_variable = std::env::var_os(VARIABLE).filter(|path| !path.is_empty()).map(Into::into);
        let mut templates = None;
        if let Some(path) = self.flags.templates.clone().or(from_variable) {
            templates = load::load(&path, load::commit_of(&release::every_object(bundle)))?;
            match &templates {
                Some(templates) => self.say("templates", &templates.label),
                None => self.warn(&format!(
                    "{} is a bare git repository and no input names the operator's commit, so no templates are used",
                    path.display()
                )),
            }
        }
        Ok(detected.map(|detected| detected.with_templates(templates, bundle)))
    }
}
