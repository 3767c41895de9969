//! This file reads the command line of an `Exec…=` setting as systemd does, which is not as a shell would.

use crate::check::rules::consumers::has_template_marks;
use crate::content::secrets::{InputStr, InputValue};

pub const COMMAND_KEYS: [&str; 7] =
    ["ExecCondition", "ExecStartPre", "ExecStart", "ExecStartPost", "ExecReload", "ExecStop", "ExecStopPost"];
/// The letters that no version of systemd takes after a `%`. It takes no digit either.
const UNKNOWN_SPECIFIERS: &str = "ekxzFKOQXZ";

/// One value of a setting such as `ExecStart`.
pub struct CommandLine<'a> {
    text: InputStr<'a>,
    /// The words, without their quotes. This is `None` if a quotation is not closed.
    words: Option<InputValue<Vec<String>>>,
}

impl<'a> CommandLine<'a> {
    pub fn parse(text: InputStr<'a>) -> Self {
        Self { text, words: text.filter_map(split_words) }
    }

    /// Returns the program, without the characters before it that say how to run it.
    pub fn program(&self) -> Option<InputStr<'_>> {
        let first = self.words.as_ref()?.borrowed().filter_map(<[String]>::first)?;
        Some(first.map(|word| word.trim_start_matches(['-', '@', '+', '!', ':', '|'])))
    }

    /// Whether the line begins with a `-`, for which systemd passes over any failure, even one to read the line.
    pub fn may_fail(&self) -> bool {
        self.text.evaluate(|text| text.trim_start_matches(['@', '+', '!', ':', '"', '\'']).starts_with('-'))
    }

    /// Returns how many commands the line holds. A lone `;` separates two.
    pub fn command_count(&self) -> usize {
        let Some(words) = &self.words else { return 0 };
        words.evaluate(|words| words.split(|word| word == ";").filter(|command| !command.is_empty()).count())
    }

    /// Says why systemd cannot read this line, in words that can follow the key.
    pub fn fault(&self) -> Option<String> {
        let Some(program) = self.program() else { return Some("has a quotation that is not closed".to_owned()) };
        let is_relative = program.evaluate(|path| path.contains('/') && !path.starts_with(['/', '%']));
        if is_relative && !has_template_marks(program) {
            return Some("does not begin with an absolute path or the plain name of a program".to_owned());
        }
        let specifier = self.text.filter_map(unknown_specifier)?.map(|letter| format!("%{letter}"));
        Some(format!("holds {specifier}, which is no specifier of systemd; a percent sign is written %%"))
    }
}

fn unknown_specifier(text: &str) -> Option<char> {
    let mut characters = text.chars();
    while characters.any(|character| character == '%') {
        let specifier = characters.next()?;
        if specifier.is_ascii_digit() || UNKNOWN_SPECIFIERS.contains(specifier) {
            return Some(specifier);
        }
    }
    None
}

/// Splits a command line into words. Unlike a shell, systemd has no comments, and a backslash escapes inside single
/// quotes too. A quoted or escaped `;` keeps a mark, so that it is not taken for a separator.
fn split_words(text: &str) -> Option<Vec<String>> {
    let mut words = Vec::new();
    let mut word = String::new();
    let mut open_quote = None;
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match (character, open_quote) {
            ('\\', _) => word.extend(['\\'].into_iter().chain(characters.next())),
            (';', Some(_)) => word.push_str("\\;"),
            ('"' | '\'', None) => open_quote = Some(character),
            _ if open_quote == Some(character) => open_quote = None,
            (' ' | '\t', None) => words.push(std::mem::take(&mut word)),
            _ => word.push(character),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    open_quote.is_none().then_some(words)
}
