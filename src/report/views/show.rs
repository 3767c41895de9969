//! This file lays out the results of `show` and `extract`.

use crate::content::secrets::SecretMasking;
use crate::inspect::extract::ExtractionOutcome;
use crate::inspect::listing::{ConfigListing, ListingEntry, ListingEntryKind};
use crate::model::words::{join_present, join_with_and, pluralize};
use crate::report::page::{PageBlock, ReportPage, TextTone};

fn kind_name(kind: ListingEntryKind) -> &'static str {
    match kind {
        ListingEntryKind::File => "file",
        ListingEntryKind::Directory => "directory",
        ListingEntryKind::Link => "link",
        ListingEntryKind::Unit => "unit",
        ListingEntryKind::Dropin => "drop-in",
        ListingEntryKind::User => "user",
        ListingEntryKind::SshKey => "ssh-key",
        ListingEntryKind::KernelArgument => "kernel-argument",
        ListingEntryKind::Extension => "extension",
        ListingEntryKind::Field => "field",
    }
}

/// The tables into which a listing is split, so that the columns of each stay narrow.
#[derive(PartialEq, Eq)]
enum ListingTable {
    Paths,
    Units,
    Fields,
    Others,
}

impl ListingTable {
    fn for_kind(kind: ListingEntryKind) -> Self {
        use ListingEntryKind::*;
        match kind {
            File | Directory | Link => Self::Paths,
            Unit | Dropin => Self::Units,
            Field => Self::Fields,
            User | SshKey | KernelArgument | Extension => Self::Others,
        }
    }
}

fn entry_row(entry: &ListingEntry) -> (TextTone, Vec<String>) {
    let attribution = entry.attribution.as_ref();
    let source = attribution.map(|attribution| match attribution.overrides.as_slice() {
        [] => attribution.source.clone(),
        overridden => format!("{} (over {})", attribution.source, join_with_and(overridden, usize::MAX)),
    });
    let input =
        attribution.and_then(|attribution| attribution.author.input_title()).map(|input| format!("from {input}"));
    let set_by = join_present([source, input], ", ");
    (TextTone::Quiet, vec![kind_name(entry.kind).to_owned(), entry.name.clone(), entry.facts.join(" "), set_by])
}

pub fn listing_page(name: &str, listing: &ConfigListing, secrets: SecretMasking) -> ReportPage {
    let mut page = ReportPage::new("show", secrets);
    let count = |kind, noun| pluralize(listing.entries.iter().filter(|entry| entry.kind == kind).count(), noun);
    page.push(PageBlock::Verdict(
        TextTone::Plain,
        format!("{name}: {}, {}", count(ListingEntryKind::File, "file"), count(ListingEntryKind::Unit, "unit")),
    ));
    for group in listing.entries.chunk_by(|a, b| ListingTable::for_kind(a.kind) == ListingTable::for_kind(b.kind)) {
        page.gap();
        page.push(PageBlock::Table {
            header: ["Kind", "Name", "", "Set by"].map(String::from).to_vec(),
            rows: group.iter().map(entry_row).collect(),
        });
    }
    page
}

pub fn extraction_page(
    name: &str,
    directory: &str,
    extraction: &ExtractionOutcome,
    secrets: SecretMasking,
) -> ReportPage {
    let mut page = ReportPage::new("extract", secrets);
    page.push(PageBlock::Verdict(
        TextTone::Good,
        format!("Wrote {} of {name} to {directory}", pluralize(extraction.written.len(), "file")),
    ));
    for skipped in &extraction.skipped {
        page.line(TextTone::Warning, "Skipped", format!("{}: {}", skipped.path, skipped.reason));
    }
    page
}
