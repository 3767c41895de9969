//! This file says which values CRI-O's `Validate` functions refuse when it starts. Those that depend on the node, such
//! as the paths of programs, are not judged.

use super::CrioSetting;
use crate::check::catalogue::Rule;
use crate::check::finding::FindingList;
use crate::check::rules::consumers::{NodeFiles, has_template_marks, is_listed};
use crate::content::secrets::InputText;
use crate::model::cpu_set::CpuSet;
use crate::model::paths::{CRIO_CONF, STOCK_CRIO_DROP_IN};
use crate::model::tree::JsonTree;

/// The keys that take one of a few words, with those words.
const CHOICES: [(&str, &str); 2] = [("cgroup_manager", "systemd cgroupfs"), ("image_volumes", "mkdir ignore bind")];
const LOG_LEVELS: &str = "panic fatal error warn warning info debug trace";
const ULIMITS: &str = "core cpu data fsize locks memlock msgqueue nice nofile nproc rss rtprio rttime sigpending stack";
/// The runtimes that CRI-O or the operator's own file define.
const STOCK_RUNTIMES: &str = "runc crun";
/// The size of the buffer through which a container's log passes.
const SMALLEST_LOG_SIZE: i64 = 8192;
/// The first minor version of CRI-O that refuses spaces around the `=` of a sysctl.
const REFUSES_SPACED_SYSCTLS: u32 = 24;

/// Checks a value that no later file at hand replaces. `tables` are the routes of the tables in all files.
pub fn check(
    node: &NodeFiles<'_>,
    setting: &CrioSetting<'_>,
    tables: &[InputText],
    version: Option<u32>,
    findings: &mut FindingList,
) {
    let path = setting.file.path.as_str();
    let may_be_replaced = !node.has_stock_configs && (path == CRIO_CONF || path < STOCK_CRIO_DROP_IN);
    let (fault, is_certain) = match undefined_runtime(setting, tables) {
        // A config that is not at hand, or a package, may define the runtime.
        Some(fault) => (fault, false),
        None => match value_fault(setting, version) {
            Some(fault) => (fault, !may_be_replaced),
            None => return,
        },
    };
    let problem = format!("sets {} to {fault}, so CRI-O does not start", setting.route.shortened());
    setting.file.report(findings, Rule::FatalCrioSetting, &problem).error_if(is_certain);
}

fn undefined_runtime(setting: &CrioSetting<'_>, tables: &[InputText]) -> Option<String> {
    let name = setting.value.borrowed().non_empty().filter(|_| setting.key.name == "default_runtime")?;
    let is_defined =
        is_listed(STOCK_RUNTIMES, name) || tables.contains(&name.map(|name| format!("crio.runtime.runtimes.{name}")));
    (!is_defined).then(|| format!("{}, which no table under crio.runtime.runtimes defines", name.shortened()))
}

/// Describes the value and what is wrong with it, if CRI-O refuses it.
fn value_fault(setting: &CrioSetting<'_>, version: Option<u32>) -> Option<String> {
    let text = setting.value.borrowed().text();
    let mut items = setting.value.borrowed().flat_map(JsonTree::strings).filter(|item| !has_template_marks(*item));
    let not_among =
        |choices: &str| format!("\"{}\", which is none of {}", text.shortened(), choices.replace(' ', ", "));
    if let Some((_, choices)) = CHOICES.iter().find(|(name, _)| *name == setting.key.name) {
        return (!is_listed(choices, text)).then(|| not_among(choices));
    }
    match setting.key.name {
        "log_level" if !is_listed(LOG_LEVELS, text.to_ascii_lowercase().borrowed()) => Some(not_among(LOG_LEVELS)),
        "log_size_max" => {
            let size = setting
                .value
                .borrowed()
                .filter_map(|size| size.as_int().filter(|size| (0..SMALLEST_LOG_SIZE).contains(size)))?;
            Some(format!("{size}, and it must be negative or at least {SMALLEST_LOG_SIZE}"))
        }
        "conmon_cgroup" if !text.is_among(["", "pod"]) && !text.ends_with(".slice") => {
            Some(format!("\"{}\", which is neither pod nor a systemd slice", text.shortened()))
        }
        "infra_ctr_cpuset" | "cpuset" if text.filter_map(CpuSet::parse).is_none() && !text.contains("$") => {
            Some(format!("\"{}\", which is no list of CPUs such as 0-1,8", text.shortened()))
        }
        "default_ulimits" => {
            let item = items.find(|item| !item.evaluate(is_ulimit))?;
            Some(format!("a list with \"{}\", which is no limit such as nofile=1024:2048", item.shortened()))
        }
        "default_sysctls" => {
            let item = items.find(|item| !item.evaluate(|item| is_sysctl(item, version)))?;
            Some(format!("a list with \"{}\", which is not key=value without spaces around the =", item.shortened()))
        }
        "default_capabilities" => {
            let item = items.find(|item| item.to_ascii_lowercase().starts_with("cap_"))?;
            Some(format!("a list with {}, although the names must be written without CAP_", item.shortened()))
        }
        _ => None,
    }
}

/// Whether `text` reads `name=soft` or `name=soft:hard`, with a soft limit that is within the hard one. -1 is no limit.
fn is_ulimit(text: &str) -> bool {
    let Some((name, limits)) = text.split_once('=') else { return false };
    let (soft, hard) = limits.split_once(':').unwrap_or((limits, limits));
    let (Ok(soft), Ok(hard)) = (soft.parse::<i64>(), hard.parse::<i64>()) else { return false };
    let is_within_hard_limit = hard == -1 || (soft != -1 && soft <= hard);
    is_listed(ULIMITS, name) && is_within_hard_limit
}

fn is_sysctl(text: &str, version: Option<u32>) -> bool {
    let Some((key, value)) = text.split_once('=') else { return text.is_empty() };
    let has_spaces = key != key.trim() || value != value.trim();
    !has_spaces || version.is_some_and(|version| version < REFUSES_SPACED_SYSCTLS)
}
