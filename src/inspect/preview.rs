//! The render that the operator would make of whatever is at hand.

use crate::cluster::pools::{self, NoPool};
use crate::cluster::release::Detected;
use crate::content::redaction;
use crate::generate::registries;
use crate::input::bundle::Bundle;
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects, Standing};
use crate::model::release::Release;
use crate::model::tree::Tree;
use crate::render::recipe::{self, Recipe, Rendered, Renderer};
use crate::render::refusal::Refusal;

pub struct Preview {
    pub release: Release,
    pub rendered: Rendered,
    pub object: Tree,
    pub warnings: Vec<String>,
    pub is_from_redacted: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum PreviewError {
    #[error(transparent)]
    NoPool(#[from] NoPool),
    #[error("no source MachineConfig or mirror set among the inputs; rendered configs are never sources")]
    NoSources,
    #[error("release {0} refuses to render: {1}")]
    Refused(Release, Box<Refusal>),
}

/// The objects that `side` would see. An install's take the place of a dump's, unless a later input has its own.
pub fn objects_for(bundle: &Bundle, renderer: Renderer) -> Vec<Object> {
    let mut objects = bundle.objects.clone();
    for install in &bundle.installs {
        let mut own =
            if renderer == Renderer::Bootstrap { install.bootstrap_objects() } else { install.cluster_objects() };
        own.retain(|new| !objects.iter().any(|other| other.identity() == new.identity() && other.input > new.input));
        objects.retain(|old| !own.iter().any(|new| new.identity() == old.identity()));
        objects.extend(own);
    }
    // The bootstrap host's own ControllerConfig and pools stand in for a cluster's.
    let is_wanted =
        |copy: &&Object| matches!(copy.kind, Kind::ControllerConfig | Kind::Pool) || copy.render_name().is_some();
    for copy in bundle.copies.iter().filter(is_wanted) {
        let prevails = renderer == Renderer::Bootstrap && copy.kind == Kind::ControllerConfig;
        if prevails || !objects.iter().any(|object| object.identity() == copy.identity()) {
            objects.push(copy.clone());
        }
    }
    objects
}

pub fn default_renderer(bundle: &Bundle) -> Renderer {
    if bundle.has_dump() { Renderer::Cluster } else { Renderer::Bootstrap }
}

/// Of the releases that the evidence allows, the first that gives one of the cluster's renders from its sources.
pub fn fitting_release(bundle: &Bundle, pool: &str, detected: &Detected) -> Release {
    let stored: Vec<Object> = bundle
        .objects
        .iter()
        .chain(&bundle.superseded)
        .filter(|object| object.standing == Standing::Stored)
        .cloned()
        .collect();
    let fits = |release: &Release| {
        let recipe = pools::find(&stored, pool, *release)
            .ok()
            .and_then(|pool| Recipe::gather(&stored, &pool, *release, Renderer::Cluster).ok());
        recipe
            .and_then(|recipe| recipe.render().ok())
            .is_some_and(|rendered| stored.named(Kind::MachineConfig, &rendered.name).is_some())
    };
    detected.candidates().filter(|_| !detected.alternatives.is_empty()).find(fits).unwrap_or(detected.release())
}

pub fn preview(bundle: &Bundle, pool: &str, renderer: Renderer, detected: &Detected) -> Result<Preview, PreviewError> {
    let release = fitting_release(bundle, pool, detected);
    let refused = |refusal| PreviewError::Refused(release, refusal);
    let mut objects = objects_for(bundle, renderer);
    let pool = pools::find(&objects, pool, release)?;
    let mut warnings =
        registries::regenerate(&mut objects, &bundle.superseded, &pool, release, renderer).map_err(refused)?;
    if objects.sources().next().is_none() {
        return Err(PreviewError::NoSources);
    }
    let redacted = recipe::selected(&objects, &pool, release)
        .into_iter()
        .find_map(|source| Some((source, redaction::of_spec(source.spec())?)));
    warnings.extend(
        redacted.map(|(source, how)| {
            format!("{} looks redacted ({how}), so the name cannot be the cluster's", source.name())
        }),
    );
    let recipe = Recipe::gather(&objects, &pool, release, renderer).map_err(refused)?;
    let rendered = recipe.render().map_err(refused)?;
    warnings.extend(recipe.caveats());
    let unsimulated =
        objects.iter().filter(|object| object.standing != Standing::Stored && is_unsimulated(object.kind));
    warnings.extend(
        unsimulated
            .map(|object| format!("the config that the operator generates from {} is not simulated", object.title())),
    );
    Ok(Preview {
        release,
        object: recipe.object(&rendered, &objects),
        rendered,
        warnings,
        is_from_redacted: redacted.is_some(),
    })
}

/// Kinds from which an operator generates a MachineConfig that mclens cannot.
pub fn is_unsimulated(kind: Kind) -> bool {
    use Kind::*;
    matches!(
        kind,
        KubeletConfig
            | ContainerRuntimeConfig
            | PerformanceProfile
            | ClusterImagePolicy
            | ImagePolicy
            | CredentialProviderConfig
    )
}
