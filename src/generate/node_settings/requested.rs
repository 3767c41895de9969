//! The `99-` configs of KubeletConfigs and ContainerRuntimeConfigs.

use super::basis::KubeletBaseInputs;
use super::{ClusterWideEdits, report};
use crate::generate::config::{GenerateError, GeneratedConfig};
use crate::generate::edit::ObjectEdit;
use crate::generate::interface::{self, GeneratorContext, GeneratorInput};
use crate::generate::outcome::{AffectedPools, GeneratorOutcome};
use crate::generate::{kubelet, runtime, selection};
use crate::model::caveat::{PredictionNote, SimulationObstacle};
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::pool::Pool;
use crate::model::release::{Release, ReleaseFeature};
use crate::render::refusal::Refusal;
use crate::render::renderer::Renderer;

/// What one object asks for.
pub enum RequestedSettings {
    Kubelet(kubelet::settings::KubeletSettings),
    Runtime(runtime::settings::ContainerRuntimeSettings),
}

impl RequestedSettings {
    pub fn read(object: &KubeObject, release: Release) -> Self {
        match object.kind {
            ObjectKind::KubeletConfig => Self::Kubelet(kubelet::settings::KubeletSettings::read(object, release)),
            _ => Self::Runtime(runtime::settings::ContainerRuntimeSettings::read(object, release)),
        }
    }

    pub fn refusals(&self) -> &[Refusal] {
        match self {
            Self::Kubelet(settings) => &settings.refusals,
            Self::Runtime(settings) => &settings.refusals,
        }
    }

    fn config(
        &self,
        name: String,
        pool: &Pool,
        objects: &[KubeObject],
        basis: &KubeletBaseInputs,
        context: &GeneratorContext<'_>,
    ) -> Result<GeneratedConfig, GenerateError> {
        match self {
            Self::Kubelet(settings) => basis.start(objects, pool, context)?.user_config(settings, name),
            Self::Runtime(settings) => {
                runtime::user_config(settings, objects, &context.gates(objects), pool.name(), name)
            }
        }
    }
}

pub(super) fn write(
    read: &GeneratorInput,
    objects: &mut Vec<KubeObject>,
    basis: &KubeletBaseInputs,
    triggers: &ClusterWideEdits<'_>,
    context: &GeneratorContext<'_>,
    outcome: &mut GeneratorOutcome,
) {
    let release = context.release();
    if context.renderer == Renderer::Bootstrap
        && !release.has(ReleaseFeature::BOOTSTRAP_READS_KUBELET_AND_RUNTIME_CONFIG)
    {
        return;
    }
    let edit_of = |object: &KubeObject| {
        let is_its_own = |edit: &&ObjectEdit| edit.object().identity() == object.identity();
        context.edits.iter().filter(is_its_own).find(|edit| edit.old_object().is_none() || context.touches(edit, read))
    };
    for deleted in context.edits.iter().filter(|edit| edit.new_object().is_none() && read.is_about(edit.object())) {
        remove_unowned(deleted.object(), objects, context.pools);
    }
    let requests: Vec<KubeObject> = objects.with_kind(read.kind).cloned().collect();
    // A new object gets its suffix after those that the cluster had.
    let is_new = |object: &KubeObject| edit_of(object).is_some_and(|edit| edit.old_object().is_none());
    let (new, mut known): (Vec<KubeObject>, Vec<KubeObject>) = requests.into_iter().partition(is_new);
    for mut object in known.clone().into_iter().chain(new) {
        let edit = edit_of(&object);
        let request = RequestedSettings::read(&object, release);
        let pools = selection::pools_of(&object, context.pools, context.renderer);
        let reach = AffectedPools::from_pools(pools.iter().flatten().copied());
        let refusals: Vec<Refusal> =
            request.refusals().iter().chain(pools.as_ref().err().map(|refusal| &**refusal)).cloned().collect();
        if !refusals.is_empty() {
            refusals.into_iter().for_each(|refusal| outcome.refuse(refusal, reach.clone(), edit.is_some()));
            continue;
        }
        let causes: Vec<&ObjectEdit> = edit.into_iter().chain(rewriting(read.kind, triggers, release)).collect();
        if causes.is_empty() && !awaits_first_config(&object, objects, context) {
            if read.kind == ObjectKind::KubeletConfig && triggers.all().next().is_some() {
                outcome.note(reach, PredictionNote::KubeletConfigKept(object.title()));
            }
            continue;
        }
        if !release.has(ReleaseFeature::NODE_GENERATORS) {
            causes.iter().for_each(|edit| outcome.leave_out_edit(edit, reach.clone(), SimulationObstacle::NoGenerator));
            continue;
        }
        for pool in pools.into_iter().flatten() {
            let name = name(&mut object, pool, &known, objects, context.renderer).map_err(GenerateError::Refused);
            match name.and_then(|name| request.config(name, pool, objects, basis, context)) {
                Ok(made) => interface::store_generated(objects, made, Some(&object)),
                Err(obstacle) => report(obstacle, causes.iter().copied(), &AffectedPools::from_pools([pool]), outcome),
            }
        }
        known.push(object);
    }
}

/// The edits of other objects for which the controller writes a `99-` config again.
fn rewriting<'a>(kind: ObjectKind, triggers: &ClusterWideEdits<'a>, release: Release) -> Vec<&'a ObjectEdit> {
    if kind != ObjectKind::KubeletConfig {
        Vec::new()
    } else if !release.has(ReleaseFeature::KEEPS_UNCHANGED_KUBELET_CONFIGS) {
        triggers.all().collect()
    } else if release.has(ReleaseFeature::REWRITES_KUBELET_CONFIGS_FOR_GATES) {
        triggers.gates.into_iter().collect()
    } else {
        Vec::new()
    }
}

/// The controller tries an object again until it has made a config of it. One that has been tried fails for a reason of
/// its own, unless a pool has changed since.
fn awaits_first_config(object: &KubeObject, objects: &[KubeObject], context: &GeneratorContext<'_>) -> bool {
    let is_generated_for = |pool: &Pool| {
        selection::selects(object, pool)
            && configs_of(object.kind, pool, objects).any(|(config, _)| may_own(object, config))
    };
    let was_tried =
        !object.status().is_deeply_zero() && !context.edits.iter().any(|edit| edit.object().kind == ObjectKind::Pool);
    !was_tried && !context.pools.iter().any(is_generated_for)
}

/// The `99-` configs of a kind that a pool has, with their suffixes.
fn configs_of<'a>(
    kind: ObjectKind,
    pool: &'a Pool,
    objects: &'a [KubeObject],
) -> impl Iterator<Item = (&'a KubeObject, &'a str)> {
    objects
        .source_configs()
        .filter_map(move |config| Some((config, selection::suffix_in(config.name(), kind, pool.name())?)))
}

fn named_owner(config: &KubeObject) -> Option<&str> {
    config.owners().map(|(_, name)| name).find(|name| !name.is_empty())
}

fn may_own(object: &KubeObject, config: &KubeObject) -> bool {
    named_owner(config).is_none_or(|owner| owner == object.name())
}

/// Deleting an object takes the configs that name it as their owner. Where they name none, the suffix tells.
fn remove_unowned(deleted: &KubeObject, objects: &mut Vec<KubeObject>, pools: &[Pool]) {
    let suffix = selection::annotated_suffix(deleted).unwrap_or_default();
    for pool in pools.iter().filter(|pool| selection::selects(deleted, pool)) {
        let name = selection::config_name(deleted.kind, pool.name(), suffix);
        objects.retain(|config| !(config.is_source_config() && config.name() == name && named_owner(config).is_none()));
    }
}

/// A dump may hold a generated config without the object behind it. That config still has its owner and its suffix.
fn name(
    object: &mut KubeObject,
    pool: &Pool,
    known: &[KubeObject],
    objects: &[KubeObject],
    renderer: Renderer,
) -> Result<String, Box<Refusal>> {
    let mut rivals: Vec<KubeObject> = known.iter().filter(|other| other.name() != object.name()).cloned().collect();
    for (config, suffix) in configs_of(object.kind, pool, objects) {
        let Some(owner) = named_owner(config) else { continue };
        if owner == object.name() && renderer == Renderer::Cluster {
            selection::annotate(object, suffix);
        } else if owner != object.name()
            && !rivals.iter().any(|rival| rival.name() == owner && selection::annotated_suffix(rival).is_some())
        {
            let mut absent = KubeObject::synthesize(object.kind, owner, object.spec().clone(), &config.file);
            selection::annotate(&mut absent, suffix);
            rivals.push(absent);
        }
    }
    selection::next_name(object, pool, &rivals, renderer)
}
