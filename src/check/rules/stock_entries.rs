//! Rules for a config that sets a file, unit or drop-in which the operator sets too. Either the site's copy hides every
//! later release's change to it, or it loses to the operator's and has no effect.

use super::contents::advice_for_generated_file;
use super::harm::is_essential_unit;
use crate::check::catalogue::Rule;
use crate::check::context::RuleContext;
use crate::check::finding::FindingList;
use crate::cluster::overrides::{EntryTarget, OverrideWinner, PoolEntries, SourceEntry};
use crate::cluster::prediction::PoolPrediction;
use crate::generate::config::template_role;
use crate::generate::runtime::STORAGE_CONF;
use crate::model::paths;
use crate::model::release::ReleaseFeature;

/// OpenShift's documentation tells users to replace these files.
const MEANT_TO_BE_REPLACED: [&str; 2] = ["/etc/chrony.conf", "/etc/multipath.conf"];
/// The supported way to change each of these stock files, or the files below each of these folders.
const SUPPORTED_WAYS: [(&str, &str); 10] = [
    (
        paths::CRIO_DROP_INS,
        "Use a ContainerRuntimeConfig, or put only the keys that you change in a file of your own, such as /etc/crio/crio.conf.d/99-site.",
    ),
    (
        STORAGE_CONF,
        "Use a ContainerRuntimeConfig where it has the setting, or set storage_option in a CRI-O drop-in of your own.",
    ),
    ("/etc/containers/registries.d", "Use a ClusterImagePolicy, or a file with a name of your own in the same folder."),
    ("/etc/node-sizing-enabled.env", "Set autoSizingReserved or systemReserved in a KubeletConfig."),
    (paths::PROXY_ENV, "Change the Proxy named cluster."),
    (
        paths::TRUST_BUNDLE,
        "Add the CA to the ConfigMap that the Proxy's trustedCA names, or put it in a file of your own in the same folder.",
    ),
    (paths::CLOUD_CONF, "Change the ConfigMap openshift-config/cloud-provider-config."),
    ("/etc/sysctl.d", "Put your values in a file of your own whose name sorts later, or use a Tuned."),
    ("/etc/NetworkManager/conf.d", "Put your settings in a file of your own whose name sorts later."),
    ("/etc/systemd/system.conf.d", "Put your settings in a file of your own whose name sorts later."),
];

/// A site's entry, and the operator's config that sets the same target.
struct StockClash<'a> {
    target: &'a EntryTarget,
    site: &'a SourceEntry,
    stock_config: &'a str,
    winner: OverrideWinner,
}

pub fn check(context: &RuleContext<'_>, findings: &mut FindingList) {
    for (prediction, entries) in context.predictions.iter().zip(context.pool_entries()) {
        if prediction.inputs.has_stock_config() {
            for clash in entries.overrides() {
                let stock_config = clash.stock.source.name();
                let clash = StockClash { target: clash.target, site: clash.site, stock_config, winner: clash.winner };
                report_clash(context, &clash, findings);
            }
        } else {
            check_without_stock_configs(context, prediction, entries, findings);
        }
    }
}

/// Reports the clashes with those stock entries that are known although the stock configs are not at hand.
fn check_without_stock_configs(
    context: &RuleContext<'_>,
    prediction: &PoolPrediction,
    entries: &PoolEntries,
    findings: &mut FindingList,
) {
    if entries.site.is_empty() {
        return;
    }
    let role = template_role(prediction.pool().name());
    for (stock_config, target) in known_stock_entries(context, role) {
        let Some((target, site)) = entries.site.get_key_value(&target) else { continue };
        // Configs that are not at hand write these files too, so the winner is unknown. Another rule says that.
        let is_generated = target.path().is_some_and(|path| advice_for_generated_file(&path).is_some());
        if is_generated {
            continue;
        }
        let follows_worker_configs =
            context.release().has(ReleaseFeature::WORKER_CONFIGS_FIRST) && site.source.role() != Some(role);
        let merges_later = follows_worker_configs || site.source.name() > stock_config.as_str();
        let winner = if merges_later { OverrideWinner::Site } else { OverrideWinner::Operator };
        report_clash(context, &StockClash { target, site, stock_config: &stock_config, winner }, findings);
    }
}

/// Returns each stock entry that the templates show, or else those that every cluster has, with its config's name.
fn known_stock_entries(context: &RuleContext<'_>, role: &str) -> Vec<(String, EntryTarget)> {
    if let Some(templates) = &context.operator.templates {
        let entries = templates.unconditional_entries(role).into_iter();
        return entries.map(|entry| (entry.config, EntryTarget::from_path(&entry.path))).collect();
    }
    let mut entries = vec![(format!("01-{role}-kubelet"), EntryTarget::Unit("kubelet.service".to_owned()))];
    if context.release().has(ReleaseFeature::STOCK_CRIO_DROP_IN) {
        entries.push((format!("01-{role}-container-runtime"), EntryTarget::from_path(paths::STOCK_CRIO_DROP_IN)));
    }
    entries
}

fn report_clash(context: &RuleContext<'_>, clash: &StockClash<'_>, findings: &mut FindingList) {
    let StockClash { target, site, stock_config, winner } = *clash;
    // The OS image, which has no path, has a rule of its own. So has a mask on a unit that the node needs.
    let Some(path) = target.path() else { return };
    let masks_essential_unit = site.is_masked_unit() && is_essential_unit(paths::file_name(&path));
    let is_documented = MEANT_TO_BE_REPLACED.contains(&path.as_str()) && winner == OverrideWinner::Site;
    if masks_essential_unit || is_documented || !context.judges_config(&site.source) {
        return;
    }
    let (rule, message) = match winner {
        OverrideWinner::Operator => (
            Rule::LosesToStockEntry,
            format!(
                "{target} is also set by the operator's {stock_config}, which wins, so this copy never reaches a node"
            ),
        ),
        OverrideWinner::Site if site.is_masked_unit() => (
            Rule::ReplacesStockEntry,
            format!(
                "this config masks {target}, which the operator's {stock_config} provides and other stock units may need"
            ),
        ),
        OverrideWinner::Site => (
            Rule::ReplacesStockEntry,
            format!(
                "this config replaces {target} of the operator's {stock_config}, so the nodes will miss every later change to it"
            ),
        ),
    };
    let rule = if advice_for_generated_file(&path).is_some() { Rule::GeneratedFile } else { rule };
    let field = format!("spec.config.storage.files[{path}].path");
    let finding = findings.on_line(rule, &site.source, &field, site.line(), message);
    if site.is_masked_unit() {
        finding.fix("Remove the mask, unless Red Hat's documentation or support has told you to set it.");
    } else if let Some(advice) = supported_way(target) {
        finding.fix(advice);
    }
}

/// Returns the advice on how to change `target` without replacing it, if there is a particular way.
pub fn supported_way(target: &EntryTarget) -> Option<String> {
    if let Some(advice) = target.path().and_then(|path| advice_for_generated_file(&path)) {
        return Some(advice.to_owned());
    }
    match target {
        EntryTarget::Unit(unit) if unit == "kubelet.service" => Some(
            "Use a KubeletConfig for the kubelet's settings, and a drop-in of kubelet.service for the unit's own."
                .to_owned(),
        ),
        EntryTarget::Unit(unit) => {
            Some(format!("Leave the unit as it is, and put only your changes in a drop-in of {unit}."))
        }
        EntryTarget::DropIn { name, .. } => {
            Some(format!("Put only your changes in a drop-in of your own, with a name that sorts after {name}."))
        }
        EntryTarget::File(path) => {
            let way = SUPPORTED_WAYS.iter().find(|(place, _)| path == place || paths::is_below(path, place));
            way.map(|(_, advice)| (*advice).to_owned())
        }
        EntryTarget::OsImage => None,
    }
}
