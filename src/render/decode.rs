//! This file decodes an Ignition config as Go would read it into its structs and write it out again.
//!
//! Unknown keys and empty values disappear on that trip, and a value of the wrong type is an error.

use super::refusal::{Fault, Ground};
use super::schema::{self, Field, Presence, Type};
use crate::model::ignition::SpecVersion;
use crate::model::tree::{Entry, Tree, Value};
use crate::model::words::clipped;

/// Decodes Ignition configs by the schema of one spec version.
#[derive(Clone, Copy)]
pub struct Decoder {
    version: SpecVersion,
    ignore_case: bool,
    /// Whether a nested struct with nothing in it is written as `{}` instead of being left out.
    write_empty_records: bool,
}

impl Decoder {
    pub fn new(version: SpecVersion) -> Self {
        Self { version, ignore_case: true, write_empty_records: false }
    }

    /// Returns the decoder of the releases up to 4.4, in which `config` is a Go struct inside the MachineConfig.
    pub fn typed() -> Self {
        Self { version: SpecVersion::V2_2, ignore_case: false, write_empty_records: true }
    }

    /// Returns `config` with only the fields of the schema, and of those only the ones that Go would write.
    pub fn decode(self, config: &Tree) -> Result<Tree, Fault> {
        self.record(&[config], schema::root(self.version))
    }

    /// Returns the keys that decoding drops, each with its route.
    pub fn unknown_keys(self, config: &Tree) -> Vec<(String, &Entry)> {
        let mut found = Vec::new();
        self.collect_unknown(config, schema::root(self.version), "", &mut found);
        found
    }

    fn matches(self, field: &Field, key: &str) -> bool {
        if field.since > self.version {
            return false;
        }
        if self.ignore_case { field.name.eq_ignore_ascii_case(key) } else { field.name == key }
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

    /// Decodes one struct. `spellings` are the values of all keys that name it, which may be several since keys can
    /// differ in case. A later one adds to the earlier ones.
    fn record(self, spellings: &[&Tree], fields: &[Field]) -> Result<Tree, Fault> {
        if let Some(wrong) = spellings.iter().find(|tree| !tree.is_map() && !tree.is_null()) {
            return Err(wrong_type(wrong, "a map"));
        }
        let mut written = Vec::new();
        let mut given = Vec::new();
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

    /// Decodes one field from the values `given` for it. Returns `None` if Go would not write the field.
    fn field(self, field: &Field, given: &[&Tree]) -> Result<Option<Tree>, Fault> {
        let presence = field.presence(self.version);
        let last_value = given.iter().rev().find(|tree| !tree.is_null());
        if matches!(presence, Presence::List(_)) {
            let list = match last_value {
                Some(list) => self.list(list, field.kind)?,
                None => Tree::default(),
            };
            let is_written = !list.is_zero() || field.is_written_when_empty(self.version);
            return Ok(is_written.then_some(list));
        }
        if presence == Presence::Optional && given.last().is_none_or(|tree| tree.is_null()) {
            return Ok(None);
        }
        let tree = if let Type::Record(fields) = field.kind {
            self.record(given, fields)?
        } else {
            // A value of the wrong type is an error even if a later one replaces it.
            for value in given {
                scalar(value, field.kind)?;
            }
            scalar(last_value.unwrap_or(&&Tree::default()), field.kind)?
        };
        let is_empty_plain_value = presence == Presence::Plain && tree.is_zero();
        let is_written_anyway = tree.is_map() && self.write_empty_records;
        Ok((!is_empty_plain_value || is_written_anyway).then_some(tree))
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

/// Returns the label by which a route names a list entry: `[/etc/motd]`, `[crio.service]` or `[3]`.
pub fn label(item: &Tree, index: usize) -> String {
    let name = ["path", "name", "device"].into_iter().find_map(|key| item.get(key).non_empty());
    format!("[{}]", name.map_or_else(|| index.to_string(), |name| clipped(name, 120)))
}

/// Checks that `tree` is a scalar of the type `kind`, and returns it. Null gives the type's empty value.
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

/// Returns the fault for a value that is not of the `expected` type. The caller adds the field's route.
pub fn wrong_type(tree: &Tree, expected: &str) -> Fault {
    Fault::new(Ground::FieldType, "", tree.line, format!("must be {expected}, not {}", tree.type_name()))
}
