//! This module reads a diff of two configs that someone has pasted, and compares what it shows by meaning.
//!
//! Such a diff shows only some lines of each side, often without the path that they belong to. So it says what differs
//! in those lines, and proves nothing about a name.
//!
//! Each side is read into a `DiffExcerpt`, from which a small spec is made. Comparing the two gives a
//! `PastedComparison`.

mod bootstrap_config_diff;
mod entries;
mod hunks;

use std::collections::HashMap;

use super::side::DiffSide;
use super::{DiffOptions, SpecComparison, compare};
use crate::content::{json, resource};
use crate::model::data_url;
use crate::model::ignition::{IgnitionConfig, IgnitionFile};
use crate::model::paths;
use crate::model::target::ConfigTarget;
use crate::model::tree::JsonTree;
use hunks::{DiffHunk, LineSide};

/// How every gzip stream begins in base64.
const GZIP_MARK: &str = "base64,H4sI";
/// The made-up path of a file that holds the changed lines which belong to no real file.
const OTHER_LINES_PATH: &str = "/other-lines";

/// One file's content as a diff shows it.
struct ExcerptFile {
    path: Option<String>,
    place: PlaceInDiff,
    url: String,
}

/// Where a file stands in a diff. A file without a path is paired with its other version by this.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct PlaceInDiff {
    hunk: usize,
    /// The file's number within its hunk.
    rank: usize,
}

/// What stands in for the path of a file that the diff does not name.
struct PathStandIn {
    /// A made-up path, under which the file is compared in the right format.
    path: String,
    /// What the report calls the file.
    title: String,
}

/// What a diff shows of one side.
#[derive(Default)]
struct DiffExcerpt {
    name: Option<String>,
    files: Vec<ExcerptFile>,
    /// The changed lines that belong to no file's content.
    other_lines: String,
}

/// What a pasted diff says about two configs.
#[derive(Clone, Debug)]
pub struct PastedComparison {
    /// The names of the old and the new render, where the diff shows them.
    pub names: [Option<String>; 2],
    pub comparison: SpecComparison,
    /// The old and the new URL of each changed file. Unlike the comparison, they are not masked.
    pub sources: Vec<[String; 2]>,
}

/// Reads the diff in `text`, which came from `file`. Returns `None` unless something of a config's spec differs in it.
pub fn read(text: &str, file: &str, options: DiffOptions) -> Option<PastedComparison> {
    if let Some(excerpts) = bootstrap_config_diff::read_excerpts(text) {
        return compare_excerpts(excerpts, file, options);
    }
    let hunks = hunks::parse(text);
    let Some([old, new]) = whole_configs(&hunks) else {
        return compare_excerpts(entries::read_excerpts(&hunks), file, options);
    };
    let names = [&old, &new].map(|config| config.at("metadata.name").non_empty().map(str::to_owned));
    let specs = [old.get("spec").clone(), new.get("spec").clone()];
    Some(PastedComparison {
        names,
        comparison: compare_specs(&specs, file, options),
        sources: changed_source_urls(&specs),
    })
}

fn compare_specs([old, new]: &[JsonTree; 2], file: &str, options: DiffOptions) -> SpecComparison {
    compare(&DiffSide::from_computed_spec(file, old), &DiffSide::from_computed_spec(file, new), options)
}

fn compare_excerpts(excerpts: [DiffExcerpt; 2], file: &str, options: DiffOptions) -> Option<PastedComparison> {
    let unnamed = stand_ins_for_unnamed_files(&excerpts);
    let specs = excerpts.each_ref().map(|excerpt| spec_from_excerpt(excerpt, &unnamed));
    let mut comparison = compare_specs(&specs, file, options);
    if comparison.changes.is_empty() {
        return None;
    }
    // The made-up paths must not reach the report.
    let mut titles: HashMap<&str, &str> =
        unnamed.values().map(|stand_in| (&*stand_in.path, &*stand_in.title)).collect();
    titles.insert(OTHER_LINES_PATH, "other lines of the diff");
    for change in &mut comparison.changes {
        for target in std::iter::once(&mut change.target).chain(&mut change.also_in) {
            if let ConfigTarget::Path(path) = &*target
                && let Some(title) = titles.get(path.as_str()).copied()
            {
                *target = ConfigTarget::field(title);
            }
        }
    }
    Some(PastedComparison {
        names: excerpts.map(|excerpt| excerpt.name),
        comparison,
        sources: changed_source_urls(&specs),
    })
}

/// Makes a spec that has the files of `excerpt`, and one more for its other lines.
fn spec_from_excerpt(excerpt: &DiffExcerpt, unnamed: &HashMap<PlaceInDiff, PathStandIn>) -> JsonTree {
    let mut files = Vec::new();
    for file in &excerpt.files {
        let path = file.path.as_deref().unwrap_or_else(|| &unnamed[&file.place].path);
        files.push(file_entry(path, &file.url));
    }
    files.push(file_entry(
        OTHER_LINES_PATH,
        &format!("data:,{}", data_url::percent_encode(excerpt.other_lines.as_bytes())),
    ));
    let mut spec = JsonTree::default();
    spec.set_at("config.ignition.version", "3.2.0");
    spec.set_at("config.storage.files", JsonTree::list(files));
    spec
}

fn changed_source_urls([old, new]: &[JsonTree; 2]) -> Vec<[String; 2]> {
    let mut changed = Vec::new();
    for old_file in IgnitionConfig::from_spec(old).files().filter(|file| file.path() != OTHER_LINES_PATH) {
        let Some(new_file) = IgnitionConfig::from_spec(new).file(old_file.path()) else { continue };
        let [old_url, new_url] = [old_file, new_file].map(|file| file.contents().source().unwrap_or_default());
        if old_url != new_url {
            changed.push([old_url.to_owned(), new_url.to_owned()]);
        }
    }
    changed
}

/// Returns the old and the new config if the diff holds both whole, as it does for a node's copies, which are one line
/// of JSON each.
fn whole_configs(hunks: &[DiffHunk]) -> Option<[JsonTree; 2]> {
    Some([whole_config(hunks, LineSide::Old)?, whole_config(hunks, LineSide::New)?])
}

fn whole_config(hunks: &[DiffHunk], side: LineSide) -> Option<JsonTree> {
    let lines = hunks.iter().flatten().filter(|line| line.side == side && line.text.starts_with('{'));
    lines.filter_map(|line| json::parse(&line.text).ok()).find(|tree| tree.at("spec.config").is_map())
}

fn file_entry(path: &str, url: &str) -> JsonTree {
    let mut contents = JsonTree::map([("source", url.into())]);
    if url.contains(GZIP_MARK) {
        contents.set("compression", "gzip");
    }
    JsonTree::map([("path", path.into()), ("contents", contents)])
}

/// Numbers the files that have no path, and makes up a path and a title for each.
fn stand_ins_for_unnamed_files(excerpts: &[DiffExcerpt; 2]) -> HashMap<PlaceInDiff, PathStandIn> {
    let mut unnamed: Vec<&ExcerptFile> =
        excerpts.iter().flat_map(|excerpt| &excerpt.files).filter(|file| file.path.is_none()).collect();
    unnamed.sort_by_key(|file| file.place);
    let mut by_place = HashMap::new();
    for (versions, number) in unnamed.chunk_by(|a, b| a.place == b.place).zip(1_usize..) {
        let stand_in = if versions.iter().any(|file| looks_like_registries_conf(file)) {
            let path = format!("{}.d/{number}", paths::REGISTRIES_CONF);
            PathStandIn { path, title: format!("unnamed file {number} (registries)") }
        } else {
            PathStandIn { path: format!("/unnamed-{number}"), title: format!("unnamed file {number}") }
        };
        by_place.insert(versions[0].place, stand_in);
    }
    by_place
}

fn looks_like_registries_conf(file: &ExcerptFile) -> bool {
    let text = resource::decode_file_text(IgnitionFile(&file_entry("", &file.url))).unwrap_or_default();
    text.lines().any(|line| line.trim() == "[[registry]]" || line.starts_with("unqualified-search-registries"))
}

#[cfg(test)]
mod tests;
