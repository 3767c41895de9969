//! This file predicts the names of an install's renders, as an [`InstallForecast`].
//!
//! [`InstallPredictions`] holds what one release makes of every pool, on the bootstrap host and in the cluster. The
//! forecast is made from those of all candidate releases.

use std::collections::BTreeMap;

use super::context::RuleContext;
use crate::cluster::per_release::PerRelease;
use crate::cluster::prediction::PoolPrediction;
use crate::model::caveat::{Caveat, CaveatReason, Caveats, SimulationObstacle};
use crate::model::release::ReleaseFeature;
use crate::render::renderer::Renderer;

const MASTER_POOL: &str = "master";

/// The name of each pool's render, by the name of the pool. A pool is left out if a caveat affects its render's name.
pub type RenderNames = BTreeMap<String, String>;

/// What is known of the renders of an install.
#[derive(Clone, Debug, Default)]
pub struct InstallForecast {
    /// The renders that the bootstrap host makes. The masters boot with theirs.
    pub at_bootstrap: RenderNames,
    /// The renders that the new cluster makes. The nodes that join it boot with theirs.
    pub in_cluster: RenderNames,
    /// What qualifies the bootstrap host's renders.
    pub caveats: Caveats,
}

/// One release's predictions for an install: those of each pool by each renderer.
pub(super) struct InstallPredictions(Vec<((Renderer, String), PoolPrediction)>);

/// Whether the context is the one whole install among the inputs, and mclens simulates the template controller of its
/// release.
fn can_forecast(context: &RuleContext<'_>) -> bool {
    let is_whole_install = context.install().is_some() && context.operator.install.is_some();
    is_whole_install && context.has(ReleaseFeature::TEMPLATE_CONTROLLER)
}

/// Predicts every pool both ways, if the context is an install and the templates are at hand.
pub(super) fn predict_pools(context: &RuleContext<'_>) -> Option<InstallPredictions> {
    let clusters = context.install_clusters().filter(|_| can_forecast(context))?;
    let mut predictions = Vec::new();
    for (renderer, cluster) in [(Renderer::Bootstrap, &clusters.bootstrap), (Renderer::Cluster, &clusters.cluster)] {
        for pool in cluster.pools() {
            predictions.push(((renderer, pool.name().to_owned()), cluster.predict(pool)));
        }
    }
    Some(InstallPredictions(predictions))
}

impl InstallForecast {
    pub(super) fn from_predictions(mut per_release: PerRelease<InstallPredictions>) -> Self {
        let mut forecast = Self::default();
        let mut unstable_orders = Caveats::default();
        for ((renderer, pool), candidates) in per_release.take_groups(|predictions| std::mem::take(&mut predictions.0))
        {
            let prediction = candidates.into_prediction();
            let is_order = |caveat: &Caveat| matches!(caveat.reason, CaveatReason::OrderVaries(_));
            unstable_orders.extend(prediction.caveats().into_iter().filter(is_order));
            match (renderer, prediction.name()) {
                (Renderer::Bootstrap, Ok(name)) => {
                    forecast.at_bootstrap.insert(pool, name.to_owned());
                    forecast.caveats.extend(prediction.caveats());
                }
                (Renderer::Bootstrap, Err(caveats)) => forecast.caveats.extend(without_consequences(caveats)),
                (Renderer::Cluster, Ok(name)) => _ = forecast.in_cluster.insert(pool, name.to_owned()),
                (Renderer::Cluster, Err(_)) => {}
            }
        }
        // A name promises that the install will have this render, which it does not if the cluster may make another.
        for caveat in unstable_orders {
            forecast.at_bootstrap.retain(|pool, _| !caveat.pools.contains(pool));
            forecast.caveats.add(caveat);
        }
        forecast
    }

    /// Returns the forecast that asks for the release image, if the context is an install and has no templates.
    pub(super) fn without_templates(context: &RuleContext<'_>) -> Option<Self> {
        if !can_forecast(context) || context.operator.templates.is_some() {
            return None;
        }
        let caveat = Caveat::from(CaveatReason::ConfigLeftOut(SimulationObstacle::NoReleaseImage));
        Some(Self { caveats: Caveats::from_iter([caveat.for_pool(MASTER_POOL)]), ..Self::default() })
    }

    /// Returns the name of the render that the masters will ask for.
    pub fn masters_render(&self) -> Option<&str> {
        self.at_bootstrap.get(MASTER_POOL).map(String::as_str)
    }

    /// Returns each pool but the masters' whose bootstrap render has a name, with that name.
    pub fn other_renders(&self) -> impl Iterator<Item = (&String, &String)> {
        self.at_bootstrap.iter().filter(|(pool, _)| *pool != MASTER_POOL)
    }
}

/// Drops the caveats for absent stock configs and an absent OS image, unless there are no others. In an install both
/// come from the templates, so their absence only follows from another caveat.
fn without_consequences(caveats: Caveats) -> Caveats {
    let is_consequence =
        |caveat: &Caveat| matches!(caveat.reason, CaveatReason::NoStockConfigs(_) | CaveatReason::NoOsImage);
    if caveats.iter().all(is_consequence) {
        return caveats;
    }
    caveats.into_iter().filter(|caveat| !is_consequence(caveat)).collect()
}
