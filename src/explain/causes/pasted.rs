//! Picks the likely cause from a pasted diff of two renders, where its text supports one.
//!
//! Such a diff is often made against a later render, so it mixes the cause with later changes. A certificate in a file
//! that was empty, or other proxy settings, are known to fail installs. Mirrors are more often added afterwards.

use super::catalog::{self, CauseDescription};
use super::entry_replay::proxy_values;
use crate::diff::patch::PastedComparison;
use crate::model::target::ConfigTarget;
use crate::model::{data_url, paths};

/// The cause that a pasted diff suggests.
#[derive(Clone, Copy, Debug)]
pub struct PastedCause {
    pub description: &'static CauseDescription,
    /// Whether the diff also shows other mirrors, which are the less likely cause.
    pub sets_mirrors_aside: bool,
}

/// Returns the likeliest cause among the changes of a pasted diff, or `None` if none of them is a known one.
pub fn infer_pasted_cause(pasted: &PastedComparison) -> Option<PastedCause> {
    let decode = |url: &String| data_url::decode(url).ok().and_then(|bytes| String::from_utf8(bytes).ok());
    let texts: Vec<[String; 2]> =
        pasted.sources.iter().filter_map(|[old, new]| Some([decode(old)?, decode(new)?])).collect();
    let has_other_mirrors = texts.iter().flatten().any(|text| text.contains("[[registry.mirror]]"));
    let changes_path = |path: &str| {
        let target = ConfigTarget::Path(path.to_owned());
        pasted.comparison.changes.iter().any(|change| change.target == target)
    };
    let description = if texts.iter().any(gains_first_certificate) {
        if changes_path(paths::CLOUD_CA) {
            catalog::CLOUD_CA_MISSING
        } else if changes_path(paths::TRUST_BUNDLE) {
            catalog::TRUST_BUNDLE_UNSEEN
        } else {
            catalog::SOME_CA_MISSING
        }
    } else if texts.iter().any(|[old, new]| proxy_values(old) != proxy_values(new)) {
        catalog::PROXY_EDITED
    } else {
        return None;
    };
    Some(PastedCause { description, sets_mirrors_aside: has_other_mirrors })
}

/// Whether one version of a file is empty and the other holds a certificate. The diff may be either way round.
fn gains_first_certificate(versions: &[String; 2]) -> bool {
    let has_empty = versions.iter().any(|text| text.trim().is_empty());
    has_empty && versions.iter().any(|text| text.contains("-----BEGIN CERTIFICATE-----"))
}
