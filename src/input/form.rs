//! Telling a manifest from the other sources that a repository holds.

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

/// `documents` is the strict reading of `text`, and `file` has its objects.
pub fn of(file: &File, text: &str, documents: &Documents) -> Form {
    let first = documents.trees.iter().find(|tree| !tree.is_null());
    let is_broken = !documents.errors.is_empty();
    // Flux has an object of this name, which people save under it.
    let is_flux = first.is_some_and(|tree| tree.get("apiVersion").text().starts_with("kustomize.toolkit."));
    if KUSTOMIZATION_FILES.contains(&file.place.file_name()) && !is_flux {
        let settings = if is_broken { Tree::default() } else { first.cloned().unwrap_or_else(Tree::empty_map) };
        return Form::Kustomization(settings);
    }
    let extension = paths::extension(&file.place.inner);
    let is_yaml = file.place.has_manifest_extension() || file.place.is_named() || extension == "bu";
    let broken_lines = || documents.errors.iter().filter_map(|error| Some((error.line, line(text, error.line)?)));
    if TEMPLATE_EXTENSIONS.contains(&extension)
        || is_yaml
            && is_broken
            && (text.lines().any(is_directive) || broken_lines().any(|(_, line)| has_directive(line)))
    {
        return Form::Template { holds_ours: concern::is_declared_in(text) };
    }
    let is_butane = match first {
        Some(tree) => tree.get("variant").text() == "openshift",
        None => extension == "bu" && concern::is_declared_in(text),
    };
    if is_butane {
        return Form::Butane(text.to_owned());
    }
    if is_broken && !concern::is_declared_in(text) && !file.objects.iter().any(concern::bears_on_render) {
        // An object that breaks off before it has said what it is may be anything.
        let has = |key| concern::values_of(key, text).next().is_some();
        let is_foreign = has("apiVersion") && has("kind") || !["apiVersion", "kind", "metadata"].into_iter().any(has);
        return if is_foreign { Form::Foreign } else { Form::Manifest };
    }
    let in_syntax = broken_lines().find_map(|(number, line)| Some((number, placeholder::in_syntax(line)?)));
    match file.objects.iter().find_map(blank_in).or(in_syntax) {
        _ if !is_yaml => Form::Manifest,
        Some((_, found)) if has_directive(&found) => Form::Template { holds_ours: true },
        Some((line, found)) => Form::Unfilled(unfilled(Origin { file: file.place.shown.clone(), line }, &found)),
        None => Form::Manifest,
    }
}

/// A digest of a file that a template's output may depend on: a template, plain data, or an object that calls Helm.
pub fn template_input(file: &File, text: &str) -> Option<u64> {
    let is_data = !file.objects.iter().any(|object| object.tree.has("kind"));
    let may_count = file.remainder.has_braces || is_data || text.contains("helm:") || text.contains("HelmRelease");
    let counts =
        matches!(file.remainder.form, Form::Template { .. }) || may_count && file.place.has_manifest_extension();
    if !counts {
        return None;
    }
    let mut hasher = DefaultHasher::new();
    (file.place.below_input(), text).hash(&mut hasher);
    Some(hasher.finish())
}

/// ACM fills in a policy's objects on the cluster, and what a cluster has stored is no template.
pub fn blank_in(object: &Object) -> Option<(u32, String)> {
    let may_be_template =
        object.standing == Standing::Manifest && !object.is_in_policy() && concern::bears_on_render(object);
    if may_be_template { placeholder::in_object(&object.tree) } else { None }
}

pub fn unfilled(origin: Origin, blank: &str) -> Unopened {
    Unopened { origin, reason: Reason::Placeholder(secrets::quoted(blank)) }
}

fn line(text: &str, number: u32) -> Option<&str> {
    text.lines().nth(number.saturating_sub(1) as usize)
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
