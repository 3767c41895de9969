//! Reads tar archives. Entries are taken raw, since the `tar` crate would read an extended header of any size into
//! memory.

use std::io::{self, BufReader, Read};

use super::{ArchiveEntry, ArchiveEntryKind, EntryVisitor, cut_short_error, skip_padding, unsupported_error};

const LONGEST_EXTENDED_HEADER: u64 = 1 << 20;

/// Whether `head` begins with a tar header. The checksum decides, since the oldest format has no magic number.
pub fn is_header(head: &[u8]) -> bool {
    head.get(..512).filter(|block| block.contains(&0)).is_some_and(|block| {
        let mut header = tar::Header::from_byte_slice(block).clone();
        let stated = header.cksum().ok();
        header.set_cksum();
        stated.is_some() && stated == header.cksum().ok()
    })
}

/// What the extended headers say of the entry that follows them.
#[derive(Default)]
struct ExtendedHeaders {
    path: Option<String>,
    target: Option<String>,
    /// The real path of a sparse file, whose entry has a made-up one.
    sparse_path: Option<String>,
}

impl ExtendedHeaders {
    fn add_header(&mut self, kind: tar::EntryType, data: &[u8]) {
        if kind.is_gnu_longname() {
            self.path = Some(decode_name(data));
        } else if kind.is_gnu_longlink() {
            self.target = Some(decode_name(data));
        } else {
            for record in tar::PaxExtensions::new(data).flatten() {
                match record.key_bytes() {
                    b"path" => self.path = Some(decode_name(record.value_bytes())),
                    b"linkpath" => self.target = Some(decode_name(record.value_bytes())),
                    b"GNU.sparse.name" => self.sparse_path = Some(decode_name(record.value_bytes())),
                    _ => {}
                }
            }
        }
    }

    fn into_entry(self, entry: &tar::Entry<'_, impl Read>) -> ArchiveEntry {
        let target = || self.target.unwrap_or_else(|| decode_name(&entry.link_name_bytes().unwrap_or_default()));
        let kind = match entry.header().entry_type() {
            _ if self.sparse_path.is_some() => ArchiveEntryKind::Other,
            tar::EntryType::Regular | tar::EntryType::Continuous => ArchiveEntryKind::File,
            tar::EntryType::Directory => ArchiveEntryKind::Directory,
            tar::EntryType::Symlink => ArchiveEntryKind::Symlink(target()),
            tar::EntryType::Link => ArchiveEntryKind::HardLink(target()),
            _ => ArchiveEntryKind::Other,
        };
        let path = self.sparse_path.or(self.path).unwrap_or_else(|| decode_name(&entry.path_bytes()));
        ArchiveEntry { path, kind, mode: entry.header().mode().ok(), size: Some(entry.size()) }
    }
}

fn decode_name(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end_matches('\0').to_owned()
}

pub fn visit_entries(reader: &mut dyn Read, visit: &mut EntryVisitor<'_>) -> io::Result<()> {
    let mut archive = tar::Archive::new(EndIsErrorReader(&mut *reader));
    let mut extended = ExtendedHeaders::default();
    for entry in archive.entries()?.raw(true) {
        let mut entry = entry?;
        let kind = entry.header().entry_type();
        if kind.is_gnu_longname() || kind.is_gnu_longlink() || kind.is_pax_local_extensions() {
            let mut data = Vec::new();
            entry.by_ref().take(LONGEST_EXTENDED_HEADER).read_to_end(&mut data)?;
            extended.add_header(kind, &data);
        } else if !kind.is_pax_global_extensions() {
            visit(&std::mem::take(&mut extended).into_entry(&entry), &mut entry)?;
        }
    }
    // Reading on lets the decompressor check its checksum. Only padding should be left.
    if skip_padding(&mut BufReader::new(reader.take(LONGEST_EXTENDED_HEADER)))? {
        return Err(unsupported_error("more data follows the end of the archive; pass each archive by itself"));
    }
    Ok(())
}

/// A reader that fails at the end of its data. A tar archive ends in a block of zeros, so to meet the end of the data
/// means that the archive was cut.
struct EndIsErrorReader<R>(R);

impl<R: Read> Read for EndIsErrorReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if !buffer.is_empty() => Err(cut_short_error()),
            count => Ok(count),
        }
    }
}
