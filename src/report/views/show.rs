//! The results of `show` and `extract`.

use crate::content::secrets::Secrets;
use crate::inspect::extract::Extraction;
use crate::inspect::listing::{Entry, EntryKind, Listing};
use crate::model::words::{count, joined, listed};
use crate::report::page::{Block, Page, Tone};

fn kind_name(kind: EntryKind) -> &'static str {
    match kind {
        EntryKind::File => "file",
        EntryKind::Directory => "directory",
        EntryKind::Link => "link",
        EntryKind::Unit => "unit",
        EntryKind::Dropin => "drop-in",
        EntryKind::User => "user",
        EntryKind::SshKey => "ssh-key",
        EntryKind::KernelArgument => "kernel-argument",
        EntryKind::Extension => "extension",
        EntryKind::Field => "field",
    }
}

pub fn listing(name: &str, listing: &Listing, secrets: Secrets) -> Page {
    let mut page = Page::new("show", secrets);
    let number = |kind, noun| count(listing.entries.iter().filter(|entry| entry.kind == kind).count(), noun);
    page.push(Block::Verdict(
        Tone::Plain,
        format!("{name}: {}, {}", number(EntryKind::File, "file"), number(EntryKind::Unit, "unit")),
    ));
    let row = |entry: &Entry| {
        let source = entry.attribution.as_ref().map(|found| match found.overrides.as_slice() {
            [] => found.source.clone(),
            overridden => format!("{} (over {})", found.source, listed(overridden, usize::MAX)),
        });
        let input =
            entry.attribution.as_ref().and_then(|found| found.author.input()).map(|input| format!("from {input}"));
        (
            Tone::Quiet,
            vec![
                kind_name(entry.kind).to_owned(),
                entry.name.clone(),
                entry.facts.join(" "),
                joined([source, input], ", "),
            ],
        )
    };
    let is_path = |entry: &Entry| matches!(entry.kind, EntryKind::File | EntryKind::Directory | EntryKind::Link);
    let is_unit = |entry: &Entry| matches!(entry.kind, EntryKind::Unit | EntryKind::Dropin);
    for group in listing.entries.chunk_by(|a, b| {
        (is_path(a), is_unit(a), a.kind == EntryKind::Field) == (is_path(b), is_unit(b), b.kind == EntryKind::Field)
    }) {
        page.gap();
        page.push(Block::Table {
            header: ["Kind", "Name", "", "Set by"].map(String::from).to_vec(),
            rows: group.iter().map(row).collect(),
        });
    }
    page
}

pub fn extraction(name: &str, directory: &str, extraction: &Extraction, secrets: Secrets) -> Page {
    let mut page = Page::new("extract", secrets);
    page.push(Block::Verdict(
        Tone::Good,
        format!("Wrote {} of {name} to {directory}", count(extraction.written.len(), "file")),
    ));
    extraction
        .skipped
        .iter()
        .for_each(|skipped| page.line(Tone::Warning, "Skipped", format!("{}: {}", skipped.path, skipped.reason)));
    page
}
