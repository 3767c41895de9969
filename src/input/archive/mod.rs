//! Reads compressed streams and archives without seeking, so that they may be nested or come from a pipe.
//!
//! `sniff` tells the `ContainerFormat` by the first bytes. `decompress` then undoes a `CompressionFormat`, and
//! `visit_entries` gives each `ArchiveEntry` of an `ArchiveFormat` to a callback.

mod gzip;
mod tar;
mod zip;
mod zstd;

use std::io::{self, BufRead, BufReader, Read};

use liblzma::bufread::XzDecoder;
use liblzma::stream::{CONCATENATED, Stream};

const BUFFER_BYTES: usize = 128 << 10;
/// The most memory for the xz decoder. `xz -9` needs 65 MiB, but a header may claim far more.
const XZ_MEMORY_BYTES: u64 = 300 << 20;

/// A format that holds other data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContainerFormat {
    Compressed(CompressionFormat),
    Archive(ArchiveFormat),
    /// A format that mclens knows only by name.
    Unsupported(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompressionFormat {
    Gzip,
    Xz,
    Zstd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArchiveFormat {
    Tar,
    Zip,
}

/// Recognises a format by the first 512 bytes of a stream. Returns `None` for a plain file.
pub fn sniff(head: &[u8]) -> Option<ContainerFormat> {
    Some(match head {
        [0x1f, 0x8b, ..] => ContainerFormat::Compressed(CompressionFormat::Gzip),
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => ContainerFormat::Compressed(CompressionFormat::Xz),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            ContainerFormat::Compressed(CompressionFormat::Zstd)
        }
        [b'P', b'K', 3, 4, ..] => ContainerFormat::Archive(ArchiveFormat::Zip),
        [b'B', b'Z', b'h', b'1'..=b'9', b'1', ..] => ContainerFormat::Unsupported("bzip2"),
        [b'7', b'z', 0xbc, 0xaf, ..] => ContainerFormat::Unsupported("7-Zip"),
        [b'R', b'a', b'r', b'!', 0x1a, ..] => ContainerFormat::Unsupported("RAR"),
        [0x04, 0x22, 0x4d, 0x18, ..] | [0x02, 0x21, 0x4c, 0x18, ..] => ContainerFormat::Unsupported("LZ4"),
        [b'L', b'Z', b'I', b'P', 0 | 1, ..] => ContainerFormat::Unsupported("lzip"),
        [0x89, b'L', b'Z', b'O', ..] => ContainerFormat::Unsupported("lzop"),
        [0x1f, 0x9d, ..] => ContainerFormat::Unsupported("compress"),
        _ if tar::is_header(head) => ContainerFormat::Archive(ArchiveFormat::Tar),
        [0x5d, 0, 0, _, _, 0xff, 0xff, 0xff, ..] => ContainerFormat::Unsupported("LZMA"),
        _ => return None,
    })
}

pub fn decompress<'a>(codec: CompressionFormat, reader: impl Read + 'a) -> Box<dyn Read + 'a> {
    let reader = BufReader::with_capacity(BUFFER_BYTES, reader);
    let decoder: Box<dyn Read> = match codec {
        CompressionFormat::Gzip => Box::new(gzip::GzipMembers::new(reader)),
        CompressionFormat::Xz => match Stream::new_stream_decoder(XZ_MEMORY_BYTES, CONCATENATED) {
            Ok(stream) => Box::new(XzDecoder::new_stream(reader, stream)),
            Err(error) => Box::new(DeferredErrorReader(Some(error.into()))),
        },
        CompressionFormat::Zstd => Box::new(zstd::ZstdFrames::new(reader)),
    };
    // The decoders are much faster on large reads than on those of a tar header.
    Box::new(BufReader::with_capacity(BUFFER_BYTES, decoder))
}

/// Skips zeros, and returns whether other data follows. The tar of macOS and BSD fills its last block with zeros even
/// after the compression.
fn skip_padding(source: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let buffer = source.fill_buf()?;
        match buffer.iter().take_while(|byte| **byte == 0).count() {
            0 => return Ok(!buffer.is_empty()),
            zeros => source.consume(zeros),
        }
    }
}

/// The header of one entry of an archive.
#[derive(Clone, Debug)]
pub struct ArchiveEntry {
    pub path: String,
    pub kind: ArchiveEntryKind,
    /// The file's mode. Only a tar archive states it before the content.
    pub mode: Option<u32>,
    pub size: Option<u64>,
}

impl ArchiveEntry {
    pub fn relative_path(&self) -> &str {
        self.path.trim_start_matches("./").trim_matches('/')
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ArchiveEntryKind {
    File,
    Directory,
    /// A symbolic link, with its target. A zip archive tells its links only at its end, so each comes twice: first as a
    /// file that holds the target.
    Symlink(String),
    /// A hard link, with the path of the earlier entry that has the content.
    HardLink(String),
    /// A device, a pipe, or a file that is stored in pieces.
    Other,
}

/// A callback that gets each entry with a reader of its content. It need not read the content.
pub type EntryVisitor<'a> = dyn FnMut(&ArchiveEntry, &mut dyn Read) -> io::Result<()> + 'a;

pub fn visit_entries(archive: ArchiveFormat, reader: &mut dyn Read, visit: &mut EntryVisitor<'_>) -> io::Result<()> {
    match archive {
        ArchiveFormat::Tar => tar::visit_entries(reader, visit),
        ArchiveFormat::Zip => zip::visit_entries(&mut BufReader::with_capacity(BUFFER_BYTES, reader), visit),
    }
}

/// Returns the error for an archive that is sound, but cannot be read any further.
fn unsupported_error(cause: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, cause.into())
}

pub fn cut_short_error() -> io::Error {
    io::Error::new(io::ErrorKind::UnexpectedEof, "the data ends too early")
}

/// A reader that returns an error which was met earlier, so that it surfaces at its place in a chain of readers.
pub struct DeferredErrorReader(pub Option<io::Error>);

impl Read for DeferredErrorReader {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}
