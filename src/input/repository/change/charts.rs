//! Finds the Helm charts of a repository that may give relevant objects, and the files on which their output depends.

use std::collections::BTreeSet;

use super::snapshot::{self, FileContent, TreeSnapshot};
use super::{signs, variables};
use crate::input::{select, text};
use crate::model::paths;

pub const CHART_FILE: &str = "Chart.yaml";

/// A chart that holds a relevant kind, or that pulls in a chart which is not at hand.
pub struct RelevantChart {
    /// The key of the chart's folder.
    pub folder: String,
    /// That folder, those of the charts that it pulls in from the repository, and those to which it has links.
    folders: Vec<String>,
    pub holds_relevant_kind: bool,
    pub absent_dependency: Option<String>,
    /// Whether a template reads the chart's other files.
    reads_files: bool,
    /// The top-level values that the chart may use.
    value_names: BTreeSet<String>,
}

pub fn find_relevant_charts(tree: &TreeSnapshot) -> Vec<RelevantChart> {
    let chart_files = tree.files().filter(|(key, _)| paths::file_name(key) == CHART_FILE && !tree.ignores(key));
    // A packed chart has no folder for Helm to be run on. It counts with the chart that holds it.
    let unpacked = chart_files.filter(|(_, file)| !matches!(file.content, FileContent::InArchive(_)));
    unpacked.filter_map(|(key, _)| RelevantChart::inspect(paths::parent(key), tree)).collect()
}

/// Whether the file with this key lies in any chart, relevant or not.
pub fn is_in_any_chart(key: &str, tree: &TreeSnapshot) -> bool {
    snapshot::ancestors(key).any(|folder| tree.get(&format!("{folder}/{CHART_FILE}")).is_some())
}

impl RelevantChart {
    fn inspect(folder: &str, tree: &TreeSnapshot) -> Option<Self> {
        let mut chart = Self {
            folder: folder.to_owned(),
            folders: vec![folder.to_owned()],
            holds_relevant_kind: false,
            absent_dependency: None,
            reads_files: false,
            value_names: BTreeSet::from(["global".to_owned()]),
        };
        let mut inspected_count = 0;
        while let Some(next) = chart.folders.get(inspected_count).cloned() {
            inspected_count += 1;
            for (key, file) in tree.files_below(&next).filter(|(key, _)| is_packaged(&key[next.len()..])) {
                match &file.content {
                    FileContent::FolderLink(target) => chart.add_folder(target),
                    FileContent::AbsentSubmodule { .. } => chart.note_absent(paths::file_name(key)),
                    _ => chart.inspect_file(key, tree),
                }
            }
        }
        (chart.holds_relevant_kind || chart.absent_dependency.is_some()).then_some(chart)
    }

    fn add_folder(&mut self, folder: &str) {
        if !self.folders.iter().any(|known| known == folder) {
            self.folders.push(folder.to_owned());
        }
    }

    fn note_absent(&mut self, name: &str) {
        self.absent_dependency.get_or_insert_with(|| name.to_owned());
    }

    fn inspect_file(&mut self, key: &str, tree: &TreeSnapshot) {
        let text = tree.text(key);
        match paths::file_name(key) {
            CHART_FILE | "requirements.yaml" => return self.add_dependencies(key, tree),
            "values.yaml" => self.value_names.extend(variables::find_defined("/values.yaml", text).into_keys()),
            _ => {}
        }
        self.reads_files |= text.contains(".Files");
        self.value_names.extend(variables::find_qualified_names(text).map(str::to_owned));
        let is_definition_of_kinds = key.contains("/crds/");
        if !self.holds_relevant_kind && !is_definition_of_kinds && !signs::is_only_for_people(key) {
            self.holds_relevant_kind = signs::writes_relevant_object(text);
        }
    }

    fn add_dependencies(&mut self, chart_file: &str, tree: &TreeSnapshot) {
        let folder = paths::parent(chart_file);
        let documents = text::parse_documents(tree.text(chart_file)).trees;
        for dependency in documents.iter().flat_map(|document| document.get("dependencies").items()) {
            let name = dependency.get("name").text();
            self.value_names.insert(dependency.get("alias").non_empty().unwrap_or(name).to_owned());
            self.value_names.extend(dependency.get("condition").text().split(['.', ',']).map(str::to_owned));
            let local_path = dependency.get("repository").text().strip_prefix("file://");
            let unpacked = snapshot::join(folder, local_path.unwrap_or(&format!("charts/{name}")));
            if tree.get(&format!("{unpacked}/{CHART_FILE}")).is_some() {
                self.add_folder(&unpacked);
                continue;
            }
            // A packed chart of another version is not the one that Helm will fetch.
            let version = dependency.get("version").text();
            let is_exact_version =
                version.starts_with(|first: char| first.is_ascii_digit()) && !version.contains(['x', '*', ' ']);
            let archive_start = format!("{folder}/charts/{name}-{}", if is_exact_version { version } else { "" });
            let mut packed_files = tree.files_below(&format!("{folder}/charts"));
            if !packed_files.any(|(key, _)| key.starts_with(&archive_start) && paths::file_name(key) == CHART_FILE) {
                self.note_absent(name);
            }
        }
    }

    /// Whether the file with this key and text lies in the chart, and may change the relevant objects that it gives.
    pub fn depends_on(&self, key: &str, text: &str) -> bool {
        let Some(folder) = self.folders.iter().find(|folder| paths::is_below(key, folder)) else { return false };
        let path = &key[folder.len()..];
        if !is_packaged(path) {
            return false;
        }
        if path.contains("/templates/") {
            // What a chart pulls in can use that chart's definitions, and none of its other templates.
            let may_be_used = self.holds_relevant_kind || text.contains("define");
            return may_be_used && !signs::is_only_for_people(key);
        }
        let is_settings =
            select::has_manifest_extension(key) || ["lock", "tgz", "tpl"].contains(&paths::extension(key));
        let is_documentation = paths::parent(path).is_empty() && signs::is_only_for_people(key);
        let may_be_embedded = self.holds_relevant_kind && self.reads_files && !is_documentation;
        is_settings || may_be_embedded
    }

    /// Whether the chart may use one of these top-level values.
    pub fn uses_any_value(&self, names: &BTreeSet<String>) -> bool {
        !self.value_names.is_disjoint(names)
    }
}

/// Whether Helm or Argo CD reads the file at this path in a chart. A chart at the top of a repository has the
/// settings of pipelines and editors around it.
fn is_packaged(path: &str) -> bool {
    let is_setting_for_render = ["/.helmignore", "/.argocd-source"].iter().any(|name| path.starts_with(name));
    !path.starts_with("/.") || is_setting_for_render
}
