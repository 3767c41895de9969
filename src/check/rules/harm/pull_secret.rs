//! The rule for pull secrets that the node's tools cannot read. No finding shows any part of a login.

use base64::Engine;

use super::{concrete_objects, decoded_text_files, text_has_placeholder};
use crate::check::catalogue::Rule;
use crate::check::context::RuleContext;
use crate::check::finding::FindingList;
use crate::content::secrets::InputStr;
use crate::content::{json, pull_secret, redaction, resource};
use crate::model::data_url::BASE64;
use crate::model::kind::ObjectKind;
use crate::model::object::KubeObject;
use crate::model::paths;
use crate::model::tree::JsonTree;
use crate::model::well_known_objects::{GLOBAL_PULL_SECRET, PULL_SECRET_KEY, USER_NAMESPACE};
use crate::model::words::join_with_and;

pub fn check(context: &RuleContext<'_>, findings: &mut FindingList) {
    if let Some(config) = context.install().and_then(|install| install.config_object()) {
        let secret = config.tree.get("pullSecret");
        check_secret(&config, "pullSecret", secret.line, secret.text().into(), findings);
    }
    let is_global = |secret: &&KubeObject| (secret.namespace(), secret.name()) == (USER_NAMESPACE, GLOBAL_PULL_SECRET);
    for secret in concrete_objects(context).filter(|object| object.kind == ObjectKind::Secret).filter(is_global) {
        let plain = secret.tree.get("stringData").get(PULL_SECRET_KEY);
        let encoded = secret.tree.get("data").get(PULL_SECRET_KEY);
        if let Some(text) = plain.as_str() {
            check_secret(secret, "stringData", plain.line, text.into(), findings);
        } else if let Some(text) = resource::decode_base64_text(encoded.text()) {
            check_secret(secret, "data", encoded.line, text.as_str().into(), findings);
        }
    }
    for file in decoded_text_files(context, |path| path == paths::PULL_SECRET) {
        check_secret(file.config, &file.field, file.line, file.text.borrowed(), findings);
    }
}

fn check_secret(object: &KubeObject, field: &str, line: u32, text: InputStr<'_>, findings: &mut FindingList) {
    if let Some(problem) = describe_problem(text) {
        let is_certain = !text.evaluate(text_has_placeholder);
        findings.on_line(Rule::InvalidPullSecret, object, field, line, problem).error_if(is_certain);
    }
}

/// Says why a pull secret cannot be used. One login that does not decode can make the kubelet drop the whole file.
fn describe_problem(text: InputStr<'_>) -> Option<String> {
    // Text that is plainly not a whole JSON object stands in for a secret that is kept elsewhere.
    let is_redacted = text.evaluate(redaction::detect_in_text).is_some();
    if !text.map(str::trim_start).starts_with("{") || text.contains("...") || is_redacted {
        return None;
    }
    if text.parse_with(json::parse).is_err() {
        return Some("the pull secret is not JSON, so no image can be pulled with it".to_owned());
    }
    let logins = text.filter_map(pull_secret::parse_credentials)?.map(Box::new);
    let broken = logins.borrowed().entries().filter(|(_, login)| !login.get("auth").evaluate(is_valid_auth));
    let registries: Vec<String> = broken.map(|(registry, _)| registry.format_as_registry()).collect();
    if registries.is_empty() {
        return None;
    }
    Some(format!(
        "in the pull secret, the login for {} is not a name and a password, joined by a colon and in base64, so pulls fail",
        join_with_and(registries, 3)
    ))
}

/// Whether a login's `auth` is base64 of `name:password`, or is empty, which marks a credential helper. The kubelet
/// forgives missing padding, but CRI-O and podman do not.
fn is_valid_auth(auth: &JsonTree) -> bool {
    auth.is_zero() || BASE64.decode(auth.text().replace(['\r', '\n'], "")).is_ok_and(|login| login.contains(&b':'))
}
