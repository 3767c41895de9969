//! This module does the work of `mclens check`: it finds the mistakes in manifests before they are installed or
//! applied.
//!
//! [`check`] takes a [`CheckRequest`]. [`ManifestSets`] divides the inputs into what is applied together, and each set
//! gets a [`RuleContext`] with the predicted render of every pool. The `rules` read that context and add each
//! [`Finding`] to a [`FindingList`]. This happens once for each candidate release, and `releases` combines the results
//! into one [`CheckResult`].

mod assisted;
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
use crate::content::redaction;
use crate::diff;
use crate::input::bundle::InputBundle;
use crate::input::install::InstallFiles;
use crate::input::problem::{InputProblem, ProblemKind};
use crate::model::caveat::{Caveat, CaveatReason, Caveats, SimulationObstacle};
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::words::distinct;
use crate::update::impact::UpdateImpact;
use catalogue::{Rule, Severity};
use context::{ManifestUse, RuleContext};
use finding::{Finding, FindingList};
use manifest_sets::ManifestSets;
pub use rules::stock_entries::supported_way;

/// What the user wants the inputs to be taken for, with `--as`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TreatAs {
    AsRecognised,
    Install,
    Agent,
    Day2,
}

/// The settings of one run of `check`.
#[derive(Clone, Copy)]
pub struct CheckRequest<'a> {
    pub releases: &'a CandidateReleases,
    /// From this severity up a finding fails the check.
    pub threshold: Severity,
    pub treat: TreatAs,
    /// The time at which certificates must be valid.
    pub at: Timestamp,
    /// The cluster to which day-2 manifests will be applied.
    pub against: Option<&'a [KubeObject]>,
    pub ignored: &'a [Rule],
    pub options: diff::DiffOptions,
}

/// Everything that `check` found out.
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
    /// For each install, the names of its renders.
    pub forecasts: Vec<forecast::InstallForecast>,
    /// For each install whose templates are at hand, one release's predictions. The forecast is made from those of all
    /// releases.
    install_predictions: Vec<forecast::InstallPredictions>,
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
    pub fn other_verdict_caveats(&self) -> impl Iterator<Item = &Caveat> {
        self.caveats.on_verdict().filter(|caveat| !matches!(caveat.reason, CaveatReason::RulesNeedRelease(_)))
    }

    /// Keeps the worst impact on each pool, of those that the several sets of manifests have on it.
    fn keep_worst_impacts(&mut self) {
        for (pool, impact) in std::mem::take(&mut self.impacts) {
            match self.impacts.iter_mut().find(|(name, _)| *name == pool) {
                Some((_, worst)) if worst.action() >= impact.action() => {}
                Some((_, worst)) => *worst = impact,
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

/// Checks the inputs in every candidate release. Returns `None` if they hold no manifests, since a gate that checked
/// nothing must not pass.
pub fn check(bundle: &InputBundle, request: &CheckRequest<'_>) -> Option<CheckResult> {
    let sets = ManifestSets::new(bundle, request.treat);
    let CheckRequest { releases, threshold, .. } = *request;
    // With no release known, the rules that depend on it are skipped, so one run is enough.
    let results = releases.run_until(
        |_| !releases.is_known(),
        |operator| {
            check_one_release(bundle, &sets, &CheckRequest { releases: &releases.only(operator.release), ..*request })
        },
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

/// Checks the inputs in the likeliest release of `request`. Returns `None` if there is nothing to check.
fn check_one_release(bundle: &InputBundle, sets: &ManifestSets<'_>, request: &CheckRequest<'_>) -> Option<CheckResult> {
    let contexts = sets.rule_contexts(request);
    let mut result = CheckResult::default();
    let redacted_count = count_redacted_user_configs(&sets.dump);
    if redacted_count > 0 {
        result.caveats.add(CaveatReason::RedactedConfigsUnchecked(redacted_count));
    }
    result.caveats.extend(coverage::unopened_caveats(&bundle.repository.unopened));

    let mut all_findings = FindingList::default();
    butane::check(&bundle.repository.butane, request.options, &mut all_findings);
    let mut checked_contexts = Vec::new();
    let mut reported = HashSet::new();
    for context in &contexts {
        let mut findings = FindingList::default();
        rules::run(context, &bundle.loose_files, &mut findings, &mut result);
        if findings.0.is_empty() && !has_anything_to_check(context) {
            continue;
        }
        checked_contexts.push(context);
        if !assisted::is_assisted_install(context) {
            result.forecasts.extend(forecast::InstallForecast::without_templates(context));
            result.install_predictions.extend(forecast::predict_pools(context));
        }
        result.files.extend(context.files.iter().map(|file| file.place.display_path.to_string()));
        sets.allow_for_other_sets(context, &mut findings);

        // Overlays share their bases, and so their mistakes.
        let key = |finding: &Finding| (finding.origin.clone(), finding.rule, finding.severity.name());
        let mut findings = findings.one_for_each_mistake();
        findings.retain(|finding| !reported.contains(&key(finding)));
        reported.extend(findings.iter().map(key));
        add_excerpts(&mut findings, context, &sets.installs);
        all_findings.0.append(&mut findings);
    }

    if checked_contexts.iter().any(|context| assisted::is_assisted_install(context)) {
        result.forecasts.push(assisted::forecast());
    }

    for finding in all_findings.0 {
        if finding.is_ignored || request.ignored.contains(&finding.rule) {
            result.ignored += 1;
        } else {
            result.findings.push(finding);
        }
    }
    result.subjects = coverage::describe_subjects(&checked_contexts, &bundle.repository);
    result.caveats.extend(result.findings.iter().filter_map(caveat_of_finding));
    result.keep_worst_impacts();
    let skipped_rules = find_skipped_rules(&contexts, request);
    if !skipped_rules.is_empty() {
        result.caveats.add(CaveatReason::RulesNeedRelease(skipped_rules));
    }
    let open_problems =
        bundle.problems.iter().filter(|problem| !is_accounted_for(problem, bundle, &contexts, &result.findings));
    result.problems = open_problems.cloned().collect();
    result.files = distinct(result.files);
    (!result.subjects.is_empty()).then_some(result)
}

fn count_redacted_user_configs(dump: &[KubeObject]) -> usize {
    let user_configs = dump.source_configs().filter(|config| !config.is_operator_made());
    user_configs.filter(|config| redaction::detect_in_spec(config.spec()).is_some()).count()
}

/// Whether the context has an install-config.yaml, a ZTP site, a deletion or a Kubernetes object.
fn has_anything_to_check(context: &RuleContext<'_>) -> bool {
    let is_manifest = |object: &KubeObject| object.tree.has("apiVersion") || object.kind != ObjectKind::Other;
    let has_install_config = context.install().is_some_and(|install| install.config_asset().is_some());
    let has_deletions = context.files.iter().any(|file| !file.source_facts.deletions.is_empty());
    let is_site = matches!(context.mode, ManifestUse::Site(_));
    has_install_config || is_site || has_deletions || context.objects.iter().any(is_manifest)
}

/// Gives each finding the line that it points at, if that may be shown.
fn add_excerpts(findings: &mut [Finding], context: &RuleContext<'_>, installs: &[InstallFiles]) {
    let mut excerpts = excerpt::ExcerptReader::new(context.options.secrets);
    for finding in findings {
        let file = &finding.origin.file;
        let text = context.text_of(file).or_else(|| install_file_text(installs, file));
        finding.excerpt = text.and_then(|text| excerpts.quote_line(text, finding.origin.line));
    }
}

/// Returns the ids of the rules that apply to these inputs, and cannot run in full because the release is unknown.
fn find_skipped_rules(contexts: &[RuleContext<'_>], request: &CheckRequest<'_>) -> Vec<&'static str> {
    if request.releases.is_known() {
        return Vec::new();
    }
    let has_install = contexts.iter().any(|context| context.install().is_some());
    let mut skipped = Vec::new();
    for &rule in Rule::ALL.iter() {
        let requirements = rule.description().requirements;
        let fits_inputs = has_install || !requirements.needs_install();
        if requirements.needs_release() && fits_inputs && !request.ignored.contains(&rule) {
            skipped.push(rule.id());
        }
    }
    skipped
}

/// Whether `problem` needs no report of its own. What was not opened is a caveat. A syntax error in a manifest is a
/// finding by now, and one in a file of an install that the installer does not read is harmless.
fn is_accounted_for(
    problem: &InputProblem,
    bundle: &InputBundle,
    contexts: &[RuleContext<'_>],
    findings: &[Finding],
) -> bool {
    if problem.kind != ProblemKind::Syntax {
        return problem.kind == ProblemKind::Unopened;
    }
    let manifest_contexts = contexts.iter().filter(|context| !matches!(context.mode, ManifestUse::Dump));
    let manifests = manifest_contexts.flat_map(|context| context.files.iter().copied());
    let install_files = bundle.installs.iter().flat_map(|install| &install.assets).map(|asset| &asset.file);
    let is_checked = manifests.chain(install_files).any(|file| file.place.display_path == problem.origin.file);
    is_checked || findings.iter().any(|finding| finding.origin.file == problem.origin.file)
}

fn install_file_text<'a>(installs: &'a [InstallFiles], file: &str) -> Option<&'a str> {
    installs
        .iter()
        .flat_map(|install| &install.assets)
        .find(|asset| &*asset.file.place.display_path == file)
        .map(|asset| asset.text())
}
