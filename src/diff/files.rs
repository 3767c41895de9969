//! This file compares files, directories and links.

use std::collections::HashMap;

use super::change::{ChangeDetail, ChangeOp, DetailList, DetailSubject};
use super::content::{self, ContentDelta};
use super::side::DiffSide;
use super::{EntryPair, SpecDiffer, fields, pair_by_key};
use crate::content::redaction::{self, RedactionKind};
use crate::content::resource::{self, ResourceDecodeError};
use crate::content::secrets::{ContentMask, FileOnNode, MASK, mark_as_input};
use crate::input::problem::InputProblem;
use crate::model::ignition::{DIRECTORIES, IgnitionFile, LINKS};
use crate::model::object::InputOrigin;
use crate::model::target::ConfigTarget;
use crate::model::tree::JsonTree;
use crate::model::words::{pluralize, truncate_with_ellipsis};

/// The bytes of a file, or the reason why the config does not give them.
type DecodedContents = Result<Vec<u8>, ResourceDecodeError>;

/// The contents of one path on both sides.
struct ContentsPair {
    old: DecodedContents,
    new: DecodedContents,
}

impl ContentsPair {
    /// Returns the old and the new version of the file that `pair` describes, if both could be decoded.
    fn files<'a>(&'a self, pair: &EntryPair<'a>) -> Option<[FileOnNode<'a>; 2]> {
        Some([
            FileOnNode { path: pair.key, mode: last_mode(&pair.old), bytes: self.old.as_deref().ok()? },
            FileOnNode { path: pair.key, mode: last_mode(&pair.new), bytes: self.new.as_deref().ok()? },
        ])
    }
}

/// Returns the mode that the last of a file's entries to have one gives it.
fn last_mode(entries: &[&JsonTree]) -> Option<i64> {
    entries.iter().rev().find_map(|entry| IgnitionFile(entry).mode())
}

/// What one path is on both sides: `directory` or `link`, or `None` for a file and where the path is absent.
#[derive(Clone, Copy)]
struct PathKindPair {
    old: Option<&'static str>,
    new: Option<&'static str>,
}

impl SpecDiffer<'_> {
    /// Compares the entries of `lists` by path, across the lists, since a path may turn from a file into a link.
    pub(super) fn compare_path_entries(&mut self, lists: &[&str]) {
        let old = lists.iter().flat_map(|list| self.list_entries(list).0);
        let new = lists.iter().flat_map(|list| self.list_entries(list).1);
        let old_kinds = non_file_kinds(self.old);
        let new_kinds = non_file_kinds(self.new);
        for pair in pair_by_key(old, new, "path") {
            let old_kind = kind_of_last(&pair.old, &old_kinds);
            let new_kind = kind_of_last(&pair.new, &new_kinds);
            self.compare_path_entry(&pair, PathKindPair { old: old_kind, new: new_kind });
        }
    }

    /// Decodes the file that `entries` make up, and records a problem if its contents are broken.
    fn decode_contents(&mut self, side: &DiffSide, entries: &[&JsonTree], path: &str) -> DecodedContents {
        resource::assemble_file(entries.iter().map(|entry| IgnitionFile(entry))).map_err(|(line, error)| {
            let is_redacted = entries.iter().any(|entry| side.redaction_in(entry).is_some());
            if !is_redacted && error != ResourceDecodeError::Remote {
                self.comparison.problems.push(InputProblem::from_payload_error(
                    InputOrigin { file: side.file.clone(), line },
                    path,
                    &error,
                ));
            }
            error
        })
    }

    fn compare_path_entry(&mut self, pair: &EntryPair<'_>, kinds: PathKindPair) {
        let path = pair.key;
        let target = ConfigTarget::Path(path.to_owned());
        let redaction = self.find_redaction(pair);
        if pair.old == pair.new && kinds.old == kinds.new && redaction.is_none() {
            // The entries are equal, but broken contents must still be reported. A render that hashes to its name has
            // passed validation, which checks everything except compressed data.
            if !self.new.is_verified()
                || pair.new.iter().any(|entry| IgnitionFile(entry).contents().compression().is_some())
            {
                _ = self.decode_contents(self.new, &pair.new, path);
            }
            return;
        }
        let old_attributes = path_attributes(&pair.old, kinds.old);
        let new_attributes = path_attributes(&pair.new, kinds.new);
        let mut delta = fields::compare_attributes(&old_attributes, &new_attributes, self.options.secrets);
        let contents = ContentsPair {
            old: self.decode_contents(self.old, &pair.old, path),
            new: self.decode_contents(self.new, &pair.new, path),
        };
        self.mask_stated_digests(&mut delta, pair, &contents);
        let ContentDelta { proxy, rest } = match (redaction, contents.files(pair)) {
            (Some(redaction), _) => self.compare_redacted_file(pair, &contents, redaction).into(),
            (None, Some([old, new])) => content::compare(old, new, self.options),
            (None, _) => self.compare_undecoded_contents(pair, &contents).into(),
        };
        delta.append(rest);
        if pair.op() != ChangeOp::Changed
            && delta.details.iter().any(|detail| detail.subject == DetailSubject::Certificate)
        {
            // An absent file was compared as an empty one, so the note that it was empty would be wrong.
            delta.details.retain(ChangeDetail::is_difference);
        }
        if delta.is_empty() && proxy.is_empty() && redaction.is_none() && pair.op() == ChangeOp::Changed {
            delta = DetailList::bytes_only(&why_bytes_differ(pair));
        }
        let is_only_proxy = !proxy.is_empty() && delta.is_empty() && pair.op() == ChangeOp::Changed;
        self.add_change(target.clone(), ChangeOp::Changed, proxy);
        if !is_only_proxy {
            self.add_change(target, pair.op(), delta);
        }
    }

    /// Masks each `verification.hash` among a file's `attributes`, unless all of the file may be shown.
    fn mask_stated_digests(&self, attributes: &mut DetailList, pair: &EntryPair<'_>, contents: &ContentsPair) {
        let shows_digest = |entries: &[&JsonTree], bytes: &DecodedContents| {
            let file =
                FileOnNode { path: pair.key, mode: last_mode(entries), bytes: bytes.as_deref().unwrap_or_default() };
            ContentMask::shows_digest(self.options.secrets, file)
        };
        for detail in attributes.details.iter_mut().filter(|detail| detail.key.ends_with("verification.hash")) {
            if shows_digest(&pair.old, &contents.old) && shows_digest(&pair.new, &contents.new) {
                continue;
            }
            for digest in detail.old.iter_mut().chain(&mut detail.new) {
                MASK.clone_into(digest);
            }
        }
    }

    /// Returns how an entry of `pair` was redacted, if one was.
    pub(super) fn find_redaction(&self, pair: &EntryPair<'_>) -> Option<RedactionKind> {
        let find_in =
            |side: &DiffSide, entries: &[&JsonTree]| entries.iter().find_map(|entry| side.redaction_in(entry));
        find_in(self.old, &pair.old).or_else(|| find_in(self.new, &pair.new))
    }

    fn compare_redacted_file(
        &mut self,
        pair: &EntryPair<'_>,
        contents: &ContentsPair,
        redaction: RedactionKind,
    ) -> DetailList {
        let last =
            |entries: &[&JsonTree]| entries.last().map(|entry| entry.get("contents").clone()).unwrap_or_default();
        let target = ConfigTarget::Path(pair.key.to_owned());
        self.compare_redacted_contents(
            target,
            pair.op(),
            [&last(&pair.old), &last(&pair.new)],
            contents.files(pair),
            redaction,
        )
    }

    /// Returns what is certain about two contents of which at least one is redacted, and marks `target` as not
    /// compared. `old` and `new` are the `contents` fields, and `files` both versions if they can be decoded.
    pub(super) fn compare_redacted_contents(
        &mut self,
        target: ConfigTarget,
        op: ChangeOp,
        [old, new]: [&JsonTree; 2],
        files: Option<[FileOnNode<'_>; 2]>,
        redaction: RedactionKind,
    ) -> DetailList {
        if op != ChangeOp::Changed {
            return DetailList::bytes_only("its content is redacted");
        }
        self.mark_uncompared(target, redaction);
        let length = |tree: &JsonTree| tree.get("length").as_int().filter(|_| redaction::is_sanitised(tree));
        match (length(old), length(new), files) {
            // Unequal lengths prove a difference; equal ones prove nothing.
            (Some(old), Some(new), _) if old != new => {
                DetailList::from_semantic_details(vec![ChangeDetail::from_values(
                    DetailSubject::Attribute,
                    "length",
                    Some(old.to_string()),
                    Some(new.to_string()),
                )])
            }
            (None, None, Some(files)) => {
                let mask = ContentMask::for_file(self.options.secrets, &files);
                match files.map(|file| resource::as_text(file.bytes)) {
                    [Some(old), Some(new)] if !mask.hides_whole_file() => {
                        content::differences_outside_masks(old, new, mask)
                    }
                    _ => DetailList::default(),
                }
            }
            _ => DetailList::default(),
        }
    }

    /// Compares contents that are remote or broken, of which only the sources are known.
    fn compare_undecoded_contents(&self, pair: &EntryPair<'_>, contents: &ContentsPair) -> DetailList {
        if sources_and_compressions(&pair.old).eq(sources_and_compressions(&pair.new)) {
            return DetailList::default();
        }
        let old = self.describe_source(&pair.old, &contents.old);
        let new = self.describe_source(&pair.new, &contents.new);
        DetailList::from_semantic_details(vec![ChangeDetail::from_values(DetailSubject::Content, "source", old, new)])
    }

    /// Says where a file's contents come from. Returns `None` if this side has no such file.
    fn describe_source(&self, entries: &[&JsonTree], contents: &DecodedContents) -> Option<String> {
        if entries.is_empty() {
            return None;
        }
        Some(match contents {
            Ok(bytes) => format!("{} in the config", pluralize(bytes.len(), "byte")),
            Err(ResourceDecodeError::Remote) => {
                let sources = sources_and_compressions(entries).filter_map(|(source, _)| source);
                let remote: Vec<&str> = sources.filter(|source| resource::is_remote(source)).collect();
                self.options.secrets.mask_line(&remote.join(" "))
            }
            Err(error) => format!("cannot be decoded: {error}"),
        })
    }
}

/// Returns the source URL and the compression of each part of a file.
fn sources_and_compressions<'a>(
    entries: &'a [&'a JsonTree],
) -> impl Iterator<Item = (Option<&'a str>, Option<&'a str>)> {
    entries.iter().flat_map(|entry| IgnitionFile(entry).resources()).map(|part| (part.source(), part.compression()))
}

/// Returns `directory` or `link` for each entry that is not a file, by the entry's address in memory.
fn non_file_kinds(side: &DiffSide) -> HashMap<*const JsonTree, &'static str> {
    let mut by_address = HashMap::new();
    for (list, kind) in [(DIRECTORIES, "directory"), (LINKS, "link")] {
        for entry in side.spec.get("config").at(list).items() {
            by_address.insert(std::ptr::from_ref(entry), kind);
        }
    }
    by_address
}

fn kind_of_last(entries: &[&JsonTree], by_address: &HashMap<*const JsonTree, &'static str>) -> Option<&'static str> {
    by_address.get(&std::ptr::from_ref(*entries.last()?)).copied()
}

fn remove_payload(resource: &mut JsonTree) {
    resource.remove("source");
    resource.remove("compression");
}

/// Returns everything that the last of `entries` says beside its path and its payload, such as mode and owner.
fn path_attributes(entries: &[&JsonTree], kind: Option<&str>) -> JsonTree {
    let Some(mut tree) = entries.last().map(|entry| (*entry).clone()) else { return JsonTree::default() };
    tree.remove("path");
    if redaction::is_sanitised(tree.get("contents")) {
        tree.remove("contents");
    }
    if let Some(contents) = tree.find_mut("contents") {
        remove_payload(contents);
    }
    for part in tree.items_at_mut("append") {
        remove_payload(part);
    }
    if tree.get("filesystem").text() == "root" {
        tree.remove("filesystem");
    }
    if let Some(mode) = tree.get("mode").as_int() {
        tree.set("mode", format!("0{mode:03o}"));
    }
    if let Some(kind) = kind {
        tree.set("type", kind);
    }
    tree
}

/// Describes how the last of `entries` is encoded, such as `"data:;base64," with gzip`.
fn describe_encoding(entries: &[&JsonTree]) -> String {
    let contents = entries.last().map(|entry| IgnitionFile(entry).contents());
    let header = contents.and_then(|contents| contents.source()?.split_inclusive(',').next()).unwrap_or("no source");
    let gzip = if contents.and_then(|contents| contents.compression()).is_some() { " with gzip" } else { "" };
    format!("\"{}\"{gzip}", mark_as_input(truncate_with_ellipsis(header, 60)))
}

/// Explains why the entries for a path differ although they give the same file.
fn why_bytes_differ(pair: &EntryPair<'_>) -> String {
    match (describe_encoding(&pair.old), describe_encoding(&pair.new)) {
        _ if pair.old.last() == pair.new.last() => {
            "an earlier entry for this path differs, but the last one overrides it".to_owned()
        }
        (old, new) if old != new => format!("the same content, encoded as {new} in place of {old}"),
        _ => "the same content; its encoding, or a field without effect, differs".to_owned(),
    }
}
