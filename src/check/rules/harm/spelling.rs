//! Slips of the pen.

/// How many letters were added, left out or changed, whatever their case.
pub fn distance(a: &str, b: &str) -> usize {
    let (a, b) = (a.to_ascii_lowercase().into_bytes(), b.to_ascii_lowercase().into_bytes());
    let unequal = similar::capture_diff_slices(similar::Algorithm::Myers, &a, &b)
        .into_iter()
        .filter(|op| op.tag() != similar::DiffTag::Equal);
    unequal.map(|op| op.old_range().len().max(op.new_range().len())).sum()
}

/// The known name that `word` is but a slip away from.
pub fn meant<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let most = if word.len() < 6 { 1 } else { 2 };
    let near = known.into_iter().filter(|name| name.len().abs_diff(word.len()) <= most);
    let (slips, name) = near.map(|name| (distance(word, name), name)).min()?;
    if slips <= most { Some(name) } else { None }
}
