//! Tests that every cause in the catalog is recognised in a failure of its kind.
//!
//! The evidence is the node's copy of the render and the bootstrap host's ControllerConfig, but no templates.

use std::collections::BTreeSet;

use super::{install_directory, investigate, master_config, must_gather, node_file, object_with_spec, render_side};
use crate::explain::causes::CauseCertainty::{self, Likely, Proven};
use crate::explain::causes::catalog;
use crate::model::kind::ObjectKind::{self, *};
use crate::model::names::CONTROLLER_VERSION;
use crate::model::object::KubeObject;
use crate::model::paths::{self, CLOUD_CA, CLOUD_CONF, KUBELET_CA, KUBELET_CONF, PULL_SECRET, ROOT_CA, TRUST_BUNDLE};
use crate::model::release::Release;
use crate::model::tree::JsonTree;
use crate::render::renderer::Renderer;
use crate::testing::{file, pem_block, spec_with_files, tree};

const SELECTOR: &str =
    "machineConfigPoolSelector: {matchLabels: {pools.operator.machineconfiguration.openshift.io/master: ''}}";

/// One failure, with the id, certainty and input of the cause that must be found for it.
struct CauseTestCase {
    id: &'static str,
    certainty: CauseCertainty,
    input: Option<ObjectKind>,
    release: &'static str,
    /// The bootstrap host's objects, and the cluster's.
    sides: [Vec<KubeObject>; 2],
    /// If set, the bootstrap host's objects are given as an install too, with this many in each file.
    documents_per_file: Option<usize>,
}

fn row(
    id: &'static str,
    certainty: CauseCertainty,
    input: impl Into<Option<ObjectKind>>,
    sides: [Vec<KubeObject>; 2],
) -> CauseTestCase {
    CauseTestCase { id, certainty, input: input.into(), release: "4.18", sides, documents_per_file: None }
}

impl CauseTestCase {
    fn on_release(self, release: &'static str) -> Self {
        Self { release, ..self }
    }
}

/// A config with one file, in the Ignition version that every release from 4.6 takes.
fn config_with_file(name: &str, path: &str, text: &str) -> KubeObject {
    let mut spec = spec_with_files([file(path, text)]);
    spec.set_at("config.ignition.version", "3.1.0");
    master_config(name, spec)
}

/// Returns a config with one file, in Ignition spec 2.
fn spec_2_config(name: &str, path: &str) -> KubeObject {
    let file = format!("{{filesystem: root, path: {path}, mode: 420, contents: {{source: 'data:,a'}}}}");
    master_config(name, tree(&format!("config: {{ignition: {{version: 2.2.0}}, storage: {{files: [{file}]}}}}")))
}

/// Returns two sides whose `00-master` has the same file with different texts.
fn sides_with_template_file(path: &str, [bootstrap, cluster]: [&str; 2]) -> [Vec<KubeObject>; 2] {
    [bootstrap, cluster].map(|text| vec![config_with_file("00-master", path, text)])
}

fn no_proxy(hosts: [&str; 2]) -> [Vec<KubeObject>; 2] {
    sides_with_template_file(
        paths::PROXY_ENV,
        hosts.map(|hosts| format!("HTTP_PROXY=http://p.example\nNO_PROXY={hosts}\n")).each_ref().map(String::as_str),
    )
}

/// Returns each side's own objects, together with the template configs that generators start from.
fn sides_with_templates(bootstrap: Vec<KubeObject>, cluster: Vec<KubeObject>) -> [Vec<KubeObject>; 2] {
    let base = [
        config_with_file("00-master", "/etc/containers/storage.conf", "[storage]\n"),
        config_with_file("01-master-kubelet", KUBELET_CONF, "kind: KubeletConfiguration\nmaxPods: 250\n"),
        config_with_file(
            "01-master-container-runtime",
            paths::REGISTRIES_CONF,
            "unqualified-search-registries = ['a.example']\n",
        ),
    ];
    [bootstrap, cluster].map(|own| {
        let gates = if own.iter().any(|object| object.kind == FeatureGate) { None } else { Some(gates("A")) };
        base.iter().cloned().chain(gates).chain(own).collect()
    })
}

fn gates(enabled: &str) -> KubeObject {
    let mut gates = object_with_spec(FeatureGate, "cluster", "{}");
    gates.tree.set("status", tree(&format!("featureGates: [{{version: 4.18.0, enabled: [{{name: {enabled}}}]}}]")));
    gates
}

fn with_owner(mut config: KubeObject, owner: &str) -> KubeObject {
    config.tree.set_at("metadata.ownerReferences", tree(&format!("[{{kind: {owner}, name: own}}]")));
    config
}

fn with_controller(mut sides: [Vec<KubeObject>; 2], specs: [&str; 2]) -> [Vec<KubeObject>; 2] {
    for (side, spec) in sides.iter_mut().zip(specs) {
        side.push(object_with_spec(ControllerConfig, "machine-config-controller", spec));
    }
    sides
}

#[rustfmt::skip]
fn rows() -> Vec<CauseTestCase> {
    let one = pem_block(1);
    let other = pem_block(2);
    let both = pem_block(1) + &pem_block(2);
    let base = || config_with_file("00-master", "/etc/a", "a");
    let early = |more: KubeObject| [vec![base()], vec![base(), more]];
    let kubelet = |pods: u32| object_with_spec(KubeletConfig, "own", &format!("{SELECTOR}\nkubeletConfig: {{maxPods: {pods}}}"));
    let runtime = |pids: u32| object_with_spec(ContainerRuntimeConfig, "own", &format!("{SELECTOR}\ncontainerRuntimeConfig: {{pidsLimit: {pids}}}"));
    let mirrors = |mirrors: &str| object_with_spec(DigestMirrorSet, "own", &format!("imageDigestMirrors: [{{source: s.example/a, mirrors: [{mirrors}]}}]"));
    let user = |fields: &str| master_config("99-master-ssh", tree(&format!("config: {{ignition: {{version: 3.1.0}}, passwd: {{users: [{{name: core, {fields}}}]}}}}")));
    let arguments = |list: &str| vec![master_config("00-master", tree(&format!("{{config: {{ignition: {{version: 3.1.0}}}}, kernelArguments: [{list}]}}")))];
    let images = ["{baseOSContainerImage: r.example/a}", "{baseOSContainerImage: r.example/b}"];
    let infrastructure = |platform: &str| format!("infra: {{status: {{platformStatus: {{baremetal: {{{platform}}}}}}}}}");
    let pod = "/etc/kubernetes/manifests/keepalived.yaml";
    let uid_name = "99-master-f31c52aa-0000-4f0e-9a55-3c2f0e7d9b11-registries";
    let named = |name| vec![spec_2_config("00-master", "/a"), spec_2_config("99-master-etc", "/b"), spec_2_config(name, "/a")];
    vec![
        row("other-attempt", Proven, ControllerConfig, sides_with_template_file(ROOT_CA, [&one, &other])),
        row("other-release", Likely, None, with_controller([vec![base()], vec![base()]], images)),
        row("other-build", Likely, None, sides_with_template_file("/etc/a", ["a", "b"])),
        CauseTestCase { documents_per_file: Some(2), ..row("second-document", Proven, MachineConfig, [vec![base(), config_with_file("50-a", "/b", "b")], vec![base()]]) },
        CauseTestCase { documents_per_file: Some(1), ..row("defined-twice", Proven, MachineConfig, [vec![base(), config_with_file("50-a", "/b", "b"), config_with_file("50-a", "/c", "c")], vec![base(), config_with_file("50-a", "/b", "b")]]) },
        row("pruned-key", Likely, MachineConfig, [vec![base(), user("groups: [wheel]")], vec![base(), user("")]]).on_release("4.10"),
        row("generated-name-order", Proven, None, [named("99-master--registries"), named(uid_name)]).on_release("4.4"),
        row("merge-order", Likely, None, [vec![base(), config_with_file("50-a", "/b", "b"), config_with_file("51-b", "/c", "c")], vec![base(), config_with_file("52-a", "/b", "b"), config_with_file("51-b", "/c", "c")]]),
        row("early-config", Proven, MachineConfig, early(config_with_file("50-a", "/etc/haproxy-notes.txt", "b"))),
        row("config-edited", Proven, MachineConfig, ["one", "two"].map(|text| vec![base(), config_with_file("50-a", "/etc/kubernetes/manifests/haproxy.yaml", text)])),
        row("config-edited", Proven, MachineConfig, ["one", "two"].map(|text| vec![base(), config_with_file("50-a", "/etc/a", text)])),
        // A mirror set that only the bootstrap host had may have replaced the user's file.
        row("config-edited", Likely, MachineConfig, ["one", "two"].map(|text| vec![base(), config_with_file("50-a", paths::REGISTRIES_CONF, &format!("# {text}"))])),
        row("config-only-at-bootstrap", Likely, None, [vec![base(), config_with_file("50-a", "/b", "b")], vec![base()]]),
        row("repeated-arguments", Likely, None, [arguments("a=1"), arguments("a=1, a=1")]),
        row("ssh-keys-changed", Proven, MachineConfig, ["one", "two"].map(|key| vec![base(), user(&format!("sshAuthorizedKeys: [{key}]"))])),
        row("cloud-ca-missing", Proven, ConfigMap, sides_with_template_file(CLOUD_CA, ["", &one])),
        row("cloud-ca-unequal", Proven, ConfigMap, sides_with_template_file(CLOUD_CA, [&one, &other])),
        row("trust-bundle-unseen", Proven, ConfigMap, sides_with_template_file(TRUST_BUNDLE, ["", &one])),
        row("trust-bundle-extended", Proven, ConfigMap, sides_with_template_file(TRUST_BUNDLE, [&one, &both])),
        row("trust-bundle-extended", Proven, Proxy, sides_with_template_file(TRUST_BUNDLE, [&one, &both]).map(|side| [side, vec![object_with_spec(Proxy, "cluster", "trustedCA: {name: more}")]].concat())),
        row("trust-bundle-changed", Proven, ConfigMap, sides_with_template_file(TRUST_BUNDLE, [&both, &other])),
        row("kubelet-ca-rotated", Proven, ControllerConfig, sides_with_template_file(KUBELET_CA, [&one, &other])),
        row("pull-secret-changed", Proven, Secret, sides_with_template_file(PULL_SECRET, [r#"{"auths":{}}"#, r#"{"auths":{"r.example":{}}}"#])),
        row("cloud-config-unseen", Proven, ConfigMap, sides_with_template_file(CLOUD_CONF, ["", "[Global]\n"])),
        row("cloud-config-transformed", Proven, ConfigMap, sides_with_template_file(CLOUD_CONF, ["[Global]\n", "[Global]\nzone = a\n"])),
        row("cloud-config-transformed", Proven, ConfigMap, sides_with_template_file(CLOUD_CONF, ["[Global]\n", "global: {}\n"])),
        row("proxy-unseen", Proven, Proxy, sides_with_template_file(paths::PROXY_ENV, ["# proxy\n", "# proxy\nHTTP_PROXY=http://p.example\n"])),
        row("no-proxy-metadata", Proven, Proxy, no_proxy([".svc,169.254.169.254", ".svc"])),
        row("no-proxy-etcd", Proven, Proxy, no_proxy([".svc", ".svc,etcd-0.lab,etcd-1.lab"])),
        row("no-proxy-catch-all", Proven, Proxy, no_proxy([".svc", ".svc,0.0.0.0/0"])),
        row("no-proxy-azure", Proven, Proxy, no_proxy([".svc,168.63.129.16", ".svc"])),
        row("no-proxy-defaults", Proven, Proxy, no_proxy(["a.example", ".svc,a.example"])),
        row("network-edited", Proven, Proxy, no_proxy([".svc,10.0.0.0/16", ".svc,10.1.0.0/16"])),
        row("proxy-edited", Proven, Proxy, no_proxy([".svc", ".svc,.svc.corp.example"])),
        row("network-type", Likely, Network, with_controller(sides_with_template_file("/etc/plugin", ["run Calico", "run OVNKubernetes"]), ["networkType: OVNKubernetes"; 2])),
        row("service-network", Likely, Network, sides_with_template_file("/etc/start", ["--node-ip=${KUBELET_NODE_IP} --cloud-provider=", "--node-ip=${KUBELET_NODE_IPS} --cloud-provider="])),
        row("load-balancer", Likely, Infrastructure, with_controller(sides_with_template_file(pod, ["on", "off"]), [&infrastructure(""), &infrastructure("loadBalancer: {type: UserManaged}")])),
        row("virtual-addresses", Likely, Infrastructure, with_controller(sides_with_template_file(pod, ["192.0.2.6", "192.0.2.7"]), [&infrastructure("ingressIP: 192.0.2.7, ingressIPs: [192.0.2.7]"); 2])),
        row("infrastructure-status", Likely, Infrastructure, sides_with_template_file("/etc/kubernetes/apiserver-url.env", ["HOST=a", "HOST=b"])),
        row("image-mismatch", Likely, ControllerConfig, sides_with_template_file("/etc/crio/crio.conf.d/00-default", ["pause = 'a'", "pause = 'b'"])),
        row("image-policy", Likely, ClusterImagePolicy, sides_with_template_file(paths::SIGNATURE_POLICY, ["{}", r#"{"type": "sigstoreSigned"}"#])),
        row("mirrors-applied-early", Proven, DigestMirrorSet, sides_with_templates(vec![], vec![mirrors("m.example/a")])),
        row("mirrors-applied-early", Proven, DigestMirrorSet, sides_with_templates(vec![mirrors("m.example/a")], vec![mirrors("m.example/a, n.example/a")])),
        row("registries-changed", Likely, DigestMirrorSet, sides_with_templates(vec![mirrors("m.example/a")], vec![mirrors("n.example/a")])),
        row("image-config-ignored", Likely, Image, [vec![spec_2_config("00-master", "/a")], vec![spec_2_config("00-master", "/a"), spec_2_config("01-master-container-runtime", paths::SIGNATURE_POLICY)]]).on_release("4.4"),
        row("feature-gate-ignored", Likely, FeatureGate, sides_with_template_file(KUBELET_CONF, ["featureGates: {A: true}", "featureGates: {A: false}"])).on_release("4.8"),
        row("feature-gates", Proven, FeatureGate, sides_with_templates(vec![gates("A")], vec![gates("B")])),
        row("kubelet-config-ignored", Proven, KubeletConfig, early(with_owner(config_with_file("99-master-generated-kubelet", KUBELET_CONF, "a: 1"), "KubeletConfig"))).on_release("4.8"),
        row("runtime-config-ignored", Proven, ContainerRuntimeConfig, early(with_owner(config_with_file("99-master-generated-containerruntime", "/b", "b"), "ContainerRuntimeConfig"))).on_release("4.8"),
        row("kubelet-config-applied-early", Proven, KubeletConfig, sides_with_templates(vec![], vec![kubelet(500)])),
        row("runtime-config-applied-early", Proven, ContainerRuntimeConfig, sides_with_templates(vec![], vec![runtime(4096)])),
        row("kubelet-config-edited", Proven, KubeletConfig, sides_with_templates(vec![kubelet(400)], vec![kubelet(500)])),
        row("runtime-config-edited", Proven, ContainerRuntimeConfig, sides_with_templates(vec![runtime(2048)], vec![runtime(4096)])),
        // Nothing but the render suggests that this KubeletConfig existed.
        row("config-only-at-bootstrap", Likely, KubeletConfig, sides_with_templates(vec![kubelet(400)], vec![])),
        row("tls-profile", Likely, ApiServer, sides_with_template_file(KUBELET_CONF, ["tlsMinVersion: VersionTLS12", "tlsMinVersion: VersionTLS10"])),
        // Up to 4.16 the API server's profile reaches neither render.
        row("kubelet-config-edited", Likely, KubeletConfig, sides_with_template_file(KUBELET_CONF, ["tlsMinVersion: VersionTLS12", "tlsMinVersion: VersionTLS10"]).map(|side| [side, vec![object_with_spec(KubeletConfig, "own", "{}")]].concat())).on_release("4.11"),
        row("node-config", Proven, NodeConfig, sides_with_templates(vec![], vec![object_with_spec(NodeConfig, "cluster", "cgroupMode: v1")])),
        row("performance-profile", Proven, PerformanceProfile, early(with_owner(config_with_file("50-performance-own", "/b", "b"), "PerformanceProfile"))),
        row("same-meaning", Likely, None, sides_with_template_file("/etc/a", ["a", "a\n"])),
        row("input-changed", Likely, None, sides_with_template_file("/etc/a", ["a", "b"])),
    ]
}

#[test]
fn every_cause_comes_from_a_failure_of_its_kind() {
    let mut wrong = Vec::new();
    for row in rows() {
        let operator = Release::named(row.release).into();
        let bootstrap = render_side(&row.sides[0], &operator, Renderer::Bootstrap).render;
        let mut bundle = must_gather(&render_side(&row.sides[1], &operator, Renderer::Cluster));
        bundle.copies.push(node_file(&bootstrap));
        bundle.copies.extend(row.sides[0].iter().filter(|object| object.kind == ControllerConfig).cloned());
        bundle.installs =
            row.documents_per_file.map(|count| install_directory(row.sides[0].chunks(count))).unwrap_or_default();
        if matches!(row.id, "other-release" | "other-build") {
            let renders = bundle.objects.last_mut().into_iter().chain(&mut bundle.copies);
            for (render, build) in renders.zip(["a", "b"]) {
                render.tree.set_at("metadata.annotations", JsonTree::map([(CONTROLLER_VERSION, build.into())]));
            }
        }
        let causes = investigate(&bundle, &operator, &bootstrap.name, 0).causes;
        let found: Vec<_> = causes
            .iter()
            .map(|cause| (cause.description.id, cause.certainty(), cause.input.as_ref().map(|input| input.kind)))
            .collect();
        if found != [(row.id, row.certainty, row.input)] {
            wrong.push(format!(
                "{}: {found:?} {:?}",
                row.id,
                causes.iter().map(|cause| &cause.unproven_reason).collect::<Vec<_>>()
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    let tested: BTreeSet<&str> = rows().iter().map(|row| row.id).collect();
    assert_eq!(tested, catalog::ALL.iter().map(|story| story.id).collect());
}
