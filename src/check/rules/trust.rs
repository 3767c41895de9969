//! The trust bundle.

use crate::check::catalogue::Rule;
use crate::check::finding::Findings;
use crate::check::scene::{Mode, Scene};
use crate::content::certificate::{Certificate, day};
use crate::content::pem;
use crate::input::install::BUNDLE_FILE;
use crate::model::config_data::{BUNDLE_KEY, USER_BUNDLE, USER_NAMESPACE};
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects};
use crate::model::paths;
use crate::model::tree::Tree;
use crate::model::words::listed;

/// A system's own bundle has about 140.
const SYSTEM_BUNDLE_SIZE: usize = 100;

pub fn check(context: &Scene<'_>, findings: &mut Findings) {
    let bundles = context
        .objects
        .of_kind(Kind::ConfigMap)
        .filter(|object| object.name() == USER_BUNDLE && object.namespace() == USER_NAMESPACE);
    for object in bundles {
        if let Some(text) =
            object.tree.get("data").find(BUNDLE_KEY).filter(|text| !text.is_zero() && !object.is_policy_template())
        {
            bundle(context, object, text, false, findings);
        }
        if context.is_at_install(object) && paths::file_name(&object.file) != BUNDLE_FILE && object.wrapper.is_none() {
            let message = format!(
                "the bootstrap render reads {USER_BUNDLE} only from {BUNDLE_FILE}, so the two renders get different bundles"
            );
            findings.at(Rule::TrustedCaElsewhere, object, "metadata.name", message);
        }
    }
    if let Some(config) = context.install().and_then(|install| install.config_object())
        && let Some(text) = config.tree.find("additionalTrustBundle").filter(|text| !text.is_zero())
    {
        bundle(context, &config, text, true, findings);
    }
    for proxy in context.objects.of_kind(Kind::Proxy).filter(|proxy| context.is_at_install(proxy)) {
        if let Some(name) = proxy.spec().at("trustedCA.name").non_empty().filter(|name| *name != USER_BUNDLE) {
            let message = format!(
                "the cluster adds the certificates of {name} to the nodes' bundle, and the bootstrap render does not"
            );
            findings.at(Rule::TrustedCaElsewhere, proxy, "spec.trustedCA.name", message);
        }
    }
}

/// The installer is stricter than the operator: it allows nothing but certificates, and nothing after the last.
fn bundle(context: &Scene<'_>, object: &Object, tree: &Tree, is_for_installer: bool, findings: &mut Findings) {
    let mut report = |rule, message: String, is_error: bool| {
        findings.on_line(rule, object, "", tree.line, message).error_if(is_error && !matches!(context.mode, Mode::Dump));
    };
    let text = tree.text();
    let blocks = match pem::blocks(text) {
        Ok(blocks) if !blocks.is_empty() => blocks,
        Ok(_) => {
            return report(
                Rule::TrustBundleSyntax,
                "the trust bundle holds no PEM certificate, so it is refused".to_owned(),
                true,
            );
        }
        Err(error) => {
            return report(
                Rule::TrustBundleSyntax,
                format!("the trust bundle does not parse (its {error}), so it is refused"),
                true,
            );
        }
    };
    if blocks.iter().any(pem::Block::is_private_key) {
        report(
            Rule::TrustBundleExcess,
            "the trust bundle holds a private key, which would be published to every node".to_owned(),
            true,
        );
    }
    let certificates: Vec<Certificate> = blocks.iter().filter_map(Certificate::of).collect();
    if let Some(index) = blocks.iter().position(|block| !block.is_private_key() && Certificate::of(block).is_none()) {
        report(
            Rule::TrustBundleSyntax,
            format!("block {} of the trust bundle is no certificate that parses", index + 1),
            true,
        );
    } else if is_for_installer && blocks.last().is_some_and(|last| last.span.end < text.len()) {
        report(
            Rule::TrustBundleSyntax,
            "text or a blank line follows the last certificate, which the installer refuses".to_owned(),
            true,
        );
    }
    if certificates.len() >= SYSTEM_BUNDLE_SIZE {
        return report(
            Rule::TrustBundleExcess,
            format!("the trust bundle has {} certificates, like a whole system bundle", certificates.len()),
            false,
        );
    }
    let leaves: Vec<&str> =
        certificates.iter().filter(|one| !one.is_ca || one.is_version_1).map(|one| one.subject.as_str()).collect();
    if !leaves.is_empty() {
        report(Rule::TrustBundleNotCa, format!("not a version 3 CA certificate: {}", listed(leaves, 2)), false);
    }
    let describe =
        |one: &Certificate| format!("{} (valid {} to {})", one.subject, day(one.not_before), day(one.not_after));
    let untimely: Vec<String> =
        certificates.iter().filter(|one| !(one.not_before..=one.not_after).contains(&context.at)).map(describe).collect();
    if !untimely.is_empty() {
        report(Rule::TrustBundleDates, format!("not valid on {}: {}", day(context.at), listed(untimely, 2)), false);
    }
}
