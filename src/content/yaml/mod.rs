//! This module reads YAML as Kubernetes does: scalars get their types by the rules of go-yaml v2, and the result is
//! JSON.
//!
//! The `granit_parser` crate turns the text into events, and [`YamlTreeBuilder`] turns those into trees. [`dumped`] is
//! a faster way into the same builder for the simple style that `oc` writes, and is tried first.

mod builder;
mod dumped;

use granit_parser::{ErrorKind, Event, Options, Parser, ScalarStyle, ScanError};

use super::scalar::{self, FloatPattern};
use super::syntax::SyntaxError;
use crate::model::limits::InputLimit;
use crate::model::tree::JsonTree;
use builder::YamlTreeBuilder;

/// Returns the documents of `text`, without the empty ones.
pub fn parse(text: &str) -> Result<Vec<JsonTree>, SyntaxError> {
    let mut documents = parse_from_line(text, 1)?;
    documents.retain(|document| !document.is_null());
    Ok(documents)
}

/// Returns every document of a text that begins on `first_line` of its file. An empty document is null.
pub fn parse_from_line(text: &str, first_line: usize) -> Result<Vec<JsonTree>, SyntaxError> {
    match dumped::try_parse(text, first_line) {
        Some(documents) => Ok(documents),
        None => parse_in_full(text, first_line),
    }
}

/// Returns whether two texts may spell a number or a boolean differently, as `1.10` and `1.1` do. Their trees cannot
/// show that, yet a program that reads the scalar as a string sees it.
pub fn may_differ_in_spelling(old: &str, new: &str) -> bool {
    if old.trim().is_empty() || new.trim().is_empty() {
        return false;
    }
    let old = typed_scalars(old);
    let new = typed_scalars(new);
    let is_unusual = |(spelling, value): &(String, JsonTree)| *spelling != value.to_json();
    let has_unusual = old.iter().chain(&new).any(is_unusual);
    has_unusual && !old.iter().map(|(spelling, _)| spelling).eq(new.iter().map(|(spelling, _)| spelling))
}

/// Returns each number and boolean in `text` as it is spelt, and its value.
fn typed_scalars(text: &str) -> Vec<(String, JsonTree)> {
    let mut found = Vec::new();
    for (event, _) in Parser::new_from_str_with_options(text, Options::default()).map_while(Result::ok) {
        let Event::Scalar { value, style: ScalarStyle::Plain { .. }, .. } = event else { continue };
        let typed = scalar::resolve(&value, FloatPattern::Wide).map(|typed| JsonTree::new(typed, 0));
        if let Some(typed) = typed.filter(|typed| !typed.is_null()) {
            found.push((value.to_string(), typed));
        }
    }
    found
}

/// Parses any YAML with the parser crate, without the short cut.
fn parse_in_full(text: &str, first_line: usize) -> Result<Vec<JsonTree>, SyntaxError> {
    let mut options = Options::default();
    // Without these a file that lacks its last line feed would gain one, and hash differently.
    options.block_scalar_eof_without_line_feed = true;
    options.block_scalar_indent_at_least_one = true;
    options.set_emit_comments(false);
    let mut builder = YamlTreeBuilder::default();
    for event in Parser::new_from_str_with_options(text, options) {
        let (event, span) = event.map_err(|error| to_syntax_error(&error, text, first_line - 1))?;
        builder.line = span.start.line() + first_line - 1;
        builder.handle_event(event)?;
    }
    Ok(builder.documents)
}

/// Words the parser's error for a user. `skipped_lines` is the number of lines that precede `text` in its file.
fn to_syntax_error(error: &ScanError, text: &str, skipped_lines: usize) -> SyntaxError {
    let line = error.marker().line() + skipped_lines;
    let is_about_tabs = error.info().split(' ').any(|word| matches!(word, "tab" | "tabs"));
    if is_about_tabs {
        // For a tab in an indent, the parser points at the value before it, so look for the tab from there on.
        let mut later_lines = text.lines().skip(error.marker().line().saturating_sub(1));
        if let Some(distance) = later_lines.position(|line| line.trim_start_matches(' ').starts_with('\t')) {
            return SyntaxError::new(line + distance, "not valid YAML: the line is indented with a tab; use spaces");
        }
    }
    match error.kind() {
        ErrorKind::RecursionLimitExceeded => SyntaxError::over_limit(line, InputLimit::Nesting),
        _ => SyntaxError::new(line, format!("not valid YAML at column {}: {}", error.marker().col() + 1, error.info())),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{seeded, tree};

    #[test]
    fn scalars_are_typed_as_go_yaml_types_them() {
        for (yaml, json) in [
            ("0644", "420"),
            ("0o644", "420"),
            ("0x180", "384"),
            ("0689", "689"),
            ("1_000", "1000"),
            ("420.0", "420"),
            ("18446744073709551615", "18446744073709551615"),
            ("y", "true"),
            ("off", "false"),
            ("yEs", r#""yEs""#),
            ("'0644'", r#""0644""#),
            ("!!str 5", r#""5""#),
            ("2020-03-03", r#""2020-03-03""#),
            ("12:30:45", r#""12:30:45""#),
            ("3.2.0", r#""3.2.0""#),
            ("~", "null"),
            ("|\n  x", r#""x""#),
        ] {
            assert_eq!(tree(&format!("a: {yaml}")).get("a").to_json(), json, "{yaml}");
        }
    }

    #[test]
    fn later_keys_and_merges_win() {
        let document = tree("base: &b {x: 1, z: 1}\nuse:\n  x: 2\n  <<: *b\n  z: 3\n  z: 4\n");
        assert_eq!(document.get("use").to_json(), r#"{"x":1,"z":4}"#);
        assert_eq!(document.at("use.z").line, 6);
    }

    #[test]
    fn a_tab_is_reported_on_its_own_line() {
        for text in ["a: b\nc: d\n\te: f\n", "a: b\nc:\n\te: f\n"] {
            let error = parse(text).unwrap_err();
            assert!(error.line == 3 && error.cause.contains("tab"), "{error}");
        }
    }

    #[test]
    fn bombs_pass_a_limit() {
        let mut many_nodes = "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n".to_owned();
        for level in 1..9 {
            many_nodes += &format!("a{level}: &a{level} [{}]\n", vec![format!("*a{}", level - 1); 10].join(", "));
        }
        let many_bytes = format!("a: &a {}\nb: [{}]", "x".repeat(1 << 20), ["*a"; 300].join(","));
        let chain: String = (1..200).map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1)).collect();
        for (text, limit) in [
            (many_nodes, InputLimit::AliasNodes),
            (many_bytes, InputLimit::AliasBytes),
            (format!("a0: &a0 x\n{chain}"), InputLimit::Nesting),
            ("[".repeat(100_000), InputLimit::Nesting),
            ("- ".repeat(100_000), InputLimit::Nesting),
        ] {
            assert_eq!(parse(&text).unwrap_err().limit, Some(limit));
        }
        assert!(parse(&format!("{}{}", "[".repeat(128), "]".repeat(128))).is_ok());
    }

    proptest! {
        #![proptest_config(seeded(1024))]

        #[test]
        fn errors_point_inside_the_text(text in "([-?:,\\[\\]{}#&*!|>'\"%]|<<|a|0|é|\t| |  |\n|---\n){0,40}") {
            if let Err(error) = parse(&text) {
                prop_assert!((1..=text.lines().count() + 2).contains(&(error.line as usize)));
            }
        }
    }
}
