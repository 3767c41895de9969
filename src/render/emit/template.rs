//! This file emits edited copies of one tree quickly, by reusing the text of the maps and lists that a copy still
//! shares with the original. The search for a missing render hashes very many such copies.

use std::ops::Range;

use super::{Emitter, Memory, Style, Unhashable};
use crate::model::tree::Tree;

/// What decides the text of a map or list: which one it is in memory, and how far it is indented.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct CollectionKey {
    pub address: usize,
    pub indent: usize,
}

/// Where the text of one map or list stands in the original's text.
pub(super) struct Span {
    pub key: CollectionKey,
    pub range: Range<usize>,
}

/// A stretch of an edited copy's text.
#[derive(Clone, Debug)]
pub enum Piece {
    /// A range of the original's text.
    Kept(Range<usize>),
    /// A range of the text that was written for the copy.
    Own(Range<usize>),
}

/// The YAML text of a tree, with the place of each map and list in it.
pub struct Template {
    pub text: String,
    style: Style,
    /// The places of the maps and lists, sorted by their keys.
    spans: Vec<Span>,
    /// The tree is kept so that the addresses in `spans` are not given to other values.
    _original: Tree,
}

impl Template {
    pub fn new(tree: &Tree, style: Style) -> Result<Self, Unhashable> {
        let mut text = String::new();
        let mut spans = Vec::new();
        Emitter { out: &mut text, style, memory: Memory::Record(&mut spans) }.document(tree)?;
        spans.sort_by_key(|span| span.key);
        Ok(Self { text, style, spans, _original: tree.clone() })
    }

    /// Returns the text of `edited` as pieces. Only what the original's text lacks is put in `written`.
    pub fn emit(&self, edited: &Tree, written: &mut String) -> Result<Vec<Piece>, Unhashable> {
        written.clear();
        let mut reuse = Reuse { template: self, pieces: Vec::with_capacity(16), open: 0 };
        Emitter { out: written, style: self.style, memory: Memory::Reuse(&mut reuse) }.document(edited)?;
        reuse.pieces.push(Piece::Own(reuse.open..written.len()));
        Ok(reuse.pieces)
    }
}

/// The pieces of an edited copy's text, while that copy is being emitted.
pub(super) struct Reuse<'a> {
    template: &'a Template,
    pieces: Vec<Piece>,
    /// The offset in the written text from which it is in no piece yet.
    open: usize,
}

impl Reuse<'_> {
    /// Adds the original's text for a map or list as a piece. Returns false if the original has no such collection.
    pub(super) fn borrow(&mut self, key: CollectionKey, written: &mut String) -> bool {
        let Template { spans, text, .. } = self.template;
        let Ok(index) = spans.binary_search_by_key(&key, |span| span.key) else { return false };
        let span = spans[index].range.clone();
        // Neighbours that are still neighbours stay one piece, with the indent and dash between them.
        if let Some(Piece::Kept(last)) = self.pieces.last_mut()
            && text.get(last.end..span.start) == Some(&written[self.open..])
        {
            last.end = span.end;
            written.truncate(self.open);
        } else {
            self.pieces.extend([Piece::Own(self.open..written.len()), Piece::Kept(span)]);
            self.open = written.len();
        }
        true
    }
}
