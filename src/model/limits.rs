//! This file sets the limits on the size of input. Real clusters stay far below them. They exist so that a
//! decompression or alias bomb is refused before memory runs out.

const MIB: usize = 1 << 20;

pub const MANIFEST_BYTES: usize = 512 * MIB;
pub const DECODED_BYTES: usize = 256 * MIB;
pub const NESTING: usize = 128;
pub const ALIAS_NODES: usize = 1_000_000;
pub const ALIAS_BYTES: usize = 256 * MIB;
pub const ARCHIVE_DEPTH: usize = 6;
pub const TEMPLATE_BYTES: usize = 64 * MIB;
pub const TEMPLATE_FILES: usize = 10_000;
pub const TEMPLATE_STEPS: usize = 1_000_000;
pub const IMAGE_FOLDER_BYTES: usize = 128 * MIB;
pub const IMAGE_FOLDER_FILES: usize = 10_000;
pub const IMAGE_MANIFEST_BYTES: usize = 4 * MIB;
pub const IMAGE_LAYER_BYTES: u64 = 8 << 30;

/// The limit that an input exceeded. Each variant belongs to the constant of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InputLimit {
    #[error("over the limit of {} MiB for a manifest file", MANIFEST_BYTES / MIB)]
    ManifestBytes,
    #[error("over the limit of {} MiB for one decoded file", DECODED_BYTES / MIB)]
    DecodedBytes,
    #[error("over the limit of {NESTING} levels of nesting")]
    Nesting,
    #[error("over the limit of {ALIAS_NODES} nodes made by YAML aliases")]
    AliasNodes,
    #[error("over the limit of {} MiB made by YAML aliases", ALIAS_BYTES / MIB)]
    AliasBytes,
    #[error("over the limit of {ARCHIVE_DEPTH} archives inside each other")]
    ArchiveDepth,
    #[error("over the limit of {} MiB for the templates or their output", TEMPLATE_BYTES / MIB)]
    TemplateBytes,
    #[error("over the limit of {TEMPLATE_FILES} template files")]
    TemplateFiles,
    #[error("over the limit of {TEMPLATE_STEPS} steps in one template")]
    TemplateSteps,
    #[error("over the limit of {} MiB for one folder of an image", IMAGE_FOLDER_BYTES / MIB)]
    ImageFolderBytes,
    #[error("over the limit of {IMAGE_FOLDER_FILES} files in one folder of an image")]
    ImageFolderFiles,
    #[error("over the limit of {} MiB for an image's manifest", IMAGE_MANIFEST_BYTES / MIB)]
    ImageManifestBytes,
    #[error("over the limit of {} GiB for one layer of an image", IMAGE_LAYER_BYTES >> 30)]
    ImageLayerBytes,
}

/// Appends all of `reader` to `buffer`. Returns `Ok(false)` if that would take the buffer past `limit` bytes.
///
/// `Read::take` would cut the data silently, and `read_to_end` would double a buffer that is already at the limit.
pub fn read_within_limit(reader: &mut dyn std::io::Read, buffer: &mut Vec<u8>, limit: usize) -> std::io::Result<bool> {
    use std::io::Read;
    loop {
        if buffer.len() > limit {
            return Ok(false);
        }
        if buffer.len() == buffer.capacity() {
            // The buffer doubles, but only up to one byte past the limit, which is enough to see that it was passed.
            let growth = buffer.len().max(4096).min(limit + 1 - buffer.len());
            buffer.try_reserve_exact(growth)?;
        }
        let room = buffer.capacity() - buffer.len();
        let bytes_read = (&mut *reader).take(room as u64).read_to_end(buffer)?;
        if bytes_read < room {
            return Ok(buffer.len() <= limit);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_up_to_the_limit_and_no_further() {
        for (length, fits) in [(0, true), (9_999, true), (10_000, true), (10_001, false), (90_000, false)] {
            let mut buffer = Vec::new();
            assert_eq!(read_within_limit(&mut vec![7; length].as_slice(), &mut buffer, 10_000).unwrap(), fits);
            assert_eq!(buffer.len(), length.min(10_001));
        }
    }
}
