//! Proxy variables, wherever a text sets them: env files, `Environment=` lines and shell scripts.

use std::ops::Range;

use super::syntax::lines_with_offsets;

const VARIABLES: [&str; 6] = ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assignment {
    pub variable: &'static str,
    pub value: Range<usize>,
    /// The line with its line feed, if the assignment is all that it holds.
    pub own_line: Option<Range<usize>>,
}

impl Assignment {
    pub fn is_no_proxy(&self) -> bool {
        self.variable.eq_ignore_ascii_case("NO_PROXY")
    }
}

pub fn assignments(text: &str) -> Vec<Assignment> {
    let mentions = |text: &str| text.contains("_PROXY=") || text.contains("_proxy=");
    if !mentions(text) {
        return Vec::new();
    }
    let lines = lines_with_offsets(text).filter(|(_, line)| mentions(line) && !line.trim().starts_with(['#', ';']));
    let mut found: Vec<Assignment> = lines
        .flat_map(|(start, line)| VARIABLES.into_iter().filter_map(move |variable| in_line(line, start, variable)))
        .collect();
    found.sort_by_key(|assignment| assignment.value.start);
    // One variable's value may spell another's assignment.
    found.dedup_by(|later, earlier| later.value.start <= earlier.value.end);
    found
}

fn in_line(line: &str, line_start: usize, variable: &'static str) -> Option<Assignment> {
    const QUOTES: [char; 2] = ['"', '\''];
    let (before, after) = line.split_once(&format!("{variable}="))?;
    if before.ends_with(|c: char| c.is_alphanumeric() || c == '_') {
        return None;
    }
    let rest = after.strip_prefix(QUOTES).unwrap_or(after);
    let quote = after.chars().next().into_iter().chain(before.chars().last()).find(|c| QUOTES.contains(c));
    let head = before.trim_end_matches(QUOTES).trim();
    let length = match quote {
        Some(quote) => rest.find([quote, '\n']),
        // In an env file the value is the rest of the line, spaces included.
        None if before.is_empty() && !rest.trim_end().contains(['=', ';']) => Some(rest.trim_end().len()),
        None => rest.find(char::is_whitespace),
    };
    let (value, tail) = rest.split_at(length.unwrap_or(rest.len()));
    if value.starts_with('$') {
        return None;
    }
    let alone = matches!(head, "" | "export" | "Environment=") && tail.trim_start_matches(QUOTES).trim().is_empty();
    let start = line_start + line.len() - rest.len();
    let own_line = alone.then_some(line_start..line_start + line.len());
    Some(Assignment { variable, value: start..start + value.len(), own_line })
}

/// The hosts of a `NO_PROXY` value.
pub fn hosts(value: &str) -> impl Iterator<Item = &str> {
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
            assignments(text).into_iter().map(|a| (a.variable, &text[a.value], a.own_line.is_some())).collect();
        let expected = [
            ("NO_PROXY", "a, b", true),
            ("HTTP_PROXY", "c", true),
            ("no_proxy", "d", true),
            ("HTTPS_PROXY", "e", false),
        ];
        assert_eq!(found, expected);
    }
}
