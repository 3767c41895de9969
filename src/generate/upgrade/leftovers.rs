//! This file decides what an upgrade does with each config that no generator has written again, and which pools a
//! refused input holds back.
//!
//! The operator marks each config that it generates with its commit. After an upgrade it deletes some of those that
//! still have the old mark, and renders no pool that merges one of the others.

use crate::generate::interface::{ConfigGenerator, GeneratorContext};
use crate::generate::outcome::{AffectedPools, GeneratorOutcome, RefusedInput};
use crate::generate::{selection, tuning};
use crate::model::caveat::{CaveatReason, UpgradeUnknown};
use crate::model::kind::ObjectKind;
use crate::model::names::{self, CONTROLLER_VERSION};
use crate::model::object::{KubeObject, ObjectLookup, ObjectSource};
use crate::model::release::ReleaseFeature;
use crate::model::status;
use crate::render::refusal::{FieldFault, RefusalKind};

pub static GENERATOR: ConfigGenerator = ConfigGenerator { reads: &[], run };

/// The kinds of object that ask the operator for a `99-` config.
const REQUEST_KINDS: [ObjectKind; 2] = [ObjectKind::KubeletConfig, ObjectKind::ContainerRuntimeConfig];

/// The owners of the configs that a release's operators write, and that mclens does not make again.
const UNSIMULATED_OWNERS: [&str; 4] =
    ["PerformanceProfile", "Network", "InternalReleaseImage", "CRIOCredentialProviderConfig"];

/// What becomes of a config that no generator has written again.
enum LeftoverFate {
    Kept,
    Deleted,
    /// The config keeps the mark of the old build, and so no pool that merges it renders.
    HoldsPoolsBack,
    Unknown(UpgradeUnknown),
}

fn run(objects: &mut Vec<KubeObject>, context: &GeneratorContext<'_>, outcome: &mut GeneratorOutcome) {
    if context.upgraded_from.is_none() {
        return;
    }
    for refused in std::mem::take(&mut outcome.refused) {
        hold_pools_back(refused, objects, context, outcome);
    }
    report_failing_requests(objects, context, outcome);

    let leftovers = objects.source_configs().filter(|config| config.source != ObjectSource::Generated);
    let fates: Vec<(KubeObject, LeftoverFate)> =
        leftovers.map(|config| (config.clone(), decide_fate(config, objects, context, outcome))).collect();
    for (config, fate) in fates {
        let pools = context.pools.iter().filter(|pool| pool.selects(&config));
        let pools = pools.map(|pool| AffectedPools::Only(pool.name().to_owned()));
        match fate {
            LeftoverFate::Kept => {}
            LeftoverFate::Deleted => objects.retain(|object| object.identity() != config.identity()),
            LeftoverFate::HoldsPoolsBack => {
                let route = "metadata.annotations";
                let rule = format!(
                    "{CONTROLLER_VERSION} marks it as the old operator's, and the new one does not write it again; \
                     remove that annotation, or the config"
                );
                let fault = FieldFault::new(RefusalKind::Labels, route, config.tree.line_at(route), rule);
                for pool in pools {
                    outcome.refuse(fault.clone().in_object(&config), pool, true);
                }
            }
            LeftoverFate::Unknown(unknown) => {
                for pool in pools {
                    outcome.add_caveat(pool, unknown.clone());
                }
            }
        }
    }
}

/// Records which pools stay on their old render because of a refused input.
///
/// An input whose config exists leaves that config with the old mark, which stops every pool that merges it. A request
/// that never got a config stops only the pools that it selects, and only in the releases that wait for it.
fn hold_pools_back(
    refused: RefusedInput,
    objects: &[KubeObject],
    context: &GeneratorContext<'_>,
    outcome: &mut GeneratorOutcome,
) {
    let input = &refused.refusal.object;
    let has_config = objects.source_configs().any(|config| config.is_owned_by(input));
    if has_config || !REQUEST_KINDS.contains(&input.kind) {
        return outcome.refuse(refused.refusal, refused.pools, true);
    }
    let waits = context.release().has(ReleaseFeature::RENDER_WAITS_FOR_REQUESTS);
    for pool in context.pools.iter().filter(|pool| selection::selects(input, pool)) {
        outcome.refuse(refused.refusal.clone(), AffectedPools::Only(pool.name().to_owned()), waits);
    }
}

/// Adds a caveat for each request that the cluster reports as failing, although mclens finds no fault in it.
fn report_failing_requests(objects: &[KubeObject], context: &GeneratorContext<'_>, outcome: &mut GeneratorOutcome) {
    let is_stored_request =
        |object: &&KubeObject| REQUEST_KINDS.contains(&object.kind) && object.source == ObjectSource::ClusterDump;
    for request in objects.iter().filter(is_stored_request) {
        let is_failing = status::conditions(request).last().is_some_and(|condition| condition.name == "Failure");
        if is_failing && !is_refused(request, outcome) {
            let pools =
                AffectedPools::from_pools(context.pools.iter().filter(|pool| selection::selects(request, pool)));
            outcome.add_caveat(pools, UpgradeUnknown::RequestFailing(request.title()));
        }
    }
}

fn is_refused(object: &KubeObject, outcome: &GeneratorOutcome) -> bool {
    outcome.refused.iter().any(|refused| refused.refusal.object.identity() == object.identity())
}

fn decide_fate(
    config: &KubeObject,
    objects: &[KubeObject],
    context: &GeneratorContext<'_>,
    outcome: &GeneratorOutcome,
) -> LeftoverFate {
    let name = config.name();
    let not_remade = || LeftoverFate::Unknown(UpgradeUnknown::ConfigNotRemade(name.to_owned()));
    if context.operator.has_generated(config) {
        return LeftoverFate::Kept;
    }
    if is_written_by_unsimulated_operator(config, context) {
        return not_remade();
    }
    // These configs are there to carry an old default into later releases.
    if names::is_made_unasked(name) {
        return LeftoverFate::Kept;
    }
    let has_mark = config.annotation(CONTROLLER_VERSION).is_some();
    let request_kind = request_kind_in_name(name);
    if names::is_generated_at_startup(name) || request_kind.is_some() {
        if let Some(owner) = find_absent_request(config, objects) {
            return LeftoverFate::Unknown(UpgradeUnknown::OwnerAbsent { config: name.to_owned(), owner });
        }
        // The report gives the generator's own reason for not writing the config.
        if has_generator_failed(config, context, outcome) {
            return LeftoverFate::Kept;
        }
        let is_node_setting = request_kind.is_some() || name.ends_with("-generated-kubelet");
        if !is_node_setting || !context.release().has(ReleaseFeature::NODE_GENERATORS) {
            return not_remade();
        }
        // The operator's `cleanUpDuplicatedMC` runs after each sync, and so for `99-` only if there is a request.
        if request_kind.is_none_or(|kind| objects.with_kind(kind).any(|request| !is_refused(request, outcome))) {
            return LeftoverFate::Deleted;
        }
    }
    if has_mark && context.release().has(ReleaseFeature::REFUSES_CONFIGS_OF_OTHER_BUILDS) {
        LeftoverFate::HoldsPoolsBack
    } else {
        LeftoverFate::Kept
    }
}

fn is_written_by_unsimulated_operator(config: &KubeObject, context: &GeneratorContext<'_>) -> bool {
    let release = context.release();
    if config.is_cpu_partitioning_config() {
        return !tuning::partitioning::is_up_to_date(config, context);
    }
    let holds_runc = config.name().starts_with("00-override-") && config.name().ends_with("-default-container-runtime");
    if holds_runc {
        return context.operator.payload.is_okd() && release.has(ReleaseFeature::OKD_LEAVES_RUNC);
    }
    let is_tuned = names::pool_of_tuned_config(config.name()).is_some() && config.is_operator_made();
    is_tuned || config.owners().any(|(kind, _)| UNSIMULATED_OWNERS.contains(&kind))
}

/// Returns the kind of request whose controller takes a config of this name for one of its own.
fn request_kind_in_name(name: &str) -> Option<ObjectKind> {
    if name.contains("generated-containerruntime") {
        return Some(ObjectKind::ContainerRuntimeConfig);
    }
    (name.starts_with("99") && name.contains("generated-kubelet")).then_some(ObjectKind::KubeletConfig)
}

/// Returns the title of the request that owns `config`, if the dump lacks it. The cluster has it, since Kubernetes
/// deletes a config together with its owner.
fn find_absent_request(config: &KubeObject, objects: &[KubeObject]) -> Option<String> {
    let is_request = |kind: &str| REQUEST_KINDS.iter().filter_map(|kind| kind.api()).any(|api| api.name == kind);
    let (kind, name) = config.owners().find(|(kind, name)| is_request(kind) && !name.is_empty())?;
    let is_at_hand = objects.iter().any(|object| config.is_owned_by(object));
    (!is_at_hand).then(|| format!("{kind} {name}"))
}

/// Whether a generator has refused an input, or has left out a config, for a pool that merges `config`.
fn has_generator_failed(config: &KubeObject, context: &GeneratorContext<'_>, outcome: &GeneratorOutcome) -> bool {
    let left_out = outcome.caveats.iter().filter(|known| matches!(known.caveat.reason, CaveatReason::ConfigLeftOut(_)));
    let refused = outcome.refused.iter().filter(|refused| refused.stops_edit);
    let mut failures = left_out.map(|known| &known.pools).chain(refused.map(|refused| &refused.pools));
    let is_own_pool = |pool: &str| config.role() == Some(pool);
    failures.any(|pools| context.pools.iter().any(|pool| is_own_pool(pool.name()) && pools.includes(pool)))
}
