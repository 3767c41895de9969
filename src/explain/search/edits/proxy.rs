//! Proxy settings, changed at once in every file that repeats them.

use std::ops::Range;
use std::sync::Arc;

use super::{Clues, Edit, Odds, Suspects};
use crate::content::proxy::{self, ProxyAssignment};
use crate::content::secrets::mark_as_input;
use crate::content::syntax::lines_with_offsets;
use crate::explain::search::draft::{Draft, Slot};
use crate::explain::search::start::Start;
use crate::explain::search::text::Text;
use crate::model::install_config::InstallConfig;
use crate::model::kind::ObjectKind;
use crate::model::object::ObjectLookup;
use crate::model::paths;
use crate::model::words::{distinct, join_with_and};

const KIND: &str = "NO_PROXY entries";
const METADATA_ADDRESS: &str = "169.254.169.254";
const LOADS_PROXY_FILE: &str = "EnvironmentFile=";

struct Hosts {
    slots: Arc<[Slot]>,
    hosts: Vec<String>,
    is_added: bool,
}

impl Edit for Hosts {
    fn describe(&self) -> String {
        format!(
            "{} {} in NO_PROXY",
            if self.is_added { "with" } else { "without" },
            mark_as_input(join_with_and(&self.hosts, 3))
        )
    }

    fn apply(&self, draft: &mut Draft<'_>) -> bool {
        let mut changed = false;
        for (slot, host) in self.slots.iter().flat_map(|slot| self.hosts.iter().map(move |host| (slot, host))) {
            let Some(text) = draft.text(slot) else { continue };
            let current = text.current().into_owned();
            for assignment in proxy::find_assignments(&current).into_iter().filter(ProxyAssignment::is_no_proxy).rev() {
                let (value, offset) = (&current[assignment.value.clone()], assignment.value.start);
                if let Some((range, with)) = if self.is_added {
                    insertion(value, host)
                } else {
                    removal(value, host).map(|range| (range, String::new()))
                } {
                    text.splice(offset + range.start..offset + range.end, &with);
                    changed = true;
                }
            }
        }
        changed
    }
}

fn entries(value: &str) -> impl Iterator<Item = (usize, &str)> {
    value.split(',').scan(0, |next, entry| Some((std::mem::replace(next, *next + entry.len() + 1), entry)))
}

fn removal(value: &str, host: &str) -> Option<Range<usize>> {
    let (start, entry) = entries(value).find(|(_, entry)| entry.trim() == host)?;
    Some(if start == 0 { 0..value.len().min(entry.len() + 1) } else { start - 1..start + entry.len() })
}

/// Both the installer and the network operator sort the list.
fn insertion(value: &str, host: &str) -> Option<(Range<usize>, String)> {
    match entries(value).find(|(_, entry)| *entry > host) {
        _ if removal(value, host).is_some() => None,
        Some((start, _)) => Some((start..start, format!("{host},"))),
        None => Some((value.len()..value.len(), format!(",{host}"))),
    }
}

/// An empty `value` takes the line out, as the templates do.
pub fn set_variable(text: &mut Text, variable: &str, value: &str) -> bool {
    let current = text.current().into_owned();
    let assignments = proxy::find_assignments(&current).into_iter().rev();
    let different = assignments.filter(|assignment| {
        assignment.variable.eq_ignore_ascii_case(variable) && current[assignment.value.clone()] != *value
    });
    different
        .map(|assignment| {
            text.splice(assignment.own_line.filter(|_| value.is_empty()).unwrap_or(assignment.value), value)
        })
        .count()
        > 0
}

struct NoProxyAtAll(Vec<Slot>);

fn proxy_lines(text: &str) -> Vec<Range<usize>> {
    let loaders = lines_with_offsets(text)
        .filter(|(_, line)| line.trim().strip_prefix(LOADS_PROXY_FILE) == Some(paths::PROXY_ENV));
    let mut lines: Vec<Range<usize>> =
        proxy::find_assignments(text).into_iter().filter_map(|assignment| assignment.own_line).collect();
    lines.extend(loaders.map(|(offset, line)| offset..offset + line.len()));
    lines.sort_by_key(|line| line.start);
    lines
}

impl Edit for NoProxyAtAll {
    fn describe(&self) -> String {
        "without any proxy".to_owned()
    }

    fn apply(&self, draft: &mut Draft<'_>) -> bool {
        let mut changed = false;
        for slot in &self.0 {
            let Some(text) = draft.text(slot) else { continue };
            let (lines, length) = (proxy_lines(&text.current()), text.len());
            lines.iter().rev().for_each(|line| text.splice(line.clone(), ""));
            changed |= !lines.is_empty();
            // A drop-in has its [Service] only for the proxy, and a template's text never ends in a blank line.
            if lines.last().is_some_and(|last| last.end == length) {
                let current = text.current().into_owned();
                let rest = current.strip_suffix("[Service]\n").unwrap_or(&current).trim_end_matches('\n');
                text.splice(rest.len()..current.len(), if rest.is_empty() { "" } else { "\n" });
            }
        }
        changed
    }
}

pub fn find(start: &Start, clues: &Clues<'_>, suspects: &mut Suspects) {
    let (mut slots, mut present) = (Vec::new(), Vec::new());
    for (slot, original) in &start.texts.all {
        for assignment in proxy::find_assignments(&original.text).into_iter().filter(ProxyAssignment::is_no_proxy) {
            present.extend(proxy::no_proxy_hosts(&original.text[assignment.value]).map(str::to_owned));
            slots.push(slot.clone());
        }
    }
    let (slots, present): (Arc<[Slot]>, _) = (distinct(slots).into(), distinct(present));
    let mut using: Vec<Slot> = start
        .texts
        .all
        .iter()
        .filter(|(_, original)| !proxy_lines(&original.text).is_empty())
        .map(|(slot, _)| slot.clone())
        .collect();
    if start.texts.all.iter().any(|(_, original)| !proxy::find_assignments(&original.text).is_empty()) {
        suspects.add("the proxy", Odds::Plausible, [NoProxyAtAll(using.clone())]);
        // A user's own files keep their proxy lines.
        let written_by_users = start.written_by_users();
        let count = using.len();
        using.retain(|slot| !written_by_users.contains(slot));
        suspects.add("the proxy", Odds::Plausible, (using.len() < count).then_some(NoProxyAtAll(using)));
    }
    if slots.is_empty() {
        return;
    }
    let edit = |is_added: bool| {
        let slots = slots.clone();
        move |hosts: Vec<String>| Hosts { slots: slots.clone(), hosts, is_added }
    };
    let alone = |host: &String| vec![host.clone()];
    let is_standard = |host: &&String| {
        matches!(host.as_str(), ".cluster.local" | ".svc" | "localhost" | "127.0.0.1") || host.starts_with("api-int.")
    };
    suspects.add(KIND, Odds::Likely, present.iter().filter(|host| !is_standard(host)).map(alone).map(edit(false)));
    suspects.add(KIND, Odds::Plausible, present.iter().filter(is_standard).map(alone).map(edit(false)));

    let groups = known_groups(&present, clues);
    let part = |group: &Vec<String>, is_present: bool| {
        group.iter().filter(|host| present.contains(host) == is_present).cloned().collect::<Vec<_>>()
    };
    for is_added in [false, true] {
        let several = groups.iter().map(|group| part(group, !is_added)).filter(|hosts| hosts.len() > 1);
        suspects.add(KIND, Odds::Plausible, distinct(several).into_iter().map(edit(is_added)));
    }
    let absent = distinct(groups.iter().flat_map(|group| part(group, false)));
    suspects.add(KIND, Odds::Likely, absent.iter().filter(|host| *host == METADATA_ADDRESS).map(alone).map(edit(true)));
    suspects.add(KIND, Odds::Rare, absent.iter().filter(|host| *host != METADATA_ADDRESS).map(alone).map(edit(true)));
}

/// Entries that the installer, the network operator or a user adds together, and so one side may lack together.
fn known_groups(present: &[String], clues: &Clues<'_>) -> Vec<Vec<String>> {
    let fixed: [&[&str]; 8] = [
        &[METADATA_ADDRESS],
        &[".svc", ".cluster.local"],
        &["localhost", "127.0.0.1"],
        &["168.63.129.16"],
        &["0.0.0.0/0"],
        &["metadata", "metadata.google.internal", "metadata.google.internal."],
        &[".ec2.internal"],
        // The installer's default networks.
        &["10.0.0.0/16", "10.128.0.0/14", "172.30.0.0/16"],
    ];
    let mut groups: Vec<Vec<String>> =
        fixed.iter().map(|group| group.iter().map(|host| (*host).to_owned()).collect()).collect();
    for domain in present.iter().filter_map(|host| host.strip_prefix("api-int.")) {
        groups.extend([(0..3).map(|index| format!("etcd-{index}.{domain}")).collect(), vec![format!("api.{domain}")]]);
    }
    let platform = clues
        .cluster
        .last_with_kind(ObjectKind::ControllerConfig)
        .map(|config| config.spec().at("infra.status.platformStatus"));
    groups.extend(
        platform
            .and_then(|status| status.at("aws.region").non_empty())
            .map(|region| vec![format!(".{region}.compute.internal")]),
    );
    let configs: Vec<_> = clues.installs.iter().filter_map(|install| install.config()).collect();
    groups.extend(
        configs.iter().map(|config| InstallConfig(config).machine_networks().into_iter().map(str::to_owned).collect()),
    );
    let lists = clues
        .cluster
        .with_kind(ObjectKind::Proxy)
        .map(|object| object.spec().get("noProxy"))
        .chain(configs.iter().map(|config| config.at("proxy.noProxy")));
    groups.extend(lists.map(|list| proxy::no_proxy_hosts(list.text()).map(str::to_owned).collect()));
    groups
}
