//! Changes and their impact, as every view shows them.

mod list;
mod shorten;

use crate::content::secrets::MASK;
use crate::diff::change::{ChangeDetail, ChangeOp, DetailSubject, SpecChange};
use crate::diff::{UncomparedTarget, words};
use crate::model::target::ConfigTarget;
use crate::model::words::{join_present, join_with_and, pluralize, truncate_with_ellipsis};
use crate::report::page::{ChangeBlock, ChangeRow, PageBlock, ReportPage, TextTone};
use crate::update::impact::{NodeAction, NodeEffect, UpdateImpact};
pub use list::list;

/// How much of each change to show.
#[derive(Clone, Copy)]
pub struct ChangeLimits {
    pub rows: usize,
    /// For one value.
    pub characters: usize,
}

impl ChangeLimits {
    pub const ALL: Self = Self { rows: usize::MAX, characters: usize::MAX };
    pub const TITLE_ONLY: Self = Self { rows: 0, ..Self::ALL };

    pub fn brief(rows: usize) -> Self {
        Self { rows, characters: 150 }
    }

    /// The length up to which two versions of a value are shown whole.
    fn roomy(self) -> usize {
        (self.characters / 2).min(120)
    }

    fn most_names(self) -> usize {
        if self.characters == usize::MAX { usize::MAX } else { 3 }
    }
}

fn rows(details: &[ChangeDetail], room: ChangeLimits) -> Vec<ChangeRow> {
    let cut = |text: &String| truncate_with_ellipsis(text, room.characters);
    let row = |detail: &ChangeDetail| ChangeRow {
        op: detail.op,
        depth: detail.depth,
        key: cut(&detail.key),
        old: detail.old.as_ref().map(cut),
        new: detail.new.as_ref().map(cut),
    };
    let mut rows: Vec<ChangeRow> = details.iter().map(row).collect();
    for ([before, after], [old, new]) in words::old_and_new_values(details) {
        if before == after || words::small_edits(old, new).is_some() {
            let most = if before == after { room.characters / 2 } else { room.characters };
            [rows[before].old, rows[after].new] = shorten::around_change(old, new, room.roomy(), most).map(Some);
        }
    }
    rows
}

/// A run of rows that show nothing, such as the lines of a private key, becomes one.
fn without_masked_runs(rows: Vec<ChangeRow>) -> Vec<ChangeRow> {
    let mut kept = Vec::new();
    for run in rows.chunk_by(|a, b| a == b && a.old.iter().chain(&a.new).chain([&a.key]).any(|text| text == MASK)) {
        kept.push(run[0].clone());
        if run.len() > 1 {
            kept.push(ChangeRow::note(format!("{} times", run.len())));
        }
    }
    kept
}

pub fn block(change: &SpecChange, fed_by: Option<&str>, room: ChangeLimits) -> PageBlock {
    PageBlock::Change(change_block(change, &change.details, fed_by, room))
}

/// `details` are those of the change that are to be shown.
fn change_block(
    change: &SpecChange,
    details: &[ChangeDetail],
    fed_by: Option<&str>,
    room: ChangeLimits,
) -> ChangeBlock {
    let mut block = ChangeBlock::new(change.op, change.target.to_string(), change.summary());
    if room.rows == 0 {
        if !change.also_in.is_empty() {
            block.summary += &format!(" (and in {} more)", change.also_in.len());
        }
        block.summary.extend(change.attribution.as_ref().map(|found| format!(" [{}]", found.source)));
        return block;
    }
    // The mode of a new file is no line of it.
    let is_trait = |detail: &ChangeDetail| {
        matches!(change.op, ChangeOp::Added | ChangeOp::Removed)
            && detail.subject == DetailSubject::Attribute
            && detail.depth == 0
    };
    let traits: Vec<String> = details
        .iter()
        .filter(|detail| is_trait(detail) && detail.key != "overwrite")
        .map(|detail| {
            format!("{} {}", detail.key, detail.old.as_ref().or(detail.new.as_ref()).map_or("", String::as_str))
        })
        .collect();
    if !traits.is_empty() {
        block.summary += &format!(" ({})", traits.join(", "));
    }
    // Where not all fits, unchanged lines go first.
    let is_cramped = details.len() > room.rows;
    let is_shown = |(_, detail): &(ChangeRow, &ChangeDetail)| {
        !is_trait(detail)
            && (!is_cramped || detail.is_difference() || detail.op == ChangeOp::Context && !detail.key.is_empty())
    };
    let shown = rows(details, room).into_iter().zip(details).filter(is_shown).map(|(row, _)| row);
    block.rows = without_masked_runs(shown.collect());
    // A field is its own key.
    block
        .rows
        .iter_mut()
        .filter(|row| row.key == block.target && row.op == ChangeOp::Changed)
        .for_each(|row| row.key.clear());
    if block.rows.len() > room.rows {
        let hidden = block.rows.split_off(room.rows - 1).len();
        if !block.rows.is_empty() {
            block.rows.push(ChangeRow::note(format!("and {hidden} more")));
        }
    }
    if !change.also_in.is_empty() {
        let others = change.also_in.iter().map(ConfigTarget::to_string);
        block.remarks.push(format!("also in {}", join_with_and(others, room.most_names())));
    }
    block.remarks.extend(origin(change, fed_by));
    block
}

/// `set by 99-worker-generated-kubelet (over 01-worker-kubelet), from KubeletConfig large-pods`.
fn origin(change: &SpecChange, fed_by: Option<&str>) -> Option<String> {
    let source = change.attribution.as_ref().map(|found| {
        let verb = if change.op == ChangeOp::Removed { "was set" } else { "set" };
        let overrides = if found.overrides.is_empty() {
            String::new()
        } else {
            format!(" (over {})", join_with_and(&found.overrides, 3))
        };
        format!("{verb} by {}{overrides}", found.source)
    });
    let input = fed_by.or_else(|| change.attribution.as_ref()?.author.input_title());
    Some(join_present([source, input.map(|input| format!("from {input}"))], ", ")).filter(|text| !text.is_empty())
}

/// The effects with the worst action. The certain come first, and among those a field, since it says the most.
fn deciding_effects(impact: &UpdateImpact) -> Vec<&NodeEffect> {
    let worst = impact.action();
    let mut effects: Vec<&NodeEffect> = impact.effects.iter().filter(|effect| effect.action == worst).collect();
    effects.sort_by_key(|effect| (effect.is_assumed(), !matches!(effect.target, ConfigTarget::Field(_))));
    effects
}

pub fn unknown(page: &mut ReportPage, unknown: &[UncomparedTarget]) {
    for group in unknown.chunk_by(|a, b| a.reason == b.reason) {
        let targets = join_with_and(group.iter().map(|one| one.target.to_string()), 5);
        page.paragraph(
            TextTone::Warning,
            "Cannot tell:",
            format!("{targets}, since on one side or both {}.", group[0].reason),
        );
    }
}

pub fn impact(page: &mut ReportPage, label: &str, impact: &UpdateImpact) {
    let (action, policy) =
        (impact.action(), if impact.uses_cluster_policy { ", with the cluster's NodeDisruptionPolicy" } else { "" });
    let assuming = if impact.is_release_assumed { "assuming " } else { "" };
    let assumed = if impact.is_assumed() { ", assumed" } else { "" };
    let reason = match deciding_effects(impact).as_slice() {
        [] => "; the daemon sees no difference".to_owned(),
        [only] => format!(", decided by {}: {}", only.target, only.reason),
        [first, others @ ..] => {
            format!(", decided by {} ({}) and {}", first.target, first.reason, pluralize(others.len(), "other change"))
        }
    };
    page.paragraph(
        tone_of(action),
        label,
        format!("{}{assumed} ({assuming}release {}{policy}){reason}.", action.name(), impact.release),
    );
}

pub fn tone_of(action: NodeAction) -> TextTone {
    match action {
        NodeAction::None | NodeAction::Reload | NodeAction::Restart => TextTone::Good,
        NodeAction::Drain | NodeAction::Reboot => TextTone::Warning,
        NodeAction::Irreconcilable => TextTone::Bad,
    }
}
