//! This file compares what a config puts on a node and the daemon never checks again: owners, directories, links, SSH
//! keys and the password. A difference in these is worth a remark, but does not degrade the node.

use super::{DriftCheck, DriftRemark};
use crate::input::node_tree::{NodeTreeItem, PathLookup, TreeExtent};
use crate::model::ignition::{DIRECTORIES, IgnitionConfig, IgnitionFile, LINKS};
use crate::model::tree::JsonTree;
use crate::model::words::pluralize;

/// The files that may hold the SSH keys of the `core` user. RHEL 9 uses the second.
const KEY_FILES: [&str; 2] = ["/home/core/.ssh/authorized_keys", "/home/core/.ssh/authorized_keys.d/ignition"];

/// The lines of an `authorized_keys` text that are neither blank nor comments.
fn authorized_keys(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// The numeric id of a file's `user` or `group` in the config. Returns `None` for a name other than root.
fn numeric_id(account: &JsonTree) -> Option<i64> {
    let is_root = matches!(account.get("name").text(), "" | "root");
    account.get("id").as_int().or(is_root.then_some(0))
}

impl DriftCheck<'_> {
    /// Remarks on the differences that the daemon never sees. This must run after the units have been compared.
    pub(super) fn check_unvalidated(&mut self, spec: &JsonTree) {
        let config = IgnitionConfig::from_spec(spec);
        for path in std::mem::take(&mut self.extra_dropins) {
            if config.file(&path).is_none() {
                self.remark_unvalidated(path, "is on the disk, and not in the config");
            }
        }
        if self.is_likely_extracted() {
            return;
        }
        self.check_ssh_keys(config);
        self.check_password(config);
        // Only a node's own file system has the real owners. A copy has those of whoever made it.
        if self.tree.extent == TreeExtent::Whole {
            for file in config.files() {
                self.check_owner(file);
            }
        }
        for directory in config.0.at(DIRECTORIES).items().iter().map(IgnitionFile) {
            if matches!(self.tree.find(directory.path()), PathLookup::Missing) {
                self.remark_unvalidated(directory.path(), "this directory is missing");
            }
        }
        for link in config.0.at(LINKS).items().iter().map(IgnitionFile) {
            self.check_link(link);
        }
    }

    fn remark_unvalidated(&mut self, target: impl Into<String>, text: impl Into<String>) {
        self.drift.unvalidated.push(DriftRemark::new(target, text));
    }

    fn check_link(&mut self, link: IgnitionFile<'_>) {
        // sos rewrites the target of every link.
        let has_real_targets = self.tree.extent != TreeExtent::Sosreport;
        match self.tree.find(link.path()) {
            PathLookup::Missing => self.remark_unvalidated(link.path(), "this link is missing"),
            PathLookup::Found(_, NodeTreeItem::Link(target))
                if has_real_targets && target != link.0.get("target").text() =>
            {
                self.remark_unvalidated(link.path(), "this link leads elsewhere");
            }
            _ => {}
        }
    }

    fn check_owner(&mut self, file: IgnitionFile<'_>) {
        let PathLookup::Found(_, NodeTreeItem::File { owner: Some((user, group)), .. }) = self.tree.find(file.path())
        else {
            return;
        };
        for (key, found) in [("user", user), ("group", group)] {
            if let Some(wanted) = numeric_id(file.0.get(key))
                && wanted != i64::from(found)
            {
                self.remark_unvalidated(file.path(), format!("has {key} {found}, and not {wanted}"));
            }
        }
    }

    fn check_ssh_keys(&mut self, config: IgnitionConfig<'_>) {
        let files: Vec<String> = KEY_FILES.iter().filter_map(|path| self.tree.read_text(path)).collect();
        let is_surely_absent =
            self.tree.extent == TreeExtent::Whole && matches!(self.tree.find(KEY_FILES[0]), PathLookup::Missing);
        if files.is_empty() && !is_surely_absent {
            return;
        }
        let core_users = config.users().filter(|user| user.name() == "core");
        let wanted: Vec<&str> = core_users.flat_map(|user| user.ssh_entries()).flat_map(authorized_keys).collect();
        let found: Vec<&str> = files.iter().flat_map(|text| authorized_keys(text)).collect();
        let missing = wanted.iter().filter(|key| !found.contains(key)).count();
        if missing > 0 {
            let text = format!("{} of the config not on the disk", pluralize(missing, "SSH key"));
            self.remark_unvalidated("passwd.users.core", text);
        }
        let extra = found.iter().filter(|key| !wanted.contains(key)).count();
        if extra > 0 {
            let text = format!("{} on the disk and not in the config", pluralize(extra, "SSH key"));
            self.remark_unvalidated("passwd.users.core", text);
        }
    }

    fn check_password(&mut self, config: IgnitionConfig<'_>) {
        let core_users = config.users().filter(|user| user.name() == "core");
        let Some(wanted) = core_users.filter_map(|user| user.0.get("passwordHash").non_empty()).last() else { return };
        let Some(shadow) = self.tree.read_text("/etc/shadow") else { return };
        let found = shadow.lines().find_map(|line| line.strip_prefix("core:")?.split(':').next());
        if found.is_some_and(|found| found != wanted) {
            self.remark_unvalidated("passwd.users.core", "has another password than the config's");
        }
    }
}
