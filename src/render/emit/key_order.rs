//! This file sorts the keys of a map as go-yaml does: letters come after everything else, and numbers compare by value.
//! So `_`, `B`, `a2` and `a10` are in order.

use crate::model::tree::TreeEntry;

pub fn sort_entries(entries: &[TreeEntry]) -> Vec<&TreeEntry> {
    let mut sorted: Vec<&TreeEntry> = Vec::with_capacity(entries.len());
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

/// The digits at the start of a text. Runs compare by their value, and then by their length.
#[derive(PartialEq, PartialOrd)]
struct DigitRun {
    value: i64,
    length: usize,
}

impl DigitRun {
    fn read(text: &str, leading_digit: i64) -> Self {
        let mut run = Self { value: leading_digit, length: 0 };
        for digit in text.bytes().take_while(u8::is_ascii_digit) {
            run.value = run.value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
            run.length += 1;
        }
        run
    }
}

/// Whether the key `left` comes before `right`. The first character at which they differ decides.
fn precedes(left: &str, right: &str) -> bool {
    let Some(((at, a), b)) = left.char_indices().zip(right.chars()).find(|((_, a), b)| a != b) else {
        return left.len() < right.len();
    };
    match (a.is_alphabetic(), b.is_alphabetic()) {
        (true, true) => a < b,
        (false, false) => {
            let mut shared_digits = left[..at].bytes().rev().take_while(u8::is_ascii_digit);
            let differs_at_zero = a == '0' || b == '0';
            // Inside a number a zero is not a leading one, so both runs get a 1 in front.
            let leading_digit = i64::from(differs_at_zero && shared_digits.any(|digit| digit != b'0'));
            (DigitRun::read(&left[at..], leading_digit), a) < (DigitRun::read(&right[at..], leading_digit), b)
        }
        (_, right_is_letter) => right_is_letter,
    }
}
