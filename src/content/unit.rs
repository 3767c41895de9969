//! This file reads systemd units and drop-ins into settings, so that two units with the same meaning compare equal.

use super::settings::FileSettings;
use super::syntax::SyntaxError;

/// Keys that share one of these prefixes fill a single list or value, so the order among them always matters.
const ORDERED_KEY_PREFIXES: [&str; 2] = ["Listen", "StandardInput"];
/// An empty value resets all the keys that share one of these prefixes. Their order matters only if one is empty.
const JOINTLY_RESET_KEY_PREFIXES: [&str; 5] = ["Condition", "Assert", "On", "Path", "Bind"];
/// The value of a key with one of these prefixes is a list of words.
const WORD_LIST_KEY_PREFIXES: [&str; 14] = [
    "Exec",
    "Environment",
    "After",
    "Before",
    "Want",
    "Require",
    "BindsTo",
    "PartOf",
    "Conflicts",
    "Also",
    "Alias",
    "Documentation",
    "Description",
    "Capability",
];

/// One `Key=value` line of a unit, reduced to what decides whether its position matters.
struct UnitAssignment {
    key: String,
    /// Whether the value is empty, which resets what earlier lines have set.
    is_reset: bool,
}

/// Parses a unit into settings with keys such as `[Service] ExecStart`.
///
/// Every value of a key is kept in order, since an empty one resets a list.
pub fn parse(text: &str) -> Result<FileSettings, SyntaxError> {
    let mut settings = FileSettings::default();
    let mut section = None;
    let mut assignments = Vec::new();
    let mut lines = text.lines().enumerate().filter(|(_, line)| !line.trim_start().starts_with(['#', ';']));
    while let Some((index, line)) = lines.next() {
        let mut line = line.trim_start().to_owned();
        while is_continued(&line) {
            line.pop();
            line.push(' ');
            line.push_str(lines.next().map_or("", |(_, next)| next));
        }
        let line = line.trim_end();
        if line.is_empty() {
            continue;
        }
        if line.starts_with('[') && line.ends_with(']') {
            section = Some(line.to_owned());
            continue;
        }
        match (line.split_once('='), &section) {
            (Some((key, value)), Some(section)) if super::ini::is_key(key.trim()) => {
                let key = key.trim();
                let value = value.trim();
                settings.add(&format!("{section} {key}"), fold_spaces(key, value));
                assignments.push(UnitAssignment { key: key.to_owned(), is_reset: value.is_empty() });
            }
            (Some(_), None) => return Err(SyntaxError::new(index + 1, "a setting stands before the first section")),
            _ => return Err(SyntaxError::new(index + 1, "neither a section header nor a setting")),
        }
    }
    record_significant_order(&assignments, &mut settings);
    Ok(settings)
}

/// Returns whether a line ends in a backslash that is not itself escaped, and so goes on in the next line.
fn is_continued(line: &str) -> bool {
    let trailing_backslashes = line.len() - line.trim_end_matches('\\').len();
    trailing_backslashes % 2 == 1
}

/// Records in `settings` the order of those keys that affect each other, so that a diff sees when they are swapped.
fn record_significant_order(assignments: &[UnitAssignment], settings: &mut FileSettings) {
    let is_reset = |prefix: &&str| assignments.iter().any(|line| line.is_reset && line.key.starts_with(prefix));
    let mut prefixes: Vec<&str> = JOINTLY_RESET_KEY_PREFIXES.into_iter().filter(is_reset).collect();
    prefixes.extend(ORDERED_KEY_PREFIXES);
    // TimeoutSec sets both TimeoutStartSec and TimeoutStopSec.
    if assignments.iter().any(|line| line.key == "TimeoutSec") {
        prefixes.push("Timeout");
    }
    for UnitAssignment { key, .. } in assignments {
        if let Some(prefix) = prefixes.iter().find(|prefix| key.starts_with(*prefix)) {
            settings.add_to_ordered_group(prefix, key);
        }
    }
}

/// Reduces each run of spaces in a list of words to one. A value with quotes or escapes is left alone, because spaces
/// may matter there.
fn fold_spaces(key: &str, value: &str) -> String {
    let is_word_list = WORD_LIST_KEY_PREFIXES.iter().any(|prefix| key.starts_with(prefix));
    let has_quoting = value.contains(['"', '\'', '\\']);
    if is_word_list && !has_quoting { value.split_whitespace().collect::<Vec<_>>().join(" ") } else { value.to_owned() }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn continuations_resets_and_escapes_survive() {
        let unit = parse("[Service]\nExecStart=\nExecStart=/bin/a \\\n# why\n   --b\nWhat=dev\\x2da\n").unwrap();
        assert_eq!(unit.values("[Service] ExecStart"), ["", "/bin/a --b"]);
        assert_eq!(unit.values("[Service] What"), ["dev\\x2da"]);
    }

    proptest! {
        #![proptest_config(seeded(512))]

        #[test]
        fn comments_change_nothing(text in "(\\[[AB]\\]\n|[ab]=[xé =]{0,3}\\\\{0,2}\n|\n|z){0,8}") {
            let commented = text.replace('\n', "\n# note\n");
            prop_assert_eq!(parse(&text).ok(), parse(&commented).ok());
        }
    }
}
