//! Writes `storage.conf` as the operator does: without comments, and with only the keys that it knows, in its own
//! order. The writing is done by hand because it must equal the output of Go's TOML encoder byte for byte.

use crate::model::tree::JsonTree;

/// A key of `storage.conf`, by how Go writes its value.
enum StorageKey {
    /// A string or a list of strings, left out if it is empty.
    Plain(&'static str),
    /// An integer, which is written even if it is zero.
    Number(&'static str),
}

use StorageKey::{Number, Plain};

const STORAGE_KEYS: [StorageKey; 3] = [Plain("driver"), Plain("runroot"), Plain("graphroot")];
const OPTIONS_KEYS: [StorageKey; 11] = [
    Plain("additionalimagestores"),
    Plain("additionallayerstores"),
    Plain("size"),
    Plain("ignore_chown_errors"),
    Number("force_mask"),
    Plain("root-auto-userns-user"),
    Number("auto-userns-min-size"),
    Number("auto-userns-max-size"),
    Plain("skip_mount_home"),
    Plain("mount_program"),
    Plain("mountopt"),
];
const OVERLAY_KEYS: [StorageKey; 7] = [
    Plain("ignore_chown_errors"),
    Plain("mountopt"),
    Plain("mount_program"),
    Plain("size"),
    Plain("inodes"),
    Plain("skip_mount_home"),
    Plain("force_mask"),
];

/// Returns the text of a parsed `storage.conf`. The error names an option that no stock template sets, and whose place
/// in the order is therefore unknown.
pub fn format_conf(conf: &JsonTree) -> Result<String, String> {
    let storage = conf.get("storage");
    let mut options = conf.at("storage.options").clone();
    let overlay = options.remove("overlay").unwrap_or_default();
    let pull_options = options.remove("pull_options");
    refuse_unknown_keys(&options, &OPTIONS_KEYS)?;
    refuse_unknown_keys(&overlay, &OVERLAY_KEYS)?;
    let mut text = format_table("storage", format_known_keys(storage, &STORAGE_KEYS))
        + &format_table("storage.options", format_known_keys(&options, &OPTIONS_KEYS));
    if !overlay.is_deeply_zero() {
        text += &format_table("storage.options.overlay", format_known_keys(&overlay, &OVERLAY_KEYS));
    }
    if let Some(pull_options) = pull_options.filter(|table| !table.is_zero()) {
        let mut entries = pull_options.entries().to_vec();
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        text += &format_table(
            "storage.options.pull_options",
            entries.iter().map(|(key, value)| format_assignment(key, value)),
        );
    }
    Ok(text)
}

/// Fails with the name of the first key of `table` that has a value and is not among `known`.
fn refuse_unknown_keys(table: &JsonTree, known: &[StorageKey]) -> Result<(), String> {
    for (name, value) in table.entries() {
        let is_known = known.iter().any(|(Plain(key) | Number(key))| *key == &**name);
        if !is_known && !value.is_deeply_zero() {
            return Err(name.to_string());
        }
    }
    Ok(())
}

fn format_known_keys<'a>(table: &'a JsonTree, keys: &'a [StorageKey]) -> impl Iterator<Item = String> {
    keys.iter().filter_map(|key| match *key {
        Plain(name) if table.get(name).is_zero() => None,
        Plain(name) => Some(format_assignment(name, table.get(name))),
        Number(name) => Some(format_assignment(name, &table.get(name).as_int().unwrap_or(0).into())),
    })
}

/// Returns the TOML line `key = value`.
pub fn format_assignment(key: &str, value: &JsonTree) -> String {
    if value.is_list() {
        return format!("{key} = [{}]", value.items().iter().map(JsonTree::to_json).collect::<Vec<_>>().join(", "));
    }
    format!("{key} = {}", value.to_json())
}

/// Returns a TOML table with its header. Each level of nesting is indented by two more spaces.
pub fn format_table(route: &str, lines: impl IntoIterator<Item = String>) -> String {
    let indent = "  ".repeat(route.matches('.').count());
    let mut text = format!("{indent}[{route}]\n");
    for line in lines {
        text += &format!("{indent}  {line}\n");
    }
    text
}
