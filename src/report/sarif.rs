//! Findings as SARIF 2.1.0, for code scanning.

use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;

use super::caveats::clauses;
use crate::check::CheckResult;
use crate::check::catalogue::Rule;
use crate::check::finding::Finding;
use crate::content::secrets::SecretMasking;

const NOT_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');

#[derive(Serialize)]
struct Log {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run; 1],
}

#[derive(Serialize)]
struct Run {
    tool: Tool,
    invocations: [Invocation; 1],
    results: Vec<Reported>,
}

#[derive(Serialize)]
struct Tool {
    driver: Driver,
}

#[derive(Serialize)]
struct Driver {
    name: &'static str,
    version: &'static str,
    rules: Vec<Descriptor>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Descriptor {
    id: &'static str,
    short_description: Message,
    full_description: Message,
    help: Message,
    default_configuration: Configuration,
}

#[derive(Serialize)]
struct Configuration {
    level: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Invocation {
    execution_successful: bool,
    tool_execution_notifications: Vec<Notification>,
}

#[derive(Serialize)]
struct Notification {
    level: &'static str,
    message: Message,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Reported {
    rule_id: &'static str,
    rule_index: usize,
    level: &'static str,
    message: Message,
    locations: [Location; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Location {
    physical_location: PhysicalLocation,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PhysicalLocation {
    artifact_location: Artifact,
    region: Region,
}

#[derive(Serialize)]
struct Artifact {
    uri: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Region {
    start_line: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    snippet: Option<Message>,
}

#[derive(Serialize)]
struct Message {
    text: String,
}

/// In SARIF `[text](target)` is a link.
fn message(text: &str) -> Message {
    Message { text: if text.contains("](") { text.replace('[', "\\[").replace(']', "\\]") } else { text.to_owned() } }
}

/// Code scanning finds a file only by its path from the top of the repository.
///
/// Outside any repository that is taken to be the working directory. Links to directories are resolved, as git does not
/// follow them.
fn uri(file: &str) -> String {
    let encoded = |path: &Path| utf8_percent_encode(&path.to_string_lossy(), NOT_IN_A_PATH).to_string();
    let given = Path::new(file);
    let real = || {
        let directory = given.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        Some(directory.canonicalize().ok()?.join(given.file_name()?))
    };
    let Some(real) = real().filter(|real| real.exists()) else { return encoded(given) };
    let repository = real.ancestors().skip(1).find(|directory| directory.join(".git").exists());
    let top = repository.map(Path::to_owned).or_else(|| Path::new(".").canonicalize().ok());
    match top.and_then(|top| real.strip_prefix(top).ok()) {
        Some(relative) => encoded(relative),
        None => format!("file://{}", encoded(&real)),
    }
}

fn result(finding: &Finding) -> Reported {
    // A viewer can open only the outer file, so the message names the one inside it.
    let (file, line, inner) = match finding.origin.file.split_once("!/") {
        Some((outer, inner)) => (outer, 1, format!("/{inner}:{}: ", finding.origin.line)),
        None => (&*finding.origin.file, finding.origin.line, String::new()),
    };
    let uri = uri(file);
    let region = Region {
        start_line: line,
        snippet: finding.excerpt.clone().filter(|_| inner.is_empty()).map(|text| Message { text }),
    };
    let object = finding.object.as_ref().map(|title| format!("{title}: ")).unwrap_or_default();
    Reported {
        rule_id: finding.rule.id(),
        rule_index: finding.rule as usize,
        level: finding.severity.name(),
        message: message(&format!("{inner}{object}{}. Fix: {}", finding.message, finding.fix)),
        locations: [Location { physical_location: PhysicalLocation { artifact_location: Artifact { uri }, region } }],
    }
}

pub fn write(outcome: &CheckResult, secrets: SecretMasking) -> String {
    let describe = |rule: &Rule| {
        let description = rule.description();
        Descriptor {
            id: description.id,
            short_description: message(description.spots.split_inclusive(". ").next().unwrap_or_default().trim_end()),
            full_description: message(&format!("{} {}", description.spots, description.why)),
            help: message(description.fix),
            default_configuration: Configuration { level: description.severity.name() },
        }
    };
    let caveats =
        clauses(outcome.caveats.on_verdict()).into_iter().chain(outcome.problems.iter().map(ToString::to_string));
    let notifications = caveats.map(|text| Notification { level: "warning", message: message(&text) }).collect();
    let run = Run {
        tool: Tool {
            driver: Driver {
                name: "mclens",
                version: env!("CARGO_PKG_VERSION"),
                rules: Rule::ALL.iter().map(describe).collect(),
            },
        },
        invocations: [Invocation {
            execution_successful: outcome.problems.is_empty(),
            tool_execution_notifications: notifications,
        }],
        results: outcome.findings.iter().map(result).collect(),
    };
    super::json::write(
        &Log { schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] },
        secrets,
    )
}
