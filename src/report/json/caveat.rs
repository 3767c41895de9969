//! This file defines the JSON for the caveats that every command's output has.

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::caveat;
use crate::report::caveats::{self, CaveatWording};

/// Something that mclens cannot tell.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Caveat")]
pub struct CaveatJson {
    /// A stable id, such as `not-simulated`, `unread`, `redacted` or `releases-disagree`. More may be added.
    reason: &'static str,
    /// The parts of the answer that it makes uncertain. It is empty for a mere remark.
    affects: Vec<AnswerPartJson>,
    /// The pools to which it applies. It is empty if that is not known.
    pools: Vec<String>,
    file: Option<String>,
    /// What is unknown.
    message: String,
    /// What you can do about it.
    remedy: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "AnswerPart")]
enum AnswerPartJson {
    /// The question that the command answers. Unless something was found, the exit code is then 3.
    Verdict,
    /// The name of a render.
    Name,
    /// What a change does to the nodes.
    Impact,
}

impl From<&caveat::Caveat> for CaveatJson {
    fn from(caveat: &caveat::Caveat) -> Self {
        let CaveatWording { message, remedy } = caveats::wording(&caveat.reason);
        let caveat::AffectedAnswers { verdict, name, impact } = caveat.affects;
        let parts =
            [(verdict, AnswerPartJson::Verdict), (name, AnswerPartJson::Name), (impact, AnswerPartJson::Impact)];
        Self {
            reason: caveats::reason_id(caveat.reason.id()),
            affects: parts.into_iter().filter(|(is_affected, _)| *is_affected).map(|(_, part)| part).collect(),
            pools: caveat.pools.clone(),
            file: caveat.file.as_deref().map(str::to_owned),
            message,
            remedy,
        }
    }
}
