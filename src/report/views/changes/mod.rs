//! This module shows the changes between two configs, and their impact on the nodes, for every view. [`block`] lays out
//! one change within [`ChangeLimits`], `list` orders many, and `shorten` cuts long values.

mod list;
mod shorten;

use crate::content::secrets::MASK;
use crate::diff::change::{ChangeDetail, ChangeOp, DetailSubject, SpecChange};
use crate::diff::{UncomparedTarget, words};
use crate::model::target::ConfigTarget;
use crate::model::words::{join_present, join_with_and, pluralize, truncate_with_ellipsis};
use crate::report::page::{ChangeBlock, ChangeRow, PageBlock, ReportPage, TextTone};
use crate::update::impact::{NodeAction, NodeEffect, UpdateImpact};
pub use list::write_list;

/// How much of each change to show.
#[derive(Clone, Copy)]
pub struct ChangeLimits {
    /// The most rows of one change. With 0, only its title is shown.
    pub rows: usize,
    /// The most characters of one value.
    pub characters: usize,
}

impl ChangeLimits {
    pub const ALL: Self = Self { rows: usize::MAX, characters: usize::MAX };
    pub const TITLE_ONLY: Self = Self { rows: 0, ..Self::ALL };

    pub fn brief(rows: usize) -> Self {
        Self { rows, characters: 150 }
    }

    /// The length up to which two versions of a value are shown whole.
    fn uncut_length(self) -> usize {
        (self.characters / 2).min(120)
    }

    fn most_names(self) -> usize {
        if self.characters == usize::MAX { usize::MAX } else { 3 }
    }
}

/// Makes a row of each detail, with long values cut down to where they differ.
fn detail_rows(details: &[ChangeDetail], limits: ChangeLimits) -> Vec<ChangeRow> {
    let cut = |text: &String| truncate_with_ellipsis(text, limits.characters);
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
            let most = if before == after { limits.characters / 2 } else { limits.characters };
            [rows[before].old, rows[after].new] =
                shorten::around_change(old, new, limits.uncut_length(), most).map(Some);
        }
    }
    rows
}

/// Collapses each run of equal masked rows, such as the lines of a private key, into one row and a count.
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

/// Lays out one change. `fed_by` names the object behind the change's source, if the caller knows it better.
pub fn block(change: &SpecChange, fed_by: Option<&str>, limits: ChangeLimits) -> PageBlock {
    PageBlock::Change(change_block(change, &change.details, fed_by, limits))
}

/// Lays out `change` with only the given `details` of it.
fn change_block(
    change: &SpecChange,
    details: &[ChangeDetail],
    fed_by: Option<&str>,
    limits: ChangeLimits,
) -> ChangeBlock {
    let mut block = ChangeBlock::new(change.op, change.target.to_string(), change.summary());
    if limits.rows == 0 {
        if !change.also_in.is_empty() {
            block.summary += &format!(" (and in {} more)", change.also_in.len());
        }
        if let Some(attribution) = &change.attribution {
            block.summary += &format!(" [{}]", attribution.source);
        }
        return block;
    }
    // The attributes of an added or removed file, such as its mode, go into the title and get no rows.
    let is_title_attribute = |detail: &ChangeDetail| {
        matches!(change.op, ChangeOp::Added | ChangeOp::Removed)
            && detail.subject == DetailSubject::Attribute
            && detail.depth == 0
    };
    let attributes: Vec<String> = details
        .iter()
        .filter(|detail| is_title_attribute(detail) && detail.key != "overwrite")
        .map(|detail| {
            format!("{} {}", detail.key, detail.old.as_ref().or(detail.new.as_ref()).map_or("", String::as_str))
        })
        .collect();
    if !attributes.is_empty() {
        block.summary += &format!(" ({})", attributes.join(", "));
    }
    // If not all rows fit, unchanged lines are left out first.
    let is_cramped = details.len() > limits.rows;
    let is_shown = |(_, detail): &(ChangeRow, &ChangeDetail)| {
        let is_named_context = detail.op == ChangeOp::Context && !detail.key.is_empty();
        let is_essential = detail.is_difference() || is_named_context;
        let fits = !is_cramped || is_essential;
        fits && !is_title_attribute(detail)
    };
    let shown = detail_rows(details, limits).into_iter().zip(details).filter(is_shown).map(|(row, _)| row);
    block.rows = without_masked_runs(shown.collect());
    // The title already names a changed field, so its row need not.
    for row in &mut block.rows {
        if row.key == block.target && row.op == ChangeOp::Changed {
            row.key.clear();
        }
    }
    if block.rows.len() > limits.rows {
        let hidden = block.rows.split_off(limits.rows - 1).len();
        if !block.rows.is_empty() {
            block.rows.push(ChangeRow::note(format!("and {hidden} more")));
        }
    }
    if !change.also_in.is_empty() {
        let others = change.also_in.iter().map(ConfigTarget::to_string);
        block.remarks.push(format!("also in {}", join_with_and(others, limits.most_names())));
    }
    if let Some(origin) = describe_origin(change, fed_by) {
        block.remarks.push(origin);
    }
    block
}

/// Says where a change comes from, as in `set by 99-worker-generated-kubelet (over 01-worker-kubelet), from
/// KubeletConfig large-pods`.
fn describe_origin(change: &SpecChange, fed_by: Option<&str>) -> Option<String> {
    let source = change.attribution.as_ref().map(|attribution| {
        let verb = if change.op == ChangeOp::Removed { "was set" } else { "set" };
        let overrides = if attribution.overrides.is_empty() {
            String::new()
        } else {
            format!(" (over {})", join_with_and(&attribution.overrides, 3))
        };
        format!("{verb} by {}{overrides}", attribution.source)
    });
    let input = fed_by.or_else(|| change.attribution.as_ref()?.author.input_title());
    Some(join_present([source, input.map(|input| format!("from {input}"))], ", ")).filter(|text| !text.is_empty())
}

/// Returns the effects with the worst action. Those that are certain come first, and among them a field, since it says
/// the most.
fn deciding_effects(impact: &UpdateImpact) -> Vec<&NodeEffect> {
    let worst = impact.action();
    let mut effects: Vec<&NodeEffect> = impact.effects.iter().filter(|effect| effect.action == worst).collect();
    effects.sort_by_key(|effect| (effect.is_assumed(), !matches!(effect.target, ConfigTarget::Field(_))));
    effects
}

/// Says which entries could not be compared, and why.
pub fn write_uncompared(page: &mut ReportPage, uncompared: &[UncomparedTarget]) {
    for group in uncompared.chunk_by(|a, b| a.reason == b.reason) {
        let targets = join_with_and(group.iter().map(|entry| entry.target.to_string()), 5);
        page.paragraph(
            TextTone::Warning,
            "Cannot tell:",
            format!("{targets}, since on one side or both {}.", group[0].reason),
        );
    }
}

/// Writes a paragraph on what the nodes do, and which change decides that.
pub fn write_impact(page: &mut ReportPage, label: &str, impact: &UpdateImpact) {
    let action = impact.action();
    let policy = if impact.uses_cluster_policy { ", with the cluster's NodeDisruptionPolicy" } else { "" };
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
        action_tone(action),
        label,
        format!("{}{assumed} ({assuming}release {}{policy}){reason}.", action.name(), impact.release),
    );
}

pub fn action_tone(action: NodeAction) -> TextTone {
    match action {
        NodeAction::None | NodeAction::Reload | NodeAction::Restart => TextTone::Good,
        NodeAction::Drain | NodeAction::Reboot => TextTone::Warning,
        NodeAction::Irreconcilable => TextTone::Bad,
    }
}
