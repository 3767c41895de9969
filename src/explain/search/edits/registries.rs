//! Finds the edits that drop registries, mirrors and flags from `registries.conf` and its drop-ins.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{CutRanges, EditLikelihood, RankedEdits, SearchEvidence};
use crate::content::format;
use crate::content::secrets::InputStr;
use crate::content::syntax::lines_with_offsets;
use crate::explain::search::draft::TextLocation;
use crate::explain::search::start::SearchStart;
use crate::model::mirrors::{self, MirrorRule};
use crate::model::object::KubeObject;
use crate::model::paths;
use crate::model::words::{distinct, join_with_and};

const KIND: &str = "registries and mirrors";

/// Returns the values of the `location` and `prefix` keys in a piece of TOML, in order.
fn locations(text: &str) -> impl Iterator<Item = &str> {
    let values = text
        .lines()
        .filter_map(|line| line.split_once('='))
        .filter(|(key, _)| matches!(key.trim(), "location" | "prefix"));
    values.map(|(_, value)| value.trim().trim_matches(['"', '\''])).filter(|value| !value.is_empty())
}

fn describe(removed: InputStr<'_>) -> String {
    let first_name = |text: InputStr<'_>| Some(text.flat_map(locations).next()?.format_as_registry());
    let tables = removed.flat_map(|text| text.split("[[registry]]")).skip(1);
    let registries: Vec<String> = tables.filter_map(first_name).collect();
    match first_name(removed) {
        _ if !registries.is_empty() => join_with_and(registries, 2),
        Some(mirror) => format!("the mirror {mirror}"),
        None => format!("one `{}`", removed.map(str::trim)),
    }
}

/// Returns the ranges of the TOML tables under `header`, each with the blank lines before it and the tables nested in
/// it.
fn tables(text: &str, header: &str) -> Vec<Range<usize>> {
    let nested_prefix = format!("{}.", header.trim_end_matches(']'));
    let mut found = Vec::new();
    let mut table_start = None;
    let mut content_end = 0;
    for (offset, line) in lines_with_offsets(text).filter(|(_, line)| !line.trim().is_empty()) {
        let starts_new_table = line.trim().starts_with('[') && !line.trim().starts_with(&nested_prefix);
        if starts_new_table {
            if let Some(start) = table_start {
                found.push(start..content_end);
            }
            table_start = (line.trim() == header).then_some(content_end);
        }
        content_end = offset + line.len();
    }
    if let Some(start) = table_start {
        found.push(start..content_end);
    }
    found
}

/// Something that several tables have in common, and that suggests that one mirror set brought them all.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum TableGroupKey<'a> {
    /// Registries in this namespace.
    Namespace(&'a str),
    /// Registries on this host.
    Host(&'a str),
    /// Registries whose first mirror is on this host.
    FirstMirrorHost(&'a str),
    /// Registries that the mirror set of this name has a rule for.
    MirrorSet(&'a str),
    /// Mirrors on this host, without their registries.
    MirrorHost(&'a str),
}

/// Returns the groups of tables that may have been added together. What one mirror set brings usually shares a
/// namespace or a mirror host, even if the set itself is gone.
fn related_tables(
    text: &str,
    registry_tables: &[Range<usize>],
    mirror_tables: &[Range<usize>],
    cluster: &[KubeObject],
) -> Vec<Vec<Range<usize>>> {
    let mut groups: BTreeMap<TableGroupKey<'_>, Vec<Range<usize>>> = BTreeMap::new();
    let mut add = |key, table: &Range<usize>| groups.entry(key).or_default().push(table.clone());
    for table in registry_tables {
        let mut locations = locations(&text[table.clone()]);
        let source = locations.next().unwrap_or_default();
        add(TableGroupKey::Namespace(paths::parent(source)), table);
        add(TableGroupKey::Host(mirrors::host(source)), table);
        if let Some(mirror) = locations.next() {
            add(TableGroupKey::FirstMirrorHost(mirrors::host(mirror)), table);
        }
        for set in cluster.iter().filter(|object| MirrorRule::all_from_object(object).any(|rule| rule.source == source))
        {
            add(TableGroupKey::MirrorSet(set.name()), table);
        }
    }
    for table in mirror_tables {
        let mirror = locations(&text[table.clone()]).next().unwrap_or_default();
        add(TableGroupKey::MirrorHost(mirrors::host(mirror)), table);
    }
    distinct(groups.into_values().filter(|group| group.len() > 1))
}

pub fn find(start: &SearchStart, evidence: &SearchEvidence<'_>, edits: &mut RankedEdits) {
    for (slot, original) in &start.texts.all {
        if !matches!(slot, TextLocation::File(path) if format::is_registries_conf(path)) {
            continue;
        }
        let text = &original.text;
        let cut_all = |ranges| CutRanges {
            location: slot.clone(),
            original: original.clone(),
            ranges,
            describe_removed: describe,
        };
        let cut = |range: Range<usize>| cut_all(vec![range]);
        let registries = tables(text, "[[registry]]");
        let mirrors = tables(text, "[[registry.mirror]]");
        edits.add(KIND, EditLikelihood::Plausible, registries.iter().cloned().map(cut));

        // The operator never writes a registry that has lost its only mirror.
        let has_sibling =
            |mirror: &Range<usize>| mirrors.iter().any(|other| other.start == mirror.end || other.end == mirror.start);
        let (among_several, alone): (Vec<_>, Vec<_>) = mirrors.iter().cloned().partition(has_sibling);
        edits.add(KIND, EditLikelihood::Plausible, among_several.into_iter().map(cut));
        edits.add(KIND, EditLikelihood::Rare, alone.into_iter().map(cut));

        let flags =
            lines_with_offsets(text).filter(|(_, line)| matches!(line.trim(), "blocked = true" | "insecure = true"));
        edits.add(KIND, EditLikelihood::Remote, flags.map(|(offset, line)| cut(offset..offset + line.len())));

        let groups = related_tables(text, &registries, &mirrors, evidence.cluster);
        edits.add(KIND, EditLikelihood::Rare, groups.into_iter().map(cut_all));
    }
}
