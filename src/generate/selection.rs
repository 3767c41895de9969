//! This file finds the pools that a KubeletConfig or ContainerRuntimeConfig applies to, and names its configs.
//!
//! Several such objects may select one pool. The controller then tells their configs apart by a numeric suffix.

use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::pool::{LabelSelector, Pool};
use crate::render::refusal::{FieldFault, Refusal, RefusalKind};
use crate::render::renderer::Renderer;

pub const SUFFIX_ANNOTATION: &str = "machineconfiguration.openshift.io/mc-name-suffix";
const SELECTOR: &str = "spec.machineConfigPoolSelector";
const HIGHEST_SUFFIX: i64 = 9;

fn refusal_at(object: &KubeObject, route: &str, rule: String) -> Box<Refusal> {
    let kind =
        if object.kind == ObjectKind::KubeletConfig { RefusalKind::KubeletConfig } else { RefusalKind::RuntimeConfig };
    Box::new(FieldFault::new(kind, route, object.tree.line_at(route), rule).in_object(object))
}

/// Whether the pool selector of `object` matches `pool`. A missing or empty selector matches nothing.
pub fn selects(object: &KubeObject, pool: &Pool) -> bool {
    LabelSelector::parse(object.tree.at(SELECTOR)).is_ok_and(|selector| selector.matches(pool.object.labels()))
}

/// Returns the pools that `object` selects. If there are none, a cluster refuses it and the bootstrap render skips it.
pub fn selected_pools<'a>(
    object: &KubeObject,
    pools: &'a [Pool],
    renderer: Renderer,
) -> Result<Vec<&'a Pool>, Box<Refusal>> {
    if let Some(problem) = LabelSelector::validation_error(object.tree.at(SELECTOR)) {
        return Err(refusal_at(object, SELECTOR, problem));
    }
    let selected: Vec<&Pool> = pools.iter().filter(|pool| selects(object, pool)).collect();
    if selected.is_empty() && renderer == Renderer::Cluster {
        return Err(refusal_at(object, SELECTOR, "matches the labels of no MachineConfigPool".to_owned()));
    }
    Ok(selected)
}

/// Returns a name such as `99-worker-generated-kubelet-2`. The suffix may be empty.
pub fn config_name(kind: ObjectKind, pool: &str, suffix: &str) -> String {
    let subject = if kind == ObjectKind::KubeletConfig { "kubelet" } else { "containerruntime" };
    let separator = if suffix.is_empty() { "" } else { "-" };
    format!("99-{pool}-generated-{subject}{separator}{suffix}")
}

/// Returns the suffix of `name`, if [`config_name`] could have given that name.
pub fn suffix_in<'a>(name: &'a str, kind: ObjectKind, pool: &str) -> Option<&'a str> {
    match name.strip_prefix(&config_name(kind, pool, ""))? {
        "" => Some(""),
        rest => rest.strip_prefix('-').filter(|number| number.parse::<u32>().is_ok()),
    }
}

pub fn annotated_suffix(object: &KubeObject) -> Option<&str> {
    object.tree.at("metadata.annotations").get(SUFFIX_ANNOTATION).as_str()
}

/// Records the chosen suffix on `object`, as the controller does. The suffix then holds for all the object's pools.
pub fn annotate_suffix(object: &mut KubeObject, suffix: &str) {
    let mut annotations = object.tree.at("metadata.annotations").clone();
    annotations.set(SUFFIX_ANNOTATION, suffix);
    object.tree.set_at("metadata.annotations", annotations);
}

/// Returns the suffix that a cluster which holds `objects` gives to the config of `object` for `pool`. This mirrors the
/// operator's `getManagedKubeletConfigKey`.
pub fn choose_suffix(object: &KubeObject, pool: &Pool, objects: &[KubeObject]) -> Result<String, Box<Refusal>> {
    if let Some(suffix) = annotated_suffix(object) {
        return Ok(suffix.to_owned());
    }
    let rivals: Vec<&KubeObject> =
        objects.with_kind(object.kind).filter(|other| other.name() != object.name() && selects(other, pool)).collect();
    if rivals.is_empty() {
        return Ok(String::new());
    }
    // An object from before the annotation existed names its config in a finalizer.
    if rivals.iter().any(|rival| rival.creation_time() > object.creation_time()) {
        let finalizers = object.tree.at("metadata.finalizers").strings();
        let existing = finalizers.filter(|name| objects.find_named(ObjectKind::MachineConfig, name).is_some());
        let suffixes = existing.filter_map(|name| suffix_in(name, object.kind, pool.name()));
        if let Some(suffix) = suffixes.max_by_key(|suffix| suffix.parse::<u32>().unwrap_or(0)) {
            return Ok(suffix.to_owned());
        }
    }
    let mut highest = 0;
    for rival in rivals {
        let Some(suffix) = annotated_suffix(rival).filter(|suffix| !suffix.is_empty()) else { continue };
        let Ok(number) = suffix.parse::<i64>() else {
            let rule = format!("gets no name, since the {SUFFIX_ANNOTATION} of {} is no number", rival.title());
            return Err(refusal_at(object, "metadata.name", rule));
        };
        highest = highest.max(number);
    }
    if highest >= HIGHEST_SUFFIX {
        let rule = format!("gets no name, since pool {} has used the suffixes up to {HIGHEST_SUFFIX}", pool.name());
        return Err(refusal_at(object, "metadata.name", rule));
    }
    Ok((highest + 1).to_string())
}

/// Returns the name of the config of `object` for `pool`, given the `earlier` objects of its kind.
///
/// A cluster also records the suffix on `object`. The bootstrap render has no suffixes, and refuses a second object.
pub fn assign_config_name(
    object: &mut KubeObject,
    pool: &Pool,
    earlier: &[KubeObject],
    renderer: Renderer,
) -> Result<String, Box<Refusal>> {
    if renderer == Renderer::Cluster {
        let suffix = choose_suffix(object, pool, earlier)?;
        annotate_suffix(object, &suffix);
        return Ok(config_name(object.kind, pool.name(), &suffix));
    }
    if let Some(rival) = earlier.iter().find(|other| selects(other, pool)) {
        let rule = format!("selects pool {}, as {} does; an install takes only one", pool.name(), rival.title());
        return Err(refusal_at(object, SELECTOR, rule));
    }
    Ok(config_name(object.kind, pool.name(), ""))
}
