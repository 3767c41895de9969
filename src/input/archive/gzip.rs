//! Decompresses a gzip stream of any number of members. The reader in `flate2` takes zeros after the last for damage.

use std::io::{self, BufRead, Read};

use flate2::bufread::GzDecoder;

/// A reader of all members in turn. It holds the current member's decoder, or `None` at the end.
pub struct GzipMembers<R>(Option<GzDecoder<R>>);

impl<R: BufRead> GzipMembers<R> {
    pub fn new(source: R) -> Self {
        Self(Some(GzDecoder::new(source)))
    }
}

impl<R: BufRead> Read for GzipMembers<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let count = member.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let has_more = super::skip_padding(member.get_mut())?;
            self.0 = match self.0.take() {
                Some(finished) if has_more => Some(GzDecoder::new(finished.into_inner())),
                _ => None,
            };
        }
        Ok(0)
    }
}
