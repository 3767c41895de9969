//! This file recognises typos, so that a finding can name the key or kind that the user probably meant.

/// Two words that need more edits than this are taken to be different words.
const MAX_TYPOS: usize = 2;

/// Returns the edit distance between two words, in bytes and ignoring ASCII case, or `None` if it is more than two.
pub fn count_typos(a: &str, b: &str) -> Option<usize> {
    // Most pairs end here, so a long input never reaches the quadratic comparison.
    if a.len().abs_diff(b.len()) > MAX_TYPOS {
        return None;
    }
    let distance = strsim::generic_levenshtein(&a.as_bytes().to_ascii_lowercase(), &b.as_bytes().to_ascii_lowercase());
    (distance <= MAX_TYPOS).then_some(distance)
}

/// Returns whether two words are the same but for case and at most two typos.
pub fn is_spelled_alike(a: &str, b: &str) -> bool {
    count_typos(a, b).is_some()
}

/// Returns the known name that `word` is most likely a misspelling of. A short word may have only one typo.
pub fn closest_known_name<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let allowed_typos = if word.len() < 6 { 1 } else { MAX_TYPOS };
    let (typos, closest) = known.into_iter().filter_map(|name| Some((count_typos(word, name)?, name))).min()?;
    (typos <= allowed_typos).then_some(closest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edits_are_counted_in_bytes_and_ignore_ascii_case() {
        for (a, b, expected) in [
            ("MachineConfig", "machineconfig", Some(0)),
            ("MachineConfig", "MachinConfig", Some(1)),
            ("mode", "mdoe", Some(2)),
            ("mode", "modé", Some(2)),
            ("", "ab", Some(2)),
            ("", "abc", None),
            ("mode", "path", None),
        ] {
            assert_eq!((count_typos(a, b), count_typos(b, a)), (expected, expected), "{a} {b}");
        }
    }
}
