//! Boiling a log down. A stuck node repeats itself for days, so a repeated line must cost next to nothing.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use super::line::{self, Line, Stamp};
use super::step::{self, Lead, Step};
use super::{Entry, Log, Said};

/// The daemon itself cuts its reason at 2,000 characters.
const LONGEST_MESSAGE: usize = 6000;
const MOST_CONTINUATIONS: u8 = 8;
/// The first error of a series is often the telling one, so this many outlive the cull of old errors.
const EARLY_ERRORS: usize = 4;

/// How many errors and steps are kept. There are hundreds of daemons' logs, and one controller's for all nodes.
const fn room(is_controllers: bool) -> (usize, usize) {
    if is_controllers { (2000, 40_000) } else { (24, 400) }
}

/// A quick hash, with enough bits to stand for its text.
pub fn fingerprint(bytes: &[u8]) -> u64 {
    let mix = |hash: u64, word: u64| {
        let product = u128::from(hash ^ word) * 0x9e37_79b9_7f4a_7c15;
        product as u64 ^ (product >> 64) as u64
    };
    let (words, rest) = bytes.as_chunks::<8>();
    let hash = words.iter().fold(bytes.len() as u64, |hash, word| mix(hash, u64::from_le_bytes(*word)));
    mix(hash, rest.iter().fold(1, |word, byte| word << 8 | u64::from(*byte)))
}

/// For keys that are hashes already.
#[derive(Default)]
struct Unhashed(u64);

impl Hasher for Unhashed {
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

/// An entry whose times are still the bytes that hold them, since few are ever read.
struct Draft {
    said: Said,
    node: Option<String>,
    key: u64,
    first_head: Vec<u8>,
    last_head: Vec<u8>,
    count: usize,
    line: u64,
}

#[derive(Default)]
pub struct Digest {
    drafts: Vec<Draft>,
    /// The drafts that a line may still repeat, by the fingerprint of its message.
    open: HashMap<u64, usize, BuildHasherDefault<Unhashed>>,
    /// The keys of the open drafts of each node that the controller speaks of.
    of_node: HashMap<String, Vec<u64>>,
    log: Log,
    errors: usize,
    number: u64,
    header_at: usize,
    /// How many more lines without a header belong to the last draft.
    continuations: u8,
    last_head: Vec<u8>,
    pub is_in_bootstrap_mode: bool,
}

impl Digest {
    pub fn feed(&mut self, chunk: &[u8]) {
        let (mut start, mut last_head) = (0, None);
        let unended = (!chunk.is_empty() && !chunk.ends_with(b"\n")).then_some(chunk.len());
        for end in memchr::memchr_iter(b'\n', chunk).chain(unended) {
            let text = &chunk[start..end];
            start = end + 1;
            self.number += 1;
            let Some(line) = Line::parse(text, &mut self.header_at) else {
                if self.continuations > 0 {
                    self.go_on(text);
                }
                continue;
            };
            (self.continuations, last_head) = (0, Some(line.head));
            self.log.lines += 1;
            match step::lead(line.message) {
                None if line.is_info => {}
                lead => self.note(line, lead.unwrap_or(Lead::Error)),
            }
        }
        if let Some(head) = last_head {
            head.clone_into(&mut self.last_head);
        }
    }

    fn note(&mut self, line: Line<'_>, lead: Lead) {
        let key = fingerprint(line.message);
        if let Some(draft) = self.open.get(&key).and_then(|index| self.drafts.get_mut(*index)) {
            line.head.clone_into(&mut draft.last_head);
            (draft.count, draft.line) = (draft.count + 1, self.number);
            return;
        }
        // A client that loses the API server complains without end.
        let source = line.head.rsplit(|byte| *byte == b' ').next().unwrap_or_default();
        if source.starts_with(b"reflector.go") || source.starts_with(b"leaderelection.go") {
            return;
        }
        let message = &line.message[..line.message.len().min(LONGEST_MESSAGE)];
        let message = String::from_utf8_lossy(message.trim_ascii_end());
        let Some((said, node)) = self.read(&message, lead, line.is_info) else { return };
        self.log.is_controllers |= source.windows(14).any(|part| part == b"_controller.go");
        match &said {
            Said::Step(step) if step.is_final() => self.close(node.as_deref()),
            Said::Step(_) => {}
            Said::Verdict(_) | Said::Error(_) => {
                self.errors += 1;
                // What follows a mismatch is the file's content.
                self.continuations = if message.contains("content mismatch") { 0 } else { MOST_CONTINUATIONS };
            }
        }
        let (most_errors, most_steps) = room(self.log.is_controllers);
        if self.errors > 2 * most_errors || self.drafts.len() > 2 * (most_errors + most_steps) {
            self.cull(most_errors, most_steps);
        }
        if !matches!(&said, Said::Step(step) if step.is_final()) {
            self.open.insert(key, self.drafts.len());
            node.iter().for_each(|node| self.of_node.entry(node.clone()).or_default().push(key));
        }
        let (first_head, last_head) = (line.head.to_vec(), line.head.to_vec());
        self.drafts.push(Draft { said, node, key, first_head, last_head, count: 1, line: self.number });
    }

    fn read(&mut self, message: &str, lead: Lead, is_info: bool) -> Option<(Said, Option<String>)> {
        let error = || Said::Error(message.to_owned());
        match lead {
            Lead::Step => Some((Said::Step(Step::of_daemon(message)?), None)),
            Lead::Verdict => Some((Said::Verdict(message.to_owned()), None)),
            Lead::Error => Some((error(), None)),
            Lead::AboutNode => {
                let Some((node, words)) = step::about_node(message) else { return (!is_info).then(|| (error(), None)) };
                let is_error = !is_info || words.starts_with("Drain failed") || words.starts_with("Reporting unready");
                let said = if is_error { error() } else { Said::Step(Step::of_controller(words)?) };
                Some((said, Some(node.to_owned())))
            }
            Lead::NodeName => {
                self.log.node = step::own_node(message).map(str::to_owned).or(self.log.node.take());
                None
            }
            Lead::BootstrapMode => {
                self.is_in_bootstrap_mode = true;
                None
            }
        }
    }

    /// An update is over, for one node or for the daemon's own.
    fn close(&mut self, node: Option<&str>) {
        match node {
            Some(node) => self.of_node.remove(node).into_iter().flatten().for_each(|key| _ = self.open.remove(&key)),
            None => self.open.clear(),
        }
    }

    /// An error of another program spans lines, and its cause is often on the second.
    fn go_on(&mut self, text: &[u8]) {
        let text = String::from_utf8_lossy(&text[..text.len().min(LONGEST_MESSAGE)]);
        let text = line::without_prefix(&text).trim_end();
        self.continuations = if text.is_empty() { 0 } else { self.continuations - 1 };
        if let Some(Draft { said: Said::Verdict(message) | Said::Error(message), .. }) = self.drafts.last_mut()
            && !text.is_empty()
            && message.len() < LONGEST_MESSAGE
        {
            message.push('\n');
            message.push_str(text);
        }
    }

    /// Keeps the newest steps and errors, the newest verdict, and the first errors of the last update.
    fn cull(&mut self, most_errors: usize, most_steps: usize) {
        let is_step = |draft: &Draft| matches!(draft.said, Said::Step(_));
        let oldest_kept = |of_steps: bool, most: usize| {
            let own = self.drafts.iter().filter(|draft| is_step(draft) == of_steps);
            let mut lines: Vec<u64> = own.map(|draft| draft.line).collect();
            lines.sort_unstable();
            lines.len().checked_sub(most).map_or(0, |index| lines[index])
        };
        let (oldest_step, oldest_error) = (oldest_kept(true, most_steps), oldest_kept(false, most_errors));
        let verdicts = self.drafts.iter().filter(|draft| matches!(draft.said, Said::Verdict(_)));
        let verdict = verdicts.map(|draft| draft.line).max();
        let (was_open, mut early) = (std::mem::take(&mut self.open), 0);
        for (index, draft) in std::mem::take(&mut self.drafts).into_iter().enumerate() {
            let is_open = was_open.get(&draft.key) == Some(&index);
            early += usize::from(is_open && !is_step(&draft));
            let is_kept = if is_step(&draft) {
                draft.line >= oldest_step
            } else {
                draft.line >= oldest_error || Some(draft.line) == verdict || is_open && early <= EARLY_ERRORS
            };
            if is_kept {
                self.open.extend(is_open.then_some((draft.key, self.drafts.len())));
                self.drafts.push(draft);
            }
        }
        self.of_node.values_mut().for_each(|keys| keys.retain(|key| self.open.contains_key(key)));
        self.of_node.retain(|_, keys| !keys.is_empty());
        self.errors = self.drafts.iter().filter(|draft| !is_step(draft)).count();
    }

    pub fn finish(self) -> Log {
        let entry = |draft: Draft| Entry {
            said: draft.said,
            node: draft.node,
            first: Stamp::of_head(&draft.first_head),
            last: Stamp::of_head(&draft.last_head),
            count: draft.count,
            line: draft.line,
        };
        Log { entries: self.drafts.into_iter().map(entry).collect(), end: Stamp::of_head(&self.last_head), ..self.log }
    }
}
