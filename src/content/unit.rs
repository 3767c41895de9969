//! systemd units and drop-ins.

use super::settings::Settings;
use super::syntax::SyntaxError;

/// How the keys begin that fill one list or one value between them, so that their order always counts.
const SHARED: [&str; 2] = ["Listen", "StandardInput"];
/// Likewise where an empty value clears what all of them have set.
const CLEARED_TOGETHER: [&str; 5] = ["Condition", "Assert", "On", "Path", "Bind"];
/// How the keys begin whose values are lists of words.
const WORD_LISTS: [&str; 14] = [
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

/// Keys read `[Service] ExecStart`. Every assignment is kept in order, since an empty one resets a list.
pub fn parse(text: &str) -> Result<Settings, SyntaxError> {
    let mut settings = Settings::default();
    let mut section = None;
    let mut assignments: Vec<(String, bool)> = Vec::new();
    let mut lines = text.lines().enumerate().filter(|(_, line)| !line.trim_start().starts_with(['#', ';']));
    while let Some((index, line)) = lines.next() {
        let mut line = line.trim_start().to_owned();
        while (line.len() - line.trim_end_matches('\\').len()) % 2 == 1 {
            line.pop();
            line.push(' ');
            line.push_str(lines.next().map_or("", |(_, next)| next));
        }
        let line = line.trim_end();
        match (line.split_once('='), &section) {
            _ if line.is_empty() => {}
            _ if line.starts_with('[') && line.ends_with(']') => section = Some(line.to_owned()),
            (Some((key, value)), Some(section)) if super::ini::is_key(key.trim()) => {
                let (key, value) = (key.trim(), value.trim());
                settings.add(&format!("{section} {key}"), fold_spaces(key, value));
                assignments.push((key.to_owned(), value.is_empty()));
            }
            (Some(_), None) => return Err(SyntaxError::new(index + 1, "a setting stands before the first section")),
            _ => return Err(SyntaxError::new(index + 1, "neither a [Section] nor Key=value")),
        }
    }
    note_order(&assignments, &mut settings);
    Ok(settings)
}

/// `assignments` are the keys in their order, each with whether its value is empty.
fn note_order(assignments: &[(String, bool)], settings: &mut Settings) {
    let is_cleared = |group: &&str| assignments.iter().any(|(key, is_empty)| *is_empty && key.starts_with(group));
    let mut groups: Vec<&str> = CLEARED_TOGETHER.into_iter().filter(is_cleared).chain(SHARED).collect();
    // It sets both TimeoutStartSec and TimeoutStopSec.
    if assignments.iter().any(|(key, _)| key == "TimeoutSec") {
        groups.push("Timeout");
    }
    for (key, _) in assignments {
        if let Some(group) = groups.iter().find(|group| key.starts_with(*group)) {
            settings.add_to_sequence(group, key);
        }
    }
}

/// In a list of words runs of spaces mean one space, except between quotes.
fn fold_spaces(key: &str, value: &str) -> String {
    if value.contains(['"', '\'', '\\']) || !WORD_LISTS.iter().any(|start| key.starts_with(start)) {
        value.to_owned()
    } else {
        value.split_whitespace().collect::<Vec<_>>().join(" ")
    }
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
