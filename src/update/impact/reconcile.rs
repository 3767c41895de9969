//! This file finds the changes that are fine at first boot, but that the daemon refuses on a running node.
//!
//! It corresponds to the daemon's `reconcilable`.

use super::config_diff::DaemonConfigDiff;
use super::{DaemonContext, NodeAction, NodeEffect, ReasonedAction};
use crate::model::ignition::{DIRECTORIES, IgnitionConfig, IgnitionUser, LINKS, USERS};
use crate::model::paths;
use crate::model::release::{Release, ReleaseFeature};
use crate::model::target::ConfigTarget;

/// The lists that only Ignition applies, each with the name by which a cluster may exempt it from the check.
const FIRST_BOOT_ONLY: [(&str, Option<&str>); 7] = [
    ("storage.disks", Some("Disks")),
    ("storage.filesystems", Some("FileSystems")),
    ("storage.raid", Some("Raid")),
    ("passwd.groups", None),
    ("kernelArguments.shouldExist", None),
    ("kernelArguments.shouldNotExist", None),
    ("networkd.units", None),
];

/// Returns the lists of the Ignition config that may not change at all, beside directories and links.
pub fn unchangeable_lists(daemon: &DaemonContext<'_>) -> Vec<&'static str> {
    let exempt: Vec<&str> = match daemon.machine_configuration() {
        Some(configuration) if daemon.allows(ReleaseFeature::IRRECONCILABLE_OVERRIDES) => {
            configuration.spec().at("irreconcilableValidationOverrides.storage").strings().collect()
        }
        _ => Vec::new(),
    };
    let fixed = FIRST_BOOT_ONLY.into_iter().filter(|(_, name)| name.is_none_or(|name| !exempt.contains(&name)));
    fixed.map(|(list, _)| list).collect()
}

/// Returns an irreconcilable effect for each target whose change the daemon refuses.
pub fn irreconcilable_effects(config_diff: &DaemonConfigDiff, daemon: &DaemonContext<'_>) -> Vec<NodeEffect> {
    let mut found = Vec::new();
    if let Some(fault) = &config_diff.fault {
        let reason = format!("the daemon does not accept it: {}: {}", fault.field, fault.rule);
        found.push(irreconcilable(ConfigTarget::field("config"), &reason));
    }
    for list in unchangeable_lists(daemon).into_iter().filter(|list| config_diff.differs(list)) {
        found.push(irreconcilable(ConfigTarget::field(list), "only Ignition applies it, at first boot"));
    }
    refuse_directories_and_links(config_diff, &mut found);
    if config_diff.differs(USERS) {
        refuse_users(config_diff, daemon.release, &mut found);
    }
    refuse_files(config_diff, daemon.release, &mut found);
    if config_diff.old.get("fips").is_true() != config_diff.new.get("fips").is_true() {
        found.push(irreconcilable(ConfigTarget::field("fips"), "FIPS mode is chosen at install"));
    }
    found
}

fn irreconcilable(target: ConfigTarget, reason: &str) -> NodeEffect {
    NodeEffect::new(target, ReasonedAction::new(NodeAction::Irreconcilable, reason))
}

fn refuse_directories_and_links(config_diff: &DaemonConfigDiff, found: &mut Vec<NodeEffect>) {
    for list in [DIRECTORIES, LINKS] {
        // A config without any link is let through, whatever links the old one had.
        let drops_all_links = list == LINKS && config_diff.new.get("config").at(LINKS).is_zero();
        if drops_all_links || !config_diff.differs(list) {
            continue;
        }
        let mut targets: Vec<ConfigTarget> =
            config_diff.changed_keys(list, "path").into_iter().map(ConfigTarget::Path).collect();
        if targets.is_empty() {
            targets.push(ConfigTarget::field(list));
        }
        for target in targets {
            found.push(irreconcilable(target, "directories and links are made only at first boot"));
        }
    }
}

fn refuse_users(config_diff: &DaemonConfigDiff, release: Release, found: &mut Vec<NodeEffect>) {
    let new_config = IgnitionConfig::from_spec(&config_diff.new);
    for user in new_config.users() {
        if let Some(reason) = why_user_is_irreconcilable(user, release) {
            found.push(irreconcilable(ConfigTarget::User(user.name().to_owned()), reason));
        }
    }
    if new_config.users().next().is_none() && !release.has(ReleaseFeature::MAY_REMOVE_ALL_USERS) {
        for user in IgnitionConfig::from_spec(&config_diff.old).users() {
            let reason = "this release does not let the last user be removed";
            found.push(irreconcilable(ConfigTarget::User(user.name().to_owned()), reason));
        }
    }
}

fn refuse_files(config_diff: &DaemonConfigDiff, release: Release, found: &mut Vec<NodeEffect>) {
    for file in IgnitionConfig::from_spec(&config_diff.new).files() {
        let reason = if file.appends() {
            "the daemon cannot append to a file"
        } else if file.path() == paths::FORCE_FILE && release.has(ReleaseFeature::REFUSES_FORCE_FILE) {
            "a config may not write the daemon's force file"
        } else {
            continue;
        };
        found.push(irreconcilable(ConfigTarget::Path(file.path().to_owned()), reason));
    }
}

fn why_user_is_irreconcilable(user: IgnitionUser<'_>, release: Release) -> Option<&'static str> {
    let has_password = user.0.has("passwordHash") && release.has(ReleaseFeature::KEEPS_PASSWORD_HASH);
    let changeable: &[&str] =
        if has_password { &["name", "sshAuthorizedKeys", "passwordHash"] } else { &["name", "sshAuthorizedKeys"] };
    if user.name() != "core" {
        Some("no user but core can be changed")
    } else if !user.0.entries().iter().all(|(key, _)| changeable.contains(&&**key)) {
        Some("only the SSH keys of core, and from 4.13 its password hash, can be changed")
    } else if user.0.get("sshAuthorizedKeys").is_zero() && !has_password {
        Some("core must keep at least one SSH key")
    } else {
        None
    }
}
