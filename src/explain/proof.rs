//! Finding a copy of the lost render among the inputs.

use super::missing::Missing;
use crate::input::bundle::Bundle;
use crate::model::object::{Object, Standing};
use crate::model::release::Release;
use crate::model::tree::Tree;
use crate::render::identify::{Naming, Verdict, identify};

/// A spec that hashes to the missing name.
#[derive(Clone, Debug)]
pub struct Proof {
    pub spec: Tree,
    /// A release that gives it that name.
    pub release: Release,
    pub how: How,
}

#[derive(Clone, Debug)]
pub enum How {
    Found(Object),
    Rebuilt { from: String, edits: Vec<String> },
}

impl Proof {
    pub fn copy(&self) -> Option<&Object> {
        if let How::Found(copy) = &self.how { Some(copy) } else { None }
    }
}

/// A copy counts by its hash and not by its name. Gives also why each copy that bears the name was passed over.
pub fn find(bundle: &Bundle, missing: &Missing, naming: Naming) -> (Option<Proof>, Vec<String>) {
    let mut rejected = Vec::new();
    let mut candidates: Vec<&Object> = bundle
        .configs()
        .filter(|config| {
            config.name() == missing.name
                || config.standing != Standing::Stored && !config.spec().get("osImageURL").is_zero()
        })
        .collect();
    candidates.sort_by_key(|config| config.name() != missing.name);
    for config in candidates {
        let identity = identify(config, missing.hash(), naming);
        match identity.verdict {
            Verdict::Verified(_) => {
                return (
                    Some(Proof { spec: identity.spec, release: identity.release, how: How::Found(config.clone()) }),
                    Vec::new(),
                );
            }
            _ if config.name() != missing.name => {
                let is_twin = config.render_name().is_some_and(|name| name.pool == missing.pool)
                    && config.standing == Standing::HostCopy;
                rejected.extend(
                    is_twin
                        .then(|| format!("{} holds {}, which is not the missing render", config.file, config.name())),
                );
            }
            Verdict::Unverifiable(excuse) => {
                rejected.push(format!("{} bears the name but proves nothing: {excuse}", config.file))
            }
            Verdict::Mismatch => {
                rejected.push(format!("{} bears the name but does not hash to it, so it proves nothing", config.file))
            }
        }
    }
    (None, rejected)
}
