//! Templates that were never rendered.

use super::entries;
use crate::check::catalogue::{Rule, Severity};
use crate::check::finding::Findings;
use crate::check::scene::Scene;
use crate::content::payload;
use crate::generate::registries::rules::rule_refusal;
use crate::model::ignition::{FILES, File, PATH_LISTS, UNITS, Unit};
use crate::model::kind::Kind;
use crate::model::mirrors::MirrorRule;
use crate::model::names::ROLE_LABEL;
use crate::model::object::{Object, Wrapper};
use crate::model::paths;
use crate::model::tree::Tree;

/// Each text between `open` and `close` that is short and on one line.
fn enclosed<'a>(text: &'a str, open: &'a str, close: &'a str) -> impl Iterator<Item = &'a str> {
    text.split(open)
        .skip(1)
        .filter_map(move |rest| rest.split_once(close))
        .map(|(inner, _)| inner)
        .filter(|inner| inner.len() <= 200 && !inner.contains('\n'))
}

fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.len() <= 60
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
}

/// A placeholder in its short form. Only a bare name is quoted, since an expression may hold a secret default.
fn show(open: &str, inner: &str, close: &str) -> String {
    format!("{open}{}{close}", if is_identifier(inner.trim().trim_start_matches('.')) { inner } else { "…" })
}

/// What breaks the YAML itself.
pub fn in_syntax(text: &str) -> Option<String> {
    [("{{", "}}"), ("{%", "%}"), ("${", "}")]
        .into_iter()
        .find_map(|(open, close)| enclosed(text, open, close).next().map(|inner| show(open, inner, close)))
}

/// In a name, label or URL, where none of these is ever meant.
fn in_value(text: &str) -> Option<String> {
    let angled = || {
        enclosed(text, "<", ">")
            .find(|inner| is_identifier(&inner.replace(' ', "_")))
            .map(|inner| show("<", inner, ">"))
    };
    // A dollar sign is data in a plain URL, a path or a password, but never in a name or in base64.
    let bare = text.rsplit_once('$').filter(|(before, name)| {
        is_identifier(name) && (before.contains(";base64,") || !before.contains([':', '/', '=']))
    });
    in_syntax(text).or_else(angled).or(bare.map(|(_, name)| format!("${name}")))
}

/// In content, where Go templates, shell variables and markup are all common.
fn in_content(path: &str, text: &str) -> Option<String> {
    let code: String =
        text.lines().filter(|line| !line.trim_start().starts_with(['#', ';'])).collect::<Vec<_>>().join("\n");
    let is_variable = |inner: &&str| {
        is_identifier(inner.split('|').next().unwrap_or_default().trim())
            && !matches!(inner.trim(), "end" | "else" | "println")
    };
    let jinja = enclosed(&code, "{{", "}}")
        .find(is_variable)
        .filter(|_| paths::extension(path) != "tmpl")
        .map(|inner| show("{{", inner, "}}"));
    let expands = text.starts_with("#!")
        || ["/systemd/", "/sysconfig/", "/profile", "/bin/", "/udev/"].iter().any(|part| path.contains(part))
        || matches!(paths::extension(path), "sh" | "env" | "tmpl");
    let is_shouted = |inner: &&str| {
        inner.len() > 1 && inner.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
    };
    let shell = || enclosed(&code, "${", "}").find(is_shouted).filter(|_| !expands).map(|inner| show("${", inner, "}"));
    let is_blank = |inner: &&str| is_identifier(inner) && (inner.contains(['_', '-']) || is_shouted(inner));
    let angled = || {
        enclosed(&code, "<", ">")
            .find(is_blank)
            .filter(|_| !text.starts_with("#!") && !code.contains("</") && !code.contains("(?"))
            .map(|inner| show("<", inner, ">"))
    };
    jinja.or_else(shell).or_else(angled)
}

/// ACM fills these in on the cluster.
pub fn is_policy_template(object: &Object) -> bool {
    object.wrapper == Some(Wrapper::Policy)
        && object.tree.search(&mut |tree| tree.text().contains("{{").then_some(())).is_some()
}

pub fn check(scene: &Scene<'_>, findings: &mut Findings) {
    for object in scene.objects.iter().filter(|object| object.kind != Kind::Other) {
        let is_policy = object.wrapper == Some(Wrapper::Policy);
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
                    .on_line(Rule::Placeholder, object, &field, tree.line, format!("{short} still holds {found}"))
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
