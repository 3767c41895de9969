//! Slips of the pen.

const MOST_SLIPS: usize = 2;

/// How many letters were added, left out or changed, whatever their case. `None` if that is more than two.
pub fn slips(a: &str, b: &str) -> Option<usize> {
    fn are_within(a: &[u8], b: &[u8], slips: usize) -> bool {
        let same = a.iter().zip(b).take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count();
        match (&a[same..], &b[same..]) {
            ([], rest) | (rest, []) => rest.len() <= slips,
            _ if slips == 0 => false,
            (a, b) => [(1, 1), (1, 0), (0, 1)].into_iter().any(|(i, j)| are_within(&a[i..], &b[j..], slips - 1)),
        }
    }
    (0..=MOST_SLIPS).find(|slips| are_within(a.as_bytes(), b.as_bytes(), *slips))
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
