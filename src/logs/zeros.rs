//! Takes the zero bytes out of a log. After a crash, a file has a run of them where its last writes never reached the
//! disk, and a log that was emptied while it was open begins with them.

use std::borrow::Cow;

use super::log::line::KlogLine;

/// This much of what follows a run of zeros is enough to hold a line's prefix and header.
const LONGEST_LINE_HEAD: usize = 300;
/// Text has at least this many bytes for each run of zeros. UTF-16 and binary data have far more runs.
const FEWEST_BYTES_PER_RUN: usize = 16;

/// Returns `bytes` without its zeros. Where they have cut one line short and another begins, a line feed takes their
/// place.
pub fn remove_zeros(bytes: &[u8]) -> Cow<'_, [u8]> {
    if memchr::memchr(0, bytes).is_none() {
        return Cow::Borrowed(bytes);
    }
    let mut text = Vec::with_capacity(bytes.len());
    for part in parts_between_zeros(bytes) {
        let is_within_line = text.last().is_some_and(|last| *last != b'\n');
        if is_within_line && begins_with_log_line(part) {
            text.push(b'\n');
        }
        text.extend_from_slice(part);
    }
    Cow::Owned(text)
}

/// Whether a file that begins with `head` is text but for a few runs of zeros. So is a head that has only zeros.
pub fn is_text_between_zeros(head: &[u8]) -> bool {
    let is_binary_byte = |byte: &u8| matches!(byte, 1..=6 | 0x0e..=0x1a | 0x1c..=0x1f | 0xfe | 0xff);
    let part_count = parts_between_zeros(head).count();
    let text_bytes: usize = parts_between_zeros(head).map(<[u8]>::len).sum();
    part_count * FEWEST_BYTES_PER_RUN <= text_bytes && !head.iter().any(is_binary_byte)
}

fn parts_between_zeros(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split(|byte| *byte == 0).filter(|part| !part.is_empty())
}

fn begins_with_log_line(bytes: &[u8]) -> bool {
    let head = &bytes[..bytes.len().min(LONGEST_LINE_HEAD)];
    let line_end = memchr::memchr(b'\n', head).unwrap_or(head.len());
    KlogLine::parse(&head[..line_end], &mut 0).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zeros_end_a_line_only_where_another_begins() {
        const LINE: &str = "E0312 09:41:07.000000 1 writer.go:12] failed";
        for (damaged, expected) in [
            (format!("\0\0\0{LINE}\n"), format!("{LINE}\n")),
            (format!("cut sh\0\0\0{LINE}\n"), format!("cut sh\n{LINE}\n")),
            (format!("{LINE}\0 twice\n{LINE}\0"), format!("{LINE} twice\n{LINE}")),
        ] {
            assert_eq!(remove_zeros(damaged.as_bytes()), expected.as_bytes());
        }
    }
}
