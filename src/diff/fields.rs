//! This file compares kernel arguments, extensions, images, and whatever else a spec holds beside its paths, units and
//! users.

use std::collections::{HashMap, HashSet};

use super::change::{ChangeDetail, ChangeOp, DetailList, DetailSubject};
use super::content::keyed;
use super::{SpecDiffer, sequence};
use crate::content::secrets::SecretMasking;
use crate::content::settings::FileSettings;
use crate::model::target::ConfigTarget;
use crate::model::tree::JsonTree;
use crate::model::words::distinct;
use crate::render::identify::UnverifiableReason;
use crate::render::spec_fields::{KERNEL_ARGUMENTS, SPEC_FIELDS};

/// Returns the spec with each known field that it lacks set as Go would write it.
pub fn with_defaults(spec: &JsonTree) -> JsonTree {
    let mut full = spec.clone();
    for field in SPEC_FIELDS.iter().filter(|field| !spec.has(field.name)) {
        full.set(field.name, field.zero_value());
    }
    full
}

/// Returns `tree` without nulls and empty collections, which mean the same as nothing, or `None` if nothing is left.
fn without_empties(tree: &JsonTree) -> Option<JsonTree> {
    if tree.is_map() {
        let entries = tree.entries().iter().filter_map(|(key, value)| Some((key.clone(), without_empties(value)?)));
        Some(JsonTree::map(entries)).filter(|map| !map.is_zero())
    } else if tree.is_list() {
        Some(JsonTree::list(tree.items().iter().map(|item| without_empties(item).unwrap_or_else(JsonTree::empty_map))))
            .filter(|list| !list.is_zero())
    } else {
        Some(tree.clone()).filter(|tree| !tree.is_null())
    }
}

/// Compares two values setting by setting. `route` is put in front of each setting's name.
fn compare_trees(
    route: &str,
    old: &JsonTree,
    new: &JsonTree,
    subject: DetailSubject,
    secrets: SecretMasking,
) -> DetailList {
    keyed::compare(&flatten_to_settings(route, old), &flatten_to_settings(route, new), subject, secrets.into())
}

fn flatten_to_settings(route: &str, tree: &JsonTree) -> FileSettings {
    let mut settings = FileSettings::default();
    if let Some(tree) = without_empties(tree) {
        settings.add_tree(route, &tree);
    }
    settings
}

pub fn compare_attributes(old: &JsonTree, new: &JsonTree, secrets: SecretMasking) -> DetailList {
    compare_trees("", old, new, DetailSubject::Attribute, secrets)
}

fn keys_of_either<'a>(old: &'a JsonTree, new: &'a JsonTree) -> Vec<&'a str> {
    let mut keys = distinct(old.entries().iter().chain(new.entries()).map(|(key, _)| &**key));
    keys.sort_unstable();
    keys
}

const HUGE_PAGES: &str = "hugepages";

/// Returns the name of the kernel parameter that `argument` sets. The kernel reads `-` as `_`. All arguments about huge
/// pages count as one parameter, since each `hugepages=` belongs to the `hugepagesz=` before it.
fn parameter_name(argument: &str) -> String {
    let name = argument.split('=').next().unwrap_or(argument).replace('-', "_");
    if name.contains(HUGE_PAGES) { HUGE_PAGES.to_owned() } else { name }
}

/// Returns the arguments that count for each parameter, the last first. A repeat counts only for huge pages.
fn effective_arguments_by_parameter<'a>(arguments: &[&'a str]) -> HashMap<String, Vec<&'a str>> {
    let mut grouped: HashMap<String, Vec<&str>> = HashMap::new();
    let mut seen = HashSet::new();
    for argument in arguments.iter().rev() {
        let name = parameter_name(argument);
        let is_repeat = !seen.insert(argument);
        if !is_repeat || name == HUGE_PAGES {
            grouped.entry(name).or_default().push(argument);
        }
    }
    grouped
}

impl SpecDiffer<'_> {
    /// Compares all that is left of two specs once their paths, units and users are taken out.
    pub(super) fn compare_fields(&mut self, old: &JsonTree, new: &JsonTree) {
        let old = with_defaults(old);
        let new = with_defaults(new);
        let is_stub =
            [self.old, self.new].iter().any(|side| side.why_list_is_lost("") == Some(UnverifiableReason::Stub));
        for key in keys_of_either(&old, &new) {
            match (key, old.get(key), new.get(key)) {
                ("config", ..) if is_stub => {}
                ("config", old, new) => self.compare_section("", old, new),
                (KERNEL_ARGUMENTS | "extensions", old, new) if old.is_string_list() && new.is_string_list() => {
                    self.compare_string_list(key, old, new)
                }
                ("kernelType", old, new)
                    if old != new && [old, new].iter().all(|tree| matches!(tree.as_str(), Some("" | "default"))) =>
                {
                    self.add_change(
                        ConfigTarget::field(key),
                        ChangeOp::Changed,
                        DetailList::bytes_only("an empty kernel type means default"),
                    );
                }
                _ => self.compare_field(key, old.find(key), new.find(key)),
            }
        }
    }

    /// Compares the Ignition config, or its section at `route`. It goes two levels deep, so that targets read like
    /// `storage.disks`.
    fn compare_section(&mut self, route: &str, old: &JsonTree, new: &JsonTree) {
        if [old, new].iter().any(|tree| !tree.is_map() && !tree.is_null()) {
            return self.compare_field(if route.is_empty() { "config" } else { route }, Some(old), Some(new));
        }
        for key in keys_of_either(old, new) {
            match route {
                "" if old.get(key).is_zero() && new.get(key).is_zero() => {
                    self.compare_field(key, old.find(key), new.find(key))
                }
                "" => self.compare_section(key, old.get(key), new.get(key)),
                _ => self.compare_field(&format!("{route}.{key}"), old.find(key), new.find(key)),
            }
        }
    }

    fn compare_field(&mut self, route: &str, old: Option<&JsonTree>, new: Option<&JsonTree>) {
        let null = JsonTree::default();
        let before = old.unwrap_or(&null);
        let after = new.unwrap_or(&null);
        if let Some(redaction) = self.old.redaction_in(before).or_else(|| self.new.redaction_in(after)) {
            return self.mark_uncompared(ConfigTarget::field(route), redaction);
        }
        if old != new {
            let name = route.rsplit('.').next().unwrap_or(route);
            let has_collection = [before, after].iter().any(|tree| tree.is_map() || tree.is_list());
            let subject = if has_collection { DetailSubject::Setting } else { DetailSubject::Attribute };
            let delta = compare_trees(name, before, after, subject, self.options.secrets);
            let delta = if delta.is_empty() { DetailList::bytes_only("only empty fields differ") } else { delta };
            self.add_change(ConfigTarget::field(route), ChangeOp::Changed, delta);
        }
    }

    /// Compares the kernel arguments or the extensions.
    fn compare_string_list(&mut self, key: &str, old: &JsonTree, new: &JsonTree) {
        if let Some(redaction) = self.old.redaction_in(old).or_else(|| self.new.redaction_in(new)) {
            return self.mark_uncompared(ConfigTarget::field(key), redaction);
        }
        let before: Vec<&str> = old.strings().collect();
        let after: Vec<&str> = new.strings().collect();
        let subject = if key == KERNEL_ARGUMENTS { DetailSubject::Argument } else { DetailSubject::Extension };
        // Order matters only between values for one parameter, where the last usually wins.
        let effective_before = effective_arguments_by_parameter(&before);
        let effective_after = effective_arguments_by_parameter(&after);
        // What follows `--` goes to init, and an item with a space is several arguments.
        let may_any_order_matter = before.iter().chain(&after).any(|item| *item == "--" || item.contains(' '));
        let mut delta = DetailList::default();
        let mut parts = Vec::new();
        for (op, item) in sequence::differences(&before, &after) {
            let changes_parameter =
                || effective_before.get(&parameter_name(item)) != effective_after.get(&parameter_name(item));
            let semantic = op != ChangeOp::Reordered || may_any_order_matter || changes_parameter();
            delta.push(ChangeDetail::new(op, subject, self.options.secrets.mask_line(item)), semantic);
            parts.push((*item).to_owned());
        }
        if delta.is_empty() && old != new {
            delta = DetailList::bytes_only("an empty list on one side and none on the other");
        }
        if let Some(change) = self.add_change(ConfigTarget::field(key), ChangeOp::Changed, delta) {
            change.parts = parts;
        }
    }
}
