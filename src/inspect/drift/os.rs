//! The booted OS image and the kernel arguments, where a tree shows them.

use super::Inspection;
use crate::input::node_tree::{Extent, Lookup, NodeTree};
use crate::input::text;
use crate::model::object::Object;
use crate::model::release::Feature;
use crate::model::status;
use crate::model::tree::Tree;
use crate::render::spec_fields::{KERNEL_ARGUMENTS, OS_IMAGE};

const SOS_OUTPUT: &str = "/sos_commands/rpmostree";
/// In a layered pool the node boots this image, and not the config's.
const LAYERED_IMAGE: &str = "/etc/machine-config-daemon/currentimage";

impl Inspection<'_> {
    pub(super) fn os(&mut self, spec: &Tree, objects: &[Object]) {
        let layered =
            self.tree.text(LAYERED_IMAGE).map(|text| text.trim().to_owned()).filter(|image| !image.is_empty());
        let wanted = layered.as_deref().or(spec.get(OS_IMAGE).non_empty());
        let is_layered = |image: &str| objects.iter().any(|node| node.annotation(status::CURRENT_IMAGE) == Some(image));
        let digest = |image: &'_ str| image.split_once('@').map(|(_, digest)| digest.to_owned());
        match (wanted, booted_image(self.tree)) {
            (None, _) => {}
            (Some(_), None) => self.drift.not_shown.push("the booted OS image".to_owned()),
            (Some(wanted), Some(found)) if wanted == found || layered.is_none() && is_layered(&found) => {}
            (Some(wanted), Some(found))
                if self.release.has(Feature::VALIDATES_IMAGE_BY_DIGEST)
                    && digest(wanted).is_some()
                    && digest(wanted) == digest(&found) => {}
            (Some(wanted), Some(found)) => {
                self.wanted.set(OS_IMAGE, wanted);
                self.found.set(OS_IMAGE, found);
                if self.tree.extent == Extent::Sosreport {
                    self.drift.notes.push("A sosreport does not show a layered pool's image, which a node rightly boots in place of its config's.".to_owned());
                }
            }
        }
        let arguments: Vec<&str> = spec.get(KERNEL_ARGUMENTS).strings().flat_map(str::split_whitespace).collect();
        let is_validated = self.release.has(Feature::VALIDATES_KERNEL_ARGUMENTS);
        let Some(line) = kernel_arguments(self.tree) else {
            self.drift
                .not_shown
                .extend((is_validated && !arguments.is_empty()).then(|| "the kernel arguments".to_owned()));
            return;
        };
        let absent = arguments.into_iter().filter(|argument| !line.split_whitespace().any(|own| own == *argument));
        let absent: Vec<Tree> = absent.map(Tree::from).collect();
        if is_validated && !absent.is_empty() {
            self.wanted.set(KERNEL_ARGUMENTS, Tree::list(absent));
            self.found.set(KERNEL_ARGUMENTS, Tree::list([]));
        } else if !absent.is_empty() {
            self.drift.unvalidated.push(super::Remark::new(KERNEL_ARGUMENTS, "some are not set on the node"));
        }
    }
}

/// The argument by which ostree finds the deployment that was booted.
fn boot_argument(tree: &NodeTree) -> Option<String> {
    tree.text("/proc/cmdline")?.split_whitespace().find(|word| word.starts_with("ostree=")).map(str::to_owned)
}

fn booted_image(tree: &NodeTree) -> Option<String> {
    let reference = if tree.extent == Extent::Sosreport {
        let status = text::documents(&tree.text(&format!("{SOS_OUTPUT}/rpm-ostree_status_--json"))?).trees.pop()?;
        let booted = status.get("deployments").items().iter().find(|deployment| deployment.get("booted").is_true())?;
        let origin = booted.get("custom-origin").strings().next();
        booted.get("container-image-reference").non_empty().or(origin)?.to_owned()
    } else {
        let Lookup::Found(deployment, _) = tree.follow(boot_argument(tree)?.strip_prefix("ostree=")?) else {
            return None;
        };
        let origin = tree.text(&format!("{deployment}.origin"))?;
        let value = |key: &str| origin.lines().find_map(|line| line.strip_prefix(key));
        value("container-image-reference=").or_else(|| value("custom-url="))?.to_owned()
    };
    // Before the image stands how it was fetched.
    let transports = ["docker://", "pivot://", "registry:", "containers-storage:"];
    let image = transports.iter().find_map(|transport| {
        let (lead, image) = reference.split_once(transport)?;
        (!lead.contains('/')).then_some(image)
    });
    image.map(str::to_owned)
}

/// Those of the deployment, which is what the daemon asks for; the running kernel's may be others.
fn kernel_arguments(tree: &NodeTree) -> Option<String> {
    if tree.extent == Extent::Sosreport {
        return tree.text(&format!("{SOS_OUTPUT}/rpm-ostree_kargs")).filter(|line| line.contains("ostree="));
    }
    let booted = boot_argument(tree)?;
    tree.list("/boot/loader/entries").iter().find_map(|name| {
        let entry = tree.text(&format!("/boot/loader/entries/{name}"))?;
        let options = entry.lines().find_map(|line| line.strip_prefix("options "))?;
        options.split_whitespace().any(|word| word == booted).then(|| options.to_owned())
    })
}
