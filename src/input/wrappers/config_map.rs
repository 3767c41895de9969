//! Opens the ConfigMaps in which zero-touch provisioning (ZTP) and HyperShift keep manifests.

use super::WrapperContents;
use crate::content::yaml;
use crate::input::problem::InputProblem;
use crate::model::object::{KubeObject, ObjectWrapper};

/// Returns the manifests in the ConfigMap's data, or `None` if it holds none. HyperShift uses the key `config`.
pub fn open(config_map: &KubeObject) -> Option<WrapperContents> {
    let mut contents = None;
    for (key, value) in config_map.tree.get("data").entries() {
        if !holds_manifest(key, value.text()) {
            continue;
        }
        let contents: &mut WrapperContents = contents.get_or_insert_default();
        let wrapper = if &**key == "config" { ObjectWrapper::HyperShift } else { ObjectWrapper::Ztp };
        // A block of text begins on the line after its key.
        match yaml::parse_from_line(value.text(), value.line as usize + 1) {
            Ok(trees) => contents.objects.extend(trees.into_iter().map(|tree| (tree, Some(wrapper)))),
            Err(error) => contents.problems.push(InputProblem::from_syntax_error(&config_map.file, &error)),
        }
    }
    contents
}

fn holds_manifest(key: &str, text: &str) -> bool {
    const RELEVANT_API_VERSIONS: [&str; 4] = [
        "machineconfiguration.openshift.io/v",
        "operator.openshift.io/v1alpha1",
        "config.openshift.io/v",
        "performance.openshift.io/v",
    ];
    let is_script = text.starts_with("#!") || key.ends_with(".sh");
    if is_script || !text.contains("apiVersion") || !text.contains("kind") {
        return false;
    }
    let is_hypershift_config = key == "config" && text.contains("openshift.io/v");
    is_hypershift_config || RELEVANT_API_VERSIONS.iter().any(|api_version| text.contains(api_version))
}
