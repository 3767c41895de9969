//! This file works out what the hunks of a diff show of the two configs: the contents of files, and the changed lines
//! that belong to no file.

use super::hunks::{DiffHunk, DiffLine, LineSide};
use super::{DiffExcerpt, ExcerptFile, PlaceInDiff};
use crate::model::names::RenderName;

/// The keys whose values differ between any two stored objects, and are not hashed.
const METADATA_KEYS: [&str; 6] = ["creationTimestamp", "resourceVersion", "uid", "generation", "selfLink", "time"];
/// The keys that any file entry has beside its path and its source.
const FILE_ATTRIBUTE_KEYS: [&str; 7] =
    ["contents", "mode", "overwrite", "filesystem", "verification", "compression", "user"];

/// Returns the key and the value of a line of YAML or indented JSON.
fn split_setting(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.trim_start_matches([' ', '-']).split_once(':')?;
    let value = value.trim();
    let unquoted = value.strip_prefix('"').and_then(|rest| rest.trim_end_matches(',').strip_suffix('"'));
    Some((key.trim_matches('"'), unquoted.unwrap_or(value.trim_matches('\''))))
}

fn value_if_key_is<'a>(line: &'a DiffLine, wanted: &str) -> Option<&'a str> {
    split_setting(&line.text).filter(|(key, _)| *key == wanted).map(|(_, value)| value)
}

fn data_url_source(line: &DiffLine) -> Option<&str> {
    value_if_key_is(line, "source").filter(|url| url.starts_with("data:"))
}

/// Returns the index of the line that gives the path of the entry whose source is `lines[source_index]`.
fn find_path_line(lines: &[&DiffLine], source_index: usize) -> Option<usize> {
    let following = nearest_path_line(lines, source_index, source_index + 1..lines.len());
    following.or_else(|| nearest_path_line(lines, source_index, (0..source_index).rev()))
}

/// Looks through `indexes`, up to the next source, for a path in the same entry as `lines[source_index]`.
fn nearest_path_line(lines: &[&DiffLine], source_index: usize, indexes: impl Iterator<Item = usize>) -> Option<usize> {
    let mut before_next_source = indexes.take_while(|index| data_url_source(lines[*index]).is_none());
    let path_index = before_next_source.find(|index| value_if_key_is(lines[*index], "path").is_some())?;
    is_in_same_entry(lines, source_index, path_index).then_some(path_index)
}

/// No line between the two, nor the later of them, may begin left of the path's key, since that begins another entry.
fn is_in_same_entry(lines: &[&DiffLine], source_index: usize, path_index: usize) -> bool {
    let path_text = &lines[path_index].text;
    let key_column = path_text.len() - path_text.trim_start_matches([' ', '-']).len();
    let between = &lines[source_index.min(path_index) + 1..=source_index.max(path_index)];
    between.iter().all(|line| line.text.len() - line.text.trim_start().len() >= key_column)
}

/// Returns what `hunks` show of the old and of the new config.
pub fn read_excerpts(hunks: &[DiffHunk]) -> [DiffExcerpt; 2] {
    [LineSide::Old, LineSide::New].map(|side| {
        let mut excerpt = DiffExcerpt::default();
        for (number, hunk) in hunks.iter().enumerate() {
            let lines: Vec<&DiffLine> =
                hunk.iter().filter(|line| line.side == side || line.side == LineSide::Both).collect();
            add_hunk(&mut excerpt, number, &lines);
        }
        excerpt
    })
}

/// Adds to `excerpt` what one hunk shows of its side. `lines` are that side's lines, changed or not.
fn add_hunk(excerpt: &mut DiffExcerpt, hunk: usize, lines: &[&DiffLine]) {
    let changed_lines = || lines.iter().enumerate().filter(|(_, line)| line.side != LineSide::Both);
    // Where a path changed together with its source, the whole entry was added or removed.
    let mut changed_path_indexes = Vec::new();
    let mut unnamed_count = 0;
    for (index, line) in changed_lines() {
        let Some(url) = data_url_source(line) else { continue };
        let mut path = None;
        if let Some(path_index) = find_path_line(lines, index) {
            path = value_if_key_is(lines[path_index], "path").map(str::to_owned);
            if lines[path_index].side != LineSide::Both {
                changed_path_indexes.push(path_index);
            }
        } else {
            unnamed_count += 1;
        }
        // Go escapes `&` in JSON.
        let url = url.replace("\\u0026", "&");
        excerpt.files.push(ExcerptFile { path, place: PlaceInDiff { hunk, rank: unnamed_count }, url });
    }
    for (index, line) in changed_lines() {
        let (key, value) = split_setting(&line.text).unwrap_or_default();
        let is_bracket = line.text.trim_matches([' ', '{', '}', ',']).is_empty();
        let is_attribute = FILE_ATTRIBUTE_KEYS.contains(&key) || is_bracket;
        let is_in_whole_entry = !changed_path_indexes.is_empty() && is_attribute;
        let belongs_to_file =
            is_in_whole_entry || changed_path_indexes.contains(&index) || data_url_source(line).is_some();
        if key == "name" && RenderName::parse(value).is_some() {
            excerpt.name = Some(value.to_owned());
        } else if !belongs_to_file && !METADATA_KEYS.contains(&key) {
            excerpt.other_lines.push_str(line.text.trim());
            excerpt.other_lines.push('\n');
        }
    }
}
