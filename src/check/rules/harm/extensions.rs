//! The rule for extensions on Fedora CoreOS, where the daemon installs each extension's name as a package.

use crate::check::catalogue::{Rule, Severity};
use crate::check::context::RuleContext;
use crate::check::finding::FindingList;
use crate::model::extensions;
use crate::model::release::ReleaseFeature;
use crate::model::words::join_with_and;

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
            let name = extension.text();
            let Some(packages) = extensions::listed_packages(name).filter(|packages| !packages.contains(&name)) else {
                continue;
            };
            let message = format!(
                "on Fedora CoreOS an extension is a package name, and {name} is none, so the node cannot install it"
            );
            findings
                .on_line(Rule::KernelOrExtension, config, "spec.extensions", extension.line, message)
                .severity(Severity::Warning)
                .fix(format!("Write {}.", join_with_and(packages, 3)));
        }
    }
}
