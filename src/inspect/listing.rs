//! This file takes a config apart for `mclens show` and `mclens extract`. [`list_entries`] describes everything that it
//! holds in a [`ConfigListing`], and [`file_contents`] gives the bytes of what it writes to a node.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use crate::content::resource::{self, ResourceDecodeError};
use crate::content::secrets::{MASK, SecretMasking};
use crate::content::{redaction, ssh};
use crate::diff::attribute::SourceLookup;
use crate::input::problem::InputProblem;
use crate::model::ignition::{DIRECTORIES, IgnitionConfig, IgnitionFile, IgnitionUnit, LINKS};
use crate::model::object::KubeObject;
use crate::model::target::ConfigTarget;
use crate::model::tree::JsonTree;
use crate::model::words::{distinct, pluralize};
use crate::render::provenance::{RenderProvenance, SourceAttribution};
use crate::render::spec_fields::{KERNEL_ARGUMENTS, SPEC_FIELDS, SpecFieldType};

/// The kind of thing that an entry of a listing is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListingEntryKind {
    File,
    Directory,
    Link,
    Unit,
    Dropin,
    User,
    SshKey,
    KernelArgument,
    Extension,
    /// Any other field of the spec or of its Ignition config.
    Field,
}

/// One thing that a config holds, such as a file, a unit or a kernel argument.
#[derive(Clone, Debug)]
pub struct ListingEntry {
    pub kind: ListingEntryKind,
    pub target: ConfigTarget,
    pub name: String,
    /// Short phrases about the entry, such as its mode, size, state or value.
    pub facts: Vec<String>,
    /// The source MachineConfig that supplies the entry, if that is known.
    pub attribution: Option<SourceAttribution>,
}

/// All entries of a config, and the problems met in decoding its files.
#[derive(Clone, Debug, Default)]
pub struct ConfigListing {
    pub entries: Vec<ListingEntry>,
    pub problems: Vec<InputProblem>,
}

/// A file, unit or drop-in with the bytes that it has on the node.
pub struct WrittenFile {
    pub path: String,
    /// The unit's name, or `unit.d/drop-in` for a drop-in. It is `None` for a plain file.
    pub unit: Option<String>,
    pub mode: Option<i64>,
    /// The line of the input at which the entry is, or at which decoding it failed.
    pub line: u32,
    pub bytes: Result<Vec<u8>, ResourceDecodeError>,
}

/// Groups `entries` by their `name`, in the order in which the names first appear.
fn group_by_name<'a, T: Copy>(entries: impl Iterator<Item = T>, name: fn(T) -> &'a str) -> Vec<(&'a str, Vec<T>)> {
    let mut groups = Vec::new();
    let mut positions = HashMap::new();
    for entry in entries {
        let position = *positions.entry(name(entry)).or_insert(groups.len());
        if position == groups.len() {
            groups.push((name(entry), Vec::new()));
        }
        groups[position].1.push(entry);
    }
    groups
}

/// A unit or drop-in that has contents, and so is written as a file.
struct WrittenUnit<'a> {
    path: String,
    /// The unit's name, or `unit.d/drop-in`.
    name: String,
    entry: IgnitionUnit<'a>,
}

fn written_units(config: IgnitionConfig<'_>) -> Vec<WrittenUnit<'_>> {
    let mut written = Vec::new();
    for unit in config.units() {
        if unit.0.has("contents") {
            written.push(WrittenUnit { path: unit.path(), name: unit.name().to_owned(), entry: unit });
        }
        for dropin in unit.dropins().filter(|dropin| dropin.0.has("contents")) {
            let name = format!("{}.d/{}", unit.name(), dropin.name());
            written.push(WrittenUnit { path: unit.dropin_path(dropin), name, entry: dropin });
        }
    }
    written
}

impl WrittenFile {
    /// Decodes the file at `path` from all the config's `entries` for it.
    fn from_file_entries(path: &str, entries: Vec<IgnitionFile<'_>>) -> Self {
        let mode = entries.iter().copied().filter_map(IgnitionFile::mode).next_back();
        let last_line = entries.last().map_or(0, |file| file.0.line);
        let (line, bytes) = match resource::assemble_file(entries) {
            Ok(bytes) => (last_line, Ok(bytes)),
            Err((line, error)) => (line, Err(error)),
        };
        Self { path: path.to_owned(), unit: None, mode, line, bytes }
    }

    fn from_unit(unit: WrittenUnit<'_>) -> Self {
        let bytes = unit.entry.contents().map(|text| text.as_bytes().to_vec()).ok_or(ResourceDecodeError::Sanitised);
        Self { path: unit.path, unit: Some(unit.name), mode: None, line: unit.entry.0.line, bytes }
    }
}

/// The files, units and drop-ins that `spec` writes, each path once. Each is decoded only when the iterator gets to
/// it. `is_wanted` chooses among them by path and, for a unit or drop-in, by name.
pub fn file_contents<'a>(
    spec: &'a JsonTree,
    is_wanted: impl Fn(&str, Option<&str>) -> bool + 'a,
) -> impl Iterator<Item = WrittenFile> + 'a {
    let config = IgnitionConfig::from_spec(spec);
    let units = written_units(config);
    // The last unit entry for a path wins, and since units are written after files it wins over a file too.
    let last_index: HashMap<String, usize> =
        units.iter().enumerate().map(|(index, unit)| (unit.path.clone(), index)).collect();
    let mut files = group_by_name(config.files(), IgnitionFile::path);
    files.retain(|(path, _)| is_wanted(path, None) && !last_index.contains_key(*path));
    let files = files.into_iter().map(|(path, entries)| WrittenFile::from_file_entries(path, entries));
    let units = units
        .into_iter()
        .enumerate()
        .filter(move |(index, unit)| last_index[&unit.path] == *index && is_wanted(&unit.path, Some(&unit.name)))
        .map(|(_, unit)| WrittenFile::from_unit(unit));
    files.chain(units)
}

/// Lists everything in `spec`, each entry with the source that supplies it. `config` is the object that has the spec,
/// and gives the location of problems.
pub fn list_entries(
    config: &KubeObject,
    spec: &JsonTree,
    provenance: &RenderProvenance,
    secrets: SecretMasking,
) -> ConfigListing {
    let mut builder = ListingBuilder {
        spec,
        ignition: IgnitionConfig::from_spec(spec),
        sources: SourceLookup::new(spec, provenance),
        secrets,
        listing: ConfigListing::default(),
    };
    builder.add_files(config);
    builder.add_directories_and_links();
    builder.add_units();
    builder.add_users();
    builder.add_spec_fields();
    builder.add_other_ignition_fields();
    builder.listing
}

fn octal(mode: Option<i64>) -> Option<String> {
    mode.map(|mode| format!("0{mode:03o}"))
}

/// A listing in progress, with what is needed to describe each entry.
struct ListingBuilder<'a> {
    spec: &'a JsonTree,
    ignition: IgnitionConfig<'a>,
    sources: SourceLookup<'a>,
    secrets: SecretMasking,
    listing: ConfigListing,
}

impl ListingBuilder<'_> {
    /// Adds an entry for a whole target, with those of `facts` that are present.
    fn add<const N: usize>(
        &mut self,
        kind: ListingEntryKind,
        target: ConfigTarget,
        name: String,
        facts: [Option<String>; N],
    ) {
        let attribution = self.sources.find_source(&target, None);
        let facts = facts.into_iter().flatten().collect();
        self.listing.entries.push(ListingEntry { kind, target, name, facts, attribution });
    }

    /// Adds an entry for one part of a target, such as a drop-in of a unit, which may have a source of its own.
    fn add_part(&mut self, kind: ListingEntryKind, target: &ConfigTarget, part: &str, name: String) {
        let attribution = self.sources.find_source(target, Some(part));
        self.listing.entries.push(ListingEntry { kind, target: target.clone(), name, facts: Vec::new(), attribution });
    }

    fn add_files(&mut self, config: &KubeObject) {
        let ignition = self.ignition;
        let is_redacted = |file: &IgnitionFile<'_>| redaction::detect_in_tree(file.0).is_some();
        let redacted =
            LazyCell::new(|| ignition.files().filter(is_redacted).map(IgnitionFile::path).collect::<HashSet<_>>());
        for file in file_contents(self.spec, |_, unit| unit.is_none()) {
            let size = match &file.bytes {
                Ok(bytes) => pluralize(bytes.len(), "byte"),
                Err(ResourceDecodeError::Remote) => "remote".to_owned(),
                Err(ResourceDecodeError::Sanitised) => "redacted".to_owned(),
                Err(_) if redacted.contains(file.path.as_str()) => "redacted".to_owned(),
                Err(error) => {
                    self.listing.problems.push(InputProblem::from_payload_error(
                        config.origin_on_line(file.line),
                        &file.path,
                        error,
                    ));
                    "broken".to_owned()
                }
            };
            self.add(
                ListingEntryKind::File,
                ConfigTarget::Path(file.path.clone()),
                file.path,
                [octal(file.mode), Some(size)],
            );
        }
    }

    fn add_directories_and_links(&mut self) {
        for (list, kind) in [(DIRECTORIES, ListingEntryKind::Directory), (LINKS, ListingEntryKind::Link)] {
            for entry in self.ignition.0.at(list).items().iter().map(IgnitionFile) {
                let link = entry.0.get("target").non_empty().map(|target| format!("to {target}"));
                self.add(
                    kind,
                    ConfigTarget::Path(entry.path().into()),
                    entry.path().into(),
                    [octal(entry.mode()), link],
                );
            }
        }
    }

    fn add_units(&mut self) {
        for (name, entries) in group_by_name(self.ignition.units(), IgnitionUnit::name) {
            let target = ConfigTarget::Unit(name.into());
            let last_flag = |key| entries.iter().rev().find_map(|unit| unit.0.get(key).as_bool());
            let enabled = last_flag("enabled").or(last_flag("enable"));
            let state = enabled.map(|is_enabled| if is_enabled { "enabled" } else { "disabled" }.to_owned());
            let mask = (last_flag("mask") == Some(true)).then(|| "masked".to_owned());
            self.add(ListingEntryKind::Unit, target.clone(), name.into(), [state, mask]);
            for dropin in distinct(entries.iter().copied().flat_map(IgnitionUnit::dropins).map(IgnitionUnit::name)) {
                self.add_part(ListingEntryKind::Dropin, &target, dropin, format!("{name}.d/{dropin}"));
            }
        }
    }

    fn add_users(&mut self) {
        for user in self.ignition.users() {
            let target = ConfigTarget::User(user.name().into());
            let password = user.0.has("passwordHash").then(|| "has a password".to_owned());
            self.add(ListingEntryKind::User, target.clone(), user.name().into(), [password]);
            // One entry of `sshAuthorizedKeys` may hold several keys, one on each line.
            for entry in user.ssh_entries() {
                for line in ssh::key_lines(entry) {
                    let name = match ssh::SshPublicKey::parse(line) {
                        Some(_) if self.secrets == SecretMasking::AllMasked => MASK.to_owned(),
                        Some(key) => key.describe(),
                        None => format!("{MASK} (not a public key)"),
                    };
                    self.add_part(ListingEntryKind::SshKey, &target, entry, name);
                }
            }
        }
    }

    /// Adds the fields of the spec beside its Ignition config, with an entry for each kernel argument and extension.
    fn add_spec_fields(&mut self) {
        for field in SPEC_FIELDS.iter().filter(|field| field.kind != SpecFieldType::Ignition) {
            let value = self.spec.get(field.name);
            if value.is_zero() {
                continue;
            }
            let target = ConfigTarget::field(field.name);
            let item_kind = if field.name == KERNEL_ARGUMENTS {
                ListingEntryKind::KernelArgument
            } else {
                ListingEntryKind::Extension
            };
            for item in value.strings() {
                self.add_part(item_kind, &target, item, self.secrets.mask_kernel_argument(item));
            }
            if !value.is_list() {
                let text = value.as_str().map_or_else(|| value.to_json(), Into::into);
                self.add(
                    ListingEntryKind::Field,
                    target,
                    field.name.into(),
                    [Some(self.secrets.mask_field(field.name, &text))],
                );
            }
        }
    }

    /// Adds one entry for each Ignition field that has no entries of its own, such as `storage.disks`.
    fn add_other_ignition_fields(&mut self) {
        const LISTED: [&str; 5] = ["storage.files", DIRECTORIES, LINKS, "systemd.units", "passwd.users"];
        for (section, fields) in self.ignition.0.entries() {
            for (key, value) in fields.entries() {
                let route = format!("{section}.{key}");
                if value.is_deeply_zero() || LISTED.contains(&route.as_str()) {
                    continue;
                }
                let fact = if value.is_list() {
                    Some(pluralize(value.items().len(), "entry"))
                } else {
                    value.as_str().map(|text| self.secrets.mask_field(&route, text))
                };
                self.add(ListingEntryKind::Field, ConfigTarget::field(&route), route, [fact]);
            }
        }
    }
}
