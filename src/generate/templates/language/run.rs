//! Running a program.

use super::{Action, Expression, Node, Program};
use crate::generate::templates::data::Reader;
use crate::generate::templates::failure::Failure;
use crate::generate::templates::functions::{Body, Function};
use crate::generate::templates::value::Value;
use crate::model::limits::{Limit, TEMPLATE_STEPS};

/// `room` is how many bytes may still be made, by this template and those after it.
pub fn run(program: &Program, reader: &mut Reader<'_>, room: &mut usize) -> Result<String, Failure> {
    let release = reader.release;
    if let Some((function, line)) = program.calls.iter().find(|(function, _)| !function.exists_in(release)) {
        let cause = format!("release {release} has no function {}; are these its templates?", function.name);
        return Err(Failure::lacking(cause).on(*line));
    }
    let mut machine = Machine { reader, room, steps: 0, out: String::new(), variables: vec![("$", Value::root())] };
    machine.nodes(&program.nodes, &Value::root())?;
    Ok(machine.out)
}

struct Machine<'a, 'data> {
    reader: &'a mut Reader<'data>,
    room: &'a mut usize,
    steps: usize,
    out: String,
    variables: Vec<(&'a str, Value)>,
}

impl<'a> Machine<'a, '_> {
    /// Every string that is made counts, printed or not, which bounds time as well as memory.
    fn spend(&mut self, bytes: usize) -> Result<(), Failure> {
        self.steps += 1;
        if self.steps > TEMPLATE_STEPS {
            return Err(Limit::TemplateSteps.into());
        }
        *self.room = self.room.checked_sub(bytes).ok_or(Limit::TemplateBytes)?;
        Ok(())
    }

    fn nodes(&mut self, nodes: &'a [Node], dot: &Value) -> Result<(), Failure> {
        nodes.iter().try_for_each(|node| self.node(node, dot))
    }

    fn node(&mut self, node: &'a Node, dot: &Value) -> Result<(), Failure> {
        match node {
            Node::Text(text) => {
                self.spend(text.len())?;
                self.out.push_str(text);
                Ok(())
            }
            Node::Print(action) => {
                let text = self.action(action, dot)?.printed().map_err(|failure| failure.on(action.line))?;
                self.out.push_str(&text);
                Ok(())
            }
            Node::If { test, then, otherwise } => {
                let branch = if self.action(test, dot)?.is_true() { then } else { otherwise };
                self.nodes(branch, dot)
            }
            Node::Range { list, variables, body, otherwise } => {
                let elements = match self.action(list, dot)? {
                    Value::List(elements) => elements,
                    Value::Missing => Vec::new(),
                    _ => return Err(Failure::unsupported("range is supported only over lists").on(list.line)),
                };
                if elements.is_empty() {
                    return self.nodes(otherwise, dot);
                }
                let outer = self.variables.len();
                for (index, element) in (0..).zip(elements) {
                    let element = Value::Text(element);
                    let names = variables.iter().rev().map(String::as_str);
                    self.variables.extend(names.zip([element.clone(), Value::Number(index)]));
                    self.nodes(body, &element).map_err(|failure| failure.on(list.line))?;
                    self.variables.truncate(outer);
                }
                Ok(())
            }
        }
    }

    fn action(&mut self, action: &Action, dot: &Value) -> Result<Value, Failure> {
        self.value(&action.expression, dot).map_err(|failure| failure.on(action.line))
    }

    fn value(&mut self, expression: &Expression, dot: &Value) -> Result<Value, Failure> {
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
                let base = self.value(base, dot)?;
                names.iter().try_fold(base, |value, name| value.field(name, self.reader))?
            }
            Expression::Call(function, arguments) => self.call(function, arguments, dot)?,
        };
        self.spend(value.size())?;
        Ok(value)
    }

    fn call(&mut self, function: &Function, arguments: &[Expression], dot: &Value) -> Result<Value, Failure> {
        if let (Body::StopsAt(deciding), Some((last, others))) = (&function.body, arguments.split_last()) {
            for argument in others {
                let value = self.value(argument, dot)?;
                if value.is_true() == *deciding {
                    return Ok(value);
                }
            }
            return self.value(last, dot);
        }
        let values = arguments.iter().map(|argument| self.value(argument, dot)).collect::<Result<Vec<_>, _>>()?;
        function.call(&values, self.reader)
    }
}
