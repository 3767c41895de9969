//! Values that follow a word which announces a secret, in whatever syntax.

use super::keys::{self, Announcement};
use super::values::{self, QUOTES};
use super::{Genre, Spans, runs};

/// A value is judged by this much of it, so that a line of many harmless ones is not read again for each.
const JUDGED_BYTES: usize = 256;
const SHORT_VALUE: usize = 24;
/// What follows "password" in a sentence, and not in a command.
#[rustfmt::skip]
const ENGLISH: [&str; 44] = [
    "a", "an", "and", "are", "as", "at", "authentication", "be", "by", "can", "change", "changed", "expired", "failed",
    "field", "file", "for", "from", "has", "hash", "if", "in", "is", "login", "may", "must", "not", "of", "or", "policy",
    "prompt", "required", "reset", "set", "should", "that", "the", "to", "updated", "was", "when", "will", "with", "you",
];
const PAM_TYPES: [&str; 4] = ["auth", "account", "password", "session"];
const PAM_CONTROLS: [&str; 6] = ["required", "requisite", "sufficient", "optional", "include", "substack"];

/// How far a value reaches.
#[derive(Clone, Copy)]
enum Reach {
    Word,
    Line,
    /// To the next member of a flow mapping.
    Member,
    /// To the quote that stands before the key, or to the end tag.
    Closer(char),
}

impl Reach {
    fn length(self, text: &str) -> usize {
        let line = text.strip_suffix(" \\").unwrap_or(text).trim_end().len();
        let is_quoted = text.trim_start_matches('\\').starts_with(QUOTES);
        match self {
            Self::Closer('<') => text.find("</").unwrap_or(line),
            Self::Word => values::word_length(text),
            _ if is_quoted => values::word_length(text),
            Self::Line => line,
            Self::Member => text.match_indices(", ").next().map_or(line, |(length, _)| length),
            Self::Closer(quote) => values::before_quote(text, quote).unwrap_or(line),
        }
    }
}

/// A word of a line, seen as a key.
struct Key<'a> {
    before: &'a str,
    name: &'a str,
    after: &'a str,
    announcement: Announcement,
    /// Nothing but a comment sign, a dash or `export` stands before it.
    is_first: bool,
    genre: Genre,
}

pub fn find(line: &str, genre: Genre, spans: &mut Spans) {
    if !keys::may_announce(line) {
        return;
    }
    let (first, is_pam_rule) = (start_of_setting(line), is_pam_rule(line));
    let is_comment =
        line.trim_start().starts_with(['#', ';']) || line.ends_with('.') && line.split(' ').nth(3).is_some();
    let mut done = 0;
    for (start, name) in runs(line, |c| c.is_ascii_alphanumeric() || "_.-".contains(c)) {
        if start < done {
            continue;
        }
        let Some(announcement) = keys::announcement(name) else { continue };
        let (before, after) = (&line[..start], &line[start + name.len()..]);
        let is_first = start <= first && genre == Genre::Code && !name.starts_with('-');
        let key = Key { before, name, after, announcement, is_first, genre };
        let spaced = || if is_pam_rule { None } else { key.spaced(is_comment) };
        let Some((rest, reach)) = key.element().or_else(|| key.assigned()).or_else(|| key.labelled()).or_else(spaced)
        else {
            continue;
        };
        let judged = &rest[..rest.floor_char_boundary(JUDGED_BYTES)];
        let is_mapping = judged.starts_with('{') && !judged.starts_with("{{") && judged.contains(':');
        if is_mapping && !keys::announces_all_below(name)
            || !values::is_secret(announcement, &judged[..reach.length(judged)])
        {
            continue;
        }
        let length = match rest.chars().next() {
            Some('{') if is_mapping => bracketed_length(rest, '}'),
            Some('[') => bracketed_length(rest, ']'),
            Some('(') => bracketed_length(rest, ')'),
            _ => reach.length(rest),
        };
        let start = line.len() - rest.len();
        spans.push(values::span(start, &rest[..length]));
        // A short value may be a key itself, as in `auth_type PASS auth_pass …`.
        if length > SHORT_VALUE {
            done = start + length;
        }
    }
    named_values(line, spans);
}

fn bracketed_length(text: &str, closer: char) -> usize {
    text.find(closer).map_or(text.len(), |end| end + 1 + values::word_length(&text[end + 1..]))
}

fn start_of_setting(line: &str) -> usize {
    let rest = line.trim_start_matches([' ', '\t', '#', ';', '"', '\'']);
    let leads = ["- ", "export ", "local ", "readonly "];
    let rest = leads.iter().find_map(|lead| rest.strip_prefix(lead)).unwrap_or(rest);
    line.len() - rest.trim_start_matches([' ', '"', '\'']).len()
}

fn is_pam_rule(line: &str) -> bool {
    let mut words = line.trim_start_matches([' ', '#', '-']).split_whitespace();
    words.next().is_some_and(|kind| PAM_TYPES.contains(&kind))
        && words.next().is_some_and(|control| PAM_CONTROLS.contains(&control) || control.starts_with('['))
}

impl<'a> Key<'a> {
    /// What follows the key and any quote that closes it, and whether there was one.
    fn after_quote(&self) -> (&'a str, bool) {
        let unquoted = self.after.trim_start_matches('\\').strip_prefix(QUOTES);
        unquoted.map_or((self.after, false), |rest| (rest.trim_start_matches(']'), true))
    }

    fn reach(&self, otherwise: Reach) -> Reach {
        match self.before.chars().next_back() {
            Some(quote @ ('"' | '\'')) if !self.after_quote().1 => Reach::Closer(quote),
            _ if self.is_first => Reach::Line,
            _ => otherwise,
        }
    }

    /// `<password>…</password>`
    fn element(&self) -> Option<(&'a str, Reach)> {
        let near = &self.after[..self.after.floor_char_boundary(JUDGED_BYTES)];
        let end = near.find('>').filter(|_| self.before.ends_with('<') && near.contains("</"))?;
        Some((&self.after[end + 1..], Reach::Closer('<')))
    }

    /// `password=…`, `password = …`, `password => …`
    fn assigned(&self) -> Option<(&'a str, Reach)> {
        let rest = self.after_quote().0;
        let value = ["=>", ":=", "+=", "="].iter().find_map(|sign| rest.trim_start().strip_prefix(sign))?;
        let is_spaced = rest.starts_with([' ', '\t']);
        // An audit rule's key is its name.
        if self.name == "key" && self.before.ends_with("-F ")
            || is_spaced && (value.starts_with(['=', '~']) || self.genre == Genre::Prose)
        {
            return None;
        }
        Some((if is_spaced || self.is_first { value.trim_start() } else { value }, self.reach(Reach::Word)))
    }

    /// `password: …`, in YAML, JSON or a header.
    fn labelled(&self) -> Option<(&'a str, Reach)> {
        let (rest, is_quoted) = self.after_quote();
        let spaced = rest.trim_start().strip_prefix(':')?;
        let value = spaced.trim_start();
        let is_header = self.before.ends_with(QUOTES) || self.name.to_ascii_lowercase().ends_with("authorization");
        if is_quoted {
            let reach = if value.starts_with(|c: char| c.is_ascii_digit()) { Reach::Word } else { Reach::Member };
            let is_json_literal = ["true", "false", "null"].iter().any(|word| value.starts_with(word));
            return (!is_json_literal).then_some((value, reach));
        }
        if self.before.ends_with('/') || spaced.len() == value.len() && !self.is_first && !is_header {
            return None;
        }
        if is_header || self.is_first || self.before.trim_end().ends_with(['{', ',']) && self.genre == Genre::Code {
            return Some((value, self.reach(Reach::Member)));
        }
        // In a sentence, a colon is as likely to bring the next clause.
        let is_telling = self.announcement >= Announcement::Token && !is_sentence(value);
        is_telling.then_some((value, Reach::Word))
    }

    /// `password …`: a directive, an option or a command's argument.
    fn spaced(&self, is_comment: bool) -> Option<(&'a str, Reach)> {
        let (rest, is_quoted) = self.after_quote();
        let value = rest.trim_start_matches(if is_quoted { &[',', ' '][..] } else { &[' ', '\t'] });
        let is_option = self.name.starts_with('-');
        let is_apart = self.before.is_empty() || self.before.ends_with([' ', '\t', '#', ';', '"', '\'']);
        if value.len() == rest.len() || !is_apart || is_quoted && !is_option || !is_option && self.genre == Genre::Prose
        {
            return None;
        }
        // `-n node.session.auth.password -v …`
        if let Some(value) = ["-v ", "--value ", "--value="].iter().find_map(|option| value.strip_prefix(option)) {
            return Some((value.trim_start(), Reach::Word));
        }
        let is_short_option = value.starts_with('-') && value.split(' ').next().is_some_and(values::is_plain);
        if is_short_option || value.starts_with("--") || value.starts_with(['|', '&', ';', '<', '>', '(']) {
            return None;
        }
        if is_option || self.is_first && !is_comment && !is_english(value) {
            return Some((value, if self.is_first { Reach::Line } else { Reach::Word }));
        }
        // `password 7 …` and `key 1 md5 …` number the secret, or its kind.
        let number = first_word(value);
        if let Some(rest) = value
            .strip_prefix(number)
            .and_then(|rest| rest.strip_prefix(' '))
            .filter(|_| number.len() <= 2 && number.parse::<u8>().is_ok())
        {
            let rest = rest.strip_prefix("md5 ").unwrap_or(rest);
            let is_telling = !is_sentence(rest) || self.announcement == Announcement::Password && !is_comment;
            return is_telling.then_some((rest, Reach::Word));
        }
        let is_compound = self.name.trim_end_matches('.').contains(['.', '_', '-']);
        let value = value.strip_prefix("is ").unwrap_or(value);
        let is_telling = match self.announcement {
            _ if is_english(value) => false,
            Announcement::Password if !is_comment && self.name != "passwd" => true,
            Announcement::Token if !is_comment && is_compound && !self.name.ends_with("-credentials") => {
                !self.name.contains('-') || !is_sentence(value)
            }
            Announcement::Password | Announcement::Token => !is_sentence(value),
            Announcement::Mention | Announcement::Key => {
                !is_comment && !is_sentence(value) && !values::is_host(self.name)
            }
        };
        is_telling.then_some((value, Reach::Word))
    }
}

fn first_word(text: &str) -> &str {
    text[..text.floor_char_boundary(JUDGED_BYTES)].split_whitespace().next().unwrap_or_default()
}

fn is_english(text: &str) -> bool {
    ENGLISH.contains(&first_word(text).trim_end_matches(|c: char| c.is_ascii_punctuation()))
}

/// Whether `text` goes on with an ordinary word, a name or a small number.
fn is_sentence(text: &str) -> bool {
    let word = first_word(text).trim_matches(|c: char| c.is_ascii_punctuation());
    let is_short = |most: usize, kind: fn(&u8) -> bool| word.len() <= most && word.as_bytes().iter().all(kind);
    values::is_plain(word.strip_prefix(|c: char| c.is_ascii_uppercase()).unwrap_or(word))
        || is_short(5, u8::is_ascii_uppercase)
        || word.contains('_') && word.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
        || is_short(3, u8::is_ascii_digit)
}

/// `{name: DB_PASSWORD, value: …}` and `<property name="password" value="…"/>`.
fn named_values(line: &str, spans: &mut Spans) {
    if !line.contains("value") {
        return;
    }
    let (mut named, mut done) = (None, 0);
    for (start, word) in runs(line, |c| c.is_ascii_alphanumeric() || "_.-".contains(c)) {
        let after = line[start + word.len()..].trim_start_matches(QUOTES);
        let Some(rest) = after.strip_prefix([':', '=']).map(str::trim_start).filter(|_| start >= done) else {
            continue;
        };
        match word.trim_start_matches('-') {
            "name" | "key" => named = keys::announcement(first_word(rest).split(',').next().unwrap_or_default()),
            "value" => {
                let Some(announcement) = named.take() else { continue };
                let (start, value) = (line.len() - rest.len(), &rest[..values::word_length(rest)]);
                if values::is_secret(announcement, value) {
                    spans.push(values::span(start, value));
                }
                done = start + value.len();
            }
            _ => {}
        }
    }
}
