//! This file holds the answers that several candidate releases give to one question, and the ways to make one answer of
//! them.

use crate::model::caveat::{CaveatReason, ReleaseAnswer};
use crate::model::release::Release;

/// One answer for each candidate release. There is always at least one, and the likeliest release's comes first.
pub struct PerRelease<T> {
    likeliest: (Release, T),
    others: Vec<(Release, T)>,
}

impl<T> PerRelease<T> {
    pub(super) fn new(release: Release, answer: T) -> Self {
        Self { likeliest: (release, answer), others: Vec::new() }
    }

    pub(super) fn push(&mut self, release: Release, answer: T) {
        self.others.push((release, answer));
    }

    pub fn likeliest(&self) -> &T {
        &self.likeliest.1
    }

    pub fn into_likeliest(self) -> T {
        self.likeliest.1
    }

    /// Each release with its answer, the likeliest first.
    pub fn iter(&self) -> impl Iterator<Item = (Release, &T)> {
        std::iter::once(&self.likeliest).chain(&self.others).map(|(release, answer)| (*release, answer))
    }

    pub fn answers(&self) -> impl Iterator<Item = &T> {
        self.iter().map(|(_, answer)| answer)
    }

    pub fn map<U>(&self, convert: impl Fn(&T) -> U) -> PerRelease<U> {
        let convert = |(release, answer): &(Release, T)| (*release, convert(answer));
        PerRelease { likeliest: convert(&self.likeliest), others: self.others.iter().map(convert).collect() }
    }

    /// Returns the answer with the greatest `weight`, and among equals that of the likeliest release.
    pub fn into_max_by_key<K: Ord>(self, weight: impl Fn(&T) -> K) -> T {
        let mut greatest = self.likeliest.1;
        for (_, answer) in self.others {
            if weight(&answer) > weight(&greatest) {
                greatest = answer;
            }
        }
        greatest
    }

    /// Returns the caveat that the releases disagree, if `summary` differs between them. It names the likeliest
    /// release for each summary. An answer without a summary takes no part.
    pub fn disagreement(&self, summary: impl Fn(&T) -> Option<ReleaseAnswer>) -> Option<CaveatReason> {
        let mut distinct: Vec<(Release, ReleaseAnswer)> = Vec::new();
        for (release, answer) in self.iter() {
            let Some(summary) = summary(answer) else { continue };
            if distinct.iter().all(|(_, known)| *known != summary) {
                distinct.push((release, summary));
            }
        }
        (distinct.len() > 1).then_some(CaveatReason::ReleasesDisagree(distinct))
    }

    /// Takes a list out of each answer, such as one item for each pool, and groups the items of all releases by their
    /// key. The groups are in the order of their first items.
    pub fn take_groups<K: PartialEq, U>(
        &mut self,
        mut take_items: impl FnMut(&mut T) -> Vec<(K, U)>,
    ) -> Vec<(K, PerRelease<U>)> {
        let mut groups: Vec<(K, PerRelease<U>)> = Vec::new();
        for (release, answer) in std::iter::once(&mut self.likeliest).chain(&mut self.others) {
            for (key, item) in take_items(answer) {
                match groups.iter_mut().find(|(known, _)| *known == key) {
                    Some((_, group)) => group.push(*release, item),
                    None => groups.push((key, PerRelease::new(*release, item))),
                }
            }
        }
        groups
    }
}

impl<T> PerRelease<Option<T>> {
    /// Keeps the releases that have an answer. Returns `None` if the likeliest has none.
    pub fn transpose(self) -> Option<PerRelease<T>> {
        let (release, answer) = self.likeliest;
        let others = self.others.into_iter().filter_map(|(release, answer)| Some((release, answer?)));
        Some(PerRelease { likeliest: (release, answer?), others: others.collect() })
    }
}
