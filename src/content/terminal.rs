//! Text that was copied from a terminal.

/// Removes the escape sequences that set colours or move the cursor.
pub fn without_terminal_codes(text: &str) -> String {
    let mut parts = text.split("\x1b[");
    let first = parts.next().unwrap_or_default();
    let after_code =
        |part: &'_ str| part.split_once(|c: char| c.is_ascii_alphabetic()).map_or("", |(_, rest)| rest).to_owned();
    std::iter::once(first.to_owned()).chain(parts.map(after_code)).collect()
}
