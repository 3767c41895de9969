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
struct SarifLog {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [SarifRun; 1],
}

#[derive(Serialize)]
struct SarifRun {
    tool: SarifTool,
    invocations: [SarifInvocation; 1],
    results: Vec<SarifResult>,
}

#[derive(Serialize)]
struct SarifTool {
    driver: SarifDriver,
}

#[derive(Serialize)]
struct SarifDriver {
    name: &'static str,
    version: &'static str,
    rules: Vec<SarifRule>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SarifRule {
    id: &'static str,
    short_description: SarifMessage,
    full_description: SarifMessage,
    help: SarifMessage,
    default_configuration: SarifRuleConfiguration,
}

#[derive(Serialize)]
struct SarifRuleConfiguration {
    level: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SarifInvocation {
    execution_successful: bool,
    tool_execution_notifications: Vec<SarifNotification>,
}

#[derive(Serialize)]
struct SarifNotification {
    level: &'static str,
    message: SarifMessage,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SarifResult {
    rule_id: &'static str,
    rule_index: usize,
    level: &'static str,
    message: SarifMessage,
    locations: [SarifLocation; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SarifLocation {
    physical_location: SarifPhysicalLocation,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SarifPhysicalLocation {
    artifact_location: SarifArtifactLocation,
    region: SarifRegion,
}

#[derive(Serialize)]
struct SarifArtifactLocation {
    uri: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SarifRegion {
    start_line: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    snippet: Option<SarifMessage>,
}

#[derive(Serialize)]
struct SarifMessage {
    text: String,
}

/// In SARIF `[text](target)` is a link.
fn message(text: &str) -> SarifMessage {
    SarifMessage {
        text: if text.contains("](") { text.replace('[', "\\[").replace(']', "\\]") } else { text.to_owned() },
    }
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

fn result(finding: &Finding) -> SarifResult {
    // A viewer can open only the outer file, so the message names the one inside it.
    let (file, line, inner) = match finding.origin.file.split_once("!/") {
        Some((outer, inner)) => (outer, 1, format!("/{inner}:{}: ", finding.origin.line)),
        None => (&*finding.origin.file, finding.origin.line, String::new()),
    };
    let uri = uri(file);
    let region = SarifRegion {
        start_line: line,
        snippet: finding.excerpt.clone().filter(|_| inner.is_empty()).map(|text| SarifMessage { text }),
    };
    let object = finding.object.as_ref().map(|title| format!("{title}: ")).unwrap_or_default();
    SarifResult {
        rule_id: finding.rule.id(),
        rule_index: finding.rule as usize,
        level: finding.severity.name(),
        message: message(&format!("{inner}{object}{}. Fix: {}", finding.message, finding.fix)),
        locations: [SarifLocation {
            physical_location: SarifPhysicalLocation { artifact_location: SarifArtifactLocation { uri }, region },
        }],
    }
}

pub fn write(outcome: &CheckResult, secrets: SecretMasking) -> String {
    let describe = |rule: &Rule| {
        let description = rule.description();
        SarifRule {
            id: description.id,
            short_description: message(description.spots.split_inclusive(". ").next().unwrap_or_default().trim_end()),
            full_description: message(&format!("{} {}", description.spots, description.why)),
            help: message(description.fix),
            default_configuration: SarifRuleConfiguration { level: description.severity.name() },
        }
    };
    let caveats =
        clauses(outcome.caveats.on_verdict()).into_iter().chain(outcome.problems.iter().map(ToString::to_string));
    let notifications = caveats.map(|text| SarifNotification { level: "warning", message: message(&text) }).collect();
    let run = SarifRun {
        tool: SarifTool {
            driver: SarifDriver {
                name: "mclens",
                version: env!("CARGO_PKG_VERSION"),
                rules: Rule::ALL.iter().map(describe).collect(),
            },
        },
        invocations: [SarifInvocation {
            execution_successful: outcome.problems.is_empty(),
            tool_execution_notifications: notifications,
        }],
        results: outcome.findings.iter().map(result).collect(),
    };
    super::json::write(
        &SarifLog { schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] },
        secrets,
    )
}
