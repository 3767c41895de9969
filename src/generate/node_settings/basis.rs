//! What every kubelet.conf starts from. A dump often lacks the FeatureGate and the Node, but its generated configs show
//! what those said.

use crate::generate::feature_map::FeatureMap;
use crate::generate::interface::Context;
use crate::generate::kubelet::node::{CGROUP_V1_ARGUMENTS, LATENCY_PROFILES, NodeConfig};
use crate::generate::kubelet::{self, KubeletConf, Start};
use crate::generate::made::{self, Obstacle};
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects, Standing};
use crate::model::pool::{BUILT_IN_POOLS, Pool};
use crate::model::release::{Feature, Release};
use crate::model::tls::Tls;
use crate::model::tree::Tree;

pub struct Basis {
    gates: Result<FeatureMap, Obstacle>,
    node: Option<Object>,
    /// The Node before any edit.
    former_node: Option<Object>,
}

impl Basis {
    pub fn of(objects: &[Object], context: &Context<'_>) -> Self {
        let release = context.release();
        let mut gates = FeatureMap::of(objects, release, context.operator.version.as_deref());
        if objects.named(Kind::FeatureGate, "cluster").is_none() || matches!(gates, Err(Obstacle::Lacking(_))) {
            gates = shown_gates(objects, release).map_or(gates, Ok);
        }
        let edit = context.edits.iter().find(|edit| super::NODE.is_about(edit.object()));
        let node = objects.named(Kind::NodeConfig, "cluster").cloned();
        match edit {
            Some(edit) => {
                Self { gates, node, former_node: edit.old().cloned().or_else(|| shown_node(objects, release)) }
            }
            None => Self { gates, node: node.or_else(|| shown_node(objects, release)), former_node: None },
        }
    }

    pub fn node(&self) -> NodeConfig<'_> {
        NodeConfig(self.node.as_ref())
    }

    pub fn former_node(&self) -> Option<NodeConfig<'_>> {
        self.former_node.as_ref().map(|node| NodeConfig(Some(node)))
    }

    pub fn start<'a>(
        &'a self,
        objects: &[Object],
        pool: &'a Pool,
        context: &Context<'_>,
    ) -> Result<Start<'a>, Obstacle> {
        let release = context.release();
        let mut conf = kubelet::conf_in(objects, &template_name(pool), release)?;
        // Unless the profile is edited, the template config has it, with this very build's ciphers.
        if release.has(Feature::TLS_PROFILE_IN_TEMPLATES)
            && context.edits.iter().any(|edit| context.touches(edit, &super::TLS))
        {
            conf.set_tls(&Tls::of_cluster(objects, release));
        }
        let gates = match &self.gates {
            // Beside a template that is not the real one, the real gates would add nothing.
            Err(Obstacle::Lacking(_)) if has_stand_in(objects, pool) => &FeatureMap::default(),
            gates => gates.as_ref().map_err(Clone::clone)?,
        };
        Ok(Start::new(conf, gates, self.node(), pool, context.renderer))
    }
}

pub fn template_name(pool: &Pool) -> String {
    format!("01-{}-kubelet", made::template_role(pool.name()))
}

pub fn has_stand_in(objects: &[Object], pool: &Pool) -> bool {
    objects.named(Kind::MachineConfig, &template_name(pool)).is_some_and(|config| config.standing == Standing::StandIn)
}

fn shown_conf(objects: &[Object], pool: &str, release: Release) -> Option<KubeletConf> {
    let names = [kubelet::feature_config_name(pool), kubelet::node_config_name(pool)];
    names.iter().find_map(|name| kubelet::conf_in(objects, name, release).ok())
}

fn shown_gates(objects: &[Object], release: Release) -> Option<FeatureMap> {
    let conf = BUILT_IN_POOLS.into_iter().find_map(|pool| shown_conf(objects, pool, release))?;
    let gates = conf.at("featureGates").entries().iter().map(|(name, state)| (name.to_string(), state.is_true()));
    Some(FeatureMap { gates: gates.collect(), ..FeatureMap::default() })
}

fn shown_node(objects: &[Object], release: Release) -> Option<Object> {
    let name = kubelet::node_config_name("worker");
    let (config, conf) = (objects.named(Kind::MachineConfig, &name)?, kubelet::conf_in(objects, &name, release).ok()?);
    let mut spec = Tree::empty_map();
    // The default profile leaves no trace, since the template has its value.
    let frequency = conf.at("nodeStatusUpdateFrequency").text();
    if let Some((profile, _)) = LATENCY_PROFILES.iter().skip(1).find(|(_, own)| *own == frequency) {
        spec.set("workerLatencyProfile", *profile);
    }
    if let Some(first) = config.spec().get("kernelArguments").strings().next() {
        spec.set("cgroupMode", if CGROUP_V1_ARGUMENTS.contains(&first) { "v1" } else { "v2" });
    }
    Some(Object::made(Kind::NodeConfig, "cluster", spec, &config.file))
}
