//! Messages that report a missing render, however they were quoted and wrapped.

use std::io::{self, Read};

use memchr::memmem;

use super::text;
use crate::model::names;
use crate::model::release::Version;

const CHUNK_BYTES: usize = 1 << 20;
/// More than one message of the daemon with its node's name.
const WINDOW_BYTES: usize = 700;
/// A log repeats the same few messages; this only bounds a hostile one.
const MOST_MENTIONS: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mention {
    pub name: String,
    pub pool: String,
    pub node: Option<String>,
    /// The message, or the text around it, shows that this happened during an install.
    pub at_install: bool,
    /// The cluster's own render, which newer daemons name too.
    pub in_cluster: Option<String>,
}

/// What a log or pasted text says.
#[derive(Clone, Debug, Default)]
pub struct Reports {
    pub mentions: Vec<Mention>,
    pub version: Option<Version>,
}

impl Reports {
    pub fn of_text(text: &str) -> Self {
        Self { mentions: find(text), version: stated_version(text) }
    }

    pub fn is_empty(&self) -> bool {
        self.mentions.is_empty() && self.version.is_none()
    }
}

/// Each layer quotes a message again and terminals wrap it anywhere, so quotes and white space say nothing.
fn squeezed(text: &str) -> String {
    let noise =
        |c: &char| c.is_whitespace() || matches!(c, '\\' | '"' | '\'' | '>' | '“' | '”' | '│' | '|' | '`' | '\0');
    text::without_terminal_codes(text).replace("&quot;", "").chars().filter(|c| !noise(c)).collect()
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
    let mut mentions = Vec::new();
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
        add(
            &mut mentions,
            Mention {
                name: name.to_owned(),
                pool: pool.to_owned(),
                node: node.map(|(_, node)| node.to_owned()),
                at_install: is_bootstrap || during_install,
                in_cluster: other.and_then(|other| leading_name(other, "rendered-")).map(|(name, _)| name.to_owned()),
            },
        );
    }
    mentions
}

fn add(mentions: &mut Vec<Mention>, mention: Mention) {
    if mentions.len() < MOST_MENTIONS && !mentions.contains(&mention) {
        mentions.push(mention);
    }
}

fn stated_version(text: &str) -> Option<Version> {
    ["Failed to resync ", "Unable to apply ", "OpenShift Installer ", "Cluster not available for "].iter().find_map(
        |lead| {
            let rest = text.split_once(lead)?.1;
            rest.split(|c: char| !c.is_ascii_alphanumeric() && !".-".contains(c)).next()?.parse().ok()
        },
    )
}

/// Reads a log of any size, looking closely only around the words that every wording has.
pub fn scan(reader: &mut dyn Read) -> io::Result<Reports> {
    let finders =
        ["not found", "missing MachineConfig", "generated MC", "config on annotation"].map(memmem::Finder::new);
    let mut reports = Reports::default();
    let (mut buffer, mut in_bootstrap_mode) = (Vec::new(), false);
    for index in 0.. {
        let fresh = reader.take(CHUNK_BYTES as u64).read_to_end(&mut buffer)?;
        if index == 0 {
            // A pasted text may be wrapped or wide, which hides the words.
            let head = text::decode(buffer[..buffer.len().min(CHUNK_BYTES / 4)].to_vec());
            reports = head.map_or(reports, |(head, _)| Reports::of_text(&head));
        }
        in_bootstrap_mode |= memmem::find(&buffer, b"In bootstrap mode").is_some();
        for hit in finders.iter().flat_map(|finder| finder.find_iter(&buffer)) {
            let window = &buffer[hit.saturating_sub(WINDOW_BYTES)..buffer.len().min(hit + WINDOW_BYTES)];
            let near = &buffer[hit.saturating_sub(100)..buffer.len().min(hit + 100)];
            for mention in
                memmem::find(near, b"rendered-").into_iter().flat_map(|_| find(&String::from_utf8_lossy(window)))
            {
                add(&mut reports.mentions, Mention { at_install: mention.at_install || in_bootstrap_mode, ..mention });
            }
        }
        if fresh < CHUNK_BYTES {
            break;
        }
        buffer.drain(..buffer.len() - 2 * WINDOW_BYTES);
    }
    Ok(reports)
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
        let log = format!("{}\"{NAME}\" not found\n", "x\n".repeat(CHUNK_BYTES / 2 - 10));
        assert_eq!(scan(&mut log.as_bytes()).unwrap().mentions[0].name, NAME);
    }
}
