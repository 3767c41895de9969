//! Takes off the layers of Go quoting that a message gains on its way from a node to the operator's status, and splits
//! a pool's message into those of its nodes.

use crate::content::terminal;

/// Returns the text with any number of layers of quoting taken off. Layers are not counted, since pastes are cut and
/// retyped.
pub fn unquote(quoted: &str) -> String {
    const ESCAPES: [(&str, &str); 11] = [
        ("\"", "\""),
        ("'", "'"),
        ("n", "\n"),
        ("r\\", ""),
        ("t", " "),
        ("x1b", "\x1b"),
        ("u001b", "\x1b"),
        ("e[", "\x1b["),
        ("u003c", "<"),
        ("u003e", ">"),
        ("u0026", "&"),
    ];
    let mut out = String::with_capacity(quoted.len());
    let mut rest = quoted;
    while let Some((before, after)) = rest.split_once('\\') {
        out += before;
        rest = after.trim_start_matches('\\');
        match ESCAPES.iter().find(|(escape, _)| rest.starts_with(escape)) {
            // The backslash after a carriage return begins the next escape.
            Some((escape, meaning)) => {
                out += meaning;
                rest = &rest[escape.trim_end_matches('\\').len()..];
            }
            None => out.push('\\'),
        }
    }
    out += rest;
    let out = terminal::without_terminal_codes(&out).replace("&quot;", "\"");
    out.replace(['“', '”'], "\"").replace(['‘', '’'], "'").replace(['\u{a0}', '\t'], " ").trim().to_owned()
}

/// Returns the text without the diff that follows a content mismatch. Up to 4.15 the daemon logs how a file differs,
/// which for the pull secret is the secret itself.
pub fn without_file_diff(text: &str) -> String {
    let mut kept = String::new();
    let mut rest = text;
    while !rest.is_empty() {
        let (head, tail) = split_after_mismatch(rest);
        kept += head;
        rest = tail;
    }
    kept
}

/// Returns the text up to the end of the first mismatch's path, and what may be kept after that.
fn split_after_mismatch(text: &str) -> (&str, &str) {
    const MISMATCH: &str = "content mismatch for file";
    let is_mismatch = |window: &[u8]| window.eq_ignore_ascii_case(MISMATCH.as_bytes());
    let Some(at) = text.as_bytes().windows(MISMATCH.len()).position(is_mismatch) else { return (text, "") };
    let rest = text[at + MISMATCH.len()..].trim_start_matches([':', ' ', '\n']);
    let after_path = match rest.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"').map_or("", |(_, after)| after),
        None => rest.trim_start_matches(|c: char| !c.is_whitespace() && !":;,".contains(c)),
    };
    let head = &text[..text.len() - after_path.len()];
    // A diff never follows a closing quote, the sizes that newer daemons log, or the last boot's failure.
    let is_followed_by_message =
        ["\"", " (expected ", "; possible root cause"].iter().any(|lead| after_path.starts_with(lead));
    (head, if is_followed_by_message { after_path } else { "" })
}

/// One `Node N is reporting: "…"` within a pool's message.
pub struct NodeReport<'a> {
    /// The offset in the message at which the word `Node` stands.
    pub start: usize,
    pub node: &'a str,
    /// What the node reports, without the outer quotes.
    pub text: &'a str,
}

/// Returns each `Node N is reporting: "…"` in a message, wherever its lines were folded.
pub fn split_node_reports(message: &str) -> Vec<NodeReport<'_>> {
    const MARKER: &str = "reporting:";
    let mut reports = Vec::new();
    // Each report ends where the next begins, so they are found from the last to the first.
    let mut end = message.len();
    for (at, _) in message.rmatch_indices(MARKER) {
        let Some((start, node)) = trailing_node_name(&message[..at]) else { continue };
        let body_start = at + MARKER.len();
        let body = &message[body_start..end.max(body_start)];
        reports.push(NodeReport { start, node, text: quoted_part(body.trim()) });
        end = start;
    }
    reports.reverse();
    reports
}

/// If `text` ends in `Node N is`, returns the offset of those words and the node's name.
fn trailing_node_name(text: &str) -> Option<(usize, &str)> {
    let before_verb = text.trim_end().strip_suffix("is")?.trim_end();
    let (before_name, node) = before_verb.rsplit_once(char::is_whitespace)?;
    let before_name = before_name.trim_end();
    let before_report = before_name.strip_suffix("Node").or(before_name.strip_suffix("node"))?;
    Some((before_report.len(), node))
}

/// Returns what stands between the quote with which `text` begins and the closing quote, which has as many backslashes.
fn quoted_part(text: &str) -> &str {
    let backslashes = text.len() - text.trim_start_matches('\\').len();
    let Some(inner) = text[backslashes..].strip_prefix(['"', '“']) else { return text.trim_end_matches([',', ' ']) };
    // A paste may have lost its backslashes, so that inner quotes look like the outer ones.
    let mut open_quotes = 0;
    for (at, quote) in inner.match_indices(['"', '”']) {
        let before = inner[..at].trim_end_matches('\\');
        if at - before.len() != backslashes {
            continue;
        }
        let is_opening_quote = before.ends_with([' ', '/', '=', '[', '(', '\n'])
            && inner[at + quote.len()..].starts_with(|c: char| c.is_alphanumeric() || "/-".contains(c));
        if is_opening_quote {
            open_quotes += 1;
        } else if open_quotes > 0 {
            open_quotes -= 1;
        } else {
            return before;
        }
    }
    inner.trim_end_matches([',', ' '])
}
