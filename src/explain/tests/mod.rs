//! Tests `explain` on planted failures, and holds the helpers that build them.
//!
//! A failure is planted in the inputs of a render and never in its text, so the search's own edits play no part in
//! making it.

mod catalog;
mod edits;
mod history;
mod inputs;

use super::incident::Incident;
use super::search::SearchBudget;
use super::search::guidance::SearchDeadline;
use super::{ExplainRequest, explain};
use crate::cluster::Cluster;
use crate::diff;
use crate::generate::interface::OperatorBuild;
use crate::input::bundle::InputBundle;
use crate::input::install::{CLUSTER_CONFIG, InstallFiles};
use crate::model::kind::ObjectKind;
use crate::model::names::ROLE_LABEL;
use crate::model::object::{KubeObject, ObjectSource};
use crate::model::pool::Pool;
use crate::model::tree::JsonTree;
use crate::render::pool_inputs::RenderedConfig;
use crate::render::renderer::Renderer;
use crate::testing::tree;

/// Returns a MachineConfig of the master pool.
fn master_config(name: &str, spec: JsonTree) -> KubeObject {
    let mut object = KubeObject::synthesize(ObjectKind::MachineConfig, name, spec, "test");
    object.tree.set_at("metadata.labels", JsonTree::map([(ROLE_LABEL, "master".into())]));
    object
}

fn object_with_spec(kind: ObjectKind, name: &str, spec: &str) -> KubeObject {
    KubeObject::synthesize(kind, name, tree(spec), "test")
}

/// One side's objects with what is generated from them, and their render.
struct RenderedSide {
    objects: Vec<KubeObject>,
    render: RenderedConfig,
}

/// Generates and renders the master pool's config from `objects`.
fn render_side(objects: &[KubeObject], operator: &OperatorBuild, renderer: Renderer) -> RenderedSide {
    let mut pool = Pool::built_in("master", operator.release);
    pool.object.tree.set_at("status.configuration", JsonTree::empty_map());
    let cluster = Cluster::empty(operator.clone(), renderer)
        .with_objects([pool.object.clone()])
        .apply(objects.to_vec())
        .limited_to_pool("master");
    let render = cluster.predict(&pool).render().unwrap_or_else(|refusal| panic!("{refusal:?}")).clone();
    RenderedSide { objects: cluster.objects().to_vec(), render }
}

/// Returns what a must-gather of the cluster's side would hold.
fn must_gather(cluster: &RenderedSide) -> InputBundle {
    let render =
        KubeObject::synthesize(ObjectKind::MachineConfig, &cluster.render.name, cluster.render.spec.clone(), "test");
    let stored = |object: KubeObject| KubeObject { source: ObjectSource::ClusterDump, ..object };
    InputBundle {
        objects: cluster.objects.iter().cloned().chain([render]).map(stored).collect(),
        ..InputBundle::default()
    }
}

/// Returns the copy of a render that a node keeps on its disk.
fn node_file(render: &RenderedConfig) -> KubeObject {
    KubeObject {
        source: ObjectSource::HostCopy,
        ..KubeObject::synthesize(ObjectKind::MachineConfig, &render.name, render.spec.clone(), "node")
    }
}

/// Writes an install directory with one file for each group of objects, and loads it.
fn install_directory<'a>(files: impl Iterator<Item = &'a [KubeObject]>) -> Vec<InstallFiles> {
    let root = tempfile::tempdir().unwrap();
    let manifests = root.path().join("manifests");
    std::fs::create_dir(&manifests).unwrap();
    let config = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: cluster-config-v1, namespace: kube-system}\n";
    std::fs::write(manifests.join(CLUSTER_CONFIG), config).unwrap();
    for (index, objects) in files.enumerate() {
        let documents: Vec<String> =
            objects.iter().map(|object| crate::render::emit::manifest_text(&object.tree)).collect();
        std::fs::write(manifests.join(format!("{index:02}.yaml")), documents.join("---\n")).unwrap();
    }
    let options = crate::input::LoadOptions::default();
    crate::input::load(&[root.path().to_owned().into()], options).unwrap().installs
}

/// Explains one missing render, with a search of at most `candidates` candidates.
fn investigate(bundle: &InputBundle, operator: &OperatorBuild, missing: &str, candidates: u64) -> Incident {
    let request = ExplainRequest {
        missing_name: Some(missing),
        releases: &operator.clone().into(),
        options: diff::DiffOptions::default(),
        templates_at_commit: &|_| None,
        budget: SearchBudget { deadline: SearchDeadline(None), max_candidates: candidates, progress: None },
    };
    explain(bundle, request).incidents.remove(0)
}
