//! The rule for units that systemd refuses to load. It follows the checks that `systemd-analyze verify` also runs.

use super::command::{COMMAND_KEYS, CommandLine};
use super::{AssembledUnit, UnitPart, ignored, parse_boolean};
use crate::check::catalogue::Rule;
use crate::check::finding::FindingList;
use crate::check::rules::consumers::{has_template_marks, is_listed};
use crate::check::rules::harm::is_essential_unit;
use crate::model::paths;

/// Services of the OS or the operator that are known to have one `ExecStart`, and not to be of type `oneshot`.
const KNOWN_DAEMONS: &str = "kubelet.service crio.service NetworkManager.service sshd.service chronyd.service";

pub fn check(unit: &AssembledUnit<'_>, findings: &mut FindingList) {
    let is_readable = unit.parts.iter().all(|part| part.settings().is_some());
    if !is_readable {
        return;
    }
    let mut report = |part: &UnitPart<'_>, fault: &str| {
        let is_essential = is_essential_unit(unit.name);
        let consequence = if is_essential { " and the node does not come back from its reboot" } else { "" };
        let problem = format!("{fault}, so systemd refuses to load the unit{consequence}");
        part.file.report(findings, Rule::UnloadableUnit, &problem).error_if(is_essential);
    };
    for part in unit.judged_parts().filter(|_| unit.section == "Service") {
        for key in COMMAND_KEYS {
            let commands = part.values("Service", key).into_iter().filter(|text| !text.is_empty());
            let mut strict_commands = commands.map(CommandLine::parse).filter(|command| !command.may_fail());
            if let Some(fault) = strict_commands.find_map(|command| command.fault()) {
                return report(part, &format!("has an {key} that {fault}"));
            }
        }
    }
    let sets_command = |part: &&UnitPart<'_>| !part.values("Service", "ExecStart").is_empty();
    let Some(culprit) = unit.judged_parts().rfind(sets_command).or(unit.judged_parts().next()) else { return };
    if let Some(fault) = whole_unit_fault(unit) {
        report(culprit, &fault);
    }
}

/// Says what systemd has against the settings of all parts together.
fn whole_unit_fault(unit: &AssembledUnit<'_>) -> Option<String> {
    if unit.section == "Service" {
        return service_fault(unit);
    }
    if !unit.has_main_file() {
        return None;
    }
    let lacks_key = |prefixes: &[&str]| {
        let mut keys = unit.parts.iter().flat_map(|part| part.keys()).filter(|(section, _)| *section == unit.section);
        !keys.any(|(_, key)| prefixes.iter().any(|prefix| key.starts_with(prefix)))
    };
    match unit.section {
        "Mount" if unit.value("What").is_none() => Some("has no What".to_owned()),
        "Mount" | "Automount" => name_fault(unit, "Where"),
        "Swap" => name_fault(unit, "What"),
        "Timer" if lacks_key(&["On"]) => Some("has no setting such as OnCalendar that says when it fires".to_owned()),
        "Path" if lacks_key(&["Path", "DirectoryNotEmpty"]) => Some("has no path to watch".to_owned()),
        "Socket" if lacks_key(&["Listen"]) => Some("has no setting such as ListenStream".to_owned()),
        _ => None,
    }
}

fn service_fault(unit: &AssembledUnit<'_>) -> Option<String> {
    let has_unseen_main_file = !unit.has_main_file();
    if has_unseen_main_file && !is_listed(KNOWN_DAEMONS, unit.name) {
        return None;
    }
    let keeps_unseen_command =
        has_unseen_main_file && !unit.assignments("Service", "ExecStart").iter().any(|command| command.is_empty());
    let commands = unit.list("Service", "ExecStart");
    let written_count: usize = commands.iter().map(|text| CommandLine::parse(*text).command_count()).sum();
    let command_count = written_count + usize::from(keeps_unseen_command);

    let types = unit.assignments("Service", "Type");
    if types.iter().any(|value| has_template_marks(*value)) {
        return None;
    }
    let default_type = if command_count == 0 && !has_unseen_main_file { "oneshot" } else { "simple" };
    let service_type =
        types.into_iter().rfind(|value| ignored::is_valid_choice("Type", *value)).unwrap_or(default_type.into());
    let is_oneshot = service_type == "oneshot";

    let remains = unit.value("RemainAfterExit").and_then(parse_boolean) == Some(true);
    let only_stops = remains && unit.value("ExecStop").is_some();
    let has_other_purpose = only_stops || !unit.list("Unit", "SuccessAction").is_empty();
    let may_lack_command = is_oneshot && has_other_purpose;
    let fault = if command_count == 0 && !may_lack_command {
        "leaves the service without an ExecStart"
    } else if command_count > 1 && !is_oneshot && unit.parts.len() + usize::from(has_unseen_main_file) > 1 {
        "gives the service a second ExecStart without an empty ExecStart= line before it"
    } else if command_count > 1 && !is_oneshot {
        "has more than one ExecStart command, which only Type=oneshot allows"
    } else if is_oneshot && unit.value("Restart").is_some_and(|when| when.is_among(["always", "on-success"])) {
        "combines Type=oneshot with a Restart of always or on-success"
    } else if service_type == "dbus" && unit.value("BusName").is_none() && !has_unseen_main_file {
        "has Type=dbus and no BusName"
    } else {
        return None;
    };
    Some(fault.to_owned())
}

/// Says so if the unit is not named after the path in `key`, as mount, automount and swap units must be.
fn name_fault(unit: &AssembledUnit<'_>, key: &str) -> Option<String> {
    let path =
        unit.value(key).filter(|path| path.starts_with("/") && !path.contains("%") && !has_template_marks(*path))?;
    let expected = path.map(|path| format!("{}.{}", escape_path(path), paths::extension(unit.name)));
    (expected != unit.name)
        .then(|| format!("has {key}={} and must therefore be named {}", path.shortened(), expected.shortened()))
}

/// Returns the name of the unit for a path, as `systemd-escape --path` does.
fn escape_path(path: &str) -> String {
    let path = paths::clean(path);
    if path == "/" {
        return "-".to_owned();
    }
    let mut name = String::new();
    for byte in path.bytes().skip(1) {
        match byte {
            b'/' => name.push('-'),
            b'.' if !name.is_empty() => name.push('.'),
            b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b':' | b'_' => name.push(byte.into()),
            _ => name += &format!("\\x{byte:02x}"),
        }
    }
    name
}
