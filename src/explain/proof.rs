//! Looks among the inputs for a copy of the missing render.

use super::missing::MissingRender;
use crate::input::bundle::InputBundle;
use crate::model::object::{KubeObject, ObjectSource};
use crate::model::release::Release;
use crate::model::tree::JsonTree;
use crate::render::identify::{NameVerdict, NamingRelease, check_render_name};

/// The contents of the missing render, proven by the fact that they hash to its name.
#[derive(Clone, Debug)]
pub struct ProvenRender {
    pub spec: JsonTree,
    /// A release whose way of hashing gives the spec that name.
    pub release: Release,
    pub source: ProofSource,
}

/// Where the contents of the missing render came from.
#[derive(Clone, Debug)]
pub enum ProofSource {
    /// This object among the inputs is a copy of it.
    Found(KubeObject),
    /// The search made it by applying `edits` to the render named `from`.
    Rebuilt { from: String, edits: Vec<String> },
}

impl ProvenRender {
    /// Returns the copy among the inputs, unless the render was rebuilt.
    pub fn copy(&self) -> Option<&KubeObject> {
        if let ProofSource::Found(copy) = &self.source { Some(copy) } else { None }
    }
}

/// Whether a config is worth hashing: it bears the missing name, or looks like a render from outside the cluster.
fn may_be_copy(config: &KubeObject, missing: &MissingRender) -> bool {
    let is_unstored_render = config.source != ObjectSource::ClusterDump && !config.spec().get("osImageURL").is_zero();
    config.name() == missing.name || is_unstored_render
}

/// Looks for a config that hashes to the missing name, whatever it is called. If there is none, the second result says
/// why each likely copy was rejected.
pub fn find_copy(
    bundle: &InputBundle,
    missing: &MissingRender,
    naming: NamingRelease,
) -> (Option<ProvenRender>, Vec<String>) {
    let mut rejected = Vec::new();
    let mut candidates: Vec<&KubeObject> = bundle.configs().filter(|config| may_be_copy(config, missing)).collect();
    candidates.sort_by_key(|config| config.name() != missing.name);
    for config in candidates {
        let identity = check_render_name(config, missing.hash(), naming);
        match identity.verdict {
            NameVerdict::Verified(_) => {
                let proof = ProvenRender {
                    spec: identity.spec,
                    release: identity.release,
                    source: ProofSource::Found(config.clone()),
                };
                return (Some(proof), Vec::new());
            }
            _ if config.name() != missing.name => {
                let is_of_same_pool = config.render_name().is_some_and(|name| name.pool == missing.pool);
                if is_of_same_pool && config.source == ObjectSource::HostCopy {
                    rejected.push(format!("{} holds {}, which is not the missing render", config.file, config.name()));
                }
            }
            NameVerdict::Unverifiable(reason) => {
                rejected.push(format!("{} bears the name but proves nothing: {reason}", config.file))
            }
            NameVerdict::Mismatch => {
                rejected.push(format!("{} bears the name but does not hash to it, so it proves nothing", config.file))
            }
        }
    }
    (None, rejected)
}
