//! This file builds a [`Cluster`] from the inputs. It decides which objects the cluster has already, and which are
//! changes to it.

use std::collections::HashSet;

use super::Cluster;
use crate::generate::interface::OperatorBuild;
use crate::input::bundle::InputBundle;
use crate::input::relevance;
use crate::model::kind::ObjectKind;
use crate::model::names;
use crate::model::object::{KubeObject, ObjectSource};
use crate::render::renderer::Renderer;

/// Whether any input was gathered from a running cluster.
pub fn is_dump(bundle: &InputBundle) -> bool {
    all_object_versions(bundle).any(relevance::proves_cluster_dump)
}

/// Returns every version of every object, a replaced one before its replacement.
fn all_object_versions(bundle: &InputBundle) -> impl Iterator<Item = &KubeObject> + Clone {
    bundle.superseded.iter().chain(&bundle.objects)
}

/// Returns the cluster's renderer for a dump, and the bootstrap host's for anything else.
pub fn default_renderer(bundle: &InputBundle) -> Renderer {
    if is_dump(bundle) { Renderer::Cluster } else { Renderer::Bootstrap }
}

/// The objects of the inputs, divided by whether the cluster has them already.
pub struct ExistingAndChanges {
    pub existing: Vec<KubeObject>,
    /// The objects that are yet to be applied, in the order of the inputs.
    pub changes: Vec<KubeObject>,
}

/// Divides the inputs into what the cluster has and the changes to it. Of several versions of an object in the cluster,
/// the first exists and the later ones are changes.
pub fn split_existing_from_changes(bundle: &InputBundle) -> ExistingAndChanges {
    let is_dump = is_dump(bundle);
    let is_dumped = |object: &KubeObject| is_dump && object.source == ObjectSource::ClusterDump;
    // Mirror sets that come with a copy of a generated registries config are what it was generated from, even without
    // a dump.
    let last_input_with_registries_config = all_object_versions(bundle)
        .filter(|object| object.is_source_config() && names::is_generated_registries(object.name()))
        .filter(|config| !is_dumped(config))
        .map(|config| config.input_index)
        .max();

    let mut existing = Vec::new();
    let mut changes = Vec::new();
    let mut seen = HashSet::new();
    for object in all_object_versions(bundle) {
        let is_behind_registries_config =
            object.kind.feeds_registries() && Some(object.input_index) <= last_input_with_registries_config;
        let is_in_cluster = is_dumped(object) || is_behind_registries_config;
        if object.render_name().is_some() {
            existing.push(object.clone());
        } else if is_in_cluster && !seen.contains(&object.identity()) {
            seen.insert(object.identity());
            existing.push(object.clone());
        } else {
            changes.push(object.clone());
        }
    }
    changes.sort_by_key(|object| object.input_index);
    ExistingAndChanges { existing, changes }
}

/// Builds the cluster that `renderer` would see: the dump, if there is one, with each other input applied in its turn.
pub fn build_cluster(bundle: &InputBundle, operator: OperatorBuild, renderer: Renderer) -> Cluster {
    let release = operator.release;
    let ExistingAndChanges { existing, mut changes } = split_existing_from_changes(bundle);
    let mut cluster = if is_dump(bundle) {
        Cluster::running(existing, operator).read_by(renderer)
    } else {
        Cluster::empty(operator, renderer).with_objects(existing)
    };
    for install in &bundle.installs {
        changes.extend(if renderer == Renderer::Bootstrap {
            install.bootstrap_objects()
        } else {
            install.cluster_objects(Some(release))
        });
    }
    changes.sort_by_key(|object| object.input_index);
    // The bootstrap host's own ControllerConfig and pools stand in for a cluster's.
    let is_lacking = |copy: &KubeObject| {
        !all_object_versions(bundle).chain(&changes).any(|object| object.identity() == copy.identity())
    };
    let is_wanted = |copy: &&KubeObject| match copy.kind {
        ObjectKind::ControllerConfig => renderer == Renderer::Bootstrap || is_lacking(copy),
        ObjectKind::Pool => is_lacking(copy),
        _ => copy.render_name().is_some() && is_lacking(copy),
    };
    for changes_from_one_input in changes.chunk_by(|a, b| a.input_index == b.input_index) {
        cluster = cluster.apply(changes_from_one_input.iter().cloned());
    }
    cluster.with_objects(bundle.copies.iter().filter(is_wanted).cloned()).with_unread(&bundle.problems)
}

/// Returns the objects of a dump, of hosts and of installs alike.
pub fn every_object(bundle: &InputBundle) -> Vec<KubeObject> {
    let installed = bundle.installs.iter().flat_map(|install| &install.assets).flat_map(|asset| asset.objects());
    installed.chain(bundle.copies.iter().chain(&bundle.objects).cloned()).collect()
}
