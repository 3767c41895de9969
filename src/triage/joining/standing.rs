//! Decides which logged errors of joining machines still stand. Each log has already dropped those that its own later
//! lines clear. Here the other logs and the cluster's objects have their say.

use jiff::SignedDuration;

use super::served::{self, PoolService};
use super::{JoinDiagnosis, LoggedError};
use crate::input::reports::FileReports;
use crate::logs::joining::class::JoinClass;
use crate::logs::joining::{JoinError, JoinSuccess, JoinTask};
use crate::logs::log::line::LogTime;
use crate::model::caveat::{JoinDoubt, OpenQuestion};
use crate::model::kind::{API_KINDS, split_api_version};
use crate::model::spelling::is_spelled_alike;
use crate::triage::{TriageContext, TriageFindings};

/// Ignition makes this many attempts in its first seconds, before the network may even be up.
const FEW_ATTEMPTS: u32 = 5;
/// A machine retries every five seconds, so after this long a silence it has joined or was switched off.
const LONGEST_SILENCE: SignedDuration = SignedDuration::from_mins(15);
/// A machine that retries leaves at least this many errors in a server's log. Fewer come from a person or a scanner.
const FEWEST_RETRIES: usize = 3;
/// The operators define their kinds within this time, which is about this many of bootkube's rounds.
const LONGEST_WAIT_FOR_KINDS: SignedDuration = SignedDuration::from_mins(20);
const MOST_ROUNDS_FOR_KINDS: u32 = 1500;
/// How the names of the manifests begin that the installer and the operators write.
const STOCK_MANIFESTS: [&str; 3] = ["99_openshift-", "99_baremetal-", "0000_"];

/// Returns a diagnosis for each error that stands or may stand.
pub(super) fn diagnose_logs<'a>(context: &TriageContext<'a>, findings: &mut TriageFindings) -> Vec<JoinDiagnosis<'a>> {
    let reports = &context.request.bundle.reports;
    let files = reports.iter().map(|(file, _)| file);
    let successes: Vec<(&FileReports, &JoinSuccess)> =
        files.flat_map(|file| file.joining.successes.iter().map(move |success| (file, success))).collect();
    let has_masters =
        context.survey.nodes.iter().any(|node| node.status.is_control_plane && node.status.not_ready.is_none());
    let has_completed = successes.iter().any(|(_, success)| success.task == JoinTask::Bootstrap);
    let mut diagnoses = Vec::new();
    for (file, is_named) in reports {
        for error in &file.joining.errors {
            let logged = LoggedError { error, file, is_named_by_user: *is_named };
            if successes.iter().any(|(other, success)| is_cleared_by(logged, other, success))
                || has_lapsed(context, logged)
            {
                continue;
            }
            if is_refuted_by_objects(context, logged) {
                if *is_named {
                    findings
                        .caveats
                        .add(OpenQuestion::FailureOnlyInText { file: file.origin.clone(), class: error.class.id() });
                }
                continue;
            }
            // Masters are Ready for a while before the bootstrap ends, and a log bundle may be from that time.
            let is_bootstrap_over = has_completed || (has_masters && *is_named);
            let doubt = find_doubt(logged, is_bootstrap_over);
            diagnoses.push(JoinDiagnosis {
                errors: vec![logged],
                doubt,
                ..JoinDiagnosis::new(error.class, error.pool.clone())
            });
        }
    }
    diagnoses
}

/// Whether `success`, which `file` logs, shows that the error has passed.
fn is_cleared_by(logged: LoggedError<'_>, file: &FileReports, success: &JoinSuccess) -> bool {
    let error = logged.error;
    if !success.task.clears(&error.task) {
        return false;
    }
    // Within a file the order of the lines has decided, unless the file joins the logs of several servers.
    let is_same_file = std::ptr::eq(file, logged.file);
    if is_same_file && !error.task.is_of_server() {
        return false;
    }
    let is_same_machine = success.machine.as_deref().zip(logged.machine()).is_some_and(|(a, b)| is_same_host(a, b));
    if error.task.is_of_machine() && !is_same_machine {
        return false;
    }
    success.time.zip(error.last_seen).is_some_and(|(passed, failed)| passed.duration_since(failed).is_positive())
}

/// Whether two names are one machine's. One of them may lack the domain.
fn is_same_host(first: &str, second: &str) -> bool {
    let is_short_form =
        |short: &str, long: &str| long.strip_prefix(short).is_some_and(|domain| domain.starts_with('.'));
    first == second || is_short_form(first, second) || is_short_form(second, first)
}

/// Whether the config server has long stopped logging this error, although a machine would retry.
fn has_lapsed(context: &TriageContext<'_>, logged: LoggedError<'_>) -> bool {
    if !logged.error.task.is_of_server() {
        return false;
    }
    // An idle server logs nothing, so a dump's own time tells more than the end of its log.
    let gathered = context.clock.now.filter(|_| !logged.is_named_by_user).map(LogTime::exact);
    let ends = [logged.file.joining.end, gathered].into_iter().flatten();
    logged.error.last_seen.is_some_and(|last| ends.into_iter().any(|end| end.duration_since(last) > LONGEST_SILENCE))
}

/// Whether the cluster's objects show that the error is over.
fn is_refuted_by_objects(context: &TriageContext<'_>, logged: LoggedError<'_>) -> bool {
    let survey = &context.survey;
    let error = logged.error;
    match &error.task {
        JoinTask::LoadManifests | JoinTask::BootstrapRender => !survey.nodes.is_empty(),
        JoinTask::CreateManifest(_) => !survey.pools.is_empty() && waits_for_operators(error),
        JoinTask::Serve(pool) => {
            let service = served::pool_service(context, pool);
            match error.class {
                JoinClass::ServeNoPool => survey.pool(pool).is_some(),
                JoinClass::ServeEmptyStatus => matches!(service, PoolService::Serves | PoolService::LacksRender(_)),
                JoinClass::ServeNoRender => service == PoolService::Serves && served::has_renders(context),
                _ => false,
            }
        }
        JoinTask::Fetch(_) | JoinTask::Stage(_) | JoinTask::StartRuntime => {
            let Some(machine) = logged.machine() else { return false };
            // A Node that is not Ready may be left over from before its machine was provisioned again.
            survey.nodes.iter().any(|node| is_same_host(node.status.name, machine) && node.status.not_ready.is_none())
        }
        JoinTask::Bootstrap | JoinTask::Handshake(_) => false,
    }
}

/// Returns why an error may be no fault at all.
fn find_doubt(logged: LoggedError<'_>, is_bootstrap_over: bool) -> Option<JoinDoubt> {
    use JoinClass::*;
    let error = logged.error;
    let is_stray_request = error.task.is_of_server() && !logged.is_named_by_user && error.count < FEWEST_RETRIES;
    let has_few_attempts = error.attempts.is_some_and(|attempts| attempts <= FEW_ATTEMPTS);
    match error.class {
        ServeMastersOnly if !is_bootstrap_over => Some(JoinDoubt::WorkersWaitForBootstrap),
        Fetch500 if error.task.is_of_server() => Some(JoinDoubt::UnknownServerError),
        ServeNoPool | ServeTls | SpecVersion | Fetch404 if is_stray_request => Some(JoinDoubt::FewAttempts),
        FetchDns | FetchRefused | FetchUnreachable | Fetch500 | Unclassified if has_few_attempts => {
            Some(JoinDoubt::FewAttempts)
        }
        BootCreate if !is_manifest_at_fault(error) && !has_waited_long(error) => {
            Some(JoinDoubt::ManifestsWaitForOperators)
        }
        _ => None,
    }
}

fn has_waited_long(error: &JoinError) -> bool {
    let wait = error.last_seen.zip(error.first_seen).map(|(last, first)| last.duration_since(first));
    wait > Some(LONGEST_WAIT_FOR_KINDS) || error.attempts > Some(MOST_ROUNDS_FOR_KINDS)
}

/// Returns the kind and `apiVersion` that the error's manifest probably meant, if it has a slip in either.
pub(super) fn intended_kind(error: &JoinError) -> Option<(&'static str, String)> {
    let (kind, api_version) = error.unknown_kind()?;
    if is_known_kind(kind, api_version) {
        return None;
    }
    let group = split_api_version(api_version).0;
    // Other projects have an Image and a Network too, so a short name counts only in a group that is alike as well.
    let mut candidates = API_KINDS.iter().filter(|api| api.name.len() > 10 || is_spelled_alike(api.group, group));
    let api = candidates.find(|api| is_spelled_alike(api.name, kind))?;
    let version = api.versions[0];
    Some((api.name, if api.group.is_empty() { version.to_owned() } else { format!("{}/{version}", api.group) }))
}

fn is_known_kind(kind: &str, api_version: &str) -> bool {
    let (group, version) = split_api_version(api_version);
    API_KINDS.iter().any(|api| api.name == kind && api.group == group && api.versions.contains(&version))
}

/// Whether a manifest can never be created as it is, however long bootkube tries.
pub(super) fn is_manifest_at_fault(error: &JoinError) -> bool {
    const REFUSALS: [&str; 5] =
        [" is invalid", "Invalid value", "cannot be handled as", "cannot unmarshal", "denied the request"];
    intended_kind(error).is_some() || error.has_any(&REFUSALS)
}

/// Whether a manifest is sound, and waits only for something that the cluster's own operators create.
pub(super) fn waits_for_operators(error: &JoinError) -> bool {
    let is_stock = error.manifest().is_some_and(|name| STOCK_MANIFESTS.iter().any(|start| name.starts_with(start)));
    let is_cluster_starting =
        error.has_any(&["namespaces \"openshift-", "connection refused", "could not find the requested resource"]);
    let has_known_kind = error.unknown_kind().is_some_and(|(kind, api_version)| is_known_kind(kind, api_version));
    !is_manifest_at_fault(error) && (is_stock || is_cluster_starting || has_known_kind)
}
