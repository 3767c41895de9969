//! This file reads the text of one TuneD profile, as TuneD's loader does with Python's `configparser`.
//!
//! The reader in `content/ini.rs` will not do, because here the order of the keys, values that go on over several
//! lines, and the line of a repeated key all matter.

/// The profiles that come with TuneD or with the tuning operator's image.
#[rustfmt::skip]
pub const STOCK_PROFILES: [&str; 42] = [
    "accelerator-performance", "atomic-guest", "atomic-host", "aws", "balanced", "balanced-battery", "cpu-partitioning",
    "cpu-partitioning-powersave", "default", "desktop", "desktop-powersave", "enterprise-storage", "hpc-compute",
    "intel-sst", "laptop-ac-powersave", "laptop-battery-powersave", "latency-performance", "mssql", "network-latency",
    "network-throughput", "openshift", "openshift-control-plane", "openshift-control-plane-es", "openshift-node",
    "openshift-node-es", "optimize-serial-console", "oracle", "postgresql", "powersave", "realtime",
    "realtime-virtual-guest", "realtime-virtual-host", "sap-hana", "sap-hana-kvm-guest", "sap-hana-vmware",
    "sap-netweaver", "server-powersave", "spectrumscale-ece", "spindown-disk", "throughput-performance",
    "virtual-guest", "virtual-host",
];

pub fn is_stock_profile(name: &str) -> bool {
    STOCK_PROFILES.contains(&name)
}

/// Whether `name` is a stock profile that is known to set no kernel arguments. Every node starts with one of these.
pub fn is_stock_without_arguments(name: &str) -> bool {
    is_stock_profile(name) && name.starts_with("openshift")
}

/// Whether TuneD works out part of `text` on the node, from a function or from a variable that is not at hand.
pub fn is_computed(text: &str) -> bool {
    text.contains("${")
}

/// One `key=value` of a TuneD profile.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TunedSetting {
    pub section: String,
    pub key: String,
    pub value: String,
    /// The line within the profile's text, counted from 1.
    pub line: u32,
}

/// One name in a profile's `include`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IncludedProfile {
    pub name: String,
    /// The name was written with a leading `-`, so TuneD goes on if there is no such profile.
    pub is_optional: bool,
}

/// The settings of one TuneD profile, in the order written and with any repeats.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TunedProfile {
    pub settings: Vec<TunedSetting>,
}

impl TunedProfile {
    /// Reads a profile. A line that is neither a section nor a setting is passed over.
    pub fn parse(text: &str) -> Self {
        let mut profile = Self::default();
        let mut section = "";
        // A line that is indented further than the last key continues that key's value.
        let mut key_indent = None;
        for (line_number, raw_line) in (1..).zip(text.lines()) {
            let line = without_comment(raw_line).trim();
            if line.is_empty() {
                continue;
            }
            let indent = raw_line.len() - raw_line.trim_start().len();
            let is_continuation = key_indent.is_some_and(|key_indent| indent > key_indent);
            if is_continuation && let Some(setting) = profile.settings.last_mut() {
                setting.value += "\n";
                setting.value += line;
            } else if let Some((name, _)) = line.strip_prefix('[').and_then(|rest| rest.rsplit_once(']')) {
                section = name;
                key_indent = None;
            } else if let Some((key, value)) = line.split_once('=') {
                profile.settings.push(TunedSetting {
                    section: section.to_owned(),
                    key: key.trim().to_owned(),
                    value: value.trim().to_owned(),
                    line: line_number,
                });
                key_indent = Some(indent);
            }
        }
        profile
    }

    pub fn add(&mut self, section: &str, key: &str, value: impl Into<String>) {
        self.settings.push(TunedSetting {
            section: section.to_owned(),
            key: key.to_owned(),
            value: value.into(),
            line: 0,
        });
    }

    pub fn section<'a>(&'a self, name: &'a str) -> impl DoubleEndedIterator<Item = &'a TunedSetting> {
        self.settings.iter().filter(move |setting| setting.section == name)
    }

    /// Returns the setting that counts for `key`, which is the last.
    pub fn find<'a>(&'a self, section: &'a str, key: &str) -> Option<&'a TunedSetting> {
        self.section(section).rfind(|setting| setting.key == key)
    }

    /// Returns the profiles that this one includes. A `,` or `;` inside `${…}` separates nothing.
    pub fn includes(&self) -> Vec<IncludedProfile> {
        let Some(setting) = self.find("main", "include") else { return Vec::new() };
        let mut depth = 0_usize;
        let names = setting.value.split(|character| {
            match character {
                '{' => depth += 1,
                '}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            depth == 0 && matches!(character, ',' | ';')
        });
        let names = names.map(str::trim).filter(|name| !name.is_empty());
        names
            .map(|name| IncludedProfile {
                name: name.strip_prefix('-').unwrap_or(name).to_owned(),
                is_optional: name.starts_with('-'),
            })
            .collect()
    }

    /// Returns each setting that a later one with the same key in the same section replaces, with that later one.
    pub fn replaced_settings(&self) -> Vec<(&TunedSetting, &TunedSetting)> {
        let mut latest = std::collections::HashMap::new();
        let mut replaced = Vec::new();
        for setting in &self.settings {
            if let Some(earlier) = latest.insert((&setting.section, &setting.key), setting) {
                replaced.push((earlier, setting));
            }
        }
        replaced
    }

    /// Returns the settings that can bear on the kernel arguments, as text to compare.
    pub fn argument_settings(&self) -> Vec<String> {
        let bears_on_arguments = |setting: &&TunedSetting| match setting.section.as_str() {
            "main" => setting.key == "include",
            section => section == "variables" || self.is_bootloader_section(section),
        };
        let settings = self.settings.iter().filter(bears_on_arguments);
        settings.map(|setting| format!("[{}] {}={}", setting.section, setting.key, setting.value)).collect()
    }

    /// Whether the profile has more to do with kernel arguments than to include a stock profile that sets none.
    pub fn may_set_arguments(&self) -> bool {
        let is_relevant =
            |setting: &TunedSetting| setting.section == "variables" || self.is_bootloader_section(&setting.section);
        self.settings.iter().any(is_relevant)
            || self.includes().iter().any(|included| !is_stock_without_arguments(&included.name))
    }

    /// Whether the section is `[bootloader]`, or another that names that plug-in as its `type`.
    pub fn is_bootloader_section(&self, section: &str) -> bool {
        section == "bootloader" || self.find(section, "type").is_some_and(|setting| setting.value == "bootloader")
    }
}

/// Removes a comment, which begins with `#` or `;` at the start of a line, or with `#` after white space.
fn without_comment(line: &str) -> &str {
    if line.trim_start().starts_with(['#', ';']) {
        return "";
    }
    let start = line.match_indices('#').find(|(place, _)| line[..*place].ends_with(char::is_whitespace));
    start.map_or(line, |(place, _)| &line[..place])
}
