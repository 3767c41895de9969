//! An interpreter for the part of Go's `text/template` that the operator's templates use.
//!
//! [`parse()`] turns a template's text into a `ParsedTemplate`, a tree of `TemplateNode`s whose actions hold
//! `TemplateExpression`s. [`run()`] evaluates that tree against the data. Anything outside the supported part is an
//! error, and never a guess.

mod lex;
mod parse;
mod run;

pub use parse::parse;
pub use run::run;

use super::functions::TemplateFunction;

/// A template's syntax tree, with the calls and comparisons that occur in it.
#[derive(Debug)]
pub struct ParsedTemplate {
    pub nodes: Vec<TemplateNode>,
    /// Every call of a function. Go refuses an unknown function even where it is never reached.
    pub calls: Vec<CallSite>,
    /// Every comparison of a field with a string. They show which values of the field make a difference.
    pub comparisons: Vec<FieldComparison>,
}

/// A call of a function, and the line on which it stands.
#[derive(Debug)]
pub struct CallSite {
    pub function: &'static TemplateFunction,
    pub line: u32,
}

/// A use of `eq` or `ne` on a chain of fields and a string, such as `eq .NetworkType "Kuryr"`.
#[derive(Debug)]
pub struct FieldComparison {
    pub field_names: Vec<String>,
    pub literal: String,
}

/// One piece of a template: literal text, an action that prints, or a block.
#[derive(Debug)]
pub enum TemplateNode {
    Text(String),
    Print(TemplateAction),
    If {
        test: TemplateAction,
        then: Vec<TemplateNode>,
        otherwise: Vec<TemplateNode>,
    },
    /// A loop. Its `variables` are none, the element's, or the index's and the element's.
    Range {
        list: TemplateAction,
        variables: Vec<String>,
        body: Vec<TemplateNode>,
        otherwise: Vec<TemplateNode>,
    },
}

/// The expression between one `{{` and `}}`, with its line.
#[derive(Debug)]
pub struct TemplateAction {
    pub expression: TemplateExpression,
    pub line: u32,
}

/// Something that gives a value. A pipeline is held as nested calls.
#[derive(Debug)]
pub enum TemplateExpression {
    Dot,
    Variable(String),
    Text(String),
    Number(i64),
    Flag(bool),
    /// A chain of fields such as `.A.B`, read from the value of the inner expression.
    Fields(Box<TemplateExpression>, Vec<String>),
    Call(&'static TemplateFunction, Vec<TemplateExpression>),
}
