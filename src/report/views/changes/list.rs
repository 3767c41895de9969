//! Many changes at once: what matters first, a value that recurs once, and an upgrade's own scripts folded.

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

fn is_users(change: &SpecChange) -> bool {
    change.attribution.as_ref().is_some_and(|found| found.author != SourceAuthor::Operator)
}

pub fn list(page: &mut ReportPage, changes: &[SpecChange], impact: Option<&UpdateImpact>, room: ChangeLimits) {
    let decider = impact.and_then(|impact| deciding_effects(impact).into_iter().next()).map(|effect| &effect.target);
    let rank = |change: &SpecChange| match &change.target {
        _ if is_users(change) => ChangeRank::SetByUser,
        _ if change.targets().any(|target| Some(target) == decider) => ChangeRank::DecidesImpact,
        _ if !change.semantic => ChangeRank::BytesOnly,
        ConfigTarget::Field(_) | ConfigTarget::User(_) => ChangeRank::OutsideFiles,
        ConfigTarget::Path(_) | ConfigTarget::Unit(_) => ChangeRank::Other,
    };
    let mut blocks: Vec<(ChangeRank, PageBlock)> = Vec::new();
    if room.rows == 0 {
        blocks.extend(changes.iter().map(|change| (rank(change), block(change, None, room))));
    } else {
        let is_upgrade = changes.iter().any(|change| change.target.is_field(OS_IMAGE) && !is_users(change));
        let (replacements, details) = replacements::factor_out(changes);
        for replacement in &replacements {
            let first = replacement.places.iter().map(|index| rank(&changes[*index])).min();
            let rank = first.unwrap_or(ChangeRank::Replacement).min(ChangeRank::Replacement);
            blocks.push((rank, replacement_block(replacement, changes, room)));
        }
        for (whole, details) in changes.iter().zip(details) {
            if details.is_empty() && !whole.details.is_empty() {
                continue;
            }
            let is_script =
                whole.op != ChangeOp::Changed || details.iter().any(|detail| detail.subject == DetailSubject::Line);
            let is_folded =
                is_upgrade && rank(whole) == ChangeRank::Other && is_script && details.len() > MOST_DETAILS_UNFOLDED;
            let mut change = change_block(whole, &details, None, room);
            if details.len() < whole.details.len() {
                change.rows.push(ChangeRow::note("and a replaced value, which has its own row".to_owned()));
            }
            blocks.push((
                if is_folded { ChangeRank::Folded } else { rank(whole) },
                PageBlock::Change(ChangeBlock { is_folded, ..change }),
            ));
        }
    }
    blocks.sort_by_key(|(rank, _)| *rank);
    let folded = blocks.split_off(blocks.partition_point(|(rank, _)| *rank < ChangeRank::Folded));
    for (_, block) in blocks {
        page.push(block);
        if room.rows == usize::MAX {
            page.gap();
        }
    }
    if !folded.is_empty() {
        let number = pluralize(folded.len(), "long change");
        page.push(PageBlock::Heading(format!(
            "Folded, as part of the upgrade: {number}. `diff --path` shows any of them."
        )));
        folded.into_iter().for_each(|(_, block)| page.push(block));
    }
}

fn replacement_block(replacement: &RepeatedReplacement, changes: &[SpecChange], room: ChangeLimits) -> PageBlock {
    let changes: Vec<&SpecChange> = distinct(&replacement.places).into_iter().map(|index| &changes[*index]).collect();
    let targets = distinct(changes.iter().flat_map(|change| change.targets())).into_iter().map(ConfigTarget::to_string);
    let attributions = changes.iter().filter_map(|change| change.attribution.as_ref());
    let sources = distinct(attributions.map(|found| match found.author.input_title() {
        Some(input) => format!("{} (from {input})", found.source),
        None => found.source.clone(),
    }));
    let [old, new] =
        shorten::around_change(&replacement.old, &replacement.new, room.roomy(), room.characters).map(Some);
    let row = ChangeRow { op: ChangeOp::Changed, depth: 0, key: String::new(), old, new };
    let summary = format!("one value replaced in {}", pluralize(replacement.places.len(), "place"));
    let (target, mut remarks) = match targets.collect::<Vec<_>>().as_slice() {
        [only] => (only.clone(), Vec::new()),
        all => {
            (format!("{} files and units", all.len()), vec![format!("in {}", join_with_and(all, room.most_names()))])
        }
    };
    if !sources.is_empty() {
        remarks.push(format!("set by {}", join_with_and(sources, 3)));
    }
    PageBlock::Change(ChangeBlock { rows: vec![row], remarks, ..ChangeBlock::new(ChangeOp::Changed, target, summary) })
}
