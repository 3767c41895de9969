//! The additional trust bundle: `user-ca-bundle`, and directly after it the Proxy's `trustedCA` if that is another.

use super::change::ClusterChange;
use crate::content::resource;
use crate::generate::config::GenerateError;
use crate::generate::controller_config::{config_map, is_config_map};
use crate::model::caveat::{Assumption, SimulationObstacle};
use crate::model::controller_config::ControllerConfigSpec;
use crate::model::kind::ObjectKind;
use crate::model::object::KubeObject;
use crate::model::proxy::ClusterProxy;
use crate::model::tree::JsonTree;
use crate::model::well_known_objects::{BUNDLE_KEY, USER_BUNDLE, USER_NAMESPACE};
use crate::render::refusal::{FieldFault, RefusalKind};

const USERS: (&str, &str) = (USER_NAMESPACE, USER_BUNDLE);

fn proxys_place(proxy: Option<&KubeObject>) -> Option<(&str, &str)> {
    ClusterProxy(&proxy?.tree).trusted_ca().filter(|name| *name != USER_BUNDLE).map(|name| (USER_NAMESPACE, name))
}

/// The namespaces and names of the ConfigMaps in the bundle.
pub fn places(proxy: Option<&KubeObject>) -> impl Iterator<Item = (&str, &str)> {
    [USERS].into_iter().chain(proxys_place(proxy))
}

/// The operator also takes text that is base64 as a whole.
pub fn certificates(map: &KubeObject, key: &str) -> Option<String> {
    let text = map.tree.get("binaryData").get(key).as_str().or(map.tree.get("data").get(key).as_str())?;
    Some(resource::decode_base64_text(text).unwrap_or_else(|| text.to_owned()))
}

fn checked(map: &KubeObject) -> Result<String, GenerateError> {
    match certificates(map, BUNDLE_KEY) {
        Some(text) if text.is_empty() || text.contains("-----BEGIN CERTIFICATE-----") => Ok(text),
        _ => {
            let (field, line) = (format!("data[{BUNDLE_KEY}]"), map.tree.line_at("data"));
            Err(FieldFault::new(RefusalKind::ControllerConfig, field, line, "must hold certificates in PEM")
                .in_object(map)
                .into())
        }
    }
}

/// The two parts of the old bundle. One that the dump lacks is what the other leaves of it.
fn old_parts(change: &ClusterChange<'_>, spec: &JsonTree) -> Option<[String; 2]> {
    let whole = resource::decode_base64_text(ControllerConfigSpec(spec).encoded_trust_bundle())?;
    let text_at = |place| certificates(config_map(change.before.iter().copied(), place)?, BUNDLE_KEY);
    let first = match (text_at(USERS), proxys_place(change.singleton(ObjectKind::Proxy)[0])) {
        _ if whole.is_empty() => "",
        (Some(users), _) if whole.starts_with(&users) => &whole[..users.len()],
        (_, Some(place)) => whole.strip_suffix(&text_at(place)?)?,
        (_, None) => &whole,
    };
    Some([first.to_owned(), whole[first.len()..].to_owned()])
}

/// The bundle after the change. `spec` is the ControllerConfig's from before it.
pub fn bundle(
    change: &ClusterChange<'_>,
    spec: &JsonTree,
    assumed: &mut Vec<Assumption>,
) -> Result<String, GenerateError> {
    let (old, [old_proxy, new_proxy]) = (old_parts(change, spec), change.singleton(ObjectKind::Proxy));
    let part = |place: (&str, &str), unchanged: Option<&String>| match config_map(change.after, place) {
        Some(map) => checked(map),
        None if place == USERS && change.edits.iter().any(|edit| is_config_map(edit.object(), place)) => {
            Ok(String::new())
        }
        None => unchanged.cloned().ok_or_else(|| {
            GenerateError::NotSimulated(SimulationObstacle::NoConfigMap {
                namespace: place.0.to_owned(),
                name: place.1.to_owned(),
            })
        }),
    };
    let [users, proxys] = [0, 1].map(|index| old.as_ref().map(|parts| &parts[index]));
    if old_proxy.is_none()
        && config_map(change.before.iter().copied(), USERS).is_none()
        && users.is_some_and(|text| !text.is_empty())
    {
        assumed.push(Assumption::WholeBundleIsTheUsers);
    }
    let second = match proxys_place(new_proxy) {
        Some(place) => {
            let is_kept = proxys_place(old_proxy) == Some(place)
                && !change.edits.iter().any(|edit| is_config_map(edit.object(), place));
            part(place, if is_kept { proxys } else { None })?
        }
        None if new_proxy.is_none() => proxys.cloned().unwrap_or_default(),
        None => String::new(),
    };
    Ok(part(USERS, users)? + &second)
}
