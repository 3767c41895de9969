//! The render that the operator would make of whatever is at hand.

use crate::cluster::evidence;
use crate::cluster::pools::NoSuchPool;
use crate::cluster::prediction::PoolPrediction;
use crate::cluster::release::Detected;
use crate::input::bundle::InputBundle;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::release::Release;
use crate::model::tree::JsonTree;
use crate::model::words::join_with_and;
use crate::render::pool_inputs::RenderedConfig;
use crate::render::refusal::Refusal;
use crate::render::renderer::Renderer;

pub struct RenderPreview {
    pub release: Release,
    pub rendered: RenderedConfig,
    pub object: JsonTree,
    /// In merge order.
    pub sources: Vec<KubeObject>,
    /// What was assumed.
    pub warnings: Vec<String>,
    /// Why this may not be the render that the operator makes.
    pub doubts: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum PreviewError {
    #[error(transparent)]
    NoPool(#[from] NoSuchPool),
    #[error("no source MachineConfig or mirror set among the inputs; rendered configs are never sources")]
    NoSources,
    #[error("release {0} refuses to render: {1}")]
    Refused(Release, Box<Refusal>),
    #[error("{0} is redacted, so nothing can be rendered: {1}")]
    Redacted(String, Box<Refusal>),
}

pub fn preview(
    bundle: &InputBundle,
    pool: &str,
    renderer: Renderer,
    detected: &Detected,
) -> Result<RenderPreview, PreviewError> {
    let detected = evidence::narrowed(bundle, detected);
    let cluster = evidence::cluster(bundle, detected.operator(), renderer);
    let (release, pool) = (cluster.release(), cluster.pool(pool)?);
    let prediction = cluster.predict(&pool);
    if cluster.objects().source_configs().next().is_none() && cluster.generated().refused.is_empty() {
        return Err(PreviewError::NoSources);
    }
    let rendered = prediction.render().map_err(|refusal| match prediction.real_refusals().next() {
        Some(real) => PreviewError::Refused(release, Box::new(real.clone())),
        None => PreviewError::Redacted(refusal.object.title(), Box::new(refusal.clone())),
    })?;
    let mut doubts: Vec<String> = prediction.gaps.iter().map(ToString::to_string).collect();
    doubts.extend(prediction.lacks.iter().map(|why| format!("a config that the operator makes is left out: {why}")));
    if let Some((source, how)) = prediction.redacted() {
        doubts.push(format!("{} looks redacted ({how}), so the name cannot be the cluster's", source.name()));
    }
    let others =
        detected.operators().skip(1).map(|operator| evidence::cluster(bundle, operator, renderer).predict(&pool));
    let dissents: Vec<String> = others.filter_map(|other| dissent(&other, rendered)).collect();
    if !dissents.is_empty() {
        doubts.push(format!("the release is not known exactly, and {}; pass --release", join_with_and(dissents, 2)));
    }
    let failing = prediction.failing.iter().map(|refusal| format!("the cluster refuses {refusal}"));
    Ok(RenderPreview {
        release,
        object: prediction.recipe.to_machine_config(rendered, cluster.objects()),
        rendered: rendered.clone(),
        sources: prediction.recipe.selected.clone(),
        warnings: failing.chain(prediction.notes.clone()).chain(prediction.recipe.caveats()).collect(),
        doubts,
    })
}

fn dissent(other: &PoolPrediction, rendered: &RenderedConfig) -> Option<String> {
    match other.render() {
        Ok(theirs) if theirs.name == rendered.name => None,
        Ok(theirs) => Some(format!("{} renders {}", other.release(), theirs.name)),
        Err(refusal) => Some(format!("{} refuses {refusal}", other.release())),
    }
}
