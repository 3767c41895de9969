//! The rule for units that systemd loads, and that still never run: nothing starts them, or their program is a file of
//! the pool's that cannot be executed.

use super::AssembledUnit;
use super::command::{COMMAND_KEYS, CommandLine};
use crate::check::catalogue::Rule;
use crate::check::finding::FindingList;
use crate::check::rules::consumers::{NodeFile, NodeFiles};
use crate::cluster::overrides::EntryForm;
use crate::model::ignition::DEFAULT_FILE_MODE;

/// The suffixes of the units that start the service of their own name.
const TRIGGER_SUFFIXES: [&str; 4] = ["timer", "path", "socket", "automount"];

pub fn check(node: &NodeFiles<'_>, unit: &AssembledUnit<'_>, findings: &mut FindingList) {
    check_programs(node, unit, findings);
    check_install_section(node, unit, findings);
}

fn check_programs(node: &NodeFiles<'_>, unit: &AssembledUnit<'_>, findings: &mut FindingList) {
    for text in COMMAND_KEYS.into_iter().flat_map(|key| unit.list("Service", key)) {
        let command = CommandLine::parse(text);
        let Some(file) = command.program().and_then(|path| node.files.get(path.for_parsing())) else { continue };
        if !file.is_judged || file.entry.form != EntryForm::File {
            continue;
        }
        if let Some((cause, fix)) = execution_fault(node, unit, file) {
            file.report(findings, Rule::UnitNeverRuns, &format!("{cause}, so {} cannot run it", unit.name)).fix(fix);
        }
    }
}

/// Says why the kernel cannot execute `file`, and how to mend that.
fn execution_fault(
    node: &NodeFiles<'_>,
    unit: &AssembledUnit<'_>,
    file: &NodeFile<'_>,
) -> Option<(String, &'static str)> {
    let mode = node.rendered_entry(file).mode().unwrap_or(DEFAULT_FILE_MODE.into());
    let changes_mode = unit.list("Service", "ExecStartPre").iter().any(|command| command.contains("chmod"));
    if mode & 0o111 == 0 && !changes_mode {
        return Some((format!("has mode 0{mode:o} and is not executable"), "Set mode: 0755, which is 493 in decimal."));
    }
    let text = file.text().filter(|text| !text.is_empty() && !text.contains("\0"))?;
    let first_line = text.borrowed().filter_map(|text| text.split('\n').next())?;
    if first_line.starts_with("#!") && first_line.ends_with("\r") {
        return Some(("has Windows line endings".to_owned(), "Save the script with Unix line endings."));
    }
    // A single word is a placeholder or encoded text, which other rules report.
    let is_script = text.evaluate(|text| text.trim().contains(char::is_whitespace)) && !first_line.contains("{{");
    (is_script && !first_line.starts_with("#!"))
        .then(|| ("does not begin with #!".to_owned(), "Make a line such as #!/bin/bash the very first of the file."))
}

/// Reports a unit that is enabled, although it does not say what should start it and nothing else refers to it.
fn check_install_section(node: &NodeFiles<'_>, unit: &AssembledUnit<'_>, findings: &mut FindingList) {
    let Some(main_part) = unit.parts.first().filter(|part| unit.has_main_file() && part.file.is_judged) else { return };
    let is_enabled = || node.merged.units().any(|entry| entry.name() == unit.name && entry.0.get("enabled").is_true());
    let has_install_section = unit.parts.iter().flat_map(|part| part.keys()).any(|(section, _)| section == "Install");
    let starts_on_demand = matches!(unit.section, "Slice" | "Target") || unit.name.contains('@');
    if has_install_section || starts_on_demand || main_part.settings().is_none() || !is_enabled() {
        return;
    }
    let stem = main_part.file.path.rsplit_once('.').map_or("", |(stem, _)| stem);
    let triggers = TRIGGER_SUFFIXES.map(|suffix| format!("{stem}.{suffix}"));
    let has_trigger = triggers.iter().any(|path| *path != main_part.file.path && node.files.contains_key(path));
    let is_linked = node.files.values().any(|file| file.name() == unit.name && file.path != main_part.file.path);
    if has_trigger || is_linked || node.mentions_elsewhere(unit.name, &main_part.file.path) {
        return;
    }
    main_part
        .file
        .report(findings, Rule::UnitNeverRuns, "is enabled but has no [Install] section, so nothing starts it at boot")
        .fix("Add an [Install] section with a line such as WantedBy=multi-user.target.");
}
