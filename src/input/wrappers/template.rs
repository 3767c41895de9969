//! Fills in an OpenShift Template, as `oc process` does when it is given no parameters.

use std::collections::HashMap;

use super::{WrapperContents, embeds_relevant_object};
use crate::content::json;
use crate::input::problem::{InputProblem, ProblemKind};
use crate::input::relevance;
use crate::input::source_facts::{UnopenedReason, UnopenedSource};
use crate::model::limits::{self, InputLimit};
use crate::model::object::KubeObject;
use crate::model::tree::{JsonTree, TreeValue};

/// Returns the Template's objects. One that needs a parameter without a default is recorded as unopened.
pub fn open(template: &KubeObject, expansion: &mut usize) -> WrapperContents {
    let mut contents = WrapperContents::default();
    let parameters = template.tree.get("parameters").items();
    let values = parameters.iter().map(|parameter| (parameter.get("name").text(), default_value(parameter))).collect();
    let mut filler = ParameterFiller { values, missing_parameter: None, expansion };
    let labels = filler.fill_tree(template.tree.get("labels"));
    let unknown_in_labels = filler.missing_parameter.take();
    for written in template.tree.get("objects").items() {
        let mut object = filler.fill_tree(written);
        // The Template's labels go on every object, and win.
        if !labels.is_zero() {
            let own = object.at("metadata.labels").entries().iter().filter(|(key, _)| labels.find(key).is_none());
            let merged = JsonTree::map(own.chain(labels.entries()).cloned());
            *filler.expansion += size_of_val(merged.entries());
            object.set_at("metadata.labels", merged);
        }
        if filler.is_over_limit() {
            contents.problems.push(InputProblem::new(
                &template.file,
                ProblemKind::Limit,
                InputLimit::DecodedBytes.to_string(),
            ));
            break;
        }
        match filler.missing_parameter.take().or_else(|| unknown_in_labels.clone()) {
            None => contents.objects.push((object, None)),
            Some(parameter) if may_hold_relevant(&object) => {
                let title = format!("{} {}", written.get("kind").text(), written.at("metadata.name").text());
                let reason = UnopenedReason::Parameter { object: title, parameter };
                contents.unopened.push(UnopenedSource { origin: template.origin_on_line(written.line), reason });
            }
            Some(_) => {}
        }
    }
    contents
}

fn may_hold_relevant(object: &JsonTree) -> bool {
    let has_manifests =
        object.get("data").entries().iter().any(|(_, value)| relevance::may_declare_relevant_object(value.text()));
    relevance::may_be_relevant(object)
        || embeds_relevant_object(object)
        || has_manifests
        || object.get("kind").text().contains("${")
}

/// Returns a parameter's value, or `None` if the user must give it or it is generated at random.
fn default_value(parameter: &JsonTree) -> Option<String> {
    let value = parameter.get("value");
    let text = value.as_str().map_or_else(|| value.to_json(), str::to_owned);
    let must_not_be_empty = parameter.get("required").is_true() || parameter.has("generate");
    let is_unusable = text.is_empty() && must_not_be_empty;
    if value.is_null() || is_unusable { None } else { Some(text) }
}

/// Replaces the references to parameters with their default values.
struct ParameterFiller<'a> {
    values: HashMap<&'a str, Option<String>>,
    /// The first parameter that was needed and has no default.
    missing_parameter: Option<String>,
    /// How many bytes the replacements have added to the file so far.
    expansion: &'a mut usize,
}

impl ParameterFiller<'_> {
    fn fill_tree(&mut self, tree: &JsonTree) -> JsonTree {
        let filled = match &tree.value {
            TreeValue::Str(text) => self.fill_typed_value(text).unwrap_or_else(|| self.fill_text(text).into()),
            TreeValue::List(items) => JsonTree::list(items.iter().map(|item| self.fill_tree(item))),
            TreeValue::Map(entries) => {
                JsonTree::map(entries.iter().map(|(key, value)| (self.fill_text(key), self.fill_tree(value))))
            }
            _ => tree.clone(),
        };
        filled.on_line(tree.line)
    }

    /// Fills in a value that is just `${{NAME}}`. The parameter is read as JSON, or else taken as a string.
    fn fill_typed_value(&mut self, text: &str) -> Option<JsonTree> {
        let value = self.use_parameter(text.strip_prefix("${{")?.strip_suffix("}}")?)?;
        *self.expansion += value.matches([',', '[', '{']).count() * size_of::<JsonTree>();
        Some(json::parse(&value).unwrap_or_else(|_| value.into()))
    }

    /// Replaces each `${NAME}` in a string. What is no parameter, such as a shell's `${HOME}`, stays as it is.
    fn fill_text(&mut self, text: &str) -> String {
        let mut parts = text.split("${");
        let mut filled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            match part.split_once('}').and_then(|(name, rest)| Some((self.use_parameter(name)?, rest))) {
                Some((value, rest)) => filled.extend([&value, rest]),
                None => filled.extend(["${", part]),
            }
        }
        filled
    }

    /// Returns a parameter's value and counts its size. If it has no default, it is noted as missing.
    fn use_parameter(&mut self, name: &str) -> Option<String> {
        let Some(value) = self.values.get(name)? else {
            self.missing_parameter.get_or_insert_with(|| name.to_owned());
            return None;
        };
        *self.expansion += value.len();
        if self.is_over_limit() { None } else { Some(value.clone()) }
    }

    fn is_over_limit(&self) -> bool {
        *self.expansion > limits::DECODED_BYTES
    }
}
