//! The `99-` configs of KubeletConfigs and ContainerRuntimeConfigs.

use super::basis::Basis;
use super::{Triggers, report};
use crate::generate::edit::Edit;
use crate::generate::interface::{self, Context, Outcome, Reach, Read, Want};
use crate::generate::made::{Made, Obstacle};
use crate::generate::{kubelet, runtime, selection};
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects};
use crate::model::pool::Pool;
use crate::model::release::{Feature, Release};
use crate::render::renderer::Renderer;
use crate::render::refusal::Refusal;

/// What one object asks for.
pub enum Request {
    Kubelet(kubelet::settings::Settings),
    Runtime(runtime::settings::Settings),
}

impl Request {
    pub fn read(object: &Object, release: Release) -> Self {
        match object.kind {
            Kind::KubeletConfig => Self::Kubelet(kubelet::settings::Settings::read(object, release)),
            _ => Self::Runtime(runtime::settings::Settings::read(object, release)),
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
        objects: &[Object],
        basis: &Basis,
        context: &Context<'_>,
    ) -> Result<Made, Obstacle> {
        match self {
            Self::Kubelet(settings) => basis.start(objects, pool, context)?.user_config(settings, name),
            Self::Runtime(settings) => {
                runtime::user_config(settings, objects, &context.gates(objects), pool.name(), name)
            }
        }
    }
}

pub(super) fn write(
    read: &Read,
    objects: &mut Vec<Object>,
    basis: &Basis,
    triggers: &Triggers<'_>,
    context: &Context<'_>,
    outcome: &mut Outcome,
) {
    let release = context.release();
    if context.renderer == Renderer::Bootstrap && !release.has(Feature::BOOTSTRAP_READS_KUBELET_AND_RUNTIME_CONFIG) {
        return;
    }
    let edit_of = |object: &Object| {
        let is_its_own = |edit: &&Edit| edit.object().identity() == object.identity();
        context.edits.iter().filter(is_its_own).find(|edit| edit.old().is_none() || context.touches(edit, read))
    };
    for deleted in context.edits.iter().filter(|edit| edit.now().is_none() && read.is_about(edit.object())) {
        remove_unowned(deleted.object(), objects, context.pools);
    }
    let requests: Vec<Object> = objects.of_kind(read.kind).cloned().collect();
    // A new object gets its suffix after those that the cluster had.
    let is_new = |object: &Object| edit_of(object).is_some_and(|edit| edit.old().is_none());
    let (new, mut known): (Vec<Object>, Vec<Object>) = requests.into_iter().partition(is_new);
    for mut object in known.clone().into_iter().chain(new) {
        let edit = edit_of(&object);
        let request = Request::read(&object, release);
        let pools = selection::pools_of(&object, context.pools, context.renderer);
        let reach = Reach::of(pools.iter().flatten().copied());
        let refusals: Vec<Refusal> =
            request.refusals().iter().chain(pools.as_ref().err().map(|refusal| &**refusal)).cloned().collect();
        if !refusals.is_empty() {
            refusals.into_iter().for_each(|refusal| outcome.refuse(refusal, reach.clone(), edit.is_some()));
            continue;
        }
        let causes: Vec<&Edit> = edit.into_iter().chain(rewriting(read.kind, triggers, release)).collect();
        if causes.is_empty() && !awaits_first_config(&object, objects, context) {
            if read.kind == Kind::KubeletConfig && triggers.all().next().is_some() {
                let note = format!(
                    "the config of {} keeps the old kubelet.conf until that object changes or the operator is upgraded; z-streams from before April 2025 rewrite it at once",
                    object.title()
                );
                outcome.notes.push((reach, note));
            }
            continue;
        }
        if !release.has(Feature::NODE_GENERATORS) {
            causes.iter().for_each(|edit| outcome.gap(edit, reach.clone(), Want::Generator));
            continue;
        }
        for pool in pools.into_iter().flatten() {
            let name = name(&mut object, pool, &known, objects, context.renderer).map_err(Obstacle::Refused);
            match name.and_then(|name| request.config(name, pool, objects, basis, context)) {
                Ok(made) => interface::store_made(objects, made, Some(&object)),
                Err(obstacle) => report(obstacle, causes.iter().copied(), &Reach::of([pool]), outcome),
            }
        }
        known.push(object);
    }
}

/// The edits of other objects for which the controller writes a `99-` config again.
fn rewriting<'a>(kind: Kind, triggers: &Triggers<'a>, release: Release) -> Vec<&'a Edit> {
    if kind != Kind::KubeletConfig {
        Vec::new()
    } else if !release.has(Feature::KEEPS_UNCHANGED_KUBELET_CONFIGS) {
        triggers.all().collect()
    } else if release.has(Feature::REWRITES_KUBELET_CONFIGS_FOR_GATES) {
        triggers.gates.into_iter().collect()
    } else {
        Vec::new()
    }
}

/// The controller tries an object again until it has made a config of it. One that has been tried fails for a reason of
/// its own, unless a pool has changed since.
fn awaits_first_config(object: &Object, objects: &[Object], context: &Context<'_>) -> bool {
    let is_generated_for = |pool: &Pool| {
        selection::selects(object, pool)
            && configs_of(object.kind, pool, objects).any(|(config, _)| may_own(object, config))
    };
    let was_tried = !object.status().is_hollow() && !context.edits.iter().any(|edit| edit.object().kind == Kind::Pool);
    !was_tried && !context.pools.iter().any(is_generated_for)
}

/// The `99-` configs of a kind that a pool has, with their suffixes.
fn configs_of<'a>(kind: Kind, pool: &'a Pool, objects: &'a [Object]) -> impl Iterator<Item = (&'a Object, &'a str)> {
    objects.sources().filter_map(move |config| Some((config, selection::suffix_in(config.name(), kind, pool.name())?)))
}

fn named_owner(config: &Object) -> Option<&str> {
    config.owners().map(|(_, name)| name).find(|name| !name.is_empty())
}

fn may_own(object: &Object, config: &Object) -> bool {
    named_owner(config).is_none_or(|owner| owner == object.name())
}

/// Deleting an object takes the configs that name it as their owner. Where they name none, the suffix tells.
fn remove_unowned(deleted: &Object, objects: &mut Vec<Object>, pools: &[Pool]) {
    let suffix = selection::annotated_suffix(deleted).unwrap_or_default();
    for pool in pools.iter().filter(|pool| selection::selects(deleted, pool)) {
        let name = selection::config_name(deleted.kind, pool.name(), suffix);
        objects.retain(|config| !(config.is_source() && config.name() == name && named_owner(config).is_none()));
    }
}

/// A dump may hold a generated config without the object behind it. That config still has its owner and its suffix.
fn name(
    object: &mut Object,
    pool: &Pool,
    known: &[Object],
    objects: &[Object],
    renderer: Renderer,
) -> Result<String, Box<Refusal>> {
    let mut rivals: Vec<Object> = known.iter().filter(|other| other.name() != object.name()).cloned().collect();
    for (config, suffix) in configs_of(object.kind, pool, objects) {
        let Some(owner) = named_owner(config) else { continue };
        if owner == object.name() && renderer == Renderer::Cluster {
            selection::annotate(object, suffix);
        } else if owner != object.name()
            && !rivals.iter().any(|rival| rival.name() == owner && selection::annotated_suffix(rival).is_some())
        {
            let mut absent = Object::made(object.kind, owner, object.spec().clone(), &config.file);
            selection::annotate(&mut absent, suffix);
            rivals.push(absent);
        }
    }
    selection::next_name(object, pool, &rivals, renderer)
}
