//! Parses a template's tokens into a syntax tree, by recursive descent. Each method takes the current `depth`, so that
//! deep nesting is refused before it can overflow the stack.

use std::iter::Peekable;
use std::vec::IntoIter;

use super::lex::{self, ActionToken, TemplatePiece};
use super::{CallSite, FieldComparison, ParsedTemplate, TemplateAction, TemplateExpression, TemplateNode};
use crate::generate::templates::failure::TemplateError;
use crate::generate::templates::functions::TemplateFunction;
use crate::model::limits::{InputLimit, NESTING};
use crate::model::words::truncate_with_ellipsis;

/// The tokens of an action that have not been parsed yet.
type ActionTokens<'a> = Peekable<IntoIter<ActionToken<'a>>>;

pub fn parse(text: &str) -> Result<ParsedTemplate, TemplateError> {
    let program = ParsedTemplate { nodes: Vec::new(), calls: Vec::new(), comparisons: Vec::new() };
    let mut parser =
        TemplateParser { pieces: lex::split_into_pieces(text)?.into_iter(), program, variables: vec!["$"], line: 1 };
    match parser.parse_block(0) {
        Ok((nodes, BlockEnding::File)) => Ok(ParsedTemplate { nodes, ..parser.program }),
        Ok(_) => Err(TemplateError::unsupported("this else or end closes nothing").on_line(parser.line)),
        Err(failure) => Err(failure.on_line(parser.line)),
    }
}

/// What ended a run of nodes: the end of the file, `{{ end }}` or `{{ else }}`.
enum BlockEnding<'a> {
    File,
    End,
    /// An `else`, with the tokens that follow the keyword.
    Else(ActionTokens<'a>),
}

/// The state of parsing one template.
struct TemplateParser<'a> {
    pieces: IntoIter<TemplatePiece<'a>>,
    /// Collects the calls and comparisons as they are met.
    program: ParsedTemplate,
    /// The variables that are in scope.
    variables: Vec<&'a str>,
    /// The line of the action that is being parsed.
    line: u32,
}

fn one_level_deeper(depth: usize) -> Result<usize, TemplateError> {
    if depth < NESTING { Ok(depth + 1) } else { Err(InputLimit::Nesting.into()) }
}

impl<'a> TemplateParser<'a> {
    /// Parses nodes up to the next `else` or `end` on this level, or the end of the file.
    fn parse_block(&mut self, depth: usize) -> Result<(Vec<TemplateNode>, BlockEnding<'a>), TemplateError> {
        let mut nodes = Vec::new();
        while let Some(piece) = self.pieces.next() {
            let mut tokens = match piece {
                TemplatePiece::Text(text) => {
                    nodes.push(TemplateNode::Text(text.to_owned()));
                    continue;
                }
                TemplatePiece::Action { tokens, line } => {
                    self.line = line;
                    tokens.into_iter().peekable()
                }
            };
            match tokens.next_if(|token| matches!(token, ActionToken::Word("if" | "range" | "else" | "end"))) {
                Some(ActionToken::Word("if")) => nodes.push(self.parse_if(tokens, one_level_deeper(depth)?)?),
                Some(ActionToken::Word("range")) => nodes.push(self.parse_range(tokens, one_level_deeper(depth)?)?),
                Some(ActionToken::Word("else")) => return Ok((nodes, BlockEnding::Else(tokens))),
                Some(_) if tokens.peek().is_none() => return Ok((nodes, BlockEnding::End)),
                Some(_) => return Err(TemplateError::unsupported("end takes nothing after it")),
                None => nodes.push(TemplateNode::Print(self.parse_action(tokens, depth)?)),
            }
        }
        Ok((nodes, BlockEnding::File))
    }

    fn parse_if(&mut self, tokens: ActionTokens<'a>, depth: usize) -> Result<TemplateNode, TemplateError> {
        let test = self.parse_action(tokens, depth)?;
        let (then, otherwise) = self.parse_branches(depth)?;
        Ok(TemplateNode::If { test, then, otherwise })
    }

    fn parse_range(&mut self, tokens: ActionTokens<'a>, depth: usize) -> Result<TemplateNode, TemplateError> {
        let tokens: Vec<ActionToken<'a>> = tokens.collect();
        let (names, rest) = match tokens.as_slice() {
            [
                ActionToken::Path(index),
                ActionToken::Comma,
                ActionToken::Path(element),
                ActionToken::Declare,
                rest @ ..,
            ] => (vec![*index, *element], rest),
            [ActionToken::Path(element), ActionToken::Declare, rest @ ..] => (vec![*element], rest),
            rest => (Vec::new(), rest),
        };
        if names.iter().any(|name| !name.starts_with('$') || name.contains('.')) {
            return Err(TemplateError::unsupported("range can declare only variables"));
        }
        let rest: Vec<ActionToken<'a>> = rest.into();
        let list = self.parse_action(rest.into_iter().peekable(), depth)?;
        let outer_variable_count = self.variables.len();
        self.variables.extend(&names);
        let (body, otherwise) = self.parse_branches(depth)?;
        self.variables.truncate(outer_variable_count);
        Ok(TemplateNode::Range { list, variables: names.into_iter().map(str::to_owned).collect(), body, otherwise })
    }

    /// Parses the body of an `if` or a `range`, and its `else` branch, through the `end`.
    fn parse_branches(&mut self, depth: usize) -> Result<(Vec<TemplateNode>, Vec<TemplateNode>), TemplateError> {
        let opening_line = self.line;
        let unclosed = || TemplateError::unsupported("this block has no end").on_line(opening_line);
        let (first, mut tokens) = match self.parse_block(depth)? {
            (_, BlockEnding::File) => return Err(unclosed()),
            (first, BlockEnding::End) => return Ok((first, Vec::new())),
            (first, BlockEnding::Else(tokens)) => (first, tokens),
        };
        match tokens.next() {
            Some(ActionToken::Word("if")) => Ok((first, vec![self.parse_if(tokens, one_level_deeper(depth)?)?])),
            Some(_) => Err(TemplateError::unsupported("only if may follow else")),
            None => match self.parse_block(depth)? {
                (second, BlockEnding::End) => Ok((first, second)),
                _ => Err(unclosed()),
            },
        }
    }

    fn parse_action(&mut self, mut tokens: ActionTokens<'a>, depth: usize) -> Result<TemplateAction, TemplateError> {
        if tokens.clone().any(|token| token == ActionToken::Declare) {
            return Err(TemplateError::unsupported("assignment outside range is not supported"));
        }
        let expression = self.parse_pipeline(&mut tokens, depth)?;
        if tokens.next().is_some() {
            return Err(TemplateError::unsupported("a parenthesis closes nothing"));
        }
        Ok(TemplateAction { expression, line: self.line })
    }

    /// Parses commands that are joined by `|`. It stops before a closing parenthesis.
    fn parse_pipeline(
        &mut self,
        tokens: &mut ActionTokens<'a>,
        mut depth: usize,
    ) -> Result<TemplateExpression, TemplateError> {
        let mut expression = self.parse_command(tokens, None, depth)?;
        while tokens.next_if_eq(&ActionToken::Pipe).is_some() {
            depth = one_level_deeper(depth)?;
            expression = self.parse_command(tokens, Some(expression), depth)?;
        }
        Ok(expression)
    }

    /// Parses a value, or a function with its arguments. The `piped` value becomes the last argument.
    fn parse_command(
        &mut self,
        tokens: &mut ActionTokens<'a>,
        piped: Option<TemplateExpression>,
        depth: usize,
    ) -> Result<TemplateExpression, TemplateError> {
        let is_call = matches!(tokens.peek(), Some(ActionToken::Word(_)));
        let head = self.parse_operand(tokens, depth)?;
        let mut arguments = Vec::new();
        while !matches!(tokens.peek(), None | Some(ActionToken::Pipe | ActionToken::CloseParen(_))) {
            arguments.push(self.parse_operand(tokens, depth)?);
        }
        arguments.extend(piped);
        match head {
            TemplateExpression::Call(function, _) if is_call => {
                if matches!(function.name, "eq" | "ne") {
                    self.note_comparison(&arguments);
                }
                Ok(TemplateExpression::Call(function, arguments))
            }
            _ if arguments.is_empty() => Ok(head),
            _ => Err(TemplateError::unsupported("only a function takes arguments; methods are not supported")),
        }
    }

    /// Records the strings among the arguments of `eq` or `ne`, with the first chain of fields among them.
    fn note_comparison(&mut self, arguments: &[TemplateExpression]) {
        let chain = arguments.iter().find_map(|argument| match argument {
            TemplateExpression::Fields(_, names) => Some(names),
            _ => None,
        });
        let Some(field_names) = chain else { return };
        for argument in arguments {
            if let TemplateExpression::Text(literal) = argument {
                let comparison = FieldComparison { field_names: field_names.clone(), literal: literal.clone() };
                self.program.comparisons.push(comparison);
            }
        }
    }

    fn parse_operand(
        &mut self,
        tokens: &mut ActionTokens<'a>,
        depth: usize,
    ) -> Result<TemplateExpression, TemplateError> {
        match tokens.next() {
            Some(ActionToken::Text(text)) => Ok(TemplateExpression::Text(text)),
            Some(ActionToken::Word(word)) => self.parse_word(word),
            Some(ActionToken::Path(".")) => Ok(TemplateExpression::Dot),
            Some(ActionToken::Path(path)) => match path.split_at(path.find('.').unwrap_or(path.len())) {
                ("", fields) => with_fields(TemplateExpression::Dot, fields),
                (name, fields) if self.variables.contains(&name) => {
                    with_fields(TemplateExpression::Variable(name.to_owned()), fields)
                }
                (name, _) => Err(TemplateError::unsupported(format!(
                    "the variable {} is not defined",
                    truncate_with_ellipsis(name, 40)
                ))),
            },
            Some(ActionToken::OpenParen) => {
                match (self.parse_pipeline(tokens, one_level_deeper(depth)?)?, tokens.next()) {
                    (inner, Some(ActionToken::CloseParen(fields))) => with_fields(inner, fields),
                    _ => Err(TemplateError::unsupported("a parenthesis is not closed")),
                }
            }
            _ => Err(TemplateError::unsupported("a value is missing")),
        }
    }

    /// Parses a bare word: a function's name, a number, `true` or `false`.
    fn parse_word(&mut self, word: &str) -> Result<TemplateExpression, TemplateError> {
        if let Some(function) = TemplateFunction::find_by_name(word) {
            self.program.calls.push(CallSite { function, line: self.line });
            return Ok(TemplateExpression::Call(function, Vec::new()));
        }
        // A number must be in its plain form, since Go would read a leading zero as octal.
        match (word.parse::<i64>(), word.parse::<bool>()) {
            (Ok(number), _) if number.to_string() == word => Ok(TemplateExpression::Number(number)),
            (_, Ok(flag)) => Ok(TemplateExpression::Flag(flag)),
            _ => Err(TemplateError::unsupported(format!(
                "{:?} is no supported keyword, function or number",
                truncate_with_ellipsis(word, 40)
            ))),
        }
    }
}

/// Applies a chain of fields to `base`. `fields` is empty, or has the form `.A.B`.
fn with_fields(base: TemplateExpression, fields: &str) -> Result<TemplateExpression, TemplateError> {
    let names: Vec<String> = fields.split('.').skip(1).map(str::to_owned).collect();
    if names.iter().any(|name| !name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')) {
        return Err(TemplateError::unsupported(format!(
            "{:?} is no chain of fields",
            truncate_with_ellipsis(fields, 40)
        )));
    }
    Ok(if names.is_empty() { base } else { TemplateExpression::Fields(Box::new(base), names) })
}
