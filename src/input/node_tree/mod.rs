//! A node's file system, or a part of it: `/host` in a debug pod, a copy of `/etc`, an archive, a sosreport.
//!
//! Paths are the node's own. Links are followed here, step by step, so that none leads out of the tree.

mod archived;
mod item;
mod store;

use std::io;
use std::path::Path;

pub use item::Item;
use store::Store;

use crate::model::paths;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;
/// How many folders may be wrapped around the root.
const MOST_WRAPPERS: usize = 6;
/// CoreOS keeps these below `/var`, and a copy may lack the links that say so.
const ALIASES: [(&str, &str); 5] = [
    ("/usr/local", "/var/usrlocal"),
    ("/opt", "/var/opt"),
    ("/home", "/var/home"),
    ("/root", "/var/roothome"),
    ("/srv", "/var/srv"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// A whole file system, in which whatever is absent is missing.
    Whole,
    /// Some directories, each of them whole.
    Copy,
    /// Single files, some of them scrubbed.
    Sosreport,
}

#[derive(Debug)]
pub enum Lookup {
    /// With the path that it has once links are followed.
    Found(String, Item),
    Missing,
    /// The tree does not reach there.
    NotCollected,
    Unreadable(io::Error),
}

pub struct NodeTree {
    store: Store,
    /// Where in the store the tree begins.
    base: String,
    /// What that place is on the node: the root, or `/etc`.
    mount: &'static str,
    pub extent: Extent,
}

impl NodeTree {
    /// `-` is an archive on standard input.
    pub fn open(path: &Path) -> io::Result<Self> {
        let store = Store::open(path)?;
        let own_name = std::fs::canonicalize(path).ok().and_then(|real| Some(real.file_name()?.to_str()?.to_owned()));
        let (base, mount) = find_root(&store, own_name.as_deref() == Some("etc"));
        let mut tree = Self { store, base, mount, extent: Extent::Copy };
        if tree.has("/sos_commands") {
            tree.extent = Extent::Sosreport;
        } else if tree.has("/usr/bin") && tree.has("/usr/lib") && tree.has("/var/lib") {
            tree.extent = Extent::Whole;
        }
        Ok(tree)
    }

    pub fn is_archive(&self) -> bool {
        matches!(self.store, Store::Archive(_))
    }

    pub fn has(&self, path: &str) -> bool {
        matches!(self.find(path), Lookup::Found(..))
    }

    fn in_store(&self, path: &str) -> Option<String> {
        let rest = path.strip_prefix(self.mount).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
        Some(format!("{}{rest}", self.base))
    }

    /// A link in the last place is not followed.
    pub fn find(&self, path: &str) -> Lookup {
        self.resolve(path, false)
    }

    pub fn follow(&self, path: &str) -> Lookup {
        self.resolve(path, true)
    }

    fn resolve(&self, path: &str, follows_last: bool) -> Lookup {
        let parts = |path: &str| {
            path.rsplit('/').filter(|part| !matches!(*part, "" | ".")).map(str::to_owned).collect::<Vec<_>>()
        };
        let (mut ahead, mut here, mut links) = (parts(path), String::new(), 0);
        while let Some(part) = ahead.pop() {
            if part == ".." {
                here.truncate(paths::parent(&here).len());
                continue;
            }
            let next = format!("{here}/{part}");
            let item = match self.in_store(&next).map(|inner| self.store.item(&inner)).transpose() {
                Ok(item) => item.flatten(),
                Err(error) => return Lookup::Unreadable(error),
            };
            match item {
                Some(Item::Link(target)) if follows_last || !ahead.is_empty() => {
                    links += 1;
                    if links > MOST_LINKS {
                        return Lookup::Unreadable(io::Error::other("its links go round in a loop"));
                    }
                    if target.starts_with('/') {
                        here.clear();
                    }
                    ahead.extend(parts(&target));
                }
                Some(item) if ahead.is_empty() => return Lookup::Found(next, item),
                Some(Item::Directory) => here = next,
                Some(_) => return Lookup::Missing,
                None => return self.absent(path, &next, ahead.is_empty(), follows_last),
            }
        }
        Lookup::Found(here, Item::Directory)
    }

    /// `gap` is the first step on the way to `path` that is not there.
    fn absent(&self, path: &str, gap: &str, is_last: bool, follows_last: bool) -> Lookup {
        let alias = ALIASES.iter().find(|(link, _)| paths::is_below(path, link) && link.starts_with(gap));
        if let Some((link, target)) = alias {
            return self.resolve(&format!("{target}{}", &path[link.len()..]), follows_last);
        }
        match self.extent {
            Extent::Whole => Lookup::Missing,
            Extent::Copy if paths::is_below(gap, "/etc") || is_last && !paths::parent(gap).is_empty() => {
                Lookup::Missing
            }
            Extent::Copy | Extent::Sosreport => Lookup::NotCollected,
        }
    }

    /// `path` is one that [`Lookup::Found`] gave for a file.
    pub fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.store.read(&self.in_store(path).ok_or(io::ErrorKind::NotFound)?)
    }

    /// Of a file, or of a link to one.
    pub fn text(&self, path: &str) -> Option<String> {
        let Lookup::Found(real, Item::File { .. }) = self.follow(path) else { return None };
        Some(String::from_utf8_lossy(&self.read(&real).ok()?).into_owned())
    }

    /// The names in a directory, in order.
    pub fn list(&self, path: &str) -> Vec<String> {
        match self.follow(path) {
            Lookup::Found(real, Item::Directory) => {
                self.in_store(&real).map(|inner| self.store.list(&inner)).unwrap_or_default()
            }
            _ => Vec::new(),
        }
    }

    /// An archive is read once more if it holds any of these files in an unusual place.
    pub fn prepare<'a>(&mut self, paths: impl IntoIterator<Item = &'a str>) -> io::Result<()> {
        let real = |path| {
            if let Lookup::Found(real, Item::File { .. }) = self.find(path) { self.in_store(&real) } else { None }
        };
        let wanted: Vec<String> = paths.into_iter().filter_map(real).collect();
        if let Store::Archive(archive) = &mut self.store { archive.fetch(&wanted) } else { Ok(()) }
    }

    pub fn host_name(&self) -> Option<String> {
        let places = ["/sos_commands/host/hostname", "/hostname", "/etc/hostname", "/proc/sys/kernel/hostname"];
        let places = if self.extent == Extent::Sosreport { &places[..] } else { &places[2..3] };
        places.iter().find_map(|place| Some(self.text(place)?.split_whitespace().next()?.to_owned()))
    }
}

/// Looks through wrapping folders, such as a sosreport's own, for a root or for a copy of `/etc`.
fn find_root(store: &Store, is_named_etc: bool) -> (String, &'static str) {
    const OF_ROOT: [&str; 8] = ["etc", "sos_commands", "usr", "var", "opt", "home", "root", "srv"];
    const OF_ETC: [&str; 5] = ["machine-config-daemon", "kubernetes", "systemd", "containers", "os-release"];
    let mut base = String::new();
    for _ in 0..MOST_WRAPPERS {
        let names = store.list(&base);
        let has_any = |marks: &[&str]| names.iter().any(|name| marks.contains(&name.as_str()));
        if !has_any(&OF_ROOT[..2]) && (has_any(&OF_ETC) || is_named_etc) {
            return (base, "/etc");
        }
        if has_any(&OF_ROOT) {
            return (base, "");
        }
        let mut inner = names.iter().map(|name| format!("{base}/{name}"));
        let mut folders = inner.by_ref().filter(|path| matches!(store.item(path), Ok(Some(Item::Directory))));
        match (folders.next(), folders.next()) {
            (Some(only), None) => base = only,
            _ => break,
        }
    }
    (String::new(), "")
}
