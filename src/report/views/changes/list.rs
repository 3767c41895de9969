//! This file lists many changes at once. What matters most comes first, a value that is replaced in many places is
//! shown once, and an upgrade's own long scripts are folded.

use super::{ChangeLimits, block, change_block, deciding_effects, shorten};
use crate::diff::change::{ChangeOp, DetailSubject, SpecChange};
use crate::diff::replacements::{self, RepeatedReplacement};
use crate::model::target::ConfigTarget;
use crate::model::words::{distinct, join_with_and, pluralize};
use crate::render::provenance::SourceAuthor;
use crate::render::spec_fields::OS_IMAGE;
use crate::report::page::{ChangeBlock, ChangeRow, PageBlock, ReportPage};
use crate::update::impact::UpdateImpact;

/// In an upgrade a longer change is folded, unless it is the user's.
const MOST_DETAILS_UNFOLDED: usize = 8;

/// Where a change stands in the list.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ChangeRank {
    SetByUser,
    DecidesImpact,
    /// The OS image, kernel arguments, users and the like.
    OutsideFiles,
    Replacement,
    Other,
    BytesOnly,
    Folded,
}

fn is_set_by_user(change: &SpecChange) -> bool {
    change.attribution.as_ref().is_some_and(|attribution| attribution.author != SourceAuthor::Operator)
}

impl ChangeRank {
    /// Ranks `change`. `decider` is the target whose change decides the node impact.
    fn new(change: &SpecChange, decider: Option<&ConfigTarget>) -> Self {
        match &change.target {
            _ if is_set_by_user(change) => Self::SetByUser,
            _ if change.targets().any(|target| Some(target) == decider) => Self::DecidesImpact,
            _ if !change.semantic => Self::BytesOnly,
            ConfigTarget::Field(_) | ConfigTarget::User(_) => Self::OutsideFiles,
            ConfigTarget::Path(_) | ConfigTarget::Unit(_) => Self::Other,
        }
    }
}

/// Makes a block of each repeated replacement, and one of each change that has other details too.
fn detailed_blocks(
    changes: &[SpecChange],
    decider: Option<&ConfigTarget>,
    limits: ChangeLimits,
) -> Vec<(ChangeRank, PageBlock)> {
    let is_upgrade = changes.iter().any(|change| change.target.is_field(OS_IMAGE) && !is_set_by_user(change));
    let (replacements, remaining_details) = replacements::factor_out(changes);
    let mut blocks = Vec::new();
    for replacement in &replacements {
        let ranks = replacement.places.iter().map(|index| ChangeRank::new(&changes[*index], decider));
        blocks.push((ranks.fold(ChangeRank::Replacement, Ord::min), replacement_block(replacement, changes, limits)));
    }
    for (change, details) in changes.iter().zip(remaining_details) {
        let has_only_replacements = details.is_empty() && !change.details.is_empty();
        if has_only_replacements {
            continue;
        }
        let rank = ChangeRank::new(change, decider);
        let is_script =
            change.op != ChangeOp::Changed || details.iter().any(|detail| detail.subject == DetailSubject::Line);
        let is_folded = is_upgrade && rank == ChangeRank::Other && is_script && details.len() > MOST_DETAILS_UNFOLDED;
        let mut block = ChangeBlock { is_folded, ..change_block(change, &details, None, limits) };
        if details.len() < change.details.len() {
            block.rows.push(ChangeRow::note("and a replaced value, which has its own row".to_owned()));
        }
        blocks.push((if is_folded { ChangeRank::Folded } else { rank }, PageBlock::Change(block)));
    }
    blocks
}

/// Writes `changes` in the order of their [`ChangeRank`].
pub fn write_list(page: &mut ReportPage, changes: &[SpecChange], impact: Option<&UpdateImpact>, limits: ChangeLimits) {
    let decider = impact.and_then(|impact| deciding_effects(impact).into_iter().next()).map(|effect| &effect.target);
    let mut blocks = if limits.rows == 0 {
        changes.iter().map(|change| (ChangeRank::new(change, decider), block(change, None, limits))).collect()
    } else {
        detailed_blocks(changes, decider, limits)
    };
    blocks.sort_by_key(|(rank, _)| *rank);
    let folded = blocks.split_off(blocks.partition_point(|(rank, _)| *rank < ChangeRank::Folded));
    for (_, block) in blocks {
        page.push(block);
        if limits.rows == usize::MAX {
            page.gap();
        }
    }
    if !folded.is_empty() {
        let number = pluralize(folded.len(), "long change");
        page.push(PageBlock::Heading(format!(
            "Folded, as part of the upgrade: {number}. `diff --path` shows any of them."
        )));
        for (_, block) in folded {
            page.push(block);
        }
    }
}

/// Shows one value that is replaced in several places, with those places and their sources.
fn replacement_block(replacement: &RepeatedReplacement, changes: &[SpecChange], limits: ChangeLimits) -> PageBlock {
    let changes: Vec<&SpecChange> = distinct(&replacement.places).into_iter().map(|index| &changes[*index]).collect();
    let targets = distinct(changes.iter().flat_map(|change| change.targets())).into_iter().map(ConfigTarget::to_string);
    let attributions = changes.iter().filter_map(|change| change.attribution.as_ref());
    let sources = distinct(attributions.map(|attribution| match attribution.author.input_title() {
        Some(input) => format!("{} (from {input})", attribution.source),
        None => attribution.source.clone(),
    }));
    let [old, new] =
        shorten::around_change(&replacement.old, &replacement.new, limits.uncut_length(), limits.characters).map(Some);
    let row = ChangeRow { op: ChangeOp::Changed, depth: 0, key: String::new(), old, new };
    let summary = format!("one value replaced in {}", pluralize(replacement.places.len(), "place"));
    let (target, mut remarks) = match targets.collect::<Vec<_>>().as_slice() {
        [only] => (only.clone(), Vec::new()),
        all => {
            (format!("{} files and units", all.len()), vec![format!("in {}", join_with_and(all, limits.most_names()))])
        }
    };
    if !sources.is_empty() {
        remarks.push(format!("set by {}", join_with_and(sources, 3)));
    }
    PageBlock::Change(ChangeBlock { rows: vec![row], remarks, ..ChangeBlock::new(ChangeOp::Changed, target, summary) })
}
