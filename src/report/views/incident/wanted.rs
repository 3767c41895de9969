//! This file asks for the evidence that an incident lacks. It asks for all of it at once, because each request to a
//! customer costs a round trip.

use crate::cluster::release::DetectedRelease;
use crate::explain::causes::UnprovenReason;
use crate::explain::incident::{Incident, IncidentKind};
use crate::model::paths;
use crate::model::pool::is_dns_name;
use crate::model::release::ReleaseFeature;
use crate::model::words::distinct;
use crate::report::page::{PageBlock, ReportPage, TextTone};

/// Something that the user can add to the command, to get further.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WantedEvidence {
    MissingRender,
    MustGather,
    /// A must-gather that still has the cluster's first render, unredacted.
    IntactMustGather,
    InstallFiles,
    Templates,
    OperatorRepository,
    MoreTime,
}

impl WantedEvidence {
    /// Returns what would prove or refute a cause that is only likely.
    pub fn to_settle(reason: &UnprovenReason) -> Self {
        match reason {
            UnprovenReason::NoTemplates => Self::Templates,
            UnprovenReason::OtherBuild => Self::OperatorRepository,
            UnprovenReason::OutOfTime => Self::MoreTime,
            UnprovenReason::UnreliableBaseline | UnprovenReason::InputsChangedSince => Self::IntactMustGather,
            UnprovenReason::NotReproduced
            | UnprovenReason::Rivals(_)
            | UnprovenReason::NoSuchObject
            | UnprovenReason::NeverEdited => Self::InstallFiles,
        }
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::MissingRender => "The missing render, from a node. It holds the pull secret, so keep it private:",
            Self::MustGather => "A must-gather, from `oc adm must-gather`. If that does not run, use the output of:",
            Self::IntactMustGather => "An unredacted must-gather from soon after the failure, if there is one.",
            Self::InstallFiles => {
                "The install directory, bootstrap.ign, or the log bundle from `openshift-install gather bootstrap`."
            }
            Self::Templates => {
                "The operator's templates, with `--templates`, so that network, platform and TLS settings can be replayed."
            }
            Self::OperatorRepository => {
                "`--templates` with a clone of openshift/machine-config-operator that has both commits."
            }
            Self::MoreTime => "More time for the search, such as `--budget 60`.",
        }
    }
}

/// Returns all that would help with an incident, the most useful first.
pub fn list_wanted(incident: &Incident, has_install: bool) -> Vec<WantedEvidence> {
    let mut wanted = Vec::new();
    if incident.proof.is_none() {
        wanted.push(WantedEvidence::MissingRender);
    }
    if incident.baseline.is_none() || !incident.is_kind_certain {
        wanted.push(WantedEvidence::MustGather);
    }
    let unproven_reasons = incident.causes.iter().filter_map(|cause| cause.unproven_reason.as_ref());
    wanted.extend(unproven_reasons.map(WantedEvidence::to_settle));
    // The templates or an earlier dump may leave two candidates, and the install's files then decide.
    if wanted.iter().any(|evidence| matches!(evidence, WantedEvidence::Templates | WantedEvidence::IntactMustGather)) {
        wanted.push(WantedEvidence::InstallFiles);
    }
    if incident.kind == IncidentKind::BootstrapMismatch && incident.causes.is_empty() {
        wanted.push(WantedEvidence::InstallFiles);
        if !incident.has_templates {
            wanted.push(WantedEvidence::Templates);
        }
    }
    if has_install {
        wanted.retain(|evidence| *evidence != WantedEvidence::InstallFiles);
    }
    distinct(wanted)
}

pub fn write(
    page: &mut ReportPage,
    incident: &Incident,
    wanted: &[WantedEvidence],
    detected: Option<&DetectedRelease>,
) {
    let request = match wanted {
        [] => return,
        [_] => "run mclens again, and add this.",
        _ => "run mclens again, and add as many of these as you can get.",
    };
    page.gap();
    page.paragraph(TextTone::Good, "Next:", request);
    for evidence in wanted {
        page.push(PageBlock::Item(evidence.describe().to_owned()));
        match evidence {
            WantedEvidence::MissingRender => page.push(PageBlock::Code(fetch_command(incident, detected))),
            WantedEvidence::MustGather => {
                let command = "oc get machineconfigs,machineconfigpools,controllerconfigs,nodes -o yaml > cluster.yaml";
                page.push(PageBlock::Code(command.to_owned()));
            }
            _ => {}
        }
    }
}

/// Returns the one command that gets the missing render.
pub fn fetch_command(incident: &Incident, detected: Option<&DetectedRelease>) -> String {
    let missing = &incident.missing;
    // The name comes from the input, and the command will be pasted into a shell.
    let node = missing.nodes.iter().find(|node| is_dns_name(node)).map_or("<node>", String::as_str);
    let read = |path: &str| format!("oc debug node/{node} -- chroot /host cat {path} > render.json");
    match incident.kind {
        IncidentKind::DeletedRender => read("/etc/machine-config-daemon/currentconfig"),
        _ if detected.is_none_or(|detected| detected.release().has(ReleaseFeature::SERVED_CONFIG_ON_NODE)) => {
            read(paths::SERVED_CONFIG)
        }
        _ => format!(
            "ssh core@<bootstrap host> sudo cat /etc/mcs/bootstrap/machine-configs/{}.yaml > render.yaml",
            missing.name
        ),
    }
}
