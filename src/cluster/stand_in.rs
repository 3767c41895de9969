//! This file makes small configs that take the place of the operator's `00-` and `01-` configs, where neither those nor
//! the templates are at hand.

use crate::generate::config::{self, GeneratedConfig};
use crate::generate::kubelet::KubeletConf;
use crate::generate::runtime::STORAGE_CONF;
use crate::model::kind::ObjectKind;
use crate::model::names::{ROLE_LABEL, TEMPLATED_POOLS};
use crate::model::object::{KubeObject, ObjectLookup, ObjectSource};
use crate::model::paths;
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::JsonTree;

/// This kubelet.conf is just enough for the generators to start from. It has `protectKernelDefaults` because a
/// KubeletConfig may turn that off in only one of an install's two renders.
const KUBELET_CONF_TEXT: &str =
    r#"{"kind": "KubeletConfiguration", "apiVersion": "kubelet.config.k8s.io/v1beta1", "protectKernelDefaults": true}"#;
const STORAGE_CONF_TEXT: &str = "[storage]\ndriver = \"overlay\"\n";

/// Returns the stand-ins that `objects` need. Those for a dump hold no files, since what the cluster generates from the
/// real files is unknown.
pub fn make_stand_in_configs(objects: &[KubeObject], release: Release, is_dump: bool) -> Vec<KubeObject> {
    let mut configs = Vec::new();
    // The text is formatted as the generators write it, so that only their changes show in a diff.
    let conf =
        KubeletConf::parse(KUBELET_CONF_TEXT, release).ok().and_then(|conf| conf.text().ok()).unwrap_or_default();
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
                [config::file_entry(STORAGE_CONF, STORAGE_CONF_TEXT)],
                release,
            ));
            configs.push(GeneratedConfig::new(
                format!("01-{role}-kubelet"),
                role,
                [config::file_entry(paths::KUBELET_CONF, &conf)],
                release,
            ));
        }
    }
    configs
        .into_iter()
        .filter(|generated| objects.find_named(ObjectKind::MachineConfig, &generated.name).is_none())
        .map(to_stand_in_object)
        .collect()
}

fn to_stand_in_object(generated: GeneratedConfig) -> KubeObject {
    let mut config = KubeObject::synthesize(ObjectKind::MachineConfig, &generated.name, generated.spec, "(templates)");
    config.tree.set_at("metadata.labels", JsonTree::map([(ROLE_LABEL, generated.role.into())]));
    KubeObject { source: ObjectSource::StandIn, ..config }
}
