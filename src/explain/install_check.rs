//! Explains a failed install from its manifests alone, for inputs that hold no render of the cluster's to compare.

use jiff::Timestamp;

use super::{ExplainRequest, Explanation};
use crate::check::catalogue::{Rule, Severity};
use crate::check::{self, CheckRequest, TreatAs};
use crate::input::bundle::InputBundle;
use crate::model::caveat::OpenQuestion;

/// Runs `check` on the install, and adds its errors to the explanation.
pub(super) fn check_install(explanation: &mut Explanation, bundle: &InputBundle, request: &ExplainRequest<'_>) {
    let check_request = CheckRequest {
        releases: request.releases,
        threshold: Severity::Error,
        treat: TreatAs::AsRecognised,
        at: Timestamp::now(),
        against: None,
        // An old install's certificates have expired by now, which says nothing of why it failed.
        ignored: &[Rule::ExpiredAssets],
        options: request.options,
    };
    let Some(result) = check::check(bundle, &check_request) else { return };
    let mut errors = result.findings;
    errors.retain(|finding| finding.fails(Severity::Error));
    if errors.is_empty() && explanation.incidents.is_empty() {
        explanation.caveats.add(OpenQuestion::InstallWithoutCluster { is_release_known: request.releases.is_known() });
    }
    explanation.install_errors = Some(errors);
}
