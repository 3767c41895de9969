//! Rules for each file that a MachineConfig writes: whether the node can decode its content, and write it at its path.

use base64::Engine;
use sha2::{Digest, Sha256, Sha512};

use super::entries_with_routes;
use crate::check::catalogue::Rule;
use crate::check::context::RuleContext;
use crate::check::finding::{Finding, FindingList};
use crate::content::registries::{RegistriesConf, RegistriesLayout};
use crate::content::resource::{self, ResourceDecodeError};
use crate::content::{format, quotable};
use crate::model::data_url::{BASE64, DataUrl, DataUrlEncoding};
use crate::model::ignition::{FILES, IgnitionFile, PATH_LISTS};
use crate::model::object::KubeObject;
use crate::model::paths;
use crate::model::release::ReleaseFeature;
use crate::model::words::to_hex;

const SOURCE: &str = "contents.source";
/// The files that the operator generates, each with the advice for someone who writes it by hand.
const GENERATED_FILES: [(&str, &str); 4] = [
    (paths::REGISTRIES_CONF, "Use mirror sets, the Image config, or a drop-in in /etc/containers/registries.conf.d."),
    (paths::SIGNATURE_POLICY, "Use the Image config or a ClusterImagePolicy."),
    (paths::KUBELET_CONF, "Use a KubeletConfig."),
    (paths::PULL_SECRET, "Change the Secret openshift-config/pull-secret."),
];
/// The directories that a node cannot write to. All but `/usr` are links into `/usr`.
const READ_ONLY_DIRECTORIES: [&str; 5] = ["/usr", "/bin", "/sbin", "/lib", "/lib64"];
/// The shortest payload that is suspected of being base64. Shorter words can be valid base64 by chance.
const SHORTEST_BASE64: usize = 8;

pub fn check(context: &RuleContext<'_>, findings: &mut FindingList) {
    for (config, _) in &context.configs {
        check_config(context, config, findings);
    }
}

pub fn check_config(context: &RuleContext<'_>, config: &KubeObject, findings: &mut FindingList) {
    for (route, entry) in PATH_LISTS.into_iter().flat_map(|list| entries_with_routes(config, list)) {
        let path = IgnitionFile(entry).path();
        if is_read_only(path) {
            let message = format!("{path} is on the read-only part of the OS, so the node cannot write it");
            findings.on_line(Rule::UnwritablePath, config, &format!("{route}.path"), entry.line_at("path"), message);
        }
    }
    for (route, entry) in entries_with_routes(config, FILES) {
        FileEntryCheck { config, route, file: IgnitionFile(entry), findings }.check(context);
    }
}

/// Returns the advice for someone who writes the file at `path` by hand, if the operator generates it from API objects.
pub fn advice_for_generated_file(path: &str) -> Option<&'static str> {
    GENERATED_FILES.iter().find(|(generated, _)| *generated == path).map(|(_, advice)| *advice)
}

fn is_read_only(path: &str) -> bool {
    let is_in_os_tree = READ_ONLY_DIRECTORIES.iter().any(|root| paths::is_below(path, root));
    is_in_os_tree && !paths::is_below(&format!("{path}/"), "/usr/local")
}

/// Whether a payload is base64 of text or of gzip data, although its URL does not say `;base64`.
pub fn is_unmarked_base64(encoding: DataUrlEncoding, raw: &[u8]) -> bool {
    if encoding != DataUrlEncoding::Percent || raw.len() < SHORTEST_BASE64 {
        return false;
    }
    let Ok(decoded) = BASE64.decode(raw.trim_ascii_end()) else { return false };
    let is_printable = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    resource::is_gzip(&decoded) || decoded.iter().all(is_printable)
}

/// Checks one entry of a config's `storage.files`.
struct FileEntryCheck<'a> {
    config: &'a KubeObject,
    route: String,
    file: IgnitionFile<'a>,
    findings: &'a mut FindingList,
}

impl FileEntryCheck<'_> {
    fn report(&mut self, rule: Rule, field: &str, problem: &str) -> &mut Finding {
        let message = format!("{} {problem}", self.file.path());
        self.findings.on_line(
            rule,
            self.config,
            &format!("{}.{field}", self.route),
            self.file.0.line_at(field),
            message,
        )
    }

    fn report_compression(&mut self, problem: &str) -> &mut Finding {
        self.report(Rule::Compression, "contents.compression", problem)
    }

    fn check(&mut self, context: &RuleContext<'_>) {
        let contents = self.file.contents();
        if self.file.appends() {
            self.report(Rule::RemoteOrAppended, "append", "is appended to, which the daemon refuses on a running node");
        }
        match contents.source() {
            Some("") => {
                self.report(Rule::EmptySource, SOURCE, "has an empty source, which the daemon cannot decode");
            }
            Some(source) if resource::is_remote(source) => {
                self.report(
                    Rule::RemoteOrAppended,
                    SOURCE,
                    "has a remote source, and the daemon decodes only data: URLs",
                );
            }
            Some(source) => self.check_payload(context, source),
            None => {}
        }
        if let Some(fix) = advice_for_generated_file(self.file.path()) {
            self.report(
                Rule::GeneratedFile,
                "path",
                "is generated by the operator. Depending on the order of names, this copy is lost or hides the generated one",
            )
            .fix(fix);
        }
    }

    /// Checks how a `data:` URL is encoded and compressed, and then what it decodes to.
    fn check_payload(&mut self, context: &RuleContext<'_>, source: &str) {
        // The renderer reports a URL that does not decode.
        let Ok(url) = DataUrl::parse(source) else { return };
        let Ok(raw) = url.decode() else { return };
        let is_compressed = self.file.contents().compression().is_some();
        let is_archive = matches!(paths::extension(self.file.path()), "gz" | "tgz");
        match resource::decode(self.file.contents()) {
            Err(ResourceDecodeError::Gzip(cause)) if resource::is_gzip(&raw) => {
                self.report_compression(&format!("holds corrupt gzip data ({cause})"));
            }
            Err(ResourceDecodeError::Gzip(_)) => {
                self.report_compression("says gzip, but its payload is not compressed, so the node cannot decode it");
            }
            Err(error @ ResourceDecodeError::Limit(_)) => {
                self.report_compression(&format!("is {error}")).fix("Make the file smaller.");
            }
            Err(_) => {}
            Ok(_) if is_unmarked_base64(url.encoding, &raw) => {
                let problem = "has a base64 payload without ;base64, so the node writes the encoded text";
                self.report(Rule::UnmarkedBase64, SOURCE, problem);
            }
            Ok(bytes) if !is_compressed && resource::is_gzip(&bytes) && !is_archive => {
                self.report_compression(
                    "has a gzip payload but no compression, so the node writes the compressed bytes",
                );
            }
            Ok(_) if is_compressed && context.lacks(ReleaseFeature::DAEMON_DECOMPRESSES) => {
                self.report_compression("is compressed, which the daemon of this release ignores")
                    .fix("Embed the file uncompressed.");
            }
            Ok(bytes) => {
                self.check_hash(&bytes);
                self.check_registries_conf(&bytes);
            }
        }
    }

    fn check_hash(&mut self, bytes: &[u8]) {
        let (stated, actual) = match self.file.contents().hash().and_then(|hash| hash.split_once('-')) {
            Some(("sha512", digits)) => (digits, to_hex(&Sha512::digest(bytes))),
            Some(("sha256", digits)) => (digits, to_hex(&Sha256::digest(bytes))),
            _ => return,
        };
        // A malformed hash is the renderer's to refuse. The right one is not shown, since the content may be secret.
        if stated.len() == actual.len() && !stated.eq_ignore_ascii_case(&actual) {
            self.report(
                Rule::HashMismatch,
                "contents.verification.hash",
                "does not have the hash that the config states, so Ignition fails at first boot",
            );
        }
    }

    /// Checks that CRI-O can read the file, if it is `registries.conf` or one of its drop-ins.
    fn check_registries_conf(&mut self, bytes: &[u8]) {
        let path = self.file.path();
        if !format::is_registries_conf(path) || paths::extension(path) != "conf" {
            return;
        }
        let parsed = quotable::lossy_text_from_bytes(bytes).parse_with(RegistriesConf::parse);
        let (problem, is_fatal) = match parsed.map(|conf| conf.evaluate(|conf| conf.layout)) {
            Ok(RegistriesLayout::V2) => return,
            Ok(RegistriesLayout::V1) => (
                "is in the old layout, which drop-ins and recent CRI-O do not allow".to_owned(),
                path != paths::REGISTRIES_CONF,
            ),
            Ok(RegistriesLayout::Mixed) => {
                ("mixes the old and the new layout, so CRI-O does not start".to_owned(), true)
            }
            Err(error) => (format!("does not parse ({error}), so CRI-O does not start"), true),
        };
        self.report(Rule::RegistriesConf, SOURCE, &problem).error_if(is_fatal);
    }
}
