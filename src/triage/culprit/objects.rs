//! The cluster's other objects that stand in an update's way: pods, budgets, and the settings for pulling images.

use super::{Culprit, Search};
use crate::input::reports::objects::Budget;
use crate::logs::message::class::Class;
use crate::logs::message::subject::Role;
use crate::model::kind::Kind;
use crate::model::pool::Selector;

impl Search<'_> {
    pub(super) fn pods(&mut self) {
        let reports = || self.case.request.bundle.reports.iter().map(|(reports, _)| reports);
        for pod in self.trouble.names(Role::Pod) {
            let deed = if self.trouble.class == Class::DrainTerminating { "does not go" } else { "cannot be evicted" };
            self.found.push(Culprit::new("Pod", pod, None, deed));
            let Some((namespace, name)) = pod.split_once('/').filter(|_| self.trouble.class == Class::Drain) else {
                continue;
            };
            let labels = reports()
                .flat_map(|own| &own.pods)
                .find(|own| own.namespace == namespace && own.name == name)
                .map(|own| &own.labels);
            let blocks = |budget: &&Budget| {
                let selects = labels
                    .zip(Selector::parse(&budget.selector).ok())
                    .map(|(labels, selector)| selector.matches(labels));
                budget.namespace == namespace
                    && budget.disruptions_allowed.is_none_or(|allowed| allowed == 0)
                    && selects != Some(false)
            };
            let budgets: Vec<&Budget> = reports().flat_map(|own| &own.budgets).filter(blocks).collect();
            for budget in &budgets {
                let health =
                    budget.health.map(|(healthy, wanted)| format!(", with {healthy} healthy and {wanted} required"));
                let doubt = if labels.is_none() && budgets.len() > 1 { "; it may be the pod's" } else { "" };
                let deed = format!("allows no disruption{}{doubt}", health.unwrap_or_default());
                self.found.push(Culprit::new(
                    "PodDisruptionBudget",
                    &format!("{namespace}/{}", budget.name),
                    Some(&budget.origin),
                    deed,
                ));
            }
        }
        for webhook in self.trouble.names(Role::Webhook) {
            self.found.push(Culprit::new("Webhook", webhook, None, "refuses the eviction or does not answer"));
        }
    }

    /// The cluster's settings that bear on fetching or building the image.
    pub(super) fn settings(&mut self, pool: &str) {
        let images = self.trouble.names(Role::Image);
        let covers = |scope: &str| {
            images.iter().any(|image| image.strip_prefix(scope).is_some_and(|rest| rest.starts_with(['/', '@', ':'])))
        };
        for object in self.objects {
            let spec = object.spec();
            let mirrors =
                ["imageDigestMirrors", "repositoryDigestMirrors"].into_iter().flat_map(|key| spec.get(key).items());
            let deed = match (self.trouble.class, object.kind) {
                (Class::OsUpdate, kind)
                    if kind.is_mirror_set() && mirrors.clone().any(|rule| covers(rule.get("source").text())) =>
                {
                    "names the mirrors that are tried first"
                }
                (Class::OsUpdate, Kind::Proxy) if !spec.get("httpsProxy").is_zero() => {
                    "names the proxy that the pull goes through"
                }
                (Class::ImagePolicy, Kind::Image) if !spec.get("registrySources").is_hollow() => {
                    "limits the registries"
                }
                (Class::ImagePolicy, Kind::ClusterImagePolicy) if spec.get("scopes").strings().any(covers) => {
                    "demands a signature"
                }
                (Class::ImageBuild, Kind::MachineOsConfig) if spec.at("machineConfigPool.name").text() == pool => {
                    "describes the build"
                }
                _ => continue,
            };
            self.found.push(Culprit::new(object.kind_name(), object.name(), Some(&object.origin()), deed));
        }
    }
}
