//! This file makes the next `50-performance-<name>` from the one that a cluster has.
//!
//! The old config supplies the operator's text, and only the values in it are replaced. An entry whose text is neither
//! there nor among the release's assets gets a stand-in, which lists the values that the real entry would get.

use super::entries::{self, ConfigEntry, ConfigValues, HUGE_PAGES_UNIT_PREFIX, RuntimeValues};
use super::partitioning;
use crate::content::{redaction, resource};
use crate::model::ignition::{FILES, IgnitionFile, UNITS};
use crate::model::object::KubeObject;
use crate::model::tree::JsonTree;
use crate::payload::ReleasePayload;

const STAND_IN_HEADING: &str = "# The tuning operator's text is not at hand. It gets these values.\n";
const SHARED_CPUS_ANNOTATION: &str = ", \"cpu-shared.crio.io\"";
const EXEC_CPU_AFFINITY: &str = "exec_cpu_affinity = \"first\"";

/// Where to look for the text of an entry that the old config lacks.
#[derive(Clone, Copy)]
pub struct TextSources<'a> {
    pub objects: &'a [KubeObject],
    pub payload: &'a ReleasePayload,
}

/// The spec of a profile's MachineConfig.
pub struct RewrittenConfig {
    pub spec: JsonTree,
    /// The paths and units that got a stand-in. The spec is the operator's only if there are none.
    pub stand_ins: Vec<String>,
}

/// Returns the spec that has the `new` values. `old` are the values that `spec` was made from, if they are known. The
/// entries on which the two agree are left alone, since the cluster's build may write them otherwise than we expect.
pub fn rewrite_config(
    spec: &JsonTree,
    old: Option<&ConfigValues>,
    new: &ConfigValues,
    sources: TextSources<'_>,
) -> RewrittenConfig {
    let mut config = RewrittenConfig { spec: spec.clone(), stand_ins: Vec::new() };
    if old.is_none_or(|old| old.kernel_type != new.kernel_type) {
        config.spec.set("kernelType", new.kernel_type);
    }
    for list in [FILES, UNITS] {
        let existing = spec.get("config").at(list).items();
        let is_dropped = |name: &str| {
            let was_wanted = old.map_or(entries::is_optional(name), |old| old.find(name).is_some());
            was_wanted && new.find(name).is_none()
        };
        let mut items: Vec<JsonTree> = existing.iter().filter(|item| !is_dropped(item_name(item))).cloned().collect();
        for entry in new.entries.iter().filter(|entry| entry.is_unit() == (list == UNITS)) {
            let old_entry = old.and_then(|old| old.find(&entry.name()));
            if old_entry == Some(entry) {
                continue;
            }
            let text = find_text(entry, old_entry, existing, sources).unwrap_or_else(|| {
                config.stand_ins.push(entry.name());
                stand_in_text(entry)
            });
            put_entry(&mut items, entry, &text);
        }
        order_leading_units(&mut items, new);
        if items != existing {
            config.spec.set_at(&format!("config.{list}"), JsonTree::list(items));
        }
    }
    config
}

fn item_name(item: &JsonTree) -> &str {
    item.get("path").as_str().unwrap_or(item.get("name").text())
}

/// Returns the operator's own text of a file or a unit, which a stand-in or a redacted entry does not have.
fn item_text(item: &JsonTree) -> Option<String> {
    let text = match item.get("contents").as_str() {
        Some(unit_text) => unit_text.to_owned(),
        None => resource::decode_file_text(IgnitionFile(item))?,
    };
    let is_real = !text.is_empty() && !text.starts_with(STAND_IN_HEADING) && redaction::detect_in_text(&text).is_none();
    is_real.then_some(text)
}

/// Returns the text of `entry`, from its old text, from the partitioning config or from the release's asset.
fn find_text(
    entry: &ConfigEntry,
    old_entry: Option<&ConfigEntry>,
    existing: &[JsonTree],
    sources: TextSources<'_>,
) -> Option<String> {
    let name = entry.name();
    // The units for huge pages differ only in their numbers, so any of them will do.
    let is_model = |item: &&JsonTree| match entry {
        ConfigEntry::HugePagesUnit { .. } => item_name(item).starts_with(HUGE_PAGES_UNIT_PREFIX),
        _ => item_name(item) == name,
    };
    let old_text = existing
        .iter()
        .filter(is_model)
        .find_map(item_text)
        .or_else(|| item_text(partitioning::find_default_file(sources.objects, entry)?));
    let rewritten = old_text.and_then(|text| replace_values(&text, entry, old_entry));
    rewritten.or_else(|| entry.text_from_asset(sources.payload))
}

fn stand_in_text(entry: &ConfigEntry) -> String {
    let mut text = STAND_IN_HEADING.to_owned();
    if entry.is_unit() {
        text += "[Unit]\nDescription=Stand-in\n\n[Service]\n";
    }
    for (name, value) in entry.values() {
        text +=
            &if entry.is_unit() { format!("Environment={name}={value}\n") } else { format!("{name} = {value:?}\n") };
    }
    text
}

/// Gives `entry` this text, in the place that it has or else where the operator would write it.
fn put_entry(items: &mut Vec<JsonTree>, entry: &ConfigEntry, text: &str) {
    let name = entry.name();
    match items.iter_mut().find(|item| item_name(item) == name) {
        Some(unit) if entry.is_unit() => unit.set("contents", text),
        Some(file) => file.set_at("contents.source", entries::data_url(text)),
        None => {
            let place = items.iter().position(|item| entry.successors().contains(&item_name(item)));
            items.insert(place.unwrap_or(items.len()), entry.with_text(text));
        }
    }
}

/// Puts the unit for packet steering and those for huge pages into the profile's order, within the places they hold.
fn order_leading_units(items: &mut [JsonTree], values: &ConfigValues) {
    let is_leading = |entry: &ConfigEntry| matches!(entry, ConfigEntry::RpsUnit | ConfigEntry::HugePagesUnit { .. });
    let names: Vec<String> = values.entries.iter().filter(|entry| is_leading(entry)).map(ConfigEntry::name).collect();
    let rank = |item: &JsonTree| names.iter().position(|name| name == item_name(item));
    let mut sorted: Vec<JsonTree> = items.iter().filter(|item| rank(item).is_some()).cloned().collect();
    sorted.sort_by_key(rank);
    for (place, unit) in items.iter_mut().filter(|item| rank(item).is_some()).zip(sorted) {
        *place = unit;
    }
}

/// Returns `text` with the values of `entry`, or `None` if the text lacks the place for one of them.
fn replace_values(text: &str, entry: &ConfigEntry, old_entry: Option<&ConfigEntry>) -> Option<String> {
    match entry {
        ConfigEntry::RpsScript | ConfigEntry::RpsRules | ConfigEntry::RpsUnit | ConfigEntry::MixedCpus => {
            Some(text.to_owned())
        }
        ConfigEntry::Runtimes(new) => {
            let old = if let Some(ConfigEntry::Runtimes(old)) = old_entry { Some(old) } else { None };
            replace_runtime_values(text, new, old)
        }
        ConfigEntry::RpsMask(mask) => replace_between(text, "rps_default_mask = ", "\n", mask),
        ConfigEntry::CrioPinning(cpus) => replace_between(text, "\"cpuset\" = \"", "\"", cpus),
        ConfigEntry::KubeletPinning(cpus) => replace_between(text, "\"cpuset\": \"", "\"", cpus),
        ConfigEntry::HugePagesUnit { kilobytes, node, count } => {
            let text = replace_between(text, "Hugepages-", "kB", &kilobytes.to_string())?;
            let text = replace_between(&text, " node ", "\n", &node.to_string())?;
            let text = replace_between(&text, "HUGEPAGES_COUNT=", "\n", &count.to_string())?;
            let text = replace_between(&text, "HUGEPAGES_SIZE=", "\n", &kilobytes.to_string())?;
            replace_between(&text, "NUMA_NODE=", "\n", &node.to_string())
        }
        ConfigEntry::OfflineUnit(cpus) => {
            replace_between(&replace_between(text, "offline: ", "\n", cpus)?, "OFFLINE_CPUS=", "\n", cpus)
        }
    }
}

fn replace_runtime_values(text: &str, new: &RuntimeValues, old: Option<&RuntimeValues>) -> Option<String> {
    let mut text = replace_between(text, "infra_ctr_cpuset = \"", "\"", &new.reserved_cpus)?;
    if new.shared_cpus.is_some() || text.contains("shared_cpuset") {
        let line = new.shared_cpus.as_ref().map(|cpus| format!("shared_cpuset = \"{cpus}\"")).unwrap_or_default();
        text = replace_optional_line(&text, "infra_ctr_cpuset", "shared_cpuset", &line)?;
        text = text.replace(SHARED_CPUS_ANNOTATION, "");
        if new.shared_cpus.is_some() {
            let list_start = text.rfind("allowed_annotations = [")?;
            text.insert_str(list_start + text[list_start..].find(']')?, SHARED_CPUS_ANNOTATION);
        }
    }
    // Early builds of a release lack this setting, so its absence alone does not show that the profile turned it off.
    let was_exec_affinity_off = old.is_some_and(|old| !old.has_exec_cpu_affinity);
    if !new.has_exec_cpu_affinity {
        text = text.replace(EXEC_CPU_AFFINITY, "");
    } else if was_exec_affinity_off {
        text = replace_optional_line(&text, "inherit_default_runtime", "exec_cpu_affinity", EXEC_CPU_AFFINITY)?;
    }
    if old.map_or(new.uses_crun, |old| old.uses_crun != new.uses_crun) {
        let (path, root) = if new.uses_crun { ("/usr/bin/crun", "/run/crun") } else { ("/bin/runc", "/run/runc") };
        let section = text.split_off(text.find("runtimes.high-performance]")?);
        let section = replace_between(&section, "runtime_path = \"", "\"", path)?;
        text += &replace_between(&section, "runtime_root = \"", "\"", root)?;
    }
    Some(text)
}

/// Replaces the line after the one that begins with `previous_key`. The template leaves that line empty, unless it
/// sets `key` there.
fn replace_optional_line(text: &str, previous_key: &str, key: &str, line: &str) -> Option<String> {
    let mut lines: Vec<&str> = text.split('\n').collect();
    let place = lines.iter().position(|line| line.starts_with(previous_key))? + 1;
    let slot = lines.get_mut(place).filter(|old| old.is_empty() || old.starts_with(key))?;
    *slot = line;
    Some(lines.join("\n"))
}

/// Replaces what stands between the first `before` and the next `after` with `value`.
fn replace_between(text: &str, before: &str, after: &str, value: &str) -> Option<String> {
    let start = text.find(before)? + before.len();
    let end = start + text[start..].find(after)?;
    Some([&text[..start], value, &text[end..]].concat())
}
