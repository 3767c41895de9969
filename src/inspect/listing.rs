//! This file takes a config apart for `mclens show` and `mclens extract`. [`list_entries`] describes everything that it
//! holds in a [`ConfigListing`], and [`file_contents`] gives the bytes of what it writes to a node.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use crate::content::payload::{self, PayloadError};
use crate::content::secrets::{MASK, Secrets};
use crate::content::{redaction, ssh};
use crate::diff::attribute::Sources;
use crate::input::problem::Problem;
use crate::model::ignition::{DIRECTORIES, File, Ignition, LINKS, Unit};
use crate::model::object::Object;
use crate::model::target::Target;
use crate::model::tree::Tree;
use crate::model::words::{count, distinct};
use crate::render::provenance::{Attribution, Provenance};
use crate::render::spec_fields::{KERNEL_ARGUMENTS, SPEC_FIELDS, SpecType};

/// The kind of thing that an entry of a listing is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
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
pub struct Entry {
    pub kind: EntryKind,
    pub target: Target,
    pub name: String,
    /// Short phrases about the entry, such as its mode, size, state or value.
    pub facts: Vec<String>,
    /// The source MachineConfig that supplies the entry, if that is known.
    pub attribution: Option<Attribution>,
}

/// All entries of a config, and the problems met in decoding its files.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    pub entries: Vec<Entry>,
    pub problems: Vec<Problem>,
}

/// A file, unit or drop-in with the bytes that it has on the node.
pub struct Content {
    pub path: String,
    /// The unit's name, or `unit.d/drop-in` for a drop-in. It is `None` for a plain file.
    pub unit: Option<String>,
    pub mode: Option<i64>,
    /// The line of the input at which the entry is, or at which decoding it failed.
    pub line: u32,
    pub bytes: Result<Vec<u8>, PayloadError>,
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
    entry: Unit<'a>,
}

fn written_units(config: Ignition<'_>) -> Vec<WrittenUnit<'_>> {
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

impl Content {
    /// Decodes the file at `path` from all the config's `entries` for it.
    fn from_file_entries(path: &str, entries: Vec<File<'_>>) -> Self {
        let mode = entries.iter().copied().filter_map(File::mode).next_back();
        let last_line = entries.last().map_or(0, |file| file.0.line);
        let (line, bytes) = match payload::assemble(entries) {
            Ok(bytes) => (last_line, Ok(bytes)),
            Err((line, error)) => (line, Err(error)),
        };
        Self { path: path.to_owned(), unit: None, mode, line, bytes }
    }

    fn from_unit(unit: WrittenUnit<'_>) -> Self {
        let bytes = unit.entry.contents().map(|text| text.as_bytes().to_vec()).ok_or(PayloadError::Sanitised);
        Self { path: unit.path, unit: Some(unit.name), mode: None, line: unit.entry.0.line, bytes }
    }
}

/// The files, units and drop-ins that `spec` writes, each path once. Each is decoded only when the iterator gets to
/// it. `is_wanted` chooses among them by path and, for a unit or drop-in, by name.
pub fn contents<'a>(
    spec: &'a Tree,
    is_wanted: impl Fn(&str, Option<&str>) -> bool + 'a,
) -> impl Iterator<Item = Content> + 'a {
    let config = Ignition::of_spec(spec);
    let units = written_units(config);
    // The last unit entry for a path wins, and since units are written after files it wins over a file too.
    let last_index: HashMap<String, usize> =
        units.iter().enumerate().map(|(index, unit)| (unit.path.clone(), index)).collect();
    let mut files = group_by_name(config.files(), File::path);
    files.retain(|(path, _)| is_wanted(path, None) && !last_index.contains_key(*path));
    let files = files.into_iter().map(|(path, entries)| Content::from_file_entries(path, entries));
    let units = units
        .into_iter()
        .enumerate()
        .filter(move |(index, unit)| last_index[&unit.path] == *index && is_wanted(&unit.path, Some(&unit.name)))
        .map(|(_, unit)| Content::from_unit(unit));
    files.chain(units)
}

/// Lists everything in `spec`, each entry with the source that supplies it. `config` is the object that has the spec,
/// and gives the location of problems.
pub fn list(config: &Object, spec: &Tree, provenance: &Provenance, secrets: Secrets) -> Listing {
    let mut builder = ListingBuilder {
        spec,
        ignition: Ignition::of_spec(spec),
        sources: Sources::of(spec, provenance),
        secrets,
        listing: Listing::default(),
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
    spec: &'a Tree,
    ignition: Ignition<'a>,
    sources: Sources<'a>,
    secrets: Secrets,
    listing: Listing,
}

impl ListingBuilder<'_> {
    /// Adds an entry for a whole target, with those of `facts` that are present.
    fn add<const N: usize>(&mut self, kind: EntryKind, target: Target, name: String, facts: [Option<String>; N]) {
        let attribution = self.sources.of_target(&target, None);
        let facts = facts.into_iter().flatten().collect();
        self.listing.entries.push(Entry { kind, target, name, facts, attribution });
    }

    /// Adds an entry for one part of a target, such as a drop-in of a unit, which may have a source of its own.
    fn add_part(&mut self, kind: EntryKind, target: &Target, part: &str, name: String) {
        let attribution = self.sources.of_target(target, Some(part));
        self.listing.entries.push(Entry { kind, target: target.clone(), name, facts: Vec::new(), attribution });
    }

    fn add_files(&mut self, config: &Object) {
        let ignition = self.ignition;
        let is_redacted = |file: &File<'_>| redaction::of_tree(file.0).is_some();
        let redacted = LazyCell::new(|| ignition.files().filter(is_redacted).map(File::path).collect::<HashSet<_>>());
        for file in contents(self.spec, |_, unit| unit.is_none()) {
            let size = match &file.bytes {
                Ok(bytes) => count(bytes.len(), "byte"),
                Err(PayloadError::Remote) => "remote".to_owned(),
                Err(PayloadError::Sanitised) => "redacted".to_owned(),
                Err(_) if redacted.contains(file.path.as_str()) => "redacted".to_owned(),
                Err(error) => {
                    self.listing.problems.push(Problem::of_payload(config.origin_on(file.line), &file.path, error));
                    "broken".to_owned()
                }
            };
            self.add(EntryKind::File, Target::Path(file.path.clone()), file.path, [octal(file.mode), Some(size)]);
        }
    }

    fn add_directories_and_links(&mut self) {
        for (list, kind) in [(DIRECTORIES, EntryKind::Directory), (LINKS, EntryKind::Link)] {
            for entry in self.ignition.0.at(list).items().iter().map(File) {
                let link = entry.0.get("target").non_empty().map(|target| format!("to {target}"));
                self.add(kind, Target::Path(entry.path().into()), entry.path().into(), [octal(entry.mode()), link]);
            }
        }
    }

    fn add_units(&mut self) {
        for (name, entries) in group_by_name(self.ignition.units(), Unit::name) {
            let target = Target::Unit(name.into());
            let last_flag = |key| entries.iter().rev().find_map(|unit| unit.0.get(key).as_bool());
            let enabled = last_flag("enabled").or(last_flag("enable"));
            let state = enabled.map(|is_enabled| if is_enabled { "enabled" } else { "disabled" }.to_owned());
            let mask = (last_flag("mask") == Some(true)).then(|| "masked".to_owned());
            self.add(EntryKind::Unit, target.clone(), name.into(), [state, mask]);
            for dropin in distinct(entries.iter().copied().flat_map(Unit::dropins).map(Unit::name)) {
                self.add_part(EntryKind::Dropin, &target, dropin, format!("{name}.d/{dropin}"));
            }
        }
    }

    fn add_users(&mut self) {
        for user in self.ignition.users() {
            let target = Target::User(user.name().into());
            let password = user.0.has("passwordHash").then(|| "has a password".to_owned());
            self.add(EntryKind::User, target.clone(), user.name().into(), [password]);
            // One entry of `sshAuthorizedKeys` may hold several keys, one on each line.
            for entry in user.ssh_entries() {
                for line in ssh::key_lines(entry) {
                    let name = match ssh::PublicKey::parse(line) {
                        Some(_) if self.secrets == Secrets::AllMasked => MASK.to_owned(),
                        Some(key) => key.describe(),
                        None => format!("{MASK} (not a public key)"),
                    };
                    self.add_part(EntryKind::SshKey, &target, entry, name);
                }
            }
        }
    }

    /// Adds the fields of the spec beside its Ignition config, with an entry for each kernel argument and extension.
    fn add_spec_fields(&mut self) {
        for field in SPEC_FIELDS.iter().filter(|field| field.kind != SpecType::Ignition) {
            let value = self.spec.get(field.name);
            if value.is_zero() {
                continue;
            }
            let target = Target::field(field.name);
            let item_kind =
                if field.name == KERNEL_ARGUMENTS { EntryKind::KernelArgument } else { EntryKind::Extension };
            for item in value.strings() {
                self.add_part(item_kind, &target, item, self.secrets.argument(item));
            }
            if !value.is_list() {
                let text = value.as_str().map_or_else(|| value.to_json(), Into::into);
                self.add(EntryKind::Field, target, field.name.into(), [Some(self.secrets.field(field.name, &text))]);
            }
        }
    }

    /// Adds one entry for each Ignition field that has no entries of its own, such as `storage.disks`.
    fn add_other_ignition_fields(&mut self) {
        const LISTED: [&str; 5] = ["storage.files", DIRECTORIES, LINKS, "systemd.units", "passwd.users"];
        for (section, fields) in self.ignition.0.entries() {
            for (key, value) in fields.entries() {
                let route = format!("{section}.{key}");
                if value.is_hollow() || LISTED.contains(&route.as_str()) {
                    continue;
                }
                let fact = if value.is_list() {
                    Some(count(value.items().len(), "entry"))
                } else {
                    value.as_str().map(|text| self.secrets.field(&route, text))
                };
                self.add(EntryKind::Field, Target::field(&route), route, [fact]);
            }
        }
    }
}
