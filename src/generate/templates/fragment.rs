//! From a template's text to a file or unit of an Ignition config.

use std::collections::HashMap;

use super::failure::Failure;
use crate::content::yaml;
use crate::model::data_url;
use crate::model::ignition::{FILES, SpecVersion, UNITS};
use crate::model::release::Release;
use crate::model::tree::{Tree, Value};
use crate::render::decode::Decoder;
use crate::render::merge::merge;

/// The folders of a layer that give entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Files,
    Units,
}

impl Part {
    pub fn folder(self) -> &'static str {
        if self == Self::Files { "files" } else { "units" }
    }

    pub fn route(self) -> &'static str {
        if self == Self::Files { FILES } else { UNITS }
    }

    /// The path or the name.
    pub fn key(self, entry: &Tree) -> &str {
        entry.get(if self == Self::Files { "path" } else { "name" }).text()
    }

    fn config_of(self, entry: Tree) -> Tree {
        let mut config = Tree::empty_map();
        config.set_at(self.route(), Tree::list([entry]));
        config
    }

    fn entry_in(self, config: &Tree) -> Tree {
        config.at(self.route()).items().first().cloned().unwrap_or_default()
    }

    /// Values are pasted into the text before it is parsed, so the data can be at fault for bad YAML.
    pub fn entry(self, text: &str) -> Result<Tree, Failure> {
        let documents = yaml::parse(text).map_err(|error| match error.limit {
            Some(limit) => limit.into(),
            None => Failure::refused(format!("in the text that the template gives, {error}")),
        })?;
        let mut entry = documents.into_iter().next().unwrap_or_else(Tree::empty_map);
        if self == Self::Files && entry.is_map() {
            entry.set("overwrite", true);
            if let Some(contents) = member(&mut entry, "contents") {
                encode_inline(contents)?;
            }
        }
        // Fragments are read as Ignition 3.0, whatever the release writes.
        let config = Decoder::new(SpecVersion::V3_0).decode(&self.config_of(entry));
        let config = config.map_err(|fault| {
            Failure::refused(format!("in the text that the template gives, {} {}", fault.field, fault.rule))
        })?;
        Ok(without_lines(self.entry_in(&config)))
    }

    /// Entries with the same path or name merge, and stand where the first of them stood.
    pub fn fold(self, entries: &[&Tree], release: Release) -> Tree {
        let (mut folded, mut places) = (Vec::<Tree>::new(), HashMap::new());
        for &entry in entries {
            let place = *places.entry(self.key(entry)).or_insert(folded.len());
            match folded.get_mut(place) {
                None => folded.push(entry.clone()),
                Some(earlier) => {
                    let pair = [self.config_of(earlier.clone()), self.config_of(entry.clone())];
                    *earlier = self.entry_in(&merge(pair.iter().map(Some), release));
                }
            }
        }
        Tree::list(folded)
    }
}

/// The `source` of a file whose template is nothing but `text` in a `|` block.
pub fn block_source(text: &str) -> Option<Tree> {
    let entry = Part::Files.entry(&format!("contents:\n  inline: |\n    {}\n", text.replace('\n', "\n    "))).ok()?;
    Some(entry.at("contents.source").clone())
}

/// Keys match in any case.
fn member<'a>(map: &'a mut Tree, name: &str) -> Option<&'a mut Tree> {
    map.entries_mut()?.iter_mut().rfind(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, tree)| tree)
}

fn encode_inline(contents: &mut Tree) -> Result<(), Failure> {
    let Some(inline) = member(contents, "inline") else { return Ok(()) };
    let text = match &inline.value {
        Value::Null => return Ok(()),
        Value::Str(text) => text.to_string(),
        Value::Int(_) | Value::Bool(_) => inline.to_json(),
        _ => return Err(Failure::refused("in the text that the template gives, contents.inline is no string")),
    };
    contents.set("source", format!("data:,{}", data_url::percent_encode(text.as_bytes())));
    Ok(())
}

/// The lines are those of a text that no file holds.
fn without_lines(mut tree: Tree) -> Tree {
    tree.items_mut().into_iter().flatten().for_each(|item| *item = without_lines(std::mem::take(item)));
    tree.entries_mut().into_iter().flatten().for_each(|(_, item)| *item = without_lines(std::mem::take(item)));
    tree.on_line(0)
}
