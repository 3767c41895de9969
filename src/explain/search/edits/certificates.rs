//! Finds the edits that drop a run of consecutive certificates from a bundle.

use std::ops::Range;

use super::{CutRanges, EditLikelihood, RankedEdits, SearchEvidence};
use crate::content::certificate::Certificate;
use crate::content::pem;
use crate::content::secrets::InputStr;
use crate::explain::search::draft::TextLocation;
use crate::explain::search::start::SearchStart;
use crate::model::paths;
use crate::model::words::{distinct, pluralize};

const KIND: &str = "certificates";
/// In a bundle with more certificates than this, there are too many runs to try them all.
const LARGEST_BUNDLE_FOR_ALL_RUNS: usize = 200;
/// In such a bundle, a run that does not reach the end is tried only if it is shorter than this.
const LONGEST_INNER_RUN_OTHERWISE: usize = 4;
/// A run at the end of a bundle is likely if it has at most this many certificates.
const LONGEST_LIKELY_TAIL: usize = 3;

fn describe(removed: InputStr<'_>) -> String {
    let blocks: Vec<_> = removed.flat_map(|text| pem::parse_blocks(text).unwrap_or_default()).collect();
    let count = blocks.len();
    let Ok([only]) = <[_; 1]>::try_from(blocks) else { return pluralize(count, "certificate") };
    match only.filter_map(|block| Some(Certificate::from_pem_block(&block)?.subject)) {
        Some(subject) => format!("the certificate {subject}"),
        None => "one PEM block".to_owned(),
    }
}

/// Returns the ranges of `text` whose removal drops a run of its PEM blocks, the usual one first.
///
/// There are several, because comments and blank lines may go with the block below them, go with the one above, or
/// stay.
fn ranges_to_cut(text: &str, blocks: &[Range<usize>], run: Range<usize>) -> Vec<Range<usize>> {
    let bare = blocks[run.start].start..blocks[run.end - 1].end;
    let previous_end = run.start.checked_sub(1).map_or(0, |previous| blocks[previous].end);
    let next_start = blocks.get(run.end).map_or(text.len(), |next| next.start);
    let after_blank_lines = |from: usize, to: usize| to - text[from..to].trim_start_matches(['\r', '\n']).len();
    let commented = after_blank_lines(previous_end, bare.start)..after_blank_lines(bare.end, next_start);
    let to_the_end = previous_end..if run.end == blocks.len() { text.len() } else { bare.end };
    distinct([previous_end..bare.end, to_the_end, commented, bare.start..next_start, bare])
}

/// Returns the runs that may be dropped from a bundle of `total` certificates, grouped by likelihood.
fn runs_to_drop(total: usize) -> Vec<(EditLikelihood, Vec<Range<usize>>)> {
    if total == 1 {
        return vec![(EditLikelihood::Remote, std::iter::once(0..1).collect())];
    }
    // The cluster appends the proxy's bundle to the user's, so the last few are the likeliest.
    let tails = (1..total).rev().map(|first| first..total);
    let (short_tails, long_tails) = tails.partition(|run| run.len() <= LONGEST_LIKELY_TAIL);
    let singles = (0..total.saturating_sub(1)).map(|index| index..index + 1).collect();
    let length_limit = if total <= LARGEST_BUNDLE_FOR_ALL_RUNS { total } else { LONGEST_INNER_RUN_OTHERWISE };
    let mut inner_runs = Vec::new();
    for length in 2..length_limit {
        inner_runs.extend((0..total.saturating_sub(length)).map(|first| first..first + length));
    }
    vec![
        (EditLikelihood::Likely, short_tails),
        (EditLikelihood::Plausible, singles),
        (EditLikelihood::Rare, long_tails),
        (EditLikelihood::Remote, inner_runs),
    ]
}

pub fn find(start: &SearchStart, _: &SearchEvidence<'_>, edits: &mut RankedEdits) {
    for (slot, original) in start.texts.all.iter().filter(|(_, original)| pem::has_block(&original.text)) {
        let blocks = pem::parse_blocks(&original.text).unwrap_or_default();
        let spans: Vec<Range<usize>> = blocks.iter().map(|block| block.span.clone()).collect();
        let is_users_bundle = [paths::TRUST_BUNDLE, paths::CLOUD_CA].map(TextLocation::file).contains(slot);
        let cut = |range| CutRanges {
            location: slot.clone(),
            original: original.clone(),
            ranges: vec![range],
            describe_removed: describe,
        };
        for (likelihood, runs) in runs_to_drop(spans.len()) {
            let mut usual = Vec::new();
            let mut unusual = Vec::new();
            for run in runs {
                let mut cuts = ranges_to_cut(&original.text, &spans, run).into_iter().map(cut);
                usual.extend(cuts.next());
                unusual.extend(cuts);
            }
            // The greater of two likelihoods is the less likely one.
            let likelihood = if is_users_bundle { likelihood } else { likelihood.max(EditLikelihood::Plausible) };
            edits.add(KIND, likelihood, usual);
            edits.add(KIND, likelihood.max(EditLikelihood::Rare), unusual);
        }
    }
}
