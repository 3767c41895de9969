//! Kernel arguments, extensions, images, and whatever else a spec holds.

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

/// The spec with each known field that it lacks set as Go would write it.
pub fn with_defaults(spec: &Tree) -> Tree {
    let mut full = spec.clone();
    SPEC_FIELDS.iter().filter(|field| !spec.has(field.name)).for_each(|field| full.set(field.name, field.zero()));
    full
}

/// Without nulls and empty collections, which mean the same as nothing.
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

fn compare_trees(route: &str, old: &Tree, new: &Tree, subject: Subject, secrets: Secrets) -> Delta {
    let settings = |tree| {
        let mut settings = Settings::default();
        without_empties(tree).inspect(|tree| settings.add_tree(route, tree));
        settings
    };
    keyed::compare(&settings(old), &settings(new), subject, secrets)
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

/// The kernel reads `-` as `_`, and each `hugepages=` belongs to the `hugepagesz=` before it.
fn parameter(argument: &str) -> String {
    let name = argument.split('=').next().unwrap_or(argument).replace('-', "_");
    if name.contains(HUGE_PAGES) { HUGE_PAGES.to_owned() } else { name }
}

/// The arguments that count for each parameter, the last first.
fn by_parameter<'a>(arguments: &[&'a str]) -> HashMap<String, Vec<&'a str>> {
    let (mut grouped, mut seen) = (HashMap::<String, Vec<&str>>::new(), HashSet::new());
    for argument in arguments.iter().rev() {
        let parameter = parameter(argument);
        if seen.insert(argument) || parameter == HUGE_PAGES {
            grouped.entry(parameter).or_default().push(argument);
        }
    }
    grouped
}

impl Differ<'_> {
    pub(super) fn fields(&mut self, old: &Tree, new: &Tree) {
        let (old, new) = (with_defaults(old), with_defaults(new));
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

    /// Goes two levels into the Ignition config, so that targets read `storage.disks`.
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
        let (before, after) = (old.unwrap_or(&null), new.unwrap_or(&null));
        if let Some(redaction) = self.old.redaction_of(before).or_else(|| self.new.redaction_of(after)) {
            return self.give_up(Target::field(route), redaction);
        }
        if old != new {
            let name = route.rsplit('.').next().unwrap_or(route);
            let subject = if before.is_map() || before.is_list() || after.is_map() || after.is_list() {
                Subject::Setting
            } else {
                Subject::Attribute
            };
            let delta = compare_trees(name, before, after, subject, self.options.secrets);
            let delta = if delta.is_empty() { Delta::of_bytes("only empty fields differ") } else { delta };
            self.add(Target::field(route), Op::Changed, delta);
        }
    }

    fn string_list(&mut self, key: &str, old: &Tree, new: &Tree) {
        if let Some(redaction) = self.old.redaction_of(old).or_else(|| self.new.redaction_of(new)) {
            return self.give_up(Target::field(key), redaction);
        }
        let (before, after): (Vec<&str>, Vec<&str>) = (old.strings().collect(), new.strings().collect());
        let subject = if key == KERNEL_ARGUMENTS { Subject::Argument } else { Subject::Extension };
        // Order matters only between values for one parameter, where the last usually wins.
        let (rivals_before, rivals_after) = (by_parameter(&before), by_parameter(&after));
        // What follows `--` goes to init, and an item with a space is several arguments.
        let is_order_opaque = before.iter().chain(&after).any(|item| *item == "--" || item.contains(' '));
        let (mut delta, mut parts) = (Delta::default(), Vec::new());
        for (op, item) in sequence::differences(&before, &after) {
            let is_outranked = || rivals_before.get(&parameter(item)) != rivals_after.get(&parameter(item));
            let semantic = op != Op::Reordered || is_order_opaque || is_outranked();
            delta.push(Detail::of(op, subject, self.options.secrets.line(item)), semantic);
            parts.push((*item).to_owned());
        }
        if delta.is_empty() && old != new {
            delta = Delta::of_bytes("an empty list on one side and none on the other");
        }
        self.add(Target::field(key), Op::Changed, delta).into_iter().for_each(|change| change.parts.clone_from(&parts));
    }
}
