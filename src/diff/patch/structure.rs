//! The daemon's `bootstrapconfigdiff`: Go's diff of two specs, in which the Ignition config is a run of quoted pieces
//! of JSON with the equal stretches left out.

use super::{Excerpt, Shown};
use crate::content::json;
use crate::model::data_url;
use crate::model::names::RenderName;

const HEADER: &str = "Bootstrap generated MC ";
const BODY: &str = "Raw diff:";
const MOST_NEW_FILES: usize = 8;
const SOURCE_KEY: &str = "\"source\":\"";
const PATH_KEY: &str = "\"path\":\"";

pub fn read(text: &str) -> Option<[Excerpt; 2]> {
    let (head, body) = text.split_once(HEADER)?.1.split_once(BODY)?;
    let mut names = head.split_whitespace().filter(|word| RenderName::parse(word).is_some()).map(str::to_owned);
    let mut sides = [names.next(), names.next()].map(|name| Excerpt { name, ..Excerpt::default() });
    let mut stretches = vec![[String::new(), String::new()]];
    // Go varies its spaces on purpose.
    for line in body.replace('\u{a0}', " ").lines().skip(1) {
        let own = match line.get(..2) {
            Some("- ") => 0..1,
            Some("+ ") => 1..2,
            Some("  ") => 0..2,
            _ => break,
        };
        let text = line[2..].trim();
        let is_of_config = line[2..].starts_with("\t\t\t");
        match (piece(text), stretches.last_mut()) {
            (Some(piece), Some(stretch)) if is_of_config => stretch[own].iter_mut().for_each(|side| *side += &piece),
            _ if own.len() == 1 => sides[own.start].rest += &format!("{}\n", text.trim_end_matches(',')),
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

fn piece(text: &str) -> Option<String> {
    let literal = text.strip_suffix(',')?;
    match literal.strip_prefix('`') {
        Some(raw) => raw.strip_suffix('`').map(str::to_owned),
        None => json::parse(literal).ok()?.as_str().map(str::to_owned),
    }
}

/// A stretch may begin and end anywhere, in a URL too.
fn add_stretch(side: &mut Excerpt, number: usize, text: &str) {
    for (index, part) in text.split(SOURCE_KEY).enumerate() {
        let (url, after) = part.split_once('"').unwrap_or((part, ""));
        let is_url = url.starts_with("data:") || url.contains('%');
        let after = if is_url { after } else { part };
        let path = after.split_once(PATH_KEY).and_then(|(_, rest)| rest.split_once('"')).map(|(path, _)| path);
        if is_url {
            let is_whole = index > 0 && part.contains('"');
            let url = if is_whole { url.to_owned() } else { mended(url) };
            side.files.push(Shown { path: path.map(str::to_owned), place: (number, index), url });
        }
        let attributes = after.replace("\\n", "\n").replace(",\"", "\n\"");
        side.rest.extend(attributes.lines().map(|line| format!("{line}\n")));
    }
}

/// A piece of a percent-encoded URL as a whole one.
fn mended(piece: &str) -> String {
    let payload = piece.strip_prefix("data:").and_then(|rest| rest.split_once(',')).map_or(piece, |(_, rest)| rest);
    let bytes: Vec<u8> = percent_encoding::percent_decode_str(payload).collect();
    format!("data:,{}", data_url::percent_encode(&bytes))
}
