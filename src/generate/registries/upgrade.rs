//! This file writes the registries configs again after an upgrade, from the new templates and in the new release's way.

use super::reconcile::{RegeneratedFiles, decode_files, merged_roles, new_config};
use super::{RegistriesFiles, RegistriesGenerator, RegistriesInputs, honours_image_policies};
use crate::content::json;
use crate::content::registries::RegistriesConf;
use crate::generate::interface::{self, GeneratorContext};
use crate::generate::outcome::{AffectedPools, GeneratorOutcome};
use crate::generate::upgrade::FormerCluster;
use crate::model::caveat::{CaveatReason, SimulationObstacle, UpgradeUnknown};
use crate::model::gates::FeatureGates;
use crate::model::names;
use crate::model::object::{KubeObject, ObjectLookup, ObjectSource};
use crate::model::words::distinct;
use crate::render::renderer::Renderer;

/// Writes the config of each role. `read` are the objects that the new release generates it from.
pub(super) fn write(
    objects: &mut Vec<KubeObject>,
    read: &[KubeObject],
    former: FormerCluster<'_>,
    context: &GeneratorContext<'_>,
    outcome: &mut GeneratorOutcome,
) {
    let release = context.release();
    let inputs = RegistriesInputs::from_objects(read, release, Renderer::Cluster);
    let old_inputs = inputs_before_upgrade(former);
    for role in distinct(context.pools.iter().flat_map(merged_roles)) {
        let pools = AffectedPools::Roles(vec![role.to_owned()]);
        let is_roles_config =
            |config: &&KubeObject| config.role() == Some(role) && names::is_generated_registries(config.name());
        let mut config = match objects.source_configs().find(is_roles_config) {
            Some(existing) => existing.clone(),
            None if read.is_empty() || !names::TEMPLATED_POOLS.contains(&role) => continue,
            None => new_config(objects, role, release, Renderer::Cluster),
        };
        let Some(current) = decode_files(&config) else {
            outcome.leave_out_config(pools, SimulationObstacle::UnreadableConfig(config.name().to_owned()));
            continue;
        };
        let old_generator = RegistriesGenerator::new(former.objects, role, former.operator.release);
        let explained = RegeneratedFiles::from_nothing(&old_generator, &old_inputs);
        let generator = RegistriesGenerator::new(objects, role, release);
        let regenerated = if current.is_empty() || explained.is_ok_and(|old| have_same_meaning(&old.files, &current)) {
            RegeneratedFiles::from_nothing(&generator, &inputs)
        } else {
            outcome.add_caveat(pools.clone(), UpgradeUnknown::RegistriesUnexplained(config.name().to_owned()));
            RegeneratedFiles::from_existing(&generator, &inputs, &old_inputs, &current)
        };
        let regenerated = match regenerated {
            Ok(regenerated) => regenerated,
            Err(refusal) => return outcome.refuse(*refusal, AffectedPools::Everywhere, true),
        };
        if let Some(order) = regenerated.signed.unstable_order(release, Renderer::Cluster) {
            outcome.add_caveat(pools, CaveatReason::OrderVaries(order));
        }
        config.tree.set("spec", generator.spec(&regenerated.files));
        interface::store(objects, KubeObject { source: ObjectSource::Generated, ..config });
    }
}

fn inputs_before_upgrade(former: FormerCluster<'_>) -> RegistriesInputs<'_> {
    let release = former.operator.release;
    let reads_policies = honours_image_policies(former.objects, &FeatureGates::new(former.objects, release, None));
    let read = former.objects.iter().filter(|object| reads_policies || !object.kind.is_image_policy());
    RegistriesInputs::from_objects(read, release, Renderer::Cluster)
}

/// Whether two sets of files say the same. The old build may be a z-stream that lays them out in another way.
fn have_same_meaning(generated: &RegistriesFiles, stored: &RegistriesFiles) -> bool {
    let is_stored = |(path, text): &(String, String)| {
        super::text_at(stored, path).is_some_and(|stored_text| has_same_meaning(text, stored_text))
    };
    generated.len() == stored.len() && generated.iter().all(is_stored)
}

fn has_same_meaning(first: &str, second: &str) -> bool {
    if let (Ok(first), Ok(second)) = (json::parse(first), json::parse(second)) {
        return first == second;
    }
    if let (Ok(first), Ok(second)) = (RegistriesConf::parse(first), RegistriesConf::parse(second)) {
        return first == second;
    }
    first == second
}
