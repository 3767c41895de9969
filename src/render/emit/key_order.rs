//! go-yaml's order of keys: letters after everything else, and numbers by value (`_`, `B`, `a2`, `a10`).

use crate::model::tree::Entry;

pub fn sorted(entries: &[Entry]) -> Vec<&Entry> {
    let mut sorted: Vec<&Entry> = Vec::with_capacity(entries.len());
    if entries.iter().all(|(key, _)| key.bytes().all(|byte| byte.is_ascii_alphabetic())) {
        sorted.extend(entries);
        sorted.sort_by(|a, b| a.0.cmp(&b.0));
        return sorted;
    }
    // The order is not transitive for some mixes of digits and letters, on which the standard sort may panic.
    for entry in entries {
        sorted.insert(sorted.partition_point(|other| precedes(&other.0, &entry.0)), entry);
    }
    sorted
}

fn precedes(left: &str, right: &str) -> bool {
    let Some(((at, a), b)) = left.char_indices().zip(right.chars()).find(|((_, a), b)| a != b) else {
        return left.len() < right.len();
    };
    match (a.is_alphabetic(), b.is_alphabetic()) {
        (true, true) => a < b,
        (false, false) => {
            let mut shared_digits = left[..at].bytes().rev().take_while(u8::is_ascii_digit);
            // Inside a number a zero is not a leading one.
            let lead = i64::from((a == '0' || b == '0') && shared_digits.any(|digit| digit != b'0'));
            let run = |key: &str| {
                let digits = key[at..].bytes().take_while(u8::is_ascii_digit);
                digits.fold((lead, 0), |(value, length), digit| {
                    (value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0')), length + 1)
                })
            };
            (run(left), a) < (run(right), b)
        }
        (_, right_is_letter) => right_is_letter,
    }
}
