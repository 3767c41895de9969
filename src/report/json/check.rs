//! This file defines the JSON output of `check`.

use schemars::JsonSchema;
use serde::Serialize;

use super::common::{ChangeJson, ImpactJson, convert_all, mirror_enum};
use crate::check::{CheckResult, catalogue, finding, forecast};
use crate::report::caveats::clauses;

mirror_enum!(SeverityJson as "Severity" from catalogue::Severity: Error, Warning, Note);

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Check")]
pub struct CheckJson {
    findings: Vec<FindingJson>,
    /// How many findings a flag or an annotation passed over.
    ignored: usize,
    /// The rules that could not run in full, because the release is unknown.
    skipped: Vec<String>,
    /// Other things that could not be judged.
    doubts: Vec<String>,
    /// With `--against`, what the manifests would do to each pool's nodes.
    impacts: Vec<PoolImpactJson>,
    /// For an install, the names of its renders.
    forecasts: Vec<InstallForecastJson>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Forecast")]
#[serde(rename_all = "camelCase")]
struct InstallForecastJson {
    /// The render that the masters will ask for. Null unless nothing is lacking.
    name: Option<String>,
    /// The name of each pool's render on the bootstrap host. A pool whose render has no known name is left out.
    pools: forecast::RenderNames,
    /// The same for the new cluster. Only the pools that boot from the bootstrap host need to have equal names.
    pools_in_cluster: forecast::RenderNames,
    lacks: Vec<String>,
    assumed: Vec<String>,
}

impl From<&forecast::InstallForecast> for InstallForecastJson {
    fn from(forecast: &forecast::InstallForecast) -> Self {
        Self {
            name: forecast.masters_render().map(str::to_owned),
            pools: forecast.at_bootstrap.clone(),
            pools_in_cluster: forecast.in_cluster.clone(),
            lacks: clauses(forecast.caveats.on_name()),
            assumed: clauses(forecast.caveats.remarks()),
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Finding")]
pub struct FindingJson {
    rule: String,
    severity: SeverityJson,
    /// Inside an archive or `bootstrap.ign`, `outer!/inner/path`.
    file: String,
    line: u32,
    object: Option<String>,
    message: String,
    fix: String,
    excerpt: Option<String>,
    /// The predicted difference from the bootstrap render to the cluster's.
    changes: Vec<ChangeJson>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "PoolImpact")]
struct PoolImpactJson {
    pool: String,
    #[serde(flatten)]
    impact: ImpactJson,
}

impl From<&finding::Finding> for FindingJson {
    fn from(finding: &finding::Finding) -> Self {
        let finding::Finding { rule, severity, origin, object, message, fix, excerpt, changes, .. } = finding.clone();
        Self {
            rule: rule.id().into(),
            severity: severity.into(),
            file: origin.file.to_string(),
            line: origin.line,
            object,
            message: message.to_string(),
            fix,
            excerpt,
            changes: convert_all(&changes),
        }
    }
}

impl From<&CheckResult> for CheckJson {
    fn from(result: &CheckResult) -> Self {
        Self {
            findings: convert_all(&result.findings),
            ignored: result.ignored,
            skipped: result.skipped_rules().iter().map(ToString::to_string).collect(),
            doubts: clauses(result.other_verdict_caveats()),
            forecasts: convert_all(&result.forecasts),
            impacts: result
                .impacts
                .iter()
                .map(|(pool, impact)| PoolImpactJson { pool: pool.clone(), impact: impact.into() })
                .collect(),
        }
    }
}
