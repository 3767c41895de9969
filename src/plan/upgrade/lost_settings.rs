//! This file finds what a site's configs set today, and no longer set after an upgrade.
//!
//! A whole file is lost if another config comes to win it. A single setting is lost if its program reads a folder of
//! drop-ins in order, and a later one comes to set it too.

use std::collections::BTreeMap;

use super::overrides::is_same_entry;
use super::pool::PoolSide;
use crate::cluster::overrides::{EntryTarget, SourceEntry, is_operators_own};
use crate::content::secrets::{InputText, InputValue, ParsedInput};
use crate::content::settings::FileSettings;
use crate::content::{toml, unit};
use crate::model::paths;

const CRIO_CONF: &str = "/etc/crio/crio.conf";

/// Something of the site's that counts before the upgrade, and not after it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LostSetting {
    /// The name of the site's config.
    pub source: String,
    pub target: EntryTarget,
    pub loss: SettingLoss,
}

/// How a site's setting is lost.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SettingLoss {
    /// The operator deletes the site's config, which has a name that it takes for one of its own.
    ConfigDeleted,
    /// The config of this name comes to win the whole entry.
    EntryBeaten { winner: String },
    /// The config `winner` comes to set `key` in a drop-in that is read later.
    KeyBeaten { key: InputText, winner: String, drop_in: EntryTarget },
}

/// The entries that a node gets, by their targets.
type NodeEntries<'a> = BTreeMap<&'a EntryTarget, &'a SourceEntry>;

/// The value that counts for one key, and the entry that it comes from.
struct EffectiveSetting<'a> {
    values: InputValue<Vec<String>>,
    target: &'a EntryTarget,
    entry: &'a SourceEntry,
}

pub(super) fn find_lost_settings(before: &PoolSide<'_>, after: &PoolSide<'_>) -> Vec<LostSetting> {
    let old_entries = before.entries.on_node();
    let new_entries = after.entries.on_node();
    let mut lost = Vec::new();
    for (target, old) in old_entries.iter().filter(|(_, old)| !is_operators_own(&old.source)) {
        let source = old.source.name();
        let is_refused = after.prediction.refusals.iter().any(|refusal| refusal.object.name() == source);
        let is_deleted = !after.prediction.inputs.selected.iter().any(|config| config.name() == source);
        let loss = match new_entries.get(target) {
            _ if is_refused => continue,
            Some(new) if new.source.name() == source || is_same_entry(old, new) => continue,
            Some(new) if !is_deleted => SettingLoss::EntryBeaten { winner: new.source.name().to_owned() },
            _ => SettingLoss::ConfigDeleted,
        };
        lost.push(LostSetting { source: source.to_owned(), target: (*target).clone(), loss });
    }

    let new_settings = effective_settings(&new_entries);
    for (reader_and_key, old) in effective_settings(&old_entries) {
        let Some(new) = new_settings.get(&reader_and_key) else { continue };
        let goes_to_operator = !is_operators_own(&old.entry.source) && is_operators_own(&new.entry.source);
        if goes_to_operator && new.target != old.target && new.values != old.values {
            let winner = new.entry.source.name().to_owned();
            let loss = SettingLoss::KeyBeaten { key: reader_and_key.1, winner, drop_in: new.target.clone() };
            lost.push(LostSetting { source: old.entry.source.name().to_owned(), target: old.target.clone(), loss });
        }
    }
    lost
}

/// Returns the setting that counts for each key of CRI-O and of each unit, by the name of its reader and the key.
///
/// Targets sort as both programs read them: the main file first, and then the drop-ins by name.
fn effective_settings<'a>(entries: &NodeEntries<'a>) -> BTreeMap<(&'a str, InputText), EffectiveSetting<'a>> {
    let mut effective = BTreeMap::new();
    for (&target, &entry) in entries {
        let Some((reader, settings)) = read_settings(target, entry) else { continue };
        for key in settings.borrowed().flat_map(FileSettings::keys) {
            let values = settings.borrowed().zip(key).map(|(settings, key)| settings.values(key).to_vec());
            let place = (reader, key.to_text());
            // Most keys of a unit add up, and only an empty value is sure to undo the earlier ones.
            let replaces = reader == CRIO_CONF || values.evaluate(|values| values.iter().any(String::is_empty));
            if replaces || !effective.contains_key(&place) {
                effective.insert(place, EffectiveSetting { values, target, entry });
            }
        }
    }
    effective
}

/// Returns the name of what reads `entry`, and its settings, if it is a unit, a drop-in or a file of CRI-O's.
fn read_settings<'a>(target: &'a EntryTarget, entry: &SourceEntry) -> Option<(&'a str, ParsedInput<FileSettings>)> {
    match target {
        EntryTarget::File(path) if path == CRIO_CONF || paths::is_below(path, paths::CRIO_DROP_INS) => {
            let parse = |text: &str| toml::parse(text).map(|tree| FileSettings::from_tree(&tree));
            Some((CRIO_CONF, entry.text()?.parse_with(parse).ok()?))
        }
        EntryTarget::Unit(name) | EntryTarget::DropIn { unit: name, .. } => {
            Some((name, entry.text()?.parse_with(unit::parse).ok()?))
        }
        EntryTarget::File(_) | EntryTarget::OsImage => None,
    }
}
