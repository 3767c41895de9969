//! The objects in a document: the items of a list, and what a wrapper carries.

use super::file::File;
use super::problem::{Problem, ProblemKind};
use super::remainder::Deletion;
use super::{select, wrappers};
use crate::model::kind::Kind;
use crate::model::names::ROLE_LABEL;
use crate::model::object::{Object, Standing, Wrapper};
use crate::model::paths;
use crate::model::tree::Tree;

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
        // A bare list may be a table of kinds, or of references to objects.
        let bare = document.items().iter().filter(|item| item.has("metadata") || item.has("spec"));
        for item in bare.chain(document.get("items").items()) {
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
    /// With no wrapper if it is applied like any manifest.
    Wrapped(Option<Wrapper>),
}

fn add(tree: Tree, context: Context, file: &mut File) {
    if !tree.is_map() {
        return;
    }
    let object = object(tree, context, file);
    let is_opened = object.wrapper.is_none() && !file.place.is_in_dump();
    let Some(mut contents) = (if is_opened { wrappers::open(&object, &mut file.remainder.expansion) } else { None })
    else {
        return file.objects.push(object);
    };
    file.problems.append(&mut contents.problems);
    file.remainder.unopened.append(&mut contents.unopened);
    file.remainder.informing_policies += contents.informing_policies;
    file.remainder.prunes |= contents.prunes;
    for tree in contents.deletions {
        let object = self::object(tree, Context::Wrapped(Some(Wrapper::Policy { is_exact: false })), file);
        file.remainder.deletions.push(Deletion { object });
    }
    contents.objects.into_iter().for_each(|(tree, wrapper)| add(tree, Context::Wrapped(wrapper), file));
}

fn object(mut tree: Tree, context: Context, file: &File) -> Object {
    tree.remove_at("metadata.managedFields");
    let (kind, wrapper) =
        (Kind::recognise(&tree), if let Context::Wrapped(wrapper) = context { wrapper } else { None });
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
    object
}

fn standing(object: &Object, context: Context, file: &File) -> Standing {
    let path = &file.place.inner;
    let is_render = object.render_name().is_some();
    let has_server_fields = ["uid", "resourceVersion", "creationTimestamp"]
        .iter()
        .any(|key| !object.tree.get("metadata").get(key).is_zero());
    // Repositories have directories of that name too, but no renders in them.
    let is_filed = file.place.is_in_dump() || is_render && paths::file_name(paths::parent(path)) == "machineconfigs";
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
