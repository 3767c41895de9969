//! The source configs of one cluster: which of them a pool selects, and in what order.
//!
//! Pools share most of their configs, so each is made ready for the merge only once.

use std::collections::HashMap;
use std::sync::OnceLock;

use super::prune;
use super::recipe::Renderer;
use super::refusal::{Fault, Ground, Refusal};
use super::source::{self, Source};
use crate::model::object::{Object, Objects};
use crate::model::pool::{Pool, Selector};
use crate::model::release::{Feature, Release};

type Prepared = Result<Source, Vec<Refusal>>;

#[derive(Clone, Debug)]
pub struct Sources {
    pub(super) release: Release,
    pub renderer: Renderer,
    entries: Vec<Entry>,
    by_address: HashMap<Option<usize>, usize>,
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub config: Object,
    type_fault: OnceLock<Option<Box<Refusal>>>,
    as_written: OnceLock<Prepared>,
    as_stored: OnceLock<Prepared>,
}

pub fn sort_for_merge<T>(sources: &mut [T], release: Release, object: impl Fn(&T) -> &Object) {
    // Worker configs come first so that a custom pool's own override them.
    let rank = |source: &Object| release.has(Feature::WORKER_CONFIGS_FIRST) && source.role() != Some("worker");
    sources.sort_by(|a, b| (rank(object(a)), object(a).name()).cmp(&(rank(object(b)), object(b).name())));
}

/// The sources that `pool` selects, in merge order.
pub fn selected<'a>(objects: &'a [Object], pool: &Pool, release: Release) -> Vec<&'a Object> {
    let Ok(selector) = pool.selector() else { return Vec::new() };
    let mut sources: Vec<&Object> = objects.sources().filter(|config| selector.matches(config.labels())).collect();
    sort_for_merge(&mut sources, release, |source| source);
    sources
}

impl Sources {
    pub fn of(objects: &[Object], release: Release, renderer: Renderer) -> Self {
        let entry = |config: &Object| Entry {
            config: config.clone(),
            type_fault: OnceLock::new(),
            as_written: OnceLock::new(),
            as_stored: OnceLock::new(),
        };
        let entries: Vec<Entry> = objects.sources().map(entry).collect();
        let by_address = entries.iter().map(|entry| entry.config.tree.address()).zip(0..).collect();
        Self { release, renderer, entries, by_address }
    }

    /// What `selector` matches, in merge order, and the faults of the rest: every config is decoded before any is
    /// selected.
    pub(super) fn select(&self, selector: &Selector) -> (Vec<&Entry>, Vec<Refusal>) {
        let (mut selected, others): (Vec<&Entry>, Vec<&Entry>) =
            self.entries.iter().partition(|entry| selector.matches(entry.config.labels()));
        sort_for_merge(&mut selected, self.release, |entry| &entry.config);
        let fault = |entry: &Entry| {
            entry.type_fault.get_or_init(|| source::check_types(&entry.config, self.release).err()).as_deref().cloned()
        };
        (selected, others.into_iter().filter_map(fault).collect())
    }

    /// [`Source::prepare`] of any config, which costs nothing if a pool has needed it already.
    pub fn prepare(&self, config: &Object) -> Prepared {
        match self.by_address.get(&config.tree.address()) {
            Some(&index) => self.as_written(&self.entries[index]),
            None => Source::prepare(config, self.release),
        }
    }

    fn as_written(&self, entry: &Entry) -> Prepared {
        entry.as_written.get_or_init(|| Source::prepare(&entry.config, self.release)).clone()
    }

    /// A config as the renderer gets it.
    pub(super) fn for_merge(&self, entry: &Entry) -> Prepared {
        let (config, release) = (&entry.config, self.release);
        if release.has(Feature::WORKER_CONFIGS_FIRST) && config.labels().is_null() {
            return Err(vec![
                Fault::new(Ground::Labels, "metadata.labels", 0, "a selected config needs labels").of(config),
            ]);
        }
        if self.renderer == Renderer::Bootstrap {
            return self.as_written(entry);
        }
        let stored = || {
            if let Some(fault) = prune::rejection(config.spec(), release) {
                return Err(vec![fault.of(config)]);
            }
            let mut stored = config.clone();
            match stored.tree.find_mut("spec").map(|spec| prune::prune(spec, release)).as_deref() {
                None | Some([]) => self.as_written(entry),
                Some(_) => Source::prepare(&stored, release),
            }
        };
        entry.as_stored.get_or_init(stored).clone()
    }
}
