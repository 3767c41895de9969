//! This module validates a source's Ignition config and converts it to the version that the release writes.
//!
//! It corresponds to the operator's `ParseAndConvertConfig`. The result is a `ConvertedIgnition`.

mod empty_lists;
mod from_v2;
mod to_v2;

use super::decode::IgnitionDecoder;
use super::ignition_version::version_tree;
use super::refusal::{FieldFault, RefusalKind};
use super::validate::{RoutedValue, validate};
use crate::model::ignition::SpecVersion::{self, V2_0, V2_2, V3_0, V3_2, V3_4, V3_5};
use crate::model::ignition::{DIRECTORIES, FILES, PATH_LISTS, USERS};
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::JsonTree;
use crate::model::words::truncate_with_ellipsis;
pub use empty_lists::restore_empty_lists;

type FieldFaults = Vec<FieldFault>;

/// A source's Ignition config in the version that the release writes.
#[derive(Clone, Debug, Default)]
pub struct ConvertedIgnition {
    /// The config, or `None` if the MachineConfig has none.
    pub config: Option<JsonTree>,
    /// Ignition's own kernel arguments, if the version that is written has no place for them.
    pub kernel_arguments: Vec<JsonTree>,
}

/// Validates and converts `raw`, which is a MachineConfig's `spec.config` as it is written.
pub fn convert(raw: &JsonTree, release: Release) -> Result<ConvertedIgnition, FieldFaults> {
    if release.has(ReleaseFeature::TYPED_CONFIG) {
        return convert_typed_config(raw, release)
            .map(|config| ConvertedIgnition { config: Some(config), ..ConvertedIgnition::default() });
    }
    if raw.is_null() {
        return Ok(ConvertedIgnition::default());
    }
    let version = declared_version(raw, release).map_err(|fault| vec![fault])?;
    let written = release.written_spec();
    let config = decode(raw, version)?;
    if release.has(ReleaseFeature::DECODES_AS_WRITTEN_VERSION_FIRST) {
        decode(raw, written)?;
    }
    fail_on_faults(validate(&config, version, release))?;
    let config = if version.is_v2() {
        convert_spec_2(config, version, release)?
    } else if written.is_v2() {
        lower_to_2_2(config, release)?
    } else {
        return convert_within_spec_3(config, version, release);
    };
    Ok(ConvertedIgnition { config: Some(config), kernel_arguments: Vec::new() })
}

/// Brings a valid config of spec 2 to 2.2 and, if the release writes spec 3, on to that.
fn convert_spec_2(config: JsonTree, version: SpecVersion, release: Release) -> Result<JsonTree, FieldFaults> {
    fail_on_faults(refused_file_mode_faults(&config, release))?;
    let config = raise_to_2_2(config, version);
    let written = release.written_spec();
    if written.is_v2() {
        return Ok(config);
    }
    let config = decode(&from_v2::convert(config, release)?, V3_0)?;
    fail_on_faults(validate(&config, V3_0, release))?;
    raise_version(config, V3_0, written, release)
}

fn lower_to_2_2(config: JsonTree, release: Release) -> Result<JsonTree, FieldFaults> {
    let config = decode_as_version(to_v2::convert(config)?, V2_2)?;
    fail_on_faults(validate(&config, V2_2, release))?;
    Ok(config)
}

/// Raises a valid config of spec 3 to the newest version that the release accepts. 4.13 then lowers it to 3.2.
fn convert_within_spec_3(
    mut config: JsonTree,
    version: SpecVersion,
    release: Release,
) -> Result<ConvertedIgnition, FieldFaults> {
    let newest = release.newest_accepted_spec();
    if version != newest {
        config = raise_version(config, version, newest, release)?;
        fail_on_faults(validate(&config, newest, release))?;
    }
    let mut kernel_arguments = Vec::new();
    if release.has(ReleaseFeature::LOWERS_FROM_NEWER_SPEC) {
        kernel_arguments = config.at("kernelArguments.shouldExist").items().to_vec();
        config = lower_to_3_2(config)?;
        fail_on_faults(validate(&config, V3_2, release))?;
    }
    fail_on_faults(refused_file_mode_faults(&config, release))?;
    Ok(ConvertedIgnition { config: Some(config), kernel_arguments })
}

fn fail_on_faults(faults: FieldFaults) -> Result<(), FieldFaults> {
    if faults.is_empty() { Ok(()) } else { Err(faults) }
}

fn decode(config: &JsonTree, version: SpecVersion) -> Result<JsonTree, FieldFaults> {
    IgnitionDecoder::new(version).decode(config).map_err(|fault| vec![fault])
}

/// Labels `config` with `version`, and drops the fields that this version does not have.
fn decode_as_version(mut config: JsonTree, version: SpecVersion) -> Result<JsonTree, FieldFaults> {
    config.set_at("ignition.version", version.as_str());
    decode(&config, version)
}

/// Returns the fault for an `ignition.version` that is missing or that `release` does not accept.
fn version_fault(raw: &JsonTree, release: Release) -> FieldFault {
    let tree = version_tree(raw).filter(|tree| !tree.is_zero());
    let problem = match tree {
        Some(tree) => {
            format!("{} is not supported", truncate_with_ellipsis(tree.as_str().unwrap_or(&tree.to_json()), 30))
        }
        None => "is missing".to_owned(),
    };
    let rule = format!("{problem}; release {release} takes 2.0.0 to {}", release.newest_accepted_spec());
    FieldFault::new(RefusalKind::SpecVersion, "ignition.version", tree.map_or(raw.line, |tree| tree.line), rule)
}

fn declared_version(raw: &JsonTree, release: Release) -> Result<SpecVersion, FieldFault> {
    if !raw.is_map() {
        return Err(super::decode::wrong_type_fault(raw, "a map"));
    }
    let version = version_tree(raw).and_then(|tree| SpecVersion::parse(tree.text()));
    version.filter(|version| *version <= release.newest_accepted_spec()).ok_or_else(|| version_fault(raw, release))
}

/// Converts as releases up to 4.4 do: the schema is always 2.2, and the version is kept as it is written.
fn convert_typed_config(raw: &JsonTree, release: Release) -> Result<JsonTree, FieldFaults> {
    let config = IgnitionDecoder::for_typed_config().decode(raw).map_err(|fault| vec![fault])?;
    let compact = decode(&config, V2_2)?;
    let is_empty = compact.entries().len() == 1 && compact.get("ignition").is_zero();
    if is_empty && release.has(ReleaseFeature::ALLOWS_EMPTY_CONFIG) {
        return Ok(compact);
    }
    let numbers = config.at("ignition.version").text().split(['-', '+']).next().unwrap_or_default();
    let parts: Vec<Option<u32>> = numbers.split('.').map(|part| part.parse().ok()).collect();
    let is_from_2_0_to_2_2 = matches!(parts[..], [Some(2), Some(0 | 1), Some(_)] | [Some(2), Some(2), Some(0)]);
    if !is_from_2_0_to_2_2 {
        return Err(vec![version_fault(raw, release)]);
    }
    fail_on_faults(validate(&compact, V2_2, release))?;
    Ok(compact)
}

/// Raises a config of spec 2 to 2.2. Modes and owners were plain values before, so they end up present even where the
/// config left them out.
fn raise_to_2_2(mut config: JsonTree, version: SpecVersion) -> JsonTree {
    config.set_at("ignition.version", V2_2.as_str());
    if version == V2_2 {
        return config;
    }
    for list in PATH_LISTS {
        for entry in config.items_at_mut(list) {
            if [FILES, DIRECTORIES].contains(&list) && !entry.has("mode") {
                entry.set("mode", 0);
            }
            for owner in ["user", "group"] {
                let mut tree = entry.find(owner).cloned().unwrap_or_else(JsonTree::empty_map);
                if version == V2_0 && !tree.has("id") {
                    tree.set("id", 0);
                }
                entry.set(owner, tree);
            }
        }
    }
    for user in config.items_at_mut(USERS) {
        if version == V2_0 && user.get("passwordHash").is_zero() {
            user.remove("passwordHash");
        }
    }
    config
}

/// Raises a config within spec 3, and loses on the way what the release's translation loses.
fn raise_version(
    mut config: JsonTree,
    from: SpecVersion,
    to: SpecVersion,
    release: Release,
) -> Result<JsonTree, FieldFaults> {
    let passes = |version| from < version && version <= to;
    if passes(V3_4) && release.has(ReleaseFeature::CLEARS_SPECIAL_MODE_BITS) {
        clear_special_mode_bits(&mut config);
    }
    if passes(V3_5) {
        for volume in config.items_at_mut("storage.luks") {
            for tang in volume.items_at_mut("clevis.tang") {
                tang.remove("advertisement");
            }
        }
    }
    decode_as_version(config, to)
}

/// Clears the setuid, setgid and sticky bits of all files and directories.
fn clear_special_mode_bits(config: &mut JsonTree) {
    for list in [FILES, DIRECTORIES] {
        for entry in config.items_at_mut(list) {
            if let Some(mode) = entry.get("mode").as_int().filter(|mode| *mode > 0o777) {
                entry.set("mode", mode & 0o777);
            }
        }
    }
}

/// Returns a fault for each entry of `list` whose mode has the setuid, setgid or sticky bit.
fn special_mode_faults(config: &JsonTree, list: &str) -> FieldFaults {
    let mut faults = Vec::new();
    for entry in RoutedValue::root(config).list_entries(list) {
        if let Some(mode) = entry.tree.get("mode").as_int().filter(|mode| *mode > 0o777) {
            let rule = format!("{mode} is octal 0{mode:o}, and the mode may not exceed 0777");
            faults.push(entry.fault(RefusalKind::FileMode, "mode", rule));
        }
    }
    faults
}

fn refused_file_mode_faults(config: &JsonTree, release: Release) -> FieldFaults {
    if release.has(ReleaseFeature::REFUSES_SPECIAL_FILE_MODES) {
        special_mode_faults(config, FILES)
    } else {
        Vec::new()
    }
}

/// Returns a fault if the field at `route`, which only specs after 3.2 have, is set.
fn fault_if_set_beyond_3_2(at: &RoutedValue<'_>, route: &str) -> Option<FieldFault> {
    let rule = "has no place in spec 3.2, which this release writes";
    at.is_set(route).then(|| at.fault(RefusalKind::Ignition, route, rule))
}

/// Lowers a config of spec 3.4 to 3.2, or refuses it if that would lose a setting.
fn lower_to_3_2(mut config: JsonTree) -> Result<JsonTree, FieldFaults> {
    let root = RoutedValue::root(&config);
    let mut faults = [special_mode_faults(&config, FILES), special_mode_faults(&config, DIRECTORIES)].concat();
    faults.extend(fault_if_set_beyond_3_2(&root, "kernelArguments.shouldNotExist"));
    for volume in root.list_entries("storage.luks") {
        faults.extend(fault_if_set_beyond_3_2(&volume, "discard"));
        faults.extend(fault_if_set_beyond_3_2(&volume, "openOptions"));
        for tang in volume.list_entries("clevis.tang") {
            faults.extend(fault_if_set_beyond_3_2(&tang, "advertisement"));
        }
    }
    fail_on_faults(faults)?;
    for volume in config.items_at_mut("storage.luks") {
        if volume.get("clevis").is_zero() {
            volume.remove("clevis");
        }
    }
    decode_as_version(config, V3_2)
}
