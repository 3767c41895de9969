//! This file compares users. Their SSH keys are matched by fingerprint.

use super::change::{ChangeDetail, ChangeOp, DetailList, DetailSubject};
use super::units::merge_repeated_entries;
use super::{SpecDiffer, fields, pair_by_key, sequence};
use crate::content::secrets::{MASK, SecretMasking};
use crate::content::ssh::{self, SshPublicKey};
use crate::model::ignition::{IgnitionUser, USERS};
use crate::model::target::ConfigTarget;
use crate::model::words::truncate_with_ellipsis;

const SSH_KEYS: &str = "sshAuthorizedKeys";

impl SpecDiffer<'_> {
    pub(super) fn compare_users(&mut self) {
        let (old, new) = self.list_entries(USERS);
        for pair in pair_by_key(old.iter(), new.iter(), "name") {
            let target = ConfigTarget::User(pair.key.to_owned());
            if pair.op() == ChangeOp::Changed
                && let Some(redaction) = self.find_redaction(&pair)
            {
                self.mark_uncompared(target, redaction);
                continue;
            }
            if pair.old == pair.new {
                continue;
            }
            let mut old = merge_repeated_entries(&pair.old);
            let mut new = merge_repeated_entries(&pair.new);
            let (mut delta, parts) = compare_ssh_keys(IgnitionUser(&old), IgnitionUser(&new), self.options.secrets);
            for user in [&mut old, &mut new] {
                user.remove("name");
                if user.get(SSH_KEYS).is_string_list() {
                    user.remove(SSH_KEYS);
                }
            }
            delta.append(fields::compare_attributes(&old, &new, self.options.secrets));
            if delta.is_empty() && pair.op() == ChangeOp::Changed {
                delta = DetailList::bytes_only("the same keys; white space or their split into entries differs");
            }
            if let Some(change) = self.add_change(target, pair.op(), delta) {
                change.parts = parts;
            }
        }
    }
}

/// One line of a user's authorized keys.
struct AuthorizedKeyLine<'a> {
    /// The entry of `sshAuthorizedKeys` that holds the line. One entry may hold several.
    entry: &'a str,
    line: &'a str,
    /// The public key, or `None` if the line is not one.
    key: Option<SshPublicKey<'a>>,
}

impl AuthorizedKeyLine<'_> {
    fn identity(&self) -> &str {
        self.key.as_ref().map_or(self.line, |key| &key.fingerprint)
    }

    /// Returns the options in front of the key, such as `from="…"`, which restrict what it may do.
    fn options(&self) -> Option<&str> {
        self.key.as_ref().map(|key| key.options)
    }

    fn describe(&self, secrets: SecretMasking) -> String {
        match &self.key {
            Some(key) => key.describe(),
            None if self.line.starts_with("ssh-") || secrets == SecretMasking::Shown => {
                format!("{} (not a valid key)", truncate_with_ellipsis(self.line, 60))
            }
            // People paste private keys here.
            None => format!("{MASK} (not a public key)"),
        }
    }
}

/// Also gives the entries that hold the keys which differ.
fn authorized_key_lines(user: IgnitionUser<'_>) -> Vec<AuthorizedKeyLine<'_>> {
    let mut lines = Vec::new();
    for entry in user.ssh_entries() {
        lines.extend(ssh::key_lines(entry).map(|line| AuthorizedKeyLine {
            entry,
            line,
            key: SshPublicKey::parse(line),
        }));
    }
    lines
}

/// Returns how the SSH keys of a user differ, and the entries that hold the keys which came, went or moved.
fn compare_ssh_keys(old: IgnitionUser<'_>, new: IgnitionUser<'_>, secrets: SecretMasking) -> (DetailList, Vec<String>) {
    let old = authorized_key_lines(old);
    let new = authorized_key_lines(new);
    let alignment =
        sequence::align(old.iter().map(AuthorizedKeyLine::identity), new.iter().map(AuthorizedKeyLine::identity));
    let mut delta = DetailList::default();
    let mut parts = Vec::new();
    for (op, line) in alignment.differences(&old, &new) {
        delta.push(ChangeDetail::new(op, DetailSubject::SshKey, line.describe(secrets)), op != ChangeOp::Reordered);
        parts.push(line.entry.to_owned());
    }
    for (before, after) in alignment.kept_items(&old, &new) {
        if before.key != after.key {
            let detail = ChangeDetail::from_values(
                DetailSubject::SshKey,
                "",
                Some(before.describe(secrets)),
                Some(after.describe(secrets)),
            );
            delta.push(detail, before.options() != after.options());
        }
    }
    (delta, parts)
}
