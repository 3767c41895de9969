//! Condenses a log as it streams by. A stuck node repeats itself for days, so a repeated line must cost next to
//! nothing.
//!
//! Each new message becomes a `DraftEntry`. The draft stays open, and counts the repeats of its line, until the node's
//! update is over. When there are too many drafts, the old ones are dropped.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use super::line::{self, KlogLine, LogTime};
use super::step::{self, LogLineKind, UpdateStep};
use super::{CondensedLog, LogEntry, LogMessage};

/// The most bytes that are kept of a message. The daemon itself cuts its reason at 2,000 characters.
const LONGEST_MESSAGE: usize = 6000;
/// The most lines without a header that are added to the error before them.
const MOST_CONTINUATIONS: u8 = 8;
/// The first error of a series is often the telling one, so this many are kept when old errors are dropped.
const EARLY_ERRORS: usize = 4;

/// How many errors and steps of one log are kept.
#[derive(Clone, Copy)]
struct EntryQuota {
    errors: usize,
    steps: usize,
}

/// A must-gather may hold the logs of hundreds of daemons.
const DAEMON_QUOTA: EntryQuota = EntryQuota { errors: 24, steps: 400 };
/// The controller has one log for all nodes.
const CONTROLLER_QUOTA: EntryQuota = EntryQuota { errors: 2000, steps: 40_000 };

/// Returns a quick hash that has enough bits to stand for its text. It is not for cryptography.
pub fn fingerprint(bytes: &[u8]) -> u64 {
    let (words, rest) = bytes.as_chunks::<8>();
    let hash = words.iter().fold(bytes.len() as u64, |hash, word| mix(hash, u64::from_le_bytes(*word)));
    mix(hash, rest.iter().fold(1, |word, byte| word << 8 | u64::from(*byte)))
}

#[inline]
fn mix(hash: u64, word: u64) -> u64 {
    let product = u128::from(hash ^ word) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

/// A hasher that passes a `u64` through, for keys that are fingerprints already.
#[derive(Default)]
struct IdentityHasher(u64);

impl Hasher for IdentityHasher {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = fingerprint(bytes);
    }

    fn write_u64(&mut self, key: u64) {
        self.0 = key;
    }
}

/// An entry in the making. Its times are still the raw heads of its lines, since few are ever parsed.
struct DraftEntry {
    message: LogMessage,
    node: Option<String>,
    /// The fingerprint of the message.
    key: u64,
    first_head: Vec<u8>,
    last_head: Vec<u8>,
    count: usize,
    line: u64,
}

/// Takes a log line by line, and gives its steps and errors at the end.
#[derive(Default)]
pub struct LogCondenser {
    drafts: Vec<DraftEntry>,
    /// The index of each draft that a line may still repeat, by the fingerprint of its message.
    open_drafts: HashMap<u64, usize, BuildHasherDefault<IdentityHasher>>,
    /// The keys of the open drafts of each node that the controller speaks of.
    open_keys_by_node: HashMap<String, Vec<u64>>,
    log: CondensedLog,
    error_count: usize,
    line_number: u64,
    /// How many more lines without a header belong to the last draft.
    continuations: u8,
    /// Whether the daemon has said that it runs for the first time on a new node.
    pub is_in_bootstrap_mode: bool,
}

impl LogCondenser {
    /// Reads the next line of the log. `header` is that line split at its header, if it has one.
    #[inline]
    pub fn add_line(&mut self, number: u64, text: &[u8], header: Option<KlogLine<'_>>) {
        let Some(line) = header else {
            if self.continuations > 0 {
                self.append_continuation(text);
            }
            return;
        };
        self.line_number = number;
        self.continuations = 0;
        self.log.line_count += 1;
        match step::classify_line(line.unquoted_message()) {
            None if line.is_info => {}
            lead => self.record_line(line, lead.unwrap_or(LogLineKind::Error)),
        }
    }

    /// Counts a line as a repeat, or else makes a draft of it.
    fn record_line(&mut self, line: KlogLine<'_>, lead: LogLineKind) {
        let key = fingerprint(line.message);
        if let Some(draft) = self.open_drafts.get(&key).and_then(|index| self.drafts.get_mut(*index)) {
            line.head.clone_into(&mut draft.last_head);
            draft.count += 1;
            draft.line = self.line_number;
            return;
        }
        // A client that loses the API server complains without end.
        let source = line.head.rsplit(|byte| *byte == b' ').next().unwrap_or_default();
        if source.starts_with(b"reflector.go") || source.starts_with(b"leaderelection.go") {
            return;
        }
        let message = line.unquoted_message();
        let message = &message[..message.len().min(LONGEST_MESSAGE)];
        let message = String::from_utf8_lossy(message.trim_ascii_end());
        let Some((parsed, node)) = self.interpret(&message, lead, line) else { return };
        self.log.is_from_controller |= source.windows(14).any(|part| part == b"_controller.go");
        match &parsed {
            LogMessage::Step(step) if step.is_final() => self.close_update(node.as_deref()),
            LogMessage::Step(_) => {}
            LogMessage::Verdict(_) | LogMessage::Error(_) => {
                self.error_count += 1;
                // What follows a mismatch is the file's content.
                self.continuations = if message.contains("content mismatch") { 0 } else { MOST_CONTINUATIONS };
            }
        }
        let quota = if self.log.is_from_controller { CONTROLLER_QUOTA } else { DAEMON_QUOTA };
        // Letting the drafts grow to twice the quota keeps the dropping rare.
        if self.error_count > 2 * quota.errors || self.drafts.len() > 2 * (quota.errors + quota.steps) {
            self.drop_old_drafts(quota);
        }
        let ends_update = matches!(&parsed, LogMessage::Step(step) if step.is_final());
        if !ends_update {
            self.open_drafts.insert(key, self.drafts.len());
            if let Some(node) = &node {
                self.open_keys_by_node.entry(node.clone()).or_default().push(key);
            }
        }
        self.drafts.push(DraftEntry {
            message: parsed,
            node,
            key,
            first_head: line.head.to_vec(),
            last_head: line.head.to_vec(),
            count: 1,
            line: self.line_number,
        });
    }

    /// Returns what a line says and the node that it names. A line about the log itself is noted, and gives `None`.
    fn interpret(
        &mut self,
        message: &str,
        lead: LogLineKind,
        line: KlogLine<'_>,
    ) -> Option<(LogMessage, Option<String>)> {
        let error = || LogMessage::Error(message.to_owned());
        match lead {
            LogLineKind::Step => Some((LogMessage::Step(UpdateStep::from_daemon_message(message)?), None)),
            LogLineKind::Verdict => Some((LogMessage::Verdict(message.to_owned()), None)),
            LogLineKind::Error => Some((error(), None)),
            LogLineKind::AboutNode => {
                let Some((node, words)) = step::split_node_message(message) else {
                    return if line.is_info { None } else { Some((error(), None)) };
                };
                let is_error =
                    !line.is_info || words.starts_with("Drain failed") || words.starts_with("Reporting unready");
                let parsed =
                    if is_error { error() } else { LogMessage::Step(UpdateStep::from_controller_message(words)?) };
                Some((parsed, Some(node.to_owned())))
            }
            LogLineKind::NodeName => {
                if let Some(node) = step::daemon_node_name(message) {
                    self.switch_to_node(node);
                }
                None
            }
            LogLineKind::BootstrapMode => {
                self.is_in_bootstrap_mode = true;
                None
            }
        }
    }

    /// Notes on which node the daemon runs. Someone may have saved the logs of several daemons in one file, and one
    /// node's success says nothing of another's error.
    fn switch_to_node(&mut self, node: &str) {
        let previous = self.log.node.replace(node.to_owned());
        if previous.as_deref().is_none_or(|previous| previous == node) {
            return;
        }
        self.open_drafts.clear();
        for draft in self.drafts.iter_mut().rev().take_while(|draft| draft.node.is_none()) {
            draft.node.clone_from(&previous);
        }
    }

    /// Closes the drafts of an update that is over, so that the same words later make a new entry. `node` is `None` in a
    /// daemon's log, which is about one node only.
    fn close_update(&mut self, node: Option<&str>) {
        let Some(node) = node else { return self.open_drafts.clear() };
        for key in self.open_keys_by_node.remove(node).unwrap_or_default() {
            self.open_drafts.remove(&key);
        }
    }

    /// Adds a line without a header to the last error. Another program's error spans lines, and its cause is often on
    /// the second.
    fn append_continuation(&mut self, text: &[u8]) {
        let text = String::from_utf8_lossy(&text[..text.len().min(LONGEST_MESSAGE)]);
        let text = line::without_prefix(&text).trim_end();
        self.continuations = if text.is_empty() { 0 } else { self.continuations - 1 };
        if let Some(DraftEntry { message: LogMessage::Verdict(message) | LogMessage::Error(message), .. }) =
            self.drafts.last_mut()
            && !text.is_empty()
            && message.len() < LONGEST_MESSAGE
        {
            message.push('\n');
            message.push_str(text);
        }
    }

    /// Keeps only the newest steps and errors, the newest verdict, and the first errors of the update under way.
    fn drop_old_drafts(&mut self, quota: EntryQuota) {
        let oldest_step = oldest_line_to_keep(self.drafts.iter().filter(|draft| draft.is_step()), quota.steps);
        let oldest_error = oldest_line_to_keep(self.drafts.iter().filter(|draft| !draft.is_step()), quota.errors);
        let verdicts = self.drafts.iter().filter(|draft| matches!(draft.message, LogMessage::Verdict(_)));
        let newest_verdict = verdicts.map(|draft| draft.line).max();
        let was_open = std::mem::take(&mut self.open_drafts);
        let mut open_errors = 0;
        for (index, draft) in std::mem::take(&mut self.drafts).into_iter().enumerate() {
            let is_open = was_open.get(&draft.key) == Some(&index);
            if is_open && !draft.is_step() {
                open_errors += 1;
            }
            let is_kept = if draft.is_step() {
                draft.line >= oldest_step
            } else {
                let is_early_error = is_open && open_errors <= EARLY_ERRORS;
                draft.line >= oldest_error || Some(draft.line) == newest_verdict || is_early_error
            };
            if !is_kept {
                continue;
            }
            if is_open {
                self.open_drafts.insert(draft.key, self.drafts.len());
            }
            self.drafts.push(draft);
        }
        for keys in self.open_keys_by_node.values_mut() {
            keys.retain(|key| self.open_drafts.contains_key(key));
        }
        self.open_keys_by_node.retain(|_, keys| !keys.is_empty());
        self.error_count = self.drafts.iter().filter(|draft| !draft.is_step()).count();
    }

    /// Returns the log, whose last line was logged at `end`.
    pub fn finish(self, end: Option<LogTime>) -> CondensedLog {
        let mut entries: Vec<LogEntry> = self.drafts.into_iter().map(DraftEntry::into_entry).collect();
        entries.shrink_to_fit();
        CondensedLog { entries: entries.into(), end, ..self.log }
    }
}

impl DraftEntry {
    fn is_step(&self) -> bool {
        matches!(self.message, LogMessage::Step(_))
    }

    fn into_entry(self) -> LogEntry {
        LogEntry {
            message: self.message,
            node: self.node,
            first_seen: LogTime::from_line_head(&self.first_head),
            last_seen: LogTime::from_line_head(&self.last_head),
            count: self.count,
            line: self.line,
        }
    }
}

/// Returns the line number from which on the newest `count` of `drafts` lie.
fn oldest_line_to_keep<'a>(drafts: impl Iterator<Item = &'a DraftEntry>, count: usize) -> u64 {
    let mut lines: Vec<u64> = drafts.map(|draft| draft.line).collect();
    lines.sort_unstable();
    lines.len().checked_sub(count).map_or(0, |index| lines[index])
}
