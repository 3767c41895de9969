//! What a config holds, entry by entry, and the bytes of each entry.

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
    Field,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub kind: EntryKind,
    pub target: Target,
    pub name: String,
    /// Mode, size, state or value.
    pub facts: Vec<String>,
    pub attribution: Option<Attribution>,
}

#[derive(Clone, Debug, Default)]
pub struct Listing {
    pub entries: Vec<Entry>,
    pub problems: Vec<Problem>,
}

/// Something that ends up as a file on the node.
pub struct Content {
    pub path: String,
    /// The unit's name, or `unit.d/drop-in`.
    pub unit: Option<String>,
    pub mode: Option<i64>,
    pub line: u32,
    pub bytes: Result<Vec<u8>, PayloadError>,
}

/// The entries under each name, in the order in which the names first appear.
fn grouped<'a, T: Copy>(entries: impl Iterator<Item = T>, name: fn(T) -> &'a str) -> Vec<(&'a str, Vec<T>)> {
    let (mut groups, mut positions) = (Vec::new(), HashMap::new());
    for entry in entries {
        let position = *positions.entry(name(entry)).or_insert(groups.len());
        if position == groups.len() {
            groups.push((name(entry), Vec::new()));
        }
        groups[position].1.push(entry);
    }
    groups
}

/// Files, units and drop-ins, each path once, decoded only as they are asked for.
pub fn contents<'a>(
    spec: &'a Tree,
    is_wanted: impl Fn(&str, Option<&str>) -> bool + 'a,
) -> impl Iterator<Item = Content> + 'a {
    let config = Ignition::of_spec(spec);
    let mut texts: Vec<(String, String, Unit<'_>)> = Vec::new();
    for unit in config.units() {
        let dropins = unit
            .dropins()
            .map(|dropin| (unit.dropin_path(dropin), format!("{}.d/{}", unit.name(), dropin.name()), dropin));
        let all = std::iter::once((unit.path(), unit.name().to_owned(), unit)).chain(dropins);
        texts.extend(all.filter(|(.., unit)| unit.0.has("contents")));
    }
    // The last text for a path wins, and units are written after files.
    let last: HashMap<String, usize> = texts.iter().enumerate().map(|(index, text)| (text.0.clone(), index)).collect();
    let mut files = grouped(config.files(), File::path);
    files.retain(|(path, _)| is_wanted(path, None) && !last.contains_key(*path));
    let texts = texts
        .into_iter()
        .enumerate()
        .filter(move |(index, (path, name, _))| last[path] == *index && is_wanted(path, Some(name)))
        .map(|(_, text)| text);
    let files = files.into_iter().map(move |(path, entries)| {
        let mode = entries.iter().copied().filter_map(File::mode).next_back();
        let line = entries.last().map_or(0, |file| file.0.line);
        let decoded = payload::assemble(entries);
        let line = decoded.as_ref().err().map_or(line, |(line, _)| *line);
        Content { path: path.to_owned(), unit: None, mode, line, bytes: decoded.map_err(|(_, error)| error) }
    });
    files.chain(texts.map(|(path, name, unit)| {
        let bytes = unit.contents().map(|text| text.as_bytes().to_vec()).ok_or(PayloadError::Sanitised);
        Content { path, unit: Some(name), mode: None, line: unit.0.line, bytes }
    }))
}

pub fn list(config: &Object, spec: &Tree, provenance: &Provenance, secrets: Secrets) -> Listing {
    let mut listing = Listing::default();
    let ignition = Ignition::of_spec(spec);
    let sources = Sources::of(spec, provenance);
    let is_redacted = |file: &File<'_>| redaction::of_tree(file.0).is_some();
    let redacted = LazyCell::new(|| ignition.files().filter(is_redacted).map(File::path).collect::<HashSet<_>>());
    let mut add = |kind, target: Target, part: Option<&str>, name: String, facts: Vec<Option<String>>| {
        let attribution = sources.of_target(&target, part);
        listing.entries.push(Entry { kind, target, name, facts: facts.into_iter().flatten().collect(), attribution });
    };
    let octal = |mode: Option<i64>| mode.map(|mode| format!("0{mode:03o}"));
    for file in contents(spec, |_, unit| unit.is_none()) {
        let size = match &file.bytes {
            Ok(bytes) => count(bytes.len(), "byte"),
            Err(PayloadError::Remote) => "remote".to_owned(),
            Err(PayloadError::Sanitised) => "redacted".to_owned(),
            Err(_) if redacted.contains(file.path.as_str()) => "redacted".to_owned(),
            Err(error) => {
                listing.problems.push(Problem::of_payload(config.origin_on(file.line), &file.path, error));
                "broken".to_owned()
            }
        };
        add(EntryKind::File, Target::Path(file.path.clone()), None, file.path, vec![octal(file.mode), Some(size)]);
    }
    for (list, kind) in [(DIRECTORIES, EntryKind::Directory), (LINKS, EntryKind::Link)] {
        for entry in ignition.0.at(list).items().iter().map(File) {
            let link = entry.0.get("target").non_empty().map(|target| format!("to {target}"));
            add(kind, Target::Path(entry.path().into()), None, entry.path().into(), vec![octal(entry.mode()), link]);
        }
    }
    for (name, entries) in grouped(ignition.units(), Unit::name) {
        let (entries, target) = (entries.iter().copied(), Target::Unit(name.into()));
        let flag = |key| entries.clone().filter_map(|unit| unit.0.get(key).as_bool()).next_back();
        let state =
            flag("enabled").or(flag("enable")).map(|enabled| if enabled { "enabled" } else { "disabled" }.to_owned());
        add(
            EntryKind::Unit,
            target.clone(),
            None,
            name.into(),
            vec![state, flag("mask").filter(|masked| *masked).map(|_| "masked".into())],
        );
        for dropin in distinct(entries.clone().flat_map(Unit::dropins).map(Unit::name)) {
            add(EntryKind::Dropin, target.clone(), Some(dropin), format!("{name}.d/{dropin}"), Vec::new());
        }
    }
    for user in ignition.users() {
        let target = Target::User(user.name().into());
        add(
            EntryKind::User,
            target.clone(),
            None,
            user.name().into(),
            vec![user.0.has("passwordHash").then(|| "has a password".into())],
        );
        for (entry, line) in user.ssh_entries().flat_map(|entry| ssh::key_lines(entry).map(move |line| (entry, line))) {
            let name = match ssh::PublicKey::parse(line) {
                Some(_) if secrets == Secrets::AllMasked => MASK.to_owned(),
                Some(key) => key.describe(),
                None => format!("{MASK} (not a public key)"),
            };
            add(EntryKind::SshKey, target.clone(), Some(entry), name, Vec::new());
        }
    }
    for field in SPEC_FIELDS.iter().filter(|field| field.kind != SpecType::Ignition && !spec.get(field.name).is_zero())
    {
        let (tree, target) = (spec.get(field.name), Target::field(field.name));
        let kind = if field.name == KERNEL_ARGUMENTS { EntryKind::KernelArgument } else { EntryKind::Extension };
        tree.strings().for_each(|item| add(kind, target.clone(), Some(item), secrets.argument(item), Vec::new()));
        if !tree.is_list() {
            add(
                EntryKind::Field,
                target,
                None,
                field.name.into(),
                vec![Some(secrets.field(field.name, &tree.as_str().map_or_else(|| tree.to_json(), Into::into)))],
            );
        }
    }
    for (section, fields) in ignition.0.entries() {
        for (key, tree) in fields.entries().iter().filter(|(_, tree)| !tree.is_hollow()) {
            let route = format!("{section}.{key}");
            if !["storage.files", DIRECTORIES, LINKS, "systemd.units", "passwd.users"].contains(&route.as_str()) {
                let fact = if tree.is_list() {
                    Some(count(tree.items().len(), "entry"))
                } else {
                    tree.as_str().map(|value| secrets.field(&route, value))
                };
                add(EntryKind::Field, Target::field(&route), None, route, vec![fact]);
            }
        }
    }
    listing
}
