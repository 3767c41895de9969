//! Which pool gets what.

use super::ROLE_FIELD;
use crate::check::catalogue::{Rule, Severity};
use crate::check::finding::Findings;
use crate::check::scene::{Mode, Scene};
use crate::generate::targeting::{POOL_SELECTOR, pools_of};
use crate::model::install_config::InstallConfig;
use crate::model::kind::Kind;
use crate::model::names::{self, ROLE_LABEL};
use crate::model::object::{Object, Objects, Wrapper};
use crate::model::pool::{Pool, Selector};
use crate::model::release::Feature;
use crate::model::words::listed;

pub fn check(context: &Scene<'_>, findings: &mut Findings) {
    context.configs.iter().for_each(|(config, _)| role(context, config, findings));
    // As applied, since a manifest may be a patch of a pool that the cluster has.
    for pool in context.state.objects().of_kind(Kind::Pool).filter(|pool| context.judges(pool)) {
        custom_pool(pool, findings);
    }
    for kind in [Kind::KubeletConfig, Kind::ContainerRuntimeConfig] {
        // HyperShift overwrites the selector.
        for object in context
            .objects
            .of_kind(kind)
            .filter(|object| object.wrapper != Some(Wrapper::HyperShift) && pools_of(object, &context.pools).is_empty())
        {
            let message = format!(
                "its selector matches the labels of none of the pools {}, so it has no effect{}",
                listed(context.pools.iter().map(Pool::name), 5),
                proviso(context)
            );
            findings.at(Rule::SelectsNoPool, object, POOL_SELECTOR, message).severity(severity_of_guess(context, object));
        }
        several_for_one_pool(context, kind, findings);
    }
    compact_cluster(context, findings);
}

/// For what follows from the pools at hand.
pub fn proviso(context: &Scene<'_>) -> &'static str {
    let is_blind = matches!(context.mode, Mode::Day2) && context.cluster.is_empty();
    if is_blind { " unless the cluster has other pools or labels" } else { "" }
}

/// A policy goes to clusters whose pools are unknown here.
fn severity_of_guess(context: &Scene<'_>, object: &Object) -> Severity {
    if object.is_in_policy() && context.cluster.is_empty() { Severity::Note } else { Severity::Warning }
}

/// Whether the masters' render would be another without `object`.
pub fn affects_masters(context: &Scene<'_>, object: &Object) -> bool {
    let is_masters = |pool: &Pool| names::boots_from_bootstrap(pool.name());
    match object.kind {
        Kind::MachineConfig => context.pools.iter().any(|pool| is_masters(pool) && pool.selects(object)),
        Kind::KubeletConfig | Kind::ContainerRuntimeConfig | Kind::PerformanceProfile => {
            pools_of(object, &context.pools).into_iter().any(is_masters)
        }
        Kind::FeatureGate | Kind::NodeConfig | Kind::ClusterImagePolicy | Kind::ImagePolicy => {
            !object.spec().is_hollow()
        }
        Kind::ApiServer => {
            !context.lacks(Feature::TLS_PROFILE_IN_TEMPLATES) && !object.spec().get("tlsSecurityProfile").is_hollow()
        }
        Kind::Image => !object.spec().get("registrySources").is_hollow(),
        kind => kind.is_mirror_set(),
    }
}

fn role(context: &Scene<'_>, config: &Object, findings: &mut Findings) {
    if context.pools.iter().any(|pool| pool.selects(config)) || config.render_name().is_some() {
        return;
    }
    let annotated = config.tree.at("metadata.annotations").find(ROLE_LABEL);
    match (config.labels().find(ROLE_LABEL), annotated) {
        (Some(role), _) => {
            let message = format!(
                "no pool selects the role {:?}, so this config has no effect{}; the pools are {}",
                role.text(),
                proviso(context),
                listed(context.pools.iter().map(Pool::name), 5)
            );
            findings
                .on_line(Rule::UnknownRole, config, ROLE_FIELD, role.line, message)
                .severity(severity_of_guess(context, config))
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
                .error_if(!matches!(context.mode, Mode::Dump));
        }
    }
}

fn custom_pool(object: &Object, findings: &mut Findings) {
    const SELECTOR: &str = "spec.machineConfigSelector";
    let is_built_in = names::OPERATORS_POOLS.contains(&object.name());
    if object.tree.at(SELECTOR).is_null() && (is_built_in || object.is_in_policy()) || object.is_policy_template() {
        return;
    }
    match Selector::parse(object.tree.at(SELECTOR)) {
        Err(problem) => {
            _ = findings.at(
                Rule::PoolWithoutWorker,
                object,
                SELECTOR,
                format!("the selector is refused, since {problem}, so the render fails"),
            )
        }
        Ok(selector) if is_built_in || selector.selects_role("worker") || selector.selects_role("master") => {}
        Ok(_) => {
            _ = findings.at(
                Rule::PoolWithoutWorker,
                object,
                SELECTOR,
                "it does not select the worker configs, so its nodes lack the kubelet and all else that those hold",
            )
        }
    }
}

fn several_for_one_pool(context: &Scene<'_>, kind: Kind, findings: &mut Findings) {
    let counts = |object: &&Object| {
        let is_profile = kind == Kind::KubeletConfig
            && object.kind == Kind::PerformanceProfile
            && context.has(Feature::BOOTSTRAP_RENDERS_PERFORMANCE_PROFILE);
        (object.kind == kind || is_profile)
            && context.is_at_install(object)
            && context.has(Feature::BOOTSTRAP_READS_KUBELET_AND_RUNTIME_CONFIG)
    };
    for pool in &context.pools {
        let mut rivals = context
            .objects
            .iter()
            .filter(counts)
            .filter(|object| pools_of(object, &context.pools).iter().any(|own| own.name() == pool.name()));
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

fn compact_cluster(context: &Scene<'_>, findings: &mut Findings) {
    let config = context.install().and_then(|install| install.config());
    // A user-provisioned install says zero workers and adds them by hand; it then keeps its masters unschedulable.
    let has_dedicated_masters = context.objects.iter().any(|object| {
        object.kind_name() == "Scheduler" && object.spec().get("mastersSchedulable").as_bool() == Some(false)
    });
    if config.is_none_or(|config| InstallConfig(&config).worker_count() != Some(0)) || has_dedicated_masters {
        return;
    }
    let of_role = |role| context.objects.sources().filter(move |config| config.role() == Some(role));
    for worker in of_role("worker") {
        let is_twin = |master: &Object| {
            master.spec() == worker.spec() || master.name() == worker.name().replace("worker", "master")
        };
        if !of_role("master").any(is_twin) && worker.name() != "99-worker-ssh" {
            let line = worker.labels().get(ROLE_LABEL).line;
            findings.on_line(
                Rule::WorkerOnlyOnCompact,
                worker,
                ROLE_FIELD,
                line,
                "the cluster has no workers, and no master config is like this one, so no node gets it",
            );
        }
    }
}
