//! Works out why `oc` or `kubectl` did not return what was asked for, from what it printed.

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::model::words::truncate_with_ellipsis;

const LONGEST_MESSAGE: usize = 300;

/// Why a call of the client failed. Each variant has the client's message.
#[derive(Debug, PartialEq, Eq)]
pub enum ClientFailure {
    /// The cluster has no such kind or object.
    Absent(String),
    Login(String),
    Permission(String),
    Other(String),
}

/// Classifies the standard error of a client that failed to get a resource of the API group `group`.
///
/// Before its verdict the client logs each API that it could not discover. A broken aggregated API, such as metrics,
/// says "Unauthorized" there to a user whose login is fine.
pub fn classify_stderr(stderr: &str, group: &str) -> ClientFailure {
    let (discovery_lines, verdict_lines): (Vec<&str>, Vec<&str>) =
        stderr.lines().filter(|line| !line.trim().is_empty()).partition(|line| is_about_discovery(line));
    let has_any =
        |phrases: &[&str]| verdict_lines.iter().any(|line| phrases.iter().any(|phrase| line.contains(phrase)));
    let message = truncate_with_ellipsis(
        verdict_lines.last().or(discovery_lines.last()).unwrap_or(&"no message"),
        LONGEST_MESSAGE,
    );
    let login_phrases =
        ["Unauthorized", "must be logged in", "provide credentials", "Please enter Username", "system:anonymous"];
    if has_any(&login_phrases) {
        ClientFailure::Login(message)
    } else if has_any(&["Forbidden", "is forbidden"]) {
        ClientFailure::Permission(message)
    } else if !has_any(&["doesn't have a resource type", "could not find the requested resource", "(NotFound)"]) {
        ClientFailure::Other(message)
    } else if let Some(line) = discovery_lines.iter().find(|line| line.contains(&format!(" {group}/"))) {
        // A kind that could not be discovered may well exist.
        ClientFailure::Other(truncate_with_ellipsis(line, LONGEST_MESSAGE))
    } else if has_any(&["couldn't get current server API group list"]) {
        ClientFailure::Other(message)
    } else {
        ClientFailure::Absent(message)
    }
}

fn is_about_discovery(line: &str) -> bool {
    ["couldn't get resource list for", "unable to retrieve the complete list"]
        .iter()
        .any(|phrase| line.contains(phrase))
}

/// The few fields of a response that tell a list or an object from an error.
#[derive(Deserialize)]
struct ResponseOutline {
    #[serde(default)]
    kind: String,
    items: Option<IgnoredAny>,
    #[serde(default)]
    code: u16,
    #[serde(default)]
    message: String,
}

/// What a call of the client should print.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ExpectedResponse {
    List,
    SingleObject,
}

/// Checks the output of a client that succeeded. Behind a proxy or a wrapper script, it may succeed whatever happened.
pub fn find_failure_in_stdout(output: &[u8], expected: ExpectedResponse) -> Option<ClientFailure> {
    let other = |what: &str| Some(ClientFailure::Other(format!("it printed {what}")));
    let outline: ResponseOutline = match (output.trim_ascii().first(), serde_json::from_slice(output)) {
        (None, _) => return other("nothing"),
        (Some(b'<'), _) => return other("a web page, as a proxy or a login page would"),
        (_, Err(error)) if error.is_eof() => return other("JSON that is cut short"),
        (_, Err(_)) => return other("text that is no JSON object"),
        (_, Ok(outline)) => outline,
    };
    if outline.kind == "Status" {
        let message = truncate_with_ellipsis(&format!("Status {}: {}", outline.code, outline.message), LONGEST_MESSAGE);
        return Some(match outline.code {
            401 => ClientFailure::Login(message),
            403 => ClientFailure::Permission(message),
            _ => ClientFailure::Other(message),
        });
    }
    let is_list = outline.items.is_some() || outline.kind.ends_with("List");
    let is_wanted_object = expected == ExpectedResponse::SingleObject && !outline.kind.is_empty();
    if is_list || is_wanted_object { None } else { other("JSON that is not what was asked for") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trouble_in_discovery_counts_only_for_its_own_group() {
        let stderr = |group: &str| {
            format!(
                "E0101 memcache.go:287] couldn't get resource list for {group}/v1: Unauthorized\n\
                 error: the server doesn't have a resource type \"images\"\n"
            )
        };
        assert!(matches!(classify_stderr(&stderr("metrics.k8s.io"), "config.openshift.io"), ClientFailure::Absent(_)));
        assert!(matches!(
            classify_stderr(&stderr("config.openshift.io"), "config.openshift.io"),
            ClientFailure::Other(_)
        ));
        let refused = "error: You must be logged in to the server (Unauthorized)";
        assert_eq!(classify_stderr(refused, ""), ClientFailure::Login(refused.to_owned()));
    }
}
