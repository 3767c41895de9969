//! Dropping certificates from a bundle.

use std::ops::Range;

use super::{Clues, Cut, Odds, Suspects};
use crate::content::certificate::Certificate;
use crate::content::pem;
use crate::content::secrets::mark_as_input;
use crate::explain::search::draft::Slot;
use crate::explain::search::start::Start;
use crate::model::paths;
use crate::model::words::{distinct, pluralize};

const KIND: &str = "certificates";
/// In a larger bundle, the runs inside it are too many to try.
const LARGEST_BUNDLE_FOR_ALL_RUNS: usize = 200;
const LONGEST_INNER_RUN_OTHERWISE: usize = 4;

fn describe(removed: &str) -> String {
    match pem::parse_blocks(removed).unwrap_or_default().as_slice() {
        [one] => Certificate::from_pem_block(one).map_or_else(
            || "one PEM block".to_owned(),
            |certificate| format!("the certificate {}", mark_as_input(certificate.subject)),
        ),
        several => pluralize(several.len(), "certificate"),
    }
}

pub fn find(start: &Start, _: &Clues<'_>, suspects: &mut Suspects) {
    for (slot, original) in start.texts.all.iter().filter(|(_, original)| pem::has_block(&original.text)) {
        let blocks = pem::parse_blocks(&original.text).unwrap_or_default();
        let (text, total) = (&original.text, blocks.len());
        // Comments and blank lines may go with the block below them, with the one above, or stay.
        let layouts = |run: Range<usize>| {
            let own = blocks[run.start].span.start..blocks[run.end - 1].span.end;
            let previous_end = run.start.checked_sub(1).map_or(0, |previous| blocks[previous].span.end);
            let next_start = blocks.get(run.end).map_or(text.len(), |next| next.span.start);
            let after_blank_lines = |from: usize, to: usize| to - text[from..to].trim_start_matches(['\r', '\n']).len();
            let commented = after_blank_lines(previous_end, own.start)..after_blank_lines(own.end, next_start);
            let to_the_end = previous_end..if run.end == total { text.len() } else { own.end };
            distinct([previous_end..own.end, to_the_end, commented, own.start..next_start, own])
        };
        let is_fed = [paths::TRUST_BUNDLE, paths::CLOUD_CA].map(Slot::file).contains(slot);
        let mut add = |odds: Odds, runs: Vec<Range<usize>>| {
            let cut = |range| Cut { slot: slot.clone(), seen: original.clone(), ranges: vec![range], what: describe };
            let (usual, unusual): (Vec<_>, Vec<_>) =
                runs.into_iter().flat_map(|run| layouts(run).into_iter().enumerate()).partition(|(rank, _)| *rank == 0);
            let odds = if is_fed { odds } else { odds.max(Odds::Plausible) };
            suspects.add(KIND, odds, usual.into_iter().map(|(_, range)| cut(range)));
            suspects.add(KIND, odds.max(Odds::Rare), unusual.into_iter().map(|(_, range)| cut(range)));
        };
        if total == 1 {
            add(Odds::Remote, std::iter::once(0..1).collect());
            continue;
        }
        // The cluster appends the proxy's bundle to the user's, so the last few are the likeliest.
        let (near_end, further): (Vec<_>, Vec<_>) =
            (1..total).rev().map(|first| first..total).partition(|run| run.len() <= 3);
        add(Odds::Likely, near_end);
        add(Odds::Plausible, (0..total.saturating_sub(1)).map(|index| index..index + 1).collect());
        add(Odds::Rare, further);
        let longest = if total <= LARGEST_BUNDLE_FOR_ALL_RUNS { total } else { LONGEST_INNER_RUN_OTHERWISE };
        add(
            Odds::Remote,
            (2..longest)
                .flat_map(|length| (0..total.saturating_sub(length)).map(move |first| first..first + length))
                .collect(),
        );
    }
}
