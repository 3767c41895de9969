//! Text of the input inside a sentence of ours.
//!
//! Whoever words a message need not know how much the user wants masked. It marks what it quotes, and
//! [`Secrets::message`](super::Secrets::message), which every string passes on its way out, shows or masks that part.

use std::fmt::Display;

use super::{MASK, is_registry};

/// Unicode sets these two aside for a program's inner use.
const OPEN: char = '\u{fdd0}';
const CLOSE: char = '\u{fdd1}';

/// For anything taken from a file's or a unit's contents, or from a cluster's own messages.
pub fn mark_as_input(text: impl Display) -> String {
    format!("{OPEN}{}{CLOSE}", text.to_string().replace([OPEN, CLOSE], ""))
}

/// As [`quoted`], but a well-formed name of a registry or repository is always shown.
pub fn mark_registry_as_input(name: &str) -> String {
    if is_registry(name) { name.to_owned() } else { mark_as_input(name) }
}

pub fn without_marks(text: &str) -> String {
    text.replace([OPEN, CLOSE], "")
}

/// A quotation that was cut short is masked to the end of the text, and one without its start from the beginning.
pub fn masked(text: &str) -> String {
    let mut parts = text.split(OPEN);
    let first = parts.next().unwrap_or_default();
    let mut out = first.rsplit_once(CLOSE).map_or_else(|| first.to_owned(), |(_, ours)| format!("{MASK}{ours}"));
    for part in parts {
        out.extend([MASK, part.rsplit_once(CLOSE).map_or("", |(_, ours)| ours)]);
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::words::truncate_with_ellipsis;

    #[test]
    fn a_quotation_is_masked_even_when_cut_or_nested() {
        let sentence = format!("it says {}, twice", mark_as_input(format!("a{CLOSE} {}", mark_as_input("b"))));
        assert_eq!(masked(&sentence), "it says <masked>, twice");
        assert_eq!(masked(&truncate_with_ellipsis(&sentence, 10)), "it says <masked>");
        assert_eq!(masked(&sentence.chars().skip(10).collect::<String>()), "<masked>, twice");
        assert_eq!(without_marks(&sentence), "it says a b, twice");
    }
}
