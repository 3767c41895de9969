//! The name search. The missing name is a hash of the lost render, so suspects are undone in a render that the cluster
//! has until the hash matches. A match proves the cause and gives the lost render back.

mod draft;
pub mod edits;
mod hash;
mod order;
mod replay;
pub mod start;
mod text;

#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use crate::model::release::Release;
use crate::model::tree::Tree;
use crate::model::words::distinct;
use crate::render::emit::Style;
use crate::render::name;
use draft::Draft;
use edits::{Clues, Stage, Suspect};
use hash::Hasher;
use order::{Combination, Combinations};
use start::Start;

/// The clock is read between batches of about this much text.
const BATCH_BYTES: usize = 48 << 20;
/// The frontier grows by one entry for each candidate; this keeps it to a few hundred megabytes.
pub const MOST_CANDIDATES: u64 = 8_000_000;
const MOST_REMEMBERED_MERGES: usize = 2000;

#[derive(Clone, Copy)]
pub struct Budget<'a> {
    pub time: Duration,
    pub candidates: u64,
    /// Told the number of candidates so far.
    pub progress: Option<&'a (dyn Fn(u64) + Sync)>,
}

pub struct Match {
    pub spec: Tree,
    pub release: Release,
    pub start: String,
    pub edits: Vec<String>,
}

pub struct Outcome {
    pub found: Option<Match>,
    pub candidates: u64,
    pub elapsed: Duration,
    /// False if the budget ran out first.
    pub is_exhaustive: bool,
    /// The kinds of edit that applied to this config.
    pub kinds: Vec<&'static str>,
    /// The likeliest single edits, in order.
    pub suspects: Vec<String>,
}

/// A start with its edits.
struct Field {
    start: Start,
    /// The cheapest first.
    suspects: Vec<Suspect>,
    hasher: Hasher,
    /// The start as each set of source edits leaves it.
    merges: Mutex<HashMap<Vec<u32>, Option<Tree>>>,
}

impl Field {
    fn candidate(&self, combination: &Combination) -> Option<Tree> {
        let edit = |index: &u32| &self.suspects[*index as usize].edit;
        let on_sources: Vec<u32> =
            combination.edits().iter().copied().filter(|index| edit(index).stage() == Stage::Sources).collect();
        let spec = if on_sources.is_empty() { self.start.spec.clone() } else { self.merged(on_sources)? };
        let mut draft = Draft::new(spec, &self.start.texts);
        for stage in [Stage::Render, Stage::Ends] {
            combination
                .edits()
                .iter()
                .map(edit)
                .filter(|edit| edit.stage() == stage)
                .all(|edit| edit.apply(&mut draft))
                .then_some(())?;
        }
        draft.finish()
    }

    fn merged(&self, edits: Vec<u32>) -> Option<Tree> {
        if let Some(known) = self.merges.lock().ok()?.get(&edits) {
            return known.clone();
        }
        let mut selection = self.start.selection.clone();
        let applies = edits.iter().all(|index| self.suspects[*index as usize].edit.select(&mut selection));
        // An edit without effect would only repeat another candidate.
        let spec = applies.then(|| self.start.remade(selection)).flatten().filter(|spec| *spec != self.start.spec);
        let mut merges = self.merges.lock().ok()?;
        if merges.len() < MOST_REMEMBERED_MERGES {
            merges.insert(edits, spec.clone());
        }
        spec
    }
}

/// `starts` come with their cost, the likeliest first.
pub fn search(starts: Vec<(u32, Start)>, clues: &Clues<'_>, hash: &str, budget: Budget<'_>) -> Outcome {
    let began = Instant::now();
    let prepare = |(cost, start): (u32, Start)| {
        let hasher = Hasher::new(&start.spec, Style::of(start.release))?;
        Some((cost, Field { suspects: edits::suspects(&start, clues), start, hasher, merges: Mutex::default() }))
    };
    let (costs, fields): (Vec<u32>, Vec<Field>) = starts.into_par_iter().filter_map(prepare).unzip();
    let edit_costs = fields.iter().map(|field| field.suspects.iter().map(|suspect| suspect.cost).collect());
    let mut combinations = Combinations::new(costs.into_iter().zip(edit_costs));
    let likeliest = fields.first().map_or(&[][..], |field| &field.suspects);
    let mut outcome = Outcome {
        found: None,
        candidates: 0,
        elapsed: Duration::ZERO,
        is_exhaustive: false,
        kinds: distinct(fields.iter().flat_map(|field| &field.suspects).map(|suspect| suspect.kind)),
        suspects: distinct(likeliest.iter().take(8).map(|suspect| suspect.edit.describe())),
    };
    let wanted = u128::from_str_radix(hash, 16).ok().map(u128::to_be_bytes);
    let full_batch =
        (BATCH_BYTES / fields.iter().map(|field| field.hasher.text_length()).max().unwrap_or(1).max(1)).clamp(4, 4096);
    while outcome.found.is_none() && began.elapsed() < budget.time && outcome.candidates < budget.candidates {
        let size = full_batch.min(usize::try_from(budget.candidates - outcome.candidates).unwrap_or(usize::MAX));
        let batch: Vec<Combination> = combinations.by_ref().take(size).collect();
        let try_all = |buffer: &mut String, combinations: &[Combination]| {
            let message = |combination: &Combination| {
                let field = &fields[combination.start as usize];
                field.hasher.message(&field.candidate(combination)?, buffer)
            };
            let messages: Vec<_> = combinations.iter().map(message).collect();
            let exists: Vec<bool> = messages.iter().map(Option::is_some).collect();
            let mut digests = hash::digests(&messages.into_iter().flatten().collect::<Vec<_>>()).into_iter();
            exists.into_iter().map(|exists| exists.then(|| digests.next() == wanted)).collect::<Vec<_>>()
        };
        // Every result is collected, so that the first match in order wins whichever thread finds it.
        let results: Vec<Option<bool>> = batch.par_chunks(128).map_init(String::new, try_all).flatten_iter().collect();
        let winner = results.iter().position(|result| *result == Some(true));
        outcome.candidates +=
            results[..winner.map_or(results.len(), |index| index + 1)].iter().flatten().count() as u64;
        outcome.found = winner.and_then(|index| confirm(&fields[batch[index].start as usize], &batch[index], hash));
        budget.progress.inspect(|progress| progress(outcome.candidates));
        if batch.len() < size {
            outcome.is_exhaustive = true;
            break;
        }
    }
    outcome.elapsed = began.elapsed();
    outcome
}

/// A proof does not rest on the shortcuts of the search: the match is hashed again from scratch.
fn confirm(field: &Field, combination: &Combination, hash: &str) -> Option<Match> {
    let spec = name::hashed_fields(&field.candidate(combination)?, field.start.release);
    let edits = combination.edits().iter().map(|index| field.suspects[*index as usize].edit.describe()).collect();
    (name::hash(&spec, field.start.release).ok()? == hash).then(|| Match {
        spec,
        release: field.start.release,
        start: field.start.name.clone(),
        edits,
    })
}
