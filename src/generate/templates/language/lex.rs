//! Splits a template into literal text and `{{ … }}` actions, and each action into tokens.

use crate::content::syntax::line_number;
use crate::generate::templates::failure::TemplateError;

const SPACE: [char; 4] = [' ', '\t', '\r', '\n'];

/// One token inside an action.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ActionToken<'a> {
    /// A keyword, a function or a number.
    Word(&'a str),
    /// `.`, `.A.B`, `$` or `$v.A`.
    Path(&'a str),
    Text(String),
    OpenParen,
    /// A closing parenthesis, with the chain of fields that follows it directly, if any.
    CloseParen(&'a str),
    Pipe,
    Comma,
    /// The operator `:=`.
    Declare,
}

/// A stretch of literal text, or the tokens of one action.
#[derive(Debug)]
pub enum TemplatePiece<'a> {
    Text(&'a str),
    Action { tokens: Vec<ActionToken<'a>>, line: u32 },
}

/// Splits a template into pieces. Comments are dropped, and `{{-` and `-}}` have trimmed the text beside them.
pub fn split_into_pieces(text: &str) -> Result<Vec<TemplatePiece<'_>>, TemplateError> {
    let mut pieces = Vec::new();
    let mut rest = text;
    let mut line = 1;
    // The offset up to which line feeds have been counted.
    let mut counted = 0;
    while let Some((before, after)) = rest.split_once("{{") {
        let start = text.len() - after.len();
        line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..start]).count();
        counted = start;
        if let Some(after_dash) = after.strip_prefix('-')
            && after_dash.starts_with(SPACE)
        {
            pieces.push(TemplatePiece::Text(before.trim_end_matches(SPACE)));
            rest = after_dash;
        } else {
            pieces.push(TemplatePiece::Text(before));
            rest = after;
        }
        let line = line_number(line);
        if let Some(tokens) = read_action(&mut rest).map_err(|failure| failure.on_line(line))? {
            pieces.push(TemplatePiece::Action { tokens, line });
        }
    }
    pieces.push(TemplatePiece::Text(rest));
    Ok(pieces)
}

/// Reads an action's tokens, and moves `rest` past its closing braces. Returns `None` for a comment.
fn read_action<'a>(rest: &mut &'a str) -> Result<Option<Vec<ActionToken<'a>>>, TemplateError> {
    if let Some(comment) = rest.trim_start_matches(SPACE).strip_prefix("/*") {
        let (_, after_comment) =
            comment.split_once("*/").ok_or_else(|| TemplateError::unsupported("a comment is not closed"))?;
        *rest = strip_action_end(after_comment)
            .ok_or_else(|| TemplateError::unsupported("a comment must end its action"))?;
        return Ok(None);
    }
    let mut tokens = Vec::new();
    loop {
        if let Some(after_action) = strip_action_end(rest) {
            *rest = after_action;
            return Ok(Some(tokens));
        }
        *rest = rest.trim_start_matches(SPACE);
        tokens.push(read_token(rest)?);
    }
}

/// If `text` begins with the end of an action, returns what follows it. ` -}}` also trims the white space after it.
fn strip_action_end(text: &str) -> Option<&str> {
    let trimmed = text.trim_start_matches(SPACE);
    let follows_space = trimmed.len() < text.len();
    if follows_space && let Some(after) = trimmed.strip_prefix("-}}") {
        return Some(after.trim_start_matches(SPACE));
    }
    trimmed.strip_prefix("}}")
}

/// Reads the token at the start of `rest`, and moves `rest` past it.
fn read_token<'a>(rest: &mut &'a str) -> Result<ActionToken<'a>, TemplateError> {
    let text = *rest;
    let first = text.chars().next().ok_or_else(|| TemplateError::unsupported("an action is not closed"))?;
    let after = &text[first.len_utf8()..];
    let word_length = after.find(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '.').unwrap_or(after.len());
    // Both lengths count from after the first character.
    let (token, length) = match first {
        '(' => (ActionToken::OpenParen, 0),
        ')' if after.starts_with('.') => (ActionToken::CloseParen(&after[..word_length]), word_length),
        ')' => (ActionToken::CloseParen(""), 0),
        '|' => (ActionToken::Pipe, 0),
        ',' => (ActionToken::Comma, 0),
        ':' if after.starts_with('=') => (ActionToken::Declare, 1),
        '.' | '$' => (ActionToken::Path(&text[..=word_length]), word_length),
        '`' => {
            let end = after.find('`').ok_or_else(|| TemplateError::unsupported("a raw string is not closed"))?;
            (ActionToken::Text(after[..end].replace('\r', "")), end + 1)
        }
        '"' => read_quoted_string(after)?,
        '-' | '_' | 'a'..='z' | 'A'..='Z' | '0'..='9' => (ActionToken::Word(&text[..=word_length]), word_length),
        _ => return Err(TemplateError::unsupported(format!("{first:?} in an action is not supported"))),
    };
    *rest = &after[length..];
    Ok(token)
}

/// Reads a string from just after its opening quote. Also returns its length, through the closing quote.
fn read_quoted_string(text: &str) -> Result<(ActionToken<'static>, usize), TemplateError> {
    let mut value = String::new();
    let mut characters = text.char_indices();
    while let Some((offset, character)) = characters.next() {
        value.push(match character {
            '"' => return Ok((ActionToken::Text(value), offset + 1)),
            '\n' => break,
            '\\' => match characters.next().map(|(_, escaped)| escaped) {
                Some('n') => '\n',
                Some('r') => '\r',
                Some('t') => '\t',
                Some(same @ ('"' | '\\')) => same,
                _ => {
                    return Err(TemplateError::unsupported(
                        "of escapes only \\n, \\r, \\t, \\\" and \\\\ are supported",
                    ));
                }
            },
            other => other,
        });
    }
    Err(TemplateError::unsupported("a string is not closed"))
}
