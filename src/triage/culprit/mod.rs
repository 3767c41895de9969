//! Who is behind a trouble: the source that sets what the message names, the pod and its budget, the update under way.

mod objects;
mod sources;
mod update;

use super::Case;
use super::state::Member;
use super::trouble::{Culprit, Trouble, Update};
use crate::cluster::pools;

use crate::logs::message::class::Class;
use crate::model::object::{Object, Origin};
use crate::model::target::Target;
use crate::model::words::distinct;
use crate::render::provenance::Provenance;
use crate::render::spec_fields::OS_IMAGE;

impl Culprit {
    fn new(kind: &str, name: &str, origin: Option<&Origin>, deed: impl Into<String>) -> Self {
        let place = origin.map(Origin::to_string);
        Self { kind: kind.to_owned(), name: name.to_owned(), place, deed: deed.into(), is_generated: false }
    }

    fn of(object: &Object, origin: &Origin, deed: impl Into<String>) -> Self {
        Self {
            is_generated: object.is_operator_made() || object.is_template(),
            ..Self::new(object.kind_name(), object.name(), Some(origin), deed)
        }
    }
}

struct Search<'a> {
    case: &'a Case<'a>,
    trouble: &'a Trouble,
    objects: &'a [Object],
    node: Option<&'a Member<'a>>,
    provenance: Provenance,
    found: Vec<Culprit>,
}

/// The render that the daemon was validating or writing when it failed.
pub(super) fn render_at_fault(case: &Case<'_>, trouble: &Trouble) -> Option<String> {
    let symptom = trouble.symptoms.first()?;
    let node = symptom.node.as_deref().and_then(|name| case.survey.node(name)).map(|node| node.status);
    let is_of_present = trouble.class.is_drift() || trouble.class == Class::KargsUpdate;
    let of_node = node.and_then(|node| if is_of_present { node.current } else { node.desired });
    let of_message = symptom.failures().find_map(|failure| failure.validated_render());
    let of_pool = || case.survey.pool(trouble.pool.as_deref()?)?.target();
    let of_tree = case.request.drifts.first().filter(|_| !symptom.drift.is_empty()).map(|drift| drift.config.as_str());
    of_message.or_else(|| of_tree.or(of_node).or_else(of_pool).map(str::to_owned))
}

pub(super) fn find(case: &Case<'_>, trouble: &Trouble) -> (Vec<Culprit>, Option<Update>) {
    use Class::*;
    let objects = case.request.bundle.objects.as_slice();
    // A pasted message may name no pool, and most machines are workers.
    let pool = trouble.pool.as_deref().unwrap_or("worker");
    let mut search = Search {
        case,
        trouble,
        objects,
        node: trouble.nodes().first().and_then(|name| case.survey.node(name)),
        provenance: pools::provenance_of(objects, pool, None, case.request.release()),
        found: Vec::new(),
    };
    search.owners();
    match trouble.class {
        OsImageMismatch | FinalizeFailed => search.renders_of_images(),
        RenderDegraded => search.refused_sources(pool),
        StaleSource => search.generators(),
        Drain | DrainWebhook | DrainTerminating => search.pods(),
        OsRebase => search.owner(&Target::field(OS_IMAGE), None, "sets the OS image"),
        Extension => search.extensions(),
        OsUpdate | ImagePolicy | ImageBuild => search.settings(pool),
        _ => {}
    }
    let is_suspect =
        matches!(trouble.class, NodeNotReady | Irreconcilable | ServiceReload | Unclassified | OsRebase | Extension);
    let is_withdrawn =
        search.node.is_some_and(|node| case.survey.target_of(node).is_some_and(|own| node.status.desired != Some(own)));
    let update = (is_suspect || is_withdrawn).then(|| search.update(pool)).flatten();
    if trouble.class == Irreconcilable && search.found.is_empty() {
        search.sections();
    }
    (distinct(search.found), update)
}

impl Search<'_> {
    fn render(&self, name: &str) -> Option<&Object> {
        self.case.request.bundle.configs().find(|config| config.name() == name)
    }
}
