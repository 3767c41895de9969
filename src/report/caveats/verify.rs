//! The words for why `verify` could not check something. "It" is the render, pool or config in question.

use super::{CaveatWording, simulation};
use crate::model::caveat::{SimulationObstacle, VerifyObstacle};
use crate::model::words::join_with_and;

pub(super) fn obstacle(obstacle: &VerifyObstacle) -> CaveatWording {
    use VerifyObstacle::*;
    let say = |message: &str| CaveatWording::new(message);
    match obstacle {
        NotWhole(how) => say(how),
        NotGenerated(SimulationObstacle::NoTemplates) => say("needs --templates"),
        NotGenerated(cause) => simulation::obstacle(cause),
        NotPredicted(reason) => super::wording(reason),
        NoStockConfigs => say("the inputs lack the operator's own sources for it"),
        OperatorUpgrading => say("the operator is being upgraded, and does not render until all its sources are new"),
        InputAbsent(object) => say(&format!("it depends on {object}, which is not among the inputs")),
        NothingCallsForIt => say("the object from which it is generated is not among the inputs"),
        OwnerAbsent(owner) => say(&format!("{owner} is not among the inputs, or no longer gives it")),
        NotInTemplates => say("the templates make no config of this name"),
        TemplatesDiffer(entries) => say(&format!(
            "the templates differ in {}: they are another build's, or it is stale or edited",
            join_with_and(entries, 1)
        )),
        MoreRegistriesThanInputs => say("it holds more than the mirror sets and the Image among the inputs give"),
        OtherBuild => say("another build of the operator wrote it"),
        OtherSpelling => say("it has the same settings in other bytes, as another z-stream writes them"),
    }
}
