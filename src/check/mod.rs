//! Pre-install validation: a simulation of the two renders, and rules on top of it.

mod butane;
pub mod catalogue;
mod context;
pub mod coverage;
mod excerpt;
pub mod finding;
pub mod forecast;
mod manifest_sets;
mod releases;
mod rules;
mod simulation;

use std::collections::HashSet;

use jiff::Timestamp;

use crate::cluster::candidates::CandidateReleases;
use crate::cluster::prediction::PoolPrediction;
use crate::content::redaction;
use crate::diff;
use crate::input::bundle::InputBundle;
use crate::input::file::InputFile;
use crate::input::install::InstallFiles;
use crate::input::problem::{InputProblem, ProblemKind};
use crate::model::caveat::{Caveat, CaveatReason, Caveats, SimulationObstacle};
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::words::distinct;
use crate::update::impact::UpdateImpact;
use catalogue::{Rule, Severity};
use context::ManifestUse;
use finding::{Finding, FindingList};
use manifest_sets::ManifestSets;

/// What the inputs are taken for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TreatAs {
    AsRecognised,
    Install,
    Agent,
    Day2,
}

#[derive(Clone, Copy)]
pub struct CheckRequest<'a> {
    pub releases: &'a CandidateReleases,
    /// From this severity up a finding fails the check.
    pub threshold: Severity,
    pub treat: TreatAs,
    pub at: Timestamp,
    /// The cluster to which day-2 manifests will be applied.
    pub against: Option<&'a [KubeObject]>,
    pub ignored: &'a [Rule],
    pub options: diff::DiffOptions,
}

#[derive(Default)]
pub struct CheckResult {
    pub findings: Vec<Finding>,
    /// How many findings a flag or an annotation passed over.
    pub ignored: usize,
    /// What could not be judged, and what keeps a name or an impact from being known.
    pub caveats: Caveats,
    /// What was checked, and as what.
    pub subjects: Vec<String>,
    pub files: Vec<String>,
    /// What applying the manifests would do to each pool's nodes.
    pub impacts: Vec<(String, UpdateImpact)>,
    /// For each install, the render that its masters will ask for.
    pub forecasts: Vec<forecast::InstallForecast>,
    /// For each install whose templates are at hand, one release's prediction for the masters. The forecast is made from
    /// those of all releases.
    masters: Vec<PoolPrediction>,
    /// Input that could not be read, and is not a finding.
    pub problems: Vec<InputProblem>,
}

impl CheckResult {
    pub fn fails(&self, threshold: Severity) -> bool {
        self.findings.iter().any(|finding| finding.fails(threshold))
    }

    /// The ids of the rules that could not run in full without a release.
    pub fn skipped_rules(&self) -> &[&'static str] {
        let skipped = self.caveats.iter().find_map(|caveat| match &caveat.reason {
            CaveatReason::RulesNeedRelease(rules) => Some(rules.as_slice()),
            _ => None,
        });
        skipped.unwrap_or_default()
    }

    /// The caveats that affect the verdict, but for the one that lists the skipped rules.
    pub fn undecided(&self) -> impl Iterator<Item = &Caveat> {
        self.caveats.on_verdict().filter(|caveat| !matches!(caveat.reason, CaveatReason::RulesNeedRelease(_)))
    }

    /// Each set of manifests has had an impact of its own on each pool.
    fn keep_worst_impacts(&mut self) {
        for (pool, impact) in std::mem::take(&mut self.impacts) {
            match self.impacts.iter_mut().find(|(own, _)| *own == pool) {
                Some((_, own)) if own.action() >= impact.action() => {}
                Some((_, own)) => *own = impact,
                None => self.impacts.push((pool, impact)),
            }
        }
    }
}

impl Finding {
    pub fn fails(&self, threshold: Severity) -> bool {
        self.severity >= threshold && self.rule != Rule::NotSimulated
    }
}

/// `None` if the inputs hold no manifests: a gate that checked nothing must not pass.
pub fn check(bundle: &InputBundle, request: &CheckRequest<'_>) -> Option<CheckResult> {
    let subjects = ManifestSets::new(bundle, request.treat);
    let CheckRequest { releases, threshold, .. } = *request;
    // With no release known, the rules that depend on it are skipped, so one run is enough.
    let results = releases.run_until(
        |_| !releases.is_known(),
        |operator| judge(bundle, &subjects, &CheckRequest { releases: &releases.only(operator.release), ..*request }),
    );
    Some(releases::combine(results.transpose()?, threshold))
}

/// Returns the caveat that a `not-simulated` finding stands for. The operator refuses some KubeletConfigs and
/// ContainerRuntimeConfigs only while it generates their configs, so without that generator the verdict is open.
fn caveat_of_finding(finding: &Finding) -> Option<Caveat> {
    let caveat = finding.message.caveat()?;
    let kind = caveat.reason.edited_object()?.kind;
    let may_be_refused = matches!(kind, ObjectKind::KubeletConfig | ObjectKind::ContainerRuntimeConfig);
    let lacks_generator = caveat.reason.obstacle() == Some(&SimulationObstacle::NoGenerator);
    Some(if may_be_refused && lacks_generator { caveat.affecting_verdict() } else { caveat })
}

/// By the likeliest release alone.
fn judge(bundle: &InputBundle, subjects: &ManifestSets<'_>, request: &CheckRequest<'_>) -> Option<CheckResult> {
    let (scenes, ManifestSets { installs, dump, .. }) = (subjects.rule_contexts(request), subjects);
    let mut outcome = CheckResult::default();
    let redacted = dump
        .source_configs()
        .filter(|source| !source.is_operator_made() && redaction::detect_in_spec(source.spec()).is_some())
        .count();
    if redacted > 0 {
        outcome.caveats.add(CaveatReason::RedactedConfigsUnchecked(redacted));
    }
    outcome.caveats.extend(coverage::unopened_caveats(&bundle.repository.unopened));
    let mut found = FindingList::default();
    butane::check(&bundle.repository.butane, request.options, &mut found);
    let (mut checked, mut seen) = (Vec::new(), HashSet::new());
    for scene in &scenes {
        let mut findings = FindingList::default();
        rules::run(scene, &bundle.loose_files, &mut findings, &mut outcome);
        let is_manifest = |object: &KubeObject| object.tree.has("apiVersion") || object.kind != ObjectKind::Other;
        let has_config = scene.install().is_some_and(|install| install.config_asset().is_some());
        let has_deletions = scene.files.iter().any(|file| !file.source_facts.deletions.is_empty());
        if findings.0.is_empty() && !has_config && !has_deletions && !scene.objects.iter().any(is_manifest) {
            continue;
        }
        checked.push(scene);
        outcome.forecasts.extend(forecast::InstallForecast::without_templates(scene));
        outcome.masters.extend(forecast::predict_masters(scene));
        subjects.allow_for_other_sets(scene, &mut findings);
        outcome.files.extend(scene.files.iter().map(|file| file.place.display_path.to_string()));
        // Overlays share their bases, and so their mistakes.
        let key = |finding: &Finding| (finding.origin.clone(), finding.rule, finding.severity.name());
        let mut findings = findings.one_for_each_mistake();
        findings.retain(|finding| !seen.contains(&key(finding)));
        seen.extend(findings.iter().map(key));
        let mut excerpts = excerpt::ExcerptReader::new(request.options.secrets);
        for mut finding in findings {
            let text = scene.text_of(&finding.origin.file).or_else(|| text_among(installs, &finding.origin.file));
            finding.excerpt = text.and_then(|text| excerpts.quote_line(text, finding.origin.line));
            found.0.push(finding);
        }
    }
    let is_ignored = |finding: &Finding| finding.is_ignored || request.ignored.contains(&finding.rule);
    outcome.ignored = found.0.extract_if(.., |finding| is_ignored(finding)).count();
    outcome.findings = found.0;
    outcome.subjects = coverage::subjects(&checked, &bundle.repository);
    outcome.caveats.extend(outcome.findings.iter().filter_map(caveat_of_finding));
    outcome.keep_worst_impacts();
    let has_install = scenes.iter().any(|scene| scene.install().is_some());
    let is_skipped = |rule: &Rule| {
        let applies = rule.description().applies;
        !request.releases.is_known()
            && applies.needs_release()
            && (has_install || !applies.needs_install())
            && !request.ignored.contains(rule)
    };
    let skipped: Vec<&str> = Rule::ALL.iter().copied().filter(is_skipped).map(Rule::id).collect();
    if !skipped.is_empty() {
        outcome.caveats.add(CaveatReason::RulesNeedRelease(skipped));
    }
    // A syntax error in a manifest is a finding by now, and one in a file that no installer reads is nothing. What
    // was not opened is a caveat.
    let judged = scenes
        .iter()
        .filter(|scene| !matches!(scene.mode, ManifestUse::Dump))
        .flat_map(|scene| scene.files.iter().copied());
    let judged: Vec<&InputFile> =
        judged.chain(bundle.installs.iter().flat_map(|install| &install.assets).map(|asset| &asset.file)).collect();
    let is_dealt_with = |problem: &InputProblem| {
        problem.kind == ProblemKind::Unopened
            || problem.kind == ProblemKind::Syntax
                && (judged.iter().any(|file| file.place.display_path == problem.origin.file)
                    || outcome.findings.iter().any(|finding| finding.origin.file == problem.origin.file))
    };
    outcome.problems = bundle.problems.iter().filter(|problem| !is_dealt_with(problem)).cloned().collect();
    outcome.files = distinct(outcome.files);
    (!outcome.subjects.is_empty()).then_some(outcome)
}

fn text_among<'a>(installs: &'a [InstallFiles], file: &str) -> Option<&'a str> {
    installs
        .iter()
        .flat_map(|install| &install.assets)
        .find(|asset| &*asset.file.place.display_path == file)
        .map(|asset| asset.text())
}
