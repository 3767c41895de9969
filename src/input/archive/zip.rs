//! Zip archives, read front to back by their local headers.
//!
//! The `zip` crate needs the directory at the end for entries whose size follows their data. That rules out pipes,
//! archives inside archives, and archives that were cut short.

use std::collections::HashMap;
use std::io::{self, BufRead, Read};

use flate2::CrcReader;
use flate2::bufread::DeflateDecoder;

use super::{ArchiveEntry, ArchiveEntryKind, EntryVisitor, cut_short_error};

const LOCAL_HEADER: &[u8; 4] = b"PK\x03\x04";
const CENTRAL_HEADER: &[u8; 4] = b"PK\x01\x02";
const DESCRIPTOR: &[u8; 4] = b"PK\x07\x08";
const ENCRYPTED: u16 = 1;
const SIZE_FOLLOWS: u16 = 1 << 3;
const STORED: u16 = 0;
const DEFLATED: u16 = 8;
const ZIP64_FIELD: u16 = 1;
const LONGEST_LINK_TARGET: u64 = 1024;

/// The content of each entry that is one short line, and so may turn out to be the target of a link.
type PossibleLinkTargets = HashMap<String, String>;

/// The header before an entry's data. Its checksum and sizes are not valid if the flag `SIZE_FOLLOWS` is set.
struct ZipLocalHeader {
    name: String,
    flags: u16,
    method: u16,
    crc: u32,
    packed_size: u64,
    size: u64,
    is_zip64: bool,
}

pub fn visit_entries(reader: &mut impl BufRead, visit: &mut EntryVisitor<'_>) -> io::Result<()> {
    let mut signature: [u8; 4] = read_array(reader)?;
    let mut targets = PossibleLinkTargets::new();
    while signature == *LOCAL_HEADER {
        let header = ZipLocalHeader::read(reader)?;
        if header.flags & ENCRYPTED != 0 {
            return Err(super::unsupported_error(format!("{} is encrypted; unpack the archive first", header.name)));
        }
        if ![STORED, DEFLATED].contains(&header.method) {
            let cause = format!("{} is not compressed with deflate; unpack the archive first", header.name);
            return Err(super::unsupported_error(cause));
        }
        signature = header.read_entry(reader, &mut targets, visit)?;
    }
    while signature == *CENTRAL_HEADER {
        if let Some(path) = read_central_record(reader)? {
            let kind = targets.remove(&path).map_or(ArchiveEntryKind::Other, ArchiveEntryKind::Symlink);
            visit(&ArchiveEntry { path, kind, mode: None, size: None }, &mut io::empty())?;
        }
        signature = read_array(reader)?;
    }
    if signature.starts_with(b"PK") { Ok(()) } else { Err(io::Error::other("a zip header is damaged")) }
}

/// Reads one record of the central directory, and gives its path if it is a symbolic link.
fn read_central_record(reader: &mut impl Read) -> io::Result<Option<String>> {
    const FILE_TYPE: u32 = 0o170_000;
    const SYMLINK: u32 = 0o120_000;
    let _versions_to_sizes: [u8; 24] = read_array(reader)?;
    let name_length = read_u16(reader)?;
    let extra_length = read_u16(reader)?;
    let comment_length = read_u16(reader)?;
    let _disk_and_flags = read_u32(reader)?;
    let attributes = read_u32(reader)?;
    let _offset = read_u32(reader)?;
    let name = read_path(reader, name_length)?;
    read_vec(reader, extra_length)?;
    read_vec(reader, comment_length)?;
    let unix_mode = attributes >> 16;
    Ok(if unix_mode & FILE_TYPE == SYMLINK { Some(name) } else { None })
}

/// Reads an entry's path, and replaces the backslashes that Windows tools write.
fn read_path(reader: &mut impl Read, length: u16) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&read_vec(reader, length)?).replace('\\', "/"))
}

fn read_array<const N: usize>(reader: &mut impl Read) -> io::Result<[u8; N]> {
    let mut buffer = [0; N];
    reader.read_exact(&mut buffer).map(|()| buffer)
}

fn read_u16(reader: &mut impl Read) -> io::Result<u16> {
    read_array(reader).map(u16::from_le_bytes)
}

fn read_u32(reader: &mut impl Read) -> io::Result<u32> {
    read_array(reader).map(u32::from_le_bytes)
}

fn read_vec(reader: &mut impl Read, length: u16) -> io::Result<Vec<u8>> {
    let mut buffer = vec![0; length.into()];
    reader.read_exact(&mut buffer).map(|()| buffer)
}

impl ZipLocalHeader {
    fn read(reader: &mut impl Read) -> io::Result<Self> {
        let _version = read_u16(reader)?;
        let flags = read_u16(reader)?;
        let method = read_u16(reader)?;
        let _time = read_u32(reader)?;
        let crc = read_u32(reader)?;
        let packed_size = read_u32(reader)?.into();
        let size = read_u32(reader)?.into();
        let name_length = read_u16(reader)?;
        let extra_length = read_u16(reader)?;
        let name = read_path(reader, name_length)?;
        let mut header = Self { name, flags, method, crc, packed_size, size, is_zip64: false };
        let extra = read_vec(reader, extra_length)?;
        let mut extra = extra.as_slice();
        while let (Ok(id), Ok(length)) = (read_u16(&mut extra), read_u16(&mut extra)) {
            let field = read_vec(&mut extra, length).unwrap_or_default();
            if id != ZIP64_FIELD {
                continue;
            }
            header.is_zip64 = true;
            // The field has a 64-bit value for each size that did not fit into the header.
            let mut field = field.as_slice();
            for size in [&mut header.size, &mut header.packed_size] {
                if *size == u64::from(u32::MAX) {
                    *size = u64::from_le_bytes(read_array(&mut field)?);
                }
            }
        }
        Ok(header)
    }

    /// Gives the entry to `visit`, reads past its end, and returns the signature of the next record.
    fn read_entry(
        &self,
        reader: &mut impl BufRead,
        targets: &mut PossibleLinkTargets,
        visit: &mut EntryVisitor<'_>,
    ) -> io::Result<[u8; 4]> {
        let size_follows = self.flags & SIZE_FOLLOWS != 0;
        let mut packed = reader.by_ref().take(if size_follows { u64::MAX } else { self.packed_size });
        let content: Box<dyn Read> = match self.method {
            DEFLATED => Box::new(DeflateDecoder::new(&mut packed)),
            _ if size_follows => {
                Box::new(UpToDescriptor { source: &mut packed, held: Vec::new(), count: 0, found: false })
            }
            _ => Box::new(&mut packed),
        };
        let mut content =
            ChecksumReader { content: CrcReader::new(content), expected: (!size_follows).then_some(self.crc) };
        let mut head = Vec::new();
        if size_follows || self.size < LONGEST_LINK_TARGET {
            content.by_ref().take(LONGEST_LINK_TARGET).read_to_end(&mut head)?;
        }
        if (1..LONGEST_LINK_TARGET).contains(&(head.len() as u64)) && !head.contains(&b'\n') {
            targets.insert(self.name.clone(), String::from_utf8_lossy(&head).into_owned());
        }
        let kind = if self.name.ends_with('/') { ArchiveEntryKind::Directory } else { ArchiveEntryKind::File };
        let size = if size_follows { None } else { Some(self.size) };
        visit(
            &ArchiveEntry { path: self.name.clone(), kind, mode: None, size },
            &mut head.as_slice().chain(&mut content),
        )?;
        if size_follows {
            io::copy(&mut content, &mut io::sink())?;
        }
        let crc = content.content.crc().sum();
        let length = content.content.crc().amount();
        drop(content);
        if !size_follows {
            // What was not wanted is passed over without being inflated.
            io::copy(&mut packed, &mut io::sink())?;
            return read_array(reader);
        }
        self.read_descriptor(reader, crc, length)
    }

    /// Reads the checksum and the sizes that follow an entry's data, and returns the signature of the next record.
    /// `crc` and `length` are those of the content that was read.
    fn read_descriptor(&self, reader: &mut impl Read, crc: u32, length: u32) -> io::Result<[u8; 4]> {
        // For stored data, `UpToDescriptor` has read this part already.
        if self.method == DEFLATED {
            // The descriptor's own signature is optional.
            let first = read_array(reader)?;
            let stated_crc = if first == *DESCRIPTOR { read_u32(reader)? } else { u32::from_le_bytes(first) };
            if stated_crc != crc {
                return Err(wrong_checksum());
            }
            let _packed_size = read_u32(reader)?;
        }
        // Sizes have four or eight bytes, and not every writer says which in the header.
        let next: [u8; 4] = read_array(reader)?;
        let after: [u8; 4] = read_array(reader)?;
        if !self.is_zip64 && u32::from_le_bytes(next) == length && after.starts_with(b"PK") {
            return Ok(after);
        }
        read_u32(reader)?;
        read_array(reader)
    }
}

fn wrong_checksum() -> io::Error {
    io::Error::other("a zip entry is damaged or cut short")
}

/// A reader that fails at the end of the content if its checksum is not the expected one.
struct ChecksumReader<R> {
    content: CrcReader<R>,
    expected: Option<u32>,
}

impl<R: Read> Read for ChecksumReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.content.read(buffer)? {
            0 if !buffer.is_empty() && self.expected.is_some_and(|crc| crc != self.content.crc().sum()) => {
                Err(wrong_checksum())
            }
            count => Ok(count),
        }
    }
}

/// A reader of stored data whose size is unknown. The data ends at a descriptor that states the size so far. The reader
/// consumes that descriptor up to and including its first size.
struct UpToDescriptor<R> {
    source: R,
    /// Bytes that may turn out to be the descriptor.
    held: Vec<u8>,
    count: u32,
    found: bool,
}

impl<R: BufRead> Read for UpToDescriptor<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        const SIGNATURE_CRC_AND_SIZE: usize = 12;
        let mut filled = 0;
        while filled < buffer.len() && !self.found {
            while self.held.len() < SIGNATURE_CRC_AND_SIZE {
                self.held.push(*self.source.fill_buf()?.first().ok_or_else(cut_short_error)?);
                self.source.consume(1);
            }
            self.found = self.held.starts_with(DESCRIPTOR) && self.held.ends_with(&self.count.to_le_bytes());
            if !self.found {
                buffer[filled] = self.held.remove(0);
                filled += 1;
                self.count = self.count.wrapping_add(1);
            }
        }
        Ok(filled)
    }
}
