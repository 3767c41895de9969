//! Configs that take the place of the operator's `00-` and `01-`, where neither those nor the templates are at hand.

use crate::generate::config::{self, GeneratedConfig};
use crate::generate::kubelet::KubeletConf;
use crate::generate::runtime::STORAGE_CONF;
use crate::model::kind::ObjectKind;
use crate::model::names::{ROLE_LABEL, TEMPLATED_POOLS};
use crate::model::object::{KubeObject, ObjectLookup, ObjectSource};
use crate::model::paths;
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::JsonTree;

/// Just enough for the generators to start from. The one setting is one that a KubeletConfig may lift on one side only.
const KUBELET_CONF: &str =
    r#"{"kind": "KubeletConfiguration", "apiVersion": "kubelet.config.k8s.io/v1beta1", "protectKernelDefaults": true}"#;
const STORAGE: &str = "[storage]\ndriver = \"overlay\"\n";

/// A dump that lacks a starting file gets none, since what the cluster generates from the real one is then unknown.
pub fn configs(objects: &[KubeObject], release: Release, is_dump: bool) -> Vec<KubeObject> {
    let mut configs = Vec::new();
    // As the generators write it, so that what they change is all that differs.
    let conf = KubeletConf::parse(KUBELET_CONF, release).ok().and_then(|conf| conf.text().ok()).unwrap_or_default();
    for role in TEMPLATED_POOLS {
        if objects.find_named(ObjectKind::MachineConfig, &format!("00-{role}")).is_some() {
            continue;
        }
        if is_dump || !release.has(ReleaseFeature::NODE_GENERATORS) {
            configs.push(GeneratedConfig::new(format!("00-{role}"), role, [], release));
        } else {
            configs.push(GeneratedConfig::new(
                format!("00-{role}"),
                role,
                [config::file(STORAGE_CONF, STORAGE)],
                release,
            ));
            configs.push(GeneratedConfig::new(
                format!("01-{role}-kubelet"),
                role,
                [config::file(paths::KUBELET_CONF, &conf)],
                release,
            ));
        }
    }
    let object = |made: GeneratedConfig| {
        let mut config = KubeObject::synthesize(ObjectKind::MachineConfig, &made.name, made.spec, "(templates)");
        config.tree.set_at("metadata.labels", JsonTree::map([(ROLE_LABEL, made.role.into())]));
        KubeObject { source: ObjectSource::StandIn, ..config }
    };
    configs
        .into_iter()
        .filter(|made| objects.find_named(ObjectKind::MachineConfig, &made.name).is_none())
        .map(object)
        .collect()
}
