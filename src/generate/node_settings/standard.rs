//! The configs that every pool gets: `97-` of the Node, `98-` of the FeatureGate, and those that nobody asked for.

use super::basis::{self, Basis};
use super::{Triggers, report};
use crate::generate::edit::Edit;
use crate::generate::interface::{self, Context, Outcome, Reach, Want};
use crate::generate::kubelet::{self, node};
use crate::generate::made::{Made, Obstacle};
use crate::generate::runtime;
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects};
use crate::model::pool::Pool;
use crate::model::release::{Feature, Release};
use crate::model::tree::Tree;
use crate::render::renderer::Renderer;
use crate::render::spec_fields::KERNEL_ARGUMENTS;

/// Also takes out of `triggers` the edits that turn out to call for nothing, or for nothing that can be known.
pub(super) fn write(
    objects: &mut Vec<Object>,
    basis: &Basis,
    triggers: &mut Triggers<'_>,
    context: &Context<'_>,
    outcome: &mut Outcome,
) {
    let release = context.release();
    let refusals = basis.node().refusals(release);
    if !release.has(Feature::NODE_GENERATORS) {
        let is_unread = context.renderer == Renderer::Bootstrap && !release.has(Feature::BOOTSTRAP_READS_FEATURE_GATE);
        if !is_unread {
            triggers.all().for_each(|edit| outcome.gap(edit, Reach::Everywhere, Want::Generator));
        }
        return;
    }
    // From 4.14 another operator turns the spec into the status, and only that is read.
    let lacks_status =
        |edit: &mut &Edit| release.has(Feature::GATES_FROM_STATUS) && edit.changes("spec") && !edit.changes("status");
    if let Some(edit) = triggers.gates.take_if(lacks_status) {
        outcome.gap(
            edit,
            Reach::Everywhere,
            Want::Input("the gates that it will list in its status are not known yet".to_owned()),
        );
    }
    let is_jump = context.is_running && basis.former_node().is_some_and(|former| basis.node().is_ignored_after(former));
    if is_jump && triggers.node.take().is_some() {
        let note = "the controller passes over a change between the default latency profile and the slowest, until it restarts; go by way of the medium one";
        outcome.notes.push((Reach::Everywhere, note.to_owned()));
    }
    let is_node_refused = release.has(Feature::NODE_CONFIG_ALWAYS) && !refusals.is_empty();
    if is_node_refused {
        let is_edited = triggers.node.take().is_some();
        refusals.into_iter().for_each(|refusal| outcome.refuse(refusal, Reach::Everywhere, is_edited));
    }
    for pool in context.pools {
        let is_fresh = is_fresh(objects, pool, context);
        if is_fresh {
            unasked(objects, pool, release, outcome);
        } else if triggers.all().next().is_none() {
            continue;
        }
        let start = basis.start(objects, pool, context);
        let configs =
            [start.clone().and_then(|start| start.node_config()), start.and_then(|start| start.feature_config())];
        for config in configs {
            match config {
                Ok(Some(made)) => {
                    let made = with_kept_arguments(made, objects, release);
                    interface::store_made(objects, made, None);
                }
                Ok(None) => {}
                Err(Obstacle::Refused(refusal)) if is_node_refused && refusal.object.kind == Kind::NodeConfig => {}
                Err(obstacle) => report(obstacle, triggers.all(), &Reach::of([pool]), outcome),
            }
        }
    }
}

/// Whether the operator has yet to make the pool's first configs, and has a real template to make them from.
fn is_fresh(objects: &[Object], pool: &Pool, context: &Context<'_>) -> bool {
    let has = |name: String| objects.named(Kind::MachineConfig, &name).is_some();
    !context.is_running
        && has(basis::template_name(pool))
        && !basis::has_stand_in(objects, pool)
        && !has(kubelet::node_config_name(pool.name()))
        && !has(kubelet::feature_config_name(pool.name()))
}

fn unasked(objects: &mut Vec<Object>, pool: &Pool, release: Release, outcome: &mut Outcome) {
    for made in [kubelet::unasked_config(pool.name(), release), runtime::unasked_config(pool.name(), release)]
        .into_iter()
        .flatten()
    {
        if objects.named(Kind::MachineConfig, &made.name).is_none() {
            let note =
                format!("{} is included, although the first z-streams of release {release} do not make it", made.name);
            outcome.notes.push((Reach::of([pool]), note));
            interface::store_made(objects, made, None);
        }
    }
}

/// The controller edits the kernel arguments of a config that exists, and does not replace them.
fn with_kept_arguments(mut made: Made, objects: &[Object], release: Release) -> Made {
    if let Some(existing) = objects.named(Kind::MachineConfig, &made.name) {
        let [old, fresh] =
            [existing.spec(), &made.spec].map(|spec| spec.get(KERNEL_ARGUMENTS).strings().collect::<Vec<_>>());
        if !old.is_empty() {
            let arguments = Tree::list(node::updated_arguments(&old, &fresh, release).into_iter().map(Tree::from));
            made.spec.set(KERNEL_ARGUMENTS, arguments);
        }
    }
    made
}
