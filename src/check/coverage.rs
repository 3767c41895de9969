//! This file describes what `check` has checked, and which sources it could not open.

use std::collections::BTreeMap;

use super::context::{ManifestUse, RuleContext};
use crate::input::install::InstallKind;
use crate::input::repository::ManifestRepository;
use crate::input::source_facts::{UnopenedReason, UnopenedSource};
use crate::model::caveat::CaveatReason;
use crate::model::object::InputOrigin;
use crate::model::words::pluralize;

/// Returns a phrase for each thing that was checked. The ZTP sites are counted together, and so are the day-2 sets,
/// since a repository may have hundreds.
pub fn describe_subjects(contexts: &[&RuleContext<'_>], repository: &ManifestRepository) -> Vec<String> {
    let day_2 = || contexts.iter().filter(|context| matches!(context.mode, ManifestUse::Day2));
    let mut subjects = Vec::new();
    for context in contexts {
        let objects = pluralize(context.objects.len(), "object");
        subjects.push(match context.mode {
            ManifestUse::Install(_) if context.objects.is_empty() => "install-config.yaml".to_owned(),
            ManifestUse::Install(install) if install.kind == InstallKind::Agent => {
                format!("{objects} for an agent-based install")
            }
            ManifestUse::Install(_) => format!("{objects} for an install"),
            ManifestUse::Dump => format!("{objects} of a cluster's dump"),
            ManifestUse::Day2 | ManifestUse::Site(_) => continue,
        });
    }
    let sites: Vec<_> = contexts.iter().filter(|context| matches!(context.mode, ManifestUse::Site(_))).collect();
    if !sites.is_empty() {
        // The site's own object counts too.
        let objects = pluralize(sites.iter().map(|context| context.objects.len() + 1).sum(), "object");
        let installs =
            if sites.len() == 1 { "a ZTP install".to_owned() } else { pluralize(sites.len(), "ZTP install") };
        subjects.push(format!("{objects} for {installs}"));
    }
    // An overlay that builds to nothing has been checked all the same.
    let has_sources = !repository.unopened.is_empty() || !repository.overlays.is_empty();
    let has_only_sources = subjects.is_empty() && has_sources;
    if day_2().next().is_some() || has_only_sources || repository.passed_over.has_informing_policies() {
        let objects = pluralize(day_2().map(|context| context.objects.len()).sum(), "object");
        let overlays = match repository.overlays.iter().filter(|overlay| overlay.is_built).count() {
            0 => String::new(),
            built => format!(" ({} built)", pluralize(built, "overlay")),
        };
        let against = if day_2().any(|context| !context.cluster.is_empty()) { ", against the cluster" } else { "" };
        subjects.push(format!("{objects} for day 2{overlays}{against}"));
    }
    subjects
}

/// Returns one caveat for each reason for which sources were not opened.
pub fn unopened_caveats<'a>(unopened: impl IntoIterator<Item = &'a UnopenedSource>) -> Vec<CaveatReason> {
    let mut places: BTreeMap<&UnopenedReason, Vec<InputOrigin>> = BTreeMap::new();
    for UnopenedSource { origin, reason } in unopened {
        places.entry(reason).or_default().push(origin.clone());
    }
    places.into_iter().map(|(reason, places)| CaveatReason::Unopened { places, cause: reason.to_string() }).collect()
}
