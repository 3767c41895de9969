//! What cannot be changed on a running node, and what the rest would do to it.

use std::collections::HashSet;

use crate::check::catalogue::{Rule, Severity};
use crate::check::finding::Findings;
use crate::check::scene::{Mode, Scene};
use crate::check::{Outcome, simulation};
use crate::content::redaction;
use crate::diff::impact::{Action, Effect, Impact};
use crate::model::ignition::{DIRECTORIES, Ignition, LINKS};
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects, Wrapper};
use crate::model::pool::Pool;
use crate::model::target::Target;
use crate::model::words::listed;
use crate::render::provenance::Provenance;
use crate::render::recipe::Renderer;

const FIRST_BOOT_LISTS: [&str; 5] = ["storage.disks", "storage.filesystems", "storage.raid", DIRECTORIES, LINKS];

pub fn check(scene: &Scene<'_>, findings: &mut Findings, outcome: &mut Outcome) {
    let mut compared = HashSet::new();
    let has_cluster = matches!(scene.mode, Mode::Day2) && !scene.cluster.is_empty();
    for pool in scene.pools.iter().filter(|_| has_cluster) {
        let is_in_dump = !pool.assumed || scene.cluster.sources().any(|source| pool.selects(source));
        let is_fed = scene.objects.iter().any(|object| {
            object.kind.feeds_registries() && is_in_dump
                || object.is_source()
                    && (pool.selects(object)
                        || scene.cluster.sources().any(|old| old.name() == object.name() && pool.selects(old)))
        });
        match is_fed.then(|| against_cluster(scene, pool, findings)) {
            None => {}
            Some(None) => outcome.doubts.push(format!("the effect on the nodes of pool {} is unknown: its sources in the dump are missing, redacted or refused, or the release is unknown", pool.name())),
            Some(Some(impact)) => {
                compared.extend(scene.objects.sources().filter(|config| pool.selects(config)).map(Object::name));
                outcome.impacts.push((pool.name().to_owned(), impact));
            }
        }
    }
    for (config, _) in scene
        .configs
        .iter()
        .filter(|(config, _)| !matches!(scene.mode, Mode::Dump) && !compared.contains(config.name()))
    {
        let lists: Vec<&str> = FIRST_BOOT_LISTS
            .into_iter()
            .filter(|list| !Ignition::of_spec(config.spec()).0.at(list).is_zero())
            .collect();
        let Some(first) = lists.first() else { continue };
        // HyperShift replaces its nodes.
        let (severity, consequence) = match scene.is_at_install(config) || config.wrapper == Some(Wrapper::HyperShift) {
            true => (Severity::Note, "and can never be changed on these nodes"),
            false => {
                (Severity::Error, "so running nodes refuse this config; if it is for an install, pass --as install")
            }
        };
        let message = format!("only first boot applies {}, {consequence}", listed(&lists, 5));
        findings.at(Rule::FirstBootOnly, config, &format!("spec.config.{first}"), message).severity(severity);
    }
}

fn against_cluster(scene: &Scene<'_>, pool: &Pool, findings: &mut Findings) -> Option<Impact> {
    let release = scene.known_release?;
    let is_new = scene.cluster.named(Kind::Pool, pool.name()).is_none() && !pool.assumed;
    // A new pool takes its nodes from the workers.
    let former = if is_new { scene.pools.iter().find(|pool| pool.name() == "worker")? } else { pool };
    let mut sources = scene.cluster.sources().filter(|source| former.selects(source)).peekable();
    if sources.peek().is_none() || sources.any(|source| redaction::of_spec(source.spec()).is_some()) {
        return None;
    }
    let applied = scene.applied();
    let (_, before) = simulation::render(&scene.cluster, &[], former, release, Renderer::Cluster)?;
    let (recipe, after) = simulation::render(&applied, &scene.cluster, pool, release, Renderer::Cluster)?;
    let impact = Impact::of(&before.spec, &after.spec, release, &applied);
    let provenance = Provenance::of_prepared(&recipe.sources, release);
    let mut reported = HashSet::new();
    for Effect { target, reason, .. } in impact.effects.iter().filter(|effect| effect.action == Action::Irreconcilable)
    {
        let own = |name: &str| scene.objects.sources().find(|config| config.name() == name);
        let claim =
            provenance.claims(target).iter().rev().find_map(|claim| Some((own(&claim.source)?, claim.origin.line)));
        let Some((config, line)) =
            claim.or_else(|| Some((scene.objects.sources().find(|config| pool.selects(config))?, 0)))
        else {
            continue;
        };
        let field = match target {
            Target::User(name) => format!("spec.config.passwd.users[{name}].name"),
            Target::Path(path) => format!("spec.config.storage.files[{path}].append"),
            Target::Field(name) if name.starts_with("kernelArguments") => "spec.config.kernelArguments".to_owned(),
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
    Some(impact)
}
