//! From the difference between two renders to the inputs that caused it.
//!
//! A hash proves a difference. A cause is proven only if amending its input gives the lost render, if a file holds the
//! input word for word, or if the difference lies in a user's own config. All else is likely.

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    Proven,
    Likely,
}

/// Why a cause is only likely.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doubt {
    NoTemplates,
    /// No change of the inputs at hand gives the whole of the lost render.
    NotReproduced,
    /// These would give the same render.
    Rivals(Vec<Input>),
    OutOfTime,
    /// The cluster's inputs no longer give its own render.
    InputsChangedSince,
    /// The render that is compared with is redacted, altered, or not the install-time one.
    Baseline,
}

#[derive(Clone, Debug)]
pub struct Cause {
    pub story: &'static Story,
    pub input: Option<Input>,
    pub values: Values,
    /// The value at bootstrap is one of several that render alike.
    pub has_other_values: bool,
    pub grounds: Grounds,
    pub doubt: Option<Doubt>,
    /// What it accounts for.
    pub targets: Vec<ConfigTarget>,
}

impl Cause {
    pub fn certainty(&self) -> Certainty {
        if self.doubt.is_none() { Certainty::Proven } else { Certainty::Likely }
    }
}

/// The proven first. `fit` is `None` if the baseline's sources are not at hand.
pub fn find(case: &Case<'_>, fit: Option<&Fit>, is_baseline_sound: bool) -> Vec<Cause> {
    let lost = Parts::of(case.lost);
    let all = lost.differences(&Parts::of(case.baseline));
    let fit = fit.filter(|fit| !fit.fitted.is_empty() && (fit.is_exact || !fit.rest.is_empty()));
    let mut faults: Vec<Fault> =
        fit.iter().flat_map(|fit| &fit.fitted).map(|fitted| reproduced(fitted, &all)).collect();
    let mut open = Vec::new();
    for difference in fit.map_or(&all, |fit| &fit.rest) {
        match certain::fault(case, difference, &lost) {
            Some(fault) => faults.push(fault),
            None => open.push(difference.clone()),
        }
    }
    open.retain(|difference| !attach(&mut faults, difference));
    let is_all_accounted_for = open.is_empty();
    let is_order = |difference: &Difference| matches!(difference.part, Part::Order(_));
    if !open.iter().all(is_order) {
        open.retain(|difference| !is_order(difference));
    }
    faults.extend(likely::faults(case, open));

    let doubt = |fault: &Fault| match (&fault.grounds, fit) {
        _ if !is_baseline_sound => Some(Doubt::Baseline),
        (Grounds::Verbatim | Grounds::UsersConfig, _) => None,
        (Grounds::Reproduced, Some(fit)) if is_all_accounted_for => match () {
            () if !fit.is_faithful => Some(Doubt::InputsChangedSince),
            () if !fault.rivals.is_empty() => Some(Doubt::Rivals(fault.rivals.clone())),
            () if !fit.is_finished => Some(Doubt::OutOfTime),
            () => None,
        },
        _ if !case.has_templates && may_be_in_templates(case, fault) => Some(Doubt::NoTemplates),
        _ => Some(Doubt::NotReproduced),
    };
    let cause = |mut fault: Fault| {
        if fault.input.as_ref().is_some_and(is_proxy) {
            certain::narrow_proxy(&mut fault);
        }
        let targets = distinct(fault.differences.iter().map(|difference| difference.part.target()));
        let (story, doubt) = (choose::story(case, &fault), doubt(&fault));
        Cause {
            story,
            doubt,
            input: fault.input,
            values: fault.values,
            has_other_values: fault.has_other_values,
            grounds: fault.grounds,
            targets,
        }
    };
    let faults = faults.into_iter().map(|fault| strengthened(case, fault, &lost));
    let mut causes: Vec<Cause> = merged(faults).into_iter().map(cause).collect();
    causes.sort_by_key(|cause| cause.doubt.is_some());
    swept(case, causes)
}

fn is_proxy(input: &Input) -> bool {
    input.kind == ObjectKind::Proxy && input.is_within("status")
}

fn may_be_in_templates(case: &Case<'_>, fault: &Fault) -> bool {
    let is_of_templates = |input: &Input| {
        matches!(
            input.kind,
            ObjectKind::Infrastructure
                | ObjectKind::Network
                | ObjectKind::Dns
                | ObjectKind::ApiServer
                | ObjectKind::ControllerConfig
        )
    };
    fault.grounds == Grounds::Reproduced
        || fault.input.as_ref().is_some_and(is_of_templates)
        || fault.differences.iter().any(|one| case.setter(one).is_some_and(|setter| setter.object.is_template()))
}

fn reproduced(fitted: &Fitted, all: &[Difference]) -> Fault {
    let amendment = &fitted.amendment;
    let differences = all.iter().filter(|difference| fitted.parts.contains(&difference.part)).cloned().collect();
    let presence = match &amendment.act {
        Act::LeaveOut(_) => Presence::OnlyInCluster,
        Act::Put(_) if amendment.values == Values::of_presence(true) => Presence::OnlyAtBootstrap,
        Act::Set { .. } if amendment.input.as_ref().is_some_and(|input| input.name.is_none()) => {
            Presence::OnlyAtBootstrap
        }
        _ => Presence::Both,
    };
    // To lack an object is to lack its fields, and a field that is unset has none below it.
    let is_same = |rival: &Input, own: &Input| {
        rival.is_same_object(own) && rival.field.as_ref().zip(own.field.as_ref()).is_none_or(|(a, b)| a.overlaps(b))
    };
    let rivals = fitted.rivals.iter().filter_map(|rival| rival.input.clone());
    let rivals = distinct(rivals.filter(|rival| amendment.input.as_ref().is_none_or(|own| !is_same(rival, own))));
    let has_other_values =
        fitted.rivals.iter().any(|rival| rival.input == amendment.input && rival.values != amendment.values);
    let fault = Fault::new(amendment.input.clone(), Grounds::Reproduced, differences);
    Fault { values: amendment.values.clone(), presence, rivals, has_other_values, ..fault }
}

/// What is reproduced and would also be certain without that does not depend on the rest being reproduced.
fn strengthened(case: &Case<'_>, fault: Fault, lost: &Parts) -> Fault {
    let Some(input) = fault.input.as_ref().filter(|_| fault.grounds == Grounds::Reproduced) else { return fault };
    let real = fault.differences.iter().filter(|one| !matches!(one.part, Part::Order(_)));
    let is_same = |other: &Input| {
        other.is_same_object(input) || input.kind == ObjectKind::ConfigMap && other.kind == ObjectKind::Proxy
    };
    match real.filter_map(|one| certain::fault(case, one, lost)).find(|other| other.input.as_ref().is_some_and(is_same))
    {
        Some(other) => Fault { grounds: other.grounds, input: other.input, ..fault },
        None => fault,
    }
}

/// Adds a difference to a fault of which it is a side effect, if there is one.
fn attach(faults: &mut [Fault], difference: &Difference) -> bool {
    let follows = |fault: &&mut Fault| match fault.grounds {
        Grounds::Verbatim => fault.input.as_ref().is_some_and(is_proxy) && certain::follows_proxy(difference),
        // Where a key or an argument was replaced, only the lost render has the old one.
        Grounds::UsersConfig => {
            let key = |part: &Part| match part {
                Part::Item { text, .. } => text.split('=').next().map(str::to_owned),
                _ => None,
            };
            let is_replaced = |own: &Difference| {
                matches!(own.part, Part::SshKey { .. } | Part::Item { .. })
                    && (own.part.target(), key(&own.part)) == (difference.part.target(), key(&difference.part))
            };
            matches!(difference.part, Part::Order(_))
                || difference.cluster.is_empty() && fault.differences.iter().any(is_replaced)
        }
        _ => false,
    };
    let Some(fault) = faults.iter_mut().find(follows) else { return false };
    if !matches!(difference.part, Part::Order(_)) {
        fault.presence = Presence::Both;
    }
    fault.differences.push(difference.clone());
    true
}

/// One fault for each input. The fields of a proxy, and those of an object that one side lacks, count as one.
fn merged(faults: impl Iterator<Item = Fault>) -> Vec<Fault> {
    let mut merged: Vec<Fault> = Vec::new();
    for fault in faults {
        let is_twin = |other: &&mut Fault| match (&other.input, &fault.input) {
            (Some(a), Some(b)) if other.grounds == fault.grounds => {
                a == b || is_proxy(a) && is_proxy(b) || a.name.is_none() && a.is_same_object(b)
            }
            (Some(a), Some(b)) => {
                a == b && other.grounds == Grounds::Reproduced && matches!(fault.grounds, Grounds::Inferred(_))
            }
            _ => false,
        };
        let Some(twin) = merged.iter_mut().find(is_twin) else {
            merged.push(fault);
            continue;
        };
        if let Some(input) =
            twin.input.as_mut().filter(|input| input.name.is_none() && fault.grounds == Grounds::Reproduced)
        {
            (input.field, twin.values) = (None, Values::of_presence(true));
        }
        // What reproduces only part of its input's differences is no more than a guess at its value.
        if twin.grounds != fault.grounds {
            (twin.grounds, twin.values.bootstrap, twin.has_other_values) = (fault.grounds, None, false);
        }
        twin.differences.extend(fault.differences);
        twin.rivals.extend(fault.rivals);
    }
    merged
}

/// Ignition from another install or another release differs in nearly everything, and the rest follows from that.
fn swept(case: &Case<'_>, mut causes: Vec<Cause>) -> Vec<Cause> {
    let is_image = |cause: &Cause| cause.story == story::IMAGE_MISMATCH;
    let mut lead = match causes.iter().position(|cause| cause.story == story::OTHER_ATTEMPT) {
        Some(index) => causes.remove(index),
        None if case.is_of_other_build && causes.iter().any(is_image) => Cause {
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
    lead.targets.extend(causes.extract_if(.., follows).flat_map(|cause| cause.targets));
    std::iter::once(lead).chain(causes).collect()
}

impl Doubt {
    /// What would settle it.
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
