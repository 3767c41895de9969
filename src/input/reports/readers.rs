//! Turns logs that are not UTF-8 text into that as they stream by: UTF-16, and the export format of journald.

use std::io::{self, BufRead, Read, Write};

use encoding_rs::{Decoder, Encoding};
use jiff::Timestamp;

/// The most bytes that are kept of one field of a journal entry. A core dump may be one.
const LONGEST_FIELD: u64 = 64 << 10;

/// A source of text that comes in parts of no fixed size.
trait TextParts {
    /// Appends the next part to `text`, and returns whether there may be more.
    fn append_next(&mut self, text: &mut Vec<u8>) -> io::Result<bool>;
}

/// Reads the parts of a text as one stream.
struct PartReader<Parts> {
    parts: Parts,
    part: io::Cursor<Vec<u8>>,
    has_more: bool,
}

impl<Parts: TextParts> PartReader<Parts> {
    fn new(parts: Parts) -> Self {
        Self { parts, part: io::Cursor::default(), has_more: true }
    }
}

impl<Parts: TextParts> Read for PartReader<Parts> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.has_more && self.part.fill_buf()?.is_empty() {
            self.part.set_position(0);
            self.part.get_mut().clear();
            self.has_more = self.parts.append_next(self.part.get_mut())?;
        }
        self.part.read(buffer)
    }
}

/// Returns the stream as UTF-8 without a byte order mark. Only such a mark shows that it is in another encoding.
pub fn as_utf8<'a>(reader: &'a mut dyn Read) -> io::Result<Box<dyn Read + 'a>> {
    let mut start = Vec::new();
    reader.take(3).read_to_end(&mut start)?;
    let encoding = Encoding::for_bom(&start).map(|(encoding, _)| encoding);
    let whole = io::Cursor::new(start).chain(reader);
    Ok(match encoding {
        Some(encoding) => {
            let source = io::BufReader::new(whole);
            Box::new(PartReader::new(EncodedText { source, decoder: encoding.new_decoder_with_bom_removal() }))
        }
        None => Box::new(whole),
    })
}

struct EncodedText<Source> {
    source: Source,
    decoder: Decoder,
}

impl<Source: BufRead> TextParts for EncodedText<Source> {
    fn append_next(&mut self, text: &mut Vec<u8>) -> io::Result<bool> {
        let bytes = self.source.fill_buf()?;
        let is_last = bytes.is_empty();
        text.resize(self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or(bytes.len()), 0);
        let (_, bytes_read, bytes_written, _) = self.decoder.decode_to_utf8(bytes, text, is_last);
        text.truncate(bytes_written);
        self.source.consume(bytes_read);
        Ok(!is_last)
    }
}

/// Whether a file that begins with `head` is the output of `journalctl -o export`, which `agent-gather` saves.
pub fn is_journal_export(head: &[u8]) -> bool {
    head.starts_with(b"__CURSOR=") || head.starts_with(b"__REALTIME_TIMESTAMP=")
}

/// Returns a journal in the export format as the lines that `journalctl -o short-iso` prints.
pub fn journal_export_as_text(reader: impl Read) -> impl Read {
    PartReader::new(JournalExport(io::BufReader::new(reader)))
}

/// Entries that each end in an empty line. A field is `NAME=value`, or else the name on a line of its own, the value's
/// length in eight bytes, and the value.
struct JournalExport<Source>(Source);

/// The fields of a journal entry that its line shows.
#[derive(Default)]
struct JournalEntry {
    microseconds: String,
    host: String,
    program: String,
    pid: String,
    message: String,
}

impl JournalEntry {
    fn set_field(&mut self, name: &[u8], value: &[u8]) {
        let field = match name {
            b"__REALTIME_TIMESTAMP" => &mut self.microseconds,
            b"_HOSTNAME" => &mut self.host,
            b"SYSLOG_IDENTIFIER" => &mut self.program,
            b"_COMM" if self.program.is_empty() => &mut self.program,
            b"_PID" => &mut self.pid,
            b"SYSLOG_PID" if self.pid.is_empty() => &mut self.pid,
            b"MESSAGE" => &mut self.message,
            _ => return,
        };
        *field = String::from_utf8_lossy(value).into_owned();
    }

    fn write_lines(&self, text: &mut Vec<u8>) -> io::Result<()> {
        let Self { microseconds, host, program, pid, message } = self;
        let time = microseconds.parse().ok().and_then(|number| Timestamp::from_microsecond(number).ok());
        let time = time.map(|time| time.to_string()).unwrap_or_default();
        let pid = if pid.is_empty() { "0" } else { pid };
        for line in message.lines() {
            writeln!(text, "{time} {host} {program}[{pid}]: {line}")?;
        }
        Ok(())
    }
}

impl<Source: BufRead> JournalExport<Source> {
    /// Reads the length and the value of a field that is not plain text.
    fn read_binary_value(&mut self) -> io::Result<Vec<u8>> {
        let mut length = [0; 8];
        self.0.read_exact(&mut length)?;
        let mut whole_value = (&mut self.0).take(u64::from_le_bytes(length));
        let mut value = Vec::new();
        (&mut whole_value).take(LONGEST_FIELD).read_to_end(&mut value)?;
        io::copy(&mut whole_value, &mut io::sink())?;
        if whole_value.limit() > 0 {
            return Err(io::Error::other("the journal ends in the middle of a field; it is cut short or damaged"));
        }
        self.0.skip_until(b'\n')?;
        Ok(value)
    }
}

impl<Source: BufRead> TextParts for JournalExport<Source> {
    fn append_next(&mut self, text: &mut Vec<u8>) -> io::Result<bool> {
        let mut entry = JournalEntry::default();
        let mut line = Vec::new();
        loop {
            line.clear();
            let has_more = (&mut self.0).take(LONGEST_FIELD).read_until(b'\n', &mut line)? > 0;
            let is_whole_line = line.pop_if(|byte| *byte == b'\n').is_some();
            if !is_whole_line {
                self.0.skip_until(b'\n')?;
            }
            if line.is_empty() {
                entry.write_lines(text)?;
                return Ok(has_more);
            }
            match memchr::memchr(b'=', &line) {
                Some(at) => entry.set_field(&line[..at], &line[at + 1..]),
                None if is_whole_line => entry.set_field(&line, &self.read_binary_value()?),
                None => {}
            }
        }
    }
}
