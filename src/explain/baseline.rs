//! Choosing the render to compare the missing one with.
//!
//! The pool's current render is the wrong one: it holds whatever was changed since, often by those who were debugging.
//! So is the very oldest, at times: a starting controller may render before all its generated configs exist.

use jiff::{SignedDuration, Timestamp};

use super::proof::Proof;
use crate::content::payload;
use crate::model::ignition::{File, Ignition};
use crate::model::mirrors::MirrorRule;
use crate::model::object::Object;
use crate::model::tree::Tree;
use crate::model::{names, paths, status};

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
pub fn install_time(renders: &[&Object], sources: &[&Object]) -> InstallTime {
    let times: Vec<Timestamp> = renders.iter().map_while(|render| render.created()).collect();
    let Some(&first) = times.first() else { return InstallTime { count: renders.len(), first_complete: 0 } };
    let last_made = |test: fn(&Object) -> bool| {
        let created = sources.iter().filter(|source| test(source)).filter_map(|source| source.created());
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
    let last =
        last_made(Object::is_operator_made).filter(is_prompt).map_or(first_complete, first_after).max(first_complete);
    let count = times.iter().take_while(|time| time.duration_since(times[last]) <= RENDER_DELAY).count();
    InstallTime { count, first_complete }
}

/// When a deleted render was made: as it says itself, or when the newest thing that shows in it was created.
pub fn time_of_deleted(
    proof: Option<&Proof>,
    pool: Option<&Object>,
    sources: &[&Object],
    cluster: &[Object],
) -> Option<Timestamp> {
    let Some(proof) = proof else { return pool.and_then(last_change) };
    let conf =
        Ignition::of_spec(&proof.spec).file(paths::REGISTRIES_CONF).and_then(payload::text_of).unwrap_or_default();
    let is_mirrored = |set: &&Object| {
        set.kind.is_mirror_set()
            && MirrorRule::all_of(set).flat_map(|rule| rule.mirrors).all(|mirror| conf.contains(mirror))
    };
    let merged = sources.iter().copied().filter(|source| shows_in(source.spec(), &proof.spec));
    let ingredients = merged.chain(cluster.iter().filter(is_mirrored)).chain(pool);
    proof.copy().and_then(Object::created).or_else(|| ingredients.filter_map(Object::created).max())
}

fn shows_in(source: &Tree, render: &Tree) -> bool {
    let (own, merged) = (Ignition::of_spec(source), Ignition::of_spec(render));
    let arguments = source.get("kernelArguments").items();
    let has_file = |file: File<'_>| {
        merged
            .files()
            .any(|theirs| theirs.path() == file.path() && theirs.contents().source() == file.contents().source())
    };
    own.files().count() + own.units().count() + arguments.len() > 0
        && own.files().all(has_file)
        && own.units().all(|unit| merged.units().any(|theirs| theirs.name() == unit.name()))
        && arguments.iter().all(|argument| render.get("kernelArguments").items().contains(argument))
}

/// The nodes were on the deleted render until the pool stopped being up to date.
fn last_change(pool: &Object) -> Option<Timestamp> {
    status::condition(pool, "Updated")?.last_transition.parse().ok()
}

pub fn nearest(renders: &[&Object], moment: Timestamp) -> usize {
    let distance =
        |render: &Object| render.created().map_or(SignedDuration::MAX, |created| created.duration_since(moment).abs());
    (0..renders.len()).min_by_key(|index| distance(renders[*index])).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::kind::Kind;
    use crate::model::tree::Tree;

    fn made(name: &str, second: i64) -> Object {
        let mut object = Object::made(Kind::MachineConfig, name, Tree::default(), "");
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
            let renders: Vec<Object> = renders.iter().map(|second| made("rendered", *second)).collect();
            let sources: Vec<Object> =
                generated.iter().map(|second| made("97-master-generated-kubelet", *second)).collect();
            let found = install_time(&renders.iter().collect::<Vec<_>>(), &sources.iter().collect::<Vec<_>>());
            assert_eq!((found.count, found.first_complete), expected, "{generated:?}");
        }
    }
}
