//! Getting hold of the lost render: finding a copy among the inputs, or rebuilding it.

use super::bootstrap_values::BootstrapValue;
use super::missing::Missing;
use super::search::edits::Clues;
use super::search::start::Start;
use super::search::{self, Budget, Outcome};
use crate::cluster::Cluster;
use crate::cluster::pools;
use crate::cluster::release::Detected;
use crate::content::redaction;
use crate::input::bundle::Bundle;
use crate::model::kind::Kind;
use crate::model::object::{Object, Standing};
use crate::model::pool::Pool;
use crate::model::release::Release;
use crate::model::tree::Tree;
use crate::render::identify::{Naming, Verdict, identify};
use crate::render::name::{hash_alike, hashed_fields};

/// Each further start multiplies the candidates, and the nearest few are the only likely ones.
const MOST_STARTS: usize = 12;
/// Against the costs of edits: another start is about as unlikely as an edit being rare.
const COST_OF_ANOTHER_START: u32 = 8;

/// A spec that hashes to the missing name.
#[derive(Clone, Debug)]
pub struct Proof {
    pub spec: Tree,
    /// A release that gives it that name.
    pub release: Release,
    pub how: How,
}

#[derive(Clone, Debug)]
pub enum How {
    Found(Object),
    Rebuilt { from: String, edits: Vec<String> },
}

impl Proof {
    pub fn copy(&self) -> Option<&Object> {
        if let How::Found(copy) = &self.how { Some(copy) } else { None }
    }
}

/// A copy counts by its hash and not by its name. Gives also why each copy that bears the name was passed over.
pub fn find(bundle: &Bundle, missing: &Missing, naming: Naming) -> (Option<Proof>, Vec<String>) {
    let mut rejected = Vec::new();
    let mut candidates: Vec<&Object> = bundle
        .configs()
        .filter(|config| {
            config.name() == missing.name
                || config.standing != Standing::Stored && !config.spec().get("osImageURL").is_zero()
        })
        .collect();
    candidates.sort_by_key(|config| config.name() != missing.name);
    for config in candidates {
        let identity = identify(config, missing.hash(), naming);
        match identity.verdict {
            Verdict::Verified(_) => {
                return (
                    Some(Proof { spec: identity.spec, release: identity.release, how: How::Found(config.clone()) }),
                    Vec::new(),
                );
            }
            _ if config.name() != missing.name => {
                let is_twin = config.render_name().is_some_and(|name| name.pool == missing.pool)
                    && config.standing == Standing::HostCopy;
                rejected.extend(
                    is_twin
                        .then(|| format!("{} holds {}, which is not the missing render", config.file, config.name())),
                );
            }
            Verdict::Unverifiable(excuse) => {
                rejected.push(format!("{} bears the name but proves nothing: {excuse}", config.file))
            }
            Verdict::Mismatch => {
                rejected.push(format!("{} bears the name but does not hash to it, so it proves nothing", config.file))
            }
        }
    }
    (None, rejected)
}

pub struct Rebuild<'a> {
    pub bundle: &'a Bundle,
    pub missing: &'a Missing,
    pub detected: Option<&'a Detected>,
    pub values: &'a [BootstrapValue],
    /// The likeliest first.
    pub renders: Vec<&'a Object>,
    /// How many of them are about equally likely.
    pub favourites: usize,
}

impl Rebuild<'_> {
    /// The error says why there is nothing to search from.
    pub fn run(&self, budget: Budget<'_>) -> Result<(Option<Proof>, Outcome), String> {
        let release = self.detected.map_or(Release::NEWEST, Detected::release);
        let objects = &self.bundle.objects;
        let pool = pools::find(objects, &self.missing.pool, release)
            .unwrap_or_else(|_| Pool::built_in(&self.missing.pool, release));
        let (mut starts, mut excuse) = (Vec::new(), None);
        for (rank, render) in (0..).zip(self.renders.iter().take(MOST_STARTS)) {
            let identity = identify(render, render.render_name().map_or("", |name| name.hash), Naming::Likely(release));
            if let Verdict::Unverifiable(reason) = identity.verdict {
                excuse = excuse.or(Some(format!("no search was made, since {} is redacted: {reason}", render.name())));
                continue;
            }
            let known = self
                .detected
                .into_iter()
                .flat_map(Detected::candidates)
                .filter(|candidate| hash_alike(*candidate, identity.release));
            let releases: Vec<Release> = known.chain([identity.release]).collect();
            let cost = if (rank as usize) < self.favourites { rank } else { COST_OF_ANOTHER_START + 2 * rank };
            starts.extend(
                Start::new(render, hashed_fields(&identity.spec, identity.release), &pool, objects, &releases)
                    .map(|start| (cost, start)),
            );
        }
        // The sources as they are now may give a render that the dump lacks.
        let prediction = Cluster::running(objects.clone(), release.into()).predict(&pool);
        if let Ok(rendered) = prediction.render().cloned()
            && self.detected.is_some()
            && excuse.is_none()
            && self.renders.iter().all(|render| render.name() != rendered.name)
        {
            let render =
                Object::made(Kind::MachineConfig, "the merge of the pool's sources", rendered.spec.clone(), "");
            let cost = if starts.is_empty() { 0 } else { COST_OF_ANOTHER_START };
            match redaction::of_spec(&rendered.spec) {
                Some(reason) => excuse = Some(format!("no search was made, since the sources are redacted: {reason}")),
                None => starts
                    .extend(Start::new(&render, rendered.spec, &pool, objects, &[release]).map(|start| (cost, start))),
            }
        }
        if starts.is_empty() {
            return Err(excuse.unwrap_or_else(|| {
                format!("no search was made, since the inputs hold no render of pool {}", self.missing.pool)
            }));
        }
        let clues = Clues { cluster: objects, installs: &self.bundle.installs, bootstrap_values: self.values };
        let mut outcome = search::search(starts, &clues, self.missing.hash(), budget);
        let proof = outcome.found.take().map(|found| Proof {
            spec: found.spec,
            release: found.release,
            how: How::Rebuilt { from: found.start, edits: found.edits },
        });
        Ok((proof, outcome))
    }
}
