//! This file compares users. Their SSH keys are matched by fingerprint.

use super::change::{Delta, Detail, Op, Subject};
use super::units::effective;
use super::{Differ, fields, pairs, sequence};
use crate::content::secrets::{MASK, Secrets};
use crate::content::ssh::{self, PublicKey};
use crate::model::ignition::{USERS, User};
use crate::model::target::Target;
use crate::model::words::clipped;

const KEYS: &str = "sshAuthorizedKeys";

impl Differ<'_> {
    pub(super) fn users(&mut self) {
        let (old, new) = self.entries(USERS);
        for pair in pairs(old.iter(), new.iter(), "name") {
            let target = Target::User(pair.key.to_owned());
            if pair.op() == Op::Changed
                && let Some(redaction) = self.redaction(&pair)
            {
                self.give_up(target, redaction);
                continue;
            }
            if pair.old == pair.new {
                continue;
            }
            let mut old = effective(&pair.old);
            let mut new = effective(&pair.new);
            let (mut delta, parts) = keys(User(&old), User(&new), self.options.secrets);
            for user in [&mut old, &mut new] {
                user.remove("name");
                if user.get(KEYS).is_string_list() {
                    user.remove(KEYS);
                }
            }
            delta.append(fields::compare_attributes(&old, &new, self.options.secrets));
            if delta.is_empty() && pair.op() == Op::Changed {
                delta = Delta::of_bytes("the same keys; white space or their split into entries differs");
            }
            if let Some(change) = self.add(target, pair.op(), delta) {
                change.parts = parts;
            }
        }
    }
}

/// One line of a user's authorized keys.
struct KeyLine<'a> {
    /// The entry of `sshAuthorizedKeys` that holds the line. One entry may hold several.
    entry: &'a str,
    line: &'a str,
    /// The public key, or `None` if the line is not one.
    key: Option<PublicKey<'a>>,
}

impl KeyLine<'_> {
    fn identity(&self) -> &str {
        self.key.as_ref().map_or(self.line, |key| &key.fingerprint)
    }

    /// Returns the options in front of the key, such as `from="…"`, which restrict what it may do.
    fn options(&self) -> Option<&str> {
        self.key.as_ref().map(|key| key.options)
    }

    fn describe(&self, secrets: Secrets) -> String {
        match &self.key {
            Some(key) => key.describe(),
            None if self.line.starts_with("ssh-") || secrets == Secrets::Shown => {
                format!("{} (not a valid key)", clipped(self.line, 60))
            }
            // People paste private keys here.
            None => format!("{MASK} (not a public key)"),
        }
    }
}

/// Also gives the entries that hold the keys which differ.
fn authorized_key_lines(user: User<'_>) -> Vec<KeyLine<'_>> {
    let mut lines = Vec::new();
    for entry in user.ssh_entries() {
        lines.extend(ssh::key_lines(entry).map(|line| KeyLine { entry, line, key: PublicKey::parse(line) }));
    }
    lines
}

/// Returns how the SSH keys of a user differ, and the entries that hold the keys which came, went or moved.
fn keys(old: User<'_>, new: User<'_>, secrets: Secrets) -> (Delta, Vec<String>) {
    let old = authorized_key_lines(old);
    let new = authorized_key_lines(new);
    let alignment = sequence::align(old.iter().map(KeyLine::identity), new.iter().map(KeyLine::identity));
    let mut delta = Delta::default();
    let mut parts = Vec::new();
    for (op, line) in alignment.differences(&old, &new) {
        delta.push(Detail::of(op, Subject::SshKey, line.describe(secrets)), op != Op::Reordered);
        parts.push(line.entry.to_owned());
    }
    for (before, after) in alignment.kept_items(&old, &new) {
        if before.key != after.key {
            let detail =
                Detail::between(Subject::SshKey, "", Some(before.describe(secrets)), Some(after.describe(secrets)));
            delta.push(detail, before.options() != after.options());
        }
    }
    (delta, parts)
}
