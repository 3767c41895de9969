//! Environment files.

use super::settings::Settings;
use super::syntax::SyntaxError;

pub fn parse(text: &str) -> Result<Settings, SyntaxError> {
    let mut settings = Settings::default();
    for (index, line) in text.lines().map(str::trim).enumerate() {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        match line.split_once('=') {
            // Once a shell expands one value in another, order matters and keys alone cannot show it.
            Some((_, value)) if value.contains("${") || value.contains("$(") || value.ends_with('\\') => {
                return Err(SyntaxError::new(index + 1, "a value depends on other lines"));
            }
            Some((name, value)) if is_name(name) => settings.replace(name, unquoted(value)),
            _ => return Err(SyntaxError::new(index + 1, "not NAME=value")),
        }
    }
    Ok(settings)
}

/// Quotes are dropped only where they make no difference.
fn unquoted(value: &str) -> &str {
    let inner = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
    inner('"').or(inner('\'')).filter(|text| !text.contains(['"', '\'', '\\', '$', '`', ' '])).unwrap_or(value)
}
