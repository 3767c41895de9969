//! What a config puts on a node and the daemon never checks again. None of it degrades a node.

use super::{Inspection, Remark};
use crate::input::node_tree::{Extent, Item, Lookup};
use crate::model::ignition::{DIRECTORIES, File, Ignition, LINKS};
use crate::model::tree::Tree;
use crate::model::words::count;

impl Inspection<'_> {
    pub(super) fn unvalidated(&mut self, spec: &Tree) {
        let config = Ignition::of_spec(spec);
        let extra = std::mem::take(&mut self.extra_dropins).into_iter().filter(|path| config.file(path).is_none());
        self.drift.unvalidated.extend(extra.map(|path| Remark::new(path, "is on the disk, and not in the config")));
        if self.may_be_extracted && !self.has_current_config {
            return;
        }
        self.core_user(config);
        config.files().for_each(|file| self.owner(file));
        for (list, noun) in [(DIRECTORIES, "directory"), (LINKS, "link")] {
            for entry in config.0.at(list).items().iter().map(File) {
                let text = match self.tree.find(entry.path()) {
                    Lookup::Missing => format!("this {noun} is missing"),
                    Lookup::Found(_, Item::Link(target)) if list == LINKS => {
                        if target == entry.0.get("target").text() || self.tree.extent == Extent::Sosreport {
                            continue;
                        }
                        "this link leads elsewhere".to_owned()
                    }
                    _ => continue,
                };
                self.drift.unvalidated.push(Remark::new(entry.path(), text));
            }
        }
    }

    /// Only a node's own file system has its owners; a copy has those of whoever made it.
    fn owner(&mut self, file: File<'_>) {
        let Lookup::Found(_, Item::File { owner: Some((user, group)), .. }) = self.tree.find(file.path()) else {
            return;
        };
        for (key, found) in [("user", user), ("group", group)] {
            let wanted = file.0.get(key);
            let wanted = wanted.get("id").as_int().or(matches!(wanted.get("name").text(), "" | "root").then_some(0));
            if let Some(wanted) =
                wanted.filter(|wanted| *wanted != i64::from(found) && self.tree.extent == Extent::Whole)
            {
                self.drift.unvalidated.push(Remark::new(file.path(), format!("has {key} {found}, and not {wanted}")));
            }
        }
    }

    fn core_user(&mut self, config: Ignition<'_>) {
        const KEY_FILES: [&str; 2] = ["/home/core/.ssh/authorized_keys", "/home/core/.ssh/authorized_keys.d/ignition"];
        let users = || config.users().filter(|user| user.name() == "core");
        let keys = |text: &'_ str| -> Vec<String> {
            text.lines()
                .map(str::trim)
                .filter(|line| !line.is_empty() && !line.starts_with('#'))
                .map(str::to_owned)
                .collect()
        };
        let wanted: Vec<String> = users().flat_map(|user| user.ssh_entries()).flat_map(keys).collect();
        let files: Vec<String> = KEY_FILES.iter().filter_map(|path| self.tree.text(path)).collect();
        let found: Vec<String> = files.iter().flat_map(|text| keys(text)).collect();
        let is_known = !files.is_empty()
            || self.tree.extent == Extent::Whole && matches!(self.tree.find(KEY_FILES[0]), Lookup::Missing);
        for (own, others, how) in
            [(&wanted, &found, "of the config not on the disk"), (&found, &wanted, "on the disk and not in the config")]
        {
            let number = own.iter().filter(|key| !others.contains(key)).count();
            if is_known && number > 0 {
                self.drift
                    .unvalidated
                    .push(Remark::new("passwd.users.core", format!("{} {how}", count(number, "SSH key"))));
            }
        }
        let hash = users().filter_map(|user| user.0.get("passwordHash").non_empty()).last();
        let shadow = hash.and_then(|_| self.tree.text("/etc/shadow")).unwrap_or_default();
        if shadow
            .lines()
            .find_map(|line| line.strip_prefix("core:")?.split(':').next())
            .is_some_and(|found| Some(found) != hash)
        {
            self.drift.unvalidated.push(Remark::new("passwd.users.core", "has another password than the config's"));
        }
    }
}
