//! Rendering each pool again from its sources.

use super::{ConfigCheck, PoolCheck, Status};
use crate::cluster::release::Detected;
use crate::content::redaction;
use crate::diff::side::Side;
use crate::diff::{self, Options, attribute};
use crate::input::bundle::Bundle;
use crate::model::kind::Kind;
use crate::model::names::{self, CONTROLLER_VERSION, RELEASE_VERSION};
use crate::model::object::{Object, Objects};
use crate::model::pool::Pool;
use crate::model::release::{Feature, Release};
use crate::model::words::{distinct, joined, listed};
use crate::render::identify::Naming;
use crate::render::provenance::Provenance;
use crate::render::recipe::{self, Recipe, Rendered, Renderer};
use crate::render::{name, prune};

/// Also clears the renders in `configs` whose only fault is what the API server pruned.
pub fn check(bundle: &Bundle, detected: &Detected, options: Options, configs: &mut [ConfigCheck]) -> Vec<PoolCheck> {
    let mut checks = Vec::new();
    for pool in Pool::all(&bundle.objects, detected.release()) {
        let renders =
            bundle.configs().filter(|config| config.render_name().is_some_and(|name| name.pool == pool.name()));
        let mut renders: Vec<&Object> = renders.collect();
        renders.sort_by_key(|render| std::cmp::Reverse(render.created()));
        // In the middle of an update the pool names two renders.
        let mut accepted: Vec<&str> = pool.target().into_iter().chain(pool.settled()).collect();
        if accepted.is_empty() {
            accepted.extend(renders.iter().map(|render| render.name()));
        }
        let sources = recipe::selected(&bundle.objects, &pool, detected.release());
        if !(accepted.is_empty() || pool.assumed && sources.is_empty()) {
            checks.push(
                Checker { objects: &bundle.objects, pool: &pool, sources, renders, accepted }
                    .check(detected, options, configs),
            );
        }
    }
    checks
}

struct Checker<'a> {
    objects: &'a [Object],
    pool: &'a Pool,
    sources: Vec<&'a Object>,
    /// The newest first.
    renders: Vec<&'a Object>,
    /// The names that the sources may give, the expected one first.
    accepted: Vec<&'a str>,
}

impl Checker<'_> {
    fn render(&self, release: Release, renderer: Renderer) -> Result<(Recipe, Rendered), String> {
        let outcome = Recipe::gather(self.objects, self.pool, release, renderer)
            .and_then(|recipe| Ok((recipe.render()?, recipe)));
        outcome
            .map(|(rendered, recipe)| (recipe, rendered))
            .map_err(|refusal| format!("release {release} refuses to render: {refusal}"))
    }

    fn stored(&self, name: &str) -> Option<&Object> {
        self.renders.iter().copied().find(|render| render.name() == name)
    }

    fn check(&self, detected: &Detected, options: Options, configs: &mut [ConfigCheck]) -> PoolCheck {
        let expected = self.accepted[0];
        let mut check = PoolCheck {
            name: self.pool.name().to_owned(),
            status: Status::Verified,
            expected: Some(expected.to_owned()),
            computed: None,
            reason: None,
            changes: Vec::new(),
        };
        let renderers = |release: Release| {
            std::iter::once((release, Renderer::Cluster))
                .chain(release.has(Feature::PRUNES_CONFIG).then_some((release, Renderer::Bootstrap)))
        };
        let mut attempts = detected
            .candidates()
            .flat_map(renderers)
            .filter_map(|(release, renderer)| self.render(release, renderer).ok());
        if let Some((recipe, rendered)) = attempts.find(|(_, rendered)| self.accepted.contains(&rendered.name.as_str()))
        {
            let notes = [
                (recipe.release != detected.release()).then(|| format!("as release {}", recipe.release)),
                self.pool.assumed.then(|| "assuming the built-in pool".to_owned()),
                recipe.images_from.as_ref().map(|_| "with the OS images of an existing render".to_owned()),
                (self.pool.settled().is_some() && self.pool.settled() != self.pool.target())
                    .then(|| "in the middle of an update".to_owned()),
            ];
            self.excuse_pruning(&rendered, recipe.release, configs);
            let reason = Some(joined(notes, ", ")).filter(|text| !text.is_empty());
            return PoolCheck { expected: Some(rendered.name.clone()), computed: Some(rendered.name), reason, ..check };
        }
        let outcome = self.render(detected.release(), Renderer::Cluster);
        check.computed = outcome.as_ref().ok().map(|(_, rendered)| rendered.name.clone());
        if let Some(doubt) = self.doubt() {
            return PoolCheck { status: Status::Unverifiable, reason: Some(doubt), ..check };
        }
        match (outcome, self.stored(expected)) {
            (Err(refusal), _) => check.reason = Some(refusal),
            (Ok(_), None) => check.reason = Some(format!("{expected} is not among the inputs, so there is no diff")),
            (Ok((recipe, rendered)), Some(stored)) => {
                let old = Side::of(stored, Naming::Likely(recipe.release));
                check.changes = diff::compare(&old, &Side::computed(&rendered.name, &rendered.spec), options).changes;
                attribute::attribute(
                    &mut check.changes,
                    &Provenance::of_prepared(&recipe.sources, recipe.release),
                    &old.spec,
                    &rendered.spec,
                );
            }
        }
        PoolCheck { status: Status::Mismatch, ..check }
    }

    /// A render can lose to the API server a key that was hashed, and is then still exactly what its sources give.
    fn excuse_pruning(&self, rendered: &Rendered, release: Release, configs: &mut [ConfigCheck]) {
        let mut pruned = rendered.spec.clone();
        if prune::prune(&mut pruned, release).is_empty() {
            return;
        }
        let as_stored = name::hash(&pruned, release).ok().map(|hash| names::render_name(self.pool.name(), &hash));
        for config in configs.iter_mut().filter(|config| config.name == rendered.name && config.computed == as_stored) {
            (config.status, config.computed) = (Status::Verified, Some(rendered.name.clone()));
            config.reason = Some("with the keys that the API server pruned put back from its sources".to_owned());
        }
    }

    /// Why the sources at hand need not give the pool's render.
    fn doubt(&self) -> Option<String> {
        let redacted = self
            .sources
            .iter()
            .find_map(|source| Some(format!("{} is redacted: {}", source.name(), redaction::of_spec(source.spec())?)));
        let absent: Vec<&str> = self
            .pool
            .listed_sources()
            .into_iter()
            .filter(|name| self.objects.named(Kind::MachineConfig, name).is_none())
            .collect();
        let expected = self.stored(self.accepted[0]);
        let commits =
            self.sources.iter().copied().chain(expected).filter_map(|config| config.annotation(CONTROLLER_VERSION));
        let releases = self
            .objects
            .last_of(Kind::ControllerConfig)
            .into_iter()
            .chain(expected)
            .filter_map(|object| object.annotation(RELEASE_VERSION));
        let has_templates = self.sources.iter().any(|source| source.is_template());
        let is_operators = expected
            .is_some_and(|render| render.annotation(CONTROLLER_VERSION).is_some() && render.created().is_some());
        let lacks_base = self.sources.is_empty() || !has_templates && self.pool.assumed && is_operators;
        redacted
            .or_else(|| (!absent.is_empty()).then(|| format!("the inputs lack its sources {}", listed(absent, 3))))
            .or_else(|| lacks_base.then(|| "the inputs lack the operator's own sources for it".to_owned()))
            .or_else(|| {
                let is_upgrading = distinct(commits).len() > 1 || distinct(releases).len() > 1;
                is_upgrading.then(|| {
                    "the operator is being upgraded, and does not render until all its sources are new".to_owned()
                })
            })
    }
}
