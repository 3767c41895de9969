//! The last step before any text is shown: secrets are masked once more, and input stays text.

use crate::content::secrets::SecretMasking;

/// Characters that a terminal or an editor would act on, or that XML forbids.
pub fn is_active(character: char) -> bool {
    character.is_control() && character != '\t'
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{200e}' | '\u{200f}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn escaped(text: &str, is_escaped: impl Fn(char) -> bool) -> String {
    let mut line = String::with_capacity(text.len());
    for character in text.chars() {
        if is_escaped(character) { line.extend(character.escape_default()) } else { line.push(character) }
    }
    line
}

/// One line, with every active character written as an escape.
pub fn inert(text: &str) -> String {
    escaped(text, is_active)
}

/// As [`inert`], but line feeds stay.
pub fn inert_lines(text: &str) -> String {
    escaped(text, |character| character != '\n' && is_active(character))
}

pub fn line(text: &str, secrets: SecretMasking) -> String {
    inert(&secrets.mask_message(text))
}
