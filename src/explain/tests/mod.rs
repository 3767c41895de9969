//! Tests `explain` on planted failures, and holds the helpers that build them.
//!
//! A failure is planted in the inputs of a render and never in its text, so the search's own edits play no part in
//! making it.

mod edits;
mod inputs;
mod stories;

use super::incident::Incident;
use super::search::Budget;
use super::search::clues::Deadline;
use super::{Request, explain};
use crate::cluster::Cluster;
use crate::diff;
use crate::generate::interface::Operator;
use crate::input::bundle::Bundle;
use crate::input::install::{CLUSTER_CONFIG, Install};
use crate::model::kind::Kind;
use crate::model::names::ROLE_LABEL;
use crate::model::object::{Object, Standing};
use crate::model::pool::Pool;
use crate::model::tree::Tree;
use crate::render::recipe::{Rendered, Renderer};
use crate::testing::tree;

/// Returns a MachineConfig of the master pool.
fn config(name: &str, spec: Tree) -> Object {
    let mut object = Object::made(Kind::MachineConfig, name, spec, "test");
    object.tree.set_at("metadata.labels", Tree::map([(ROLE_LABEL, "master".into())]));
    object
}

fn made(kind: Kind, name: &str, spec: &str) -> Object {
    Object::made(kind, name, tree(spec), "test")
}

/// One side's objects with what is generated from them, and their render.
struct Rendering {
    objects: Vec<Object>,
    render: Rendered,
}

/// Generates and renders the master pool's config from `objects`.
fn rendering(objects: &[Object], operator: &Operator, renderer: Renderer) -> Rendering {
    let mut pool = Pool::built_in("master", operator.release);
    pool.object.tree.set_at("status.configuration", Tree::empty_map());
    let cluster =
        Cluster::empty(operator.clone(), renderer).with([pool.object.clone()]).apply(objects.to_vec()).only("master");
    let render = cluster.predict(&pool).render().unwrap_or_else(|refusal| panic!("{refusal:?}")).clone();
    Rendering { objects: cluster.objects().to_vec(), render }
}

/// Returns what a must-gather of the cluster's side would hold.
fn dump(cluster: &Rendering) -> Bundle {
    let render = Object::made(Kind::MachineConfig, &cluster.render.name, cluster.render.spec.clone(), "test");
    let stored = |object: Object| Object { standing: Standing::Stored, ..object };
    Bundle { objects: cluster.objects.iter().cloned().chain([render]).map(stored).collect(), ..Bundle::default() }
}

/// Returns the copy of a render that a node keeps on its disk.
fn node_file(render: &Rendered) -> Object {
    Object {
        standing: Standing::HostCopy,
        ..Object::made(Kind::MachineConfig, &render.name, render.spec.clone(), "node")
    }
}

/// Writes an install directory with one file for each group of objects, and loads it.
fn install<'a>(files: impl Iterator<Item = &'a [Object]>) -> Vec<Install> {
    let root = tempfile::tempdir().unwrap();
    let manifests = root.path().join("manifests");
    std::fs::create_dir(&manifests).unwrap();
    let config = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: cluster-config-v1, namespace: kube-system}\n";
    std::fs::write(manifests.join(CLUSTER_CONFIG), config).unwrap();
    for (index, objects) in files.enumerate() {
        let documents: Vec<String> = objects.iter().map(|object| crate::render::emit::manifest(&object.tree)).collect();
        std::fs::write(manifests.join(format!("{index:02}.yaml")), documents.join("---\n")).unwrap();
    }
    let options = crate::input::Options::default();
    crate::input::load(&[root.path().to_owned().into()], options).unwrap().installs
}

/// Explains one missing render, with a search of at most `candidates` candidates.
fn investigate(bundle: &Bundle, operator: &Operator, missing: &str, candidates: u64) -> Incident {
    let request = Request {
        missing: Some(missing),
        operator,
        candidates: std::slice::from_ref(operator),
        options: diff::Options::default(),
        budget: Budget { deadline: Deadline(None), candidates, progress: None },
    };
    explain(bundle, request).incidents.remove(0)
}
