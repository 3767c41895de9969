//! A render from which the search sets out, with the sources and inputs that went into it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::draft::{Slot, Texts};
use super::generators::Generators;
use super::replay::replay;
use super::selection::{Family, Selection, is_users};
use crate::cluster::Cluster;
use crate::explain::parts::Parts;
use crate::generate::interface::OperatorBuild;
use crate::model::object::KubeObject;
use crate::model::pool::Pool;
use crate::model::release::Release;
use crate::model::tree::JsonTree;
use crate::render::combine::combine;
use crate::render::images::OsImages;
use crate::render::source::PreparedSource;
use crate::render::sources;

pub struct Start {
    pub name: String,
    pub spec: JsonTree,
    release: Release,
    pub generators: Generators,
    pub pool: Pool,
    pub texts: Texts,
    pub selection: Selection,
    /// What `selection` merges to today, which differs from `spec` if sources were edited or deleted since.
    pub merged: Option<JsonTree>,
    /// What it merges to once some families are generated again from the inputs as they are.
    regenerated: Mutex<HashMap<Vec<Family>, Option<JsonTree>>>,
}

impl Start {
    /// `spec` holds exactly the fields that are hashed. `operators` all hash alike; the one whose merge gives `spec` is
    /// taken, or else the first.
    pub fn new(
        render: &KubeObject,
        spec: JsonTree,
        pool: &Pool,
        objects: &[KubeObject],
        operators: &[OperatorBuild],
    ) -> Option<Self> {
        let then: Vec<KubeObject> = objects
            .iter()
            .filter(|object| object.render_name().is_none() && object.predates(render))
            .cloned()
            .collect();
        let attempt = |operator: &OperatorBuild| {
            let prediction = Cluster::running(then.clone(), operator.clone()).predict(pool);
            let sources: Vec<Arc<PreparedSource>> = prediction.inputs.sources.into_iter().map(Arc::new).collect();
            (operator.clone(), merge(&sources, &spec, operator.release), sources)
        };
        let (first, mut attempts) = (attempt(operators.first()?), operators[1..].iter().map(attempt));
        let fits = |(_, merged, _): &(_, Option<JsonTree>, _)| merged.as_ref() == Some(&spec);
        let (operator, merged, sources) = if fits(&first) { first } else { attempts.find(fits).unwrap_or(first) };
        let inputs = then.iter().filter(|object| !Family::fed_by(object.kind).is_empty()).cloned().collect();
        let selection = Selection { sources, inputs, ..Selection::default() };
        let (name, texts, pool) = (render.name().to_owned(), Texts::of(&spec), pool.clone());
        let (release, generators) = (operator.release, Generators::new(&operator, &pool, &selection));
        Some(Self { name, texts, spec, release, generators, pool, selection, merged, regenerated: Mutex::default() })
    }

    /// The start that `selection` would have been.
    pub fn moved_to(&self, name: String, selection: Selection) -> Option<Self> {
        let Remade { spec, selection, after, .. } = self.remake(selection)?;
        Some(Self {
            name,
            texts: Texts::of(&spec),
            spec,
            release: self.release,
            generators: self.generators.clone(),
            pool: self.pool.clone(),
            selection,
            merged: Some(after),
            regenerated: Mutex::default(),
        })
    }

    pub fn release(&self) -> Release {
        self.release
    }

    /// The files, units and drop-ins that sources other than an operator's set.
    pub fn written_by_users(&self) -> Vec<Slot> {
        let users = self.selection.sources.iter().filter(|source| is_users(&source.object));
        users.flat_map(|source| Texts::of(source.spec()).all).map(|(slot, _)| slot).collect()
    }

    /// This render as it would be had it been made of `selection`.
    pub fn remake(&self, mut selection: Selection) -> Option<Remade> {
        let before = self.unedited(&selection.stale).or_else(|| self.merged.clone())?;
        let after = self.merge(&mut selection)?;
        Some(Remade { spec: replay(&self.spec, &before, &after), selection, before, after })
    }

    /// Only what an edit changes is to be carried over, and not what the generators write otherwise than the cluster
    /// did: its configs have a history, and the templates may be those of another build. The registries config is the
    /// exception, since some releases make it differently at bootstrap, which is a cause in itself.
    pub fn unedited(&self, stale: &[Family]) -> Option<JsonTree> {
        let stale: Vec<Family> = stale.iter().copied().filter(|family| *family != Family::Registries).collect();
        if stale.is_empty() {
            return self.merged.clone();
        }
        let mut known = self.regenerated.lock().ok()?;
        let generate =
            |stale: &Vec<Family>| self.merge(&mut Selection { stale: stale.clone(), ..self.selection.clone() });
        known.entry(stale).or_insert_with_key(generate).clone()
    }

    fn merge(&self, selection: &mut Selection) -> Option<JsonTree> {
        self.generators.refresh(selection)?;
        sources::sort_for_merge(&mut selection.sources, self.release(), |source| &source.object);
        merge(&selection.sources, &self.spec, self.release())
    }
}

pub struct Remade {
    pub spec: JsonTree,
    /// With its sources generated.
    pub selection: Selection,
    before: JsonTree,
    after: JsonTree,
}

impl Remade {
    /// Whether the unedited inputs give the start itself wherever the edit made a difference. If they do not, they have
    /// been changed since, and the edit may only undo that.
    pub fn is_faithful_to(&self, start: &Start) -> bool {
        let before = Parts::of(&self.before);
        let drifted = before.differences(&Parts::of(&start.spec));
        let edited = before.differences(&Parts::of(&self.after));
        edited.iter().all(|edit| drifted.iter().all(|drift| drift.part != edit.part))
    }
}

fn merge(sources: &[Arc<PreparedSource>], render: &JsonTree, release: Release) -> Option<JsonTree> {
    let sources: Vec<&PreparedSource> = sources.iter().map(Arc::as_ref).collect();
    combine(&sources, &OsImages::from_spec(render), release).ok()
}
