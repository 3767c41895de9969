//! The Machine Config Server adds a few files and a unit to a render before it serves it to a new node. This file takes
//! them off again, so that a served config can be compared with the render.

use super::ignition::{FILES, UNITS};
use super::paths;
use super::tree::JsonTree;

/// The file that tells a new node which OS image to switch to.
pub const PIVOT_IMAGE: &str = "/etc/pivot/image-pullspec";
const ADDED_FILES: [&str; 5] = [
    paths::NODE_ANNOTATIONS,
    PIVOT_IMAGE,
    "/etc/kubernetes/kubeconfig",
    paths::ENCAPSULATED_CONFIG,
    paths::SERVED_CONFIG,
];
const ADDED_UNIT: &str = "mcd-write-pivot-reboot.service";

/// Removes what a server up to 4.4 appends to an Ignition config, and returns whether there was anything to remove.
pub fn remove_additions(config: &mut JsonTree) -> bool {
    let removed_files = remove_trailing_entries(config, FILES, "path", &ADDED_FILES);
    let removed_unit = remove_trailing_entries(config, UNITS, "name", &[ADDED_UNIT]);
    removed_files || removed_unit
}

/// Pops entries off the list at `route` while their `key` is one of `names`, and returns whether it popped any.
///
/// Each name is removed at most once, because a user's own config may write the same path.
fn remove_trailing_entries(config: &mut JsonTree, route: &str, key: &str, names: &[&str]) -> bool {
    let Some(entries) = config.at_mut(route).and_then(JsonTree::items_mut) else { return false };
    let mut remaining_names = names.to_vec();
    while let Some(last) = entries.last() {
        let last_name = last.get(key).text();
        let Some(index) = remaining_names.iter().position(|name| *name == last_name) else { break };
        remaining_names.remove(index);
        entries.pop();
    }
    remaining_names.len() < names.len()
}
