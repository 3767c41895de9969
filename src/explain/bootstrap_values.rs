//! Collects what the evidence says about the values from which the bootstrap host filled its templates.
//!
//! Each [`BootstrapValue`] is one field of the ControllerConfig's spec, according to one [`BootstrapValueSource`].

use base64::Engine;

use super::field_path::InputFieldPath;
use super::input::{self, InputValues, OperatorInput, SINGLETON_NAME};
use crate::content::{json, redaction, yaml};
use crate::diff::patch::PastedComparison;
use crate::generate::controller_config;
use crate::input::bundle::InputBundle;
use crate::input::install::{BUNDLE_FILE, CLUSTER_CONFIG, InstallFiles, InstallKind};
use crate::model::controller_config::ControllerConfigSpec;
use crate::model::data_url::BASE64;
use crate::model::install_config::InstallConfig;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::release::Release;
use crate::model::tree::JsonTree;
use crate::model::well_known_objects::INSTALL_CONFIG_MAP;
use crate::payload::ReleasePayload;

/// The annotation in which `oc apply` keeps the object as it was last applied.
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
/// The kinds from which the operator fills the ControllerConfig.
const CONTROLLER_CONFIG_INPUTS: [ObjectKind; 4] =
    [ObjectKind::Infrastructure, ObjectKind::Network, ObjectKind::Dns, ObjectKind::Proxy];
/// The fields that differ on every install and reach no render.
const HARMLESS_FIELDS: [&str; 8] = [
    "pullSecret",
    "internalRegistryPullSecret",
    "imageRegistryBundleData",
    "imageRegistryBundleUserData",
    "infra.metadata",
    "dns.metadata",
    "releaseImage",
    "platform",
];
/// The fields that the operator's own templates read. A difference in any other field is no reason for suspicion.
const READ_BY_STOCK_TEMPLATES: [&str; 11] = [
    "clusterDNSIP",
    "ipFamilies",
    "networkType",
    "network",
    "proxy",
    "images",
    "baseOSContainerImage",
    "dns.spec.baseDomain",
    "infra.status.apiServerInternalURI",
    "infra.status.controlPlaneTopology",
    ControllerConfigSpec::PLATFORM_STATUS,
];

/// The value that a field of the ControllerConfig's spec had at bootstrap, according to one piece of evidence.
#[derive(Clone, Debug)]
pub struct BootstrapValue {
    pub field: InputFieldPath,
    /// The object and field that a user would edit to change the value.
    pub input: OperatorInput,
    pub bootstrap: JsonTree,
    /// The cluster's value. It is `None` if the cluster's ControllerConfig is not among the inputs, or is redacted
    /// there.
    pub cluster: Option<JsonTree>,
    pub source: BootstrapValueSource,
}

/// The piece of evidence that a bootstrap value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BootstrapValueSource {
    BootstrapHost,
    Install,
    InstallConfig,
    LastApplied,
    /// Another field of the same object, which holds the same value unless one of the two was changed.
    DuplicateField,
}

impl BootstrapValueSource {
    pub fn name(self) -> &'static str {
        match self {
            Self::BootstrapHost => "the bootstrap host's ControllerConfig",
            Self::Install => "the install's manifests",
            Self::InstallConfig => "the install-config",
            Self::LastApplied => "its last-applied annotation",
            Self::DuplicateField => "another field of that object",
        }
    }

    /// Whether this evidence shows what the bootstrap render read, and not just what somebody once asked for.
    pub fn is_direct(self) -> bool {
        matches!(self, Self::BootstrapHost | Self::Install)
    }
}

impl BootstrapValue {
    /// Words the two values for display.
    pub fn values(&self) -> InputValues {
        let values = InputValues::for_controller_field(
            &self.field,
            &self.bootstrap,
            self.cluster.as_ref().unwrap_or(&JsonTree::default()),
        );
        if self.cluster.is_some() { values } else { InputValues { cluster: None, ..values } }
    }

    /// Whether the cluster is known to have another value.
    pub fn differs(&self) -> bool {
        self.cluster
            .as_ref()
            .is_some_and(|cluster| !InputFieldPath::default().differences(cluster, &self.bootstrap).is_empty())
    }

    /// Returns the `[bootstrap, cluster]` pairs of strings that differ: the values themselves, or their list elements.
    pub fn differing_strings(&self) -> Vec<[&str; 2]> {
        let Some(cluster) = &self.cluster else { return Vec::new() };
        let pairs = self.bootstrap.items().iter().zip(cluster.items()).chain([(&self.bootstrap, cluster)]);
        let texts = pairs.map(|(bootstrap, cluster)| [bootstrap.text(), cluster.text()]);
        texts.filter(|[bootstrap, cluster]| bootstrap != cluster).collect()
    }

    /// Whether the two values differ, in a field that would change a render.
    pub fn is_suspicious(&self) -> bool {
        let is_read = match input::verbatim_file_for(&self.field) {
            // The kubelet's CA bundle is replaced soon after every install.
            Some(_) => !self.field.is_within("kubeAPIServerServingCAData"),
            None => is_read_by_stock_templates(&self.field),
        };
        is_read && self.differs()
    }
}

/// All that the inputs show about the bootstrap side, apart from its render.
#[derive(Default)]
pub struct BootstrapEvidence {
    /// The known values, those from the most reliable evidence first.
    pub fields: Vec<BootstrapValue>,
    /// The unredacted pull secrets of the installs, as compact JSON.
    pub pull_secrets: Vec<String>,
    /// The two versions of each file in a pasted diff, which may have been made either way round.
    pub pasted: Vec<[String; 2]>,
}

pub fn is_read_by_stock_templates(field: &InputFieldPath) -> bool {
    // Operators fill the machine networks in later.
    READ_BY_STOCK_TEMPLATES.iter().any(|read| field.is_within(read)) && field.last() != "machineNetworks"
}

/// Returns an object as it was last given to `oc apply`, if its annotation says so.
pub fn last_applied(object: &KubeObject) -> Option<KubeObject> {
    Some(KubeObject { tree: json::parse(object.annotation(LAST_APPLIED)?).ok()?, ..object.clone() })
}

/// Gathers the evidence about the bootstrap side from all the inputs.
pub fn collect_bootstrap_evidence(
    bundle: &InputBundle,
    pasted: &[(String, PastedComparison)],
    release: Release,
) -> BootstrapEvidence {
    let cluster = bundle.objects.last_with_kind(ObjectKind::ControllerConfig).map(KubeObject::spec);
    let mut specs = direct_specs(bundle, release);
    if let Some(cluster) = cluster {
        specs.extend(indirect_specs(bundle, cluster, release));
    }
    let mut fields: Vec<BootstrapValue> = Vec::new();
    for (witness, spec) in &specs {
        for value in values_in_spec(spec, cluster, *witness) {
            let is_repeated =
                fields.iter().any(|other| other.field == value.field && other.bootstrap == value.bootstrap);
            if !is_repeated {
                fields.push(value);
            }
        }
    }
    let secrets = bundle.installs.iter().filter_map(InstallFiles::pull_secret).map(|secret| json::compact(&secret));
    let pull_secrets = secrets.filter(|secret| redaction::detect_in_text(secret).is_none()).collect();
    let pasted = pasted.iter().flat_map(|(_, patch)| patch.sources.clone()).collect();
    BootstrapEvidence { fields, pasted, pull_secrets }
}

/// Returns the bootstrap host's own ControllerConfig spec, or else the spec that each install's manifests give.
fn direct_specs(bundle: &InputBundle, release: Release) -> Vec<(BootstrapValueSource, JsonTree)> {
    let staged: Vec<KubeObject> = bundle.installs.iter().flat_map(InstallFiles::bootstrap_objects).collect();
    if let Some(config) = bundle
        .copies
        .last_with_kind(ObjectKind::ControllerConfig)
        .or(staged.last_with_kind(ObjectKind::ControllerConfig))
    {
        return vec![(BootstrapValueSource::BootstrapHost, config.spec().clone())];
    }
    bundle
        .installs
        .iter()
        .map(|install| (BootstrapValueSource::Install, spec_from_install(install, &staged, release)))
        .collect()
}

/// Returns partial ControllerConfig specs from the evidence that shows only what somebody once asked for.
fn indirect_specs(bundle: &InputBundle, cluster: &JsonTree, release: Release) -> Vec<(BootstrapValueSource, JsonTree)> {
    let mut specs = Vec::new();
    let config_maps = bundle.objects.with_kind(ObjectKind::ConfigMap).filter(|map| map.name() == INSTALL_CONFIG_MAP);
    let stored = config_maps.filter_map(|map| yaml::parse(map.tree.at("data.install-config").text()).ok()?.pop());
    for config in bundle.installs.iter().filter_map(InstallFiles::config).chain(stored) {
        specs.push((BootstrapValueSource::InstallConfig, spec_from_install_config(&config, cluster, release)));
    }
    for object in CONTROLLER_CONFIG_INPUTS.iter().filter_map(|kind| bundle.objects.find_named(*kind, SINGLETON_NAME)) {
        let Some(mut applied) = last_applied(object) else { continue };
        // `oc apply` does not write the status.
        if applied.status().is_deeply_zero() && object.kind != ObjectKind::Network {
            applied.tree.set("status", object.status().clone());
        }
        specs.push((BootstrapValueSource::LastApplied, spec_from_object(&applied, release)));
    }
    for spec in specs_from_duplicate_fields(cluster) {
        specs.push((BootstrapValueSource::DuplicateField, spec));
    }
    specs
}

/// Returns the fields of the ControllerConfig's spec that the operator fills from one object.
fn spec_from_object(object: &KubeObject, release: Release) -> JsonTree {
    let mut spec = JsonTree::empty_map();
    // An object that the operator refuses still shows the fields that were filled before the refusal.
    _ = controller_config::update_spec(&mut spec, object, release);
    spec
}

/// Returns the values of interest in `spec`, which has only the top-level fields that `witness` knows.
fn values_in_spec(spec: &JsonTree, cluster: Option<&JsonTree>, witness: BootstrapValueSource) -> Vec<BootstrapValue> {
    let is_unredacted = |tree: &JsonTree| redaction::detect_in_tree(tree).is_none();
    let mut values = Vec::new();
    for field in spec.entries().iter().flat_map(|(key, _)| fields_of_interest(key, spec, cluster)) {
        let is_harmless = HARMLESS_FIELDS.iter().any(|harmless| field.is_within(harmless));
        if is_harmless || !is_unredacted(field.get(spec)) {
            continue;
        }
        values.push(BootstrapValue {
            bootstrap: field.get(spec).clone(),
            cluster: cluster.map(|cluster| field.get(cluster).clone()).filter(is_unredacted),
            input: OperatorInput::behind_controller_field(&field, cluster.unwrap_or(spec)),
            field,
            source: witness,
        });
    }
    values
}

/// Returns the fields under a top-level key that differ from the cluster's, or that a render holds word for word.
///
/// The latter count even if they are equal, because the cluster's value may have changed again since its render.
fn fields_of_interest(key: &str, spec: &JsonTree, cluster: Option<&JsonTree>) -> Vec<InputFieldPath> {
    let field = InputFieldPath::default().child(key);
    if field.is_within(ControllerConfigSpec::PROXY) {
        return input::PROXY_FIELDS.map(|(key, _)| field.child(key)).to_vec();
    }
    if input::verbatim_file_for(&field).is_some() {
        return vec![field];
    }
    cluster.map(|cluster| field.differences(spec, cluster)).unwrap_or_default()
}

/// Returns the ControllerConfig spec that the bootstrap host would make, without the fields that the install's files
/// cannot show.
fn spec_from_install(install: &InstallFiles, objects: &[KubeObject], release: Release) -> JsonTree {
    let mut spec = controller_config::bootstrap::BootstrapControllerConfig::new(
        install,
        objects,
        &ReleasePayload::from_objects(objects),
        release,
    )
    .spec;
    // The absence of a file means something only if this kind of install would include it.
    if install.object_in_fixed_file(BUNDLE_FILE).is_none() && install.object_in_fixed_file(CLUSTER_CONFIG).is_none() {
        spec.remove(ControllerConfigSpec::TRUST_BUNDLE);
    }
    if !matches!(install.kind, InstallKind::BootstrapIgnition | InstallKind::Staged) {
        spec.remove(ControllerConfigSpec::CLOUD_CA);
    }
    if !spec.has(ControllerConfigSpec::INFRA) {
        spec.remove(ControllerConfigSpec::CLOUD_CONFIG);
    }
    if ControllerConfigSpec(&spec).os_image_url().is_empty() {
        spec.remove(ControllerConfigSpec::OS_IMAGE_URL);
    }
    spec
}

/// Returns a partial ControllerConfig spec: the cluster's values, overwritten with what the install-config states.
fn spec_from_install_config(config: &JsonTree, cluster: &JsonTree, release: Release) -> JsonTree {
    let network = KubeObject::synthesize(ObjectKind::Network, SINGLETON_NAME, config.get("networking").clone(), "");
    let mut spec = spec_from_object(&network, release);
    if let Some(entries) = spec.entries_mut() {
        entries.retain(|(_, value)| !value.is_zero());
    }
    spec.set(ControllerConfigSpec::INFRA, ControllerConfigSpec(cluster).infrastructure().0.clone());
    spec.set(ControllerConfigSpec::DNS, ControllerConfigSpec(cluster).dns().clone());
    let name = InstallConfig(config).platform();
    let platform = config.get("platform").get(name);
    let status = InputFieldPath::from(ControllerConfigSpec::PLATFORM_STATUS).child(name);
    for (field, plural, singular) in
        [("apiServerInternalIPs", "apiVIPs", "apiVIP"), ("ingressIPs", "ingressVIPs", "ingressVIP")]
    {
        let addresses =
            platform.find(plural).cloned().or_else(|| Some(JsonTree::list([platform.find(singular)?.clone()])));
        if let Some(addresses) = addresses {
            status.child(field).set(&mut spec, &addresses);
        }
    }
    if platform.has("loadBalancer") {
        status.child("loadBalancer").set(&mut spec, platform.get("loadBalancer"));
    }
    if let Some((name, domain)) = config.at("metadata.name").non_empty().zip(config.get("baseDomain").non_empty()) {
        spec.set_at(ControllerConfigSpec::BASE_DOMAIN, format!("{name}.{domain}"));
    }
    if let Some(bundle) = config.get("additionalTrustBundle").non_empty() {
        spec.set(ControllerConfigSpec::TRUST_BUNDLE, BASE64.encode(bundle));
    }
    spec
}

/// Returns a partial spec for each other place in which the Infrastructure states its virtual IPs.
///
/// It has them up to three times: in its spec, and in its status both as a list and as a single address.
fn specs_from_duplicate_fields(cluster: &JsonTree) -> Vec<JsonTree> {
    let infrastructure = ControllerConfigSpec(cluster).infrastructure();
    let mut specs = Vec::new();
    for (platform, status) in infrastructure.platform_status().entries() {
        for (plural, singular) in [("apiServerInternalIPs", "apiServerInternalIP"), ("ingressIPs", "ingressIP")] {
            let in_spec = infrastructure.platform_spec().get(platform).get(plural).clone();
            let is_unlisted = |address: &&JsonTree| !address.is_zero() && !status.get(plural).items().contains(address);
            let single_address = status.find(singular).filter(is_unlisted);
            for addresses in [in_spec, JsonTree::list(single_address.cloned())] {
                if addresses.is_zero() {
                    continue;
                }
                let mut spec = JsonTree::map([(ControllerConfigSpec::INFRA, infrastructure.0.clone())]);
                InputFieldPath::from(ControllerConfigSpec::PLATFORM_STATUS)
                    .child(platform)
                    .child(plural)
                    .set(&mut spec, &addresses);
                specs.push(spec);
            }
        }
    }
    specs
}
