//! This file makes the stock configs of a cluster that has just been upgraded. The ControllerConfig gets the new
//! release's images and keeps the rest, and the new templates run on that.

use super::template_data;
use crate::content::resource;
use crate::generate::config::source_text;
use crate::generate::controller_config::bootstrap::is_needed;
use crate::generate::controller_config::images::{ImageField, image_fields};
use crate::generate::interface::{self, GeneratorContext};
use crate::generate::outcome::{AffectedPools, GeneratorOutcome};
use crate::generate::templates::data::{INTERNAL_PULL_SECRET, STORAGE_DRIVER, TLS_CIPHER_SUITES};
use crate::generate::templates::{TemplateData, TemplateReads};
use crate::generate::upgrade::inputs::takes_os_from_streams;
use crate::generate::upgrade::{FormerCluster, placeholder_image};
use crate::model::caveat::{SimulationObstacle, UpgradeUnknown};
use crate::model::controller_config::ControllerConfigSpec;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::paths;
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::JsonTree;

/// Updates the ControllerConfig among `objects`, and replaces the stock configs.
pub fn write(
    objects: &mut Vec<KubeObject>,
    former: FormerCluster<'_>,
    context: &GeneratorContext<'_>,
    outcome: &mut GeneratorOutcome,
) {
    let Some(templates) = &context.operator.templates else {
        return outcome.leave_out_config(AffectedPools::Everywhere, SimulationObstacle::NoTemplates);
    };
    let Some(mut controller) = objects.last_with_kind(ObjectKind::ControllerConfig).cloned() else {
        return outcome.leave_out_config(AffectedPools::Everywhere, SimulationObstacle::NoControllerConfig);
    };
    let mut spec = controller.spec().clone();
    let images = image_fields(&context.operator.payload, context.release());
    set_images(&mut spec, &images, takes_os_from_streams(objects, &context.gates(objects)));
    migrate_fields(&mut spec, former.operator.release, context.release());

    let data = template_data(&spec, objects, context);
    let rendering = match templates.render(&data, None) {
        Ok(rendering) => rendering,
        Err(failure) => {
            let obstacle = SimulationObstacle::TemplatesFailed(failure.to_string());
            return outcome.leave_out_config(AffectedPools::Everywhere, obstacle);
        }
    };
    let reads = rendering.reads();
    // Without a release image no image is known, and one caveat says so.
    if context.operator.payload.images.is_some() {
        for field in images.into_iter().filter(|field| is_needed(field.route, Some(&reads))) {
            if let Err(obstacle) = field.image {
                outcome.leave_out_config(AffectedPools::Everywhere, obstacle);
            }
        }
    }
    for unknown in find_unknown_data(&data, &reads, former) {
        outcome.add_caveat(AffectedPools::Everywhere, unknown);
    }

    controller.tree.set("spec", spec);
    interface::store(objects, controller);
    for generated in rendering.configs {
        interface::store_generated(objects, generated, None);
    }
}

/// Sets each image of the new release, or a placeholder for one that is not known.
fn set_images(spec: &mut JsonTree, images: &[ImageField<'_>], is_os_from_streams: bool) {
    for field in images {
        let is_os =
            [ControllerConfigSpec::BASE_OS_IMAGE, ControllerConfigSpec::EXTENSIONS_IMAGE].contains(&field.route);
        match field.image {
            _ if is_os && is_os_from_streams => spec.set_at(field.route, placeholder_image(field.tag)),
            // The operator merges the new spec into the old, in which an empty value replaces nothing.
            Ok("") => {}
            Ok(image) => spec.set_at(field.route, image),
            Err(_) => spec.set_at(field.route, placeholder_image(field.tag)),
        }
    }
}

/// Rewrites the fields that the `new` release spells in another way than the `old`.
fn migrate_fields(spec: &mut JsonTree, old: Release, new: Release) {
    let is_ipv6_first = ControllerConfigSpec(spec).cluster_dns_ip().text().contains(':');
    let is_dual_stack = spec.get(ControllerConfigSpec::IP_FAMILIES).text() == "DualStack";
    if is_dual_stack && is_ipv6_first && new.has(ReleaseFeature::IPV6_PRIMARY_FAMILY) {
        spec.set(ControllerConfigSpec::IP_FAMILIES, "DualStackIPv6Primary");
    }
    if new.has(ReleaseFeature::ADDRESS_LISTS) && !old.has(ReleaseFeature::ADDRESS_LISTS) {
        let platforms = spec.at_mut(ControllerConfigSpec::PLATFORM_STATUS).and_then(JsonTree::entries_mut);
        for (_, platform) in platforms.into_iter().flatten() {
            for (single, list) in [("apiServerInternalIP", "apiServerInternalIPs"), ("ingressIP", "ingressIPs")] {
                if !platform.get(single).is_zero() && platform.get(list).is_zero() {
                    platform.set(list, JsonTree::list([platform.get(single).clone()]));
                }
            }
        }
    }
}

/// Returns what the new templates read and the dump does not show.
fn find_unknown_data(data: &TemplateData, reads: &TemplateReads, former: FormerCluster<'_>) -> Vec<UpgradeUnknown> {
    let mut unknown = Vec::new();
    for (route, kind) in [(TLS_CIPHER_SUITES, ObjectKind::ApiServer), (STORAGE_DRIVER, ObjectKind::Storage)] {
        if data.assumed.contains(&route) && reads.contains_key(route) {
            unknown.push(UpgradeUnknown::ObjectAbsent(kind));
        }
    }
    if reads.contains_key(INTERNAL_PULL_SECRET) && !is_registry_secret_known(data, former) {
        unknown.push(UpgradeUnknown::RegistrySecretUnknown);
    }
    unknown
}

/// Whether the old release has written the ControllerConfig's registry secret into its file. Otherwise the field is
/// new, or a tool has redacted it.
fn is_registry_secret_known(data: &TemplateData, former: FormerCluster<'_>) -> bool {
    let in_field = resource::decode_base64_text(data.tree.get(INTERNAL_PULL_SECRET).text());
    let in_file = source_text(former.objects, "00-worker", paths::INTERNAL_PULL_SECRET).unwrap_or_default();
    former.operator.release.has(ReleaseFeature::CONTROLLER_HAS_REGISTRY_SECRET)
        && in_field.is_some_and(|text| text.trim() == in_file.trim())
}
