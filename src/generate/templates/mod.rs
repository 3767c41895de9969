//! This module renders the operator's templates into the `00-` and `01-` configs. mclens ships no templates, so the
//! user supplies them.
//!
//! [`OperatorTemplates`] holds the templates of one build, and [`TemplateData`] the values that they read. Rendering
//! gives [`RenderedTemplates`], whose [`TemplateReads`] record which fields were read, or a [`TemplateError`].

pub mod data;
mod failure;
mod fields;
mod fragment;
mod functions;
mod language;
mod outline;
mod platform;
mod rendering;
pub mod string_map;
#[cfg(test)]
mod tests;
mod value;
#[cfg(test)]
mod vector_tests;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

pub use data::TemplateData;
pub use failure::{TemplateError, TemplateErrorKind};
pub use fragment::source_of_block_text;
use language::ParsedTemplate;
pub use rendering::{RenderedTemplates, TemplateReads};

use crate::payload::templates::{TEMPLATE_KINDS, TemplateFiles};

/// The templates of one build of the operator, which are cheap to clone.
///
/// They form a tree of `common/<layer>/<kind>/…` and `<role>/<name>/<layer>/<kind>/…`.
#[derive(Clone, Debug)]
pub struct OperatorTemplates {
    /// Where the templates came from, for messages.
    pub label: Arc<str>,

    files: Arc<Vec<TemplateFile>>,
    /// The files of each `<kind>` folder, as indexes into `files`, in the order of the operator's walk.
    folders: Arc<HashMap<String, Vec<usize>>>,
    /// The names of each role's configs.
    roles: Arc<BTreeMap<String, BTreeSet<String>>>,
}

/// One template, which gives a file, a unit or a list of extensions.
#[derive(Debug)]
struct TemplateFile {
    /// The template's full path, for messages.
    file: Arc<str>,
    /// The base name, by which a later layer overrides it.
    name: String,
    bytes: Arc<[u8]>,
    /// The parsed template. It is parsed on first use, since the operator never sees a mistake in another platform's
    /// layer.
    program: OnceLock<Result<ParsedTemplate, TemplateError>>,
}

impl TemplateFile {
    fn program(&self) -> Result<&ParsedTemplate, TemplateError> {
        let parse =
            || language::parse(str::from_utf8(&self.bytes).map_err(|_| TemplateError::unsupported("not UTF-8 text"))?);
        self.program.get_or_init(parse).as_ref().map_err(TemplateError::clone)
    }
}

impl OperatorTemplates {
    /// Sorts the files into the operator's folders. None is parsed before it is used.
    pub fn new(source: &TemplateFiles) -> Self {
        let label = &source.label;
        let mut files = Vec::new();
        let mut folders: HashMap<String, Vec<usize>> = HashMap::new();
        let mut roles: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for (path, bytes) in &source.entries {
            let parts: Vec<&str> = path.split('/').collect();
            let depth = match parts[..] {
                ["common", ..] => 3,
                [role, name, _, ..] => {
                    roles.entry(role.to_owned()).or_default().insert(name.to_owned());
                    4
                }
                _ => continue,
            };
            if let Some((folder @ [.., kind], [.., name])) = parts.split_at_checked(depth)
                && TEMPLATE_KINDS.contains(kind)
                && !name.is_empty()
            {
                folders.entry(folder.join("/")).or_default().push(files.len());
                let file = format!("{label}/{path}").into();
                files.push(TemplateFile {
                    file,
                    name: (*name).to_owned(),
                    bytes: bytes.clone(),
                    program: OnceLock::new(),
                });
            }
        }
        Self { label: label.clone(), files: files.into(), folders: folders.into(), roles: roles.into() }
    }
}
