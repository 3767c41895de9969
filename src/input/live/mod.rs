//! Reads a live cluster with `oc get` or `kubectl get`, so that the user's login, proxy and plugins all apply.
//!
//! `LiveCluster` turns the `WantedResources` into one `ResourceQuery` for each call. `answer` interprets a call that
//! fails.

mod answer;

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use subprocess::Exec;

use super::problem::{InputProblem, ProblemKind};
use super::process::{self, ProgramError, ProgramLimits};
use crate::model::kind::{API_KINDS, MACHINE_CONFIG_GROUP, ObjectKind};
use crate::model::names::TUNING_NAMESPACE;
use answer::{ClientFailure, ExpectedResponse};

const CLIENTS: [&str; 2] = ["oc", "kubectl"];
/// How many calls run in parallel. It is few because each is a process of some 100 MB.
const CALLS_AT_ONCE: usize = 4;
/// The kinds without which no command has an answer.
const REQUIRED_KINDS: [ObjectKind; 3] = [ObjectKind::Node, ObjectKind::MachineConfig, ObjectKind::Pool];
/// The operator's resources that affect no render, and that only say how an update is going.
const STATUS_RESOURCES: [&str; 3] = ["machineosbuilds", "machineconfignodes", "pinnedimagesets"];

/// How to reach a cluster, and what to read from it.
#[derive(Clone, Debug)]
pub struct LiveCluster {
    pub context: Option<String>,
    pub kubeconfig: Option<PathBuf>,
    /// The time limit for each call of the client.
    pub timeout: Duration,
    pub wanted: WantedResources,
}

/// What to fetch beside nodes, MachineConfigs and pools.
#[derive(Clone, Debug, Default)]
pub struct WantedResources {
    /// The kinds to list. Secrets are never asked for, and ConfigMaps only by name.
    pub kinds: Vec<ObjectKind>,
    /// The namespace and the name of each ConfigMap to get.
    pub config_maps: Vec<(&'static str, &'static str)>,
    /// Whether to list the [`STATUS_RESOURCES`] too.
    pub includes_status: bool,
}

/// Why a cluster could not be read.
#[derive(Debug, thiserror::Error)]
pub enum LiveError {
    #[error("--cluster needs oc or kubectl on the PATH")]
    NoClient,
    #[error("the cluster refused the login; log in again or pass --kubeconfig ({0})")]
    Login(String),
    #[error("permission denied: this user may not {what}{hint} ({message})")]
    Permission { what: String, hint: &'static str, message: String },
    #[error("`{0}` timed out after {1} s; see --cluster-timeout")]
    Timeout(String, u64),
    #[error("`{0}` failed: {1}")]
    Failed(String, String),
}

/// One call of the client.
struct ResourceQuery {
    kind: ObjectKind,
    group: &'static str,
    /// The resource's full name, such as `machineconfigs.machineconfiguration.openshift.io`.
    resource: String,
    /// The namespace and the name, if only one object is asked for.
    object: Option<(&'static str, &'static str)>,
}

impl ResourceQuery {
    fn expected_response(&self) -> ExpectedResponse {
        if self.object.is_some() { ExpectedResponse::SingleObject } else { ExpectedResponse::List }
    }

    /// Returns the argument for `oc get`, which also stands in for a file name in messages.
    fn name(&self) -> String {
        self.object.map_or_else(|| self.resource.clone(), |(_, name)| format!("{}/{name}", self.resource))
    }
}

/// What a cluster has answered.
#[derive(Default)]
pub(super) struct FetchedResources {
    /// The JSON of each resource that the cluster has, by its name.
    pub answers: Vec<(String, Vec<u8>)>,
    /// The resources that could not be read, and without which the command can go on.
    pub problems: Vec<InputProblem>,
}

/// Returns what messages show in place of a file's path for a resource of the cluster.
pub(super) fn display_path(resource: &str) -> String {
    format!("<cluster>/{resource}")
}

impl LiveCluster {
    /// The flags with which `oc`, or mclens itself, reaches this same cluster.
    pub fn connection_flags(&self) -> Vec<String> {
        let mut flags = Vec::new();
        if let Some(context) = &self.context {
            flags.extend(["--context".to_owned(), context.clone()]);
        }
        if let Some(path) = &self.kubeconfig {
            flags.extend(["--kubeconfig".to_owned(), path.display().to_string()]);
        }
        flags
    }

    pub(super) fn fetch(&self) -> Result<FetchedResources, LiveError> {
        let queries = self.queries();
        // Nodes go first and alone: every cluster has them, so a failure there is about the connection.
        let (first, rest) = queries.split_at(1);
        let mut fetched = FetchedResources::default();
        for batch in std::iter::once(first).chain(rest.chunks(CALLS_AT_ONCE)) {
            for (query, answer) in batch.iter().zip(self.get_in_parallel(batch)) {
                match answer {
                    Ok(Some(json)) => fetched.answers.push((query.name(), json)),
                    Ok(None) => {}
                    Err(error @ (LiveError::Permission { .. } | LiveError::Failed(..)))
                        if !REQUIRED_KINDS.contains(&query.kind) =>
                    {
                        let file = display_path(&query.name()).into();
                        fetched.problems.push(InputProblem::new(&file, ProblemKind::Unreadable, error.to_string()));
                    }
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(fetched)
    }

    fn get_in_parallel(&self, queries: &[ResourceQuery]) -> Vec<Result<Option<Vec<u8>>, LiveError>> {
        std::thread::scope(|scope| {
            let calls: Vec<_> = queries.iter().map(|query| scope.spawn(|| self.get(query))).collect();
            calls.into_iter().map(|call| call.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
        })
    }

    /// Returns the calls to make: nodes first, then the other required kinds, then the rest.
    fn queries(&self) -> Vec<ResourceQuery> {
        let mut queries = Vec::new();
        for api in &API_KINDS {
            let resource = format!("{}.{}", api.plural, api.group).trim_end_matches('.').to_owned();
            let query = |object| ResourceQuery { kind: api.kind, group: api.group, resource: resource.clone(), object };
            match api.kind {
                // The one ImageStream that matters is a file of the release, which no cluster stores.
                ObjectKind::Secret | ObjectKind::ImageStream => {}
                ObjectKind::ConfigMap => {
                    queries.extend(self.wanted.config_maps.iter().map(|object| query(Some(*object))))
                }
                kind if REQUIRED_KINDS.contains(&kind) || self.wanted.kinds.contains(&kind) => {
                    queries.push(query(None))
                }
                _ => {}
            }
        }
        if self.wanted.includes_status {
            for plural in STATUS_RESOURCES {
                let resource = format!("{plural}.{MACHINE_CONFIG_GROUP}");
                queries.push(ResourceQuery {
                    kind: ObjectKind::Other,
                    group: MACHINE_CONFIG_GROUP,
                    resource,
                    object: None,
                });
            }
        }
        queries.sort_by_key(|query| (query.kind != ObjectKind::Node, !REQUIRED_KINDS.contains(&query.kind)));
        queries
    }

    /// Runs the first client that is installed. Returns its JSON, or `None` if the cluster has no such kind or object.
    fn get(&self, query: &ResourceQuery) -> Result<Option<Vec<u8>>, LiveError> {
        for client in CLIENTS {
            let call = format!("{client} get {}", query.name());
            let limits = ProgramLimits::for_manifests(self.timeout);
            let failure = match process::run(self.client_command(client, query), &[], limits) {
                Err(ProgramError::NotStarted(error)) if error.kind() == io::ErrorKind::NotFound => continue,
                Err(ProgramError::NotStarted(error) | ProgramError::Unreadable(error)) => {
                    ClientFailure::Other(error.to_string())
                }
                Err(ProgramError::TimedOut) => return Err(LiveError::Timeout(call, self.timeout.as_secs())),
                Err(ProgramError::Failed { stderr }) => answer::classify_stderr(&stderr, query.group),
                Ok(json) => match answer::find_failure_in_stdout(&json, query.expected_response()) {
                    None => return Ok(Some(json)),
                    Some(failure) => failure,
                },
            };
            return match failure {
                ClientFailure::Absent(_) if query.kind != ObjectKind::Node => Ok(None),
                ClientFailure::Login(message) => Err(LiveError::Login(message)),
                ClientFailure::Permission(message) => Err(permission_error(query, message)),
                ClientFailure::Absent(message) | ClientFailure::Other(message) => Err(LiveError::Failed(call, message)),
            };
        }
        Err(LiveError::NoClient)
    }

    fn client_command(&self, client: &str, query: &ResourceQuery) -> Exec {
        let mut command = Exec::cmd(client).args(["get", &query.name(), "-o", "json"]);
        if let Some((namespace, _)) = query.object {
            command = command.arg(format!("--namespace={namespace}"));
        }
        if query.kind == ObjectKind::ImagePolicy {
            command = command.arg("--all-namespaces");
        }
        // The tuning operator reads only the Tuneds in its own namespace.
        if query.kind == ObjectKind::Tuned {
            command = command.arg(format!("--namespace={TUNING_NAMESPACE}"));
        }
        if let Some(context) = &self.context {
            command = command.arg(format!("--context={context}"));
        }
        if let Some(path) = &self.kubeconfig {
            command = command.arg("--kubeconfig").arg(path);
        }
        command
    }
}

fn permission_error(query: &ResourceQuery, message: String) -> LiveError {
    let what = match query.object {
        Some((namespace, _)) => format!("get {} in {namespace}", query.name()),
        None => format!("list {}", query.resource),
    };
    let hint =
        if query.kind == ObjectKind::MachineConfig { "; the cluster-reader role does not cover them" } else { "" };
    LiveError::Permission { what, hint, message }
}
