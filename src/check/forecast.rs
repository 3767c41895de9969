//! This file predicts the name of the render that an install's masters will ask for, as an [`InstallForecast`].

use super::context::RuleContext;
use super::simulation;
use crate::cluster::prediction::PoolPrediction;
use crate::generate::controller_config::bootstrap::BootstrapControllerConfig;
use crate::model::caveat::{Caveat, CaveatReason, Caveats, SimulationObstacle};
use crate::model::release::ReleaseFeature;
use crate::render::renderer::Renderer;

const POOL: &str = "master";

/// What is known of the render that an install's masters will boot with.
#[derive(Clone, Debug, Default)]
pub struct InstallForecast {
    /// The render's name, unless a caveat affects it.
    pub name: Option<String>,
    pub caveats: Caveats,
}

/// Returns the install's ControllerConfig, if the context is the one whole install among the inputs, and mclens
/// simulates the template controller of its release.
fn controller_config<'a>(context: &'a RuleContext<'_>) -> Option<&'a BootstrapControllerConfig> {
    let can_forecast = context.install().is_some() && context.has(ReleaseFeature::TEMPLATE_CONTROLLER);
    context.operator.install.as_deref().filter(|_| can_forecast)
}

/// Predicts the masters' bootstrap render, if the context is an install and the templates are at hand.
pub fn predict_masters(context: &RuleContext<'_>) -> Option<PoolPrediction> {
    controller_config(context)?;
    context.operator.templates.as_ref()?;
    let cluster =
        simulation::build_install_cluster(context, context.install()?.bootstrap_objects(), Renderer::Bootstrap);
    let cluster =
        cluster.with_unread(context.install()?.loaded_assets().into_iter().flat_map(|asset| &asset.file.problems));
    Some(cluster.predict(&cluster.pool(POOL).ok()?))
}

impl InstallForecast {
    pub fn from_prediction(prediction: &PoolPrediction) -> Self {
        match prediction.name() {
            Ok(name) => Self { name: Some(name.to_owned()), caveats: prediction.caveats() },
            Err(caveats) => Self { name: None, caveats: without_consequences(caveats) },
        }
    }

    /// Returns the forecast that lists all that is lacking, if the context is an install and has no templates.
    pub fn without_templates(context: &RuleContext<'_>) -> Option<Self> {
        let operator = &context.operator;
        let controller = controller_config(context).filter(|_| operator.templates.is_none())?;
        let obstacles = controller.missing_inputs(None).into_iter().chain([SimulationObstacle::NoTemplates]);
        let advice = CaveatReason::Note(operator.payload.how_to_get_templates(&controller.host_objects));
        let reasons = obstacles.map(CaveatReason::ConfigLeftOut).chain([advice]);
        Some(Self { name: None, caveats: reasons.map(|reason| Caveat::from(reason).for_pool(POOL)).collect() })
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
