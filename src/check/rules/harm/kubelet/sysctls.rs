//! The sysctls that pods may be allowed to set.

use super::verdict::{Harms, Subject, shown};
use crate::model::release::{Feature, Release};

const SETTING: &str = "allowedUnsafeSysctls";
const LONGEST: usize = 253;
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

pub fn judge(subject: &Subject<'_>, harms: &mut Harms) {
    let problem = subject.conf.at(SETTING).items().iter().find_map(|sysctl| {
        let problem = if !is_pattern(sysctl.text()) {
            "is no name in lower case, with a * at the end at most"
        } else if !is_namespaced(sysctl.text(), subject.release) {
            "is not namespaced"
        } else {
            return None;
        };
        Some(format!("holds {}, which {problem}", shown(sysctl)))
    });
    problem.map(|problem| harms.fatal(SETTING, problem));
}

fn is_pattern(text: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_segment = |segment: &str| {
        segment.starts_with(is_plain)
            && segment.ends_with(is_plain)
            && segment.chars().all(|c| is_plain(c) || "-_".contains(c))
    };
    // The star stands for the rest of a name.
    let name = text.strip_suffix('*').map_or_else(|| text.to_owned(), |start| format!("{start}0"));
    text.len() <= LONGEST && name.split(['.', '/']).all(is_segment)
}

fn is_namespaced(pattern: &str, release: Release) -> bool {
    let name = pattern.trim_end_matches('*').replace('/', ".");
    let is_of_family = |family: &&str| {
        if release.has(Feature::KNOWS_IPC_SYSCTLS_BY_NAME) { name == *family } else { name.starts_with(family) }
    };
    NAMESPACED_TREES.iter().any(|tree| name.starts_with(tree))
        || IPC_NAMES.contains(&name.as_str())
        || IPC_FAMILIES.iter().any(is_of_family)
}
