//! This file works out what can be known of the kernel arguments that TuneD computes from a profile and its includes.
//!
//! The whole list cannot be known, since part of it comes from TuneD's stock profiles and from the node's CPUs.
//! [`KnownArguments`] therefore keeps the arguments that the objects at hand spell out, and beside them everything else
//! that the list depends on. Comparing two of them gives an [`ArgumentChange`].

use std::collections::BTreeSet;

use super::catalog::TunedCatalog;
use super::tuned_profile::{TunedProfile, is_computed, is_stock_profile, is_stock_without_arguments};
use crate::model::limits::NESTING;

/// Variables that refer to each other can double a value again and again. No kernel takes a command line this long.
const LONGEST_VALUE: usize = 1 << 16;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KnownArguments {
    /// The arguments in their order. One that TuneD completes on the node still has its `${…}`.
    pub words: Vec<String>,
    /// Whatever else may change the arguments, such as the name of an included stock profile, as text to compare.
    pub hidden_inputs: Vec<String>,
    /// The included profiles that nothing at hand defines. If the cluster lacks one too, TuneD loads nothing.
    pub undefined: Vec<String>,
    /// The names of the defined profiles that TuneD loads.
    followed: BTreeSet<String>,
    /// The names of the defined profiles that it may load, by an include whose name it works out on the node.
    possible: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentChange {
    Unchanged,
    Changed,
    CannotTell,
}

impl KnownArguments {
    /// Follows the TuneD profiles that a recommendation names. Several are separated by spaces.
    pub fn load(catalog: &TunedCatalog<'_>, names: &str) -> Self {
        let mut loader =
            ProfileLoader { catalog, known: Self::default(), command_line: Vec::new(), variables: Vec::new() };
        for name in names.split_whitespace() {
            loader.load(name, false, 0);
        }
        loader.finish()
    }

    /// Returns the names of the defined profiles that TuneD loads or may load.
    pub fn all_profiles(&self) -> impl Iterator<Item = &str> {
        self.followed.union(&self.possible).map(String::as_str)
    }

    /// Whether the node may get any argument at all.
    pub fn may_have_words(&self) -> bool {
        !self.words.is_empty() || !self.hidden_inputs.is_empty() || !self.undefined.is_empty()
    }

    pub fn compare(&self, new: &Self) -> ArgumentChange {
        if self.words == new.words {
            let is_same = self.hidden_inputs == new.hidden_inputs && self.undefined == new.undefined;
            return if is_same { ArgumentChange::Unchanged } else { ArgumentChange::CannotTell };
        }
        let may_be_same_words = self.words.len() == new.words.len()
            && self.words.iter().zip(&new.words).all(|(old, new)| may_be_same_argument(old, new));
        if may_be_same_words || !new.undefined.is_empty() {
            ArgumentChange::CannotTell
        } else {
            ArgumentChange::Changed
        }
    }

    /// Returns a cluster's `arguments`, which came from `self`, with the words that `new` adds, removes or changes.
    pub fn update(&self, new: &Self, arguments: &[String]) -> Vec<String> {
        let mut updated = arguments.to_vec();
        // Without earlier words, the cluster's arguments may come from the same objects, which the dump lacks.
        let mut added = without(&new.words, if self.words.is_empty() { arguments } else { &self.words });
        if self.words.is_empty() {
            added.retain(|word| !is_computed(word) || !arguments.iter().any(|known| may_be_same_argument(word, known)));
        }
        for removed in without(&self.words, &new.words) {
            let exact_place = updated.iter().rposition(|known| may_be_same_argument(&removed, known));
            // The cluster's arguments may lag behind its objects, and then have another value for the same name.
            let is_outdated =
                |known: &String| argument_name(known) == argument_name(&removed) && !new.words.contains(known);
            let Some(place) = exact_place.or_else(|| updated.iter().rposition(is_outdated)) else { continue };
            match added.iter().position(|word| argument_name(word) == argument_name(&removed)) {
                Some(replacement) => updated[place] = added.remove(replacement),
                None => drop(updated.remove(place)),
            }
        }
        updated.append(&mut added);
        // Where the known words are all there is, their order shows too.
        if arguments == self.words { new.words.clone() } else { updated }
    }
}

/// Returns `words` less one occurrence for each of `others`.
fn without(words: &[String], others: &[String]) -> Vec<String> {
    let mut remaining = words.to_vec();
    for other in others {
        if let Some(place) = remaining.iter().position(|word| word == other) {
            remaining.remove(place);
        }
    }
    remaining
}

fn argument_name(word: &str) -> &str {
    word.split_once('=').map_or(word, |(name, _)| name)
}

/// Whether two words are equal, or may be once TuneD has completed them.
fn may_be_same_argument(one: &str, other: &str) -> bool {
    let fits = |pattern: &str, word: &str| pattern.split_once("${").is_some_and(|(start, _)| word.starts_with(start));
    one == other || fits(one, other) || fits(other, one)
}

/// Settings in the order in which each key first appears. A later value takes the place of an earlier one.
type OrderedSettings = Vec<(String, String)>;

fn set_in_place(settings: &mut OrderedSettings, key: &str, value: &str) {
    match settings.iter_mut().find(|(known, _)| known == key) {
        Some((_, old)) => *old = value.to_owned(),
        None => settings.push((key.to_owned(), value.to_owned())),
    }
}

/// Merges a profile with all that it includes, as TuneD's `Loader` does.
struct ProfileLoader<'a> {
    catalog: &'a TunedCatalog<'a>,
    known: KnownArguments,
    /// The `cmdline*` keys of `[bootloader]`.
    command_line: OrderedSettings,
    variables: OrderedSettings,
}

impl ProfileLoader<'_> {
    fn load(&mut self, name: &str, is_optional: bool, depth: usize) {
        if is_computed(name) {
            return self.note_possible_profiles(name, depth);
        }
        // A profile is loaded once. A second mention reaches the stock profile that it hides, if there is one.
        let is_followed = self.known.followed.contains(name);
        let defined = self.catalog.profiles.get(name).filter(|_| !is_followed && depth < NESTING);
        if let Some(defined) = defined {
            self.known.followed.insert(name.to_owned());
            for included in defined.profile.includes() {
                self.load(&included.name, included.is_optional, depth + 1);
            }
            self.merge(&defined.profile);
        } else if is_stock_profile(name) {
            if !is_stock_without_arguments(name) {
                self.known.hidden_inputs.push(format!("include {name}"));
            }
        } else if !is_followed && !is_optional {
            self.known.undefined.push(name.to_owned());
        }
    }

    /// Records an include whose name TuneD works out on the node, and the settings of each profile that it may name.
    fn note_possible_profiles(&mut self, pattern: &str, depth: usize) {
        let start = pattern.split("${").next().unwrap_or_default();
        // The operator's own profile `openshift` includes one for the cloud provider, which only few clusters have.
        if start != "provider-" {
            self.known.hidden_inputs.push(format!("include {pattern}"));
        }
        for name in self.catalog.profiles.keys().filter(|name| name.starts_with(start) || pattern.contains(*name)) {
            self.note_possible_profile(name, depth + 1);
        }
    }

    fn note_possible_profile(&mut self, name: &str, depth: usize) {
        let Some(defined) = self.catalog.profiles.get(name) else { return };
        if depth >= NESTING || self.known.followed.contains(name) {
            return;
        }
        let is_new = self.known.possible.insert(name.to_owned());
        if !is_new {
            return;
        }
        self.known.hidden_inputs.extend(defined.profile.argument_settings());
        for included in defined.profile.includes() {
            if is_computed(&included.name) {
                self.note_possible_profiles(&included.name, depth + 1);
            } else {
                self.note_possible_profile(&included.name, depth + 1);
            }
        }
    }

    fn merge(&mut self, profile: &TunedProfile) {
        let replaces = |section| {
            let setting = profile.find(section, "replace");
            setting.is_some_and(|setting| matches!(setting.value.to_ascii_lowercase().as_str(), "true" | "1"))
        };
        if replaces("bootloader") {
            self.command_line.clear();
        }
        if replaces("variables") {
            self.variables.clear();
        }
        if let Some(dropped) = profile.find("bootloader", "drop") {
            self.command_line.retain(|(key, _)| !dropped.value.split([',', ';']).any(|name| name.trim() == key));
        }
        for setting in &profile.settings {
            let is_command_line = setting.section == "bootloader" && setting.key.starts_with("cmdline");
            if is_command_line {
                set_in_place(&mut self.command_line, &setting.key, &setting.value);
            } else if setting.section == "variables" {
                set_in_place(&mut self.variables, &setting.key, &setting.value);
            } else if profile.is_bootloader_section(&setting.section) {
                self.known.hidden_inputs.push(format!("[{}] {}={}", setting.section, setting.key, setting.value));
            }
        }
    }

    fn finish(self) -> KnownArguments {
        let mut known = self.known;
        let mut variables = OrderedSettings::new();
        for (name, value) in &self.variables {
            variables.push((name.clone(), expand(value, &variables)));
        }
        let has_unseen_profiles = !known.hidden_inputs.is_empty() || !known.undefined.is_empty();
        for (key, value) in &self.command_line {
            let value = expand(value.trim_matches('"'), &variables);
            if let Some(removed) = value.strip_prefix('-') {
                known.words.retain(|word| !removed.split_whitespace().any(|gone| gone == word));
            } else {
                known
                    .words
                    .extend(value.strip_prefix(['+', '\\']).unwrap_or(&value).split_whitespace().map(str::to_owned));
            }
            // A key may replace one of a profile that is not at hand, and a removal may take one of its words.
            if has_unseen_profiles {
                known.hidden_inputs.push(if value.starts_with('-') { format!("{key}={value}") } else { key.clone() });
            }
        }
        // The stock profiles read only the variables for isolated CPUs. Any other profile may read any variable.
        let is_stock_include = |input: &String| input.strip_prefix("include ").is_none_or(is_stock_profile);
        let may_read_all = !known.undefined.is_empty()
            || !known.hidden_inputs.iter().all(is_stock_include)
            || known.hidden_inputs.iter().chain(&known.words).any(|text| text.contains("${f:exec"));
        for (name, value) in variables {
            let is_read_by_stock = has_unseen_profiles && name.contains("isolate");
            let is_mentioned =
                known.hidden_inputs.iter().chain(&known.words).any(|text| text.contains(&format!("${{{name}}}")));
            if may_read_all || is_read_by_stock || is_mentioned || name == "include" {
                known.hidden_inputs.push(format!("[variables] {name}={value}"));
            }
        }
        known
    }
}

/// Replaces each `${name}` that `variables` define.
fn expand(text: &str, variables: &OrderedSettings) -> String {
    let mut text = text.to_owned();
    for (name, value) in variables {
        let reference = format!("${{{name}}}");
        let growth = text.matches(&reference).count().saturating_mul(value.len());
        if growth <= LONGEST_VALUE.saturating_sub(text.len()) {
            text = text.replace(&reference, value);
        }
    }
    text
}
