//! Configs that take the place of the operator's `00-` and `01-`, where neither those nor the templates are at hand.

use crate::generate::kubelet::KubeletConf;
use crate::generate::made::{self, Made};
use crate::generate::runtime::STORAGE_CONF;
use crate::model::kind::Kind;
use crate::model::names::{OPERATORS_POOLS, ROLE_LABEL};
use crate::model::object::{Object, Objects, Standing};
use crate::model::paths;
use crate::model::release::{Feature, Release};
use crate::model::tree::Tree;

/// Just enough for the generators to start from. The one setting is one that a KubeletConfig may lift on one side only.
const KUBELET_CONF: &str =
    r#"{"kind": "KubeletConfiguration", "apiVersion": "kubelet.config.k8s.io/v1beta1", "protectKernelDefaults": true}"#;
const STORAGE: &str = "[storage]\ndriver = \"overlay\"\n";

/// A dump that lacks a starting file gets none, since what the cluster generates from the real one is then unknown.
pub fn configs(objects: &[Object], release: Release, is_dump: bool) -> Vec<Object> {
    let mut configs = Vec::new();
    // As the generators write it, so that what they change is all that differs.
    let conf = KubeletConf::parse(KUBELET_CONF, release).ok().and_then(|conf| conf.text().ok()).unwrap_or_default();
    for role in OPERATORS_POOLS {
        if objects.named(Kind::MachineConfig, &format!("00-{role}")).is_some() {
            continue;
        }
        if is_dump || !release.has(Feature::NODE_GENERATORS) {
            configs.push(Made::new(format!("00-{role}"), role, [], release));
        } else {
            configs.push(Made::new(format!("00-{role}"), role, [made::file(STORAGE_CONF, STORAGE)], release));
            configs.push(Made::new(
                format!("01-{role}-kubelet"),
                role,
                [made::file(paths::KUBELET_CONF, &conf)],
                release,
            ));
        }
    }
    let object = |made: Made| {
        let mut config = Object::made(Kind::MachineConfig, &made.name, made.spec, "(templates)");
        config.tree.set_at("metadata.labels", Tree::map([(ROLE_LABEL, made.role.into())]));
        Object { standing: Standing::StandIn, ..config }
    };
    configs.into_iter().filter(|made| objects.named(Kind::MachineConfig, &made.name).is_none()).map(object).collect()
}
