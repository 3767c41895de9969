//! This file decodes an Ignition config as Go would read it into its structs and write it out again.
//!
//! Unknown keys and empty values disappear on that trip, and a value of the wrong type is an error.

use super::refusal::{FieldFault, RefusalKind};
use super::schema::{self, FieldPresence, IgnitionField, IgnitionType};
use crate::model::ignition::SpecVersion;
use crate::model::tree::{JsonTree, TreeEntry, TreeValue};
use crate::model::words::truncate_with_ellipsis;

/// Decodes Ignition configs by the schema of one spec version.
#[derive(Clone, Copy)]
pub struct IgnitionDecoder {
    version: SpecVersion,
    ignore_case: bool,
    /// Whether a nested struct with nothing in it is written as `{}` instead of being left out.
    write_empty_records: bool,
}

impl IgnitionDecoder {
    pub fn new(version: SpecVersion) -> Self {
        Self { version, ignore_case: true, write_empty_records: false }
    }

    /// Returns the decoder of the releases up to 4.4, in which `config` is a Go struct inside the MachineConfig.
    pub fn for_typed_config() -> Self {
        Self { version: SpecVersion::V2_2, ignore_case: false, write_empty_records: true }
    }

    /// Returns `config` with only the fields of the schema, and of those only the ones that Go would write.
    pub fn decode(self, config: &JsonTree) -> Result<JsonTree, FieldFault> {
        self.decode_record(&[config], schema::root_fields(self.version))
    }

    /// Returns the keys that decoding drops, each with its route.
    pub fn unknown_keys(self, config: &JsonTree) -> Vec<(String, &TreeEntry)> {
        let mut found = Vec::new();
        self.collect_unknown(config, schema::root_fields(self.version), "", &mut found);
        found
    }

    fn key_names_field(self, field: &IgnitionField, key: &str) -> bool {
        if field.since > self.version {
            return false;
        }
        if self.ignore_case { field.name.eq_ignore_ascii_case(key) } else { field.name == key }
    }

    fn collect_unknown<'a>(
        self,
        tree: &'a JsonTree,
        fields: &[IgnitionField],
        route: &str,
        found: &mut Vec<(String, &'a TreeEntry)>,
    ) {
        for entry @ (key, value) in tree.entries() {
            match fields.iter().find(|field| self.key_names_field(field, key)).map(|field| field.kind) {
                None => found.push((format!("{route}{key}"), entry)),
                Some(IgnitionType::Record(inner)) => {
                    self.collect_unknown(value, inner, &format!("{route}{key}."), found);
                    for (index, item) in value.items().iter().enumerate() {
                        self.collect_unknown(
                            item,
                            inner,
                            &format!("{route}{key}{}.", list_entry_label(item, index)),
                            found,
                        );
                    }
                }
                Some(_) => {}
            }
        }
    }

    /// Decodes one struct. `spellings` are the values of all keys that name it, which may be several since keys can
    /// differ in case. A later one adds to the earlier ones.
    fn decode_record(self, spellings: &[&JsonTree], fields: &[IgnitionField]) -> Result<JsonTree, FieldFault> {
        if let Some(wrong) = spellings.iter().find(|tree| !tree.is_map() && !tree.is_null()) {
            return Err(wrong_type_fault(wrong, "a map"));
        }
        let mut written = Vec::new();
        let mut given = Vec::new();
        for field in fields.iter().filter(|field| field.since <= self.version) {
            let entries = spellings.iter().flat_map(|tree| tree.entries());
            given.clear();
            given.extend(entries.filter(|(key, _)| self.key_names_field(field, key)).map(|(_, tree)| tree));
            if let Some(tree) = self.decode_field(field, &given).map_err(|fault| fault.below_field(field.name))? {
                written.push((field.name, tree));
            }
        }
        Ok(JsonTree::map(written).on_line(spellings.first().map_or(0, |tree| tree.line)))
    }

    /// Decodes one field from the values `given` for it. Returns `None` if Go would not write the field.
    fn decode_field(self, field: &IgnitionField, given: &[&JsonTree]) -> Result<Option<JsonTree>, FieldFault> {
        let presence = field.presence(self.version);
        let last_value = given.iter().rev().find(|tree| !tree.is_null());
        if matches!(presence, FieldPresence::List(_)) {
            let list = match last_value {
                Some(list) => self.decode_list(list, field.kind)?,
                None => JsonTree::default(),
            };
            let is_written = !list.is_zero() || field.is_written_when_empty(self.version);
            return Ok(is_written.then_some(list));
        }
        if presence == FieldPresence::Optional && given.last().is_none_or(|tree| tree.is_null()) {
            return Ok(None);
        }
        let tree = if let IgnitionType::Record(fields) = field.kind {
            self.decode_record(given, fields)?
        } else {
            // A value of the wrong type is an error even if a later one replaces it.
            for value in given {
                decode_scalar(value, field.kind)?;
            }
            decode_scalar(last_value.unwrap_or(&&JsonTree::default()), field.kind)?
        };
        let is_empty_plain_value = presence == FieldPresence::Plain && tree.is_zero();
        let is_written_anyway = tree.is_map() && self.write_empty_records;
        Ok((!is_empty_plain_value || is_written_anyway).then_some(tree))
    }

    fn decode_list(self, list: &JsonTree, kind: IgnitionType) -> Result<JsonTree, FieldFault> {
        if !list.is_list() {
            return Err(wrong_type_fault(list, "a list"));
        }
        let items = list.items().iter().enumerate().map(|(index, item)| {
            let decoded = if let IgnitionType::Record(fields) = kind {
                self.decode_record(&[item], fields)
            } else {
                decode_scalar(item, kind)
            };
            decoded.map_err(|fault| fault.below_field(&list_entry_label(item, index)))
        });
        Ok(JsonTree::list(items.collect::<Result<Vec<_>, _>>()?).on_line(list.line))
    }
}

/// Returns the label by which a route names a list entry: `[/etc/motd]`, `[crio.service]` or `[3]`.
pub fn list_entry_label(item: &JsonTree, index: usize) -> String {
    let name = ["path", "name", "device"].into_iter().find_map(|key| item.get(key).non_empty());
    format!("[{}]", name.map_or_else(|| index.to_string(), |name| truncate_with_ellipsis(name, 120)))
}

/// Checks that `tree` is a scalar of the type `kind`, and returns it. Null gives the type's empty value.
pub fn decode_scalar(tree: &JsonTree, kind: IgnitionType) -> Result<JsonTree, FieldFault> {
    match (kind, &tree.value) {
        (IgnitionType::Text, TreeValue::Str(_))
        | (IgnitionType::Integer, TreeValue::Int(_))
        | (IgnitionType::Boolean, TreeValue::Bool(_)) => Ok(tree.clone()),
        (IgnitionType::Text, TreeValue::Null) => Ok(JsonTree::from("").on_line(tree.line)),
        (IgnitionType::Integer, TreeValue::Null) => Ok(JsonTree::from(0).on_line(tree.line)),
        (IgnitionType::Boolean, TreeValue::Null) => Ok(JsonTree::from(false).on_line(tree.line)),
        (IgnitionType::Text, _) => Err(wrong_type_fault(tree, "a string")),
        (IgnitionType::Integer, _) => Err(wrong_type_fault(tree, "an integer")),
        (IgnitionType::Boolean, _) => Err(wrong_type_fault(tree, "true or false")),
        (IgnitionType::Record(_), _) => Err(wrong_type_fault(tree, "a map")),
    }
}

/// Returns the fault for a value that is not of the `expected` type. The caller adds the field's route.
pub fn wrong_type_fault(tree: &JsonTree, expected: &str) -> FieldFault {
    FieldFault::new(RefusalKind::FieldType, "", tree.line, format!("must be {expected}, not {}", tree.type_name()))
}
