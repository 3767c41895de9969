//! One missing render: its cause, the proof and the fix.

use super::changes::{self, Room};
use crate::cluster::release::Detected;
use crate::explain::incident::{How, Incident, IncidentKind};
use crate::model::paths;
use crate::model::pool::is_dns_name;
use crate::model::release::Feature;
use crate::model::words::{clipped, count, distinct, listed};
use crate::report::page::{Block, Event, Page, Tone};

/// What else was at hand, which decides the advice.
pub struct Circumstances<'a> {
    pub detected: Option<&'a Detected>,
    pub has_install: bool,
}

impl Circumstances<'_> {
    pub fn write(&self, page: &mut Page, incident: &Incident, most_changes: usize, room: Room) {
        let missing = &incident.missing;
        let wanted = match missing.nodes.as_slice() {
            [] => format!("{} is missing, since", missing.name),
            [node] => format!("node {node} wants {}, but", missing.name),
            nodes => format!("{} nodes want {}, but", nodes.len(), missing.name),
        };
        let fate = if incident.kind == IncidentKind::BootstrapMismatch {
            "the cluster never rendered it"
        } else {
            "it was deleted"
        };
        page.push(Block::Verdict(Tone::Bad, format!("{}: {wanted} {fate}", missing.pool)));
        page.gap();
        if incident.proof.is_some() && incident.baseline.is_some() {
            write_cause(page, incident, most_changes, room);
        } else {
            self.unproven(page, incident);
        }
        if incident.proof.is_some() {
            write_notes(page, incident);
        }
        page.gap();
        if !incident.later_changes.is_empty() {
            let later = incident.later_changes.iter().map(|change| format!("{} ({})", change.target, change.summary()));
            page.paragraph(
                Tone::Quiet,
                "Not the cause, changed later:",
                listed(later, if room.rows == usize::MAX { usize::MAX } else { 3 }),
            );
        }
        let lost = Event {
            tone: Tone::Bad,
            time: "missing".to_owned(),
            name: missing.name.clone(),
            remark: format!("wanted by {}", count(missing.nodes.len(), "node")),
        };
        let events = incident.timeline.iter().map(|moment| match Some(&moment.name) == incident.baseline.as_ref() {
            true => super::event(moment, Tone::Warning, Some("compared with the missing one".to_owned())),
            false => super::event(moment, Tone::Plain, None),
        });
        page.push(Block::Timeline(std::iter::once(lost).chain(events).collect()));
    }

    fn unproven(&self, page: &mut Page, incident: &Incident) {
        if let Some(proof) = &incident.proof {
            page.paragraph(
                Tone::Warning,
                "Cause unknown:",
                "the lost render is at hand, but nothing to compare it with.",
            );
            return page.push(Block::Aside(format!("{}.", evidence(&proof.how))));
        }
        page.paragraph(
            Tone::Warning,
            "Not proven:",
            "the inputs hold no whole copy of the missing render, and none could be rebuilt.",
        );
        if let Some(baseline) = &incident.baseline {
            page.push(Block::Aside(format!("The render to compare it with is {baseline}.")));
        }
        write_notes(page, incident);
        if let Some(search) = &incident.search {
            let extent = if search.is_exhaustive { "to the end" } else { "until the budget ran out (see --budget)" };
            let kinds = if search.kinds.is_empty() {
                "nothing, since no kind of edit applies".to_owned()
            } else {
                listed(&search.kinds, usize::MAX)
            };
            page.push(Block::Aside(format!("Tried, alone and combined, {extent}: {kinds}.")));
        }
        if !incident.suspects.is_empty() {
            page.gap();
            page.paragraph(
                Tone::Plain,
                "Suspects,",
                "the likeliest first. No hash confirms any of them. The lost render may have been made:",
            );
            incident.suspects.iter().take(5).for_each(|suspect| page.push(Block::Item(clipped(suspect, 200))));
        }
        page.gap();
        page.paragraph(
            Tone::Good,
            "Next:",
            "fetch the lost render and add that file to the inputs. It holds the pull secret, so keep it private.",
        );
        page.push(Block::Code(fetch_command(incident, self.detected)));
        if incident.kind == IncidentKind::BootstrapMismatch && !self.has_install && incident.search.is_some() {
            page.push(Block::Aside("The install directory or bootstrap.ign may do as well: what only the bootstrap render had cannot be guessed.".to_owned()));
        }
    }
}

fn write_notes(page: &mut Page, incident: &Incident) {
    incident.notes.iter().take(3).for_each(|note| page.paragraph(Tone::Warning, "Note:", format!("{note}.")));
}

/// The one command that gets the lost render.
pub fn fetch_command(incident: &Incident, detected: Option<&Detected>) -> String {
    let missing = &incident.missing;
    // The name comes from the input, and the command will be pasted into a shell.
    let node = missing.nodes.iter().find(|node| is_dns_name(node)).map_or("<node>", String::as_str);
    let read = |path: &str| format!("oc debug node/{node} -- chroot /host cat {path} > lost-render.json");
    match incident.kind {
        IncidentKind::DeletedRender => read("/etc/machine-config-daemon/currentconfig"),
        _ if detected.is_none_or(|detected| detected.release().has(Feature::SERVED_CONFIG_ON_NODE)) => {
            read(paths::SERVED_CONFIG)
        }
        _ => format!(
            "ssh core@<bootstrap host> sudo cat /etc/mcs/bootstrap/machine-configs/{}.yaml > lost-render.yaml",
            missing.name
        ),
    }
}

pub fn evidence(how: &How) -> String {
    match how {
        How::Found(copy) => format!("{} hashes to the missing name", copy.file),
        How::Rebuilt { from, edits } if edits.is_empty() => format!("{from} hashes to the missing name"),
        How::Rebuilt { from, edits } => format!("{from}, {}, hashes to the missing name", listed(edits, usize::MAX)),
    }
}

fn write_cause(page: &mut Page, incident: &Incident, most_changes: usize, room: Room) {
    let (Some(proof), Some(baseline)) = (&incident.proof, &incident.baseline) else { return };
    let known: Vec<_> = incident.changes.iter().filter_map(|one| one.cause).collect();
    let causes: Vec<_> = distinct(known.iter().map(|cause| cause.id))
        .into_iter()
        .filter_map(|id| known.iter().find(|cause| cause.id == id))
        .take(3)
        .collect();
    let (tone, label) =
        if incident.is_proven { (Tone::Bad, "Cause, proven:") } else { (Tone::Warning, "Cause, not proven:") };
    let (headline, role) = match incident.kind {
        IncidentKind::DeletedRender => (
            "a render that is still in use was deleted; this is no bootstrap mismatch".to_owned(),
            "the render nearest in time",
        ),
        _ if causes.is_empty() => ("the difference lies in what was redacted".to_owned(), "the install-time render"),
        _ => (causes.iter().map(|cause| cause.headline).collect::<Vec<_>>().join("; and "), "the install-time render"),
    };
    page.paragraph(tone, label, format!("{headline}."));
    let starts_there = matches!(&proof.how, How::Rebuilt { from, .. } if from == baseline);
    let link = if starts_there {
        format!("That is {role}; it differs from the lost one in:")
    } else {
        format!("From it to {role}, {baseline}:")
    };
    page.push(Block::Aside(format!("Proof: {}. {link}", evidence(&proof.how))));
    page.gap();
    for one in incident.changes.iter().take(most_changes) {
        page.push(changes::block(&one.change, one.fed_by.as_deref(), room));
    }
    if let Some(rest) = incident.changes.get(most_changes..).filter(|rest| !rest.is_empty()) {
        page.push(Block::Aside(format!(
            "… and {}; -o json, markdown and html have them all.",
            count(rest.len(), "more change")
        )));
    }
    changes::unknown(page, &incident.unknown);
    page.gap();
    match incident.kind {
        IncidentKind::DeletedRender => page.paragraph(
            Tone::Good,
            "Fix:",
            "write it out with `mclens recover INPUT... --to FILE`, and create it again. Never delete renders.",
        ),
        IncidentKind::BootstrapMismatch => {
            distinct(causes.iter().map(|cause| cause.fix))
                .into_iter()
                .for_each(|fix| page.paragraph(Tone::Good, "Fix:", fix));
            page.push(Block::Aside(
                "To keep this cluster, `mclens recover INPUT... --to FILE` writes the lost render and lists the risks."
                    .to_owned(),
            ));
        }
    }
}
