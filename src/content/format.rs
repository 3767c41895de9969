//! This file detects the format of a file on a node from its path and its text, and picks the parser for it.

use super::settings::FileSettings;
use super::syntax::SyntaxError;
use super::{env, ini, json, pem, pull_secret, toml, unit, yaml};
use crate::model::paths;

/// The extensions of systemd units.
const UNIT_TYPES: [&str; 12] = [
    "service",
    "socket",
    "device",
    "mount",
    "automount",
    "swap",
    "target",
    "path",
    "timer",
    "snapshot",
    "slice",
    "scope",
];

/// The INI files in these directories are read by NetworkManager, networkd and SSSD.
const INI_DIRECTORIES: [&str; 3] = ["/etc/NetworkManager", "/etc/systemd/network", "/etc/sssd"];
/// The env files in these directories are read by systemd or a shell.
const ENV_DIRECTORIES: [&str; 4] = ["/etc/sysconfig", "/etc/default", "/etc/mco", "/etc/kubernetes"];

/// The format of a file on a node, which decides how two versions of it are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileFormat {
    /// `registries.conf` or one of its drop-ins.
    Registries,
    PullSecret,
    Pem,
    /// Keys with values, which can be read into [`FileSettings`].
    Keyed(SettingsSyntax),
    /// A script, or any other text whose meaning mclens does not know.
    Text,
}

/// The syntax of a file that is made of keys with values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SettingsSyntax {
    Json,
    Yaml,
    Toml,
    Ini,
    Unit,
    Env,
}

pub fn is_unit_name(name: &str) -> bool {
    UNIT_TYPES.contains(&paths::extension(name))
}

/// Returns whether `path` is `registries.conf` or one of its drop-ins.
pub fn is_registries_conf(path: &str) -> bool {
    path == paths::REGISTRIES_CONF || paths::is_below(path, "/etc/containers/registries.conf.d")
}

/// Returns the first line that is neither blank nor a comment, trimmed, or `""` if there is none.
fn first_significant_line(text: &str) -> &str {
    text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with(['#', ';'])).unwrap_or_default()
}

impl FileFormat {
    /// Detects the format of a file. The path decides where it can, and the text otherwise.
    pub fn detect(path: &str, text: &str) -> Self {
        if is_registries_conf(path) {
            return Self::Registries;
        }
        let extension = paths::extension(path);
        if text.starts_with("#!") || extension == "tmpl" {
            return Self::Text;
        }
        let first_line = first_significant_line(text);
        if first_line.starts_with('{') && pull_secret::parse_credentials(text).is_some() {
            return Self::PullSecret;
        }
        let is_named_as_pem = matches!(extension, "crt" | "pem" | "cer");
        let looks_like_pem = first_line.starts_with("-----BEGIN ") && pem::has_block(text);
        if is_named_as_pem || looks_like_pem {
            return Self::Pem;
        }
        let syntax =
            SettingsSyntax::from_path(path).or_else(|| SettingsSyntax::guess_from_text(path, text, first_line));
        syntax.map_or(Self::Text, Self::Keyed)
    }
}

impl SettingsSyntax {
    /// Returns the syntax that a path implies whatever the file holds.
    fn from_path(path: &str) -> Option<Self> {
        let is_below = |directory| paths::is_below(path, directory);
        match paths::extension(path) {
            "json" => Some(Self::Json),
            "yaml" | "yml" => Some(Self::Yaml),
            "toml" => Some(Self::Toml),
            // Unlike a unit's sections, networkd's are not merged when they are repeated.
            "conf" if is_below("/etc/systemd/network") => Some(Self::Ini),
            "conf" if is_below("/etc/systemd") => Some(Self::Unit),
            "conf" if is_below("/etc/containers") => Some(Self::Toml),
            _ if is_unit_name(path) => Some(Self::Unit),
            _ if is_below("/etc/crio") => Some(Self::Toml),
            _ => None,
        }
    }

    /// Guesses the syntax of a file whose path does not settle it. `first_line` is its first significant line.
    fn guess_from_text(path: &str, text: &str, first_line: &str) -> Option<Self> {
        // These two files always hold settings, so they get a syntax even if they do not parse.
        let is_kubernetes_conf = path == paths::KUBELET_CONF || path == paths::CLOUD_CONF;
        let can_be_json = || is_kubernetes_conf || json::parse(text).is_ok();
        let can_be_ini = || is_kubernetes_conf || ini::parse(text).is_ok();
        if first_line.starts_with('{') && can_be_json() {
            return Some(Self::Json);
        }
        let looks_like_ini = first_line.starts_with('[') && can_be_ini();
        if looks_like_ini || paths::extension(path) == "ini" {
            return Some(Self::Ini);
        }
        if is_kubernetes_conf || first_line.starts_with("apiVersion:") || first_line.starts_with("kind:") {
            return Some(Self::Yaml);
        }
        let may_be_env = !first_line.is_empty() || paths::extension(path) == "env";
        let looks_like_env = may_be_env && env::looks_like_env_file(text);
        looks_like_env.then_some(Self::Env)
    }

    /// Returns whether this syntax describes a tree of maps, lists and scalars as YAML does.
    pub fn is_tree(self) -> bool {
        matches!(self, Self::Json | Self::Yaml)
    }

    /// Returns whether settings in the two syntaxes can be compared.
    pub fn is_comparable_with(self, other: Self) -> bool {
        let are_both_trees = self.is_tree() && other.is_tree();
        self == other || are_both_trees
    }

    /// Returns whether the program that reads `path` is known to ignore what this syntax's parser ignores, such as
    /// order and quotes. INI and env files have no standard: TuneD attends to order, and Podman keeps quotes.
    pub fn has_known_reader(self, path: &str) -> bool {
        let is_below_any = |directories: &[&str]| directories.iter().any(|directory| paths::is_below(path, directory));
        match self {
            Self::Json | Self::Yaml | Self::Toml | Self::Unit => true,
            Self::Ini => path == paths::CLOUD_CONF || is_below_any(&INI_DIRECTORIES),
            Self::Env => is_below_any(&ENV_DIRECTORIES),
        }
    }

    /// Parses `text` in this syntax. A blank text has no settings in any syntax.
    pub fn parse(self, text: &str) -> Result<FileSettings, SyntaxError> {
        if text.trim().is_empty() {
            return Ok(FileSettings::default());
        }
        match self {
            Self::Json => Ok(FileSettings::from_tree(&json::parse(text)?)),
            Self::Toml => {
                let table = toml::parse(text)?;
                // A file of nothing but comments is an empty table, and must equal a blank file.
                Ok(if table.is_zero() { FileSettings::default() } else { FileSettings::from_tree(&table) })
            }
            Self::Yaml => {
                let mut settings = FileSettings::default();
                for (index, document) in yaml::parse(text)?.iter().enumerate() {
                    let route = if index == 0 { String::new() } else { format!("(document {})", index + 1) };
                    settings.add_tree(&route, document);
                }
                Ok(settings)
            }
            Self::Ini => ini::parse(text),
            Self::Unit => unit::parse(text),
            Self::Env => env::parse(text),
        }
    }

    /// Returns the name of the syntax for a message, such as `JSON` or `a systemd unit`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Json => "JSON",
            Self::Yaml => "YAML",
            Self::Toml => "TOML",
            Self::Ini => "INI",
            Self::Unit => "a systemd unit",
            Self::Env => "an env file",
        }
    }
}
