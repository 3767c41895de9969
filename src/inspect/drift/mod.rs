//! This module does the work of `mclens drift`: it checks a node's file system against a config, by the rules of the
//! daemon's `validateOnDiskState`. The daemon stops at the first difference, and this module lists them all.
//!
//! [`detect_drift`] takes a [`DriftRequest`] and returns a [`NodeDrift`]. In between, a [`DriftCheck`] walks the
//! config: `disk` compares one file, `units` the systemd units, `os` the OS image and kernel arguments, and
//! `unvalidated` what the daemon never checks.

mod disk;
mod os;
mod units;
mod unvalidated;

use std::collections::HashMap;
use std::io;

use crate::cluster::candidates::CandidateReleases;
use crate::cluster::pools;
use crate::content::redaction;
use crate::content::resource;
use crate::diff::change::SpecChange;
use crate::diff::side::DiffSide;
use crate::diff::{self, attribute};
use crate::input::node_tree::{NodeTree, NodeTreeItem, PathLookup, TreeExtent};
use crate::input::text;
use crate::model::caveat::{CaveatReason, Caveats, DriftObstacle};
use crate::model::data_url;
use crate::model::ignition::{FILES, IgnitionConfig, IgnitionFile};
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectSource};
use crate::model::paths;
use crate::model::release::{Release, ReleaseFeature};
use crate::model::target::ConfigTarget;
use crate::model::tree::JsonTree;
use crate::render::identify::{NameVerdict, UnverifiableReason};
use disk::{FileDifference, SpecEntries, WantedBytes};

/// The file in which the daemon keeps the config that it last applied.
pub const CURRENT_CONFIG_PATH: &str = "/etc/machine-config-daemon/currentconfig";

const ETCD_MEMBER: &str = "/etc/kubernetes/manifests/etcd-member.yaml";

/// The files that a daemon keeps up to date by other means and so does not validate, each with the feature of the
/// releases that skip it.
const SKIPPED_FILES: [(&str, ReleaseFeature); 4] = [
    (ETCD_MEMBER, ReleaseFeature::SKIPS_ETCD_MEMBER),
    (paths::KUBELET_CA, ReleaseFeature::SKIPS_KUBELET_CA),
    (paths::CLOUD_CA, ReleaseFeature::SKIPS_CLOUD_CA),
    (paths::INTERNAL_PULL_SECRET, ReleaseFeature::SKIPS_INTERNAL_PULL_SECRET),
];

/// A sentence about one part of the config, such as a file or a unit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DriftRemark {
    pub target: String,
    pub text: String,
}

impl DriftRemark {
    fn new(target: impl Into<String>, text: impl Into<String>) -> Self {
        Self { target: target.into(), text: text.into() }
    }
}

/// How a node's file system differs from its config, and what could not be checked.
#[derive(Clone, Debug, Default)]
pub struct NodeDrift {
    /// The name of the config.
    pub config: String,
    /// The node's host name, if its file system gives it.
    pub host: Option<String>,
    /// The changes that lead from the config to the disk. The daemon would fail over each of them.
    pub changes: Vec<SpecChange>,
    /// How many files, units and drop-ins were found on the disk and compared in full.
    pub compared_count: usize,
    /// A caveat for each reason why a file that the daemon checks may or may not differ.
    pub caveats: Caveats,
    /// What the daemon checks beside files, and the tree does not show.
    pub not_shown: Vec<String>,
    /// Differences that the daemon never sees.
    pub unvalidated: Vec<DriftRemark>,
    pub notes: Vec<String>,
}

impl NodeDrift {
    /// The path of each file that could not be checked, with the reason. A file is listed once for each reason.
    pub fn unchecked_files(&self) -> impl Iterator<Item = (&str, &DriftObstacle)> {
        self.caveats.iter().filter_map(|caveat| match &caveat.reason {
            CaveatReason::FileUnchecked { path, obstacle } => Some((path.as_str(), obstacle)),
            _ => None,
        })
    }
}

/// The config to check a node's file system against, and how to check it.
pub struct DriftRequest<'a> {
    pub config: &'a KubeObject,
    pub releases: &'a CandidateReleases,
    /// The cluster's objects, among which the config's sources and the node may be.
    pub objects: &'a [KubeObject],
    pub options: diff::DiffOptions,
}

/// Reads the config that the daemon itself validates against from the node's file system, if it is there. `root` is the
/// name of that file system in reports.
pub fn read_current_config(tree: &NodeTree, root: &str) -> io::Result<Option<KubeObject>> {
    let path = match tree.follow(CURRENT_CONFIG_PATH) {
        PathLookup::Found(path, NodeTreeItem::File { .. }) => path,
        PathLookup::Unreadable(error) => return Err(error),
        _ => return Ok(None),
    };
    let (text, _) = text::decode(tree.read(&path)?).ok_or_else(|| io::Error::other(text::UNDECODABLE_MESSAGE))?;
    let documents = text::parse_documents(&text);
    if let Some(error) = documents.errors.first() {
        return Err(io::Error::other(error.to_string()));
    }
    let tree = documents.trees.into_iter().find(|tree| ObjectKind::recognise(tree) == ObjectKind::MachineConfig);
    let tree = tree.ok_or_else(|| io::Error::other("it holds no MachineConfig"))?;
    let shell = KubeObject::synthesize(
        ObjectKind::MachineConfig,
        "",
        JsonTree::default(),
        &format!("{root}{CURRENT_CONFIG_PATH}"),
    );
    Ok(Some(KubeObject { tree, source: ObjectSource::HostCopy, ..shell }))
}

/// One check in progress. Whatever differs is put into two partial specs, `wanted` and `found`, so that `diff` can
/// describe it as it does any other change.
struct DriftCheck<'a> {
    tree: &'a NodeTree,
    release: Release,
    is_release_known: bool,
    /// The config hashes to its name, so nothing in it is redacted.
    is_genuine: bool,
    /// Nothing shows that a system ever ran on this tree, so `extract` may have written it.
    may_be_extracted: bool,
    /// The tree holds the daemon's `currentconfig` file, which shows that it comes from a real node.
    has_current_config: bool,
    /// The paths of drop-ins that the tree has for the config's units, and that those units do not list.
    extra_dropins: Vec<String>,
    /// The config's side of everything that differs.
    wanted: JsonTree,
    /// The disk's side of everything that differs.
    found: JsonTree,
    /// The reasons that become the caveats of `drift` once the check is over.
    unchecked: Vec<CaveatReason>,
    drift: NodeDrift,
}

/// Checks the node's file system `tree` against the config of `request`.
pub fn detect_drift(tree: &mut NodeTree, request: &DriftRequest<'_>) -> io::Result<NodeDrift> {
    let side = DiffSide::from_config(request.config, request.releases.likely_naming());
    let config = IgnitionConfig::from_spec(&side.spec);
    let unit_paths =
        config.units().flat_map(|unit| unit.dropins().map(move |dropin| unit.dropin_path(dropin)).chain([unit.path()]));
    let unit_paths: Vec<String> = unit_paths.collect();
    tree.preload(config.files().map(IgnitionFile::path).chain(unit_paths.iter().map(String::as_str)))?;
    let system_files = ["/etc/os-release", "/etc/machine-id", "/etc/passwd"];
    let has_system_files = system_files.iter().any(|path| tree.has(path) && config.file(path).is_none());
    let mut inspection = DriftCheck {
        tree,
        release: request.releases.likeliest(),
        is_release_known: request.releases.is_known(),
        is_genuine: side.is_verified(),
        may_be_extracted: tree.extent == TreeExtent::Copy && !has_system_files,
        has_current_config: tree.has(CURRENT_CONFIG_PATH),
        extra_dropins: Vec::new(),
        wanted: JsonTree::empty_map(),
        found: JsonTree::empty_map(),
        unchecked: Vec::new(),
        drift: NodeDrift { config: side.name.clone(), host: tree.host_name(), ..NodeDrift::default() },
    };
    let is_stub = side.verdict == Some(NameVerdict::Unverifiable(UnverifiableReason::Stub));
    let is_stripped = !side.is_verified() && redaction::is_stripped(&side.spec, FILES);
    if is_stub || is_stripped {
        inspection.mark_unchecked::<()>(FILES, DriftObstacle::ConfigLostFiles);
    }
    inspection.check_files(config);
    inspection.check_units(config);
    inspection.check_os_image(&side.spec, request.objects);
    inspection.check_kernel_arguments(&side.spec);
    inspection.check_unvalidated(&side.spec);

    let DriftCheck { wanted, found, unchecked, mut drift, release, .. } = inspection;
    drift.caveats.extend(unchecked);
    drift.changes = diff::compare(
        &DiffSide::from_computed_spec("config", &wanted),
        &DiffSide::from_computed_spec("disk", &found),
        request.options,
    )
    .changes;
    if let Some(name) = request.config.render_name() {
        let provenance = pools::render_provenance(request.objects, name.pool, Some(request.config), release);
        attribute::attribute_changes(&mut drift.changes, &provenance, &side.spec, &side.spec);
    }
    // The daemon looks at the OS first.
    drift.changes.sort_by_key(|change| !matches!(change.target, ConfigTarget::Field(_)));
    drift.notes.dedup();
    Ok(drift)
}

/// The `contents` of an Ignition file entry that holds `bytes`.
fn file_contents(bytes: &[u8]) -> JsonTree {
    let source = format!("data:;base64,{}", base64::Engine::encode(&data_url::BASE64, bytes));
    JsonTree::map([("source", source.into())])
}

impl DriftCheck<'_> {
    /// Whether the tree is probably the output of `mclens extract`, which lacks links, users and redacted files.
    fn is_likely_extracted(&self) -> bool {
        self.may_be_extracted && !self.has_current_config
    }

    /// Compares the config's files with the disk, as the daemon's `checkV3Files` does.
    fn check_files(&mut self, config: IgnitionConfig<'_>) {
        let mut entries_by_path: HashMap<&str, Vec<IgnitionFile<'_>>> = HashMap::new();
        for file in config.files() {
            entries_by_path.entry(file.path()).or_default().push(file);
        }
        let mut differing = SpecEntries::default();
        let unit_files = units::written_paths(config);
        for path in config.files().map(IgnitionFile::path) {
            let Some(entries) = entries_by_path.remove(path) else { continue };
            // Units are written after files, so a unit with the same path wins.
            if unit_files.contains(path) {
                continue;
            }
            let bytes = self.wanted_file_bytes(&entries);
            let mode = entries.last().and_then(|file| file.mode());
            if self.daemon_skips(path, config) {
                self.check_skipped_file(path, mode, bytes);
            } else if let Some(difference) = self.compare_file(path, mode, bytes) {
                let mut pair = difference.to_spec_entries(file_contents);
                pair.set("path", path);
                differing.push(pair);
            }
        }
        self.record_differences(FILES, differing);
    }

    /// The bytes that the config's `entries` for one path add up to.
    fn wanted_file_bytes(&self, entries: &[IgnitionFile<'_>]) -> WantedBytes {
        if entries.iter().any(|file| self.is_redacted(file.0)) {
            return Err(DriftObstacle::RedactedInConfig);
        }
        resource::assemble_file(entries.iter().copied())
            .map_err(|(_, error)| DriftObstacle::UndecodableInConfig(error.to_string()))
    }

    /// Whether the daemon of this release leaves `path` out of its validation.
    fn daemon_skips(&self, path: &str, config: IgnitionConfig<'_>) -> bool {
        if !SKIPPED_FILES.iter().any(|(skipped, feature)| *skipped == path && self.release.has(*feature)) {
            return false;
        }
        // Only the etcd member's manifest is skipped in a spec 2 config too.
        path == ETCD_MEMBER || config.version().is_none_or(|version| !version.is_v2())
    }

    /// Compares a file that the daemon does not validate. A difference in it is worth a remark, but is no drift.
    fn check_skipped_file(&mut self, path: &str, mode: Option<i64>, bytes: WantedBytes) {
        // The file must count neither as compared nor as unchecked, so what the comparison records is undone.
        let unchecked = self.unchecked.len();
        let compared = self.drift.compared_count;
        let difference = self.compare_file(path, mode, bytes);
        self.unchecked.truncate(unchecked);
        self.drift.compared_count = compared;
        let (how, obstacle) = match difference {
            None => return,
            Some(FileDifference::Missing) => ("is missing", DriftObstacle::MissingAndReleaseUnknown),
            Some(_) => ("differs", DriftObstacle::DiffersAndReleaseUnknown),
        };
        if self.is_release_known {
            self.drift
                .unvalidated
                .push(DriftRemark::new(path, format!("{how}; the daemon keeps it up to date apart from the config")));
        } else {
            self.mark_unchecked::<()>(path, obstacle);
        }
    }

    /// Whether a tool such as must-gather has removed the content of this part of the config.
    fn is_redacted(&self, entry: &JsonTree) -> bool {
        !self.is_genuine && redaction::detect_in_tree(entry).is_some()
    }

    /// Records the two sides of the differing entries of one Ignition list, such as `storage.files`.
    fn record_differences(&mut self, list: &str, entries: SpecEntries) {
        self.wanted.set_at(&format!("config.{list}"), JsonTree::list(entries.wanted));
        self.found.set_at(&format!("config.{list}"), JsonTree::list(entries.found));
    }
}
