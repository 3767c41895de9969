//! Does each render hash to its name, do each pool's sources give its render, and do the inputs give those sources?

mod generated;
mod pools;

use std::collections::HashSet;

use rayon::prelude::*;

use crate::cluster::release::{self, Detected};
use crate::content::payload::{self, PayloadError};
use crate::diff::Options;
use crate::diff::change::Change;
use crate::generate::templates::load::{self, Fetch};
use crate::input::bundle::Bundle;
use crate::input::problem::Problem;
use crate::model::ignition::Ignition;
use crate::model::kind::Kind;
use crate::model::names;
use crate::model::object::{Object, Objects, Origin};
use crate::model::release::Feature;
use crate::render::identify::{Excuse, Naming, Verdict, identify};
pub use generated::GeneratedCheck;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Status {
    Verified,
    Mismatch,
    Unverifiable,
}

#[derive(Clone, Debug)]
pub struct ConfigCheck {
    pub name: String,
    /// `None` if the spec cannot be hashed at all.
    pub computed: Option<String>,
    pub status: Status,
    pub reason: Option<String>,
    pub origin: Origin,
    is_stub: bool,
    problems: Vec<Problem>,
}

#[derive(Clone, Debug)]
pub struct PoolCheck {
    pub name: String,
    pub status: Status,
    pub expected: Option<String>,
    pub computed: Option<String>,
    pub reason: Option<String>,
    /// From the pool's render to what its sources give.
    pub changes: Vec<Change>,
}

#[derive(Clone, Debug, Default)]
pub struct Verification {
    pub configs: Vec<ConfigCheck>,
    pub pools: Vec<PoolCheck>,
    pub generated: Vec<GeneratedCheck>,
    /// How to get the templates, if they would let more be verified.
    pub fetch: Option<Fetch>,
    /// Why no pool was rendered.
    pub names_only: Option<&'static str>,
    pub problems: Vec<Problem>,
}

impl Verification {
    pub fn has(&self, status: Status) -> bool {
        self.configs.iter().any(|config| config.status == status)
            || self.pools.iter().any(|pool| pool.status == status)
            || self.generated.iter().any(|config| config.status == status && !config.is_untried)
    }
}

pub fn verify(bundle: &Bundle, detected: Option<&Detected>, options: Options) -> Verification {
    let renders: Vec<&Object> = bundle.configs().filter(|config| config.render_name().is_some()).collect();
    let check = |render: &&Object| check_name(render, release::naming(detected, render));
    let mut configs: Vec<ConfigCheck> = if renders.len() > 2 {
        renders.par_iter().filter_map(check).collect()
    } else {
        renders.iter().filter_map(check).collect()
    };
    let mut verification = Verification::default();
    match detected {
        _ if bundle.mixed_clusters.is_some() => verification.names_only = Some("the inputs mix clusters"),
        _ if !bundle.objects.iter().any(Object::is_source) => {
            verification.names_only = Some("no source MachineConfigs are among the inputs")
        }
        None => verification.names_only = Some("the release is unknown; pass --release"),
        Some(detected) => {
            verification.pools = pools::check(bundle, detected, options, &mut configs);
            verification.generated = generated::check(bundle, detected, options);
            let objects = &bundle.objects;
            let has_inputs =
                objects.last_of(Kind::ControllerConfig).is_some() && objects.sources().any(Object::is_template);
            if has_inputs && detected.templates.is_none() && detected.release().has(Feature::TEMPLATE_CONTROLLER) {
                verification.fetch = Some(load::how_to_get(objects, detected.operator().version.as_deref()));
            }
        }
    }
    // Copies of one render count once, and its stub says nothing beside the whole.
    let whole: HashSet<String> =
        configs.iter().filter(|config| !config.is_stub).map(|config| config.name.clone()).collect();
    let mut seen = HashSet::new();
    configs.retain(|config| {
        !(config.is_stub && whole.contains(&config.name))
            && seen.insert((config.name.clone(), config.status, config.computed.clone()))
    });
    configs.sort_by(|a, b| a.name.cmp(&b.name));
    verification.problems = configs.iter().flat_map(|config| config.problems.clone()).collect();
    verification.configs = configs;
    verification
}

fn check_name(render: &Object, naming: Naming) -> Option<ConfigCheck> {
    let name = render.render_name()?;
    let identity = identify(render, name.hash, naming);
    let (status, reason) = match identity.verdict {
        Verdict::Verified(repair) => (Status::Verified, repair.map(|repair| repair.to_string())),
        Verdict::Unverifiable(excuse) => (Status::Unverifiable, Some(excuse.to_string())),
        Verdict::Mismatch => {
            let other = matches!(naming, Naming::Only(_))
                .then(|| identify(render, name.hash, Naming::Any))
                .filter(|other| other.is_verified());
            let elsewhere = other.map(|other| format!("it does hash to its name in release {}", other.release));
            (
                Status::Mismatch,
                elsewhere.or_else(|| {
                    identity.hash.is_none().then(|| "it holds a character that the operator cannot hash".to_owned())
                }),
            )
        }
    };
    // The operator has checked the URLs of what it named, but it never unpacks them.
    let files = Ignition::of_spec(render.spec()).files().filter(|file| match status {
        Status::Verified => file.contents().compression().is_some(),
        Status::Mismatch => true,
        Status::Unverifiable => false,
    });
    let errors = files.filter_map(|file| {
        Some((file.path(), payload::assemble([file]).err().filter(|(_, error)| *error != PayloadError::Remote)?))
    });
    Some(ConfigCheck {
        name: render.name().to_owned(),
        computed: identity.hash.map(|hash| names::render_name(name.pool, &hash)),
        status,
        reason,
        origin: render.origin(),
        is_stub: identity.verdict == Verdict::Unverifiable(Excuse::Stub),
        problems: errors
            .map(|(path, (line, error))| Problem::of_payload(render.origin_on(line), path, &error))
            .collect(),
    })
}
