//! Which changes spare a node the reboot: the release's defaults, or the cluster's NodeDisruptionPolicy.

use super::Action;
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects};
use crate::model::paths;
use crate::model::release::{Feature, Release};
use crate::model::tree::Tree;
use crate::model::words::listed;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Nothing,
    Reload(String),
    Restart(String),
    DaemonReload,
    Drain,
    Reboot,
    /// Reload crio, and drain unless the change to `registries.conf` is safe.
    Registries,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Policy {
    files: Vec<(String, Vec<Step>)>,
    units: Vec<(String, Vec<Step>)>,
    pub ssh_keys: Vec<Step>,
    pub is_clusters_own: bool,
    pub skips_registry_drain: bool,
    matches_directories: bool,
}

impl Policy {
    pub fn of(cluster: &[Object], release: Release) -> Self {
        let mut policy = Self::built_in(release);
        policy.skips_registry_drain = release.has(Feature::DRAIN_OVERRIDE_CONFIG_MAP)
            && cluster.named(Kind::ConfigMap, "image-registry-override-drain").is_some();
        let Some(configuration) =
            cluster.last_of(Kind::MachineConfiguration).filter(|_| release.has(Feature::NODE_DISRUPTION_POLICIES))
        else {
            return policy;
        };
        // The status holds the defaults with the user's rules merged in; a manifest has only the latter.
        let in_force = configuration.status().at("nodeDisruptionPolicyStatus.clusterPolicies");
        let wanted = configuration.spec().get("nodeDisruptionPolicy");
        if !in_force.is_hollow() {
            policy.files.clear();
        }
        for rules in [in_force, wanted].into_iter().filter(|rules| !rules.is_hollow()) {
            let read = |list: &str, key: &str| -> Vec<_> {
                rules.get(list).items().iter().map(|rule| (rule.get(key).text().to_owned(), steps(rule))).collect()
            };
            policy.files.extend(read("files", "path"));
            policy.units.extend(read("units", "name"));
            policy.ssh_keys =
                Some(steps(rules.get("sshkey"))).filter(|steps| !steps.is_empty()).unwrap_or(policy.ssh_keys);
            policy.is_clusters_own = true;
        }
        policy
    }

    fn built_in(release: Release) -> Self {
        let (reload, restart) = (|| Step::Reload("crio".to_owned()), |name: &str| Step::Restart(name.to_owned()));
        let files = [
            (paths::PULL_SECRET, Step::Nothing, Feature::REBOOTLESS_UPDATES),
            (paths::KUBELET_CA, Step::Nothing, Feature::REBOOTLESS_KUBELET_CA),
            (paths::INTERNAL_PULL_SECRET, Step::Nothing, Feature::REBOOTLESS_INTERNAL_PULL_SECRET),
            (paths::REGISTRIES_CONF, Step::Registries, Feature::REBOOTLESS_UPDATES),
            (paths::SIGNATURE_POLICY, reload(), Feature::RELOADS_FOR_SIGNATURE_POLICY),
            (
                "/etc/machine-config-daemon/no-reboot/containers-gpg.pub",
                reload(),
                Feature::RELOADS_FOR_SIGNATURE_POLICY,
            ),
            (paths::TRUST_BUNDLE, restart("crio"), Feature::RESTARTS_CRIO_FOR_TRUST_BUNDLE),
            ("/etc/containers/registries.d", reload(), Feature::NODE_DISRUPTION_POLICIES),
            ("/etc/nmstate/openshift", Step::Nothing, Feature::NODE_DISRUPTION_POLICIES),
            ("/etc/crio/policies", reload(), Feature::RELOADS_FOR_NAMESPACE_POLICIES),
            ("/etc/kubernetes/credential-providers", restart("kubelet"), Feature::CREDENTIAL_PROVIDER_KIND),
        ];
        Self {
            files: files
                .into_iter()
                .filter(|(.., feature)| release.has(*feature))
                .map(|(path, step, _)| (path.to_owned(), vec![step]))
                .collect(),
            ssh_keys: vec![if release.has(Feature::REBOOTLESS_UPDATES) { Step::Nothing } else { Step::Reboot }],
            matches_directories: release.has(Feature::POLICY_MATCHES_DIRECTORIES),
            ..Self::default()
        }
    }

    /// The steps of the closest rule; none if no rule covers the path.
    pub fn for_file(&self, path: &str) -> &[Step] {
        let covers = |rule: &str| {
            rule == path
                || if self.matches_directories {
                    paths::is_below(path, rule)
                } else {
                    !self.is_clusters_own && paths::parent(path) == rule
                }
        };
        self.files
            .iter()
            .filter(|(rule, _)| covers(rule))
            .max_by_key(|(rule, _)| rule.len())
            .map_or(&[], |(_, steps)| steps)
    }

    pub fn for_unit(&self, name: &str) -> &[Step] {
        self.units.iter().rfind(|(rule, _)| rule == name).map_or(&[], |(_, steps)| steps)
    }
}

fn steps(rule: &Tree) -> Vec<Step> {
    let step = |action: &Tree| match action.get("type").text() {
        "None" => Step::Nothing,
        "Reload" => Step::Reload(action.at("reload.serviceName").text().to_owned()),
        "Restart" => Step::Restart(action.at("restart.serviceName").text().to_owned()),
        "DaemonReload" => Step::DaemonReload,
        "Drain" => Step::Drain,
        "Special" => Step::Registries,
        _ => Step::Reboot,
    };
    rule.get("actions").items().iter().map(step).collect()
}

pub fn outcome(steps: &[Step]) -> (Action, String) {
    let parts = steps.iter().map(|step| match step {
        Step::Nothing => (Action::None, "it is written in place".to_owned()),
        Step::Reload(service) => (Action::Reload, format!("{service} is reloaded")),
        Step::Registries => (Action::Reload, "crio is reloaded".to_owned()),
        Step::DaemonReload => (Action::Reload, "systemd is reloaded".to_owned()),
        Step::Restart(service) => (Action::Restart, format!("{service} is restarted")),
        Step::Drain => (Action::Drain, "the node is drained".to_owned()),
        Step::Reboot => (Action::Reboot, "the policy asks for a reboot".to_owned()),
    });
    let (actions, reasons): (Vec<Action>, Vec<String>) = parts.unzip();
    actions.into_iter().max().map_or_else(
        || (Action::Reboot, "no rule spares it the reboot".to_owned()),
        |action| (action, listed(reasons, 9)),
    )
}
