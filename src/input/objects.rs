//! Finds the objects in a document: the document itself, the items of a list, or what a wrapper carries. It also
//! decides whether each is a manifest, a cluster's object or a copy from a node.

use super::file::InputFile;
use super::problem::{InputProblem, ProblemKind};
use super::source_facts::{ConfigMapContents, PolicyDeletion};
use super::wrappers::hub::{HubKind, HubObject};
use super::wrappers::{self, WrapperContents};
use crate::model::kind::ObjectKind;
use crate::model::names::ROLE_LABEL;
use crate::model::object::{KubeObject, ObjectSource, ObjectWrapper, PolicyTerms};
use crate::model::paths;
use crate::model::tree::JsonTree;

/// Returns a problem for a MachineConfig with a mistake in its `kind` or `apiVersion`, which must not be skipped in
/// silence.
pub fn misdeclared_config_problem(object: &KubeObject) -> Option<InputProblem> {
    let api_version = object.tree.get("apiVersion").text();
    let kind = object.kind_name();
    let is_meant_as_config =
        api_version.starts_with("machineconfiguration.") || kind.eq_ignore_ascii_case("MachineConfig");
    let is_misdeclared =
        object.kind == ObjectKind::Other && is_meant_as_config && object.spec().at("config.ignition").is_map();
    if !is_misdeclared {
        return None;
    }
    let cause = format!(
        "skipped: kind {kind:?} of {api_version:?} is not MachineConfig of machineconfiguration.openshift.io/v1"
    );
    Some(InputProblem {
        origin: object.origin_at("kind"),
        ..InputProblem::new(&object.file, ProblemKind::Syntax, cause)
    })
}

/// Adds the objects in `document` to `file`. `position` applies if the document is one object and not a list.
pub fn add_objects_from_document(document: &JsonTree, position: ObjectPosition, file: &mut InputFile) {
    let item_kind = document.get("kind").text().strip_suffix("List");
    let is_typed_list = item_kind.is_some() && document.find("items").is_some();
    let is_list_without_kind = !document.has("kind") && document.get("items").is_list();
    if !(document.is_list() || is_typed_list || is_list_without_kind) {
        return add_object(document.clone(), position, file);
    }
    // A bare list may be a table of kinds, or of references to objects.
    let bare_items = document.items().iter().filter(|item| item.has("metadata") || item.has("spec"));
    for item in bare_items.chain(document.get("items").items()) {
        let mut item = item.clone();
        // The API server names the kind once, on the list.
        if let Some(kind) = item_kind
            && !kind.is_empty()
            && item.is_map()
            && !item.has("kind")
        {
            item.set("kind", kind);
            item.set("apiVersion", document.get("apiVersion").clone());
        }
        add_object(item, ObjectPosition::Listed, file);
    }
}

/// Where in its file an object was found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ObjectPosition {
    /// The object is a document of its own.
    Document,
    /// The object is all that a JSON file holds, as with the copies on a node.
    LoneJson,
    /// The object is an item of a list.
    Listed,
    /// The object was inside another. There is no wrapper if it is applied like any manifest, as from a Template.
    Wrapped(Option<ObjectWrapper>),
}

/// Adds the object to `file` or, if it is a wrapper, the objects that it carries.
fn add_object(tree: JsonTree, position: ObjectPosition, file: &mut InputFile) {
    if !tree.is_map() {
        return;
    }
    let object = build_object(tree, position, file);
    if object.kind != ObjectKind::ConfigMap || file.place.is_in_dump() {
        return add_or_open(object, file);
    }
    let (namespace, name) = (object.namespace().to_owned(), object.name().to_owned());
    let earlier_objects = file.objects.len();
    add_or_open(object, file);
    let is_manifest = |added: &&KubeObject| added.wrapper == Some(ObjectWrapper::Ztp);
    let objects = file.objects[earlier_objects..].iter().filter(is_manifest).cloned().collect();
    let contents = ConfigMapContents { file: file.place.display_path.clone(), namespace, name, objects };
    file.source_facts.config_maps.push(contents);
}

fn add_or_open(object: KubeObject, file: &mut InputFile) {
    let may_be_opened = object.wrapper.is_none() && !file.place.is_in_dump();
    if may_be_opened && let Some(kind) = HubKind::recognise(&object.tree) {
        file.source_facts.hub_objects.push(HubObject { kind, object: object.clone() });
    }
    let contents =
        if may_be_opened { wrappers::open(&object, &mut file.source_facts.template_expansion_bytes) } else { None };
    match contents {
        Some(contents) => add_wrapper_contents(contents, file),
        None => file.objects.push(object),
    }
}

/// Adds to `file` what one of its wrappers carries.
pub fn add_wrapper_contents(mut contents: WrapperContents, file: &mut InputFile) {
    file.problems.append(&mut contents.problems);
    file.source_facts.unopened.append(&mut contents.unopened);
    for tree in contents.deletions {
        let position = ObjectPosition::Wrapped(Some(ObjectWrapper::Policy(PolicyTerms::default())));
        let object = build_object(tree, position, file);
        file.source_facts.deletions.push(PolicyDeletion { object });
    }
    for (tree, wrapper) in contents.objects {
        add_object(tree, ObjectPosition::Wrapped(wrapper), file);
    }
}

fn build_object(mut tree: JsonTree, position: ObjectPosition, file: &InputFile) -> KubeObject {
    tree.remove_at("metadata.managedFields");
    let kind = ObjectKind::recognise(&tree);
    let wrapper = if let ObjectPosition::Wrapped(wrapper) = position { wrapper } else { None };
    // A HyperShift NodePool has only workers, so its configs need no role label of their own.
    if kind == ObjectKind::MachineConfig && wrapper == Some(ObjectWrapper::HyperShift) {
        let mut labels = tree.at("metadata.labels").clone();
        labels.set(ROLE_LABEL, "worker");
        tree.set_at("metadata.labels", labels);
    }
    let mut object = KubeObject {
        kind,
        tree,
        file: file.place.display_path.clone(),
        source: ObjectSource::Manifest,
        input_index: file.place.input,
        wrapper,
        is_spaced_json: false,
    };
    object.source = decide_object_source(&object, position, file);
    object
}

/// Decides whether the object is a manifest, was stored by a cluster, or was copied from a node.
fn decide_object_source(object: &KubeObject, position: ObjectPosition, file: &InputFile) -> ObjectSource {
    let path = &file.place.logical_path;
    let is_render = object.render_name().is_some();
    let has_server_fields = ["uid", "resourceVersion", "creationTimestamp"]
        .iter()
        .any(|key| !object.tree.get("metadata").get(key).is_zero());
    // Repositories have directories of that name too, but no renders in them.
    let is_in_render_directory = is_render && paths::file_name(paths::parent(path)) == "machineconfigs";
    match position {
        ObjectPosition::Wrapped(_) => ObjectSource::Manifest,
        _ if file.place.is_on_host() => ObjectSource::HostCopy,
        _ if file.place.is_in_dump() || is_in_render_directory => ObjectSource::ClusterDump,
        ObjectPosition::Listed if is_render => ObjectSource::ClusterDump,
        // A copy of a served render has the server's fields too, whatever the user has named the file.
        ObjectPosition::LoneJson if is_render && paths::file_name(path) != format!("{}.json", object.name()) => {
            ObjectSource::HostCopy
        }
        _ if has_server_fields => ObjectSource::ClusterDump,
        _ => ObjectSource::Manifest,
    }
}
