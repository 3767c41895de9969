//! Keeps text from an input from acting as a command to the CI runner that reads a report in its job's log.
//!
//! | Runner | What it obeys |
//! |---|---|
//! | GitHub Actions | `::error::…` at the start of a line, after any indent; `##[error]…` anywhere |
//! | Azure Pipelines | `##vso[task.complete]…` and `##[error]…` anywhere |
//! | GitLab | `section_start:1:name` and `section_end:1:name` anywhere |
//!
//! This is done to a whole report as it is written, because only then is it known what begins a line.

use std::borrow::Cow;

/// How a format writes a character so that a runner no longer sees it.
#[derive(Clone, Copy)]
pub enum CharacterEscape {
    /// A backslash goes before the character, for text that people read.
    Backslash,
    /// `\u0023`, which leaves a JSON string as it was.
    Json,
    /// `&#35;`, which leaves the text of HTML and XML as it was.
    Markup,
}

/// Returns `report` with one character of each CI command escaped.
pub fn escape_ci_commands(report: &str, escape: CharacterEscape) -> Cow<'_, str> {
    // A report can be as large as its input, and it seldom needs a copy.
    if report.split_inclusive('\n').flat_map(find_command_marks).next().is_none() {
        return Cow::Borrowed(report);
    }
    let mut escaped = String::with_capacity(report.len());
    for line in report.split_inclusive('\n') {
        let mut copied_to = 0;
        for offset in find_command_marks(line) {
            let mark = line.as_bytes()[offset];
            escaped += &line[copied_to..offset];
            escaped += &match escape {
                CharacterEscape::Backslash => format!("\\{}", char::from(mark)),
                CharacterEscape::Json => format!("\\u{mark:04x}"),
                CharacterEscape::Markup => format!("&#{mark};"),
            };
            copied_to = offset + 1;
        }
        escaped += &line[copied_to..];
    }
    Cow::Owned(escaped)
}

/// Returns the offset of the punctuation to escape in each command of `line`, in order.
fn find_command_marks(line: &str) -> impl Iterator<Item = usize> {
    let indent = line.len() - line.trim_start().len();
    memchr::memchr2_iter(b':', b'[', line.as_bytes()).filter(move |&offset| {
        let (before, from_mark) = line.split_at(offset);
        if from_mark.starts_with('[') {
            return before.trim_end_matches(|c: char| c.is_ascii_alphabetic()).ends_with("##");
        }
        let is_github_command = offset == indent + 1 && is_github_command(&line[indent..]);
        is_github_command || is_gitlab_section(before, from_mark)
    })
}

/// Whether a line is like `::name parameters::text`. An IPv6 address such as `::1` is not.
fn is_github_command(line: &str) -> bool {
    let Some(rest) = line.strip_prefix("::") else { return false };
    rest.starts_with(|c: char| !c.is_ascii_digit() && c != '/') && rest.contains("::")
}

fn is_gitlab_section(before_colon: &str, from_colon: &str) -> bool {
    let has_keyword = before_colon.ends_with("section_start") || before_colon.ends_with("section_end");
    has_keyword && from_colon[1..].starts_with(|c: char| c.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_are_escaped_and_their_look_alikes_are_not() {
        for (report, expected) in [
            ("a\n \t::error file=a::b\n::stop-commands::x", "a\n \t:\\:error file=a::b\n:\\:stop-commands::x"),
            ("\u{a0}::error::b", "\u{a0}:\\:error::b"),
            ("a ##vso[task.complete]b ###[error]", "a ##vso\\[task.complete]b ###\\[error]"),
            ("section_start:1:a section_end:2:a", "section_start\\:1:a section_end\\:2:a"),
        ] {
            assert_eq!(escape_ci_commands(report, CharacterEscape::Backslash), expected);
        }
        let harmless = "::1 localhost fe00::0\n::/0 via fe80::1\nsee ::error::\n## [Unit]\nsection_end: 3\n";
        assert_eq!(escape_ci_commands(harmless, CharacterEscape::Backslash), harmless);
    }

    #[test]
    fn json_keeps_its_meaning() {
        let escaped = escape_ci_commands(r###"["##vso[a]"]"###, CharacterEscape::Json);
        assert!(!escaped.contains("##vso["));
        assert_eq!(serde_json::from_str::<Vec<String>>(&escaped).unwrap(), ["##vso[a]"]);
    }
}
