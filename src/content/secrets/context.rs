//! Secrets that take whole lines, and are known by the lines before them.

use super::keys::{self, Announcement};
use super::{commands, shapes, values};

/// How much of a line may be shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exposure {
    Hidden,
    /// All but the secrets that the line itself shows to be such.
    InPart,
    /// The body of a certificate or a public key, which only looks like a secret.
    Public,
}

/// One for each line of `text`.
pub fn exposures(text: &str) -> impl Iterator<Item = Exposure> {
    let mut open = Open::Nothing;
    text.lines().map(move |line| {
        let inside = open.step(line);
        if inside.is_none() {
            open = Open::by(line);
        }
        inside.unwrap_or(if shapes::is_bare_token(line.trim()) { Exposure::Hidden } else { Exposure::InPart })
    })
}

/// What the lines so far have left open.
enum Open<'a> {
    Nothing,
    Pem {
        is_private: bool,
    },
    /// A secret key, at this indent, whose value is on the lines below.
    Block(usize),
    /// A list of headers at this indent. Every value in it may be a credential.
    Headers(usize),
    /// A secret's name, whose `value:` may follow.
    Name,
    /// A backslash after a secret or its option.
    Continuation,
    /// A secret that runs to a line which holds this: a closing quote or tag, or the end of a here-document.
    Until(&'a str),
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

impl<'a> Open<'a> {
    /// `None` once the line is no part of what is open.
    fn step(&mut self, line: &str) -> Option<Exposure> {
        let text = line.trim();
        let is_value = || text.trim_start_matches(['-', ' ', '"']).starts_with("value");
        match *self {
            Self::Nothing => None,
            Self::Pem { is_private } if text.contains("-----END ") => {
                *self = Self::Nothing;
                Some(if is_private && !text.starts_with("-----END ") { Exposure::Hidden } else { Exposure::InPart })
            }
            Self::Pem { is_private: true } => Some(Exposure::Hidden),
            Self::Pem { is_private: false } => {
                let is_body =
                    text.trim_end_matches('=').bytes().all(|b| b.is_ascii_alphanumeric() || b"+/".contains(&b));
                // Armour has headers, and a checksum after an equals sign.
                let is_armour = text.starts_with('=') || text.starts_with("Version:") || text.starts_with("Comment:");
                if is_body { Some(Exposure::Public) } else { is_armour.then_some(Exposure::InPart) }
            }
            Self::Block(_) | Self::Headers(_) if text.is_empty() => Some(Exposure::InPart),
            // The items of a YAML list need no indent.
            Self::Block(outer) | Self::Headers(outer)
                if indent(line) < outer || indent(line) == outer && !text.starts_with("- ") =>
            {
                None
            }
            Self::Block(_) => Some(Exposure::Hidden),
            Self::Headers(_) => Some(if text.contains("value") { Exposure::Hidden } else { Exposure::InPart }),
            Self::Name if !is_value() || text.starts_with("valueFrom") => None,
            Self::Name => {
                *self = Self::Block(indent(line));
                Some(Exposure::Hidden)
            }
            Self::Continuation => {
                *self = Self::Nothing;
                Some(Exposure::Hidden)
            }
            Self::Until(end) => {
                if text.contains(end) {
                    *self = Self::Nothing;
                }
                Some(if text == end { Exposure::InPart } else { Exposure::Hidden })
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
        let last_word = text.strip_suffix('\\').and_then(|head| head.split_whitespace().next_back());
        if last_word
            .is_some_and(|word| word.starts_with('-') && !word.contains('=') && keys::announcement(word).is_some())
        {
            return Self::Continuation;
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
        let Some(announcement) = keys::announcement(key).filter(|_| !key.contains([' ', '#'])) else {
            return Self::Nothing;
        };
        let unclosed = ["\"\"\"", "'''", "\"", "'"]
            .into_iter()
            .find_map(|quote| Some((quote, value.strip_prefix(quote)?)))
            .filter(|(quote, rest)| !rest.contains(quote) && !rest.starts_with('$'));
        // Under these stand the settings of a mechanism, which speak for themselves.
        let is_section = announcement < Announcement::Token || key.eq_ignore_ascii_case("authorization");
        match unclosed {
            Some((quote, _)) => Self::Until(quote),
            None if value.starts_with(['|', '>']) && value.len() <= 3 => Self::Block(indent),
            None if matches!(value, "" | "[") && !is_section => Self::Block(indent),
            None if value.ends_with('\\') && !value.ends_with(" \\") => Self::Continuation,
            None => Self::Nothing,
        }
    }
}
