//! Mirror sets, registry lists, and the credentials for them.

use std::collections::HashSet;

use crate::check::catalogue::{Rule, Severity};
use crate::check::finding::Findings;
use crate::check::scene::{Mode, Scene};
use crate::content::pull_secret;
use crate::generate::registries::rules::{self, Lists};
use crate::generate::registries::{self, Feeds};
use crate::input::install::Install;
use crate::model::config_data::GLOBAL_PULL_SECRET;
use crate::model::kind::Kind;
use crate::model::mirrors::{self, MirrorRule, is_within_scope};
use crate::model::object::{Object, Objects};
use crate::model::release::{Feature, Release};
use crate::model::tree::Tree;
use crate::model::words::listed;
use crate::render::recipe::Renderer;

pub(super) const STOCK_RELEASE_IMAGE: &str = "quay.io/openshift-release-dev/ocp-release";
const CONFIG_FIELDS: [(&str, Kind); 2] =
    [("imageContentSources", Kind::ContentSourcePolicy), ("imageDigestSources", Kind::DigestMirrorSet)];

pub fn check(context: &Scene<'_>, findings: &mut Findings) {
    let config = context.install().and_then(Install::config_object);
    let mut own: Vec<Object> = context.objects.iter().filter(|object| !object.is_policy_template()).cloned().collect();
    own.extend(config.iter().flat_map(mirror_sets_of_config));
    let identities: HashSet<_> = own.iter().map(Object::identity).collect();
    let is_replaced = |object: &&Object| identities.contains(&object.identity());
    // The cluster's come first, so that a conflict is laid at the door of the new object.
    let all: Vec<Object> = context.cluster.iter().filter(|object| !is_replaced(object)).chain(&own).cloned().collect();
    let feeds = Feeds::of(&all, context.release(), Renderer::Cluster);
    let payload = mirrors::repository(known_release_image(context).unwrap_or(STOCK_RELEASE_IMAGE));

    if !matches!(context.mode, Mode::Dump) {
        for refusal in rules::refusals(&feeds, Some(payload), least_strict(context, &all)) {
            findings.refusal(&refusal, &own);
        }
        own.iter().flat_map(MirrorRule::all_of).for_each(|rule| syntax(&rule, findings));
        let ignored = Lists::of(&feeds, Some(payload), context.release()).ignored;
        if let Some(image) = own.named(Kind::Image, "cluster").filter(|_| !ignored.is_empty()) {
            let message = format!(
                "blocking {} would cut off the release image {payload}, which has no mirror, so the operator refuses that entry",
                listed(ignored, 3)
            );
            findings.at(Rule::RegistryLists, image, "spec.registrySources.blockedRegistries", message);
        }
    }
    mixed_kinds(context, config.as_ref(), &all, findings);
    if let Some(install) = context.install() {
        credentials(install, &own, config.as_ref(), payload, findings);
    }
}

pub(super) fn known_release_image<'a>(context: &'a Scene<'_>) -> Option<&'a str> {
    context.install().and_then(Install::release_image).or_else(|| registries::release_image(context.state.objects()))
}

/// Without a release, an ImageContentSourcePolicy may be meant for one that does not check its syntax.
fn least_strict(context: &Scene<'_>, objects: &[Object]) -> Release {
    let has_only_policies = objects.last_of(Kind::DigestMirrorSet).or(objects.last_of(Kind::TagMirrorSet)).is_none();
    let lenient = Release::all().rfind(|release| !release.has(Feature::REGISTRIES_CHECKS_MIRROR_SYNTAX));
    match lenient {
        Some(release) if context.known_release.is_none() && has_only_policies => release,
        _ => context.release(),
    }
}

/// The API server checks the newer mirror sets. What an older release lets through of a policy is left to CRI-O, which
/// stops at a scheme and trims a final slash from a source, though not from a mirror.
fn syntax(rule: &MirrorRule<'_>, findings: &mut Findings) {
    let Some(problem) = rules::bad_syntax(rule) else { return };
    let mut trimmed = rule.clone();
    trimmed.source = rule.source.trim_end_matches('/');
    let beyond_slash = rules::bad_syntax(&trimmed);
    let is_fatal = |name: &&str| name.is_empty() || name.starts_with("http://") || name.starts_with("https://");
    let (severity, consequence) = if rule.object.kind != Kind::ContentSourcePolicy {
        (Severity::Error, "so the API server refuses the object")
    } else if rule.mirrors.iter().chain([&rule.source]).any(is_fatal) {
        (Severity::Error, "so CRI-O cannot read registries.conf")
    } else if beyond_slash.is_none() {
        (Severity::Note, "which does no harm until newer releases refuse it")
    } else {
        (Severity::Warning, "so pulls through it may fail, and newer releases refuse it")
    };
    let fault = rules::rule_refusal(rule, beyond_slash.unwrap_or(problem)).fault;
    let message = format!("{}, {consequence}", fault.rule);
    findings.on_line(Rule::MirrorRule, rule.object, &fault.field, fault.line, message).severity(severity);
}

/// The objects that the installer will make of its config.
fn mirror_sets_of_config(config: &Object) -> Vec<Object> {
    let set = |(field, kind): (&str, Kind)| {
        let spec = Tree::map([(MirrorRule::list_name(kind)?, config.tree.find(field)?.clone())]);
        Some(Object::made(kind, &format!("from {field}"), spec, &config.file))
    };
    CONFIG_FIELDS.into_iter().filter_map(set).collect()
}

fn mixed_kinds(context: &Scene<'_>, config: Option<&Object>, all: &[Object], findings: &mut Findings) {
    if let Some(config) =
        config.filter(|config| CONFIG_FIELDS.iter().all(|(field, _)| !config.tree.get(field).is_zero()))
    {
        let message = "the installer refuses imageContentSources together with imageDigestSources";
        findings
            .at(Rule::MixedMirrorKinds, config, CONFIG_FIELDS[0].0, message)
            .severity(Severity::Error)
            .fix("Move all entries to imageDigestSources.");
        return;
    }
    let is_old = |object: &&Object| object.kind == Kind::ContentSourcePolicy;
    let mut sets = all.iter().filter(|object| object.kind.is_mirror_set());
    let is_mixed =
        sets.clone().any(|set| is_old(&set)) && sets.any(|set| !is_old(&set)) && !context.lacks(Feature::MIRROR_SETS);
    let culprit =
        context.objects.iter().find(is_old).or_else(|| context.objects.iter().find(|object| object.kind.is_mirror_set()));
    if let Some(object) = culprit.filter(|_| is_mixed) {
        let (severity, verdict) = match context.has(Feature::MAY_REFUSE_ICSP_BESIDE_MIRROR_SETS) {
            true => (Severity::Error, "this release refuses that"),
            false => (Severity::Note, "builds of 4.13 and 4.14 from before late 2023 refuse that"),
        };
        findings
            .on_line(
                Rule::MixedMirrorKinds,
                object,
                "",
                object.tree.line_at("kind"),
                format!("an ImageContentSourcePolicy is used beside a newer mirror set; {verdict}"),
            )
            .severity(severity);
    }
}

fn credentials(install: &Install, objects: &[Object], config: Option<&Object>, payload: &str, findings: &mut Findings) {
    let Some(logins) = install.pull_secret().and_then(|secret| pull_secret::registries(&secret)) else { return };
    let is_covered = |name: &str| {
        logins.entries().iter().any(|(scope, _)| {
            is_within_scope(name, scope.trim_start_matches("https://").trim_end_matches('/'))
                || is_within_scope(scope, name)
        })
    };
    let rules: Vec<MirrorRule<'_>> = objects.iter().flat_map(MirrorRule::all_of).collect();
    let mut reported = HashSet::new();
    for (rule, mirror) in rules.iter().flat_map(|rule| rule.mirrors.iter().map(move |mirror| (rule, mirror))) {
        let host = mirrors::host(mirror);
        if !reported.contains(host) && !is_covered(mirror) && rules::bad_syntax(rule).is_none() {
            findings.on_line(
                Rule::MissingCredentials,
                rule.object,
                "",
                rule.origin().line,
                format!("the pull secret has no entry for the mirror {host}"),
            );
            reported.insert(host);
        }
    }
    let is_mirrored = rules.iter().any(|rule| is_within_scope(payload, rule.source));
    let holder = config
        .or_else(|| objects.named(Kind::Secret, GLOBAL_PULL_SECRET))
        .filter(|_| !is_mirrored && !is_covered(payload));
    if let Some(holder) = holder {
        let line = holder.tree.find("pullSecret").map_or(holder.tree.line, |secret| secret.line);
        findings.on_line(
            Rule::MissingCredentials,
            holder,
            "",
            line,
            format!("the pull secret has no entry for {}, which holds the release image", mirrors::host(payload)),
        );
    }
}
