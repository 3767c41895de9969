//! From tokens to a program.

use std::iter::Peekable;
use std::vec::IntoIter;

use super::lex::{self, Piece, Token};
use super::{Action, Expression, Node, Program};
use crate::generate::templates::failure::Failure;
use crate::generate::templates::functions::Function;
use crate::model::limits::{Limit, NESTING};
use crate::model::words::clipped;

type Tokens<'a> = Peekable<IntoIter<Token<'a>>>;

pub fn parse(text: &str) -> Result<Program, Failure> {
    let program = Program { nodes: Vec::new(), calls: Vec::new(), comparisons: Vec::new() };
    let mut parser = Parser { pieces: lex::pieces(text)?.into_iter(), program, variables: vec!["$"], line: 1 };
    match parser.block(0) {
        Ok((nodes, Ending::File)) => Ok(Program { nodes, ..parser.program }),
        Ok(_) => Err(Failure::unsupported("this else or end closes nothing").on(parser.line)),
        Err(failure) => Err(failure.on(parser.line)),
    }
}

enum Ending<'a> {
    File,
    End,
    /// With what follows the keyword.
    Else(Tokens<'a>),
}

struct Parser<'a> {
    pieces: IntoIter<Piece<'a>>,
    program: Program,
    variables: Vec<&'a str>,
    line: u32,
}

fn deeper(depth: usize) -> Result<usize, Failure> {
    if depth < NESTING { Ok(depth + 1) } else { Err(Limit::Nesting.into()) }
}

impl<'a> Parser<'a> {
    fn block(&mut self, depth: usize) -> Result<(Vec<Node>, Ending<'a>), Failure> {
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
                Some(Token::Word("if")) => nodes.push(self.condition(tokens, deeper(depth)?)?),
                Some(Token::Word("range")) => nodes.push(self.range(tokens, deeper(depth)?)?),
                Some(Token::Word("else")) => return Ok((nodes, Ending::Else(tokens))),
                Some(_) if tokens.peek().is_none() => return Ok((nodes, Ending::End)),
                Some(_) => return Err(Failure::unsupported("end takes nothing after it")),
                None => nodes.push(Node::Print(self.action(tokens, depth)?)),
            }
        }
        Ok((nodes, Ending::File))
    }

    fn condition(&mut self, tokens: Tokens<'a>, depth: usize) -> Result<Node, Failure> {
        let test = self.action(tokens, depth)?;
        let (then, otherwise) = self.branches(depth)?;
        Ok(Node::If { test, then, otherwise })
    }

    fn range(&mut self, tokens: Tokens<'a>, depth: usize) -> Result<Node, Failure> {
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
        let list = self.action(rest.into_iter().peekable(), depth)?;
        let outer = self.variables.len();
        self.variables.extend(&names);
        let (body, otherwise) = self.branches(depth)?;
        self.variables.truncate(outer);
        Ok(Node::Range { list, variables: names.into_iter().map(str::to_owned).collect(), body, otherwise })
    }

    fn branches(&mut self, depth: usize) -> Result<(Vec<Node>, Vec<Node>), Failure> {
        let opened = self.line;
        let unclosed = || Failure::unsupported("this block has no end").on(opened);
        let (first, mut tokens) = match self.block(depth)? {
            (_, Ending::File) => return Err(unclosed()),
            (first, Ending::End) => return Ok((first, Vec::new())),
            (first, Ending::Else(tokens)) => (first, tokens),
        };
        match tokens.next() {
            Some(Token::Word("if")) => Ok((first, vec![self.condition(tokens, deeper(depth)?)?])),
            Some(_) => Err(Failure::unsupported("only if may follow else")),
            None => match self.block(depth)? {
                (second, Ending::End) => Ok((first, second)),
                _ => Err(unclosed()),
            },
        }
    }

    fn action(&mut self, mut tokens: Tokens<'a>, depth: usize) -> Result<Action, Failure> {
        if tokens.clone().any(|token| token == Token::Declare) {
            return Err(Failure::unsupported("assignment outside range is not supported"));
        }
        let expression = self.pipeline(&mut tokens, depth)?;
        if tokens.next().is_some() {
            return Err(Failure::unsupported("a parenthesis closes nothing"));
        }
        Ok(Action { expression, line: self.line })
    }

    /// Stops before a closing parenthesis.
    fn pipeline(&mut self, tokens: &mut Tokens<'a>, mut depth: usize) -> Result<Expression, Failure> {
        let mut expression = self.command(tokens, None, depth)?;
        while tokens.next_if_eq(&Token::Pipe).is_some() {
            depth = deeper(depth)?;
            expression = self.command(tokens, Some(expression), depth)?;
        }
        Ok(expression)
    }

    fn command(
        &mut self,
        tokens: &mut Tokens<'a>,
        piped: Option<Expression>,
        depth: usize,
    ) -> Result<Expression, Failure> {
        let is_call = matches!(tokens.peek(), Some(Token::Word(_)));
        let head = self.operand(tokens, depth)?;
        let mut arguments = Vec::new();
        while !matches!(tokens.peek(), None | Some(Token::Pipe | Token::Close(_))) {
            arguments.push(self.operand(tokens, depth)?);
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

    fn note_comparison(&mut self, arguments: &[Expression]) {
        let chain = arguments.iter().find_map(|argument| match argument {
            Expression::Fields(_, names) => Some(names),
            _ => None,
        });
        for argument in arguments {
            if let (Some(names), Expression::Text(literal)) = (chain, argument) {
                self.program.comparisons.push((names.clone(), literal.clone()));
            }
        }
    }

    fn operand(&mut self, tokens: &mut Tokens<'a>, depth: usize) -> Result<Expression, Failure> {
        match tokens.next() {
            Some(Token::Text(text)) => Ok(Expression::Text(text)),
            Some(Token::Word(word)) => self.word(word),
            Some(Token::Path(".")) => Ok(Expression::Dot),
            Some(Token::Path(path)) => match path.split_at(path.find('.').unwrap_or(path.len())) {
                ("", fields) => with_fields(Expression::Dot, fields),
                (name, fields) if self.variables.contains(&name) => {
                    with_fields(Expression::Variable(name.to_owned()), fields)
                }
                (name, _) => Err(Failure::unsupported(format!("the variable {} is not defined", clipped(name, 40)))),
            },
            Some(Token::Open) => match (self.pipeline(tokens, deeper(depth)?)?, tokens.next()) {
                (inner, Some(Token::Close(fields))) => with_fields(inner, fields),
                _ => Err(Failure::unsupported("a parenthesis is not closed")),
            },
            _ => Err(Failure::unsupported("a value is missing")),
        }
    }

    fn word(&mut self, word: &str) -> Result<Expression, Failure> {
        if let Some(function) = Function::named(word) {
            self.program.calls.push((function, self.line));
            return Ok(Expression::Call(function, Vec::new()));
        }
        // Go reads a leading zero as octal.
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

/// `fields` is empty, or reads `.A.B`.
fn with_fields(base: Expression, fields: &str) -> Result<Expression, Failure> {
    let names: Vec<String> = fields.split('.').skip(1).map(str::to_owned).collect();
    if names.iter().any(|name| !name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')) {
        return Err(Failure::unsupported(format!("{:?} is no chain of fields", clipped(fields, 40))));
    }
    Ok(if names.is_empty() { base } else { Expression::Fields(Box::new(base), names) })
}
