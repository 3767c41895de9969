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
    if let Some(problem) = find_wrong_type(template) {
        contents.problems.push(problem);
        return contents;
    }
    let parameters = template.tree.get("parameters").items();
    let values = parameters
        .iter()
        .filter(|parameter| is_parameter_name(parameter.get("name").text()))
        .map(|parameter| (parameter.get("name").text(), default_value(parameter)))
        .collect();
    let mut filler = ParameterFiller { values, missing_parameter: None, expansion };
    let labels = filler.fill_labels(template.tree.get("labels"));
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

/// Returns the first field for whose type `oc process` refuses the whole Template, if that may hold a relevant object.
fn find_wrong_type(template: &KubeObject) -> Option<InputProblem> {
    const TEXT_FIELDS: [&str; 6] = ["name", "value", "displayName", "description", "generate", "from"];
    if !template.tree.get("objects").items().iter().any(may_hold_relevant) {
        return None;
    }
    let refuse = |field: String, value: &JsonTree, expected: &str| {
        let cause = format!("{field} is {} where `oc process` needs {expected}", value.type_name());
        let origin = template.origin_on_line(value.line);
        Some(InputProblem { origin, kind: ProblemKind::Syntax, cause })
    };
    let is_text = |value: &JsonTree| value.is_null() || value.as_str().is_some();
    let parameters = template.tree.get("parameters");
    if !parameters.is_null() && !parameters.is_list() {
        return refuse("parameters".to_owned(), parameters, "a list");
    }
    for (index, parameter) in parameters.items().iter().enumerate() {
        if !parameter.is_null() && !parameter.is_map() {
            return refuse(format!("parameters[{index}]"), parameter, "a map with a name");
        }
        if let Some(key) = TEXT_FIELDS.into_iter().find(|key| !is_text(parameter.get(key))) {
            return refuse(format!("parameters[{index}].{key}"), parameter.get(key), "a string");
        }
        let required = parameter.get("required");
        if !required.is_null() && required.as_bool().is_none() {
            return refuse(format!("parameters[{index}].required"), required, "true or false");
        }
    }
    let (_, label) = template.tree.get("labels").entries().iter().find(|(_, value)| !is_text(value))?;
    refuse("a value of labels".to_owned(), label, "a string")
}

/// Whether `oc process` looks for references to a parameter of this name.
fn is_parameter_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

fn may_hold_relevant(object: &JsonTree) -> bool {
    let has_manifests =
        object.get("data").entries().iter().any(|(_, value)| relevance::may_declare_relevant_object(value.text()));
    relevance::may_be_relevant(object)
        || embeds_relevant_object(object)
        || has_manifests
        || object.get("kind").text().contains("${")
}

/// Returns a parameter's value, or `None` if the user must give it or it is generated at random. An optional parameter
/// without a value is empty.
fn default_value(parameter: &JsonTree) -> Option<String> {
    let value = parameter.get("value").text();
    let must_not_be_empty = parameter.get("required").is_true() || !parameter.get("generate").is_zero();
    if value.is_empty() && must_not_be_empty { None } else { Some(value.to_owned()) }
}

/// Returns the parameter's name if `text` is just `${{NAME}}`.
fn typed_reference(text: &str) -> Option<&str> {
    text.strip_prefix("${{")?.strip_suffix("}}")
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

    /// Fills in the Template's labels, whose values stay strings even if they are written as `${{NAME}}`.
    fn fill_labels(&mut self, labels: &JsonTree) -> JsonTree {
        let mut filled = Vec::new();
        for (key, value) in labels.entries() {
            let text = typed_reference(value.text()).and_then(|name| self.use_parameter(name));
            let text = text.unwrap_or_else(|| self.fill_text(value.text()));
            filled.push((self.fill_text(key), JsonTree::from(text).on_line(value.line)));
        }
        JsonTree::map(filled)
    }

    /// Fills in a value that is just `${{NAME}}`. The parameter is read as JSON, or else taken as a string.
    fn fill_typed_value(&mut self, text: &str) -> Option<JsonTree> {
        let value = self.use_parameter(typed_reference(text)?)?;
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
