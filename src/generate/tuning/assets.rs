//! This file runs the tuning operator's own templates, which a release image holds. Their data is a map of strings.

use crate::generate::templates::language::{self, TemplateExpression, TemplateNode};
use crate::payload::ReleasePayload;

/// The names and values that a template is given.
pub type AssetValues = Vec<(&'static str, String)>;

/// Returns the text of the asset at `path`, such as `configs/99-workload-pinning.conf`, with `values` filled in. The
/// result is `None` if the asset is not at hand, or uses more of the template language than these assets are known to.
pub fn fill_asset(payload: &ReleasePayload, path: &str, values: &AssetValues) -> Option<String> {
    let template = language::parse(payload.tuning_asset(path)?).ok()?;
    let mut text = String::new();
    write_nodes(&template.nodes, values, &mut text)?;
    Some(text)
}

fn write_nodes(nodes: &[TemplateNode], values: &AssetValues, text: &mut String) -> Option<()> {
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

fn find_value<'a>(values: &'a AssetValues, name: &str) -> Option<&'a str> {
    values.iter().find(|(known, _)| *known == name).map(|(_, value)| value.as_str())
}
