//! This file reads TOML into the same trees as YAML and JSON. The values carry no line numbers.

use ::toml::Spanned;
use ::toml::de::{DeTable, DeValue};

use super::syntax::{SyntaxError, line_at_offset};
use crate::model::tree::{JsonTree, TreeEntry, TreeValue};

pub fn parse(text: &str) -> Result<JsonTree, SyntaxError> {
    let invalid = |offset: usize, cause: &str| {
        SyntaxError::new(line_at_offset(text.as_bytes(), offset), format!("not valid TOML: {cause}"))
    };
    let document = DeTable::parse(text).map_err(|error| {
        invalid(error.span().map_or(0, |span| span.start), error.message().lines().next().unwrap_or_default())
    })?;
    convert_table(document.get_ref())
        .map_err(|TomlNumberOutOfRange(offset)| invalid(offset, "a number is out of range"))
}

/// The error for a number that does not fit 64 bits, with the number's byte offset.
struct TomlNumberOutOfRange(usize);

fn convert_table(table: &DeTable<'_>) -> Result<JsonTree, TomlNumberOutOfRange> {
    let entries = table.iter().map(|(key, item)| Ok((key.get_ref().as_ref().into(), convert_value(item)?)));
    entries.collect::<Result<Vec<TreeEntry>, _>>().map(JsonTree::map)
}

fn convert_value(item: &Spanned<DeValue<'_>>) -> Result<JsonTree, TomlNumberOutOfRange> {
    let out_of_range = TomlNumberOutOfRange(item.span().start);
    Ok(match item.get_ref() {
        DeValue::String(text) => text.as_ref().into(),
        DeValue::Integer(digits) => i64::from_str_radix(digits.as_str(), digits.radix()).or(Err(out_of_range))?.into(),
        DeValue::Float(digits) => JsonTree::new(TreeValue::Float(digits.as_str().parse().or(Err(out_of_range))?), 0),
        DeValue::Boolean(flag) => (*flag).into(),
        DeValue::Datetime(time) => time.to_string().into(),
        DeValue::Array(items) => JsonTree::list(items.iter().map(convert_value).collect::<Result<Vec<_>, _>>()?),
        DeValue::Table(entries) => convert_table(entries)?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_value_is_read() {
        let text = "a = 0x1_0\nb = -1_0.5\nc = [true, 'x']\n[[d]]\ne.f = 2026-01-02\n";
        let expected = r#"{"a":16,"b":-10.5,"c":[true,"x"],"d":[{"e":{"f":"2026-01-02"}}]}"#;
        assert_eq!(parse(text).unwrap().to_json(), expected);
    }

    #[test]
    fn an_error_has_its_line() {
        assert_eq!(parse("a = 1\nb = 9223372036854775808\n").unwrap_err().line, 2);
        assert_eq!(parse("a = 1\n\na = 2\n").unwrap_err().line, 3);
        assert!(parse(&format!("a = {}", "[".repeat(100_000))).is_err());
    }
}
