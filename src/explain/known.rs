//! What the other evidence says of the values from which the bootstrap host filled its templates.

use base64::Engine;

use super::input::{self, Input, SINGLETON, Values};
use super::route::Route;
use crate::content::{json, redaction, yaml};
use crate::diff::patch::PastedComparison;
use crate::generate::controller_config;
use crate::input::bundle::InputBundle;
use crate::input::install::{BUNDLE_FILE, CLUSTER_CONFIG, InstallFiles, InstallKind};
use crate::model::data_url::BASE64;
use crate::model::install_config::InstallConfig;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::release::Release;
use crate::model::tree::JsonTree;
use crate::model::well_known_objects::INSTALL_CONFIG_MAP;
use crate::payload::ReleasePayload;

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
const PLATFORM_STATUS: &str = "infra.status.platformStatus";
/// The kinds from which the operator fills the ControllerConfig.
const FILLERS: [ObjectKind; 4] = [ObjectKind::Infrastructure, ObjectKind::Network, ObjectKind::Dns, ObjectKind::Proxy];
/// These differ on every install and reach no render.
const HARMLESS: [&str; 8] = [
    "pullSecret",
    "internalRegistryPullSecret",
    "imageRegistryBundleData",
    "imageRegistryBundleUserData",
    "infra.metadata",
    "dns.metadata",
    "releaseImage",
    "platform",
];
/// Where the operator's own templates read. Elsewhere a difference is no reason for suspicion.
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
    PLATFORM_STATUS,
];

/// A field of the ControllerConfig's spec, as one piece of evidence has it.
#[derive(Clone, Debug)]
pub struct Known {
    pub field: Route,
    pub input: Input,
    pub bootstrap: JsonTree,
    /// `None` if the cluster's ControllerConfig is not at hand, or is redacted there.
    pub cluster: Option<JsonTree>,
    pub witness: Witness,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Witness {
    BootstrapHost,
    Install,
    InstallConfig,
    LastApplied,
    /// Another field of the same object, which says the same unless one of them was changed.
    Twin,
}

impl Witness {
    pub fn name(self) -> &'static str {
        match self {
            Self::BootstrapHost => "the bootstrap host's ControllerConfig",
            Self::Install => "the install's manifests",
            Self::InstallConfig => "the install-config",
            Self::LastApplied => "its last-applied annotation",
            Self::Twin => "another field of that object",
        }
    }

    /// Whether it shows what the bootstrap render read, and not just what somebody once asked for.
    pub fn is_direct(self) -> bool {
        matches!(self, Self::BootstrapHost | Self::Install)
    }
}

impl Known {
    pub fn values(&self) -> Values {
        let values =
            Values::of_field(&self.field, &self.bootstrap, self.cluster.as_ref().unwrap_or(&JsonTree::default()));
        if self.cluster.is_some() { values } else { Values { cluster: None, ..values } }
    }

    pub fn differs(&self) -> bool {
        self.cluster.as_ref().is_some_and(|cluster| !Route::default().differences(cluster, &self.bootstrap).is_empty())
    }

    /// The texts in which the two values differ, the bootstrap host's first: the values themselves, or their elements.
    pub fn words(&self) -> Vec<[&str; 2]> {
        let Some(cluster) = &self.cluster else { return Vec::new() };
        let pairs = self.bootstrap.items().iter().zip(cluster.items()).chain([(&self.bootstrap, cluster)]);
        pairs.map(|(own, theirs)| [own.text(), theirs.text()]).filter(|[own, theirs]| own != theirs).collect()
    }

    /// Whether it differs where that would change a render.
    pub fn is_suspicious(&self) -> bool {
        let is_read = match input::file_of(&self.field) {
            // The kubelet's CA bundle is replaced soon after every install.
            Some(_) => !self.field.is_within("kubeAPIServerServingCAData"),
            None => is_read_by_stock_templates(&self.field),
        };
        is_read && self.differs()
    }
}

#[derive(Default)]
pub struct Knowledge {
    /// The best witnesses first.
    pub fields: Vec<Known>,
    pub pull_secrets: Vec<String>,
    /// The two versions of each file in a pasted diff, which may have been made either way round.
    pub pasted: Vec<[String; 2]>,
}

pub fn is_read_by_stock_templates(field: &Route) -> bool {
    // Operators fill the machine networks in later.
    READ_BY_STOCK_TEMPLATES.iter().any(|read| field.is_within(read)) && field.last() != "machineNetworks"
}

pub fn last_applied(object: &KubeObject) -> Option<KubeObject> {
    Some(KubeObject { tree: json::parse(object.annotation(LAST_APPLIED)?).ok()?, ..object.clone() })
}

pub fn collect(bundle: &InputBundle, pasted: &[(String, PastedComparison)], release: Release) -> Knowledge {
    let cluster = bundle.objects.last_with_kind(ObjectKind::ControllerConfig).map(KubeObject::spec);
    let mut fields: Vec<Known> = Vec::new();
    let mut hear = |witness, spec: JsonTree| {
        for known in read(&spec, cluster, witness) {
            if !fields.iter().any(|other| (&other.field, &other.bootstrap) == (&known.field, &known.bootstrap)) {
                fields.push(known);
            }
        }
    };
    let filled = |objects: &[KubeObject]| {
        let mut spec = JsonTree::empty_map();
        objects.iter().for_each(|object| _ = controller_config::update(&mut spec, object, release));
        spec
    };
    let staged: Vec<KubeObject> = bundle.installs.iter().flat_map(InstallFiles::bootstrap_objects).collect();
    match bundle
        .copies
        .last_with_kind(ObjectKind::ControllerConfig)
        .or(staged.last_with_kind(ObjectKind::ControllerConfig))
    {
        Some(config) => hear(Witness::BootstrapHost, config.spec().clone()),
        None => {
            bundle.installs.iter().for_each(|install| hear(Witness::Install, of_install(install, &staged, release)))
        }
    }
    if let Some(cluster) = cluster {
        let stored = bundle.objects.with_kind(ObjectKind::ConfigMap).filter(|map| map.name() == INSTALL_CONFIG_MAP);
        let stored = stored.filter_map(|map| yaml::parse(map.tree.at("data.install-config").text()).ok()?.pop());
        for config in bundle.installs.iter().filter_map(InstallFiles::config).chain(stored) {
            hear(Witness::InstallConfig, of_install_config(&config, cluster, filled));
        }
        for object in FILLERS.iter().filter_map(|kind| bundle.objects.find_named(*kind, SINGLETON)) {
            // `oc apply` does not write the status.
            let Some(mut applied) = last_applied(object) else { continue };
            if applied.status().is_deeply_zero() && object.kind != ObjectKind::Network {
                applied.tree.set("status", object.status().clone());
            }
            hear(Witness::LastApplied, filled(&[applied]));
        }
        twins(cluster).for_each(|spec| hear(Witness::Twin, spec));
    }
    let secrets = bundle.installs.iter().filter_map(InstallFiles::pull_secret).map(|secret| json::compact(&secret));
    let pasted = pasted.iter().flat_map(|(_, patch)| patch.sources.clone()).collect();
    Knowledge {
        fields,
        pasted,
        pull_secrets: secrets.filter(|secret| redaction::detect_in_text(secret).is_none()).collect(),
    }
}

/// `spec` has only the top-level fields that its witness knows.
fn read(spec: &JsonTree, cluster: Option<&JsonTree>, witness: Witness) -> Vec<Known> {
    let routes = spec.entries().iter().map(|(key, _)| Route::default().child(key)).flat_map(|route| {
        // The cluster's value may have changed again since its render, which shows these word for word.
        if route.is_within("proxy") {
            return input::PROXY_FIELDS.map(|(key, _)| route.child(key)).to_vec();
        }
        match (input::file_of(&route), cluster) {
            (Some(_), _) => vec![route],
            (None, Some(cluster)) => route.differences(spec, cluster),
            (None, None) => Vec::new(),
        }
    });
    let is_whole = |tree: &JsonTree| redaction::detect_in_tree(tree).is_none();
    let known = |field: Route| Known {
        bootstrap: field.get(spec).clone(),
        cluster: cluster.map(|cluster| field.get(cluster).clone()).filter(is_whole),
        input: Input::behind(&field, cluster.unwrap_or(spec)),
        field,
        witness,
    };
    let routes = routes.filter(|route| !HARMLESS.iter().any(|harmless| route.is_within(harmless)));
    routes.map(known).filter(|known| is_whole(&known.bootstrap)).collect()
}

fn of_install(install: &InstallFiles, objects: &[KubeObject], release: Release) -> JsonTree {
    let mut spec = controller_config::bootstrap::BootstrapControllerConfig::new(
        install,
        objects,
        &ReleasePayload::from_objects(objects),
        release,
    )
    .spec;
    // That a file is absent says something only where it would be among those at hand.
    if install.object_in_fixed_file(BUNDLE_FILE).is_none() && install.object_in_fixed_file(CLUSTER_CONFIG).is_none() {
        spec.remove("additionalTrustBundle");
    }
    if !matches!(install.kind, InstallKind::BootstrapIgnition | InstallKind::Staged) {
        spec.remove("cloudProviderCAData");
    }
    if !spec.has("infra") {
        spec.remove("cloudProviderConfig");
    }
    if spec.get("osImageURL").is_zero() {
        spec.remove("osImageURL");
    }
    spec
}

/// The cluster's spec with what the install-config states in its place.
fn of_install_config(config: &JsonTree, cluster: &JsonTree, filled: impl Fn(&[KubeObject]) -> JsonTree) -> JsonTree {
    let network = KubeObject::synthesize(ObjectKind::Network, SINGLETON, config.get("networking").clone(), "");
    let mut spec = filled(&[network]);
    spec.entries_mut().into_iter().for_each(|entries| entries.retain(|(_, value)| !value.is_zero()));
    ["infra", "dns"].into_iter().for_each(|key| spec.set(key, cluster.get(key).clone()));
    let name = InstallConfig(config).platform();
    let (platform, status) = (config.get("platform").get(name), Route::from(PLATFORM_STATUS).child(name));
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
        spec.set_at("dns.spec.baseDomain", format!("{name}.{domain}"));
    }
    if let Some(bundle) = config.get("additionalTrustBundle").non_empty() {
        spec.set("additionalTrustBundle", BASE64.encode(bundle));
    }
    spec
}

/// An Infrastructure has its addresses up to three times: in its spec, and in its status as a list and alone.
fn twins(cluster: &JsonTree) -> impl Iterator<Item = JsonTree> {
    let platforms = cluster.at(PLATFORM_STATUS).entries().iter();
    platforms.flat_map(move |(platform, status)| {
        [("apiServerInternalIPs", "apiServerInternalIP"), ("ingressIPs", "ingressIP")].into_iter().flat_map(
            move |(plural, singular)| {
                let stated = cluster.at("infra.spec.platformSpec").get(platform).get(plural).clone();
                let alone = status
                    .find(singular)
                    .filter(|address| !address.is_zero() && !status.get(plural).items().contains(address));
                [stated, JsonTree::list(alone.cloned())].into_iter().filter(|list| !list.is_zero()).map(move |list| {
                    let mut spec = JsonTree::map([("infra", cluster.get("infra").clone())]);
                    Route::from(PLATFORM_STATUS).child(platform).child(plural).set(&mut spec, &list);
                    spec
                })
            },
        )
    })
}
