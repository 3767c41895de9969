//! From what the inputs hold to a cluster: which objects it has, and which are changes to it.

use std::collections::HashSet;

use super::Cluster;
use super::release::Detected;
use crate::generate::interface::Operator;
use crate::input::bundle::Bundle;
use crate::input::concern;
use crate::model::kind::Kind;
use crate::model::names;
use crate::model::object::{Object, Objects, Standing};
use crate::render::renderer::Renderer;

pub fn is_dump(bundle: &Bundle) -> bool {
    versions(bundle).any(concern::shows_dump)
}

/// Every version of every object, a replaced one before its replacement.
fn versions(bundle: &Bundle) -> impl Iterator<Item = &Object> + Clone {
    bundle.superseded.iter().chain(&bundle.objects)
}

pub fn default_renderer(bundle: &Bundle) -> Renderer {
    if is_dump(bundle) { Renderer::Cluster } else { Renderer::Bootstrap }
}

/// What the cluster has, and the rest as changes to it, in the order of the inputs.
///
/// Mirror sets that come with a generated registries config, dump or no dump, are what it was generated from.
pub fn split(bundle: &Bundle) -> (Vec<Object>, Vec<Object>) {
    let (is_dump, mut seen) = (is_dump(bundle), HashSet::new());
    let is_copied_config = |object: &&Object| {
        object.is_source()
            && names::is_generated_registries(object.name())
            && !(is_dump && object.standing == Standing::Stored)
    };
    let generated_in = versions(bundle).filter(is_copied_config).map(|config| config.input).max();
    let (had, mut changes): (Vec<&Object>, Vec<&Object>) = versions(bundle).partition(|object| {
        let is_had = is_dump && object.standing == Standing::Stored
            || object.kind.feeds_registries() && Some(object.input) <= generated_in;
        object.render_name().is_some() || is_had && seen.insert(object.identity())
    });
    changes.sort_by_key(|object| object.input);
    (had.into_iter().cloned().collect(), changes.into_iter().cloned().collect())
}

/// The cluster that `renderer` would see: the dump, if there is one, with each other input applied in its turn.
pub fn cluster(bundle: &Bundle, operator: Operator, renderer: Renderer) -> Cluster {
    let (had, mut changes) = split(bundle);
    let mut cluster = if is_dump(bundle) {
        Cluster::running(had, operator).read_by(renderer)
    } else {
        Cluster::empty(operator, renderer).with(had)
    };
    for install in &bundle.installs {
        changes.extend(if renderer == Renderer::Bootstrap {
            install.bootstrap_objects()
        } else {
            install.cluster_objects()
        });
    }
    changes.sort_by_key(|object| object.input);
    // The bootstrap host's own ControllerConfig and pools stand in for a cluster's.
    let is_lacking =
        |copy: &Object| !versions(bundle).chain(&changes).any(|object| object.identity() == copy.identity());
    let is_wanted = |copy: &&Object| match copy.kind {
        Kind::ControllerConfig => renderer == Renderer::Bootstrap || is_lacking(copy),
        kind => (kind == Kind::Pool || copy.render_name().is_some()) && is_lacking(copy),
    };
    for of_one_input in changes.chunk_by(|a, b| a.input == b.input) {
        cluster = cluster.apply(of_one_input.iter().cloned());
    }
    cluster.with(bundle.copies.iter().filter(is_wanted).cloned())
}

/// Of the releases that fit, keeps those under which the dump's sources give its renders, if any does.
pub fn narrowed(bundle: &Bundle, detected: &Detected) -> Detected {
    let (had, _) = split(bundle);
    if detected.alternatives.is_empty() || had.renders().next().is_none() {
        return detected.clone();
    }
    let reproduced = |operator: Operator| {
        let cluster = Cluster::running(had.clone(), operator);
        let is_stored = |pool: &&_| {
            cluster
                .predict(pool)
                .render()
                .is_ok_and(|rendered| had.named(Kind::MachineConfig, &rendered.name).is_some())
        };
        (cluster.pools().iter().filter(is_stored).count(), cluster.release())
    };
    let scores: Vec<_> = detected.operators().map(reproduced).collect();
    let best = scores.iter().map(|(score, _)| *score).max();
    detected.limited_to(scores.iter().filter(|(score, _)| Some(*score) == best).map(|(_, release)| *release))
}
