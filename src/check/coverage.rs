//! In words, what was checked and what could not be.

use std::collections::BTreeMap;

use super::scene::{Mode, Scene};
use crate::input::install::InstallKind;
use crate::input::remainder::{Reason, Unopened};
use crate::input::repository::Repository;
use crate::model::words::{count, listed};

/// The day-2 sets are counted together, since a repository may have hundreds.
pub fn subjects(scenes: &[&Scene<'_>], repository: &Repository) -> Vec<String> {
    let day_2 = || scenes.iter().filter(|scene| matches!(scene.mode, Mode::Day2));
    let mut subjects = Vec::new();
    for scene in scenes {
        let objects = count(scene.objects.len(), "object");
        subjects.push(match scene.mode {
            Mode::Install(_) if scene.objects.is_empty() => "install-config.yaml".to_owned(),
            Mode::Install(install) if install.kind == InstallKind::Agent => {
                format!("{objects} for an agent-based install")
            }
            Mode::Install(_) => format!("{objects} for an install"),
            Mode::Dump => format!("{objects} of a cluster's dump"),
            Mode::Day2 => continue,
        });
    }
    if day_2().next().is_some() || !repository.unopened.is_empty() || repository.passed_over.has_policies() {
        let objects = count(day_2().map(|scene| scene.objects.len()).sum(), "object");
        let overlays = match repository.overlays.iter().filter(|overlay| overlay.is_whole).count() {
            0 => String::new(),
            built => format!(" ({} built)", count(built, "overlay")),
        };
        let against = if day_2().any(|scene| !scene.cluster.is_empty()) { ", against the cluster" } else { "" };
        subjects.push(format!("{objects} for day 2{overlays}{against}"));
    }
    subjects
}

/// One for each reason.
pub fn doubts(unopened: &[Unopened]) -> Vec<String> {
    let mut places: BTreeMap<&Reason, Vec<String>> = BTreeMap::new();
    for Unopened { origin, reason } in unopened {
        places.entry(reason).or_default().push(origin.to_string());
    }
    places.into_iter().map(|(reason, places)| format!("{}: {reason}", listed(places, 3))).collect()
}
