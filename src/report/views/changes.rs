//! Changes and their impact, as every view shows them.

use crate::diff::Unknown;
use crate::diff::change::{Change, Detail, Op, Subject};
use crate::diff::impact::{Action, Impact};
use crate::model::words::{clipped, count, joined, listed};
use crate::report::page::{BEFORE_AND_AFTER, Block, ChangeBlock, Page, Row, Tone};

/// How much of each change to show.
#[derive(Clone, Copy)]
pub struct Room {
    pub rows: usize,
    /// For one value.
    pub characters: usize,
}

impl Room {
    pub const ALL: Self = Self { rows: usize::MAX, characters: usize::MAX };
    pub const TITLE_ONLY: Self = Self { rows: 0, ..Self::ALL };

    pub fn brief(rows: usize) -> Self {
        Self { rows, characters: 150 }
    }
}

/// Two long values cut down to where they differ.
fn focused(old: &str, new: &str, most: usize) -> [String; 2] {
    const LEAD: usize = 15;
    let same = old.chars().zip(new.chars()).take_while(|(a, b)| a == b).count();
    let skipped = if old.len().max(new.len()) > most / 2 { same.saturating_sub(LEAD) } else { 0 };
    [old, new].map(|text| {
        let rest: String = text.chars().skip(skipped).collect();
        format!("{}{}", if skipped > 0 { "…" } else { "" }, clipped(&rest, most / 2))
    })
}

fn row(detail: &Detail, room: Room) -> Row {
    let cut = |text: &String| clipped(text, room.characters);
    let [old, new] = match (&detail.old, &detail.new) {
        (Some(old), Some(new)) => focused(old, new, room.characters).map(Some),
        (old, new) => [old.as_ref().map(cut), new.as_ref().map(cut)],
    };
    Row { op: detail.op, depth: detail.depth, key: cut(&detail.key), old, new }
}

pub fn block(change: &Change, fed_by: Option<&str>, room: Room) -> Block {
    let is_cramped = change.details.len() > room.rows;
    // Where not all fits, unchanged lines go first.
    let details = change
        .details
        .iter()
        .filter(|detail| !is_cramped || detail.is_difference() || detail.op == Op::Context && !detail.key.is_empty());
    // The mode of a new file is no line of it.
    let is_trait = |detail: &&Detail| {
        matches!(change.op, Op::Added | Op::Removed) && detail.subject == Subject::Attribute && detail.depth == 0
    };
    let (traits, details): (Vec<&Detail>, Vec<&Detail>) = details.partition(is_trait);
    let traits: Vec<String> = traits
        .iter()
        .filter(|detail| detail.key != "overwrite")
        .map(|detail| {
            format!("{} {}", detail.key, detail.old.as_ref().or(detail.new.as_ref()).map_or("", String::as_str))
        })
        .collect();
    let shown = if details.len() > room.rows { room.rows.saturating_sub(1) } else { details.len() };
    let mut rows: Vec<Row> = details[..shown].iter().map(|detail| row(detail, room)).collect();
    if shown > 0 && shown < details.len() {
        rows.push(row(&Detail::note(format!("and {} more", details.len() - shown)), room));
    }
    let others = change.also_in.iter().map(ToString::to_string);
    let also = (!change.also_in.is_empty())
        .then(|| format!("also in {}", listed(others, if room.characters == usize::MAX { usize::MAX } else { 3 })));
    let source = change.attribution.as_ref().map(|found| {
        let verb = if change.op == Op::Removed { "was set" } else { "set" };
        let overrides =
            if found.overrides.is_empty() { String::new() } else { format!(" (over {})", listed(&found.overrides, 3)) };
        format!("{verb} by {}{overrides}", found.source)
    });
    let origin = joined([source, fed_by.map(|feed| format!("from {feed}"))], ", ");
    let (mut summary, mut remarks) =
        (change.summary(), also.into_iter().chain(Some(origin).filter(|text| !text.is_empty())).collect::<Vec<_>>());
    summary.extend((!traits.is_empty() && room.rows > 0).then(|| format!(" ({})", traits.join(", "))));
    if room.rows == 0 {
        summary.extend((!change.also_in.is_empty()).then(|| format!(" (and in {} more)", change.also_in.len())));
        summary.extend(change.attribution.as_ref().map(|found| format!(" [{}]", found.source)));
        remarks.clear();
    }
    let target = change.target.to_string();
    Block::Change(ChangeBlock { op: change.op, target, summary, rows, remarks, sides: BEFORE_AND_AFTER })
}

pub fn unknown(page: &mut Page, unknown: &[Unknown]) {
    for group in unknown.chunk_by(|a, b| a.reason == b.reason) {
        let targets = listed(group.iter().map(|one| one.target.to_string()), 5);
        page.paragraph(
            Tone::Warning,
            "Cannot tell:",
            format!("{targets}, since on one side or both {}.", group[0].reason),
        );
    }
}

pub fn action_name(action: Action) -> &'static str {
    match action {
        Action::None => "none",
        Action::Reload => "reload",
        Action::Restart => "restart",
        Action::Drain => "drain",
        Action::Reboot => "reboot",
        Action::Irreconcilable => "irreconcilable",
    }
}

pub fn impact(page: &mut Page, label: &str, impact: &Impact) {
    let (action, policy) =
        (impact.action(), if impact.uses_cluster_policy { ", with the cluster's NodeDisruptionPolicy" } else { "" });
    let assuming = if impact.is_release_assumed { "assuming " } else { "" };
    let deciding = impact.effects.iter().filter(|effect| effect.action == action).count();
    let reason = match impact.effects.first() {
        None => "; the daemon sees no difference".to_owned(),
        Some(first) if deciding > 1 => {
            format!(", decided by {} ({}) and {}", first.target, first.reason, count(deciding - 1, "other change"))
        }
        Some(first) => format!(", decided by {}: {}", first.target, first.reason),
    };
    let tone = match action {
        Action::None | Action::Reload | Action::Restart => Tone::Good,
        Action::Drain | Action::Reboot => Tone::Warning,
        Action::Irreconcilable => Tone::Bad,
    };
    page.paragraph(
        tone,
        label,
        format!("{} ({assuming}release {}{policy}){reason}.", action_name(action), impact.release),
    );
}
