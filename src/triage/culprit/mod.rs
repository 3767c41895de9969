//! This module finds the objects behind a trouble.
//!
//! One rule decides what is blamed: a source is a culprit only if the failing update changes what it sets. A source that
//! sets the same thing in both renders is listed apart, as unchanged. Where the inputs lack a render, so that the
//! update is unknown, whoever sets what the message names is the best guess.
//!
//! [`find_suspects`] starts a [`CulpritSearch`], and runs the searches that suit the class of the trouble. `update`
//! finds the failing update, and the sources that bring its changes. `sources` finds the MachineConfigs that set what
//! the messages name. `objects` finds pods, disruption budgets and the settings for pulling images, and `proxy` whether
//! a pull went through the proxy. The result is a [`TroubleSuspects`].

mod objects;
pub(super) mod proxy;
mod sources;
mod update;

use super::TriageContext;
use super::state::ManagedNode;
use super::trouble::{CulpritRole, PoolTrouble, SuspectUpdate, TroubleCulprit};
use crate::cluster::prediction::PoolPrediction;
use crate::cluster::{evidence, pools};
use crate::logs::message::class::FailureClass;
use crate::model::object::{InputOrigin, KubeObject, ObjectLookup};
use crate::model::words::distinct;
use crate::render::provenance::RenderProvenance;
use crate::render::renderer::Renderer;
use update::FailingUpdate;

impl TroubleCulprit {
    fn new(kind: &str, name: &str, origin: Option<&InputOrigin>, involvement: impl Into<String>) -> Self {
        Self {
            kind: kind.to_owned(),
            name: name.to_owned(),
            location: origin.map(InputOrigin::to_string),
            involvement: involvement.into(),
            role: CulpritRole::Cause,
        }
    }

    /// A culprit that is `object`, with `origin` pointing at the part of it that is at fault.
    fn from_object(object: &KubeObject, origin: &InputOrigin, involvement: impl Into<String>) -> Self {
        Self::new(object.kind_name(), object.name(), Some(origin), involvement)
    }

    fn only_involved(self) -> Self {
        Self { role: CulpritRole::Involved, ..self }
    }
}

/// What may have caused a trouble.
pub(super) struct TroubleSuspects {
    pub culprits: Vec<TroubleCulprit>,
    pub unchanged_sources: Vec<TroubleCulprit>,
    pub update: Option<SuspectUpdate>,
}

/// The search for the culprits of one trouble. Its `add_…` methods append to `culprits` or `unchanged_sources`.
struct CulpritSearch<'a> {
    triage: &'a TriageContext<'a>,
    trouble: &'a PoolTrouble,
    objects: &'a [KubeObject],
    pool: &'a str,
    /// The first node that has the trouble, if the inputs hold it.
    node: Option<&'a ManagedNode<'a>>,
    /// Which source of the trouble's pool sets each file, unit and field.
    provenance: RenderProvenance,
    update: Option<FailingUpdate>,
    culprits: Vec<TroubleCulprit>,
    unchanged_sources: Vec<TroubleCulprit>,
}

/// Whether the daemon failed because the node lacks something that its config gives it. Then the node has changed, and
/// the config's source is not to blame.
fn is_node_at_fault(trouble: &PoolTrouble) -> bool {
    use FailureClass::*;
    match trouble.class {
        KargsMissing | FinalizeFailed | OsImageMismatch => true,
        KargsUpdate => lacks_argument_to_remove(trouble),
        class => class.is_drift(),
    }
}

/// Whether `rpm-ostree kargs` failed because it was to remove an argument that the node does not have.
pub(super) fn lacks_argument_to_remove(trouble: &PoolTrouble) -> bool {
    trouble.message_contains("No key") || trouble.message_contains("No karg")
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
        let is_about_current_render = trouble.class.is_drift() || lacks_argument_to_remove(trouble);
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
        pool,
        node: trouble.node_names().first().and_then(|name| context.survey.node(name)),
        provenance: pools::render_provenance(objects, pool, None, context.request.release()),
        update: None,
        culprits: Vec::new(),
        unchanged_sources: Vec::new(),
    };
    search.update = search.find_failing_update();
    let is_half_applied = search.is_update_half_applied();
    if is_half_applied {
        search.add_sources_of_update(CulpritRole::Involved);
    } else {
        search.add_owners_of_subjects();
    }
    search.add_objects_that_report_failure();
    match trouble.class {
        OsImageMismatch | FinalizeFailed => search.add_os_images(),
        RenderDegraded => search.add_refused_sources(),
        StaleSource => search.add_generators(),
        Drain | DrainWebhook | DrainTerminating => search.add_drain_blockers(),
        OsRebase => search.add_owner_of_custom_image(),
        OsPackages | Extension => search.add_package_owners(),
        OsUpdate | ImagePolicy => {
            search.add_owner_of_custom_image();
            search.add_image_settings();
        }
        ImageBuild => search.add_image_settings(),
        NodeNotReady => {
            search.add_runc_owner();
            search.add_sources_of_update(CulpritRole::Cause);
        }
        ServiceReload => search.add_sources_of_update(CulpritRole::Cause),
        Irreconcilable => {
            search.add_sources_of_update(CulpritRole::Cause);
            search.add_section_owner();
        }
        _ => {}
    }

    let is_update_suspect =
        matches!(trouble.class, NodeNotReady | Irreconcilable | ServiceReload | Unclassified | OsRebase | Extension);
    let is_update_worth_showing =
        is_update_suspect || is_half_applied || search.is_update_withdrawn() || !search.unchanged_sources.is_empty();
    let update = if is_update_worth_showing { search.describe_update(is_half_applied) } else { None };
    let culprits = distinct(search.culprits);
    let mut unchanged_sources = distinct(search.unchanged_sources);
    unchanged_sources.retain(|source| culprits.iter().all(|culprit| culprit.name != source.name));
    TroubleSuspects { culprits, unchanged_sources, update }
}

impl<'a> CulpritSearch<'a> {
    fn find_render(&self, name: &str) -> Option<&'a KubeObject> {
        self.triage.request.bundle.configs().find(|config| config.name() == name)
    }

    /// Whether the node is heading for a render that is no longer its pool's target.
    fn is_update_withdrawn(&self) -> bool {
        let Some(node) = self.node else { return false };
        self.triage.survey.pool_target(node).is_some_and(|target| node.status.desired != Some(target))
    }

    /// Renders the pool from its present sources, as its controller would. Returns `None` if the inputs hold no source.
    fn predict_render(&self) -> Option<PoolPrediction> {
        self.objects.source_configs().next()?;
        let request = self.triage.request;
        let operator = request.releases.operator().without_templates();
        let cluster = evidence::build_cluster(request.bundle, operator, Renderer::Cluster);
        Some(cluster.predict(&cluster.pool(self.pool).ok()?))
    }
}
