//! This module holds the two steps that only an upgrade has. The other generators run between them, and write every
//! config of theirs again if their context names the cluster that it was `upgraded_from`.
//!
//! `inputs` runs first, and changes the objects that the new release brings or migrates. `leftovers` runs last, and
//! decides what becomes of each generated config that no generator has written again.

pub mod inputs;
pub mod leftovers;

use super::interface::OperatorBuild;
use crate::model::object::KubeObject;

/// The cluster as it was before its upgrade.
#[derive(Clone, Copy)]
pub struct FormerCluster<'a> {
    pub operator: &'a OperatorBuild,
    pub objects: &'a [KubeObject],
}

/// Returns what stands for the image with this tag, where the new release's own is not known. It differs from the old
/// release's image, as the real one would.
pub fn placeholder_image(tag: &str) -> String {
    format!("new-release.invalid/{tag}")
}
