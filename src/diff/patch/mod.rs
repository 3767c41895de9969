//! A pasted diff of two configs, read by meaning.
//!
//! Such a diff shows only some lines of each side, often without the path that they belong to. So it says what differs
//! in those lines, and proves nothing about a name.

mod entries;
mod hunks;
mod structure;

use std::collections::HashMap;

use super::side::Side;
use super::{Comparison, Options, compare};
use crate::content::{json, payload};
use crate::model::data_url;
use crate::model::ignition::{File, Ignition};
use crate::model::paths;
use crate::model::target::Target;
use crate::model::tree::Tree;
use hunks::{Hunk, Sign};

/// How every gzip stream begins in base64.
const GZIP_MARK: &str = "base64,H4sI";
const OTHER_LINES: &str = "/other-lines";

/// One file's content as a diff shows it.
struct Shown {
    path: Option<String>,
    /// Its hunk and its rank there, by which a file without a path is paired with its other version.
    place: (usize, usize),
    url: String,
}

/// What a diff shows of one side.
#[derive(Default)]
struct Excerpt {
    name: Option<String>,
    files: Vec<Shown>,
    /// The changed lines that belong to no file's content.
    rest: String,
}

#[derive(Clone, Debug)]
pub struct Patch {
    /// The renders' names, where the diff shows them.
    pub names: [Option<String>; 2],
    pub comparison: Comparison,
    /// The two versions of each file's URL. Unlike the comparison they are not masked.
    pub sources: Vec<[String; 2]>,
}

/// `None` unless `text` holds a diff in which something of a config's spec differs.
pub fn read(text: &str, file: &str, options: Options) -> Option<Patch> {
    let compared =
        |specs: &[Tree; 2]| compare(&Side::computed(file, &specs[0]), &Side::computed(file, &specs[1]), options);
    let sides = match structure::read(text) {
        Some(sides) => sides,
        None => {
            let hunks = hunks::parse(text);
            if let Some([old, new]) = whole_configs(&hunks) {
                let names = [&old, &new].map(|config| config.at("metadata.name").non_empty().map(str::to_owned));
                let specs = [old.get("spec").clone(), new.get("spec").clone()];
                return Some(Patch { names, comparison: compared(&specs), sources: sources(&specs) });
            }
            entries::read(&hunks)
        }
    };
    let stand_ins = stand_ins(&sides);
    let spec = |side: &Excerpt| {
        let files = side
            .files
            .iter()
            .map(|shown| entry(shown.path.as_deref().unwrap_or_else(|| &stand_ins[&shown.place].0), &shown.url));
        let rest = format!("data:,{}", data_url::percent_encode(side.rest.as_bytes()));
        let mut spec = Tree::default();
        spec.set_at("config.ignition.version", "3.2.0");
        spec.set_at("config.storage.files", Tree::list(files.chain([entry(OTHER_LINES, &rest)])));
        spec
    };
    let specs = [spec(&sides[0]), spec(&sides[1])];
    let mut comparison = compared(&specs);
    let titles: HashMap<&str, &str> = stand_ins.values().map(|(path, title)| (&**path, &**title)).collect();
    for change in &mut comparison.changes {
        for target in std::iter::once(&mut change.target).chain(&mut change.also_in) {
            match &*target {
                Target::Path(path) if path == OTHER_LINES => *target = Target::field("other lines of the diff"),
                Target::Path(path) if titles.contains_key(&**path) => *target = Target::field(titles[&**path]),
                _ => {}
            }
        }
    }
    let names = sides.map(|side| side.name);
    if comparison.changes.is_empty() { None } else { Some(Patch { names, comparison, sources: sources(&specs) }) }
}

fn sources([old, new]: &[Tree; 2]) -> Vec<[String; 2]> {
    let versions = |file: File<'_>| {
        let urls = [file, Ignition::of_spec(new).file(file.path())?]
            .map(|file| file.contents().source().unwrap_or_default().to_owned());
        if urls[0] == urls[1] || file.path() == OTHER_LINES { None } else { Some(urls) }
    };
    Ignition::of_spec(old).files().filter_map(versions).collect()
}

/// A node's files are one line of JSON, so that a diff of two holds both whole.
fn whole_configs(hunks: &[Hunk]) -> Option<[Tree; 2]> {
    let side = |sign| {
        let lines = hunks.iter().flatten().filter(|line| line.sign == sign && line.text.starts_with('{'));
        lines.filter_map(|line| json::parse(&line.text).ok()).find(|tree| tree.at("spec.config").is_map())
    };
    Some([side(Sign::Old)?, side(Sign::New)?])
}

fn entry(path: &str, url: &str) -> Tree {
    let mut contents = Tree::map([("source", url.into())]);
    if url.contains(GZIP_MARK) {
        contents.set("compression", "gzip");
    }
    Tree::map([("path", path.into()), ("contents", contents)])
}

/// For each file without a path: one under which it is compared in the right format, and what to call it.
fn stand_ins(sides: &[Excerpt; 2]) -> HashMap<(usize, usize), (String, String)> {
    let mut unnamed: Vec<&Shown> =
        sides.iter().flat_map(|side| &side.files).filter(|file| file.path.is_none()).collect();
    unnamed.sort_by_key(|file| file.place);
    let is_registries = |file: &&Shown| {
        let text = payload::text_of(File(&entry("", &file.url))).unwrap_or_default();
        text.lines().any(|line| line.trim() == "[[registry]]" || line.starts_with("unqualified-search-registries"))
    };
    let stand_in = |(versions, number): (&[&Shown], usize)| {
        let names = match versions.iter().any(is_registries) {
            true => (format!("{}.d/{number}", paths::REGISTRIES_CONF), format!("unnamed file {number} (registries)")),
            false => (format!("/unnamed-{number}"), format!("unnamed file {number}")),
        };
        (versions[0].place, names)
    };
    unnamed.chunk_by(|a, b| a.place == b.place).zip(1..).map(stand_in).collect()
}

#[cfg(test)]
mod tests;
