//! Decodes kubelet settings as the operator's Go decoder does: keys match in any case, unknown keys are dropped, and
//! each value is brought into the form in which Go writes it back.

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
    /// The key's route below `spec.kubeletConfig`.
    pub route: String,
    pub line: u32,
    /// The first release that has it, if any does.
    pub known_from: Option<Release>,
}

/// The result of decoding: the values that were understood, and what was dropped or is invalid.
#[derive(Debug)]
pub struct Reading {
    /// The known fields that are given, spelt as in the schema, each value in its final form.
    pub values: Tree,
    pub dropped: Vec<DroppedKey>,
    pub faults: Vec<Fault>,
    release: Release,
}

/// Decodes a `kubeletConfig`, or a whole `kubelet.conf`, by the schema of `release`.
pub fn read(tree: &Tree, release: Release) -> Reading {
    let mut decoded = Reading { values: Tree::default(), dropped: Vec::new(), faults: Vec::new(), release };
    decoded.values = decoded.decode_value(tree, Type::Record(FIELDS), "");
    decoded
}

/// Returns the value that Go holds in a field of this type when it is not given.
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
    /// Decodes one value. An invalid one is recorded as a fault, and gives the type's zero value.
    fn decode_value(&mut self, tree: &Tree, kind: Type, route: &str) -> Tree {
        let value = match kind {
            _ if tree.is_null() => Ok(zero(kind)),
            Type::Record(fields) if tree.is_map() => Ok(self.decode_record(tree, fields, route)),
            Type::Map(inner) if tree.is_map() => {
                let entries = tree.entries().iter();
                Ok(Tree::map(
                    entries.map(|(key, item)| (key.clone(), self.decode_value(item, *inner, &join(route, key)))),
                ))
            }
            Type::List(inner) if tree.is_list() => {
                let items = tree.items().iter().enumerate();
                Ok(Tree::list(items.map(|(index, item)| self.decode_value(item, *inner, &format!("{route}[{index}]")))))
            }
            _ => decode_scalar(tree, kind, self.release),
        };
        let value = value.unwrap_or_else(|fault| {
            self.faults.push(Fault { ground: Ground::KubeletConfig, field: route.to_owned(), ..fault });
            zero(kind)
        });
        value.on_line(tree.line)
    }

    fn decode_record(&mut self, tree: &Tree, fields: &[Field], route: &str) -> Tree {
        // The operator sees the keys sorted, and of two spellings the later wins.
        let mut entries: Vec<_> = tree.entries().iter().collect();
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        let mut record = Tree::empty_map();
        for (key, given) in entries {
            match fields.iter().find(|field| field.name.eq_ignore_ascii_case(key)) {
                Some(field) if field.exists_in(self.release) => {
                    if !given.is_null() {
                        record.set(field.name, self.decode_value(given, field.kind, &join(route, key)));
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

/// Decodes a value that is not a list or a map, or says why it does not fit its type.
fn decode_scalar(tree: &Tree, kind: Type, release: Release) -> Result<Tree, Fault> {
    let quantity = || Quantity::of(tree).ok_or_else(|| malformed(tree, "a quantity such as 500m or 1Gi"));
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
        (Type::Nanoseconds, Value::Str(_)) if release.has(Feature::KUBELET_1_28) => decode_duration(tree),
        (Type::Integer { .. } | Type::Nanoseconds, _) => Err(wrong_type(tree, "an integer")),
        (Type::Duration, _) => decode_duration(tree),
        (Type::Quantity, _) => Ok(quantity()?.to_string().into()),
        (Type::IgnoredQuantity, _) => quantity().map(|_| zero(kind)),
        (Type::Timestamp, _) => {
            let time: Timestamp =
                tree.text().parse().map_err(|_| malformed(tree, "a time such as 2026-01-02T15:04:05Z"))?;
            Ok(time.strftime("%Y-%m-%dT%H:%M:%SZ").to_string().into())
        }
        (Type::List(_), _) => Err(wrong_type(tree, "a list")),
        (Type::Map(_) | Type::Record(_), _) => Err(wrong_type(tree, "a map")),
    }
}

/// Rewrites a duration as Go prints it, so that `90s` becomes `1m30s`.
fn decode_duration(tree: &Tree) -> Result<Tree, Fault> {
    match tree.as_str().and_then(duration::parse) {
        Some(nanoseconds) => Ok(duration::format(nanoseconds).into()),
        None => Err(malformed(tree, "a duration such as 90s or 1h30m")),
    }
}

fn malformed(tree: &Tree, expected: &str) -> Fault {
    Fault::new(Ground::KubeletConfig, "", tree.line, format!("must be {expected}"))
}

/// Returns the text that a fraction becomes in a string field. Go passes it through a 32-bit float on the way.
fn short_float_text(number: f64) -> String {
    let shortened = (number as f32).to_string().parse().unwrap_or(number);
    emit::manifest(&Tree::new(Value::Float(shortened), 0)).trim_end().to_owned()
}
