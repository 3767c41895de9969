//! Kubelet settings as the operator decodes them: keys match in any case, and unknown ones are dropped.

use jiff::Timestamp;

use super::schema::{FIELDS, Field, Type};
use crate::model::duration;
use crate::model::quantity::Quantity;
use crate::model::release::{Feature, Release};
use crate::model::tree::{Tree, Value};
use crate::render::decode::wrong_type;
use crate::render::emit;
use crate::render::refusal::{Fault, Ground};

/// A key that has no effect, since the release's kubelet has no such field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DroppedKey {
    /// Below `spec.kubeletConfig`.
    pub route: String,
    pub line: u32,
    /// The first release that has it, if any does.
    pub known_from: Option<Release>,
}

#[derive(Debug)]
pub struct Reading {
    /// The known fields that are given, spelt as in the schema, each value in its final form.
    pub values: Tree,
    pub dropped: Vec<DroppedKey>,
    pub faults: Vec<Fault>,
    release: Release,
}

pub fn read(tree: &Tree, release: Release) -> Reading {
    let mut reading = Reading { values: Tree::default(), dropped: Vec::new(), faults: Vec::new(), release };
    reading.values = reading.value(tree, Type::Record(FIELDS), "");
    reading
}

/// What Go holds for a value that is not given.
pub fn zero(kind: Type) -> Tree {
    match kind {
        Type::Text => "".into(),
        Type::Flag => false.into(),
        Type::Integer { .. } | Type::Float | Type::Nanoseconds => 0.into(),
        Type::Duration => "0s".into(),
        Type::Quantity | Type::IgnoredQuantity => "0".into(),
        Type::Record(_) => Tree::empty_map(),
        Type::Timestamp | Type::List(_) | Type::Map(_) => Tree::default(),
    }
}

pub fn join(route: &str, key: &str) -> String {
    if route.is_empty() { key.to_owned() } else { format!("{route}.{key}") }
}

impl Reading {
    fn value(&mut self, tree: &Tree, kind: Type, route: &str) -> Tree {
        let value = match kind {
            _ if tree.is_null() => Ok(zero(kind)),
            Type::Record(fields) if tree.is_map() => Ok(self.record(tree, fields, route)),
            Type::Map(inner) if tree.is_map() => {
                let entries = tree.entries().iter();
                Ok(Tree::map(entries.map(|(key, item)| (key.clone(), self.value(item, *inner, &join(route, key))))))
            }
            Type::List(inner) if tree.is_list() => {
                let items = tree.items().iter().enumerate();
                Ok(Tree::list(items.map(|(index, item)| self.value(item, *inner, &format!("{route}[{index}]")))))
            }
            _ => scalar(tree, kind, self.release),
        };
        let value = value.unwrap_or_else(|fault| {
            self.faults.push(Fault { ground: Ground::KubeletConfig, field: route.to_owned(), ..fault });
            zero(kind)
        });
        value.on_line(tree.line)
    }

    fn record(&mut self, tree: &Tree, fields: &[Field], route: &str) -> Tree {
        // The operator sees the keys sorted, and of two spellings the later wins.
        let mut entries: Vec<_> = tree.entries().iter().collect();
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        let mut record = Tree::empty_map();
        for (key, given) in entries {
            match fields.iter().find(|field| field.name.eq_ignore_ascii_case(key)) {
                Some(field) if field.exists_in(self.release) => {
                    if !given.is_null() {
                        record.set(field.name, self.value(given, field.kind, &join(route, key)));
                    }
                }
                field => {
                    let known_from = field.and_then(|field| Release::all().find(|release| field.exists_in(*release)));
                    self.dropped.push(DroppedKey { route: join(route, key), line: given.line, known_from });
                }
            }
        }
        record
    }
}

fn scalar(tree: &Tree, kind: Type, release: Release) -> Result<Tree, Fault> {
    let malformed = |expected: &str| Fault::new(Ground::KubeletConfig, "", tree.line, format!("must be {expected}"));
    let as_duration = || {
        let nanoseconds = tree.as_str().and_then(duration::parse);
        Ok(duration::format(nanoseconds.ok_or_else(|| malformed("a duration such as 90s or 1h30m"))?).into())
    };
    let quantity = || Quantity::of(tree).ok_or_else(|| malformed("a quantity such as 500m or 1Gi"));
    let numbers_are_text = release.has(Feature::KUBELET_TAKES_NUMBERS_AS_TEXT);
    match (kind, &tree.value) {
        (Type::Text, Value::Str(_)) | (Type::Flag, Value::Bool(_)) => Ok(tree.clone()),
        (Type::Text, Value::Bool(_) | Value::Int(_) | Value::Uint(_)) if numbers_are_text => Ok(tree.to_json().into()),
        (Type::Text, Value::Float(number)) if numbers_are_text => Ok(short_float_text(*number).into()),
        (Type::Text, _) => Err(wrong_type(tree, "a string")),
        (Type::Flag, _) => Err(wrong_type(tree, "true or false")),
        (Type::Integer { least, most }, Value::Int(number)) if (least..=most).contains(number) => Ok(tree.clone()),
        (Type::Integer { least, most }, Value::Int(_)) => {
            Err(Fault::new(Ground::KubeletConfig, "", tree.line, format!("must lie between {least} and {most}")))
        }
        (Type::Float, Value::Float(number)) if number.fract() == 0.0 && number.abs() < 1e15 => {
            Ok(Tree::from(*number as i64))
        }
        (Type::Float, Value::Int(_) | Value::Float(_)) | (Type::Nanoseconds, Value::Int(_)) => Ok(tree.clone()),
        (Type::Float, _) => Err(wrong_type(tree, "a number")),
        (Type::Nanoseconds, Value::Str(_)) if release.has(Feature::KUBELET_1_28) => as_duration(),
        (Type::Integer { .. } | Type::Nanoseconds, _) => Err(wrong_type(tree, "an integer")),
        (Type::Duration, _) => as_duration(),
        (Type::Quantity, _) => Ok(quantity()?.to_string().into()),
        (Type::IgnoredQuantity, _) => quantity().map(|_| zero(kind)),
        (Type::Timestamp, _) => {
            let time: Timestamp = tree.text().parse().map_err(|_| malformed("a time such as 2026-01-02T15:04:05Z"))?;
            Ok(time.strftime("%Y-%m-%dT%H:%M:%SZ").to_string().into())
        }
        (Type::List(_), _) => Err(wrong_type(tree, "a list")),
        (Type::Map(_) | Type::Record(_), _) => Err(wrong_type(tree, "a map")),
    }
}

/// A fraction that becomes a string passes through a 32-bit float.
fn short_float_text(number: f64) -> String {
    let shortened = (number as f32).to_string().parse().unwrap_or(number);
    emit::manifest(&Tree::new(Value::Float(shortened), 0)).trim_end().to_owned()
}
