//! What a change does to one pool: two predictions, and the way of its nodes from one to the other.

use crate::cluster::Cluster;
use crate::cluster::prediction::PoolPrediction;
use crate::content::redaction::{self, RedactionKind};
use crate::model::caveat::{Caveat, CaveatReason};
use crate::model::ignition::IgnitionConfig;
use crate::model::object::{KubeObject, ObjectSource};
use crate::model::pool::Pool;
use crate::model::target::ConfigTarget;
use crate::update::impact::{NodeAction, UpdateImpact};

pub struct PoolTransition<'a> {
    pub before: PoolPrediction,
    pub after: &'a PoolPrediction,
    /// `None` if either render cannot be made even without what is refused.
    pub impact: Option<UpdateImpact>,
}

impl<'a> PoolTransition<'a> {
    /// For the nodes that were in the pool of the same name. A new pool takes its nodes from the workers.
    pub fn new(before: &Cluster, cluster: &Cluster, after: &'a PoolPrediction) -> Option<Self> {
        let former = before.pool(after.pool().name()).or_else(|_| before.pool("worker")).ok()?;
        Some(Self::from_pool(&former, before, cluster, after))
    }

    pub fn from_pool(former: &Pool, before: &Cluster, cluster: &Cluster, after: &'a PoolPrediction) -> Self {
        let (before, pool) = (before.predict(former), after.pool().name());
        let impact = before.without_refused().zip(after.without_refused()).map(|(old, new)| {
            let mut impact = UpdateImpact::on_pool(&old.spec, &new.spec, after.release(), cluster.objects(), pool);
            for reason in after.uncertain_edits() {
                let title = reason.edited_object().map(|object| object.title.clone()).unwrap_or_default();
                impact.assume_reboot(ConfigTarget::Field(title), reason.clone());
            }
            impact
        });
        Self { before, after, impact }
    }

    /// Returns why the impact is unknown, if it is. `has_dump` says that the state before came from a dump, which must
    /// then hold the pool's sources.
    pub fn unknown_impact(&self, has_dump: bool) -> Option<Caveat> {
        let pool = self.after.pool().name();
        let reason = match &self.impact {
            _ if has_dump && !self.has_sources() => CaveatReason::ImpactWithoutSources(pool.to_owned()),
            None => CaveatReason::ImpactWithoutRender(pool.to_owned()),
            Some(impact) => {
                let (config, how) = hidden_by_redaction(&self.before, impact)?;
                CaveatReason::ImpactHiddenByRedaction {
                    pool: pool.to_owned(),
                    config: config.name().to_owned(),
                    how: how.to_string(),
                }
            }
        };
        Some(Caveat::from(reason).for_pool(pool))
    }

    pub fn changes_render(&self) -> bool {
        let spec = |prediction: &PoolPrediction| prediction.without_refused().map(|rendered| rendered.spec.clone());
        self.after.uncertain_edits().next().is_some() || spec(&self.before) != spec(self.after)
    }

    /// Whether the dump shows what the pool's nodes have now.
    pub fn has_sources(&self) -> bool {
        self.before
            .inputs
            .selected
            .iter()
            .any(|source| !matches!(source.source, ObjectSource::Generated | ObjectSource::StandIn))
    }
}

/// Redacted content can hide a change, or make an equal entry look changed. So only a reboot or worse is certain
/// beside it, and only one that is decided by an entry that is whole.
fn hidden_by_redaction<'a>(
    before: &'a PoolPrediction,
    impact: &UpdateImpact,
) -> Option<(&'a KubeObject, RedactionKind)> {
    let redacted: Vec<(&KubeObject, RedactionKind)> = before.redacted_sources().collect();
    let first = *redacted.first()?;
    let is_whole = |target: &ConfigTarget| {
        redacted.iter().all(|(source, how)| {
            let config = IgnitionConfig::from_spec(source.spec());
            let entry = match target {
                ConfigTarget::Field(_) => return true,
                _ if *how == RedactionKind::Stripped => return false,
                ConfigTarget::Path(path) => config.file(path).map(|file| file.0),
                ConfigTarget::Unit(name) => config.units().find(|unit| unit.name() == name).map(|unit| unit.0),
                ConfigTarget::User(_) => config.users().next().map(|user| user.0),
            };
            let is_merged = || before.refusals.iter().all(|refusal| refusal.object.name() != source.name());
            entry
                .is_none_or(|entry| redaction::detect_in_tree(entry).is_none() && (is_merged() || source.is_template()))
        })
    };
    if impact.effects.iter().any(|effect| {
        effect.action >= NodeAction::Reboot && effect.action == impact.action() && is_whole(&effect.target)
    }) {
        return None;
    }
    Some(first)
}
