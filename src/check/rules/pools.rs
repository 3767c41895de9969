//! Rules for how objects and pools select each other: configs that reach no pool, custom pools that lack the worker
//! configs, and several objects that compete for one pool.

use super::ROLE_FIELD;
use crate::check::catalogue::{Rule, Severity};
use crate::check::context::{ManifestUse, RuleContext};
use crate::check::finding::FindingList;
use crate::generate::targeting::{POOL_SELECTOR, targeted_pools};
use crate::model::install_config::InstallConfig;
use crate::model::kind::ObjectKind;
use crate::model::names::{self, ROLE_LABEL};
use crate::model::object::{KubeObject, ObjectLookup, ObjectWrapper};
use crate::model::pool::{LabelSelector, Pool};
use crate::model::release::ReleaseFeature;
use crate::model::words::join_with_and;

pub fn check(context: &RuleContext<'_>, findings: &mut FindingList) {
    for (config, _) in &context.configs {
        check_role(context, config, findings);
    }
    // Pools are checked as they will be once applied, since a manifest may be a patch of a pool that the cluster has.
    for pool in context.applied.objects().with_kind(ObjectKind::Pool).filter(|pool| context.judges(pool)) {
        check_pool_selector(pool, findings);
    }
    for kind in [ObjectKind::KubeletConfig, ObjectKind::ContainerRuntimeConfig] {
        for object in context.objects.with_kind(kind) {
            check_selects_a_pool(context, object, findings);
        }
        check_one_per_pool(context, kind, findings);
    }
    check_compact_cluster(context, findings);
}

/// Reports a KubeletConfig or ContainerRuntimeConfig whose selector matches no pool.
fn check_selects_a_pool(context: &RuleContext<'_>, object: &KubeObject, findings: &mut FindingList) {
    // HyperShift overwrites the selector.
    if object.wrapper == Some(ObjectWrapper::HyperShift) || !targeted_pools(object, &context.pools).is_empty() {
        return;
    }
    let message = format!(
        "its selector matches the labels of none of the pools {}, so it has no effect{}",
        join_with_and(context.pools.iter().map(Pool::name), 5),
        unknown_pools_qualifier(context)
    );
    findings
        .at(Rule::SelectsNoPool, object, POOL_SELECTOR, message)
        .severity(severity_of_unmatched_selector(context, object));
}

/// Returns the words that soften a claim about pools when the cluster's own pools are not among the inputs.
pub fn unknown_pools_qualifier(context: &RuleContext<'_>) -> &'static str {
    let is_cluster_unknown = matches!(context.mode, ManifestUse::Day2) && context.cluster.is_empty();
    if is_cluster_unknown { " unless the cluster has other pools or labels" } else { "" }
}

/// Returns the severity for an object that matches no pool. It is only a note inside a policy, which goes to clusters
/// whose pools are unknown here.
fn severity_of_unmatched_selector(context: &RuleContext<'_>, object: &KubeObject) -> Severity {
    if object.is_in_policy() && context.cluster.is_empty() { Severity::Note } else { Severity::Warning }
}

/// Whether the masters' render would be different without `object`.
pub fn affects_masters(context: &RuleContext<'_>, object: &KubeObject) -> bool {
    let is_masters = |pool: &Pool| names::boots_from_bootstrap(pool.name());
    match object.kind {
        ObjectKind::MachineConfig => context.pools.iter().any(|pool| is_masters(pool) && pool.selects(object)),
        ObjectKind::KubeletConfig | ObjectKind::ContainerRuntimeConfig | ObjectKind::PerformanceProfile => {
            targeted_pools(object, &context.pools).into_iter().any(is_masters)
        }
        ObjectKind::FeatureGate | ObjectKind::NodeConfig | ObjectKind::ClusterImagePolicy | ObjectKind::ImagePolicy => {
            !object.spec().is_deeply_zero()
        }
        ObjectKind::ApiServer => {
            !context.lacks(ReleaseFeature::TLS_PROFILE_IN_TEMPLATES)
                && !object.spec().get("tlsSecurityProfile").is_deeply_zero()
        }
        ObjectKind::Image => !object.spec().get("registrySources").is_deeply_zero(),
        kind => kind.is_mirror_set(),
    }
}

/// Reports a MachineConfig that no pool selects, because its role label is unknown, misplaced or missing.
fn check_role(context: &RuleContext<'_>, config: &KubeObject, findings: &mut FindingList) {
    if context.pools.iter().any(|pool| pool.selects(config)) || config.render_name().is_some() {
        return;
    }
    let annotated = config.tree.at("metadata.annotations").find(ROLE_LABEL);
    match (config.labels().find(ROLE_LABEL), annotated) {
        (Some(role), _) => {
            let message = format!(
                "no pool selects the role {:?}, so this config has no effect{}; the pools are {}",
                role.text(),
                unknown_pools_qualifier(context),
                join_with_and(context.pools.iter().map(Pool::name), 5)
            );
            findings
                .on_line(Rule::UnknownRole, config, ROLE_FIELD, role.line, message)
                .severity(severity_of_unmatched_selector(context, config))
                .covers(format!("metadata.labels[{ROLE_LABEL}]"));
        }
        (None, Some(role)) => {
            findings
                .on_line(
                    Rule::MissingRole,
                    config,
                    ROLE_FIELD,
                    role.line,
                    "the role is an annotation, so no pool selects this config",
                )
                .fix("Move it from annotations to labels.");
        }
        // A policy may give only the fields that it cares about.
        (None, None) if config.is_in_policy() => {}
        (None, None) => {
            let line = config.tree.line_at("metadata.labels");
            findings
                .on_line(Rule::MissingRole, config, ROLE_FIELD, line, "it has no role label, so no pool selects it")
                .error_if(!matches!(context.mode, ManifestUse::Dump));
        }
    }
}

/// Reports a pool whose selector is invalid, or selects neither the worker nor the master configs.
fn check_pool_selector(object: &KubeObject, findings: &mut FindingList) {
    const SELECTOR: &str = "spec.machineConfigSelector";
    let is_built_in = names::TEMPLATED_POOLS.contains(&object.name());
    let selector = object.tree.at(SELECTOR);
    let may_omit_selector = is_built_in || object.is_in_policy();
    let keeps_existing_selector = selector.is_null() && may_omit_selector;
    if keeps_existing_selector || object.is_policy_template() {
        return;
    }
    let message = match LabelSelector::parse(selector) {
        Err(problem) => format!("the selector is refused, since {problem}, so the render fails"),
        Ok(selector) if is_built_in || selector.selects_role("worker") || selector.selects_role("master") => return,
        Ok(_) => "it does not select the worker configs, so its nodes lack the kubelet and all else that those hold"
            .to_owned(),
    };
    findings.at(Rule::PoolWithoutWorker, object, SELECTOR, message);
}

/// Reports each further object of `kind` for one pool, since the bootstrap render allows only one.
fn check_one_per_pool(context: &RuleContext<'_>, kind: ObjectKind, findings: &mut FindingList) {
    if !context.has(ReleaseFeature::BOOTSTRAP_READS_KUBELET_AND_RUNTIME_CONFIG) {
        return;
    }
    for pool in &context.pools {
        let mut rivals = context
            .objects
            .iter()
            .filter(|object| counts_as_kind(context, object, kind) && context.is_at_install(object))
            .filter(|object| targeted_pools(object, &context.pools).iter().any(|own| own.name() == pool.name()));
        let Some(first) = rivals.next() else { continue };
        for later in rivals.filter(|later| later.identity() != first.identity()) {
            findings.at(
                Rule::SeveralForOnePool,
                later,
                POOL_SELECTOR,
                format!("{} is for pool {} too, and the bootstrap render allows only one", first.title(), pool.name()),
            );
        }
    }
}

/// Whether `object` is of `kind`, or is a PerformanceProfile that the bootstrap host turns into one.
fn counts_as_kind(context: &RuleContext<'_>, object: &KubeObject, kind: ObjectKind) -> bool {
    let becomes_kubelet_config = object.kind == ObjectKind::PerformanceProfile
        && context.has(ReleaseFeature::BOOTSTRAP_RENDERS_PERFORMANCE_PROFILE);
    if becomes_kubelet_config { kind == ObjectKind::KubeletConfig } else { object.kind == kind }
}

/// Reports worker configs without a master counterpart, in an install whose masters are its only nodes.
fn check_compact_cluster(context: &RuleContext<'_>, findings: &mut FindingList) {
    let (has_no_workers, cluster) = match context.mode {
        ManifestUse::Install(install) => {
            let workers = install.config().and_then(|config| InstallConfig(&config).worker_count());
            (workers == Some(0), "the cluster".to_owned())
        }
        ManifestUse::Site(site) => (site.has_no_workers(), format!("the site {}", site.name())),
        ManifestUse::Day2 | ManifestUse::Dump => return,
    };
    // A user-provisioned install says zero workers and adds them by hand; it then keeps its masters unschedulable.
    let has_dedicated_masters = context.objects.iter().any(|object| {
        object.kind_name() == "Scheduler" && object.spec().get("mastersSchedulable").as_bool() == Some(false)
    });
    if !has_no_workers || has_dedicated_masters {
        return;
    }
    let configs_with_role = |role| context.objects.source_configs().filter(move |config| config.role() == Some(role));
    for worker in configs_with_role("worker") {
        if !configs_with_role("master").any(|master| is_master_counterpart(master, worker))
            && worker.name() != "99-worker-ssh"
        {
            let line = worker.labels().get(ROLE_LABEL).line;
            findings.on_line(
                Rule::WorkerOnlyOnCompact,
                worker,
                ROLE_FIELD,
                line,
                format!("{cluster} has no workers, and no master config is like this one, so no node gets it"),
            );
        }
    }
}

fn is_master_counterpart(master: &KubeObject, worker: &KubeObject) -> bool {
    master.spec() == worker.spec() || master.name() == worker.name().replace("worker", "master")
}
