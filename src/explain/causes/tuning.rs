//! Names the causes that lie with the Node Tuning Operator, and infers those that no replay gives.
//!
//! The kernel arguments that TuneD computed on the bootstrap host cannot be made again, so a difference in them is
//! never more than likely.

use super::catalog::{self, CauseDescription};
use super::context::{CauseEvidence, FaultyInput, MismatchContext};
use crate::explain::input::{InputValues, OperatorInput};
use crate::explain::parts::{PartDifference, RenderPart};
use crate::explain::search::amendments::TuningReplacement;
use crate::explain::tuning::{TuningInputs, input_for_difference};
use crate::generate::tuning::differences::DifferenceKind;
use crate::generate::tuning::ownership;
use crate::model::kind::ObjectKind;
use crate::model::object::ObjectLookup;

const KNOWN_DIFFERENCE: &str =
    "the tuning operator is known to treat it differently on the two sides, in just what differs";
const EDITED: &str = "the install and the cluster disagree on it, and the tuning operator makes what differs from it";

pub fn describe_replacement(replacement: &TuningReplacement) -> &'static CauseDescription {
    if replacement.removes_profile() && replacement.kind == DifferenceKind::ProfileEdited {
        return catalog::TUNING_PROFILE_APPLIED_EARLY;
    }
    describe_kind(replacement.kind)
}

fn describe_kind(kind: DifferenceKind) -> &'static CauseDescription {
    match kind {
        DifferenceKind::ArgumentsOnlyInCluster => catalog::TUNING_ARGUMENTS_ONLY_IN_CLUSTER,
        DifferenceKind::SharedCpus => catalog::TUNING_SHARED_CPUS,
        DifferenceKind::HandMadePinning => catalog::TUNING_HAND_MADE_PINNING,
        DifferenceKind::RuntimeUnseen => catalog::TUNING_RUNTIME_UNSEEN,
        DifferenceKind::DraAnnotation => catalog::TUNING_DRA_ANNOTATION,
        DifferenceKind::OldApiVersion => catalog::TUNING_OLD_API_VERSION,
        DifferenceKind::OtherRecommendation => catalog::TUNING_OTHER_RECOMMENDATION,
        DifferenceKind::OwnArgumentConfig => catalog::TUNING_OWN_ARGUMENT_CONFIG,
        DifferenceKind::OtherCpusOnline => catalog::TUNING_OTHER_CPUS_ONLINE,
        DifferenceKind::CgroupVersion => catalog::TUNING_CGROUP_VERSION,
        DifferenceKind::ProfileEdited => catalog::TUNING_PROFILE_EDITED,
    }
}

/// Takes from `unexplained` the differences that a known way of the tuning operator's accounts for.
pub fn infer_faults(context: &MismatchContext<'_>, unexplained: &mut Vec<PartDifference>) -> Vec<FaultyInput> {
    let Some(inputs) = TuningInputs::new(context.cluster, || context.manifests.to_vec(), context.release) else {
        return Vec::new();
    };
    let mut suspects = Vec::new();
    for difference in inputs.differences() {
        let (input, values) = input_for_difference(&difference, context.cluster);
        suspects.push((difference.kind, input, values, KNOWN_DIFFERENCE));
    }
    for (input, values) in inputs.edited_inputs() {
        suspects.push((DifferenceKind::ProfileEdited, input, values, EDITED));
    }
    let mut faults = Vec::new();
    for (kind, input, values, reason) in suspects {
        let covered: Vec<PartDifference> =
            unexplained.extract_if(.., |difference| may_come_from(kind, difference, context)).collect();
        if !covered.is_empty() {
            let fault = FaultyInput::new(Some(input), CauseEvidence::Inferred(reason.to_owned()), covered);
            faults.push(FaultyInput { values, description: Some(describe_kind(kind)), ..fault });
        }
    }
    faults
}

/// Whether a difference lies where `kind` shows, and no other source of the cluster's has the last word there.
fn may_come_from(kind: DifferenceKind, difference: &PartDifference, context: &MismatchContext<'_>) -> bool {
    if !kind.shows_in(&difference.part.target()) {
        return false;
    }
    let argument = if let RenderPart::Item { text, .. } = &difference.part { Some(text) } else { None };
    if kind == DifferenceKind::CgroupVersion {
        return argument.is_some_and(|text| text.contains("cgroup") || text.starts_with("psi="));
    }
    match context.source_behind(difference) {
        Some(source) => !ownership::find_sources(source.object, context.cluster).is_empty(),
        // Only the bootstrap render has the part.
        None => match kind {
            DifferenceKind::ArgumentsOnlyInCluster | DifferenceKind::OldApiVersion => false,
            DifferenceKind::ProfileEdited => argument.is_some(),
            _ => true,
        },
    }
}

/// Moves a fault of a KubeletConfig that the tuning operator made to its profile, which is what the user can change.
pub fn blame_profile(context: &MismatchContext<'_>, fault: FaultyInput) -> FaultyInput {
    let input = fault.input.as_ref().filter(|input| input.kind == ObjectKind::KubeletConfig);
    let kubelet_config = input.and_then(|input| context.cluster.find_named(input.kind, input.name.as_deref()?));
    let owner = kubelet_config.and_then(|config| config.owners().find(|(kind, _)| *kind == "PerformanceProfile"));
    let Some((_, profile)) = owner else { return fault };
    let input = Some(OperatorInput::named(ObjectKind::PerformanceProfile, profile));
    FaultyInput { input, values: InputValues::default(), has_other_values: false, ..fault }
}
