//! Parses a template's tokens into a syntax tree, by recursive descent. Each method takes the current `depth`, so that
//! deep nesting is refused before it can overflow the stack.

use std::iter::Peekable;
use std::vec::IntoIter;

use super::lex::{self, Piece, Token};
use super::{Action, CallSite, Expression, FieldComparison, Node, Program};
use crate::generate::templates::failure::Failure;
use crate::generate::templates::functions::Function;
use crate::model::limits::{Limit, NESTING};
use crate::model::words::clipped;

/// The tokens of an action that have not been parsed yet.
type ActionTokens<'a> = Peekable<IntoIter<Token<'a>>>;

pub fn parse(text: &str) -> Result<Program, Failure> {
    let program = Program { nodes: Vec::new(), calls: Vec::new(), comparisons: Vec::new() };
    let mut parser = TemplateParser { pieces: lex::pieces(text)?.into_iter(), program, variables: vec!["$"], line: 1 };
    match parser.parse_block(0) {
        Ok((nodes, BlockEnding::File)) => Ok(Program { nodes, ..parser.program }),
        Ok(_) => Err(Failure::unsupported("this else or end closes nothing").on(parser.line)),
        Err(failure) => Err(failure.on(parser.line)),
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
    pieces: IntoIter<Piece<'a>>,
    /// Collects the calls and comparisons as they are met.
    program: Program,
    /// The variables that are in scope.
    variables: Vec<&'a str>,
    /// The line of the action that is being parsed.
    line: u32,
}

fn one_level_deeper(depth: usize) -> Result<usize, Failure> {
    if depth < NESTING { Ok(depth + 1) } else { Err(Limit::Nesting.into()) }
}

impl<'a> TemplateParser<'a> {
    /// Parses nodes up to the next `else` or `end` on this level, or the end of the file.
    fn parse_block(&mut self, depth: usize) -> Result<(Vec<Node>, BlockEnding<'a>), Failure> {
        let mut nodes = Vec::new();
        while let Some(piece) = self.pieces.next() {
            let mut tokens = match piece {
                Piece::Text(text) => {
                    nodes.push(Node::Text(text.to_owned()));
                    continue;
                }
                Piece::Action { tokens, line } => {
                    self.line = line;
                    tokens.into_iter().peekable()
                }
            };
            match tokens.next_if(|token| matches!(token, Token::Word("if" | "range" | "else" | "end"))) {
                Some(Token::Word("if")) => nodes.push(self.parse_if(tokens, one_level_deeper(depth)?)?),
                Some(Token::Word("range")) => nodes.push(self.parse_range(tokens, one_level_deeper(depth)?)?),
                Some(Token::Word("else")) => return Ok((nodes, BlockEnding::Else(tokens))),
                Some(_) if tokens.peek().is_none() => return Ok((nodes, BlockEnding::End)),
                Some(_) => return Err(Failure::unsupported("end takes nothing after it")),
                None => nodes.push(Node::Print(self.parse_action(tokens, depth)?)),
            }
        }
        Ok((nodes, BlockEnding::File))
    }

    fn parse_if(&mut self, tokens: ActionTokens<'a>, depth: usize) -> Result<Node, Failure> {
        let test = self.parse_action(tokens, depth)?;
        let (then, otherwise) = self.parse_branches(depth)?;
        Ok(Node::If { test, then, otherwise })
    }

    fn parse_range(&mut self, tokens: ActionTokens<'a>, depth: usize) -> Result<Node, Failure> {
        let tokens: Vec<Token<'a>> = tokens.collect();
        let (names, rest) = match tokens.as_slice() {
            [Token::Path(index), Token::Comma, Token::Path(element), Token::Declare, rest @ ..] => {
                (vec![*index, *element], rest)
            }
            [Token::Path(element), Token::Declare, rest @ ..] => (vec![*element], rest),
            rest => (Vec::new(), rest),
        };
        if names.iter().any(|name| !name.starts_with('$') || name.contains('.')) {
            return Err(Failure::unsupported("range can declare only variables"));
        }
        let rest: Vec<Token<'a>> = rest.into();
        let list = self.parse_action(rest.into_iter().peekable(), depth)?;
        let outer_variable_count = self.variables.len();
        self.variables.extend(&names);
        let (body, otherwise) = self.parse_branches(depth)?;
        self.variables.truncate(outer_variable_count);
        Ok(Node::Range { list, variables: names.into_iter().map(str::to_owned).collect(), body, otherwise })
    }

    /// Parses the body of an `if` or a `range`, and its `else` branch, through the `end`.
    fn parse_branches(&mut self, depth: usize) -> Result<(Vec<Node>, Vec<Node>), Failure> {
        let opening_line = self.line;
        let unclosed = || Failure::unsupported("this block has no end").on(opening_line);
        let (first, mut tokens) = match self.parse_block(depth)? {
            (_, BlockEnding::File) => return Err(unclosed()),
            (first, BlockEnding::End) => return Ok((first, Vec::new())),
            (first, BlockEnding::Else(tokens)) => (first, tokens),
        };
        match tokens.next() {
            Some(Token::Word("if")) => Ok((first, vec![self.parse_if(tokens, one_level_deeper(depth)?)?])),
            Some(_) => Err(Failure::unsupported("only if may follow else")),
            None => match self.parse_block(depth)? {
                (second, BlockEnding::End) => Ok((first, second)),
                _ => Err(unclosed()),
            },
        }
    }

    fn parse_action(&mut self, mut tokens: ActionTokens<'a>, depth: usize) -> Result<Action, Failure> {
        if tokens.clone().any(|token| token == Token::Declare) {
            return Err(Failure::unsupported("assignment outside range is not supported"));
        }
        let expression = self.parse_pipeline(&mut tokens, depth)?;
        if tokens.next().is_some() {
            return Err(Failure::unsupported("a parenthesis closes nothing"));
        }
        Ok(Action { expression, line: self.line })
    }

    /// Parses commands that are joined by `|`. It stops before a closing parenthesis.
    fn parse_pipeline(&mut self, tokens: &mut ActionTokens<'a>, mut depth: usize) -> Result<Expression, Failure> {
        let mut expression = self.parse_command(tokens, None, depth)?;
        while tokens.next_if_eq(&Token::Pipe).is_some() {
            depth = one_level_deeper(depth)?;
            expression = self.parse_command(tokens, Some(expression), depth)?;
        }
        Ok(expression)
    }

    /// Parses a value, or a function with its arguments. The `piped` value becomes the last argument.
    fn parse_command(
        &mut self,
        tokens: &mut ActionTokens<'a>,
        piped: Option<Expression>,
        depth: usize,
    ) -> Result<Expression, Failure> {
        let is_call = matches!(tokens.peek(), Some(Token::Word(_)));
        let head = self.parse_operand(tokens, depth)?;
        let mut arguments = Vec::new();
        while !matches!(tokens.peek(), None | Some(Token::Pipe | Token::Close(_))) {
            arguments.push(self.parse_operand(tokens, depth)?);
        }
        arguments.extend(piped);
        match head {
            Expression::Call(function, _) if is_call => {
                if matches!(function.name, "eq" | "ne") {
                    self.note_comparison(&arguments);
                }
                Ok(Expression::Call(function, arguments))
            }
            _ if arguments.is_empty() => Ok(head),
            _ => Err(Failure::unsupported("only a function takes arguments; methods are not supported")),
        }
    }

    /// Records the strings among the arguments of `eq` or `ne`, with the first chain of fields among them.
    fn note_comparison(&mut self, arguments: &[Expression]) {
        let chain = arguments.iter().find_map(|argument| match argument {
            Expression::Fields(_, names) => Some(names),
            _ => None,
        });
        let Some(field_names) = chain else { return };
        for argument in arguments {
            if let Expression::Text(literal) = argument {
                let comparison = FieldComparison { field_names: field_names.clone(), literal: literal.clone() };
                self.program.comparisons.push(comparison);
            }
        }
    }

    fn parse_operand(&mut self, tokens: &mut ActionTokens<'a>, depth: usize) -> Result<Expression, Failure> {
        match tokens.next() {
            Some(Token::Text(text)) => Ok(Expression::Text(text)),
            Some(Token::Word(word)) => self.parse_word(word),
            Some(Token::Path(".")) => Ok(Expression::Dot),
            Some(Token::Path(path)) => match path.split_at(path.find('.').unwrap_or(path.len())) {
                ("", fields) => with_fields(Expression::Dot, fields),
                (name, fields) if self.variables.contains(&name) => {
                    with_fields(Expression::Variable(name.to_owned()), fields)
                }
                (name, _) => Err(Failure::unsupported(format!("the variable {} is not defined", clipped(name, 40)))),
            },
            Some(Token::Open) => match (self.parse_pipeline(tokens, one_level_deeper(depth)?)?, tokens.next()) {
                (inner, Some(Token::Close(fields))) => with_fields(inner, fields),
                _ => Err(Failure::unsupported("a parenthesis is not closed")),
            },
            _ => Err(Failure::unsupported("a value is missing")),
        }
    }

    /// Parses a bare word: a function's name, a number, `true` or `false`.
    fn parse_word(&mut self, word: &str) -> Result<Expression, Failure> {
        if let Some(function) = Function::named(word) {
            self.program.calls.push(CallSite { function, line: self.line });
            return Ok(Expression::Call(function, Vec::new()));
        }
        // A number must be in its plain form, since Go would read a leading zero as octal.
        match (word.parse::<i64>(), word.parse::<bool>()) {
            (Ok(number), _) if number.to_string() == word => Ok(Expression::Number(number)),
            (_, Ok(flag)) => Ok(Expression::Flag(flag)),
            _ => Err(Failure::unsupported(format!(
                "{:?} is no supported keyword, function or number",
                clipped(word, 40)
            ))),
        }
    }
}

/// Applies a chain of fields to `base`. `fields` is empty, or has the form `.A.B`.
fn with_fields(base: Expression, fields: &str) -> Result<Expression, Failure> {
    let names: Vec<String> = fields.split('.').skip(1).map(str::to_owned).collect();
    if names.iter().any(|name| !name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')) {
        return Err(Failure::unsupported(format!("{:?} is no chain of fields", clipped(fields, 40))));
    }
    Ok(if names.is_empty() { base } else { Expression::Fields(Box::new(base), names) })
}
