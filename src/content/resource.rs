//! This file decodes an Ignition resource, which is a URL and perhaps a compression, into the bytes that a node writes.

use flate2::bufread::MultiGzDecoder;

use crate::model::data_url::{self, DataUrlError};
use crate::model::ignition::{IgnitionFile, IgnitionResource};
use crate::model::limits::{self, InputLimit};
use crate::model::words::truncate_with_ellipsis;

/// The reason why the bytes of an Ignition resource cannot be had.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ResourceDecodeError {
    #[error("not a valid data: URL: {0}")]
    Url(#[from] DataUrlError),
    #[error("corrupt gzip data: {0}")]
    Gzip(String),
    #[error("unknown compression {0:?}")]
    Compression(String),
    #[error("the content is fetched from a URL at first boot, and is not in the config")]
    Remote,
    #[error("the content was removed by a sanitiser")]
    Sanitised,
    #[error(transparent)]
    Limit(#[from] InputLimit),
}

pub fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0x1f, 0x8b])
}

/// Decompresses gzip data, and refuses a result that is over the limit for one decoded file.
pub fn gunzip(bytes: &[u8]) -> Result<Vec<u8>, ResourceDecodeError> {
    let mut plain = Vec::new();
    match limits::read_within_limit(&mut MultiGzDecoder::new(bytes), &mut plain, limits::DECODED_BYTES) {
        Ok(true) => Ok(plain),
        Ok(false) => Err(InputLimit::DecodedBytes.into()),
        Err(error) => Err(ResourceDecodeError::Gzip(error.to_string())),
    }
}

/// Returns whether Ignition fetches `source` from elsewhere, so that its bytes are not in the config.
pub fn is_remote(source: &str) -> bool {
    let scheme = source.split(':').next().unwrap_or_default().to_ascii_lowercase();
    source.contains(':') && matches!(scheme.as_str(), "http" | "https" | "tftp" | "s3" | "gs" | "arn" | "oem")
}

/// Returns the decompressed bytes of a resource. A resource without a source is an empty file.
pub fn decode(resource: IgnitionResource<'_>) -> Result<Vec<u8>, ResourceDecodeError> {
    if super::redaction::is_sanitised(resource.0) {
        return Err(ResourceDecodeError::Sanitised);
    }
    let bytes = match resource.source() {
        None | Some("") => return Ok(Vec::new()),
        Some(source) if is_remote(source) => return Err(ResourceDecodeError::Remote),
        Some(source) => data_url::decode(source)?,
    };
    if bytes.len() > limits::DECODED_BYTES {
        return Err(InputLimit::DecodedBytes.into());
    }
    match resource.compression() {
        None => Ok(bytes),
        Some("gzip") => gunzip(&bytes),
        Some(other) => Err(ResourceDecodeError::Compression(truncate_with_ellipsis(other, 20))),
    }
}

/// Returns the bytes that the entries for one path leave on disk, with all that they append.
///
/// The error gives the line of the first resource that cannot be decoded, and the reason.
pub fn assemble_file<'a>(
    entries: impl IntoIterator<Item = IgnitionFile<'a>>,
) -> Result<Vec<u8>, (u32, ResourceDecodeError)> {
    let entries: Vec<IgnitionFile<'_>> = entries.into_iter().collect();
    // An entry that does not append replaces whatever the entries before it wrote.
    let start = entries.iter().rposition(|entry| !entry.is_v2_append()).unwrap_or(0);
    let mut bytes = Vec::new();
    for resource in entries[start..].iter().flat_map(|entry| entry.resources()) {
        let part = decode(resource).map_err(|error| (resource.source_line(), error))?;
        if bytes.len() + part.len() > limits::DECODED_BYTES {
            return Err((resource.source_line(), InputLimit::DecodedBytes.into()));
        }
        if bytes.is_empty() {
            // Most files have one part, which need not be copied.
            bytes = part;
        } else {
            bytes.extend(part);
        }
    }
    Ok(bytes)
}

/// Returns a file's contents, without what it appends, if they decode to UTF-8.
pub fn decode_file_text(file: IgnitionFile<'_>) -> Option<String> {
    String::from_utf8(decode(file.contents()).ok()?).ok()
}

/// Returns `bytes` as text, or `None` if they are binary data: not UTF-8, or with a NUL byte.
pub fn as_text(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))
}

/// Returns the text in a base64 field of an object, such as a certificate in the ControllerConfig.
pub fn decode_base64_text(encoded: &str) -> Option<String> {
    use base64::Engine;
    let unwrapped: String = encoded.split_whitespace().collect();
    let bytes = data_url::BASE64.decode(unwrapped).ok()?;
    String::from_utf8(bytes).ok()
}
