//! A render from which the search sets out, with the sources that went into it.

use std::sync::Arc;

use super::draft::{Slot, Texts};
use super::replay::replay;
use crate::cluster::Cluster;
use crate::model::names;
use crate::model::object::Object;
use crate::model::pool::Pool;
use crate::model::release::Release;
use crate::model::tree::Tree;
use crate::render::combine::combine;
use crate::render::images::OsImages;
use crate::render::recipe::{self, Renderer};
use crate::render::source::Source;

/// The sources, and the objects behind the registries config, that a render is taken to be made of.
#[derive(Clone, Default)]
pub struct Selection {
    pub sources: Vec<Arc<Source>>,
    pub feeds: Vec<Object>,
    /// The registries config has to be generated again.
    pub feeds_changed: bool,
}

pub struct Start {
    pub name: String,
    pub spec: Tree,
    pub release: Release,
    pub pool: Pool,
    pub texts: Texts,
    pub selection: Selection,
    /// What `selection` merges to today, which differs from `spec` if sources were edited or deleted since.
    pub merged: Option<Tree>,
    /// Every mirror set and Image config of the cluster, later ones included.
    all_feeds: Vec<Object>,
}

impl Start {
    /// `spec` holds exactly the fields that are hashed. `releases` all hash alike; the one whose merge gives `spec` is
    /// taken, or else the first.
    pub fn new(render: &Object, spec: Tree, pool: &Pool, objects: &[Object], releases: &[Release]) -> Option<Self> {
        let attempt = |&release: &Release| {
            let existing =
                recipe::selected(objects, pool, release).into_iter().filter(|source| source.predates(render));
            let sources: Vec<Arc<Source>> =
                existing.filter_map(|source| Source::prepare(source, release).ok().map(Arc::new)).collect();
            (release, merge(&sources, &spec, release), sources)
        };
        let fitting = releases.iter().map(attempt).find(|(_, merged, _)| merged.as_ref() == Some(&spec));
        let (release, merged, sources) = fitting.or_else(|| releases.first().map(attempt))?;
        let all_feeds: Vec<Object> = objects.iter().filter(|object| object.kind.feeds_registries()).cloned().collect();
        let feeds = all_feeds.iter().filter(|feed| feed.predates(render)).cloned().collect();
        let selection = Selection { sources, feeds, feeds_changed: false };
        Some(Self {
            name: render.name().to_owned(),
            texts: Texts::of(&spec),
            spec,
            release,
            pool: pool.clone(),
            selection,
            merged,
            all_feeds,
        })
    }

    /// The files, units and drop-ins that sources other than an operator's set.
    pub fn written_by_users(&self) -> Vec<Slot> {
        let users = self.selection.sources.iter().filter(|source| !source.object.is_operator_made());
        users.flat_map(|source| Texts::of(source.spec()).all).map(|(slot, _)| slot).collect()
    }

    /// This render as it would be had it been made of `selection`.
    pub fn remade(&self, mut selection: Selection) -> Option<Tree> {
        if selection.feeds_changed {
            self.regenerate_registries(&mut selection)?;
        }
        recipe::sort_for_merge(&mut selection.sources, self.release, |source| &source.object);
        Some(replay(&self.spec, self.merged.as_ref()?, &merge(&selection.sources, &self.spec, self.release)?))
    }

    fn regenerate_registries(&self, selection: &mut Selection) -> Option<()> {
        let is_generated = |source: &Object| names::is_generated_registries(source.name());
        let relevant = selection
            .sources
            .iter()
            .map(|source| &source.object)
            .filter(|source| is_generated(source) || source.name().ends_with("-container-runtime"));
        let had = relevant.chain(&self.all_feeds).cloned().collect();
        let cluster = Cluster::running(had, self.release.into()).read_by(Renderer::Bootstrap);
        let cluster = cluster.delete(&self.all_feeds.iter().collect::<Vec<_>>()).apply(selection.feeds.iter().cloned());
        if !cluster.generated().refused.is_empty() {
            return None;
        }
        let objects = cluster.objects();
        selection.sources.retain(|source| !is_generated(&source.object));
        for config in objects.iter().filter(|object| object.is_source() && is_generated(object)) {
            selection.sources.push(Arc::new(Source::prepare(config, self.release).ok()?));
        }
        Some(())
    }
}

fn merge(sources: &[Arc<Source>], render: &Tree, release: Release) -> Option<Tree> {
    let sources: Vec<&Source> = sources.iter().map(Arc::as_ref).collect();
    combine(&sources, &OsImages::of_render(render), release).ok()
}
