//! This file masks changes for a public report, so that only what is known to be safe stays.
//!
//! What stays is what was done to what kind of thing, the structure of the config, registries and certificates. The
//! keys in a file are masked too, since they are its content as much as the values are.

use super::change::{Change, Detail, Op, Subject};
use crate::content::secrets::{MASK, Secrets, is_public_field, is_registry};
use crate::model::target::Target;

/// The words with which a registry or a mirror is described.
const REGISTRY_TRAITS: [&str; 5] = ["blocked", "insecure", "at", "digest-only", "tag-only"];
const UNIT_SECTIONS: [&str; 7] = ["[Unit]", "[Service]", "[Install]", "[Timer]", "[Mount]", "[Socket]", "[Manager]"];
#[rustfmt::skip]
const UNIT_DIRECTIVES: [&str; 30] = [
    "After", "Before", "Wants", "Requires", "WantedBy", "RequiredBy", "Conflicts", "Description", "ConditionPathExists",
    "Type", "ExecStart", "ExecStartPre", "ExecStartPost", "ExecStop", "ExecReload", "ExecCondition", "Environment",
    "EnvironmentFile", "DefaultEnvironment", "Restart", "RestartSec", "RemainAfterExit", "TimeoutStartSec", "User",
    "Slice", "OnCalendar", "What", "Where", "Options", "CPUAffinity",
];

pub fn all_but_the_safe(change: &mut Change) {
    let is_in_contents = matches!(change.target, Target::Path(_) | Target::Unit(_));
    change.details.retain(|detail| (detail.op, detail.subject) != (Op::Context, Subject::Line));
    for detail in change.details.iter_mut().filter(|detail| detail.op != Op::Note) {
        let key = detail.key.clone();
        match detail.subject {
            Subject::Certificate if detail.certificate.is_some() => {}
            Subject::Dropin | Subject::Entry | Subject::Extension => {}
            Subject::Argument => detail.key = Secrets::AllMasked.argument(&key),
            Subject::Line | Subject::Comment | Subject::Content | Subject::ProxySetting | Subject::NoProxyEntry => {
                keep_values(detail, |_| false);
            }
            Subject::Mirror | Subject::SearchRegistry => keep_values(detail, describes_registry),
            Subject::Registry | Subject::Credential => keep_key(detail, describes_registry),
            Subject::Certificate | Subject::PemBlock | Subject::SshKey => keep_key(detail, str::is_empty),
            Subject::Setting if is_in_contents => keep_key(detail, is_unit_directive),
            Subject::Setting | Subject::Attribute => keep_values(detail, |value| is_public_field(&key, value)),
        }
    }
}

fn keep_values(detail: &mut Detail, is_safe: impl Fn(&str) -> bool) {
    for value in detail.old.iter_mut().chain(&mut detail.new).filter(|value| !is_safe(value)) {
        MASK.clone_into(value);
    }
}

/// Masks the key unless `is_safe` holds for it, and masks the values unless they are booleans.
fn keep_key(detail: &mut Detail, is_safe: impl Fn(&str) -> bool) {
    if !is_safe(&detail.key) {
        MASK.clone_into(&mut detail.key);
    }
    keep_values(detail, |value| matches!(value, "true" | "false"));
}

fn describes_registry(text: &str) -> bool {
    text.split([' ', '(', ')', ',']).all(|word| word.is_empty() || is_registry(word) || REGISTRY_TRAITS.contains(&word))
}

/// Whether `key` is a well-known systemd directive with its section, such as `[Service] ExecStart`.
fn is_unit_directive(key: &str) -> bool {
    key.split_once(' ')
        .is_some_and(|(section, name)| UNIT_SECTIONS.contains(&section) && UNIT_DIRECTIVES.contains(&name))
}
