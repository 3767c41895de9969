//! Small helpers for words and lists, mostly for the English in messages.

use std::borrow::Borrow;

/// `1 node`, `3 nodes`, `2 registries`.
pub fn count(number: usize, noun: &str) -> String {
    match noun.strip_suffix("ry") {
        _ if number == 1 => format!("1 {noun}"),
        Some(stem) => format!("{number} {stem}ries"),
        None => format!("{number} {noun}s"),
    }
}

/// `a`, `a and b`, `a, b and c`; past `most`, `a, b and 4 more`.
pub fn listed<S: AsRef<str>>(items: impl IntoIterator<Item = S>, most: usize) -> String {
    let mut items: Vec<String> = items.into_iter().map(|item| item.as_ref().to_owned()).collect();
    if items.len() > most.saturating_add(1) {
        let rest = items.split_off(most).len();
        items.push(format!("{rest} more"));
    }
    match items.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
        None => String::new(),
    }
}

/// The parts that are there, with `separator` between them.
pub fn joined<S: Borrow<str>>(parts: impl IntoIterator<Item = Option<S>>, separator: &str) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join(separator)
}

/// `text` cut to `most` characters, with an ellipsis if anything was cut.
pub fn clipped(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The first occurrence of each item, in order.
pub fn distinct<T: Clone + Eq + std::hash::Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = std::collections::HashSet::new();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}

/// Printable ASCII with no space. There is no early exit inside a chunk, so that the loop is vectorised.
pub fn is_one_word(text: &str) -> bool {
    text.as_bytes().chunks(256).all(|chunk| chunk.iter().fold(true, |all, byte| all & byte.is_ascii_graphic()))
}
