//! This file adds the configs that later z-streams of some releases give a pool without any input.

use crate::generate::config::GeneratedConfig;
use crate::generate::interface::{self, GeneratorContext};
use crate::generate::outcome::{AffectedPools, GeneratorOutcome};
use crate::generate::{kubelet, runtime};
use crate::model::caveat::{CaveatReason, PredictionNote};
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::pool::{BUILT_IN_POOLS, Pool};
use crate::model::release::DatedChange;
use crate::payload::build_date::ChangePresence;

/// Adds those of the configs that this build gives `pool`, unless they exist, and removes those that it has withdrawn.
pub(super) fn add_configs(
    objects: &mut Vec<KubeObject>,
    pool: &Pool,
    context: &GeneratorContext<'_>,
    outcome: &mut GeneratorOutcome,
) {
    let release = context.release();
    if context.upgraded_from.is_some() && withdraws_auto_sizing_config(pool, context) {
        let name = kubelet::auto_sizing_disabled_config(pool.name(), release).name;
        objects.retain(|object| !(object.is_source_config() && object.name() == name));
    }
    for (change, generated) in possible_configs(pool.name(), context) {
        if objects.find_named(ObjectKind::MachineConfig, &generated.name).is_some() {
            continue;
        }
        let config = generated.name.clone();
        let pools = AffectedPools::from_pools([pool]);
        match presence(change, &config, context) {
            ChangePresence::Absent => continue,
            ChangePresence::Present => {}
            ChangePresence::AssumedPresent => {
                outcome.note(pools, PredictionNote::LaterConfigIncluded { config, release })
            }
            ChangePresence::Unknown => {
                outcome.add_caveat(pools, CaveatReason::BuildDateUnknown { config, release, since: change.merged });
            }
        }
        interface::store_generated(objects, generated, None);
    }
}

/// Whether this build deletes the auto-sizing config that an earlier one has given to `pool`.
fn withdraws_auto_sizing_config(pool: &Pool, context: &GeneratorContext<'_>) -> bool {
    let change = DatedChange::AUTO_SIZING_DELETED_FROM_OTHER_POOLS;
    change.belongs_to(context.release())
        && !BUILT_IN_POOLS.contains(&pool.name())
        && context.operator.payload.presence_of(change) == ChangePresence::Present
}

/// Returns each config that some build of the release gives the pool, with the change that brought it.
fn possible_configs(pool: &str, context: &GeneratorContext<'_>) -> Vec<(DatedChange, GeneratedConfig)> {
    let release = context.release();
    let is_built_in = BUILT_IN_POOLS.contains(&pool);
    let skips_other_pools = context.operator.payload.presence_of(DatedChange::AUTO_SIZING_SKIPS_OTHER_POOLS);
    let mut configs = Vec::new();
    if is_built_in || matches!(skips_other_pools, ChangePresence::Absent | ChangePresence::Unknown) {
        configs.push((DatedChange::AUTO_SIZING_DISABLED_CONFIG, kubelet::auto_sizing_disabled_config(pool, release)));
    }
    if is_built_in {
        configs.push((DatedChange::DEFAULT_RUNTIME_CONFIG, runtime::default_runtime_config(pool, release)));
        configs.push((DatedChange::DEFAULT_ULIMITS_CONFIG, runtime::default_ulimits_config(pool, release)));
    }
    configs.retain(|(change, _)| change.belongs_to(release));
    configs
}

/// Returns whether the build has `change`, which brought the config of this name. Where the build has no date, a dump
/// that came with the install shows it.
fn presence(change: DatedChange, config: &str, context: &GeneratorContext<'_>) -> ChangePresence {
    let by_date = context.operator.payload.presence_of(change);
    // The runtime's configs are made once. If the old build could make one and the dump lacks it, it was deleted.
    let is_made_once = config.starts_with("00-override-");
    if let Some(former) = context.upgraded_from.filter(|former| change.belongs_to(former.operator.release))
        && is_made_once
        && by_date != ChangePresence::Absent
    {
        return match former.operator.payload.presence_of(change) {
            ChangePresence::Absent => by_date,
            ChangePresence::Present => ChangePresence::Absent,
            ChangePresence::AssumedPresent | ChangePresence::Unknown => ChangePresence::Unknown,
        };
    }
    let dumped = context.operator.install.as_ref().map_or(&[][..], |install| &install.dumped_configs);
    if dumped.is_empty() || matches!(by_date, ChangePresence::Present | ChangePresence::Absent) {
        return by_date;
    }
    if dumped.iter().any(|name| name == config) { ChangePresence::Present } else { ChangePresence::Absent }
}
