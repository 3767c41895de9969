//! Validates `allowedUnsafeSysctls`, the sysctls that pods may set. The kubelet accepts only those that the kernel
//! keeps apart for each namespace.

use super::validation::{KubeletProblems, KubeletValidation};
use crate::model::release::{Release, ReleaseFeature};

const SETTING: &str = "allowedUnsafeSysctls";
const LONGEST_PATTERN: usize = 253;
const NAMESPACED_TREES: [&str; 2] = ["net.", "fs.mqueue."];
const IPC_FAMILIES: [&str; 2] = ["kernel.shm", "kernel.msg"];
const IPC_NAMES: [&str; 8] = [
    "kernel.sem",
    "kernel.shmall",
    "kernel.shmmax",
    "kernel.shmmni",
    "kernel.shm_rmid_forced",
    "kernel.msgmax",
    "kernel.msgmnb",
    "kernel.msgmni",
];

pub fn validate(validation: &KubeletValidation<'_>, problems: &mut KubeletProblems) {
    for sysctl in validation.conf.at(SETTING).items() {
        let fault = if !sysctl.text().evaluate(is_valid_pattern) {
            "is no name in lower case, with a * at the end at most"
        } else if !sysctl.text().evaluate(|name| is_namespaced(name, validation.release)) {
            "is not namespaced"
        } else {
            continue;
        };
        problems.add_fatal(SETTING, format!("holds {sysctl}, which {fault}"));
        return;
    }
}

/// Whether `text` is a sysctl's name, or the start of one followed by `*`.
fn is_valid_pattern(text: &str) -> bool {
    // The star stands for the rest of a name.
    let name = text.strip_suffix('*').map_or_else(|| text.to_owned(), |start| format!("{start}0"));
    text.len() <= LONGEST_PATTERN && name.split(['.', '/']).all(is_valid_segment)
}

fn is_valid_segment(segment: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let has_plain_ends = segment.starts_with(is_plain) && segment.ends_with(is_plain);
    has_plain_ends && segment.chars().all(|c| is_plain(c) || "-_".contains(c))
}

fn is_namespaced(pattern: &str, release: Release) -> bool {
    let name = pattern.trim_end_matches('*').replace('/', ".");
    let is_in_ipc_family = if release.has(ReleaseFeature::KNOWS_IPC_SYSCTLS_BY_NAME) {
        IPC_FAMILIES.contains(&name.as_str())
    } else {
        IPC_FAMILIES.iter().any(|family| name.starts_with(family))
    };
    is_in_ipc_family || IPC_NAMES.contains(&name.as_str()) || NAMESPACED_TREES.iter().any(|tree| name.starts_with(tree))
}
