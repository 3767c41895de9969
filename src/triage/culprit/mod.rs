//! This module finds the objects behind a trouble.
//!
//! [`find_suspects`] starts a [`CulpritSearch`], and runs the searches that suit the class of the trouble. `sources`
//! finds the MachineConfigs that set what the messages name. `objects` finds pods, disruption budgets and the settings
//! for pulling images. `update` finds the change that was under way. The result is a [`TroubleSuspects`].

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

    /// A culprit that is `object`, with `origin` pointing at the part of it that is at fault.
    fn of(object: &Object, origin: &Origin, deed: impl Into<String>) -> Self {
        Self {
            is_generated: object.is_operator_made() || object.is_template(),
            ..Self::new(object.kind_name(), object.name(), Some(origin), deed)
        }
    }
}

/// What may have caused a trouble.
pub(super) struct TroubleSuspects {
    pub culprits: Vec<Culprit>,
    pub update: Option<Update>,
}

/// The search for the culprits of one trouble. Its `add_…` methods append to `culprits`.
struct Search<'a> {
    case: &'a Case<'a>,
    trouble: &'a Trouble,
    objects: &'a [Object],
    /// The first node that has the trouble, if the inputs hold it.
    node: Option<&'a Member<'a>>,
    /// Which source of the trouble's pool sets each file, unit and field.
    provenance: Provenance,
    found: Vec<Culprit>,
}

/// The name of the render that the daemon was validating or writing when it failed.
pub(super) fn render_at_fault(context: &Case<'_>, trouble: &Trouble) -> Option<String> {
    let symptom = trouble.symptoms.first()?;
    if let Some(validated) = symptom.failures().find_map(|failure| failure.validated_render()) {
        return Some(validated);
    }
    if !symptom.drift.is_empty()
        && let Some(drift) = context.request.drifts.first()
    {
        return Some(drift.config.clone());
    }
    if let Some(node) = symptom.node.as_deref().and_then(|name| context.survey.node(name)) {
        let is_about_current_render = trouble.class.is_drift() || trouble.class == Class::KargsUpdate;
        let render = if is_about_current_render { node.status.current } else { node.status.desired };
        if let Some(render) = render {
            return Some(render.to_owned());
        }
    }
    context.survey.pool(trouble.pool.as_deref()?)?.target().map(str::to_owned)
}

/// Finds the objects behind `trouble`, and the update that may have brought it.
pub(super) fn find(context: &Case<'_>, trouble: &Trouble) -> TroubleSuspects {
    use Class::*;
    let objects = context.request.bundle.objects.as_slice();
    // A pasted message may name no pool, and most machines are workers.
    let pool = trouble.pool.as_deref().unwrap_or("worker");
    let mut search = Search {
        case: context,
        trouble,
        objects,
        node: trouble.nodes().first().and_then(|name| context.survey.node(name)),
        provenance: pools::provenance_of(objects, pool, None, context.request.release()),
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
    let is_update_suspect =
        matches!(trouble.class, NodeNotReady | Irreconcilable | ServiceReload | Unclassified | OsRebase | Extension);
    let update = if is_update_suspect || search.is_update_withdrawn() { search.update(pool) } else { None };
    if trouble.class == Irreconcilable && search.found.is_empty() {
        search.sections();
    }
    TroubleSuspects { culprits: distinct(search.found), update }
}

impl Search<'_> {
    fn render(&self, name: &str) -> Option<&Object> {
        self.case.request.bundle.configs().find(|config| config.name() == name)
    }

    /// Whether the node is heading for a render that is no longer its pool's target.
    fn is_update_withdrawn(&self) -> bool {
        let Some(node) = self.node else { return false };
        self.case.survey.target_of(node).is_some_and(|target| node.status.desired != Some(target))
    }
}
