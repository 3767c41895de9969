//! This module simulates ClusterImagePolicy and ImagePolicy, which demand signatures for the images in some scopes.
//!
//! Each policy becomes one requirement. [`SignatureRequirements`] holds the requirements by scope, as the operator's
//! `getValidScopePolicies` does. `attachments` writes the file that tells the runtime where signatures are found.

pub(super) mod attachments;
mod requirement;

use std::collections::BTreeMap;

use super::RegistriesFiles;
use crate::content::json;
use crate::model::caveat::UnstableOrder;
use crate::model::kind::{ObjectKind, split_api_version};
use crate::model::mirrors::is_within_scope;
use crate::model::object::KubeObject;
use crate::model::paths;
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::JsonTree;
use crate::render::refusal::Refusal;
use crate::render::renderer::Renderer;

/// The requirements of each scope, in the order in which they are written.
pub type ScopeRequirements = BTreeMap<String, Vec<JsonTree>>;

/// What all the image policies of a cluster demand.
#[derive(Clone, Debug, Default)]
pub struct SignatureRequirements {
    pub cluster: ScopeRequirements,
    /// What each namespace demands in addition. No namespace is without a scope.
    pub namespaces: BTreeMap<String, ScopeRequirements>,
}

/// Whether `policy` has the one API version in which `release` knows its kind.
pub fn has_served_version(policy: &KubeObject, release: Release) -> bool {
    let (_, version) = split_api_version(policy.tree.get("apiVersion").text());
    let served = if release.has(ReleaseFeature::IMAGE_POLICIES_BY_DEFAULT) { "v1" } else { "v1alpha1" };
    version == served
}

pub fn scopes(policy: &KubeObject) -> impl Iterator<Item = &str> {
    policy.spec().get("scopes").strings()
}

/// Returns the path of the file that holds the signature policy of `namespace`.
pub(super) fn namespace_file(namespace: &str) -> String {
    format!("{}/{namespace}.json", paths::NAMESPACE_POLICIES)
}

/// Whether `path` is one of the files that exist only because of image policies.
pub(super) fn is_policy_file(path: &str) -> bool {
    path == paths::SIGSTORE_REGISTRIES || paths::is_below(path, paths::NAMESPACE_POLICIES)
}

impl SignatureRequirements {
    /// Gathers the requirements of `policies`, or returns the refusal of the first malformed one.
    pub(super) fn from_policies(
        policies: &[&KubeObject],
        release_repository: Option<&str>,
        release: Release,
    ) -> Result<Self, Box<Refusal>> {
        let spared_repository = release_repository.filter(|_| release.has(ReleaseFeature::POLICIES_SPARE_PAYLOAD));
        let mut all = Self::default();
        for policy in policies {
            let requirement = requirement::from_policy(policy, release).map_err(|fault| fault.in_object(policy))?;
            for scope in scopes(policy) {
                if spared_repository.is_some_and(|repository| is_within_scope(repository, scope)) {
                    continue;
                }
                let owner = match policy.kind {
                    ObjectKind::ImagePolicy => all.namespaces.entry(policy.namespace().to_owned()).or_default(),
                    _ => &mut all.cluster,
                };
                owner.entry(scope.to_owned()).or_default().push(requirement.clone());
            }
        }
        all.drop_conflicting_scopes();
        Ok(all)
    }

    /// Reads back the requirements from which the files of a registries config were written.
    pub(super) fn from_files(files: &RegistriesFiles) -> Self {
        let mut all = Self::default();
        for (path, text) in files {
            if path == paths::SIGNATURE_POLICY {
                all.cluster = read_requirements(text);
            } else if paths::is_below(path, paths::NAMESPACE_POLICIES) {
                let name = paths::file_name(path);
                all.namespaces.insert(name.strip_suffix(".json").unwrap_or(name).to_owned(), read_requirements(text));
            }
        }
        // A namespace's file repeats the cluster's requirements.
        all.drop_conflicting_scopes();
        all
    }

    /// Drops each scope of a namespace that lies inside a scope of the cluster, where the cluster's policy alone counts.
    fn drop_conflicting_scopes(&mut self) {
        for scopes in self.namespaces.values_mut() {
            scopes.retain(|scope, _| !self.cluster.keys().any(|outer| is_within_scope(scope, outer)));
        }
        self.namespaces.retain(|_, scopes| !scopes.is_empty());
    }

    /// Returns the requirements that `other` does not have for the same scope.
    pub(super) fn without(mut self, other: &Self) -> Self {
        remove_requirements(&mut self.cluster, &other.cluster);
        for (namespace, scopes) in &mut self.namespaces {
            if let Some(others) = other.namespaces.get(namespace) {
                remove_requirements(scopes, others);
            }
        }
        self.drop_conflicting_scopes();
        self
    }

    /// Returns these requirements together with those of `more` that are not among them.
    pub(super) fn with(mut self, more: &Self) -> Self {
        let more = more.clone().without(&self);
        append_requirements(&mut self.cluster, more.cluster);
        for (namespace, scopes) in more.namespaces {
            append_requirements(self.namespaces.entry(namespace).or_default(), scopes);
        }
        self.drop_conflicting_scopes();
        self
    }

    pub fn is_empty(&self) -> bool {
        self.cluster.is_empty() && self.namespaces.is_empty()
    }

    fn by_scope(&self) -> impl Iterator<Item = (&String, &Vec<JsonTree>)> {
        self.cluster.iter().chain(self.namespaces.values().flatten())
    }

    /// Returns the scopes of the cluster and then those of the namespaces.
    pub fn scopes(&self) -> impl Iterator<Item = &str> {
        self.by_scope().map(|(scope, _)| scope.as_str())
    }

    /// Returns what `renderer` writes in the order of a Go map, which differs from run to run.
    pub(super) fn unstable_order(&self, release: Release, renderer: Renderer) -> Option<UnstableOrder> {
        if self.namespaces.len() > 1 && !release.has(ReleaseFeature::NAMESPACE_POLICIES_SORTED) {
            return Some(UnstableOrder::Namespaces(self.namespaces.keys().cloned().collect()));
        }
        if renderer == Renderer::Bootstrap {
            return None;
        }
        let (scope, _) = self.by_scope().find(|(_, list)| list.windows(2).any(|pair| pair[0] != pair[1]))?;
        Some(UnstableOrder::PoliciesOfScope(scope.clone()))
    }
}

/// Returns the requirements in the text of a signature policy that come from image policies.
fn read_requirements(text: &str) -> ScopeRequirements {
    let policy = json::parse(text).unwrap_or_default();
    let mut scopes = ScopeRequirements::new();
    for (scope, list) in policy.at("transports.docker").entries() {
        for item in list.items().iter().filter(|item| item.get("type").text() == requirement::SIGSTORE_SIGNED) {
            scopes.entry(scope.to_string()).or_default().push(item.clone());
        }
    }
    scopes
}

/// Removes one requirement from `scopes` for each equal one in `others`.
fn remove_requirements(scopes: &mut ScopeRequirements, others: &ScopeRequirements) {
    for (scope, list) in scopes.iter_mut() {
        for other in others.get(scope).into_iter().flatten() {
            if let Some(position) = list.iter().position(|requirement| requirement == other) {
                list.remove(position);
            }
        }
    }
    scopes.retain(|_, list| !list.is_empty());
}

fn append_requirements(scopes: &mut ScopeRequirements, more: ScopeRequirements) {
    for (scope, list) in more {
        scopes.entry(scope).or_default().extend(list);
    }
}
