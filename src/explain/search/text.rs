//! The text of a file or unit, edited so that every other byte keeps the encoding it had.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use base64::Engine;

use crate::model::data_url::{self, BASE64, DataUrl, DataUrlEncoding};
use crate::model::tree::JsonTree;

/// A text as a render holds it.
#[derive(Debug)]
pub struct Original {
    pub text: String,
    stored: Stored,
}

#[derive(Debug)]
enum Stored {
    Plain,
    Base64 {
        header: String,
    },
    /// `escapes` has the offset in the text of each byte that the URL spells as `%XX`.
    Percent {
        url: JsonTree,
        header_length: usize,
        escapes: Vec<usize>,
    },
}

impl Original {
    pub fn plain(text: &str) -> Self {
        Self { text: text.to_owned(), stored: Stored::Plain }
    }

    /// `None` unless `source` is a `data:` URL of text.
    pub fn of_url(source: &JsonTree) -> Option<Self> {
        let url = DataUrl::parse(source.text()).ok()?;
        let text = String::from_utf8(url.decode().ok()?).ok()?;
        let stored = match url.encoding {
            DataUrlEncoding::Base64 => Stored::Base64 { header: url.header.to_owned() },
            DataUrlEncoding::Percent => {
                let escapes = memchr::memchr_iter(b'%', url.payload.as_bytes())
                    .enumerate()
                    .map(|(before, at)| at - 2 * before)
                    .collect();
                Stored::Percent { url: source.clone(), header_length: url.header.len(), escapes }
            }
        };
        Some(Self { text, stored })
    }
}

#[derive(Clone, Debug)]
enum Piece {
    Kept(Range<usize>),
    New(String),
}

impl Piece {
    fn len(&self) -> usize {
        match self {
            Self::Kept(range) => range.len(),
            Self::New(text) => text.len(),
        }
    }

    fn slice(&self, part: Range<usize>) -> Self {
        match self {
            Self::Kept(range) => Self::Kept(range.start + part.start..range.start + part.end),
            Self::New(text) => Self::New(text[part].to_owned()),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Text {
    original: Arc<Original>,
    pieces: Vec<Piece>,
}

impl Text {
    pub fn new(original: Arc<Original>) -> Self {
        Self { pieces: vec![Piece::Kept(0..original.text.len())], original }
    }

    fn text_of<'a>(&'a self, piece: &'a Piece) -> &'a str {
        match piece {
            Piece::Kept(range) => &self.original.text[range.clone()],
            Piece::New(text) => text,
        }
    }

    pub fn current(&self) -> Cow<'_, str> {
        match self.pieces.as_slice() {
            [only] => self.text_of(only).into(),
            pieces => pieces.iter().map(|piece| self.text_of(piece)).collect::<String>().into(),
        }
    }

    pub fn len(&self) -> usize {
        self.pieces.iter().map(Piece::len).sum()
    }

    /// Replaces a range of the current text.
    pub fn splice(&mut self, range: Range<usize>, with: &str) {
        let (mut before, mut after, mut start) = (Vec::new(), Vec::new(), 0);
        for piece in &self.pieces {
            let within = |offset: usize| offset.saturating_sub(start).min(piece.len());
            before.push(piece.slice(0..within(range.start)));
            after.push(piece.slice(within(range.end)..piece.len()));
            start += piece.len();
        }
        self.pieces = before
            .into_iter()
            .chain([Piece::New(with.to_owned())])
            .chain(after)
            .filter(|piece| piece.len() > 0)
            .collect();
    }

    /// Makes the text `new`, touching as little as it can; false if it is that already.
    pub fn rewrite(&mut self, new: &str) -> bool {
        let old = self.current().into_owned();
        let same_length =
            |a: &mut dyn Iterator<Item = (char, char)>| a.take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum();
        let head: usize = same_length(&mut old.chars().zip(new.chars()));
        let tail: usize = same_length(&mut old[head..].chars().rev().zip(new[head..].chars().rev()));
        self.splice(head..old.len() - tail, &new[head..new.len() - tail]);
        old != new
    }

    /// Cuts what stood at `range` of `seen`; false if it is no longer there in one piece.
    pub fn cut(&mut self, seen: &Arc<Original>, range: &Range<usize>) -> bool {
        let start = if Arc::ptr_eq(seen, &self.original) {
            let mut offset = 0;
            self.pieces.iter().find_map(|piece| match piece {
                Piece::Kept(kept) if kept.start <= range.start && range.end <= kept.end => {
                    Some(offset + range.start - kept.start)
                }
                _ => {
                    offset += piece.len();
                    None
                }
            })
        } else {
            // Another source's version of the file has come to light.
            self.current().find(&seen.text[range.clone()])
        };
        start.map(|start| self.splice(start..start + range.len(), "")).is_some()
    }

    /// The text as the render would hold it.
    pub fn stored(&self) -> String {
        match &self.original.stored {
            Stored::Plain => self.current().into_owned(),
            Stored::Base64 { header } => {
                let mut url = header.clone();
                BASE64.encode_string(&*self.current(), &mut url);
                url
            }
            Stored::Percent { url, header_length, escapes } => {
                let position =
                    |offset: usize| header_length + offset + 2 * escapes.partition_point(|escape| *escape < offset);
                let mut edited = String::with_capacity(url.text().len() + 64);
                edited.push_str(&url.text()[..*header_length]);
                for piece in &self.pieces {
                    match piece {
                        Piece::Kept(range) => edited.push_str(&url.text()[position(range.start)..position(range.end)]),
                        Piece::New(text) => edited.push_str(&data_url::percent_encode(text.as_bytes())),
                    }
                }
                edited
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn untouched_bytes_keep_their_odd_encoding() {
        let original = Arc::new(Original::of_url(&"data:text/plain,a%2cb/c,%64%0ae".into()).unwrap());
        let mut text = Text::new(original.clone());
        text.splice(0..0, "é ");
        assert!(text.cut(&original, &(2..4)));
        assert!(!text.cut(&original, &(3..5)));
        assert_eq!(
            (text.current().as_ref(), text.stored().as_str()),
            ("é a,c,d\ne", "data:text/plain,%C3%A9%20a%2cc,%64%0ae")
        );
    }
}
