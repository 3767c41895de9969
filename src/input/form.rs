//! Tells a manifest from the other sources that a repository holds: kustomizations, Butane files and templates.

use super::file::InputFile;
use super::placeholder;
use super::relevance;
use super::source_facts::{SourceForm, UnopenedReason, UnopenedSource};
use super::text::ParsedDocuments;
use crate::content::secrets;
use crate::model::kind::ObjectKind;
use crate::model::object::{InputOrigin, KubeObject, ObjectSource};
use crate::model::paths;
use crate::model::tree::JsonTree;

pub const KUSTOMIZATION_FILES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
const TEMPLATE_EXTENSIONS: [&str; 7] = ["j2", "jinja", "jinja2", "tpl", "tmpl", "gotmpl", "template"];

/// Decides what kind of source a file is. `documents` is the strict reading of `text`, and `file` has its objects.
pub fn classify_source(file: &InputFile, text: &str, documents: &ParsedDocuments) -> SourceForm {
    let first = documents.trees.iter().find(|tree| !tree.is_null());
    let is_broken = !documents.errors.is_empty();
    // Flux has a kind named Kustomization, which people save under the same file name.
    let is_flux = first.is_some_and(|tree| tree.get("apiVersion").text().starts_with("kustomize.toolkit."));
    if KUSTOMIZATION_FILES.contains(&file.place.file_name()) && !is_flux {
        let settings = if is_broken { JsonTree::default() } else { first.cloned().unwrap_or_else(JsonTree::empty_map) };
        return SourceForm::Kustomization(settings);
    }

    let extension = paths::extension(&file.place.logical_path);
    let is_yaml = file.place.has_manifest_extension() || file.place.is_named_by_user() || extension == "bu";
    let is_yaml_template = is_yaml && is_broken && is_broken_by_directives(text, documents);
    if TEMPLATE_EXTENSIONS.contains(&extension) || is_yaml_template {
        return SourceForm::Template { holds_relevant: relevance::may_declare_relevant_object(text) };
    }

    let is_butane = match first {
        Some(tree) => tree.get("variant").text() == "openshift",
        None => extension == "bu" && relevance::may_declare_relevant_object(text),
    };
    if is_butane {
        return SourceForm::Butane(text.to_owned());
    }
    if is_broken && !relevance::may_declare_relevant_object(text) && !file.objects.iter().any(relevance::affects_render)
    {
        return classify_broken_text(text);
    }
    if !is_yaml {
        return SourceForm::Manifest;
    }

    let in_syntax =
        error_lines(text, documents).find_map(|(number, line)| Some((number, placeholder::find_in_syntax(line)?)));
    match file.objects.iter().find_map(find_placeholder).or(in_syntax) {
        Some((_, found)) if has_directive(&found) => SourceForm::Template { holds_relevant: true },
        Some((line, found)) => {
            SourceForm::Unfilled(unfilled_source(InputOrigin { file: file.place.display_path.clone(), line }, &found))
        }
        None => SourceForm::Manifest,
    }
}

/// Classifies text that does not parse and names no relevant kind. An object that breaks off before it has said what it
/// is may be anything, so it stays a manifest and its error is reported.
fn classify_broken_text(text: &str) -> SourceForm {
    let has_key = |key| relevance::scan_values(key, text).next().is_some();
    let declares_other_kind = has_key("apiVersion") && has_key("kind");
    let is_no_object = !["apiVersion", "kind", "metadata"].into_iter().any(has_key);
    if declares_other_kind || is_no_object { SourceForm::Foreign } else { SourceForm::Manifest }
}

fn is_broken_by_directives(text: &str, documents: &ParsedDocuments) -> bool {
    text.lines().any(is_directive) || error_lines(text, documents).any(|(_, line)| has_directive(line))
}

/// Returns the line and the short form of the first placeholder in a relevant manifest. Objects in an ACM policy are
/// left alone, since ACM fills them in on the cluster.
pub fn find_placeholder(object: &KubeObject) -> Option<(u32, String)> {
    // Of another operator's object it matters only whether it changes, and that shows with a placeholder too.
    let is_judged = object.kind != ObjectKind::Other && relevance::affects_render(object);
    let may_be_template = object.source == ObjectSource::Manifest && !object.is_in_policy() && is_judged;
    if may_be_template { placeholder::find_in_object(&object.tree) } else { None }
}

/// Creates the record of a source that was not read because it still holds `placeholder`.
pub fn unfilled_source(origin: InputOrigin, placeholder: &str) -> UnopenedSource {
    UnopenedSource { origin, reason: UnopenedReason::Placeholder(secrets::mark_as_input(placeholder)) }
}

/// Returns the number and the text of each line that has a syntax error.
fn error_lines<'a>(text: &'a str, documents: &'a ParsedDocuments) -> impl Iterator<Item = (u32, &'a str)> {
    documents.errors.iter().filter_map(|error| {
        let line = text.lines().nth(error.line.saturating_sub(1) as usize)?;
        Some((error.line, line))
    })
}

fn has_directive(text: &str) -> bool {
    text.contains("{{") || text.contains("{%")
}

/// Whether a directive stands where YAML needs a key or a value. A script inside a manifest has them elsewhere.
fn is_directive(line: &str) -> bool {
    let line = line.trim_start_matches([' ', '\t', '-']);
    let value = line.split_once(": ").filter(|(key, _)| !key.contains(' ')).map_or(line, |(_, value)| value);
    ["{{", "{%"].iter().any(|open| line.starts_with(open) || value.trim_start().starts_with(open))
}
