//! Edits that no pool at hand selects. Without a cluster's own pools that does not mean that they have no effect: a
//! custom pool may exist, and a label may have been put on a pool by hand.

use super::edit::Edit;
use super::interface::{Context, Gap, Generator, Outcome, Reach, Want};
use super::targeting;
use crate::model::kind::Kind;
use crate::model::object::{Object, Standing};
use crate::model::pool::{Pool, Selector};
use crate::model::tree::Tree;

pub static GENERATOR: Generator = Generator { reads: &[], run };

fn run(_: &mut Vec<Object>, context: &Context<'_>, outcome: &mut Outcome) {
    let is_the_clusters = |pool: &Object| pool.standing == Standing::Stored || !pool.status().is_hollow();
    if !context.is_running || context.pools.iter().any(|pool| is_the_clusters(&pool.object)) {
        return;
    }
    let is_unplaced = |object: &Object| targeting::is_unplaced(object, context.pools);
    for edit in context.edits {
        let is_empty_gap =
            |gap: &Gap| gap.object.identity() == edit.object().identity() && gap.reach == Reach::Roles(Vec::new());
        let is_changed = edit.changes("spec") || edit.changes("metadata.labels");
        if outcome.gaps.iter().any(is_empty_gap)
            || edit.versions().any(is_unplaced) && is_changed
            || changes_unknown_role(edit, context.pools)
        {
            outcome.gaps.retain(|gap| !is_empty_gap(gap));
            let want = Want::Input("no pool at hand selects it, but one of the cluster's may".to_owned());
            outcome.gaps.push(Gap { object: edit.object().clone(), reach: Reach::Elsewhere, want });
        }
    }
}

/// Whether a node gains or loses a role that no pool at hand goes by.
fn changes_unknown_role(edit: &Edit, pools: &[Pool]) -> bool {
    let is_known = |label: &str| {
        let selector =
            |pool: &Pool| Selector::parse(pool.object.spec().get("nodeSelector")).is_ok_and(|own| own.names(label));
        label.strip_prefix("node-role.kubernetes.io/").is_none_or(|role| {
            role == "control-plane" || pools.iter().any(|pool| pool.name() == role || selector(pool))
        })
    };
    let roles = |node: Option<&Object>| {
        let labels = node.into_iter().flat_map(|node| node.labels().entries());
        Tree::map(labels.filter(|(label, _)| !is_known(label)).cloned())
    };
    edit.now().is_some_and(|node| node.kind == Kind::Node) && roles(edit.old()) != roles(edit.now())
}
