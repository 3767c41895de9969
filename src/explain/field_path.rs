//! Defines [`InputFieldPath`], with which fields of an input are read, set and compared.

use std::fmt;

use crate::model::tree::JsonTree;
use crate::model::words::distinct;

/// The key of a TLS profile, which is compared as one value because its type and its body make sense only together.
pub const TLS_PROFILE: &str = "tlsSecurityProfile";

/// The keys that lead to a field of an object. It is not a dotted string, because a key such as `memory.available`
/// holds a dot itself. The default is the path of the whole object.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct InputFieldPath(Vec<String>);

impl From<&str> for InputFieldPath {
    fn from(dotted: &str) -> Self {
        Self(dotted.split('.').map(str::to_owned).collect())
    }
}

impl fmt::Display for InputFieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join("."))
    }
}

/// Whether a value is null or empty. `false` and `0` count as set.
pub fn is_unset(tree: &JsonTree) -> bool {
    tree.is_zero() && tree.as_bool().is_none() && tree.as_int().is_none()
}

impl InputFieldPath {
    pub fn child(&self, key: &str) -> Self {
        self.join(&Self(vec![key.to_owned()]))
    }

    pub fn join(&self, rest: &Self) -> Self {
        Self([&self.0[..], &rest.0].concat())
    }

    /// Returns the last key, or the empty string for the path of the whole object.
    pub fn last(&self) -> &str {
        self.0.last().map_or("", String::as_str)
    }

    /// Returns the paths of the maps that enclose the field, the nearest first.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> {
        (1..self.0.len()).rev().map(|length| Self(self.0[..length].to_vec()))
    }

    /// Returns the rest of the path, if it begins with `dotted`.
    pub fn below(&self, dotted: &str) -> Option<Self> {
        self.0.strip_prefix(&Self::from(dotted).0[..]).map(|rest| Self(rest.to_vec()))
    }

    /// Whether the path is `dotted`, or leads below it.
    pub fn is_within(&self, dotted: &str) -> bool {
        self.below(dotted).is_some()
    }

    /// Whether the two paths are equal, or one leads below the other.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(own, theirs)| own == theirs)
    }

    pub fn get<'a>(&self, tree: &'a JsonTree) -> &'a JsonTree {
        self.0.iter().fold(tree, |tree, key| tree.get(key))
    }

    /// Sets the field. A null value removes it, together with the maps that this leaves empty, because a template tells
    /// an empty object from an absent one.
    pub fn set(&self, tree: &mut JsonTree, value: &JsonTree) {
        fn set(keys: &[String], tree: &mut JsonTree, value: &JsonTree) {
            let Some((key, rest)) = keys.split_first() else {
                *tree = value.clone();
                return;
            };
            let mut child = tree.get(key).clone();
            set(rest, &mut child, value);
            if value.is_null() && is_unset(&child) {
                tree.remove(key);
            } else {
                tree.set(key, child);
            }
        }
        set(&self.0, tree, value);
    }

    /// Returns the paths at or below this one at which two trees differ. A list counts as one value.
    pub fn differences(&self, left_tree: &JsonTree, right_tree: &JsonTree) -> Vec<Self> {
        let left = self.get(left_tree);
        let right = self.get(right_tree);
        let are_both_unset = is_unset(left) && is_unset(right);
        if left == right || are_both_unset {
            return Vec::new();
        }
        let has_fields = left.is_map() || right.is_map();
        if !has_fields || self.last() == TLS_PROFILE {
            return vec![self.clone()];
        }
        let keys = distinct(left.entries().iter().chain(right.entries()).map(|(key, _)| key));
        keys.into_iter().flat_map(|key| self.child(key).differences(left_tree, right_tree)).collect()
    }

    /// Returns the paths at or below this one at which `tree` has a value.
    pub fn leaves(&self, tree: &JsonTree) -> Vec<Self> {
        self.differences(tree, &JsonTree::default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::tree;

    #[test]
    fn setting_each_difference_makes_two_trees_equal() {
        let mut own = tree("{a: {b: {c: 1}}, d: {x.y: 1, same: [1]}, empty: ''}");
        let theirs = tree("{d: {x.y: 0, same: [1]}, e: {f: false}}");
        let paths = InputFieldPath::default().differences(&own, &theirs);
        assert_eq!(paths.iter().map(InputFieldPath::last).collect::<Vec<_>>(), ["c", "x.y", "f"]);
        for path in &paths {
            path.set(&mut own, path.get(&theirs));
        }
        own.remove("empty");
        assert_eq!(own, theirs);
    }
}
