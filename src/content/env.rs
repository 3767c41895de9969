//! This file reads environment files, which are made of `NAME=value` lines, into settings.

use std::collections::HashSet;

use super::settings::FileSettings;
use super::syntax::SyntaxError;

/// Parses an environment file. If a name is repeated, its last value wins.
pub fn parse(text: &str) -> Result<FileSettings, SyntaxError> {
    let mut settings = FileSettings::default();
    for (name, value) in parse_assignments(text)? {
        settings.replace(name, strip_needless_quotes(value));
    }
    Ok(settings)
}

/// Returns whether a file of unknown purpose can safely be read as an environment file.
///
/// It cannot if a name is repeated, because the program that reads it may use both values. Nor can it if a line
/// may be something else, such as the command `VAR=x run` or the udev rule `ACTION=="add"`.
pub fn looks_like_env_file(text: &str) -> bool {
    let Ok(assignments) = parse_assignments(text) else { return false };
    let names: HashSet<&str> = assignments.iter().map(|(name, _)| *name).collect();
    names.len() == assignments.len() && assignments.iter().all(|(_, value)| is_one_word(value))
}

/// Returns whether a shell would read all of `value` as the value of its variable.
fn is_one_word(value: &str) -> bool {
    let is_quoted =
        |quote: char| value.starts_with(quote) && value.ends_with(quote) && value.matches(quote).count() == 2;
    let has_syntax = value.starts_with('=') || value.contains([' ', '\t', ';', '&', '|', '<', '>', '(', '"', '\'']);
    is_quoted('"') || is_quoted('\'') || !has_syntax
}

/// Returns the name and the raw value of each line that is not blank or a comment.
fn parse_assignments(text: &str) -> Result<Vec<(&str, &str)>, SyntaxError> {
    let mut found = Vec::new();
    // To a shell, a carriage return is part of the value.
    for (index, line) in text.split('\n').map(|line| line.trim_matches([' ', '\t'])).enumerate() {
        if line.trim().is_empty() || line.starts_with('#') {
            continue;
        }
        let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        match line.split_once('=') {
            Some((_, value)) if !stands_alone(value) => {
                return Err(SyntaxError::new(index + 1, "a value depends on other lines"));
            }
            Some((name, value)) if is_name(name) => found.push((name, value)),
            _ => return Err(SyntaxError::new(index + 1, "not NAME=value")),
        }
    }
    Ok(found)
}

/// Returns whether a value neither expands another variable nor runs on into the next line.
///
/// If it did either, the order of the lines would matter, and a comparison by key could not show that.
fn stands_alone(value: &str) -> bool {
    let is_single_quoted = value.starts_with('\'') && value.ends_with('\'') && value.matches('\'').count() == 2;
    if is_single_quoted {
        return true;
    }
    let has_unclosed = |quote: char| value.starts_with(quote) && value.matches(quote).count() % 2 == 1;
    let expands = value.contains(['$', '`']);
    let runs_on = value.ends_with('\\') || has_unclosed('"') || has_unclosed('\'');
    !expands && !runs_on
}

/// Removes the quotes around a value if a shell would read it the same without them.
fn strip_needless_quotes(value: &str) -> &str {
    let between = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
    let is_special = |c: char| c.is_whitespace() || "\"'\\$`;&|<>()~#".contains(c);
    match between('"').or(between('\'')) {
        Some(inner) if !inner.contains(is_special) => inner,
        _ => value,
    }
}
