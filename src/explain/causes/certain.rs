//! The differences that name their input without any search: those in a user's own config, and those in a file that
//! holds an input word for word.

use super::case::{Case, Fault, Grounds, Presence, Setter};
use crate::content::proxy;
use crate::explain::input::{Input, PROXY_FIELDS, SINGLETON, Values};
use crate::explain::parts::{Difference, Part, Parts};
use crate::explain::search::selection::Family;
use crate::generate::feeds::{self, Verbatim};
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::paths;
use crate::model::tree::JsonTree;
use crate::model::well_known_objects::USER_BUNDLE;

pub fn fault(case: &Case<'_>, difference: &Difference, lost: &Parts) -> Option<Fault> {
    users_config(case, difference, lost).or_else(|| verbatim(case, difference))
}

fn users_config(case: &Case<'_>, difference: &Difference, lost: &Parts) -> Option<Fault> {
    let part = &difference.part;
    let fault = |setter: &Setter<'_>, presence| {
        let fault = Fault::new(Some(Input::of(setter.object)), Grounds::UsersConfig, vec![difference.clone()]);
        Some(Fault { presence, ..fault })
    };
    let only_in = |setter: &Setter<'_>, own: &[JsonTree], other: &[JsonTree]| {
        setter.shows_in(part, own) && !setter.shows_in(part, other)
    };
    if let Some(manifest) =
        case.installed.iter().rfind(|manifest| only_in(manifest, &difference.lost, &difference.cluster))
    {
        let is_stored = case.sources.iter().any(|source| source.object.name() == manifest.object.name());
        let is_overridden =
            case.setter(difference).is_some_and(|own| own.is_users() && own.object.name() > manifest.object.name());
        if !is_overridden {
            return fault(manifest, if is_stored { Presence::Both } else { Presence::OnlyAtBootstrap });
        }
    }
    let setter = case.setter(difference).filter(|setter| setter.is_users())?;
    // What no source at hand wrote is another version of this config, unless a generator may have written over it.
    let is_foreign =
        !difference.lost.is_empty() && !case.sources.iter().any(|source| source.shows_in(part, &difference.lost));
    if !only_in(setter, &difference.cluster, &difference.lost) || is_foreign && may_be_overridden(setter.object, part) {
        return None;
    }
    // What the lost render has of the parts that no other source sets, it has from this one.
    let is_own = |part: &&Part| case.sources.iter().filter(|source| source.sets(part)).count() == 1;
    let has_trace = setter.parts.all().filter(is_own).any(|part| !lost.get(part).is_empty());
    let is_installed = case.installed.iter().any(|manifest| manifest.object.name() == setter.object.name());
    fault(setter, if has_trace || is_foreign || is_installed { Presence::Both } else { Presence::OnlyInCluster })
}

/// Whether a config generated from some object that only the bootstrap host had would set `part` after `source`.
fn may_be_overridden(source: &KubeObject, part: &Part) -> bool {
    let is_generated = |kind: &ObjectKind| Family::fed_by(*kind).iter().any(|family| *family != Family::Stock);
    let last_generated = format!("99-{}-generated-registries", source.role().unwrap_or_default());
    source.name() < last_generated.as_str()
        && feeds::of(&part.target()).is_some_and(|feed| feed.kinds.iter().any(is_generated))
}

fn verbatim(case: &Case<'_>, difference: &Difference) -> Option<Fault> {
    let [lost, cluster] = difference.texts();
    let is_users = |source: &Setter<'_>| source.is_users() && source.sets(&difference.part);
    if lost == cluster || case.sources.iter().chain(&case.installed).any(is_users) {
        return None;
    }
    let fault = |input| Some(Fault::new(Some(input), Grounds::Verbatim, vec![difference.clone()]));
    let is_on_both_sides = !difference.lost.is_empty() && !difference.cluster.is_empty();
    match feeds::of(&difference.part.target()).and_then(|feed| feed.verbatim) {
        // A template writes its file even for an empty input, so where one is missing the templates differ.
        _ if !is_on_both_sides => None,
        Some(Verbatim::Proxy) | None
            if proxy_of(&lost) != proxy_of(&cluster) && rest_of(&lost) == rest_of(&cluster) =>
        {
            fault(Input::of_verbatim(Verbatim::Proxy, case.cluster))
        }
        Some(Verbatim::Proxy) | None => None,
        Some(_)
            if difference.part.is_path(paths::TRUST_BUNDLE)
                && cluster.starts_with(&lost)
                && names_second_bundle(case) =>
        {
            fault(Input::of_kind(ObjectKind::Proxy).at("spec.trustedCA.name"))
        }
        Some(verbatim) => fault(Input::of_verbatim(verbatim, case.cluster)),
    }
}

fn names_second_bundle(case: &Case<'_>) -> bool {
    let name = case
        .cluster
        .find_named(ObjectKind::Proxy, SINGLETON)
        .and_then(|proxy| proxy.spec().at("trustedCA.name").non_empty());
    name.is_some_and(|name| name != USER_BUNDLE)
}

/// The value that a text gives each of [`PROXY_FIELDS`].
pub fn proxy_of(text: &str) -> [&str; 3] {
    let assignments = proxy::find_assignments(text);
    PROXY_FIELDS.map(|(_, variable)| {
        let found = assignments.iter().find(|assignment| assignment.variable.eq_ignore_ascii_case(variable));
        found.map_or("", |assignment| &text[assignment.value.clone()])
    })
}

/// The lines that are not there for the proxy.
fn rest_of(text: &str) -> Vec<&str> {
    let is_scaffolding = |line: &str| line.is_empty() || line == "[Service]" || loads_proxy(line);
    text.lines()
        .map(str::trim)
        .filter(|line| !is_scaffolding(line) && proxy::find_assignments(line).is_empty())
        .collect()
}

fn loads_proxy(line: &str) -> bool {
    line.strip_prefix("EnvironmentFile=") == Some(paths::PROXY_ENV)
}

/// Whether the two differ only in the lines with which a unit loads the proxy.
pub fn follows_proxy(difference: &Difference) -> bool {
    let [lost, cluster] = difference.texts();
    lost != cluster
        && rest_of(&lost) == rest_of(&cluster)
        && lost.lines().chain(cluster.lines()).map(str::trim).any(loads_proxy)
}

/// Narrows a fault of the proxy to its one differing field, if it has only one.
pub fn narrow_proxy(fault: &mut Fault) {
    let texts = fault.differences.iter().map(Difference::texts);
    let Some([lost, cluster]) = texts.into_iter().find(|[lost, cluster]| proxy_of(lost) != proxy_of(cluster)) else {
        return;
    };
    let (lost, cluster) = (proxy_of(&lost), proxy_of(&cluster));
    let proxy = Input::of_verbatim(Verbatim::Proxy, &[]);
    (fault.input, fault.values) = match (0..3).filter(|index| lost[*index] != cluster[*index]).collect::<Vec<_>>()[..] {
        [index] => {
            let field = proxy.field.clone().unwrap_or_default().child(PROXY_FIELDS[index].0);
            (Some(proxy.at(field)), Values::of(&lost[index].into(), &cluster[index].into()))
        }
        _ => (Some(proxy), Values::default()),
    };
}
