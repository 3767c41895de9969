//! This module finds the objects behind a trouble.
//!
//! [`find_suspects`] starts a [`CulpritSearch`], and runs the searches that suit the class of the trouble. `sources`
//! finds the MachineConfigs that set what the messages name. `objects` finds pods, disruption budgets and the settings
//! for pulling images. `update` finds the change that was under way. The result is a [`TroubleSuspects`].

mod objects;
mod sources;
mod update;

use super::TriageContext;
use super::state::ManagedNode;
use super::trouble::{PoolTrouble, SuspectUpdate, TroubleCulprit};
use crate::cluster::pools;
use crate::logs::message::class::FailureClass;
use crate::model::object::{InputOrigin, KubeObject};
use crate::model::target::ConfigTarget;
use crate::model::words::distinct;
use crate::render::provenance::RenderProvenance;
use crate::render::spec_fields::OS_IMAGE;

impl TroubleCulprit {
    fn new(kind: &str, name: &str, origin: Option<&InputOrigin>, deed: impl Into<String>) -> Self {
        let place = origin.map(InputOrigin::to_string);
        Self {
            kind: kind.to_owned(),
            name: name.to_owned(),
            location: place,
            involvement: deed.into(),
            is_generated: false,
        }
    }

    /// A culprit that is `object`, with `origin` pointing at the part of it that is at fault.
    fn from_object(object: &KubeObject, origin: &InputOrigin, deed: impl Into<String>) -> Self {
        Self {
            is_generated: object.is_operator_made() || object.is_template(),
            ..Self::new(object.kind_name(), object.name(), Some(origin), deed)
        }
    }
}

/// What may have caused a trouble.
pub(super) struct TroubleSuspects {
    pub culprits: Vec<TroubleCulprit>,
    pub update: Option<SuspectUpdate>,
}

/// The search for the culprits of one trouble. Its `add_…` methods append to `culprits`.
struct CulpritSearch<'a> {
    triage: &'a TriageContext<'a>,
    trouble: &'a PoolTrouble,
    objects: &'a [KubeObject],
    /// The first node that has the trouble, if the inputs hold it.
    node: Option<&'a ManagedNode<'a>>,
    /// Which source of the trouble's pool sets each file, unit and field.
    provenance: RenderProvenance,
    culprits: Vec<TroubleCulprit>,
}

/// The name of the render that the daemon was validating or writing when it failed.
pub(super) fn render_at_fault(context: &TriageContext<'_>, trouble: &PoolTrouble) -> Option<String> {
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
        let is_about_current_render = trouble.class.is_drift() || trouble.class == FailureClass::KargsUpdate;
        let render = if is_about_current_render { node.status.current } else { node.status.desired };
        if let Some(render) = render {
            return Some(render.to_owned());
        }
    }
    context.survey.pool(trouble.pool.as_deref()?)?.target_render().map(str::to_owned)
}

/// Finds the objects behind `trouble`, and the update that may have brought it.
pub(super) fn find_suspects(context: &TriageContext<'_>, trouble: &PoolTrouble) -> TroubleSuspects {
    use FailureClass::*;
    let objects = context.request.bundle.objects.as_slice();
    // A pasted message may name no pool, and most machines are workers.
    let pool = trouble.pool.as_deref().unwrap_or("worker");
    let mut search = CulpritSearch {
        triage: context,
        trouble,
        objects,
        node: trouble.node_names().first().and_then(|name| context.survey.node(name)),
        provenance: pools::render_provenance(objects, pool, None, context.request.release()),
        culprits: Vec::new(),
    };
    search.add_owners_of_subjects();
    match trouble.class {
        OsImageMismatch | FinalizeFailed => search.add_os_images(),
        RenderDegraded => search.add_refused_sources(pool),
        StaleSource => search.add_generators(),
        Drain | DrainWebhook | DrainTerminating => search.add_drain_blockers(),
        OsRebase => search.add_owner(&ConfigTarget::field(OS_IMAGE), None, "sets the OS image"),
        Extension => search.add_extension_owners(),
        OsUpdate | ImagePolicy | ImageBuild => search.add_image_settings(pool),
        _ => {}
    }
    let is_update_suspect =
        matches!(trouble.class, NodeNotReady | Irreconcilable | ServiceReload | Unclassified | OsRebase | Extension);
    let update = if is_update_suspect || search.is_update_withdrawn() { search.examine_update(pool) } else { None };
    if trouble.class == Irreconcilable && search.culprits.is_empty() {
        search.add_section_owners();
    }
    TroubleSuspects { culprits: distinct(search.culprits), update }
}

impl CulpritSearch<'_> {
    fn find_render(&self, name: &str) -> Option<&KubeObject> {
        self.triage.request.bundle.configs().find(|config| config.name() == name)
    }

    /// Whether the node is heading for a render that is no longer its pool's target.
    fn is_update_withdrawn(&self) -> bool {
        let Some(node) = self.node else { return false };
        self.triage.survey.pool_target(node).is_some_and(|target| node.status.desired != Some(target))
    }
}
