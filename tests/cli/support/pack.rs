//! Packs files into each archive format that mclens reads.

use std::io::Write;

pub type PathsAndContents = [(String, Vec<u8>)];

pub fn tar(files: &PathsAndContents) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (path, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        builder.append_data(&mut header, path, bytes.as_slice()).unwrap();
    }
    builder.into_inner().unwrap()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn xz(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = liblzma::write::XzEncoder::new(Vec::new(), 1);
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Compresses in two frames, as parallel compressors do.
fn zstd(bytes: &[u8]) -> Vec<u8> {
    let (first, second) = bytes.split_at(bytes.len() / 2);
    [first, second]
        .map(|part| ruzstd::encoding::compress_to_vec(part, ruzstd::encoding::CompressionLevel::Fastest))
        .concat()
}

#[derive(Clone, Copy, PartialEq)]
enum ZipMethod {
    Stored,
    Deflated,
}

#[derive(Clone, Copy, PartialEq)]
enum ZipSizes {
    InHeader,
    /// This is how a zip archive is written to a pipe.
    AfterData,
}

/// Writes a zip archive whose central directory is left empty.
fn zip(files: &PathsAndContents, method: ZipMethod, sizes_at: ZipSizes) -> Vec<u8> {
    let deflated = method == ZipMethod::Deflated;
    let size_follows = sizes_at == ZipSizes::AfterData;
    let mut archive = Vec::new();
    for (path, bytes) in files {
        // A gzip stream is a header of 10 bytes, the deflated data, its checksum and its size.
        let gzipped = gzip(bytes);
        let packed = if deflated { &gzipped[10..gzipped.len() - 8] } else { bytes };
        let crc = &gzipped[gzipped.len() - 8..][..4];
        let sizes = [crc, &(packed.len() as u32).to_le_bytes(), &(bytes.len() as u32).to_le_bytes()].concat();
        archive.extend([b'P', b'K', 3, 4, 20, 0, 8 * u8::from(size_follows), 0, 8 * u8::from(deflated), 0, 0, 0, 0, 0]);
        archive.extend(if size_follows { &[0; 12] } else { sizes.as_slice() });
        archive.extend([&(path.len() as u16).to_le_bytes(), &[0, 0], path.as_bytes(), packed].concat());
        archive.extend(if size_follows { [b"PK\x07\x08", sizes.as_slice()].concat() } else { Vec::new() });
    }
    archive.extend(b"PK\x05\x06");
    archive
}

/// Returns the files packed in each way, with a name for that way.
pub fn every_format(files: &PathsAndContents) -> Vec<(&'static str, Vec<u8>)> {
    let plain = tar(files);
    vec![
        ("gzip", gzip(&plain)),
        ("xz", xz(&plain)),
        ("zstd", zstd(&plain)),
        ("zip", zip(files, ZipMethod::Deflated, ZipSizes::InHeader)),
        ("piped zip", zip(files, ZipMethod::Deflated, ZipSizes::AfterData)),
        ("piped stored zip", zip(files, ZipMethod::Stored, ZipSizes::AfterData)),
        (
            "nested",
            gzip(&tar(&[(
                "inner.bin".to_owned(),
                zip(&[("a.tgz".to_owned(), gzip(&plain))], ZipMethod::Stored, ZipSizes::InHeader),
            )])),
        ),
        ("tar", plain),
    ]
}

/// Writes a zip archive whose central directory says that the file at `link` is a symbolic link.
pub fn zip_with_link(files: &PathsAndContents, link: &str) -> Vec<u8> {
    let mut archive = zip(files, ZipMethod::Deflated, ZipSizes::InHeader);
    let end = archive.split_off(archive.len() - 4);
    let name_length = (link.len() as u16).to_le_bytes();
    let attributes = (0o120_777_u32 << 16).to_le_bytes();
    let record: [&[u8]; 7] = [b"PK\x01\x02", &[0; 24], &name_length, &[0; 8], &attributes, &[0; 4], link.as_bytes()];
    [archive, record.concat(), end].concat()
}
