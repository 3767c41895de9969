//! This file says which of a release's images go into which fields of the ControllerConfig's spec.

use crate::model::caveat::SimulationObstacle;
use crate::model::controller_config::ControllerConfigSpec;
use crate::model::release::{Release, ReleaseFeature};
use crate::payload::ReleasePayload;
use crate::payload::images::ImageList;

/// The images in the spec, each as its route, its tag in the image list, and the releases that have it.
const IMAGES: [(&str, &str, ReleaseFeature); 14] = [
    ("images.machineConfigOperator", "machine-config-operator", ReleaseFeature::TEMPLATE_CONTROLLER),
    ("images.apiServerWatcherKey", "machine-config-operator", ReleaseFeature::TEMPLATE_CONTROLLER),
    ("images.infraImageKey", "pod", ReleaseFeature::TEMPLATE_CONTROLLER),
    ("images.keepalivedImage", "keepalived-ipfailover", ReleaseFeature::TEMPLATE_CONTROLLER),
    ("images.corednsImage", "coredns", ReleaseFeature::TEMPLATE_CONTROLLER),
    ("images.haproxyImage", "haproxy-router", ReleaseFeature::TEMPLATE_CONTROLLER),
    ("images.baremetalRuntimeCfgImage", "baremetal-runtimecfg", ReleaseFeature::TEMPLATE_CONTROLLER),
    ("images.kubeRbacProxyImage", "kube-rbac-proxy", ReleaseFeature::RBAC_PROXY_IMAGE),
    ("images.dockerRegistryImage", "docker-registry", ReleaseFeature::REGISTRY_IMAGE),
    (ControllerConfigSpec::OS_IMAGE_URL, "machine-os-content", ReleaseFeature::OS_CONTENT_IMAGE),
    (ControllerConfigSpec::BASE_OS_IMAGE, "rhel-coreos-8", ReleaseFeature::COREOS_8_IMAGES),
    (ControllerConfigSpec::EXTENSIONS_IMAGE, "rhel-coreos-8-extensions", ReleaseFeature::COREOS_8_IMAGES),
    (ControllerConfigSpec::BASE_OS_IMAGE, "rhel-coreos", ReleaseFeature::COREOS_IMAGES),
    (ControllerConfigSpec::EXTENSIONS_IMAGE, "rhel-coreos-extensions", ReleaseFeature::COREOS_IMAGES),
];

/// The tags of OKD's OS image on CentOS Stream CoreOS: the newer one, and the one up to 4.15.
const CENTOS_TAGS: [&str; 2] = ["stream-coreos", "centos-stream-coreos-9"];
const FEDORA_TAG: &str = "fedora-coreos";

/// One field of the spec that names an image.
pub struct ImageField<'a> {
    pub route: &'static str,
    /// The image's tag in the release's image list.
    pub tag: &'static str,
    /// The pull spec, or why it is not known.
    pub image: Result<&'a str, SimulationObstacle>,
}

/// Returns each such field that `release` has, with the image that `payload` lists for it.
pub fn image_fields(payload: &ReleasePayload, release: Release) -> Vec<ImageField<'_>> {
    let images = payload.images_for(release);
    let okd_images = images.as_ref().ok().filter(|_| payload.is_okd()).and_then(|images| okd_os_images(images));
    let mut fields = Vec::new();
    for (route, tag, _) in IMAGES.into_iter().filter(|(.., releases)| release.has(*releases)) {
        let image = match okd_images.iter().flatten().find(|(okd_route, _)| *okd_route == route) {
            Some((_, image)) => Ok(*image),
            None => images.clone().and_then(|images| images.image(tag).ok_or(SimulationObstacle::NoImageTag(tag))),
        };
        fields.push(ImageField { route, tag, image });
    }
    fields
}

/// Returns the OS image and the extensions image of a release of OKD, each with its route. OKD builds the operator for
/// one of two systems, and the operator goes on without an extensions image.
fn okd_os_images(images: &ImageList) -> Option<[(&'static str, &str); 2]> {
    let tags: &[&str] = if images.version().contains("scos") { &CENTOS_TAGS } else { &[FEDORA_TAG, CENTOS_TAGS[0]] };
    let (tag, base) = tags.iter().find_map(|tag| Some((tag, images.image(tag)?)))?;
    let extensions = images.image(&format!("{tag}-extensions")).unwrap_or_default();
    Some([(ControllerConfigSpec::BASE_OS_IMAGE, base), (ControllerConfigSpec::EXTENSIONS_IMAGE, extensions)])
}
