//! One stream of bytes: compressed data, an archive, a log or a file to parse.

use std::io::{self, Read};
use std::sync::Arc;

use super::{BATCH_BYTES, Excludes, Walker};
use crate::input::archive::{self, Container, Entry, EntryKind, Failure};
use crate::input::file::{File, Unparsed};
use crate::input::place::Place;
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
            Container::Unsupported(format) => Err(io::Error::other(format!(
                "{format} archives are not supported; unpack it, or use tar, gzip, xz, zstd or zip"
            ))),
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
            let entry = place.child("!/", header.relative_path());
            last = Some(entry.shown.clone());
            let is_dealt_with = if self.links.is_second_pass() {
                self.read_as_links(place, header, content)?
            } else {
                !self.admit(place, header, &entry)
            };
            if is_dealt_with {
                return Ok(());
            }
            let mut content = Watched { content, has_failed: false };
            match self.stream(&entry, header.size, &mut content, nesting) {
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

    /// Takes note of an entry of `archive`, and gives whether its content is to be read.
    fn admit(&mut self, archive: &Place, header: &Entry, entry: &Place) -> bool {
        let is_excluded =
            |excludes: &Excludes| !entry.is_in_dump() && excludes.matches_in_archive(header.relative_path());
        match header.kind {
            EntryKind::Directory => {}
            _ if self.options.excludes.is_some_and(is_excluded) => self.harvest.excluded += 1,
            EntryKind::File => {
                self.count(entry, header.size);
                return entry.interest != Interest::None;
            }
            EntryKind::Symlink(_) | EntryKind::HardLink(_) => self.links.note(archive, header, entry),
            EntryKind::Other if entry.link_matters() => {
                self.report(entry, &io::Error::other("is stored as a sparse or special file; unpack the archive"))
            }
            EntryKind::Other => {}
        }
        false
    }

    fn leaf(
        &mut self,
        place: &Place,
        size: Option<u64>,
        mut bytes: Vec<u8>,
        reader: &mut dyn Read,
        nesting: Nesting,
    ) -> io::Result<()> {
        if is_packed_somehow(place) && !text::is_text(&bytes) && !text::may_be_undecodable_manifest(&bytes) {
            return Err(io::Error::other("is packed or encrypted in a way that mclens does not know; unpack it"));
        }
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

/// Whether a name such as `a.yaml.br` or `a.tar.gpg` says that there is more in a file than its bytes show.
fn is_packed_somehow(place: &Place) -> bool {
    let name = place.file_name();
    let before = name.rsplit_once('.').map_or("", |(before, _)| before);
    // An editor's swap file is hidden, and a signature holds no content.
    let is_companion = name.starts_with('.') || matches!(paths::extension(name), "sig" | "swp");
    !is_companion && (select::has_manifest_extension(before) || [before, name].map(paths::extension).contains(&"tar"))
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
