//! Notices files that parse, and still are not what a command was meant to save: an error in place of objects, or a
//! dump that was cut short.

use super::file::InputFile;
use super::problem::{InputProblem, ProblemKind};
use super::select::FileInterest;
use crate::content::secrets;
use crate::model::kind::ObjectKind;
use crate::model::names;
use crate::model::object::{KubeObject, ObjectSource};
use crate::model::paths;
use crate::model::tree::JsonTree;
use crate::model::words::truncate_with_ellipsis;

/// Records what is wrong with the file, and takes away an object of which only the start is there.
pub fn report_damage(file: &mut InputFile, text: &str, trees: &[JsonTree]) {
    let cause = describe_failed_download(file, text, trees).or_else(|| drop_truncated_object(file, text, trees));
    if let Some(cause) = cause {
        file.problems.retain(|problem| problem.kind != ProblemKind::Syntax);
        file.problems.push(InputProblem::new(&file.place.display_path, ProblemKind::Unreadable, cause));
    }
}

/// If the file holds what a failed download or command leaves behind, says what that is.
fn describe_failed_download(file: &InputFile, text: &str, trees: &[JsonTree]) -> Option<String> {
    let should_hold_objects = file.place.is_named_by_user() || file.place.has_manifest_extension();
    if !should_hold_objects || file.reports.has_operator_messages() {
        return None;
    }
    let start = truncate_with_ellipsis(text.trim_start(), 20).to_ascii_lowercase();
    if let Some(status) = trees.iter().find(|tree| is_api_failure(tree)) {
        let message = secrets::mark_as_input(truncate_with_ellipsis(status.get("message").text(), 200));
        Some(format!("holds the API server's refusal in place of objects: {message}"))
    } else if ["<!doctype html", "<html", "<head", "<body"].iter().any(|tag| start.starts_with(tag)) {
        Some("holds a web page in place of objects, as a proxy or a login page would send".to_owned())
    } else if start.is_empty() && file.place.is_named_by_user() {
        Some("is empty; the command that wrote it may have failed".to_owned())
    } else if start.starts_with("error from server") || start.starts_with("unable to connect") {
        Some("holds an error of `oc` in place of objects".to_owned())
    } else {
        None
    }
}

/// Whether the document is the `Status` object with which the API server refuses a request.
pub fn is_api_failure(tree: &JsonTree) -> bool {
    tree.get("kind").text() == "Status" && tree.get("status").text() != "Success"
}

/// If the file is a dump that was cut short, takes away its last object and returns the message.
///
/// YAML that is cut off mostly still parses. But `oc` writes keys in alphabetical order and ends with a newline, which
/// gives a cut away. A file that only lacks the newline is marked, for `report_unterminated_files` to judge.
fn drop_truncated_object(file: &mut InputFile, text: &str, trees: &[JsonTree]) -> Option<String> {
    let last_document = trees.iter().rfind(|tree| !tree.is_null())?;
    let last_object = file.objects.last()?;
    let is_list = last_document.find("items").is_some();
    let is_api_list = is_list && last_document.has("apiVersion");
    let is_from_cluster = last_object.source == ObjectSource::ClusterDump || is_api_list;
    // JSON that is cut off does not parse, and a list's `kind` comes after its items.
    let is_json = text.trim_start().starts_with(['{', '[']);
    let is_complete_list = is_list && last_document.has("kind");
    if !is_from_cluster || is_json || is_complete_list {
        return None;
    }

    let lacks_final_newline = !text.ends_with(['\n', '\r']);
    let is_dump_file = file.place.interest == FileInterest::Expected;
    let should_be_complete = is_dump_file || lacks_final_newline;
    let is_cut_before_spec = should_be_complete && lacks_required_spec(last_object);
    let is_cut_within_spec = lacks_final_newline && is_unfinished_render(last_object);
    if is_list || is_cut_before_spec || is_cut_within_spec {
        let dropped = file.objects.pop()?;
        let symptom = if is_list { "the list ends without its `kind`, in" } else { "it ends in the middle of" };
        return Some(format!("cut short: {symptom} the object on line {}, which was not read", dropped.tree.line));
    }
    file.source_facts.is_unterminated = lacks_final_newline && is_dump_file && !has_complete_last_key(last_object);
    None
}

/// Whether the object is of a kind that always has a `spec`, and ends before it.
fn lacks_required_spec(object: &KubeObject) -> bool {
    let needs_spec = matches!(object.kind, ObjectKind::MachineConfig | ObjectKind::Pool | ObjectKind::ControllerConfig);
    needs_spec && !object.tree.has("spec") && !object.tree.has("status")
}

/// Whether the object is a render as `oc` writes it, whose `spec` stops before its end.
fn is_unfinished_render(object: &KubeObject) -> bool {
    object.render_name().is_some() && is_in_key_order(object.spec()) && !has_complete_last_key(object)
}

fn is_in_key_order(tree: &JsonTree) -> bool {
    tree.entries().is_sorted_by_key(|(key, _)| key)
}

/// Whether a config has `osImageURL`, which is the last key of its `spec`, with the whole of its value.
fn has_complete_last_key(config: &KubeObject) -> bool {
    let is_digest = |hex: &str| hex.len() == 64 && hex.get(..32).is_some_and(names::is_hash);
    let image = config.spec().get("osImageURL").as_str();
    image.is_some_and(|image| image.is_empty() || image.rsplit_once("sha256:").is_some_and(|(_, hex)| is_digest(hex)))
}

/// Reports the files of a dump that lack their final newline, as probably cut short. If over a third of the files lack
/// it, an editor has saved them so, and none is reported.
pub fn report_unterminated_files(files: &mut [InputFile]) {
    let is_dumped_yaml = |file: &&InputFile| {
        file.place.interest == FileInterest::Expected && paths::extension(&file.place.logical_path) == "yaml"
    };
    let unterminated = files.iter().filter(|file| file.source_facts.is_unterminated).count();
    if unterminated * 3 > files.iter().filter(is_dumped_yaml).count() {
        return;
    }
    for file in files.iter_mut().filter(|file| file.source_facts.is_unterminated) {
        let cause = "may be cut short: unlike the dump's other files, it ends in the middle of a line";
        file.problems.push(InputProblem::new(&file.place.display_path, ProblemKind::Unreadable, cause));
    }
}
