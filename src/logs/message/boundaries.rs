//! Finds where one thing ends and the next begins in a paste: a command, a table, a row or a field of a condition.
//!
//! Ticket systems often drop a paste's line breaks, so such a boundary may lie in the middle of a line.

use crate::logs::pattern::LazyPattern;

/// A line that is shorter than this cannot hold both a message and something else.
const SHORTEST_JOINED_LINE: usize = 60;

/// Whether the line is a shell's prompt with a command, or the header of a table.
pub fn begins_output(line: &str) -> bool {
    static START: LazyPattern = LazyPattern::new(concat!(
        r"(?-i)^\s*(?:(?:\[[^\]]*\]|\S*)[$#%] (?:oc|omc|kubectl|sudo|ssh|journalctl|crictl|cat|openshift-install)\s",
        r"|NAME(?:SPACE)? [A-Z]{3})",
    ));
    let start = &line[..line.floor_char_boundary(100)];
    (start.contains(['$', '#', '%']) || start.contains("NAME"))
        && START.regex().is_some_and(|regex| regex.is_match(start))
}

/// Splits a line at each place where a line break must have been lost.
pub fn split_joined_lines(line: &str) -> Vec<&str> {
    static LINE_START: LazyPattern = LazyPattern::new(concat!(
        r"(?-i)\s(?:(?:\[[\w.@-]+ [^\]\s]+\])?[$#] (?:oc|omc|kubectl|sudo|ssh|journalctl|crictl)\s|NAME [A-Z]{3}",
        r#"|Message:\s|(?:[Rr]eason: \w+ )?[Ss]tatus: "?(?:True|False|Unknown)\b"#,
        r"|[\w.-]+ (?:\d\.\d+\.|rendered-)\S+ (?:True|False|Unknown) (?:True|False|Unknown)\s",
        r"|[\w.-]+ (?:Not)?Ready\S* \S+ \d\S* v1\.)",
    ));
    const SIGNS: [&str; 8] = ["$ ", "# ", "NAME ", "Message:", "True", "False", "Unknown", " v1."];
    // The quick test spares most lines the regular expression.
    if line.len() < SHORTEST_JOINED_LINE || !SIGNS.iter().any(|sign| line.contains(sign)) {
        return vec![line];
    }
    let mut parts = Vec::new();
    let mut start = 0;
    for found in LINE_START.regex().into_iter().flat_map(|regex| regex.find_iter(line)) {
        if line[start..found.start()].contains(char::is_alphanumeric) {
            parts.push(&line[start..found.start()]);
            start = found.start();
        }
    }
    parts.push(&line[start..]);
    parts
}
