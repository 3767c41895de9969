//! This rule reports the ways in which the tuning operator will give an install's masters other configs in the cluster
//! than on the bootstrap host.

use crate::check::catalogue::Rule;
use crate::check::context::{ManifestUse, RuleContext};
use crate::check::finding::FindingList;
use crate::check::simulation::predict_install_differences;
use crate::generate::tuning::conditions::TuningView;
use crate::generate::tuning::differences::{DifferenceKind, find_differences};
use crate::generate::tuning::profile::line_of_field;

const CONSEQUENCE: &str = "if the tuning operator acts before the cluster's first render, the install dies with \
                           \"rendered-master-… not found\", and otherwise the masters reboot once more";

pub fn check(context: &RuleContext<'_>, view: TuningView<'_>, findings: &mut FindingList) {
    let ManifestUse::Install(install) = context.mode else { return };
    let mut differences = find_differences(view);
    differences.retain(|difference| context.is_at_install(&difference.object));
    if differences.is_empty() {
        return;
    }
    let mut changes = predict_install_differences(context, install).unwrap_or_default();
    for difference in differences {
        let kind = difference.kind;
        let own_changes = changes.extract_if(.., |change| kind.shows_in(&change.target)).collect();
        let line = line_of_field(&difference.object, &difference.field);
        let message = format!("{}; {CONSEQUENCE}", describe(kind));
        findings
            .on_line(Rule::TuningMismatch, &difference.object, "", line, message)
            .fix(fix_for(kind))
            .changes(own_changes);
    }
}

/// Says how the two sides differ, in a sentence about the object that is at fault.
fn describe(kind: DifferenceKind) -> &'static str {
    match kind {
        DifferenceKind::ArgumentsOnlyInCluster => {
            "it gives the masters kernel arguments, and only the cluster computes those, as 50-nto-master"
        }
        DifferenceKind::SharedCpus => {
            "the cluster applies the CPUs in spec.cpu.shared, and the bootstrap host never does"
        }
        DifferenceKind::HandMadePinning => {
            "it writes the workload pinning file while status.cpuPartitioning of the Infrastructure is not \
                 AllNodes, so only the bootstrap host takes the node to be partitioned"
        }
        DifferenceKind::RuntimeUnseen => {
            "it selects the pool by a label that the bootstrap host does not know, so the PerformanceProfile's \
                 config uses crun only in the cluster"
        }
        DifferenceKind::DraAnnotation => {
            "the cluster acts on the annotation dra-resource-management, and the bootstrap host does not"
        }
        DifferenceKind::OldApiVersion => {
            "the bootstrap host reads only performance.openshift.io/v2 and skips this profile, and the cluster acts on it"
        }
        DifferenceKind::OtherRecommendation => {
            "its recommendation has the highest priority of all Tuneds, so the bootstrap host gives its kernel \
                 arguments to the masters although it is not for their pool"
        }
        DifferenceKind::OwnArgumentConfig => {
            "the bootstrap host merges the tuning operator's kernel arguments into it, and the cluster replaces it"
        }
        DifferenceKind::OtherCpusOnline => {
            "it takes CPUs offline, and TuneD computes kernel arguments from the CPUs that are online, which on \
                 the bootstrap host are all of them"
        }
        DifferenceKind::CgroupVersion => {
            "the bootstrap host switches to cgroup v1 despite the annotation ignore-cgroups-version"
        }
        DifferenceKind::ProfileEdited => {
            "it was changed or applied after the bootstrap host had rendered the masters' config"
        }
    }
}

fn fix_for(kind: DifferenceKind) -> &'static str {
    match kind {
        DifferenceKind::ArgumentsOnlyInCluster
        | DifferenceKind::OtherRecommendation
        | DifferenceKind::CgroupVersion => {
            "Leave it out of the install's manifests, and apply it once the install has finished."
        }
        DifferenceKind::SharedCpus => {
            "Install without spec.cpu.shared and workloadHints.mixedCpus, and add them afterwards."
        }
        DifferenceKind::HandMadePinning => {
            "Set cpuPartitioningMode: AllNodes in install-config.yaml, and remove this MachineConfig."
        }
        DifferenceKind::RuntimeUnseen => {
            "Select the pool by its label pools.operator.machineconfiguration.openshift.io/master."
        }
        DifferenceKind::DraAnnotation => "Install without the annotation, and add it afterwards.",
        DifferenceKind::OldApiVersion => "Write apiVersion: performance.openshift.io/v2.",
        DifferenceKind::OwnArgumentConfig => "Give your MachineConfig another name than 50-nto-master.",
        DifferenceKind::OtherCpusOnline => "Install without spec.cpu.offlined and nosmt, and add them afterwards.",
        DifferenceKind::ProfileEdited => {
            "Put the final profile among the install's manifests, and leave it alone until the install has finished."
        }
    }
}
