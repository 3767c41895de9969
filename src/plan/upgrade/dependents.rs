//! This file finds the site's units that need a stock unit or program which the new release drops.

use super::pool::PoolSide;
use crate::cluster::overrides::{EntryTarget, SourceEntry, is_operators_own};
use crate::content::secrets::InputText;
use crate::content::settings::FileSettings;
use crate::content::unit;
use crate::model::ignition::IgnitionConfig;

/// The keys with which a unit does not start unless the units that they name exist.
const REQUIRING_KEYS: [&str; 3] = ["Requires", "Requisite", "BindsTo"];
/// The other keys that name units.
const RELATING_KEYS: [&str; 7] = ["Wants", "After", "Before", "PartOf", "Upholds", "WantedBy", "RequiredBy"];
const EXECUTABLE_BITS: i64 = 0o111;

/// A site's unit or drop-in that names something which the upgrade takes off the nodes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DroppedDependency {
    /// The name of the site's config.
    pub source: String,
    pub dependent: EntryTarget,
    pub dropped: EntryTarget,
    pub link: DependencyLink,
}

/// How a site's config depends on a dropped entry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DependencyLink {
    /// These keys name it, and the unit fails without it.
    Needs(Vec<InputText>),
    /// These keys name it, and systemd passes over them if it is missing.
    Mentions(Vec<InputText>),
    /// The config enables the unit, and has no text for it.
    Enables,
}

pub(super) fn find_dependents(before: &PoolSide<'_>, after: &PoolSide<'_>) -> Vec<DroppedDependency> {
    let remaining = after.entries.on_node();
    let dropped: Vec<(&EntryTarget, &SourceEntry)> =
        before.entries.stock.iter().filter(|(target, _)| !remaining.contains_key(target)).collect();
    if dropped.is_empty() {
        return Vec::new();
    }
    let mut found = Vec::new();
    for (dependent, entry) in remaining.iter().filter(|(_, entry)| !is_operators_own(&entry.source)) {
        let settings = list_unit_settings(dependent, entry);
        for (target, stock) in &dropped {
            if let Some(link) = find_link(&settings, target, stock) {
                let source = entry.source.name().to_owned();
                found.push(DroppedDependency {
                    source,
                    dependent: (*dependent).clone(),
                    dropped: (*target).clone(),
                    link,
                });
            }
        }
    }
    for source in after.prediction.inputs.sources.iter().filter(|source| !is_operators_own(&source.object)) {
        let units = source.converted.config.iter().flat_map(|config| IgnitionConfig(config).units());
        for unit in units.filter(|unit| unit.0.get("enabled").is_true()) {
            let unit = EntryTarget::Unit(unit.name().to_owned());
            if dropped.iter().any(|(target, _)| **target == unit) {
                let source = source.object.name().to_owned();
                let link = DependencyLink::Enables;
                found.push(DroppedDependency { source, dependent: unit.clone(), dropped: unit, link });
            }
        }
    }
    found
}

/// Returns each key of a unit or a drop-in, without its section, with each of its values.
fn list_unit_settings(target: &EntryTarget, entry: &SourceEntry) -> Vec<(InputText, InputText)> {
    if !matches!(target, EntryTarget::Unit(_) | EntryTarget::DropIn { .. }) {
        return Vec::new();
    }
    let settings = entry.text().unwrap_or_default().parse_with(unit::parse).unwrap_or_default();
    let mut list = Vec::new();
    for key in settings.borrowed().flat_map(FileSettings::keys) {
        let bare_key = key.map(|key| key.rsplit(' ').next().unwrap_or(key));
        let values = settings.borrowed().zip(key).flat_map(|(settings, key)| settings.values(key).to_vec());
        list.extend(values.map(|value| (bare_key.to_text(), value)));
    }
    list
}

/// Returns how a unit with these `settings` depends on the `dropped` target, whose entry was `stock`.
fn find_link(
    settings: &[(InputText, InputText)],
    dropped: &EntryTarget,
    stock: &SourceEntry,
) -> Option<DependencyLink> {
    let name = dropped.to_string();
    let mut keys: Vec<InputText> = Vec::new();
    let mut is_needed = false;
    for (key, value) in settings {
        let mut words =
            value.borrowed().flat_map(|value| value.split(|c: char| c.is_whitespace() || "\"';".contains(c)));
        if !words.any(|word| word.map(|word| word.trim_start_matches(['-', '+', '!', '@', ':'])) == name.as_str()) {
            continue;
        }
        let is_required = match dropped {
            EntryTarget::Unit(_) if key.is_among(REQUIRING_KEYS) => true,
            EntryTarget::Unit(_) if key.is_among(RELATING_KEYS) => false,
            // A file that is only an argument may be one that leaves the render and stays on the node, as some CAs do.
            EntryTarget::File(_) if key.starts_with("Exec") && stock.mode() & EXECUTABLE_BITS != 0 => {
                !value.starts_with("-")
            }
            EntryTarget::File(_) if *key == "EnvironmentFile" => !value.starts_with("-"),
            _ => continue,
        };
        is_needed |= is_required;
        if !keys.contains(key) {
            keys.push(key.clone());
        }
    }
    if keys.is_empty() {
        return None;
    }
    Some(if is_needed { DependencyLink::Needs(keys) } else { DependencyLink::Mentions(keys) })
}
