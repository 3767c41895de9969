//! Wraps amendments of the inputs as edits, so that the search can combine them with the other edits.

use rayon::prelude::*;

use super::{EditStage, GuessScope, RankedEdits, SearchEdit};
use crate::explain::search::amendments::{self, AmendmentAction, InputAmendment};
use crate::explain::search::guidance::{EditLikelihood, SearchDeadline, SearchEvidence};
use crate::explain::search::start::SearchStart;
use crate::model::kind::ObjectKind;
use crate::model::tree::JsonTree;
use crate::model::words::{distinct, join_with_and};

/// An edit that applies one or more amendments to the inputs.
struct AmendInputs {
    amendments: Vec<InputAmendment>,
    /// Whether the amendments together give all the inputs as the bootstrap render read them.
    covers_all_inputs: bool,
    known_render: Option<JsonTree>,
}

impl AmendInputs {
    fn new(amendments: Vec<InputAmendment>) -> Self {
        Self { amendments, covers_all_inputs: false, known_render: None }
    }

    fn all_inputs(amendments: Vec<InputAmendment>) -> Self {
        Self { covers_all_inputs: true, ..Self::new(amendments) }
    }
}

impl SearchEdit for AmendInputs {
    fn describe(&self) -> String {
        if self.covers_all_inputs {
            return "with the inputs as the bootstrap render read them".to_owned();
        }
        join_with_and(self.amendments.iter().map(InputAmendment::describe), 3)
    }

    fn evidence(&self) -> Option<String> {
        if let [only] = &self.amendments[..] { only.evidence.clone() } else { None }
    }

    fn stage(&self) -> EditStage {
        EditStage::Sources
    }

    fn amendments(&self) -> &[InputAmendment] {
        &self.amendments
    }

    fn known_render(&self) -> Option<&JsonTree> {
        self.known_render.as_ref()
    }
}

pub fn find(
    start: &SearchStart,
    evidence: &SearchEvidence<'_>,
    scope: GuessScope,
    deadline: SearchDeadline,
    edits: &mut RankedEdits,
) {
    let mut all = amendments::find_all(start, evidence);
    if scope == GuessScope::EvidencedValues {
        all.retain(|amendment| {
            amendment.evidence.is_some() || !matches!(amendment.action, AmendmentAction::Set { .. })
        });
    }
    // The API server's TLS profile reaches the templates too, so without them it can never give a whole render.
    if !start.generators.has_templates() {
        all.retain(|amendment| amendment.input.as_ref().is_none_or(|input| input.kind != ObjectKind::ApiServer));
    }
    let whole_sides = amendments::groups_for_all_inputs(start, evidence);
    edits.add(
        "the install's manifests",
        EditLikelihood::Indicated,
        whole_sides.into_iter().map(AmendInputs::all_inputs),
    );
    edits.add(
        "source configs",
        EditLikelihood::Likely,
        amendments::groups_by_creation_time(&all).into_iter().map(AmendInputs::new),
    );

    let useful = without_repeats(start, all, deadline);
    let group_of = |useful: &UsefulAmendment| (useful.amendment.edit_kind(), useful.amendment.likelihood as u32);
    for group in distinct(useful.iter().map(group_of)) {
        let in_group: Vec<&UsefulAmendment> = useful.iter().filter(|useful| group_of(useful) == group).collect();
        let singles = in_group.iter().map(|useful| AmendInputs {
            known_render: useful.render.clone(),
            ..AmendInputs::new(vec![useful.amendment.clone()])
        });
        edits.add(in_group[0].amendment.edit_kind(), in_group[0].amendment.likelihood, singles);
    }
}

/// An amendment that is worth trying, with the render that it gives if that had to be computed to find out.
struct UsefulAmendment {
    amendment: InputAmendment,
    render: Option<JsonTree>,
}

/// Drops the amendments that change nothing, or that have the same effect as a likelier one.
fn without_repeats(start: &SearchStart, all: Vec<InputAmendment>, deadline: SearchDeadline) -> Vec<UsefulAmendment> {
    let effect = |amendment: &InputAmendment| match amendment.action {
        AmendmentAction::Set { .. } if !deadline.has_passed() => {
            amendments::render_amended(start, [amendment]).map(|amended| amended.spec)
        }
        _ => None,
    };
    let effects: Vec<Option<JsonTree>> = all.par_iter().map(effect).collect();
    let mut useful: Vec<UsefulAmendment> = Vec::new();
    for (index, (amendment, effect)) in all.into_iter().zip(&effects).enumerate() {
        let is_useful = match &amendment.action {
            AmendmentAction::Set { .. } => {
                effect.as_ref().is_some_and(|spec| *spec != start.spec) && !effects[..index].contains(effect)
            }
            AmendmentAction::LeaveOut(object) => !useful
                .iter()
                .any(|other| matches!(&other.amendment.action, AmendmentAction::LeaveOut(same) if same.identity() == object.identity())),
            AmendmentAction::Put(_) | AmendmentAction::Tuning(_) | AmendmentAction::BootstrapNames | AmendmentAction::OtherBuild(_) => true,
        };
        if is_useful {
            useful.push(UsefulAmendment { amendment, render: effect.clone() });
        }
    }
    useful
}
