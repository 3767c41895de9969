//! Environment files.

use std::collections::HashSet;

use super::settings::Settings;
use super::syntax::SyntaxError;

pub fn parse(text: &str) -> Result<Settings, SyntaxError> {
    let mut settings = Settings::default();
    for (name, value) in assignments(text)? {
        settings.replace(name, unquoted(value));
    }
    Ok(settings)
}

/// Whether a file of unknown purpose can be taken for one. Where a name comes twice, its values may add up.
pub fn is_plain(text: &str) -> bool {
    let mut names = HashSet::new();
    assignments(text).is_ok_and(|assignments| assignments.iter().all(|(name, _)| names.insert(*name)))
}

fn assignments(text: &str) -> Result<Vec<(&str, &str)>, SyntaxError> {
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

/// Once a shell expands one value in another, or a value runs on, order matters and keys alone cannot show it.
fn stands_alone(value: &str) -> bool {
    let is_open = |quote: char| value.starts_with(quote) && value.matches(quote).count() % 2 == 1;
    let is_literal = value.starts_with('\'') && value.ends_with('\'') && value.matches('\'').count() == 2;
    is_literal || !(value.contains(['$', '`']) || value.ends_with('\\') || is_open('"') || is_open('\''))
}

/// Quotes are dropped only where they make no difference.
fn unquoted(value: &str) -> &str {
    let inner = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
    let is_special = |c: char| c.is_whitespace() || "\"'\\$`;&|<>()~#".contains(c);
    inner('"').or(inner('\'')).filter(|text| !text.contains(is_special)).unwrap_or(value)
}
