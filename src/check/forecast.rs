//! The name that an install's masters will ask for.

use super::context::RuleContext;
use super::simulation;
use crate::model::caveat::{Caveat, CaveatReason, Caveats, ReleaseAnswer, SimulationObstacle};
use crate::model::release::{Release, ReleaseFeature};
use crate::render::renderer::Renderer;

const POOL: &str = "master";

/// What is known of the render that an install's masters will boot with.
#[derive(Clone, Debug, Default)]
pub struct InstallForecast {
    /// The render's name, unless a caveat affects it.
    pub name: Option<String>,
    pub caveats: Caveats,
}

impl InstallForecast {
    /// Returns `None` unless the context is the one whole install among the inputs.
    pub fn new(context: &RuleContext<'_>) -> Option<Self> {
        let install = context.install()?;
        let operator = &context.operator;
        let controller = operator.install.as_ref()?;
        if !context.has(ReleaseFeature::TEMPLATE_CONTROLLER) {
            return None;
        }
        if operator.templates.is_none() {
            let obstacles = controller.lacking(None).into_iter().chain([SimulationObstacle::NoTemplates]);
            let advice = CaveatReason::Note(operator.payload.how_to_get_templates(&controller.beside));
            let reasons = obstacles.map(CaveatReason::ConfigLeftOut).chain([advice]);
            let caveats = reasons.map(|reason| Caveat::from(reason).for_pool(POOL)).collect();
            return Some(Self { name: None, caveats });
        }
        let cluster = simulation::whole(context, install.bootstrap_objects(), Renderer::Bootstrap);
        let prediction = cluster.predict(&cluster.pool(POOL).ok()?);
        Some(match prediction.name() {
            Ok(name) => Self { name: Some(name.to_owned()), caveats: prediction.caveats() },
            Err(caveats) => Self { name: None, caveats: without_consequences(caveats) },
        })
    }

    /// Another release fits the evidence too.
    pub fn allow_for(&mut self, other: &Self, release: Release) {
        if self.name.take_if(|name| other.name.as_ref() != Some(name)).is_some() {
            let answer = ReleaseAnswer::Name(other.name.clone().unwrap_or_default());
            self.caveats.add(CaveatReason::ReleasesDisagree(vec![(release, answer)]));
        }
    }
}

/// An install's stock configs and OS image come from the templates, so their absence only follows from another caveat.
fn without_consequences(caveats: Caveats) -> Caveats {
    let is_consequence =
        |caveat: &Caveat| matches!(caveat.reason, CaveatReason::NoStockConfigs(_) | CaveatReason::NoOsImage);
    if caveats.iter().all(is_consequence) {
        return caveats;
    }
    caveats.into_iter().filter(|caveat| !is_consequence(caveat)).collect()
}
