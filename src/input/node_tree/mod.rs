//! Reads a node's file system, or a part of it: `/host` in a debug pod, a copy of `/etc`, an archive or a sosreport.
//!
//! A `NodeTree` takes the node's own paths, and answers each with a `PathLookup`. It follows links itself, step by
//! step, so that none leads out of the tree. The files come from a `NodeFileStore`, and `TreeExtent` says what an
//! absent file means.

mod archived;
mod item;
mod store;

use std::io;
use std::path::Path;

pub use item::NodeTreeItem;
use store::NodeFileStore;

use crate::model::paths;

/// The most links that are followed for one path, which is as many as Linux follows.
const MOST_LINKS: usize = 40;
/// How many folders may be wrapped around the root.
const MOST_WRAPPERS: usize = 6;
/// Directories that CoreOS keeps below `/var`, each with its real path. A copy may lack the links that say so.
const ALIASES: [(&str, &str); 5] = [
    ("/usr/local", "/var/usrlocal"),
    ("/opt", "/var/opt"),
    ("/home", "/var/home"),
    ("/root", "/var/roothome"),
    ("/srv", "/var/srv"),
];

/// How much of the node's file system a tree holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TreeExtent {
    /// A whole file system, in which whatever is absent is missing.
    Whole,
    /// Some directories, each of them whole.
    Copy,
    /// Single files, some of them scrubbed.
    Sosreport,
}

/// What a tree has at a path.
#[derive(Debug)]
pub enum PathLookup {
    /// The path once links are followed, and what is there.
    Found(String, NodeTreeItem),
    /// The node has nothing at the path.
    Missing,
    /// The tree does not reach that far, so nothing is known of the path.
    NotCollected,
    Unreadable(io::Error),
}

/// Whether a link at the very end of a path is followed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum FinalLink {
    Follow,
    Keep,
}

/// A node's files, under the paths that they have on the node.
pub struct NodeTree {
    store: NodeFileStore,
    /// Where in the store the tree begins.
    base: String,
    /// The path on the node at which the tree begins: empty for the root, or `/etc`.
    mount: &'static str,
    pub extent: TreeExtent,
}

impl NodeTree {
    /// Opens a directory or an archive. The path `-` means an archive on standard input.
    pub fn open(path: &Path) -> io::Result<Self> {
        let store = NodeFileStore::open(path)?;
        let own_name = std::fs::canonicalize(path).ok().and_then(|real| Some(real.file_name()?.to_str()?.to_owned()));
        let (base, mount) = find_root(&store, own_name.as_deref() == Some("etc"));
        let mut tree = Self { store, base, mount, extent: TreeExtent::Copy };
        if tree.has("/sos_commands") {
            tree.extent = TreeExtent::Sosreport;
        } else if tree.has("/usr/bin") && tree.has("/usr/lib") && tree.has("/var/lib") {
            tree.extent = TreeExtent::Whole;
        }
        Ok(tree)
    }

    pub fn is_archive(&self) -> bool {
        matches!(self.store, NodeFileStore::Archive(_))
    }

    pub fn has(&self, path: &str) -> bool {
        matches!(self.find(path), PathLookup::Found(..))
    }

    fn store_path(&self, path: &str) -> Option<String> {
        let rest = path.strip_prefix(self.mount).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
        Some(format!("{}{rest}", self.base))
    }

    /// Looks a path up without following a link at its end.
    pub fn find(&self, path: &str) -> PathLookup {
        self.resolve(path, FinalLink::Keep)
    }

    /// Looks a path up, and follows a link at its end too.
    pub fn follow(&self, path: &str) -> PathLookup {
        self.resolve(path, FinalLink::Follow)
    }

    fn resolve(&self, path: &str, final_link: FinalLink) -> PathLookup {
        let mut remaining = reversed_segments(path);
        let mut resolved = String::new();
        let mut links_followed = 0;
        while let Some(part) = remaining.pop() {
            if part == ".." {
                resolved.truncate(paths::parent(&resolved).len());
                continue;
            }
            let next = format!("{resolved}/{part}");
            let item = match self.store_path(&next).map(|inner| self.store.item(&inner)).transpose() {
                Ok(item) => item.flatten(),
                Err(error) => return PathLookup::Unreadable(error),
            };
            match item {
                Some(NodeTreeItem::Link(target)) if final_link == FinalLink::Follow || !remaining.is_empty() => {
                    links_followed += 1;
                    if links_followed > MOST_LINKS {
                        return PathLookup::Unreadable(io::Error::other("its links go round in a loop"));
                    }
                    if target.starts_with('/') {
                        resolved.clear();
                    }
                    remaining.extend(reversed_segments(&target));
                }
                Some(item) if remaining.is_empty() => return PathLookup::Found(next, item),
                Some(NodeTreeItem::Directory) => resolved = next,
                Some(_) => return PathLookup::Missing,
                None => return self.explain_absence(path, &next, remaining.is_empty(), final_link),
            }
        }
        PathLookup::Found(resolved, NodeTreeItem::Directory)
    }

    /// Says what it means that `path` is not in the tree. `gap` is the first step on the way to it that is absent, and
    /// `is_last` says whether that is the last step.
    fn explain_absence(&self, path: &str, gap: &str, is_last: bool, final_link: FinalLink) -> PathLookup {
        let alias = ALIASES.iter().find(|(link, _)| paths::is_below(path, link) && link.starts_with(gap));
        if let Some((link, target)) = alias {
            return self.resolve(&format!("{target}{}", &path[link.len()..]), final_link);
        }
        // A copy has all of /etc, and all of any other directory below the root that it has at all.
        let is_parent_copied = is_last && !paths::parent(gap).is_empty();
        match self.extent {
            TreeExtent::Whole => PathLookup::Missing,
            TreeExtent::Copy if paths::is_below(gap, "/etc") || is_parent_copied => PathLookup::Missing,
            TreeExtent::Copy | TreeExtent::Sosreport => PathLookup::NotCollected,
        }
    }

    /// Reads a file. `path` must be one that a lookup has found, with no links left in it.
    pub fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.store.read(&self.store_path(path).ok_or(io::ErrorKind::NotFound)?)
    }

    /// Returns the text of a file, or of a link to one.
    pub fn read_text(&self, path: &str) -> Option<String> {
        let PathLookup::Found(real, NodeTreeItem::File { .. }) = self.follow(path) else { return None };
        Some(String::from_utf8_lossy(&self.read(&real).ok()?).into_owned())
    }

    /// The names in a directory, in order.
    pub fn list(&self, path: &str) -> Vec<String> {
        match self.follow(path) {
            PathLookup::Found(real, NodeTreeItem::Directory) => {
                self.store_path(&real).map(|inner| self.store.list(&inner)).unwrap_or_default()
            }
            _ => Vec::new(),
        }
    }

    /// Makes the files at `paths` ready to be read. An archive is read once more if the first pass did not keep them.
    pub fn preload<'a>(&mut self, paths: impl IntoIterator<Item = &'a str>) -> io::Result<()> {
        let mut wanted = Vec::new();
        for path in paths {
            if let PathLookup::Found(real, NodeTreeItem::File { .. }) = self.find(path)
                && let Some(stored) = self.store_path(&real)
            {
                wanted.push(stored);
            }
        }
        if let NodeFileStore::Archive(archive) = &mut self.store { archive.fetch(&wanted) } else { Ok(()) }
    }

    /// Returns the node's name. Only a sosreport is asked for more than `/etc/hostname`.
    pub fn host_name(&self) -> Option<String> {
        let places = ["/sos_commands/host/hostname", "/hostname", "/etc/hostname", "/proc/sys/kernel/hostname"];
        let places = if self.extent == TreeExtent::Sosreport { &places[..] } else { &places[2..3] };
        places.iter().find_map(|place| Some(self.read_text(place)?.split_whitespace().next()?.to_owned()))
    }
}

/// Looks through wrapping folders, such as a sosreport's own, for a root or for a copy of `/etc`. Returns its path in
/// the store, and its path on the node.
fn find_root(store: &NodeFileStore, is_named_etc: bool) -> (String, &'static str) {
    const IN_ROOT: [&str; 8] = ["etc", "sos_commands", "usr", "var", "opt", "home", "root", "srv"];
    const IN_ETC: [&str; 5] = ["machine-config-daemon", "kubernetes", "systemd", "containers", "os-release"];
    let mut base = String::new();
    for _ in 0..MOST_WRAPPERS {
        let names = store.list(&base);
        let has_any = |marks: &[&str]| names.iter().any(|name| marks.contains(&name.as_str()));
        let is_surely_root = has_any(&["etc", "sos_commands"]);
        let looks_like_etc = has_any(&IN_ETC) || is_named_etc;
        if looks_like_etc && !is_surely_root {
            return (base, "/etc");
        }
        if has_any(&IN_ROOT) {
            return (base, "");
        }
        let mut inner = names.iter().map(|name| format!("{base}/{name}"));
        let mut folders = inner.by_ref().filter(|path| matches!(store.item(path), Ok(Some(NodeTreeItem::Directory))));
        match (folders.next(), folders.next()) {
            (Some(only), None) => base = only,
            _ => break,
        }
    }
    (String::new(), "")
}

/// Splits a path so that popping gives its segments from first to last.
fn reversed_segments(path: &str) -> Vec<String> {
    path.rsplit('/').filter(|part| !matches!(*part, "" | ".")).map(str::to_owned).collect()
}
