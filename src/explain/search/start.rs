//! Defines [`SearchStart`], a render of the cluster that can be made again from other sources and inputs.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::draft::{RenderTexts, TextLocation};
use super::generators::SourceGenerators;
use super::ingredients::{GeneratorFamily, RenderIngredients, is_user_written};
use super::replay::replay;
use crate::cluster::Cluster;
use crate::cluster::candidates::CandidateReleases;
use crate::explain::parts::{RenderPart, RenderParts};
use crate::generate::interface::OperatorBuild;
use crate::model::object::KubeObject;
use crate::model::pool::Pool;
use crate::model::release::Release;
use crate::model::tree::JsonTree;
use crate::render::combine::combine;
use crate::render::images::OsImages;
use crate::render::source::PreparedSource;
use crate::render::sources;

/// A render from which the search starts, with the sources and inputs that went into it.
pub struct SearchStart {
    pub name: String,
    pub spec: JsonTree,
    release: Release,
    pub generators: SourceGenerators,
    pub pool: Pool,
    pub texts: RenderTexts,
    pub ingredients: RenderIngredients,
    /// The spec that the sources merge to today. It differs from `spec` if sources were edited or deleted since.
    pub merged: Option<JsonTree>,
    /// A cache of the spec that they merge to once some families are generated again from the unedited inputs.
    regenerated: Mutex<HashMap<Vec<GeneratorFamily>, Option<JsonTree>>>,
}

impl SearchStart {
    /// Makes a start from a render and those of `objects` that are older than it.
    ///
    /// `spec` holds exactly the fields that are hashed. All `releases` hash alike; the first one whose merge gives
    /// `spec` is taken, or else the first one.
    pub fn new(
        render: &KubeObject,
        spec: JsonTree,
        pool: &Pool,
        objects: &[KubeObject],
        releases: &CandidateReleases,
    ) -> Self {
        let is_older_input = |object: &&KubeObject| object.render_name().is_none() && object.predates(render);
        let older: Vec<KubeObject> = objects.iter().filter(is_older_input).cloned().collect();
        let gives_spec = |attempt: &MergeAttempt| attempt.merged.as_ref() == Some(&spec);
        let attempts = releases.run_until(gives_spec, |operator| MergeAttempt::new(operator, &older, pool, &spec));
        let chosen = attempts.into_max_by_key(gives_spec);
        let inputs = older.iter().filter(|object| !GeneratorFamily::fed_by(object.kind).is_empty()).cloned().collect();
        let ingredients = RenderIngredients { sources: chosen.sources, inputs, ..RenderIngredients::default() };
        let mut start = Self {
            name: render.name().to_owned(),
            texts: RenderTexts::from_spec(&spec),
            spec,
            release: chosen.operator.release,
            generators: SourceGenerators::new(&chosen.operator, pool, &ingredients),
            pool: pool.clone(),
            ingredients,
            merged: chosen.merged,
            regenerated: Mutex::default(),
        };
        let is_later_input = |object: &KubeObject| object.kind.feeds_registries() && !object.predates(render);
        if objects.iter().any(is_later_input) {
            start.rewind_registries();
        }
        start
    }

    /// Generates the registries config again from the older inputs alone, and keeps it if that is closer to the render.
    ///
    /// All mirror sets and policies share that one config, so it holds the later ones although it is older itself.
    fn rewind_registries(&mut self) {
        let mut rewound = RenderIngredients { stale: vec![GeneratorFamily::Registries], ..self.ingredients.clone() };
        let Some((today, then)) = self.merged.as_ref().zip(self.merge(&mut rewound)) else { return };
        if differing_parts(&then, &self.spec).len() < differing_parts(today, &self.spec).len() {
            self.ingredients = rewound;
            self.merged = Some(then);
        }
    }

    /// Returns a new start, which is this one as it would be had it been made of `ingredients`.
    pub fn with_ingredients(&self, name: String, ingredients: RenderIngredients) -> Option<Self> {
        let AmendedRender { spec, ingredients, after, .. } = self.render_with(ingredients)?;
        Some(Self {
            name,
            texts: RenderTexts::from_spec(&spec),
            spec,
            release: self.release,
            generators: self.generators.clone(),
            pool: self.pool.clone(),
            ingredients,
            merged: Some(after),
            regenerated: Mutex::default(),
        })
    }

    pub fn release(&self) -> Release {
        self.release
    }

    /// Returns the files, units and drop-ins that users' own configs set.
    pub fn written_by_users(&self) -> Vec<TextLocation> {
        let users = self.ingredients.sources.iter().filter(|source| is_user_written(&source.object));
        users.flat_map(|source| RenderTexts::from_spec(source.spec()).all).map(|(slot, _)| slot).collect()
    }

    /// Returns this render as it would be had it been made of `ingredients`.
    pub fn render_with(&self, mut ingredients: RenderIngredients) -> Option<AmendedRender> {
        let before = self.unedited_merge(&ingredients.stale).or_else(|| self.merged.clone())?;
        let after = self.merge(&mut ingredients)?;
        Some(AmendedRender { spec: replay(&self.spec, &before, &after), ingredients, before, after })
    }

    /// Returns the merge of the unedited inputs, with the `stale` families generated again. An amended merge is
    /// compared with this one.
    ///
    /// That way only what the amendment changes is carried over to the render, and not what the generators write
    /// differently from the cluster: its configs have a history, and the templates may be those of another build. The
    /// registries config is not generated again, because some releases make it differently at bootstrap, which is a
    /// cause in itself.
    pub fn unedited_merge(&self, stale: &[GeneratorFamily]) -> Option<JsonTree> {
        let stale: Vec<GeneratorFamily> =
            stale.iter().copied().filter(|family| *family != GeneratorFamily::Registries).collect();
        if stale.is_empty() {
            return self.merged.clone();
        }
        let mut cache = self.regenerated.lock().ok()?;
        let generate = |stale: &Vec<GeneratorFamily>| {
            self.merge(&mut RenderIngredients { stale: stale.clone(), ..self.ingredients.clone() })
        };
        cache.entry(stale).or_insert_with_key(generate).clone()
    }

    /// Generates the stale sources again, and merges all sources.
    fn merge(&self, ingredients: &mut RenderIngredients) -> Option<JsonTree> {
        self.generators.regenerate_stale(ingredients)?;
        sources::sort_for_merge(&mut ingredients.sources, self.release(), |source| &source.object);
        merge(&ingredients.sources, &self.spec, self.release())
    }
}

/// A pool's sources and their merge, as one build of the operator makes them.
struct MergeAttempt {
    operator: OperatorBuild,
    sources: Vec<Arc<PreparedSource>>,
    merged: Option<JsonTree>,
}

impl MergeAttempt {
    fn new(operator: &OperatorBuild, objects: &[KubeObject], pool: &Pool, render: &JsonTree) -> Self {
        let prediction = Cluster::running(objects.to_vec(), operator.without_templates()).predict(pool);
        let sources: Vec<Arc<PreparedSource>> = prediction.inputs.sources.into_iter().map(Arc::new).collect();
        let merged = merge(&sources, render, operator.release);
        Self { operator: operator.clone(), sources, merged }
    }
}

/// A start's render as it would be with amended inputs.
pub struct AmendedRender {
    pub spec: JsonTree,
    /// The amended inputs, with the sources that are generated from them.
    pub ingredients: RenderIngredients,
    /// The merge of the sources without the amendments.
    before: JsonTree,
    /// The merge of the sources with the amendments.
    after: JsonTree,
}

impl AmendedRender {
    /// Returns the parts in which the unedited inputs no longer give the start's own render.
    pub fn parts_changed_since(&self, start: &SearchStart) -> Vec<RenderPart> {
        differing_parts(&self.before, &start.spec)
    }
}

fn differing_parts(first: &JsonTree, second: &JsonTree) -> Vec<RenderPart> {
    let differences = RenderParts::from_spec(first).differences(&RenderParts::from_spec(second));
    differences.into_iter().map(|difference| difference.part).collect()
}

/// Merges sources that are in order, with the OS images that `render` has.
fn merge(sources: &[Arc<PreparedSource>], render: &JsonTree, release: Release) -> Option<JsonTree> {
    let sources: Vec<&PreparedSource> = sources.iter().map(Arc::as_ref).collect();
    combine(&sources, &OsImages::from_spec(render), release).ok()
}
