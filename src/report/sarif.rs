//! This file writes the findings of `check` as SARIF 2.1.0, for code scanning. Each type is one of SARIF's objects,
//! with only the properties that mclens fills.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;

use super::caveats::clauses;
use crate::check::CheckResult;
use crate::check::catalogue::Rule;
use crate::check::finding::Finding;
use crate::content::secrets::SecretMasking;

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');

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

impl SarifMessage {
    /// Makes a message of plain text. In SARIF `[text](target)` is a link, so brackets that could form one are escaped.
    fn plain(text: &str) -> Self {
        let may_form_link = text.contains("](");
        Self { text: if may_form_link { text.replace('[', "\\[").replace(']', "\\]") } else { text.to_owned() } }
    }
}

/// Returns the absolute path of `file`, if it exists. Links to directories are resolved, as git does not follow them.
fn resolve_directories(file: &Path) -> Option<PathBuf> {
    let directory = file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let resolved = directory.canonicalize().ok()?.join(file.file_name()?);
    resolved.exists().then_some(resolved)
}

/// Returns the URI of `file`, relative to the top of its repository, since code scanning finds a file only by that
/// path. Outside any repository, the working directory is taken as the top.
fn repository_uri(file: &str) -> String {
    let encoded = |path: &Path| utf8_percent_encode(&path.to_string_lossy(), ESCAPED_IN_PATHS).to_string();
    let given = Path::new(file);
    let Some(real) = resolve_directories(given) else { return encoded(given) };
    let repository = real.ancestors().skip(1).find(|directory| directory.join(".git").exists());
    let top = repository.map(Path::to_owned).or_else(|| Path::new(".").canonicalize().ok());
    match top.and_then(|top| real.strip_prefix(top).ok()) {
        Some(relative) => encoded(relative),
        None => format!("file://{}", encoded(&real)),
    }
}

fn describe_finding(finding: &Finding) -> SarifResult {
    // A viewer can open only the outer file, so the message names the one inside it.
    let (file, line, inner_place) = match finding.origin.file.split_once("!/") {
        Some((outer, inner_path)) => (outer, 1, format!("/{inner_path}:{}: ", finding.origin.line)),
        None => (&*finding.origin.file, finding.origin.line, String::new()),
    };
    let uri = repository_uri(file);
    let region = SarifRegion {
        start_line: line,
        snippet: finding.excerpt.clone().filter(|_| inner_place.is_empty()).map(|text| SarifMessage { text }),
    };
    let object = finding.object.as_ref().map(|title| format!("{title}: ")).unwrap_or_default();
    SarifResult {
        rule_id: finding.rule.id(),
        rule_index: finding.rule as usize,
        level: finding.severity.name(),
        message: SarifMessage::plain(&format!("{inner_place}{object}{}. Fix: {}", finding.message, finding.fix)),
        locations: [SarifLocation {
            physical_location: SarifPhysicalLocation { artifact_location: SarifArtifactLocation { uri }, region },
        }],
    }
}

fn describe_rule(rule: &Rule) -> SarifRule {
    let description = rule.description();
    let first_sentence = description.mistake.split_inclusive(". ").next().unwrap_or_default().trim_end();
    SarifRule {
        id: description.id,
        short_description: SarifMessage::plain(first_sentence),
        full_description: SarifMessage::plain(&format!("{} {}", description.mistake, description.consequence)),
        help: SarifMessage::plain(description.fix),
        default_configuration: SarifRuleConfiguration { level: description.default_severity.name() },
    }
}

/// Returns the SARIF log of one check. What could not be checked or read becomes the tool's notifications.
pub fn write(result: &CheckResult, secrets: SecretMasking) -> String {
    let caveats =
        clauses(result.caveats.on_verdict()).into_iter().chain(result.problems.iter().map(ToString::to_string));
    let notifications =
        caveats.map(|text| SarifNotification { level: "warning", message: SarifMessage::plain(&text) }).collect();
    let run = SarifRun {
        tool: SarifTool {
            driver: SarifDriver {
                name: "mclens",
                version: env!("CARGO_PKG_VERSION"),
                rules: Rule::ALL.iter().map(describe_rule).collect(),
            },
        },
        invocations: [SarifInvocation {
            execution_successful: result.problems.is_empty(),
            tool_execution_notifications: notifications,
        }],
        results: result.findings.iter().map(describe_finding).collect(),
    };
    super::json::write(
        &SarifLog { schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] },
        secrets,
    )
}
