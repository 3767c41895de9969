//! Rules for what a config takes for granted in the node's operating system: that the owners of its files exist, and
//! that the units which it enables, disables or masks do.

use std::collections::HashSet;

use super::{concrete_objects, stock_os};
use crate::check::catalogue::{Rule, Severity};
use crate::check::context::{ManifestUse, RuleContext};
use crate::check::finding::FindingList;
use crate::check::rules::entries_with_routes;
use crate::content::quotable;
use crate::content::secrets::InputText;
use crate::model::ignition::{FILES, IgnitionConfig, IgnitionFile, IgnitionUnit, LINKS, UNITS, USERS};
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::paths;
use crate::model::release::ReleaseFeature;
use crate::model::words::truncate_with_ellipsis;
use crate::render::spec_fields::OS_IMAGE;

const OWNERS: [&str; 2] = ["user", "group"];
const UNIT_DIRECTORIES: [&str; 2] = ["/etc/systemd/system", "/usr/local/lib/systemd/system"];

/// Whether a node does not come back from a reboot without this unit.
pub fn is_essential_unit(name: &str) -> bool {
    matches!(name, "kubelet.service" | "crio.service")
}

/// The accounts and units that the configs among the inputs add to the stock OS, in whichever pool.
#[derive(Default)]
struct OsAdditions {
    accounts: HashSet<InputText>,
    units: HashSet<String>,
    /// Packages or a custom image may bring anything.
    has_more_software: bool,
}

impl OsAdditions {
    /// Records the accounts, units and software that `config` creates.
    fn add_created_by(&mut self, config: &KubeObject) {
        let ignition = IgnitionConfig::from_spec(config.spec());
        let accounts = [USERS, "passwd.groups"].into_iter().flat_map(|list| ignition.0.at(list).items());
        self.accounts.extend(accounts.map(|account| account.get("name").text().to_owned().into()));
        for entry in files_and_links(ignition) {
            if UNIT_DIRECTORIES.contains(&paths::parent(entry.path())) {
                self.units.insert(paths::file_name(entry.path()).to_owned());
            } else if paths::is_below(entry.path(), "/etc/sysusers.d") {
                let text = quotable::file_text(entry).unwrap_or_default();
                let names = text.borrowed().lines().filter_map(|line| line.split_whitespace().nth(1));
                self.accounts.extend(names.map(|name| name.to_text()));
            }
        }
        for unit in ignition.units().filter(|unit| !unit.0.get("contents").is_zero()) {
            self.units.insert(unit.name().to_owned());
        }
        let has_extensions = !config.spec().get("extensions").is_zero();
        let has_custom_image = !config.spec().get(OS_IMAGE).is_zero() && !config.is_operator_made();
        self.has_more_software |= has_extensions || has_custom_image;
    }

    /// Records the owners and units that a config of the running cluster relies on. The nodes show that they exist.
    fn add_used_by(&mut self, running_config: &KubeObject) {
        let ignition = IgnitionConfig::from_spec(running_config.spec());
        for entry in files_and_links(ignition) {
            let names = OWNERS.iter().filter_map(|owner| entry.0.get(owner).get("name").non_empty());
            self.accounts.extend(names.map(|name| name.to_owned().into()));
        }
        for unit in ignition.units().filter(|unit| unit.0.has("enabled")) {
            self.units.insert(unit.name().to_owned());
        }
    }

    /// Whether the OS or a config provides the unit. An instance such as `a@b.service` comes from `a@.service`.
    fn has_unit(&self, name: &str) -> bool {
        let template = name.split_once('@').map(|(stem, _)| format!("{stem}@.{}", paths::extension(name)));
        stock_os::has_unit(name) || self.units.contains(name) || template.is_some_and(|name| self.units.contains(&name))
    }

    /// Returns the severity for an account or unit that was not found, which other software may still bring.
    fn severity_of_absence(&self) -> Severity {
        if self.has_more_software { Severity::Note } else { Severity::Warning }
    }
}

pub fn check(context: &RuleContext<'_>, findings: &mut FindingList) {
    // A dump's nodes already run its configs, so there is nothing to guess.
    if matches!(context.mode, ManifestUse::Dump) {
        return;
    }
    let configs: Vec<&KubeObject> = concrete_objects(context).filter(|object| object.is_source_config()).collect();
    let is_layered = context.applied.objects().last_with_kind(ObjectKind::MachineOsConfig).is_some();
    let mut additions = OsAdditions { has_more_software: is_layered, ..OsAdditions::default() };
    for config in &configs {
        additions.add_created_by(config);
    }
    for config in context.cluster.source_configs() {
        additions.add_created_by(config);
        additions.add_used_by(config);
    }
    for config in configs {
        check_owners(config, &additions, findings);
        check_units(context, config, &additions, findings);
    }
}

fn files_and_links(ignition: IgnitionConfig<'_>) -> impl Iterator<Item = IgnitionFile<'_>> {
    [FILES, LINKS].into_iter().flat_map(move |list| ignition.0.at(list).items()).map(IgnitionFile)
}

/// Reports, once for each name, a file's user or group that nothing creates.
fn check_owners(config: &KubeObject, additions: &OsAdditions, findings: &mut FindingList) {
    let mut reported = HashSet::new();
    for (route, entry) in entries_with_routes(config, FILES) {
        for owner in OWNERS {
            let Some(name) = entry.get(owner).get("name").non_empty() else { continue };
            let exists = stock_os::has_account(name) || additions.accounts.contains(&name.to_owned().into());
            if exists || entry.get(owner).has("id") || reported.contains(name) {
                continue;
            }
            reported.insert(name);
            let message = format!(
                "{} belongs to the {owner} {}, which neither the OS nor a config creates; without it the daemon cannot write the file",
                IgnitionFile(entry).path(),
                truncate_with_ellipsis(name, 60)
            );
            let line = entry.line_at(&format!("{owner}.name"));
            findings
                .on_line(Rule::UnknownOwner, config, &format!("{route}.{owner}"), line, message)
                .severity(additions.severity_of_absence());
        }
    }
}

/// Reports an essential unit that is masked, and a unit that is enabled or disabled although nothing provides it.
fn check_units(context: &RuleContext<'_>, config: &KubeObject, additions: &OsAdditions, findings: &mut FindingList) {
    for (route, entry) in entries_with_routes(config, UNITS) {
        let name = IgnitionUnit(entry).name();
        if entry.get("mask").is_true() {
            if is_essential_unit(name) {
                let message = format!("{name} is masked, so the node does not come back from its reboot");
                findings.on_line(
                    Rule::MaskedEssentialUnit,
                    config,
                    &format!("{route}.mask"),
                    entry.line_at("mask"),
                    message,
                );
            }
            continue;
        }
        let Some(is_enabled) = entry.get("enabled").as_bool() else { continue };
        if additions.has_unit(name) {
            continue;
        }
        let consequence = if context.release().has(ReleaseFeature::DAEMON_FAILS_ON_ABSENT_UNIT) {
            "the daemon degrades a running node"
        } else if !is_enabled {
            continue;
        } else if context.known_release.is_none() {
            "nothing runs, and before 4.20 the daemon degrades the node"
        } else {
            "nothing runs"
        };
        let verb = if is_enabled { "enabled" } else { "disabled" };
        let message = format!(
            "{name} is {verb}, but no config gives its contents and the OS is not known to ship it; without it {consequence}"
        );
        findings
            .on_line(Rule::UnknownUnit, config, &format!("{route}.name"), entry.line_at("name"), message)
            .severity(additions.severity_of_absence());
    }
}
