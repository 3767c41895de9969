//! A copy of a render while edits are applied to it.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use super::text::{Original, Text};
use crate::model::ignition::{IgnitionConfig, IgnitionFile, IgnitionUnit};
use crate::model::tree::JsonTree;
use crate::model::words::distinct;

const FILES: &str = "config.storage.files";
const UNITS: &str = "config.systemd.units";

/// A place in a render that holds text. Where spec 2 repeats it, the last entry is meant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    File(String),
    Unit(String),
    Dropin { unit: String, name: String },
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(name) | Self::Unit(name) => f.write_str(name),
            Self::Dropin { unit, name } => write!(f, "{unit}.d/{name}"),
        }
    }
}

/// Indexes into the list of files or units, and into a unit's drop-ins.
type Position = (usize, Option<usize>);

impl Slot {
    pub fn file(path: &str) -> Self {
        Self::File(path.to_owned())
    }

    /// Its position and the node that holds its text. Compressed files have none: no two gzips agree byte for byte.
    fn locate<'a>(&self, spec: &'a JsonTree) -> Option<(Position, &'a JsonTree)> {
        let mut units = spec.at(UNITS).items().iter().enumerate().rev();
        let has_text = |entry: &JsonTree, name: &str| {
            IgnitionUnit(entry).name() == name && IgnitionUnit(entry).contents().is_some()
        };
        match self {
            Self::File(path) => {
                let (index, entry) =
                    spec.at(FILES).items().iter().enumerate().rfind(|(_, entry)| IgnitionFile(entry).path() == path)?;
                IgnitionFile(entry)
                    .contents()
                    .compression()
                    .is_none()
                    .then(|| ((index, None), entry.at("contents.source")))
            }
            Self::Unit(name) => {
                units.find(|(_, unit)| has_text(unit, name)).map(|(index, unit)| ((index, None), unit.get("contents")))
            }
            Self::Dropin { unit, name } => {
                units.filter(|(_, entry)| IgnitionUnit(entry).name() == unit).find_map(|(index, entry)| {
                    let dropins = entry.get("dropins").items();
                    let inner = dropins.iter().rposition(|dropin| has_text(dropin, name))?;
                    Some(((index, Some(inner)), dropins[inner].get("contents")))
                })
            }
        }
    }

    fn decode(&self, tree: &JsonTree) -> Option<Arc<Original>> {
        if matches!(self, Self::File(_)) { Original::of_url(tree) } else { tree.as_str().map(Original::plain) }
            .map(Arc::new)
    }
}

/// Every text of a render, decoded once.
pub struct Texts {
    pub all: Vec<(Slot, Arc<Original>)>,
    by_address: HashMap<usize, Arc<Original>>,
    /// Keeps the addresses from being given to other strings.
    _spec: JsonTree,
}

impl Texts {
    pub fn of(spec: &JsonTree) -> Self {
        let config = IgnitionConfig::from_spec(spec);
        let units = config.units().flat_map(|unit| {
            let dropins =
                unit.dropins().map(move |dropin| Slot::Dropin { unit: unit.name().into(), name: dropin.name().into() });
            std::iter::once(Slot::Unit(unit.name().into())).chain(dropins)
        });
        let mut texts = Self { all: Vec::new(), by_address: HashMap::new(), _spec: spec.clone() };
        for slot in distinct(config.files().map(|file| Slot::file(file.path())).chain(units)) {
            let Some((address, original)) =
                slot.locate(spec).and_then(|(_, tree)| tree.address().zip(slot.decode(tree)))
            else {
                continue;
            };
            texts.by_address.insert(address, original.clone());
            texts.all.push((slot, original));
        }
        texts
    }

    pub fn file(&self, path: &str) -> Option<&Arc<Original>> {
        self.all.iter().find(|(slot, _)| matches!(slot, Slot::File(own) if own == path)).map(|(_, original)| original)
    }
}

pub struct Draft<'a> {
    pub spec: JsonTree,
    texts: &'a Texts,
    open: Vec<(Slot, Text)>,
}

impl<'a> Draft<'a> {
    pub fn new(spec: JsonTree, texts: &'a Texts) -> Self {
        Self { spec, texts, open: Vec::new() }
    }

    pub fn text(&mut self, slot: &Slot) -> Option<&mut Text> {
        let index = self.open.iter().position(|(open, _)| open == slot).or_else(|| {
            let (_, tree) = slot.locate(&self.spec)?;
            let original = self.texts.by_address.get(&tree.address()?).cloned().or_else(|| slot.decode(tree))?;
            self.open.push((slot.clone(), Text::new(original)));
            Some(self.open.len() - 1)
        })?;
        Some(&mut self.open[index].1)
    }

    /// `None` if an edit removed an entry whose text another had changed.
    pub fn finish(mut self) -> Option<JsonTree> {
        let is_v2 = IgnitionConfig::from_spec(&self.spec).version().is_none_or(|version| version.is_v2());
        for (slot, text) in &self.open {
            let ((index, dropin), _) = slot.locate(&self.spec)?;
            if matches!(slot, Slot::File(_)) {
                self.spec.at_mut(FILES)?.items_mut()?[index].set_at("contents.source", text.stored());
                continue;
            }
            let mut entry = &mut self.spec.at_mut(UNITS)?.items_mut()?[index];
            if let Some(dropin) = dropin {
                entry = &mut entry.find_mut("dropins")?.items_mut()?[dropin];
            }
            // Spec 2 does not write empty contents.
            if is_v2 && text.len() == 0 { drop(entry.remove("contents")) } else { entry.set("contents", text.stored()) }
        }
        Some(self.spec)
    }
}
