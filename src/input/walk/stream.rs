//! Reads one stream of bytes. Its first bytes say whether it is compressed data, an archive, a log or a file to parse.

use std::io::{self, Read};
use std::sync::Arc;

use super::{BATCH_BYTES, ExcludePatterns, InputWalker};
use crate::input::archive::{self, ArchiveEntry, ArchiveEntryKind, ContainerFormat, DeferredErrorReader};
use crate::input::file::{InputFile, UnparsedFile};
use crate::input::place::FilePlace;
use crate::input::problem::{self, InputProblem, ProblemKind};
use crate::input::reports::{FileReports, readers};
use crate::input::select::{self, FileInterest};
use crate::input::{relevance, text};
use crate::logs::zeros;
use crate::model::limits::{self, InputLimit};
use crate::model::paths;

/// This much of a file is enough to tell what it is, and is the whole of most manifests.
const HEAD_BYTES: usize = 64 << 10;

/// This much is read of a file that is unlikely to matter, to see whether it declares one of the operator's objects.
const UNLIKELY_HEAD_BYTES: usize = 512;

/// Whether the content of an archive's entry still has to be read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum EntryAction {
    Read,
    Skip,
}

/// How deep in archives and compression a stream lies.
#[derive(Clone, Copy, Default)]
struct StreamNesting {
    archives: usize,
    /// Whether the stream comes straight out of a decompressor, so that nothing has stated its size.
    is_inflated: bool,
}

impl InputWalker<'_> {
    /// Reads a whole stream, and records a failure as a problem of the input. `size` is its length, if that is known.
    pub(super) fn read_or_report(&mut self, place: &FilePlace, size: Option<u64>, reader: &mut dyn Read) {
        if let Err(error) = self.read_stream(place, size, reader, StreamNesting::default()) {
            self.report_error(place, &error);
        }
    }

    fn read_stream(
        &mut self,
        place: &FilePlace,
        size: Option<u64>,
        reader: &mut dyn Read,
        nesting: StreamNesting,
    ) -> io::Result<()> {
        let head_bytes = if place.interest == FileInterest::Unlikely { UNLIKELY_HEAD_BYTES } else { HEAD_BYTES };
        // Room for the whole of a likely manifest spares a copy.
        let is_likely_manifest = place.is_named_by_user() || place.interest == FileInterest::Expected;
        let most_capacity = if is_likely_manifest { BATCH_BYTES } else { head_bytes };
        let mut head = Vec::with_capacity(size.map_or(head_bytes, |size| size.min(most_capacity as u64) as usize + 1));
        let head_error = reader.take(head_bytes as u64).read_to_end(&mut head).err();
        let container = if place.interest == FileInterest::Unlikely { None } else { archive::sniff(&head) };
        let Some(container) = container else {
            return match head_error {
                Some(error) => Err(error),
                None => self.read_plain_file(place, size, head, reader, nesting),
            };
        };
        // A stream that fails within its head may still be an archive whose first files are whole.
        let whole = &mut head.as_slice().chain(DeferredErrorReader(head_error)).chain(reader);
        // Compression around an archive is part of that archive, but compression around compression is a level of its own.
        let is_new_level = nesting.is_inflated || matches!(container, ContainerFormat::Archive(_));
        let archives = nesting.archives + usize::from(is_new_level);
        match container {
            _ if archives > limits::ARCHIVE_DEPTH => Err(problem::limit_error(InputLimit::ArchiveDepth)),
            ContainerFormat::Unsupported(format) => Err(io::Error::other(format!(
                "{format} archives are not supported; unpack it, or use tar, gzip, xz, zstd or zip"
            ))),
            ContainerFormat::Compressed(codec) => {
                let content = &mut archive::decompress(codec, whole);
                self.read_stream(&place.decompressed(), None, content, StreamNesting { archives, is_inflated: true })
            }
            ContainerFormat::Archive(kind) => {
                self.read_archive(place, kind, whole, StreamNesting { archives, is_inflated: false })
            }
        }
    }

    fn read_archive(
        &mut self,
        place: &FilePlace,
        kind: archive::ArchiveFormat,
        reader: &mut dyn Read,
        nesting: StreamNesting,
    ) -> io::Result<()> {
        let mut last_entry: Option<Arc<str>> = None;
        let outcome = archive::visit_entries(kind, reader, &mut |header, content| {
            let entry = place.child("!/", header.relative_path());
            last_entry = Some(entry.display_path.clone());
            let action = if self.links.is_second_pass() {
                self.read_as_links(place, header, content)?
            } else {
                self.note_entry(place, header, &entry)
            };
            if action == EntryAction::Skip {
                return Ok(());
            }
            let mut content = FailureTrackingReader { content, has_failed: false };
            match self.read_stream(&entry, header.size, &mut content, nesting) {
                // The entry is at fault and the archive is sound. Past a limit, reading on would only feed a bomb.
                Err(error) if !content.has_failed && !problem::is_limit_error(&error) => {
                    self.report_error(&entry, &error);
                    Ok(())
                }
                outcome => outcome,
            }
        });
        match (outcome, last_entry) {
            (Err(error), Some(entry)) if problem::is_limit_error(&error) => {
                self.loaded.problems.push(InputProblem::from_io_error(&entry, &error))
            }
            (Err(error), _) if error.kind() == io::ErrorKind::Unsupported => self.report_error(place, &error),
            (Err(error), last_entry) => {
                let near = last_entry
                    .map(|entry| format!(" at {}", entry.rsplit("!/").next().unwrap_or_default()))
                    .unwrap_or_default();
                let cause = format!(
                    "the archive is truncated or damaged{near} ({error}); only the files before that were read"
                );
                self.loaded.problems.push(InputProblem::new(&place.display_path, ProblemKind::Unreadable, cause));
            }
            (Ok(()), _) => {}
        }
        Ok(())
    }

    /// Notes an entry of `archive` in the first pass, and says whether its content is to be read.
    fn note_entry(&mut self, archive: &FilePlace, header: &ArchiveEntry, entry: &FilePlace) -> EntryAction {
        if header.kind == ArchiveEntryKind::Directory {
            return EntryAction::Skip;
        }
        let is_excluded =
            |excludes: &ExcludePatterns| !entry.is_in_dump() && excludes.matches_in_archive(header.relative_path());
        if self.options.excludes.is_some_and(is_excluded) {
            self.loaded.excluded_count += 1;
            return EntryAction::Skip;
        }
        match header.kind {
            ArchiveEntryKind::File => {
                self.count_file(entry, header.size);
                if entry.interest != FileInterest::Skip {
                    return EntryAction::Read;
                }
            }
            ArchiveEntryKind::Symlink(_) | ArchiveEntryKind::HardLink(_) => {
                self.links.note_link(archive, header, entry)
            }
            ArchiveEntryKind::Other if entry.must_report_if_broken_link() => {
                self.report_error(entry, &io::Error::other("is stored as a sparse or special file; unpack the archive"))
            }
            ArchiveEntryKind::Other | ArchiveEntryKind::Directory => {}
        }
        EntryAction::Skip
    }

    /// Reads a file that is neither compressed nor an archive. `head` is what has been taken from `reader` already.
    fn read_plain_file(
        &mut self,
        place: &FilePlace,
        size: Option<u64>,
        head: Vec<u8>,
        reader: &mut dyn Read,
        nesting: StreamNesting,
    ) -> io::Result<()> {
        if readers::is_journal_export(&head) {
            let mut text = readers::journal_export_as_text(head.as_slice().chain(reader));
            return self.scan_as_log(place, &[], &mut text, nesting);
        }
        if has_packed_name(place) && !text::is_text(&head) && !text::may_be_undecodable_manifest(&head) {
            return Err(io::Error::other("is packed or encrypted in a way that mclens does not know; unpack it"));
        }
        if place.interest == FileInterest::Unlikely && !self.is_worth_reading_on(place, &head) {
            return Ok(());
        }
        if should_parse(place, &head) && !is_log_with_zeros(place, &head) {
            self.queue_for_parsing(place, size, head, reader)
        } else {
            self.scan_as_log(place, &head, reader, nesting)
        }
    }

    /// Whether the `head` of a file that is unlikely to matter shows that it does. Outside a dump's objects it may be a
    /// manifest of any relevant kind, since a repository may have a folder such as `monitoring` too.
    fn is_worth_reading_on(&self, place: &FilePlace, head: &[u8]) -> bool {
        let may_be_manifest = self.options.keep_manifests && !place.is_in_dump();
        let text = String::from_utf8_lossy(head);
        let shows_manifest =
            may_be_manifest && text.contains("apiVersion") && relevance::may_declare_relevant_object(&text);
        shows_manifest || select::declares_operator_object(head)
    }

    /// Streams through a file for the operator's messages, without keeping its text.
    fn scan_as_log(
        &mut self,
        place: &FilePlace,
        head: &[u8],
        reader: &mut dyn Read,
        nesting: StreamNesting,
    ) -> io::Result<()> {
        let has_zeros = is_log_with_zeros(place, head);
        let mut is_text = has_zeros || text::is_text(head);
        // Nothing else bounds what a decompressor gives.
        let most_bytes = if nesting.is_inflated { limits::MANIFEST_BYTES as u64 } else { u64::MAX };
        let mut rest = reader.take(most_bytes);
        if is_text {
            let reports = FileReports::from_stream(place, &mut head.chain(&mut rest))?;
            // Only what was found in a file with zeros shows that it is a log.
            is_text = !has_zeros || !reports.is_empty();
            self.loaded.files.push(InputFile::from_log(place.clone(), reports));
        } else if place.is_named_by_user() && nesting.is_inflated {
            // Reading on tells a compression bomb from a file that is merely binary.
            io::copy(&mut rest, &mut io::sink())?;
        }
        if rest.limit() == 0 {
            return Err(problem::limit_error(InputLimit::ManifestBytes));
        }
        let must_be_text = place.is_named_by_user() || select::is_operator_log(&place.logical_path);
        if must_be_text && !is_text {
            return Err(io::Error::other(text::UNDECODABLE_MESSAGE));
        }
        Ok(())
    }

    /// Reads the rest of a file into `bytes`, and adds it to the batch that is parsed next.
    fn queue_for_parsing(
        &mut self,
        place: &FilePlace,
        size: Option<u64>,
        mut bytes: Vec<u8>,
        reader: &mut dyn Read,
    ) -> io::Result<()> {
        if size.is_some_and(|size| size > limits::MANIFEST_BYTES as u64) {
            return Err(problem::limit_error(InputLimit::ManifestBytes));
        }
        bytes.try_reserve_exact((size.unwrap_or(0) as usize + 1).saturating_sub(bytes.len()))?;
        if !limits::read_within_limit(reader, &mut bytes, limits::MANIFEST_BYTES)? {
            return Err(problem::limit_error(InputLimit::ManifestBytes));
        }
        self.unparsed_bytes += bytes.len();
        self.unparsed_files.push(UnparsedFile { place: place.clone(), bytes });
        if self.unparsed_bytes > BATCH_BYTES {
            self.parse_batch();
        }
        Ok(())
    }
}

/// Whether a file that begins with `head` is parsed as YAML or JSON. If not, it is scanned as a log.
fn should_parse(place: &FilePlace, head: &[u8]) -> bool {
    match place.interest {
        FileInterest::Unlikely | FileInterest::Expected => true,
        FileInterest::Log | FileInterest::Skip => false,
        FileInterest::Named | FileInterest::Manifest | FileInterest::Possible => {
            let is_small = head.len() < HEAD_BYTES;
            if is_small || place.has_manifest_extension() || text::starts_like_object(head) {
                return true;
            }
            paths::extension(&place.logical_path) != "log" && text::looks_structured(head)
        }
    }
}

/// Whether a file that begins with `head` is a log in which a crash has left zeros. A manifest with zeros has lost a part
/// of its objects, and so stays an error.
fn is_log_with_zeros(place: &FilePlace, head: &[u8]) -> bool {
    if text::is_text(head) || !zeros::is_text_between_zeros(head) {
        return false;
    }
    let is_named_like_log = place.interest == FileInterest::Log || paths::extension(&place.logical_path) == "log";
    if is_named_like_log {
        return true;
    }
    let may_be_manifest = place.is_named_like_file() || text::may_be_undecodable_manifest(head);
    // A disk image begins with zeros too, and is large.
    let has_any_text = head.iter().any(|byte| *byte != 0);
    !may_be_manifest && (has_any_text || place.is_named_by_user())
}

/// Whether a name such as `a.yaml.br` or `a.tar.gpg` says that the file is a manifest or an archive in some packing.
fn has_packed_name(place: &FilePlace) -> bool {
    let name = place.file_name();
    // An editor's swap file is hidden, and a signature holds no content.
    if name.starts_with('.') || matches!(paths::extension(name), "sig" | "swp") {
        return false;
    }
    let stem = name.rsplit_once('.').map_or("", |(stem, _)| stem);
    select::has_manifest_extension(stem) || paths::extension(stem) == "tar" || paths::extension(name) == "tar"
}

/// Reads an entry's content and remembers whether a read failed. That tells a damaged archive from a bad entry.
struct FailureTrackingReader<'a> {
    content: &'a mut dyn Read,
    has_failed: bool,
}

impl Read for FailureTrackingReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.content.read(buffer).inspect_err(|_| self.has_failed = true)
    }
}
