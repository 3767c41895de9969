//! The way to a field of an input. A key may hold dots, as `memory.available` does, so a route is no dotted string.

use std::fmt;

use crate::model::tree::JsonTree;
use crate::model::words::distinct;

/// Its type and its body make sense only together.
pub const TLS_PROFILE: &str = "tlsSecurityProfile";

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Route(Vec<String>);

impl From<&str> for Route {
    fn from(dotted: &str) -> Self {
        Self(dotted.split('.').map(str::to_owned).collect())
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join("."))
    }
}

/// Whether an input says nothing by this value. `false` and `0` say something.
pub fn is_unset(tree: &JsonTree) -> bool {
    tree.is_zero() && tree.as_bool().is_none() && tree.as_int().is_none()
}

impl Route {
    pub fn child(&self, key: &str) -> Self {
        self.join(&Self(vec![key.to_owned()]))
    }

    pub fn join(&self, rest: &Self) -> Self {
        Self([&self.0[..], &rest.0].concat())
    }

    pub fn last(&self) -> &str {
        self.0.last().map_or("", String::as_str)
    }

    /// The nearest first.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> {
        (1..self.0.len()).rev().map(|length| Self(self.0[..length].to_vec()))
    }

    /// The rest of the route, if it begins with `dotted`.
    pub fn below(&self, dotted: &str) -> Option<Self> {
        self.0.strip_prefix(&Self::from(dotted).0[..]).map(|rest| Self(rest.to_vec()))
    }

    pub fn is_within(&self, dotted: &str) -> bool {
        self.below(dotted).is_some()
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(own, theirs)| own == theirs)
    }

    pub fn get<'a>(&self, tree: &'a JsonTree) -> &'a JsonTree {
        self.0.iter().fold(tree, |tree, key| tree.get(key))
    }

    /// Null takes the field out, with the maps that this leaves empty: to a template an empty object is not none.
    pub fn set(&self, tree: &mut JsonTree, value: &JsonTree) {
        fn set(keys: &[String], tree: &mut JsonTree, value: &JsonTree) {
            let Some((key, rest)) = keys.split_first() else { return *tree = value.clone() };
            let mut child = tree.get(key).clone();
            set(rest, &mut child, value);
            if value.is_null() && is_unset(&child) { drop(tree.remove(key)) } else { tree.set(key, child) }
        }
        set(&self.0, tree, value);
    }

    /// The routes at or below this one at which two trees say different things. A list counts as one value.
    pub fn differences(&self, a: &JsonTree, b: &JsonTree) -> Vec<Self> {
        let (own, theirs) = (self.get(a), self.get(b));
        if own == theirs || is_unset(own) && is_unset(theirs) {
            return Vec::new();
        }
        if !own.is_map() && !theirs.is_map() || self.last() == TLS_PROFILE {
            return vec![self.clone()];
        }
        let keys = distinct(own.entries().iter().chain(theirs.entries()).map(|(key, _)| key));
        keys.into_iter().flat_map(|key| self.child(key).differences(a, b)).collect()
    }

    /// The routes at or below this one at which `tree` has a value.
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
        let routes = Route::default().differences(&own, &theirs);
        assert_eq!(routes.iter().map(Route::last).collect::<Vec<_>>(), ["c", "x.y", "f"]);
        routes.iter().for_each(|route| route.set(&mut own, route.get(&theirs)));
        own.remove("empty");
        assert_eq!(own, theirs);
    }
}
