//! This file does the work of `mclens diff`. It compares two configs, and uses the other inputs to tell which source
//! made each change and what the change does to a node.

use super::history::{self, TimelineRender};
use crate::cluster::candidates::CandidateReleases;
use crate::cluster::pools;
use crate::diff::attribute::attribute_changes;
use crate::diff::filter::TargetFilter;
use crate::diff::side::DiffSide;
use crate::diff::{self, DiffOptions, SpecComparison};
use crate::input::bundle::InputBundle;
use crate::model::caveat::{Caveat, Caveats};
use crate::model::ignition::IgnitionConfig;
use crate::model::object::KubeObject;
use crate::model::release::Release;
use crate::render::identify::NameVerdict;
use crate::update::impact::{NodeAction, RedactedTargets, SpecUpdate, UpdateImpact};

/// The two configs to compare, with the inputs that they came from.
pub struct CompareRequest<'a> {
    pub old: &'a KubeObject,
    pub new: &'a KubeObject,
    pub bundle: &'a InputBundle,
    pub releases: &'a CandidateReleases,
    pub filter: &'a TargetFilter,
    pub options: DiffOptions,
}

/// The differences between two configs, and their impact on a node.
pub struct ComparedConfigs {
    /// The names of the old and the new config.
    pub names: [String; 2],
    pub comparison: SpecComparison,
    /// The impact is `None` if something is redacted and no change is certain.
    pub impact: Option<UpdateImpact>,
    /// The renders of the configs' pool, in the order of their creation.
    pub timeline: Vec<TimelineRender>,
    pub notes: Vec<String>,
    /// The caveat that the candidate releases give different impacts, if they do.
    pub disagreement: Option<Caveat>,
    /// The worst action in any candidate release, leaving out what the redacted parts could do.
    certain: NodeAction,
    /// The worst action in any candidate release, including what the redacted parts could do.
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
        let side = |config| DiffSide::from_config(config, self.releases.naming(config));
        let old = side(self.old);
        let new = side(self.new);
        let mut comparison = diff::compare(&old, &new, self.options);
        comparison.retain(self.filter);
        let notes: Vec<String> = [&old, &new].into_iter().filter_map(note_on_name).collect();
        let pool = self.new.render_name().or(self.old.render_name()).map(|name| name.pool);
        let mut timeline = Vec::new();
        if let Some(pool) = pool
            && !self.bundle.objects.is_empty()
        {
            let provenance = pools::render_provenance(&self.bundle.objects, pool, None, self.releases.likeliest());
            attribute_changes(&mut comparison.changes, &provenance, &old.spec, &new.spec);
            timeline = history::renders_by_creation(self.bundle, pool)
                .into_iter()
                .map(|render| history::describe_render(self.bundle, pool, render))
                .collect();
        }
        let redacted = RedactedTargets::from_comparison(&comparison, &old.spec, &new.spec);
        let update = SpecUpdate { old: &old.spec, new: &new.spec, cluster: &self.bundle.objects, pool, redacted };
        let releases = self.releases_that_read(&new);
        let impacts = update.impacts(&releases, self.filter);
        let certain = impacts.answers().map(UpdateImpact::certain_action).max().unwrap_or(NodeAction::None);
        let (mut worst, disagreement) = impacts.into_worst();
        let possible = worst.action();
        // The two variants of one release count as knowing it.
        worst.is_release_assumed |= !releases.is_known() || self.releases.releases().count() > 2;
        let has_impact = !comparison.changes.is_empty() || comparison.uncompared.is_empty();
        let impact = has_impact.then_some(worst);
        let caveat = disagreement.filter(|_| has_impact).map(Caveat::from);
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

    /// Returns the candidates without those that cannot read the new config, since no render comes from them. A
    /// release that the user or the inputs name stays.
    fn releases_that_read(&self, new: &DiffSide) -> CandidateReleases {
        let version = IgnitionConfig::from_spec(&new.spec).version();
        let is_possible = |release: &Release| {
            let is_named = self.releases.known_release() == Some(*release) || self.releases.given_release().is_some();
            is_named || version.is_none_or(|version| version <= release.newest_accepted_spec())
        };
        self.releases.limited_to(self.releases.releases().filter(is_possible)).unwrap_or_else(|| self.releases.clone())
    }
}

/// Returns a note if a render does not hash to its name, or does so only after a repair.
fn note_on_name(side: &DiffSide) -> Option<String> {
    match side.verdict.as_ref()? {
        NameVerdict::Verified(repair) => {
            repair.map(|repair| format!("{} is compared {repair}, as it was when it got its name", side.file))
        }
        NameVerdict::Mismatch => Some(format!("{} does not hash to its name, {}", side.file, side.name)),
        NameVerdict::Unverifiable(_) => None,
    }
}
