//! The blanks of a template that was never rendered.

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
pub fn in_value(text: &str) -> Option<String> {
    let angled = || {
        enclosed(text, "<", ">")
            .find(|inner| is_identifier(&inner.replace([' ', ':', '/'], "_")))
            .map(|inner| show("<", inner, ">"))
    };
    // A dollar sign is data in a plain URL, a path or a password, but never in a name or in base64.
    let bare = text.rsplit_once('$').filter(|(before, name)| {
        is_identifier(name) && (before.contains(";base64,") || !before.contains([':', '/', '=']))
    });
    in_syntax(text).or_else(angled).or(bare.map(|(_, name)| format!("${name}")))
}

/// In content, where Go templates, shell variables and markup are all common.
pub fn in_content(path: &str, text: &str) -> Option<String> {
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

/// The line and the short form of the first blank in an object, among the values that never hold one on purpose.
pub fn in_object(tree: &Tree) -> Option<(u32, String)> {
    const FREE_TEXT: [&str; 7] =
        ["annotations", "data", "stringData", "status", "passwordHash", "kernelArguments", "additionalKernelArgs"];
    if let Some(text) = tree.as_str() {
        let is_plain_content = text.starts_with("data:") && !text.contains(";base64,");
        return if is_plain_content { None } else { Some((tree.line, in_value(text)?)) };
    }
    tree.items().iter().find_map(in_object).or_else(|| {
        tree.entries().iter().find_map(|(key, value)| {
            let is_content = matches!(&**key, "contents" | "inline") && !value.is_map();
            if is_content || FREE_TEXT.contains(&&**key) {
                return None;
            }
            in_value(key).map(|found| (value.line, found)).or_else(|| in_object(value))
        })
    })
}
