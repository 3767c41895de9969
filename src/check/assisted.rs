//! This file gives the forecast for agent-based and ZTP installs. The assisted service runs both, and adds configs of
//! its own that no input shows, so no further input would let mclens name their renders.

use super::context::{ManifestUse, RuleContext};
use super::forecast::InstallForecast;
use crate::input::install::InstallKind;
use crate::model::caveat::{CaveatReason, SimulationObstacle};

pub fn is_assisted_install(context: &RuleContext<'_>) -> bool {
    let is_agent_based = context.install().is_some_and(|install| install.kind == InstallKind::Agent);
    is_agent_based || matches!(context.mode, ManifestUse::Site(_))
}

/// Returns the one forecast that stands for all such installs among the inputs.
pub fn forecast() -> InstallForecast {
    let reason = CaveatReason::ConfigLeftOut(SimulationObstacle::AssistedServiceConfigs);
    InstallForecast { caveats: [reason].into_iter().collect(), ..InstallForecast::default() }
}
