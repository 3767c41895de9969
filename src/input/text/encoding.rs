//! Turns a file's bytes into text. A file is UTF-8 unless a byte order mark says that it is UTF-16, as a PowerShell
//! redirect writes it. No encoding is ever guessed.

use crate::content::syntax::line_at_offset;

/// Zeros within this many bytes of the start show that a file is not text that mclens can read.
const SAMPLE_BYTES: usize = 4096;

/// How a file's text was stored. `check` needs to know, since the installer reads only UTF-8.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TextEncoding {
    #[default]
    Utf8,
    /// UTF-16 with a byte order mark.
    Utf16,
    /// The file has bytes that are not valid in its encoding, first on this line. They were replaced with U+FFFD.
    Malformed { line: usize },
}

/// Whether [`decode`] would accept a file that begins with `head`.
pub fn is_text(head: &[u8]) -> bool {
    decode(&head[..head.len().min(SAMPLE_BYTES)]).is_some()
}

/// Returns the text without its byte order mark, and how it was stored.
///
/// Returns `None` if the text has zeros near its start. That is so for binary data, and also for UTF-32 and for UTF-16
/// without a mark.
pub fn decode(bytes: impl AsRef<[u8]>) -> Option<(String, TextEncoding)> {
    // Nearly every file is valid UTF-8, and the standard library sees that quickly in a debug build too.
    let (text, used_encoding, is_malformed) = match str::from_utf8(bytes.as_ref()) {
        Ok(text) => (text.into(), encoding_rs::UTF_8, false),
        Err(_) => encoding_rs::UTF_8.decode(bytes.as_ref()),
    };
    if text.as_bytes()[..text.len().min(SAMPLE_BYTES)].contains(&0) {
        return None;
    }
    let encoding = if is_malformed {
        let first_error = text.find(char::REPLACEMENT_CHARACTER).unwrap_or_default();
        TextEncoding::Malformed { line: line_at_offset(text.as_bytes(), first_error) }
    } else if used_encoding == encoding_rs::UTF_8 {
        TextEncoding::Utf8
    } else {
        TextEncoding::Utf16
    };
    let mut text = text.into_owned();
    // A file that was converted twice has a second mark.
    let mark_bytes = text.len() - text.trim_start_matches('\u{feff}').len();
    text.drain(..mark_bytes);
    Some((text, encoding))
}
