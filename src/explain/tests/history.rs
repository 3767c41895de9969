//! Tests the rule for "proven" on clusters with a history.
//!
//! Each case plants one cause, and then lets the cluster live on: objects are edited, deleted and overridden by
//! MachineConfigs. Whatever evidence is given, no other cause may be proven, and more evidence must keep a proof.

use std::collections::BTreeSet;

use base64::Engine;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::inputs::{SELECTOR, TEMPLATES, inputs, operator};
use super::{
    RenderedSide, install_directory, investigate, master_config, must_gather, node_file, object_with_spec, render_side,
};
use crate::explain::causes::CauseCertainty;
use crate::explain::field_path::InputFieldPath;
use crate::generate::interface::OperatorBuild;
use crate::input::bundle::InputBundle;
use crate::model::data_url::BASE64;
use crate::model::kind::ObjectKind::{self, *};
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::paths::{KUBELET_CONF, PROXY_ENV, TRUST_BUNDLE};
use crate::render::renderer::Renderer;
use crate::testing::{file, seeded, spec_with_files, tree};

const INSTALLED: &str = "2026-05-04T09:05:58Z";
const FIRST_RENDER: &str = "2026-05-04T09:06:01Z";
const LATER: &str = "2026-05-04T10:40:00Z";
const SITE_FILE: &str = "/etc/haproxy-notes.txt";

/// How a MachineConfig spells the `data:` URL of a file.
#[derive(Clone, Copy, Debug)]
enum UrlStyle {
    LikeTemplates,
    Base64,
}

/// One change of a side's objects.
#[derive(Clone, Copy, Debug)]
enum ObjectChange {
    /// Sets a field of the spec of the first object of a kind to a YAML value.
    Set(ObjectKind, &'static str, &'static str),
    /// Gives the trust bundle this text.
    Trust(&'static str),
    /// Gives the file of MachineConfig 50-site this text.
    EditSite(&'static str),
    /// Deletes the last object of a kind.
    Delete(ObjectKind),
    /// Adds a MachineConfig of this name that replaces the file at this path.
    Override(&'static str, &'static str, UrlStyle),
    AddMirrorSet(&'static str),
    AddKubeletConfig(&'static str),
}

use ObjectChange::{AddKubeletConfig, AddMirrorSet, Delete, EditSite, Override, Set, Trust};

impl ObjectChange {
    fn apply(self, objects: &mut Vec<KubeObject>) {
        match self {
            Set(kind, path, value) => {
                if let Some(object) = objects.iter_mut().find(|object| object.kind == kind) {
                    let field = InputFieldPath::from("spec").join(&path.into());
                    field.set(&mut object.tree, tree(&format!("a: {value}")).get("a"));
                }
            }
            Trust(text) => objects[0].tree.set_at("spec.additionalTrustBundle", BASE64.encode(text)),
            EditSite(text) => {
                if let Some(site) = objects.iter_mut().find(|object| object.name() == "50-site") {
                    site.tree.set("spec", spec_with_files([file(SITE_FILE, text)]));
                }
            }
            Delete(kind) => {
                if let Some(index) = objects.iter().rposition(|object| object.kind == kind) {
                    objects.remove(index);
                }
            }
            Override(name, path, style) => {
                let text = format!("# from {name}\n");
                let mut entry = file(path, &text);
                if matches!(style, UrlStyle::Base64) {
                    entry.set_at("contents.source", format!("data:;base64,{}", BASE64.encode(text)));
                }
                objects.push(master_config(name, spec_with_files([entry])));
            }
            AddMirrorSet(name) => {
                let rules = format!("imageDigestMirrors: [{{source: s.example/{name}, mirrors: [m.example/{name}]}}]");
                objects.push(object_with_spec(DigestMirrorSet, name, &rules));
            }
            AddKubeletConfig(name) => {
                let spec = format!("{SELECTOR}\nkubeletConfig: {{kubeAPIQPS: {}}}", 60 + name.len());
                objects.push(object_with_spec(KubeletConfig, name, &spec));
            }
        }
    }
}

/// A change that one side has at install time, and the kind of object that a proof must then name.
#[derive(Clone, Copy, Debug)]
struct PlantedCause {
    side: Renderer,
    change: ObjectChange,
    kind: ObjectKind,
}

#[rustfmt::skip]
const CAUSES: [PlantedCause; 15] = {
    const fn in_cluster(change: ObjectChange, kind: ObjectKind) -> PlantedCause { PlantedCause { side: Renderer::Cluster, change, kind } }
    const fn at_bootstrap(change: ObjectChange, kind: ObjectKind) -> PlantedCause { PlantedCause { side: Renderer::Bootstrap, change, kind } }
    [
        in_cluster(Trust("early CA"), ConfigMap),
        in_cluster(Set(ControllerConfig, "proxy.noProxy", "'.svc,a.example,b.example'"), Proxy),
        in_cluster(Set(ControllerConfig, "networkType", "Calico"), Network),
        in_cluster(Set(ApiServer, "tlsSecurityProfile", "{type: Modern, modern: {}}"), ApiServer),
        in_cluster(Set(KubeletConfig, "kubeletConfig.maxPods", "400"), KubeletConfig),
        in_cluster(Set(ContainerRuntimeConfig, "containerRuntimeConfig.logLevel", "trace"), ContainerRuntimeConfig),
        in_cluster(EditSite("early\n"), MachineConfig),
        in_cluster(AddMirrorSet("early"), DigestMirrorSet),
        in_cluster(AddKubeletConfig("very-early"), KubeletConfig),
        in_cluster(Override("99-zz-early", TRUST_BUNDLE, UrlStyle::Base64), MachineConfig),
        in_cluster(Override("99-zz-early", TRUST_BUNDLE, UrlStyle::LikeTemplates), MachineConfig),
        in_cluster(Override("99-zz-early", KUBELET_CONF, UrlStyle::Base64), MachineConfig),
        in_cluster(Override("99-zz-early", SITE_FILE, UrlStyle::LikeTemplates), MachineConfig),
        // An override that only the bootstrap host had, and that is spelt exactly as a template would spell it, gives
        // the same dump and the same render as a changed input. No rule can tell those apart, so it is not planted.
        at_bootstrap(Override("99-zz-early", TRUST_BUNDLE, UrlStyle::Base64), MachineConfig),
        at_bootstrap(Override("99-zz-early", SITE_FILE, UrlStyle::LikeTemplates), MachineConfig),
    ]
};

const LATER_CHANGES: [ObjectChange; 14] = [
    Trust("later CA"),
    Set(ControllerConfig, "proxy.noProxy", "'.svc,c.example'"),
    Set(ApiServer, "tlsSecurityProfile", "null"),
    Set(KubeletConfig, "kubeletConfig.podPidsLimit", "9000"),
    Set(ContainerRuntimeConfig, "containerRuntimeConfig.pidsLimit", "9000"),
    EditSite("later\n"),
    Delete(MachineConfig),
    Delete(KubeletConfig),
    Delete(DigestMirrorSet),
    AddMirrorSet("later"),
    AddKubeletConfig("very-late"),
    Override("99-zz-later-ca", TRUST_BUNDLE, UrlStyle::LikeTemplates),
    Override("99-zz-later-proxy", PROXY_ENV, UrlStyle::Base64),
    Override("99-zz-later-site", SITE_FILE, UrlStyle::Base64),
];

/// Returns a must-gather of the cluster as it is `now`, with the times and generations that its history leaves.
fn dump_with_history(installed: &[KubeObject], then: &RenderedSide, now: &RenderedSide) -> InputBundle {
    let mut bundle = must_gather(now);
    bundle.objects.retain(|object| object.name() != then.render.name);
    bundle.objects.extend(must_gather(then).objects.pop());
    for object in &mut bundle.objects {
        let first = installed.find_named(object.kind, object.name()).map(KubeObject::spec);
        let at_first_render = then.objects.find_named(object.kind, object.name()).map(KubeObject::spec);
        let was_edited_early = first.is_some() && first != at_first_render;
        let was_edited_later = at_first_render.is_some_and(|spec| spec != object.spec());
        let created = match at_first_render {
            Some(_) => INSTALLED,
            None if object.name() == then.render.name => FIRST_RENDER,
            None => LATER,
        };
        object.tree.set_at("metadata.generation", 1 + i64::from(was_edited_early) + i64::from(was_edited_later));
        object.tree.set_at("metadata.creationTimestamp", created);
    }
    bundle
}

/// Checks one case with ever more evidence, and returns whether the most evidence proves the cause.
fn check_case(cause: PlantedCause, later: &[ObjectChange], operator: &OperatorBuild) -> bool {
    let mut installed = inputs(&BTreeSet::new());
    Trust("first CA").apply(&mut installed);
    let mut at_bootstrap = installed.clone();
    let mut in_cluster = installed.clone();
    cause.change.apply(if cause.side == Renderer::Bootstrap { &mut at_bootstrap } else { &mut in_cluster });
    let bootstrap = render_side(&at_bootstrap, operator, Renderer::Bootstrap).render;
    let then = render_side(&in_cluster, operator, Renderer::Cluster);
    for change in later {
        change.apply(&mut in_cluster);
    }
    let now = render_side(&in_cluster, operator, Renderer::Cluster);
    // A cluster that comes to render the missing name has healed itself.
    if now.render.name == bootstrap.name {
        return false;
    }
    let mut bundle = dump_with_history(&installed, &then, &now);

    let mut was_proven = false;
    let mut check = |bundle: &InputBundle, operator: &OperatorBuild, evidence: &str| {
        let incident = investigate(bundle, operator, &bootstrap.name, 60);
        let proven: Vec<_> =
            incident.causes.iter().filter(|found| found.certainty() == CauseCertainty::Proven).collect();
        let context = format!("{cause:?}, then {later:?}, with {evidence}: {:?}", incident.causes);
        for found in &proven {
            let input = found.input.as_ref().unwrap_or_else(|| panic!("a proof names no input: {context}"));
            let is_other_config = matches!(cause.change, Override(name, ..) if input.name.as_deref() != Some(name));
            assert!(input.kind == cause.kind && !is_other_config, "a wrong cause is proven: {context}");
        }
        assert!(!was_proven || !proven.is_empty(), "more evidence lost the proof: {context}");
        was_proven = !proven.is_empty();
    };
    let without_templates = operator.release.into();
    check(&bundle, &without_templates, "the dump");
    bundle.copies.push(node_file(&bootstrap));
    check(&bundle, &without_templates, "the node's file");
    check(&bundle, operator, "the templates");
    bundle.installs = install_directory(at_bootstrap.chunks(1));
    check(&bundle, operator, "the install");
    was_proven
}

fn operator_with_trust_bundle() -> OperatorBuild {
    let trust_bundle = ("common/_base", TRUST_BUNDLE, "{{.AdditionalTrustBundle | toString}}");
    operator(&[&TEMPLATES[..], &[trust_bundle]].concat())
}

/// Checks `count` seeded cases, and returns how many of them were proven.
fn check_cases(count: usize) -> usize {
    let operator = operator_with_trust_bundle();
    let mut runner = TestRunner::new(seeded(0));
    let histories = prop::sample::subsequence(LATER_CHANGES.to_vec(), 1..=4).prop_shuffle();
    let mut proven = 0;
    for cause in CAUSES.into_iter().cycle().take(count) {
        let later = histories.new_tree(&mut runner).unwrap().current();
        proven += usize::from(check_case(cause, &later, &operator));
    }
    proven
}

#[test]
fn no_wrong_cause_is_proven_after_later_changes() {
    let proven = check_cases(CAUSES.len());
    assert!(proven * 2 >= CAUSES.len(), "only {proven} were proven");
}

#[test]
fn a_deleted_override_is_not_taken_for_a_changed_input() {
    let operator = operator_with_trust_bundle();
    for cause in
        CAUSES.into_iter().filter(|cause| cause.side == Renderer::Cluster && matches!(cause.change, Override(..)))
    {
        assert!(!check_case(cause, &[Delete(MachineConfig), Trust("later CA"), EditSite("later\n")], &operator));
    }
}

#[test]
#[ignore = "takes minutes in a debug build"]
fn no_wrong_cause_is_proven_in_many_histories() {
    let proven = check_cases(240);
    println!("{proven} of 240 were proven");
    assert!(proven >= 120, "only {proven} were proven");
}
