//! What cannot be changed on a running node, and what the rest would do to it.

use std::collections::HashSet;

use rayon::prelude::*;

use crate::check::CheckResult;
use crate::check::catalogue::{Rule, Severity};
use crate::check::context::{ManifestUse, RuleContext};
use crate::check::finding::FindingList;
use crate::cluster::Cluster;
use crate::cluster::prediction::PoolPrediction;
use crate::generate;
use crate::model::caveat::{Caveat, CaveatReason};
use crate::model::ignition::{DIRECTORIES, IgnitionConfig, LINKS};
use crate::model::object::{KubeObject, ObjectLookup, ObjectWrapper};
use crate::model::target::ConfigTarget;
use crate::model::words::join_with_and;
use crate::update::impact::{NodeAction, NodeEffect, UpdateImpact};
use crate::update::transition::PoolTransition;

const FIRST_BOOT_LISTS: [&str; 5] = ["storage.disks", "storage.filesystems", "storage.raid", DIRECTORIES, LINKS];

pub fn check(scene: &RuleContext<'_>, findings: &mut FindingList, outcome: &mut CheckResult) {
    let mut compared = HashSet::new();
    if matches!(scene.mode, ManifestUse::Day2) && !scene.cluster.is_empty() {
        let before = Cluster::running(scene.cluster.clone(), scene.operator.clone()).with_stand_in_templates();
        let transitions: Vec<_> = scene
            .predictions
            .par_iter()
            .filter_map(|after| PoolTransition::new(&before, &scene.applied, after))
            .collect();
        for transition in transitions {
            let pool = transition.after.pool();
            let own: Vec<&str> =
                scene.objects.source_configs().filter(|config| pool.selects(config)).map(KubeObject::name).collect();
            // A pool that stays as it is gets a line too, if the manifests hold anything that feeds a render.
            let is_fed = || scene.objects.iter().any(generate::is_input) && transition.unknown_impact(true).is_none();
            let is_in_dump = !pool.is_assumed || transition.has_sources();
            if own.is_empty() && !(is_in_dump && (transition.changes_render() || is_fed())) {
                continue;
            }
            outcome.caveats.extend(transition.after.caveats().on_name().cloned());
            if scene.known_release.is_none() {
                let caveat = Caveat::from(CaveatReason::ImpactNeedsRelease(pool.name().to_owned()));
                outcome.caveats.add(caveat.for_pool(pool.name()).affecting_verdict());
            } else if let Some(caveat) = transition.unknown_impact(true) {
                outcome.caveats.add(caveat.affecting_verdict());
            } else if let Some(impact) = transition.impact {
                obstacles(scene, transition.after, &impact, findings);
                compared.extend(own);
                outcome.impacts.push((pool.name().to_owned(), impact));
            }
        }
    }
    for (config, _) in scene
        .configs
        .iter()
        .filter(|(config, _)| !matches!(scene.mode, ManifestUse::Dump) && !compared.contains(config.name()))
    {
        let lists: Vec<&str> = FIRST_BOOT_LISTS
            .into_iter()
            .filter(|list| !IgnitionConfig::from_spec(config.spec()).0.at(list).is_zero())
            .collect();
        let Some(first) = lists.first() else { continue };
        // HyperShift replaces its nodes.
        let (severity, consequence) =
            match scene.is_at_install(config) || config.wrapper == Some(ObjectWrapper::HyperShift) {
                true => (Severity::Note, "and can never be changed on these nodes"),
                false if scene.is_near_install => (
                    Severity::Warning,
                    "so running nodes refuse this config; if it is for the install, move it to openshift/",
                ),
                false => {
                    (Severity::Error, "so running nodes refuse this config; if it is for an install, pass --as install")
                }
            };
        let message = format!("only first boot applies {}, {consequence}", join_with_and(&lists, 5));
        findings.at(Rule::FirstBootOnly, config, &format!("spec.config.{first}"), message).severity(severity);
    }
}

/// Lays each change that the nodes refuse at the door of a manifest.
fn obstacles(scene: &RuleContext<'_>, prediction: &PoolPrediction, impact: &UpdateImpact, findings: &mut FindingList) {
    if impact.action() != NodeAction::Irreconcilable {
        return;
    }
    let (pool, provenance) = (prediction.pool(), prediction.provenance());
    let mut reported = HashSet::new();
    for NodeEffect { target, reason, .. } in
        impact.effects.iter().filter(|effect| effect.action == NodeAction::Irreconcilable)
    {
        let own = |name: &str| scene.objects.source_configs().find(|config| config.name() == name);
        let claim =
            provenance.claims(target).iter().rev().find_map(|claim| Some((own(&claim.source)?, claim.origin.line)));
        let Some((config, line)) =
            claim.or_else(|| Some((scene.objects.source_configs().find(|config| pool.selects(config))?, 0)))
        else {
            continue;
        };
        let field = match target {
            ConfigTarget::User(name) => format!("spec.config.passwd.users[{name}].name"),
            ConfigTarget::Path(path) => format!("spec.config.storage.files[{path}].append"),
            ConfigTarget::Field(name) if name.starts_with("kernelArguments") => {
                "spec.config.kernelArguments".to_owned()
            }
            // A disk, its filesystem and its RAID are one change.
            _ if reported.insert(config.name()) => "spec.config.storage".to_owned(),
            _ => continue,
        };
        findings.on_line(
            Rule::FirstBootOnly,
            config,
            &field,
            line,
            format!("the running nodes of pool {} refuse the change to {target}: {reason}", pool.name()),
        );
    }
}
