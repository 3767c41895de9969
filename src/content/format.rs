//! Which format a file on a node is in.

use super::settings::Settings;
use super::syntax::SyntaxError;
use super::{env, ini, json, pem, pull_secret, toml, unit, yaml};
use crate::model::paths;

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Registries,
    PullSecret,
    Pem,
    Keyed(Syntax),
    Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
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

pub fn is_registries_conf(path: &str) -> bool {
    path == paths::REGISTRIES_CONF || paths::is_below(path, "/etc/containers/registries.conf.d")
}

impl Format {
    /// By the path where it settles the matter, else by the text.
    pub fn of(path: &str, text: &str) -> Self {
        let extension = paths::extension(path);
        let is_below = |directory| paths::is_below(path, directory);
        let first_line = text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with(['#', ';']));
        let starts_with = |prefix| first_line.is_some_and(|line| line.starts_with(prefix));
        let is_kubernetes_conf = path == paths::KUBELET_CONF || path == paths::CLOUD_CONF;
        Self::Keyed(match extension {
            _ if is_registries_conf(path) => return Self::Registries,
            _ if text.starts_with("#!") || extension == "tmpl" => return Self::Text,
            _ if starts_with("{") && pull_secret::registries(text).is_some() => return Self::PullSecret,
            "crt" | "pem" | "cer" => return Self::Pem,
            _ if starts_with("-----BEGIN ") && pem::has_block(text) => return Self::Pem,
            "json" => Syntax::Json,
            "yaml" | "yml" => Syntax::Yaml,
            "env" => Syntax::Env,
            // Unlike a unit's sections, networkd's are not merged when they come again.
            "conf" if is_below("/etc/systemd/network") => Syntax::Ini,
            _ if is_unit_name(path) || is_below("/etc/systemd") && extension == "conf" => Syntax::Unit,
            _ if extension == "toml" || is_below("/etc/crio") => Syntax::Toml,
            "conf" if is_below("/etc/containers") => Syntax::Toml,
            _ if starts_with("{") && (is_kubernetes_conf || json::parse(text).is_ok()) => Syntax::Json,
            _ if starts_with("[") && (is_kubernetes_conf || ini::parse(text).is_ok()) => Syntax::Ini,
            "ini" => Syntax::Ini,
            _ if is_kubernetes_conf || starts_with("apiVersion:") || starts_with("kind:") => Syntax::Yaml,
            _ if first_line.is_some() && env::is_plain(text) => Syntax::Env,
            _ => return Self::Text,
        })
    }
}

impl Syntax {
    pub fn parse(self, text: &str) -> Result<Settings, SyntaxError> {
        match self {
            _ if text.trim().is_empty() => Ok(Settings::default()),
            Self::Json => Ok(Settings::of_tree(&json::parse(text)?)),
            Self::Toml => {
                Ok(Some(toml::parse(text)?).filter(|t| !t.is_zero()).map(|t| Settings::of_tree(&t)).unwrap_or_default())
            }
            Self::Yaml => {
                let mut settings = Settings::default();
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
