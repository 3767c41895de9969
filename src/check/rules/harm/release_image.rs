//! The rule for registry settings that stop nodes from pulling the release's own images.
//!
//! The signature policy goes by an image's own name, so a mirror does not help against it.

use super::{DecodedTextFile, concrete_objects, decoded_text_files};
use crate::check::catalogue::{Rule, Severity};
use crate::check::context::RuleContext;
use crate::check::finding::FindingList;
use crate::check::rules::registries::known_release_image;
use crate::content::format::is_registries_conf;
use crate::content::json;
use crate::content::registries::RegistriesConf;
use crate::content::secrets::InputStr;
use crate::generate::registries::RegistriesInputs;
use crate::generate::registries::validation::RegistryLists;
use crate::model::controller_config::ControllerConfigSpec;
use crate::model::kind::ObjectKind;
use crate::model::mirrors::{self, MirrorRule, is_within_scope};
use crate::model::object::KubeObject;
use crate::model::paths;
use crate::model::tree::JsonTree;
use crate::model::words::{distinct, join_with_and};
use crate::payload::image_policies::STOCK_RELEASE_REPOSITORY;
use crate::render::renderer::Renderer;

/// The repository of the images that a release image in [`STOCK_RELEASE_REPOSITORY`] refers to.
const STOCK_COMPONENTS: &str = "quay.io/openshift-release-dev/ocp-v4.0-art-dev";
const CONSEQUENCE: &str = "so nodes cannot pull the cluster's own images";

/// The repositories of the release image and of the components that it names.
struct ReleaseRepositories<'a> {
    /// The repository of the release image.
    release: &'a str,
    /// The components' repository, if it is known, and the release image's.
    all: Vec<&'a str>,
    /// The inputs name the release image. Otherwise the usual repositories are assumed.
    is_known: bool,
}

impl<'a> ReleaseRepositories<'a> {
    /// Returns `None` for OKD without a named release image, since its repositories have changed too often to be
    /// assumed.
    fn from_context(context: &'a RuleContext<'_>) -> Option<Self> {
        let named = known_release_image(context).map(mirrors::repository);
        let component =
            ControllerConfigSpec::find(context.applied.objects()).and_then(ControllerConfigSpec::pause_image);
        let is_okd = context.version.as_ref().is_some_and(|version| version.is_okd());
        let release = if is_okd { named? } else { named.unwrap_or(STOCK_RELEASE_REPOSITORY) };
        let stock = if release == STOCK_RELEASE_REPOSITORY { Some(STOCK_COMPONENTS) } else { None };
        let components = component.map(mirrors::repository).or(stock);
        Some(Self { release, all: distinct(components.into_iter().chain([release])), is_known: named.is_some() })
    }

    /// Lists, for a message, the repositories that pass `is_shut_out`. Returns `None` if there are none.
    fn list_matching(&self, is_shut_out: impl Fn(&str) -> bool) -> Option<String> {
        let names: Vec<String> = self
            .all
            .iter()
            .filter(|name| is_shut_out(name))
            .map(|name| InputStr::from(*name).format_as_registry())
            .collect();
        if names.is_empty() { None } else { Some(join_with_and(names, 2)) }
    }
}

pub fn check(context: &RuleContext<'_>, findings: &mut FindingList) {
    let Some(repositories) = ReleaseRepositories::from_context(context) else { return };
    let inputs = RegistriesInputs::from_objects(context.applied.objects(), context.release(), Renderer::Cluster);
    for object in concrete_objects(context) {
        match object.kind {
            ObjectKind::Image if object.name() == "cluster" => {
                check_image_config(context, object, &inputs, &repositories, findings)
            }
            ObjectKind::TagMirrorSet => check_tag_mirrors(object, &inputs, &repositories, findings),
            ObjectKind::ClusterImagePolicy => check_signature_scopes(object, &repositories, findings),
            _ => {}
        }
    }
    for file in decoded_text_files(context, |path| path == paths::SIGNATURE_POLICY || is_registries_conf(path)) {
        if let Some(names) = list_shut_out_by_file(&file, &inputs, &repositories) {
            let message = format!("{} refuses {names}, {CONSEQUENCE}", file.path);
            findings
                .on_line(Rule::ReleaseShutOut, file.config, &file.field, file.line, message)
                .error_if(repositories.is_known);
        }
    }
}

/// Lists the release's repositories that a hand-written `policy.json` or `registries.conf` refuses.
fn list_shut_out_by_file(
    file: &DecodedTextFile<'_>,
    inputs: &RegistriesInputs<'_>,
    repositories: &ReleaseRepositories<'_>,
) -> Option<String> {
    if file.path == paths::SIGNATURE_POLICY {
        let policy = file.text.parse_with(json::parse).ok()?;
        repositories.list_matching(|name| policy.evaluate(|policy| is_rejected_by_policy_json(policy, name)))
    } else {
        let conf = file.text.parse_with(RegistriesConf::parse).ok()?;
        repositories.list_matching(|name| conf.evaluate(|conf| is_blocked_by_registries_conf(conf, inputs, name)))
    }
}

/// Whether the Image config's lists, as the operator puts them into `policy.json`, refuse the repository `name`.
fn is_refused_by_lists(lists: &RegistryLists<'_>, name: &str) -> bool {
    let allowed = lists.allowed.iter().map(|scope| (*scope, false));
    let rejected = lists.rejected.iter().map(|scope| (*scope, true));
    let refuses_by_default = lists.rejected.is_empty() && !lists.allowed.is_empty();
    most_specific(name, allowed.chain(rejected)).unwrap_or(refuses_by_default)
}

/// Returns the value of the most specific scope that contains `name`. A wildcard counts only if no other scope does.
fn most_specific<'s, T>(name: &str, scopes: impl Iterator<Item = (&'s str, T)>) -> Option<T> {
    let around = scopes.filter(|(scope, _)| is_within_scope(name, scope));
    around.max_by_key(|(scope, _)| (!scope.starts_with('*'), scope.len())).map(|(_, verdict)| verdict)
}

/// Reports an Image config whose allowed or blocked registries shut out the release.
fn check_image_config(
    context: &RuleContext<'_>,
    image: &KubeObject,
    inputs: &RegistriesInputs<'_>,
    repositories: &ReleaseRepositories<'_>,
    findings: &mut FindingList,
) {
    let lists = RegistryLists::from_inputs(inputs, Some(repositories.release), context.release());
    let Some(names) = repositories.list_matching(|name| is_refused_by_lists(&lists, name)) else { return };
    let has_allowed_list = !image.spec().at("registrySources.allowedRegistries").is_zero();
    let (list, verb) =
        if has_allowed_list { ("allowedRegistries", "leaves out") } else { ("blockedRegistries", "shuts out") };
    let message = format!("{list} {verb} {names}, {CONSEQUENCE}, even through a mirror");
    findings
        .at(Rule::ReleaseShutOut, image, &format!("spec.registrySources.{list}"), message)
        .error_if(repositories.is_known);
}

fn has_digest_mirror(inputs: &RegistriesInputs<'_>, name: &str) -> bool {
    inputs.rules.iter().any(|rule| !rule.by_tag && is_within_scope(name, rule.source))
}

/// Reports a tag mirror that forbids the release's source. The release's images are pulled by digest, so the tag mirror
/// cannot serve them.
fn check_tag_mirrors(
    set: &KubeObject,
    inputs: &RegistriesInputs<'_>,
    repositories: &ReleaseRepositories<'_>,
    findings: &mut FindingList,
) {
    for rule in MirrorRule::all_from_object(set).filter(MirrorRule::never_contacts_source) {
        if let Some(names) =
            repositories.list_matching(|name| is_within_scope(name, rule.source) && !has_digest_mirror(inputs, name))
        {
            let message =
                format!("NeverContactSource blocks {names}, and there is no mirror for digests, {CONSEQUENCE}");
            findings
                .on_line(Rule::ReleaseShutOut, set, "", rule.origin().line, message)
                .severity(Severity::Warning)
                .fix("Add an ImageDigestMirrorSet for the same source.");
        }
    }
}

/// Reports a ClusterImagePolicy whose scope is wider than the release's repositories. A policy for exactly those is
/// meant to hold their publisher's key, but a wider one takes them in by accident.
fn check_signature_scopes(policy: &KubeObject, repositories: &ReleaseRepositories<'_>, findings: &mut FindingList) {
    let is_caught =
        |name: &str| policy.spec().get("scopes").strings().any(|scope| scope != name && is_within_scope(name, scope));
    if let Some(names) = repositories.list_matching(is_caught) {
        let message = format!(
            "its scopes take in {names}, so nodes refuse the cluster's own images unless this root of trust signed them"
        );
        findings
            .at(Rule::ReleaseShutOut, policy, "spec.scopes", message)
            .severity(Severity::Warning)
            .fix("Narrow the scopes.");
    }
}

fn is_rejected_by_policy_json(policy: &JsonTree, name: &str) -> bool {
    let scopes = policy.at("transports.docker");
    let most_specific_requirements =
        most_specific(name, scopes.entries().iter().map(|(scope, requirements)| (&**scope, requirements)));
    let requirements = most_specific_requirements.or(scopes.find("")).unwrap_or(policy.get("default"));
    requirements.items().iter().any(|requirement| requirement.get("type").text() == "reject")
}

fn is_blocked_by_registries_conf(conf: &RegistriesConf, inputs: &RegistriesInputs<'_>, name: &str) -> bool {
    let entry = most_specific(name, conf.registries.iter().map(|registry| (registry.scope(), registry)));
    entry.is_some_and(|registry| registry.blocked && registry.mirrors.is_empty()) && !has_digest_mirror(inputs, name)
}
