//! This file finds culprits that are not MachineConfigs: the pods, budgets and webhooks that block a drain, the
//! settings that get in the way of pulling or building an image, and objects that report a failure of their own.

use super::proxy::{PullRoute, find_pull_route};
use super::{CulpritSearch, TroubleCulprit};
use crate::input::reports::objects::DisruptionBudget;
use crate::logs::message::class::FailureClass;
use crate::logs::message::subject::FailureSubjectRole;
use crate::model::kind::ObjectKind;
use crate::model::object::KubeObject;
use crate::model::pool::LabelSelector;
use crate::model::tree::JsonTree;

impl CulpritSearch<'_> {
    /// Adds each object whose own condition shows the trouble, unless that only passes on another's failure.
    pub(super) fn add_objects_that_report_failure(&mut self) {
        for condition in self.trouble.symptoms.iter().filter_map(|symptom| symptom.condition.as_ref()) {
            if !matches!(condition.kind.as_str(), "ClusterOperator" | "ClusterVersion" | "MachineConfigNode") {
                let involvement = format!("reports {}", condition.label());
                let origin = Some(&condition.origin);
                self.culprits.push(TroubleCulprit::new(&condition.kind, &condition.object, origin, involvement));
            }
        }
    }

    /// Adds the pods and webhooks that the messages name, and the disruption budgets that may protect those pods.
    pub(super) fn add_drain_blockers(&mut self) {
        let class = self.trouble.class;
        for pod in self.trouble.subject_names(FailureSubjectRole::Pod) {
            let involvement =
                if class == FailureClass::DrainTerminating { "does not terminate" } else { "cannot be evicted" };
            self.culprits.push(TroubleCulprit::new("Pod", pod, None, involvement));
            if class == FailureClass::Drain
                && let Some((namespace, name)) = pod.split_once('/')
            {
                self.add_budgets(namespace, name);
            }
        }
        for webhook in self.trouble.subject_names(FailureSubjectRole::Webhook) {
            self.culprits.push(TroubleCulprit::new(
                "Webhook",
                webhook,
                None,
                "refuses the eviction or does not answer",
            ));
        }
    }

    /// Adds the PodDisruptionBudgets that may keep this pod from being evicted.
    fn add_budgets(&mut self, namespace: &str, pod_name: &str) {
        let files = &self.triage.request.bundle.reports;
        let mut pods = files.iter().flat_map(|(reports, _)| &reports.pods);
        let labels = pods.find(|pod| pod.namespace == namespace && pod.name == pod_name).map(|pod| &pod.labels);
        let all_budgets = files.iter().flat_map(|(reports, _)| &reports.budgets);
        let budgets: Vec<&DisruptionBudget> =
            all_budgets.filter(|budget| budget.namespace == namespace && may_block(budget, labels)).collect();
        let qualifier = if labels.is_none() && budgets.len() > 1 { "; it may be the pod's" } else { "" };
        for budget in budgets {
            let health =
                budget.health.map(|(healthy, wanted)| format!(", with {healthy} healthy and {wanted} required"));
            let involvement = format!("allows no disruption{}{qualifier}", health.unwrap_or_default());
            let name = format!("{namespace}/{}", budget.name);
            self.culprits.push(TroubleCulprit::new("PodDisruptionBudget", &name, Some(&budget.origin), involvement));
        }
    }

    /// Adds the cluster's settings that have a part in pulling or building the image.
    pub(super) fn add_image_settings(&mut self) {
        for object in self.objects {
            let is_known =
                self.culprits.iter().any(|known| known.kind == object.kind_name() && known.name == object.name());
            if !is_known && let Some(culprit) = self.judge_image_setting(object) {
                self.culprits.push(culprit);
            }
        }
    }

    /// Returns `object` as a culprit, if it has a part in the failed pull or build.
    fn judge_image_setting(&self, object: &KubeObject) -> Option<TroubleCulprit> {
        let images = self.trouble.quotable_subjects(FailureSubjectRole::Image);
        let covers_image = |scope: &str| images.iter().any(|image| image.evaluate(|image| is_in_scope(image, scope)));
        let blame = |involvement: &str| TroubleCulprit::from_object(object, &object.origin(), involvement);
        let spec = object.spec();
        Some(match (self.trouble.class, object.kind) {
            (FailureClass::OsUpdate, kind) if kind.is_mirror_set() && mirrored_sources(object).any(covers_image) => {
                blame("names the mirrors that are tried first").only_involved()
            }
            (FailureClass::OsUpdate, ObjectKind::Proxy) => match find_pull_route(self.objects, self.trouble)? {
                PullRoute::StoppedAtProxy => blame("names the proxy at which the pull fails"),
                PullRoute::UntrustedThroughProxy => {
                    blame("names a proxy, which may present a certificate of its own").only_involved()
                }
                PullRoute::Exempt => {
                    blame("exempts the registry in noProxy, so the node connects to it directly").only_involved()
                }
                PullRoute::Bypassed => return None,
            },
            (FailureClass::ImagePolicy, ObjectKind::Image) if !spec.get("registrySources").is_deeply_zero() => {
                blame("limits the registries")
            }
            (FailureClass::ImagePolicy, ObjectKind::ClusterImagePolicy)
                if spec.get("scopes").strings().any(covers_image) =>
            {
                blame("demands a signature")
            }
            (FailureClass::ImageBuild, ObjectKind::MachineOsConfig)
                if spec.at("machineConfigPool.name").text() == self.pool =>
            {
                blame("describes the build").only_involved()
            }
            _ => return None,
        })
    }
}

/// Whether `budget` may block the eviction of a pod in its namespace. Whatever is unknown counts as blocking.
fn may_block(budget: &DisruptionBudget, pod_labels: Option<&JsonTree>) -> bool {
    if budget.disruptions_allowed.is_some_and(|allowed| allowed != 0) {
        return false;
    }
    match (pod_labels, LabelSelector::parse(&budget.selector)) {
        (Some(labels), Ok(selector)) => selector.matches(labels),
        _ => true,
    }
}

/// Whether `image` is in the registry, namespace or repository named `scope`.
fn is_in_scope(image: &str, scope: &str) -> bool {
    image.strip_prefix(scope).is_some_and(|rest| rest.starts_with(['/', '@', ':']))
}

/// The registries and repositories for which a mirror set has rules that apply to pulls by digest.
fn mirrored_sources(mirror_set: &KubeObject) -> impl Iterator<Item = &str> {
    let keys = ["imageDigestMirrors", "repositoryDigestMirrors"];
    keys.into_iter().flat_map(|key| mirror_set.spec().get(key).items()).map(|rule| rule.get("source").text())
}
