//! The rule for extensions on Fedora CoreOS, where the daemon installs each extension's name as a package.

use crate::check::catalogue::{Rule, Severity};
use crate::check::context::RuleContext;
use crate::check::finding::FindingList;
use crate::model::release::ReleaseFeature;

/// The extensions that are not named after a package, with the packages that they stand for elsewhere.
const PACKAGES_OF_EXTENSIONS: [(&str, &str); 5] = [
    ("sandboxed-containers", "kata-containers"),
    ("kerberos", "krb5-workstation and libkadm5"),
    ("ipsec", "NetworkManager-libreswan and libreswan"),
    ("wasm", "crun-wasm"),
    ("two-node-ha", "pacemaker, pcs and fence-agents-all"),
];

/// Whether the cluster is OKD on Fedora CoreOS. OKD on CentOS Stream CoreOS has `scos` in its version, and treats
/// extensions as OpenShift does.
pub fn installs_extensions_as_packages(context: &RuleContext<'_>) -> bool {
    context.has(ReleaseFeature::OKD_ON_FEDORA)
        && context.version.as_ref().is_some_and(|version| version.is_okd() && !version.text.contains("scos"))
}

pub fn check(context: &RuleContext<'_>, findings: &mut FindingList) {
    if !installs_extensions_as_packages(context) {
        return;
    }
    for (config, _) in &context.configs {
        for extension in config.spec().get("extensions").items() {
            let Some((name, packages)) = PACKAGES_OF_EXTENSIONS.iter().find(|(name, _)| *name == extension.text())
            else {
                continue;
            };
            let message = format!(
                "on Fedora CoreOS an extension is a package name, and {name} is none, so the node cannot install it"
            );
            findings
                .on_line(Rule::KernelOrExtension, config, "spec.extensions", extension.line, message)
                .severity(Severity::Warning)
                .fix(format!("Write {packages}."));
        }
    }
}
