//! Units and drop-ins. Of a unit without contents the daemon checks only the drop-ins.

use std::collections::{HashMap, HashSet};

use super::disk::{Difference, describe};
use super::{Inspection, Remark};
use crate::input::node_tree::{Extent, Item, Lookup, NodeTree};
use crate::model::ignition::{Ignition, UNITS, Unit};
use crate::model::paths;
use crate::model::release::Feature;
use crate::model::tree::Tree;
use crate::model::words::distinct;

const DIRECTORY: &str = "/etc/systemd/system";

/// The paths that units and drop-ins take.
pub fn written_paths(config: Ignition<'_>) -> HashSet<String> {
    let of_unit = |unit: Unit<'_>| {
        let dropins = unit.dropins().filter(|own| own.0.has("contents")).map(|own| unit.dropin_path(own));
        dropins.chain(unit.0.has("contents").then(|| unit.path())).collect::<Vec<_>>()
    };
    config.units().flat_map(of_unit).collect()
}

/// Which units systemd has enabled.
struct Enablement {
    /// What `systemctl list-unit-files` said, in a sosreport.
    listed: HashMap<String, String>,
    /// The units that some other unit's folder links to. A copy may have lost all its links.
    linked: HashSet<String>,
}

impl Enablement {
    fn of(tree: &NodeTree) -> Self {
        let listing = tree.text("/sos_commands/systemd/systemctl_list-unit-files").unwrap_or_default();
        let row = |line: &str| {
            let mut words = line.split_whitespace().map(str::to_owned);
            words.next().zip(words.next())
        };
        let mut folders = tree.list(DIRECTORY);
        folders.retain(|name| matches!(paths::extension(name), "wants" | "requires" | "upholds"));
        Self {
            listed: listing.lines().filter_map(row).collect(),
            linked: folders.iter().flat_map(|folder| tree.list(&format!("{DIRECTORY}/{folder}"))).collect(),
        }
    }

    fn is_known(&self) -> bool {
        !self.listed.is_empty() || !self.linked.is_empty()
    }

    /// Whether systemd says the opposite of `wanted`. A unit that no other wants is static, which passes for both.
    fn contradicts(&self, name: &str, contents: &str, wanted: bool) -> bool {
        let is_installable = || {
            let keys = ["WantedBy", "RequiredBy", "UpheldBy"];
            let mut settings = contents.lines().filter_map(|line| line.split_once('='));
            !name.contains("@.") && settings.any(|(key, value)| keys.contains(&key.trim()) && !value.trim().is_empty())
        };
        match (self.listed.get(name).map(String::as_str), wanted) {
            (Some(state), true) => matches!(state, "disabled" | "masked" | "masked-runtime"),
            (Some(state), false) => matches!(state, "enabled" | "enabled-runtime"),
            (None, true) => !self.linked.is_empty() && !self.linked.contains(name) && is_installable(),
            (None, false) => self.linked.contains(name),
        }
    }
}

fn text_tree(bytes: &[u8]) -> Tree {
    String::from_utf8_lossy(bytes).as_ref().into()
}

impl Inspection<'_> {
    pub(super) fn units(&mut self, config: Ignition<'_>) {
        let enablement = Enablement::of(self.tree);
        let mut entries: HashMap<&str, Vec<Unit<'_>>> = HashMap::new();
        config.units().for_each(|unit| entries.entry(unit.name()).or_default().push(unit));
        let (mut wanted, mut found) = (Vec::new(), Vec::new());
        for name in distinct(config.units().map(Unit::name)) {
            // Spec 2 may list a unit several times: later fields win, and drop-ins add up.
            let own = entries.remove(name).unwrap_or_default();
            let [old, new] = self.unit(name, &own, &enablement);
            let dropins = self.dropins(&own);
            let has_dropins = dropins.iter().any(|side| !side.is_empty());
            let is_gone = old.is_some() && new.is_none();
            for (index, ((side, dropins), list)) in
                [old, new].into_iter().zip(dropins).zip([&mut wanted, &mut found]).enumerate()
            {
                let Some(mut entry) = side.or_else(|| has_dropins.then(Tree::empty_map)) else { continue };
                entry.set("name", name);
                if has_dropins {
                    entry.set("dropins", Tree::list(dropins));
                }
                if has_dropins && is_gone {
                    entry.set("type", ["a regular file", "missing"][index]);
                }
                list.push(entry);
            }
        }
        self.differ(UNITS, wanted, found);
        let sets_enablement = config.units().any(|unit| unit.0.has("enabled") && unit.contents().is_some());
        if sets_enablement && !enablement.is_known() && self.release.has(Feature::VALIDATES_ENABLEMENT) {
            self.drift.not_shown.push("which units are enabled".to_owned());
        }
    }

    fn text_of(&self, entry: Unit<'_>) -> Result<Vec<u8>, String> {
        let contents = entry.0.get("contents");
        if self.is_redacted(contents) {
            Err("its content is redacted in the config".to_owned())
        } else {
            Ok(contents.text().into())
        }
    }

    fn unit(&mut self, name: &str, entries: &[Unit<'_>], enablement: &Enablement) -> [Option<Tree>; 2] {
        let flag = |key| entries.iter().rev().find_map(|unit| unit.0.get(key).as_bool());
        let (is_masked, enabled) = (flag("mask") == Some(true), flag("enabled").or(flag("enable").filter(|on| *on)));
        let written = entries.iter().rfind(|unit| !unit.0.get("contents").is_zero());
        let contents = written.and_then(|unit| unit.contents()).unwrap_or_default();
        let wrong_state = enabled.filter(|wanted| !is_masked && enablement.contradicts(name, contents, *wanted));
        let is_validated = written.is_some() && self.release.has(Feature::VALIDATES_ENABLEMENT);
        if let Some(wanted) = wrong_state.filter(|_| !is_validated) {
            let text = if wanted {
                "is not enabled, although the config enables it"
            } else {
                "is enabled, although the config disables it"
            };
            self.drift.unvalidated.push(Remark::new(name, text));
        }
        let Some(unit) = written else {
            if is_masked {
                self.mask_without_contents(name);
            }
            return [None, None];
        };
        let difference =
            if is_masked { self.mask(*unit) } else { self.compare(&unit.path(), None, self.text_of(*unit)) };
        let mut sides = match &difference {
            Some(Difference::Type(found)) if is_masked => {
                ["a link to /dev/null", found].map(|kind| Some(Tree::map([("type", kind.into())])))
            }
            Some(difference) => difference.entries(text_tree),
            None => [None, None],
        };
        if let Some(wanted) = wrong_state.filter(|_| is_validated && !matches!(difference, Some(Difference::Missing))) {
            for (side, state) in sides.iter_mut().zip([wanted, !wanted]) {
                side.get_or_insert_with(Tree::empty_map).set("enabled", state);
            }
        }
        sides
    }

    /// sos makes every link relative.
    fn is_mask(&self, item: &Item) -> bool {
        matches!(item, Item::Link(target) if paths::clean(&format!("{DIRECTORY}/{target}")) == "/dev/null" || target == "/dev/null"
            || self.tree.extent == Extent::Sosreport && target.ends_with("dev/null"))
    }

    fn mask(&mut self, unit: Unit<'_>) -> Option<Difference> {
        let path = unit.path();
        match self.look(&path).ok()? {
            None => Some(Difference::Missing),
            Some((_, item)) if self.is_mask(&item) && self.release.has(Feature::VALIDATES_MASKED_UNIT_AS_FILE) => {
                let text =
                    "masked, as the config says; but this release's daemon fails on any masked unit that has contents";
                Some(Difference::Type(text.to_owned()))
            }
            Some((_, item)) if self.is_mask(&item) => {
                self.drift.compared += 1;
                None
            }
            // `extract` makes no links.
            Some((_, Item::File { .. })) if self.may_be_extracted && !self.has_current_config => {
                self.compare(&path, None, self.text_of(unit))
            }
            Some((_, item)) => Some(Difference::Type(describe(&item))),
        }
    }

    fn mask_without_contents(&mut self, name: &str) {
        match self.tree.find(&format!("{DIRECTORY}/{name}")) {
            Lookup::Found(_, item) if self.is_mask(&item) => {}
            Lookup::Found(..) | Lookup::Missing if self.has_current_config || !self.may_be_extracted => {
                self.drift.unvalidated.push(Remark::new(name, "is not masked, although the config masks it"));
            }
            _ => {}
        }
    }

    fn dropins(&mut self, entries: &[Unit<'_>]) -> [Vec<Tree>; 2] {
        let (mut sides, mut seen) = ([Vec::new(), Vec::new()], HashSet::new());
        let all = entries.iter().flat_map(|unit| unit.dropins().map(|dropin| (unit.dropin_path(dropin), dropin)));
        let mut dropins: Vec<(String, Unit<'_>)> = all.rev().filter(|(_, dropin)| seen.insert(dropin.name())).collect();
        dropins.reverse();
        for (path, dropin) in &dropins {
            let may_be_absent = dropin.0.get("contents").is_zero()
                && (self.release.has(Feature::ALLOWS_ABSENT_EMPTY_DROPIN) || self.may_be_extracted);
            if may_be_absent && !self.tree.has(path) {
                continue;
            }
            let Some(difference) = self.compare(path, None, self.text_of(*dropin)) else { continue };
            for (side, entry) in sides.iter_mut().zip(difference.entries(text_tree)) {
                side.extend(entry.map(|mut entry| {
                    entry.set("name", dropin.name());
                    entry
                }));
            }
        }
        if let Some(unit) = entries.first() {
            let folder = format!("{}.d", unit.path());
            let extra = self
                .tree
                .list(&folder)
                .into_iter()
                .filter(|name| name.ends_with(".conf") && !seen.contains(name.as_str()));
            self.extra_dropins.extend(extra.map(|name| format!("{folder}/{name}")));
        }
        sides
    }
}
