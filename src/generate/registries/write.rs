//! `registries.conf` laid out as the operator's TOML encoder lays it out.

use crate::content::registries::{RegistriesConf, Registry, SEARCH_KEY};
use crate::model::release::{Feature, Release};
use crate::model::tree::Tree;

pub fn conf(conf: &RegistriesConf, release: Release) -> String {
    let mut out = Writer { text: String::new(), omits_defaults: release.has(Feature::REGISTRIES_OMIT_DEFAULTS) };
    if !release.has(Feature::REGISTRIES_V2) {
        return layout_v1(conf);
    }
    if !conf.search.is_empty() {
        out.line(0, SEARCH_KEY, &list(conf.search.iter().map(String::as_str)));
    }
    for (key, feature) in [
        ("short-name-mode", Feature::REGISTRIES_SHORT_NAME_MODE),
        ("additional-layer-store-auth-helper", Feature::REGISTRIES_LAYER_STORE_HELPER),
    ] {
        if release.has(feature) {
            out.line(0, key, &quoted(conf.other.get(key).text()));
        }
    }
    conf.registries.iter().for_each(|registry| out.registry(registry));
    out.text
}

fn layout_v1(conf: &RegistriesConf) -> String {
    let scopes =
        |wanted: fn(&Registry) -> bool| list(conf.registries.iter().filter(|r| wanted(r)).map(Registry::scope));
    let search = list(conf.search.iter().map(String::as_str));
    let tables = [("search", search), ("insecure", scopes(|r| r.insecure)), ("block", scopes(|r| r.blocked))];
    let tables = tables.map(|(name, list)| format!("  [registries.{name}]\n    registries = {list}\n"));
    format!("[registries]\n{}", tables.concat())
}

fn quoted(text: &str) -> String {
    Tree::from(text).to_json()
}

fn list<'a>(items: impl Iterator<Item = &'a str>) -> String {
    format!("[{}]", items.map(quoted).collect::<Vec<_>>().join(", "))
}

struct Writer {
    text: String,
    omits_defaults: bool,
}

impl Writer {
    fn line(&mut self, indent: usize, key: &str, value: &str) {
        self.text += &format!("{:indent$}{key} = {value}\n", "");
    }

    fn flag(&mut self, indent: usize, key: &str, value: bool) {
        if value || !self.omits_defaults {
            self.line(indent, key, &value.to_string());
        }
    }

    fn registry(&mut self, registry: &Registry) {
        self.text += if self.text.is_empty() { "[[registry]]\n" } else { "\n[[registry]]\n" };
        // The change that began to omit defaults also moved the prefix to the front.
        if self.omits_defaults {
            self.line(2, "prefix", &quoted(&registry.prefix));
        }
        if !registry.location.is_empty() {
            self.line(2, "location", &quoted(&registry.location));
        }
        self.flag(2, "insecure", registry.insecure);
        self.flag(2, "blocked", registry.blocked);
        self.flag(2, "mirror-by-digest-only", registry.mirror_by_digest_only);
        if !self.omits_defaults {
            self.line(2, "prefix", &quoted(&registry.prefix));
        }
        for mirror in &registry.mirrors {
            self.text += "\n  [[registry.mirror]]\n";
            self.line(4, "location", &quoted(&mirror.location));
            self.flag(4, "insecure", mirror.insecure);
            if !mirror.pull_from_mirror.is_empty() {
                self.line(4, "pull-from-mirror", &quoted(&mirror.pull_from_mirror));
            }
        }
    }
}
