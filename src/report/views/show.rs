//! The results of `show` and `extract`.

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

pub fn listing(name: &str, listing: &ConfigListing, secrets: SecretMasking) -> ReportPage {
    let mut page = ReportPage::new("show", secrets);
    let number = |kind, noun| pluralize(listing.entries.iter().filter(|entry| entry.kind == kind).count(), noun);
    page.push(PageBlock::Verdict(
        TextTone::Plain,
        format!("{name}: {}, {}", number(ListingEntryKind::File, "file"), number(ListingEntryKind::Unit, "unit")),
    ));
    let row = |entry: &ListingEntry| {
        let source = entry.attribution.as_ref().map(|found| match found.overrides.as_slice() {
            [] => found.source.clone(),
            overridden => format!("{} (over {})", found.source, join_with_and(overridden, usize::MAX)),
        });
        let input = entry
            .attribution
            .as_ref()
            .and_then(|found| found.author.input_title())
            .map(|input| format!("from {input}"));
        (
            TextTone::Quiet,
            vec![
                kind_name(entry.kind).to_owned(),
                entry.name.clone(),
                entry.facts.join(" "),
                join_present([source, input], ", "),
            ],
        )
    };
    let is_path = |entry: &ListingEntry| {
        matches!(entry.kind, ListingEntryKind::File | ListingEntryKind::Directory | ListingEntryKind::Link)
    };
    let is_unit = |entry: &ListingEntry| matches!(entry.kind, ListingEntryKind::Unit | ListingEntryKind::Dropin);
    for group in listing.entries.chunk_by(|a, b| {
        (is_path(a), is_unit(a), a.kind == ListingEntryKind::Field)
            == (is_path(b), is_unit(b), b.kind == ListingEntryKind::Field)
    }) {
        page.gap();
        page.push(PageBlock::Table {
            header: ["Kind", "Name", "", "Set by"].map(String::from).to_vec(),
            rows: group.iter().map(row).collect(),
        });
    }
    page
}

pub fn extraction(name: &str, directory: &str, extraction: &ExtractionOutcome, secrets: SecretMasking) -> ReportPage {
    let mut page = ReportPage::new("extract", secrets);
    page.push(PageBlock::Verdict(
        TextTone::Good,
        format!("Wrote {} of {name} to {directory}", pluralize(extraction.written.len(), "file")),
    ));
    extraction
        .skipped
        .iter()
        .for_each(|skipped| page.line(TextTone::Warning, "Skipped", format!("{}: {}", skipped.path, skipped.reason)));
    page
}
