//! This file finds what the operator asks an administrator to acknowledge before a minor upgrade.
//!
//! No dump shows the answers. A ClusterVersion reports an open question as `Upgradeable=False`, so these are needed only
//! for a dump without its conditions.

use crate::cluster::Cluster;
use crate::model::controller_config::ControllerConfigSpec;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::release::{ReleaseFeature, UpgradeStep};
use crate::model::status;

/// A question that the operator puts into the ConfigMap `admin-gates`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AdminAcknowledgement {
    AwsAndGcpBootImages,
    ArmBootLoaders,
    MirroredSignatures,
    AzureAndVsphereBootImages,
}

impl AdminAcknowledgement {
    /// Returns the key that answers the question in the ConfigMap `admin-acks`.
    pub fn key(self) -> &'static str {
        match self {
            Self::AwsAndGcpBootImages => "ack-4.18-boot-image-opt-out-in-4.19",
            Self::ArmBootLoaders => "ack-4.18-aarch64-bootloader-4.19",
            Self::MirroredSignatures => "ack-4.20-sigstore-in-4.21",
            Self::AzureAndVsphereBootImages => "ack-4.21-boot-image-opt-out-in-4.22",
        }
    }
}

pub(super) fn find_acknowledgements(cluster: &Cluster, step: UpgradeStep) -> Vec<AdminAcknowledgement> {
    use AdminAcknowledgement::*;
    let objects = cluster.objects();
    let is_reported = objects.with_kind(ObjectKind::ClusterVersion).flat_map(status::conditions).next().is_some();
    let Some(controller) = ControllerConfigSpec::find(objects) else { return Vec::new() };
    if step != UpgradeStep::Minor || is_reported {
        return Vec::new();
    }
    let platform = controller.infrastructure().platform_type().text();
    let is_azure_stack =
        controller.infrastructure().platform_status().at("azure.cloudName").text() == "AzureStackCloud";
    let sets_boot_images = |object: &KubeObject| !object.spec().at("managedBootImages.machineManagers").is_null();
    let lacks_choice = !objects.with_kind(ObjectKind::MachineConfiguration).any(sets_boot_images);
    let is_arm = |node: &KubeObject| node.status().at("nodeInfo.architecture").text() == "arm64";
    let is_digest_mirror =
        |object: &KubeObject| matches!(object.kind, ObjectKind::ContentSourcePolicy | ObjectKind::DigestMirrorSet);
    let questions = [
        (
            AwsAndGcpBootImages,
            ReleaseFeature::ASKS_ABOUT_AWS_AND_GCP_BOOT_IMAGES,
            matches!(platform, "AWS" | "GCP") && lacks_choice,
        ),
        (ArmBootLoaders, ReleaseFeature::ASKS_ABOUT_ARM_BOOT_LOADERS, objects.with_kind(ObjectKind::Node).any(is_arm)),
        (MirroredSignatures, ReleaseFeature::ASKS_ABOUT_MIRRORED_SIGNATURES, objects.iter().any(is_digest_mirror)),
        (
            AzureAndVsphereBootImages,
            ReleaseFeature::ASKS_ABOUT_AZURE_AND_VSPHERE_BOOT_IMAGES,
            matches!(platform, "Azure" | "VSphere") && !is_azure_stack && lacks_choice,
        ),
    ];
    let asked = questions.into_iter().filter(|(_, releases, applies)| *applies && cluster.release().has(*releases));
    asked.map(|(question, ..)| question).collect()
}
