//! Finds the pointer configs among a file's objects, and the certificate with which the config server answers them.
//!
//! A pointer config is the small Ignition config with which a machine boots. It only says where the real one is.

use crate::content::{json, resource};
use crate::logs::joining::url::ConfigUrl;
use crate::model::ignition::{IgnitionConfig, IgnitionResource};
use crate::model::kind::ObjectKind;
use crate::model::object::{InputOrigin, KubeObject, ObjectSource};
use crate::model::tree::JsonTree;

const SERVER_SECRET: &str = "machine-config-server-tls";

/// A pointer config such as `worker.ign`, or the `userData` of a Secret.
#[derive(Clone, Debug)]
pub struct PointerConfig {
    pub origin: InputOrigin,
    /// The position on the command line of the input that holds it.
    pub input_index: usize,
    /// The name of the Secret, if the config is in one.
    pub secret: Option<String>,
    /// What the config says. It is `None` for a Secret whose value was removed, as a must-gather does.
    pub content: Option<PointerContent>,
}

#[derive(Clone, Debug)]
pub struct PointerContent {
    pub url: ConfigUrl,
    /// The value of `ignition.version`.
    pub spec_version: String,
    /// The PEM text of each CA entry. It is `None` for an entry that is fetched from elsewhere or was removed.
    pub authorities: Vec<Option<String>>,
}

/// The certificate chain of the config server, in PEM. The key is never kept.
#[derive(Clone, Debug)]
pub struct ServerCertificate {
    pub pem: String,
    /// Whether it comes from a cluster, as opposed to an install's manifests.
    pub is_from_cluster: bool,
}

impl PointerConfig {
    pub(super) fn from_object(object: &KubeObject) -> Option<Self> {
        let pointer =
            |secret, content| Self { origin: object.origin(), input_index: object.input_index, secret, content };
        if object.source == ObjectSource::BareIgnition {
            let content = PointerContent::from_config(IgnitionConfig::from_spec(object.spec()).0)?;
            return Some(pointer(None, Some(content)));
        }
        let text = secret_value(object, "userData")?;
        let content = match json::parse(&text) {
            Ok(config) => Some(PointerContent::from_config(&config)?),
            Err(_) if text.ends_with(" bytes long") || text.is_empty() => None,
            // The Secrets of Windows nodes hold a script.
            Err(_) => return None,
        };
        Some(pointer(Some(object.name().to_owned()), content))
    }

    /// Returns what a report calls the config: the Secret, or else the file.
    pub fn title(&self) -> String {
        self.secret.as_ref().map_or_else(|| self.origin.file.to_string(), |name| format!("Secret {name}"))
    }
}

impl PointerContent {
    /// Returns `None` if the config does not point at a config server.
    fn from_config(config: &JsonTree) -> Option<Self> {
        let references = config.at("ignition.config");
        let lists = references.get("merge").items().iter().chain(references.get("append").items());
        let sources = lists.chain([references.get("replace")]).map(|reference| reference.get("source").text());
        let mut urls = sources.filter(|source| resource::is_remote(source)).filter_map(ConfigUrl::find);
        let authorities = config.at("ignition.security.tls.certificateAuthorities").items();
        Some(Self {
            url: urls.find(ConfigUrl::is_for_config_server)?,
            spec_version: config.at("ignition.version").text().to_owned(),
            authorities: authorities.iter().map(|entry| decode_authority(IgnitionResource(entry))).collect(),
        })
    }
}

fn decode_authority(entry: IgnitionResource<'_>) -> Option<String> {
    resource::decode(entry).ok().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

impl ServerCertificate {
    pub(super) fn from_object(object: &KubeObject) -> Option<Self> {
        if object.name() != SERVER_SECRET {
            return None;
        }
        Some(Self {
            pem: secret_value(object, "tls.crt")?,
            is_from_cluster: object.source == ObjectSource::ClusterDump,
        })
    }
}

/// Returns the text under `key`, if the object is a Secret that has it. A value that does not decode reads as empty.
fn secret_value(object: &KubeObject, key: &str) -> Option<String> {
    if object.kind != ObjectKind::Secret {
        return None;
    }
    if let Some(plain) = object.tree.get("stringData").get(key).as_str() {
        return Some(plain.to_owned());
    }
    Some(resource::decode_base64_text(object.tree.get("data").find(key)?.text()).unwrap_or_default())
}
