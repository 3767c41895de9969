//! Files, directories and links.

use std::collections::HashMap;

use super::change::{Delta, Detail, Op, Subject};
use super::content::{self, ContentDelta};
use super::side::Side;
use super::{Differ, Pair, fields, pairs};
use crate::content::payload::{self, PayloadError};
use crate::content::redaction::{self, Redaction};
use crate::content::secrets::quoted;
use crate::input::problem::Problem;
use crate::model::ignition::{DIRECTORIES, File, LINKS};
use crate::model::object::Origin;
use crate::model::target::Target;
use crate::model::tree::Tree;
use crate::model::words::{clipped, count};

type Decoded = Result<Vec<u8>, PayloadError>;

impl Differ<'_> {
    pub(super) fn path_entries(&mut self, lists: &[&str]) {
        let old = lists.iter().flat_map(|list| self.entries(list).0);
        let new = lists.iter().flat_map(|list| self.entries(list).1);
        let kinds = [self.old, self.new].map(kinds);
        for pair in pairs(old, new, "path") {
            let kind = |side: usize, entries: &[&Tree]| kinds[side].get(&std::ptr::from_ref(*entries.last()?)).copied();
            self.path_entry(&pair, (kind(0, &pair.old), kind(1, &pair.new)));
        }
    }

    fn decode(&mut self, side: &Side, entries: &[&Tree], path: &str) -> Decoded {
        payload::assemble(entries.iter().map(|entry| File(entry))).map_err(|(line, error)| {
            let is_redacted = entries.iter().any(|entry| side.redaction_of(entry).is_some());
            if !is_redacted && error != PayloadError::Remote {
                self.found.problems.push(Problem::of_payload(Origin { file: side.file.clone(), line }, path, &error));
            }
            error
        })
    }

    fn path_entry(&mut self, pair: &Pair<'_>, kinds: (Option<&str>, Option<&str>)) {
        let (path, target) = (pair.key, Target::Path(pair.key.to_owned()));
        let redaction = self.redaction(pair);
        if pair.old == pair.new && kinds.0 == kinds.1 && redaction.is_none() {
            // Equal, but a broken payload must still be reported. What hashes to its name has passed validation.
            if !self.new.is_verified() || pair.new.iter().any(|entry| File(entry).contents().compression().is_some()) {
                _ = self.decode(self.new, &pair.new, path);
            }
            return;
        }
        let mut delta = fields::compare_attributes(
            &attributes(&pair.old, kinds.0),
            &attributes(&pair.new, kinds.1),
            self.options.secrets,
        );
        let contents = (self.decode(self.old, &pair.old, path), self.decode(self.new, &pair.new, path));
        let ContentDelta { proxy, rest } = match (redaction, &contents) {
            (Some(redaction), _) => self.redacted_content(pair, &contents, redaction).into(),
            (None, (Ok(old), Ok(new))) => content::compare(path, old, new, self.options),
            (None, _) => self.undecoded_content(pair, &contents).into(),
        };
        delta.append(rest);
        if pair.op() != Op::Changed && delta.details.iter().any(|detail| detail.subject == Subject::Certificate) {
            // A file that is absent was compared as an empty one, and is none.
            delta.details.retain(Detail::is_difference);
        }
        if delta.is_empty() && proxy.is_empty() && redaction.is_none() && pair.op() == Op::Changed {
            delta = Delta::of_bytes(&why_bytes_differ(pair));
        }
        let is_only_proxy = !proxy.is_empty() && delta.is_empty() && pair.op() == Op::Changed;
        self.add(target.clone(), Op::Changed, proxy);
        if !is_only_proxy {
            self.add(target, pair.op(), delta);
        }
    }

    pub(super) fn redaction(&self, pair: &Pair<'_>) -> Option<Redaction> {
        let of = |side: &Side, entries: &[&Tree]| entries.iter().find_map(|entry| side.redaction_of(entry));
        of(self.old, &pair.old).or_else(|| of(self.new, &pair.new))
    }

    fn redacted_content(&mut self, pair: &Pair<'_>, contents: &(Decoded, Decoded), redaction: Redaction) -> Delta {
        let last = |entries: &[&Tree]| entries.last().map(|entry| entry.get("contents").clone()).unwrap_or_default();
        let texts = contents
            .0
            .as_deref()
            .ok()
            .and_then(payload::as_text)
            .zip(contents.1.as_deref().ok().and_then(payload::as_text));
        let texts = texts.filter(|(old, new)| {
            [old, new].iter().all(|text| !self.options.secrets.hides_file(pair.key, text.as_bytes()))
        });
        self.redacted_text(
            Target::Path(pair.key.to_owned()),
            pair.op(),
            (&last(&pair.old), &last(&pair.new)),
            texts,
            redaction,
        )
    }

    /// What can be said for certain of two contents, one of them redacted.
    pub(super) fn redacted_text(
        &mut self,
        target: Target,
        op: Op,
        trees: (&Tree, &Tree),
        texts: Option<(&str, &str)>,
        redaction: Redaction,
    ) -> Delta {
        if op != Op::Changed {
            return Delta::of_bytes("its content is redacted");
        }
        self.give_up(target, redaction);
        let length = |tree: &Tree| tree.get("length").as_int().filter(|_| redaction::is_sanitised(tree));
        match (length(trees.0), length(trees.1), texts) {
            // Unequal lengths prove a difference; equal ones prove nothing.
            (Some(old), Some(new), _) if old != new => Delta::of_meaning(vec![Detail::between(
                Subject::Attribute,
                "length",
                Some(old.to_string()),
                Some(new.to_string()),
            )]),
            (None, None, Some((old, new))) => content::differences_outside_masks(old, new, self.options.secrets),
            _ => Delta::default(),
        }
    }

    /// For contents that are remote or broken, only their sources can be compared.
    fn undecoded_content(&self, pair: &Pair<'_>, contents: &(Decoded, Decoded)) -> Delta {
        let sources = |entries: &[&Tree]| -> Vec<(Option<String>, Option<String>)> {
            let resources = entries.iter().flat_map(|entry| File(entry).resources());
            resources.map(|part| (part.source().map(Into::into), part.compression().map(Into::into))).collect()
        };
        let describe = |entries: &[&Tree], decoded: &Decoded| {
            (!entries.is_empty()).then(|| match decoded {
                Ok(bytes) => format!("{} in the config", count(bytes.len(), "byte")),
                Err(PayloadError::Remote) => {
                    let remote: Vec<String> = sources(entries)
                        .into_iter()
                        .filter_map(|(source, _)| source)
                        .filter(|source| payload::is_remote(source))
                        .collect();
                    self.options.secrets.line(&remote.join(" "))
                }
                Err(error) => format!("cannot be decoded: {error}"),
            })
        };
        let detail = Detail::between(
            Subject::Content,
            "source",
            describe(&pair.old, &contents.0),
            describe(&pair.new, &contents.1),
        );
        Delta::of_meaning((sources(&pair.old) != sources(&pair.new)).then_some(detail).into_iter().collect())
    }
}

/// The entries that are no files, by their address.
fn kinds(side: &Side) -> HashMap<*const Tree, &'static str> {
    let of = |(list, kind)| {
        side.spec.get("config").at(list).items().iter().map(move |entry| (std::ptr::from_ref(entry), kind))
    };
    [(DIRECTORIES, "directory"), (LINKS, "link")].into_iter().flat_map(of).collect()
}

/// Everything that the last entry says beside its path and payload.
fn attributes(entries: &[&Tree], kind: Option<&str>) -> Tree {
    let Some(mut tree) = entries.last().map(|entry| (*entry).clone()) else { return Tree::default() };
    tree.remove("path");
    if redaction::is_sanitised(tree.get("contents")) {
        tree.remove("contents");
    }
    let without_payload =
        |resource: &mut Tree| ["source", "compression"].iter().for_each(|key| _ = resource.remove(key));
    tree.find_mut("contents").map(without_payload);
    tree.each_mut("append").for_each(without_payload);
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

fn why_bytes_differ(pair: &Pair<'_>) -> String {
    let encoding = |entries: &[&Tree]| {
        let contents = entries.last().map(|entry| File(entry).contents());
        let header =
            contents.and_then(|contents| contents.source()?.split_inclusive(',').next()).unwrap_or("no source");
        let gzip = if contents.and_then(|contents| contents.compression()).is_some() { " with gzip" } else { "" };
        format!("\"{}\"{gzip}", quoted(clipped(header, 60)))
    };
    match (encoding(&pair.old), encoding(&pair.new)) {
        _ if pair.old.last() == pair.new.last() => {
            "an earlier entry for this path differs, but the last one overrides it".to_owned()
        }
        (old, new) if old != new => format!("the same content, encoded as {new} in place of {old}"),
        _ => "the same content; its encoding, or a field without effect, differs".to_owned(),
    }
}
