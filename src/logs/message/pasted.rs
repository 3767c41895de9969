//! The failures in text that someone has pasted: log lines, conditions, `oc describe`, tables, and prose around them.

use super::class::Class;
use super::rules::WRAPPERS;
use super::tables::{self, PoolRow};
use super::words::Words;
use super::{Failure, Speaker, quoting};
use crate::content::terminal;
use crate::logs::log::line::Line;

/// No message of the operator's is folded into more.
const MOST_LINES: usize = 400;
/// Nor into more than this, unless it quotes several nodes.
const MOST_LOOSE_LINES: usize = 12;
const NODE_REASON: &str = "machineconfiguration.openshift.io/reason";

/// The fields that stand around a message in YAML, JSON and `oc describe`.
#[rustfmt::skip]
const KEYS: [&str; 14] = [
    "message", "reason", "status", "type", "name", "lasttransitiontime", "last transition time", "conditions",
    "events", "extension", "master", "worker", "lastsyncerror", "last sync error",
];

/// How whole messages begin, beside the wrappers.
const LEADS: [&str; 10] = [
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

#[derive(Clone, Debug, Default)]
pub struct Pasted {
    pub failures: Vec<Failure>,
    pub pools: Vec<PoolRow>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Prose,
    LogLine,
    NodeReason,
    /// The row of a machine-config operator that is degraded or unavailable.
    FailingOperator,
    /// Another operator's row, or a field that holds no message.
    Foreign,
}

/// The lines that make one message.
struct Record<'a> {
    form: Form,
    lines: Vec<&'a str>,
    /// The length of each line as it was pasted.
    widths: Vec<usize>,
    /// The object that is being described.
    object: Option<&'a str>,
}

impl Record<'_> {
    /// A terminal cuts its lines at one width, inside words too. All else folds at a space.
    fn text(&self) -> String {
        let full = &self.widths[..self.widths.len() - 1];
        let is_cut = full.first().is_some_and(|width| {
            *width >= 60 && full.iter().all(|own| own == width) && (full.len() > 1 || width % 20 == 0)
        });
        if is_cut {
            self.lines.concat()
        } else {
            self.lines.iter().map(|line| line.trim()).collect::<Vec<_>>().join("\n")
        }
    }

    /// Whether `line` begins something else, although nothing but its words says so.
    fn ends_before(&self, line: &str) -> bool {
        let is_open = self.lines.last().is_some_and(|last| last.trim_end().ends_with([':', ',', '[', '\\']));
        let line = line.trim_start();
        let may_be_new = || {
            let head = Words::of(&line[..line.floor_char_boundary(60)]);
            line.starts_with(char::is_uppercase)
                || [&LEADS[..], WRAPPERS].iter().any(|leads| head.earliest(leads) == Some(0))
        };
        // The quotes around a node's words tell where those end.
        let is_complete = || {
            !self.lines.iter().any(|line| line.contains("reporting:"))
                && !Failure::of(&self.text(), Speaker::Unknown).class.is_last_resort()
        };
        self.lines.len() >= MOST_LINES
            || self.lines.len() < MOST_LOOSE_LINES && !is_open && may_be_new() && is_complete()
    }

    fn failures(&self) -> Vec<Failure> {
        let text = self.text();
        let text = text.trim().trim_start_matches(['|', '>', '-']).trim();
        match self.form {
            Form::Foreign => Vec::new(),
            Form::NodeReason if text.trim_matches(['"', '\'', ',']).is_empty() => Vec::new(),
            Form::NodeReason => {
                let failure = Failure::of(&without_yaml_quotes(text), Speaker::Node);
                vec![Failure { node: self.object.map(str::to_owned).or(failure.node.clone()), ..failure }]
            }
            Form::FailingOperator => Failure::all(text, Speaker::Unknown),
            Form::Prose | Form::LogLine => {
                let text = without_yaml_quotes(text);
                if !quoting::node_reports(&text).is_empty() {
                    return Failure::all(&text, Speaker::Unknown);
                }
                let text = quoting::plain(&text);
                let words = Words::of(&text);
                let wrapper = words.earliest(WRAPPERS);
                let whole = Failure::of(&text, Speaker::Unknown);
                // The prose before a message may speak of other errors, but also name the node.
                let lead = wrapper.into_iter().chain(words.earliest(&LEADS)).min().filter(|_| self.form == Form::Prose);
                let failure = match lead {
                    Some(at) if at > 0 => {
                        let own = Failure::of(&text[at..], Speaker::Unknown);
                        Failure { node: own.node.clone().or(whole.node), pool: whole.pool, ..own }
                    }
                    _ => whole,
                };
                // A system's error follows a colon, where the same words in a sentence do not.
                let before = failure.text[..failure.cause_at].trim_end();
                let is_talk = failure.class == Class::DiskFull
                    && before.ends_with(char::is_alphabetic)
                    && !before.contains(':')
                    && self.form == Form::Prose
                    && !failure.text.contains("is reporting");
                if wrapper.is_none() && (is_talk || failure.class == Class::Unclassified) {
                    Vec::new()
                } else {
                    vec![failure]
                }
            }
        }
    }
}

fn without_yaml_quotes(text: &str) -> String {
    match text.strip_prefix('\'') {
        Some(inner) => inner.strip_suffix('\'').unwrap_or(inner).replace("''", "'"),
        // Inside double quotes, YAML may fold a line with a backslash on each side.
        None => text.replace("\\\n\\", "").replace("\\\n", ""),
    }
}

/// The key in lower case, and its value.
fn field(line: &str) -> Option<(String, &str)> {
    let (key, value) = line.trim_start_matches([' ', '\t', '-']).split_once(':')?;
    let key = key.trim_matches('"').to_ascii_lowercase();
    let key = key.strip_prefix("annotations: ").unwrap_or(&key).to_owned();
    (KEYS.contains(&key.as_str()) || key.contains(".io/") && !key.contains(' ')).then_some((key, value))
}

/// Without what mail, chat and trackers put before a quoted line.
fn unquoted(line: &str) -> &str {
    let rest = line.trim_start().trim_start_matches(['>', '│']);
    if rest.len() == line.trim_start().len() { line } else { rest.strip_prefix(' ').unwrap_or(rest) }
}

impl Pasted {
    /// `skips_log_lines`: they are read as a log, in which a later line may undo a failure.
    pub fn read(text: &str, skips_log_lines: bool) -> Self {
        let text = terminal::without_terminal_codes(text);
        let mut pasted = Self::default();
        let (mut records, mut is_open, mut object) = (Vec::<Record<'_>>::new(), false, None);
        for whole in text.lines() {
            let line = unquoted(whole);
            let is_fence =
                ["```", "~~~", "{code", "{noformat"].iter().any(|fence| line.trim_start().starts_with(fence));
            let is_alone = is_fence && !line.trim().contains(' ');
            if line.trim().is_empty() || is_alone {
                is_open = false;
                continue;
            }
            let start = if let Some(row) = tables::pool_row(line) {
                pasted.pools.retain(|other| other.name != row.name);
                pasted.pools.push(row);
                Some((Form::Foreign, ""))
            } else if let Some(row) = tables::operator_row(line) {
                Some(match (row.name, row.is_failing) {
                    ("machine-config", true) => (Form::FailingOperator, row.message),
                    _ => (Form::Foreign, ""),
                })
            } else if let Some(logged) = Line::parse(line.as_bytes(), &mut 0) {
                let form = if skips_log_lines { Form::Foreign } else { Form::LogLine };
                Some((form, &line[line.len() - logged.message.len()..]))
            } else if let Some((key, value)) = field(line) {
                if key == "name" && !whole.starts_with("    ") {
                    object = Some(value.trim().trim_matches(['"', ',']));
                }
                Some((if key == NODE_REASON { Form::NodeReason } else { Form::Prose }, value))
            } else {
                let is_loose = |record: &&Record<'_>| record.form != Form::Foreign || skips_log_lines;
                let goes_on =
                    is_open && records.last().filter(is_loose).is_some_and(|record| !record.ends_before(line));
                (!goes_on).then_some((Form::Prose, line))
            };
            let width = whole.chars().count();
            match (start, records.last_mut()) {
                (Some((form, text)), _) => {
                    records.push(Record { form, lines: vec![text], widths: vec![width], object })
                }
                (None, Some(record)) => {
                    record.lines.push(line);
                    record.widths.push(width);
                }
                (None, None) => {}
            }
            is_open = true;
        }
        let describes_pools = text.lines().any(|line| line.split_whitespace().eq(["Kind:", "MachineConfigPool"]));
        for record in &records {
            let pool = record.object.filter(|_| describes_pools).map(str::to_owned);
            pasted.failures.extend(
                record.failures().into_iter().map(|own| Failure { pool: pool.clone().or(own.pool.clone()), ..own }),
            );
        }
        pasted
    }

    pub fn is_empty(&self) -> bool {
        self.failures.is_empty() && self.pools.is_empty()
    }
}
