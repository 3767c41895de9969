//! Templates that were never rendered.

use super::entries;
use crate::check::catalogue::{Rule, Severity};
use crate::check::finding::Findings;
use crate::check::scene::Scene;
use crate::content::{payload, secrets};
use crate::generate::registries::rules::rule_refusal;
use crate::input::placeholder::{in_content, in_value};
use crate::model::ignition::{FILES, File, PATH_LISTS, UNITS, Unit};
use crate::model::kind::Kind;
use crate::model::mirrors::MirrorRule;
use crate::model::names::ROLE_LABEL;
use crate::model::tree::Tree;

pub fn check(context: &Scene<'_>, findings: &mut Findings) {
    for object in context.objects.iter().filter(|object| object.kind != Kind::Other) {
        let is_policy = object.is_in_policy();
        let mut report = |field: String, tree: &Tree, found: Option<String>, severity| {
            let Some(found) = found else { return };
            let short = field.trim_start_matches("spec.config.");
            if is_policy && found.starts_with("{{") {
                findings.on_line(
                    Rule::NotSimulated,
                    object,
                    &field,
                    tree.line,
                    format!("{short} is a policy template, and is not checked"),
                );
            } else {
                findings
                    .on_line(
                        Rule::Placeholder,
                        object,
                        &field,
                        tree.line,
                        format!("{short} still holds {}", secrets::quoted(found)),
                    )
                    .severity(severity);
            }
        };
        let mut exact = |field: String, tree: &Tree| report(field, tree, in_value(tree.text()), Severity::Error);
        exact("metadata.name".to_owned(), object.tree.at("metadata.name"));
        for (key, value) in object.labels().entries() {
            exact(
                if &**key == ROLE_LABEL { super::ROLE_FIELD.to_owned() } else { format!("metadata.labels[{key}]") },
                value,
            );
        }
        for rule in MirrorRule::all_of(object) {
            let names = Tree::from(format!("{} {}", rule.source, rule.mirrors.join(" "))).on_line(rule.origin().line);
            exact(rule_refusal(&rule, String::new()).fault.field, &names);
        }
        for route in
            ["spec.httpProxy", "spec.httpsProxy", "spec.osImageURL", "spec.kernelType", "spec.config.ignition.version"]
        {
            exact(route.to_owned(), object.tree.at(route));
        }
        for (route, entry) in PATH_LISTS.into_iter().flat_map(|list| entries(object, list)) {
            exact(format!("{route}.path"), entry.get("path"));
            exact(format!("{route}.mode"), entry.get("mode"));
            exact(format!("{route}.contents.source"), entry.at("contents.source"));
        }
        entries(object, UNITS).for_each(|(route, unit)| exact(format!("{route}.name"), unit.get("name")));

        for (route, entry) in entries(object, FILES) {
            let source = entry.at("contents.source");
            let empty = source
                .text()
                .trim()
                .ends_with(";base64,")
                .then(|| "an empty base64 payload, as an unset variable leaves".to_owned());
            let found = empty.or_else(|| in_content(File(entry).path(), &payload::text_of(File(entry))?));
            report(format!("{route}.contents"), source, found, Severity::Warning);
        }
        for (route, unit) in entries(object, UNITS) {
            for text in std::iter::once(Unit(unit)).chain(Unit(unit).dropins()).map(|unit| unit.0.get("contents")) {
                report(format!("{route}.text"), text, in_content("/etc/systemd/", text.text()), Severity::Warning);
            }
        }
        for argument in object.spec().get("kernelArguments").items() {
            report("spec.kernelArguments".to_owned(), argument, in_value(argument.text()), Severity::Warning);
        }
    }
}
