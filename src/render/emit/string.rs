//! This file quotes, escapes and folds a string as go-yaml v2 does.

use std::borrow::Cow;
use std::fmt::Write;

use super::YamlStyle;
use crate::content::scalar;
use crate::model::words::is_one_word;

const FOLD_AFTER_COLUMN: usize = 80;
pub const LONGEST_SIMPLE_KEY: usize = 128;
const NEXT_LINE: char = '\u{85}';

/// YAML's ways to write a string: bare, in single or double quotes, or as a `|` block.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ScalarStyle {
    Plain,
    Single,
    Double,
    Literal,
}

/// Whether `text` is one word that is written as it is, in whichever column it begins.
pub fn is_written_bare(text: &str, style: YamlStyle) -> bool {
    is_one_word(text) && !needs_single_quotes_at_an_end(text) && !scalar::is_ambiguous(text, style.floats)
}

/// Writes `text` as a value, through the end of its line. The error is a character that cannot be hashed.
pub fn write_value(out: &mut String, text: &str, style: YamlStyle, column: usize, indent: usize) -> Result<(), char> {
    // Nearly all the bytes of a render are data URLs, which take this path.
    if is_written_bare(text, style) {
        out.push_str(text);
    } else {
        let text = after_json_round_trip(text, style)?;
        match choose_scalar_style(&text, style) {
            ScalarStyle::Literal => {
                write_literal(out, &text, indent);
                return Ok(());
            }
            quoting => FlowScalarWriter { out, column, indent, folding: style.folding }.write(&text, quoting),
        }
    }
    out.push('\n');
    Ok(())
}

/// Writes a map's key without the colon. A long key gets YAML's explicit `? ` form.
pub fn write_key(out: &mut String, key: &str, style: YamlStyle, indent: usize) -> Result<(), char> {
    if key.len() > LONGEST_SIMPLE_KEY {
        out.push_str("? ");
        write_simple_key(out, key, style)?;
        out.push('\n');
        out.extend(std::iter::repeat_n(' ', indent));
        return Ok(());
    }
    write_simple_key(out, key, style)
}

fn write_simple_key(out: &mut String, key: &str, style: YamlStyle) -> Result<(), char> {
    if key.bytes().all(|byte| byte.is_ascii_alphabetic()) && !scalar::is_ambiguous(key, style.floats) {
        out.push_str(key);
        return Ok(());
    }
    let key = after_json_round_trip(key, style)?;
    let quoting = match choose_scalar_style(&key, style) {
        ScalarStyle::Literal => ScalarStyle::Double,
        _ if key == "<<" && !style.for_hash => ScalarStyle::Double,
        quoting => quoting,
    };
    FlowScalarWriter { out, column: 0, indent: 0, folding: false }.write(&key, quoting);
    Ok(())
}

/// Returns `text` as it is after the operator has written it as JSON and read that back as YAML. The trip refuses some
/// characters, and folds U+0085 like a line break.
fn after_json_round_trip(text: &str, style: YamlStyle) -> Result<Cow<'_, str>, char> {
    if !style.for_hash {
        return Ok(text.into());
    }
    if text.is_ascii() && !text.contains('\x7f') {
        return Ok(text.into());
    }
    let is_refused = |c: &char| matches!(c, '\x7f'..='\u{84}' | '\u{86}'..='\u{9f}' | '\u{fffe}' | '\u{ffff}');
    if let Some(character) = text.chars().find(is_refused) {
        return Err(character);
    }
    let mut folded = String::new();
    let mut rest = text;
    while let Some((before, _)) = rest.split_once(NEXT_LINE) {
        let after = rest[before.len()..].trim_start_matches([' ', NEXT_LINE]);
        let run = &rest[before.len()..rest.len() - after.len()];
        let marker = after.strip_prefix("---").or(after.strip_prefix("..."));
        if run.ends_with(NEXT_LINE) && marker.is_some_and(|tail| tail.starts_with([' ', NEXT_LINE])) {
            return Err(NEXT_LINE);
        }
        folded.push_str(before.trim_end_matches(' '));
        match run.matches(NEXT_LINE).count() {
            1 => folded.push(' '),
            breaks => folded.extend(std::iter::repeat_n('\n', breaks - 1)),
        }
        rest = after;
    }
    Ok((folded + rest).into())
}

fn is_break(character: char) -> bool {
    matches!(character, '\n' | '\u{2028}' | '\u{2029}')
}

fn needs_escape(character: char) -> bool {
    !matches!(character, '\n' | ' '..='~' | '\u{a0}'..='\u{d7ff}' | '\u{e000}'..='\u{fffd}') || character == '\u{feff}'
}

fn is_escaped_in_double_quotes(character: char) -> bool {
    needs_escape(character) || is_break(character) || matches!(character, '"' | '\\')
}

fn needs_single_quotes_at_an_end(text: &str) -> bool {
    text.starts_with([' ', '#', ',', '[', ']', '{', '}', '&', '*', '!', '|', '>', '\'', '"', '%', '@', '`'])
        || ["---", "...", "- ", "? "].iter().any(|prefix| text.starts_with(prefix))
        || matches!(text, "-" | "?")
        || text.ends_with([' ', ':'])
}

/// Whether `text` is whole lines of printable ASCII without trailing spaces, as nearly every unit is. The loop has no
/// early exit, so that the compiler can vectorise it.
fn is_tidy_ascii_lines(text: &str) -> bool {
    let is_printable = text.bytes().fold(true, |all, byte| all & (matches!(byte, b' '..=b'~') | (byte == b'\n')));
    is_printable && text.ends_with('\n') && !text.contains(" \n")
}

fn choose_scalar_style(text: &str, style: YamlStyle) -> ScalarStyle {
    if is_tidy_ascii_lines(text) {
        return ScalarStyle::Literal;
    }
    let mut previous = 'x';
    let mut has_break = false;
    let mut space_after_break = false;
    for character in text.chars() {
        // YAML 1.2 readers, ours included, do not take U+2028 and U+2029 for line breaks.
        let is_unportable = !style.for_hash && is_break(character) && character != '\n';
        let is_break_after_space = previous == ' ' && is_break(character);
        if needs_escape(character) || is_unportable || is_break_after_space {
            return ScalarStyle::Double;
        }
        has_break |= is_break(character);
        space_after_break |= character == ' ' && is_break(previous);
        previous = character;
    }
    if has_break && text.contains('\n') {
        if text.ends_with(' ') { ScalarStyle::Double } else { ScalarStyle::Literal }
    } else if space_after_break || scalar::is_ambiguous(text, style.floats) {
        ScalarStyle::Double
    } else if has_break || needs_single_quotes_at_an_end(text) || text.contains(": ") || text.contains(" #") {
        ScalarStyle::Single
    } else {
        ScalarStyle::Plain
    }
}

/// Writes `text` as a `|` block, with the indicators for its indentation and its final line breaks.
fn write_literal(out: &mut String, text: &str, indent: usize) {
    out.push('|');
    if text.starts_with(|first| first == ' ' || is_break(first)) {
        out.push('2');
    }
    let without_last_break = text.strip_suffix(is_break);
    out.push_str(match without_last_break {
        None => "-\n",
        Some(rest) if rest.is_empty() || rest.ends_with(is_break) => "+\n",
        Some(_) => "\n",
    });
    let padding = " ".repeat(indent);
    // Splitting at one character is much faster, and an ASCII text has no other break.
    if text.is_ascii() {
        write_indented_lines(out, text.split_inclusive('\n'), &padding);
    } else {
        write_indented_lines(out, text.split_inclusive(is_break), &padding);
    }
    if without_last_break.is_none() {
        out.push('\n');
    }
}

/// Writes `lines`, with `padding` before each one that is not empty.
fn write_indented_lines<'a>(out: &mut String, lines: impl Iterator<Item = &'a str>, padding: &str) {
    for line in lines {
        if !line.starts_with(is_break) {
            out.push_str(padding);
        }
        out.push_str(line);
    }
}

/// Writes a plain or quoted string, and folds it where it grows too long. Columns count characters, not bytes.
struct FlowScalarWriter<'a> {
    out: &'a mut String,
    column: usize,
    indent: usize,
    folding: bool,
}

impl FlowScalarWriter<'_> {
    fn push_character(&mut self, character: char) {
        self.out.push(character);
        self.column += 1;
    }

    fn write_indent(&mut self) {
        self.out.extend(std::iter::repeat_n(' ', self.indent));
        self.column = self.indent;
    }

    fn write(&mut self, text: &str, quoting: ScalarStyle) {
        let quote = match quoting {
            ScalarStyle::Single => Some('\''),
            ScalarStyle::Double => Some('"'),
            ScalarStyle::Plain | ScalarStyle::Literal => None,
        };
        let is_double_quoted = quoting == ScalarStyle::Double;
        let escapes_all = text.starts_with('\u{feff}');
        if let Some(quote) = quote {
            self.push_character(quote);
        }
        let mut previous = None;
        let mut characters = text.chars().peekable();
        while let Some(character) = characters.next() {
            let next = characters.peek().copied();
            if is_double_quoted && (escapes_all || is_escaped_in_double_quotes(character)) {
                self.escape(character);
            } else if is_break(character) {
                self.out.push(character);
                self.column = 0;
            } else if character == ' ' && self.folds_space_between(previous, next, quoting) {
                self.out.push('\n');
                self.write_indent();
                if next == Some(' ') {
                    self.push_character('\\');
                }
            } else {
                if !is_double_quoted && previous.is_some_and(is_break) {
                    self.write_indent();
                }
                if character == '\'' && quoting == ScalarStyle::Single {
                    self.push_character('\'');
                }
                self.push_character(character);
            }
            previous = Some(character);
        }
        if let Some(quote) = quote {
            self.push_character(quote);
        }
    }

    /// Whether a space at the cursor becomes a line break. The first and last characters of a string never do.
    fn folds_space_between(&self, previous: Option<char>, next: Option<char>, quoting: ScalarStyle) -> bool {
        let (Some(previous), Some(next)) = (previous, next) else { return false };
        let is_line_full = self.folding && self.column > FOLD_AFTER_COLUMN;
        // Only double quotes have an escape that keeps a space at the start of a line.
        let can_keep_next = next != ' ' || quoting == ScalarStyle::Double;
        is_line_full && previous != ' ' && can_keep_next
    }

    fn escape(&mut self, character: char) {
        const ESCAPED_BY_LETTER: &str = "\"\\\0\x07\x08\t\n\x0b\x0c\r\x1b\u{a0}\u{2028}\u{2029}";
        const ESCAPE_LETTERS: &str = "\"\\0abtnvfre_LP";
        let start = self.out.len();
        let code = u32::from(character);
        // Writing to a String cannot fail.
        let _ = match ESCAPED_BY_LETTER.chars().zip(ESCAPE_LETTERS.chars()).find(|(named, _)| *named == character) {
            Some((_, name)) => write!(self.out, "\\{name}"),
            None if code <= 0xff => write!(self.out, "\\x{code:02X}"),
            None if code <= 0xffff => write!(self.out, "\\u{code:04X}"),
            None => write!(self.out, "\\U{code:08X}"),
        };
        self.column += self.out.len() - start;
    }
}
