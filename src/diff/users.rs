//! Users, with their SSH keys by fingerprint.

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
            if let Some(redaction) = self.redaction(&pair).filter(|_| pair.op() == Op::Changed) {
                self.give_up(target, redaction);
                continue;
            }
            if pair.old == pair.new {
                continue;
            }
            let (mut old, mut new) = (effective(&pair.old), effective(&pair.new));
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
            self.add(target, pair.op(), delta).into_iter().for_each(|change| change.parts.clone_from(&parts));
        }
    }
}

struct KeyLine<'a> {
    entry: &'a str,
    line: &'a str,
    key: Option<PublicKey<'a>>,
}

impl KeyLine<'_> {
    fn identity(&self) -> &str {
        self.key.as_ref().map_or(self.line, |key| &key.fingerprint)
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
fn keys(old: User<'_>, new: User<'_>, secrets: Secrets) -> (Delta, Vec<String>) {
    fn lines(user: User<'_>) -> Vec<KeyLine<'_>> {
        user.ssh_entries()
            .flat_map(|entry| {
                ssh::key_lines(entry).map(move |line| KeyLine { entry, line, key: PublicKey::parse(line) })
            })
            .collect()
    }
    let (old, new) = (lines(old), lines(new));
    let alignment = sequence::align(old.iter().map(KeyLine::identity), new.iter().map(KeyLine::identity));
    let (mut delta, mut parts) = (Delta::default(), Vec::new());
    for (op, line) in alignment.differences(&old, &new) {
        delta.push(Detail::of(op, Subject::SshKey, line.describe(secrets)), op != Op::Reordered);
        parts.push(line.entry.to_owned());
    }
    for (old, new) in alignment
        .kept
        .iter()
        .map(|(before, after)| (&old[*before], &new[*after]))
        .filter(|(old, new)| old.key != new.key)
    {
        let options = |line: &KeyLine<'_>| line.key.as_ref().map(|key| key.options.to_owned());
        delta.push(
            Detail::between(Subject::SshKey, "", Some(old.describe(secrets)), Some(new.describe(secrets))),
            options(old) != options(new),
        );
    }
    (delta, parts)
}
