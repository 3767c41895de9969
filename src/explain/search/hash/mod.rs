//! Hashes edited copies of one render, at the cost of little more than the bytes after the first edit.
//!
//! An [`IncrementalHasher`] keeps the MD5 state after each block of the unedited YAML. For each candidate it makes a
//! [`PendingHash`], which resumes from the last block that the two share. [`finish_hashes`] completes many at once.

mod lanes;

use std::ops::Range;

use crate::model::tree::JsonTree;
use crate::render::emit::{ReusableYaml, YamlPiece, YamlStyle};
use crate::render::name::SALT;
use lanes::{BLOCK_BYTES, INITIAL_STATE, Md5Block, Md5Job, Md5State};

pub type Md5Digest = [u8; 16];

/// Prepares the hashes of candidates that were all edited from one spec.
pub struct IncrementalHasher {
    /// The unedited spec as YAML, from which the unchanged parts of a candidate are taken.
    template: ReusableYaml,
    /// The salt and the unedited text.
    salted: Vec<u8>,
    /// The state of MD5 before each whole block of `salted`, and after the last.
    checkpoints: Vec<Md5State>,
}

/// What is left to hash of one candidate, in whole blocks.
pub struct PendingHash<'a> {
    state: Md5State,
    salted: &'a [u8],
    /// The candidate's own text, the blocks in which it meets the unedited text, and the padding.
    own: Vec<u8>,
    /// The runs of whole blocks to hash, in order, as ranges of `salted` or of `own`.
    runs: Vec<YamlPiece>,
}

impl IncrementalHasher {
    /// Returns `None` if the spec cannot be written as YAML.
    pub fn new(spec: &JsonTree, style: YamlStyle) -> Option<Self> {
        let template = ReusableYaml::new(spec, style).ok()?;
        let salted = [&SALT[..], template.text.as_bytes()].concat();
        let mut state = INITIAL_STATE;
        let mut checkpoints = vec![state];
        for block in salted.as_chunks().0.chunks(1) {
            md5::block_api::compress(&mut state, block);
            checkpoints.push(state);
        }
        Some(Self { template, salted, checkpoints })
    }

    pub fn text_length(&self) -> usize {
        self.template.text.len()
    }

    /// Writes a candidate as YAML and returns what is left to hash of it. `buffer` is scratch space, which the caller
    /// keeps to save allocations.
    pub fn begin_hash(&self, edited: &JsonTree, buffer: &mut String) -> Option<PendingHash<'_>> {
        let in_salted = |piece| match piece {
            YamlPiece::Reused(range) => YamlPiece::Reused(range.start + SALT.len()..range.end + SALT.len()),
            own => own,
        };
        let pieces = self.template.emit(edited, buffer).ok()?;
        let pieces: Vec<YamlPiece> =
            [YamlPiece::Reused(0..SALT.len())].into_iter().chain(pieces.into_iter().map(in_salted)).collect();
        let own = buffer.as_bytes();
        let skipped_blocks = self.shared_prefix(&pieces, own) / BLOCK_BYTES;
        let mut pending = PendingHash {
            state: self.checkpoints[skipped_blocks],
            salted: &self.salted,
            own: Vec::with_capacity(own.len() + 2 * BLOCK_BYTES * (pieces.len() + 1)),
            runs: Vec::new(),
        };
        let mut length = 0;
        let mut unassigned_from = 0;
        for piece in pieces {
            let (YamlPiece::Reused(range) | YamlPiece::Written(range)) = &piece;
            let start = range.start + (skipped_blocks * BLOCK_BYTES).saturating_sub(length).min(range.len());
            length += range.len();
            match piece {
                YamlPiece::Written(range) => pending.own.extend_from_slice(&own[start..range.end]),
                YamlPiece::Reused(range) => pending.append_unedited(start..range.end, &mut unassigned_from),
            }
        }
        // MD5's padding is a one bit, zeros, and the length in bits.
        pending.own.push(0x80);
        pending.own.resize((pending.own.len() + 8).next_multiple_of(BLOCK_BYTES) - 8, 0);
        pending.own.extend((8 * length as u64).to_le_bytes());
        pending.runs.push(YamlPiece::Written(unassigned_from..pending.own.len()));
        Some(pending)
    }

    /// Returns a length up to which the candidate equals the unedited text. It may be short by less than a block.
    fn shared_prefix(&self, pieces: &[YamlPiece], own: &[u8]) -> usize {
        let mut length = 0;
        for piece in pieces {
            let text = match piece {
                YamlPiece::Reused(range) if range.start == length => {
                    length = range.end;
                    continue;
                }
                YamlPiece::Reused(range) => &self.salted[range.clone()],
                YamlPiece::Written(range) => &own[range.clone()],
            };
            let unedited = &self.salted[length..];
            if !unedited.starts_with(text) {
                let blocks = text.as_chunks::<BLOCK_BYTES>().0.iter().zip(unedited.as_chunks::<BLOCK_BYTES>().0);
                return length + BLOCK_BYTES * blocks.take_while(|(a, b)| a == b).count();
            }
            length += text.len();
        }
        length
    }
}

impl PendingHash<'_> {
    /// Appends a range of the unedited text. Its whole blocks are referred to, and only its unaligned ends are copied.
    /// The bytes of `own` from `unassigned_from` on belong to no run yet.
    fn append_unedited(&mut self, range: Range<usize>, unassigned_from: &mut usize) {
        let start = range.end.min(range.start + self.own.len().next_multiple_of(BLOCK_BYTES) - self.own.len());
        let end = start + (range.end - start) / BLOCK_BYTES * BLOCK_BYTES;
        self.own.extend_from_slice(&self.salted[range.start..start]);
        if start < end {
            self.runs.extend([YamlPiece::Written(*unassigned_from..self.own.len()), YamlPiece::Reused(start..end)]);
            *unassigned_from = self.own.len();
        }
        self.own.extend_from_slice(&self.salted[end..range.end]);
    }

    fn blocks(&self, run: &YamlPiece) -> &[Md5Block] {
        match run {
            YamlPiece::Reused(range) => self.salted[range.clone()].as_chunks().0,
            YamlPiece::Written(range) => self.own[range.clone()].as_chunks().0,
        }
    }
}

/// Completes many hashes at once, and returns their digests in order.
pub fn finish_hashes(hashes: &[PendingHash<'_>]) -> Vec<Md5Digest> {
    let mut jobs: Vec<Md5Job<'_>> = hashes
        .iter()
        .map(|pending| Md5Job {
            state: pending.state,
            runs: pending.runs.iter().map(|run| pending.blocks(run)).collect(),
        })
        .collect();
    lanes::finish(&mut jobs);
    jobs.iter().map(|job| std::array::from_fn(|byte| job.state[byte / 4].to_le_bytes()[byte % 4])).collect()
}

#[cfg(test)]
mod tests {
    use md5::Digest;
    use proptest::prelude::*;

    use super::*;
    use crate::model::release::Release;
    use crate::render::{emit, name};
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn an_edited_copy_hashes_as_its_whole_text(
            lengths in prop::collection::vec(0..200_usize, 1..8),
            picks in prop::collection::vec(0..12_usize, 0..8),
        ) {
            let entry = |length: usize| JsonTree::map([("source", "x".repeat(length).into())]);
            let entries: Vec<JsonTree> = lengths.into_iter().map(entry).collect();
            let picked = picks.iter().map(|pick| entries.get(*pick).cloned().unwrap_or_else(|| entry(pick * 13)));
            let style = YamlStyle::for_release(Release::NEWEST);
            let original = JsonTree::map([("files", JsonTree::list(entries.clone()))]);
            let hasher = IncrementalHasher::new(&original, style).unwrap();
            for edited in [JsonTree::map([("files", JsonTree::list(picked))]), original.clone()] {
                let expected: [u8; 16] = name::salted_hasher().chain_update(emit::emit(&edited, style).unwrap()).finalize().into();
                prop_assert_eq!(finish_hashes(&[hasher.begin_hash(&edited, &mut String::new()).unwrap()]), [expected]);
            }
        }
    }
}
