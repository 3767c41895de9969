//! This file gathers what every kubelet.conf starts from: the feature gates and the Node config.
//!
//! A dump often lacks the FeatureGate and the Node. Their values are then inferred from its generated configs.

use crate::generate::config::{self, GenerateError};
use crate::generate::interface::GeneratorContext;
use crate::generate::kubelet::node::{CGROUP_V1_ARGUMENTS, LATENCY_PROFILES, NodeConfig};
use crate::generate::kubelet::{self, KubeletConf, KubeletConfigGenerator};
use crate::model::caveat::SimulationObstacle;
use crate::model::gates::{FeatureGateProblem, FeatureGates};
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup, ObjectSource};
use crate::model::pool::{BUILT_IN_POOLS, Pool};
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tls::TlsSettings;
use crate::model::tree::JsonTree;
use crate::model::words::truncate_with_ellipsis;
use crate::render::refusal::{FieldFault, RefusalKind};

/// The cluster-wide inputs of every pool's kubelet.conf.
pub struct KubeletBaseInputs {
    gates: Result<FeatureGates, GenerateError>,
    node: Option<KubeObject>,
    /// The Node before it was edited. This is `None` if it was not edited, or if its old values are unknown.
    former_node: Option<KubeObject>,
}

impl KubeletBaseInputs {
    pub fn new(objects: &[KubeObject], context: &GeneratorContext<'_>) -> Self {
        let release = context.release();
        let gates = known_gates(objects, context);
        let edit = context.edits.iter().find(|edit| super::NODE.is_about(edit.object()));
        let node = objects.find_named(ObjectKind::NodeConfig, "cluster").cloned();
        match edit {
            Some(edit) => Self {
                gates,
                node,
                former_node: edit.old_object().cloned().or_else(|| infer_node_config(objects, release)),
            },
            None => Self { gates, node: node.or_else(|| infer_node_config(objects, release)), former_node: None },
        }
    }

    pub fn node(&self) -> NodeConfig<'_> {
        NodeConfig(self.node.as_ref())
    }

    pub fn former_node(&self) -> Option<NodeConfig<'_>> {
        self.former_node.as_ref().map(|node| NodeConfig(Some(node)))
    }

    /// Returns the generator of the kubelet configs of `pool`, which starts from the kubelet.conf in its stock config.
    pub fn generator_for_pool<'a>(
        &'a self,
        objects: &[KubeObject],
        pool: &'a Pool,
        context: &GeneratorContext<'_>,
    ) -> Result<KubeletConfigGenerator<'a>, GenerateError> {
        let release = context.release();
        let mut conf = kubelet::read_conf_from_config(objects, &stock_config_name(pool), release)?;
        // Unless the TLS profile is edited, the stock config has it already, with the ciphers of this very build.
        if release.has(ReleaseFeature::TLS_PROFILE_IN_TEMPLATES)
            && context.edits.iter().any(|edit| context.touches(edit, &super::TLS))
        {
            conf.set_tls(&TlsSettings::from_api_server(objects, release));
        }
        let gates = match &self.gates {
            // With a stand-in for the stock config the result is inexact anyway, so unknown gates do no harm.
            Err(GenerateError::NotSimulated(_)) if has_stand_in(objects, pool) => &FeatureGates::none(release),
            gates => gates.as_ref().map_err(Clone::clone)?,
        };
        Ok(KubeletConfigGenerator::new(conf, gates, self.node(), pool, context.renderer))
    }
}

/// Returns the name of the stock config that holds the kubelet.conf of `pool`.
pub fn stock_config_name(pool: &Pool) -> String {
    format!("01-{}-kubelet", config::template_role(pool.name()))
}

/// Whether the pool's stock kubelet config is a placeholder that mclens made up.
pub fn has_stand_in(objects: &[KubeObject], pool: &Pool) -> bool {
    objects
        .find_named(ObjectKind::MachineConfig, &stock_config_name(pool))
        .is_some_and(|config| config.source == ObjectSource::StandIn)
}

/// Returns the kubelet.conf in the pool's `98-` config, or else in its `97-` config.
fn generated_conf(objects: &[KubeObject], pool: &str, release: Release) -> Option<KubeletConf> {
    let names = [kubelet::feature_config_name(pool), kubelet::node_config_name(pool)];
    names.iter().find_map(|name| kubelet::read_conf_from_config(objects, name, release).ok())
}

/// Returns the operator's list of gates: from the FeatureGate, or else as the generated configs show it.
fn known_gates(objects: &[KubeObject], context: &GeneratorContext<'_>) -> Result<FeatureGates, GenerateError> {
    let release = context.release();
    let gates = context.gates(objects);
    let object = objects.find_named(ObjectKind::FeatureGate, "cluster");
    let refuse = |object: &KubeObject, field: &str, rule: String| {
        FieldFault::new(RefusalKind::FeatureGate, field, object.tree.line_at(field), rule).in_object(object).into()
    };
    match (gates.problem(), object) {
        (None, None) => Ok(infer_gates(objects, release).unwrap_or(gates)),
        (None, Some(_)) => Ok(gates),
        (Some(FeatureGateProblem::NoEntryForVersion(version)), Some(object)) => {
            Err(refuse(object, "status.featureGates", format!("has no entry for version {version}")))
        }
        (Some(FeatureGateProblem::UnknownFeatureSet(name)), Some(object)) => {
            let rule = format!("{:?} is no feature set of release {release}", truncate_with_ellipsis(name, 40));
            Err(refuse(object, "spec.featureSet", rule))
        }
        (Some(FeatureGateProblem::OtherReleases(versions)), _) => {
            Err(GenerateError::NotSimulated(SimulationObstacle::FeatureGateOfOtherVersions(versions.clone())))
        }
        (Some(_), _) => {
            infer_gates(objects, release).ok_or(GenerateError::NotSimulated(SimulationObstacle::NoFeatureGateStatus))
        }
    }
}

/// Infers the feature gates from a generated kubelet.conf.
fn infer_gates(objects: &[KubeObject], release: Release) -> Option<FeatureGates> {
    let conf = BUILT_IN_POOLS.into_iter().find_map(|pool| generated_conf(objects, pool, release))?;
    Some(FeatureGates::from_kubelet_conf(conf.at("featureGates"), release))
}

/// Infers the Node config from the workers' `97-` config.
fn infer_node_config(objects: &[KubeObject], release: Release) -> Option<KubeObject> {
    let name = kubelet::node_config_name("worker");
    let config = objects.find_named(ObjectKind::MachineConfig, &name)?;
    let conf = kubelet::read_conf_from_config(objects, &name, release).ok()?;
    let mut spec = JsonTree::empty_map();
    // The default profile leaves no trace, since the template has its value.
    let frequency = conf.at("nodeStatusUpdateFrequency").text();
    if let Some((profile, _)) =
        LATENCY_PROFILES.iter().skip(1).find(|(_, profile_frequency)| *profile_frequency == frequency)
    {
        spec.set("workerLatencyProfile", *profile);
    }
    if let Some(first) = config.spec().get("kernelArguments").strings().next() {
        spec.set("cgroupMode", if CGROUP_V1_ARGUMENTS.contains(&first) { "v1" } else { "v2" });
    }
    Some(KubeObject::synthesize(ObjectKind::NodeConfig, "cluster", spec, &config.file))
}
