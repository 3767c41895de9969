//! This file builds the ControllerConfig that the bootstrap host makes from an install's files and the release's
//! images.

use super::images::{ImageField, image_fields};
use super::{
    cloud_config, cloud_config_key, cloud_config_map_name, encode_bytes_field, find_config_map, rewrites_cloud_config,
    update_spec,
};
use crate::generate::kubelet;
use crate::generate::templates::TemplateReads;
use crate::generate::templates::data::GATES;
use crate::input::install::{BUNDLE_FILE, CLOUD_CA_FILE, InstallFiles, InstallKind, PROXY_FILE};
use crate::model::caveat::{Assumption, SimulationObstacle};
use crate::model::controller_config::ControllerConfigSpec;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup, ObjectSource};
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::JsonTree;
use crate::model::well_known_objects::{BUNDLE_KEY, MANAGED_CLOUD_CONFIG};
use crate::model::words::distinct;
use crate::payload::ReleasePayload;
use crate::render::refusal::Refusal;

/// The manifests that the bootstrap host reads under a fixed file name, each with its kind and the fields that it
/// fills.
const MANIFESTS: [(&str, ObjectKind, &[&str]); 4] = [
    (
        "cluster-infrastructure-02-config.yml",
        ObjectKind::Infrastructure,
        &[ControllerConfigSpec::INFRA, ControllerConfigSpec::CLOUD_CONFIG],
    ),
    (
        "cluster-network-02-config.yml",
        ObjectKind::Network,
        &[ControllerConfigSpec::CLUSTER_DNS_IP, ControllerConfigSpec::IP_FAMILIES, ControllerConfigSpec::NETWORK_TYPE],
    ),
    ("cluster-dns-02-config.yml", ObjectKind::Dns, &[ControllerConfigSpec::DNS]),
    (PROXY_FILE, ObjectKind::Proxy, &[ControllerConfigSpec::PROXY]),
];

/// The fields that hold certificates, each with the installer's file that fills it.
const CERTIFICATES: [(&str, &str); 2] = [
    ("rootCAData", "tls/root-ca.crt"),
    ("kubeAPIServerServingCAData", "tls/kube-apiserver-complete-client-ca-bundle.crt"),
];

/// The bootstrap host's ControllerConfig, as far as the inputs show it.
#[derive(Clone, Debug, Default)]
pub struct BootstrapControllerConfig {
    /// The spec, without the fields in `missing_fields`.
    pub spec: JsonTree,
    /// Each route that could not be filled, and what would fill it.
    pub missing_fields: Vec<(&'static str, SimulationObstacle)>,
    /// The values that another operator computes on the bootstrap host, and that mclens has guessed.
    pub assumed: Vec<Assumption>,
    pub refusals: Vec<Refusal>,
    /// What the bootstrap host has beside the install's manifests, as far as it is known: the FeatureGate with its
    /// status, and the host's own ControllerConfig.
    pub host_objects: Vec<KubeObject>,
    /// The inputs lack the right FeatureGate with a status, and the release image is at hand to give one.
    pub takes_gates_from_release: bool,
    /// The FeatureGate's spec that the install-config asks for, which counts if no manifest has one.
    pub requested_gates: JsonTree,
    /// The names of the operator's configs in a dump that came with the install. They show which its build makes.
    pub dumped_configs: Vec<String>,
}

impl BootstrapControllerConfig {
    /// Builds the ControllerConfig of `install`. `objects` may hold what a log bundle has: the rewritten cloud config
    /// and the host's own ControllerConfig.
    pub fn new(install: &InstallFiles, objects: &[KubeObject], payload: &ReleasePayload, release: Release) -> Self {
        let host_configs =
            objects.with_kind(ObjectKind::ControllerConfig).filter(|config| config.source == ObjectSource::HostCopy);
        let mut config = Self {
            host_objects: payload.feature_gate.iter().chain(host_configs).cloned().collect(),
            requested_gates: requested_gates(&install.config().unwrap_or_default()),
            dumped_configs: dumped_config_names(objects),
            ..Self::default()
        };
        for (file, kind, routes) in MANIFESTS {
            match install.object_in_fixed_file(file).filter(|object| object.kind == kind) {
                Some(object) => {
                    if let Err(refusal) = update_spec(&mut config.spec, &object, release) {
                        config.refusals.push(*refusal);
                    }
                }
                None => config.mark_missing(routes, SimulationObstacle::NoInstallManifest(file)),
            }
        }
        let bundle = install.object_in_fixed_file(BUNDLE_FILE);
        config.spec.set(
            ControllerConfigSpec::TRUST_BUNDLE,
            encode_bytes_field(bundle.as_ref().map_or("", |map| map.tree.get("data").get(BUNDLE_KEY).text())),
        );
        for (route, path) in CERTIFICATES {
            match install.asset(path) {
                Some(asset) => config.spec.set(route, encode_bytes_field(asset.text())),
                None => config.mark_missing(&[route], SimulationObstacle::NoInstallCertificates),
            }
        }
        config.spec.set(
            ControllerConfigSpec::CLOUD_CA,
            encode_bytes_field(install.asset(CLOUD_CA_FILE).map_or("", |asset| asset.text())),
        );
        config.set_cloud_config(install, objects);
        config.set_images(payload, release);
        if let Some(image) = install.release_image() {
            config.spec.set(ControllerConfigSpec::RELEASE_IMAGE, image);
        }
        if release.has(ReleaseFeature::GATES_FROM_STATUS)
            && let Some(obstacle) = payload.feature_gate_obstacle(install, release)
        {
            config.takes_gates_from_release = payload.manifests.is_some();
            if !config.takes_gates_from_release {
                config.mark_missing(&[GATES], obstacle);
            }
        }
        if install.kind == InstallKind::Agent {
            // No further input would give the render of such an install, so none is asked for.
            for (_, obstacle) in &mut config.missing_fields {
                *obstacle = SimulationObstacle::AssistedServiceConfigs;
            }
        }
        config
    }

    fn mark_missing(&mut self, routes: &[&'static str], obstacle: SimulationObstacle) {
        self.missing_fields.extend(routes.iter().map(|route| (*route, obstacle.clone())));
    }

    fn set_cloud_config(&mut self, install: &InstallFiles, objects: &[KubeObject]) {
        const ROUTE: &str = ControllerConfigSpec::CLOUD_CONFIG;
        let spec = self.spec.clone();
        let manifests = install.bootstrap_objects();
        let place @ (_, name) = cloud_config_map_name(&spec);
        let key = cloud_config_key(&spec);
        let users_map = find_config_map(&manifests, place);
        if name.is_empty() {
            self.spec.set(ROUTE, "");
        } else if let Some(data) = find_config_map(objects, MANAGED_CLOUD_CONFIG).map(|map| map.tree.get("data")) {
            self.spec.set(ROUTE, data.find("cloud.conf").unwrap_or(data.get(key)).text());
        } else if let Some(users_map) = users_map {
            match cloud_config::rewrite(users_map, &spec) {
                Ok(text) => self.spec.set(ROUTE, text),
                Err(refusal) => self.refusals.push(*refusal),
            }
            if !rewrites_cloud_config(&spec) {
                self.assumed.push(Assumption::CloudConfigCopied(users_map.title()));
            }
        } else {
            self.mark_missing(&[ROUTE], SimulationObstacle::NoBootstrapCloudConfig);
        }
    }

    fn set_images(&mut self, payload: &ReleasePayload, release: Release) {
        self.spec.set(ControllerConfigSpec::OS_IMAGE_URL, "");
        for ImageField { route, image, .. } in image_fields(payload, release) {
            match image {
                Ok(image) => self.spec.set_at(route, image),
                Err(obstacle) => self.mark_missing(&[route], obstacle),
            }
        }
    }

    /// Returns why the feature gates of the bootstrap host are unknown, if they are.
    pub fn feature_gate_obstacle(&self) -> Option<&SimulationObstacle> {
        self.missing_fields.iter().find(|(route, _)| *route == GATES).map(|(_, obstacle)| obstacle)
    }

    /// Returns what must be added to the inputs before the render can be named.
    ///
    /// With `reads`, only the fields that those templates read count, and the OS images, which every render has.
    pub fn missing_inputs(&self, reads: Option<&TemplateReads>) -> Vec<SimulationObstacle> {
        let needed = self.missing_fields.iter().filter(|(route, _)| is_needed(route, reads));
        distinct(needed.map(|(_, obstacle)| obstacle.clone()))
    }
}

/// Whether a render depends on the field at `route`. Without `reads`, any field may matter.
pub fn is_needed(route: &str, reads: Option<&TemplateReads>) -> bool {
    if [ControllerConfigSpec::BASE_OS_IMAGE, ControllerConfigSpec::EXTENSIONS_IMAGE].contains(&route) {
        return true;
    }
    let Some(reads) = reads else { return true };
    let prefix = format!("{route}.");
    reads.keys().any(|read| read == route || read.starts_with(&prefix))
}

/// Returns the FeatureGate's spec that the installer makes of an install-config, whose gates read `Name=true`.
fn requested_gates(install_config: &JsonTree) -> JsonTree {
    let mut spec = JsonTree::map([("featureSet", install_config.get("featureSet").text().into())]);
    let settings = install_config.get("featureGates").strings().filter_map(|setting| setting.split_once('='));
    for (list, is_on) in [("customNoUpgrade.enabled", true), ("customNoUpgrade.disabled", false)] {
        let listed = settings.clone().filter(|(_, value)| value.starts_with(['t', 'T', '1']) == is_on);
        spec.set_at(list, JsonTree::list(listed.map(|(name, _)| name.into())));
    }
    spec
}

/// Returns the names of a dump's source configs, if it has the operator's generated ones.
fn dumped_config_names(objects: &[KubeObject]) -> Vec<String> {
    let dumped = objects.source_configs().filter(|config| config.source == ObjectSource::ClusterDump);
    let names: Vec<String> = dumped.map(|config| config.name().to_owned()).collect();
    if names.contains(&kubelet::node_config_name("master")) { names } else { Vec::new() }
}
