//! This file finds the proxy variables that a text sets, in env files, `Environment=` lines and shell scripts.

use std::ops::Range;

use super::syntax::lines_with_offsets;

const VARIABLES: [&str; 6] = ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"];

/// A place where a text sets a proxy variable to a literal value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProxyAssignment {
    pub variable: &'static str,
    /// The byte range of the value in the text, without its quotes.
    pub value: Range<usize>,
    /// The byte range of the line with its line feed, if the assignment is all that the line holds.
    pub own_line: Option<Range<usize>>,
}

impl ProxyAssignment {
    pub fn is_no_proxy(&self) -> bool {
        self.variable.eq_ignore_ascii_case("NO_PROXY")
    }
}

/// Returns the assignments of proxy variables in the order of the text. Comments are skipped.
pub fn find_assignments(text: &str) -> Vec<ProxyAssignment> {
    let mentions_proxy = |text: &str| text.contains("_PROXY=") || text.contains("_proxy=");
    if !mentions_proxy(text) {
        return Vec::new();
    }
    let mut found = Vec::new();
    for (line_start, line) in lines_with_offsets(text) {
        if !mentions_proxy(line) || line.trim().starts_with(['#', ';']) {
            continue;
        }
        for variable in VARIABLES {
            if let Some(assignment) = find_in_line(line, line_start, variable) {
                found.push(assignment);
            }
        }
    }
    found.sort_by_key(|assignment| assignment.value.start);
    // One variable's value may contain what looks like another's assignment, which is then dropped.
    found.dedup_by(|later, earlier| later.value.start <= earlier.value.end);
    found
}

/// Returns the first assignment of `variable` in a line that begins at the offset `line_start` of its text.
fn find_in_line(line: &str, line_start: usize, variable: &'static str) -> Option<ProxyAssignment> {
    const QUOTES: [char; 2] = ['"', '\''];
    let (before, after) = line.split_once(&format!("{variable}="))?;
    let is_part_of_longer_name = before.ends_with(|c: char| c.is_alphanumeric() || c == '_');
    if is_part_of_longer_name {
        return None;
    }

    // A quote may open the value, as in `NAME="value"`, or the whole assignment, as in `"NAME=value"`.
    let quote_before_value = after.chars().next().filter(|c| QUOTES.contains(c));
    let quote_before_name = before.chars().next_back().filter(|c| QUOTES.contains(c));
    let from_value = after.strip_prefix(QUOTES).unwrap_or(after);
    let is_env_file_line = before.is_empty() && !from_value.contains(['=', ';']);
    let value_length = match quote_before_value.or(quote_before_name) {
        Some(quote) => from_value.find([quote, '\n']),
        // In an env file the value is the rest of the line, spaces included.
        None if is_env_file_line => Some(from_value.trim_end().len()),
        None => from_value.find(char::is_whitespace),
    };
    let (value, after_value) = from_value.split_at(value_length.unwrap_or(from_value.len()));
    // A value such as `$HTTP_PROXY` only passes on what is set elsewhere.
    if value.starts_with('$') {
        return None;
    }

    let begins_line = matches!(before.trim_end_matches(QUOTES).trim(), "" | "export" | "Environment=");
    let ends_line = after_value.trim_start_matches(QUOTES).trim().is_empty();
    let own_line = (begins_line && ends_line).then_some(line_start..line_start + line.len());
    let value_start = line_start + line.len() - from_value.len();
    Some(ProxyAssignment { variable, value: value_start..value_start + value.len(), own_line })
}

/// Splits a `NO_PROXY` value into its hosts.
pub fn no_proxy_hosts(value: &str) -> impl Iterator<Item = &str> {
    value.split(',').map(str::trim).filter(|host| !host.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_to_set_a_variable_is_found() {
        let text = "# NO_PROXY=x\nNO_PROXY=a, b\nEnvironment=\"HTTP_PROXY=c\"\n  export no_proxy='d'\n\
                    run -e HTTPS_PROXY=e image\nMY_NO_PROXY=f\nexport http_proxy=$HTTP_PROXY\n";
        let found: Vec<_> =
            find_assignments(text).into_iter().map(|a| (a.variable, &text[a.value], a.own_line.is_some())).collect();
        let expected = [
            ("NO_PROXY", "a, b", true),
            ("HTTP_PROXY", "c", true),
            ("no_proxy", "d", true),
            ("HTTPS_PROXY", "e", false),
        ];
        assert_eq!(found, expected);
    }
}
