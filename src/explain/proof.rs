//! Looks among the inputs for a copy of the missing render.

use super::missing::Missing;
use crate::input::bundle::Bundle;
use crate::model::object::{Object, Standing};
use crate::model::release::Release;
use crate::model::tree::Tree;
use crate::render::identify::{Naming, Verdict, identify};

/// The contents of the missing render, proven by the fact that they hash to its name.
#[derive(Clone, Debug)]
pub struct Proof {
    pub spec: Tree,
    /// A release whose way of hashing gives the spec that name.
    pub release: Release,
    pub how: How,
}

/// Where the contents of the missing render came from.
#[derive(Clone, Debug)]
pub enum How {
    /// This object among the inputs is a copy of it.
    Found(Object),
    /// The search made it by applying `edits` to the render named `from`.
    Rebuilt { from: String, edits: Vec<String> },
}

impl Proof {
    /// Returns the copy among the inputs, unless the render was rebuilt.
    pub fn copy(&self) -> Option<&Object> {
        if let How::Found(copy) = &self.how { Some(copy) } else { None }
    }
}

/// Whether a config is worth hashing: it bears the missing name, or looks like a render from outside the cluster.
fn may_be_copy(config: &Object, missing: &Missing) -> bool {
    let is_unstored_render = config.standing != Standing::Stored && !config.spec().get("osImageURL").is_zero();
    config.name() == missing.name || is_unstored_render
}

/// Looks for a config that hashes to the missing name, whatever it is called. If there is none, the second result says
/// why each likely copy was rejected.
pub fn find(bundle: &Bundle, missing: &Missing, naming: Naming) -> (Option<Proof>, Vec<String>) {
    let mut rejected = Vec::new();
    let mut candidates: Vec<&Object> = bundle.configs().filter(|config| may_be_copy(config, missing)).collect();
    candidates.sort_by_key(|config| config.name() != missing.name);
    for config in candidates {
        let identity = identify(config, missing.hash(), naming);
        match identity.verdict {
            Verdict::Verified(_) => {
                let proof = Proof { spec: identity.spec, release: identity.release, how: How::Found(config.clone()) };
                return (Some(proof), Vec::new());
            }
            _ if config.name() != missing.name => {
                let is_of_same_pool = config.render_name().is_some_and(|name| name.pool == missing.pool);
                if is_of_same_pool && config.standing == Standing::HostCopy {
                    rejected.push(format!("{} holds {}, which is not the missing render", config.file, config.name()));
                }
            }
            Verdict::Unverifiable(reason) => {
                rejected.push(format!("{} bears the name but proves nothing: {reason}", config.file))
            }
            Verdict::Mismatch => {
                rejected.push(format!("{} bears the name but does not hash to it, so it proves nothing", config.file))
            }
        }
    }
    (None, rejected)
}
