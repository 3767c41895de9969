//! The name search. The missing name is a hash of the lost render, so inputs are amended, and suspects undone, in a
//! render that the cluster has until the hash matches. A match gives the lost render back.

pub mod amendments;
pub mod clues;
mod draft;
mod edits;
pub mod fit;
mod generators;
mod hash;
mod order;
mod replay;
pub mod selection;
pub mod start;
mod text;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use crate::model::release::Release;
use crate::model::tree::JsonTree;
use crate::model::words::distinct;
use crate::render::emit::YamlStyle;
use crate::render::name;
use amendments::Amendment;
use clues::{Clues, Deadline};
use draft::Draft;
use edits::{Stage, Suspect};
use hash::{Digest, Hasher};
use order::{Combination, Combinations};
use start::Start;

/// Batches double up to about this much text, so that an early match is not kept waiting.
const BATCH_BYTES: usize = 512 << 20;
/// One thread hashes this many candidates together, which keeps the vector lanes full.
const CHUNK_CANDIDATES: usize = 256;
/// The frontier grows by one entry for each candidate; this keeps it to a few hundred megabytes.
pub const MOST_CANDIDATES: u64 = 8_000_000;
/// Each set of amendments costs a run of the generators and a merge, as much as dozens of other candidates.
const MOST_AMENDMENTS: usize = 3;
const MOST_REMEMBERED_MERGES: usize = 4000;
/// Starts that cost less are about as likely as the first.
pub const COST_OF_ANOTHER_START: u32 = 8;

#[derive(Clone, Copy)]
pub struct Budget<'a> {
    pub deadline: Deadline,
    pub candidates: u64,
    /// Told the number of candidates so far.
    pub progress: Option<&'a (dyn Fn(u64) + Sync)>,
}

pub struct Match {
    pub spec: JsonTree,
    pub release: Release,
    pub start: String,
    pub edits: Vec<String>,
    pub amendments: Vec<Amendment>,
}

pub struct Outcome {
    pub found: Option<Match>,
    pub candidates: u64,
    pub elapsed: Duration,
    /// False if the budget ran out first.
    pub is_exhaustive: bool,
    /// The kinds of edit that applied to this config.
    pub kinds: Vec<&'static str>,
    /// The single edits at which some evidence points, each with that evidence.
    pub suspects: Vec<String>,
}

/// Made by whichever thread first needs it.
type Merge = Arc<OnceLock<Option<JsonTree>>>;

/// A start with its edits.
struct Field {
    start: Start,
    /// The cheapest first.
    suspects: Vec<Suspect>,
    hasher: Hasher,
    /// The start as each set of amendments leaves it.
    merges: Mutex<HashMap<Vec<u32>, Merge>>,
}

impl Field {
    fn candidate(&self, combination: &Combination) -> Option<JsonTree> {
        let edit = |index: &u32| &self.suspects[*index as usize].edit;
        let on_sources: Vec<u32> =
            combination.edits().iter().copied().filter(|index| edit(index).stage() == Stage::Sources).collect();
        if on_sources.len() > MOST_AMENDMENTS {
            return None;
        }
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

    fn amendments<'a>(&'a self, edits: &'a [u32]) -> impl Iterator<Item = &'a Amendment> {
        edits.iter().flat_map(|index| self.suspects[*index as usize].edit.amendments())
    }

    fn merged(&self, edits: Vec<u32>) -> Option<JsonTree> {
        let mut merges = self.merges.lock().ok()?;
        let cell = merges.get(&edits).cloned().unwrap_or_default();
        if merges.len() < MOST_REMEMBERED_MERGES {
            merges.entry(edits.clone()).or_insert_with(|| cell.clone());
        }
        drop(merges);
        // An edit without effect would only repeat another candidate.
        let merge = || {
            Some(amendments::amended(&self.start, self.amendments(&edits))?.spec)
                .filter(|spec| *spec != self.start.spec)
        };
        cell.get_or_init(merge).clone()
    }
}

/// `starts` come with their cost, the likeliest first.
pub fn search(starts: Vec<(u32, Start)>, clues: &Clues<'_>, hash: &str, budget: Budget<'_>) -> Outcome {
    let (began, deadline) = (Instant::now(), budget.deadline);
    let prepare = |(cost, start): (u32, Start)| {
        let hasher = Hasher::new(&start.spec, YamlStyle::for_release(start.release()))?;
        let suspects = edits::suspects(&start, clues, cost < COST_OF_ANOTHER_START, deadline);
        Some((cost, Field { suspects, start, hasher, merges: Mutex::default() }))
    };
    let (costs, fields): (Vec<u32>, Vec<Field>) = starts.into_par_iter().filter_map(prepare).unzip();
    let edit_costs = fields.iter().map(|field| field.suspects.iter().map(|suspect| suspect.cost).collect());
    let mut combinations = Combinations::new(costs.into_iter().zip(edit_costs));
    let likeliest = fields.first().map_or(&[][..], |field| &field.suspects);
    let indicated =
        |suspect: &Suspect| suspect.edit.evidence().map(|evidence| format!("{}: {evidence}", suspect.edit.describe()));
    let mut outcome = Outcome {
        found: None,
        candidates: 0,
        elapsed: Duration::ZERO,
        is_exhaustive: false,
        kinds: distinct(fields.iter().flat_map(|field| &field.suspects).map(|suspect| suspect.kind)),
        suspects: distinct(likeliest.iter().filter_map(indicated).take(8)),
    };
    let wanted = u128::from_str_radix(hash, 16).unwrap_or_default().to_be_bytes();
    let longest = fields.iter().map(|field| field.hasher.text_length()).max().unwrap_or(1);
    let (mut size, full_batch) = (4, (BATCH_BYTES / longest.max(1)).clamp(4, 8192));
    while outcome.found.is_none() && !deadline.has_passed() && outcome.candidates < budget.candidates {
        size =
            full_batch.min(2 * size).min(usize::try_from(budget.candidates - outcome.candidates).unwrap_or(usize::MAX));
        let batch: Vec<Combination> = combinations.by_ref().take(size).collect();
        // Every result is collected, so that the first match in order wins whichever thread finds it.
        let chunks = batch.par_chunks(size.div_ceil(rayon::current_num_threads()).min(CHUNK_CANDIDATES));
        let digests: Vec<Option<Digest>> = chunks.flat_map_iter(|chunk| digests(&fields, chunk, deadline)).collect();
        let winner = digests.iter().position(|digest| *digest == Some(wanted));
        outcome.candidates +=
            digests[..winner.map_or(digests.len(), |index| index + 1)].iter().flatten().count() as u64;
        outcome.found = winner.and_then(|index| confirm(&fields[batch[index].start as usize], &batch[index], hash));
        budget.progress.inspect(|progress| progress(outcome.candidates));
        if batch.len() < size {
            outcome.is_exhaustive = !deadline.has_passed();
            break;
        }
    }
    outcome.elapsed = began.elapsed();
    outcome
}

/// `None` for a combination whose edits do not go together, or for which no time was left.
fn digests(fields: &[Field], combinations: &[Combination], deadline: Deadline) -> Vec<Option<Digest>> {
    let (mut buffer, mut messages, mut places) = (String::new(), Vec::new(), Vec::new());
    for (place, combination) in combinations.iter().enumerate().take_while(|_| !deadline.has_passed()) {
        let field = &fields[combination.start as usize];
        if let Some(message) = field.candidate(combination).and_then(|spec| field.hasher.message(&spec, &mut buffer)) {
            messages.push(message);
            places.push(place);
        }
    }
    let mut digests = vec![None; combinations.len()];
    places.into_iter().zip(hash::digests(&messages)).for_each(|(place, digest)| digests[place] = Some(digest));
    digests
}

/// A proof does not rest on the shortcuts of the search: the match is hashed again from scratch.
fn confirm(field: &Field, combination: &Combination, hash: &str) -> Option<Match> {
    let release = field.start.release();
    let spec = name::hashed_fields(&field.candidate(combination)?, release);
    if name::hash(&spec, release).ok()? != hash {
        return None;
    }
    let edits = combination.edits().iter().map(|index| field.suspects[*index as usize].edit.describe()).collect();
    let amendments = field.amendments(combination.edits()).cloned().collect();
    Some(Match { spec, release, start: field.start.name.clone(), edits, amendments })
}
