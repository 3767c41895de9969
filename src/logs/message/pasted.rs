//! Finds the failures in text that someone has pasted: log lines, conditions, `oc describe`, tables, and prose around
//! them.
//!
//! A `RecordSplitter` first groups the lines into `PastedRecord`s, each of which holds at most one message. Each record
//! is then unfolded and classified, and the results make up the `PastedFailures`.

use super::class::FailureClass;
use super::rules::WRAPPER_PHRASES;
use super::tables::{self, PoolRow};
use super::words::SearchableMessage;
use super::{FailureMessage, MessageAuthor, boundaries, quoting};
use crate::content::terminal;
use crate::logs::log::line::KlogLine;

/// No message of the operator's is folded into more lines than this.
const MOST_LINES: usize = 400;
/// Only a message that quotes several nodes has this many lines. From here on, words alone do not end a record.
const MOST_LOOSE_LINES: usize = 12;
const NODE_REASON: &str = "machineconfiguration.openshift.io/reason";

/// The fields that stand around a message in YAML, JSON and `oc describe`.
#[rustfmt::skip]
const FIELD_KEYS: [&str; 14] = [
    "message", "reason", "status", "type", "name", "lasttransitiontime", "last transition time", "conditions",
    "events", "extension", "master", "worker", "lastsyncerror", "last sync error",
];

/// Phrases with which a whole message begins, apart from the wrapper phrases.
const MESSAGE_OPENINGS: [&str; 10] = [
    "marking unreconcilable due to",
    "failed to render configuration",
    "failed to update os",
    "failed to drain node",
    "can't reconcile config",
    "content mismatch for file",
    "mode mismatch for file",
    "could not stat file",
    "could not apply update",
    "error when evicting",
];

/// What a pasted text reports.
#[derive(Clone, Debug, Default)]
pub struct PastedFailures {
    pub failures: Vec<FailureMessage>,
    /// The last row of `oc get mcp` for each pool.
    pub pools: Vec<PoolRow>,
}

/// What the first line of a record is, which says how far its text can be trusted to be a failure.
#[derive(Clone, Copy, PartialEq, Eq)]
enum RecordKind {
    /// Free text, or a field such as `message`.
    Prose,
    LogLine,
    /// The annotation in which a node's daemon says why it failed.
    NodeReason,
    /// The row of a machine-config operator that is degraded or unavailable.
    FailingOperator,
    /// A line that holds no failure to classify, such as a pool's row or another operator's.
    Irrelevant,
}

/// The lines that make one message.
struct PastedRecord<'a> {
    kind: RecordKind,
    lines: Vec<&'a str>,
    /// The length of each line as it was pasted.
    widths: Vec<usize>,
    /// The name of the object that is being described.
    object: Option<&'a str>,
}

impl PastedRecord<'_> {
    /// Joins the lines again. A terminal cuts its lines at one width, inside words too; all else folds at a space.
    fn unfolded_text(&self) -> String {
        if self.is_cut_by_terminal() {
            self.lines.concat()
        } else {
            self.lines.iter().map(|line| line.trim()).collect::<Vec<_>>().join("\n")
        }
    }

    /// Whether all lines but the last have one width, such as a terminal has.
    fn is_cut_by_terminal(&self) -> bool {
        let full_widths = &self.widths[..self.widths.len() - 1];
        let Some(&width) = full_widths.first() else { return false };
        // A single full line could have any width by chance, so it must have a round one, such as 80 or 120.
        let is_convincing = full_widths.len() > 1 || width.is_multiple_of(20);
        width >= 60 && is_convincing && full_widths.iter().all(|other| *other == width)
    }

    /// Whether `line` begins something else, although nothing but its words says so.
    fn ends_before(&self, line: &str) -> bool {
        if self.lines.len() >= MOST_LINES {
            return true;
        }
        let is_unfinished = self.lines.last().is_some_and(|last| last.trim_end().ends_with([':', ',', '[', '\\']));
        if self.lines.len() >= MOST_LOOSE_LINES || is_unfinished {
            return false;
        }
        may_begin_message(line.trim_start()) && self.has_definite_class()
    }

    /// Whether the lines so far hold a whole error. A quoted node's report is never judged so: its quotes tell its end.
    fn has_definite_class(&self) -> bool {
        let quotes_node = self.lines.iter().any(|line| line.contains("reporting:"));
        !quotes_node && !FailureMessage::parse(&self.unfolded_text(), MessageAuthor::Unknown).class.is_last_resort()
    }

    fn failures(&self) -> Vec<FailureMessage> {
        let text = self.unfolded_text();
        let text = text.trim().trim_start_matches(['|', '>', '-']).trim();
        match self.kind {
            RecordKind::Irrelevant => Vec::new(),
            RecordKind::NodeReason if text.trim_matches(['"', '\'', ',']).is_empty() => Vec::new(),
            RecordKind::NodeReason => {
                let failure = FailureMessage::parse(&without_yaml_quotes(text), MessageAuthor::Node);
                vec![FailureMessage { node: self.object.map(str::to_owned).or(failure.node.clone()), ..failure }]
            }
            RecordKind::FailingOperator => FailureMessage::parse_all(text, MessageAuthor::Unknown),
            RecordKind::Prose | RecordKind::LogLine => {
                let text = without_yaml_quotes(text);
                if !quoting::split_node_reports(&text).is_empty() {
                    return FailureMessage::parse_all(&text, MessageAuthor::Unknown);
                }
                self.failure_in_free_text(&quoting::unquote(&text)).into_iter().collect()
            }
        }
    }

    /// Returns the failure in prose or a log line, unless the text only happens to have the words of one.
    fn failure_in_free_text(&self, text: &str) -> Option<FailureMessage> {
        let is_prose = self.kind == RecordKind::Prose;
        let words = SearchableMessage::new(text);
        let wrapper_at = words.find_earliest(WRAPPER_PHRASES);
        let mut failure = FailureMessage::parse(text, MessageAuthor::Unknown);
        // The prose before a message may speak of other errors, so only the node and the pool are taken from it.
        let message_at = [wrapper_at, words.find_earliest(&MESSAGE_OPENINGS)].into_iter().flatten().min().unwrap_or(0);
        if is_prose && message_at > 0 {
            let message = FailureMessage::parse(&text[message_at..], MessageAuthor::Unknown);
            failure = FailureMessage { node: message.node.clone().or(failure.node), pool: failure.pool, ..message };
        }
        if wrapper_at.is_some() {
            return Some(failure);
        }
        let is_only_talk = is_prose && is_sentence_about_disk_space(&failure);
        if is_only_talk || failure.class == FailureClass::Unclassified { None } else { Some(failure) }
    }
}

fn may_begin_message(line: &str) -> bool {
    let head = SearchableMessage::new(&line[..line.floor_char_boundary(60)]);
    line.starts_with(char::is_uppercase)
        || [&MESSAGE_OPENINGS[..], WRAPPER_PHRASES].iter().any(|leads| head.find_earliest(leads) == Some(0))
}

/// Whether "no space left on device" stands in a person's sentence. As a system's error it follows a colon.
fn is_sentence_about_disk_space(failure: &FailureMessage) -> bool {
    let before = failure.text.for_parsing()[..failure.cause_at].trim_end();
    failure.class == FailureClass::DiskFull
        && before.ends_with(char::is_alphabetic)
        && !before.contains(':')
        && !failure.text.contains("is reporting")
}

fn without_yaml_quotes(text: &str) -> String {
    match text.strip_prefix('\'') {
        Some(inner) => inner.strip_suffix('\'').unwrap_or(inner).replace("''", "'"),
        // Inside double quotes, YAML may fold a line with a backslash on each side.
        None => text.replace("\\\n\\", "").replace("\\\n", ""),
    }
}

/// If the line is a known field, a label or an annotation, returns its key in lower case and its value.
fn split_field(line: &str) -> Option<(String, &str)> {
    let (key, value) = line.trim_start_matches([' ', '\t', '-']).split_once(':')?;
    let key = key.trim_matches('"').to_ascii_lowercase();
    let key = key.strip_prefix("annotations: ").unwrap_or(&key).to_owned();
    let is_qualified_name = key.contains(".io/") && !key.contains(' ');
    (FIELD_KEYS.contains(&key.as_str()) || is_qualified_name).then_some((key, value))
}

/// Returns the line without the marks that mail, chat and trackers put before a quoted line.
fn without_quote_marks(line: &str) -> &str {
    let rest = line.trim_start().trim_start_matches(['>', '│']);
    if rest.len() == line.trim_start().len() { line } else { rest.strip_prefix(' ').unwrap_or(rest) }
}

/// Whether the line is empty, or only opens or closes a block of code. Either ends a record.
fn is_separator(line: &str) -> bool {
    let line = line.trim();
    let is_fence = ["```", "~~~", "{code", "{noformat"].iter().any(|fence| line.starts_with(fence));
    let is_bare_fence = is_fence && !line.contains(' ');
    line.is_empty() || is_bare_fence
}

/// What to do with the lines of a paste that have a log's header.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum PastedLogLines {
    /// Each is a message of its own.
    #[default]
    Classify,
    /// The text is also read as a log, in which a later line may undo a failure.
    Skip,
}

/// Groups the lines of a paste into records.
#[derive(Default)]
struct RecordSplitter<'a> {
    log_lines: PastedLogLines,
    records: Vec<PastedRecord<'a>>,
    pools: Vec<PoolRow>,
    /// The nodes whose last row in `oc get nodes` says NotReady.
    nodes_not_ready: Vec<&'a str>,
    /// Whether no separator has come since the last line of the last record.
    is_record_open: bool,
    /// The name of the object that is being described.
    object: Option<&'a str>,
}

impl<'a> RecordSplitter<'a> {
    fn add_line(&mut self, pasted_line: &'a str) {
        let line = without_quote_marks(pasted_line);
        if is_separator(line) {
            self.is_record_open = false;
            return;
        }
        let width = pasted_line.chars().count();
        // A log line keeps its own end, whatever its message quotes.
        let is_log_line = KlogLine::parse(line.as_bytes(), &mut 0).is_some();
        let parts = if is_log_line { vec![line] } else { boundaries::split_joined_lines(line) };
        let is_indented = pasted_line.starts_with("    ");
        for part in parts {
            self.add_part(part, width, is_indented);
        }
    }

    /// Adds a line, or one of several lines that were pasted as one. `width` is that of the line as it was pasted.
    fn add_part(&mut self, line: &'a str, width: usize, is_indented: bool) {
        if let Some(row) = tables::parse_node_row(line) {
            self.nodes_not_ready.retain(|name| *name != row.name);
            if !row.is_ready {
                self.nodes_not_ready.push(row.name);
            }
            self.begin_record(RecordKind::Irrelevant, "", width);
        } else if let Some(row) = tables::parse_pool_row(line) {
            self.pools.retain(|other| other.name != row.name);
            self.pools.push(row);
            self.begin_record(RecordKind::Irrelevant, "", width);
        } else if let Some(row) = tables::parse_operator_row(line) {
            if row.name == "machine-config" && row.is_failing {
                self.begin_record(RecordKind::FailingOperator, row.message, width);
            } else {
                self.begin_record(RecordKind::Irrelevant, "", width);
            }
        } else if let Some(logged) = KlogLine::parse(line.as_bytes(), &mut 0) {
            let kind =
                if self.log_lines == PastedLogLines::Skip { RecordKind::Irrelevant } else { RecordKind::LogLine };
            self.begin_record(kind, &line[line.len() - logged.message.len()..], width);
        } else if let Some((key, value)) = split_field(line) {
            // A name that is indented further belongs to something inside the object.
            if key == "name" && !is_indented {
                self.object = Some(value.trim().trim_matches(['"', ',']));
            }
            let kind = if key == NODE_REASON { RecordKind::NodeReason } else { RecordKind::Prose };
            self.begin_record(kind, value, width);
        } else if boundaries::begins_output(line) {
            self.begin_record(RecordKind::Prose, line, width);
        } else if let Some(record) = self.record_continued_by(line) {
            record.lines.push(line);
            record.widths.push(width);
        } else {
            self.begin_record(RecordKind::Prose, line, width);
        }
    }

    fn begin_record(&mut self, kind: RecordKind, text: &'a str, width: usize) {
        self.records.push(PastedRecord { kind, lines: vec![text], widths: vec![width], object: self.object });
        self.is_record_open = true;
    }

    /// Returns the last record if `line` is a further line of it.
    fn record_continued_by(&mut self, line: &str) -> Option<&mut PastedRecord<'a>> {
        let record = self.records.last_mut()?;
        // The further lines of a skipped log line must be skipped with it.
        let may_span_lines = record.kind != RecordKind::Irrelevant || self.log_lines == PastedLogLines::Skip;
        let is_continued = self.is_record_open && may_span_lines && !record.ends_before(line);
        is_continued.then_some(record)
    }
}

impl PastedFailures {
    pub fn parse(text: &str, log_lines: PastedLogLines) -> Self {
        let text = terminal::without_terminal_codes(text);
        let mut splitter = RecordSplitter { log_lines, ..RecordSplitter::default() };
        for line in text.lines() {
            splitter.add_line(line);
        }
        let describes_pools = text.lines().any(|line| line.split_whitespace().eq(["Kind:", "MachineConfigPool"]));
        let mut failures = Vec::new();
        for record in &splitter.records {
            for mut failure in record.failures() {
                if describes_pools && let Some(pool) = record.object {
                    failure.pool = Some(pool.to_owned());
                }
                // The operator says only that some node is down, and a table beside its message says which.
                let lacks_node = failure.class == FailureClass::NodeNotReady && failure.node.is_none();
                if lacks_node && !splitter.nodes_not_ready.is_empty() {
                    let nodes = splitter.nodes_not_ready.iter().map(|node| Some((*node).to_owned()));
                    failures.extend(nodes.map(|node| FailureMessage { node, ..failure.clone() }));
                } else {
                    failures.push(failure);
                }
            }
        }
        Self { failures, pools: splitter.pools }
    }

    pub fn is_empty(&self) -> bool {
        self.failures.is_empty() && self.pools.is_empty()
    }
}
