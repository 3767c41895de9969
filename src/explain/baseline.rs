//! Chooses the baseline: the render of the cluster that the missing render is compared with.
//!
//! The pool's current render is the wrong choice, because it holds whatever was changed since the install, often by
//! those who were debugging. The oldest render can be wrong too, because a starting controller may render before all
//! its generated configs exist.

use jiff::{SignedDuration, Timestamp};

use super::input::OperatorInput;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::words::distinct;
use crate::model::{names, status};

/// A starting controller generates its configs within seconds. A config that comes later than this is from an upgrade.
const LONGEST_STARTUP: SignedDuration = SignedDuration::from_mins(5);
/// How soon a render follows the change that caused it. The controller waits five seconds before it renders.
const RENDER_DELAY: SignedDuration = SignedDuration::from_secs(10);
/// Renders that are at most this far apart are taken to belong to one start-up of the controller.
const BURST_GAP: SignedDuration = SignedDuration::from_secs(30);

/// The renders that the controller made while it was starting. The baseline is one of them.
pub struct StartupRenders {
    /// How many of the oldest renders were made while generated configs were still appearing.
    pub count: usize,
    /// The index of the first render that has all those configs.
    pub first_complete: usize,
}

/// Finds the renders that the controller made while it was starting. `renders` is not empty, and has the oldest first.
pub fn startup_renders(renders: &[&KubeObject], sources: &[&KubeObject]) -> StartupRenders {
    let times: Vec<Timestamp> = renders.iter().map_while(|render| render.creation_time()).collect();
    let Some(&first_render) = times.first() else { return StartupRenders { count: renders.len(), first_complete: 0 } };
    let startup_configs = sources.iter().filter(|source| names::is_generated_at_startup(source.name()));
    let Some(ready) = last_created_during_startup(startup_configs, first_render) else {
        // The sources give no times, so the first burst of renders counts as the start-up.
        let count = 1 + times.windows(2).take_while(|pair| pair[1].duration_since(pair[0]) <= BURST_GAP).count();
        return StartupRenders { count, first_complete: count - 1 };
    };
    let first_complete = first_render_after(&times, ready);

    // Configs generated from the install's own KubeletConfig and the like come just after the standard ones.
    let generated_configs = sources.iter().filter(|source| source.is_operator_made());
    let mut last = first_complete;
    if let Some(time) = last_created_during_startup(generated_configs, first_render)
        && time.duration_since(times[first_complete]) <= BURST_GAP
    {
        last = last.max(first_render_after(&times, time));
    }
    let count = times.iter().take_while(|time| time.duration_since(times[last]) <= RENDER_DELAY).count();
    StartupRenders { count, first_complete }
}

/// Whether a start-up render has all the configs that the controller had to generate by then.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RenderCompleteness {
    Complete,
    /// The render was made in the same second as a generated config, and another render followed.
    Doubtful,
    /// The render lacks a generated config only by a race, and another render followed. It is no baseline.
    Premature,
}

/// Judges one of the start-up `renders`. `sources` are the pool's, and `objects` hold their owners.
pub fn completeness(
    render: &KubeObject,
    renders: &[&KubeObject],
    sources: &[&KubeObject],
    objects: &[KubeObject],
) -> RenderCompleteness {
    let Some(rendered) = render.creation_time() else { return RenderCompleteness::Complete };
    let was_due = |source: &KubeObject| {
        let owner = OperatorInput::owner_of(source, objects);
        let owner = owner.and_then(|owner| objects.find_named(owner.kind, owner.name.as_deref()?));
        names::is_generated_at_startup(source.name()) || owner.is_some_and(|owner| owner.predates(render))
    };
    let newest = renders.iter().filter_map(|other| other.creation_time()).max().unwrap_or(rendered);
    let due_times = sources.iter().filter(|source| was_due(source)).filter_map(|source| source.creation_time());
    match due_times.filter(|generated| *generated <= newest).max() {
        Some(generated) if generated > rendered => RenderCompleteness::Premature,
        Some(generated) if generated == rendered && newest > rendered => RenderCompleteness::Doubtful,
        _ => RenderCompleteness::Complete,
    }
}

/// Returns when the last of `configs` was created, leaving out those that came too long after `started`.
fn last_created_during_startup<'a>(
    configs: impl Iterator<Item = &'a &'a KubeObject>,
    started: Timestamp,
) -> Option<Timestamp> {
    let times = configs.filter_map(|config| config.creation_time());
    times.filter(|time| time.duration_since(started) <= LONGEST_STARTUP).max()
}

/// Returns the index of the render that was most likely made for a change at `moment`. `times` is not empty.
fn first_render_after(times: &[Timestamp], moment: Timestamp) -> usize {
    // Within one second the order is unknown, so a render just after a tie is the safer choice.
    let is_just_after = |time: &Timestamp| *time > moment && time.duration_since(moment) <= RENDER_DELAY;
    let is_soon_after = |time: &Timestamp| *time >= moment && time.duration_since(moment.max(times[0])) <= BURST_GAP;
    let just_after = times.iter().position(is_just_after);
    just_after
        .or_else(|| times.iter().position(is_soon_after))
        .or_else(|| times.iter().rposition(|time| *time <= moment))
        .unwrap_or(0)
}

/// If the true baseline has been pruned, returns the moment after which no object can have been part of it.
///
/// It counts as pruned if even the oldest render is far younger than the configs that the controller made at start-up.
pub fn cutoff_if_pruned(renders: &[&KubeObject], sources: &[&KubeObject]) -> Option<Timestamp> {
    let startup_configs = sources.iter().filter(|source| names::is_generated_at_startup(source.name()));
    let started = startup_configs.clone().filter_map(|source| source.creation_time()).min()?;
    let ready = last_created_during_startup(startup_configs, started)?;
    let is_late = renders.first()?.creation_time()?.duration_since(ready) > LONGEST_STARTUP;
    if is_late { ready.checked_add(BURST_GAP).ok() } else { None }
}

/// Returns the indexes of the renders that may have come just before or after a deleted one, the likeliest first.
/// `created` is when the deleted render was created, if a copy of it says so.
pub fn neighbours_of_deleted(
    renders: &[&KubeObject],
    created: Option<Timestamp>,
    pool: Option<&KubeObject>,
) -> Vec<usize> {
    if let Some(created) = created {
        return renders_around(renders, created);
    }
    // The nodes were on it until the pool stopped being up to date, which it did when the next render appeared.
    let mut indexes = match pool.and_then(just_before_update) {
        Some(moment) => renders_around(renders, moment),
        None => Vec::new(),
    };
    indexes.extend((0..renders.len()).rev());
    distinct(indexes)
}

/// Returns the index of the first render from `moment` on, and then that of the last one before it, if they exist.
fn renders_around(renders: &[&KubeObject], moment: Timestamp) -> Vec<usize> {
    let next = renders.iter().position(|render| render.creation_time() >= Some(moment)).unwrap_or(renders.len());
    let neighbours = [Some(next), next.checked_sub(1)];
    neighbours.into_iter().flatten().filter(|index| *index < renders.len()).collect()
}

/// Returns a moment shortly before the pool stopped being up to date, or `None` if it still is.
fn just_before_update(pool: &KubeObject) -> Option<Timestamp> {
    let condition = status::find_condition(pool, "Updated").filter(|updated| !updated.is_true)?;
    let since: Timestamp = condition.last_transition.parse().ok()?;
    since.checked_sub(BURST_GAP).ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::kind::ObjectKind;
    use crate::model::tree::JsonTree;

    fn config_created_at(name: &str, second: i64) -> KubeObject {
        let mut object = KubeObject::synthesize(ObjectKind::MachineConfig, name, JsonTree::default(), "");
        object.tree.set_at("metadata.creationTimestamp", Timestamp::from_second(second).unwrap().to_string());
        object
    }

    #[test]
    fn the_first_moments_end_with_the_generated_configs() {
        for (renders, generated, expected) in [
            (vec![100, 2000], vec![99], (1, 0)),
            (vec![100, 105, 2000], vec![98, 101], (2, 1)),
            (vec![100, 105, 2000], vec![100], (2, 1)),
            (vec![100, 160, 2000], vec![99], (1, 0)),
            (vec![100, 2000], vec![99, 103], (1, 0)),
            (vec![100, 90_000], vec![99, 89_999], (1, 0)),
            (vec![100, 105, 2000], vec![], (2, 1)),
        ] {
            let renders: Vec<KubeObject> =
                renders.iter().map(|second| config_created_at("rendered", *second)).collect();
            let sources: Vec<KubeObject> =
                generated.iter().map(|second| config_created_at("97-master-generated-kubelet", *second)).collect();
            let found = startup_renders(&renders.iter().collect::<Vec<_>>(), &sources.iter().collect::<Vec<_>>());
            assert_eq!((found.count, found.first_complete), expected, "{generated:?}");
        }
    }
}
