//! This file is the last step before any text is shown. It masks secrets once more, and escapes the characters by which
//! an input could control a terminal.

use std::borrow::Cow;

use crate::content::secrets::SecretMasking;

/// Whether a terminal or an editor would act on `character`, or XML forbids it.
pub fn is_unsafe_character(character: char) -> bool {
    let is_control = character.is_control() && character != '\t';
    let breaks_line_or_sets_direction =
        matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{200e}' | '\u{200f}');
    let is_byte_order_mark_or_noncharacter = matches!(character, '\u{feff}' | '\u{fffe}' | '\u{ffff}');
    is_control || breaks_line_or_sets_direction || is_byte_order_mark_or_noncharacter
}

fn escape_where(text: &str, is_escaped: impl Fn(char) -> bool) -> Cow<'_, str> {
    // A whole file may pass here, and it seldom needs a copy.
    if !text.contains(&is_escaped) {
        return Cow::Borrowed(text);
    }
    let mut line = String::with_capacity(text.len());
    for character in text.chars() {
        if is_escaped(character) { line.extend(character.escape_default()) } else { line.push(character) }
    }
    Cow::Owned(line)
}

/// Returns `text` as one line, with every unsafe character written as an escape.
pub fn escape_line(text: &str) -> String {
    escape_where(text, is_unsafe_character).into_owned()
}

/// Returns `text` with every unsafe character but the line feed written as an escape.
pub fn escape_lines(text: &str) -> Cow<'_, str> {
    escape_where(text, |character| character != '\n' && is_unsafe_character(character))
}

/// Returns `text` as one line that is safe to show: secrets are masked, and unsafe characters escaped.
pub fn mask_and_escape_line(text: &str, secrets: SecretMasking) -> String {
    escape_line(&secrets.mask_message(text))
}
