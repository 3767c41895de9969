//! Reads `kubelet.conf`, merges settings into it, and writes it. The writing is done by hand because it must equal the
//! operator's output byte for byte.

use super::decode::{self, zero_value};
use super::schema::{FIELDS, KubeletField, KubeletFieldType, WriteCondition};
use crate::content::{json, yaml};
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tls::{TLS_13_CIPHERS, TlsSettings};
use crate::model::tree::{JsonTree, TreeValue};
use crate::render::emit::{self, UnhashableCharacter, YamlStyle};

/// The `kind` and `apiVersion` that every `kubelet.conf` must state.
pub const TYPE_META: [(&str, &str); 2] =
    [("kind", "KubeletConfiguration"), ("apiVersion", "kubelet.config.k8s.io/v1beta1")];

/// The content of a `kubelet.conf`, decoded by the schema of one release.
#[derive(Clone, Debug, PartialEq)]
pub struct KubeletConf {
    /// The fields that are given, spelt as in the schema and with their values in Go's form.
    pub(super) values: JsonTree,
    pub(super) release: Release,
}

impl KubeletConf {
    pub fn parse(text: &str, release: Release) -> Result<Self, String> {
        let tree = if text.trim_start().starts_with('{') {
            json::parse(text)
        } else {
            yaml::parse(text).map(|documents| documents.into_iter().next().unwrap_or_default())
        };
        let decoded = decode::decode_settings(&tree.map_err(|error| error.to_string())?, release);
        match decoded.faults.first() {
            Some(fault) => Err(format!("line {}: {} {}", fault.line, fault.field, fault.rule)),
            None => Ok(Self { values: decoded.values, release }),
        }
    }

    /// Returns the value at a route such as `maxPods`, or null if it is not given.
    pub fn at(&self, route: &str) -> &JsonTree {
        self.values.at(route)
    }

    /// Returns the fields that are given.
    pub fn given_values(&self) -> &JsonTree {
        &self.values
    }

    /// Returns the top-level fields that mean something else in `other`.
    pub fn differing_fields(&self, other: &Self) -> Vec<&'static str> {
        FIELDS
            .iter()
            .filter(|field| self.comparable_value(field) != other.comparable_value(field))
            .map(|field| field.name)
            .collect()
    }

    /// Returns a field's value without what varies between z-streams: which zeros are written, and whether the
    /// ciphers of TLS 1.3 are listed.
    fn comparable_value(&self, field: &KubeletField) -> JsonTree {
        let value = self.values.get(field.name);
        if field.name == "tlsCipherSuites" {
            JsonTree::list(value.strings().filter(|name| !TLS_13_CIPHERS.contains(name)).map(JsonTree::from))
        } else if value.is_null() && field.written != WriteCondition::IfGiven {
            as_written(&zero_value(field.kind), field.kind, self.release)
        } else {
            as_written(value, field.kind, self.release)
        }
    }

    pub fn set_tls(&mut self, tls: &TlsSettings) {
        self.values.set("tlsMinVersion", tls.min_version.as_str());
        self.values.set("tlsCipherSuites", tls.cipher_list());
    }

    pub(super) fn merge(&mut self, values: &JsonTree) {
        merge_record(&mut self.values, values, FIELDS);
    }

    /// Returns all the fields that Go writes, among them those that it writes even if they are not given.
    pub fn written_values(&self) -> JsonTree {
        let mut values = self.values.clone();
        for (key, value) in TYPE_META {
            values.set(key, value);
        }
        as_written(&values, KubeletFieldType::Record(FIELDS), self.release)
    }

    /// Returns the file as the operator writes it: JSON in older releases, and YAML in newer ones.
    pub fn text(&self) -> Result<String, UnhashableCharacter> {
        let written = self.written_values();
        if self.release.has(ReleaseFeature::KUBELET_CONF_IN_YAML) {
            return emit::emit(&written, YamlStyle::for_release(self.release));
        }
        let mut text = String::new();
        write_json(&written, 0, &mut text);
        Ok(text + "\n")
    }
}

/// Whether a value is empty, or is the zero value of its type, such as `0s`.
pub(super) fn is_zero(tree: &JsonTree, kind: KubeletFieldType) -> bool {
    tree.is_zero() || *tree == zero_value(kind)
}

/// Merges `overrides` into `base` as the operator does.
///
/// Records merge by field and maps by key. Any other value replaces the old one unless it is zero. A field that `base`
/// lacks is taken whatever its value.
fn merge_record(base: &mut JsonTree, overrides: &JsonTree, fields: &[KubeletField]) {
    for field in fields {
        let Some(new) = overrides.find(field.name) else { continue };
        match (base.find_mut(field.name), field.kind) {
            (Some(old), KubeletFieldType::Record(inner)) => merge_record(old, new, inner),
            (Some(old), KubeletFieldType::Map(_)) => {
                for (key, item) in new.entries() {
                    old.set(key, item.clone());
                }
            }
            (Some(_), kind) if is_zero(new, kind) => {}
            _ => base.set(field.name, new.clone()),
        }
    }
}

/// Returns a value as Go serialises it: a record has the fields that are not omitted, in the schema's order, and a map
/// has its keys in byte order.
fn as_written(tree: &JsonTree, kind: KubeletFieldType, release: Release) -> JsonTree {
    match kind {
        KubeletFieldType::Record(fields) => {
            let existing = fields.iter().filter(|field| field.exists_in(release));
            JsonTree::map(existing.filter_map(|field| Some((field.name, field_as_written(tree, field, release)?))))
        }
        KubeletFieldType::List(inner) if tree.is_list() => {
            JsonTree::list(tree.items().iter().map(|item| as_written(item, *inner, release)))
        }
        KubeletFieldType::Map(_) if tree.is_map() => {
            let mut entries = tree.entries().to_vec();
            entries.sort_by(|a, b| a.0.cmp(&b.0));
            JsonTree::map(entries)
        }
        _ => tree.clone(),
    }
}

/// Returns one field of `record` as Go serialises it, or `None` if Go omits it.
fn field_as_written(record: &JsonTree, field: &KubeletField, release: Release) -> Option<JsonTree> {
    match (record.find(field.name), field.written) {
        (None, WriteCondition::Always) => Some(as_written(&zero_value(field.kind), field.kind, release)),
        (None, _) => None,
        (Some(value), WriteCondition::UnlessZero) if value.is_zero() => None,
        (Some(value), _) => Some(as_written(value, field.kind, release)),
    }
}

/// Appends `tree` to `out` as Go's indented JSON, keeping the order of the keys.
fn write_json(tree: &JsonTree, depth: usize, out: &mut String) {
    match &tree.value {
        TreeValue::Map(entries) if !entries.is_empty() => {
            out.push('{');
            write_json_members(entries.iter().map(|(key, item)| (Some(&**key), item)), depth, out);
            out.push('}');
        }
        TreeValue::List(items) if !items.is_empty() => {
            out.push('[');
            write_json_members(items.iter().map(|item| (None, item)), depth, out);
            out.push(']');
        }
        TreeValue::Float(number) if number.abs() < 1e-6 => out.push_str(&format!("{number:e}")),
        TreeValue::Float(number) => out.push_str(&number.to_string()),
        _ => out.push_str(&json::escape_like_go(&tree.to_json())),
    }
}

/// Appends what stands between the brackets of a map or a list. A list's members have no keys.
fn write_json_members<'a>(
    members: impl Iterator<Item = (Option<&'a str>, &'a JsonTree)>,
    depth: usize,
    out: &mut String,
) {
    for (index, (key, item)) in members.enumerate() {
        out.push_str(if index == 0 { "\n" } else { ",\n" });
        out.push_str(&"  ".repeat(depth + 1));
        if let Some(key) = key {
            write_json(&key.into(), 0, out);
            out.push_str(": ");
        }
        write_json(item, depth + 1, out);
    }
    out.push('\n');
    out.push_str(&"  ".repeat(depth));
}
