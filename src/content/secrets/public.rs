//! The little that is known to be safe in a public report.

use super::keys;

/// Fields of a manifest whose values name or place things, and hold no data.
#[rustfmt::skip]
const NAMING_FIELDS: [&str; 16] = [
    "apiVersion", "kind", "name", "namespace", "version", "variant", "path", "target", "type", "compression",
    "kernelType", "extensions", "device", "format", "filesystem", "role",
];
const COUNTING_FIELDS: [&str; 5] = ["mode", "id", "uid", "gid", "length"];

/// Whether a field of a manifest, outside any contents, may be shown. `key` may be a key path.
pub fn is_public_field(key: &str, value: &str) -> bool {
    let own = key.trim_end_matches("[]").rsplit(['.', '/']).next().unwrap_or(key);
    let value = value.trim_matches('"');
    keys::announcement(key).is_none()
        && (matches!(value, "" | "true" | "false" | "null" | "{}" | "[]")
            || NAMING_FIELDS.contains(&own)
            || COUNTING_FIELDS.contains(&own) && value.bytes().all(|byte| byte.is_ascii_digit())
            || is_registry(value) && (own == "location" || value.contains('/')))
}

/// `host.domain[:port][/path]`, perhaps with a digest, in the lower case that registries insist on.
pub fn is_registry(name: &str) -> bool {
    let (name, digest) = name.split_once("@sha256:").unwrap_or((name, ""));
    let (authority, path) = name.split_once('/').unwrap_or((name, ""));
    let (host, port) = authority.split_once(':').unwrap_or((authority, ""));
    let is_made_of = |text: &str, signs: &str| {
        text.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || signs.contains(c))
    };
    (host.contains('.') || host == "localhost" || !port.is_empty())
        && is_made_of(host.strip_prefix("*.").unwrap_or(host), ".-")
        && (port.is_empty() || port.parse::<u16>().is_ok())
        && is_made_of(path, "._-/:")
        && matches!(digest.len(), 0 | 64)
        && digest.chars().all(|c| c.is_ascii_hexdigit())
}
