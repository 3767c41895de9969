//! The part of Go's `text/template` that the operator's templates use.

mod lex;
mod parse;
mod run;

pub use parse::parse;
pub use run::run;

use super::functions::Function;

#[derive(Debug)]
pub struct Program {
    pub nodes: Vec<Node>,
    /// Each call with its line: Go refuses an unknown function even where it is never reached.
    pub calls: Vec<(&'static Function, u32)>,
    /// The strings with which `eq` and `ne` compare a chain of fields.
    pub comparisons: Vec<(Vec<String>, String)>,
}

#[derive(Debug)]
pub enum Node {
    Text(String),
    Print(Action),
    If {
        test: Action,
        then: Vec<Node>,
        otherwise: Vec<Node>,
    },
    /// `variables` are none, the element's, or the index's and the element's.
    Range {
        list: Action,
        variables: Vec<String>,
        body: Vec<Node>,
        otherwise: Vec<Node>,
    },
}

#[derive(Debug)]
pub struct Action {
    pub expression: Expression,
    pub line: u32,
}

/// A pipeline is held as nested calls.
#[derive(Debug)]
pub enum Expression {
    Dot,
    Variable(String),
    Text(String),
    Number(i64),
    Flag(bool),
    Fields(Box<Expression>, Vec<String>),
    Call(&'static Function, Vec<Expression>),
}
