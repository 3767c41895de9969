//! Finds the input behind a difference where no search is needed: the difference is in a user's own config, or in a
//! file that holds an input word for word.

use super::context::{CauseEvidence, FaultyInput, InputPresence, MismatchContext, SourceParts};
use crate::content::proxy;
use crate::explain::input::{InputValues, OperatorInput, PROXY_FIELDS, SINGLETON_NAME};
use crate::explain::parts::{PartDifference, RenderPart, RenderParts};
use crate::explain::search::ingredients::GeneratorFamily;
use crate::generate::feeds::{self, VerbatimSource};
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::paths;
use crate::model::proxy::ClusterProxy;
use crate::model::well_known_objects::USER_BUNDLE;

/// Returns the fault behind a difference if it is certain. `bootstrap` holds the parts of the missing render.
pub fn find_fault(
    context: &MismatchContext<'_>,
    difference: &PartDifference,
    bootstrap: &RenderParts,
) -> Option<FaultyInput> {
    fault_in_users_config(context, difference, bootstrap).or_else(|| fault_in_verbatim_file(context, difference))
}

/// Returns the fault if the difference comes from a MachineConfig that a user wrote, on either side.
fn fault_in_users_config(
    context: &MismatchContext<'_>,
    difference: &PartDifference,
    bootstrap: &RenderParts,
) -> Option<FaultyInput> {
    let (config, presence) = install_manifest_behind(context, difference)
        .or_else(|| cluster_config_behind(context, difference, bootstrap))?;
    let fault = FaultyInput::new(
        Some(OperatorInput::from_object(config)),
        CauseEvidence::UsersConfig,
        vec![difference.clone()],
    );
    Some(FaultyInput { presence, ..fault })
}

/// Returns the install's manifest that only the bootstrap side agrees with, unless a user's config overrides it in the
/// cluster.
fn install_manifest_behind<'a>(
    context: &'a MismatchContext<'_>,
    difference: &PartDifference,
) -> Option<(&'a KubeObject, InputPresence)> {
    let part = &difference.part;
    let manifest = context.manifest_sources.iter().rfind(|manifest| {
        manifest.shows_in(part, &difference.bootstrap) && !manifest.shows_in(part, &difference.cluster)
    })?;
    let name = manifest.object.name();
    let is_overridden =
        context.source_behind(difference).is_some_and(|source| source.is_user_written() && source.object.name() > name);
    if is_overridden {
        return None;
    }
    let is_in_cluster = context.sources.iter().any(|source| source.object.name() == name);
    Some((manifest.object, if is_in_cluster { InputPresence::Both } else { InputPresence::OnlyAtBootstrap }))
}

/// Returns the user's config in the cluster that only the cluster's side agrees with.
fn cluster_config_behind<'a>(
    context: &'a MismatchContext<'_>,
    difference: &PartDifference,
    bootstrap: &RenderParts,
) -> Option<(&'a KubeObject, InputPresence)> {
    let part = &difference.part;
    let config = context.source_behind(difference).filter(|source| source.is_user_written())?;
    let shows_only_in_cluster =
        config.shows_in(part, &difference.cluster) && !config.shows_in(part, &difference.bootstrap);
    if !shows_only_in_cluster {
        return None;
    }
    // A bootstrap value that no source in the cluster wrote is from another version of this config, unless a generator
    // may have written over it.
    let has_unknown_value = !difference.bootstrap.is_empty()
        && !context.sources.iter().any(|source| source.shows_in(part, &difference.bootstrap));
    if has_unknown_value && may_be_overridden(config.object, part) {
        return None;
    }
    // If the missing render has a part that only this config sets, the bootstrap host had the config too.
    let is_exclusive = |part: &&RenderPart| context.sources.iter().filter(|source| source.sets(part)).count() == 1;
    let has_trace = config.parts.all().filter(is_exclusive).any(|part| !bootstrap.get(part).is_empty());
    let is_installed = context.manifest_sources.iter().any(|manifest| manifest.object.name() == config.object.name());
    let was_at_bootstrap = has_trace || has_unknown_value || is_installed;
    Some((config.object, if was_at_bootstrap { InputPresence::Both } else { InputPresence::OnlyInCluster }))
}

/// Whether a config generated from some object that only the bootstrap host had would set `part` after `source`.
fn may_be_overridden(source: &KubeObject, part: &RenderPart) -> bool {
    let is_generated =
        |kind: &ObjectKind| GeneratorFamily::fed_by(*kind).iter().any(|family| *family != GeneratorFamily::Templates);
    let last_generated = format!("99-{}-generated-registries", source.role().unwrap_or_default());
    source.name() < last_generated.as_str()
        && feeds::find_feed(&part.target()).is_some_and(|feed| feed.kinds.iter().any(is_generated))
}

/// Returns the fault if the difference is in a file that holds an input word for word, or only in proxy settings.
fn fault_in_verbatim_file(context: &MismatchContext<'_>, difference: &PartDifference) -> Option<FaultyInput> {
    let [bootstrap, cluster] = difference.texts();
    let is_users = |source: &SourceParts<'_>| source.is_user_written() && source.sets(&difference.part);
    if bootstrap == cluster || context.sources.iter().chain(&context.manifest_sources).any(is_users) {
        return None;
    }
    // A template writes its file even for an empty input, so where one side lacks the file the templates differ.
    if !difference.is_on_both_sides() {
        return None;
    }
    let input = match feeds::find_feed(&difference.part.target()).and_then(|feed| feed.verbatim) {
        Some(VerbatimSource::Proxy) | None => {
            let only_proxy_differs = proxy_values(&bootstrap) != proxy_values(&cluster)
                && lines_without_proxy(&bootstrap) == lines_without_proxy(&cluster);
            if !only_proxy_differs {
                return None;
            }
            OperatorInput::from_verbatim(VerbatimSource::Proxy, context.cluster)
        }
        Some(verbatim) => {
            let is_extended_bundle = difference.part.is_path(paths::TRUST_BUNDLE) && cluster.starts_with(&bootstrap);
            if is_extended_bundle && names_second_bundle(context) {
                OperatorInput::from_kind(ObjectKind::Proxy).with_field(ClusterProxy::TRUSTED_CA)
            } else {
                OperatorInput::from_verbatim(verbatim, context.cluster)
            }
        }
    };
    Some(FaultyInput::new(Some(input), CauseEvidence::Verbatim, vec![difference.clone()]))
}

/// Whether the Proxy's `trustedCA` names a ConfigMap other than the one that the installer makes.
fn names_second_bundle(context: &MismatchContext<'_>) -> bool {
    let name = context
        .cluster
        .find_named(ObjectKind::Proxy, SINGLETON_NAME)
        .and_then(|proxy| ClusterProxy(&proxy.tree).trusted_ca());
    name.is_some_and(|name| name != USER_BUNDLE)
}

/// Returns the value that a text assigns to each of [`PROXY_FIELDS`], or the empty string where it assigns none.
pub fn proxy_values(text: &str) -> [&str; 3] {
    let assignments = proxy::find_assignments(text);
    PROXY_FIELDS.map(|(_, variable)| {
        let found = assignments.iter().find(|assignment| assignment.variable.eq_ignore_ascii_case(variable));
        found.map_or("", |assignment| &text[assignment.value.clone()])
    })
}

/// Returns the lines of a text that have nothing to do with the proxy.
fn lines_without_proxy(text: &str) -> Vec<&str> {
    let is_scaffolding = |line: &str| line.is_empty() || line == "[Service]" || loads_proxy(line);
    text.lines()
        .map(str::trim)
        .filter(|line| !is_scaffolding(line) && proxy::find_assignments(line).is_empty())
        .collect()
}

fn loads_proxy(line: &str) -> bool {
    line.strip_prefix("EnvironmentFile=") == Some(paths::PROXY_ENV)
}

/// Whether the two sides differ only in the lines with which a unit loads the proxy settings.
pub fn differs_only_in_loading_proxy(difference: &PartDifference) -> bool {
    let [bootstrap, cluster] = difference.texts();
    bootstrap != cluster
        && lines_without_proxy(&bootstrap) == lines_without_proxy(&cluster)
        && bootstrap.lines().chain(cluster.lines()).map(str::trim).any(loads_proxy)
}

/// Returns the `[bootstrap, cluster]` texts of the fault's first difference in which the proxy settings differ.
pub fn differing_proxy_texts(fault: &FaultyInput) -> Option<[String; 2]> {
    let mut texts = fault.differences.iter().map(PartDifference::texts);
    texts.find(|[bootstrap, cluster]| proxy_values(bootstrap) != proxy_values(cluster))
}

/// Narrows a fault of the Proxy to the field that differs, if only one does.
pub fn narrow_proxy(fault: &mut FaultyInput) {
    let Some([bootstrap, cluster]) = differing_proxy_texts(fault) else { return };
    let bootstrap = proxy_values(&bootstrap);
    let cluster = proxy_values(&cluster);
    let proxy = OperatorInput::from_verbatim(VerbatimSource::Proxy, &[]);
    let differing: Vec<usize> = (0..PROXY_FIELDS.len()).filter(|index| bootstrap[*index] != cluster[*index]).collect();
    if let [index] = differing[..] {
        let (key, _) = PROXY_FIELDS[index];
        let field = proxy.field.clone().unwrap_or_default().child(key);
        fault.input = Some(proxy.with_field(field));
        fault.values = InputValues::new(&bootstrap[index].into(), &cluster[index].into());
    } else {
        fault.input = Some(proxy);
        fault.values = InputValues::default();
    }
}
