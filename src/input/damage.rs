//! Files that parse, and still are not what a command was meant to save.

use super::file::File;
use super::problem::{Problem, ProblemKind};
use super::select::Interest;
use crate::content::secrets;
use crate::model::kind::Kind;
use crate::model::names;
use crate::model::object::{Object, Standing};
use crate::model::paths;
use crate::model::tree::Tree;
use crate::model::words::clipped;

/// Names what is wrong with the file, and takes away an object of which only the start is there.
pub fn note(file: &mut File, text: &str, trees: &[Tree]) {
    let cause = in_place_of_objects(file, text, trees).or_else(|| cut_short(file, text, trees));
    if let Some(cause) = cause {
        file.problems.retain(|problem| problem.kind != ProblemKind::Syntax);
        file.problems.push(Problem::new(&file.place.shown, ProblemKind::Unreadable, cause));
    }
}

/// What a failed download or command leaves behind.
fn in_place_of_objects(file: &File, text: &str, trees: &[Tree]) -> Option<String> {
    let is_meant = file.place.is_named() || file.place.has_manifest_extension();
    if !is_meant || file.reports.says_something() {
        return None;
    }
    let start = clipped(text.trim_start(), 20).to_ascii_lowercase();
    if let Some(status) = trees.iter().find(|tree| is_failure(tree)) {
        let message = secrets::quoted(clipped(status.get("message").text(), 200));
        Some(format!("holds the API server's refusal in place of objects: {message}"))
    } else if ["<!doctype html", "<html", "<head", "<body"].iter().any(|tag| start.starts_with(tag)) {
        Some("holds a web page in place of objects, as a proxy or a login page would send".to_owned())
    } else if start.is_empty() && file.place.is_named() {
        Some("is empty; the command that wrote it may have failed".to_owned())
    } else if start.starts_with("error from server") || start.starts_with("unable to connect") {
        Some("holds an error of `oc` in place of objects".to_owned())
    } else {
        None
    }
}

pub fn is_failure(tree: &Tree) -> bool {
    tree.get("kind").text() == "Status" && tree.get("status").text() != "Success"
}

/// YAML that is cut off mostly still parses. A dump writes keys in order and ends in a newline, which gives it away.
fn cut_short(file: &mut File, text: &str, trees: &[Tree]) -> Option<String> {
    let (last_document, last) = (trees.iter().rfind(|tree| !tree.is_null())?, file.objects.last()?);
    let is_list = last_document.find("items").is_some();
    let is_dumped = last.standing == Standing::Stored || is_list && last_document.has("apiVersion");
    if !is_dumped || text.trim_start().starts_with(['{', '[']) || is_list && last_document.has("kind") {
        return None;
    }
    let is_unterminated = !text.ends_with(['\n', '\r']);
    let is_filed = file.place.interest == Interest::Expected;
    let needs_spec = matches!(last.kind, Kind::MachineConfig | Kind::Pool | Kind::ControllerConfig);
    let is_stump = needs_spec && !last.tree.has("spec") && !last.tree.has("status") && (is_filed || is_unterminated)
        || is_unterminated && last.render_name().is_some() && is_in_key_order(last.spec()) && !has_last_key(last);
    if is_list || is_stump {
        let last = file.objects.pop()?;
        let what = if is_list { "the list ends without its `kind`, in" } else { "it ends in the middle of" };
        return Some(format!("cut short: {what} the object on line {}, which was not read", last.tree.line));
    }
    file.remainder.is_unterminated = is_unterminated && is_filed && !has_last_key(last);
    None
}

fn is_in_key_order(tree: &Tree) -> bool {
    tree.entries().is_sorted_by_key(|(key, _)| key)
}

/// Whether a config has the last of its keys, with the whole of its value.
fn has_last_key(config: &Object) -> bool {
    let is_digest = |hex: &str| hex.len() == 64 && hex.get(..32).is_some_and(names::is_hash);
    let image = config.spec().get("osImageURL").as_str();
    image.is_some_and(|image| image.is_empty() || image.rsplit_once("sha256:").is_some_and(|(_, hex)| is_digest(hex)))
}

/// One file of a dump that lacks its final newline was cut. Where most do, an editor has saved them so.
pub fn note_odd_ones_out(files: &mut [File]) {
    let is_dumped_yaml =
        |file: &&File| file.place.interest == Interest::Expected && paths::extension(&file.place.inner) == "yaml";
    let unterminated = files.iter().filter(|file| file.remainder.is_unterminated).count();
    if unterminated * 3 > files.iter().filter(is_dumped_yaml).count() {
        return;
    }
    for file in files.iter_mut().filter(|file| file.remainder.is_unterminated) {
        let cause = "may be cut short: unlike the dump's other files, it ends in the middle of a line";
        file.problems.push(Problem::new(&file.place.shown, ProblemKind::Unreadable, cause));
    }
}
