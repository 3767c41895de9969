//! Slips of the pen.

const MOST_SLIPS: usize = 2;

/// How many letters were added, left out or changed, whatever their case. `None` if that is more than two.
pub fn slips(a: &str, b: &str) -> Option<usize> {
    // Most pairs end here, so a long input never reaches the quadratic comparison.
    if a.len().abs_diff(b.len()) > MOST_SLIPS {
        return None;
    }
    let distance = strsim::generic_levenshtein(&a.as_bytes().to_ascii_lowercase(), &b.as_bytes().to_ascii_lowercase());
    (distance <= MOST_SLIPS).then_some(distance)
}

pub fn is_near(a: &str, b: &str) -> bool {
    slips(a, b).is_some()
}

/// The known name that `word` is but a slip away from.
pub fn meant<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let most = if word.len() < 6 { 1 } else { MOST_SLIPS };
    let (slips, name) = known.into_iter().filter_map(|name| Some((slips(word, name)?, name))).min()?;
    (slips <= most).then_some(name)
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
            assert_eq!((slips(a, b), slips(b, a)), (expected, expected), "{a} {b}");
        }
    }
}
