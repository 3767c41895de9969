//! This file holds the types in which a comparison reports what it finds. Every text in them has already had its
//! secrets masked.

use crate::content::certificate::Certificate;
use crate::model::target::ConfigTarget;
use crate::model::words::pluralize;
use crate::render::provenance::SourceAttribution;

/// What happened to a target, or to a part of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeOp {
    Added,
    Removed,
    Changed,
    Reordered,
    /// The detail is unchanged or a heading, and is shown only to place what follows.
    Context,
    /// The detail is a remark of ours, and no part of either config.
    Note,
}

impl ChangeOp {
    pub fn verb(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Changed => "changed",
            Self::Reordered => "reordered",
            Self::Context => "context",
            Self::Note => "note",
        }
    }
}

/// The kind of thing that a detail is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DetailSubject {
    Certificate,
    PemBlock,
    Comment,
    Registry,
    Mirror,
    SearchRegistry,
    ProxySetting,
    NoProxyEntry,
    Credential,
    SshKey,
    Setting,
    Line,
    Attribute,
    Dropin,
    Argument,
    Extension,
    Entry,
    Content,
}

impl DetailSubject {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Certificate => "certificate",
            Self::PemBlock => "PEM block",
            Self::Comment => "comment",
            Self::Registry => "registry",
            Self::Mirror => "mirror",
            Self::SearchRegistry => "search registry",
            Self::ProxySetting => "proxy setting",
            Self::NoProxyEntry => "NO_PROXY entry",
            Self::Credential => "registry credential",
            Self::SshKey => "SSH key",
            Self::Setting => "setting",
            Self::Line => "line",
            Self::Attribute => "attribute",
            Self::Dropin => "drop-in",
            Self::Argument => "argument",
            Self::Extension => "extension",
            Self::Entry => "entry",
            Self::Content => "content",
        }
    }
}

/// One row of a change, such as an added line, a changed setting or a removed certificate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChangeDetail {
    pub op: ChangeOp,
    pub subject: DetailSubject,
    /// The name of the setting, registry or the like. It is empty for a line of text.
    pub key: String,
    pub old: Option<String>,
    pub new: Option<String>,
    /// How deeply the detail is nested below earlier ones. A mirror below its registry has depth 1.
    pub depth: u8,
    pub certificate: Option<Certificate>,
    /// How many things the detail stands for. That is one, unless there were too many to list.
    pub count: usize,
}

impl ChangeDetail {
    /// Returns a detail about `key` as a whole, without values.
    pub fn new(op: ChangeOp, subject: DetailSubject, key: impl Into<String>) -> Self {
        Self { op, subject, key: key.into(), old: None, new: None, depth: 0, certificate: None, count: 1 }
    }

    /// Returns a detail that is added, removed or changed, according to which of its values there are.
    pub fn from_values(
        subject: DetailSubject,
        key: impl Into<String>,
        old: Option<String>,
        new: Option<String>,
    ) -> Self {
        let op = match (&old, &new) {
            (None, _) => ChangeOp::Added,
            (_, None) => ChangeOp::Removed,
            _ => ChangeOp::Changed,
        };
        Self { old, new, ..Self::new(op, subject, key) }
    }

    /// Returns a detail with one value, which is the old one if `op` is a removal and otherwise the new one.
    pub fn with_value(op: ChangeOp, subject: DetailSubject, key: impl Into<String>, value: impl Into<String>) -> Self {
        let detail = Self::new(op, subject, key);
        let value = Some(value.into());
        if op == ChangeOp::Removed { Self { old: value, ..detail } } else { Self { new: value, ..detail } }
    }

    pub fn note(text: impl Into<String>) -> Self {
        Self::new(ChangeOp::Note, DetailSubject::Content, text)
    }

    pub fn nested(self) -> Self {
        Self { depth: self.depth + 1, ..self }
    }

    pub fn is_difference(&self) -> bool {
        !matches!(self.op, ChangeOp::Context | ChangeOp::Note)
    }
}

/// The details that are collected for one change, and whether any of them changes the meaning.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DetailList {
    pub details: Vec<ChangeDetail>,
    pub semantic: bool,
}

impl DetailList {
    /// Returns a list in which every detail changes the meaning.
    pub fn from_semantic_details(details: Vec<ChangeDetail>) -> Self {
        Self { semantic: !details.is_empty(), details }
    }

    /// Returns a list that holds only `note`, and changes no meaning.
    pub fn bytes_only(note: &str) -> Self {
        Self { details: vec![ChangeDetail::note(note)], semantic: false }
    }

    /// Adds `detail`. `semantic` says whether it changes the meaning.
    pub fn push(&mut self, detail: ChangeDetail, semantic: bool) {
        self.details.push(detail);
        self.semantic |= semantic;
    }

    /// Adds a detail that changes the meaning.
    pub fn push_semantic(&mut self, detail: ChangeDetail) {
        self.details.push(detail);
        self.semantic = true;
    }

    /// Adds a detail that changes no meaning, such as a heading, a note or a comment.
    pub fn push_non_semantic(&mut self, detail: ChangeDetail) {
        self.details.push(detail);
    }

    pub fn append(&mut self, other: Self) {
        self.details.extend(other.details);
        self.semantic |= other.semantic;
    }

    pub fn append_nested(&mut self, other: Self) {
        self.append(Self { details: other.details.into_iter().map(ChangeDetail::nested).collect(), ..other });
    }

    pub fn is_empty(&self) -> bool {
        self.details.is_empty()
    }
}

/// How one file, unit, user or field differs between two specs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SpecChange {
    pub target: ConfigTarget,
    /// The other targets that have the very same change.
    pub also_in: Vec<ConfigTarget>,
    pub op: ChangeOp,
    /// False when only bytes differ: order, encoding or white space.
    pub semantic: bool,
    pub details: Vec<ChangeDetail>,
    /// The drop-ins, SSH keys or arguments that changed, if the change is confined to such parts. The source config is
    /// then looked up by them, and not by the target as a whole.
    pub parts: Vec<String>,
    /// The source config that is behind the change, once that has been looked up.
    pub attribution: Option<SourceAttribution>,
}

impl SpecChange {
    pub fn new(target: ConfigTarget, op: ChangeOp, delta: DetailList) -> Self {
        Self {
            target,
            also_in: Vec::new(),
            op,
            semantic: delta.semantic,
            details: delta.details,
            parts: Vec::new(),
            attribution: None,
        }
    }

    pub fn targets(&self) -> impl Iterator<Item = &ConfigTarget> {
        std::iter::once(&self.target).chain(&self.also_in)
    }

    pub fn has_detail(&self, op: ChangeOp, subject: DetailSubject) -> bool {
        self.details.iter().any(|detail| detail.op == op && detail.subject == subject)
    }

    pub fn is_proxy(&self) -> bool {
        self.details
            .iter()
            .any(|detail| matches!(detail.subject, DetailSubject::ProxySetting | DetailSubject::NoProxyEntry))
    }

    /// Returns the change in a few words, such as `2 registries added, 2 mirrors added`.
    pub fn summary(&self) -> String {
        if matches!(self.op, ChangeOp::Added | ChangeOp::Removed) {
            return self.op.verb().to_owned();
        }
        let tallies = self.tally_details();
        let mut phrases: Vec<String> = tallies.iter().take(MOST_SUMMARY_PHRASES).map(DetailTally::phrase).collect();
        if tallies.len() > MOST_SUMMARY_PHRASES {
            phrases.push("more".to_owned());
        }
        match (phrases.join(", "), self.semantic) {
            (text, true) if text.is_empty() => "changed".to_owned(),
            (text, true) => text,
            (text, false) if text.is_empty() => "same meaning, other bytes".to_owned(),
            (text, false) => format!("{text}; same meaning, other bytes"),
        }
    }

    /// Counts the differences of each kind. What is inside an added or removed drop-in is not counted again.
    fn tally_details(&self) -> Vec<DetailTally<'_>> {
        let has_whole_dropin = self.has_detail(ChangeOp::Added, DetailSubject::Dropin)
            || self.has_detail(ChangeOp::Removed, DetailSubject::Dropin);
        let mut tallies: Vec<DetailTally<'_>> = Vec::new();
        for detail in self.details.iter().filter(|detail| detail.is_difference()) {
            if has_whole_dropin && detail.depth > 0 {
                continue;
            }
            match tallies.iter_mut().find(|tally| tally.covers(detail)) {
                Some(tally) => tally.total += detail.count,
                None => tallies.push(DetailTally { first: detail, total: detail.count }),
            }
        }
        tallies
    }
}

const MOST_SUMMARY_PHRASES: usize = 4;

/// The details of a change that one phrase of its summary stands for.
struct DetailTally<'a> {
    first: &'a ChangeDetail,
    total: usize,
}

impl DetailTally<'_> {
    /// Attributes and proxy settings are named in a summary, and everything else is only counted.
    fn is_named(&self) -> bool {
        matches!(self.first.subject, DetailSubject::Attribute | DetailSubject::ProxySetting)
    }

    fn covers(&self, detail: &ChangeDetail) -> bool {
        let is_same_kind = detail.op == self.first.op && detail.subject == self.first.subject;
        let has_other_name = self.is_named() && detail.key != self.first.key;
        is_same_kind && !has_other_name
    }

    fn phrase(&self) -> String {
        let verb = self.first.op.verb();
        if self.is_named() {
            format!("{} {verb}", self.first.key).trim().to_owned()
        } else if self.first.subject == DetailSubject::Content {
            format!("content {verb}")
        } else {
            format!("{} {verb}", pluralize(self.total, self.first.subject.noun()))
        }
    }
}
