//! This module checks whether a cluster's inputs give its generated configs, with one [`GeneratedCheck`] for each.
//! `stock` checks those that come from the templates, and `template_free` the others.

mod stock;
mod template_free;

use std::collections::HashSet;

use super::{VerifyStatus, not_verified};
use crate::cluster::candidates::CandidateReleases;
use crate::cluster::evidence;
use crate::cluster::per_release::PerRelease;
use crate::diff::change::SpecChange;
use crate::diff::side::DiffSide;
use crate::diff::{self, DiffOptions};
use crate::generate::interface::OperatorBuild;
use crate::input::bundle::InputBundle;
use crate::model::caveat::{Statement, VerifyObstacle};
use crate::model::object::KubeObject;
use crate::model::tree::JsonTree;
use crate::render::name::hashed_fields;

/// Whether one generated config is what the cluster's inputs give.
#[derive(Clone, Debug)]
pub struct GeneratedCheck {
    pub name: String,
    pub status: VerifyStatus,
    pub reason: Option<Statement>,
    /// Whether the check was not tried, for want of inputs or templates that `verify` does not require. Such a check
    /// does not affect the verdict.
    pub is_untried: bool,
    /// The differences from the stored config to what its inputs give.
    pub changes: Vec<SpecChange>,
}

impl GeneratedCheck {
    fn new(name: &str, status: VerifyStatus, reason: Option<Statement>) -> Self {
        Self { name: name.to_owned(), status, reason, is_untried: false, changes: Vec::new() }
    }

    fn verified(name: &str, remark: Option<String>) -> Self {
        Self::new(name, VerifyStatus::Verified, remark.map(Statement::from))
    }

    fn mismatch(name: &str, cause: impl Into<Statement>) -> Self {
        Self::new(name, VerifyStatus::Mismatch, Some(cause.into()))
    }

    fn unverifiable(name: &str, obstacle: VerifyObstacle) -> Self {
        Self::new(name, VerifyStatus::Unverifiable, Some(not_verified(name, obstacle)))
    }

    fn untried(name: &str, obstacle: VerifyObstacle) -> Self {
        Self { is_untried: true, ..Self::unverifiable(name, obstacle) }
    }
}

/// Returns the differences from the hashed fields of `stored` to the generated `spec`.
fn diff_with_generated(
    stored: &KubeObject,
    spec: &JsonTree,
    operator: &OperatorBuild,
    options: DiffOptions,
) -> Vec<SpecChange> {
    let stored = hashed_fields(stored.spec(), operator.release);
    diff::compare(
        &DiffSide::from_computed_spec("stored", &stored),
        &DiffSide::from_computed_spec("generated", spec),
        options,
    )
    .changes
}

/// Returns the best result of any candidate release, since a config is wrong only if it is wrong in all of them.
fn mildest_result(results: PerRelease<GeneratedCheck>) -> GeneratedCheck {
    results.into_max_by_key(|check| match check.status {
        VerifyStatus::Mismatch => 0,
        VerifyStatus::Unverifiable => 1,
        VerifyStatus::Verified => 2,
    })
}

/// Checks every generated config, and returns the results in the order of their names.
pub fn check(bundle: &InputBundle, releases: &CandidateReleases, options: DiffOptions) -> Vec<GeneratedCheck> {
    // Manifests beside a dump are changes to come, and nothing was generated from them yet.
    let objects = if evidence::is_dump(bundle) {
        evidence::split_existing_from_changes(bundle).existing
    } else {
        bundle.objects.clone()
    };
    let is_settled = |check: &GeneratedCheck| check.status == VerifyStatus::Verified || check.is_untried;
    let mut results = releases.run_until(
        |checks: &Vec<GeneratedCheck>| checks.iter().all(is_settled),
        |operator| {
            [stock::check(&objects, operator, options), template_free::check(&objects, operator, options)].concat()
        },
    );
    let names: HashSet<String> = results.likeliest().iter().map(|check| check.name.clone()).collect();
    let groups = results.take_groups(|checks| checks.drain(..).map(|check| (check.name.clone(), check)).collect());
    let known = groups.into_iter().filter(|(name, _)| names.contains(name));
    let mut checks: Vec<GeneratedCheck> = known.map(|(_, results)| mildest_result(results)).collect();
    checks.sort_by(|a, b| a.name.cmp(&b.name));
    checks
}
