//! This file works out from the inputs how to reach a registry: which mirrors to ask, with which login and which CAs.
//!
//! mclens applies the mirror sets itself, because `oc` asks the source first, which on a closed network means a wait.
//! Logins and CAs come only from an install's own files. A dump or a log bundle is someone else's.

use std::cmp::Reverse;
use std::fs;
use std::path::Path;

use serde_json::{Map, Value, json};

use super::reference::PullSpec;
use crate::content::registries::{DIGEST_ONLY, RegistriesConf, TAG_ONLY};
use crate::input::bundle::InputBundle;
use crate::input::install::{BUNDLE_FILE, InstallFiles, InstallKind};
use crate::model::mirrors::{self, MirrorRule};
use crate::model::object::KubeObject;
use crate::model::tree::JsonTree;
use crate::model::well_known_objects::{BUNDLE_KEY, PULL_SECRET_KEY};
use crate::model::words::distinct;

/// The fields of `install-config.yaml` that list mirrors. The second is the older name.
const INSTALL_MIRROR_FIELDS: [&str; 2] = ["imageDigestSources", "imageContentSources"];

// The files in which the agent-based installer keeps these settings after `create cluster-manifests`.
const AGENT_PULL_SECRET: &str = "cluster-manifests/pull-secret.yaml";
const AGENT_REGISTRIES: &str = "mirror/registries.conf";
const AGENT_CA_BUNDLE: &str = "mirror/ca-bundle.crt";

/// The mirrors of one source.
#[derive(Clone, Debug)]
struct SourceMirrors {
    source: String,
    /// The mirrors that serve pulls by digest.
    by_digest: Vec<String>,
    /// The mirrors that serve pulls by tag.
    by_tag: Vec<String>,
    never_contacts_source: bool,
}

impl SourceMirrors {
    /// Returns the address of `image`, which lies within the source, in each of `mirrors`.
    fn relocate(&self, image: &PullSpec, mirrors: &[String]) -> Vec<PullSpec> {
        // A wildcard such as `*.example.com` stands for the host.
        let replaced = if self.source.starts_with('*') { image.host() } else { &self.source };
        let rest = image.repository().strip_prefix(replaced).unwrap_or_default();
        mirrors.iter().filter_map(|mirror| image.in_repository(&format!("{mirror}{rest}"))).collect()
    }
}

/// What the inputs say about registries. It holds credentials, and so cannot be printed.
#[derive(Default)]
pub struct RegistryAccess {
    mirrors: Vec<SourceMirrors>,
    /// The entries of the installs' pull secrets, by registry.
    logins: Map<String, Value>,
    /// The certificates that the installs trust in addition to the system's, as PEM.
    pub trusted_certificates: String,
}

impl RegistryAccess {
    pub fn from_inputs(inputs: &[&InputBundle]) -> Self {
        let mut access = Self::default();
        for bundle in inputs {
            access.add_mirror_sets(&bundle.objects);
            for install in &bundle.installs {
                access.add_install_mirrors(install);
                if install.kind != InstallKind::Staged {
                    access.add_logins(install);
                    access.add_certificates(install);
                }
            }
        }
        // The most specific source comes first.
        access.mirrors.sort_by_key(|mirrors| Reverse(mirrors.source.len()));
        access
    }

    fn add_mirror_sets(&mut self, objects: &[KubeObject]) {
        for rule in objects.iter().flat_map(MirrorRule::all_from_object) {
            let mirrors = rule.mirrors.iter().map(|mirror| (*mirror).to_owned()).collect();
            let (by_tag, by_digest) = if rule.by_tag { (mirrors, Vec::new()) } else { (Vec::new(), mirrors) };
            let never_contacts_source = rule.never_contacts_source();
            self.mirrors.push(SourceMirrors {
                source: rule.source.to_owned(),
                by_digest,
                by_tag,
                never_contacts_source,
            });
        }
    }

    fn add_install_mirrors(&mut self, install: &InstallFiles) {
        self.add_mirror_sets(&install.bootstrap_objects());
        let config = install.config().unwrap_or_default();
        for entry in INSTALL_MIRROR_FIELDS.iter().flat_map(|field| config.get(field).items()) {
            self.mirrors.push(SourceMirrors {
                source: entry.get("source").text().to_owned(),
                by_digest: entry.get("mirrors").strings().map(str::to_owned).collect(),
                by_tag: Vec::new(),
                never_contacts_source: entry.get("sourcePolicy").text() == "NeverContactSource",
            });
        }
        let conf = read_agent_file(install, AGENT_REGISTRIES).and_then(|text| RegistriesConf::parse(&text).ok());
        for registry in conf.iter().flat_map(|conf| &conf.registries).filter(|registry| !registry.mirrors.is_empty()) {
            let mirrors_except = |policy: &str| {
                let serving = registry.mirrors.iter().filter(|mirror| registry.pull_policy(mirror) != policy);
                serving.map(|mirror| mirror.location.clone()).collect()
            };
            self.mirrors.push(SourceMirrors {
                source: registry.scope().to_owned(),
                by_digest: mirrors_except(TAG_ONLY),
                by_tag: mirrors_except(DIGEST_ONLY),
                never_contacts_source: registry.blocked,
            });
        }
    }

    /// Takes only `auths` from the pull secret. Its other keys could name a program for `oc` to run.
    fn add_logins(&mut self, install: &InstallFiles) {
        let secret = install.pull_secret().or_else(|| agent_pull_secret(install));
        let secret: Value = secret.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
        self.logins.extend(secret["auths"].as_object().cloned().unwrap_or_default());
    }

    fn add_certificates(&mut self, install: &InstallFiles) {
        let config_map = install.object_in_fixed_file(BUNDLE_FILE).map(|object| object.tree).unwrap_or_default();
        let config: JsonTree = install.config().unwrap_or_default();
        let agent_bundle = read_agent_file(install, AGENT_CA_BUNDLE).unwrap_or_default();
        let bundles =
            [config_map.get("data").get(BUNDLE_KEY).text(), config.get("additionalTrustBundle").text(), &agent_bundle];
        for bundle in bundles.into_iter().filter(|bundle| !bundle.is_empty()) {
            self.trusted_certificates += &format!("{bundle}\n");
        }
    }

    /// Returns a pull secret with the installs' logins for `host` alone, if they have any.
    pub fn pull_secret_for(&self, host: &str) -> Option<String> {
        let is_for_host = |registry: &str| mirrors::host(registry.trim_start_matches("https://")) == host;
        let logins: Map<String, Value> = self.logins.clone().into_iter().filter(|(key, _)| is_for_host(key)).collect();
        (!logins.is_empty()).then(|| json!({"auths": logins}).to_string())
    }

    /// Returns the addresses at which to ask for `image`, in order: its mirrors, and then its source if that is allowed.
    pub fn locations(&self, image: &PullSpec) -> Vec<PullSpec> {
        let rules = self.rules_for(image);
        let digest_mirrors = rules.iter().flat_map(|rule| rule.relocate(image, &rule.by_digest));
        let tag_mirrors = rules.iter().flat_map(|rule| rule.relocate(image, &rule.by_tag));
        let is_source_allowed = !rules.iter().any(|rule| rule.never_contacts_source);
        let source = is_source_allowed.then(|| image.clone());
        if image.digest().is_some() {
            return distinct(digest_mirrors.chain(source));
        }
        // A cluster would not ask a digest mirror for a tag. Mirroring copies a release's tag too, so it is worth a try.
        distinct(tag_mirrors.chain(source).chain(digest_mirrors))
    }

    /// Returns the addresses at which to ask for `component`, an image in the list of `release`.
    ///
    /// That list names the source even in a mirror. If no mirror set says where the component is, the tools that mirror
    /// a release have put it in the release's own repository, or in `release` beside `release-images`.
    pub fn component_locations(&self, component: &PullSpec, release: &PullSpec) -> Vec<PullSpec> {
        if !self.rules_for(component).is_empty() {
            return self.locations(component);
        }
        let mut locations = Vec::new();
        for location in self.locations(release) {
            if location.host() == component.host() {
                locations.push(component.clone());
            }
            let repository = location.repository();
            let beside = repository.strip_suffix("/release-images").map(|parent| format!("{parent}/release"));
            locations.extend(beside.and_then(|beside| component.in_repository(&beside)));
            locations.extend(component.in_repository(repository));
        }
        locations.push(component.clone());
        distinct(locations)
    }

    fn rules_for(&self, image: &PullSpec) -> Vec<&SourceMirrors> {
        self.mirrors.iter().filter(|mirrors| mirrors::is_within_scope(image.repository(), &mirrors.source)).collect()
    }
}

fn agent_pull_secret(install: &InstallFiles) -> Option<String> {
    let secret = install.asset(AGENT_PULL_SECRET)?.objects().next()?;
    secret.tree.get("stringData").get(PULL_SECRET_KEY).non_empty().map(str::to_owned)
}

/// Reads a file of an agent-based install that is no manifest, and so is not among its assets. No link is followed.
fn read_agent_file(install: &InstallFiles, relative: &str) -> Option<String> {
    let path = Path::new(&install.root).join(relative);
    let is_plain_file = path.symlink_metadata().ok()?.is_file() && !path.parent()?.is_symlink();
    if install.kind != InstallKind::Agent || !is_plain_file {
        return None;
    }
    fs::read_to_string(path).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn access(rules: &[(&str, &str, bool)]) -> RegistryAccess {
        let mirrors = rules.iter().map(|&(source, mirror, never_contacts_source)| SourceMirrors {
            source: source.to_owned(),
            by_digest: vec![mirror.to_owned()],
            by_tag: Vec::new(),
            never_contacts_source,
        });
        RegistryAccess { mirrors: mirrors.collect(), ..RegistryAccess::default() }
    }

    fn by_digest(repository: &str) -> PullSpec {
        PullSpec::parse(&format!("{repository}@sha256:{}", "0".repeat(64))).unwrap()
    }

    fn repositories(locations: &[PullSpec]) -> String {
        locations.iter().map(PullSpec::repository).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn mirrors_come_before_the_source() {
        for (rule, expected) in [
            (("q.example/a/b", "m.example/x", false), "m.example/x q.example/a/b"),
            (("q.example/a", "m.example/x", true), "m.example/x/b"),
            (("q.example", "m.example:5000", true), "m.example:5000/a/b"),
            (("*.example", "m.test/x", true), "m.test/x/a/b"),
            (("q.example/a/bc", "m.example/x", true), "q.example/a/b"),
            (("q.example/a/b", "--insecure", true), ""),
        ] {
            assert_eq!(repositories(&access(&[rule]).locations(&by_digest("q.example/a/b"))), expected, "{rule:?}");
        }
        let by_tag = PullSpec::parse("q.example/a:1").unwrap();
        let locations = access(&[("q.example/a", "m.example/x", false)]).locations(&by_tag);
        assert_eq!(repositories(&locations), "q.example/a m.example/x");
    }

    #[test]
    fn without_a_mirror_set_a_component_is_sought_beside_its_release() {
        for (release, expected) in [
            ("q.example/release", "q.example/parts q.example/release"),
            ("m.example/ocp", "m.example/ocp q.example/parts"),
            ("m.example/o/release-images", "m.example/o/release m.example/o/release-images q.example/parts"),
        ] {
            let locations = access(&[]).component_locations(&by_digest("q.example/parts"), &by_digest(release));
            assert_eq!(repositories(&locations), expected);
        }
    }
}
