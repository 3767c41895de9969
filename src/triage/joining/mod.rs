//! This step of the triage finds the machines that fail before they have a Node. No pool or node shows them, so the
//! evidence is in logs and in the pointer configs with which they boot.
//!
//! `standing` picks the logged errors that nothing in the inputs shows to have passed, and `pointer` checks each pointer
//! config against the cluster. Both give a `JoinDiagnosis`. `connect` then puts an effect under its cause, as a console's
//! error 500 under the server's reason for it. `culprits` and `advice` complete each diagnosis to a [`JoinFault`].

mod advice;
mod certificates;
mod connect;
mod culprits;
mod pointer;
mod served;
mod standing;

use super::trouble::{RepairAdvice, TroubleCulprit};
use super::{TriageContext, TriageFindings};
use crate::input::reports::FileReports;
use crate::input::reports::pointer::PointerConfig;
use crate::logs::joining::JoinError;
use crate::logs::joining::class::JoinClass;
use crate::logs::log::line::LogTime;
use crate::logs::message::FailureMessage;
use crate::model::caveat::{Caveat, CaveatReason, JoinDoubt, JoinQuestion, OpenQuestion};
use crate::model::object::InputOrigin;
use crate::model::paths;
use crate::model::words::distinct;

/// What keeps machines from joining the cluster.
#[derive(Default)]
pub struct JoinFindings {
    /// The faults, the earliest stage first.
    pub faults: Vec<JoinFault>,
    /// The errors that also occur in a healthy install, where nothing shows whether they will pass. Each has a caveat.
    pub suspicions: Vec<JoinFault>,
}

/// One class of failure of the machines of one pool.
pub struct JoinFault {
    pub class: JoinClass,
    pub pool: Option<String>,
    /// The host names of the machines, where their logs give them.
    pub machines: Vec<String>,
    /// The pointer config that has the fault, if no log shows a machine that failed with it.
    pub unused_pointer: Option<String>,
    /// Whole sentences that say why it happens.
    pub cause: String,
    pub culprits: Vec<TroubleCulprit>,
    pub advice: RepairAdvice,
    /// The logged errors: first the cause, and then its effects.
    pub evidence: Vec<JoinEvidence>,
}

/// A logged error, with where and when it appeared.
pub struct JoinEvidence {
    pub machine: Option<String>,
    pub message: FailureMessage,
    pub origin: InputOrigin,
    pub time: Option<LogTime>,
    pub count: usize,
    /// The number of the last attempt, where the program counts them.
    pub attempts: Option<u32>,
}

/// An error with the file that it comes from.
#[derive(Clone, Copy)]
struct LoggedError<'a> {
    error: &'a JoinError,
    file: &'a FileReports,
    is_named_by_user: bool,
}

impl<'a> LoggedError<'a> {
    /// Returns the machine that fails. A console does not name it, but a log bundle names the file after it.
    fn machine(&self) -> Option<&'a str> {
        if !self.error.task.is_of_machine() {
            return None;
        }
        self.error.machine.as_deref().or_else(|| paths::file_name(&self.file.origin).strip_suffix("-serial.log"))
    }

    fn to_evidence(self) -> JoinEvidence {
        let error = self.error;
        JoinEvidence {
            machine: self.machine().map(str::to_owned),
            message: error.message.clone(),
            origin: InputOrigin { file: self.file.origin.clone(), line: error.line.try_into().unwrap_or(0) },
            time: error.last_seen,
            count: error.count,
            attempts: error.attempts,
        }
    }
}

/// A fault before it is put into words.
struct JoinDiagnosis<'a> {
    class: JoinClass,
    pool: Option<String>,
    /// The errors that report the fault itself.
    errors: Vec<LoggedError<'a>>,
    /// The errors that only follow from it.
    effects: Vec<LoggedError<'a>>,
    /// The pointer config in which the fault lies, and a sentence that says how.
    pointer: Option<(&'a PointerConfig, String)>,
    /// Why the errors may yet pass. It is `None` for a fault that stands.
    doubt: Option<JoinDoubt>,
}

impl<'a> JoinDiagnosis<'a> {
    fn new(class: JoinClass, pool: Option<String>) -> Self {
        Self { class, pool, errors: Vec::new(), effects: Vec::new(), pointer: None, doubt: None }
    }

    fn all_errors(&self) -> impl Iterator<Item = &LoggedError<'a>> {
        self.errors.iter().chain(&self.effects)
    }

    /// Returns the error that stands for all where only one can be used, as in the advice.
    fn first_error(&self) -> Option<&'a JoinError> {
        self.all_errors().next().map(|logged| logged.error)
    }

    fn machines(&self) -> Vec<&'a str> {
        distinct(self.all_errors().filter_map(LoggedError::machine))
    }
}

/// Examines the logs and the pointer configs in the inputs. What they leave open is added to `findings`.
pub(super) fn examine(context: &TriageContext<'_>, findings: &mut TriageFindings) -> JoinFindings {
    let mut diagnoses = standing::diagnose_logs(context, findings);
    let pointers = pointer::check_pointers(context, &diagnoses, findings);
    diagnoses.extend(pointers.faults);
    let mut outcome = JoinFindings::default();
    for diagnosis in connect::connect_evidence(context, diagnoses) {
        let culprits = culprits::find_culprits(context, &diagnosis);
        let wording = advice::advise(context, &diagnosis, &culprits, pointers.trusted);
        let is_logged = diagnosis.first_error().is_some();
        let fault = JoinFault {
            class: diagnosis.class,
            pool: diagnosis.pool.clone(),
            machines: diagnosis.machines().into_iter().map(str::to_owned).collect(),
            unused_pointer: diagnosis.pointer.as_ref().filter(|_| !is_logged).map(|(pointer, _)| pointer.title()),
            cause: wording.cause,
            culprits,
            advice: wording.advice,
            evidence: diagnosis.all_errors().copied().map(LoggedError::to_evidence).collect(),
        };
        match diagnosis.doubt.zip(fault.evidence.first()) {
            Some((doubt, evidence)) => {
                findings.caveats.add(JoinQuestion::ErrorMayPass { file: evidence.origin.file.clone(), doubt });
                outcome.suspicions.push(fault);
            }
            None => outcome.faults.push(fault),
        }
    }
    if !outcome.faults.is_empty() {
        // A clean check of the manifests is no news beside a fault, and its remedy needs a cluster.
        let is_clean_check = |caveat: &&Caveat| {
            matches!(caveat.reason, CaveatReason::Undecided(OpenQuestion::InstallWithoutCluster { .. }))
        };
        let all = std::mem::take(&mut findings.caveats);
        findings.caveats.extend(all.iter().filter(|caveat| !is_clean_check(caveat)).cloned());
    }
    outcome
}
