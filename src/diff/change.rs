//! What a comparison finds. Every text in here has already had its secrets masked.

use crate::content::certificate::Certificate;
use crate::model::target::Target;
use crate::model::words::count;
use crate::render::provenance::Attribution;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Added,
    Removed,
    Changed,
    Reordered,
    /// Unchanged, or a heading: shown only to place what follows.
    Context,
    Note,
}

impl Op {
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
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

impl Subject {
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

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Detail {
    pub op: Op,
    pub subject: Subject,
    /// The setting, registry or the like; empty for a line of text.
    pub key: String,
    pub old: Option<String>,
    pub new: Option<String>,
    /// How many details above it this one belongs to, as a mirror does to its registry.
    pub depth: u8,
    pub certificate: Option<Certificate>,
    /// How many of its subject it stands for: one, unless they were too many to list.
    pub number: usize,
}

impl Detail {
    /// About `key` as a whole.
    pub fn of(op: Op, subject: Subject, key: impl Into<String>) -> Self {
        Self { op, subject, key: key.into(), old: None, new: None, depth: 0, certificate: None, number: 1 }
    }

    pub fn between(subject: Subject, key: impl Into<String>, old: Option<String>, new: Option<String>) -> Self {
        let op = match (&old, &new) {
            (None, _) => Op::Added,
            (_, None) => Op::Removed,
            _ => Op::Changed,
        };
        Self { old, new, ..Self::of(op, subject, key) }
    }

    /// `value` on the side that `op` implies.
    pub fn valued(op: Op, subject: Subject, key: impl Into<String>, value: impl Into<String>) -> Self {
        let (old, new) = if op == Op::Removed { (Some(value.into()), None) } else { (None, Some(value.into())) };
        Self { old, new, ..Self::of(op, subject, key) }
    }

    pub fn note(text: impl Into<String>) -> Self {
        Self::of(Op::Note, Subject::Content, text)
    }

    pub fn nested(self) -> Self {
        Self { depth: self.depth + 1, ..self }
    }

    pub fn is_difference(&self) -> bool {
        !matches!(self.op, Op::Context | Op::Note)
    }
}

/// Details, and whether any of them changes the meaning.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Delta {
    pub details: Vec<Detail>,
    pub semantic: bool,
}

impl Delta {
    pub fn of_meaning(details: Vec<Detail>) -> Self {
        Self { semantic: !details.is_empty(), details }
    }

    pub fn of_bytes(note: &str) -> Self {
        Self { details: vec![Detail::note(note)], semantic: false }
    }

    pub fn push(&mut self, detail: Detail, semantic: bool) {
        self.details.push(detail);
        self.semantic |= semantic;
    }

    pub fn append(&mut self, other: Self) {
        self.details.extend(other.details);
        self.semantic |= other.semantic;
    }

    pub fn append_nested(&mut self, other: Self) {
        self.append(Self { details: other.details.into_iter().map(Detail::nested).collect(), ..other });
    }

    pub fn is_empty(&self) -> bool {
        self.details.is_empty()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub target: Target,
    /// Other targets that repeat the change.
    pub also_in: Vec<Target>,
    pub op: Op,
    /// False when only bytes differ: order, encoding or white space.
    pub semantic: bool,
    pub details: Vec<Detail>,
    /// The drop-in, key or argument through which the source is best found, if it is not the target as a whole.
    pub parts: Vec<String>,
    pub attribution: Option<Attribution>,
}

impl Change {
    pub fn new(target: Target, op: Op, delta: Delta) -> Self {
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

    pub fn targets(&self) -> impl Iterator<Item = &Target> {
        std::iter::once(&self.target).chain(&self.also_in)
    }

    pub fn has(&self, op: Op, subject: Subject) -> bool {
        self.details.iter().any(|detail| detail.op == op && detail.subject == subject)
    }

    pub fn is_proxy(&self) -> bool {
        self.details.iter().any(|detail| matches!(detail.subject, Subject::ProxySetting | Subject::NoProxyEntry))
    }

    /// `2 registries added, 2 mirrors added`.
    pub fn summary(&self) -> String {
        if matches!(self.op, Op::Added | Op::Removed) {
            return self.op.verb().to_owned();
        }
        let mut tallies: Vec<(&Detail, usize)> = Vec::new();
        let has_whole_dropin = self.has(Op::Added, Subject::Dropin) || self.has(Op::Removed, Subject::Dropin);
        let is_part_of_dropin = |detail: &Detail| detail.depth > 0 && has_whole_dropin;
        for detail in self.details.iter().filter(|detail| detail.is_difference() && !is_part_of_dropin(detail)) {
            let is_named = matches!(detail.subject, Subject::Attribute | Subject::ProxySetting);
            let is_alike = |other: &Detail| {
                (other.op, other.subject) == (detail.op, detail.subject) && (!is_named || other.key == detail.key)
            };
            match tallies.iter_mut().find(|(first, _)| is_alike(first)) {
                Some((_, number)) => *number += detail.number,
                None => tallies.push((detail, detail.number)),
            }
        }
        let phrase = |&(detail, number): &(&Detail, usize)| match detail.subject {
            Subject::Attribute | Subject::ProxySetting => {
                format!("{} {}", detail.key, detail.op.verb()).trim().to_owned()
            }
            Subject::Content => format!("content {}", detail.op.verb()),
            subject => format!("{} {}", count(number, subject.noun()), detail.op.verb()),
        };
        let mut phrases: Vec<String> = tallies.iter().take(4).map(phrase).collect();
        phrases.extend((tallies.len() > 4).then(|| "more".to_owned()));
        match (phrases.join(", "), self.semantic) {
            (text, true) if text.is_empty() => "changed".to_owned(),
            (text, true) => text,
            (text, false) if text.is_empty() => "same meaning, other bytes".to_owned(),
            (text, false) => format!("{text}; same meaning, other bytes"),
        }
    }
}
