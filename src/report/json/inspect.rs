//! This file defines the JSON output of `diff`, `verify`, `show` and `extract`.

use schemars::JsonSchema;
use serde::Serialize;

use super::common::{ChangeJson, ImpactJson, UncomparedTargetJson, convert_all, mirror_enum};
use crate::inspect::{extract, listing, verify};
use crate::report::views::diff::DiffReport;

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Diff")]
pub struct DiffJson {
    old: String,
    new: String,
    changes: Vec<ChangeJson>,
    unknown: Vec<UncomparedTargetJson>,
    /// Null if part of a side is redacted.
    impact: Option<ImpactJson>,
}

impl From<&DiffReport<'_>> for DiffJson {
    fn from(report: &DiffReport<'_>) -> Self {
        let DiffReport { old, new, comparison, impact, .. } = *report;
        Self {
            old: old.into(),
            new: new.into(),
            changes: convert_all(&comparison.changes),
            unknown: convert_all(&comparison.uncompared),
            impact: impact.map(Into::into),
        }
    }
}

mirror_enum!(VerifyStatusJson as "Status" from verify::VerifyStatus: Verified, Mismatch, Unverifiable);

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Verify")]
pub struct VerifyJson {
    configs: Vec<ConfigCheckJson>,
    pools: Vec<PoolCheckJson>,
    /// The generated source configs, each against its inputs.
    generated: Vec<GeneratedCheckJson>,
    /// The command that gets the templates, if they would let more be verified.
    templates_command: Option<String>,
    /// Why no pool was rendered from its sources.
    names_only: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Config")]
struct ConfigCheckJson {
    name: String,
    /// The name that its spec hashes to; null if it cannot be hashed.
    computed: Option<String>,
    status: VerifyStatusJson,
    reason: Option<String>,
    file: String,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Pool")]
struct PoolCheckJson {
    name: String,
    status: VerifyStatusJson,
    expected: Option<String>,
    computed: Option<String>,
    reason: Option<String>,
    /// From the pool's render to what its sources give.
    changes: Vec<ChangeJson>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Generated")]
struct GeneratedCheckJson {
    name: String,
    status: VerifyStatusJson,
    reason: Option<String>,
    /// False if its inputs or the templates were not given. It then does not count towards the exit code.
    tried: bool,
    /// From the stored config to what its inputs give.
    changes: Vec<ChangeJson>,
}

impl From<&verify::GeneratedCheck> for GeneratedCheckJson {
    fn from(check: &verify::GeneratedCheck) -> Self {
        let verify::GeneratedCheck { name, status, reason, is_untried, changes } = check.clone();
        Self {
            name,
            status: status.into(),
            reason: reason.as_ref().map(ToString::to_string),
            tried: !is_untried,
            changes: convert_all(&changes),
        }
    }
}

impl From<&verify::ConfigCheck> for ConfigCheckJson {
    fn from(check: &verify::ConfigCheck) -> Self {
        let verify::ConfigCheck { name, computed, status, reason, origin, .. } = check.clone();
        Self {
            name,
            computed,
            status: status.into(),
            reason: reason.as_ref().map(ToString::to_string),
            file: origin.file.to_string(),
        }
    }
}

impl From<&verify::PoolCheck> for PoolCheckJson {
    fn from(check: &verify::PoolCheck) -> Self {
        let verify::PoolCheck { name, status, expected, computed, reason, changes } = check.clone();
        Self {
            name,
            status: status.into(),
            expected,
            computed,
            reason: reason.as_ref().map(ToString::to_string),
            changes: convert_all(&changes),
        }
    }
}

impl From<&verify::Verification> for VerifyJson {
    fn from(verification: &verify::Verification) -> Self {
        Self {
            configs: convert_all(&verification.configs),
            pools: convert_all(&verification.pools),
            generated: convert_all(&verification.generated),
            templates_command: verification.templates_command.as_ref().map(|fetch| fetch.command.clone()),
            names_only: verification.why_names_only.map(Into::into),
        }
    }
}

mirror_enum!(ListingEntryKindJson as "EntryKind" from listing::ListingEntryKind: File, Directory, Link, Unit, Dropin, User, SshKey, KernelArgument, Extension, Field);

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Show")]
pub struct ShowJson {
    name: String,
    /// With a PATH, only those for it.
    entries: Vec<ListingEntryJson>,
    /// With a PATH, its text; null for binary data.
    content: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Entry")]
struct ListingEntryJson {
    kind: ListingEntryKindJson,
    name: String,
    /// What a change to it is reported under.
    target: String,
    facts: Vec<String>,
    source: Option<String>,
    /// The object from which that source is generated.
    #[serde(skip_serializing_if = "Option::is_none")]
    input: Option<String>,
    overrides: Vec<String>,
}

impl From<&listing::ListingEntry> for ListingEntryJson {
    fn from(entry: &listing::ListingEntry) -> Self {
        Self {
            kind: entry.kind.into(),
            name: entry.name.clone(),
            target: entry.target.to_string(),
            facts: entry.facts.clone(),
            source: entry.attribution.as_ref().map(|attribution| attribution.source.clone()),
            input: entry.attribution.as_ref().and_then(|attribution| attribution.author.input_title()).map(Into::into),
            overrides: entry.attribution.iter().flat_map(|attribution| attribution.overrides.clone()).collect(),
        }
    }
}

impl ShowJson {
    pub fn new(name: &str, listing: &listing::ConfigListing, content: Option<String>) -> Self {
        Self { name: name.to_owned(), entries: convert_all(&listing.entries), content }
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Extract")]
pub struct ExtractJson {
    /// Paths as on a node.
    written: Vec<String>,
    skipped: Vec<SkippedEntryJson>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Skipped")]
struct SkippedEntryJson {
    path: String,
    reason: String,
}

impl From<&extract::ExtractionOutcome> for ExtractJson {
    fn from(extraction: &extract::ExtractionOutcome) -> Self {
        let skipped = extraction
            .skipped
            .iter()
            .map(|skipped| SkippedEntryJson { path: skipped.path.clone(), reason: skipped.reason.to_string() });
        Self { written: extraction.written.clone(), skipped: skipped.collect() }
    }
}
