//! This file finds the values that follow a key or a flag which announces a secret, in whatever syntax. Such a value is
//! masked even if it is an ordinary word or a number.

use super::keys::{self, Announcement};
use super::values::{self, QUOTES};
use super::{SecretSpans, TextKind, runs_of};

/// A value is judged by this much of it, so that a line of many harmless ones is not read again for each.
const JUDGED_BYTES: usize = 256;
/// A value up to this length may be a key itself, as in `auth_type PASS auth_pass …`, and so is searched too.
const LONGEST_KEY: usize = 24;
/// These words follow "password" in a sentence, and not in a command.
#[rustfmt::skip]
const ENGLISH: [&str; 44] = [
    "a", "an", "and", "are", "as", "at", "authentication", "be", "by", "can", "change", "changed", "expired", "failed",
    "field", "file", "for", "from", "has", "hash", "if", "in", "is", "login", "may", "must", "not", "of", "or",
    "policy", "prompt", "required", "reset", "set", "should", "that", "the", "to", "updated", "was", "when", "will",
    "with", "you",
];
const PAM_TYPES: [&str; 4] = ["auth", "account", "password", "session"];
const PAM_CONTROLS: [&str; 6] = ["required", "requisite", "sufficient", "optional", "include", "substack"];

/// Where a value ends, unless it has quotes of its own.
#[derive(Clone, Copy)]
enum ValueEnd {
    Word,
    Line,
    /// The value ends before the next member of a flow mapping.
    Member,
    /// The value ends at this quote, which was opened before the key.
    Quote(char),
    EndTag,
}

/// The value that follows a key.
struct AnnouncedValue<'a> {
    /// The line from the start of the value on.
    rest: &'a str,
    end: ValueEnd,
}

impl ValueEnd {
    /// Returns the length of the value that `text` begins with.
    fn length_in(self, text: &str) -> usize {
        let line_length = text.strip_suffix(" \\").unwrap_or(text).trim_end().len();
        let is_quoted = text.trim_start_matches('\\').starts_with(QUOTES);
        match self {
            Self::EndTag => text.find("</").unwrap_or(line_length),
            Self::Word => values::shell_word_length(text),
            _ if is_quoted => values::shell_word_length(text),
            Self::Line => line_length,
            Self::Member => text.find(", ").unwrap_or(line_length),
            Self::Quote(quote) => values::length_before_quote(text, quote).unwrap_or(line_length),
        }
    }
}

/// What a line is, which decides whether a space after a key brings its value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LineRole {
    Code,
    Comment,
    /// A rule of PAM, which begins with a word such as `password`.
    PamRule,
    Prose,
}

impl LineRole {
    fn from_line(line: &str, kind: TextKind<'_>) -> Self {
        let mut words = line.trim_start_matches([' ', '#', '-']).split_whitespace();
        let has_pam_type = words.next().is_some_and(|word| PAM_TYPES.contains(&word));
        let has_pam_control = words.next().is_some_and(|word| PAM_CONTROLS.contains(&word) || word.starts_with('['));
        let is_sentence = line.ends_with('.') && line.split(' ').nth(3).is_some();
        if kind.is_prose() {
            Self::Prose
        } else if has_pam_type && has_pam_control {
            Self::PamRule
        } else if line.trim_start().starts_with(['#', ';']) || is_sentence {
            Self::Comment
        } else {
            Self::Code
        }
    }
}

/// A word of a line that announces a secret.
struct AnnouncingKey<'a> {
    before: &'a str,
    name: &'a str,
    after: &'a str,
    announcement: Announcement,
    /// Nothing but a comment sign, a dash or `export` stands before the key.
    begins_setting: bool,
    role: LineRole,
}

/// Adds to `spans` each value in `line` that a key or a flag announces as a secret.
pub fn find_announced_values(line: &str, kind: TextKind<'_>, spans: &mut SecretSpans) {
    if !keys::may_announce(line) {
        return;
    }
    let setting_start = start_of_setting(line);
    let role = LineRole::from_line(line, kind);
    let mut searched_up_to = 0;
    for (start, name) in runs_of(line, keys::is_key_character) {
        if start < searched_up_to {
            continue;
        }
        let Some(announcement) = keys::announcement(name) else { continue };
        let begins_setting = start <= setting_start && role != LineRole::Prose && !name.starts_with('-');
        let after = &line[start + name.len()..];
        let key = AnnouncingKey { before: &line[..start], name, after, announcement, begins_setting, role };
        let Some(value) = key.find_value() else { continue };
        let Some(length) = key.secret_length(&value) else { continue };
        let value_start = line.len() - value.rest.len();
        spans.push(values::span_inside_quotes(value_start, &value.rest[..length]));
        if length > LONGEST_KEY {
            searched_up_to = value_start + length;
        }
    }
    find_named_values(line, spans);
}

/// Returns the length of the list or map that `text` begins with, and of the word that clings to its end.
fn bracketed_length(text: &str, closer: char) -> usize {
    text.find(closer).map_or(text.len(), |end| end + 1 + values::shell_word_length(&text[end + 1..]))
}

/// Returns the offset at which the key would be if `line` were one setting.
fn start_of_setting(line: &str) -> usize {
    let rest = line.trim_start_matches([' ', '\t', '#', ';', '"', '\'']);
    let leads = ["- ", "export ", "local ", "readonly "];
    let rest = leads.iter().find_map(|lead| rest.strip_prefix(lead)).unwrap_or(rest);
    line.len() - rest.trim_start_matches([' ', '"', '\'']).len()
}

fn judged_part(text: &str) -> &str {
    &text[..text.floor_char_boundary(JUDGED_BYTES)]
}

impl<'a> AnnouncingKey<'a> {
    fn find_value(&self) -> Option<AnnouncedValue<'a>> {
        self.value_in_element()
            .or_else(|| self.value_after_equals_sign())
            .or_else(|| self.value_after_colon())
            .or_else(|| self.value_after_space())
    }

    /// Returns the length of `value`, or `None` if it is no secret.
    fn secret_length(&self, value: &AnnouncedValue<'_>) -> Option<usize> {
        let judged = judged_part(value.rest);
        let is_map = judged.starts_with('{') && !judged.starts_with("{{") && judged.contains(':');
        if is_map && !keys::announces_all_below(self.name) {
            return None;
        }
        if !values::is_secret(self.announcement, &judged[..value.end.length_in(judged)]) {
            return None;
        }
        Some(match value.rest.chars().next() {
            Some('{') if is_map => bracketed_length(value.rest, '}'),
            Some('[') => bracketed_length(value.rest, ']'),
            Some('(') => bracketed_length(value.rest, ')'),
            _ => value.end.length_in(value.rest),
        })
    }

    /// Returns what follows the quote that closes the key, if the key is quoted.
    fn after_closing_quote(&self) -> Option<&'a str> {
        Some(self.after.trim_start_matches('\\').strip_prefix(QUOTES)?.trim_start_matches(']'))
    }

    /// Returns where the key's value ends. That is `usual`, unless the setting fills its quotes or its line.
    fn value_end(&self, usual: ValueEnd) -> ValueEnd {
        match self.before.chars().next_back() {
            Some(quote @ ('"' | '\'')) if self.after_closing_quote().is_none() => ValueEnd::Quote(quote),
            _ if self.begins_setting => ValueEnd::Line,
            _ => usual,
        }
    }

    /// Finds the value in `<password>…</password>`.
    fn value_in_element(&self) -> Option<AnnouncedValue<'a>> {
        let near = judged_part(self.after);
        if !self.before.ends_with('<') || !near.contains("</") {
            return None;
        }
        Some(AnnouncedValue { rest: &self.after[near.find('>')? + 1..], end: ValueEnd::EndTag })
    }

    /// Finds the value in `password=…`, `password = …` and `password => …`.
    fn value_after_equals_sign(&self) -> Option<AnnouncedValue<'a>> {
        let after = self.after_closing_quote().unwrap_or(self.after);
        let rest = ["=>", ":=", "+=", "="].iter().find_map(|sign| after.trim_start().strip_prefix(sign))?;
        let is_spaced = after.starts_with([' ', '\t']);
        let is_audit_rule_name = self.name == "key" && self.before.ends_with("-F ");
        let is_comparison = is_spaced && (rest.starts_with(['=', '~']) || self.role == LineRole::Prose);
        if is_audit_rule_name || is_comparison {
            return None;
        }
        let rest = if is_spaced || self.begins_setting { rest.trim_start() } else { rest };
        Some(AnnouncedValue { rest, end: self.value_end(ValueEnd::Word) })
    }

    /// Finds the value in `password: …`, as YAML, JSON and HTTP headers write it.
    fn value_after_colon(&self) -> Option<AnnouncedValue<'a>> {
        let after_colon = self.after_closing_quote().unwrap_or(self.after).trim_start().strip_prefix(':')?;
        let rest = after_colon.trim_start();
        if self.after_closing_quote().is_some() {
            let end = if rest.starts_with(|c: char| c.is_ascii_digit()) { ValueEnd::Word } else { ValueEnd::Member };
            let is_json_literal = ["true", "false", "null"].iter().any(|word| rest.starts_with(word));
            return (!is_json_literal).then_some(AnnouncedValue { rest, end });
        }
        if self.before.ends_with('/') {
            return None;
        }
        let is_header = self.before.ends_with(QUOTES) || self.name.to_ascii_lowercase().ends_with("authorization");
        let is_spaced = rest.len() < after_colon.len();
        let is_member = is_spaced && self.role != LineRole::Prose && self.before.trim_end().ends_with(['{', ',']);
        if is_header || self.begins_setting || is_member {
            return Some(AnnouncedValue { rest, end: self.value_end(ValueEnd::Member) });
        }
        // In a sentence, a colon is as likely to bring the next clause.
        let is_telling = is_spaced && self.announcement >= Announcement::Token && !continues_as_sentence(rest);
        is_telling.then_some(AnnouncedValue { rest, end: ValueEnd::Word })
    }

    /// Finds the value in `password …`, which may be a directive, a flag or a command's argument.
    fn value_after_space(&self) -> Option<AnnouncedValue<'a>> {
        let is_flag = self.name.starts_with('-');
        let stands_apart = self.before.is_empty() || self.before.ends_with([' ', '\t', '#', ';', '"', '\'']);
        let may_be_directive = matches!(self.role, LineRole::Code | LineRole::Comment);
        let rest = match self.after_closing_quote() {
            _ if !stands_apart => return None,
            Some(after) if is_flag => after.strip_prefix([',', ' '])?.trim_start(),
            None if is_flag || may_be_directive => self.after.strip_prefix([' ', '\t'])?.trim_start(),
            _ => return None,
        };
        // iscsiadm takes `-n node.session.auth.password -v …`.
        if let Some(rest) = ["-v ", "--value ", "--value="].iter().find_map(|flag| rest.strip_prefix(flag)) {
            return Some(AnnouncedValue { rest: rest.trim_start(), end: ValueEnd::Word });
        }
        let is_next_flag =
            rest.starts_with("--") || (rest.starts_with('-') && values::is_plain_words(first_word(rest)));
        if is_next_flag || rest.starts_with(['|', '&', ';', '<', '>', '(']) {
            return None;
        }
        if is_flag {
            return Some(AnnouncedValue { rest, end: ValueEnd::Word });
        }
        if self.begins_setting && self.role == LineRole::Code && !starts_with_english(rest) {
            return Some(AnnouncedValue { rest, end: ValueEnd::Line });
        }
        // Routers and ipmitool put a small number before the secret, as in `password 7 …`.
        let rest = match rest.split_once(' ') {
            Some((word, after)) if word == "is" || word.parse::<u8>().is_ok() => after,
            _ => rest,
        };
        self.announces_next_word(rest).then_some(AnnouncedValue { rest, end: ValueEnd::Word })
    }

    /// Returns whether a key in the middle of a line announces the word that `rest` begins with.
    fn announces_next_word(&self, rest: &str) -> bool {
        let is_code = self.role == LineRole::Code;
        let is_setting_name = self.name.trim_end_matches('.').contains(['.', '_']) && !self.name.contains('-');
        match self.announcement {
            _ if starts_with_english(rest) => false,
            Announcement::Password if is_code && self.name != "passwd" => true,
            Announcement::Token if is_code && is_setting_name => true,
            Announcement::Password | Announcement::Token => !continues_as_sentence(rest),
            Announcement::Mention | Announcement::Key => {
                is_code && !continues_as_sentence(rest) && !values::is_host(self.name)
            }
        }
    }
}

fn first_word(text: &str) -> &str {
    judged_part(text).split_whitespace().next().unwrap_or_default()
}

fn starts_with_english(text: &str) -> bool {
    ENGLISH.contains(&first_word(text).trim_end_matches(|c: char| c.is_ascii_punctuation()))
}

/// Returns whether `text` begins with an ordinary word, a name or a small number.
fn continues_as_sentence(text: &str) -> bool {
    let word = first_word(text).trim_matches(|c: char| c.is_ascii_punctuation());
    let is_upper_case = word.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    let is_abbreviation_or_variable = is_upper_case && (word.len() <= 5 || word.contains('_'));
    let is_small_number = word.len() <= 3 && word.bytes().all(|byte| byte.is_ascii_digit());
    let is_word = values::is_plain_words(word.strip_prefix(|c: char| c.is_ascii_uppercase()).unwrap_or(word));
    is_word || is_abbreviation_or_variable || is_small_number
}

/// Finds the values in `{name: DB_PASSWORD, value: …}` and `<property name="password" value="…"/>`.
fn find_named_values(line: &str, spans: &mut SecretSpans) {
    if !line.contains("value") {
        return;
    }
    let mut announced = None;
    let mut searched_up_to = 0;
    for (start, word) in runs_of(line, keys::is_key_character) {
        if start < searched_up_to {
            continue;
        }
        let after = line[start + word.len()..].trim_start_matches(QUOTES);
        let Some(rest) = after.strip_prefix([':', '=']).map(str::trim_start) else { continue };
        match word.trim_start_matches('-') {
            "name" | "key" => announced = keys::announcement(first_word(rest).split(',').next().unwrap_or_default()),
            "value" => {
                let Some(announcement) = announced.take() else { continue };
                let value_start = line.len() - rest.len();
                let value = &rest[..values::shell_word_length(rest)];
                if values::is_secret(announcement, value) {
                    spans.push(values::span_inside_quotes(value_start, value));
                }
                searched_up_to = value_start + value.len();
            }
            _ => {}
        }
    }
}
