//! Counts what a repository holds that is never applied or is not relevant, so that one line can tell the user what was
//! not checked.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::input::walk::LoadedInput;
use crate::model::words::{join_with_and, pluralize};

/// Why something in a repository was not checked. The summary lists the reasons in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FileSkipReason {
    /// The file holds no relevant object.
    OtherKinds,
    /// `oc apply` does not read a file with this extension.
    Extension,
    /// The file is a Helm or Jinja template.
    Template,
    /// The file lies beside a kustomization that does not list it.
    Unlisted,
    /// An ACM policy reports differences, and does not enforce its objects.
    OnlyInforms,
    /// An ignore file leaves the path out.
    Ignored,
    /// `--exclude` leaves the path out.
    Excluded,
}

/// How many files or policies were skipped for each reason.
#[derive(Clone, Debug, Default)]
pub struct PassedOver(BTreeMap<FileSkipReason, SkipTally>);

#[derive(Clone, Debug, Default)]
struct SkipTally {
    number: usize,
    /// The skipped files that hold a relevant kind, which the user may think were read.
    relevant_files: Vec<Arc<str>>,
}

impl PassedOver {
    pub(super) fn add(&mut self, reason: FileSkipReason, number: usize) {
        if number > 0 {
            self.0.entry(reason).or_default().number += number;
        }
    }

    pub(super) fn add_file(&mut self, reason: FileSkipReason, file: &Arc<str>, is_relevant: bool) {
        self.add(reason, 1);
        if is_relevant {
            self.0.entry(reason).or_default().relevant_files.push(file.clone());
        }
    }

    pub(super) fn add_filtered_paths(&mut self, input: &LoadedInput) {
        self.add(FileSkipReason::Ignored, input.ignored_count);
        self.add(FileSkipReason::Excluded, input.excluded_count);
    }

    /// Whether there were policies about relevant kinds that only inform. That they change nothing is an answer too.
    pub fn has_informing_policies(&self) -> bool {
        self.0.contains_key(&FileSkipReason::OnlyInforms)
    }

    /// Returns a summary such as `12 files of other kinds; 2 templates (machine config in chart/templates/a.yaml)`, or
    /// `None` if nothing was skipped.
    pub fn describe(&self) -> Option<String> {
        let parts: Vec<String> = self.0.iter().map(|(reason, tally)| tally.describe(*reason)).collect();
        if parts.is_empty() { None } else { Some(parts.join("; ")) }
    }
}

impl SkipTally {
    fn describe(&self, reason: FileSkipReason) -> String {
        let counted = |noun| pluralize(self.number, noun);
        let what = match reason {
            FileSkipReason::OtherKinds => format!("{} of other kinds", counted("file")),
            FileSkipReason::Extension => format!("{} that `oc apply` does not read", counted("file")),
            FileSkipReason::Template => counted("template"),
            FileSkipReason::Unlisted => format!("{} that no kustomization lists", counted("file")),
            FileSkipReason::OnlyInforms if self.number == 1 => "1 policy that only informs".to_owned(),
            FileSkipReason::OnlyInforms => format!("{} policies that only inform", self.number),
            FileSkipReason::Ignored => counted("ignored path"),
            FileSkipReason::Excluded => counted("excluded path"),
        };
        match self.relevant_files.as_slice() {
            [] => what,
            files => format!("{what} (machine config in {})", join_with_and(files, 1)),
        }
    }
}
