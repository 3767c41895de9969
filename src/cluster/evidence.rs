//! From what the inputs hold to a cluster: which objects it has, and which are changes to it.

use std::collections::HashSet;

use super::Cluster;
use crate::generate::interface::OperatorBuild;
use crate::input::bundle::InputBundle;
use crate::input::relevance;
use crate::model::kind::ObjectKind;
use crate::model::names;
use crate::model::object::{KubeObject, ObjectSource};
use crate::render::renderer::Renderer;

pub fn is_dump(bundle: &InputBundle) -> bool {
    versions(bundle).any(relevance::proves_cluster_dump)
}

/// Every version of every object, a replaced one before its replacement.
fn versions(bundle: &InputBundle) -> impl Iterator<Item = &KubeObject> + Clone {
    bundle.superseded.iter().chain(&bundle.objects)
}

pub fn default_renderer(bundle: &InputBundle) -> Renderer {
    if is_dump(bundle) { Renderer::Cluster } else { Renderer::Bootstrap }
}

/// What the cluster has, and the rest as changes to it, in the order of the inputs.
///
/// Mirror sets that come with a generated registries config, dump or no dump, are what it was generated from.
pub fn split(bundle: &InputBundle) -> (Vec<KubeObject>, Vec<KubeObject>) {
    let (is_dump, mut seen) = (is_dump(bundle), HashSet::new());
    let is_copied_config = |object: &&KubeObject| {
        object.is_source_config()
            && names::is_generated_registries(object.name())
            && !(is_dump && object.source == ObjectSource::ClusterDump)
    };
    let generated_in = versions(bundle).filter(is_copied_config).map(|config| config.input_index).max();
    let (had, mut changes): (Vec<&KubeObject>, Vec<&KubeObject>) = versions(bundle).partition(|object| {
        let is_had = is_dump && object.source == ObjectSource::ClusterDump
            || object.kind.feeds_registries() && Some(object.input_index) <= generated_in;
        object.render_name().is_some() || is_had && seen.insert(object.identity())
    });
    changes.sort_by_key(|object| object.input_index);
    (had.into_iter().cloned().collect(), changes.into_iter().cloned().collect())
}

/// The cluster that `renderer` would see: the dump, if there is one, with each other input applied in its turn.
pub fn cluster(bundle: &InputBundle, operator: OperatorBuild, renderer: Renderer) -> Cluster {
    let (had, mut changes) = split(bundle);
    let mut cluster = if is_dump(bundle) {
        Cluster::running(had, operator).read_by(renderer)
    } else {
        Cluster::empty(operator, renderer).with(had)
    };
    for install in &bundle.installs {
        changes.extend(if renderer == Renderer::Bootstrap {
            install.bootstrap_objects()
        } else {
            install.cluster_objects()
        });
    }
    changes.sort_by_key(|object| object.input_index);
    // The bootstrap host's own ControllerConfig and pools stand in for a cluster's.
    let is_lacking =
        |copy: &KubeObject| !versions(bundle).chain(&changes).any(|object| object.identity() == copy.identity());
    let is_wanted = |copy: &&KubeObject| match copy.kind {
        ObjectKind::ControllerConfig => renderer == Renderer::Bootstrap || is_lacking(copy),
        kind => (kind == ObjectKind::Pool || copy.render_name().is_some()) && is_lacking(copy),
    };
    for of_one_input in changes.chunk_by(|a, b| a.input_index == b.input_index) {
        cluster = cluster.apply(of_one_input.iter().cloned());
    }
    cluster.with(bundle.copies.iter().filter(is_wanted).cloned())
}

/// Returns the objects of a dump, of hosts and of installs alike.
pub fn every_object(bundle: &InputBundle) -> Vec<KubeObject> {
    let installed = bundle.installs.iter().flat_map(|install| &install.assets).flat_map(|asset| asset.objects());
    installed.chain(bundle.copies.iter().chain(&bundle.objects).cloned()).collect()
}
