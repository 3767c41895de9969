//! Registry settings that shut out the images of the release itself.
//!
//! The signature policy goes by an image's own name, so a mirror does not help against it.

use super::{judged, written};
use crate::check::catalogue::Rule;
use crate::check::finding::Findings;
use crate::check::rules::registries::{STOCK_RELEASE_IMAGE, known_release_image};
use crate::check::scene::Scene;
use crate::content::json;
use crate::content::registries::RegistriesConf;
use crate::content::secrets::quoted_registry;
use crate::generate::registries::Feeds;
use crate::generate::registries::rules::Lists;
use crate::model::kind::Kind;
use crate::model::mirrors::{self, MirrorRule, is_within_scope};
use crate::model::object::{Object, Objects};
use crate::model::paths;
use crate::model::tree::Tree;
use crate::model::words::{distinct, listed};
use crate::render::recipe::Renderer;

const STOCK_COMPONENTS: &str = "quay.io/openshift-release-dev/ocp-v4.0-art-dev";
const CONSEQUENCE: &str = "so nodes cannot pull the cluster's own images";

/// The repositories of the release image and of the components that it names.
struct Payload<'a> {
    release: &'a str,
    repositories: Vec<&'a str>,
    /// The inputs name them, and they are not just the usual ones.
    is_known: bool,
}

impl<'a> Payload<'a> {
    /// `None` for OKD, whose repositories have changed too often to be assumed.
    fn of(context: &'a Scene<'_>) -> Option<Self> {
        let named = known_release_image(context).map(mirrors::repository);
        let config = context.state.objects().last_of(Kind::ControllerConfig);
        let component = config.and_then(|config| config.spec().at("images.infraImageKey").non_empty());
        let is_okd = context.version.as_ref().is_some_and(|version| version.is_okd());
        let release = if is_okd { named? } else { named.unwrap_or(STOCK_RELEASE_IMAGE) };
        let stock = if release == STOCK_RELEASE_IMAGE { Some(STOCK_COMPONENTS) } else { None };
        let components = component.map(mirrors::repository).or(stock);
        Some(Self {
            release,
            repositories: distinct(components.into_iter().chain([release])),
            is_known: named.is_some(),
        })
    }

    fn those(&self, is_shut_out: impl Fn(&str) -> bool) -> Option<String> {
        let names: Vec<String> =
            self.repositories.iter().filter(|name| is_shut_out(name)).map(|name| quoted_registry(name)).collect();
        if names.is_empty() { None } else { Some(listed(names, 2)) }
    }
}

pub fn check(context: &Scene<'_>, findings: &mut Findings) {
    let Some(payload) = Payload::of(context) else { return };
    let feeds = Feeds::of(context.state.objects(), context.release(), Renderer::Cluster);
    for object in judged(context) {
        match object.kind {
            Kind::Image if object.name() == "cluster" => image(context, object, &feeds, &payload, findings),
            Kind::TagMirrorSet => tag_mirrors(object, &feeds, &payload, findings),
            Kind::ClusterImagePolicy => signatures(object, &payload, findings),
            _ => {}
        }
    }
    for file in
        written(context, |path| path == paths::SIGNATURE_POLICY || crate::content::format::is_registries_conf(path))
    {
        let shut_out = if file.path == paths::SIGNATURE_POLICY {
            json::parse(&file.text).ok().and_then(|policy| payload.those(|name| is_rejected(&policy, name)))
        } else {
            RegistriesConf::parse(&file.text)
                .ok()
                .and_then(|conf| payload.those(|name| is_blocked(&conf, &feeds, name)))
        };
        if let Some(names) = shut_out {
            let message = format!("{} refuses {names}, {CONSEQUENCE}", file.path);
            findings
                .on_line(Rule::ReleaseShutOut, file.config, &file.field, file.line, message)
                .error_if(payload.is_known);
        }
    }
}

/// Of the scopes around `name`, the closest decides; a wildcard comes after any other.
fn closest<'s, T>(name: &str, scopes: impl Iterator<Item = (&'s str, T)>) -> Option<T> {
    let around = scopes.filter(|(scope, _)| is_within_scope(name, scope));
    around.max_by_key(|(scope, _)| (!scope.starts_with('*'), scope.len())).map(|(_, verdict)| verdict)
}

fn image(context: &Scene<'_>, image: &Object, feeds: &Feeds<'_>, payload: &Payload<'_>, findings: &mut Findings) {
    let lists = Lists::of(feeds, Some(payload.release), context.release());
    let allows_only = lists.rejected.is_empty() && !lists.allowed.is_empty();
    let is_refused = |name: &str| {
        let verdicts =
            lists.allowed.iter().map(|scope| (*scope, false)).chain(lists.rejected.iter().map(|scope| (*scope, true)));
        closest(name, verdicts).unwrap_or(allows_only)
    };
    let Some(names) = payload.those(is_refused) else { return };
    let (list, verb) = match image.spec().at("registrySources.allowedRegistries").is_zero() {
        true => ("blockedRegistries", "shuts out"),
        false => ("allowedRegistries", "leaves out"),
    };
    let message = format!("{list} {verb} {names}, {CONSEQUENCE}, even through a mirror");
    findings
        .at(Rule::ReleaseShutOut, image, &format!("spec.registrySources.{list}"), message)
        .error_if(payload.is_known);
}

fn has_digest_mirror(feeds: &Feeds<'_>, name: &str) -> bool {
    feeds.rules.iter().any(|rule| !rule.by_tag && is_within_scope(name, rule.source))
}

/// The release's images are pulled by digest.
fn tag_mirrors(set: &Object, feeds: &Feeds<'_>, payload: &Payload<'_>, findings: &mut Findings) {
    for rule in MirrorRule::all_of(set).filter(MirrorRule::never_contacts_source) {
        if let Some(names) = payload.those(|name| is_within_scope(name, rule.source) && !has_digest_mirror(feeds, name))
        {
            let message =
                format!("NeverContactSource blocks {names}, and there is no mirror for digests, {CONSEQUENCE}");
            findings
                .on_line(Rule::ReleaseShutOut, set, "", rule.origin().line, message)
                .error_if(false)
                .fix("Add an ImageDigestMirrorSet for the same source.");
        }
    }
}

/// A policy for exactly these repositories is meant to hold their publisher's key. A wider one takes them in by accident.
fn signatures(policy: &Object, payload: &Payload<'_>, findings: &mut Findings) {
    let is_caught =
        |name: &str| policy.spec().get("scopes").strings().any(|scope| scope != name && is_within_scope(name, scope));
    if let Some(names) = payload.those(is_caught) {
        let message = format!(
            "its scopes take in {names}, so nodes refuse the cluster's own images unless this root of trust signed them"
        );
        findings.at(Rule::ReleaseShutOut, policy, "spec.scopes", message).error_if(false).fix("Narrow the scopes.");
    }
}

fn is_rejected(policy: &Tree, name: &str) -> bool {
    let scopes = policy.at("transports.docker");
    let own = closest(name, scopes.entries().iter().map(|(scope, requirements)| (&**scope, requirements)));
    let requirements = own.or(scopes.find("")).unwrap_or(policy.get("default"));
    requirements.items().iter().any(|requirement| requirement.get("type").text() == "reject")
}

fn is_blocked(conf: &RegistriesConf, feeds: &Feeds<'_>, name: &str) -> bool {
    let entry = closest(name, conf.registries.iter().map(|registry| (registry.scope(), registry)));
    entry.is_some_and(|registry| registry.blocked && registry.mirrors.is_empty()) && !has_digest_mirror(feeds, name)
}
