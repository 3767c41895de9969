//! One stream of bytes: compressed data, an archive, a log or a file to parse.

use std::io::{self, Read};
use std::sync::Arc;

use super::{BATCH_BYTES, Walker};
use crate::input::archive::{self, Container};
use crate::input::file::Unparsed;
use crate::input::file::{File, Place};
use crate::input::problem::{self, Problem, ProblemKind};
use crate::input::reports::Reports;
use crate::input::select::{self, Interest};
use crate::input::text;
use crate::model::limits::{self, Limit};
use crate::model::paths;

/// Enough to tell what a file is, and the whole of most manifests.
const HEAD_BYTES: usize = 64 << 10;

/// How a stream was reached.
#[derive(Clone, Copy, Default)]
struct Nesting {
    archives: usize,
    /// Straight out of a decompressor, so that nothing has stated its size.
    is_inflated: bool,
}

impl Walker<'_> {
    pub(super) fn read_or_report(&mut self, place: &Place, size: Option<u64>, reader: &mut dyn Read) {
        if let Err(error) = self.stream(place, size, reader, Nesting::default()) {
            self.report(place, &error);
        }
    }

    fn stream(&mut self, place: &Place, size: Option<u64>, reader: &mut dyn Read, nesting: Nesting) -> io::Result<()> {
        let wanted = if place.interest == Interest::Unlikely { 512 } else { HEAD_BYTES };
        // Room for the whole of a likely manifest spares a copy.
        let room = if place.is_named() || place.interest == Interest::Expected { BATCH_BYTES } else { wanted };
        let mut head = Vec::with_capacity(size.map_or(wanted, |size| size.min(room as u64) as usize + 1));
        let outcome = reader.take(wanted as u64).read_to_end(&mut head);
        let container = archive::sniff(&head).filter(|_| place.interest != Interest::Unlikely);
        // A stream that fails within its head may still be an archive whose first files are whole.
        let (mut failure, mut reader) = (Failure(outcome.err()), reader);
        let Some(container) = container else {
            return failure.0.map_or_else(|| self.leaf(place, size, head, reader, nesting), Err);
        };
        let whole = &mut head.as_slice().chain(&mut failure).chain(&mut reader);
        // Compression around an archive is part of that archive.
        let archives =
            nesting.archives + usize::from(nesting.is_inflated || matches!(container, Container::Archive(_)));
        match container {
            _ if archives > limits::ARCHIVE_DEPTH => Err(problem::over(Limit::ArchiveDepth)),
            Container::Unsupported(format) if place.interest == Interest::Named => Err(io::Error::other(format!(
                "{format} archives are not supported; unpack it, or use tar, gzip, xz, zstd or zip"
            ))),
            Container::Unsupported(_) => Ok(()),
            Container::Compressed(codec) => {
                let content = &mut archive::decompress(codec, whole);
                self.stream(&place.decompressed(), None, content, Nesting { archives, is_inflated: true })
            }
            Container::Archive(kind) => self.archive(place, kind, whole, Nesting { archives, is_inflated: false }),
        }
    }

    fn archive(
        &mut self,
        place: &Place,
        kind: archive::Archive,
        reader: &mut dyn Read,
        nesting: Nesting,
    ) -> io::Result<()> {
        let mut last: Option<Arc<str>> = None;
        let outcome = archive::each_entry(kind, reader, &mut |header, content| {
            if header.kind != archive::EntryKind::File {
                return Ok(());
            }
            let size = header.size;
            let entry = place.child("!/", header.path.trim_start_matches("./").trim_start_matches('/'));
            self.count(&entry, size);
            last = Some(entry.shown.clone());
            if entry.interest == Interest::None {
                return Ok(());
            }
            let mut content = Watched { content, has_failed: false };
            match self.stream(&entry, size, &mut content, nesting) {
                // The entry is at fault and the archive is sound. Past a limit, reading on would only feed a bomb.
                Err(error) if !content.has_failed && !problem::is_limit(&error) => {
                    self.report(&entry, &error);
                    Ok(())
                }
                outcome => outcome,
            }
        });
        match (outcome, last) {
            (Err(error), Some(entry)) if problem::is_limit(&error) => {
                self.harvest.problems.push(Problem::of_io(&entry, &error))
            }
            (Err(error), _) if error.kind() == io::ErrorKind::Unsupported => self.report(place, &error),
            (Err(error), last) => {
                let near = last
                    .map(|entry| format!(" at {}", entry.rsplit("!/").next().unwrap_or_default()))
                    .unwrap_or_default();
                let cause = format!(
                    "the archive is truncated or damaged{near} ({error}); only the files before that were read"
                );
                self.harvest.problems.push(Problem::new(&place.shown, ProblemKind::Unreadable, cause));
            }
            (Ok(()), _) => {}
        }
        Ok(())
    }

    fn leaf(
        &mut self,
        place: &Place,
        size: Option<u64>,
        mut bytes: Vec<u8>,
        reader: &mut dyn Read,
        nesting: Nesting,
    ) -> io::Result<()> {
        let is_whole = bytes.len() < HEAD_BYTES;
        let is_parsed = match place.interest {
            Interest::Unlikely if !select::declares_our_object(&bytes) => return Ok(()),
            Interest::Unlikely | Interest::Expected => true,
            Interest::Log | Interest::None => false,
            _ if is_whole || select::has_manifest_extension(&place.inner) => true,
            _ => {
                paths::extension(&place.inner) != "log" && text::looks_structured(&bytes)
                    || text::starts_like_object(&bytes)
            }
        };
        if !is_parsed {
            let is_text = text::is_text(&bytes);
            // Nothing else bounds what a decompressor gives.
            let most = if nesting.is_inflated { limits::MANIFEST_BYTES as u64 } else { u64::MAX };
            let mut rest = reader.take(most);
            if is_text {
                let found = Reports::of_stream(place, &mut bytes.as_slice().chain(&mut rest))?;
                self.harvest.files.push(File::of_log(place.clone(), found));
            } else if place.interest == Interest::Named {
                io::copy(&mut rest.by_ref().take(if nesting.is_inflated { most } else { 0 }), &mut io::sink())?;
            }
            return match place.interest {
                _ if rest.limit() == 0 => Err(problem::over(Limit::ManifestBytes)),
                Interest::Named if !is_text => Err(io::Error::other(text::BINARY)),
                _ => Ok(()),
            };
        }
        if size.is_some_and(|size| size > limits::MANIFEST_BYTES as u64) {
            return Err(problem::over(Limit::ManifestBytes));
        }
        bytes.try_reserve_exact((size.unwrap_or(0) as usize + 1).saturating_sub(bytes.len()))?;
        if !limits::read_within(reader, &mut bytes, limits::MANIFEST_BYTES)? {
            return Err(problem::over(Limit::ManifestBytes));
        }
        self.waiting_bytes += bytes.len();
        self.waiting.push(Unparsed { place: place.clone(), bytes });
        if self.waiting_bytes > BATCH_BYTES {
            self.parse_waiting();
        }
        Ok(())
    }
}

/// Gives an error that was met earlier, at the place where it belongs.
struct Failure(Option<io::Error>);

impl Read for Failure {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}

/// Remembers whether the archive itself failed.
struct Watched<'a> {
    content: &'a mut dyn Read,
    has_failed: bool,
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.content.read(buffer).inspect_err(|_| self.has_failed = true)
    }
}
