//! This file says whether Ignition's parser for systemd units accepts a text.
//!
//! That parser refuses a line of 2048 bytes only if enough of the line lies in its read buffer at the moments when it
//! looks, so the buffer is modelled too.

use crate::content::syntax::{SyntaxError, line_at_offset};

const BUFFER_BYTES: usize = 4096;
const LONGEST_LINE: usize = 2048;

pub fn check(text: &str) -> Result<(), SyntaxError> {
    let mut scanner = UnitTextScanner { text, position: 0, buffer_end: 0 };
    let mut in_section = false;
    while let Some(character) = scanner.check_and_read_character()? {
        match character {
            '#' | ';' => scanner.read_comment()?,
            '[' => {
                scanner.read_section_header()?;
                in_section = true;
            }
            _ if !in_section || character.is_whitespace() => {}
            _ => {
                scanner.position -= character.len_utf8();
                scanner.read_setting()?;
            }
        }
    }
    Ok(())
}

/// Reads a unit's text in the same steps as Ignition's parser, and tracks how much that parser has buffered.
struct UnitTextScanner<'a> {
    text: &'a str,
    position: usize,
    /// The offset in `text` at which the read buffer ends.
    buffer_end: usize,
}

impl<'a> UnitTextScanner<'a> {
    fn fail<T>(&self, offset: usize, cause: &str) -> Result<T, SyntaxError> {
        Err(SyntaxError::new(line_at_offset(self.text.as_bytes(), offset), cause))
    }

    /// Fails if the buffer holds 2048 more bytes without a line break among them.
    fn check_line_length(&self) -> Result<(), SyntaxError> {
        let window = self.text.as_bytes().get(self.position..self.buffer_end.min(self.text.len())).unwrap_or_default();
        match window.get(..LONGEST_LINE) {
            Some(ahead) if memchr::memchr2(b'\n', b'\r', ahead).is_none() => {
                self.fail(self.position, "the line has 2048 bytes or more")
            }
            _ => Ok(()),
        }
    }

    fn read_character(&mut self) -> Option<char> {
        let character = self.text[self.position..].chars().next()?;
        if self.position + character.len_utf8() > self.buffer_end {
            self.buffer_end = self.position + BUFFER_BYTES;
        }
        self.position += character.len_utf8();
        Some(character)
    }

    fn check_and_read_character(&mut self) -> Result<Option<char>, SyntaxError> {
        self.check_line_length()?;
        Ok(self.read_character())
    }

    /// Reads through the next `delimiter`. Returns the text before it, and whether it was found before the end.
    fn read_up_to(&mut self, delimiter: char) -> (&'a str, bool) {
        let rest = &self.text[self.position..];
        let found = rest.find(delimiter);
        let end = self.position + found.unwrap_or(rest.len());
        if end >= self.buffer_end {
            self.buffer_end = self.position + BUFFER_BYTES * ((end - self.position) / BUFFER_BYTES + 1);
        }
        let taken = &self.text[self.position..end];
        self.position = end + usize::from(found.is_some());
        (taken, found.is_some())
    }

    fn read_comment(&mut self) -> Result<(), SyntaxError> {
        self.check_line_length()?;
        loop {
            let (line, _) = self.read_up_to('\n');
            if !line.strip_suffix(' ').unwrap_or(line).ends_with('\\') {
                return Ok(());
            }
        }
    }

    fn read_section_header(&mut self) -> Result<(), SyntaxError> {
        self.check_line_length()?;
        let start = self.position;
        let (_, is_closed) = self.read_up_to(']');
        if !is_closed {
            return self.fail(start, "a section name has no ]");
        }
        self.check_line_length()?;
        let (rest_of_line, _) = self.read_up_to('\n');
        if rest_of_line.trim().is_empty() { Ok(()) } else { self.fail(start, "text follows the section name") }
    }

    fn read_setting(&mut self) -> Result<(), SyntaxError> {
        self.check_line_length()?;
        let start = self.position;
        loop {
            match self.read_character() {
                Some('=') => break,
                None | Some('\n' | '\r') => return self.fail(start, "the line has no ="),
                Some(_) => {}
            }
        }
        loop {
            self.check_line_length()?;
            let (line, has_more) = self.read_up_to('\n');
            if !has_more || !line.ends_with('\\') {
                return Ok(());
            }
        }
    }
}
