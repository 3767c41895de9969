//! Evaluates a parsed template against the data, within limits on its steps and on the bytes that it builds.

use super::{Action, Expression, Node, Program};
use crate::generate::templates::data::Reader;
use crate::generate::templates::failure::Failure;
use crate::generate::templates::functions::{Body, Function};
use crate::generate::templates::value::Value;
use crate::model::limits::{Limit, TEMPLATE_STEPS};

/// Runs a template and returns its text. `bytes_left` is how many bytes this template and those after it may still
/// build, and is reduced by what this one builds.
pub fn run(program: &Program, reader: &mut Reader<'_>, bytes_left: &mut usize) -> Result<String, Failure> {
    let release = reader.release;
    if let Some(call) = program.calls.iter().find(|call| !call.function.exists_in(release)) {
        let cause = format!("release {release} has no function {}; are these its templates?", call.function.name);
        return Err(Failure::lacking(cause).on(call.line));
    }
    let mut interpreter = TemplateInterpreter {
        reader,
        bytes_left,
        steps: 0,
        output: String::new(),
        variables: vec![("$", Value::root())],
    };
    interpreter.run_nodes(&program.nodes, &Value::root())?;
    Ok(interpreter.output)
}

/// The state of running one template. Its methods take `dot`, the value that `.` has at that point.
struct TemplateInterpreter<'a, 'data> {
    reader: &'a mut Reader<'data>,
    bytes_left: &'a mut usize,
    steps: usize,
    output: String,
    /// The variables in scope, innermost last.
    variables: Vec<(&'a str, Value)>,
}

impl<'a> TemplateInterpreter<'a, '_> {
    /// Counts one step and `bytes` against the limits. Every string that is built counts, printed or not, which bounds
    /// time as well as memory.
    fn charge_step(&mut self, bytes: usize) -> Result<(), Failure> {
        self.steps += 1;
        if self.steps > TEMPLATE_STEPS {
            return Err(Limit::TemplateSteps.into());
        }
        *self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or(Limit::TemplateBytes)?;
        Ok(())
    }

    fn run_nodes(&mut self, nodes: &'a [Node], dot: &Value) -> Result<(), Failure> {
        nodes.iter().try_for_each(|node| self.run_node(node, dot))
    }

    fn run_node(&mut self, node: &'a Node, dot: &Value) -> Result<(), Failure> {
        match node {
            Node::Text(text) => {
                self.charge_step(text.len())?;
                self.output.push_str(text);
                Ok(())
            }
            Node::Print(action) => {
                let text = self.evaluate_action(action, dot)?.printed().map_err(|failure| failure.on(action.line))?;
                self.output.push_str(&text);
                Ok(())
            }
            Node::If { test, then, otherwise } => {
                let branch = if self.evaluate_action(test, dot)?.is_true() { then } else { otherwise };
                self.run_nodes(branch, dot)
            }
            Node::Range { list, variables, body, otherwise } => {
                let elements = self.evaluate_list(list, dot)?;
                if elements.is_empty() {
                    return self.run_nodes(otherwise, dot);
                }
                self.run_loop(elements, variables, body).map_err(|failure| failure.on(list.line))
            }
        }
    }

    /// Evaluates what a `range` loops over.
    fn evaluate_list(&mut self, list: &Action, dot: &Value) -> Result<Vec<String>, Failure> {
        match self.evaluate_action(list, dot)? {
            Value::List(elements) => Ok(elements),
            Value::Missing => Ok(Vec::new()),
            _ => Err(Failure::unsupported("range is supported only over lists").on(list.line)),
        }
    }

    /// Runs the body of a `range` once for each element, with that element as `.`.
    fn run_loop(&mut self, elements: Vec<String>, variables: &'a [String], body: &'a [Node]) -> Result<(), Failure> {
        let outer_variable_count = self.variables.len();
        for (index, element) in (0..).zip(elements) {
            let element = Value::Text(element);
            // The last variable takes the element, and one before it takes the index.
            let names = variables.iter().rev().map(String::as_str);
            self.variables.extend(names.zip([element.clone(), Value::Number(index)]));
            self.run_nodes(body, &element)?;
            self.variables.truncate(outer_variable_count);
        }
        Ok(())
    }

    fn evaluate_action(&mut self, action: &Action, dot: &Value) -> Result<Value, Failure> {
        self.evaluate(&action.expression, dot).map_err(|failure| failure.on(action.line))
    }

    fn evaluate(&mut self, expression: &Expression, dot: &Value) -> Result<Value, Failure> {
        let value = match expression {
            Expression::Dot => dot.clone(),
            Expression::Variable(name) => {
                let variable = self.variables.iter().rfind(|(known, _)| known == name);
                variable.map_or(Value::Missing, |(_, value)| value.clone())
            }
            Expression::Text(text) => Value::Text(text.clone()),
            Expression::Number(number) => Value::Number(*number),
            Expression::Flag(flag) => Value::Flag(*flag),
            Expression::Fields(base, names) => {
                let base = self.evaluate(base, dot)?;
                names.iter().try_fold(base, |value, name| value.field(name, self.reader))?
            }
            Expression::Call(function, arguments) => self.evaluate_call(function, arguments, dot)?,
        };
        self.charge_step(value.size())?;
        Ok(value)
    }

    /// Calls a function. `and` and `or` evaluate their arguments only until the result is decided.
    fn evaluate_call(&mut self, function: &Function, arguments: &[Expression], dot: &Value) -> Result<Value, Failure> {
        if let (Body::StopsAt(deciding), Some((last, others))) = (&function.body, arguments.split_last()) {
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
