//! Taking off the layers of Go quoting that a message gains on its way from a node to the operator's status.

use crate::content::terminal;

/// The text with any number of layers taken off. Layers are not counted, since pastes are cut and retyped.
pub fn plain(quoted: &str) -> String {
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

/// Up to 4.15 the daemon logs how a file differs, which for the pull secret is the secret itself.
pub fn without_file_diff(text: &str) -> String {
    let (mut kept, mut rest) = (String::new(), text);
    while !rest.is_empty() {
        let (head, tail) = split_after_mismatch(rest);
        kept += head;
        rest = tail;
    }
    kept
}

/// The text up to the path of the first mismatch, and what may be kept after that.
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
    let goes_on = ["\"", " (expected ", "; possible root cause"].iter().any(|lead| after_path.starts_with(lead));
    (head, if goes_on { after_path } else { "" })
}

pub struct NodeReport<'a> {
    pub start: usize,
    pub node: &'a str,
    pub text: &'a str,
}

/// Each `Node N is reporting: "…"`, wherever its lines were folded.
pub fn node_reports(message: &str) -> Vec<NodeReport<'_>> {
    let lead = |(at, word): (usize, &str)| {
        let before = message[..at].trim_end().strip_suffix("is")?.trim_end();
        let (before, node) = before.rsplit_once(char::is_whitespace)?;
        let before = before.trim_end();
        let start = before.strip_suffix("Node").or(before.strip_suffix("node"))?.len();
        Some((start, node, at + word.len()))
    };
    let leads: Vec<(usize, &str, usize)> = message.match_indices("reporting:").filter_map(lead).collect();
    let ends = leads.iter().skip(1).map(|(next, ..)| *next).chain([message.len()]);
    let parts = leads.iter().zip(ends);
    parts
        .map(|(&(start, node, body), end)| NodeReport {
            start,
            node,
            text: quoted_part(message[body..end.max(body)].trim()),
        })
        .collect()
}

/// What stands between the quote with which `text` begins and its mate, which has as many backslashes.
fn quoted_part(text: &str) -> &str {
    let depth = text.len() - text.trim_start_matches('\\').len();
    let Some(inner) = text[depth..].strip_prefix(['"', '“']) else { return text.trim_end_matches([',', ' ']) };
    // A paste may have lost its backslashes, so that inner quotes look like the outer ones.
    let mut open = 0;
    for (at, quote) in inner.match_indices(['"', '”']) {
        let before = inner[..at].trim_end_matches('\\');
        if at - before.len() != depth {
            continue;
        }
        let opens = before.ends_with([' ', '/', '=', '[', '(', '\n'])
            && inner[at + quote.len()..].starts_with(|c: char| c.is_alphanumeric() || "/-".contains(c));
        match (opens, open) {
            (true, _) => open += 1,
            (false, 0) => return before,
            (false, _) => open -= 1,
        }
    }
    inner.trim_end_matches([',', ' '])
}
