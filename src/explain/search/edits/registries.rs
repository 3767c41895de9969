//! Dropping registries, mirrors and flags from `registries.conf` and its drop-ins.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Clues, Cut, Odds, Suspects};
use crate::content::format;
use crate::content::secrets::{mark_as_input, mark_registry_as_input};
use crate::content::syntax::lines_with_offsets;
use crate::explain::search::draft::Slot;
use crate::explain::search::start::Start;
use crate::model::mirrors::{self, MirrorRule};
use crate::model::paths;
use crate::model::words::{distinct, join_with_and};

const KIND: &str = "registries and mirrors";

fn locations(text: &str) -> impl Iterator<Item = &str> {
    let values = text
        .lines()
        .filter_map(|line| line.split_once('='))
        .filter(|(key, _)| matches!(key.trim(), "location" | "prefix"));
    values.map(|(_, value)| value.trim().trim_matches(['"', '\''])).filter(|value| !value.is_empty())
}

fn describe(removed: &str) -> String {
    let registries: Vec<&str> =
        removed.split("[[registry]]").skip(1).filter_map(|table| locations(table).next()).collect();
    match locations(removed).next() {
        _ if !registries.is_empty() => join_with_and(registries.into_iter().map(mark_registry_as_input), 2),
        Some(mirror) => format!("the mirror {}", mark_registry_as_input(mirror)),
        None => format!("one `{}`", mark_as_input(removed.trim())),
    }
}

/// The tables under `header`, each with the blank lines before it and with the tables nested in it.
fn tables(text: &str, header: &str) -> Vec<Range<usize>> {
    let (mut found, mut open, mut content_end): (Vec<Range<usize>>, Option<usize>, usize) = (Vec::new(), None, 0);
    let nested = format!("{}.", header.trim_end_matches(']'));
    for (offset, line) in lines_with_offsets(text).filter(|(_, line)| !line.trim().is_empty()) {
        if line.trim().starts_with('[') && !line.trim().starts_with(&nested) {
            found.extend(open.take().map(|start| start..content_end));
            open = (line.trim() == header).then_some(content_end);
        }
        content_end = offset + line.len();
    }
    found.extend(open.map(|start| start..content_end));
    found
}

pub fn find(start: &Start, clues: &Clues<'_>, suspects: &mut Suspects) {
    for (slot, original) in
        start.texts.all.iter().filter(|(slot, _)| matches!(slot, Slot::File(path) if format::is_registries_conf(path)))
    {
        let text = &original.text;
        let cut = |ranges| Cut { slot: slot.clone(), seen: original.clone(), ranges, what: describe };
        let (registries, mirrors) = (tables(text, "[[registry]]"), tables(text, "[[registry.mirror]]"));
        let scope = |table: &Range<usize>| locations(&text[table.clone()]).next().unwrap_or_default();
        suspects.add(KIND, Odds::Plausible, registries.iter().map(|table| cut(vec![table.clone()])));
        // The operator never writes a registry that has lost its only mirror.
        let has_sibling =
            |mirror: &&Range<usize>| mirrors.iter().any(|other| other.start == mirror.end || other.end == mirror.start);
        let (among_several, alone): (Vec<_>, Vec<_>) = mirrors.iter().partition(has_sibling);
        suspects.add(KIND, Odds::Plausible, among_several.into_iter().map(|table| cut(vec![table.clone()])));
        suspects.add(KIND, Odds::Rare, alone.into_iter().map(|table| cut(vec![table.clone()])));
        let flags =
            lines_with_offsets(text).filter(|(_, line)| matches!(line.trim(), "blocked = true" | "insecure = true"));
        suspects.add(
            KIND,
            Odds::Remote,
            flags.map(|(offset, line)| cut(std::iter::once(offset..offset + line.len()).collect())),
        );

        // What one mirror set brings usually shares a namespace or a mirror host, even if the set itself is gone.
        let mut groups: BTreeMap<(u8, &str), Vec<Range<usize>>> = BTreeMap::new();
        for table in &registries {
            let sets = clues
                .cluster
                .iter()
                .filter(|object| MirrorRule::all_from_object(object).any(|rule| rule.source == scope(table)));
            let mirror_host = locations(&text[table.clone()]).nth(1).map(|mirror| (2, mirrors::host(mirror)));
            let keys =
                [(0, paths::parent(scope(table))), (1, mirrors::host(scope(table)))].into_iter().chain(mirror_host);
            keys.chain(sets.map(|set| (3, set.name())))
                .for_each(|key| groups.entry(key).or_default().push(table.clone()));
        }
        for mirror in &mirrors {
            groups.entry((4, mirrors::host(scope(mirror)))).or_default().push(mirror.clone());
        }
        suspects.add(
            KIND,
            Odds::Rare,
            distinct(groups.into_values().filter(|group| group.len() > 1)).into_iter().map(cut),
        );
    }
}
