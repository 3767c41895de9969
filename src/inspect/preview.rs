//! This file does the work of `mclens render`: it predicts the render that the operator would make of the inputs.

use crate::cluster::candidates::CandidateReleases;
use crate::cluster::evidence;
use crate::cluster::pools::NoSuchPool;
use crate::content::redaction;
use crate::input::bundle::InputBundle;
use crate::model::caveat::{Caveat, CaveatReason, Caveats, SimulationObstacle};
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::release::Release;
use crate::model::tree::JsonTree;
use crate::render::pool_inputs::RenderedConfig;
use crate::render::refusal::Refusal;
use crate::render::renderer::Renderer;

/// One pool's render, with what it was made from.
pub struct RenderPreview {
    pub release: Release,
    pub rendered: RenderedConfig,
    /// Whether the cluster would give the render the same name.
    pub has_clusters_name: bool,
    /// The render as a whole MachineConfig.
    pub object: JsonTree,
    /// The pool's source configs, in merge order.
    pub sources: Vec<KubeObject>,
    /// Inputs that the cluster has and refuses. The pool renders without them.
    pub skipped_inputs: Vec<Refusal>,
    pub caveats: Caveats,
}

/// Why there is no render to show.
#[derive(Debug, thiserror::Error)]
pub enum PreviewError {
    #[error(transparent)]
    NoPool(#[from] NoSuchPool),
    #[error("no source MachineConfig or mirror set among the inputs; rendered configs are never sources")]
    NoSources,
    /// The inputs have no source config, and this kept the given templates from making any.
    #[error("the templates gave no MachineConfig")]
    TemplatesUnusable(Box<SimulationObstacle>),
    #[error("release {0} refuses to render: {1}")]
    Refused(Release, Box<Refusal>),
    /// Only what a tool did to the dump keeps the pool from rendering.
    #[error("{refusal}")]
    Redacted { refusal: Box<Refusal>, caveat: Box<Caveat> },
}

/// Predicts the render of `pool` in the likeliest release. Another name in another candidate release is a caveat.
pub fn preview(
    bundle: &InputBundle,
    pool: &str,
    renderer: Renderer,
    releases: &CandidateReleases,
) -> Result<RenderPreview, PreviewError> {
    let clusters = releases.run(|operator| evidence::build_cluster(bundle, operator.clone(), renderer));
    let cluster = clusters.likeliest();
    let release = cluster.release();
    let pool = cluster.pool(pool)?;
    if cluster.objects().source_configs().next().is_none() && cluster.generator_outcome().refused.is_empty() {
        let has_templates = releases.operator().templates.is_some();
        let cause = cluster.generator_outcome().reasons().find_map(CaveatReason::obstacle).filter(|_| has_templates);
        return Err(
            cause.map_or(PreviewError::NoSources, |cause| PreviewError::TemplatesUnusable(cause.clone().into()))
        );
    }
    let prediction = clusters.map(|cluster| cluster.predict(&pool)).into_prediction();
    let caveats = mark_verdict_caveats(prediction.caveats());
    let rendered = match (prediction.render(), prediction.real_refusals().next()) {
        (Ok(rendered), _) => rendered,
        (Err(_), Some(real)) => return Err(PreviewError::Refused(release, Box::new(real.clone()))),
        (Err(refusal), None) => {
            let how = redaction::detect_in_spec(refusal.object.spec()).map(|how| how.to_string()).unwrap_or_default();
            let reason = CaveatReason::Redacted { subject: refusal.object.name().to_owned(), how };
            return Err(PreviewError::Redacted {
                refusal: Box::new(refusal.clone()),
                caveat: Box::new(Caveat::from(reason).affecting_verdict()),
            });
        }
    };
    Ok(RenderPreview {
        release,
        has_clusters_name: prediction.name().is_ok(),
        object: prediction.inputs.to_machine_config(rendered, cluster.objects()),
        rendered: rendered.clone(),
        sources: prediction.inputs.selected.clone(),
        skipped_inputs: prediction.skipped_inputs.clone(),
        caveats,
    })
}

/// Marks the caveats that affect the verdict.
///
/// The verdict of `render` is the render and its name, so whatever affects the name affects the verdict. The exception
/// is a user who gives some configs and no templates, and so asks for the render of just those.
fn mark_verdict_caveats(caveats: Caveats) -> Caveats {
    let has = |test: fn(&CaveatReason) -> bool| caveats.iter().any(|caveat| test(&caveat.reason));
    let lacks_stock_configs = has(|reason| matches!(reason, CaveatReason::NoStockConfigs(_)));
    let has_unused_templates = has(|reason| matches!(reason, CaveatReason::TemplatesNotUsed(_)));
    let affects_verdict = |caveat: &Caveat| match caveat.reason {
        CaveatReason::NoStockConfigs(_) | CaveatReason::DumpOfAnotherRelease { .. } => has_unused_templates,
        CaveatReason::NoOsImage => false,
        CaveatReason::SourcesAbsent(_) => !lacks_stock_configs,
        _ => caveat.affects.name,
    };
    caveats
        .into_iter()
        .map(|caveat| if affects_verdict(&caveat) { caveat.affecting_verdict() } else { caveat })
        .collect()
}
