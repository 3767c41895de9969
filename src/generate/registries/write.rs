//! Writes `registries.conf`. The writing is done by hand because it must equal the output of the operator's TOML
//! encoder byte for byte.

use crate::content::registries::{RegistriesConf, RegistryEntry, SEARCH_KEY};
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::JsonTree;

/// Returns the text of `conf` in the layout that `release` uses.
pub fn format_registries_conf(conf: &RegistriesConf, release: Release) -> String {
    if !release.has(ReleaseFeature::REGISTRIES_V2) {
        return format_v1_layout(conf);
    }
    let omits_defaults = release.has(ReleaseFeature::REGISTRIES_OMIT_DEFAULTS);
    let mut writer = RegistriesConfWriter { text: String::new(), omits_defaults };
    if !conf.search.is_empty() {
        writer.write_value(0, SEARCH_KEY, &toml_list(conf.search.iter().map(String::as_str)));
    }
    for (key, feature) in [
        ("short-name-mode", ReleaseFeature::REGISTRIES_SHORT_NAME_MODE),
        ("additional-layer-store-auth-helper", ReleaseFeature::REGISTRIES_LAYER_STORE_HELPER),
    ] {
        if release.has(feature) {
            writer.write_value(0, key, &toml_string(conf.other.get(key).text()));
        }
    }
    for registry in &conf.registries {
        writer.write_registry(registry);
    }
    writer.text
}

/// Returns the old layout, which has only lists of search, insecure and blocked registries.
fn format_v1_layout(conf: &RegistriesConf) -> String {
    let insecure = toml_list(conf.registries.iter().filter(|registry| registry.insecure).map(RegistryEntry::scope));
    let blocked = toml_list(conf.registries.iter().filter(|registry| registry.blocked).map(RegistryEntry::scope));
    let search = toml_list(conf.search.iter().map(String::as_str));
    let tables = [("search", search), ("insecure", insecure), ("block", blocked)];
    let tables = tables.map(|(name, list)| format!("  [registries.{name}]\n    registries = {list}\n"));
    format!("[registries]\n{}", tables.concat())
}

fn toml_string(text: &str) -> String {
    JsonTree::from(text).to_json()
}

fn toml_list<'a>(items: impl Iterator<Item = &'a str>) -> String {
    format!("[{}]", items.map(toml_string).collect::<Vec<_>>().join(", "))
}

/// Collects the text of a `registries.conf` in the version 2 layout.
struct RegistriesConfWriter {
    text: String,
    /// The release leaves out a flag that is false.
    omits_defaults: bool,
}

impl RegistriesConfWriter {
    fn write_value(&mut self, indent: usize, key: &str, value: &str) {
        self.text += &format!("{:indent$}{key} = {value}\n", "");
    }

    fn write_flag(&mut self, indent: usize, key: &str, value: bool) {
        if value || !self.omits_defaults {
            self.write_value(indent, key, &value.to_string());
        }
    }

    fn write_registry(&mut self, registry: &RegistryEntry) {
        self.text += if self.text.is_empty() { "[[registry]]\n" } else { "\n[[registry]]\n" };
        // The change that began to omit defaults also moved the prefix to the front.
        if self.omits_defaults {
            self.write_value(2, "prefix", &toml_string(&registry.prefix));
        }
        if !registry.location.is_empty() {
            self.write_value(2, "location", &toml_string(&registry.location));
        }
        self.write_flag(2, "insecure", registry.insecure);
        self.write_flag(2, "blocked", registry.blocked);
        self.write_flag(2, "mirror-by-digest-only", registry.mirror_by_digest_only);
        if !self.omits_defaults {
            self.write_value(2, "prefix", &toml_string(&registry.prefix));
        }
        for mirror in &registry.mirrors {
            self.text += "\n  [[registry.mirror]]\n";
            self.write_value(4, "location", &toml_string(&mirror.location));
            self.write_flag(4, "insecure", mirror.insecure);
            if !mirror.pull_from_mirror.is_empty() {
                self.write_value(4, "pull-from-mirror", &toml_string(&mirror.pull_from_mirror));
            }
        }
    }
}
