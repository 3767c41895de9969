//! This file runs a template whose data is a plain map of strings, as the tuning operator's templates are.

use super::language::{self, TemplateExpression, TemplateNode};

/// The names and values that a template is given.
pub type StringValues = Vec<(&'static str, String)>;

/// Returns the template's text with `values` filled in, or `None` if it does more than print and test them.
pub fn fill_with_strings(template: &str, values: &StringValues) -> Option<String> {
    let mut text = String::new();
    write_nodes(&language::parse(template).ok()?.nodes, values, &mut text)?;
    Some(text)
}

fn write_nodes(nodes: &[TemplateNode], values: &StringValues, text: &mut String) -> Option<()> {
    for node in nodes {
        match node {
            TemplateNode::Text(literal) => text.push_str(literal),
            TemplateNode::Print(action) => text.push_str(find_value(values, field_name(&action.expression)?)?),
            TemplateNode::If { test, then, otherwise } => {
                let is_true = match &test.expression {
                    TemplateExpression::Dot => !values.is_empty(),
                    expression => find_value(values, field_name(expression)?).is_some_and(|value| !value.is_empty()),
                };
                write_nodes(if is_true { then } else { otherwise }, values, text)?;
            }
            TemplateNode::Range { .. } => return None,
        }
    }
    Some(())
}

/// Returns `Name` for the expression `.Name`.
fn field_name(expression: &TemplateExpression) -> Option<&str> {
    let TemplateExpression::Fields(base, names) = expression else { return None };
    match (&**base, names.as_slice()) {
        (TemplateExpression::Dot, [name]) => Some(name),
        _ => None,
    }
}

fn find_value<'a>(values: &'a StringValues, name: &str) -> Option<&'a str> {
    values.iter().find(|(known, _)| *known == name).map(|(_, value)| value.as_str())
}
