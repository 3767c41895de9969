//! kubelet.conf: reading it, merging settings into it, and writing it.

use super::read::{self, zero};
use super::schema::{FIELDS, Field, Type, Written};
use crate::content::{json, yaml};
use crate::model::release::{Feature, Release};
use crate::model::tls::{TLS_13, Tls};
use crate::model::tree::{Tree, Value};
use crate::render::emit::{self, Style, Unhashable};

/// What the file says that it is.
pub const TYPE: [(&str, &str); 2] = [("kind", "KubeletConfiguration"), ("apiVersion", "kubelet.config.k8s.io/v1beta1")];

#[derive(Clone, Debug, PartialEq)]
pub struct KubeletConf {
    /// The fields that are given, as [`read::read`] leaves them.
    pub(super) values: Tree,
    pub(super) release: Release,
}

impl KubeletConf {
    pub fn parse(text: &str, release: Release) -> Result<Self, String> {
        let tree = if text.trim_start().starts_with('{') {
            json::parse(text)
        } else {
            yaml::parse(text).map(|documents| documents.into_iter().next().unwrap_or_default())
        };
        let reading = read::read(&tree.map_err(|error| error.to_string())?, release);
        match reading.faults.first() {
            Some(fault) => Err(format!("line {}: {} {}", fault.line, fault.field, fault.rule)),
            None => Ok(Self { values: reading.values, release }),
        }
    }

    /// The value at a route such as `maxPods`, or null.
    pub fn at(&self, route: &str) -> &Tree {
        self.values.at(route)
    }

    /// The top-level fields that mean something else in `other`. What goes by the z-stream does not count: which
    /// zeros are written, and whether the ciphers of TLS 1.3 are listed.
    pub fn differing_fields(&self, other: &Self) -> Vec<&'static str> {
        let meaning = |conf: &Self, field: &Field| match conf.values.get(field.name) {
            list if field.name == "tlsCipherSuites" => {
                Tree::list(list.strings().filter(|name| !TLS_13.contains(name)).map(Tree::from))
            }
            value if value.is_null() && field.written != Written::IfGiven => {
                written(&zero(field.kind), field.kind, conf.release)
            }
            value => written(value, field.kind, conf.release),
        };
        FIELDS.iter().filter(|field| meaning(self, field) != meaning(other, field)).map(|field| field.name).collect()
    }

    pub fn set_tls(&mut self, tls: &Tls) {
        self.values.set("tlsMinVersion", tls.min_version.as_str());
        self.values.set("tlsCipherSuites", tls.cipher_list());
    }

    pub(super) fn merge(&mut self, values: &Tree) {
        merge(&mut self.values, values, FIELDS);
    }

    /// The file as the operator writes it.
    pub fn text(&self) -> Result<String, Unhashable> {
        let mut values = self.values.clone();
        TYPE.into_iter().for_each(|(key, value)| values.set(key, value));
        let written = written(&values, Type::Record(FIELDS), self.release);
        if self.release.has(Feature::KUBELET_CONF_IN_YAML) {
            return emit::emit(&written, Style::of(self.release));
        }
        let mut text = String::new();
        write_json(&written, 0, &mut text);
        Ok(text + "\n")
    }
}

pub(super) fn is_zero(tree: &Tree, kind: Type) -> bool {
    tree.is_zero() || *tree == zero(kind)
}

/// Records merge by field and maps by key. Any other value replaces unless it is zero, except that an optional field
/// which `base` lacks is taken whatever its value.
fn merge(base: &mut Tree, over: &Tree, fields: &[Field]) {
    for field in fields {
        let Some(new) = over.find(field.name) else { continue };
        match (base.find_mut(field.name), field.kind) {
            (Some(old), Type::Record(inner)) => merge(old, new, inner),
            (Some(old), Type::Map(_)) => new.entries().iter().for_each(|(key, item)| old.set(key, item.clone())),
            (Some(_), kind) if is_zero(new, kind) => {}
            _ => base.set(field.name, new.clone()),
        }
    }
}

/// What is written of a value, with a record's fields in the schema's order and a map's keys in byte order.
fn written(tree: &Tree, kind: Type, release: Release) -> Tree {
    match kind {
        Type::Record(fields) => Tree::map(fields.iter().filter(|field| field.exists_in(release)).filter_map(|field| {
            let value = match (tree.find(field.name), field.written) {
                (None, Written::Always) => zero(field.kind),
                (Some(value), Written::UnlessZero) if value.is_zero() => return None,
                (value, _) => value?.clone(),
            };
            Some((field.name, written(&value, field.kind, release)))
        })),
        Type::List(inner) if tree.is_list() => {
            Tree::list(tree.items().iter().map(|item| written(item, *inner, release)))
        }
        Type::Map(_) if tree.is_map() => {
            let mut entries = tree.entries().to_vec();
            entries.sort_by(|a, b| a.0.cmp(&b.0));
            Tree::map(entries)
        }
        _ => tree.clone(),
    }
}

/// Go's indented JSON, which keeps the order of the keys.
fn write_json(tree: &Tree, depth: usize, out: &mut String) {
    let (brackets, members): (_, Vec<(Option<&str>, &Tree)>) = match &tree.value {
        Value::Map(entries) if !entries.is_empty() => {
            (['{', '}'], entries.iter().map(|(key, item)| (Some(&**key), item)).collect())
        }
        Value::List(items) if !items.is_empty() => (['[', ']'], items.iter().map(|item| (None, item)).collect()),
        Value::Float(number) if number.abs() < 1e-6 => return out.push_str(&format!("{number:e}")),
        Value::Float(number) => return out.push_str(&number.to_string()),
        _ => return out.push_str(&json::escape_like_go(&tree.to_json())),
    };
    out.push(brackets[0]);
    for (index, (key, item)) in members.into_iter().enumerate() {
        out.push_str(if index == 0 { "\n" } else { ",\n" });
        out.push_str(&"  ".repeat(depth + 1));
        if let Some(key) = key {
            write_json(&key.into(), 0, out);
            out.push_str(": ");
        }
        write_json(item, depth + 1, out);
    }
    out.push_str(&format!("\n{}{}", "  ".repeat(depth), brackets[1]));
}
