//! Messages that report a missing render, however they were quoted and wrapped.

use std::collections::HashSet;

use memchr::memmem;

use super::log::fingerprint;
use crate::content::terminal;
use crate::model::names;
use crate::model::release::Version;

/// Room for a node's name and the daemon's words before a render's name, or for another name after it.
const WINDOW_BYTES: usize = 400;
/// A log repeats the same few messages; this only bounds the memory that a hostile one takes.
const MOST_MENTIONS: usize = 100_000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Mention {
    pub name: String,
    pub pool: String,
    pub node: Option<String>,
    /// The message, or the text around it, shows that this happened during an install.
    pub at_install: bool,
    /// The cluster's own render, which newer daemons name too.
    pub in_cluster: Option<String>,
}

/// Each layer quotes a message again and terminals wrap it anywhere, so quotes and white space say nothing.
fn squeezed(text: &str) -> String {
    let noise =
        |c: &char| c.is_whitespace() || matches!(c, '\\' | '"' | '\'' | '>' | '“' | '”' | '│' | '|' | '`' | '\0');
    terminal::without_terminal_codes(text).replace("&quot;", "").chars().filter(|c| !noise(c)).collect()
}

/// The name with which `text` begins, and its pool.
fn leading_name<'a>(text: &'a str, prefix: &str) -> Option<(&'a str, &'a str)> {
    let rest = text.strip_prefix(prefix)?;
    let pool_characters =
        rest.bytes().take(254).take_while(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.'));
    let mut hyphens = pool_characters.enumerate().filter(|(_, byte)| *byte == b'-').map(|(index, _)| index);
    let end = hyphens.find(|index| *index > 0 && rest.get(index + 1..index + 33).is_some_and(names::is_hash))?;
    Some((&text[..prefix.len() + end + 33], &rest[..end]))
}

pub fn find(text: &str) -> Vec<Mention> {
    const INSTALL_SIGNS: [&str; 3] =
        ["failedtoinitializethecluster", "Inbootstrapmode", "configurationstatusforpoolmasterisempty"];
    // Before 4.1 names had no prefix.
    const OLD_WORDING: &str = "machineconfigs.machineconfiguration.openshift.io";
    let text = squeezed(text);
    let during_install = INSTALL_SIGNS.iter().any(|sign| text.contains(sign));
    let old_starts = text
        .match_indices(OLD_WORDING)
        .map(|(at, _)| at + OLD_WORDING.len())
        .filter(|at| !text[*at..].starts_with("rendered-"));
    let starts = text.match_indices("rendered-").map(|(at, _)| (at, "rendered-")).chain(old_starts.map(|at| (at, "")));
    let mut mentions = Mentions::default();
    for (start, prefix) in starts {
        let Some((name, pool)) = leading_name(&text[start..], prefix) else { continue };
        let (before, after) =
            (&text[text.floor_char_boundary(start.saturating_sub(300))..start], &text[start + name.len()..]);
        let is_bootstrap = before.ends_with("ootstrapgeneratedMC");
        if !(is_bootstrap
            || after.starts_with("notfound")
            || before.ends_with("missingMachineConfig")
            || before.ends_with("currentconfigonannotation:"))
        {
            continue;
        }
        let other =
            ["andin-clustergeneratedMC", "vsIn-clustergeneratedMC"].iter().find_map(|link| after.strip_prefix(link));
        let node = before.rsplit_once("isreporting:").and_then(|(head, _)| head.rsplit_once("Node"));
        mentions.add(Mention {
            name: name.to_owned(),
            pool: pool.to_owned(),
            node: node.map(|(_, node)| node.to_owned()),
            at_install: is_bootstrap || during_install,
            in_cluster: other.and_then(|other| leading_name(other, "rendered-")).map(|(name, _)| name.to_owned()),
        });
    }
    mentions.found
}

pub fn stated_version(text: &[u8]) -> Option<Version> {
    ["Failed to resync ", "Unable to apply ", "OpenShift Installer ", "Cluster not available for "].iter().find_map(
        |lead| {
            let rest = &text[memmem::find(text, lead.as_bytes())? + lead.len()..];
            let word = rest.split(|byte| !byte.is_ascii_alphanumeric() && !b".-".contains(byte)).next()?;
            str::from_utf8(word).ok()?.parse().ok()
        },
    )
}

/// Each mention once, in order.
#[derive(Default)]
pub struct Mentions {
    pub found: Vec<Mention>,
    known: HashSet<Mention>,
    /// The fingerprints of the messages that were read, so that a repeat costs little.
    read: HashSet<u64>,
}

impl Mentions {
    fn add(&mut self, mention: Mention) {
        if self.found.len() < MOST_MENTIONS && self.known.insert(mention.clone()) {
            self.found.push(mention);
        }
    }

    pub fn add_text(&mut self, text: &str) {
        find(text).into_iter().for_each(|mention| self.add(mention));
    }

    /// For a part of a log of any size: looks closely only where a name has the words of a report beside it.
    pub fn scan(&mut self, chunk: &[u8], is_in_bootstrap_mode: bool) {
        const PREFIX: &[u8] = b"rendered-";
        for start in memmem::find_iter(chunk, PREFIX) {
            let is_of_name = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.');
            let end = start + chunk[start..].iter().take(WINDOW_BYTES).take_while(is_of_name).count();
            let quoting = chunk[end..].iter().take_while(|byte| matches!(byte, b'\\' | b'"' | b'\'' | b' ')).count();
            let leads: [&[u8]; 3] = [b"missing MachineConfig ", b"generated MC ", b"on annotation: "];
            if !chunk[end + quoting..].starts_with(b"not found")
                && !leads.iter().any(|lead| chunk[..start].ends_with(lead))
            {
                continue;
            }
            let before = &chunk[start.saturating_sub(WINDOW_BYTES)..start];
            let from = start - before.len() + memchr::memrchr2(b'\n', b']', before).map_or(0, |at| at + 1);
            let after = &chunk[end..chunk.len().min(end + WINDOW_BYTES)];
            let message = &chunk[from..end + memchr::memchr(b'\n', after).unwrap_or(after.len())];
            if self.found.len() < MOST_MENTIONS
                && self.read.insert(fingerprint(message) ^ u64::from(is_in_bootstrap_mode))
            {
                let line = start - before.len() + memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
                for mention in find(&String::from_utf8_lossy(&chunk[line..from + message.len()])) {
                    self.add(Mention { at_install: mention.at_install || is_in_bootstrap_mode, ..mention });
                }
            }
            if self.read.len() > MOST_MENTIONS {
                self.read.clear();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAME: &str = "rendered-worker-cnf-0123456789abcdef0123456789abcdef";
    const OTHER: &str = "rendered-worker-cnf-ffffffffffffffffffffffffffffffff";

    #[test]
    fn every_wording_is_found_wherever_it_is_wrapped() {
        for message in [
            format!(
                r#"Node a-0 is reporting: \"machineconfig.machineconfiguration.openshift.io \\\"{NAME}\\\" not found\""#
            ),
            format!("missing MachineConfig {NAME}\nmachineconfig"),
            format!("bootstrap generated MC {NAME} and in-cluster generated MC {OTHER} for this node do not match"),
            format!("bootstrap generated MC {NAME} does not match in-cluster MC generated by the controller"),
            format!("Bootstrap generated MC {NAME} vs In-cluster generated MC {OTHER} diffs:"),
            format!("error current config {OTHER} on disk does not match current config on annotation: {NAME}"),
        ] {
            for width in [7, 31, 80, 999] {
                let lines: Vec<_> = message.as_bytes().chunks(width).map(String::from_utf8_lossy).collect();
                let names: Vec<_> =
                    find(&lines.join("\r\n  ")).into_iter().map(|found| (found.name, found.pool)).collect();
                assert_eq!(names, [(NAME.to_owned(), "worker-cnf".to_owned())], "{message} at {width}");
            }
        }
    }

    #[test]
    fn the_wording_before_4_1_has_no_prefix() {
        let found = find(
            r#"machineconfigs.machineconfiguration.openshift.io "master-0123456789abcdef0123456789abcdef" not found"#,
        );
        assert_eq!(found[0].pool, "master");
    }

    #[test]
    fn a_name_alone_reports_nothing() {
        assert_eq!(find(&format!("Current config: {NAME}\nfile not found")), []);
    }

    #[test]
    fn a_message_across_two_chunks_of_a_log_is_found() {
        for padding in (256 << 10) - 70..(256 << 10) - 60 {
            for filler in ["\n", "x"] {
                let (log, mut mentions) =
                    (format!("{} \"{NAME}\" not found\n", filler.repeat(padding)), Mentions::default());
                crate::logs::log::each_chunk(&mut log.as_bytes(), |chunk| mentions.scan(chunk, false)).unwrap();
                assert_eq!(mentions.found[0].name, NAME);
            }
        }
    }
}
