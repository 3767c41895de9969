//! This file builds the additional trust bundle. It is the ConfigMap `user-ca-bundle`, directly followed by the one
//! that the Proxy's `trustedCA` names, if that is another.

use super::change::ClusterChange;
use crate::content::resource;
use crate::generate::config::GenerateError;
use crate::generate::controller_config::{find_config_map, is_config_map};
use crate::model::caveat::{Assumption, SimulationObstacle};
use crate::model::controller_config::ControllerConfigSpec;
use crate::model::kind::ObjectKind;
use crate::model::object::KubeObject;
use crate::model::proxy::ClusterProxy;
use crate::model::tree::JsonTree;
use crate::model::well_known_objects::{BUNDLE_KEY, USER_BUNDLE, USER_NAMESPACE};
use crate::render::refusal::{FieldFault, RefusalKind};

const USER_BUNDLE_MAP: (&str, &str) = (USER_NAMESPACE, USER_BUNDLE);

/// Returns the namespace and name of the Proxy's `trustedCA`, unless it has none or it is `user-ca-bundle`.
fn trusted_ca_map(proxy: Option<&KubeObject>) -> Option<(&str, &str)> {
    ClusterProxy(&proxy?.tree).trusted_ca().filter(|name| *name != USER_BUNDLE).map(|name| (USER_NAMESPACE, name))
}

/// Returns the namespaces and names of the ConfigMaps in the bundle, in order.
pub fn bundle_config_maps(proxy: Option<&KubeObject>) -> impl Iterator<Item = (&str, &str)> {
    [USER_BUNDLE_MAP].into_iter().chain(trusted_ca_map(proxy))
}

/// Returns the text under `key` in a ConfigMap. Like the operator, it decodes text that is base64 as a whole.
pub fn read_certificates(map: &KubeObject, key: &str) -> Option<String> {
    let text = map.tree.get("binaryData").get(key).as_str().or(map.tree.get("data").get(key).as_str())?;
    Some(resource::decode_base64_text(text).unwrap_or_else(|| text.to_owned()))
}

/// Returns the certificates in a bundle's ConfigMap, or the operator's refusal if it holds something else.
fn validated_certificates(map: &KubeObject) -> Result<String, GenerateError> {
    match read_certificates(map, BUNDLE_KEY) {
        Some(text) if text.is_empty() || text.contains("-----BEGIN CERTIFICATE-----") => Ok(text),
        _ => {
            let field = format!("data[{BUNDLE_KEY}]");
            let line = map.tree.line_at("data");
            Err(FieldFault::new(RefusalKind::ControllerConfig, field, line, "must hold certificates in PEM")
                .in_object(map)
                .into())
        }
    }
}

/// A trust bundle, split by the ConfigMap that each part comes from.
struct TrustBundleParts {
    from_user_bundle: String,
    from_trusted_ca: String,
}

/// Splits the bundle in the ControllerConfig's `spec`. If the dump lacks one of the two ConfigMaps, its part is what
/// the other leaves over. Returns `None` if the ConfigMaps at hand do not fit the bundle.
fn split_old_bundle(change: &ClusterChange<'_>, spec: &JsonTree) -> Option<TrustBundleParts> {
    let bundle = resource::decode_base64_text(ControllerConfigSpec(spec).encoded_trust_bundle())?;
    let text_at = |place| read_certificates(find_config_map(change.before.iter().copied(), place)?, BUNDLE_KEY);
    let first = match (text_at(USER_BUNDLE_MAP), trusted_ca_map(change.old_singleton(ObjectKind::Proxy))) {
        _ if bundle.is_empty() => "",
        (Some(user_bundle), _) if bundle.starts_with(&user_bundle) => &bundle[..user_bundle.len()],
        (_, Some(place)) => bundle.strip_suffix(&text_at(place)?)?,
        (_, None) => &bundle,
    };
    Some(TrustBundleParts { from_user_bundle: first.to_owned(), from_trusted_ca: bundle[first.len()..].to_owned() })
}

/// Returns the bundle after the change. `spec` is the ControllerConfig's from before it.
pub fn bundle_after_change(
    change: &ClusterChange<'_>,
    spec: &JsonTree,
    assumed: &mut Vec<Assumption>,
) -> Result<String, GenerateError> {
    let old_proxy = change.old_singleton(ObjectKind::Proxy);
    let new_proxy = change.new_singleton(ObjectKind::Proxy);
    let old_parts = split_old_bundle(change, spec);
    let old_user_part = old_parts.as_ref().map(|parts| parts.from_user_bundle.as_str());
    let old_proxy_part = old_parts.as_ref().map(|parts| parts.from_trusted_ca.as_str());

    let is_split_unknown =
        old_proxy.is_none() && find_config_map(change.before.iter().copied(), USER_BUNDLE_MAP).is_none();
    if is_split_unknown && old_user_part.is_some_and(|text| !text.is_empty()) {
        assumed.push(Assumption::WholeBundleIsTheUsers);
    }
    let proxy_part = match trusted_ca_map(new_proxy) {
        Some(place) => {
            let is_unchanged = trusted_ca_map(old_proxy) == Some(place) && !is_edited(change, place);
            new_part(change, place, if is_unchanged { old_proxy_part } else { None })?
        }
        None if new_proxy.is_none() => old_proxy_part.unwrap_or_default().to_owned(),
        None => String::new(),
    };
    Ok(new_part(change, USER_BUNDLE_MAP, old_user_part)? + &proxy_part)
}

/// Returns the certificates that the ConfigMap at `place` gives after the change. `fallback` stands in for a ConfigMap
/// that the inputs lack.
fn new_part(change: &ClusterChange<'_>, place: (&str, &str), fallback: Option<&str>) -> Result<String, GenerateError> {
    if let Some(map) = find_config_map(change.after, place) {
        return validated_certificates(map);
    }
    let is_deleted_user_bundle = place == USER_BUNDLE_MAP && is_edited(change, place);
    if is_deleted_user_bundle {
        return Ok(String::new());
    }
    let (namespace, name) = place;
    fallback.map(str::to_owned).ok_or_else(|| {
        GenerateError::NotSimulated(SimulationObstacle::NoConfigMap {
            namespace: namespace.to_owned(),
            name: name.to_owned(),
        })
    })
}

fn is_edited(change: &ClusterChange<'_>, place: (&str, &str)) -> bool {
    change.edits.iter().any(|edit| is_config_map(edit.object(), place))
}
