//! An emitted text from which edited copies of the same value borrow the maps and lists that they still share.

use std::ops::Range;

use super::{Emitter, Memory, Style, Unhashable};
use crate::model::tree::Tree;

/// A collection's address and indent, and where its text stands.
pub(super) type Span = ((usize, usize), Range<usize>);

/// A stretch of an edited copy's text.
#[derive(Clone, Debug)]
pub enum Piece {
    /// In the template's text.
    Kept(Range<usize>),
    /// In what was written for the copy.
    Own(Range<usize>),
}

pub struct Template {
    pub text: String,
    style: Style,
    /// In the order of their keys.
    spans: Vec<Span>,
    /// Keeps the addresses in `spans` from being given to other values.
    _original: Tree,
}

impl Template {
    pub fn new(tree: &Tree, style: Style) -> Result<Self, Unhashable> {
        let (mut text, mut spans) = (String::new(), Vec::new());
        Emitter { out: &mut text, style, memory: Memory::Record(&mut spans) }.document(tree)?;
        spans.sort_by_key(|(key, _)| *key);
        Ok(Self { text, style, spans, _original: tree.clone() })
    }

    /// Writes to `own` only what the template lacks.
    pub fn emit(&self, edited: &Tree, own: &mut String) -> Result<Vec<Piece>, Unhashable> {
        own.clear();
        let mut reuse = Reuse { template: self, pieces: Vec::with_capacity(16), open: 0 };
        Emitter { out: own, style: self.style, memory: Memory::Reuse(&mut reuse) }.document(edited)?;
        reuse.pieces.push(Piece::Own(reuse.open..own.len()));
        Ok(reuse.pieces)
    }
}

pub(super) struct Reuse<'a> {
    template: &'a Template,
    pieces: Vec<Piece>,
    /// The copy's own text from here on is in no piece yet.
    open: usize,
}

impl Reuse<'_> {
    /// False if the template has no such collection.
    pub(super) fn borrow(&mut self, key: (usize, usize), own: &mut String) -> bool {
        let Template { spans, text, .. } = self.template;
        let Ok(index) = spans.binary_search_by_key(&key, |(key, _)| *key) else { return false };
        let span = spans[index].1.clone();
        // Neighbours that are still neighbours stay one piece, with the indent and dash between them.
        if let Some(Piece::Kept(last)) = self.pieces.last_mut()
            && text.get(last.end..span.start) == Some(&own[self.open..])
        {
            last.end = span.end;
            own.truncate(self.open);
        } else {
            self.pieces.extend([Piece::Own(self.open..own.len()), Piece::Kept(span)]);
            self.open = own.len();
        }
        true
    }
}
