//! This module describes the missing renders, each with its cause, the proof and the fix. [`IncidentWriter`] writes
//! them all. `cause` describes one whose lost render is at hand, and `install` what can be said without the cluster's
//! renders.

mod cause;
mod install;

use super::changes::ChangeLimits;
use crate::cluster::release::DetectedRelease;
use crate::explain::Explanation;
use crate::explain::incident::{Incident, IncidentKind, ProofSource};
use crate::model::paths;
use crate::model::pool::is_dns_name;
use crate::model::release::ReleaseFeature;
use crate::model::words::{join_with_and, pluralize};
use crate::report::page::{PageBlock, ReportPage, TextTone, TimelineLine};
pub use cause::describe_grounds;

/// Writes incidents. Its fields say what else was among the inputs, which decides the advice.
pub struct IncidentWriter<'a> {
    pub detected: Option<&'a DetectedRelease>,
    pub has_install: bool,
}

impl IncidentWriter<'_> {
    /// Writes the incidents, those with a proof first. If few changes may be shown, only one or two incidents are
    /// described and the rest are named.
    pub fn write_all(
        &self,
        page: &mut ReportPage,
        explanation: &Explanation,
        most_changes: usize,
        limits: ChangeLimits,
    ) {
        let most = match most_changes {
            usize::MAX => usize::MAX,
            7.. => 2,
            _ => 1,
        };
        let mut incidents: Vec<&Incident> = explanation.incidents.iter().collect();
        incidents.sort_by_key(|incident| incident.proof.is_none());
        let in_full = incidents.iter().take(most).take_while(|incident| incident.is_investigated).count();
        for incident in &incidents[..in_full] {
            page.gap();
            self.write_incident(page, incident, most_changes, limits);
        }
        if in_full < incidents.len() {
            let names = join_with_and(
                incidents[in_full..].iter().map(|incident| &incident.missing.name),
                if most == usize::MAX { most } else { 1 },
            );
            page.gap();
            page.paragraph(
                TextTone::Warning,
                "Also missing:",
                format!("{names}. To look into one, name it with --missing."),
            );
        }
        install::write_errors(page, explanation.install_errors.as_deref().unwrap_or_default(), most_changes);
        if !incidents.iter().any(|incident| incident.is_proven) {
            for (file, patch) in explanation.pasted.iter().take(most) {
                install::write_pasted_diff(page, file, patch, most_changes, limits);
            }
        }
    }

    fn write_incident(&self, page: &mut ReportPage, incident: &Incident, most_changes: usize, limits: ChangeLimits) {
        let missing = &incident.missing;
        let wanted = match missing.nodes.as_slice() {
            [] => format!("{} is missing", missing.name),
            [node] => format!("node {node} wants {}", missing.name),
            nodes => format!("{} nodes want {}", nodes.len(), missing.name),
        };
        let conjunction = if missing.nodes.is_empty() { "since" } else { "but" };
        let is_bootstrap = incident.kind == IncidentKind::BootstrapMismatch;
        let why_missing = match (incident.is_kind_certain, is_bootstrap) {
            (true, true) => format!(", {conjunction} the cluster never rendered it"),
            (true, false) => format!(", {conjunction} it was deleted"),
            (false, true) => "; the inputs do not show whether it is a bootstrap mismatch or was deleted".to_owned(),
            (false, false) => "; most likely it was deleted".to_owned(),
        };
        page.push(PageBlock::Verdict(TextTone::Bad, format!("{}: {wanted}{why_missing}", missing.pool)));
        page.gap();
        if is_bootstrap {
            page.name_sides("Bootstrap", "Cluster")
        } else {
            page.name_sides("Deleted", "Nearest")
        }
        if incident.proof.is_some() && incident.baseline.is_some() {
            cause::write(page, incident, most_changes, limits);
        } else {
            self.write_unproven(page, incident);
        }
        if incident.proof.is_some() {
            write_notes(page, incident);
        }
        page.gap();
        if !incident.later_changes.is_empty() {
            let later = incident.later_changes.iter().map(|change| format!("{} ({})", change.target, change.summary()));
            page.paragraph(
                TextTone::Quiet,
                "Not the cause, changed later:",
                join_with_and(later, if limits.rows == usize::MAX { usize::MAX } else { 3 }),
            );
        }
        let lost = TimelineLine {
            tone: TextTone::Bad,
            time: "missing".to_owned(),
            name: missing.name.clone(),
            remark: format!("wanted by {}", pluralize(missing.nodes.len(), "node")),
        };
        let events = incident.timeline.iter().map(|render| match Some(&render.name) == incident.baseline.as_ref() {
            true => super::timeline_line(render, TextTone::Warning, Some("compared with the missing one".to_owned())),
            false => super::timeline_line(render, TextTone::Plain, None),
        });
        page.push(PageBlock::Timeline(std::iter::once(lost).chain(events).collect()));
    }

    /// Describes an incident in which the lost render or the baseline is not at hand, and says how to get further.
    fn write_unproven(&self, page: &mut ReportPage, incident: &Incident) {
        if let Some(proof) = &incident.proof {
            page.paragraph(
                TextTone::Warning,
                "Cause unknown:",
                "the lost render is at hand, but nothing to compare it with.",
            );
            return page.push(PageBlock::Aside(format!("{}.", describe_proof(&proof.source))));
        }
        page.paragraph(
            TextTone::Warning,
            "Not proven:",
            "the inputs hold no whole copy of the missing render, and none could be rebuilt.",
        );
        if let Some(baseline) = &incident.baseline {
            page.push(PageBlock::Aside(format!("The render to compare it with is {baseline}.")));
        }
        write_notes(page, incident);
        if let Some(search) = &incident.search {
            let extent = if search.is_exhaustive { "to the end" } else { "until the budget ran out (see --budget)" };
            let kinds = match (search.edit_kinds.is_empty(), search.is_exhaustive) {
                (true, true) => "nothing, since no kind of edit applies".to_owned(),
                (true, false) => "nothing".to_owned(),
                (false, _) => join_with_and(&search.edit_kinds, usize::MAX),
            };
            page.push(PageBlock::Aside(format!("Tried, alone and combined, {extent}: {kinds}.")));
        }
        if !incident.suspects.is_empty() {
            page.gap();
            page.paragraph(
                TextTone::Plain,
                "Suspects,",
                "each with what points at it. No hash confirms them. The lost render may have been made:",
            );
            for suspect in incident.suspects.iter().take(5) {
                page.push(PageBlock::Item(suspect.clone()));
            }
        }
        page.gap();
        page.paragraph(
            TextTone::Good,
            "Next:",
            "fetch the lost render and add that file to the inputs. It holds the pull secret, so keep it private.",
        );
        page.push(PageBlock::Code(fetch_command(incident, self.detected)));
        if !incident.is_kind_certain {
            page.push(PageBlock::Aside("Add `oc get machineconfigpools,machineconfigs -o yaml` too: a pool with an empty status.configuration never got through its install.".to_owned()));
        }
        if incident.kind == IncidentKind::BootstrapMismatch && incident.search.is_some() {
            if !incident.has_templates {
                page.push(PageBlock::Aside(
                    "With --templates, other values of the Infrastructure, Network, Proxy and APIServer are tried too."
                        .to_owned(),
                ));
            }
            if !self.has_install {
                page.push(PageBlock::Aside("The install directory or bootstrap.ign may do as well: what only the bootstrap render had cannot be guessed.".to_owned()));
            }
        }
    }
}

fn write_notes(page: &mut ReportPage, incident: &Incident) {
    for note in incident.notes.iter().take(3) {
        page.paragraph(TextTone::Warning, "Note:", format!("{note}."));
    }
}

/// Returns the one command that gets the lost render.
pub fn fetch_command(incident: &Incident, detected: Option<&DetectedRelease>) -> String {
    let missing = &incident.missing;
    // The name comes from the input, and the command will be pasted into a shell.
    let node = missing.nodes.iter().find(|node| is_dns_name(node)).map_or("<node>", String::as_str);
    let read = |path: &str| format!("oc debug node/{node} -- chroot /host cat {path} > lost-render.json");
    match incident.kind {
        IncidentKind::DeletedRender => read("/etc/machine-config-daemon/currentconfig"),
        _ if detected.is_none_or(|detected| detected.release().has(ReleaseFeature::SERVED_CONFIG_ON_NODE)) => {
            read(paths::SERVED_CONFIG)
        }
        _ => format!(
            "ssh core@<bootstrap host> sudo cat /etc/mcs/bootstrap/machine-configs/{}.yaml > lost-render.yaml",
            missing.name
        ),
    }
}

/// Says what hashes to the missing name.
pub fn describe_proof(source: &ProofSource) -> String {
    match source {
        ProofSource::Found(copy) => format!("{} hashes to the missing name", copy.file),
        ProofSource::Rebuilt { from, edits } if edits.is_empty() => format!("{from} hashes to the missing name"),
        ProofSource::Rebuilt { from, edits } => {
            format!("{from}, {}, hashes to the missing name", join_with_and(edits, usize::MAX))
        }
    }
}
