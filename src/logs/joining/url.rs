//! Splits the URL from which Ignition fetches a config.

use std::fmt;

use crate::logs::pattern::LazyPattern;

/// The port on which the config server speaks TLS.
pub const SERVER_PORT: u16 = 22623;
/// The port on which it speaks plain HTTP.
const PLAIN_SERVER_PORT: u16 = 22624;

/// An HTTP or HTTPS URL without its login and its query, either of which may be a credential.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigUrl {
    pub uses_tls: bool,
    /// A name or an address. An IPv6 address has no brackets.
    pub host: String,
    pub port: u16,
    pub path: String,
}

impl ConfigUrl {
    /// Returns the first URL in `text`.
    pub fn find(text: &str) -> Option<Self> {
        static URL: LazyPattern =
            LazyPattern::new(r#"(https?)://(?:[^/\s"]*@)?(?:\[([0-9a-f:.]+)\]|(\w[\w.-]*)):?(\d*)([\w./%~+-]*)"#);
        let [scheme, host, port, path] = URL.groups(text).into_iter().next()?[..] else { return None };
        let uses_tls = scheme.eq_ignore_ascii_case("https");
        let default_port = if uses_tls { 443 } else { 80 };
        Some(Self {
            uses_tls,
            host: host.to_ascii_lowercase(),
            port: port.parse().unwrap_or(default_port),
            path: path.into(),
        })
    }

    pub fn has_server_port(&self) -> bool {
        matches!(self.port, SERVER_PORT | PLAIN_SERVER_PORT)
    }

    /// Returns the pool, if the path is the config server's `/config/POOL`.
    pub fn pool(&self) -> Option<&str> {
        let pool = self.path.strip_prefix("/config/")?.trim_end_matches('/').rsplit('/').next()?;
        (!pool.is_empty() && !pool.ends_with(".ign")).then_some(pool)
    }

    /// Whether the URL is meant to lead to the config server, and not to a web server or a cloud's metadata.
    pub fn is_for_config_server(&self) -> bool {
        self.has_server_port() || self.pool().is_some()
    }

    /// Returns the host and the port, as `openssl s_client -connect` takes them.
    pub fn address(&self) -> String {
        let Self { host, port, .. } = self;
        if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
    }
}

impl fmt::Display for ConfigUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}{}", if self.uses_tls { "https" } else { "http" }, self.address(), self.path)
    }
}
