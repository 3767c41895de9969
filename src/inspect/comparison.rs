//! Two configs compared in the light of all else that is at hand: their sources, their pool and its policy.

use super::history::{self, Moment};
use crate::cluster::pools;
use crate::cluster::release::{self, Detected};
use crate::diff::attribute::attribute;
use crate::diff::filter::Filter;
use crate::diff::impact::Impact;
use crate::diff::side::Side;
use crate::diff::{self, Comparison, Options};
use crate::input::bundle::Bundle;
use crate::model::ignition::Ignition;
use crate::model::object::Object;
use crate::model::release::Release;
use crate::render::identify::Verdict;

pub struct Request<'a> {
    pub old: &'a Object,
    pub new: &'a Object,
    pub bundle: &'a Bundle,
    pub detected: Option<&'a Detected>,
    pub filter: &'a Filter,
    pub options: Options,
}

pub struct Compared {
    pub names: [String; 2],
    pub comparison: Comparison,
    /// `None` if something is redacted.
    pub impact: Option<Impact>,
    pub timeline: Vec<Moment>,
    pub notes: Vec<String>,
}

impl Request<'_> {
    pub fn compare(&self) -> Compared {
        let side = |config| Side::of(config, release::naming(self.detected, config));
        let (old, new) = (side(self.old), side(self.new));
        let mut comparison = diff::compare(&old, &new, self.options);
        comparison.retain(self.filter);
        let mut notes: Vec<String> = [&old, &new].into_iter().filter_map(note).collect();
        let pool = self.new.render_name().or(self.old.render_name()).map(|name| name.pool);
        let mut timeline = Vec::new();
        if let Some(pool) = pool.filter(|_| !self.bundle.objects.is_empty()) {
            let provenance = pools::provenance_of(
                &self.bundle.objects,
                pool,
                None,
                self.detected.map_or(Release::NEWEST, Detected::release),
            );
            attribute(&mut comparison.changes, &provenance, &old.spec, &new.spec);
            timeline = history::renders_in_order(self.bundle, pool)
                .into_iter()
                .map(|render| history::moment(self.bundle, pool, render))
                .collect();
        }
        let (impact, varies) = comparison.unknown.is_empty().then(|| self.worst_impact(&old, &new)).flatten().unzip();
        if varies == Some(true) {
            notes.push("the node impact depends on the release, which is not known exactly; this is the worst case, so pass --release".to_owned());
        }
        Compared { names: [old.name, new.name], comparison, impact, timeline, notes }
    }

    /// Where several releases fit the evidence, a gate must go by the worst. Also whether they disagree.
    fn worst_impact(&self, old: &Side, new: &Side) -> Option<(Impact, bool)> {
        let version = Ignition::of_spec(&new.spec).version();
        let mut releases: Vec<Release> = match self.detected {
            Some(detected) => {
                detected.candidates().filter(|release| *release == detected.release() || !release.is_early()).collect()
            }
            None => Release::all()
                .rev()
                .filter(|release| {
                    !release.is_early() && version.is_none_or(|own| own <= release.newest_accepted_spec())
                })
                .collect(),
        };
        releases.dedup_by(|a, b| diff::impact::judge_alike(*a, *b));
        let [old, new] = diff::impact::without_shared_entries(&old.spec, &new.spec);
        let impacts: Vec<Impact> = releases
            .into_iter()
            .map(|release| Impact::of(&old, &new, release, &self.bundle.objects).within(self.filter))
            .collect();
        let varies = impacts.windows(2).any(|pair| pair[0].action() != pair[1].action());
        let is_release_assumed = self.detected.is_none_or(|detected| detected.alternatives.len() > 1);
        impacts
            .into_iter()
            .rev()
            .max_by_key(Impact::action)
            .map(|impact| (Impact { is_release_assumed, ..impact }, varies))
    }
}

fn note(side: &Side) -> Option<String> {
    match side.verdict.as_ref()? {
        Verdict::Verified(repair) => {
            repair.map(|repair| format!("{} is compared {repair}, as it was when it got its name", side.file))
        }
        Verdict::Mismatch => Some(format!("{} does not hash to its name, {}", side.file, side.name)),
        Verdict::Unverifiable(_) => None,
    }
}
