//! What the Machine Config Server adds to a render before it serves it.

use super::ignition::{FILES, UNITS};
use super::paths;
use super::tree::Tree;

pub const PIVOT_IMAGE: &str = "/etc/pivot/image-pullspec";
const ADDED_FILES: [&str; 5] = [
    paths::NODE_ANNOTATIONS,
    PIVOT_IMAGE,
    "/etc/kubernetes/kubeconfig",
    paths::ENCAPSULATED_CONFIG,
    paths::SERVED_CONFIG,
];
const ADDED_UNIT: &str = "mcd-write-pivot-reboot.service";

/// Takes the additions of a server up to 4.4 off the ends of the lists; false if there were none.
pub fn remove_additions(config: &mut Tree) -> bool {
    let mut remove = |list: &str, key: &str, names: &[&str]| {
        let mut names = names.to_vec();
        let count = names.len();
        if let Some(entries) = config.at_mut(list).and_then(Tree::items_mut) {
            // Each at most once: a user's own config may write the same path.
            while let Some(index) =
                entries.last().and_then(|last| names.iter().position(|name| last.get(key).text() == *name))
            {
                names.remove(index);
                entries.pop();
            }
        }
        names.len() < count
    };
    remove(FILES, "path", &ADDED_FILES) | remove(UNITS, "name", &[ADDED_UNIT])
}
