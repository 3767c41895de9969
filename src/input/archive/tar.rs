//! Tar archives. Entries are read raw, since the crate would read an extended header of any size into memory.

use std::io::{self, BufReader, Read};

use super::{Entry, EntryKind, Visit, cut_short, skip_padding, unsupported};

const LONGEST_EXTENSION: u64 = 1 << 20;

/// By the header's checksum, since the oldest format has no magic.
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
struct Extended {
    path: Option<String>,
    target: Option<String>,
    /// The real path of a sparse file, whose entry has a made-up one.
    sparse_path: Option<String>,
}

impl Extended {
    fn take_in(&mut self, kind: tar::EntryType, data: &[u8]) {
        if kind.is_gnu_longname() {
            self.path = Some(text(data));
        } else if kind.is_gnu_longlink() {
            self.target = Some(text(data));
        } else {
            for record in tar::PaxExtensions::new(data).flatten() {
                match record.key_bytes() {
                    b"path" => self.path = Some(text(record.value_bytes())),
                    b"linkpath" => self.target = Some(text(record.value_bytes())),
                    b"GNU.sparse.name" => self.sparse_path = Some(text(record.value_bytes())),
                    _ => {}
                }
            }
        }
    }

    fn describe(self, entry: &tar::Entry<'_, impl Read>) -> Entry {
        let target = || self.target.unwrap_or_else(|| text(&entry.link_name_bytes().unwrap_or_default()));
        let kind = match entry.header().entry_type() {
            _ if self.sparse_path.is_some() => EntryKind::Other,
            tar::EntryType::Regular | tar::EntryType::Continuous => EntryKind::File,
            tar::EntryType::Directory => EntryKind::Directory,
            tar::EntryType::Symlink => EntryKind::Symlink(target()),
            tar::EntryType::Link => EntryKind::HardLink(target()),
            _ => EntryKind::Other,
        };
        let path = self.sparse_path.or(self.path).unwrap_or_else(|| text(&entry.path_bytes()));
        Entry { path, kind, mode: entry.header().mode().ok(), size: Some(entry.size()) }
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end_matches('\0').to_owned()
}

pub fn each_entry(reader: &mut dyn Read, visit: &mut Visit<'_>) -> io::Result<()> {
    let mut archive = tar::Archive::new(NoEnd(&mut *reader));
    let mut extended = Extended::default();
    for entry in archive.entries()?.raw(true) {
        let mut entry = entry?;
        let kind = entry.header().entry_type();
        if kind.is_gnu_longname() || kind.is_gnu_longlink() || kind.is_pax_local_extensions() {
            let mut data = Vec::new();
            entry.by_ref().take(LONGEST_EXTENSION).read_to_end(&mut data)?;
            extended.take_in(kind, &data);
        } else if !kind.is_pax_global_extensions() {
            visit(&std::mem::take(&mut extended).describe(&entry), &mut entry)?;
        }
    }
    // Reading on lets the decompressor check its checksum. Only padding should be left.
    if skip_padding(&mut BufReader::new(reader.take(LONGEST_EXTENSION)))? {
        return Err(unsupported("more data follows the end of the archive; pass each archive by itself"));
    }
    Ok(())
}

/// A tar archive ends in a block of zeros, so meeting the end of the data means that it was cut.
struct NoEnd<R>(R);

impl<R: Read> Read for NoEnd<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if !buffer.is_empty() => Err(cut_short()),
            count => Ok(count),
        }
    }
}
