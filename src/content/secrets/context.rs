//! Secrets that take whole lines, and are known by the lines before them.

use std::collections::VecDeque;
use std::ops::Range;

use super::keys::{self, Announcement};
use super::{Genre, commands, find, shapes, values};
use crate::content::syntax::lines_with_offsets;

/// How much of a line may be shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineExposure {
    Hidden,
    /// All but the secrets that the line itself shows to be such.
    InPart,
    /// The body of a certificate or a public key, which only looks like a secret.
    Public,
}

/// One for each line of `text`.
pub fn line_exposures(text: &str) -> impl Iterator<Item = LineExposure> {
    let (mut open, mut continued) = (Open::Nothing, VecDeque::new());
    lines_with_offsets(text).zip(text.lines()).map(move |((start, _), line)| {
        if continued.is_empty() && line.ends_with('\\') {
            continued = hidden_when_joined(&text[start..]);
        }
        let inside = open.step(line);
        if inside.is_none() {
            open = Open::by(line);
        }
        let is_hidden = continued.pop_front() == Some(true) || inside.is_none() && shapes::is_bare_token(line.trim());
        if is_hidden { LineExposure::Hidden } else { inside.unwrap_or(LineExposure::InPart) }
    })
}

/// For each line of the command that `text` begins with: whether it holds a secret that only the whole command shows.
fn hidden_when_joined(text: &str) -> VecDeque<bool> {
    let (mut joined, mut parts) = (String::new(), Vec::new());
    for line in text.lines() {
        let start = joined.len();
        joined += line.strip_suffix('\\').unwrap_or(line);
        parts.push(start..joined.len());
        if !line.ends_with('\\') {
            break;
        }
    }
    let secrets = |text: &str| {
        let mut is_secret = vec![false; text.len()];
        find(text, Genre::Code, shapes::MOST_LAYERS).into_iter().for_each(|span| is_secret[span].fill(true));
        is_secret
    };
    let in_whole = secrets(&joined);
    let is_missed = |part: Range<usize>| {
        let line = &joined[part.clone()];
        let mut bytes = line.bytes().zip(&in_whole[part]).zip(secrets(line));
        bytes.any(|((byte, in_whole), in_line)| *in_whole && !in_line && byte.is_ascii_alphanumeric())
    };
    parts.into_iter().map(is_missed).collect()
}

/// What the lines so far have left open.
enum Open<'a> {
    Nothing,
    Pem {
        is_private: bool,
    },
    /// A secret key, at this indent, whose text is on the lines below.
    Block(usize),
    /// Likewise, but below it is a list or a mapping.
    Members(usize),
    /// A list of headers at this indent. Every value in it may be a credential.
    Headers(usize),
    /// A secret's name, whose `value:` may follow.
    Name,
    /// An option alone in an item of a list, whose value is the next.
    Option,
    /// A secret that runs to a line which holds this: a closing quote or tag, or the end of a here-document.
    Until(&'a str),
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// A line of a list in YAML or JSON, without its punctuation.
fn item(text: &str) -> &str {
    text.trim_start_matches("- ").trim_matches([',', '"', '\''])
}

/// A line below a secret key. A setting there may still say where the secret is, or how long it lasts.
fn is_secret_member(text: &str) -> bool {
    let member = text.trim_start_matches("- ").split_once(": ").or(text.strip_suffix(':').map(|key| (key, "")));
    let Some((key, value)) = member.filter(|(key, _)| !key.contains(' ')) else {
        return text.contains(char::is_alphanumeric);
    };
    keys::announcement(&format!("secret.{key}")).is_some_and(|announcement| values::is_secret(announcement, value))
}

impl<'a> Open<'a> {
    /// `None` once the line is no part of what is open.
    fn step(&mut self, line: &str) -> Option<LineExposure> {
        let text = line.trim();
        let is_value = || text.trim_start_matches(['-', ' ', '"']).starts_with("value");
        match *self {
            Self::Nothing => None,
            Self::Pem { is_private } if text.contains("-----END ") => {
                *self = Self::Nothing;
                Some(if is_private && !text.starts_with("-----END ") {
                    LineExposure::Hidden
                } else {
                    LineExposure::InPart
                })
            }
            Self::Pem { is_private: true } => Some(LineExposure::Hidden),
            Self::Pem { is_private: false } => {
                let is_body =
                    text.trim_end_matches('=').bytes().all(|b| b.is_ascii_alphanumeric() || b"+/".contains(&b));
                // Armour has headers, and a checksum after an equals sign.
                let is_armour = text.starts_with('=') || text.starts_with("Version:") || text.starts_with("Comment:");
                if is_body { Some(LineExposure::Public) } else { is_armour.then_some(LineExposure::InPart) }
            }
            Self::Block(_) | Self::Members(_) | Self::Headers(_) if text.is_empty() => Some(LineExposure::InPart),
            // The items of a YAML list need no indent.
            Self::Block(outer) | Self::Members(outer) | Self::Headers(outer)
                if indent(line) < outer || indent(line) == outer && !text.starts_with("- ") =>
            {
                None
            }
            Self::Block(_) => Some(LineExposure::Hidden),
            Self::Members(_) => Some(if is_secret_member(text) { LineExposure::Hidden } else { LineExposure::InPart }),
            Self::Headers(_) => Some(if text.contains("value") { LineExposure::Hidden } else { LineExposure::InPart }),
            Self::Name if !is_value() || text.starts_with("valueFrom") => None,
            Self::Name => {
                *self = Self::Block(indent(line));
                Some(LineExposure::Hidden)
            }
            Self::Option if item(text).starts_with("--") => None,
            Self::Option => {
                *self = Self::Nothing;
                Some(if values::is_secret(Announcement::Token, item(text)) {
                    LineExposure::Hidden
                } else {
                    LineExposure::InPart
                })
            }
            Self::Until(end) => {
                if text.contains(end) {
                    *self = Self::Nothing;
                }
                Some(if text == end { LineExposure::InPart } else { LineExposure::Hidden })
            }
        }
    }

    fn by(line: &'a str) -> Self {
        let text = line.trim();
        if let Some((_, label)) = text.rsplit_once("-----BEGIN ").filter(|(_, rest)| !rest.contains("-----END ")) {
            return Self::Pem { is_private: ["PRIVATE", " key", "SECRET"].iter().any(|word| label.contains(word)) };
        }
        if let Some((_, rest)) = text.split_once("<<").filter(|(_, rest)| !rest.starts_with('<'))
            && let Some(end) = rest.trim_start_matches('-').split_whitespace().next()
            && commands::reads_secret(text)
        {
            return Self::Until(end.trim_matches(values::QUOTES));
        }
        if !keys::may_announce(text) {
            return Self::Nothing;
        }
        let option = item(text);
        if option.starts_with('-') && !option.contains(['=', ' ']) && keys::announcement(option).is_some() {
            return Self::Option;
        }
        if let Some(tag) = text.strip_prefix('<').and_then(|rest| rest.strip_suffix('>'))
            && tag.chars().all(char::is_alphanumeric)
            && keys::announcement(tag) >= Some(Announcement::Token)
        {
            return Self::Until("</");
        }
        let setting = text.trim_start_matches("- ").trim_start_matches("export ");
        match setting.split_once([':', '=']) {
            Some((key, value)) => {
                Self::by_setting(key.trim().trim_matches(values::QUOTES), value.trim(), line.len() - setting.len())
            }
            None => Self::Nothing,
        }
    }

    fn by_setting(key: &str, value: &'a str, indent: usize) -> Self {
        if key == "name" && keys::announcement(value).is_some() {
            return Self::Name;
        }
        if keys::words(key).concat() == "httpheaders" {
            return Self::Headers(indent);
        }
        if key.contains([' ', '#']) || keys::announcement(key).is_none() {
            return Self::Nothing;
        }
        let unclosed = ["\"\"\"", "'''", "\"", "'"]
            .into_iter()
            .find_map(|quote| Some((quote, value.strip_prefix(quote)?)))
            .filter(|(quote, rest)| !rest.contains(quote) && !rest.starts_with('$'));
        match unclosed {
            Some((quote, _)) => Self::Until(quote),
            None if value.starts_with(['|', '>']) && value.len() <= 3 => Self::Block(indent),
            None if matches!(value, "" | "[" | "{") && keys::announces_all_below(key) => Self::Members(indent),
            None => Self::Nothing,
        }
    }
}
