//! Rendering each pool again from its sources.

use super::{ConfigCheck, PoolCheck, VerifyStatus, not_verified};
use crate::cluster::candidates::CandidateReleases;
use crate::cluster::per_release::PerRelease;
use crate::cluster::prediction::PoolPrediction;
use crate::cluster::{Cluster, evidence};
use crate::diff::side::DiffSide;
use crate::diff::{self, DiffOptions, attribute};
use crate::generate::interface::OperatorBuild;
use crate::input::bundle::InputBundle;
use crate::model::caveat::{CaveatReason, VerifyObstacle};
use crate::model::kind::ObjectKind;
use crate::model::names::{self, CONTROLLER_VERSION, RELEASE_VERSION};
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::pool::Pool;
use crate::model::release::{Release, ReleaseFeature};
use crate::model::words::{distinct, join_present};
use crate::render::identify::NamingRelease;
use crate::render::pool_inputs::RenderedConfig;
use crate::render::renderer::Renderer;
use crate::render::sources;
use crate::render::{name, prune};

/// The ways to read the inputs that may have given a render, the one that `render` takes first: with any manifests
/// applied, or just as the sources stand;  and by the bootstrap host, which prunes nothing.
fn readings(bundle: &InputBundle, operator: &OperatorBuild) -> Vec<Cluster> {
    let applied = evidence::cluster(bundle, operator.clone(), Renderer::Cluster);
    let is_edited = !applied.edits().is_empty();
    let as_they_stand = Cluster::running(bundle.objects.clone(), operator.without_templates());
    let mut readings = vec![applied];
    if is_edited {
        readings.push(as_they_stand.clone());
    }
    if operator.release.has(ReleaseFeature::PRUNES_CONFIG) {
        readings.push(as_they_stand.read_by(Renderer::Bootstrap));
    }
    readings
}

/// Also clears the renders in `configs` whose only fault is what the API server pruned.
pub fn check(
    bundle: &InputBundle,
    releases: &CandidateReleases,
    options: DiffOptions,
    configs: &mut [ConfigCheck],
) -> Vec<PoolCheck> {
    let readings = releases.run(|operator| readings(bundle, operator));
    let mut checks = Vec::new();
    for pool in readings.likeliest().first().map_or(&[][..], Cluster::pools) {
        let renders =
            bundle.configs().filter(|config| config.render_name().is_some_and(|name| name.pool == pool.name()));
        let mut renders: Vec<&KubeObject> = renders.collect();
        renders.sort_by_key(|render| std::cmp::Reverse(render.creation_time()));
        // In the middle of an update the pool names two renders.
        let mut accepted: Vec<&str> = pool.target_render().into_iter().chain(pool.completed_render()).collect();
        if accepted.is_empty() {
            accepted.extend(renders.iter().map(|render| render.name()));
        }
        let sources = sources::selected_by_pool(&bundle.objects, pool, releases.likeliest());
        if !(accepted.is_empty() || pool.is_assumed && sources.is_empty()) {
            checks.push(
                Checker { objects: &bundle.objects, readings: &readings, pool, sources, renders, accepted }
                    .check(options, configs),
            );
        }
    }
    checks
}

struct Checker<'a> {
    objects: &'a [KubeObject],
    readings: &'a PerRelease<Vec<Cluster>>,
    pool: &'a Pool,
    sources: Vec<&'a KubeObject>,
    /// The newest first.
    renders: Vec<&'a KubeObject>,
    /// The names that the sources may give, the expected one first.
    accepted: Vec<&'a str>,
}

impl Checker<'_> {
    fn stored(&self, name: &str) -> Option<&KubeObject> {
        self.renders.iter().copied().find(|render| render.name() == name)
    }

    fn check(&self, options: DiffOptions, configs: &mut [ConfigCheck]) -> PoolCheck {
        let expected = self.accepted[0];
        let mut check = PoolCheck {
            name: self.pool.name().to_owned(),
            status: VerifyStatus::Verified,
            expected: Some(expected.to_owned()),
            computed: None,
            reason: None,
            changes: Vec::new(),
        };
        let mut first = None;
        for prediction in self.readings.answers().flatten().map(|cluster| cluster.predict(self.pool)) {
            let accepted = prediction.render().ok().filter(|rendered| self.accepted.contains(&rendered.name.as_str()));
            let Some(rendered) = accepted else {
                first.get_or_insert(prediction);
                continue;
            };
            let inputs = &prediction.inputs;
            let notes = [
                (inputs.release != self.readings.likeliest()[0].release() || inputs.release.is_early())
                    .then(|| format!("as release {}", inputs.release)),
                self.pool.is_assumed.then(|| "assuming the built-in pool".to_owned()),
                inputs.images_from.as_ref().map(|_| "with the OS images of an existing render".to_owned()),
                (self.pool.completed_render().is_some() && self.pool.completed_render() != self.pool.target_render())
                    .then(|| "in the middle of an update".to_owned()),
                prediction.failing.first().map(|refusal| format!("although the cluster refuses {refusal}")),
            ];
            self.excuse_pruning(rendered, inputs.release, configs);
            let reason = Some(join_present(notes, ", ")).filter(|text| !text.is_empty()).map(Into::into);
            return PoolCheck {
                expected: Some(rendered.name.clone()),
                computed: Some(rendered.name.clone()),
                reason,
                ..check
            };
        }
        let Some(prediction) = first else { return PoolCheck { status: VerifyStatus::Unverifiable, ..check } };
        check.computed = prediction.render().ok().map(|rendered| rendered.name.clone());
        let release = prediction.release();
        if let Some(refusal) = prediction.real_refusals().find(|refusal| refusal.object.kind != ObjectKind::Pool) {
            return PoolCheck {
                status: VerifyStatus::Mismatch,
                reason: Some(format!("release {release} refuses to render: {refusal}").into()),
                ..check
            };
        }
        if let Some(obstacle) = self.obstacle(&prediction) {
            let reason = Some(not_verified(&format!("pool {}", self.pool.name()), obstacle));
            return PoolCheck { status: VerifyStatus::Unverifiable, reason, ..check };
        }
        match (prediction.render(), self.stored(expected)) {
            (Err(refusal), _) => check.reason = Some(format!("release {release} refuses to render: {refusal}").into()),
            (Ok(_), None) => {
                check.reason = Some(format!("{expected} is not among the inputs, so there is no diff").into())
            }
            (Ok(rendered), Some(stored)) => {
                let old = DiffSide::from_config(stored, NamingRelease::Likely(release));
                check.changes =
                    diff::compare(&old, &DiffSide::from_computed_spec(&rendered.name, &rendered.spec), options).changes;
                attribute::attribute_changes(&mut check.changes, &prediction.provenance(), &old.spec, &rendered.spec);
            }
        }
        PoolCheck { status: VerifyStatus::Mismatch, ..check }
    }

    /// A render can lose to the API server a key that was hashed, and is then still exactly what its sources give.
    fn excuse_pruning(&self, rendered: &RenderedConfig, release: Release, configs: &mut [ConfigCheck]) {
        let mut pruned = rendered.spec.clone();
        if prune::prune(&mut pruned, release).is_empty() {
            return;
        }
        let as_stored = name::hash(&pruned, release).ok().map(|hash| names::render_name(self.pool.name(), &hash));
        for config in configs.iter_mut().filter(|config| config.name == rendered.name && config.computed == as_stored) {
            (config.status, config.computed) = (VerifyStatus::Verified, Some(rendered.name.clone()));
            config.reason = Some("with the keys that the API server pruned put back from its sources".into());
        }
    }

    /// Why the sources at hand need not give the pool's render.
    fn obstacle(&self, prediction: &PoolPrediction) -> Option<VerifyObstacle> {
        let caveats = prediction.caveats();
        let reasons = || caveats.iter().map(|caveat| &caveat.reason);
        let redaction = reasons().find(|reason| matches!(reason, CaveatReason::Redacted { .. }));
        let absence = reasons().find(|reason| matches!(reason, CaveatReason::SourcesAbsent(_)));
        if let Some(reason) = redaction.or(prediction.uncertain_edits().next()).or(absence) {
            return Some(VerifyObstacle::NotPredicted(Box::new(reason.clone())));
        }
        let expected = self.stored(self.accepted[0]);
        let commits =
            self.sources.iter().copied().chain(expected).filter_map(|config| config.annotation(CONTROLLER_VERSION));
        let releases = self
            .objects
            .last_with_kind(ObjectKind::ControllerConfig)
            .into_iter()
            .chain(expected)
            .filter_map(|object| object.annotation(RELEASE_VERSION));
        let has_templates = self.sources.iter().any(|source| source.is_template());
        let is_operators = expected
            .is_some_and(|render| render.annotation(CONTROLLER_VERSION).is_some() && render.creation_time().is_some());
        let lacks_operators_sources = !has_templates && self.pool.is_assumed && is_operators;
        if self.sources.is_empty() || lacks_operators_sources {
            return Some(VerifyObstacle::NoStockConfigs);
        }
        let is_upgrading = distinct(commits).len() > 1 || distinct(releases).len() > 1;
        is_upgrading.then_some(VerifyObstacle::OperatorUpgrading)
    }
}
