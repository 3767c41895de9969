//! A template as text and actions, and an action as tokens.

use crate::content::syntax::line_number;
use crate::generate::templates::failure::Failure;

const SPACE: [char; 4] = [' ', '\t', '\r', '\n'];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    /// A keyword, a function or a number.
    Word(&'a str),
    /// `.`, `.A.B`, `$` or `$v.A`.
    Path(&'a str),
    Text(String),
    Open,
    /// With the fields that follow it directly.
    Close(&'a str),
    Pipe,
    Comma,
    Declare,
}

#[derive(Debug)]
pub enum Piece<'a> {
    Text(&'a str),
    Action { tokens: Vec<Token<'a>>, line: u32 },
}

pub fn pieces(text: &str) -> Result<Vec<Piece<'_>>, Failure> {
    let (mut pieces, mut rest) = (Vec::new(), text);
    let (mut counted, mut line) = (0, 1);
    while let Some((before, after)) = rest.split_once("{{") {
        let start = text.len() - after.len();
        line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..start]).count();
        counted = start;
        let trimmed = after.strip_prefix('-').filter(|after| after.starts_with(SPACE));
        pieces.push(Piece::Text(if trimmed.is_some() { before.trim_end_matches(SPACE) } else { before }));
        rest = trimmed.unwrap_or(after);
        let line = line_number(line);
        if let Some(tokens) = action(&mut rest).map_err(|failure| failure.on(line))? {
            pieces.push(Piece::Action { tokens, line });
        }
    }
    pieces.push(Piece::Text(rest));
    Ok(pieces)
}

/// Reads through the closing braces, and the white space that they trim. A comment gives `None`.
fn action<'a>(rest: &mut &'a str) -> Result<Option<Vec<Token<'a>>>, Failure> {
    let comment = rest.trim_start_matches(SPACE).strip_prefix("/*");
    if let Some(comment) = comment {
        *rest = comment.split_once("*/").ok_or_else(|| Failure::unsupported("a comment is not closed"))?.1;
    }
    let mut tokens = Vec::new();
    loop {
        let next = rest.trim_start_matches(SPACE);
        let trimming = next.strip_prefix("-}}").filter(|_| next.len() < rest.len());
        if let Some(after) = trimming.map(|after| after.trim_start_matches(SPACE)).or(next.strip_prefix("}}")) {
            *rest = after;
            return Ok(if comment.is_some() { None } else { Some(tokens) });
        }
        if comment.is_some() {
            return Err(Failure::unsupported("a comment must end its action"));
        }
        *rest = next;
        tokens.push(token(rest)?);
    }
}

fn token<'a>(rest: &mut &'a str) -> Result<Token<'a>, Failure> {
    let text = *rest;
    let first = text.chars().next().ok_or_else(|| Failure::unsupported("an action is not closed"))?;
    let after = &text[first.len_utf8()..];
    let run = after.find(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '.').unwrap_or(after.len());
    let (token, length) = match first {
        '(' => (Token::Open, 0),
        ')' if after.starts_with('.') => (Token::Close(&after[..run]), run),
        ')' => (Token::Close(""), 0),
        '|' => (Token::Pipe, 0),
        ',' => (Token::Comma, 0),
        ':' if after.starts_with('=') => (Token::Declare, 1),
        '.' | '$' => (Token::Path(&text[..=run]), run),
        '`' => {
            let end = after.find('`').ok_or_else(|| Failure::unsupported("a raw string is not closed"))?;
            (Token::Text(after[..end].replace('\r', "")), end + 1)
        }
        '"' => quoted(after)?,
        '-' | '_' | 'a'..='z' | 'A'..='Z' | '0'..='9' => (Token::Word(&text[..=run]), run),
        _ => return Err(Failure::unsupported(format!("{first:?} in an action is not supported"))),
    };
    *rest = &after[length..];
    Ok(token)
}

/// A string from after its opening quote, and its length through the closing one.
fn quoted(text: &str) -> Result<(Token<'static>, usize), Failure> {
    let (mut value, mut characters) = (String::new(), text.char_indices());
    while let Some((offset, character)) = characters.next() {
        value.push(match character {
            '"' => return Ok((Token::Text(value), offset + 1)),
            '\n' => break,
            '\\' => match characters.next().map(|(_, escaped)| escaped) {
                Some('n') => '\n',
                Some('r') => '\r',
                Some('t') => '\t',
                Some(same @ ('"' | '\\')) => same,
                _ => return Err(Failure::unsupported("of escapes only \\n, \\r, \\t, \\\" and \\\\ are supported")),
            },
            other => other,
        });
    }
    Err(Failure::unsupported("a string is not closed"))
}
