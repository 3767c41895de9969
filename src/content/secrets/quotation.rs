//! This file handles text of the input inside a sentence of ours.
//!
//! Whoever words a message need not know how much the user wants masked. It marks what it quotes, and
//! [`SecretMasking::mask_message`](super::SecretMasking::mask_message), which every string passes on its way out, shows
//! or masks that part.

use std::fmt::Display;

/// Unicode sets these two aside for a program's inner use.
const OPEN: char = '\u{fdd0}';
const CLOSE: char = '\u{fdd1}';

/// Marks text of the input where it is not held as an [`InputValue`](super::InputValue), which marks itself.
pub fn mark_as_input(text: impl Display) -> String {
    format!("{OPEN}{}{CLOSE}", text.to_string().replace([OPEN, CLOSE], ""))
}

pub fn without_marks(text: &str) -> String {
    text.replace([OPEN, CLOSE], "")
}

/// Returns `text` with each quotation replaced. A quotation that has lost its end runs to the end of the text, and one
/// that has lost its start runs from the beginning.
pub fn replace_quotations(text: &str, replace: impl Fn(&str) -> String) -> String {
    let mut replaced = String::new();
    for (index, part) in text.split(OPEN).enumerate() {
        match part.rsplit_once(CLOSE) {
            Some((quoted, ours)) => replaced += &(replace(&without_marks(quoted)) + ours),
            None if index == 0 => replaced += part,
            None => replaced += &replace(part),
        }
    }
    replaced
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::content::secrets::InputText;
    use crate::model::words::truncate_with_ellipsis;

    #[test]
    fn a_quotation_is_masked_even_when_cut_or_nested() {
        let masked = |text: &str| replace_quotations(text, |_| "<masked>".to_owned());
        let sentence = format!("it says {}, twice", mark_as_input(format!("a{CLOSE} {}", mark_as_input("b"))));
        assert_eq!(masked(&sentence), "it says <masked>, twice");
        assert_eq!(masked(&truncate_with_ellipsis(&sentence, 10)), "it says <masked>");
        assert_eq!(masked(&sentence.chars().skip(10).collect::<String>()), "<masked>, twice");
        assert_eq!(without_marks(&sentence), "it says a b, twice");
        assert_eq!(masked(&format!("it says {}", InputText::from("a".to_owned()))), "it says <masked>");
    }
}
