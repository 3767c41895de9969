//! Counts what a repository holds that is never applied or is not relevant, so that one line can tell the user what was
//! not checked.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::input::walk::Harvest;
use crate::model::words::{count, listed};

/// Why something in a repository was not checked. The summary lists the reasons in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Why {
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
pub struct PassedOver(BTreeMap<Why, Tally>);

#[derive(Clone, Debug, Default)]
struct Tally {
    number: usize,
    /// The skipped files that hold a relevant kind, which the user may think were read.
    with_ours: Vec<Arc<str>>,
}

impl PassedOver {
    pub(super) fn add(&mut self, reason: Why, number: usize) {
        if number > 0 {
            self.0.entry(reason).or_default().number += number;
        }
    }

    pub(super) fn add_file(&mut self, reason: Why, file: &Arc<str>, is_relevant: bool) {
        self.add(reason, 1);
        if is_relevant {
            self.0.entry(reason).or_default().with_ours.push(file.clone());
        }
    }

    pub(super) fn left_out(&mut self, input: &Harvest) {
        self.add(Why::Ignored, input.ignored);
        self.add(Why::Excluded, input.excluded);
    }

    /// Whether there were policies about relevant kinds that only inform. That they change nothing is an answer too.
    pub fn has_policies(&self) -> bool {
        self.0.contains_key(&Why::OnlyInforms)
    }

    /// Returns a summary such as `12 files of other kinds; 2 templates (machine config in chart/templates/a.yaml)`, or
    /// `None` if nothing was skipped.
    pub fn describe(&self) -> Option<String> {
        let parts: Vec<String> = self.0.iter().map(|(reason, tally)| tally.describe(*reason)).collect();
        if parts.is_empty() { None } else { Some(parts.join("; ")) }
    }
}

impl Tally {
    fn describe(&self, reason: Why) -> String {
        let counted = |noun| count(self.number, noun);
        let what = match reason {
            Why::OtherKinds => format!("{} of other kinds", counted("file")),
            Why::Extension => format!("{} that `oc apply` does not read", counted("file")),
            Why::Template => counted("template"),
            Why::Unlisted => format!("{} that no kustomization lists", counted("file")),
            Why::OnlyInforms if self.number == 1 => "1 policy that only informs".to_owned(),
            Why::OnlyInforms => format!("{} policies that only inform", self.number),
            Why::Ignored => counted("ignored path"),
            Why::Excluded => counted("excluded path"),
        };
        match self.with_ours.as_slice() {
            [] => what,
            files => format!("{what} (machine config in {})", listed(files, 1)),
        }
    }
}
