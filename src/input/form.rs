//! Tells a manifest from the other sources that a repository holds: kustomizations, Butane files and templates.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::concern;
use super::file::File;
use super::placeholder;
use super::remainder::{Form, Reason, Unopened};
use super::text::Documents;
use crate::content::secrets;
use crate::model::object::{Object, Origin, Standing};
use crate::model::paths;
use crate::model::tree::Tree;

pub const KUSTOMIZATION_FILES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
const TEMPLATE_EXTENSIONS: [&str; 7] = ["j2", "jinja", "jinja2", "tpl", "tmpl", "gotmpl", "template"];

/// Decides what kind of source a file is. `documents` is the strict reading of `text`, and `file` has its objects.
pub fn of(file: &File, text: &str, documents: &Documents) -> Form {
    let first = documents.trees.iter().find(|tree| !tree.is_null());
    let is_broken = !documents.errors.is_empty();
    // Flux has a kind named Kustomization, which people save under the same file name.
    let is_flux = first.is_some_and(|tree| tree.get("apiVersion").text().starts_with("kustomize.toolkit."));
    if KUSTOMIZATION_FILES.contains(&file.place.file_name()) && !is_flux {
        let settings = if is_broken { Tree::default() } else { first.cloned().unwrap_or_else(Tree::empty_map) };
        return Form::Kustomization(settings);
    }

    let extension = paths::extension(&file.place.inner);
    let is_yaml = file.place.has_manifest_extension() || file.place.is_named() || extension == "bu";
    let is_yaml_template = is_yaml && is_broken && is_broken_by_directives(text, documents);
    if TEMPLATE_EXTENSIONS.contains(&extension) || is_yaml_template {
        return Form::Template { holds_relevant: concern::is_declared_in(text) };
    }

    let is_butane = match first {
        Some(tree) => tree.get("variant").text() == "openshift",
        None => extension == "bu" && concern::is_declared_in(text),
    };
    if is_butane {
        return Form::Butane(text.to_owned());
    }
    if is_broken && !concern::is_declared_in(text) && !file.objects.iter().any(concern::bears_on_render) {
        return classify_broken_text(text);
    }
    if !is_yaml {
        return Form::Manifest;
    }

    let in_syntax =
        error_lines(text, documents).find_map(|(number, line)| Some((number, placeholder::in_syntax(line)?)));
    match file.objects.iter().find_map(blank_in).or(in_syntax) {
        Some((_, found)) if has_directive(&found) => Form::Template { holds_relevant: true },
        Some((line, found)) => Form::Unfilled(unfilled(Origin { file: file.place.shown.clone(), line }, &found)),
        None => Form::Manifest,
    }
}

/// Classifies text that does not parse and names no relevant kind. An object that breaks off before it has said what it
/// is may be anything, so it stays a manifest and its error is reported.
fn classify_broken_text(text: &str) -> Form {
    let has_key = |key| concern::values_of(key, text).next().is_some();
    let declares_other_kind = has_key("apiVersion") && has_key("kind");
    let is_no_object = !["apiVersion", "kind", "metadata"].into_iter().any(has_key);
    if declares_other_kind || is_no_object { Form::Foreign } else { Form::Manifest }
}

fn is_broken_by_directives(text: &str, documents: &Documents) -> bool {
    text.lines().any(is_directive) || error_lines(text, documents).any(|(_, line)| has_directive(line))
}

/// Returns a digest of the file if a template's output may depend on it. That is so for a template, for plain data such
/// as Helm values, and for an object that calls Helm.
pub fn template_input(file: &File, text: &str) -> Option<u64> {
    let is_data = !file.objects.iter().any(|object| object.tree.has("kind"));
    let may_feed_template =
        file.remainder.has_braces || is_data || text.contains("helm:") || text.contains("HelmRelease");
    let is_values_file = may_feed_template && file.place.has_manifest_extension();
    let is_template = matches!(file.remainder.form, Form::Template { .. });
    if !is_template && !is_values_file {
        return None;
    }
    let mut hasher = DefaultHasher::new();
    (file.place.below_input(), text).hash(&mut hasher);
    Some(hasher.finish())
}

/// Returns the line and the short form of the first placeholder in a relevant manifest. Objects in an ACM policy are
/// left alone, since ACM fills them in on the cluster.
pub fn blank_in(object: &Object) -> Option<(u32, String)> {
    let may_be_template =
        object.standing == Standing::Manifest && !object.is_in_policy() && concern::bears_on_render(object);
    if may_be_template { placeholder::in_object(&object.tree) } else { None }
}

/// Creates the record of a source that was not read because it still holds `placeholder`.
pub fn unfilled(origin: Origin, placeholder: &str) -> Unopened {
    Unopened { origin, reason: Reason::Placeholder(secrets::quoted(placeholder)) }
}

/// Returns the number and the text of each line that has a syntax error.
fn error_lines<'a>(text: &'a str, documents: &'a Documents) -> impl Iterator<Item = (u32, &'a str)> {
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
