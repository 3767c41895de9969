//! Connects the diagnoses of several logs and pointer configs. Those that report one fault are merged, and an error that
//! only follows from another becomes that one's evidence.

use super::{JoinDiagnosis, served, standing};
use crate::logs::joining::class::JoinClass;
use crate::model::caveat::JoinDoubt;
use crate::triage::TriageContext;

/// Returns one diagnosis for each cause, the earliest stage first.
pub(super) fn connect_evidence<'a>(
    context: &TriageContext<'_>,
    mut found: Vec<JoinDiagnosis<'a>>,
) -> Vec<JoinDiagnosis<'a>> {
    // A manifest that can never be created must be the first error of its diagnosis, since the advice is for that one.
    found.sort_by_cached_key(|diagnosis| (diagnosis.doubt.is_some(), diagnosis.class, manifest_blame(diagnosis)));
    let mut diagnoses: Vec<JoinDiagnosis<'a>> = Vec::new();
    for diagnosis in found {
        match diagnoses.iter_mut().find(|known| is_same_fault(known, &diagnosis)) {
            Some(known) => known.merge(diagnosis),
            None => diagnoses.push(diagnosis),
        }
    }
    while let Some((cause, effect)) = find_cause_and_effect(&diagnoses) {
        let removed = diagnoses.remove(effect);
        diagnoses[if cause > effect { cause - 1 } else { cause }].add_effect(removed);
    }
    for diagnosis in &mut diagnoses {
        explain_error_500_from_objects(context, diagnosis);
    }

    // The logs of a dump hold every passing error, so a doubtful one is told only if there is nothing better to tell.
    let has_better = diagnoses.iter().any(|diagnosis| diagnosis.doubt.is_none())
        || !context.survey.nodes.is_empty()
        || context.request.explanation.has_findings();
    diagnoses.retain(|diagnosis| {
        let is_named = diagnosis.all_errors().any(|logged| logged.is_named_by_user);
        diagnosis.doubt.is_none() || is_named || !has_better
    });
    diagnoses.sort_by_key(|diagnosis| diagnosis.class);
    diagnoses
}

/// How far a manifest that cannot be created is itself to blame. The variants are ordered from most to least.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum ManifestBlame {
    AtFault,
    Unknown,
    WaitsForOperators,
}

fn manifest_blame(diagnosis: &JoinDiagnosis<'_>) -> Option<ManifestBlame> {
    let error = diagnosis.first_error().filter(|_| diagnosis.class == JoinClass::BootCreate)?;
    Some(if standing::is_manifest_at_fault(error) {
        ManifestBlame::AtFault
    } else if standing::waits_for_operators(error) {
        ManifestBlame::WaitsForOperators
    } else {
        ManifestBlame::Unknown
    })
}

fn may_be_same_pool(first: &JoinDiagnosis<'_>, second: &JoinDiagnosis<'_>) -> bool {
    first.pool.is_none() || second.pool.is_none() || first.pool == second.pool
}

fn is_same_fault(known: &JoinDiagnosis<'_>, other: &JoinDiagnosis<'_>) -> bool {
    let has_two_pointers = known.pointer.is_some() && other.pointer.is_some();
    // Errors of one class may wrap different ones, such as a failed pull and a full disk.
    let errors = known.first_error().zip(other.first_error()).filter(|_| known.class == JoinClass::FirstbootOs);
    let wraps_other_error = errors.is_some_and(|(first, second)| first.message.class != second.message.class);
    known.class == other.class && may_be_same_pool(known, other) && !has_two_pointers && !wraps_other_error
}

impl<'a> JoinDiagnosis<'a> {
    fn merge(&mut self, other: Self) {
        // Every install has manifests that wait, and they say nothing about one that is at fault.
        if manifest_blame(&other) > manifest_blame(self) {
            return;
        }
        self.pool = self.pool.take().or(other.pool);
        self.pointer = self.pointer.take().or(other.pointer);
        // A log bundle has the same lines in a unit's log and in the whole journal.
        for logged in other.errors {
            let is_repeat = self.errors.iter().any(|known| {
                known.error.message.text == logged.error.message.text && known.machine() == logged.machine()
            });
            if !is_repeat {
                self.errors.push(logged);
            }
        }
    }

    fn add_effect(&mut self, effect: JoinDiagnosis<'a>) {
        // A machine that keeps failing shows that the cause is no stray request. But workers do keep failing until the
        // bootstrap is over.
        let stays_doubtful = effect.doubt.is_some() || self.doubt == Some(JoinDoubt::WorkersWaitForBootstrap);
        if !stays_doubtful {
            self.doubt = None;
        }
        if self.pool.is_none() && !self.class.is_on_bootstrap_host() {
            self.pool = effect.pool;
        }
        if effect.class == JoinClass::BootCreate {
            // One waiting manifest stands for the dozens that there are.
            self.effects.extend(effect.errors.first());
        } else {
            self.effects.extend(effect.errors.into_iter().chain(effect.effects));
        }
    }
}

/// Returns the positions of a diagnosis and of another that only follows from it.
fn find_cause_and_effect(diagnoses: &[JoinDiagnosis<'_>]) -> Option<(usize, usize)> {
    let pairs = (0..diagnoses.len()).flat_map(|cause| (0..diagnoses.len()).map(move |effect| (cause, effect)));
    pairs
        .filter(|(cause, effect)| cause != effect)
        .find(|(cause, effect)| leads_to(&diagnoses[*cause], &diagnoses[*effect]))
}

fn leads_to(cause: &JoinDiagnosis<'_>, effect: &JoinDiagnosis<'_>) -> bool {
    use JoinClass::*;
    if effect.pointer.is_some() {
        return false;
    }
    let keeps_port_shut = matches!(cause.class, BootManifest | BootRender);
    match effect.class {
        FetchRefused | FetchUnreachable | Unclassified if keeps_port_shut => true,
        Fetch500 => {
            let is_conversion =
                cause.class == SpecVersion && cause.first_error().is_some_and(|error| error.task.is_of_server());
            (cause.class.causes_error_500() || is_conversion) && may_be_same_pool(cause, effect)
        }
        ServeTls => cause.class.is_about_certificate(),
        // The operators that define the kinds run on the masters.
        BootCreate if manifest_blame(effect) != Some(ManifestBlame::AtFault) => {
            cause.doubt.is_none()
                && cause.class != BootCreate
                && cause.pool.as_deref().is_none_or(|pool| pool == "master")
        }
        _ => false,
    }
}

/// Gives an error 500 its reason, if the inputs lack the server's log and the cluster's objects show what that says.
fn explain_error_500_from_objects(context: &TriageContext<'_>, diagnosis: &mut JoinDiagnosis<'_>) {
    let has_server_log = diagnosis.errors.iter().any(|logged| logged.error.task.is_of_server());
    if diagnosis.class != JoinClass::Fetch500 || has_server_log {
        return;
    }
    let Some(pool) = &diagnosis.pool else { return };
    if let Some(class) = served::pool_service(context, pool).failure_class() {
        diagnosis.class = class;
        diagnosis.doubt = None;
    }
}
