//! Tests that changes of the operator's inputs are found, with a small tree of templates.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::{
    RenderedSide, install_directory, investigate, master_config, must_gather, node_file, object_with_spec, render_side,
};
use crate::explain::causes::{CauseCertainty, MismatchCause, UnprovenReason};
use crate::explain::field_path::InputFieldPath;
use crate::explain::incident::Incident;
use crate::generate::interface::OperatorBuild;
use crate::generate::templates::OperatorTemplates;
use crate::input::bundle::InputBundle;
use crate::model::kind::ObjectKind;
use crate::model::object::KubeObject;
use crate::model::release::Release;
use crate::payload::templates::TemplateFiles;
use crate::render::renderer::Renderer;
use crate::testing::{file, seeded, spec_with_files, tree};

/// Each is a folder, the path of the file, and its text.
pub(super) const TEMPLATES: [(&str, &str, &str); 9] = [
    (
        "common/_base",
        "/etc/mco/proxy.env",
        "# proxy{{if .Proxy}}\nHTTP_PROXY={{.Proxy.HTTPProxy}}\nNO_PROXY={{.Proxy.NoProxy}}{{end}}",
    ),
    (
        "common/_base",
        "/etc/plugin",
        "{{if eq .NetworkType \"OVNKubernetes\"}}bridge{{else}}other {{.NetworkType}}{{end}}",
    ),
    ("common/_base", "/etc/domain", "search {{.DNS.Spec.BaseDomain}}"),
    ("common/_base", "/etc/containers/storage.conf", "[storage]\ndriver = \"overlay\""),
    (
        "common/on-prem",
        "/etc/{{if isOpenShiftManagedDefaultLB .}}pods{{else}}parked{{end}}/balancer",
        "image: {{.Images.keepalivedImage}}\n{{range onPremPlatformIngressIPs .}}ingress {{.}}\n{{end}}end",
    ),
    ("master/00-master/sno", "/etc/single", "one node"),
    ("master/01-master-kubelet/_base", "/etc/family", "{{if eq .IPFamilies \"DualStack\"}}both{{else}}one{{end}}"),
    ("master/01-master-kubelet/_base", "/etc/metrics", "--tls-min-version={{.TLSMinVersion}}"),
    (
        "master/01-master-kubelet/_base",
        "/etc/kubernetes/kubelet.conf",
        "kind: KubeletConfiguration\napiVersion: kubelet.config.k8s.io/v1beta1\nmaxPods: 250\nclusterDNS: [{{.ClusterDNSIP}}]\ntlsMinVersion: {{.TLSMinVersion}}",
    ),
];

const CONTROLLER: &str = "
baseOSContainerImage: r.example/os
clusterDNSIP: 172.30.0.10
ipFamilies: DualStack
networkType: OVNKubernetes
proxy: {httpProxy: 'http://p.example', noProxy: '.svc,a.example'}
images: {keepalivedImage: r.example/balancer}
dns: {spec: {baseDomain: lab.example}}
infra:
  status:
    controlPlaneTopology: HighlyAvailable
    platformStatus:
      type: BareMetal
      baremetal: {apiServerInternalIPs: [192.0.2.5], ingressIPs: [192.0.2.6], loadBalancer: {type: UserManaged}}
";
pub(super) const SELECTOR: &str =
    "machineConfigPoolSelector: {matchLabels: {pools.operator.machineconfiguration.openshift.io/master: ''}}";

/// One way in which the bootstrap host's inputs differ from the cluster's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct PlantedInputChange {
    kind: ObjectKind,
    /// The dotted path in the spec. It is empty if the whole object is absent.
    path: &'static str,
    value: &'static str,
    /// The kind that the report has to name, and how the name of its field ends.
    input: (ObjectKind, &'static str),
    /// Whether the search can guess the value without other evidence.
    is_guessable: bool,
}

const fn plant(
    kind: ObjectKind,
    route: &'static str,
    value: &'static str,
    input: (ObjectKind, &'static str),
    is_guessable: bool,
) -> PlantedInputChange {
    PlantedInputChange { kind, path: route, value, input, is_guessable }
}

#[rustfmt::skip]
const PLANTS: [PlantedInputChange; 16] = {
    use ObjectKind::*;
    [
        plant(ControllerConfig, "infra.status.platformStatus.baremetal.loadBalancer", "null", (Infrastructure, "loadBalancer.type"), true),
        plant(ControllerConfig, "infra.status.platformStatus.baremetal.ingressIPs", "[192.0.2.9]", (Infrastructure, "ingressIPs"), false),
        plant(ControllerConfig, "infra.status.controlPlaneTopology", "SingleReplica", (Infrastructure, "controlPlaneTopology"), true),
        plant(ControllerConfig, "ipFamilies", "IPv4", (Network, "serviceNetwork"), true),
        plant(ControllerConfig, "clusterDNSIP", "10.96.0.10", (Network, "serviceNetwork"), false),
        plant(ControllerConfig, "networkType", "Calico", (Network, "networkType"), false),
        plant(ControllerConfig, "dns.spec.baseDomain", "old.example", (Dns, "baseDomain"), false),
        plant(ControllerConfig, "images.keepalivedImage", "q.example/older", (ControllerConfig, "keepalivedImage"), false),
        plant(ControllerConfig, "proxy", "null", (Proxy, "status"), true),
        plant(ApiServer, "tlsSecurityProfile", "null", (ApiServer, "tlsSecurityProfile"), true),
        plant(NodeConfig, "cgroupMode", "null", (NodeConfig, "cgroupMode"), true),
        plant(KubeletConfig, "kubeletConfig.maxPods", "400", (KubeletConfig, "maxPods"), false),
        plant(KubeletConfig, "kubeletConfig.podPidsLimit", "null", (KubeletConfig, "podPidsLimit"), true),
        plant(ContainerRuntimeConfig, "containerRuntimeConfig.pidsLimit", "9000", (ContainerRuntimeConfig, "pidsLimit"), false),
        plant(ContainerRuntimeConfig, "containerRuntimeConfig.logLevel", "trace", (ContainerRuntimeConfig, "logLevel"), true),
        plant(MachineConfig, "", "", (MachineConfig, ""), true),
    ]
};

fn templates(rows: &[(&str, &str, &str)]) -> OperatorTemplates {
    let entry = |(index, (folder, path, text)): (usize, &(&str, &str, &str))| {
        let text =
            format!("mode: 0644\npath: \"{path}\"\ncontents:\n  inline: |\n    {}\n", text.replace('\n', "\n    "));
        (format!("{folder}/files/{index}.yaml"), text.into_bytes())
    };
    OperatorTemplates::new(&TemplateFiles::new("templates", rows.iter().enumerate().map(entry).collect()))
}

pub(super) fn operator(rows: &[(&str, &str, &str)]) -> OperatorBuild {
    OperatorBuild { templates: Some(templates(rows)), ..Release::named("4.18").into() }
}

/// Returns the cluster's inputs, with the given differences planted in them.
pub(super) fn inputs(plants: &BTreeSet<PlantedInputChange>) -> Vec<KubeObject> {
    let mut gates = object_with_spec(ObjectKind::FeatureGate, "cluster", "{}");
    gates.tree.set("status", tree("featureGates: [{version: 4.18.0, enabled: [{name: A}], disabled: [{name: B}]}]"));
    let mut objects = vec![
        object_with_spec(ObjectKind::ControllerConfig, "machine-config-controller", CONTROLLER),
        gates,
        object_with_spec(ObjectKind::ApiServer, "cluster", "tlsSecurityProfile: {type: Old, old: {}}"),
        object_with_spec(ObjectKind::NodeConfig, "cluster", "cgroupMode: v1"),
        object_with_spec(
            ObjectKind::KubeletConfig,
            "tuning",
            &format!("{SELECTOR}\nkubeletConfig: {{maxPods: 500, podPidsLimit: 8192}}"),
        ),
        object_with_spec(
            ObjectKind::ContainerRuntimeConfig,
            "limits",
            &format!("{SELECTOR}\ncontainerRuntimeConfig: {{pidsLimit: 4096, logLevel: debug}}"),
        ),
        master_config("50-site", spec_with_files([file("/etc/haproxy-notes.txt", "text\n")])),
    ];
    for plant in plants {
        let index = objects.iter().position(|object| object.kind == plant.kind).unwrap();
        if plant.path.is_empty() {
            objects.remove(index);
        } else {
            InputFieldPath::from("spec")
                .join(&plant.path.into())
                .set(&mut objects[index].tree, tree(&format!("a: {}", plant.value)).get("a"));
        }
    }
    objects
}

/// Whether a cause names the input in which a difference was planted.
fn names_plant(cause: &MismatchCause, plant: &PlantedInputChange) -> bool {
    let Some(input) = &cause.input else { return false };
    let (kind, field_end) = plant.input;
    let field = input.field.as_ref().map(InputFieldPath::to_string).unwrap_or_default();
    input.kind == kind && field.ends_with(field_end)
}

/// A bootstrap mismatch with known causes, and the evidence of it that `explain` is given.
struct PlantedFailure {
    plants: BTreeSet<PlantedInputChange>,
    bootstrap: RenderedSide,
    bundle: InputBundle,
}

impl PlantedFailure {
    fn new(plants: BTreeSet<PlantedInputChange>, operator: &OperatorBuild) -> Self {
        let bundle = must_gather(&render_side(&inputs(&BTreeSet::new()), operator, Renderer::Cluster));
        Self { bootstrap: render_side(&inputs(&plants), operator, Renderer::Bootstrap), plants, bundle }
    }

    fn with_node_file(mut self) -> Self {
        self.bundle.copies.push(node_file(&self.bootstrap.render));
        self
    }

    fn with_install(mut self) -> Self {
        self.bundle.installs = install_directory(inputs(&self.plants).chunks(1));
        self
    }

    fn investigate(&self, operator: &OperatorBuild) -> Incident {
        investigate(&self.bundle, operator, &self.bootstrap.render.name, 2000)
    }

    /// Whether each plant is named by a proven cause. Panics at a proven cause that names none.
    fn is_found_in(&self, incident: &Incident) -> bool {
        let proven: Vec<_> =
            incident.causes.iter().filter(|cause| cause.certainty() == CauseCertainty::Proven).collect();
        for cause in &proven {
            assert!(
                self.plants.iter().any(|plant| names_plant(cause, plant)),
                "{cause:?} is proven for {:?}",
                self.plants
            );
        }
        self.plants.iter().all(|plant| proven.iter().any(|cause| names_plant(cause, plant)))
    }
}

/// Plants one to `most` differences `cases` times, and requires that 95% of the cases are explained.
fn find_planted(
    cases: usize,
    pool: &[PlantedInputChange],
    most: usize,
    investigate: impl Fn(BTreeSet<PlantedInputChange>) -> (PlantedFailure, Incident),
) {
    let mut runner = TestRunner::new(seeded(0));
    let mut found = 0;
    for _ in 0..cases {
        let plants = prop::collection::btree_set(prop::sample::select(pool.to_vec()), 1..=most);
        let (failure, incident) = investigate(plants.new_tree(&mut runner).unwrap().current());
        if failure.is_found_in(&incident) {
            found += 1;
        } else {
            println!("not found: {:?}\n{:?}", failure.plants, incident.causes);
        }
    }
    assert!(found * 100 >= cases * 95, "found only {found} of {cases}");
}

#[test]
fn up_to_three_changes_are_read_from_the_missing_render() {
    let operator = operator(&TEMPLATES);
    find_planted(10, &PLANTS, 3, |plants| {
        let failure = PlantedFailure::new(plants, &operator).with_node_file();
        let incident = failure.investigate(&operator);
        (failure, incident)
    });
}

#[test]
fn up_to_three_changes_are_found_from_the_install() {
    let operator = operator(&TEMPLATES);
    find_planted(10, &PLANTS, 3, |plants| {
        let failure = PlantedFailure::new(plants, &operator).with_install();
        let incident = failure.investigate(&operator);
        (failure, incident)
    });
}

#[test]
fn up_to_two_changes_are_guessed_from_the_dump_alone() {
    let operator = operator(&TEMPLATES);
    let guessable: Vec<_> = PLANTS.into_iter().filter(|plant| plant.is_guessable).collect();
    find_planted(3, &guessable, 2, |plants| {
        let failure = PlantedFailure::new(plants, &operator);
        let incident = failure.investigate(&operator);
        (failure, incident)
    });
}

#[test]
fn without_templates_no_wrong_cause_is_proven() {
    let operator = operator(&TEMPLATES);
    let without_templates = Release::named("4.18").into();
    for plant in PLANTS {
        let failure = PlantedFailure::new(BTreeSet::from([plant]), &operator).with_node_file();
        let incident = failure.investigate(&without_templates);
        let needs_templates =
            matches!(plant.kind, ObjectKind::ControllerConfig | ObjectKind::ApiServer) && plant.path != "proxy";
        assert!(incident.is_proven);
        assert_eq!(failure.is_found_in(&incident), !needs_templates, "{plant:?}: {:?}", incident.causes);
    }
}

#[test]
fn two_inputs_that_render_alike_prove_neither() {
    let either = "{{if and (eq .NetworkType \"OVNKubernetes\") (eq .IPFamilies \"DualStack\")}}both{{else}}not{{end}}";
    let operator = operator(&[TEMPLATES[3], TEMPLATES[8], ("common/_base", "/etc/either", either)]);
    let failure = PlantedFailure::new(BTreeSet::from([PLANTS[3]]), &operator);
    assert!(matches!(failure.investigate(&operator).causes[0].unproven_reason, Some(UnprovenReason::Rivals(_))));
    let failure = failure.with_install();
    assert!(failure.is_found_in(&failure.investigate(&operator)));
}

#[test]
fn undoing_a_later_change_proves_nothing() {
    // At install time the cluster had 500 pods and the bootstrap host 250. Since then the cluster has got 250 too, and
    // another setting, whose removal now gives the missing render.
    let operator = operator(&TEMPLATES);
    let edit = |route, value| PlantedInputChange { path: route, value, ..PLANTS[11] };
    let mut failure =
        PlantedFailure::new(BTreeSet::from([edit("kubeletConfig.maxPods", "250")]), &operator).with_node_file();
    let since = inputs(&BTreeSet::from([edit("kubeletConfig.maxPods", "250"), edit("kubeletConfig.kubeAPIQPS", "70")]));
    let mut now = must_gather(&render_side(&since, &operator, Renderer::Cluster)).objects;
    now.retain(|object| object.render_name().is_none());
    failure.bundle.objects.retain(|object| object.render_name().is_some());
    failure.bundle.objects.extend(now);
    assert_eq!(failure.investigate(&operator).causes[0].unproven_reason, Some(UnprovenReason::InputsChangedSince));
}
