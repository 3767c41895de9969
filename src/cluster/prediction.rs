//! What one pool would render, with all that qualifies the answer.

use crate::content::redaction::{self, RedactionKind};
use crate::generate::interface::{AffectedPools, Gap, GeneratorOutcome, RefusedInput};
use crate::model::object::{KubeObject, ObjectSource};
use crate::model::pool::Pool;
use crate::model::release::Release;
use crate::model::words::distinct;
use crate::render::pool_inputs::{PoolRenderInputs, RenderedConfig};
use crate::render::provenance::RenderProvenance;
use crate::render::refusal::{FieldFault, Refusal};
use crate::render::renderer::Renderer;
use crate::render::sources::SourceConfigSet;

#[derive(Clone, Debug)]
pub struct PoolPrediction {
    /// The accepted sources, the images and the release.
    pub recipe: PoolRenderInputs,
    merged: Option<RenderedConfig>,
    /// Why the pool gets no render, or not one with the edits in it.
    pub refusals: Vec<Refusal>,
    /// Inputs that the cluster has, and that their generators refuse. The pool renders without them.
    pub failing: Vec<Refusal>,
    /// Edits that may change the render, and whose effect is not in it.
    pub gaps: Vec<Gap>,
    /// Why a config that the operator makes unasked is not in the render.
    pub lacks: Vec<String>,
    /// What the generators ignored, kept or assumed.
    pub notes: Vec<String>,
}

impl PoolPrediction {
    pub(super) fn new(
        objects: &[KubeObject],
        generated: &GeneratorOutcome,
        pool: &Pool,
        sources: &SourceConfigSet,
        is_running: bool,
    ) -> Self {
        let (mut recipe, renderer) = (PoolRenderInputs::gather(objects, sources, pool), sources.renderer);
        if !is_running && renderer == Renderer::Bootstrap {
            recipe.images.assume_default_stream(objects, pool, recipe.release);
        }
        let (mut refusals, mut failing) = (Vec::new(), Vec::new());
        for RefusedInput { refusal, stops_edit, pools: reach } in &generated.refused {
            if renderer == Renderer::Bootstrap || reach.includes(pool) && *stops_edit {
                refusals.push(refusal.clone());
            } else if reach.includes(pool) {
                failing.push(refusal.clone());
            }
        }
        refusals.append(&mut recipe.refusals);
        let merged = recipe.merge().map_err(|refusal| refusals.push(*refusal)).ok();
        let of_pool = |texts: &[(AffectedPools, String)]| {
            distinct(texts.iter().filter(|(reach, _)| reach.includes(pool)).map(|(_, text)| text.clone()))
        };
        Self {
            recipe,
            merged,
            refusals: refusals.into_iter().map(|refusal| blame_input(refusal, objects)).collect(),
            failing,
            gaps: generated.gaps.iter().filter(|gap| gap.reach.includes(pool)).cloned().collect(),
            lacks: of_pool(&generated.lacks),
            notes: of_pool(&generated.notes),
        }
    }

    pub fn pool(&self) -> &Pool {
        &self.recipe.pool
    }

    pub fn release(&self) -> Release {
        self.recipe.release
    }

    /// The render, or the first refusal. It is the pool's next one only if there are no [`Self::gaps`].
    pub fn render(&self) -> Result<&RenderedConfig, &Refusal> {
        match (self.refusals.first(), &self.merged) {
            (None, Some(rendered)) => Ok(rendered),
            // A failed merge has added its refusal.
            _ => Err(&self.refusals[0]),
        }
    }

    /// The refusals that are not just the work of a tool that redacted the dump.
    pub fn real_refusals(&self) -> impl Iterator<Item = &Refusal> {
        let is_whole = |object: &KubeObject| {
            object.source != ObjectSource::ClusterDump || redaction::detect_in_spec(object.spec()).is_none()
        };
        self.refusals.iter().filter(move |refusal| is_whole(&refusal.object))
    }

    /// What the pool would render once the refused objects were gone, for those who report the refusals themselves.
    pub fn without_refused(&self) -> Option<&RenderedConfig> {
        self.merged.as_ref()
    }

    pub fn provenance(&self) -> RenderProvenance {
        RenderProvenance::from_prepared(&self.recipe.sources, self.release())
    }

    /// The first source that is not whole, so that the name cannot be the cluster's.
    pub fn redacted(&self) -> Option<(&KubeObject, RedactionKind)> {
        self.recipe.selected.iter().find_map(|source| Some((source, redaction::detect_in_spec(source.spec())?)))
    }
}

/// Nobody wrote a config that was generated here, so its fault lies with the object behind it.
fn blame_input(refusal: Refusal, objects: &[KubeObject]) -> Refusal {
    if refusal.object.source != ObjectSource::Generated {
        return refusal;
    }
    match objects.iter().find(|owner| refusal.object.is_owned_by(owner)) {
        Some(owner) => {
            let rule = format!("in {}, which is generated from it, {}", refusal.object.name(), refusal.fault.rule);
            FieldFault::new(refusal.fault.kind, "spec", owner.tree.line_at("spec"), rule).in_object(owner)
        }
        None => refusal,
    }
}
