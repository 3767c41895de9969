//! Reads a live cluster with `oc get` or `kubectl get`, so that the user's login, proxy and plugins all apply.
//!
//! `LiveCluster` turns the `WantedResources` into one `ResourceQuery` for each call. `answer` interprets a call that
//! fails.

mod answer;

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use subprocess::Exec;

use super::problem::{Problem, ProblemKind};
use super::process::{self, ProgramError, ProgramLimits};
use crate::model::kind::{API_KINDS, Kind};
use answer::{ExpectedResponse, Failure};

const CLIENTS: [&str; 2] = ["oc", "kubectl"];
/// How many calls run in parallel. It is few because each is a process of some 100 MB.
const CALLS_AT_ONCE: usize = 4;
/// The kinds without which no command has an answer.
const REQUIRED: [Kind; 3] = [Kind::Node, Kind::MachineConfig, Kind::Pool];

/// How to reach a cluster, and what to read from it.
#[derive(Clone, Debug)]
pub struct LiveCluster {
    pub context: Option<String>,
    pub kubeconfig: Option<PathBuf>,
    /// The time limit for each call of the client.
    pub timeout: Duration,
    pub wanted: Wanted,
}

/// What to fetch beside nodes, MachineConfigs and pools.
#[derive(Clone, Debug, Default)]
pub struct Wanted {
    /// The kinds to list. Secrets are never asked for, and ConfigMaps only by name.
    pub kinds: Vec<Kind>,
    /// The namespace and the name of each ConfigMap to get.
    pub config_maps: Vec<(&'static str, &'static str)>,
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
struct Query {
    kind: Kind,
    group: &'static str,
    /// The resource's full name, such as `machineconfigs.machineconfiguration.openshift.io`.
    resource: String,
    /// The namespace and the name, if only one object is asked for.
    object: Option<(&'static str, &'static str)>,
}

impl Query {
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
pub(super) struct Fetched {
    /// The JSON of each resource that the cluster has, by its name.
    pub answers: Vec<(String, Vec<u8>)>,
    /// The resources that could not be read, and without which the command can go on.
    pub problems: Vec<Problem>,
}

/// Returns what messages show in place of a file's path for a resource of the cluster.
pub(super) fn shown(resource: &str) -> String {
    format!("<cluster>/{resource}")
}

impl LiveCluster {
    pub(super) fn fetch(&self) -> Result<Fetched, LiveError> {
        let queries = self.queries();
        // Nodes go first and alone: every cluster has them, so a failure there is about the connection.
        let (first, rest) = queries.split_at(1);
        let mut fetched = Fetched::default();
        for batch in std::iter::once(first).chain(rest.chunks(CALLS_AT_ONCE)) {
            for (query, answer) in batch.iter().zip(self.get_in_parallel(batch)) {
                match answer {
                    Ok(Some(json)) => fetched.answers.push((query.name(), json)),
                    Ok(None) => {}
                    Err(error @ (LiveError::Permission { .. } | LiveError::Failed(..)))
                        if !REQUIRED.contains(&query.kind) =>
                    {
                        let file = shown(&query.name()).into();
                        fetched.problems.push(Problem::new(&file, ProblemKind::Unreadable, error.to_string()));
                    }
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(fetched)
    }

    fn get_in_parallel(&self, queries: &[Query]) -> Vec<Result<Option<Vec<u8>>, LiveError>> {
        std::thread::scope(|scope| {
            let calls: Vec<_> = queries.iter().map(|query| scope.spawn(|| self.get(query))).collect();
            calls.into_iter().map(|call| call.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
        })
    }

    /// Returns the calls to make: nodes first, then the other required kinds, then the rest.
    fn queries(&self) -> Vec<Query> {
        let mut queries = Vec::new();
        for api in &API_KINDS {
            let resource = format!("{}.{}", api.plural, api.group).trim_end_matches('.').to_owned();
            let query = |object| Query { kind: api.kind, group: api.group, resource: resource.clone(), object };
            match api.kind {
                // The one ImageStream that matters is a file of the release, which no cluster stores.
                Kind::Secret | Kind::ImageStream => {}
                Kind::ConfigMap => queries.extend(self.wanted.config_maps.iter().map(|object| query(Some(*object)))),
                kind if REQUIRED.contains(&kind) || self.wanted.kinds.contains(&kind) => queries.push(query(None)),
                _ => {}
            }
        }
        queries.sort_by_key(|query| (query.kind != Kind::Node, !REQUIRED.contains(&query.kind)));
        queries
    }

    /// Runs the first client that is installed. Returns its JSON, or `None` if the cluster has no such kind or object.
    fn get(&self, query: &Query) -> Result<Option<Vec<u8>>, LiveError> {
        for client in CLIENTS {
            let call = format!("{client} get {}", query.name());
            let limits = ProgramLimits::for_manifests(self.timeout);
            let failure = match process::run(self.client_command(client, query), &[], limits) {
                Err(ProgramError::NotStarted(error)) if error.kind() == io::ErrorKind::NotFound => continue,
                Err(ProgramError::NotStarted(error) | ProgramError::Unreadable(error)) => {
                    Failure::Other(error.to_string())
                }
                Err(ProgramError::TimedOut) => return Err(LiveError::Timeout(call, self.timeout.as_secs())),
                Err(ProgramError::Failed { stderr }) => answer::classify(&stderr, query.group),
                Ok(json) => match answer::fault_in_output(&json, query.expected_response()) {
                    None => return Ok(Some(json)),
                    Some(failure) => failure,
                },
            };
            return match failure {
                Failure::Absent(_) if query.kind != Kind::Node => Ok(None),
                Failure::Login(message) => Err(LiveError::Login(message)),
                Failure::Permission(message) => Err(refused(query, message)),
                Failure::Absent(message) | Failure::Other(message) => Err(LiveError::Failed(call, message)),
            };
        }
        Err(LiveError::NoClient)
    }

    fn client_command(&self, client: &str, query: &Query) -> Exec {
        let mut command = Exec::cmd(client).args(["get", &query.name(), "-o", "json"]);
        if let Some((namespace, _)) = query.object {
            command = command.arg(format!("--namespace={namespace}"));
        }
        if query.kind == Kind::ImagePolicy {
            command = command.arg("--all-namespaces");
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

fn refused(query: &Query, message: String) -> LiveError {
    let what = match query.object {
        Some((namespace, _)) => format!("get {} in {namespace}", query.name()),
        None => format!("list {}", query.resource),
    };
    let hint = if query.kind == Kind::MachineConfig { "; the cluster-reader role does not cover them" } else { "" };
    LiveError::Permission { what, hint, message }
}
