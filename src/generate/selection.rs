//! Which pools a KubeletConfig or ContainerRuntimeConfig applies to, and what its configs are called.

use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::pool::{LabelSelector, Pool};
use crate::render::refusal::{FieldFault, Refusal, RefusalKind};
use crate::render::renderer::Renderer;

pub const SUFFIX_ANNOTATION: &str = "machineconfiguration.openshift.io/mc-name-suffix";
const SELECTOR: &str = "spec.machineConfigPoolSelector";
const HIGHEST_SUFFIX: i64 = 9;

fn refuse(object: &KubeObject, route: &str, rule: String) -> Box<Refusal> {
    let ground =
        if object.kind == ObjectKind::KubeletConfig { RefusalKind::KubeletConfig } else { RefusalKind::RuntimeConfig };
    Box::new(FieldFault::new(ground, route, object.tree.line_at(route), rule).in_object(object))
}

/// A missing or empty selector matches nothing.
pub fn selects(object: &KubeObject, pool: &Pool) -> bool {
    LabelSelector::parse(object.tree.at(SELECTOR)).is_ok_and(|selector| selector.matches(pool.object.labels()))
}

/// Bootstrap passes over an object that selects no pool; a cluster refuses it.
pub fn pools_of<'a>(object: &KubeObject, pools: &'a [Pool], renderer: Renderer) -> Result<Vec<&'a Pool>, Box<Refusal>> {
    if let Some(problem) = LabelSelector::validation_error(object.tree.at(SELECTOR)) {
        return Err(refuse(object, SELECTOR, problem));
    }
    let selected: Vec<&Pool> = pools.iter().filter(|pool| selects(object, pool)).collect();
    if selected.is_empty() && renderer == Renderer::Cluster {
        return Err(refuse(object, SELECTOR, "matches the labels of no MachineConfigPool".to_owned()));
    }
    Ok(selected)
}

/// `99-worker-generated-kubelet-2`. An empty suffix is none.
pub fn config_name(kind: ObjectKind, pool: &str, suffix: &str) -> String {
    let subject = if kind == ObjectKind::KubeletConfig { "kubelet" } else { "containerruntime" };
    format!("99-{pool}-generated-{subject}{}{suffix}", if suffix.is_empty() { "" } else { "-" })
}

/// The suffix of a name that [`config_name`] could have given.
pub fn suffix_in<'a>(name: &'a str, kind: ObjectKind, pool: &str) -> Option<&'a str> {
    match name.strip_prefix(&config_name(kind, pool, ""))? {
        "" => Some(""),
        rest => rest.strip_prefix('-').filter(|number| number.parse::<u32>().is_ok()),
    }
}

pub fn annotated_suffix(object: &KubeObject) -> Option<&str> {
    object.tree.at("metadata.annotations").get(SUFFIX_ANNOTATION).as_str()
}

/// What the controller does to an object once it has chosen a suffix, which then holds for all its pools.
pub fn annotate(object: &mut KubeObject, suffix: &str) {
    let mut annotations = object.tree.at("metadata.annotations").clone();
    annotations.set(SUFFIX_ANNOTATION, suffix);
    object.tree.set_at("metadata.annotations", annotations);
}

/// The suffix that a cluster which holds `objects` gives to the config of `object` for `pool`.
pub fn suffix(object: &KubeObject, pool: &Pool, objects: &[KubeObject]) -> Result<String, Box<Refusal>> {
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
        let number = annotated_suffix(rival).filter(|suffix| !suffix.is_empty()).map_or(Ok(0), str::parse::<i64>);
        let rule = || format!("gets no name, since the {SUFFIX_ANNOTATION} of {} is no number", rival.title());
        highest = highest.max(number.map_err(|_| refuse(object, "metadata.name", rule()))?);
    }
    if highest >= HIGHEST_SUFFIX {
        let rule = format!("gets no name, since pool {} has used the suffixes up to {HIGHEST_SUFFIX}", pool.name());
        return Err(refuse(object, "metadata.name", rule));
    }
    Ok((highest + 1).to_string())
}

pub fn next_name(
    object: &mut KubeObject,
    pool: &Pool,
    earlier: &[KubeObject],
    renderer: Renderer,
) -> Result<String, Box<Refusal>> {
    if renderer == Renderer::Cluster {
        let suffix = suffix(object, pool, earlier)?;
        annotate(object, &suffix);
        return Ok(config_name(object.kind, pool.name(), &suffix));
    }
    if let Some(rival) = earlier.iter().find(|other| selects(other, pool)) {
        let rule = format!("selects pool {}, as {} does; an install takes only one", pool.name(), rival.title());
        return Err(refuse(object, SELECTOR, rule));
    }
    Ok(config_name(object.kind, pool.name(), ""))
}
