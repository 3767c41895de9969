//! This module holds a report for people in a form that is independent of the output format.
//!
//! A view builds a [`ReportPage`] by pushing [`PageBlock`]s, such as paragraphs, tables and [`ChangeBlock`]s. The page
//! masks secrets and escapes control characters in each block as it is pushed. `text`, `markdown` and `html` each write
//! the blocks in one format, and `highlights` finds the changed words for the formats that can show them.

mod highlights;
mod html;
mod markdown;
mod text;

use super::safe;
use crate::content::secrets::SecretMasking;
use crate::diff::change::ChangeOp;
use crate::model::words::join_present;

/// What the two sides of a change are called, unless the view names them.
const BEFORE_AND_AFTER: [&str; 2] = ["Before", "After"];

/// Whether a piece of text is good news, bad news or a detail. The output format picks a colour from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextTone {
    Plain,
    Good,
    Bad,
    Warning,
    Quiet,
}

/// One line in the details of a change: a key with its old value, its new value, or both.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChangeRow {
    pub op: ChangeOp,
    /// How many levels the line is indented.
    pub depth: u8,
    pub key: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

impl ChangeRow {
    /// A row that holds a remark in place of a value.
    pub fn note(text: String) -> Self {
        Self { op: ChangeOp::Note, depth: 0, key: text, old: None, new: None }
    }

    fn sign(&self) -> char {
        sign(self.op)
    }

    /// Returns `value` with the row's key in front of it, if the row has a key.
    fn with_key(&self, value: &str) -> String {
        if self.key.is_empty() { value.to_owned() } else { format!("{}: {value}", self.key) }
    }

    /// The row as one line of plain text, without its sign.
    fn text(&self) -> String {
        match (&self.old, &self.new) {
            (Some(old), Some(new)) => self.with_key(&format!("{old} → {new}")),
            (Some(value), None) | (None, Some(value)) => self.with_key(value),
            (None, None) if self.op == ChangeOp::Note => format!("({})", self.key),
            (None, None) => self.key.clone(),
        }
    }
}

/// The character that marks this kind of change in a diff.
fn sign(op: ChangeOp) -> char {
    match op {
        ChangeOp::Added => '+',
        ChangeOp::Removed => '-',
        ChangeOp::Changed => '~',
        ChangeOp::Reordered => '↕',
        ChangeOp::Context | ChangeOp::Note => ' ',
    }
}

/// The change to one file, unit or field: a title line, the details, and remarks.
#[derive(Clone, Debug)]
pub struct ChangeBlock {
    pub op: ChangeOp,
    pub target: String,
    pub summary: String,
    pub rows: Vec<ChangeRow>,
    /// Sentences below the details, such as where else the change occurs and which source brings it.
    pub remarks: Vec<String>,
    /// What the old and the new side are called. The page sets this when the block is pushed.
    pub sides: [&'static str; 2],
    /// The rows are left out, except in a format in which the reader can unfold them.
    pub is_folded: bool,
}

impl ChangeBlock {
    pub fn new(op: ChangeOp, target: String, summary: String) -> Self {
        Self { op, target, summary, rows: Vec::new(), remarks: Vec::new(), sides: BEFORE_AND_AFTER, is_folded: false }
    }
}

/// One line of a timeline: a render, when it was created, and a remark on it.
#[derive(Clone, Debug)]
pub struct TimelineLine {
    pub tone: TextTone,
    pub time: String,
    pub name: String,
    pub remark: String,
}

/// One part of a page, such as a paragraph or a table.
#[derive(Clone, Debug)]
pub enum PageBlock {
    /// The headline, which gives the command's answer.
    Verdict(TextTone, String),
    Heading(String),
    /// Prose, in which text between backticks is code. The label may be empty.
    Paragraph {
        tone: TextTone,
        label: String,
        text: String,
    },
    /// A paragraph that belongs to the one above, and is indented below it.
    Aside(String),
    /// A paragraph that is never wrapped, so that a log can be searched for it.
    Line {
        tone: TextTone,
        label: String,
        text: String,
    },
    /// One item of a bulleted list.
    Item(String),
    /// A command or a quoted line, which is shown as it is.
    Code(String),
    Change(ChangeBlock),
    /// A table. Plain text leaves the header out, and shows each row's tone in its first cell.
    Table {
        header: Vec<String>,
        rows: Vec<(TextTone, Vec<String>)>,
    },
    /// A pool's renders in order. Plain text leaves it out, because it tells the same facts in fewer lines.
    Timeline(Vec<TimelineLine>),
    /// An empty line in plain text. The other formats space their blocks themselves.
    Gap,
}

impl PageBlock {
    /// Every string of the block that may hold text from an input.
    fn texts_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::Verdict(_, text) | Self::Heading(text) | Self::Aside(text) | Self::Item(text) | Self::Code(text) => {
                vec![text]
            }
            Self::Paragraph { label, text, .. } | Self::Line { label, text, .. } => vec![label, text],
            Self::Change(ChangeBlock { target, summary, rows, remarks, .. }) => {
                let cells =
                    rows.iter_mut().flat_map(|row| row.old.iter_mut().chain(&mut row.new).chain([&mut row.key]));
                cells.chain(remarks).chain([target, summary]).collect()
            }
            Self::Table { rows, .. } => rows.iter_mut().flat_map(|(_, cells)| cells).collect(),
            Self::Timeline(events) => {
                events.iter_mut().flat_map(|event| [&mut event.name, &mut event.remark]).collect()
            }
            Self::Gap => Vec::new(),
        }
    }
}

/// A report as a list of blocks whose text is safe to show.
#[derive(Clone, Debug)]
pub struct ReportPage {
    title: &'static str,
    secrets: SecretMasking,
    blocks: Vec<PageBlock>,
    sides: [&'static str; 2],
}

impl ReportPage {
    pub fn new(title: &'static str, secrets: SecretMasking) -> Self {
        Self { title, secrets, blocks: Vec::new(), sides: BEFORE_AND_AFTER }
    }

    /// Sets what the two sides are called in the changes that follow.
    pub fn name_sides(&mut self, old: &'static str, new: &'static str) {
        self.sides = [old, new];
    }

    /// Appends a block. Its text is masked and escaped here, so that no output format has to remember to do that.
    pub fn push(&mut self, mut block: PageBlock) {
        match &mut block {
            PageBlock::Gap if matches!(self.blocks.last(), None | Some(PageBlock::Gap)) => return,
            PageBlock::Change(change) => change.sides = self.sides,
            _ => {}
        }
        for text in block.texts_mut() {
            *text = safe::mask_and_escape_line(text, self.secrets);
        }
        self.blocks.push(block);
    }

    pub fn paragraph(&mut self, tone: TextTone, label: &str, text: impl Into<String>) {
        self.push(PageBlock::Paragraph { tone, label: label.to_owned(), text: text.into() });
    }

    pub fn line(&mut self, tone: TextTone, label: &str, text: impl Into<String>) {
        self.push(PageBlock::Line { tone, label: label.to_owned(), text: text.into() });
    }

    pub fn gap(&mut self) {
        self.push(PageBlock::Gap);
    }

    /// Appends the footer, for a reader who lacks the inputs: the version of mclens, the cluster's release, and when
    /// the data was gathered.
    pub fn add_footer(&mut self, release: Option<&str>, gathered: Option<jiff::Timestamp>) {
        let release = release.map(|release| format!("release {release}"));
        let gathered =
            gathered.map(|time| format!("data gathered {}, by the newest time in it", time.strftime("%F %T UTC")));
        let tool = format!("Report by mclens {}", env!("CARGO_PKG_VERSION"));
        self.gap();
        self.line(TextTone::Quiet, "", join_present([Some(tool), release, gathered], "; ") + ".");
    }

    /// The page for a terminal. It has colour codes, which the output stream drops where they are not wanted.
    pub fn to_text(&self) -> String {
        text::write(&self.blocks)
    }

    pub fn to_markdown(&self) -> String {
        markdown::write(&self.blocks)
    }

    pub fn to_html(&self) -> String {
        html::write(self.title, &self.blocks)
    }
}

/// A piece of prose that is either all code or all plain text.
struct ProseSpan<'a> {
    text: &'a str,
    is_code: bool,
}

/// Splits prose at its backticks. If they do not pair up around some code, the whole text is plain.
fn split_code_spans(text: &str) -> Vec<ProseSpan<'_>> {
    let spans: Vec<ProseSpan<'_>> =
        text.split('`').enumerate().map(|(index, text)| ProseSpan { text, is_code: index % 2 == 1 }).collect();
    let is_unclosed = spans.last().is_some_and(|span| span.is_code);
    let has_empty_code = spans.iter().any(|span| span.is_code && span.text.is_empty());
    if is_unclosed || has_empty_code { vec![ProseSpan { text, is_code: false }] } else { spans }
}
