//! Edits that no pool at hand selects. Without a cluster's own pools that does not mean that they have no effect: a
//! custom pool may exist, and a label may have been put on a pool by hand.

use super::interface::{Context, Gap, Generator, Outcome, Reach, Want};
use super::targeting::pools_of;
use crate::model::kind::Kind;
use crate::model::object::{Object, Standing};

pub static GENERATOR: Generator = Generator { reads: &[], run };

fn run(_: &mut Vec<Object>, context: &Context<'_>, outcome: &mut Outcome) {
    let is_the_clusters = |pool: &Object| pool.standing == Standing::Stored || !pool.status().is_hollow();
    if !context.is_running || context.pools.iter().any(|pool| is_the_clusters(&pool.object)) {
        return;
    }
    let is_unplaced = |object: &Object| match object.kind {
        Kind::MachineConfig => {
            !object.is_operator_made()
                && !object.labels().is_zero()
                && !context.pools.iter().any(|pool| pool.selects(object))
        }
        Kind::KubeletConfig | Kind::ContainerRuntimeConfig | Kind::PerformanceProfile => {
            pools_of(object, context.pools).is_empty()
        }
        _ => false,
    };
    for edit in context.edits {
        let is_empty_gap =
            |gap: &Gap| gap.object.identity() == edit.object().identity() && gap.reach == Reach::Roles(Vec::new());
        let is_changed = edit.changes("spec") || edit.changes("metadata.labels");
        if outcome.gaps.iter().any(is_empty_gap) || edit.versions().any(is_unplaced) && is_changed {
            outcome.gaps.retain(|gap| !is_empty_gap(gap));
            let want = Want::Input("no pool at hand selects it, but one of the cluster's may".to_owned());
            outcome.gaps.push(Gap { object: edit.object().clone(), reach: Reach::Elsewhere, want });
        }
    }
}
