//! Whether a node's files equal its config, by the daemon's own rules. The daemon stops at the first difference.

mod disk;
mod os;
mod units;
mod unvalidated;

use std::collections::HashMap;
use std::io;

use crate::cluster::pools;
use crate::content::payload;
use crate::content::redaction;
use crate::diff::change::Change;
use crate::diff::side::Side;
use crate::diff::{self, attribute};
use crate::input::node_tree::{Extent, Item, Lookup, NodeTree};
use crate::input::text;
use crate::model::data_url;
use crate::model::ignition::{FILES, File, Ignition};
use crate::model::kind::Kind;
use crate::model::object::{Object, Standing};
use crate::model::paths;
use crate::model::release::{Feature, Release};
use crate::model::target::Target;
use crate::model::tree::Tree;
use crate::render::identify::{Excuse, Naming, Verdict};
use disk::Difference;

pub const CURRENT_CONFIG: &str = "/etc/machine-config-daemon/currentconfig";

/// The files that a daemon keeps up to date by other means, and so does not validate.
const SKIPPED: [(&str, Feature); 4] = [
    ("/etc/kubernetes/manifests/etcd-member.yaml", Feature::SKIPS_ETCD_MEMBER),
    (paths::KUBELET_CA, Feature::SKIPS_KUBELET_CA),
    (paths::CLOUD_CA, Feature::SKIPS_CLOUD_CA),
    (paths::INTERNAL_PULL_SECRET, Feature::SKIPS_INTERNAL_PULL_SECRET),
];

/// Something about one part of the config.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    pub target: String,
    pub text: String,
}

impl Remark {
    fn new(target: impl Into<String>, text: impl Into<String>) -> Self {
        Self { target: target.into(), text: text.into() }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Drift {
    pub config: String,
    pub host: Option<String>,
    /// From the config to the disk. The daemon fails over each of them.
    pub changes: Vec<Change>,
    /// How many files, units and drop-ins are there, and were compared.
    pub compared: usize,
    /// Files that the daemon checks, and that may or may not differ.
    pub unchecked: Vec<Remark>,
    /// What the daemon checks beside files, and the tree does not show.
    pub not_shown: Vec<String>,
    /// Differences that the daemon never sees.
    pub unvalidated: Vec<Remark>,
    pub notes: Vec<String>,
}

pub struct Request<'a> {
    pub config: &'a Object,
    pub release: Option<Release>,
    /// Where the config's sources may be.
    pub objects: &'a [Object],
    pub options: diff::Options,
}

/// The config that the daemon itself validates against.
pub fn current_config(tree: &NodeTree, root: &str) -> io::Result<Option<Object>> {
    let path = match tree.follow(CURRENT_CONFIG) {
        Lookup::Found(path, Item::File { .. }) => path,
        Lookup::Unreadable(error) => return Err(error),
        _ => return Ok(None),
    };
    let (text, _) = text::decode(tree.read(&path)?).ok_or_else(|| io::Error::other(text::BINARY))?;
    let documents = text::documents(&text);
    if let Some(error) = documents.errors.first() {
        return Err(io::Error::other(error.to_string()));
    }
    let tree = documents.trees.into_iter().find(|tree| Kind::recognise(tree) == Kind::MachineConfig);
    let tree = tree.ok_or_else(|| io::Error::other("it holds no MachineConfig"))?;
    let shell = Object::made(Kind::MachineConfig, "", Tree::default(), &format!("{root}{CURRENT_CONFIG}"));
    Ok(Some(Object { tree, standing: Standing::HostCopy, ..shell }))
}

/// One comparison under way. What differs goes into two specs, so that `diff` can say how.
struct Inspection<'a> {
    tree: &'a NodeTree,
    release: Release,
    is_release_known: bool,
    /// The config hashes to its name, so nothing in it is redacted.
    is_genuine: bool,
    /// Nothing shows that a system ever ran on this tree, so `extract` may have written it.
    may_be_extracted: bool,
    has_current_config: bool,
    /// The drop-ins that the tree has for the units of the config, and that are none of their own.
    extra_dropins: Vec<String>,
    wanted: Tree,
    found: Tree,
    drift: Drift,
}

pub fn drift(tree: &mut NodeTree, request: &Request<'_>) -> io::Result<Drift> {
    let side = Side::of(request.config, request.release.map_or(Naming::Any, Naming::Likely));
    let config = Ignition::of_spec(&side.spec);
    let unit_paths =
        config.units().flat_map(|unit| unit.dropins().map(move |own| unit.dropin_path(own)).chain([unit.path()]));
    let unit_paths: Vec<String> = unit_paths.collect();
    tree.prepare(config.files().map(File::path).chain(unit_paths.iter().map(String::as_str)))?;
    let is_foreign = |path: &&str| tree.has(path) && config.file(path).is_none();
    let mut inspection = Inspection {
        tree,
        release: request.release.unwrap_or(Release::NEWEST),
        is_release_known: request.release.is_some(),
        is_genuine: side.is_verified(),
        may_be_extracted: tree.extent == Extent::Copy
            && !["/etc/os-release", "/etc/machine-id", "/etc/passwd"].iter().any(is_foreign),
        has_current_config: tree.has(CURRENT_CONFIG),
        extra_dropins: Vec::new(),
        wanted: Tree::empty_map(),
        found: Tree::empty_map(),
        drift: Drift { config: side.name.clone(), host: tree.host_name(), ..Drift::default() },
    };
    if side.verdict == Some(Verdict::Unverifiable(Excuse::Stub))
        || !side.is_verified() && redaction::is_stripped(&side.spec, FILES)
    {
        inspection.drift.unchecked.push(Remark::new(FILES, "this copy of the config has lost its files"));
    }
    inspection.files(config);
    inspection.units(config);
    inspection.os(&side.spec, request.objects);
    inspection.unvalidated(&side.spec);

    let Inspection { wanted, found, mut drift, release, .. } = inspection;
    drift.changes =
        diff::compare(&Side::computed("config", &wanted), &Side::computed("disk", &found), request.options).changes;
    if let Some(name) = request.config.render_name() {
        let provenance = pools::provenance_of(request.objects, name.pool, Some(request.config), release);
        attribute::attribute(&mut drift.changes, &provenance, &side.spec, &side.spec);
    }
    // The daemon looks at the OS first.
    drift.changes.sort_by_key(|change| !matches!(change.target, Target::Field(_)));
    drift.notes.dedup();
    Ok(drift)
}

impl Inspection<'_> {
    fn files(&mut self, config: Ignition<'_>) {
        let mut entries: HashMap<&str, Vec<File<'_>>> = HashMap::new();
        config.files().for_each(|file| entries.entry(file.path()).or_default().push(file));
        let is_spec_3 = config.version().is_none_or(|version| !version.is_v2());
        let (mut wanted, mut found) = (Vec::new(), Vec::new());
        let unit_files = units::written_paths(config);
        for path in config.files().map(File::path) {
            // Units are written after files.
            let Some(own) = entries.remove(path).filter(|_| !unit_files.contains(path)) else { continue };
            let bytes = match payload::assemble(own.iter().copied()) {
                _ if own.iter().any(|file| self.is_redacted(file.0)) => {
                    Err("its content is redacted in the config".to_owned())
                }
                outcome => outcome.map_err(|(_, error)| error.to_string()),
            };
            let mode = own.last().and_then(|file| file.mode());
            let skipped = SKIPPED.iter().find(|(own, _)| *own == path);
            if skipped.is_some_and(|(own, feature)| self.release.has(*feature) && (is_spec_3 || *own == SKIPPED[0].0)) {
                self.skipped_file(path, mode, bytes);
                continue;
            }
            let Some(difference) = self.compare(path, mode, bytes) else { continue };
            let [old, new] = difference.entries(|bytes| {
                let source = format!("data:;base64,{}", base64::Engine::encode(&data_url::BASE64, bytes));
                Tree::map([("source", source.into())])
            });
            let named = |mut entry: Tree| {
                entry.set("path", path);
                entry
            };
            wanted.extend(old.map(named));
            found.extend(new.map(named));
        }
        self.differ(FILES, wanted, found);
    }

    fn skipped_file(&mut self, path: &str, mode: Option<i64>, bytes: Result<Vec<u8>, String>) {
        let (unchecked, compared) = (self.drift.unchecked.len(), self.drift.compared);
        let difference = self.compare(path, mode, bytes);
        self.drift.unchecked.truncate(unchecked);
        self.drift.compared = compared;
        let how = match difference {
            None => return,
            Some(Difference::Missing) => "is missing",
            Some(_) => "differs",
        };
        if self.is_release_known {
            self.drift
                .unvalidated
                .push(Remark::new(path, format!("{how}; the daemon keeps it up to date apart from the config")));
        } else {
            self.drift
                .unchecked
                .push(Remark::new(path, format!("it {how}, which only older daemons mind; pass --release")));
        }
    }

    fn is_redacted(&self, entry: &Tree) -> bool {
        !self.is_genuine && redaction::of_tree(entry).is_some()
    }

    fn differ(&mut self, list: &str, wanted: Vec<Tree>, found: Vec<Tree>) {
        self.wanted.set_at(&format!("config.{list}"), Tree::list(wanted));
        self.found.set_at(&format!("config.{list}"), Tree::list(found));
    }
}
