//! Works out which inputs caused the difference between the missing render and the baseline.
//!
//! A hash proves a difference, but not its cause. A cause is proven only if amending its input gives the missing
//! render, if a file holds the input word for word, or if the difference lies in a user's own config. Any other cause
//! is only likely.
//!
//! [`find_causes`] takes a [`MismatchContext`] and groups the differences by [`FaultyInput`]. These come from the
//! amendments that the search fitted, then from `certain`, and for the rest from `likely`. Each becomes a
//! [`MismatchCause`], for which `classify` picks a [`CauseDescription`] from the `catalog`.

pub mod case;
mod certain;
mod choose;
mod likely;
pub mod story;

use super::input::{Input, Values};
use super::parts::{Difference, Part, Parts};
use super::search::amendments::Act;
use super::search::fit::{Fit, Fitted};
use crate::model::kind::ObjectKind;
use crate::model::target::ConfigTarget;
use crate::model::words::{distinct, join_with_and};
use case::{Case, Fault, Grounds, Presence};
use story::Story;

/// Whether a cause is proven, or only the best fit for the evidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    Proven,
    Likely,
}

/// Whether the baseline can prove a cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BaselineState {
    /// It is the render that the starting cluster made, and it hashes to its name.
    Intact,
    /// It is redacted or altered, or it stands in for a pruned render.
    Unreliable,
}

/// Why a cause is only likely.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// The input may act through the operator's templates, and none were given.
    NoTemplates,
    /// No change of the available inputs gives the whole of the missing render.
    NotReproduced,
    /// A change of any of these other inputs would give the same render.
    Rivals(Vec<Input>),
    /// The time ran out before other inputs were ruled out.
    OutOfTime,
    /// The cluster's inputs no longer give its own render.
    InputsChangedSince,
    /// The baseline is redacted or altered, or it stands in for a pruned render.
    Baseline,
}

/// One reason why the bootstrap host and the cluster rendered different configs.
#[derive(Clone, Debug)]
pub struct Cause {
    pub story: &'static Story,
    /// The input that differed, if one can be named.
    pub input: Option<Input>,
    pub values: Values,
    /// Whether the bootstrap value is only one of several that give the same render.
    pub has_other_values: bool,
    pub grounds: Grounds,
    /// Why the cause is only likely. It is `None` for a proven cause.
    pub doubt: Option<Doubt>,
    /// The files, units, users and fields whose changes the cause accounts for.
    pub targets: Vec<ConfigTarget>,
}

impl Cause {
    pub fn certainty(&self) -> Certainty {
        if self.doubt.is_none() { Certainty::Proven } else { Certainty::Likely }
    }
}

/// Finds the causes of a bootstrap mismatch, the proven ones first. `fit` is `None` if the baseline's sources are not
/// among the inputs.
pub fn find(context: &Case<'_>, fit: Option<&Fit>, baseline: BaselineState) -> Vec<Cause> {
    let bootstrap = Parts::of(context.lost);
    let differences = bootstrap.differences(&Parts::of(context.baseline));
    let fit = fit.filter(|fit| is_usable(fit));
    let fitted = fit.iter().flat_map(|fit| &fit.fitted);
    let mut faults: Vec<Fault> = fitted.map(|fitted| fault_from_amendment(fitted, &differences)).collect();

    let mut uncertain = Vec::new();
    for difference in fit.map_or(&differences, |fit| &fit.rest) {
        match certain::fault(context, difference, &bootstrap) {
            Some(fault) => faults.push(fault),
            None => uncertain.push(difference.clone()),
        }
    }
    let mut unexplained = Vec::new();
    for difference in uncertain {
        match faults.iter_mut().find(|fault| is_side_effect(&difference, fault)) {
            Some(fault) => add_side_effect(fault, difference),
            None => unexplained.push(difference),
        }
    }
    // A fit proves its amendments only if every other difference has a certain cause.
    let complete_fit = fit.filter(|_| unexplained.is_empty());
    // Beside a real difference, another order is taken to follow from it.
    if !unexplained.iter().all(Difference::is_reordering) {
        unexplained.retain(|difference| !difference.is_reordering());
    }
    faults.extend(likely::faults(context, unexplained));

    let faults = faults.into_iter().map(|fault| prefer_certain_evidence(context, fault, &bootstrap));
    let mut causes = Vec::new();
    for mut fault in merge_by_input(faults) {
        if fault.input.as_ref().is_some_and(is_proxy) {
            certain::narrow_proxy(&mut fault);
        }
        causes.push(Cause {
            story: choose::story(context, &fault),
            doubt: why_unproven(context, &fault, complete_fit, baseline),
            targets: distinct(fault.differences.iter().map(|difference| difference.part.target())),
            input: fault.input,
            values: fault.values,
            has_other_values: fault.has_other_values,
            grounds: fault.grounds,
        });
    }
    causes.sort_by_key(|cause| cause.doubt.is_some());
    fold_into_foreign_ignition(context, causes)
}

/// Whether a fit has amendments, and either gives the missing render or can say what still differs.
fn is_usable(fit: &Fit) -> bool {
    let accounts_for_all_bytes = fit.is_exact || !fit.rest.is_empty();
    !fit.fitted.is_empty() && accounts_for_all_bytes
}

/// Returns why a fault is only likely, or `None` if it is proven. `complete_fit` is the fit, provided that it leaves no
/// difference without a certain cause.
fn why_unproven(
    context: &Case<'_>,
    fault: &Fault,
    complete_fit: Option<&Fit>,
    baseline: BaselineState,
) -> Option<Doubt> {
    if baseline == BaselineState::Unreliable {
        return Some(Doubt::Baseline);
    }
    match (&fault.grounds, complete_fit) {
        (Grounds::Verbatim | Grounds::UsersConfig, _) => None,
        (Grounds::Reproduced, Some(fit)) => {
            if !fit.is_faithful {
                Some(Doubt::InputsChangedSince)
            } else if !fault.rivals.is_empty() {
                Some(Doubt::Rivals(fault.rivals.clone()))
            } else if !fit.is_finished {
                Some(Doubt::OutOfTime)
            } else {
                None
            }
        }
        _ if !context.has_templates && may_be_in_templates(context, fault) => Some(Doubt::NoTemplates),
        _ => Some(Doubt::NotReproduced),
    }
}

fn is_proxy(input: &Input) -> bool {
    input.kind == ObjectKind::Proxy && input.is_within("status")
}

/// Whether the operator's templates could help to prove a fault.
fn may_be_in_templates(context: &Case<'_>, fault: &Fault) -> bool {
    use ObjectKind::{ApiServer, ControllerConfig, Dns, Infrastructure, Network};
    let kind = fault.input.as_ref().map(|input| input.kind);
    let feeds_templates = matches!(kind, Some(Infrastructure | Network | Dns | ApiServer | ControllerConfig));
    let mut sources = fault.differences.iter().filter_map(|difference| context.setter(difference));
    fault.grounds == Grounds::Reproduced || feeds_templates || sources.any(|source| source.object.is_template())
}

/// Turns a fitted amendment into a fault that accounts for the differences which it closes.
fn fault_from_amendment(fitted: &Fitted, all: &[Difference]) -> Fault {
    let amendment = &fitted.amendment;
    let differences = all.iter().filter(|difference| fitted.parts.contains(&difference.part)).cloned().collect();
    let presence = match &amendment.act {
        Act::LeaveOut(_) => Presence::OnlyInCluster,
        Act::Put(_) if amendment.values == Values::only_at_bootstrap() => Presence::OnlyAtBootstrap,
        Act::Set { .. } if amendment.input.as_ref().is_some_and(|input| input.name.is_none()) => {
            Presence::OnlyAtBootstrap
        }
        _ => Presence::Both,
    };
    let rivals = fitted.rivals.iter().filter_map(|rival| rival.input.clone());
    let rivals =
        distinct(rivals.filter(|rival| amendment.input.as_ref().is_none_or(|own| !inputs_overlap(rival, own))));
    let has_other_values =
        fitted.rivals.iter().any(|rival| rival.input == amendment.input && rival.values != amendment.values);
    let fault = Fault::new(amendment.input.clone(), Grounds::Reproduced, differences);
    Fault { values: amendment.values.clone(), presence, rivals, has_other_values, ..fault }
}

/// Whether two inputs are the same object, and one's field is or includes the other's. An input without a field
/// includes them all.
fn inputs_overlap(first: &Input, second: &Input) -> bool {
    let fields = first.field.as_ref().zip(second.field.as_ref());
    first.is_same_object(second) && fields.is_none_or(|(first, second)| first.overlaps(second))
}

/// Gives a reproduced fault the evidence that makes it certain by itself, if there is any. Its proof then does not
/// depend on the other differences being reproduced.
fn prefer_certain_evidence(context: &Case<'_>, fault: Fault, bootstrap: &Parts) -> Fault {
    let (Some(input), Grounds::Reproduced) = (&fault.input, &fault.grounds) else { return fault };
    let real_differences = fault.differences.iter().filter(|difference| !difference.is_reordering());
    let mut certain_faults = real_differences.filter_map(|difference| certain::fault(context, difference, bootstrap));
    match certain_faults.find(|other| other.input.as_ref().is_some_and(|other| can_stand_for(other, input))) {
        Some(other) => Fault { grounds: other.grounds, input: other.input, ..fault },
        None => fault,
    }
}

/// Whether `certain` is the object of `reproduced`, or may be the Proxy that names that ConfigMap as its trusted CA.
fn can_stand_for(certain: &Input, reproduced: &Input) -> bool {
    let is_proxy_for_bundle = reproduced.kind == ObjectKind::ConfigMap && certain.kind == ObjectKind::Proxy;
    certain.is_same_object(reproduced) || is_proxy_for_bundle
}

/// Whether a difference follows from a fault that is already certain.
fn is_side_effect(difference: &Difference, fault: &Fault) -> bool {
    match fault.grounds {
        Grounds::Verbatim => fault.input.as_ref().is_some_and(is_proxy) && certain::follows_proxy(difference),
        Grounds::UsersConfig if difference.is_reordering() => true,
        // Where a key or an argument was replaced, only the missing render has the old one.
        Grounds::UsersConfig => {
            difference.cluster.is_empty() && fault.differences.iter().any(|new| replaces(&new.part, &difference.part))
        }
        _ => false,
    }
}

/// Whether `new` is an SSH key of the same user as `old`, or a kernel argument or extension of the same name.
fn replaces(new: &Part, old: &Part) -> bool {
    let is_replaceable = matches!(new, Part::SshKey { .. } | Part::Item { .. });
    is_replaceable && new.target() == old.target() && item_name(new) == item_name(old)
}

/// Returns a kernel argument or an extension up to its first `=`.
fn item_name(part: &Part) -> Option<&str> {
    match part {
        Part::Item { text, .. } => text.split('=').next(),
        _ => None,
    }
}

fn add_side_effect(fault: &mut Fault, difference: Difference) {
    if !difference.is_reordering() {
        fault.presence = Presence::Both;
    }
    fault.differences.push(difference);
}

/// Whether a later fault is about the same input as an earlier one. The fields of the Proxy count as one input, and so
/// do those of an object that only the bootstrap host had.
fn is_same_fault(earlier: &Fault, later: &Fault) -> bool {
    let (Some(first), Some(second)) = (&earlier.input, &later.input) else { return false };
    if earlier.grounds != later.grounds {
        return first == second
            && earlier.grounds == Grounds::Reproduced
            && matches!(later.grounds, Grounds::Inferred(_));
    }
    let are_both_proxy = is_proxy(first) && is_proxy(second);
    let are_same_unnamed_object = first.name.is_none() && first.is_same_object(second);
    first == second || are_both_proxy || are_same_unnamed_object
}

/// Merges faults, so that there is one for each input.
fn merge_by_input(faults: impl Iterator<Item = Fault>) -> Vec<Fault> {
    let mut merged: Vec<Fault> = Vec::new();
    for fault in faults {
        let Some(earlier) = merged.iter_mut().find(|earlier| is_same_fault(earlier, &fault)) else {
            merged.push(fault);
            continue;
        };
        // Several fields of an object that only the bootstrap host had are reported as the whole object.
        if let Some(input) = &mut earlier.input
            && input.name.is_none()
            && fault.grounds == Grounds::Reproduced
        {
            input.field = None;
            earlier.values = Values::only_at_bootstrap();
        }
        // A value that reproduces only some of its input's differences is no more than a guess.
        if earlier.grounds != fault.grounds {
            earlier.grounds = fault.grounds;
            earlier.values.bootstrap = None;
            earlier.has_other_values = false;
        }
        earlier.differences.extend(fault.differences);
        earlier.rivals.extend(fault.rivals);
    }
    merged
}

/// If the masters booted from the Ignition of another install attempt or release, puts that cause first. Such Ignition
/// differs in nearly everything, so the causes that follow from it are folded into it.
fn fold_into_foreign_ignition(context: &Case<'_>, mut causes: Vec<Cause>) -> Vec<Cause> {
    let is_image = |cause: &Cause| cause.story == story::IMAGE_MISMATCH;
    let mut main_cause = match causes.iter().position(|cause| cause.story == story::OTHER_ATTEMPT) {
        Some(index) => causes.remove(index),
        None if context.is_of_other_build && causes.iter().any(is_image) => Cause {
            story: story::OTHER_RELEASE,
            input: None,
            values: Values::default(),
            has_other_values: false,
            grounds: Grounds::Inferred("the images differ, and so do the builds of the controller".to_owned()),
            doubt: Some(Doubt::NotReproduced),
            targets: Vec::new(),
        },
        None => return causes,
    };
    let follows =
        |cause: &mut Cause| cause.doubt.is_some() || is_image(cause) || cause.story == story::KUBELET_CA_ROTATED;
    main_cause.targets.extend(causes.extract_if(.., follows).flat_map(|cause| cause.targets));
    std::iter::once(main_cause).chain(causes).collect()
}

impl Doubt {
    /// Says what the user can do to settle the question.
    pub fn remedy(&self) -> String {
        match self {
            Self::NoTemplates => "pass --templates with the operator's templates of this release, so that other inputs can be rendered".to_owned(),
            Self::NotReproduced => "no change of the inputs at hand gives the lost render; add the install directory, bootstrap.ign or a log bundle".to_owned(),
            Self::Rivals(rivals) => {
                let rivals = join_with_and(rivals.iter().map(|rival| format!("({rival})")), 2);
                format!("another value of {rivals} gives the same render; the install directory or a log bundle shows which it was")
            }
            Self::OutOfTime => "the time ran out before other inputs were ruled out; raise --budget".to_owned(),
            Self::InputsChangedSince => "the inputs and templates at hand do not give the cluster's own render there; pass the templates of its very build, and a dump from before any later change".to_owned(),
            Self::Baseline => "only the cluster's install-time render, whole and unaltered, shows that nothing else differed".to_owned(),
        }
    }
}
