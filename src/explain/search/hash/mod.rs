//! Hashing edited copies of one render for little more than the bytes after the first edit.

mod lanes;

use std::ops::Range;

use crate::model::tree::JsonTree;
use crate::render::emit::{ReusableYaml, YamlPiece, YamlStyle};
use crate::render::name::SALT;
use lanes::{BLOCK_BYTES, Block, INITIAL_STATE, Job, State};

pub type Digest = [u8; 16];

pub struct Hasher {
    template: ReusableYaml,
    /// The salt and the unedited text.
    salted: Vec<u8>,
    /// The state of MD5 before each whole block of `salted`, and after the last.
    checkpoints: Vec<State>,
}

/// What is left to hash of one candidate, in whole blocks.
pub struct Message<'a> {
    state: State,
    salted: &'a [u8],
    /// The candidate's own text, the blocks in which it meets the unedited text, and the padding.
    own: Vec<u8>,
    runs: Vec<YamlPiece>,
}

impl Hasher {
    pub fn new(spec: &JsonTree, style: YamlStyle) -> Option<Self> {
        let template = ReusableYaml::new(spec, style).ok()?;
        let salted = [&SALT[..], template.text.as_bytes()].concat();
        let (mut state, mut checkpoints) = (INITIAL_STATE, vec![INITIAL_STATE]);
        for block in salted.as_chunks().0.chunks(1) {
            md5::block_api::compress(&mut state, block);
            checkpoints.push(state);
        }
        Some(Self { template, salted, checkpoints })
    }

    pub fn text_length(&self) -> usize {
        self.template.text.len()
    }

    /// `buffer` is only there to be used again.
    pub fn message(&self, edited: &JsonTree, buffer: &mut String) -> Option<Message<'_>> {
        let in_salted = |piece| match piece {
            YamlPiece::Reused(range) => YamlPiece::Reused(range.start + SALT.len()..range.end + SALT.len()),
            own => own,
        };
        let pieces = self.template.emit(edited, buffer).ok()?;
        let pieces: Vec<YamlPiece> =
            [YamlPiece::Reused(0..SALT.len())].into_iter().chain(pieces.into_iter().map(in_salted)).collect();
        let own = buffer.as_bytes();
        let skipped = self.shared_prefix(&pieces, own) / BLOCK_BYTES;
        let mut message = Message {
            state: self.checkpoints[skipped],
            salted: &self.salted,
            own: Vec::with_capacity(own.len() + 2 * BLOCK_BYTES * (pieces.len() + 1)),
            runs: Vec::new(),
        };
        let (mut length, mut open) = (0, 0);
        for piece in pieces {
            let (YamlPiece::Reused(range) | YamlPiece::Written(range)) = &piece;
            let start = range.start + (skipped * BLOCK_BYTES).saturating_sub(length).min(range.len());
            length += range.len();
            match piece {
                YamlPiece::Written(range) => message.own.extend_from_slice(&own[start..range.end]),
                YamlPiece::Reused(range) => message.borrow(start..range.end, &mut open),
            }
        }
        message.own.push(0x80);
        message.own.resize((message.own.len() + 8).next_multiple_of(BLOCK_BYTES) - 8, 0);
        message.own.extend((8 * length as u64).to_le_bytes());
        message.runs.push(YamlPiece::Written(open..message.own.len()));
        Some(message)
    }

    /// How many bytes from the start are those of the unedited text.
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

impl Message<'_> {
    /// Adds a stretch of the unedited text, copying only its ragged ends. The own bytes from `open` are in no run yet.
    fn borrow(&mut self, range: Range<usize>, open: &mut usize) {
        let start = range.end.min(range.start + self.own.len().next_multiple_of(BLOCK_BYTES) - self.own.len());
        let end = start + (range.end - start) / BLOCK_BYTES * BLOCK_BYTES;
        self.own.extend_from_slice(&self.salted[range.start..start]);
        if start < end {
            self.runs.extend([YamlPiece::Written(*open..self.own.len()), YamlPiece::Reused(start..end)]);
            *open = self.own.len();
        }
        self.own.extend_from_slice(&self.salted[end..range.end]);
    }

    fn blocks(&self, run: &YamlPiece) -> &[Block] {
        match run {
            YamlPiece::Reused(range) => self.salted[range.clone()].as_chunks().0,
            YamlPiece::Written(range) => self.own[range.clone()].as_chunks().0,
        }
    }
}

pub fn digests(messages: &[Message<'_>]) -> Vec<Digest> {
    let mut jobs: Vec<Job<'_>> = messages
        .iter()
        .map(|message| Job { state: message.state, runs: message.runs.iter().map(|run| message.blocks(run)).collect() })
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
            let hasher = Hasher::new(&original, style).unwrap();
            for edited in [JsonTree::map([("files", JsonTree::list(picked))]), original.clone()] {
                let expected: [u8; 16] = name::salted_hasher().chain_update(emit::emit(&edited, style).unwrap()).finalize().into();
                prop_assert_eq!(digests(&[hasher.message(&edited, &mut String::new()).unwrap()]), [expected]);
            }
        }
    }
}
