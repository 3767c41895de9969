//! The ConfigMaps in which ZTP and HyperShift keep manifests.

use super::Contents;
use crate::content::yaml;
use crate::input::problem::Problem;
use crate::model::object::{Object, Wrapper};

pub fn open(config_map: &Object) -> Option<Contents> {
    let mut contents = None;
    for (key, value) in config_map.tree.get("data").entries() {
        if !holds_manifest(key, value.text()) {
            continue;
        }
        let contents: &mut Contents = contents.get_or_insert_default();
        let wrapper = if &**key == "config" { Wrapper::HyperShift } else { Wrapper::Ztp };
        // A block of text begins on the line after its key.
        match yaml::parse_from_line(value.text(), value.line as usize + 1) {
            Ok(trees) => contents.objects.extend(trees.into_iter().map(|tree| (tree, Some(wrapper)))),
            Err(error) => contents.problems.push(Problem::of_syntax(&config_map.file, &error)),
        }
    }
    contents
}

fn holds_manifest(key: &str, text: &str) -> bool {
    let names_our_group = [
        "machineconfiguration.openshift.io/v",
        "operator.openshift.io/v1alpha1",
        "config.openshift.io/v",
        "performance.openshift.io/v",
    ];
    let has_our_object = names_our_group.iter().any(|group| text.contains(group));
    let is_script = text.starts_with("#!") || key.ends_with(".sh");
    text.contains("apiVersion")
        && text.contains("kind")
        && !is_script
        && (has_our_object || key == "config" && text.contains("openshift.io/v"))
}
