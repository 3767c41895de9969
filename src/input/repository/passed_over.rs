//! The count of what a repository holds that is never applied, or not our business.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::input::walk::Harvest;
use crate::model::words::{count, listed};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Why {
    OtherKinds,
    Extension,
    Template,
    Unlisted,
    OnlyInforms,
    Ignored,
    Excluded,
}

#[derive(Clone, Debug, Default)]
pub struct PassedOver(BTreeMap<Why, Tally>);

#[derive(Clone, Debug, Default)]
struct Tally {
    number: usize,
    /// Those with one of our kinds, which the user may think were read.
    with_ours: Vec<Arc<str>>,
}

impl PassedOver {
    pub(super) fn add(&mut self, why: Why, number: usize) {
        if number > 0 {
            self.0.entry(why).or_default().number += number;
        }
    }

    pub(super) fn add_file(&mut self, why: Why, file: &Arc<str>, holds_ours: bool) {
        self.add(why, 1);
        if holds_ours {
            self.0.entry(why).or_default().with_ours.push(file.clone());
        }
    }

    pub(super) fn left_out(&mut self, harvest: &Harvest) {
        self.add(Why::Ignored, harvest.ignored);
        self.add(Why::Excluded, harvest.excluded);
    }

    /// Whether there were policies about our kinds that only inform. That they change nothing is an answer.
    pub fn has_policies(&self) -> bool {
        self.0.contains_key(&Why::OnlyInforms)
    }

    /// `12 files of other kinds; 2 templates (machine config in chart/templates/a.yaml)`.
    pub fn describe(&self) -> Option<String> {
        let describe = |(why, tally): (&Why, &Tally)| {
            let number = |noun| count(tally.number, noun);
            let what = match why {
                Why::OtherKinds => format!("{} of other kinds", number("file")),
                Why::Extension => format!("{} that `oc apply` does not read", number("file")),
                Why::Template => number("template"),
                Why::Unlisted => format!("{} that no kustomization lists", number("file")),
                Why::OnlyInforms if tally.number == 1 => "1 policy that only informs".to_owned(),
                Why::OnlyInforms => format!("{} policies that only inform", tally.number),
                Why::Ignored => number("ignored path"),
                Why::Excluded => number("excluded path"),
            };
            match tally.with_ours.as_slice() {
                [] => what,
                files => format!("{what} (machine config in {})", listed(files, 1)),
            }
        };
        let parts: Vec<String> = self.0.iter().map(describe).collect();
        if parts.is_empty() { None } else { Some(parts.join("; ")) }
    }
}
