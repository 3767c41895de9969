//! This file combines the results of `check` in all candidate releases into one.

use std::collections::HashSet;

use super::CheckResult;
use super::catalogue::Severity;
use super::finding::{Finding, FindingId};
use super::forecast::InstallForecast;
use crate::cluster::per_release::PerRelease;
use crate::model::caveat::{Caveat, Caveats, ReleaseAnswer};

/// Returns one result, with the findings of the likeliest release. Another verdict or name in another release is a
/// caveat, and each pool's impact is the worst of any.
pub(super) fn combine(mut results: PerRelease<CheckResult>, threshold: Severity) -> CheckResult {
    let mut caveats = Caveats::default();
    let known: HashSet<FindingId> = failing_findings(results.likeliest(), threshold).map(Finding::id).collect();
    let likeliest_verdict = verdict(failing_findings(results.likeliest(), threshold).next());
    caveats.extend(results.disagreement(|result| {
        let new_failure = failing_findings(result, threshold).find(|finding| !known.contains(&finding.id()));
        let is_like_likeliest = new_failure.is_none() && result.fails(threshold);
        Some(if is_like_likeliest { likeliest_verdict.clone() } else { verdict(new_failure) })
    }));

    let mut impacts = Vec::new();
    for (pool, candidates) in results.take_groups(|result| std::mem::take(&mut result.impacts)) {
        let (worst, disagreement) = candidates.into_worst();
        caveats.extend(disagreement.map(|reason| Caveat::from(reason).for_pool(&pool)));
        impacts.push((pool, worst));
    }

    let mut forecasts = Vec::new();
    for (_, predictions) in results.take_groups(|result| result.install_predictions.drain(..).enumerate().collect()) {
        forecasts.push(InstallForecast::from_predictions(predictions));
    }

    let mut result = CheckResult { impacts, ..results.into_likeliest() };
    result.forecasts.append(&mut forecasts);
    result.caveats.extend(caveats);
    result.caveats.extend(result.forecasts.iter().flat_map(|forecast| forecast.caveats.clone()));
    result
}

fn failing_findings(result: &CheckResult, threshold: Severity) -> impl Iterator<Item = &Finding> {
    result.findings.iter().filter(move |finding| finding.fails(threshold))
}

fn verdict(failure: Option<&Finding>) -> ReleaseAnswer {
    failure.map_or(ReleaseAnswer::Passes, |finding| ReleaseAnswer::Fails {
        rule: finding.rule.id(),
        origin: finding.origin.clone(),
        message: Box::new(finding.message.clone()),
    })
}
