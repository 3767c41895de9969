//! This file masks changes for a public report, so that only what is known to be safe stays.
//!
//! What stays is what was done to what kind of thing, the structure of the config, registries and certificates. The
//! keys in a file are masked too, since they are its content as much as the values are.

use super::change::{ChangeDetail, ChangeOp, DetailSubject, SpecChange};
use crate::content::secrets::{MASK, SecretMasking, is_public_field, is_registry};
use crate::model::target::ConfigTarget;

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

pub fn mask_all_but_safe(change: &mut SpecChange) {
    let is_in_contents = matches!(change.target, ConfigTarget::Path(_) | ConfigTarget::Unit(_));
    change.details.retain(|detail| (detail.op, detail.subject) != (ChangeOp::Context, DetailSubject::Line));
    for detail in change.details.iter_mut().filter(|detail| detail.op != ChangeOp::Note) {
        let key = detail.key.clone();
        match detail.subject {
            DetailSubject::Certificate if detail.certificate.is_some() => {}
            DetailSubject::Dropin | DetailSubject::Entry | DetailSubject::Extension => {}
            DetailSubject::Argument => detail.key = SecretMasking::AllMasked.mask_kernel_argument(&key),
            DetailSubject::Line
            | DetailSubject::Comment
            | DetailSubject::Content
            | DetailSubject::ProxySetting
            | DetailSubject::NoProxyEntry => {
                mask_values_unless(detail, |_| false);
            }
            DetailSubject::Mirror | DetailSubject::SearchRegistry => mask_values_unless(detail, describes_registry),
            DetailSubject::Registry | DetailSubject::Credential => mask_key_unless(detail, describes_registry),
            DetailSubject::Certificate | DetailSubject::PemBlock | DetailSubject::SshKey => {
                mask_key_unless(detail, str::is_empty)
            }
            DetailSubject::Setting if is_in_contents => mask_key_unless(detail, is_unit_directive),
            DetailSubject::Setting | DetailSubject::Attribute => {
                mask_values_unless(detail, |value| is_public_field(&key, value))
            }
        }
    }
}

fn mask_values_unless(detail: &mut ChangeDetail, is_safe: impl Fn(&str) -> bool) {
    for value in detail.old.iter_mut().chain(&mut detail.new).filter(|value| !is_safe(value)) {
        MASK.clone_into(value);
    }
}

/// Masks the key unless `is_safe` holds for it, and masks the values unless they are booleans.
fn mask_key_unless(detail: &mut ChangeDetail, is_safe: impl Fn(&str) -> bool) {
    if !is_safe(&detail.key) {
        MASK.clone_into(&mut detail.key);
    }
    mask_values_unless(detail, |value| matches!(value, "true" | "false"));
}

fn describes_registry(text: &str) -> bool {
    text.split([' ', '(', ')', ',']).all(|word| word.is_empty() || is_registry(word) || REGISTRY_TRAITS.contains(&word))
}

/// Whether `key` is a well-known systemd directive with its section, such as `[Service] ExecStart`.
fn is_unit_directive(key: &str) -> bool {
    key.split_once(' ')
        .is_some_and(|(section, name)| UNIT_SECTIONS.contains(&section) && UNIT_DIRECTIVES.contains(&name))
}
