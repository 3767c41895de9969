//! An Ignition config as Go would read it into its structs and write it out again.

use super::refusal::{Fault, Ground};
use super::schema::{self, Field, Presence, Type};
use crate::model::ignition::SpecVersion;
use crate::model::tree::{Entry, Tree, Value};
use crate::model::words::clipped;

#[derive(Clone, Copy)]
pub struct Decoder {
    version: SpecVersion,
    ignore_case: bool,
    write_empty_records: bool,
}

impl Decoder {
    pub fn new(version: SpecVersion) -> Self {
        Self { version, ignore_case: true, write_empty_records: false }
    }

    /// For the releases in which `config` is a struct inside the MachineConfig.
    pub fn typed() -> Self {
        Self { version: SpecVersion::V2_2, ignore_case: false, write_empty_records: true }
    }

    /// Keeps the fields of the schema, and of those only what would be written.
    pub fn decode(self, config: &Tree) -> Result<Tree, Fault> {
        self.record(&[config], schema::root(self.version))
    }

    /// The keys that decoding drops, with their routes.
    pub fn unknown_keys(self, config: &Tree) -> Vec<(String, &Entry)> {
        let mut found = Vec::new();
        self.collect_unknown(config, schema::root(self.version), "", &mut found);
        found
    }

    fn matches(self, field: &Field, key: &str) -> bool {
        field.since <= self.version && (field.name == key || self.ignore_case && field.name.eq_ignore_ascii_case(key))
    }

    fn collect_unknown<'a>(self, tree: &'a Tree, fields: &[Field], route: &str, found: &mut Vec<(String, &'a Entry)>) {
        for entry @ (key, value) in tree.entries() {
            match fields.iter().find(|field| self.matches(field, key)).map(|field| field.kind) {
                None => found.push((format!("{route}{key}"), entry)),
                Some(Type::Record(inner)) => {
                    self.collect_unknown(value, inner, &format!("{route}{key}."), found);
                    for (index, item) in value.items().iter().enumerate() {
                        self.collect_unknown(item, inner, &format!("{route}{key}{}.", label(item, index)), found);
                    }
                }
                Some(_) => {}
            }
        }
    }

    /// `spellings` are the values of keys that differ only in case; a later one adds to the earlier.
    fn record(self, spellings: &[&Tree], fields: &[Field]) -> Result<Tree, Fault> {
        if let Some(wrong) = spellings.iter().find(|tree| !tree.is_map() && !tree.is_null()) {
            return Err(wrong_type(wrong, "a map"));
        }
        let (mut written, mut given) = (Vec::new(), Vec::new());
        for field in fields.iter().filter(|field| field.since <= self.version) {
            let entries = spellings.iter().flat_map(|tree| tree.entries());
            given.clear();
            given.extend(entries.filter(|(key, _)| self.matches(field, key)).map(|(_, tree)| tree));
            if let Some(tree) = self.field(field, &given).map_err(|fault| fault.under(field.name))? {
                written.push((field.name, tree));
            }
        }
        Ok(Tree::map(written).on_line(spellings.first().map_or(0, |tree| tree.line)))
    }

    fn field(self, field: &Field, given: &[&Tree]) -> Result<Option<Tree>, Fault> {
        let last = given.iter().rev().find(|tree| !tree.is_null());
        let tree = match (field.presence(self.version), field.kind) {
            (Presence::List(_), kind) => {
                let list = last.map(|list| self.list(list, kind)).transpose()?.unwrap_or_default();
                return Ok((!list.is_zero() || field.is_written_when_empty(self.version)).then_some(list));
            }
            (Presence::Optional, _) if given.last().is_none_or(|tree| tree.is_null()) => return Ok(None),
            (_, Type::Record(fields)) => self.record(given, fields)?,
            (_, kind) => {
                given.iter().try_for_each(|tree| scalar(tree, kind).map(drop))?;
                scalar(last.unwrap_or(&&Tree::default()), kind)?
            }
        };
        let is_dropped = field.presence(self.version) == Presence::Plain && tree.is_zero();
        Ok((!is_dropped || tree.is_map() && self.write_empty_records).then_some(tree))
    }

    fn list(self, list: &Tree, kind: Type) -> Result<Tree, Fault> {
        if !list.is_list() {
            return Err(wrong_type(list, "a list"));
        }
        let items = list.items().iter().enumerate().map(|(index, item)| {
            let decoded =
                if let Type::Record(fields) = kind { self.record(&[item], fields) } else { scalar(item, kind) };
            decoded.map_err(|fault| fault.under(&label(item, index)))
        });
        Ok(Tree::list(items.collect::<Result<Vec<_>, _>>()?).on_line(list.line))
    }
}

/// How a route names a list entry: `[/etc/motd]`, `[crio.service]` or `[3]`.
pub fn label(item: &Tree, index: usize) -> String {
    let name = ["path", "name", "device"].into_iter().find_map(|key| item.get(key).non_empty());
    format!("[{}]", name.map_or_else(|| index.to_string(), |name| clipped(name, 120)))
}

/// Null gives the type's empty value.
pub fn scalar(tree: &Tree, kind: Type) -> Result<Tree, Fault> {
    match (kind, &tree.value) {
        (Type::Text, Value::Str(_)) | (Type::Integer, Value::Int(_)) | (Type::Boolean, Value::Bool(_)) => {
            Ok(tree.clone())
        }
        (Type::Text, Value::Null) => Ok(Tree::from("").on_line(tree.line)),
        (Type::Integer, Value::Null) => Ok(Tree::from(0).on_line(tree.line)),
        (Type::Boolean, Value::Null) => Ok(Tree::from(false).on_line(tree.line)),
        (Type::Text, _) => Err(wrong_type(tree, "a string")),
        (Type::Integer, _) => Err(wrong_type(tree, "an integer")),
        (Type::Boolean, _) => Err(wrong_type(tree, "true or false")),
        (Type::Record(_), _) => Err(wrong_type(tree, "a map")),
    }
}

pub fn wrong_type(tree: &Tree, expected: &str) -> Fault {
    Fault::new(Ground::FieldType, "", tree.line, format!("must be {expected}, not {}", tree.type_name()))
}
