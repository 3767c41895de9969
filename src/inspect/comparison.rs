//! Two configs compared in the light of all else that is at hand: their sources, their pool and its policy.

use super::history::{self, TimelineRender};
use crate::cluster::pools;
use crate::cluster::release::{self, Detected};
use crate::diff::attribute::attribute_changes;
use crate::diff::filter::TargetFilter;
use crate::diff::side::DiffSide;
use crate::diff::{self, DiffOptions, SpecComparison};
use crate::input::bundle::InputBundle;
use crate::model::caveat::{Caveat, CaveatReason, Caveats, ReleaseAnswer};
use crate::model::ignition::IgnitionConfig;
use crate::model::object::KubeObject;
use crate::model::release::Release;
use crate::render::identify::NameVerdict;
use crate::update::impact::{NodeAction, RedactedTargets, SpecUpdate, UpdateImpact};

pub struct CompareRequest<'a> {
    pub old: &'a KubeObject,
    pub new: &'a KubeObject,
    pub bundle: &'a InputBundle,
    pub detected: Option<&'a Detected>,
    pub filter: &'a TargetFilter,
    pub options: DiffOptions,
}

pub struct ComparedConfigs {
    pub names: [String; 2],
    pub comparison: SpecComparison,
    /// `None` if something is redacted and no change is certain.
    pub impact: Option<UpdateImpact>,
    pub timeline: Vec<TimelineRender>,
    pub notes: Vec<String>,
    /// Set if the releases that fit give different impacts.
    pub disagreement: Option<Caveat>,
    /// The worst action in any release that fits, without and with what the redacted parts could do.
    certain: NodeAction,
    possible: NodeAction,
}

impl ComparedConfigs {
    /// Whether there is certainly a change of at least this impact.
    pub fn reaches(&self, threshold: NodeAction) -> bool {
        !self.comparison.changes.is_empty() && self.certain >= threshold
    }

    /// Returns the caveats. A redacted entry affects the verdict if a change to it could reach `threshold`.
    pub fn caveats(&self, threshold: NodeAction) -> Caveats {
        let may_reach = self.possible >= threshold;
        let redacted =
            self.comparison.caveats().map(|caveat| if may_reach { caveat.affecting_verdict() } else { caveat });
        redacted.chain(self.disagreement.clone()).collect()
    }
}

impl CompareRequest<'_> {
    pub fn compare(&self) -> ComparedConfigs {
        let side = |config| DiffSide::from_config(config, release::naming(self.detected, config));
        let (old, new) = (side(self.old), side(self.new));
        let mut comparison = diff::compare(&old, &new, self.options);
        comparison.retain(self.filter);
        let notes: Vec<String> = [&old, &new].into_iter().filter_map(note).collect();
        let pool = self.new.render_name().or(self.old.render_name()).map(|name| name.pool);
        let mut timeline = Vec::new();
        if let Some(pool) = pool.filter(|_| !self.bundle.objects.is_empty()) {
            let provenance = pools::provenance_of(
                &self.bundle.objects,
                pool,
                None,
                self.detected.map_or(Release::NEWEST, Detected::release),
            );
            attribute_changes(&mut comparison.changes, &provenance, &old.spec, &new.spec);
            timeline = history::renders_by_creation(self.bundle, pool)
                .into_iter()
                .map(|render| history::describe_render(self.bundle, pool, render))
                .collect();
        }
        let redacted = RedactedTargets::from_comparison(&comparison, &old.spec, &new.spec);
        let update = SpecUpdate { old: &old.spec, new: &new.spec, cluster: &self.bundle.objects, pool, redacted };
        let impacts = update.impacts(self.releases(&new));
        let impacts: Vec<UpdateImpact> = impacts.into_iter().map(|impact| impact.filtered_by(self.filter)).collect();
        let certain = impacts.iter().map(UpdateImpact::certain_action).max().unwrap_or(NodeAction::None);
        let possible = impacts.iter().map(UpdateImpact::action).max().unwrap_or(NodeAction::None);
        let mut impact = None;
        let mut caveat = None;
        if !comparison.changes.is_empty() || comparison.uncompared.is_empty() {
            caveat = disagreement(&impacts);
            impact = self.worst(impacts);
        }
        ComparedConfigs {
            names: [old.name, new.name],
            comparison,
            impact,
            timeline,
            notes,
            disagreement: caveat,
            certain,
            possible,
        }
    }

    /// The releases that fit the evidence, the likeliest first. No render comes from one that cannot read it.
    fn releases(&self, new: &DiffSide) -> Vec<Release> {
        let version = IgnitionConfig::from_spec(&new.spec).version();
        let reads = |release: &Release| version.is_none_or(|own| own <= release.newest_accepted_spec());
        let Some(detected) = self.detected else { return Release::all().rev().filter(reads).collect() };
        let is_possible = |release: &Release| *release == detected.release() || detected.is_given || reads(release);
        detected.candidates().filter(is_possible).collect()
    }

    /// A gate must go by the worst. Among equals it is the likeliest release's.
    fn worst(&self, impacts: Vec<UpdateImpact>) -> Option<UpdateImpact> {
        let worst = impacts.into_iter().rev().max_by_key(|impact| (impact.action(), impact.certain_action()))?;
        let is_release_assumed =
            self.detected.is_none_or(|detected| detected.alternatives.len() > 1 || detected.release() != worst.release);
        Some(UpdateImpact { is_release_assumed, ..worst })
    }
}

fn disagreement(impacts: &[UpdateImpact]) -> Option<Caveat> {
    let mildest = impacts.iter().min_by_key(|impact| impact.action())?;
    let worst = impacts.iter().rev().max_by_key(|impact| impact.action())?;
    if mildest.action() == worst.action() {
        return None;
    }
    let answers = [worst, mildest].map(|impact| (impact.release, ReleaseAnswer::Impact(impact.action().name())));
    Some(CaveatReason::ReleasesDisagree(answers.to_vec()).into())
}

fn note(side: &DiffSide) -> Option<String> {
    match side.verdict.as_ref()? {
        NameVerdict::Verified(repair) => {
            repair.map(|repair| format!("{} is compared {repair}, as it was when it got its name", side.file))
        }
        NameVerdict::Mismatch => Some(format!("{} does not hash to its name, {}", side.file, side.name)),
        NameVerdict::Unverifiable(_) => None,
    }
}
