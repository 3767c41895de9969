//! A report as blocks, before it is written in one format or another.

mod html;
mod markdown;
mod marks;
mod text;

use super::safe;
use crate::content::secrets::Secrets;
use crate::diff::change::Op;
use crate::model::words::joined;

const BEFORE_AND_AFTER: [&str; 2] = ["Before", "After"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Good,
    Bad,
    Warning,
    Quiet,
}

/// One line of a change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    pub op: Op,
    pub depth: u8,
    pub key: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

impl Row {
    pub fn note(text: String) -> Self {
        Self { op: Op::Note, depth: 0, key: text, old: None, new: None }
    }

    fn sign(&self) -> char {
        sign(self.op)
    }

    fn with_key(&self, value: &str) -> String {
        if self.key.is_empty() { value.to_owned() } else { format!("{}: {value}", self.key) }
    }

    fn text(&self) -> String {
        match (&self.old, &self.new) {
            (Some(old), Some(new)) => self.with_key(&format!("{old} → {new}")),
            (Some(value), None) | (None, Some(value)) => self.with_key(value),
            (None, None) if self.op == Op::Note => format!("({})", self.key),
            (None, None) => self.key.clone(),
        }
    }
}

fn sign(op: Op) -> char {
    match op {
        Op::Added => '+',
        Op::Removed => '-',
        Op::Changed => '~',
        Op::Reordered => '↕',
        Op::Context | Op::Note => ' ',
    }
}

#[derive(Clone, Debug)]
pub struct ChangeBlock {
    pub op: Op,
    pub target: String,
    pub summary: String,
    pub rows: Vec<Row>,
    /// Where else it is, and where it comes from.
    pub remarks: Vec<String>,
    /// What the old and the new side are called. The page sets it.
    pub sides: [&'static str; 2],
    /// Only a format in which the reader can unfold them has its rows.
    pub is_folded: bool,
}

impl ChangeBlock {
    pub fn new(op: Op, target: String, summary: String) -> Self {
        Self { op, target, summary, rows: Vec::new(), remarks: Vec::new(), sides: BEFORE_AND_AFTER, is_folded: false }
    }
}

#[derive(Clone, Debug)]
pub struct Event {
    pub tone: Tone,
    pub time: String,
    pub name: String,
    pub remark: String,
}

#[derive(Clone, Debug)]
pub enum Block {
    Verdict(Tone, String),
    Heading(String),
    /// Prose, in which text between backticks is code. The label may be empty.
    Paragraph {
        tone: Tone,
        label: String,
        text: String,
    },
    /// As a paragraph, but it belongs to the one above.
    Aside(String),
    /// As a paragraph, but never wrapped, so that a log can be searched for it.
    Line {
        tone: Tone,
        label: String,
        text: String,
    },
    Item(String),
    Code(String),
    Change(ChangeBlock),
    /// The first cell of each row takes its tone.
    Table {
        header: Vec<String>,
        rows: Vec<(Tone, Vec<String>)>,
    },
    /// Left out of plain text, where the same facts are told in fewer lines.
    Timeline(Vec<Event>),
    Gap,
}

#[derive(Clone, Debug)]
pub struct Page {
    title: &'static str,
    secrets: Secrets,
    blocks: Vec<Block>,
    sides: [&'static str; 2],
}

impl Page {
    pub fn new(title: &'static str, secrets: Secrets) -> Self {
        Self { title, secrets, blocks: Vec::new(), sides: BEFORE_AND_AFTER }
    }

    /// What to call the two sides of the changes that follow.
    pub fn name_sides(&mut self, old: &'static str, new: &'static str) {
        self.sides = [old, new];
    }

    /// Every string of the block is made safe here, so that no writer has to remember to.
    pub fn push(&mut self, mut block: Block) {
        let texts: Vec<&mut String> = match &mut block {
            Block::Verdict(_, text)
            | Block::Heading(text)
            | Block::Aside(text)
            | Block::Item(text)
            | Block::Code(text) => vec![text],
            Block::Paragraph { label, text, .. } | Block::Line { label, text, .. } => vec![label, text],
            Block::Change(ChangeBlock { target, summary, rows, remarks, sides, .. }) => {
                *sides = self.sides;
                let cells =
                    rows.iter_mut().flat_map(|row| row.old.iter_mut().chain(&mut row.new).chain([&mut row.key]));
                cells.chain(remarks).chain([target, summary]).collect()
            }
            Block::Table { rows, .. } => rows.iter_mut().flat_map(|(_, cells)| cells).collect(),
            Block::Timeline(events) => {
                events.iter_mut().flat_map(|event| [&mut event.name, &mut event.remark]).collect()
            }
            Block::Gap if matches!(self.blocks.last(), None | Some(Block::Gap)) => return,
            Block::Gap => Vec::new(),
        };
        texts.into_iter().for_each(|text| *text = safe::line(text, self.secrets));
        self.blocks.push(block);
    }

    pub fn paragraph(&mut self, tone: Tone, label: &str, text: impl Into<String>) {
        self.push(Block::Paragraph { tone, label: label.to_owned(), text: text.into() });
    }

    pub fn line(&mut self, tone: Tone, label: &str, text: impl Into<String>) {
        self.push(Block::Line { tone, label: label.to_owned(), text: text.into() });
    }

    pub fn gap(&mut self) {
        self.push(Block::Gap);
    }

    /// For a report that will be read far from its inputs: the cluster's release, and when the data was gathered.
    pub fn sign_off(&mut self, release: Option<&str>, gathered: Option<jiff::Timestamp>) {
        let release = release.map(|release| format!("release {release}"));
        let gathered =
            gathered.map(|time| format!("data gathered {}, by the newest time in it", time.strftime("%F %T UTC")));
        let tool = format!("Report by mclens {}", env!("CARGO_PKG_VERSION"));
        self.gap();
        self.line(Tone::Quiet, "", joined([Some(tool), release, gathered], "; ") + ".");
    }

    /// With colour codes, which the output stream drops where they are not wanted.
    pub fn text(&self) -> String {
        text::write(&self.blocks)
    }

    pub fn markdown(&self) -> String {
        markdown::write(&self.blocks)
    }

    pub fn html(&self) -> String {
        html::write(self.title, &self.blocks)
    }
}

/// The parts of a text, each with whether it stood between backticks.
fn code_spans(text: &str) -> Vec<(bool, &str)> {
    let parts: Vec<&str> = text.split('`').collect();
    let is_paired = parts.len() % 2 == 1 && parts.iter().skip(1).step_by(2).all(|code| !code.is_empty());
    if is_paired {
        parts.into_iter().enumerate().map(|(index, part)| (index % 2 == 1, part)).collect()
    } else {
        vec![(false, text)]
    }
}
