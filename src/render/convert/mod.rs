//! A source's Ignition config, validated and brought to the version that the release writes.

mod empty_lists;
mod from_v2;
mod to_v2;

use super::decode::Decoder;
use super::refusal::{Fault, Ground};
use super::validate::{At, validate};
use crate::model::ignition::SpecVersion::{self, V2_0, V2_2, V3_0, V3_2, V3_4, V3_5};
use crate::model::ignition::{DIRECTORIES, FILES, PATH_LISTS, USERS};
use crate::model::release::{Feature, Release};
use crate::model::tree::Tree;
use crate::model::words::clipped;
pub use empty_lists::restore_empty_lists;

type Faults = Vec<Fault>;

#[derive(Clone, Debug, Default)]
pub struct Converted {
    /// `None` if the MachineConfig has no config.
    pub config: Option<Tree>,
    /// Ignition's own kernel arguments, where the version written has no place for them.
    pub kernel_arguments: Vec<Tree>,
}

pub fn convert(raw: &Tree, release: Release) -> Result<Converted, Faults> {
    if release.has(Feature::TYPED_CONFIG) {
        return typed(raw, release).map(|config| Converted { config: Some(config), ..Converted::default() });
    }
    if raw.is_null() {
        return Ok(Converted::default());
    }
    let (version, written) = (declared_version(raw, release).map_err(|fault| vec![fault])?, release.written_spec());
    let mut config = decode(raw, version)?;
    if release.has(Feature::DECODES_AS_WRITTEN_VERSION_FIRST) {
        decode(raw, written)?;
    }
    require(validate(&config, version, release))?;
    let mut kernel_arguments = Vec::new();
    if version.is_v2() {
        require(special_file_modes(&config, release))?;
        config = to_2_2(config, version);
        if !written.is_v2() {
            config = decode(&from_v2::convert(config, release)?, V3_0)?;
            require(validate(&config, V3_0, release))?;
            config = raise(config, V3_0, written, release)?;
        }
    } else if written.is_v2() {
        config = to_version(to_v2::convert(config)?, V2_2)?;
        require(validate(&config, V2_2, release))?;
    } else {
        let top = release.newest_accepted_spec();
        if version != top {
            config = raise(config, version, top, release)?;
            require(validate(&config, top, release))?;
        }
        if release.has(Feature::LOWERS_FROM_NEWER_SPEC) {
            kernel_arguments = config.at("kernelArguments.shouldExist").items().to_vec();
            config = lower_to_3_2(config)?;
            require(validate(&config, V3_2, release))?;
        }
        require(special_file_modes(&config, release))?;
    }
    Ok(Converted { config: Some(config), kernel_arguments })
}

fn require(faults: Faults) -> Result<(), Faults> {
    if faults.is_empty() { Ok(()) } else { Err(faults) }
}

fn decode(config: &Tree, version: SpecVersion) -> Result<Tree, Faults> {
    Decoder::new(version).decode(config).map_err(|fault| vec![fault])
}

fn to_version(mut config: Tree, version: SpecVersion) -> Result<Tree, Faults> {
    config.set_at("ignition.version", version.as_str());
    decode(&config, version)
}

/// The value of `ignition.version`, whatever the case of those keys.
pub fn version_tree(raw: &Tree) -> Option<&Tree> {
    let spelt = |tree: &Tree, name: &str| tree.entries().iter().rposition(|(key, _)| key.eq_ignore_ascii_case(name));
    let ignition = &raw.entries()[spelt(raw, "ignition")?].1;
    Some(&ignition.entries()[spelt(ignition, "version")?].1)
}

fn version_fault(raw: &Tree, release: Release) -> Fault {
    let tree = version_tree(raw).filter(|tree| !tree.is_zero());
    let problem = match tree {
        Some(tree) => format!("{} is not supported", clipped(tree.as_str().unwrap_or(&tree.to_json()), 30)),
        None => "is missing".to_owned(),
    };
    let rule = format!("{problem}; release {release} takes 2.0.0 to {}", release.newest_accepted_spec());
    Fault::new(Ground::SpecVersion, "ignition.version", tree.map_or(raw.line, |tree| tree.line), rule)
}

fn declared_version(raw: &Tree, release: Release) -> Result<SpecVersion, Fault> {
    if !raw.is_map() {
        return Err(super::decode::wrong_type(raw, "a map"));
    }
    let version = version_tree(raw).and_then(|tree| SpecVersion::parse(tree.text()));
    version.filter(|version| *version <= release.newest_accepted_spec()).ok_or_else(|| version_fault(raw, release))
}

/// Up to 4.4 the schema is always 2.2, and the version is kept as it is written.
fn typed(raw: &Tree, release: Release) -> Result<Tree, Faults> {
    let config = Decoder::typed().decode(raw).map_err(|fault| vec![fault])?;
    let compact = decode(&config, V2_2)?;
    if compact.entries().len() == 1 && compact.get("ignition").is_zero() && release.has(Feature::ALLOWS_EMPTY_CONFIG) {
        return Ok(compact);
    }
    let numbers = config.at("ignition.version").text().split(['-', '+']).next().unwrap_or_default();
    let parts: Vec<Option<u32>> = numbers.split('.').map(|part| part.parse().ok()).collect();
    if !matches!(parts[..], [Some(2), Some(0 | 1), Some(_)] | [Some(2), Some(2), Some(0)]) {
        return Err(vec![version_fault(raw, release)]);
    }
    require(validate(&compact, V2_2, release))?;
    Ok(compact)
}

/// What was a plain value before 2.2 becomes an optional one that is always there.
fn to_2_2(mut config: Tree, version: SpecVersion) -> Tree {
    config.set_at("ignition.version", V2_2.as_str());
    if version == V2_2 {
        return config;
    }
    for list in PATH_LISTS {
        for entry in config.each_mut(list) {
            if [FILES, DIRECTORIES].contains(&list) && !entry.has("mode") {
                entry.set("mode", 0);
            }
            for owner in ["user", "group"] {
                let mut tree = entry.find(owner).cloned().unwrap_or_else(Tree::empty_map);
                if version == V2_0 && !tree.has("id") {
                    tree.set("id", 0);
                }
                entry.set(owner, tree);
            }
        }
    }
    for user in config.each_mut(USERS).filter(|user| version == V2_0 && user.get("passwordHash").is_zero()) {
        user.remove("passwordHash");
    }
    config
}

fn raise(mut config: Tree, from: SpecVersion, to: SpecVersion, release: Release) -> Result<Tree, Faults> {
    let passes = |version| from < version && version <= to;
    for list in
        [FILES, DIRECTORIES].into_iter().filter(|_| passes(V3_4) && release.has(Feature::CLEARS_SPECIAL_MODE_BITS))
    {
        for entry in config.each_mut(list) {
            if let Some(mode) = entry.get("mode").as_int().filter(|mode| *mode > 0o777) {
                entry.set("mode", mode & 0o777);
            }
        }
    }
    for volume in config.each_mut("storage.luks").filter(|_| passes(V3_5)) {
        volume.each_mut("clevis.tang").for_each(|tang| drop(tang.remove("advertisement")));
    }
    to_version(config, to)
}

fn special_modes(config: &Tree, list: &str) -> Faults {
    let entries = At::root(config).each(list).filter_map(|entry| Some((entry.tree.get("mode").as_int()?, entry)));
    let refuse = |(mode, entry): (i64, At<'_>)| {
        entry.fault(Ground::FileMode, "mode", format!("{mode} is octal 0{mode:o}, and the mode may not exceed 0777"))
    };
    entries.filter(|(mode, _)| *mode > 0o777).map(refuse).collect()
}

fn special_file_modes(config: &Tree, release: Release) -> Faults {
    if release.has(Feature::REFUSES_SPECIAL_FILE_MODES) { special_modes(config, FILES) } else { Vec::new() }
}

fn lower_to_3_2(mut config: Tree) -> Result<Tree, Faults> {
    let root = At::root(&config);
    let mut faults = [special_modes(&config, FILES), special_modes(&config, DIRECTORIES)].concat();
    let mut refuse_set = |at: &At<'_>, route: &str| {
        if at.is_set(route) {
            faults.push(at.fault(Ground::Ignition, route, "has no place in spec 3.2, which this release writes"));
        }
    };
    refuse_set(&root, "kernelArguments.shouldNotExist");
    for volume in root.each("storage.luks") {
        refuse_set(&volume, "discard");
        refuse_set(&volume, "openOptions");
        volume.each("clevis.tang").for_each(|tang| refuse_set(&tang, "advertisement"));
    }
    require(faults)?;
    for volume in config.each_mut("storage.luks") {
        if volume.get("clevis").is_zero() {
            volume.remove("clevis");
        }
    }
    to_version(config, V3_2)
}
