//! Decides which overlays a change touches. Only those are built.

use std::collections::HashSet;
use std::sync::Arc;

use super::charts::RelevantChart;
use super::snapshot::TreeSnapshot;
use crate::input::LoadOptions;
use crate::input::repository::overlay;
use crate::input::repository::recipe::RecipePart;
use crate::input::walk::LoadedInput;
use crate::model::paths;

/// A kustomization in one version of a repository.
pub struct OverlayVersion {
    /// The kustomization's file, as messages show it.
    pub file: Arc<str>,
    /// The key of its folder.
    pub folder: String,
    /// Whether no other kustomization includes this one.
    pub is_top_level: bool,
    /// What decides the relevant objects of its build. There is nothing if it can give none.
    pub deciding_parts: Vec<RecipePart>,
    /// Every file that goes into its build.
    pub all_files: Vec<Arc<str>>,
    /// Whether it uses a chart that lies outside the inputs, so that a change to that chart would not be seen.
    has_unseen_chart: bool,
    has_hub_objects: bool,
    /// Whether the other version may give other relevant objects. `mark_touched` sets this.
    pub is_touched: bool,
}

/// Returns every kustomization of one version.
pub fn find_overlays(
    inputs: &[LoadedInput],
    tree: &TreeSnapshot,
    charts: &[RelevantChart],
    options: LoadOptions<'_>,
) -> Vec<OverlayVersion> {
    let is_harmless_chart = |chart_file: &str| {
        let folder = tree.key_for(chart_file).map(paths::parent);
        folder.is_some_and(|folder| charts.iter().all(|chart| chart.folder != folder))
    };
    let mut overlays = Vec::new();
    for listed in inputs.iter().flat_map(|input| overlay::list_recipes(input, options)) {
        overlays.push(OverlayVersion {
            folder: paths::parent(tree.key_for(&listed.file).unwrap_or_default()).to_owned(),
            is_top_level: listed.is_top_level,
            deciding_parts: listed.recipe.deciding_parts(is_harmless_chart).into_iter().cloned().collect(),
            all_files: listed.recipe.files().chain([&listed.file]).cloned().collect(),
            has_unseen_chart: listed.recipe.local_charts().any(|chart_file| tree.key_for(chart_file).is_none()),
            has_hub_objects: listed.recipe.has_hub_objects(),
            is_touched: false,
            file: listed.file,
        });
    }
    overlays
}

impl OverlayVersion {
    fn has_same_recipe(&self, other: &Self) -> bool {
        let digests = |overlay: &Self| overlay.deciding_parts.iter().map(|part| part.digest).collect::<Vec<_>>();
        !self.has_unseen_chart && digests(self) == digests(other)
    }
}

/// Marks the top-level overlays whose relevant objects may differ between the versions. An overlay that only one
/// version has is untouched if it gives none, or if it has only been moved.
pub fn mark_touched(base: &mut [OverlayVersion], head: &mut [OverlayVersion]) {
    let mut base: Vec<&mut OverlayVersion> = base.iter_mut().filter(|overlay| overlay.is_top_level).collect();
    let mut only_in_head = Vec::new();
    for new in head.iter_mut().filter(|overlay| overlay.is_top_level) {
        match base.iter().position(|old| old.folder == new.folder) {
            Some(index) => {
                let old = base.remove(index);
                new.is_touched = !new.has_same_recipe(old);
                old.is_touched = new.is_touched;
            }
            None => only_in_head.push(new),
        }
    }
    for new in only_in_head.into_iter().filter(|new| !new.deciding_parts.is_empty()) {
        match base.iter().position(|old| new.has_same_recipe(old)) {
            Some(index) => _ = base.remove(index),
            None => new.is_touched = true,
        }
    }
    for old in base {
        old.is_touched = !old.deciding_parts.is_empty();
    }
}

/// Whether the change touches an overlay that has ACM's policies, or objects that place them.
pub fn touches_hub(overlays: &[OverlayVersion]) -> bool {
    overlays.iter().any(|overlay| overlay.is_touched && overlay.has_hub_objects)
}

/// Returns the files of the kustomizations that need no build. A binding in one overlay may enforce a policy in
/// another, so a change to any of the hub's objects needs them all.
pub fn untouched_files(overlays: &[OverlayVersion], is_hub_changed: bool) -> HashSet<Arc<str>> {
    let is_needed = |overlay: &OverlayVersion| overlay.is_touched || (is_hub_changed && overlay.has_hub_objects);
    overlays.iter().filter(|overlay| !is_needed(overlay)).map(|overlay| overlay.file.clone()).collect()
}
