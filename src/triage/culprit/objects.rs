//! This file finds culprits that are not MachineConfigs: the pods, budgets and webhooks that block a drain, and the
//! settings that get in the way of pulling or building an image.

use super::{Culprit, Search};
use crate::input::reports::objects::Budget;
use crate::logs::message::class::Class;
use crate::logs::message::subject::Role;
use crate::model::kind::Kind;
use crate::model::object::Object;
use crate::model::pool::Selector;
use crate::model::tree::Tree;

impl Search<'_> {
    /// Adds the pods and webhooks that the messages name, and the disruption budgets that may protect those pods.
    pub(super) fn pods(&mut self) {
        let class = self.trouble.class;
        for pod in self.trouble.names(Role::Pod) {
            let involvement = if class == Class::DrainTerminating { "does not go" } else { "cannot be evicted" };
            self.found.push(Culprit::new("Pod", pod, None, involvement));
            if class == Class::Drain
                && let Some((namespace, name)) = pod.split_once('/')
            {
                self.add_budgets(namespace, name);
            }
        }
        for webhook in self.trouble.names(Role::Webhook) {
            self.found.push(Culprit::new("Webhook", webhook, None, "refuses the eviction or does not answer"));
        }
    }

    /// Adds the PodDisruptionBudgets that may keep this pod from being evicted.
    fn add_budgets(&mut self, namespace: &str, pod_name: &str) {
        let files = &self.case.request.bundle.reports;
        let mut pods = files.iter().flat_map(|(reports, _)| &reports.pods);
        let labels = pods.find(|pod| pod.namespace == namespace && pod.name == pod_name).map(|pod| &pod.labels);
        let all_budgets = files.iter().flat_map(|(reports, _)| &reports.budgets);
        let budgets: Vec<&Budget> =
            all_budgets.filter(|budget| budget.namespace == namespace && may_block(budget, labels)).collect();
        let doubt = if labels.is_none() && budgets.len() > 1 { "; it may be the pod's" } else { "" };
        for budget in budgets {
            let health =
                budget.health.map(|(healthy, wanted)| format!(", with {healthy} healthy and {wanted} required"));
            let involvement = format!("allows no disruption{}{doubt}", health.unwrap_or_default());
            let name = format!("{namespace}/{}", budget.name);
            self.found.push(Culprit::new("PodDisruptionBudget", &name, Some(&budget.origin), involvement));
        }
    }

    /// Adds the cluster's settings that have a part in pulling or building the image.
    pub(super) fn settings(&mut self, pool: &str) {
        let images = self.trouble.names(Role::Image);
        let covers_image = |scope: &str| images.iter().any(|image| is_in_scope(image, scope));
        for object in self.objects {
            let spec = object.spec();
            let involvement = match (self.trouble.class, object.kind) {
                (Class::OsUpdate, kind) if kind.is_mirror_set() && mirrored_sources(object).any(covers_image) => {
                    "names the mirrors that are tried first"
                }
                (Class::OsUpdate, Kind::Proxy) if !spec.get("httpsProxy").is_zero() => {
                    "names the proxy that the pull goes through"
                }
                (Class::ImagePolicy, Kind::Image) if !spec.get("registrySources").is_hollow() => {
                    "limits the registries"
                }
                (Class::ImagePolicy, Kind::ClusterImagePolicy) if spec.get("scopes").strings().any(covers_image) => {
                    "demands a signature"
                }
                (Class::ImageBuild, Kind::MachineOsConfig) if spec.at("machineConfigPool.name").text() == pool => {
                    "describes the build"
                }
                _ => continue,
            };
            self.found.push(Culprit::new(object.kind_name(), object.name(), Some(&object.origin()), involvement));
        }
    }
}

/// Whether `budget` may block the eviction of a pod in its namespace. Whatever is unknown counts as blocking.
fn may_block(budget: &Budget, pod_labels: Option<&Tree>) -> bool {
    if budget.disruptions_allowed.is_some_and(|allowed| allowed != 0) {
        return false;
    }
    match (pod_labels, Selector::parse(&budget.selector)) {
        (Some(labels), Ok(selector)) => selector.matches(labels),
        _ => true,
    }
}

/// Whether `image` is in the registry, namespace or repository named `scope`.
fn is_in_scope(image: &str, scope: &str) -> bool {
    image.strip_prefix(scope).is_some_and(|rest| rest.starts_with(['/', '@', ':']))
}

/// The registries and repositories for which a mirror set has rules that apply to pulls by digest.
fn mirrored_sources(mirror_set: &Object) -> impl Iterator<Item = &str> {
    let keys = ["imageDigestMirrors", "repositoryDigestMirrors"];
    keys.into_iter().flat_map(|key| mirror_set.spec().get(key).items()).map(|rule| rule.get("source").text())
}
