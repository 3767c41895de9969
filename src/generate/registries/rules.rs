//! What the operator refuses in mirror sets and the Image config, and how it protects the release image.

use std::collections::HashMap;

use super::Feeds;
use crate::model::mirrors::{self, MirrorRule, is_within_scope};
use crate::model::pool::is_dns_name;
use crate::model::release::{Feature, Release};
use crate::model::words::clipped;
use crate::render::refusal::{Fault, Ground, Refusal};

/// The Image config's lists as they take effect.
#[derive(Clone, Debug, Default)]
pub struct Lists<'a> {
    pub insecure: Vec<&'a str>,
    /// Blocked in `registries.conf`.
    pub blocked: Vec<&'a str>,
    /// Blocked in `policy.json`.
    pub rejected: Vec<&'a str>,
    pub allowed: Vec<&'a str>,
    /// Blocks that are ignored, since they would cut off the release image.
    pub ignored: Vec<&'a str>,
    /// An empty list, or a mirror set without rules, still makes the operator write the file anew.
    pub asks_for_conf: bool,
    pub asks_for_policy: bool,
}

impl<'a> Lists<'a> {
    pub fn of(feeds: &Feeds<'a>, payload: Option<&'a str>, release: Release) -> Self {
        let sources = feeds.sources();
        let is_given = |list| feeds.image.is_some_and(|image| image.spec().get("registrySources").has(list));
        let mut lists = Self {
            insecure: sources.insecure,
            asks_for_conf: feeds.has_mirror_set || is_given("insecureRegistries"),
            asks_for_policy: is_given("allowedRegistries") && release.has(Feature::POLICY_FOR_EMPTY_ALLOWED_LIST),
            ..Self::default()
        };
        let may_block = release.has(Feature::REGISTRIES_MAY_BLOCK_MIRRORED_PAYLOAD);
        for &scope in &sources.blocked {
            let hit = payload.filter(|payload| {
                if may_block { is_within_scope(payload, scope) } else { mirrors::host(payload) == scope }
            });
            if hit.is_some_and(|payload| !may_block || !has_open_mirror(payload, &feeds.rules, &sources.blocked)) {
                lists.ignored.push(scope);
                continue;
            }
            lists.blocked.push(scope);
            lists.rejected.extend((hit != Some(scope)).then_some(scope));
            lists.allowed.extend(hit);
        }
        lists.allowed.extend(sources.allowed);
        if !release.has(Feature::REGISTRIES_V2) {
            (lists.rejected, lists.allowed) = (Vec::new(), Vec::new());
        }
        lists
    }
}

fn has_open_mirror(payload: &str, rules: &[MirrorRule<'_>], blocked: &[&str]) -> bool {
    rules.iter().filter(|rule| !rule.by_tag && is_within_scope(payload, rule.source)).any(|rule| {
        let suffix = payload.strip_prefix(rule.source).unwrap_or_default();
        rule.mirrors
            .iter()
            .any(|mirror| !blocked.iter().any(|scope| is_within_scope(&format!("{mirror}{suffix}"), scope)))
    })
}

pub fn refusals(feeds: &Feeds<'_>, payload: Option<&str>, release: Release) -> Vec<Refusal> {
    let mut refusals = Vec::new();
    let mut policies = HashMap::new();
    for rule in feeds.rules.iter().filter(|_| release.has(Feature::REGISTRIES_WILDCARD_SCOPES)) {
        let never = rule.never_contacts_source();
        let problem = malformed(rule, release).or_else(|| match *policies.entry(rule.source).or_insert(never) {
            earlier if earlier != never => {
                Some("another rule for this source has a different mirrorSourcePolicy".to_owned())
            }
            _ if never && rule.mirrors.contains(&rule.source) => {
                Some("NeverContactSource, but the source is one of its own mirrors".to_owned())
            }
            _ => None,
        });
        refusals.extend(problem.map(|problem| rule_refusal(rule, problem)));
    }
    let Some(image) = feeds.image else { return refusals };
    let mut refuse = |rule: String| {
        let route = "spec.registrySources";
        refusals.push(Fault::new(Ground::RegistryLists, route, image.tree.line_at(route), rule).of(image));
    };
    let lists = Lists::of(feeds, payload, release);
    let allows_only_payload =
        release.has(Feature::REGISTRIES_MAY_BLOCK_MIRRORED_PAYLOAD) && lists.allowed.iter().copied().eq(payload);
    if !lists.allowed.is_empty() && !lists.rejected.is_empty() && !allows_only_payload {
        refuse("only one of allowedRegistries and blockedRegistries may be set".to_owned());
    }
    let scopes = lists.insecure.iter().chain(&lists.blocked).chain(&lists.allowed);
    for scope in scopes.filter(|scope| release.has(Feature::REGISTRIES_WILDCARD_SCOPES) && !is_scope(scope, release)) {
        refuse(format!("{:?} is no registry scope; a wildcard is written *.example.com", clipped(scope, 80)));
    }
    if release.has(Feature::REGISTRIES_CHECKS_MIRROR_SYNTAX) {
        for (scope, rule) in nested_in_wildcards(&lists, &feeds.rules) {
            let problem = format!(
                "the operator cannot give its mirrors to {}, which the Image config lists as insecure or blocked",
                clipped(scope, 80)
            );
            refusals.push(rule_refusal(rule, problem));
        }
    }
    refusals
}

/// An entry without mirrors takes those of the source that it is nested in, which cannot be done for a wildcard.
///
/// Sources hand theirs on in order, digests before tags and wildcards first, so a digest source can forestall one for tags.
fn nested_in_wildcards<'a, 'r>(lists: &Lists<'a>, rules: &'r [MirrorRule<'a>]) -> Vec<(&'a str, &'r MirrorRule<'a>)> {
    let effective = || rules.iter().filter(|rule| rule.mirrors.iter().any(|mirror| *mirror != rule.source));
    let is_wildcard = |rule: &&MirrorRule<'_>| rule.source.starts_with("*.");
    let first_nested = |wildcard: &'r MirrorRule<'a>| {
        let has_mirrors = |scope: &str| {
            effective().any(|rule| {
                rule.source == scope || wildcard.by_tag && !rule.by_tag && is_within_scope(scope, rule.source)
            })
        };
        let mut scopes = lists.blocked.iter().chain(&lists.insecure);
        Some((*scopes.find(|scope| is_within_scope(scope, wildcard.source) && !has_mirrors(scope))?, wildcard))
    };
    effective().filter(is_wildcard).filter_map(first_nested).collect()
}

pub fn rule_refusal(rule: &MirrorRule<'_>, problem: String) -> Refusal {
    let field =
        format!("spec.{}[{}]", MirrorRule::list_name(rule.object.kind).unwrap_or_default(), clipped(rule.source, 80));
    Fault::new(Ground::MirrorRule, field, rule.origin().line, problem).of(rule.object)
}

fn malformed(rule: &MirrorRule<'_>, release: Release) -> Option<String> {
    if release.has(Feature::REGISTRIES_CHECKS_MIRROR_SYNTAX) {
        return bad_syntax(rule);
    }
    let mut names = rule.mirrors.iter().chain([&rule.source]);
    names
        .find(|name| name.is_empty() && release.has(Feature::REGISTRIES_REFUSES_EMPTY_NAMES) || name.contains('*'))
        .map(|name| format!("{name:?} is empty or has a wildcard"))
}

/// The first source or mirror that is not `host[:port][/path]`. A source may also be `*.domain`.
pub fn bad_syntax(rule: &MirrorRule<'_>) -> Option<String> {
    let source = Some(&rule.source).filter(|source| !source.strip_prefix("*.").is_some_and(is_domain));
    let wrong = source.into_iter().chain(&rule.mirrors).find(|name| !is_repository(name))?;
    Some(format!(
        "{:?} is not host[:port][/path] in lower case, without a scheme, tag, digest or final slash",
        clipped(wrong, 120)
    ))
}

fn is_scope(scope: &str, release: Release) -> bool {
    (!scope.is_empty() || !release.has(Feature::REGISTRIES_REFUSES_EMPTY_NAMES))
        && scope.strip_prefix("*.").map_or(!scope.contains('*'), |domain| !domain.contains(['/', '@', ':', '*']))
}

fn is_domain(name: &str) -> bool {
    is_dns_name(&name.to_ascii_lowercase())
}

fn is_repository(name: &str) -> bool {
    let is_word_character = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_separator = |run: &str| matches!(run, "." | "_" | "__") || run.bytes().all(|byte| byte == b'-');
    let is_component = |part: &str| {
        part.starts_with(is_word_character)
            && part.ends_with(is_word_character)
            && part.split(is_word_character).all(is_separator)
    };
    let (domain, port) = mirrors::host(name).split_once(':').unwrap_or((mirrors::host(name), "0"));
    is_domain(domain)
        && !port.is_empty()
        && port.bytes().all(|byte| byte.is_ascii_digit())
        && name.split('/').skip(1).all(is_component)
}
