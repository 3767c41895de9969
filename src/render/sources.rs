//! This file holds the source configs of one cluster, and says which of them a pool selects and in what order.
//!
//! Pools share most of their configs, so each config is prepared for the merge only once.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use super::prune;
use super::refusal::{FieldFault, Refusal, RefusalKind};
use super::renderer::Renderer;
use super::source::{self, PreparedSource};
use crate::content::redaction::{self, RedactionKind};
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::pool::{LabelSelector, Pool};
use crate::model::release::{Release, ReleaseFeature};

/// A source that is ready for the merge, or every reason why the release refuses it.
type PreparationResult = Result<PreparedSource, Vec<Refusal>>;

/// All source MachineConfigs of a cluster, as one release and one renderer see them.
#[derive(Clone, Debug)]
pub struct SourceConfigSet {
    pub(super) release: Release,
    pub renderer: Renderer,
    entries: Vec<CachedSource>,
    /// The index in `entries` for the memory address of each config's tree, which clones of the config share.
    index_by_address: HashMap<Option<usize>, usize>,
}

/// One source config, with the results of checking it. Each result is computed when it is first needed.
#[derive(Clone, Debug)]
pub(super) struct CachedSource {
    pub config: KubeObject,
    /// The refusal for a field of the wrong type, which counts even if no pool selects the config.
    type_fault: OnceLock<Option<Box<Refusal>>>,
    /// The config prepared as its manifest has it.
    as_written: OnceLock<PreparationResult>,
    /// The config prepared as the API server stores it, which may be without some keys.
    as_stored: OnceLock<PreparationResult>,
    pub redaction: RedactionCheck,
}

/// Whether a tool has redacted one source config. Finding out decodes every file, so it is done at most once for all the
/// pools that select the config, and only if somebody asks.
#[derive(Clone, Debug, Default)]
pub(super) struct RedactionCheck(Arc<OnceLock<Option<RedactionKind>>>);

impl RedactionCheck {
    pub fn result(&self, config: &KubeObject) -> Option<RedactionKind> {
        *self.0.get_or_init(|| redaction::detect_in_spec(config.spec()))
    }
}

/// Sorts `sources` into the order in which `release` merges them. `object` gives the MachineConfig of each.
pub fn sort_for_merge<T>(sources: &mut [T], release: Release, object: impl Fn(&T) -> &KubeObject) {
    sources.sort_by(|a, b| merge_order_key(object(a), release).cmp(&merge_order_key(object(b), release)));
}

/// Sources merge by name. Newer releases put worker configs first, so that a custom pool's own override them.
fn merge_order_key(source: &KubeObject, release: Release) -> (bool, &str) {
    let follows_worker_configs = release.has(ReleaseFeature::WORKER_CONFIGS_FIRST) && source.role() != Some("worker");
    (follows_worker_configs, source.name())
}

/// Returns the source configs that `pool` selects, in merge order.
pub fn selected_by_pool<'a>(objects: &'a [KubeObject], pool: &Pool, release: Release) -> Vec<&'a KubeObject> {
    let Ok(selector) = pool.selector() else { return Vec::new() };
    let mut sources: Vec<&KubeObject> =
        objects.source_configs().filter(|config| selector.matches(config.labels())).collect();
    sort_for_merge(&mut sources, release, |source| source);
    sources
}

impl CachedSource {
    fn new(config: &KubeObject) -> Self {
        Self {
            config: config.clone(),
            type_fault: OnceLock::new(),
            as_written: OnceLock::new(),
            as_stored: OnceLock::new(),
            redaction: RedactionCheck::default(),
        }
    }

    fn type_refusal(&self, release: Release) -> Option<Refusal> {
        let refusal = self.type_fault.get_or_init(|| source::check_types(&self.config, release).err());
        refusal.as_deref().cloned()
    }
}

impl SourceConfigSet {
    /// Takes the configs with these names as whole. A manifest that is applied to a dump says just what its author
    /// wrote, even if that looks like redaction.
    pub fn assume_whole(&mut self, names: &HashSet<&str>) {
        for entry in self.entries.iter_mut().filter(|entry| names.contains(entry.config.name())) {
            entry.redaction = RedactionCheck(Arc::new(OnceLock::from(None)));
        }
    }

    /// Takes the source MachineConfigs from among `objects`.
    pub fn new(objects: &[KubeObject], release: Release, renderer: Renderer) -> Self {
        let entries: Vec<CachedSource> = objects.source_configs().map(CachedSource::new).collect();
        let by_address = entries.iter().map(|entry| entry.config.tree.address()).zip(0..).collect();
        Self { release, renderer, entries, index_by_address: by_address }
    }

    /// Returns the configs that `selector` matches, in merge order, and the type errors of all the others. Those count
    /// too, because the operator decodes every config before it selects any.
    pub(super) fn select(&self, selector: &LabelSelector) -> (Vec<&CachedSource>, Vec<Refusal>) {
        let (mut selected, others): (Vec<&CachedSource>, Vec<&CachedSource>) =
            self.entries.iter().partition(|entry| selector.matches(entry.config.labels()));
        sort_for_merge(&mut selected, self.release, |entry| &entry.config);
        let refusals = others.into_iter().filter_map(|entry| entry.type_refusal(self.release)).collect();
        (selected, refusals)
    }

    /// Prepares any config as it is written. If the config is in this set, the result is computed only once.
    pub fn prepare(&self, config: &KubeObject) -> PreparationResult {
        match self.index_by_address.get(&config.tree.address()) {
            Some(&index) => self.prepare_as_written(&self.entries[index]),
            None => PreparedSource::prepare(config, self.release),
        }
    }

    fn prepare_as_written(&self, entry: &CachedSource) -> PreparationResult {
        entry.as_written.get_or_init(|| PreparedSource::prepare(&entry.config, self.release)).clone()
    }

    /// Prepares a selected config in the form in which this set's renderer receives it.
    pub(super) fn prepare_for_merge(&self, entry: &CachedSource) -> PreparationResult {
        let config = &entry.config;
        if self.release.has(ReleaseFeature::WORKER_CONFIGS_FIRST) && config.labels().is_null() {
            let fault = FieldFault::new(RefusalKind::Labels, "metadata.labels", 0, "a selected config needs labels");
            return Err(vec![fault.in_object(config)]);
        }
        if self.renderer == Renderer::Bootstrap {
            return self.prepare_as_written(entry);
        }
        entry.as_stored.get_or_init(|| self.prepare_as_stored(entry)).clone()
    }

    /// Prepares a config after its trip through the API server, which may reject it or prune some of its keys.
    fn prepare_as_stored(&self, entry: &CachedSource) -> PreparationResult {
        if let Some(fault) = prune::api_server_rejection(entry.config.spec(), self.release) {
            return Err(vec![fault.in_object(&entry.config)]);
        }
        let mut stored = entry.config.clone();
        let pruned_keys = match stored.tree.find_mut("spec") {
            Some(spec) => prune::prune(spec, self.release),
            None => Vec::new(),
        };
        if pruned_keys.is_empty() {
            self.prepare_as_written(entry)
        } else {
            PreparedSource::prepare(&stored, self.release)
        }
    }
}
