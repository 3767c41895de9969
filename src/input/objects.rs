//! The objects in a document: the items of a list, and what ZTP, HyperShift and ACM wrap.

use super::file::File;
use super::problem::{Problem, ProblemKind};
use super::select;
use crate::content::yaml;
use crate::model::kind::{Kind, split_api_version};
use crate::model::names::ROLE_LABEL;
use crate::model::object::{Object, Standing, Wrapper};
use crate::model::paths;
use crate::model::tree::Tree;

const CONFIG_MAPS: [&str; 6] = [
    "cluster-config-v1",
    "user-ca-bundle",
    "cloud-provider-config",
    "openshift-install",
    "openshift-install-manifests",
    "image-registry-override-drain",
];

pub fn bears_on_render(object: &Object) -> bool {
    match object.kind {
        Kind::Other => false,
        Kind::ConfigMap => CONFIG_MAPS.contains(&object.name()),
        Kind::Secret => object.name() == "pull-secret",
        Kind::ClusterOperator => object.name() == "machine-config",
        _ => true,
    }
}

/// A MachineConfig with a slip in its `kind` or `apiVersion` must not be passed over in silence.
pub fn misdeclared(object: &Object) -> Option<Problem> {
    let (api_version, kind) = (object.tree.get("apiVersion").text(), object.kind_name());
    let is_meant = api_version.starts_with("machineconfiguration.") || kind.eq_ignore_ascii_case("MachineConfig");
    (object.kind == Kind::Other && is_meant && object.spec().at("config.ignition").is_map()).then(|| {
        let cause = format!(
            "skipped: kind {kind:?} of {api_version:?} is not MachineConfig of machineconfiguration.openshift.io/v1"
        );
        Problem { origin: object.origin_at("kind"), ..Problem::new(&object.file, ProblemKind::Syntax, cause) }
    })
}

/// `is_lone_json`: the document is all that a JSON file holds, as with the copies on a node.
pub fn collect(document: &Tree, is_lone_json: bool, file: &mut File) {
    let list_kind = document.get("kind").text().strip_suffix("List");
    if document.is_list()
        || list_kind.is_some() && document.find("items").is_some()
        || !document.has("kind") && document.get("items").is_list()
    {
        for item in document.items().iter().chain(document.get("items").items()) {
            let mut item = item.clone();
            // The API server names the kind once, on the list.
            if let Some(kind) = list_kind.filter(|kind| !kind.is_empty() && !item.has("kind") && item.is_map()) {
                item.set("kind", kind);
                item.set("apiVersion", document.get("apiVersion").clone());
            }
            add(item, Context::Listed, file);
        }
    } else {
        add(document.clone(), if is_lone_json { Context::LoneJson } else { Context::Document }, file);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Context {
    Document,
    LoneJson,
    Listed,
    Wrapped(Wrapper),
}

fn add(mut tree: Tree, context: Context, file: &mut File) {
    if !tree.is_map() {
        return;
    }
    tree.remove_at("metadata.managedFields");
    let (kind, wrapper) =
        (Kind::recognise(&tree), if let Context::Wrapped(wrapper) = context { Some(wrapper) } else { None });
    if kind == Kind::MachineConfig && wrapper == Some(Wrapper::HyperShift) {
        let mut labels = tree.at("metadata.labels").clone();
        labels.set(ROLE_LABEL, "worker");
        tree.set_at("metadata.labels", labels);
    }
    let mut object = Object {
        kind,
        tree,
        file: file.place.shown.clone(),
        standing: Standing::Manifest,
        input: file.place.input,
        wrapper,
        is_spaced_json: false,
    };
    object.standing = standing(&object, context, file);
    if wrapper.is_some() || file.place.is_in_dump() || !unwrap(&object, file) {
        file.objects.push(object);
    }
}

fn standing(object: &Object, context: Context, file: &File) -> Standing {
    let path = &file.place.inner;
    let is_render = object.render_name().is_some();
    let has_server_fields = ["uid", "resourceVersion", "creationTimestamp"]
        .iter()
        .any(|key| !object.tree.get("metadata").get(key).is_zero());
    let is_filed = file.place.is_in_dump() || paths::file_name(paths::parent(path)) == "machineconfigs";
    match context {
        Context::Wrapped(_) => Standing::Manifest,
        _ if select::is_on_host(path) => Standing::HostCopy,
        _ if is_filed => Standing::Stored,
        Context::Listed if is_render => Standing::Stored,
        // A copy of a served render has the server's fields too, whatever the user has named the file.
        Context::LoneJson if is_render && paths::file_name(path) != format!("{}.json", object.name()) => {
            Standing::HostCopy
        }
        _ if has_server_fields => Standing::Stored,
        _ => Standing::Manifest,
    }
}

/// Adds what `outer` wraps; false if it is no wrapper.
fn unwrap(outer: &Object, file: &mut File) -> bool {
    if outer.kind == Kind::ConfigMap {
        let manifests: Vec<_> =
            outer.tree.get("data").entries().iter().filter(|(key, value)| holds_manifest(key, value.text())).collect();
        for (key, value) in &manifests {
            add_text(value, if &**key == "config" { Wrapper::HyperShift } else { Wrapper::Ztp }, file);
        }
        return !manifests.is_empty();
    }
    if split_api_version(outer.tree.get("apiVersion").text()).0 != "policy.open-cluster-management.io" {
        return false;
    }
    let policies = outer.spec().get("policy-templates").items().iter().map(|template| template.get("objectDefinition"));
    for spec in policies.chain([&outer.tree]).map(|policy| policy.get("spec")) {
        let raw = spec.get("object-templates-raw");
        let parsed = yaml::parse_from_line(raw.text(), raw.line as usize + 1).unwrap_or_else(|_| {
            file.notes.push(format!(
                "{}: object-templates-raw is a Go template, so the objects in it were not read",
                outer.origin_on(raw.line)
            ));
            Vec::new()
        });
        let templates = spec.get("object-templates").items().iter().chain(parsed.iter().flat_map(Tree::items));
        for template in
            templates.filter(|template| !template.get("complianceType").text().eq_ignore_ascii_case("mustnothave"))
        {
            add(template.get("objectDefinition").clone(), Context::Wrapped(Wrapper::Policy), file);
        }
    }
    true
}

fn holds_manifest(key: &str, text: &str) -> bool {
    let names_our_group = [
        "machineconfiguration.openshift.io/v",
        "operator.openshift.io/v1alpha1",
        "config.openshift.io/v",
        "performance.openshift.io/v",
    ];
    let has_our_object = names_our_group.iter().any(|group| text.contains(group));
    text.contains("apiVersion")
        && text.contains("kind")
        && (has_our_object || key == "config" && text.contains("openshift.io/v"))
}

/// A block of text begins on the line after its key.
fn add_text(value: &Tree, wrapper: Wrapper, file: &mut File) {
    match yaml::parse_from_line(value.text(), value.line as usize + 1) {
        Ok(trees) => trees.into_iter().for_each(|tree| add(tree, Context::Wrapped(wrapper), file)),
        Err(error) => file.problems.push(Problem::of_syntax(&file.place.shown, &error)),
    }
}
