//! Compressed streams and archives, told by their first bytes and read without seeking.

mod gzip;
mod zip;
mod zstd;

use std::io::{self, BufRead, BufReader, Read};

const BUFFER_BYTES: usize = 128 << 10;
/// `xz -9` needs 65 MiB. A header may claim far more, and the decoder would allocate it.
const XZ_MEMORY_KIB: u32 = 300 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    Compressed(Codec),
    Archive(Archive),
    Unsupported(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    Gzip,
    Xz,
    Zstd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Archive {
    Tar,
    Zip,
}

pub fn sniff(head: &[u8]) -> Option<Container> {
    Some(match head {
        [0x1f, 0x8b, ..] => Container::Compressed(Codec::Gzip),
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Container::Compressed(Codec::Xz),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Container::Compressed(Codec::Zstd),
        [b'P', b'K', 3, 4, ..] => Container::Archive(Archive::Zip),
        [b'B', b'Z', b'h', b'1'..=b'9', b'1', ..] => Container::Unsupported("bzip2"),
        [b'7', b'z', 0xbc, 0xaf, ..] => Container::Unsupported("7-Zip"),
        [b'R', b'a', b'r', b'!', 0x1a, ..] => Container::Unsupported("RAR"),
        _ if is_tar(head) => Container::Archive(Archive::Tar),
        _ => return None,
    })
}

/// By the header's checksum, since the oldest format has no magic.
fn is_tar(head: &[u8]) -> bool {
    head.get(..512).filter(|block| block.contains(&0)).is_some_and(|block| {
        let mut header = tar::Header::from_byte_slice(block).clone();
        let stated = header.cksum().ok();
        header.set_cksum();
        stated.is_some() && stated == header.cksum().ok()
    })
}

pub fn decompress<'a>(codec: Codec, reader: impl Read + 'a) -> Box<dyn Read + 'a> {
    let reader = BufReader::with_capacity(BUFFER_BYTES, reader);
    let decoder: Box<dyn Read> = match codec {
        Codec::Gzip => Box::new(gzip::Members::new(reader)),
        Codec::Xz => Box::new(lzma_rust2::XzReader::new_mem_limit(reader, true, XZ_MEMORY_KIB)),
        Codec::Zstd => Box::new(zstd::Frames::new(reader)),
    };
    // The decoders are much faster on large reads than on those of a tar header.
    Box::new(BufReader::with_capacity(BUFFER_BYTES, decoder))
}

/// The tar of macOS and BSD fills its last block with zeros, after the compression. False if nothing else follows.
fn skip_padding(source: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let buffer = source.fill_buf()?;
        match buffer.iter().take_while(|byte| **byte == 0).count() {
            0 => return Ok(!buffer.is_empty()),
            zeros => source.consume(zeros),
        }
    }
}

/// Gets a regular file's path, its size if known, and its content.
pub type Visit<'a> = dyn FnMut(&str, Option<u64>, &mut dyn Read) -> io::Result<()> + 'a;

pub fn each_file(archive: Archive, reader: &mut dyn Read, visit: &mut Visit<'_>) -> io::Result<()> {
    match archive {
        Archive::Tar => each_tar_file(reader, visit),
        Archive::Zip => zip::each_file(&mut BufReader::with_capacity(BUFFER_BYTES, reader), visit),
    }
}

/// For an archive that is sound, but cannot be read on.
fn unsupported(cause: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, cause.into())
}

pub fn cut_short() -> io::Error {
    io::Error::new(io::ErrorKind::UnexpectedEof, "the data ends too early")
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

fn each_tar_file(reader: &mut dyn Read, visit: &mut Visit<'_>) -> io::Result<()> {
    // Raw entries, since the crate would read an extended header of any size into memory.
    const LONGEST_EXTENSION: u64 = 1 << 20;
    let mut archive = tar::Archive::new(NoEnd(&mut *reader));
    let mut long_name = None;
    for entry in archive.entries()?.raw(true) {
        let mut entry = entry?;
        let kind = entry.header().entry_type();
        if kind.is_gnu_longname() || kind.is_pax_local_extensions() {
            let mut data = Vec::new();
            entry.by_ref().take(LONGEST_EXTENSION).read_to_end(&mut data)?;
            let pax_path = || tar::PaxExtensions::new(&data).flatten().find(|record| record.key_bytes() == b"path");
            let name = if kind.is_gnu_longname() {
                Some(data.as_slice())
            } else {
                pax_path().map(|record| record.value_bytes())
            };
            long_name = name.map(|name| String::from_utf8_lossy(name).trim_end_matches('\0').to_owned()).or(long_name);
        } else if !kind.is_gnu_longlink() {
            let name = long_name.take().unwrap_or_else(|| String::from_utf8_lossy(&entry.path_bytes()).into_owned());
            if kind.is_file() || kind.is_contiguous() {
                visit(&name, Some(entry.size()), &mut entry)?;
            }
        }
    }
    // Reading on lets the decompressor check its checksum. Only padding should be left.
    if skip_padding(&mut BufReader::new(reader.take(LONGEST_EXTENSION)))? {
        return Err(unsupported("more data follows the end of the archive; pass each archive by itself"));
    }
    Ok(())
}
