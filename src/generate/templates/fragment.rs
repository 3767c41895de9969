//! Turns the text that a template gives into a file or a unit of an Ignition config, as the operator's
//! `TranspileCoreOSConfigToIgn` does. That text is a YAML fragment which describes one entry.

use std::collections::HashMap;

use super::failure::TemplateError;
use crate::content::yaml;
use crate::model::data_url;
use crate::model::ignition::{FILES, SpecVersion, UNITS};
use crate::model::release::Release;
use crate::model::tree::{JsonTree, TreeValue};
use crate::render::decode::IgnitionDecoder;
use crate::render::merge::merge;

/// Whether a template describes a file or a unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FragmentKind {
    Files,
    Units,
}

impl FragmentKind {
    /// Returns the name of the folder that holds such templates in each layer.
    pub fn folder(self) -> &'static str {
        if self == Self::Files { "files" } else { "units" }
    }

    /// Returns the route of the list of such entries in an Ignition config.
    pub fn route(self) -> &'static str {
        if self == Self::Files { FILES } else { UNITS }
    }

    /// Returns what identifies an entry: a file's path, or a unit's name.
    pub fn entry_key(self, entry: &JsonTree) -> &str {
        entry.get(if self == Self::Files { "path" } else { "name" }).text()
    }

    fn wrap_in_config(self, entry: JsonTree) -> JsonTree {
        let mut config = JsonTree::empty_map();
        config.set_at(self.route(), JsonTree::list([entry]));
        config
    }

    fn unwrap_from_config(self, config: &JsonTree) -> JsonTree {
        config.at(self.route()).items().first().cloned().unwrap_or_default()
    }

    /// Parses a template's output into an Ignition entry. Values are pasted into the text before it is parsed, so bad
    /// YAML is blamed on the data.
    pub fn parse_entry(self, text: &str) -> Result<JsonTree, TemplateError> {
        let documents = yaml::parse(text).map_err(|error| match error.limit {
            Some(limit) => limit.into(),
            None => TemplateError::invalid_data(format!("in the text that the template gives, {error}")),
        })?;
        let mut entry = documents.into_iter().next().unwrap_or_else(JsonTree::empty_map);
        if self == Self::Files && entry.is_map() {
            entry.set("overwrite", true);
            if let Some(contents) = find_ignoring_case(&mut entry, "contents") {
                encode_inline(contents)?;
            }
        }
        // Fragments are read as Ignition 3.0, whatever the release writes.
        let config = IgnitionDecoder::new(SpecVersion::V3_0).decode(&self.wrap_in_config(entry));
        let config = config.map_err(|fault| {
            TemplateError::invalid_data(format!("in the text that the template gives, {} {}", fault.field, fault.rule))
        })?;
        Ok(without_lines(self.unwrap_from_config(&config)))
    }

    /// Returns `entries` as a list in which those with the same path or name are merged, at the place of the first.
    pub fn merge_duplicates(self, entries: &[&JsonTree], release: Release) -> JsonTree {
        let mut merged: Vec<JsonTree> = Vec::new();
        let mut places = HashMap::new();
        for &entry in entries {
            let place = *places.entry(self.entry_key(entry)).or_insert(merged.len());
            match merged.get_mut(place) {
                None => merged.push(entry.clone()),
                Some(earlier) => {
                    let pair = [self.wrap_in_config(earlier.clone()), self.wrap_in_config(entry.clone())];
                    *earlier = self.unwrap_from_config(&merge(pair.iter().map(Some), release));
                }
            }
        }
        JsonTree::list(merged)
    }
}

/// Returns the `contents.source` of a file whose template is nothing but `text` in a YAML `|` block.
pub fn source_of_block_text(text: &str) -> Option<JsonTree> {
    let entry = FragmentKind::Files
        .parse_entry(&format!("contents:\n  inline: |\n    {}\n", text.replace('\n', "\n    ")))
        .ok()?;
    Some(entry.at("contents.source").clone())
}

/// Finds a key in any case, as Go's decoder does. Of two spellings the later wins.
fn find_ignoring_case<'a>(map: &'a mut JsonTree, name: &str) -> Option<&'a mut JsonTree> {
    map.entries_mut()?.iter_mut().rfind(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, tree)| tree)
}

/// Sets a file's `contents.source` to the `data:` URL of its `contents.inline`.
fn encode_inline(contents: &mut JsonTree) -> Result<(), TemplateError> {
    let Some(inline) = find_ignoring_case(contents, "inline") else { return Ok(()) };
    let text = match &inline.value {
        TreeValue::Null => return Ok(()),
        TreeValue::Str(text) => text.to_string(),
        TreeValue::Int(_) | TreeValue::Bool(_) => inline.to_json(),
        _ => {
            return Err(TemplateError::invalid_data(
                "in the text that the template gives, contents.inline is no string",
            ));
        }
    };
    contents.set("source", format!("data:,{}", data_url::percent_encode(text.as_bytes())));
    Ok(())
}

/// Clears all line numbers, since they refer to a template's output, which no file holds.
fn without_lines(mut tree: JsonTree) -> JsonTree {
    for item in tree.items_mut().into_iter().flatten() {
        *item = without_lines(std::mem::take(item));
    }
    for (_, value) in tree.entries_mut().into_iter().flatten() {
        *value = without_lines(std::mem::take(value));
    }
    tree.on_line(0)
}
