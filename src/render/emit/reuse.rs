//! This file emits edited copies of one tree quickly, by reusing the text of the maps and lists that a copy still
//! shares with the original. The search for a missing render hashes very many such copies.

use std::ops::Range;

use super::{OutputMode, UnhashableCharacter, YamlEmitter, YamlStyle};
use crate::model::tree::JsonTree;

/// What decides the text of a map or list: which one it is in memory, and how far it is indented.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct CollectionKey {
    pub address: usize,
    pub indent: usize,
}

/// Where the text of one map or list stands in the original's text.
pub(super) struct CollectionSpan {
    pub key: CollectionKey,
    pub range: Range<usize>,
}

/// A stretch of an edited copy's text.
#[derive(Clone, Debug)]
pub enum YamlPiece {
    /// A range of the original's text.
    Reused(Range<usize>),
    /// A range of the text that was written for the copy.
    Written(Range<usize>),
}

/// The YAML text of a tree, with the place of each map and list in it.
pub struct ReusableYaml {
    pub text: String,
    style: YamlStyle,
    /// The places of the maps and lists, sorted by their keys.
    spans: Vec<CollectionSpan>,
    /// For each span, the index of the next one in the text that is indented as far. A copy usually goes on with that.
    successors: Vec<usize>,
    /// The tree is kept so that the addresses in `spans` are not given to other values.
    _original: JsonTree,
}

impl ReusableYaml {
    pub fn new(tree: &JsonTree, style: YamlStyle) -> Result<Self, UnhashableCharacter> {
        let mut text = String::new();
        let mut spans = Vec::new();
        YamlEmitter { out: &mut text, style, mode: OutputMode::Record(&mut spans) }.write_document(tree)?;
        spans.sort_by_key(|span| span.key);
        let mut in_text_order: Vec<usize> = (0..spans.len()).collect();
        in_text_order.sort_by_key(|index| (spans[*index].key.indent, spans[*index].range.start));
        let mut successors = vec![0; spans.len()];
        for pair in in_text_order.windows(2) {
            successors[pair[0]] = pair[1];
        }
        Ok(Self { text, style, spans, successors, _original: tree.clone() })
    }

    /// Returns the text of `edited` as pieces. Only what the original's text lacks is put in `written`.
    pub fn emit(&self, edited: &JsonTree, written: &mut String) -> Result<Vec<YamlPiece>, UnhashableCharacter> {
        written.clear();
        let mut reuse =
            ReuseState { original: self, pieces: Vec::with_capacity(16), pending_start: 0, expected_span: 0 };
        YamlEmitter { out: written, style: self.style, mode: OutputMode::Reuse(&mut reuse) }.write_document(edited)?;
        reuse.pieces.push(YamlPiece::Written(reuse.pending_start..written.len()));
        Ok(reuse.pieces)
    }
}

/// The pieces of an edited copy's text, while that copy is being emitted.
pub(super) struct ReuseState<'a> {
    original: &'a ReusableYaml,
    pieces: Vec<YamlPiece>,
    /// The offset in the written text from which it is in no piece yet.
    pending_start: usize,
    /// The index of the span that is likely to be reused next.
    expected_span: usize,
}

impl ReuseState<'_> {
    /// Adds the original's text for a map or list as a piece. Returns false if the original has no such collection.
    pub(super) fn reuse_collection(&mut self, key: CollectionKey, written: &mut String) -> bool {
        let ReusableYaml { spans, successors, text, .. } = self.original;
        let is_expected = spans.get(self.expected_span).is_some_and(|span| span.key == key);
        let found =
            if is_expected { Ok(self.expected_span) } else { spans.binary_search_by_key(&key, |span| span.key) };
        let Ok(index) = found else { return false };
        self.expected_span = successors[index];
        let span = spans[index].range.clone();
        // Neighbours that are still neighbours stay one piece, with the indent and dash between them.
        if let Some(YamlPiece::Reused(last)) = self.pieces.last_mut()
            && text.get(last.end..span.start) == Some(&written[self.pending_start..])
        {
            last.end = span.end;
            written.truncate(self.pending_start);
        } else {
            self.pieces.extend([YamlPiece::Written(self.pending_start..written.len()), YamlPiece::Reused(span)]);
            self.pending_start = written.len();
        }
        true
    }
}
