//! This file compares kernel arguments, extensions, images, and whatever else a spec holds beside its paths, units and
//! users.

use std::collections::{HashMap, HashSet};

use super::change::{Delta, Detail, Op, Subject};
use super::content::keyed;
use super::{Differ, sequence};
use crate::content::secrets::Secrets;
use crate::content::settings::Settings;
use crate::model::target::Target;
use crate::model::tree::Tree;
use crate::model::words::distinct;
use crate::render::identify::Excuse;
use crate::render::spec_fields::{KERNEL_ARGUMENTS, SPEC_FIELDS};

/// Returns the spec with each known field that it lacks set as Go would write it.
pub fn with_defaults(spec: &Tree) -> Tree {
    let mut full = spec.clone();
    for field in SPEC_FIELDS.iter().filter(|field| !spec.has(field.name)) {
        full.set(field.name, field.zero());
    }
    full
}

/// Returns `tree` without nulls and empty collections, which mean the same as nothing, or `None` if nothing is left.
fn without_empties(tree: &Tree) -> Option<Tree> {
    if tree.is_map() {
        let entries = tree.entries().iter().filter_map(|(key, value)| Some((key.clone(), without_empties(value)?)));
        Some(Tree::map(entries)).filter(|map| !map.is_zero())
    } else if tree.is_list() {
        Some(Tree::list(tree.items().iter().map(|item| without_empties(item).unwrap_or_else(Tree::empty_map))))
            .filter(|list| !list.is_zero())
    } else {
        Some(tree.clone()).filter(|tree| !tree.is_null())
    }
}

/// Compares two values setting by setting. `route` is put in front of each setting's name.
fn compare_trees(route: &str, old: &Tree, new: &Tree, subject: Subject, secrets: Secrets) -> Delta {
    keyed::compare(&flatten_to_settings(route, old), &flatten_to_settings(route, new), subject, secrets)
}

fn flatten_to_settings(route: &str, tree: &Tree) -> Settings {
    let mut settings = Settings::default();
    if let Some(tree) = without_empties(tree) {
        settings.add_tree(route, &tree);
    }
    settings
}

pub fn compare_attributes(old: &Tree, new: &Tree, secrets: Secrets) -> Delta {
    compare_trees("", old, new, Subject::Attribute, secrets)
}

fn keys<'a>(old: &'a Tree, new: &'a Tree) -> Vec<&'a str> {
    let mut keys = distinct(old.entries().iter().chain(new.entries()).map(|(key, _)| &**key));
    keys.sort_unstable();
    keys
}

const HUGE_PAGES: &str = "hugepages";

/// Returns the name of the kernel parameter that `argument` sets. The kernel reads `-` as `_`. All arguments about huge
/// pages count as one parameter, since each `hugepages=` belongs to the `hugepagesz=` before it.
fn parameter(argument: &str) -> String {
    let name = argument.split('=').next().unwrap_or(argument).replace('-', "_");
    if name.contains(HUGE_PAGES) { HUGE_PAGES.to_owned() } else { name }
}

/// Returns the arguments that count for each parameter, the last first. A repeat counts only for huge pages.
fn by_parameter<'a>(arguments: &[&'a str]) -> HashMap<String, Vec<&'a str>> {
    let mut grouped: HashMap<String, Vec<&str>> = HashMap::new();
    let mut seen = HashSet::new();
    for argument in arguments.iter().rev() {
        let name = parameter(argument);
        let is_repeat = !seen.insert(argument);
        if !is_repeat || name == HUGE_PAGES {
            grouped.entry(name).or_default().push(argument);
        }
    }
    grouped
}

impl Differ<'_> {
    /// Compares all that is left of two specs once their paths, units and users are taken out.
    pub(super) fn fields(&mut self, old: &Tree, new: &Tree) {
        let old = with_defaults(old);
        let new = with_defaults(new);
        let is_stub = [self.old, self.new].iter().any(|side| side.lost("") == Some(Excuse::Stub));
        for key in keys(&old, &new) {
            match (key, old.get(key), new.get(key)) {
                ("config", ..) if is_stub => {}
                ("config", old, new) => self.section("", old, new),
                (KERNEL_ARGUMENTS | "extensions", old, new) if old.is_string_list() && new.is_string_list() => {
                    self.string_list(key, old, new)
                }
                ("kernelType", old, new)
                    if old != new && [old, new].iter().all(|tree| matches!(tree.as_str(), Some("" | "default"))) =>
                {
                    self.add(Target::field(key), Op::Changed, Delta::of_bytes("an empty kernel type means default"));
                }
                _ => self.field(key, old.find(key), new.find(key)),
            }
        }
    }

    /// Compares the Ignition config, or its section at `route`. It goes two levels deep, so that targets read like
    /// `storage.disks`.
    fn section(&mut self, route: &str, old: &Tree, new: &Tree) {
        if [old, new].iter().any(|tree| !tree.is_map() && !tree.is_null()) {
            return self.field(if route.is_empty() { "config" } else { route }, Some(old), Some(new));
        }
        for key in keys(old, new) {
            match route {
                "" if old.get(key).is_zero() && new.get(key).is_zero() => self.field(key, old.find(key), new.find(key)),
                "" => self.section(key, old.get(key), new.get(key)),
                _ => self.field(&format!("{route}.{key}"), old.find(key), new.find(key)),
            }
        }
    }

    fn field(&mut self, route: &str, old: Option<&Tree>, new: Option<&Tree>) {
        let null = Tree::default();
        let before = old.unwrap_or(&null);
        let after = new.unwrap_or(&null);
        if let Some(redaction) = self.old.redaction_of(before).or_else(|| self.new.redaction_of(after)) {
            return self.give_up(Target::field(route), redaction);
        }
        if old != new {
            let name = route.rsplit('.').next().unwrap_or(route);
            let has_collection = [before, after].iter().any(|tree| tree.is_map() || tree.is_list());
            let subject = if has_collection { Subject::Setting } else { Subject::Attribute };
            let delta = compare_trees(name, before, after, subject, self.options.secrets);
            let delta = if delta.is_empty() { Delta::of_bytes("only empty fields differ") } else { delta };
            self.add(Target::field(route), Op::Changed, delta);
        }
    }

    /// Compares the kernel arguments or the extensions.
    fn string_list(&mut self, key: &str, old: &Tree, new: &Tree) {
        if let Some(redaction) = self.old.redaction_of(old).or_else(|| self.new.redaction_of(new)) {
            return self.give_up(Target::field(key), redaction);
        }
        let before: Vec<&str> = old.strings().collect();
        let after: Vec<&str> = new.strings().collect();
        let subject = if key == KERNEL_ARGUMENTS { Subject::Argument } else { Subject::Extension };
        // Order matters only between values for one parameter, where the last usually wins.
        let effective_before = by_parameter(&before);
        let effective_after = by_parameter(&after);
        // What follows `--` goes to init, and an item with a space is several arguments.
        let may_any_order_matter = before.iter().chain(&after).any(|item| *item == "--" || item.contains(' '));
        let mut delta = Delta::default();
        let mut parts = Vec::new();
        for (op, item) in sequence::differences(&before, &after) {
            let changes_parameter = || effective_before.get(&parameter(item)) != effective_after.get(&parameter(item));
            let semantic = op != Op::Reordered || may_any_order_matter || changes_parameter();
            delta.push(Detail::of(op, subject, self.options.secrets.line(item)), semantic);
            parts.push((*item).to_owned());
        }
        if delta.is_empty() && old != new {
            delta = Delta::of_bytes("an empty list on one side and none on the other");
        }
        if let Some(change) = self.add(Target::field(key), Op::Changed, delta) {
            change.parts = parts;
        }
    }
}
