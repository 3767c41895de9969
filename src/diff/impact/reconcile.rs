//! Changes that are fine at first boot and that the daemon refuses on a running node.

use super::{Action, Effect};
use crate::model::ignition::{DIRECTORIES, Ignition, LINKS, USERS, User};
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects};
use crate::model::paths;
use crate::model::release::{Feature, Release};
use crate::model::target::Target;
use crate::model::tree::Tree;

/// Each with the name by which a cluster may exempt it.
const FIRST_BOOT_ONLY: [(&str, &str); 7] = [
    ("storage.disks", "Disks"),
    ("storage.filesystems", "FileSystems"),
    ("storage.raid", "Raid"),
    ("passwd.groups", ""),
    ("kernelArguments.shouldExist", ""),
    ("kernelArguments.shouldNotExist", ""),
    ("networkd.units", ""),
];

pub fn obstacles(old: &Tree, new: &Tree, release: Release, cluster: &[Object]) -> Vec<Effect> {
    let (before, after) = (Ignition::of_spec(old), Ignition::of_spec(new));
    let mut found = Vec::new();
    let mut refuse = |target, reason: &str| {
        found.push(Effect { target, action: Action::Irreconcilable, reason: reason.to_owned(), is_assumed: false })
    };
    let differs = |list: &str| before.0.at(list).items() != after.0.at(list).items();
    let configuration =
        cluster.last_of(Kind::MachineConfiguration).filter(|_| release.has(Feature::IRRECONCILABLE_OVERRIDES));
    let is_exempt = |name| {
        configuration
            .is_some_and(|c| c.spec().at("irreconcilableValidationOverrides.storage").strings().any(|own| own == name))
    };
    for (list, _) in FIRST_BOOT_ONLY.into_iter().filter(|(list, name)| differs(list) && !is_exempt(*name)) {
        refuse(Target::field(list), "only Ignition applies it, at first boot");
    }
    for list in [DIRECTORIES, LINKS]
        .into_iter()
        .filter(|list| differs(list) && (*list != LINKS || !after.0.at(LINKS).is_zero()))
    {
        let changed = super::changed(old, new, list, "path");
        let targets = if changed.is_empty() {
            vec![Target::field(list)]
        } else {
            changed.into_iter().map(Target::Path).collect()
        };
        targets.into_iter().for_each(|target| refuse(target, "directories and links are made only at first boot"));
    }
    for user in after.users().filter(|_| differs(USERS)) {
        if let Some(reason) = user_obstacle(user, release) {
            refuse(Target::User(user.name().to_owned()), reason);
        }
    }
    for file in after.files().filter(|_| old != new) {
        if file.appends() {
            refuse(Target::Path(file.path().to_owned()), "the daemon cannot append to a file");
        } else if file.path() == paths::FORCE_FILE {
            refuse(Target::Path(file.path().to_owned()), "a config may not write the daemon's force file");
        }
    }
    if old.get("fips").is_true() != new.get("fips").is_true() {
        refuse(Target::field("fips"), "FIPS mode is chosen at install");
    }
    found
}

fn user_obstacle(user: User<'_>, release: Release) -> Option<&'static str> {
    let has_password = user.0.has("passwordHash") && release.has(Feature::KEEPS_PASSWORD_HASH);
    let is_changeable =
        |key: &str| matches!(key, "name" | "sshAuthorizedKeys") || key == "passwordHash" && has_password;
    if user.name() != "core" {
        Some("no user but core can be changed")
    } else if !user.0.entries().iter().all(|(key, _)| is_changeable(key)) {
        Some("only the SSH keys of core, and from 4.13 its password hash, can be changed")
    } else {
        (user.ssh_entries().count() == 0 && !has_password).then_some("core must keep at least one SSH key")
    }
}
