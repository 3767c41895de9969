//! Why a pool is stuck, when no render is missing.

pub mod trouble;

use crate::explain::Explanation;
use crate::explain::missing::Missing;
use crate::input::bundle::Bundle;
use crate::model::kind::Kind;
use crate::model::object::Objects;
use crate::model::words::{count, joined, listed};
use trouble::Trouble;

pub struct Triage {
    pub troubles: Vec<Trouble>,
    /// Why "no incident" may not be the whole truth.
    pub doubts: Vec<String>,
    /// What was looked at and found in order.
    pub all_clear: Option<String>,
}

impl Triage {
    pub fn has_findings(&self, explanation: &Explanation) -> bool {
        !explanation.incidents.is_empty() || !self.troubles.is_empty()
    }
}

/// `None` if the inputs hold nothing to work on.
pub fn triage(bundle: &Bundle, explanation: &Explanation) -> Option<Triage> {
    let missing: Vec<Missing> = explanation.incidents.iter().map(|incident| incident.missing.clone()).collect();
    let total = |kind| bundle.objects.of_kind(kind).count();
    let seen = [(total(Kind::Node), "node"), (total(Kind::Pool), "pool"), (total(Kind::ClusterOperator), "operator")];
    let seen = listed(seen.into_iter().filter(|(number, _)| *number > 0).map(|(number, noun)| count(number, noun)), 3);
    let existing = explanation
        .present
        .first()
        .map(|name| format!("{name} exists in the cluster, so a report that it is missing is out of date"));
    let checked =
        (!seen.is_empty()).then(|| format!("no render is missing and machine-config is not degraded ({seen} checked)"));
    let mut triage = Triage {
        troubles: trouble::find(&bundle.objects, &missing),
        doubts: explanation.doubts.clone(),
        all_clear: Some(joined([checked, existing], "; ")).filter(|text| !text.is_empty()),
    };
    if triage.all_clear.is_none() && !triage.has_findings(explanation) && triage.doubts.is_empty() {
        bundle.configs().next()?;
        triage.doubts.push("The inputs hold no nodes, pools or error message, so nothing says whether a render is missing. Add them, or pass --missing.".to_owned());
    }
    Some(triage)
}
