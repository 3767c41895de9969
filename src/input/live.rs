//! A live cluster, read with `oc get` or `kubectl get` so that the user's login, proxy and plugins all apply.

use std::io::{self, Read};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use crate::model::kind::{API_KINDS, Kind};
use crate::model::limits;
use crate::model::words::clipped;

const CLIENTS: [&str; 2] = ["oc", "kubectl"];
/// Each call is a process of some 100 MB.
const CALLS_AT_ONCE: usize = 4;

/// What the commands read. Secrets and ConfigMaps are never asked for.
const KINDS: [Kind; 15] = [
    Kind::Node,
    Kind::MachineConfig,
    Kind::Pool,
    Kind::ControllerConfig,
    Kind::KubeletConfig,
    Kind::ContainerRuntimeConfig,
    Kind::OsImageStream,
    Kind::ContentSourcePolicy,
    Kind::DigestMirrorSet,
    Kind::TagMirrorSet,
    Kind::Image,
    Kind::Proxy,
    Kind::ClusterVersion,
    Kind::ClusterOperator,
    Kind::MachineConfiguration,
];

#[derive(Clone, Debug)]
pub struct LiveCluster {
    pub context: Option<String>,
    pub kubeconfig: Option<PathBuf>,
    /// For each call.
    pub timeout: Duration,
}

#[derive(Debug, thiserror::Error)]
pub enum LiveError {
    #[error("--cluster needs oc or kubectl on the PATH")]
    NoClient,
    #[error("the cluster refused the login; log in again or pass --kubeconfig ({0})")]
    Login(String),
    #[error("permission denied: this user may not list {0}; the cluster-reader role is enough ({1})")]
    Permission(String, String),
    #[error("`{0}` timed out after {1} s; see --cluster-timeout")]
    Timeout(String, u64),
    #[error("`{0}` failed: {1}")]
    Failed(String, String),
}

impl LiveCluster {
    /// The JSON list of each resource that the cluster has.
    pub(super) fn fetch(&self) -> Result<Vec<(String, Vec<u8>)>, LiveError> {
        let apis = API_KINDS.iter().filter(|api| KINDS.contains(&api.kind));
        let mut resources: Vec<String> =
            apis.map(|api| format!("{}.{}", api.plural, api.group).trim_end_matches('.').to_owned()).collect();
        // Nodes go first and alone: every cluster has them, so a failure there is about the connection.
        resources.sort_by_key(|resource| resource != "nodes");
        let (first, rest) = resources.split_at(1);
        let mut lists = Vec::new();
        for batch in std::iter::once(first).chain(rest.chunks(CALLS_AT_ONCE)) {
            let answers: Vec<_> = std::thread::scope(|scope| {
                let calls: Vec<_> = batch.iter().map(|resource| scope.spawn(|| self.get(resource))).collect();
                calls
                    .into_iter()
                    .map(|call| call.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                    .collect()
            });
            for (resource, answer) in batch.iter().zip(answers) {
                lists.extend(answer?.map(|json| (resource.clone(), json)));
            }
        }
        Ok(lists)
    }

    /// `None` if the cluster has no such kind.
    fn get(&self, resource: &str) -> Result<Option<Vec<u8>>, LiveError> {
        for client in CLIENTS {
            let mut command = Command::new(client);
            command.args(["get", resource, "-o", "json"]);
            command.args(self.context.iter().map(|context| format!("--context={context}")));
            if let Some(path) = &self.kubeconfig {
                command.arg("--kubeconfig").arg(path);
            }
            let shown = format!("{client} get {resource}");
            return match run(&mut command, self.timeout) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                Err(error) if error.kind() == io::ErrorKind::TimedOut => {
                    Err(LiveError::Timeout(shown, self.timeout.as_secs()))
                }
                Err(error) => Err(LiveError::Failed(shown, error.to_string())),
                Ok(Ok(json)) => Ok(Some(json)),
                Ok(Err(complaint)) => classify(&complaint, resource, shown).map_or(Ok(None), Err),
            };
        }
        Err(LiveError::NoClient)
    }
}

/// `None` if all that is wrong is that the kind does not exist.
fn classify(complaint: &str, resource: &str, command: String) -> Option<LiveError> {
    let has_any = |phrases: &[&str]| phrases.iter().any(|phrase| complaint.contains(phrase));
    let last_line = clipped(complaint.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("no message"), 300);
    if has_any(&[
        "Unauthorized",
        "must be logged in",
        "provide credentials",
        "Please enter Username",
        "system:anonymous",
    ]) {
        Some(LiveError::Login(last_line))
    } else if has_any(&["Forbidden", "is forbidden"]) {
        Some(LiveError::Permission(resource.to_owned(), last_line))
    } else if resource != "nodes" && has_any(&["doesn't have a resource type", "could not find the requested resource"])
    {
        None
    } else {
        Some(LiveError::Failed(command, last_line))
    }
}

/// The standard output of a command that succeeds, or the standard error of one that fails.
fn run(command: &mut Command, timeout: Duration) -> io::Result<Result<Vec<u8>, String>> {
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let started = Instant::now();
    // The readers are not joined: a credential plugin may outlive the client and keep its pipes open.
    let (output, complaint) = (collect(child.stdout.take()), collect(child.stderr.take()));
    let wait = |pipe: mpsc::Receiver<io::Result<Vec<u8>>>| {
        pipe.recv_timeout(timeout.saturating_sub(started.elapsed()))
            .unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into()))
    };
    let outcome = wait(output).and_then(|output| {
        let complaint = wait(complaint)?;
        while started.elapsed() < timeout {
            match child.try_wait()? {
                Some(status) if status.success() => return Ok(Ok(output)),
                Some(_) => return Ok(Err(String::from_utf8_lossy(&complaint).into_owned())),
                None => std::thread::sleep(Duration::from_millis(2)),
            }
        }
        Err(io::ErrorKind::TimedOut.into())
    });
    if outcome.is_err() && child.kill().is_ok() {
        child.wait()?;
    }
    outcome
}

fn collect(pipe: Option<impl Read + Send + 'static>) -> mpsc::Receiver<io::Result<Vec<u8>>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        let fits = pipe.map_or(Ok(true), |mut pipe| limits::read_within(&mut pipe, &mut bytes, limits::MANIFEST_BYTES));
        // After a timeout nobody listens.
        let _ =
            sender.send(fits.and_then(|fits| {
                if fits { Ok(bytes) } else { Err(super::problem::over(limits::Limit::ManifestBytes)) }
            }));
    });
    receiver
}
