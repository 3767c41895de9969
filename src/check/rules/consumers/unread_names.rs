//! The rule for a file in a drop-in folder whose name keeps the folder's program from reading it.

use super::NodeFiles;
use crate::check::catalogue::Rule;
use crate::check::finding::FindingList;
use crate::cluster::overrides::{EntryForm, EntryTarget};
use crate::model::paths;

/// Each folder, the program that reads it, and the extension that a file in it needs.
const DROP_IN_FOLDERS: [(&str, &str, &str); 12] = [
    ("/etc/NetworkManager/conf.d", "NetworkManager", "conf"),
    ("/etc/ssh/sshd_config.d", "sshd", "conf"),
    ("/etc/containers/registries.conf.d", "CRI-O", "conf"),
    ("/etc/containers/registries.d", "CRI-O", "yaml"),
    ("/etc/modprobe.d", "modprobe", "conf"),
    ("/etc/modules-load.d", "systemd", "conf"),
    ("/etc/sysctl.d", "systemd", "conf"),
    ("/etc/sysusers.d", "systemd", "conf"),
    ("/etc/tmpfiles.d", "systemd", "conf"),
    ("/etc/systemd/journald.conf.d", "systemd", "conf"),
    ("/etc/systemd/system.conf.d", "systemd", "conf"),
    ("/etc/udev/rules.d", "udev", "rules"),
];

pub fn check(node: &NodeFiles<'_>, findings: &mut FindingList) {
    for file in node.files.values().filter(|file| file.is_judged && file.entry.form == EntryForm::File) {
        let folder = DROP_IN_FOLDERS.iter().find(|(folder, ..)| *folder == paths::parent(&file.path));
        let (program, extension) = match (folder, file.target) {
            (Some(&(_, program, extension)), _) => (program, extension),
            (None, EntryTarget::DropIn { .. }) => ("systemd", "conf"),
            _ => continue,
        };
        // A unit or a script may read the file by its name, as it does an EnvironmentFile.
        if paths::extension(&file.path) == extension || node.mentions_elsewhere(&file.path, &file.path) {
            continue;
        }
        let problem =
            format!("has no effect, because {program} reads only the files in that folder that end in .{extension}");
        file.report(findings, Rule::UnreadDropIn, &problem)
            .fix(format!("Give the file a name that ends in .{extension}."));
    }
}
