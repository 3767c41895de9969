//! This file finds the spec version in an Ignition config that has not been decoded yet.

use crate::model::tree::JsonTree;

/// Returns the value of `ignition.version`, whatever the case of those keys.
pub fn version_tree(raw: &JsonTree) -> Option<&JsonTree> {
    find_ignoring_case(find_ignoring_case(raw, "ignition")?, "version")
}

/// Returns the value of the last key that is `name` in any case, since in Go's decoding the last one wins.
fn find_ignoring_case<'a>(map: &'a JsonTree, name: &str) -> Option<&'a JsonTree> {
    let (_, value) = map.entries().iter().rfind(|(key, _)| key.eq_ignore_ascii_case(name))?;
    Some(value)
}
