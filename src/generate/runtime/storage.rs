//! storage.conf as the operator writes it anew: no comments, and only the keys that it knows, in its own order.

use crate::model::tree::Tree;

enum Key {
    /// A string or a list of strings, left out if it is empty.
    Plain(&'static str),
    /// Written even as zero.
    Number(&'static str),
}

use Key::{Number, Plain};

const TOP: [Key; 3] = [Plain("driver"), Plain("runroot"), Plain("graphroot")];
const OPTIONS: [Key; 11] = [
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
const OVERLAY: [Key; 7] = [
    Plain("ignore_chown_errors"),
    Plain("mountopt"),
    Plain("mount_program"),
    Plain("size"),
    Plain("inodes"),
    Plain("skip_mount_home"),
    Plain("force_mask"),
];

/// Of a parsed file. The error is an option that no stock template sets, and whose place we do not know.
pub fn write(conf: &Tree) -> Result<String, String> {
    let (storage, mut options) = (conf.get("storage"), conf.at("storage.options").clone());
    let (overlay, pull_options) = (options.remove("overlay").unwrap_or_default(), options.remove("pull_options"));
    for (table, keys) in [(&options, &OPTIONS[..]), (&overlay, &OVERLAY)] {
        let is_known = |name: &str| keys.iter().any(|(Plain(key) | Number(key))| *key == name);
        if let Some((name, _)) = table.entries().iter().find(|(name, value)| !is_known(name) && !value.is_hollow()) {
            return Err(name.to_string());
        }
    }
    let mut text = table("storage", lines(storage, &TOP)) + &table("storage.options", lines(&options, &OPTIONS));
    if !overlay.is_hollow() {
        text += &table("storage.options.overlay", lines(&overlay, &OVERLAY));
    }
    if let Some(pull_options) = pull_options.filter(|table| !table.is_zero()) {
        let mut entries = pull_options.entries().to_vec();
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        text += &table("storage.options.pull_options", entries.iter().map(|(key, value)| line(key, value)));
    }
    Ok(text)
}

fn lines<'a>(table: &'a Tree, keys: &'a [Key]) -> impl Iterator<Item = String> {
    keys.iter().filter_map(|key| match *key {
        Plain(name) if table.get(name).is_zero() => None,
        Plain(name) => Some(line(name, table.get(name))),
        Number(name) => Some(line(name, &table.get(name).as_int().unwrap_or(0).into())),
    })
}

pub fn line(key: &str, value: &Tree) -> String {
    if value.is_list() {
        return format!("{key} = [{}]", value.items().iter().map(Tree::to_json).collect::<Vec<_>>().join(", "));
    }
    format!("{key} = {}", value.to_json())
}

/// Each level stands two spaces further in.
pub fn table(route: &str, lines: impl IntoIterator<Item = String>) -> String {
    let indent = "  ".repeat(route.matches('.').count());
    lines.into_iter().fold(format!("{indent}[{route}]\n"), |text, line| format!("{text}{indent}  {line}\n"))
}
