//! Fills in an OpenShift Template, as `oc process` does when it is given no parameters.

use std::collections::HashMap;

use super::{Contents, embeds_ours};
use crate::content::json;
use crate::input::concern;
use crate::input::problem::{Problem, ProblemKind};
use crate::input::remainder::{Reason, Unopened};
use crate::model::limits::{self, Limit};
use crate::model::object::Object;
use crate::model::tree::{Tree, Value};

/// Returns the Template's objects. One that needs a parameter without a default is recorded as unopened.
pub fn open(template: &Object, expansion: &mut usize) -> Contents {
    let mut contents = Contents::default();
    let parameters = template.tree.get("parameters").items();
    let values = parameters.iter().map(|parameter| (parameter.get("name").text(), default_of(parameter))).collect();
    let mut filler = Filler { values, unknown: None, expansion };
    let labels = filler.tree(template.tree.get("labels"));
    let unknown_in_labels = filler.unknown.take();
    for written in template.tree.get("objects").items() {
        let mut object = filler.tree(written);
        // The Template's labels go on every object, and win.
        if !labels.is_zero() {
            let own = object.at("metadata.labels").entries().iter().filter(|(key, _)| labels.find(key).is_none());
            let merged = Tree::map(own.chain(labels.entries()).cloned());
            *filler.expansion += size_of_val(merged.entries());
            object.set_at("metadata.labels", merged);
        }
        if filler.is_over_limit() {
            contents.problems.push(Problem::new(&template.file, ProblemKind::Limit, Limit::DecodedBytes.to_string()));
            break;
        }
        match filler.unknown.take().or_else(|| unknown_in_labels.clone()) {
            None => contents.objects.push((object, None)),
            Some(parameter) if may_hold_ours(&object) => {
                let title = format!("{} {}", written.get("kind").text(), written.at("metadata.name").text());
                let reason = Reason::Parameter { object: title, parameter };
                contents.unopened.push(Unopened { origin: template.origin_on(written.line), reason });
            }
            Some(_) => {}
        }
    }
    contents
}

fn may_hold_ours(object: &Tree) -> bool {
    let has_manifests = object.get("data").entries().iter().any(|(_, value)| concern::is_declared_in(value.text()));
    concern::may_be_ours(object) || embeds_ours(object) || has_manifests || object.get("kind").text().contains("${")
}

/// Returns a parameter's value, or `None` if the user must give it or it is generated at random.
fn default_of(parameter: &Tree) -> Option<String> {
    let value = parameter.get("value");
    let text = value.as_str().map_or_else(|| value.to_json(), str::to_owned);
    let must_not_be_empty = parameter.get("required").is_true() || parameter.has("generate");
    let is_unusable = text.is_empty() && must_not_be_empty;
    if value.is_null() || is_unusable { None } else { Some(text) }
}

/// Replaces the references to parameters with their default values.
struct Filler<'a> {
    values: HashMap<&'a str, Option<String>>,
    /// The first parameter that was needed and has no default.
    unknown: Option<String>,
    /// How many bytes the replacements have added to the file so far.
    expansion: &'a mut usize,
}

impl Filler<'_> {
    fn tree(&mut self, tree: &Tree) -> Tree {
        let filled = match &tree.value {
            Value::Str(text) => self.typed(text).unwrap_or_else(|| self.text(text).into()),
            Value::List(items) => Tree::list(items.iter().map(|item| self.tree(item))),
            Value::Map(entries) => Tree::map(entries.iter().map(|(key, value)| (self.text(key), self.tree(value)))),
            _ => tree.clone(),
        };
        filled.on_line(tree.line)
    }

    /// Fills in a value that is just `${{NAME}}`. The parameter is read as JSON, or else taken as a string.
    fn typed(&mut self, text: &str) -> Option<Tree> {
        let value = self.value(text.strip_prefix("${{")?.strip_suffix("}}")?)?;
        *self.expansion += value.matches([',', '[', '{']).count() * size_of::<Tree>();
        Some(json::parse(&value).unwrap_or_else(|_| value.into()))
    }

    /// Replaces each `${NAME}` in a string. What is no parameter, such as a shell's `${HOME}`, stays as it is.
    fn text(&mut self, text: &str) -> String {
        let mut parts = text.split("${");
        let mut filled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            match part.split_once('}').and_then(|(name, rest)| Some((self.value(name)?, rest))) {
                Some((value, rest)) => filled.extend([&value, rest]),
                None => filled.extend(["${", part]),
            }
        }
        filled
    }

    /// Returns a parameter's value and counts its size. If it has no default, it is noted as missing.
    fn value(&mut self, name: &str) -> Option<String> {
        let Some(value) = self.values.get(name)? else {
            self.unknown.get_or_insert_with(|| name.to_owned());
            return None;
        };
        *self.expansion += value.len();
        if self.is_over_limit() { None } else { Some(value.clone()) }
    }

    fn is_over_limit(&self) -> bool {
        *self.expansion > limits::DECODED_BYTES
    }
}
