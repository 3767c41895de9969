//! Mirror sets, registry lists, and the credentials for them.

use crate::check::catalogue::{Rule, Severity};
use crate::check::finding::Findings;
use crate::check::scene::{Mode, Scene};
use crate::content::pull_secret;
use crate::generate::registries::rules::{self, Lists};
use crate::generate::registries::{self, Feeds};
use crate::input::install::Install;
use crate::model::kind::Kind;
use crate::model::mirrors::{self, MirrorRule, is_within_scope};
use crate::model::object::{Object, Objects};
use crate::model::release::Feature;
use crate::model::tree::Tree;
use crate::model::words::listed;
use crate::render::recipe::Renderer;

const STOCK_RELEASE_IMAGE: &str = "quay.io/openshift-release-dev/ocp-release";
const CONFIG_FIELDS: [(&str, Kind); 2] =
    [("imageContentSources", Kind::ContentSourcePolicy), ("imageDigestSources", Kind::DigestMirrorSet)];

pub fn check(scene: &Scene<'_>, findings: &mut Findings) {
    let config = scene.install().and_then(Install::config_object);
    let mut own: Vec<Object> =
        scene.objects.iter().filter(|object| !super::placeholders::is_policy_template(object)).cloned().collect();
    own.extend(config.iter().flat_map(mirror_sets_of_config));
    let is_replaced = |object: &&Object| own.iter().any(|other| other.identity() == object.identity());
    // The cluster's come first, so that a conflict is laid at the door of the new object.
    let all: Vec<Object> = scene.cluster.iter().filter(|object| !is_replaced(object)).chain(&own).cloned().collect();
    let feeds = Feeds::of(&all, scene.release(), Renderer::Cluster);
    let image = scene.install().and_then(Install::release_image).or(registries::release_image(&all));
    let payload = mirrors::repository(image.unwrap_or(STOCK_RELEASE_IMAGE));

    if !matches!(scene.mode, Mode::Dump) {
        rules::refusals(&feeds, Some(payload), scene.release())
            .iter()
            .for_each(|refusal| findings.refusal(refusal, &own));
        for rule in own.iter().flat_map(MirrorRule::all_of) {
            if let Some(fault) = rules::bad_syntax(&rule).map(|problem| rules::rule_refusal(&rule, problem).fault) {
                findings.on_line(
                    Rule::MirrorRule,
                    rule.object,
                    &fault.field,
                    fault.line,
                    format!("{}, so images are not pulled through it", fault.rule),
                );
            }
        }
        let ignored = Lists::of(&feeds, Some(payload), scene.release()).ignored;
        if let Some(image) = own.named(Kind::Image, "cluster").filter(|_| !ignored.is_empty()) {
            let message = format!(
                "blocking {} would cut off the release image {payload}, which has no mirror, so the operator refuses that entry",
                listed(ignored, 3)
            );
            findings.at(Rule::RegistryLists, image, "spec.registrySources.blockedRegistries", message);
        }
    }
    mixed_kinds(scene, config.as_ref(), &all, findings);
    if let Some(install) = scene.install() {
        credentials(install, &own, config.as_ref(), payload, findings);
    }
}

/// The objects that the installer will make of its config.
fn mirror_sets_of_config(config: &Object) -> Vec<Object> {
    let set = |(field, kind): (&str, Kind)| {
        let spec = Tree::map([(MirrorRule::list_name(kind)?, config.tree.find(field)?.clone())]);
        Some(Object::made(kind, &format!("from {field}"), spec, &config.file))
    };
    CONFIG_FIELDS.into_iter().filter_map(set).collect()
}

fn mixed_kinds(scene: &Scene<'_>, config: Option<&Object>, all: &[Object], findings: &mut Findings) {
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
        sets.clone().any(|set| is_old(&set)) && sets.any(|set| !is_old(&set)) && !scene.lacks(Feature::MIRROR_SETS);
    let culprit =
        scene.objects.iter().find(is_old).or_else(|| scene.objects.iter().find(|object| object.kind.is_mirror_set()));
    if let Some(object) = culprit.filter(|_| is_mixed) {
        let (severity, verdict) = match scene.has(Feature::MAY_REFUSE_ICSP_BESIDE_MIRROR_SETS) {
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
    let mut reported = Vec::new();
    for (rule, mirror) in rules.iter().flat_map(|rule| rule.mirrors.iter().map(move |mirror| (rule, mirror))) {
        let host = mirrors::host(mirror);
        if !is_covered(mirror) && !reported.contains(&host) && rules::bad_syntax(rule).is_none() {
            findings.on_line(
                Rule::MissingCredentials,
                rule.object,
                "",
                rule.origin().line,
                format!("the pull secret has no entry for the mirror {host}"),
            );
            reported.push(host);
        }
    }
    let is_mirrored = rules.iter().any(|rule| is_within_scope(payload, rule.source));
    let holder =
        config.or_else(|| objects.named(Kind::Secret, "pull-secret")).filter(|_| !is_mirrored && !is_covered(payload));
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
