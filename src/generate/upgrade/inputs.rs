//! This file changes the objects that the generators read, as an upgrade does: the new release brings its own feature
//! gates, image policies and OS streams, and the old one may have pinned the cgroup mode.

use base64::Engine;

use super::{FormerCluster, placeholder_image};
use crate::generate::interface::{self, ConfigGenerator, GeneratorContext};
use crate::generate::outcome::{AffectedPools, GeneratorOutcome};
use crate::generate::release_objects;
use crate::model::caveat::UpgradeUnknown;
use crate::model::data_url::BASE64;
use crate::model::gates::FeatureGates;
use crate::model::kind::{MACHINE_CONFIG_GROUP, ObjectKind};
use crate::model::object::{KubeObject, ObjectLookup, ObjectSource};
use crate::model::release::ReleaseFeature;
use crate::model::tree::JsonTree;
use crate::payload::image_policies::{RELEASE_POLICY, usual_scopes};

pub static GENERATOR: ConfigGenerator = ConfigGenerator { reads: &[], run };

fn run(objects: &mut Vec<KubeObject>, context: &GeneratorContext<'_>, outcome: &mut GeneratorOutcome) {
    let Some(former) = context.upgraded_from else { return };
    let payload = &context.operator.payload;
    if payload.manifests.is_none() {
        outcome.add_caveat(AffectedPools::Everywhere, UpgradeUnknown::NoReleaseImage(context.release()));
    }
    outcome.add_caveat(AffectedPools::Everywhere, UpgradeUnknown::OtherOperatorsStay);
    update_feature_gate(objects, former, context, outcome);
    if former.operator.release.has(ReleaseFeature::CGROUP_V1_BY_DEFAULT) {
        pin_cgroup_v1(objects);
    }

    let gates = context.gates(objects);
    if payload.lacks_release_policy(objects, &gates) {
        objects.push(placeholder_release_policy(context));
    }
    for policy in payload.policies_for_install(objects, &gates) {
        release_objects::add_policy(objects, policy, context.renderer);
    }
    if takes_os_from_streams(objects, &gates) {
        outcome.add_caveat(AffectedPools::Everywhere, UpgradeUnknown::OsStreams);
        forget_stream_images(objects, context);
    }
}

/// Whether the OS images of the new release come from streams, which its operator looks up in a registry.
pub fn takes_os_from_streams(objects: &[KubeObject], gates: &FeatureGates) -> bool {
    gates.allow(ReleaseFeature::BOOTSTRAP_INSPECTS_OS_IMAGES)
        || objects.last_with_kind(ObjectKind::OsImageStream).is_some()
}

/// Gives the FeatureGate the status of the new release. Where that is not known, the old gates stand for the new.
fn update_feature_gate(
    objects: &mut Vec<KubeObject>,
    former: FormerCluster<'_>,
    context: &GeneratorContext<'_>,
    outcome: &mut GeneratorOutcome,
) {
    let release = context.release();
    let existing = objects.find_named(ObjectKind::FeatureGate, "cluster").cloned();
    if existing.is_none() && release.has(ReleaseFeature::NODE_GENERATORS) {
        outcome.add_caveat(AffectedPools::Everywhere, UpgradeUnknown::ObjectAbsent(ObjectKind::FeatureGate));
    }
    let mut gate = existing.unwrap_or_else(|| {
        KubeObject::synthesize(ObjectKind::FeatureGate, "cluster", JsonTree::empty_map(), "(generated)")
    });
    if !release.has(ReleaseFeature::GATES_FROM_STATUS) {
        return interface::store(objects, gate);
    }
    gate.tree.set("status", status_with_old_gates(former, context));
    interface::store(objects, gate);
    let are_gates_known =
        context.operator.payload.manifests.is_some() || !release.has(ReleaseFeature::GATES_IN_RELEASE_IMAGE);
    if are_gates_known {
        release_objects::add_gate_status(objects, context, outcome);
    }
}

/// Returns a FeatureGate's status that lists the old release's gates under the new version. The gate of image policies
/// follows the new release's default, because it decides whether that release's own policy counts.
fn status_with_old_gates(former: FormerCluster<'_>, context: &GeneratorContext<'_>) -> JsonTree {
    let release = context.release();
    let policy_gate = release.feature_gate_for(ReleaseFeature::IMAGE_POLICIES);
    let is_turned_on = |name: &str| Some(name) == policy_gate && release.has(ReleaseFeature::IMAGE_POLICIES);
    let old_gates = FeatureGates::new(former.objects, former.operator.release, None);
    let list = |wanted: bool| {
        let listed = old_gates.listed().filter(|(name, is_on)| (*is_on || is_turned_on(name)) == wanted);
        JsonTree::list(listed.map(|(name, _)| JsonTree::map([("name", name.into())])))
    };
    let version = context.operator.version().map_or_else(|| release.to_string(), str::to_owned);
    let entry = JsonTree::map([("version", version.into()), ("enabled", list(true)), ("disabled", list(false))]);
    JsonTree::map([("featureGates", JsonTree::list([entry]))])
}

/// Writes `v1` into an empty cgroup mode, as the last release with that default does before the next changes it.
fn pin_cgroup_v1(objects: &mut [KubeObject]) {
    for node_config in objects.iter_mut().filter(|object| object.kind == ObjectKind::NodeConfig) {
        if node_config.spec().get("cgroupMode").is_zero() {
            node_config.tree.set_at("spec.cgroupMode", "v1");
        }
    }
}

/// Returns a policy with the scopes of the release's own and a made-up key. It shows which files that policy changes.
fn placeholder_release_policy(context: &GeneratorContext<'_>) -> KubeObject {
    let key = BASE64.encode("-----BEGIN PUBLIC KEY-----\nunknown\n-----END PUBLIC KEY-----\n");
    let scopes = usual_scopes(context.release()).into_iter().map(JsonTree::from);
    let mut spec = JsonTree::map([("scopes", JsonTree::list(scopes))]);
    spec.set_at("policy.rootOfTrust.policyType", "PublicKey");
    spec.set_at("policy.rootOfTrust.publicKey.keyData", key);
    let policy = KubeObject::synthesize(ObjectKind::ClusterImagePolicy, RELEASE_POLICY, spec, "(the new release)");
    KubeObject { source: ObjectSource::Generated, ..policy }
}

/// Replaces the old release's images in the OSImageStream. The streams themselves, and each pool's choice, stay.
fn forget_stream_images(objects: &mut [KubeObject], context: &GeneratorContext<'_>) {
    for streams in objects.iter_mut().filter(|object| object.kind == ObjectKind::OsImageStream) {
        if context.release().has(ReleaseFeature::OS_IMAGE_STREAM_V1) {
            streams.tree.set("apiVersion", format!("{MACHINE_CONFIG_GROUP}/v1"));
        }
        for stream in streams.tree.items_at_mut("status.availableStreams") {
            let name = stream.get("name").text().to_owned();
            stream.set("osImage", placeholder_image(&name));
            stream.set("osExtensionsImage", placeholder_image(&format!("{name}-extensions")));
        }
    }
}
