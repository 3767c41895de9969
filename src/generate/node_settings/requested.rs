//! This file writes the `99-` configs that KubeletConfigs and ContainerRuntimeConfigs ask for.

use super::base_inputs::KubeletBaseInputs;
use super::{ClusterWideEdits, report_failure};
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

/// The settings that one KubeletConfig or ContainerRuntimeConfig asks for.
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

    /// Generates the config with these settings for one pool.
    fn generate_config(
        &self,
        name: String,
        pool: &Pool,
        objects: &[KubeObject],
        base_inputs: &KubeletBaseInputs,
        context: &GeneratorContext<'_>,
    ) -> Result<GeneratedConfig, GenerateError> {
        match self {
            Self::Kubelet(settings) => {
                base_inputs.generator_for_pool(objects, pool, context)?.user_config(settings, name)
            }
            Self::Runtime(settings) => {
                runtime::user_config(settings, objects, &context.gates(objects), pool.name(), name)
            }
        }
    }
}

/// Writes and removes the configs of all objects of the kind that `input` describes.
pub(super) fn write(
    input: &GeneratorInput,
    objects: &mut Vec<KubeObject>,
    base_inputs: &KubeletBaseInputs,
    cluster_edits: &ClusterWideEdits<'_>,
    context: &GeneratorContext<'_>,
    outcome: &mut GeneratorOutcome,
) {
    let release = context.release();
    if context.renderer == Renderer::Bootstrap
        && !release.has(ReleaseFeature::BOOTSTRAP_READS_KUBELET_AND_RUNTIME_CONFIG)
    {
        return;
    }

    for deleted in context.edits.iter().filter(|edit| edit.new_object().is_none() && input.is_about(edit.object())) {
        remove_unowned(deleted.object(), objects, context.pools);
    }
    let requests: Vec<KubeObject> = objects.with_kind(input.kind).cloned().collect();
    // A new object gets its suffix after those that the cluster had.
    let is_new =
        |object: &KubeObject| find_edit(object, input, context).is_some_and(|edit| edit.old_object().is_none());
    let (new, mut known): (Vec<KubeObject>, Vec<KubeObject>) = requests.into_iter().partition(is_new);
    for mut object in known.clone().into_iter().chain(new) {
        let edit = find_edit(&object, input, context);
        let request = RequestedSettings::read(&object, release);
        let pools = selection::selected_pools(&object, context.pools, context.renderer);
        let affected = AffectedPools::from_pools(pools.iter().flatten().copied());
        let mut refusals = request.refusals().to_vec();
        if let Err(refusal) = &pools {
            refusals.push(Refusal::clone(refusal));
        }
        if !refusals.is_empty() {
            for refusal in refusals {
                outcome.refuse(refusal, affected.clone(), edit.is_some());
            }
            continue;
        }
        let causes: Vec<&ObjectEdit> =
            edit.into_iter().chain(edits_that_rewrite(input.kind, cluster_edits, release)).collect();
        let is_due =
            awaits_first_config(&object, objects, context) || is_rewritten_by_upgrade(&object, objects, context);
        if causes.is_empty() && !is_due {
            if input.kind == ObjectKind::KubeletConfig && cluster_edits.all().next().is_some() {
                outcome.note(affected, PredictionNote::KubeletConfigKept(object.title()));
            }
            continue;
        }
        if !release.has(ReleaseFeature::NODE_GENERATORS) {
            for cause in causes {
                outcome.leave_out_edit(cause, affected.clone(), SimulationObstacle::NoGenerator);
            }
            continue;
        }
        for pool in pools.into_iter().flatten() {
            let name = choose_config_name(&mut object, pool, &known, objects, context.renderer)
                .map_err(GenerateError::Refused);
            match name.and_then(|name| request.generate_config(name, pool, objects, base_inputs, context)) {
                Ok(generated) => interface::store_generated(objects, generated, Some(&object)),
                Err(error) => {
                    report_failure(error, causes.iter().copied(), &AffectedPools::from_pools([pool]), outcome)
                }
            }
        }
        known.push(object);
    }
}

/// Returns the edit that creates `object` or changes one of the fields of `input` in it.
fn find_edit<'a>(
    object: &KubeObject,
    input: &GeneratorInput,
    context: &GeneratorContext<'a>,
) -> Option<&'a ObjectEdit> {
    let mut edits = context.edits.iter().filter(|edit| edit.object().identity() == object.identity());
    edits.find(|edit| edit.old_object().is_none() || context.touches(edit, input))
}

/// Returns the edits of other objects for which the controller writes a `99-` config of this kind again.
fn edits_that_rewrite<'a>(
    kind: ObjectKind,
    cluster_edits: &ClusterWideEdits<'a>,
    release: Release,
) -> Vec<&'a ObjectEdit> {
    if kind != ObjectKind::KubeletConfig {
        Vec::new()
    } else if !release.has(ReleaseFeature::KEEPS_UNCHANGED_KUBELET_CONFIGS) {
        cluster_edits.all().collect()
    } else if release.has(ReleaseFeature::REWRITES_KUBELET_CONFIGS_FOR_GATES) {
        cluster_edits.gates.into_iter().collect()
    } else {
        Vec::new()
    }
}

/// Whether an upgrade makes the controller write the configs of `object` again. Some upgrades keep the operator's build.
fn is_rewritten_by_upgrade(object: &KubeObject, objects: &[KubeObject], context: &GeneratorContext<'_>) -> bool {
    let is_current = |config: &KubeObject| config.is_owned_by(object) && context.operator.has_generated(config);
    context.upgraded_from.is_some() && !objects.source_configs().any(is_current)
}

/// Whether the controller has yet to make the first config of `object`.
///
/// It tries an object again until it succeeds. One that has a status but no config has failed for a reason of its own,
/// and will fail again unless a pool has changed since.
fn awaits_first_config(object: &KubeObject, objects: &[KubeObject], context: &GeneratorContext<'_>) -> bool {
    let is_generated_for = |pool: &Pool| {
        selection::selects(object, pool)
            && suffixed_configs(object.kind, pool, objects).any(|(config, _)| may_own(object, config))
    };
    let was_tried =
        !object.status().is_deeply_zero() && !context.edits.iter().any(|edit| edit.object().kind == ObjectKind::Pool);
    !was_tried && !context.pools.iter().any(is_generated_for)
}

/// Returns the `99-` configs of a kind that a pool has, with their suffixes.
fn suffixed_configs<'a>(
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

/// Whether `config` names `object` as its owner, or names no owner.
fn may_own(object: &KubeObject, config: &KubeObject) -> bool {
    named_owner(config).is_none_or(|owner| owner == object.name())
}

/// Removes the configs of a deleted object that name no owner, and so can be found only by their suffix. Those that
/// name it as their owner go with the object itself.
fn remove_unowned(deleted: &KubeObject, objects: &mut Vec<KubeObject>, pools: &[Pool]) {
    let suffix = selection::annotated_suffix(deleted).unwrap_or_default();
    for pool in pools.iter().filter(|pool| selection::selects(deleted, pool)) {
        let name = selection::config_name(deleted.kind, pool.name(), suffix);
        objects.retain(|config| !(config.is_source_config() && config.name() == name && named_owner(config).is_none()));
    }
}

/// Returns the name of the config of `object` for `pool`. `known` are the objects of its kind that came before it.
///
/// A dump may hold a generated config without the object behind it. That config's suffix is still taken.
fn choose_config_name(
    object: &mut KubeObject,
    pool: &Pool,
    known: &[KubeObject],
    objects: &[KubeObject],
    renderer: Renderer,
) -> Result<String, Box<Refusal>> {
    let mut rivals: Vec<KubeObject> = known.iter().filter(|other| other.name() != object.name()).cloned().collect();
    for (config, suffix) in suffixed_configs(object.kind, pool, objects) {
        let Some(owner) = named_owner(config) else { continue };
        if owner == object.name() {
            if renderer == Renderer::Cluster {
                selection::annotate_suffix(object, suffix);
            }
            continue;
        }
        let is_suffix_known =
            rivals.iter().any(|rival| rival.name() == owner && selection::annotated_suffix(rival).is_some());
        if !is_suffix_known {
            let mut absent = KubeObject::synthesize(object.kind, owner, object.spec().clone(), &config.file);
            selection::annotate_suffix(&mut absent, suffix);
            rivals.push(absent);
        }
    }
    selection::assign_config_name(object, pool, &rivals, renderer)
}
