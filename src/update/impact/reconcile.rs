//! Changes that are fine at first boot and that the daemon refuses on a running node.

use super::transition::Transition;
use super::{Action, Effect, Site};
use crate::model::ignition::{DIRECTORIES, Ignition, LINKS, USERS, User};
use crate::model::paths;
use crate::model::release::{Feature, Release};
use crate::model::target::Target;

/// Each with the name by which a cluster may exempt it.
const FIRST_BOOT_ONLY: [(&str, Option<&str>); 7] = [
    ("storage.disks", Some("Disks")),
    ("storage.filesystems", Some("FileSystems")),
    ("storage.raid", Some("Raid")),
    ("passwd.groups", None),
    ("kernelArguments.shouldExist", None),
    ("kernelArguments.shouldNotExist", None),
    ("networkd.units", None),
];

/// The lists of the Ignition config that may not change at all, beside directories and links.
pub fn fixed_lists(site: &Site<'_>) -> Vec<&'static str> {
    let exempt: Vec<&str> = match site.configuration() {
        Some(configuration) if site.allows(Feature::IRRECONCILABLE_OVERRIDES) => {
            configuration.spec().at("irreconcilableValidationOverrides.storage").strings().collect()
        }
        _ => Vec::new(),
    };
    let fixed = FIRST_BOOT_ONLY.into_iter().filter(|(_, name)| name.is_none_or(|name| !exempt.contains(&name)));
    fixed.map(|(list, _)| list).collect()
}

pub fn obstacles(transition: &Transition, site: &Site<'_>) -> Vec<Effect> {
    let (after, release) = (Ignition::of_spec(&transition.new), site.release);
    let mut found = Vec::new();
    let mut refuse = |target, reason: &str| found.push(Effect::new(target, (Action::Irreconcilable, reason.into())));
    if let Some(fault) = &transition.fault {
        refuse(Target::field("config"), &format!("the daemon does not accept it: {}: {}", fault.field, fault.rule));
    }
    for list in fixed_lists(site).into_iter().filter(|list| transition.differs(list)) {
        refuse(Target::field(list), "only Ignition applies it, at first boot");
    }
    // A config without any link is let through, whatever links the old one had.
    let may_drop_links = after.0.at(LINKS).is_zero();
    for list in [DIRECTORIES, LINKS] {
        if !transition.differs(list) || list == LINKS && may_drop_links {
            continue;
        }
        let mut targets: Vec<Target> = transition.changed(list, "path").into_iter().map(Target::Path).collect();
        if targets.is_empty() {
            targets.push(Target::field(list));
        }
        targets.into_iter().for_each(|target| refuse(target, "directories and links are made only at first boot"));
    }
    if transition.differs(USERS) {
        for user in after.users() {
            if let Some(reason) = user_obstacle(user, release) {
                refuse(Target::User(user.name().to_owned()), reason);
            }
        }
        if after.users().next().is_none() && !release.has(Feature::MAY_REMOVE_ALL_USERS) {
            for user in Ignition::of_spec(&transition.old).users() {
                refuse(Target::User(user.name().to_owned()), "this release does not let the last user be removed");
            }
        }
    }
    for file in after.files() {
        if file.appends() {
            refuse(Target::Path(file.path().to_owned()), "the daemon cannot append to a file");
        } else if file.path() == paths::FORCE_FILE && release.has(Feature::REFUSES_FORCE_FILE) {
            refuse(Target::Path(file.path().to_owned()), "a config may not write the daemon's force file");
        }
    }
    if transition.old.get("fips").is_true() != transition.new.get("fips").is_true() {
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
    } else if user.0.get("sshAuthorizedKeys").is_zero() && !has_password {
        Some("core must keep at least one SSH key")
    } else {
        None
    }
}
