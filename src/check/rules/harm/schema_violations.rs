//! Rules that check an object against its kind's schema, to find the keys that the API server drops and the values that
//! it refuses.

use super::api_schema::{self, ApiFieldType};
use crate::check::catalogue::Rule;
use crate::check::context::RuleContext;
use crate::check::finding::{Finding, FindingList};
use crate::content::secrets::InputText;
use crate::generate::runtime;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectSource};
use crate::model::pool::LabelSelector;
use crate::model::spelling;
use crate::model::tree::{JsonTree, TreeValue};
use crate::model::well_known_objects::USER_NAMESPACE;
use crate::model::words::{join_with_and, truncate_with_ellipsis};
use crate::render::decode::{list_entry_label, wrong_type_fault};

pub fn check(context: &RuleContext<'_>, findings: &mut FindingList) {
    // What a cluster has stored has been through the API server, and may be of a release that we do not know.
    for object in context.objects.iter().filter(|object| object.source != ObjectSource::ClusterDump) {
        let is_unrelated =
            matches!(object.kind, ObjectKind::ConfigMap | ObjectKind::Secret) && object.namespace() != USER_NAMESPACE;
        if !is_unrelated && let Some(shape) = api_schema::object_schema(object.kind) {
            SchemaCheck { object, findings, selector: None }.check_value(&object.tree, shape, "");
        }
        if object.kind == ObjectKind::ContainerRuntimeConfig {
            check_runtime_settings(context, object, findings);
        }
    }
}

/// Walks one object beside its schema, and reports where they disagree.
struct SchemaCheck<'a> {
    object: &'a KubeObject,
    findings: &'a mut FindingList,
    /// The route of the selector that is being checked. Findings inside it name the whole selector, as other rules do.
    selector: Option<String>,
}

impl SchemaCheck<'_> {
    fn report(&mut self, rule: Rule, route: &str, tree: &JsonTree, problem: &str) -> &mut Finding {
        let field = self.selector.as_deref().unwrap_or(route);
        self.findings.on_line(rule, self.object, field, tree.line, format!("{route} {problem}"))
    }

    fn check_value(&mut self, tree: &JsonTree, shape: &ApiFieldType, route: &str) {
        // A policy's template is text, whatever it comes to.
        if tree.is_null() || tree.text().contains("{{") {
            return;
        }
        if let Some(expected) = unmet_type(tree, shape) {
            let problem = format!("{}, so the API server refuses the object", wrong_type_fault(tree, expected).rule);
            let is_nested = matches!(
                shape,
                ApiFieldType::List(_) | ApiFieldType::TextMap | ApiFieldType::Selector(_) | ApiFieldType::Record(_)
            );
            let finding = self.report(Rule::WrongType, route, tree, &problem);
            if is_nested {
                finding.fix(format!("Write {expected}; each item of a list begins with a dash."));
            }
            return;
        }
        match shape {
            ApiFieldType::Record(fields) => self.check_record(tree, fields, route),
            ApiFieldType::List(inner) => {
                for (index, item) in tree.items().iter().enumerate() {
                    self.check_value(item, inner, &format!("{route}{}", list_entry_label(item, index)));
                }
            }
            ApiFieldType::TextMap => {
                for (key, value) in tree.entries() {
                    self.check_value(
                        value,
                        &ApiFieldType::Text,
                        &format!("{route}[{}]", truncate_with_ellipsis(key, 80)),
                    );
                }
            }
            ApiFieldType::Selector(inner) => self.check_selector(tree, inner, route),
            ApiFieldType::OneOf(choices) if !choices.iter().any(|choice| choice == tree.text()) => {
                let given = InputText::from(truncate_with_ellipsis(&tree.to_json(), 40));
                let problem = format!(
                    "is {given} and not one of {}, so the API server refuses the object",
                    join_with_and(choices, 9)
                );
                self.report(Rule::InvalidValue, route, tree, &problem);
            }
            ApiFieldType::CountOrPercentage if tree.as_str().is_some_and(|text| !is_percentage(text)) => {
                self.report(Rule::InvalidValue, route, tree, "is text but no percentage, so no node is ever updated")
                    .fix("Write a bare number, or a whole percentage such as 10%.");
            }
            _ => {}
        }
    }

    fn check_selector(&mut self, tree: &JsonTree, shape: &ApiFieldType, route: &str) {
        self.selector = Some(route.to_owned());
        self.check_value(tree, shape, route);
        if let Some(problem) = LabelSelector::validation_error(tree)
            && !super::has_placeholders(tree)
        {
            self.report(Rule::InvalidValue, route, tree, &format!("is refused by the operator, since {problem}"));
        }
        self.selector = None;
    }

    fn check_record(&mut self, tree: &JsonTree, fields: &[(String, ApiFieldType)], parent: &str) {
        // A key that begins with $ directs a patch.
        for (key, value) in tree.entries().iter().filter(|(key, _)| !key.starts_with('$')) {
            let route = child_route(parent, &truncate_with_ellipsis(key, 80));
            if let Some((_, shape)) = fields.iter().find(|(name, _)| **name == **key) {
                self.check_value(value, shape, &route);
                continue;
            }
            // Nothing is lost with an empty value, except in a selector, where an empty label is still a label.
            let is_label = self.selector.is_some() && value.as_str().is_some();
            if value.is_deeply_zero() && !is_label {
                continue;
            }
            let fix = self.fix_for_unknown_key(key, fields, parent);
            let problem = format!("is no field of this {}, and is dropped", self.object.kind_name());
            self.report(Rule::UnknownKey, &route, value, &problem).fix(fix);
        }
    }

    /// Suggests another spelling or another place for a key that is not among the `fields` of `parent`.
    fn fix_for_unknown_key(&self, key: &str, fields: &[(String, ApiFieldType)], parent: &str) -> String {
        let names = || fields.iter().map(|(name, _)| name.as_str());
        if let Some(meant) = spelling::closest_known_name(key, names()) {
            format!("Write {meant}.")
        } else if let Some((name, _)) = fields.iter().find(|(_, shape)| has_field(shape, key)) {
            format!("Move it under {}.", child_route(parent, name))
        } else if self.selector.as_deref() == Some(parent) {
            "Move it under matchLabels.".to_owned()
        } else {
            format!("Use what the kind has in this place: {}.", join_with_and(names(), 8))
        }
    }
}

/// Names the type that the schema expects, if the value is of another.
fn unmet_type(tree: &JsonTree, shape: &ApiFieldType) -> Option<&'static str> {
    let is_whole = tree.as_int().is_some() || matches!(tree.value, TreeValue::Float(number) if number.fract() == 0.0);
    let (is_met, expected) = match shape {
        ApiFieldType::Any => return None,
        ApiFieldType::Text | ApiFieldType::OneOf(_) => (tree.as_str().is_some(), "a string"),
        ApiFieldType::Flag => (tree.as_bool().is_some(), "true or false"),
        ApiFieldType::Integer => (is_whole, "an integer"),
        ApiFieldType::CountOrPercentage => (is_whole || tree.as_str().is_some(), "an integer or a percentage"),
        ApiFieldType::List(_) => (tree.is_list(), "a list"),
        ApiFieldType::TextMap | ApiFieldType::Selector(_) | ApiFieldType::Record(_) => (tree.is_map(), "a map"),
    };
    (!is_met).then_some(expected)
}

fn child_route(parent: &str, key: &str) -> String {
    if parent.is_empty() { key.to_owned() } else { format!("{parent}.{key}") }
}

fn is_percentage(text: &str) -> bool {
    text.strip_suffix('%').is_some_and(|number| number.parse::<i64>().is_ok())
}

fn has_field(shape: &ApiFieldType, key: &str) -> bool {
    match shape {
        ApiFieldType::Record(fields) => fields.iter().any(|(name, _)| name == key),
        ApiFieldType::List(inner) | ApiFieldType::Selector(inner) => has_field(inner, key),
        _ => false,
    }
}

/// Reports the keys of a ContainerRuntimeConfig that the operator does not pass on to CRI-O.
fn check_runtime_settings(context: &RuleContext<'_>, object: &KubeObject, findings: &mut FindingList) {
    const COMMON_SETTINGS: [&str; 5] = ["pidsLimit", "logLevel", "logSizeMax", "overlaySize", "defaultRuntime"];
    for (key, line) in runtime::settings::ContainerRuntimeSettings::read(object, context.release()).dropped {
        let route = format!("spec.containerRuntimeConfig.{}", truncate_with_ellipsis(&key, 80));
        let message = format!("{route} is no setting that the operator passes to CRI-O, and is dropped");
        let fix = match spelling::closest_known_name(&key, COMMON_SETTINGS) {
            Some(meant) => format!("Write {meant}."),
            None => "Set it in a MachineConfig, with a drop-in in /etc/crio/crio.conf.d.".to_owned(),
        };
        findings.on_line(Rule::UnknownKey, object, &route, line, message).fix(fix);
    }
}
