//! The rule for placeholders, such as `${NAME}` or `{{ name }}`, that a templating tool should have replaced.

use super::entries_with_routes;
use crate::check::catalogue::{Rule, Severity};
use crate::check::context::RuleContext;
use crate::check::finding::FindingList;
use crate::content::quotable;
use crate::content::secrets::{InputText, InputTree};
use crate::generate::registries::validation::rule_refusal;
use crate::input::placeholder::{find_in_content, find_in_value};
use crate::model::ignition::{FILES, IgnitionFile, IgnitionUnit, PATH_LISTS, UNITS};
use crate::model::kind::ObjectKind;
use crate::model::mirrors::MirrorRule;
use crate::model::names::ROLE_LABEL;
use crate::model::object::KubeObject;
use crate::model::proxy::ClusterProxy;
use crate::model::tree::JsonTree;

pub fn check(context: &RuleContext<'_>, findings: &mut FindingList) {
    for object in context.objects.iter().filter(|object| object.kind != ObjectKind::Other) {
        let mut search = PlaceholderSearch { object, is_in_policy: object.is_in_policy(), findings };
        search.check_structured_fields();
        search.check_free_text();
    }
}

/// Looks for placeholders in one object.
struct PlaceholderSearch<'a> {
    object: &'a KubeObject,
    /// The object is wrapped in a policy, whose `{{ … }}` templates are filled in later.
    is_in_policy: bool,
    findings: &'a mut FindingList,
}

impl PlaceholderSearch<'_> {
    /// Checks names, paths and URLs. A placeholder is never valid there, so it is an error.
    fn check_structured_fields(&mut self) {
        let object = self.object;
        self.check_value("metadata.name", object.tree.at("metadata.name"));
        for (key, value) in object.labels().entries() {
            if &**key == ROLE_LABEL {
                self.check_value(super::ROLE_FIELD, value);
            } else {
                self.check_value(&format!("metadata.labels[{key}]"), value);
            }
        }
        for rule in MirrorRule::all_from_object(object) {
            let names =
                JsonTree::from(format!("{} {}", rule.source, rule.mirrors.join(" "))).on_line(rule.origin().line);
            self.check_value(&rule_refusal(&rule, String::new()).fault.field, &names);
        }
        for route in [
            ClusterProxy::HTTP_PROXY,
            ClusterProxy::HTTPS_PROXY,
            "spec.osImageURL",
            "spec.kernelType",
            "spec.config.ignition.version",
        ] {
            self.check_value(route, object.tree.at(route));
        }
        for (route, entry) in PATH_LISTS.into_iter().flat_map(|list| entries_with_routes(object, list)) {
            self.check_value(&format!("{route}.path"), entry.get("path"));
            self.check_value(&format!("{route}.mode"), entry.get("mode"));
            self.check_value(&format!("{route}.contents.source"), entry.at("contents.source"));
        }
        for (route, unit) in entries_with_routes(object, UNITS) {
            self.check_value(&format!("{route}.name"), unit.get("name"));
        }
    }

    /// Checks files, units and kernel arguments. What looks like a placeholder may be meant there, so it is a warning.
    fn check_free_text(&mut self) {
        let object = self.object;
        for (route, entry) in entries_with_routes(object, FILES) {
            if let Some(placeholder) = placeholder_in_file(IgnitionFile(entry)) {
                self.report(
                    &format!("{route}.contents"),
                    entry.at("contents.source").line,
                    placeholder,
                    Severity::Warning,
                );
            }
        }
        for (route, entry) in entries_with_routes(object, UNITS) {
            for unit_or_dropin in std::iter::once(IgnitionUnit(entry)).chain(IgnitionUnit(entry).dropins()) {
                let text = quotable::unit_text(unit_or_dropin);
                if let Some(placeholder) = text.filter_map(|text| find_in_content("/etc/systemd/", text)) {
                    self.report(
                        &format!("{route}.text"),
                        unit_or_dropin.0.get("contents").line,
                        placeholder,
                        Severity::Warning,
                    );
                }
            }
        }
        for argument in quotable::kernel_argument_items(object.spec()) {
            if let Some(placeholder) = argument.text().filter_map(find_in_value) {
                self.report("spec.kernelArguments", argument.line(), placeholder, Severity::Warning);
            }
        }
    }

    fn check_value(&mut self, field: &str, value: &JsonTree) {
        if let Some(placeholder) = InputTree::from(value).text().filter_map(find_in_value) {
            self.report(field, value.line, placeholder, Severity::Error);
        }
    }

    fn report(&mut self, field: &str, line: u32, placeholder: InputText, severity: Severity) {
        let short_field = field.trim_start_matches("spec.config.");
        if self.is_in_policy && placeholder.starts_with("{{") {
            let message = format!("{short_field} is a policy template, and is not checked");
            self.findings.on_line(Rule::NotSimulated, self.object, field, line, message);
        } else {
            let message = format!("{short_field} still holds {placeholder}");
            self.findings.on_line(Rule::Placeholder, self.object, field, line, message).severity(severity);
        }
    }
}

/// Describes the placeholder in a file's content, or the empty payload that an unset variable has left.
fn placeholder_in_file(file: IgnitionFile<'_>) -> Option<InputText> {
    if file.0.at("contents.source").text().trim().ends_with(";base64,") {
        return Some("an empty base64 payload, as an unset variable leaves".to_owned().into());
    }
    quotable::file_text(file)?.borrowed().filter_map(|text| find_in_content(file.path(), text))
}
