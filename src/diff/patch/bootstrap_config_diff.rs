//! This file reads the daemon's `bootstrapconfigdiff`.
//!
//! That is Go's diff of two specs. In it the Ignition config is a run of quoted pieces of JSON, and long equal parts
//! are left out. The pieces between two such gaps are called a stretch here.

use super::{DiffExcerpt, ExcerptFile, PlaceInDiff};
use crate::content::json;
use crate::model::data_url;
use crate::model::names::RenderName;

const HEADER: &str = "Bootstrap generated MC ";
const BODY: &str = "Raw diff:";
/// If more files than this are new and none is old, the old side is taken to be the stub of the first boot.
const MOST_NEW_FILES: usize = 8;
const SOURCE_KEY: &str = "\"source\":\"";
const PATH_KEY: &str = "\"path\":\"";

/// Returns what the diff shows of the bootstrap render and of the cluster's, or `None` if `text` has no such diff.
pub fn read_excerpts(text: &str) -> Option<[DiffExcerpt; 2]> {
    let (head, body) = text.split_once(HEADER)?.1.split_once(BODY)?;
    let mut names = head.split_whitespace().filter(|word| RenderName::parse(word).is_some()).map(str::to_owned);
    let mut sides = [names.next(), names.next()].map(|name| DiffExcerpt { name, ..DiffExcerpt::default() });
    let mut stretches = vec![[String::new(), String::new()]];
    // Go varies its spaces on purpose.
    for line in body.replace('\u{a0}', " ").lines().skip(1) {
        // The indexes of the sides that have this line.
        let line_sides = match line.get(..2) {
            Some("- ") => 0..1,
            Some("+ ") => 1..2,
            Some("  ") => 0..2,
            _ => break,
        };
        let text = line[2..].trim();
        let is_of_config = line[2..].starts_with("\t\t\t");
        match (unquote_go_literal(text), stretches.last_mut()) {
            (Some(json_text), Some(stretch)) if is_of_config => {
                for side in &mut stretch[line_sides] {
                    side.push_str(&json_text);
                }
            }
            _ if line_sides.len() == 1 => {
                sides[line_sides.start].other_lines += &format!("{}\n", text.trim_end_matches(','))
            }
            _ => stretches.push(Default::default()),
        }
    }
    for (number, stretch) in stretches.iter().enumerate().filter(|(_, [old, new])| old != new) {
        for (side, text) in sides.iter_mut().zip(stretch) {
            add_stretch(side, number, text);
        }
    }
    // Usually the daemon has only the stub of the first boot to compare, and then every file seems new.
    if sides[0].files.is_empty() && sides[1].files.len() > MOST_NEW_FILES {
        return Some(Default::default());
    }
    Some(sides)
}

/// Returns the text of a Go string literal that is followed by a comma.
fn unquote_go_literal(text: &str) -> Option<String> {
    let literal = text.strip_suffix(',')?;
    match literal.strip_prefix('`') {
        Some(raw) => raw.strip_suffix('`').map(str::to_owned),
        None => json::parse(literal).ok()?.as_str().map(str::to_owned),
    }
}

/// Adds the files and other lines in one stretch of JSON to `side`. A stretch may begin and end anywhere, even in a
/// URL.
fn add_stretch(side: &mut DiffExcerpt, number: usize, text: &str) {
    for (index, part) in text.split(SOURCE_KEY).enumerate() {
        let (url, after) = part.split_once('"').unwrap_or((part, ""));
        let is_url = url.starts_with("data:") || url.contains('%');
        let after = if is_url { after } else { part };
        let path = after.split_once(PATH_KEY).and_then(|(_, rest)| rest.split_once('"')).map(|(path, _)| path);
        if is_url {
            let is_whole = index > 0 && part.contains('"');
            let url = if is_whole { url.to_owned() } else { complete_data_url(url) };
            side.files.push(ExcerptFile {
                path: path.map(str::to_owned),
                place: PlaceInDiff { hunk: number, rank: index },
                url,
            });
        }
        let attributes = after.replace("\\n", "\n").replace(",\"", "\n\"");
        side.other_lines.extend(attributes.lines().map(|line| format!("{line}\n")));
    }
}

/// Turns a piece of a percent-encoded URL into a whole `data:` URL.
fn complete_data_url(piece: &str) -> String {
    let payload = piece.strip_prefix("data:").and_then(|rest| rest.split_once(',')).map_or(piece, |(_, rest)| rest);
    let bytes: Vec<u8> = percent_encoding::percent_decode_str(payload).collect();
    format!("data:,{}", data_url::percent_encode(&bytes))
}
