//! Pre-install validation: a simulation of the two renders, and rules on top of it.

pub mod catalogue;
mod excerpt;
pub mod finding;
mod rules;
mod scene;
mod simulation;

use jiff::Timestamp;

use crate::content::redaction;
use crate::diff;
use crate::diff::impact::Impact;
use crate::input::bundle::Bundle;
use crate::input::file::File;
use crate::input::install::{Install, InstallKind};
use crate::input::problem::{Problem, ProblemKind};
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects, Standing};
use crate::model::release::Release;
use crate::model::words::{count, distinct};
use catalogue::{Rule, Severity};
use finding::{Finding, Findings};
use scene::{Mode, Scene};

/// What the inputs are taken for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Treat {
    AsRecognised,
    Install,
    Agent,
    Day2,
}

pub struct Request<'a> {
    pub release: Option<Release>,
    pub treat: Treat,
    pub at: Timestamp,
    /// The cluster to which day-2 manifests will be applied.
    pub against: Option<&'a Bundle>,
    pub ignored: &'a [Rule],
    pub options: diff::Options,
}

#[derive(Default)]
pub struct Outcome {
    pub findings: Vec<Finding>,
    /// How many findings a flag or an annotation passed over.
    pub ignored: usize,
    /// Rules that could not run in full without a release.
    pub skipped: Vec<Rule>,
    /// Other things that could not be judged.
    pub doubts: Vec<String>,
    /// What was checked, and as what.
    pub subjects: Vec<String>,
    pub files: Vec<String>,
    /// What applying the manifests would do to each pool's nodes.
    pub impacts: Vec<(String, Impact)>,
    /// Input that could not be read, and is not a finding.
    pub problems: Vec<Problem>,
}

impl Outcome {
    pub fn fails(&self, threshold: Severity) -> bool {
        self.findings.iter().any(|finding| finding.fails(threshold))
    }
}

impl Finding {
    pub fn fails(&self, threshold: Severity) -> bool {
        self.severity >= threshold && self.rule != Rule::NotSimulated
    }
}

/// `None` if the inputs hold no manifests: a gate that checked nothing must not pass.
pub fn check(bundle: &Bundle, request: &Request<'_>) -> Option<Outcome> {
    let is_stored = |object: &&Object| object.standing == Standing::Stored;
    let is_dump = bundle.objects.iter().filter(is_stored).any(|object| {
        object.render_name().is_some()
            || object.kind == Kind::ControllerConfig
            || object.kind == Kind::Pool && !object.status().is_hollow()
    });
    let dump: Vec<Object> = bundle
        .objects
        .iter()
        .chain(&bundle.superseded)
        .filter(|object| is_dump && is_stored(object))
        .cloned()
        .collect();
    let mut loose = scene::loose_manifests(bundle, is_dump, request.treat);
    let mut installs = bundle.installs.clone();
    match request.treat {
        Treat::AsRecognised => {}
        Treat::Day2 => {
            installs.clear();
            loose.extend(bundle.installs.iter().flat_map(Install::loaded).map(|asset| &asset.file));
        }
        Treat::Install | Treat::Agent => {
            let kind = if request.treat == Treat::Agent { InstallKind::Agent } else { InstallKind::Directory };
            installs
                .iter_mut()
                .filter(|install| matches!(install.kind, InstallKind::Agent | InstallKind::Directory))
                .for_each(|install| install.kind = kind);
            let extra = Install::of_loose_files(loose.drain(..).cloned().collect(), kind);
            match installs.first_mut() {
                Some(install) => install.assets.extend(extra.assets),
                None => installs.extend(Some(extra).filter(|extra| !extra.assets.is_empty())),
            }
        }
    }

    let cluster = request.against.map_or(&dump, |against| &against.objects);
    let mut scenes: Vec<Scene<'_>> =
        installs.iter().map(|install| Scene::of_install(install, bundle, request)).collect();
    scenes.extend((!loose.is_empty()).then(|| Scene::of_day_2(loose, cluster, request)));
    let dump_files =
        || bundle.loose_files.iter().filter(|file| file.objects.iter().any(|object| is_stored(&object))).collect();
    scenes.extend(is_dump.then(|| Scene::of_dump(&dump, dump_files(), request)));

    let mut outcome = Outcome::default();
    let redacted = dump
        .sources()
        .filter(|source| !source.is_operator_made() && redaction::of_spec(source.spec()).is_some())
        .count();
    outcome.doubts.extend((redacted > 0).then(|| format!("{} redacted, and not checked", count(redacted, "config"))));
    for scene in &scenes {
        let mut findings = Findings::default();
        rules::run(scene, &bundle.loose_files, &mut findings, &mut outcome);
        let is_manifest = |object: &Object| object.tree.has("apiVersion") || object.kind != Kind::Other;
        let has_config = scene.install().is_some_and(|install| install.config_asset().is_some());
        if findings.0.is_empty() && !has_config && !scene.objects.iter().any(is_manifest) {
            continue;
        }
        outcome.subjects.push(describe(scene));
        outcome.files.extend(scene.files.iter().map(|file| file.place.shown.to_string()));
        for mut finding in findings.one_for_each_mistake() {
            if finding.is_ignored || request.ignored.contains(&finding.rule) {
                outcome.ignored += 1;
                continue;
            }
            let text = scene.text_of(&finding.origin.file).or_else(|| text_among(&installs, &finding.origin.file));
            finding.excerpt =
                text.and_then(|text| excerpt::excerpt(text, finding.origin.line, request.options.secrets));
            outcome.findings.push(finding);
        }
    }
    let has_install = scenes.iter().any(|scene| scene.install().is_some());
    let is_skipped = |rule: &Rule| {
        let applies = rule.description().applies;
        request.release.is_none()
            && applies.needs_release()
            && (has_install || !applies.needs_install())
            && !request.ignored.contains(rule)
    };
    outcome.skipped = Rule::ALL.iter().copied().filter(is_skipped).collect();
    // A syntax error in a manifest is a finding by now, and one in a file that no installer reads is nothing.
    let judged =
        scenes.iter().filter(|scene| !matches!(scene.mode, Mode::Dump)).flat_map(|scene| scene.files.iter().copied());
    let judged: Vec<&File> =
        judged.chain(bundle.installs.iter().flat_map(|install| &install.assets).map(|asset| &asset.file)).collect();
    let is_dealt_with = |problem: &Problem| {
        problem.kind == ProblemKind::Syntax
            && (judged.iter().any(|file| file.place.shown == problem.origin.file)
                || outcome.findings.iter().any(|finding| finding.origin.file == problem.origin.file))
    };
    outcome.problems = bundle.problems.iter().filter(|problem| !is_dealt_with(problem)).cloned().collect();
    outcome.files = distinct(outcome.files);
    (!outcome.subjects.is_empty()).then_some(outcome)
}

fn text_among<'a>(installs: &'a [Install], file: &str) -> Option<&'a str> {
    installs
        .iter()
        .flat_map(|install| &install.assets)
        .find(|asset| &*asset.file.place.shown == file)
        .map(|asset| asset.text())
}

fn describe(scene: &Scene<'_>) -> String {
    let objects = count(scene.objects.len(), "object");
    match scene.mode {
        Mode::Install(_) if scene.objects.is_empty() => "install-config.yaml".to_owned(),
        Mode::Install(install) if install.kind == InstallKind::Agent => format!("{objects} for an agent-based install"),
        Mode::Install(_) => format!("{objects} for an install"),
        Mode::Day2 if scene.cluster.is_empty() => format!("{objects} for day 2"),
        Mode::Day2 => format!("{objects} for day 2, against the cluster"),
        Mode::Dump => format!("{objects} of a cluster's dump"),
    }
}
