//! This file compares the booted OS image and the kernel arguments with the config, where a node's file system or
//! sosreport shows them.

use super::{DriftCheck, DriftRemark};
use crate::input::node_tree::{NodeTree, PathLookup, TreeExtent};
use crate::input::text;
use crate::model::object::KubeObject;
use crate::model::release::ReleaseFeature;
use crate::model::status;
use crate::model::tree::JsonTree;
use crate::render::spec_fields::{KERNEL_ARGUMENTS, OS_IMAGE};

/// The directory in which a sosreport keeps the output of `rpm-ostree` commands.
const SOS_OUTPUT: &str = "/sos_commands/rpmostree";
/// In a layered pool, this file names the image that the node boots in place of the config's.
const LAYERED_IMAGE: &str = "/etc/machine-config-daemon/currentimage";

impl DriftCheck<'_> {
    /// Compares the booted OS image. `objects` may hold nodes, whose annotations name the images of layered pools.
    pub(super) fn check_os_image(&mut self, spec: &JsonTree, objects: &[KubeObject]) {
        let layered =
            self.tree.read_text(LAYERED_IMAGE).map(|text| text.trim().to_owned()).filter(|image| !image.is_empty());
        let Some(wanted) = layered.as_deref().or(spec.get(OS_IMAGE).non_empty()) else { return };
        let Some(found) = booted_image(self.tree) else {
            self.drift.not_shown.push("the booted OS image".to_owned());
            return;
        };
        let has_same_digest = digest(wanted).is_some() && digest(wanted) == digest(&found);
        let matches_by_digest = has_same_digest && self.release.has(ReleaseFeature::VALIDATES_IMAGE_BY_DIGEST);
        if wanted == found || matches_by_digest {
            return;
        }
        let is_layered_image = objects.iter().any(|node| node.annotation(status::CURRENT_IMAGE) == Some(&found));
        if layered.is_none() && is_layered_image {
            return;
        }
        self.wanted.set(OS_IMAGE, wanted);
        self.found.set(OS_IMAGE, found);
        if self.tree.extent == TreeExtent::Sosreport {
            self.drift.notes.push("A sosreport does not show a layered pool's image, which a node rightly boots in place of its config's.".to_owned());
        }
    }

    /// Checks that the deployment has each of the config's kernel arguments. Order and extras do not matter.
    pub(super) fn check_kernel_arguments(&mut self, spec: &JsonTree) {
        let arguments: Vec<&str> = spec.get(KERNEL_ARGUMENTS).strings().flat_map(str::split_whitespace).collect();
        let is_validated = self.release.has(ReleaseFeature::VALIDATES_KERNEL_ARGUMENTS);
        let Some(line) = kernel_arguments(self.tree) else {
            if is_validated && !arguments.is_empty() {
                self.drift.not_shown.push("the kernel arguments".to_owned());
            }
            return;
        };
        let absent = arguments.into_iter().filter(|argument| !line.split_whitespace().any(|word| word == *argument));
        let absent: Vec<JsonTree> = absent.map(JsonTree::from).collect();
        if absent.is_empty() {
            return;
        }
        if is_validated {
            self.wanted.set(KERNEL_ARGUMENTS, JsonTree::list(absent));
            self.found.set(KERNEL_ARGUMENTS, JsonTree::list([]));
        } else {
            self.drift.unvalidated.push(DriftRemark::new(KERNEL_ARGUMENTS, "some are not set on the node"));
        }
    }
}

fn digest(image: &str) -> Option<&str> {
    image.split_once('@').map(|(_, digest)| digest)
}

/// The `ostree=` kernel argument, which names the deployment that was booted.
fn boot_argument(tree: &NodeTree) -> Option<String> {
    tree.read_text("/proc/cmdline")?.split_whitespace().find(|word| word.starts_with("ostree=")).map(str::to_owned)
}

/// The image reference of the booted deployment, from the output of `rpm-ostree status` in a sosreport.
fn reference_in_sosreport(tree: &NodeTree) -> Option<String> {
    let status =
        text::parse_documents(&tree.read_text(&format!("{SOS_OUTPUT}/rpm-ostree_status_--json"))?).trees.pop()?;
    let booted = status.get("deployments").items().iter().find(|deployment| deployment.get("booted").is_true())?;
    let origin = booted.get("custom-origin").strings().next();
    booted.get("container-image-reference").non_empty().or(origin).map(str::to_owned)
}

/// The image reference of the booted deployment, from the `.origin` file that ostree keeps beside it.
fn reference_in_origin_file(tree: &NodeTree) -> Option<String> {
    let PathLookup::Found(deployment, _) = tree.follow(boot_argument(tree)?.strip_prefix("ostree=")?) else {
        return None;
    };
    let origin = tree.read_text(&format!("{deployment}.origin"))?;
    let value = |key: &str| origin.lines().find_map(|line| line.strip_prefix(key));
    value("container-image-reference=").or_else(|| value("custom-url=")).map(str::to_owned)
}

/// The pull spec of the OS image that the node has booted, if the tree shows it.
fn booted_image(tree: &NodeTree) -> Option<String> {
    let reference = if tree.extent == TreeExtent::Sosreport {
        reference_in_sosreport(tree)?
    } else {
        reference_in_origin_file(tree)?
    };
    // A reference begins with how the image was fetched, as in `ostree-unverified-registry:quay.io/…`.
    let transports = ["docker://", "pivot://", "registry:", "containers-storage:"];
    let image = transports.iter().find_map(|transport| {
        let (lead, image) = reference.split_once(transport)?;
        (!lead.contains('/')).then_some(image)
    });
    image.map(str::to_owned)
}

/// The kernel arguments of the booted deployment, as one line. The daemon asks for these, and not for the running
/// kernel's, which may differ.
fn kernel_arguments(tree: &NodeTree) -> Option<String> {
    if tree.extent == TreeExtent::Sosreport {
        return tree.read_text(&format!("{SOS_OUTPUT}/rpm-ostree_kargs")).filter(|line| line.contains("ostree="));
    }
    let booted = boot_argument(tree)?;
    tree.list("/boot/loader/entries").iter().find_map(|name| {
        let entry = tree.read_text(&format!("/boot/loader/entries/{name}"))?;
        let options = entry.lines().find_map(|line| line.strip_prefix("options "))?;
        options.split_whitespace().any(|word| word == booted).then(|| options.to_owned())
    })
}
