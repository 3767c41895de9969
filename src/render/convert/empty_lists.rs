//! This file puts empty lists back into a converted config.
//!
//! Go drops an empty list when it writes a config, but tells it from an absent one as long as it holds the config in
//! memory. The daemon compares configs in memory, so the difference matters there.

use crate::model::ignition::SpecVersion;
use crate::model::tree::JsonTree;
use crate::render::schema::{self, FieldPresence, IgnitionField, IgnitionType};

/// Puts the empty lists of `raw`, a config of spec 3, back into what it was converted to.
pub fn restore_empty_lists(converted: &mut JsonTree, raw: &JsonTree, version: SpecVersion) {
    restore_in_record(converted, raw, schema::root_fields(version), version);
}

/// Restores the empty lists in one struct, whose schema is `fields`, and in all that is nested in it.
fn restore_in_record(converted: &mut JsonTree, raw: &JsonTree, fields: &[IgnitionField], version: SpecVersion) {
    for (key, given) in raw.entries().iter().filter(|(_, given)| has_empty_list(given)) {
        let known = fields.iter().find(|field| field.since <= version && field.name.eq_ignore_ascii_case(key));
        let Some(field) = known else { continue };
        match (field.presence(version), field.kind) {
            (FieldPresence::List(_), _) if given.is_zero() => converted.set(field.name, given.clone()),
            (FieldPresence::List(_), IgnitionType::Record(inner)) => {
                for (item, raw_item) in converted.items_at_mut(field.name).zip(given.items()) {
                    restore_in_record(item, raw_item, inner, version);
                }
            }
            (_, IgnitionType::Record(inner)) => {
                let mut record = converted.get(field.name).clone();
                restore_in_record(&mut record, given, inner, version);
                if !record.is_null() {
                    converted.set(field.name, record);
                }
            }
            _ => {}
        }
    }
}

fn has_empty_list(tree: &JsonTree) -> bool {
    tree.search(&mut |tree| (tree.is_list() && tree.is_zero()).then_some(())).is_some()
}
