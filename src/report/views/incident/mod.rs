//! This module describes the missing renders. [`IncidentWriter`] writes each in one order: what is wrong, the cause and
//! the fix (`cause`), the evidence that is still lacking (`wanted`), and the proof (`proof`). `install` writes what can
//! be said without the cluster's renders.

mod cause;
mod install;
mod proof;
mod wanted;

use super::changes::ChangeLimits;
use crate::cluster::release::DetectedRelease;
use crate::explain::Explanation;
use crate::explain::causes::builds::DifferingBuilds;
use crate::explain::causes::pasted::{PastedCause, infer_pasted_cause};
use crate::explain::incident::{Incident, IncidentKind};
use crate::model::words::{join_with_and, pluralize, truncate_with_ellipsis};
use crate::report::page::{PageBlock, ReportPage, TextTone, TimelineLine};
pub use cause::{as_whole_fix, describe_grounds, describe_unproven_reason};
pub use proof::describe_proof;
pub use wanted::{WantedEvidence, fetch_command};

/// The most suspects that are listed for one incident.
const MOST_SUSPECTS: usize = 5;
/// This many characters of a commit tell it from any other.
const COMMIT_LENGTH: usize = 12;

/// Writes incidents. Its fields say what else was among the inputs, which decides the advice.
pub struct IncidentWriter<'a> {
    pub detected: Option<&'a DetectedRelease>,
    pub has_install: bool,
    /// The command that writes the missing render to a file, from the same inputs.
    pub recover_command: &'a str,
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
        let pasted_cause = explanation.pasted.iter().find_map(|(_, patch)| infer_pasted_cause(patch));
        for incident in &incidents[..in_full] {
            page.gap();
            self.write_incident(page, incident, pasted_cause, most_changes, limits);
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
        if incidents.is_empty()
            && let Some(cause) = pasted_cause
        {
            page.gap();
            install::write_pasted_cause(page, cause);
        }
        if !incidents.iter().any(|incident| incident.is_proven) {
            for (file, patch) in explanation.pasted.iter().take(most) {
                install::write_pasted_diff(page, file, patch, most_changes, limits);
            }
        }
    }

    fn write_incident(
        &self,
        page: &mut ReportPage,
        incident: &Incident,
        pasted_cause: Option<PastedCause>,
        most_changes: usize,
        limits: ChangeLimits,
    ) {
        page.push(PageBlock::Verdict(TextTone::Bad, describe_failure(incident)));
        if let Some(builds) = &incident.builds {
            page.paragraph(TextTone::Warning, "", describe_builds(builds));
        }
        page.gap();
        match incident.kind {
            IncidentKind::BootstrapMismatch => page.name_sides("Bootstrap", "Cluster"),
            IncidentKind::DeletedRender => page.name_sides("Deleted", "Nearest"),
        }
        let has_both_renders = incident.proof.is_some() && incident.baseline.is_some();
        if has_both_renders {
            self.write_cause_and_fix(page, incident, most_changes.div_ceil(3));
        } else if let Some(cause) = pasted_cause.filter(|_| incident.kind == IncidentKind::BootstrapMismatch) {
            install::write_pasted_cause(page, cause);
        } else {
            page.paragraph(TextTone::Warning, "Cause unknown:", describe_lack(incident));
        }
        write_suspects(page, incident);
        wanted::write(page, incident, &wanted::list_wanted(incident, self.has_install), self.detected);
        page.gap();
        if has_both_renders {
            proof::write(page, incident, most_changes, limits);
        } else {
            write_search(page, incident);
        }
        for note in incident.notes.iter().take(3) {
            page.paragraph(TextTone::Warning, "Note:", format!("{note}."));
        }
        page.gap();
        write_later_changes(page, incident, if limits.rows == usize::MAX { usize::MAX } else { 3 });
        write_timeline(page, incident);
    }

    fn write_cause_and_fix(&self, page: &mut ReportPage, incident: &Incident, most_causes: usize) {
        let recover = self.recover_command;
        if incident.kind == IncidentKind::BootstrapMismatch {
            cause::write_causes_and_fixes(page, incident, most_causes);
            return page.push(PageBlock::Aside(format!("To keep this cluster instead, run: `{recover}`")));
        }
        let (tone, label) = cause::cause_label(incident.is_proven && incident.is_kind_certain);
        page.paragraph(tone, label, "a render that is still in use was deleted. The install is not at fault.");
        page.gap();
        let fix = format!("run `{recover}`, and create the render again from that file. Never delete a render.");
        page.paragraph(TextTone::Good, "Fix:", fix);
    }
}

/// Says what is wrong, in the one sentence with which the report begins.
fn describe_failure(incident: &Incident) -> String {
    let missing = &incident.missing;
    let is_bootstrap = incident.kind == IncidentKind::BootstrapMismatch;
    let nodes = match missing.nodes.as_slice() {
        [] => format!("Pool {}", missing.pool),
        [node] => format!("Node {node}"),
        nodes => format!("{} {} nodes", nodes.len(), missing.pool),
    };
    let needs = if missing.nodes.len() > 1 { "need" } else { "needs" };
    let name = &missing.name;
    match (incident.is_kind_certain, is_bootstrap) {
        (true, true) => format!("{nodes} booted with {name}, which the cluster never built."),
        (true, false) => format!("{nodes} {needs} {name}, which was deleted."),
        (false, true) => format!("{nodes} {needs} {name}, which either was never built or was deleted."),
        (false, false) => format!("{nodes} {needs} {name}, which most likely was deleted."),
    }
}

fn describe_builds(builds: &DifferingBuilds) -> String {
    let bootstrap = truncate_with_ellipsis(&builds.bootstrap, COMMIT_LENGTH);
    let cluster = truncate_with_ellipsis(&builds.cluster, COMMIT_LENGTH);
    format!("The two sides ran different builds of the operator: {bootstrap} at bootstrap, {cluster} in the cluster.")
}

/// Says which of the two renders is lacking, for an incident that does not have both.
fn describe_lack(incident: &Incident) -> String {
    match (&incident.proof, &incident.baseline) {
        (Some(proof), _) => {
            format!(
                "{}, but the inputs hold no render of the cluster to compare it with.",
                describe_proof(&proof.source)
            )
        }
        (None, Some(_)) => "the inputs hold no intact copy of that config, and mclens could not rebuild it.".to_owned(),
        (None, None) => {
            "the inputs hold neither that config nor a render of the cluster to compare it with.".to_owned()
        }
    }
}

fn write_suspects(page: &mut ReportPage, incident: &Incident) {
    // What is said of an object that a cause already names would only be repeated.
    let blamed: Vec<String> =
        incident.causes.iter().filter_map(|cause| Some(cause.input.as_ref()?.object_title())).collect();
    let is_new = |suspect: &&String| !blamed.iter().any(|title| suspect.starts_with(&format!("{title} ")));
    let suspects: Vec<&String> = incident.suspects.iter().filter(is_new).take(MOST_SUSPECTS).collect();
    if suspects.is_empty() {
        return;
    }
    page.gap();
    page.paragraph(TextTone::Plain, "Suspects:", "these stand out, but no replay confirms them.");
    for suspect in suspects {
        page.push(PageBlock::Item(format!("{suspect}.")));
    }
}

/// Says what the search tried in vain, if there was one.
fn write_search(page: &mut ReportPage, incident: &Incident) {
    let (Some(search), Some(baseline), None) = (&incident.search, &incident.baseline, &incident.proof) else { return };
    let tried = if search.edit_kinds.is_empty() {
        format!("no change of {baseline}.")
    } else {
        let kinds = join_with_and(&search.edit_kinds, usize::MAX);
        format!("mclens started from {baseline} and varied these, alone and combined: {kinds}.")
    };
    let ending = if search.is_exhaustive { "" } else { " The time ran out, and `--budget` gives it more." };
    page.paragraph(TextTone::Quiet, "Tried:", format!("{tried}{ending}"));
}

fn write_later_changes(page: &mut ReportPage, incident: &Incident, most: usize) {
    if incident.later_changes.is_empty() {
        return;
    }
    let label = match incident.kind {
        IncidentKind::BootstrapMismatch => "Changed afterwards, and not the cause:",
        IncidentKind::DeletedRender => "Changed afterwards:",
    };
    let later = incident.later_changes.iter().map(|change| format!("{} ({})", change.target, change.summary()));
    page.paragraph(TextTone::Quiet, label, join_with_and(later, most));
}

fn write_timeline(page: &mut ReportPage, incident: &Incident) {
    let mut lines = vec![TimelineLine {
        tone: TextTone::Bad,
        time: "missing".to_owned(),
        name: incident.missing.name.clone(),
        remark: format!("wanted by {}", pluralize(incident.missing.nodes.len(), "node")),
    }];
    for render in &incident.timeline {
        lines.push(if Some(&render.name) == incident.baseline.as_ref() {
            super::timeline_line(render, TextTone::Warning, Some("compared with the missing one".to_owned()))
        } else {
            super::timeline_line(render, TextTone::Plain, None)
        });
    }
    page.push(PageBlock::Timeline(lines));
}
