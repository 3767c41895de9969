//! Rules for the additional trust bundle: what it holds, and whether bootstrap and the cluster read the same one.

use crate::check::catalogue::Rule;
use crate::check::context::{ManifestUse, RuleContext};
use crate::check::finding::FindingList;
use crate::content::certificate::{Certificate, format_date};
use crate::content::pem;
use crate::input::install::BUNDLE_FILE;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::paths;
use crate::model::proxy::ClusterProxy;
use crate::model::tree::JsonTree;
use crate::model::well_known_objects::{BUNDLE_KEY, USER_BUNDLE, USER_NAMESPACE};
use crate::model::words::join_with_and;

/// From this many certificates on, a bundle looks like a copy of a system's own, which has about 140.
const SYSTEM_BUNDLE_SIZE: usize = 100;

/// Where a trust bundle is given. The installer is stricter than the operator: it allows nothing after the last block.
#[derive(Clone, Copy, PartialEq, Eq)]
enum BundleLocation {
    ConfigMap,
    InstallConfig,
}

pub fn check(context: &RuleContext<'_>, findings: &mut FindingList) {
    let bundles = context
        .objects
        .with_kind(ObjectKind::ConfigMap)
        .filter(|object| object.name() == USER_BUNDLE && object.namespace() == USER_NAMESPACE);
    for object in bundles {
        let bundle = object.tree.get("data").get(BUNDLE_KEY);
        if !bundle.is_zero() && !object.is_policy_template() {
            check_bundle(context, object, bundle, BundleLocation::ConfigMap, findings);
        }
        if context.is_at_install(object) && paths::file_name(&object.file) != BUNDLE_FILE && object.wrapper.is_none() {
            let message = format!(
                "the bootstrap render reads {USER_BUNDLE} only from {BUNDLE_FILE}, so the two renders get different bundles"
            );
            findings.at(Rule::TrustedCaElsewhere, object, "metadata.name", message);
        }
    }
    if let Some(config) = context.install_config_object()
        && let Some(text) = config.tree.find("additionalTrustBundle").filter(|text| !text.is_zero())
    {
        check_bundle(context, &config, text, BundleLocation::InstallConfig, findings);
    }
    for proxy in context.objects.with_kind(ObjectKind::Proxy).filter(|proxy| context.is_at_install(proxy)) {
        if let Some(name) = ClusterProxy(&proxy.tree).trusted_ca().filter(|name| *name != USER_BUNDLE) {
            let message = format!(
                "the cluster adds the certificates of {name} to the nodes' bundle, and the bootstrap render does not"
            );
            findings.at(Rule::TrustedCaElsewhere, proxy, ClusterProxy::TRUSTED_CA, message);
        }
    }
}

/// Reports what is wrong with the PEM text in `bundle`, which is a value in `object`.
fn check_bundle(
    context: &RuleContext<'_>,
    object: &KubeObject,
    bundle: &JsonTree,
    location: BundleLocation,
    findings: &mut FindingList,
) {
    for problem in bundle_problems(context, bundle.text(), location) {
        let is_error = problem.is_fatal && !matches!(context.mode, ManifestUse::Dump);
        findings.on_line(problem.rule, object, "", bundle.line, problem.message).error_if(is_error);
    }
}

/// One thing that is wrong with a trust bundle.
struct BundleProblem {
    rule: Rule,
    message: String,
    /// The bundle is refused, or must not be published.
    is_fatal: bool,
}

impl BundleProblem {
    fn fatal(rule: Rule, message: impl Into<String>) -> Self {
        Self { rule, message: message.into(), is_fatal: true }
    }

    fn warning(rule: Rule, message: String) -> Self {
        Self { rule, message, is_fatal: false }
    }
}

fn bundle_problems(context: &RuleContext<'_>, text: &str, location: BundleLocation) -> Vec<BundleProblem> {
    let blocks = match pem::parse_blocks(text) {
        Ok(blocks) if !blocks.is_empty() => blocks,
        Ok(_) => {
            let message = "the trust bundle holds no PEM certificate, so it is refused";
            return vec![BundleProblem::fatal(Rule::TrustBundleSyntax, message)];
        }
        Err(error) => {
            let message = format!("the trust bundle does not parse (its {error}), so it is refused");
            return vec![BundleProblem::fatal(Rule::TrustBundleSyntax, message)];
        }
    };
    let mut problems = Vec::new();
    if blocks.iter().any(pem::PemBlock::is_private_key) {
        let message = "the trust bundle holds a private key, which would be published to every node";
        problems.push(BundleProblem::fatal(Rule::TrustBundleExcess, message));
    }
    let has_trailing_text = blocks.last().is_some_and(|last| last.span.end < text.len());
    if let Some(index) =
        blocks.iter().position(|block| !block.is_private_key() && Certificate::from_pem_block(block).is_none())
    {
        let message = format!("block {} of the trust bundle is no certificate that parses", index + 1);
        problems.push(BundleProblem::fatal(Rule::TrustBundleSyntax, message));
    } else if location == BundleLocation::InstallConfig && has_trailing_text {
        let message = "text or a blank line follows the last certificate, which the installer refuses";
        problems.push(BundleProblem::fatal(Rule::TrustBundleSyntax, message));
    }
    let certificates: Vec<Certificate> = blocks.iter().filter_map(Certificate::from_pem_block).collect();
    problems.extend(certificate_problems(context, &certificates));
    problems
}

/// Returns the warnings about certificates that parse: too many, not CAs, or not valid today.
fn certificate_problems(context: &RuleContext<'_>, certificates: &[Certificate]) -> Vec<BundleProblem> {
    if certificates.len() >= SYSTEM_BUNDLE_SIZE {
        let message = format!("the trust bundle has {} certificates, like a whole system bundle", certificates.len());
        return vec![BundleProblem::warning(Rule::TrustBundleExcess, message)];
    }
    let mut not_authorities = Vec::new();
    let mut out_of_date = Vec::new();
    for Certificate { subject, not_before, not_after, is_ca, is_version_1, .. } in certificates {
        if !is_ca || *is_version_1 {
            not_authorities.push(subject.as_str());
        }
        if !(*not_before..=*not_after).contains(&context.at) {
            out_of_date.push(format!("{subject} (valid {} to {})", format_date(*not_before), format_date(*not_after)));
        }
    }
    let mut problems = Vec::new();
    if !not_authorities.is_empty() {
        let message = format!("not a version 3 CA certificate: {}", join_with_and(not_authorities, 2));
        problems.push(BundleProblem::warning(Rule::TrustBundleNotCa, message));
    }
    if !out_of_date.is_empty() {
        let message = format!("not valid on {}: {}", format_date(context.at), join_with_and(out_of_date, 2));
        problems.push(BundleProblem::warning(Rule::TrustBundleDates, message));
    }
    problems
}
