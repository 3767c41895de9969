//! Adding or swapping in the manifests of an install directory, read as the bootstrap render reads them.

use std::sync::Arc;

use super::{Clues, Edit, Odds, Stage, Suspects};
use crate::explain::search::start::{Selection, Start};
use crate::model::names;
use crate::model::object::Object;
use crate::model::words::{distinct, listed};
use crate::render::source::Source;

const KIND: &str = "the install's manifests";

#[derive(Clone, Default)]
struct SwapIn {
    sources: Vec<Arc<Source>>,
    feeds: Vec<Object>,
    /// Whatever else a user made did not exist at bootstrap.
    is_everything: bool,
}

impl SwapIn {
    fn objects(&self) -> impl Iterator<Item = &Object> {
        self.sources.iter().map(|source| &source.object).chain(&self.feeds)
    }
}

impl Edit for SwapIn {
    fn describe(&self) -> String {
        match self.is_everything {
            true => "with exactly the install's manifests, as the bootstrap render reads them".to_owned(),
            false => format!("with the install's {}", listed(distinct(self.objects().map(Object::title)), 3)),
        }
    }

    fn stage(&self) -> Stage {
        Stage::Sources
    }

    fn select(&self, selection: &mut Selection) -> bool {
        let is_replaced = |object: &Object| {
            let is_operators =
                object.is_source() && (object.is_operator_made() || names::is_generated_at_startup(object.name()));
            // A manifest that takes an operator's name is merged beside the generated config.
            !is_operators && (self.is_everything || self.objects().any(|own| own.identity() == object.identity()))
        };
        let before = selection.feeds.len();
        selection.sources.retain(|source| !is_replaced(&source.object));
        selection.feeds.retain(|feed| !is_replaced(feed));
        selection.feeds_changed |= selection.feeds.len() < before || !self.feeds.is_empty();
        // At bootstrap manifests are read before any config is generated, which settles a tie of names.
        selection.sources.splice(..0, self.sources.iter().cloned());
        selection.feeds.extend(self.feeds.iter().cloned());
        true
    }
}

pub fn find(start: &Start, clues: &Clues<'_>, suspects: &mut Suspects) {
    for install in clues.installs {
        let objects = install.bootstrap_objects();
        let selected = objects.iter().filter(|object| object.is_source() && start.pool.selects(object));
        let sources = selected.filter_map(|object| Source::prepare(object, start.release).ok().map(Arc::new)).collect();
        let all = SwapIn {
            sources,
            feeds: objects.iter().filter(|object| object.kind.feeds_registries()).cloned().collect(),
            is_everything: false,
        };
        let is_stored = |object: &Object| match all.sources.iter().find(|source| std::ptr::eq(&source.object, object)) {
            Some(source) => start
                .selection
                .sources
                .iter()
                .any(|old| old.object.name() == object.name() && old.contributes_as(source)),
            None => start
                .selection
                .feeds
                .iter()
                .any(|old| old.identity() == object.identity() && old.spec() == object.spec()),
        };
        let is_news = |identity: &_| {
            let versions: Vec<&Object> = all.objects().filter(|object| object.identity() == *identity).collect();
            versions.len() > 1 || !is_stored(versions[0])
        };
        let single = |identity| SwapIn {
            sources: all.sources.iter().filter(|source| source.object.identity() == identity).cloned().collect(),
            feeds: all.feeds.iter().filter(|feed| feed.identity() == identity).cloned().collect(),
            is_everything: false,
        };
        let singles: Vec<SwapIn> =
            distinct(all.objects().map(Object::identity)).into_iter().filter(is_news).map(single).collect();
        let together = (singles.len() > 1).then(|| SwapIn {
            sources: singles.iter().flat_map(|one| one.sources.clone()).collect(),
            feeds: singles.iter().flat_map(|one| one.feeds.clone()).collect(),
            is_everything: false,
        });
        suspects.add(KIND, Odds::Indicated, singles);
        suspects.add(KIND, Odds::Indicated, together);
        suspects.add(KIND, Odds::Likely, [SwapIn { is_everything: true, ..all.clone() }]);
    }
}
