//! These rules judge the inputs of the Node Tuning Operator: PerformanceProfiles and Tuneds.

mod install;
mod profiles;
mod tuneds;
mod webhook;

use std::collections::HashSet;

use crate::check::context::RuleContext;
use crate::check::finding::FindingList;
use crate::generate::tuning::conditions::TuningView;
use crate::model::gates::FeatureGates;
use crate::model::kind::ObjectKind;
use crate::model::object::KubeObject;
use crate::render::renderer::Renderer;

pub fn check(context: &RuleContext<'_>, findings: &mut FindingList) {
    if !context.objects.iter().any(|object| matches!(object.kind, ObjectKind::PerformanceProfile | ObjectKind::Tuned)) {
        return;
    }
    let objects = resulting_objects(context);
    let release = context.release();
    let gates = FeatureGates::new(&objects, release, context.operator.version());
    let view =
        TuningView { objects: &objects, pools: &context.pools, gates: &gates, release, renderer: Renderer::Cluster };
    profiles::check(context, view, findings);
    webhook::check(context, view, findings);
    tuneds::check(context, view, findings);
    install::check(context, view, findings);
}

/// Returns the manifests, and those of the cluster's objects that no manifest replaces.
fn resulting_objects(context: &RuleContext<'_>) -> Vec<KubeObject> {
    let mut seen = HashSet::new();
    let mut objects = Vec::new();
    for object in context.objects.iter().chain(&context.cluster) {
        let is_first = seen.insert(object.identity());
        if is_first {
            objects.push(object.clone());
        }
    }
    objects
}

/// Whether the context has all the objects that `object` will meet. Loose manifests may be for different clusters.
fn has_whole_cluster(context: &RuleContext<'_>, object: &KubeObject) -> bool {
    let is_in_install = context.install().is_some() && context.is_at_install(object);
    is_in_install || !context.cluster.is_empty()
}
