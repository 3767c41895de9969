//! Rules for the keys and values of CRI-O's configuration. CRI-O drops a key that it does not know without a word, and
//! does not start with a value of the wrong type or one that it finds invalid.
//!
//! It reads `crio.conf` and then every file below `crio.conf.d` in the order of their names, and a later value replaces
//! an earlier one. It matches keys without regard to case.

mod schema;
mod values;

use self::schema::{CrioKey, DESCRIBED_VERSIONS, ValueType};
use super::{NodeFile, NodeFiles, has_template_marks};
use crate::check::catalogue::Rule;
use crate::check::finding::FindingList;
use crate::content::secrets::{InputStr, InputText, InputTree, ParsedInput};
use crate::content::toml;
use crate::model::paths::{CRIO_CONF, CRIO_DROP_INS};
use crate::model::spelling::closest_known_name;
use crate::model::tree::JsonTree;
use crate::model::words::{distinct, join_with_and};

/// One value that a file gives a key which CRI-O knows.
struct CrioSetting<'a> {
    file: &'a NodeFile<'a>,
    /// The key with its tables, such as `crio.runtime.runtimes.crun.runtime_root`.
    route: InputText,
    key: CrioKey,
    value: ParsedInput<JsonTree>,
}

pub fn check(node: &NodeFiles<'_>, findings: &mut FindingList) {
    let files: Vec<&NodeFile<'_>> = node.files.get(CRIO_CONF).into_iter().chain(node.below(CRIO_DROP_INS)).collect();
    let version = node.context.known_release.map(|release| release.crio_minor_version());
    let is_described = version.is_none_or(|version| DESCRIBED_VERSIONS.contains(&version));
    if !is_described || !files.iter().any(|file| file.is_judged) {
        return;
    }
    let mut settings = Vec::new();
    let mut tables = Vec::new();
    for file in files {
        // Another rule reports a file that is no TOML.
        let Some(tree) = file.text().and_then(|text| text.parse_with(toml::parse).ok()) else { continue };
        let mut reader = CrioFileReader { file, version, settings: &mut settings, tables: &mut tables, findings };
        reader.read_table(&TablePlace::default(), tree.borrowed());
    }
    for (index, setting) in settings.iter().enumerate().filter(|(_, setting)| setting.file.is_judged) {
        match settings[index + 1..].iter().rfind(|later| later.route == setting.route) {
            Some(later) => check_overridden(setting, later, findings),
            None => values::check(node, setting, &tables, version, findings),
        }
    }
}

/// Reports a value that a later file of the operator's replaces. The values of `storage_option` add up.
fn check_overridden(setting: &CrioSetting<'_>, later: &CrioSetting<'_>, findings: &mut FindingList) {
    if later.file.is_stock() && later.value != setting.value && setting.key.name != "storage_option" {
        let problem = format!(
            "sets {}, but that has no effect, because the file {} of the operator's {} is read later and sets it again",
            setting.route.shortened(),
            later.file.name(),
            later.file.entry.source.name()
        );
        let fix = format!("Put the setting in a file in {CRIO_DROP_INS} whose name sorts after {}.", later.file.name());
        setting.file.report(findings, Rule::OverriddenSetting, &problem).fix(fix);
    }
}

/// Where a table stands in a file.
#[derive(Default)]
struct TablePlace {
    /// The table as the schema writes it, such as `crio.runtime.runtimes.*`.
    pattern: String,
    /// The same with the names that the file has chosen, such as `crio.runtime.runtimes.crun`.
    route: InputText,
}

impl TablePlace {
    fn enter(&self, pattern: &str, name: InputStr<'_>) -> Self {
        let join =
            |outer: &str, inner: &str| if outer.is_empty() { inner.to_owned() } else { format!("{outer}.{inner}") };
        let route = self.route.borrowed().zip(name).map(|(outer, inner)| join(outer, inner));
        Self { pattern: join(&self.pattern, pattern), route }
    }
}

/// Walks one file along the schema. It collects the settings that CRI-O takes, and reports the others.
struct CrioFileReader<'r, 'a> {
    file: &'a NodeFile<'a>,
    /// The minor version of CRI-O, if the release is known.
    version: Option<u32>,
    settings: &'r mut Vec<CrioSetting<'a>>,
    /// The routes of the tables that the files so far have.
    tables: &'r mut Vec<InputText>,
    findings: &'r mut FindingList,
}

impl CrioFileReader<'_, '_> {
    fn read_table(&mut self, place: &TablePlace, table: InputTree<'_>) {
        self.tables.push(place.route.clone());
        if place.pattern == "crio.runtime.workloads.*" {
            self.check_workload(place, table);
        }
        for (name, value) in table.entries() {
            let inner =
                schema::inner_tables(&place.pattern).find(|inner| *inner == "*" || name.eq_ignore_ascii_case(inner));
            let key = schema::all_keys().find(|key| key.table == place.pattern && name.eq_ignore_ascii_case(key.name));
            match (inner, key) {
                (Some(inner), _) => {
                    self.read_inner_table(&place.enter(inner, if inner == "*" { name } else { inner.into() }), value)
                }
                (None, Some(key)) => self.read_key(place, key, value),
                (None, None) => self.report_unknown_key(place, name, value),
            }
        }
    }

    fn read_inner_table(&mut self, place: &TablePlace, value: InputTree<'_>) {
        let holds_named_tables = schema::inner_tables(&place.pattern).any(|inner| inner == "*");
        if value.is_map() {
            self.read_table(place, value);
        } else if holds_named_tables {
            self.report_ignored(&format!(
                "has {} as {}, and CRI-O ignores it unless it is a table",
                place.route,
                value.type_name()
            ));
        } else {
            self.report_fatal(&format!(
                "has {} as {}, and it must be a table",
                place.route.shortened(),
                value.type_name()
            ));
        }
    }

    fn read_key(&mut self, place: &TablePlace, key: CrioKey, value: InputTree<'_>) {
        let route = place.enter(key.name, key.name.into()).route;
        if let Some(version) = self.version.filter(|version| !key.versions.contains(version)) {
            let when = if version < *key.versions.start() { "does not have yet" } else { "no longer has" };
            return self.report_ignored(&format!(
                "sets {}, which this release's CRI-O 1.{version} {when}, and ignores",
                route.shortened()
            ));
        }
        if key.value_type != ValueType::Unchecked && has_template_marks(value.text()) {
            return;
        }
        match value.evaluate(|value| key.value_type.unmet_by(value)) {
            Some(expected) => self.report_fatal(&format!(
                "sets {} to {}, and it must be {expected}",
                route.shortened(),
                value.type_name()
            )),
            None => self.settings.push(CrioSetting {
                file: self.file,
                route,
                key,
                value: value.map(|value| Box::new(value.clone())),
            }),
        }
    }

    fn check_workload(&mut self, place: &TablePlace, table: InputTree<'_>) {
        let has_workloads = self.version.is_none_or(|version| {
            schema::all_keys().any(|key| key.table == place.pattern && key.versions.contains(&version))
        });
        let mut keys = table.entries();
        let is_activated =
            keys.any(|(name, value)| name.eq_ignore_ascii_case("activation_annotation") && !value.is_zero());
        // A later file's table for a workload replaces an earlier one's whole, so each must be complete.
        if has_workloads && !is_activated {
            self.report_fatal(&format!(
                "has the workload {} without an activation_annotation",
                place.route.shortened()
            ));
        }
    }

    fn report_unknown_key(&mut self, place: &TablePlace, name: InputStr<'_>, value: InputTree<'_>) {
        let what = if value.is_map() { "table" } else { "key" };
        let route = place.enter("*", name).route;
        let problem = format!(
            "has the {what} {}, which CRI-O does not know and ignores{}",
            route.shortened(),
            self.hint(place, name)
        );
        self.report_ignored(&problem);
    }

    /// Returns the end of a message that says what an unknown key was probably meant to be.
    fn hint(&self, place: &TablePlace, name: InputStr<'_>) -> String {
        let homes = schema::all_keys().filter(|key| name.eq_ignore_ascii_case(key.name));
        let homes: Vec<String> = homes.map(|key| format!("[{}]", key.table.replace('*', "NAME"))).collect();
        if !homes.is_empty() {
            return format!("; it belongs in {}", homes.join(" or "));
        }
        let is_in_version = |key: &CrioKey| self.version.is_none_or(|version| key.versions.contains(&version));
        let keys = schema::all_keys().filter(|key| key.table == place.pattern && is_in_version(key));
        let known = distinct(keys.map(|key| key.name).chain(schema::inner_tables(&place.pattern)));
        match name.evaluate(|name| closest_known_name(name, known.iter().copied())) {
            Some(similar) => format!("; it may mean {similar}"),
            None if (1..=6).contains(&known.len()) => format!("; it knows only {} there", join_with_and(known, 6)),
            None => String::new(),
        }
    }

    fn report_ignored(&mut self, problem: &str) {
        if self.file.is_judged {
            self.file.report(self.findings, Rule::UnknownCrioKey, problem);
        }
    }

    fn report_fatal(&mut self, problem: &str) {
        if self.file.is_judged {
            self.file.report(self.findings, Rule::FatalCrioSetting, &format!("{problem}, so CRI-O does not start"));
        }
    }
}
