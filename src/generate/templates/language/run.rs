//! Evaluates a parsed template against the data, within limits on its steps and on the bytes that it builds.

use super::{ParsedTemplate, TemplateAction, TemplateExpression, TemplateNode};
use crate::generate::templates::data::TemplateDataReader;
use crate::generate::templates::failure::TemplateError;
use crate::generate::templates::functions::{FunctionBody, TemplateFunction};
use crate::generate::templates::value::TemplateValue;
use crate::model::limits::{InputLimit, TEMPLATE_STEPS};

/// Runs a template and returns its text. `bytes_left` is how many bytes this template and those after it may still
/// build, and is reduced by what this one builds.
pub fn run(
    program: &ParsedTemplate,
    reader: &mut TemplateDataReader<'_>,
    bytes_left: &mut usize,
) -> Result<String, TemplateError> {
    let release = reader.release;
    if let Some(call) = program.calls.iter().find(|call| !call.function.exists_in(release)) {
        let cause = format!("release {release} has no function {}; are these its templates?", call.function.name);
        return Err(TemplateError::missing_input(cause).on_line(call.line));
    }
    let mut interpreter = TemplateInterpreter {
        reader,
        bytes_left,
        steps: 0,
        output: String::new(),
        variables: vec![("$", TemplateValue::root())],
    };
    interpreter.run_nodes(&program.nodes, &TemplateValue::root())?;
    Ok(interpreter.output)
}

/// The state of running one template. Its methods take `dot`, the value that `.` has at that point.
struct TemplateInterpreter<'a, 'data> {
    reader: &'a mut TemplateDataReader<'data>,
    bytes_left: &'a mut usize,
    steps: usize,
    output: String,
    /// The variables in scope, innermost last.
    variables: Vec<(&'a str, TemplateValue)>,
}

impl<'a> TemplateInterpreter<'a, '_> {
    /// Counts one step and `bytes` against the limits. Every string that is built counts, printed or not, which bounds
    /// time as well as memory.
    fn charge_step(&mut self, bytes: usize) -> Result<(), TemplateError> {
        self.steps += 1;
        if self.steps > TEMPLATE_STEPS {
            return Err(InputLimit::TemplateSteps.into());
        }
        *self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or(InputLimit::TemplateBytes)?;
        Ok(())
    }

    fn run_nodes(&mut self, nodes: &'a [TemplateNode], dot: &TemplateValue) -> Result<(), TemplateError> {
        nodes.iter().try_for_each(|node| self.run_node(node, dot))
    }

    fn run_node(&mut self, node: &'a TemplateNode, dot: &TemplateValue) -> Result<(), TemplateError> {
        match node {
            TemplateNode::Text(text) => {
                self.charge_step(text.len())?;
                self.output.push_str(text);
                Ok(())
            }
            TemplateNode::Print(action) => {
                let text = self
                    .evaluate_action(action, dot)?
                    .into_printed_text()
                    .map_err(|failure| failure.on_line(action.line))?;
                self.output.push_str(&text);
                Ok(())
            }
            TemplateNode::If { test, then, otherwise } => {
                let branch = if self.evaluate_action(test, dot)?.is_true() { then } else { otherwise };
                self.run_nodes(branch, dot)
            }
            TemplateNode::Range { list, variables, body, otherwise } => {
                let elements = self.evaluate_list(list, dot)?;
                if elements.is_empty() {
                    return self.run_nodes(otherwise, dot);
                }
                self.run_loop(elements, variables, body).map_err(|failure| failure.on_line(list.line))
            }
        }
    }

    /// Evaluates what a `range` loops over.
    fn evaluate_list(&mut self, list: &TemplateAction, dot: &TemplateValue) -> Result<Vec<String>, TemplateError> {
        match self.evaluate_action(list, dot)? {
            TemplateValue::List(elements) => Ok(elements),
            TemplateValue::NoValue => Ok(Vec::new()),
            _ => Err(TemplateError::unsupported("range is supported only over lists").on_line(list.line)),
        }
    }

    /// Runs the body of a `range` once for each element, with that element as `.`.
    fn run_loop(
        &mut self,
        elements: Vec<String>,
        variables: &'a [String],
        body: &'a [TemplateNode],
    ) -> Result<(), TemplateError> {
        let outer_variable_count = self.variables.len();
        for (index, element) in (0..).zip(elements) {
            let element = TemplateValue::Text(element);
            // The last variable takes the element, and one before it takes the index.
            let names = variables.iter().rev().map(String::as_str);
            self.variables.extend(names.zip([element.clone(), TemplateValue::Number(index)]));
            self.run_nodes(body, &element)?;
            self.variables.truncate(outer_variable_count);
        }
        Ok(())
    }

    fn evaluate_action(
        &mut self,
        action: &TemplateAction,
        dot: &TemplateValue,
    ) -> Result<TemplateValue, TemplateError> {
        self.evaluate(&action.expression, dot).map_err(|failure| failure.on_line(action.line))
    }

    fn evaluate(
        &mut self,
        expression: &TemplateExpression,
        dot: &TemplateValue,
    ) -> Result<TemplateValue, TemplateError> {
        let value = match expression {
            TemplateExpression::Dot => dot.clone(),
            TemplateExpression::Variable(name) => {
                let variable = self.variables.iter().rfind(|(known, _)| known == name);
                variable.map_or(TemplateValue::NoValue, |(_, value)| value.clone())
            }
            TemplateExpression::Text(text) => TemplateValue::Text(text.clone()),
            TemplateExpression::Number(number) => TemplateValue::Number(*number),
            TemplateExpression::Flag(flag) => TemplateValue::Flag(*flag),
            TemplateExpression::Fields(base, names) => {
                let base = self.evaluate(base, dot)?;
                names.iter().try_fold(base, |value, name| value.read_field(name, self.reader))?
            }
            TemplateExpression::Call(function, arguments) => self.evaluate_call(function, arguments, dot)?,
        };
        self.charge_step(value.byte_size())?;
        Ok(value)
    }

    /// Calls a function. `and` and `or` evaluate their arguments only until the result is decided.
    fn evaluate_call(
        &mut self,
        function: &TemplateFunction,
        arguments: &[TemplateExpression],
        dot: &TemplateValue,
    ) -> Result<TemplateValue, TemplateError> {
        if let (FunctionBody::StopsAt(deciding), Some((last, others))) = (&function.body, arguments.split_last()) {
            for argument in others {
                let value = self.evaluate(argument, dot)?;
                if value.is_true() == *deciding {
                    return Ok(value);
                }
            }
            return self.evaluate(last, dot);
        }
        let values = arguments.iter().map(|argument| self.evaluate(argument, dot)).collect::<Result<Vec<_>, _>>()?;
        function.call(&values, self.reader)
    }
}
