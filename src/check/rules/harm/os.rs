//! What a config takes for granted in the node's operating system: the owners of its files, and the units it switches.

use std::collections::HashSet;

use super::{judged, shipped};
use crate::check::catalogue::{Rule, Severity};
use crate::check::finding::Findings;
use crate::check::rules::entries;
use crate::check::scene::{Mode, Scene};
use crate::content::payload;
use crate::model::ignition::{FILES, File, Ignition, LINKS, UNITS, USERS, Unit};
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects};
use crate::model::paths;
use crate::model::release::Feature;
use crate::model::words::clipped;
use crate::render::spec_fields::OS_IMAGE;

const OWNERS: [&str; 2] = ["user", "group"];
const UNIT_DIRECTORIES: [&str; 2] = ["/etc/systemd/system", "/usr/local/lib/systemd/system"];
/// Without these a node does not come back.
const ESSENTIAL_UNITS: [&str; 2] = ["kubelet.service", "crio.service"];

/// What the configs at hand add to the stock system, in whichever pool.
#[derive(Default)]
struct Provided {
    accounts: HashSet<String>,
    units: HashSet<String>,
    /// Packages or a custom image may bring anything.
    has_more_software: bool,
}

impl Provided {
    fn add(&mut self, config: &Object, is_running: bool) {
        let ignition = Ignition::of_spec(config.spec());
        let accounts = [USERS, "passwd.groups"].into_iter().flat_map(|list| ignition.0.at(list).items());
        self.accounts.extend(accounts.map(|account| account.get("name").text().to_owned()));
        for entry in [FILES, LINKS].into_iter().flat_map(|list| ignition.0.at(list).items()).map(File) {
            if UNIT_DIRECTORIES.contains(&paths::parent(entry.path())) {
                self.units.insert(paths::file_name(entry.path()).to_owned());
            } else if paths::is_below(entry.path(), "/etc/sysusers.d") {
                let text = payload::text_of(entry).unwrap_or_default();
                self.accounts.extend(text.lines().filter_map(|line| line.split_whitespace().nth(1)).map(str::to_owned));
            }
            // What running nodes already go by exists.
            if is_running {
                self.accounts.extend(
                    OWNERS.iter().filter_map(|owner| entry.0.get(owner).get("name").non_empty()).map(str::to_owned),
                );
            }
        }
        let is_there = |unit: &Unit<'_>| !unit.0.get("contents").is_zero() || is_running && unit.0.has("enabled");
        self.units.extend(ignition.units().filter(is_there).map(|unit| unit.name().to_owned()));
        self.has_more_software |= !config.spec().get("extensions").is_zero()
            || !config.spec().get(OS_IMAGE).is_zero() && !config.is_operator_made();
    }

    /// An instance comes from its template.
    fn has_unit(&self, name: &str) -> bool {
        let template = name.split_once('@').map(|(stem, _)| format!("{stem}@.{}", paths::extension(name)));
        shipped::is_unit(name) || self.units.contains(name) || template.is_some_and(|name| self.units.contains(&name))
    }

    fn severity(&self) -> Severity {
        if self.has_more_software { Severity::Note } else { Severity::Warning }
    }
}

pub fn check(context: &Scene<'_>, findings: &mut Findings) {
    // A dump's nodes have shown what they make of its configs.
    if matches!(context.mode, Mode::Dump) {
        return;
    }
    let configs: Vec<&Object> = judged(context).filter(|object| object.is_source()).collect();
    let is_layered = context.state.objects().last_of(Kind::MachineOsConfig).is_some();
    let mut provided = Provided { has_more_software: is_layered, ..Provided::default() };
    configs.iter().for_each(|config| provided.add(config, false));
    context.cluster.sources().for_each(|config| provided.add(config, true));
    for config in configs {
        owners(config, &provided, findings);
        units(context, config, &provided, findings);
    }
}

fn owners(config: &Object, provided: &Provided, findings: &mut Findings) {
    let mut reported = HashSet::new();
    for (route, entry) in entries(config, FILES) {
        for owner in OWNERS {
            let Some(name) = entry.get(owner).get("name").non_empty() else { continue };
            if entry.get(owner).has("id")
                || shipped::is_account(name)
                || provided.accounts.contains(name)
                || !reported.insert(name)
            {
                continue;
            }
            let message = format!(
                "{} belongs to the {owner} {}, which neither the OS nor a config creates; without it the daemon cannot write the file",
                File(entry).path(),
                clipped(name, 60)
            );
            let line = entry.line_at(&format!("{owner}.name"));
            findings
                .on_line(Rule::UnknownOwner, config, &format!("{route}.{owner}"), line, message)
                .severity(provided.severity());
        }
    }
}

fn units(context: &Scene<'_>, config: &Object, provided: &Provided, findings: &mut Findings) {
    for (route, entry) in entries(config, UNITS) {
        let name = Unit(entry).name();
        if entry.get("mask").is_true() {
            if ESSENTIAL_UNITS.contains(&name) {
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
        let Some(is_enabled) = entry.get("enabled").as_bool().filter(|_| !provided.has_unit(name)) else { continue };
        let consequence = match (context.release().has(Feature::DAEMON_FAILS_ON_ABSENT_UNIT), is_enabled) {
            (true, _) => "the daemon degrades a running node",
            (false, true) if context.known_release.is_none() => {
                "nothing runs, and before 4.20 the daemon degrades the node"
            }
            (false, true) => "nothing runs",
            (false, false) => continue,
        };
        let verb = if is_enabled { "enabled" } else { "disabled" };
        let message = format!(
            "{name} is {verb}, but no config gives its contents and the OS is not known to ship it; without it {consequence}"
        );
        findings
            .on_line(Rule::UnknownUnit, config, &format!("{route}.name"), entry.line_at("name"), message)
            .severity(provided.severity());
    }
}
