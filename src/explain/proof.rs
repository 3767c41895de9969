//! Finding a copy of the lost render among the inputs.

use super::missing::Missing;
use crate::input::bundle::InputBundle;
use crate::model::object::{KubeObject, ObjectSource};
use crate::model::release::Release;
use crate::model::tree::JsonTree;
use crate::render::identify::{NameVerdict, NamingRelease, check_render_name};

/// A spec that hashes to the missing name.
#[derive(Clone, Debug)]
pub struct Proof {
    pub spec: JsonTree,
    /// A release that gives it that name.
    pub release: Release,
    pub how: How,
}

#[derive(Clone, Debug)]
pub enum How {
    Found(KubeObject),
    Rebuilt { from: String, edits: Vec<String> },
}

impl Proof {
    pub fn copy(&self) -> Option<&KubeObject> {
        if let How::Found(copy) = &self.how { Some(copy) } else { None }
    }
}

/// A copy counts by its hash and not by its name. Gives also why each copy that bears the name was passed over.
pub fn find(bundle: &InputBundle, missing: &Missing, naming: NamingRelease) -> (Option<Proof>, Vec<String>) {
    let mut rejected = Vec::new();
    let mut candidates: Vec<&KubeObject> = bundle
        .configs()
        .filter(|config| {
            config.name() == missing.name
                || config.source != ObjectSource::ClusterDump && !config.spec().get("osImageURL").is_zero()
        })
        .collect();
    candidates.sort_by_key(|config| config.name() != missing.name);
    for config in candidates {
        let identity = check_render_name(config, missing.hash(), naming);
        match identity.verdict {
            NameVerdict::Verified(_) => {
                return (
                    Some(Proof { spec: identity.spec, release: identity.release, how: How::Found(config.clone()) }),
                    Vec::new(),
                );
            }
            _ if config.name() != missing.name => {
                let is_twin = config.render_name().is_some_and(|name| name.pool == missing.pool)
                    && config.source == ObjectSource::HostCopy;
                rejected.extend(
                    is_twin
                        .then(|| format!("{} holds {}, which is not the missing render", config.file, config.name())),
                );
            }
            NameVerdict::Unverifiable(excuse) => {
                rejected.push(format!("{} bears the name but proves nothing: {excuse}", config.file))
            }
            NameVerdict::Mismatch => {
                rejected.push(format!("{} bears the name but does not hash to it, so it proves nothing", config.file))
            }
        }
    }
    (None, rejected)
}
