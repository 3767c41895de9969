//! Tells a dump from a repository's folder that merely has the name of one of a dump's, such as
//! `cluster-scoped-resources` or `namespaces/web/apps`.
//!
//! A dump is recognised by its paths, so that most of it need not be opened. `DumpFolders` notes during that first
//! reading where such names occur. Those folders that then show no sign of a cluster are read again as manifests.

use std::collections::BTreeSet;

use crate::input::file::InputFile;
use crate::input::source_facts::SourceForm;
use crate::input::{relevance, select};
use crate::model::object::{KubeObject, ObjectSource};
use crate::model::paths;

/// The files that `oc adm must-gather`, `oc adm inspect` and sosreport write at the top of their output.
pub const GATHERING_MARKS: [&str; 4] = ["timestamp", "event-filter.html", "gather.logs", "sos.log"];

/// The directories of one input that hold a folder with the name of a dump's. All are logical paths.
#[derive(Default)]
pub struct DumpFolders {
    roots: BTreeSet<String>,
    /// The directories in which a tool that gathers has left its mark.
    marked: BTreeSet<String>,
}

impl DumpFolders {
    pub fn note_path(&mut self, path: &str) {
        if let Some(root) = select::dump_root(path)
            && !self.roots.contains(root)
        {
            self.roots.insert(root.to_owned());
        }
        if GATHERING_MARKS.contains(&paths::file_name(path)) {
            self.marked.insert(paths::parent(path).trim_end_matches("/sos_logs").to_owned());
        }
    }

    /// Returns the roots whose folders hold nothing that only a cluster or a node has.
    pub fn find_lookalikes(&self, files: &[InputFile]) -> BTreeSet<String> {
        let mut lookalikes = self.roots.clone();
        lookalikes.retain(|root| !self.marked.contains(root));
        for file in files.iter().filter(|file| is_from_cluster(file)) {
            if let Some(root) = select::dump_root(&file.place.logical_path) {
                lookalikes.remove(root);
            }
        }
        lookalikes
    }
}

fn is_from_cluster(file: &InputFile) -> bool {
    let is_evidence = |object: &KubeObject| relevance::proves_cluster_dump(object) || object.render_name().is_some();
    file.objects.iter().any(is_evidence)
}

/// Whether a file that was read as a manifest is one that a person wrote, or a source of manifests.
pub fn is_hand_written(file: &InputFile) -> bool {
    let facts = &file.source_facts;
    let is_manifest = |object: &KubeObject| {
        object.source != ObjectSource::HostCopy
            && relevance::may_be_relevant(&object.tree)
            && object.status().is_deeply_zero()
    };
    match facts.form {
        SourceForm::Kustomization(_) | SourceForm::Butane(_) | SourceForm::Unfilled(_) => true,
        SourceForm::Template { holds_relevant } => holds_relevant,
        SourceForm::Foreign => false,
        SourceForm::Manifest => {
            let is_wrapper = !facts.hub_objects.is_empty() || !facts.unopened.is_empty();
            is_wrapper || !file.problems.is_empty() || file.objects.iter().any(is_manifest)
        }
    }
}
