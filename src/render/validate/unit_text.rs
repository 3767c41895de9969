//! This file says whether Ignition's parser for systemd units accepts a text.
//!
//! That parser refuses a line of 2048 bytes only if enough of the line lies in its read buffer at the moments when it
//! looks, so the buffer is modelled too.

use crate::content::syntax::{SyntaxError, line_of};

const BUFFER: usize = 4096;
const LONGEST_LINE: usize = 2048;

pub fn check(text: &str) -> Result<(), SyntaxError> {
    let mut scanner = Scanner { text, at: 0, buffered: 0 };
    let mut in_section = false;
    while let Some(character) = scanner.checked_character()? {
        match character {
            '#' | ';' => scanner.comment()?,
            '[' => {
                scanner.section()?;
                in_section = true;
            }
            _ if !in_section || character.is_whitespace() => {}
            _ => {
                scanner.at -= character.len_utf8();
                scanner.setting()?;
            }
        }
    }
    Ok(())
}

/// Reads a unit's text in the same steps as Ignition's parser, and tracks how much that parser has buffered.
struct Scanner<'a> {
    text: &'a str,
    at: usize,
    /// The offset in `text` at which the read buffer ends.
    buffered: usize,
}

impl<'a> Scanner<'a> {
    fn fail<T>(&self, offset: usize, cause: &str) -> Result<T, SyntaxError> {
        Err(SyntaxError::new(line_of(self.text.as_bytes(), offset), cause))
    }

    /// Fails if the buffer holds 2048 more bytes without a line break among them.
    fn checkpoint(&self) -> Result<(), SyntaxError> {
        let window = self.text.as_bytes().get(self.at..self.buffered.min(self.text.len())).unwrap_or_default();
        match window.get(..LONGEST_LINE) {
            Some(ahead) if memchr::memchr2(b'\n', b'\r', ahead).is_none() => {
                self.fail(self.at, "the line has 2048 bytes or more")
            }
            _ => Ok(()),
        }
    }

    fn character(&mut self) -> Option<char> {
        let character = self.text[self.at..].chars().next()?;
        if self.at + character.len_utf8() > self.buffered {
            self.buffered = self.at + BUFFER;
        }
        self.at += character.len_utf8();
        Some(character)
    }

    fn checked_character(&mut self) -> Result<Option<char>, SyntaxError> {
        self.checkpoint()?;
        Ok(self.character())
    }

    /// Reads through the next `delimiter`. Returns the text before it, and whether it was found before the end.
    fn up_to(&mut self, delimiter: char) -> (&'a str, bool) {
        let rest = &self.text[self.at..];
        let found = rest.find(delimiter);
        let end = self.at + found.unwrap_or(rest.len());
        if end >= self.buffered {
            self.buffered = self.at + BUFFER * ((end - self.at) / BUFFER + 1);
        }
        let taken = &self.text[self.at..end];
        self.at = end + usize::from(found.is_some());
        (taken, found.is_some())
    }

    fn comment(&mut self) -> Result<(), SyntaxError> {
        self.checkpoint()?;
        loop {
            let (line, _) = self.up_to('\n');
            if !line.strip_suffix(' ').unwrap_or(line).ends_with('\\') {
                return Ok(());
            }
        }
    }

    fn section(&mut self) -> Result<(), SyntaxError> {
        self.checkpoint()?;
        let start = self.at;
        let (_, is_closed) = self.up_to(']');
        if !is_closed {
            return self.fail(start, "a section name has no ]");
        }
        self.checkpoint()?;
        let (rest_of_line, _) = self.up_to('\n');
        if rest_of_line.trim().is_empty() { Ok(()) } else { self.fail(start, "text follows the section name") }
    }

    fn setting(&mut self) -> Result<(), SyntaxError> {
        self.checkpoint()?;
        let start = self.at;
        loop {
            match self.character() {
                Some('=') => break,
                None | Some('\n' | '\r') => return self.fail(start, "the line has no ="),
                Some(_) => {}
            }
        }
        loop {
            self.checkpoint()?;
            let (line, has_more) = self.up_to('\n');
            if !has_more || !line.ends_with('\\') {
                return Ok(());
            }
        }
    }
}
