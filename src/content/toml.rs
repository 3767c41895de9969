//! TOML, read into the same values as YAML and JSON.

use super::syntax::{SyntaxError, line_of};
use crate::model::value::{Node, Value};

pub fn parse(text: &str) -> Result<Node, SyntaxError> {
    let table: ::toml::Table = text.parse().map_err(|error: ::toml::de::Error| {
        let line = line_of(text.as_bytes(), error.span().map_or(0, |span| span.start));
        SyntaxError::new(line, format!("not valid TOML: {}", error.message().lines().next().unwrap_or_default()))
    })?;
    Ok(convert(::toml::Value::Table(table)))
}

fn convert(value: ::toml::Value) -> Node {
    use ::toml::Value as Toml;
    match value {
        Toml::String(text) => text.into(),
        Toml::Integer(number) => number.into(),
        Toml::Float(number) => Node::new(Value::Float(number), 0),
        Toml::Boolean(flag) => flag.into(),
        Toml::Datetime(time) => time.to_string().into(),
        Toml::Array(items) => Node::list(items.into_iter().map(convert)),
        Toml::Table(table) => Node::map(table.into_iter().map(|(key, value)| (key, convert(value)))),
    }
}
