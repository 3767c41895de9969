//! Choosing the render to compare the missing one with.
//!
//! The pool's current render is the wrong one: it holds whatever was changed since, often by those who were debugging.
//! So is the very oldest, at times: a starting controller may render before all its generated configs exist.

use jiff::{SignedDuration, Timestamp};

use crate::model::object::KubeObject;
use crate::model::words::distinct;
use crate::model::{names, status};

/// A controller makes its configs within seconds; one that comes this much later belongs to an upgrade.
const LONGEST_STARTUP: SignedDuration = SignedDuration::from_mins(5);
/// The controller waits five seconds after a change before it renders.
const RENDER_DELAY: SignedDuration = SignedDuration::from_secs(10);
/// Without the sources' times, renders this close together are taken for one start-up.
const BURST_GAP: SignedDuration = SignedDuration::from_secs(30);

pub struct InstallTime {
    /// How many of the oldest renders were made while generated configs were still appearing.
    pub count: usize,
    /// The first of them that has all those configs.
    pub first_complete: usize,
}

/// `renders` are in order and not empty.
pub fn install_time(renders: &[&KubeObject], sources: &[&KubeObject]) -> InstallTime {
    let times: Vec<Timestamp> = renders.iter().map_while(|render| render.creation_time()).collect();
    let Some(&first) = times.first() else { return InstallTime { count: renders.len(), first_complete: 0 } };
    let last_made = |test: fn(&KubeObject) -> bool| {
        let created = sources.iter().filter(|source| test(source)).filter_map(|source| source.creation_time());
        created.filter(|time| time.duration_since(first) <= LONGEST_STARTUP).max()
    };
    let Some(ready) = last_made(|source| names::is_generated_at_startup(source.name())) else {
        let count = 1 + times.windows(2).take_while(|pair| pair[1].duration_since(pair[0]) <= BURST_GAP).count();
        return InstallTime { count, first_complete: count - 1 };
    };
    // Within one second the order is unknown, so a render just after a tie is the safer choice.
    let first_after = |moment: Timestamp| {
        let after = times.iter().position(|time| *time > moment && time.duration_since(moment) <= RENDER_DELAY);
        let is_soon = |time: &Timestamp| *time >= moment && time.duration_since(moment.max(first)) <= BURST_GAP;
        after
            .or_else(|| times.iter().position(is_soon))
            .or_else(|| times.iter().rposition(|time| *time <= moment))
            .unwrap_or(0)
    };
    let first_complete = first_after(ready);
    // Configs generated from the install's own KubeletConfig and the like come just after the standard ones.
    let is_prompt = |time: &Timestamp| time.duration_since(times[first_complete]) <= BURST_GAP;
    let last = last_made(KubeObject::is_operator_made)
        .filter(is_prompt)
        .map_or(first_complete, first_after)
        .max(first_complete);
    let count = times.iter().take_while(|time| time.duration_since(times[last]) <= RENDER_DELAY).count();
    InstallTime { count, first_complete }
}

/// If even the oldest render is far younger than the configs that the controller made when it started, the install-time
/// render is gone. Gives the moment after which nothing can have been in it.
pub fn pruned_at(renders: &[&KubeObject], sources: &[&KubeObject]) -> Option<Timestamp> {
    let made = sources.iter().filter(|source| names::is_generated_at_startup(source.name()));
    let made = made.filter_map(|source| source.creation_time());
    let started = made.clone().min()?;
    let ready = made.filter(|time| time.duration_since(started) <= LONGEST_STARTUP).max()?;
    let is_late = renders.first()?.creation_time()?.duration_since(ready) > LONGEST_STARTUP;
    if is_late { ready.checked_add(BURST_GAP).ok() } else { None }
}

/// The renders that may be a deleted one's neighbour, the likeliest first. `made` is when it was made, if it says so.
pub fn around_deleted(renders: &[&KubeObject], made: Option<Timestamp>, pool: Option<&KubeObject>) -> Vec<usize> {
    let first_after =
        |moment| renders.iter().position(|render| render.creation_time() >= Some(moment)).unwrap_or(renders.len());
    let neighbours =
        |next: usize| [Some(next), next.checked_sub(1)].into_iter().flatten().filter(|index| *index < renders.len());
    if let Some(made) = made {
        return neighbours(first_after(made)).collect();
    }
    // The nodes were on it until the pool stopped being up to date, which it did when the next render appeared.
    let left = pool.and_then(|pool| status::find_condition(pool, "Updated")).filter(|updated| !updated.is_true);
    let left = left.and_then(|updated| updated.last_transition.parse::<Timestamp>().ok()?.checked_sub(BURST_GAP).ok());
    distinct(left.into_iter().flat_map(|moment| neighbours(first_after(moment))).chain((0..renders.len()).rev()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::kind::ObjectKind;
    use crate::model::tree::JsonTree;

    fn made(name: &str, second: i64) -> KubeObject {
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
            let renders: Vec<KubeObject> = renders.iter().map(|second| made("rendered", *second)).collect();
            let sources: Vec<KubeObject> =
                generated.iter().map(|second| made("97-master-generated-kubelet", *second)).collect();
            let found = install_time(&renders.iter().collect::<Vec<_>>(), &sources.iter().collect::<Vec<_>>());
            assert_eq!((found.count, found.first_complete), expected, "{generated:?}");
        }
    }
}
