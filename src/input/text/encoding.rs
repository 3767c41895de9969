//! Byte order marks, UTF-16 from PowerShell, and text that is not Unicode at all.

use crate::content::syntax::line_of;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    #[default]
    Utf8,
    /// UTF-16 or UTF-32.
    Wide,
    /// Not Unicode from this line on. Each bad byte became U+FFFD.
    Legacy { line: usize },
}

/// The size of a code unit and whether its low byte comes first, by the mark or by the zeros of ASCII text.
fn wide_layout(bytes: &[u8]) -> Option<(usize, bool)> {
    match bytes {
        [0xff, 0xfe, 0, 0, ..] => Some((4, true)),
        [0, 0, 0xfe, 0xff, ..] => Some((4, false)),
        [0xff, 0xfe, ..] | [9..=126, 0, 9..=126, 0, 9..=126, 0, ..] => Some((2, true)),
        [0xfe, 0xff, ..] | [0, 9..=126, 0, 9..=126, 0, 9..=126, ..] => Some((2, false)),
        _ => None,
    }
}

pub fn is_text(head: &[u8]) -> bool {
    wide_layout(head).is_some() || !head[..head.len().min(4096)].contains(&0)
}

/// `None` for binary data.
pub fn decode(bytes: Vec<u8>) -> Option<(String, Encoding)> {
    let (mut text, encoding) = match wide_layout(&bytes) {
        Some((size, low_first)) => {
            let units = bytes.chunks_exact(size).map(|unit| {
                let append = |value: u32, byte: &u8| value << 8 | u32::from(*byte);
                if low_first { unit.iter().rev().fold(0, append) } else { unit.iter().fold(0, append) }
            });
            let characters: Box<dyn Iterator<Item = Option<char>>> = if size == 2 {
                Box::new(char::decode_utf16(units.map(|unit| unit as u16)).map(Result::ok))
            } else {
                Box::new(units.map(char::from_u32))
            };
            (characters.map(|character| character.unwrap_or(char::REPLACEMENT_CHARACTER)).collect(), Encoding::Wide)
        }
        None if !is_text(&bytes) => return None,
        None => match String::from_utf8(bytes) {
            Ok(text) => (text, Encoding::Utf8),
            Err(error) => {
                let line = line_of(error.as_bytes(), error.utf8_error().valid_up_to());
                (String::from_utf8_lossy(error.as_bytes()).into_owned(), Encoding::Legacy { line })
            }
        },
    };
    let marks = text.len() - text.trim_start_matches('\u{feff}').len();
    text.drain(..marks);
    Some((text, encoding))
}
