//! How a pool's generated sources follow a change of inputs, as the bootstrap host would make them.

use std::sync::Arc;

use super::selection::{Family, Selection, is_starting_point};
use crate::cluster::Cluster;
use crate::generate::config::template_role;
use crate::generate::interface::OperatorBuild;
use crate::generate::templates::{RenderedTemplates, TemplateData};
use crate::model::caveat::{CaveatReason, SimulationObstacle};
use crate::model::ignition::IgnitionConfig;
use crate::model::kind::ObjectKind;
use crate::model::names::TEMPLATED_POOLS;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::paths;
use crate::model::pool::Pool;
use crate::render::renderer::Renderer;
use crate::render::source::PreparedSource;

#[derive(Clone)]
pub struct Generators {
    /// Without its templates, which are run here.
    operator: OperatorBuild,
    pool: Pool,
    /// What the templates make of the unedited inputs, so that only those which read an edited field run again. `None`
    /// if none were given; the error says why they cannot be run.
    pub stock: Option<Result<RenderedTemplates, String>>,
}

impl Generators {
    pub fn new(operator: &OperatorBuild, pool: &Pool, selection: &Selection) -> Self {
        let bare = OperatorBuild { templates: None, install: None, ..operator.clone() };
        let mut generators = Self { operator: bare, pool: pool.clone(), stock: None };
        generators.stock = operator.templates.as_ref().map(|templates| {
            let data = generators.data(selection).ok_or("the cluster's ControllerConfig is not among the inputs")?;
            templates.render(&data, Some(template_role(pool.name()))).map_err(|failure| failure.to_string())
        });
        generators
    }

    pub fn has_templates(&self) -> bool {
        matches!(self.stock, Some(Ok(_)))
    }

    fn data(&self, selection: &Selection) -> Option<TemplateData> {
        let spec = selection.inputs.last_with_kind(ObjectKind::ControllerConfig)?.spec();
        // The stock configs show the pull secret.
        let stock = selection.sources.iter().map(|source| &source.object).filter(|source| source.is_template());
        let objects: Vec<KubeObject> = stock.chain(&selection.inputs).cloned().collect();
        Some(TemplateData::new(spec, &objects, self.operator.release, self.operator.version(), Renderer::Bootstrap))
    }

    /// `None` if the templates cannot be run on `selection`.
    pub fn render(&self, selection: &Selection) -> Option<RenderedTemplates> {
        self.stock.as_ref()?.as_ref().ok()?.render_again(&self.data(selection)?).ok()
    }

    /// Makes the stale sources anew. `None` if the operator would refuse, or if one of them cannot be simulated.
    pub fn refresh(&self, selection: &mut Selection) -> Option<()> {
        let mut stale = std::mem::take(&mut selection.stale);
        if stale.contains(&Family::Stock) && self.has_templates() {
            for made in self.render(selection)?.configs {
                let Some(source) = selection.sources.iter_mut().rfind(|source| source.object.name() == made.name)
                else {
                    continue;
                };
                if !made.is_spec_of(&source.object, self.operator.release) {
                    // The kubelet's generators start from a stock file.
                    let conf = |spec| {
                        IgnitionConfig::from_spec(spec)
                            .file(paths::KUBELET_CONF)
                            .and_then(|file| file.contents().source())
                    };
                    if conf(&made.spec) != conf(source.spec()) {
                        stale.push(Family::Kubelet);
                    }
                    let mut config = source.object.clone();
                    config.tree.set("spec", made.spec);
                    *source = Arc::new(PreparedSource::prepare(&config, self.operator.release).ok()?);
                }
            }
        }
        stale.retain(|family| *family != Family::Stock);
        if stale.is_empty() { Some(()) } else { self.generate(selection, &stale) }
    }

    fn generate(&self, selection: &mut Selection, stale: &[Family]) -> Option<()> {
        let is_read = |input: &&KubeObject| {
            Family::fed_by(input.kind).iter().any(|family| stale.contains(family))
                || input.kind == ObjectKind::FeatureGate && stale.contains(&Family::Runtime)
        };
        let (controller, inputs): (Vec<&KubeObject>, Vec<&KubeObject>) =
            selection.inputs.iter().partition(|input| input.kind == ObjectKind::ControllerConfig);
        // Where the FeatureGate is not at hand these show what it said, and where they are not stale they save work.
        let keeps_start =
            selection.inputs.last_with_kind(ObjectKind::FeatureGate).is_none() || !stale.contains(&Family::Kubelet);
        let sources = selection.sources.iter().map(|source| &source.object);
        let base = sources.filter(|source| source.is_template() || keeps_start && is_starting_point(source));
        let mut cluster = Cluster::empty(self.operator.clone(), Renderer::Bootstrap)
            .with(base.chain(controller).chain([&self.pool.object]).cloned())
            .apply(inputs.into_iter().filter(is_read).cloned());
        // A custom pool also merges what is generated for the workers.
        if TEMPLATED_POOLS.contains(&self.pool.name()) {
            cluster = cluster.only(self.pool.name());
        }
        let outcome = cluster.generated();
        if !outcome.refused.is_empty() || outcome.reasons().any(is_unsimulated_edit) {
            return None;
        }
        let is_remade = |source: &KubeObject| Family::of(source).is_some_and(|family| stale.contains(&family));
        let old: Vec<Arc<PreparedSource>> =
            selection.sources.extract_if(.., |source| is_remade(&source.object)).collect();
        for config in cluster.objects().source_configs().filter(|config| is_remade(config) && self.pool.selects(config))
        {
            if !selection.left_out.iter().any(|name| name == config.name()) {
                let same =
                    old.iter().find(|old| old.object.name() == config.name() && old.spec() == config.spec()).cloned();
                selection
                    .sources
                    .push(same.or_else(|| PreparedSource::prepare(config, self.operator.release).ok().map(Arc::new))?);
            }
        }
        Some(())
    }
}

/// The templates are run apart from the other generators here, so their absence there leaves nothing out.
fn is_unsimulated_edit(reason: &CaveatReason) -> bool {
    reason.edited_object().is_some() && reason.obstacle() != Some(&SimulationObstacle::NoTemplates)
}
