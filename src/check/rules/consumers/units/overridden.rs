//! The rule for a setting of a unit that a stock drop-in undoes, because systemd applies drop-ins in the order of their
//! names, whichever config they come from.

use super::{AssembledUnit, UnitPart};
use crate::check::catalogue::Rule;
use crate::check::finding::FindingList;
use crate::content::secrets::{InputStr, InputText};

/// The keys that begin like this hold one value, so a later value replaces an earlier one. Most others add to a list.
const SINGLE_VALUE_PREFIXES: [&str; 12] = [
    "Type",
    "Restart",
    "Timeout",
    "Nice",
    "Limit",
    "Memory",
    "CPUWeight",
    "CPUQuota",
    "IOScheduling",
    "OOM",
    "Slice",
    "User",
];
/// An empty value does not reset the keys that begin like this, since a dependency cannot be taken back.
const DEPENDENCY_PREFIXES: [&str; 4] = ["After", "Before", "Want", "Require"];

pub fn check(unit: &AssembledUnit<'_>, findings: &mut FindingList) {
    for (index, part) in unit.parts.iter().enumerate().filter(|(_, part)| part.file.is_judged) {
        for stock in unit.parts[index + 1..].iter().filter(|later| later.file.is_stock()) {
            for setting in part.keys().flat_map(|(section, key)| lost_settings(part, stock, section, key)) {
                let name = stock.file.name();
                let problem = format!(
                    "sets {}, but that has no effect, because the drop-in {name} of the operator's {} sorts later and sets it again",
                    setting.shortened(),
                    stock.file.entry.source.name()
                );
                part.file.report(findings, Rule::OverriddenSetting, &problem).fix(format!(
                    "Put the setting in a drop-in whose name sorts after {name}, and keep what that one needs."
                ));
            }
        }
    }
}

/// Returns the key, or the environment variables under it, if `later` undoes what `part` sets them to.
fn lost_settings(
    part: &UnitPart<'_>,
    later: &UnitPart<'_>,
    section: InputStr<'_>,
    key: InputStr<'_>,
) -> Vec<InputText> {
    let own_values = part.values(section, key);
    let later_values = later.values(section, key);
    if later_values.is_empty() || own_values == later_values {
        return Vec::new();
    }
    let begins_with = |prefixes: &[&str]| prefixes.iter().any(|prefix| key.starts_with(prefix));
    let is_reset = later_values.iter().any(InputStr::is_empty) && !begins_with(&DEPENDENCY_PREFIXES);
    if is_reset || begins_with(&SINGLE_VALUE_PREFIXES) {
        return vec![key.to_text()];
    }
    if key != "Environment" {
        return Vec::new();
    }
    let later_variables = variables(&later_values);
    let mut lost = Vec::new();
    for (name, value) in variables(&own_values) {
        if later_variables.iter().any(|(later_name, later_value)| *later_name == name && *later_value != value) {
            lost.push(name);
        }
    }
    lost
}

/// Returns the name and value of each variable in the values of `Environment`.
fn variables(values: &[InputStr<'_>]) -> Vec<(InputText, InputText)> {
    let words = values.iter().flat_map(|value| value.flat_map(|value| shlex::split(value).unwrap_or_default()));
    words
        .filter_map(|word| word.borrowed().split_once(&['=']).map(|(name, value)| (name.to_text(), value.to_text())))
        .collect()
}
