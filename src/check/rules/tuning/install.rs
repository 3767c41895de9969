//! This rule reports the ways in which the tuning operator will give an install's masters other configs in the cluster
//! than on the bootstrap host.

use crate::check::catalogue::Rule;
use crate::check::context::{ManifestUse, RuleContext};
use crate::check::finding::FindingList;
use crate::check::simulation::predict_install_differences;
use crate::generate::tuning::conditions::TuningView;
use crate::generate::tuning::differences::find_differences;
use crate::generate::tuning::profile::line_of_field;

const CONSEQUENCE: &str = "if the cluster is quick, the install dies with \"rendered-master-… not found\", and \
                           otherwise the masters reboot once more";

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
        let message = format!("{}; {CONSEQUENCE}", kind.description());
        findings.on_line(Rule::TuningMismatch, &difference.object, "", line, message).fix(kind.fix()).changes(own_changes);
    }
}
