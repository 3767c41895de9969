//! This file holds the releases that fit the inputs, and the one way to run a question over them.
//!
//! A version such as 4.16.3 does not say whether a backport is in it, and a lone render may fit many releases. A command
//! therefore asks its question of every candidate with [`CandidateReleases::run`], and makes one answer of the
//! [`PerRelease`] that it gets.

use std::sync::Arc;

use super::per_release::PerRelease;
use super::release::DetectedRelease;
use super::{Cluster, evidence};
use crate::generate::controller_config::bootstrap::BootstrapControllerConfig;
use crate::generate::interface::OperatorBuild;
use crate::input::bundle::InputBundle;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::pool::Pool;
use crate::model::release::Release;
use crate::payload::ReleasePayload;
use crate::render::identify::{NamingRelease, annotated_release};

/// The releases that fit the inputs, with what the release brings. There is always at least one.
#[derive(Clone, Debug)]
pub struct CandidateReleases {
    /// The version that the user gave or the inputs show. If there is none, every release is a candidate.
    detected: Option<DetectedRelease>,
    /// The operator of the likeliest release.
    operator: OperatorBuild,
    /// The other candidates, the likelier first.
    others: Vec<Release>,
}

impl CandidateReleases {
    /// Every release, for inputs that show none. Work that needs just one goes by the newest.
    pub fn unknown() -> Self {
        Self { detected: None, operator: Release::NEWEST.into(), others: Release::all().rev().skip(1).collect() }
    }

    /// The releases that `detected` allows, narrowed to those that fit the dump in `bundle` best.
    pub fn new(detected: Option<DetectedRelease>, payload: ReleasePayload, bundle: &InputBundle) -> Self {
        let Some(detected) = detected else { return Self::unknown() };
        let payload = ReleasePayload { version: detected.exact_version().map(str::to_owned), ..payload };
        let mut operator = OperatorBuild::new(detected.release(), payload);
        if let [install] = bundle.installs.as_slice() {
            let objects = evidence::every_object(bundle);
            let config = BootstrapControllerConfig::new(install, &objects, &operator.payload, operator.release);
            operator.install = Some(Arc::new(config));
        }
        Self { others: detected.alternatives.clone(), detected: Some(detected), operator }
            .narrowed_by(bundle)
            .narrowed_by_date()
    }

    /// Keeps the one of a release's two variants that the date of its build shows.
    fn narrowed_by_date(self) -> Self {
        let has_both_variants = self.others.iter().copied().eq(self.likeliest().other_variant());
        match self.operator.payload.dated_variant(self.likeliest()) {
            Some(variant) if has_both_variants => self.only(variant),
            _ => self,
        }
    }

    /// Keeps the releases under which the dump's sources give the most of its renders.
    fn narrowed_by(self, bundle: &InputBundle) -> Self {
        let has_sources = bundle.objects.source_configs().next().is_some();
        if self.others.is_empty() || !has_sources || bundle.objects.renders().next().is_none() {
            return self;
        }
        let dump = evidence::split_existing_from_changes(bundle).existing;
        let scores = self.run(|operator| count_reproduced_pools(&dump, operator));
        let best_score = scores.answers().max();
        let best = scores.iter().filter(|(_, score)| Some(*score) == best_score).map(|(release, _)| release);
        self.limited_to(best).unwrap_or(self)
    }

    /// Returns just these releases, the first as the likeliest, or `None` if there are none.
    pub fn limited_to(&self, releases: impl IntoIterator<Item = Release>) -> Option<Self> {
        let mut releases = releases.into_iter();
        let likeliest = releases.next()?;
        Some(Self { others: releases.collect(), ..self.only(likeliest) })
    }

    /// Returns `release` as the only candidate.
    pub fn only(&self, release: Release) -> Self {
        let mut only = Self { others: Vec::new(), ..self.clone() };
        only.operator.release = release;
        if let Some(detected) = &mut only.detected {
            detected.version.release = release;
        }
        only
    }

    /// Returns these candidates if the release is known, and else `other`.
    pub fn or(self, other: Self) -> Self {
        if self.is_known() { self } else { other }
    }

    pub fn detected(&self) -> Option<&DetectedRelease> {
        self.detected.as_ref()
    }

    pub fn is_known(&self) -> bool {
        self.detected.is_some()
    }

    /// The release that the user named with `--release`.
    pub fn given_release(&self) -> Option<Release> {
        self.detected().filter(|detected| detected.is_given).map(DetectedRelease::release)
    }

    /// The likeliest release, if the user or the inputs name any.
    pub fn known_release(&self) -> Option<Release> {
        self.detected().map(DetectedRelease::release)
    }

    /// The likeliest release. It is the newest if nothing is known.
    pub fn likeliest(&self) -> Release {
        self.operator.release
    }

    /// The operator of the likeliest release.
    pub fn operator(&self) -> &OperatorBuild {
        &self.operator
    }

    /// Every candidate, the likeliest first.
    pub fn releases(&self) -> impl Iterator<Item = Release> + '_ {
        std::iter::once(self.likeliest()).chain(self.others.iter().copied())
    }

    /// Asks `question` of the operator of each candidate.
    pub fn run<T>(&self, question: impl FnMut(&OperatorBuild) -> T) -> PerRelease<T> {
        self.run_until(|_| false, question)
    }

    /// Asks `question` of each candidate in turn, and stops after an answer that `is_final`.
    pub fn run_until<T>(
        &self,
        is_final: impl Fn(&T) -> bool,
        mut question: impl FnMut(&OperatorBuild) -> T,
    ) -> PerRelease<T> {
        let first = question(&self.operator);
        let mut is_done = is_final(&first);
        let mut answers = PerRelease::new(self.likeliest(), first);
        for &release in &self.others {
            if is_done {
                break;
            }
            let answer = question(&OperatorBuild { release, ..self.operator.clone() });
            is_done = is_final(&answer);
            answers.push(release, answer);
        }
        answers
    }

    /// Returns the releases by whose rules any render may have got its name, the likeliest first.
    pub fn likely_naming(&self) -> NamingRelease {
        self.known_release().map_or(NamingRelease::Any, NamingRelease::Likely)
    }

    /// Returns how to hash `config`. Even a given release does not apply to a render that names another.
    pub fn naming(&self, config: &KubeObject) -> NamingRelease {
        let fits = |given: &Release| annotated_release(config).is_none_or(|own| own.release == *given);
        self.given_release().filter(fits).map_or_else(|| self.likely_naming(), NamingRelease::Only)
    }
}

/// Makes the build's release the only candidate.
impl From<OperatorBuild> for CandidateReleases {
    fn from(operator: OperatorBuild) -> Self {
        Self { detected: Some(DetectedRelease::given(operator.release.into())), operator, others: Vec::new() }
    }
}

/// Counts the pools whose sources, as `operator` merges them, give a render that the dump holds.
fn count_reproduced_pools(dump: &[KubeObject], operator: &OperatorBuild) -> usize {
    let cluster = Cluster::running(dump.to_vec(), operator.without_templates());
    let is_reproduced = |pool: &&Pool| {
        let prediction = cluster.predict(pool);
        prediction.render().is_ok_and(|rendered| dump.find_named(ObjectKind::MachineConfig, &rendered.name).is_some())
    };
    cluster.pools().iter().filter(is_reproduced).count()
}
