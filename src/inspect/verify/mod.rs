//! Does each render hash to its name, do each pool's sources give its render, and do the inputs give those sources?

mod generated;
mod pools;

use std::collections::HashSet;

use rayon::prelude::*;

use crate::cluster::candidates::CandidateReleases;
use crate::content::resource::{self, ResourceDecodeError};
use crate::diff::DiffOptions;
use crate::diff::change::SpecChange;
use crate::input::bundle::InputBundle;
use crate::input::problem::InputProblem;
use crate::model::caveat::{CaveatReason, Caveats, Statement, VerifyObstacle};
use crate::model::ignition::IgnitionConfig;
use crate::model::kind::ObjectKind;
use crate::model::names;
use crate::model::object::{InputOrigin, KubeObject, ObjectLookup};
use crate::model::release::ReleaseFeature;
use crate::payload::fetch_command::TemplatesCommand;
use crate::render::identify::{NameVerdict, NamingRelease, UnverifiableReason, check_render_name};
pub use generated::GeneratedCheck;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VerifyStatus {
    Verified,
    Mismatch,
    Unverifiable,
}

#[derive(Clone, Debug)]
pub struct ConfigCheck {
    pub name: String,
    /// `None` if the spec cannot be hashed at all.
    pub computed: Option<String>,
    pub status: VerifyStatus,
    pub reason: Option<Statement>,
    pub origin: InputOrigin,
    is_stub: bool,
    problems: Vec<InputProblem>,
}

#[derive(Clone, Debug)]
pub struct PoolCheck {
    pub name: String,
    pub status: VerifyStatus,
    pub expected: Option<String>,
    pub computed: Option<String>,
    pub reason: Option<Statement>,
    /// From the pool's render to what its sources give.
    pub changes: Vec<SpecChange>,
}

#[derive(Clone, Debug, Default)]
pub struct Verification {
    pub configs: Vec<ConfigCheck>,
    pub pools: Vec<PoolCheck>,
    pub generated: Vec<GeneratedCheck>,
    /// How to get the templates, if they would let more be verified.
    pub fetch: Option<TemplatesCommand>,
    /// Why no pool was rendered.
    pub names_only: Option<&'static str>,
    pub problems: Vec<InputProblem>,
}

/// Returns the reason of a row that is unverifiable.
fn not_verified(subject: &str, obstacle: VerifyObstacle) -> Statement {
    CaveatReason::NotVerified { subject: subject.to_owned(), obstacle }.into()
}

impl Verification {
    /// Returns a caveat for each row that is unverifiable. That of a generated config which was not tried is a remark.
    pub fn caveats(&self) -> Caveats {
        let mut caveats = Caveats::default();
        for config in &self.configs {
            caveats.extend(
                config.reason.iter().filter_map(Statement::caveat).map(|caveat| caveat.in_file(&config.origin.file)),
            );
        }
        for pool in &self.pools {
            caveats.extend(pool.reason.iter().filter_map(Statement::caveat).map(|caveat| caveat.for_pool(&pool.name)));
        }
        for config in &self.generated {
            let Some(caveat) = config.reason.as_ref().and_then(Statement::caveat) else { continue };
            caveats.add(if config.is_untried { caveat.into_remark() } else { caveat });
        }
        caveats
    }

    pub fn has(&self, status: VerifyStatus) -> bool {
        self.configs.iter().any(|config| config.status == status)
            || self.pools.iter().any(|pool| pool.status == status)
            || self.generated.iter().any(|config| config.status == status && !config.is_untried)
    }
}

pub fn verify(bundle: &InputBundle, releases: &CandidateReleases, options: DiffOptions) -> Verification {
    let renders: Vec<&KubeObject> = bundle.configs().filter(|config| config.render_name().is_some()).collect();
    let check = |render: &&KubeObject| check_name(render, releases.naming(render));
    let mut configs: Vec<ConfigCheck> = if renders.len() > 2 {
        renders.par_iter().filter_map(check).collect()
    } else {
        renders.iter().filter_map(check).collect()
    };
    let mut verification = Verification::default();
    match releases.known_release() {
        _ if bundle.mixed_clusters.is_some() => verification.names_only = Some("the inputs mix clusters"),
        _ if !bundle.objects.iter().any(KubeObject::is_source_config) => {
            verification.names_only = Some("no source MachineConfigs are among the inputs")
        }
        None => verification.names_only = Some("the release is unknown; pass --release"),
        Some(release) => {
            verification.pools = pools::check(bundle, releases, options, &mut configs);
            verification.generated = generated::check(bundle, releases, options);
            let objects = &bundle.objects;
            let has_inputs = objects.last_with_kind(ObjectKind::ControllerConfig).is_some()
                && objects.source_configs().any(KubeObject::is_template);
            if has_inputs && releases.operator().templates.is_none() && release.has(ReleaseFeature::TEMPLATE_CONTROLLER)
            {
                verification.fetch = Some(releases.operator().payload.templates_command(objects));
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

fn check_name(render: &KubeObject, naming: NamingRelease) -> Option<ConfigCheck> {
    let name = render.render_name()?;
    let identity = check_render_name(render, name.hash, naming);
    let (status, reason) = match identity.verdict {
        NameVerdict::Verified(repair) => (VerifyStatus::Verified, repair.map(|repair| repair.to_string().into())),
        NameVerdict::Unverifiable(excuse) => (
            VerifyStatus::Unverifiable,
            Some(not_verified(render.name(), VerifyObstacle::NotWhole(excuse.to_string()))),
        ),
        NameVerdict::Mismatch => {
            let other = matches!(naming, NamingRelease::Only(_))
                .then(|| check_render_name(render, name.hash, NamingRelease::Any))
                .filter(|other| other.is_verified());
            let elsewhere = other.map(|other| format!("it does hash to its name in release {}", other.release));
            (
                VerifyStatus::Mismatch,
                elsewhere
                    .or_else(|| {
                        identity.hash.is_none().then(|| "it holds a character that the operator cannot hash".to_owned())
                    })
                    .map(Statement::from),
            )
        }
    };
    // The operator has checked the URLs of what it named, but it never unpacks them.
    let files = IgnitionConfig::from_spec(render.spec()).files().filter(|file| match status {
        VerifyStatus::Verified => file.contents().compression().is_some(),
        VerifyStatus::Mismatch => true,
        VerifyStatus::Unverifiable => false,
    });
    let errors = files.filter_map(|file| {
        Some((
            file.path(),
            resource::assemble_file([file]).err().filter(|(_, error)| *error != ResourceDecodeError::Remote)?,
        ))
    });
    Some(ConfigCheck {
        name: render.name().to_owned(),
        computed: identity.hash.map(|hash| names::render_name(name.pool, &hash)),
        status,
        reason,
        origin: render.origin(),
        is_stub: identity.verdict == NameVerdict::Unverifiable(UnverifiableReason::Stub),
        problems: errors
            .map(|(path, (line, error))| InputProblem::from_payload_error(render.origin_on_line(line), path, &error))
            .collect(),
    })
}
