//! This file works out how much of each line of a file may be shown, given the lines before it. A line may lie in a
//! private key, below a section or a key that announces secrets, or in a command that began further up.

use std::collections::VecDeque;

use super::content_mask::is_secret_setting;
use super::keys::{self, Announcement};
use super::private::FilePrivacy;
use super::values::{self, QUOTES};
use super::{TextKind, commands, files, find_secrets};

/// How much of a line may be shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineExposure {
    Nothing,
    /// The line's key may be shown, but not the value that begins at this offset.
    Key {
        value_start: usize,
    },
    /// The line is judged word by word.
    HarmlessWords,
    /// The line is part of a certificate or a public key, which only looks like a secret.
    Whole,
}

/// A line of the form `key = value`, `key: value` or `key value`.
pub struct SettingLine<'a> {
    key: &'a str,
    /// The offset of the key, past any dash of a YAML list.
    indent: usize,
    pub value: &'a str,
    pub value_start: usize,
    /// The `=` or `:` that follows the key, if one does.
    pub sign: Option<char>,
}

impl<'a> SettingLine<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let text = line.trim_start().trim_start_matches("- ").trim_start_matches("export ");
        let from_key = text.trim_start_matches(QUOTES);
        let key_length = from_key.find(|c: char| !keys::is_key_character(c) && c != '/')?;
        let (key, after_key) = from_key.split_at(key_length);
        let from_sign = after_key.trim_start_matches(QUOTES).trim_start();
        let after_sign = from_sign.strip_prefix(['=', ':']);
        let is_directive = from_key.len() == text.len() && after_key.starts_with([' ', '\t']);
        let from_value = after_sign.or(is_directive.then_some(after_key))?.trim_start();
        let is_lone_word = after_sign.is_none() && from_value.is_empty();
        if !key.starts_with(|c: char| c.is_ascii_alphabetic()) || is_lone_word {
            return None;
        }
        Some(Self {
            key,
            indent: line.len() - text.len(),
            value: from_value.trim_end(),
            value_start: line.len() - from_value.len(),
            sign: after_sign.and(from_sign.chars().next()),
        })
    }

    /// Returns whether the value is a block of text on the lines below.
    fn opens_text(&self) -> bool {
        self.value.starts_with(['|', '>']) && self.value.len() <= ">2-".len()
    }

    /// Returns whether the value is a list or a map on the lines below.
    fn opens_collection(&self) -> bool {
        self.sign.is_some() && matches!(self.value, "" | "[" | "{")
    }
}

/// A construct of several lines that has begun and not yet ended.
#[derive(Clone, Copy)]
enum OpenConstruct<'a> {
    PrivateKey,
    PublicPemBlock,
    /// The text of a secret, which is indented more than this.
    SecretText {
        indent: usize,
    },
    /// A secret that runs to a line which holds `end`: a closing quote or tag, or the end of a here-document.
    SecretUntil {
        end: &'a str,
    },
    /// A secret that runs on as long as its lines end in a backslash.
    ContinuedSecret,
    /// A `name:` that announces a secret, whose `value:` may follow.
    SecretName,
    /// An option that announces a secret and is an item of a list, so that the next item is its value.
    SecretOption,
}

/// An iterator that gives the exposure of each line of a text.
pub struct LineScanner<'a> {
    /// The text from the next line on.
    rest: &'a str,
    privacy: FilePrivacy,
    open: Option<OpenConstruct<'a>>,
    /// The header of the current section with its brackets, or nothing before the first.
    section: &'a str,
    /// The keys of the lists and maps around the current line, each with its indent, the outermost first.
    parents: Vec<(usize, &'a str)>,
    /// For the coming lines of a continued command, whether each holds a secret that only the whole command reveals.
    continued_secrets: VecDeque<bool>,
}

impl Iterator for LineScanner<'_> {
    type Item = LineExposure;

    fn next(&mut self) -> Option<LineExposure> {
        let line = self.rest.lines().next()?;
        if self.continued_secrets.is_empty() && line.ends_with('\\') {
            self.continued_secrets = find_lines_with_continued_secrets(self.rest);
        }
        self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest);
        let exposure = self.continue_construct(line).unwrap_or_else(|| self.judge_line(line));
        let has_continued_secret = self.continued_secrets.pop_front() == Some(true);
        Some(if has_continued_secret { LineExposure::Nothing } else { exposure })
    }
}

/// Keys that are nested more deeply than this are left out of a key path, so that its length stays bounded.
const MOST_PARENTS: usize = 32;
/// Anything longer is data, and no section header or key.
const LONGEST_NAME: usize = 200;

impl<'a> LineScanner<'a> {
    pub fn new(text: &'a str, privacy: FilePrivacy) -> Self {
        Self { rest: text, privacy, open: None, section: "", parents: Vec::new(), continued_secrets: VecDeque::new() }
    }

    /// Returns the exposure of a line that belongs to the open construct. Any other line ends that construct.
    fn continue_construct(&mut self, line: &str) -> Option<LineExposure> {
        use OpenConstruct::*;
        let text = line.trim();
        let construct = self.open.take()?;
        let (exposure, still_open) = match construct {
            PrivateKey | PublicPemBlock if text.starts_with("-----END ") => (LineExposure::HarmlessWords, None),
            PrivateKey if text.contains("-----END ") => (LineExposure::Nothing, None),
            PrivateKey => (LineExposure::Nothing, Some(construct)),
            PublicPemBlock if is_pem_body(text) => (LineExposure::Whole, Some(construct)),
            PublicPemBlock if is_armour_header(text) => (LineExposure::HarmlessWords, Some(construct)),
            SecretText { .. } if text.is_empty() => (LineExposure::HarmlessWords, Some(construct)),
            SecretText { indent } if indent_of(line) > indent => (LineExposure::Nothing, Some(construct)),
            SecretUntil { end } if text == end => (LineExposure::HarmlessWords, None),
            SecretUntil { end } if text.contains(end) => (LineExposure::Nothing, None),
            SecretUntil { .. } => (LineExposure::Nothing, Some(construct)),
            ContinuedSecret => (LineExposure::Nothing, text.ends_with('\\').then_some(construct)),
            SecretName if SettingLine::parse(line).is_some_and(|setting| setting.key == "value") => {
                (LineExposure::Nothing, Some(SecretText { indent: indent_of(line) }))
            }
            SecretOption if is_secret_item(list_item(text)) => (LineExposure::Nothing, None),
            _ => return None,
        };
        self.open = still_open;
        Some(exposure)
    }

    /// Returns the exposure of a line outside any construct, and notes what the line begins.
    fn judge_line(&mut self, line: &'a str) -> LineExposure {
        let text = line.trim();
        let setting = SettingLine::parse(line);
        self.open = construct_opened_by(text, setting.as_ref());
        if is_section_header(text) {
            self.section = text;
            self.parents.clear();
            return LineExposure::HarmlessWords;
        }
        let is_private = self.privacy != FilePrivacy::Open;
        let is_structure = !text.contains(char::is_alphanumeric) || is_pem_header(text);
        let is_public_key = is_private && files::holds_only_public_keys(text);
        if is_structure || is_public_key {
            return LineExposure::HarmlessWords;
        }
        if let Some(comment) = text.strip_prefix(['#', ';']) {
            // A comment in a private file often is an old value.
            let value_start = line.trim_end().len() - comment.trim_start().len();
            let is_guarded = is_private && !comment.starts_with("!/");
            return if is_guarded { LineExposure::Key { value_start } } else { LineExposure::HarmlessWords };
        }
        // The items of a YAML list need no indent of their own, so the dash counts as one.
        let indent = line.len() - line.trim_start().trim_start_matches("- ").len();
        while self.parents.pop_if(|(parent_indent, _)| *parent_indent >= indent).is_some() {}
        match setting.filter(|setting| setting.sign.is_some() || is_private) {
            Some(setting) => self.judge_setting(&setting),
            None if self.is_secret("", list_item(text)) => LineExposure::Key { value_start: indent },
            None => LineExposure::HarmlessWords,
        }
    }

    fn judge_setting(&mut self, setting: &SettingLine<'a>) -> LineExposure {
        if setting.opens_collection() {
            if self.parents.len() < MOST_PARENTS && setting.key.len() <= LONGEST_NAME {
                self.parents.push((setting.indent, setting.key));
            }
            return LineExposure::HarmlessWords;
        }
        // The sign or quote that opens a text is no secret itself, so it is judged as any text would be.
        let value =
            if setting.opens_text() || unclosed_quote(setting.value).is_some() { "text" } else { setting.value };
        if !self.is_secret(setting.key, value) && !self.is_named_as_secret_below(setting) {
            return LineExposure::HarmlessWords;
        }
        self.open = self.open.or(rest_of_secret_value(setting));
        if setting.opens_text() {
            LineExposure::HarmlessWords
        } else {
            LineExposure::Key { value_start: setting.value_start }
        }
    }

    /// Returns whether `setting` is a `value:`, and the next line is its `name:` and announces a secret.
    fn is_named_as_secret_below(&self, setting: &SettingLine<'_>) -> bool {
        if setting.key != "value" {
            return false;
        }
        let Some(line) = self.rest.lines().next().filter(|line| indent_of(line) == setting.indent) else {
            return false;
        };
        SettingLine::parse(line).is_some_and(|next| next.key == "name" && keys::announcement(next.value).is_some())
    }

    /// Returns whether the file, the section or the enclosing keys make the value of `key` a secret. What the key says
    /// by itself is left to the search within the line, which knows where the value ends.
    fn is_secret(&self, key: &str, value: &str) -> bool {
        let parents = self.parents.iter().map(|(_, parent)| *parent);
        let is_announced_above = keys::may_announce(self.section) || parents.clone().any(keys::may_announce);
        if self.privacy == FilePrivacy::Open && !is_announced_above {
            return false;
        }
        let route: Vec<&str> = parents.chain([key]).filter(|key| !key.is_empty()).collect();
        is_secret_setting(self.privacy, format!("{} {}", self.section, route.join(".")).trim(), value)
    }
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// Returns an item of a list in YAML or JSON without its punctuation.
fn list_item(text: &str) -> &str {
    text.trim_start_matches("- ").trim_matches([',', '"', '\''])
}

fn is_secret_item(item: &str) -> bool {
    !item.starts_with("--") && values::is_secret(Announcement::Token, item)
}

/// Returns whether `text` is the header of a section, and not a list or a shell's test.
fn is_section_header(text: &str) -> bool {
    let is_bracketed = text.len() <= LONGEST_NAME && text.starts_with('[') && text.ends_with(']');
    is_bracketed && text.trim_start_matches('[').starts_with(char::is_alphanumeric) && !text.contains(',')
}

fn is_pem_header(text: &str) -> bool {
    text.starts_with("-----BEGIN ") && text.ends_with("-----") && !text.contains("-----END ")
}

/// The checksum of PGP armour begins with an equals sign.
fn is_pem_body(text: &str) -> bool {
    text.trim_matches('=').bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(&byte))
}

fn is_armour_header(text: &str) -> bool {
    text.starts_with("Version:") || text.starts_with("Comment:")
}

/// Returns the construct that begins on the trimmed line `text`, if there is one.
fn construct_opened_by<'a>(text: &'a str, setting: Option<&SettingLine<'a>>) -> Option<OpenConstruct<'a>> {
    if text.contains("-----BEGIN ")
        && let Some((_, label)) = text.rsplit_once("-----BEGIN ")
        && !label.contains("-----END ")
    {
        let is_public = ["CERTIFICATE", "PUBLIC KEY", "X509 CRL"].iter().any(|kind| label.contains(kind));
        return Some(if is_public { OpenConstruct::PublicPemBlock } else { OpenConstruct::PrivateKey });
    }
    if let Some(end) = here_document_end(text)
        && commands::reads_secret(text)
    {
        return Some(OpenConstruct::SecretUntil { end });
    }
    if !keys::may_announce(text) {
        return None;
    }
    let item = list_item(text);
    if item.starts_with('-') && !item.contains(['=', ' ']) && keys::announcement(item).is_some() {
        return Some(OpenConstruct::SecretOption);
    }
    if let Some(tag) = text.strip_prefix('<').and_then(|rest| rest.strip_suffix('>'))
        && tag.chars().all(char::is_alphanumeric)
        && keys::announcement(tag) >= Some(Announcement::Token)
    {
        return Some(OpenConstruct::SecretUntil { end: "</" });
    }
    construct_opened_by_setting(setting.filter(|setting| setting.sign.is_some())?)
}

fn construct_opened_by_setting<'a>(setting: &SettingLine<'a>) -> Option<OpenConstruct<'a>> {
    if setting.key == "name" && keys::announcement(setting.value).is_some() {
        return Some(OpenConstruct::SecretName);
    }
    let announcement = keys::announcement(setting.key)?;
    if setting.value == "[" && keys::announces_all_below(setting.key) {
        return Some(OpenConstruct::SecretUntil { end: "]" });
    }
    let is_secret = setting.opens_text() || values::is_secret(announcement, setting.value);
    let is_lone_quote = !setting.value.is_empty() && setting.value.trim_matches(QUOTES).is_empty();
    if is_secret || is_lone_quote { rest_of_secret_value(setting) } else { None }
}

/// Returns the construct by which the secret value of `setting` may go on in the lines below.
fn rest_of_secret_value<'a>(setting: &SettingLine<'a>) -> Option<OpenConstruct<'a>> {
    if let Some(quote) = unclosed_quote(setting.value) {
        Some(OpenConstruct::SecretUntil { end: quote })
    } else if setting.sign == Some(':') {
        Some(OpenConstruct::SecretText { indent: setting.indent })
    } else {
        setting.value.ends_with('\\').then_some(OpenConstruct::ContinuedSecret)
    }
}

/// Returns the quote that `value` begins with, unless it is closed on the same line or holds a command.
fn unclosed_quote(value: &str) -> Option<&'static str> {
    let quote = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| value.starts_with(quote))?;
    let quoted = &value[quote.len()..];
    let is_unclosed = !quoted.contains(quote) && !quoted.starts_with('$');
    is_unclosed.then_some(quote)
}

/// Returns the word that ends the here-document which begins on this line.
fn here_document_end(text: &str) -> Option<&str> {
    let rest = text[text.find('<')?..].split_once("<<")?.1;
    if rest.starts_with('<') {
        return None;
    }
    Some(rest.trim_start_matches('-').split_whitespace().next()?.trim_matches(QUOTES))
}

/// Returns, for each line of the continued command that `text` begins with, whether it holds a secret that the line
/// alone does not show to be one.
fn find_lines_with_continued_secrets(text: &str) -> VecDeque<bool> {
    let mut command = String::new();
    let mut line_ranges = Vec::new();
    for line in text.lines() {
        let start = command.len();
        command += line.strip_suffix('\\').unwrap_or(line);
        line_ranges.push(start..command.len());
        if !line.ends_with('\\') {
            break;
        }
    }
    let secret_in_command = flag_secret_bytes(&command);
    let mut found = VecDeque::new();
    for range in line_ranges {
        let line = &command[range.clone()];
        let in_command = &secret_in_command[range];
        let in_line = if in_command.contains(&true) { flag_secret_bytes(line) } else { Vec::new() };
        let is_missed = |at: usize| in_command[at] && !in_line[at] && line.as_bytes()[at].is_ascii_alphanumeric();
        found.push_back((0..line.len()).any(is_missed));
    }
    found
}

/// Returns, for each byte of `line`, whether it is part of a secret.
fn flag_secret_bytes(line: &str) -> Vec<bool> {
    let mut flags = vec![false; line.len()];
    for span in find_secrets(line, TextKind::Line) {
        flags[span].fill(true);
    }
    flags
}
