//! From the manifests before and after to the two states of a cluster.

use std::collections::HashSet;

use super::{PlanError, Request};
use crate::cluster::Cluster;
use crate::generate;
use crate::generate::interface::{Edit, Operator};
use crate::input::bundle::Bundle;
use crate::input::concern;
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects, Standing};
use crate::render::recipe::Renderer;

/// One set of manifests that is applied together.
#[derive(Default)]
pub struct Proposal {
    pub overlay: Option<String>,
    pub has_dump: bool,
    base: Vec<Object>,
    head: Vec<Object>,
    pub deleted: Vec<Object>,
    /// To be deleted, but nothing at hand shows what it holds.
    pub unknown: Vec<Object>,
    pub doubts: Vec<String>,
}

pub struct States {
    pub before: Cluster,
    pub after: Cluster,
}

/// A repository holds much else, and ConfigMaps and Secrets of every sort.
fn is_planned(object: &Object) -> bool {
    let is_ours = matches!(object.kind, Kind::MachineConfig | Kind::Pool | Kind::Node | Kind::MachineConfiguration);
    is_ours
        || generate::reads().any(|read| read.is_about(object))
        || object.kind == Kind::ConfigMap && concern::bears_on_render(object)
}

fn manifests(bundle: &Bundle) -> Vec<Object> {
    let installed = bundle.installs.iter().flat_map(|install| install.cluster_objects());
    let all = bundle.objects.iter().cloned().chain(installed);
    all.filter(|object| is_planned(object) && object.render_name().is_none())
        .map(|object| Object { standing: Standing::Manifest, ..object })
        .collect()
}

impl Proposal {
    pub fn all(request: &Request<'_>) -> Result<Vec<Self>, PlanError> {
        let mut proposals = vec![Self {
            head: manifests(request.head),
            base: request.base.map(manifests).unwrap_or_default(),
            ..Self::default()
        }];
        if request.deleted.is_empty()
            && request.head.problems.is_empty()
            && proposals.iter().all(|one| one.head.is_empty() && one.base.is_empty())
        {
            return Err(PlanError::Empty);
        }
        for proposal in &mut proposals {
            proposal.has_dump = request.dump.is_some();
            proposal.delete_what_is_gone();
            for object in request.deleted {
                if !proposal.delete(object, request.dump) {
                    return Err(PlanError::NoSuchObject(
                        object.title(),
                        if request.dump.is_some() { "the dump" } else { "the manifests" },
                    ));
                }
            }
        }
        Ok(proposals)
    }

    fn delete_what_is_gone(&mut self) {
        let kept: HashSet<_> = self.head.iter().map(Object::identity).collect();
        self.deleted.extend(self.base.iter().filter(|object| !kept.contains(&object.identity())).cloned());
    }

    /// False if the evidence shows that there is no such object. A dump that has none of its kind does not.
    fn delete(&mut self, wanted: &Object, dump: Option<&[Object]>) -> bool {
        let is_wanted = |object: &&Object| {
            object.kind == wanted.kind
                && object.name() == wanted.name()
                && ["", object.namespace()].contains(&wanted.namespace())
        };
        let known = dump.unwrap_or_default().iter().chain(&self.base).chain(&self.head);
        if let Some(object) = known.clone().find(is_wanted) {
            self.deleted.push(object.clone());
        } else if known.clone().any(|object| object.is_owned_by(wanted))
            && matches!(wanted.kind, Kind::KubeletConfig | Kind::ContainerRuntimeConfig)
        {
            self.deleted.push(wanted.clone());
        } else if dump.is_some_and(|dump| dump.of_kind(wanted.kind).next().is_some()) {
            return false;
        } else if matches!(wanted.kind, Kind::MachineConfig | Kind::Pool) || generate::kinds().contains(&wanted.kind) {
            self.deleted.push(wanted.clone());
            self.unknown.push(wanted.clone());
        }
        true
    }

    /// A dump is the state before. Where it holds nothing of a kind, the base is the best witness of what the cluster
    /// has. Without a dump, the state before is what the base alone would give.
    pub fn states(&self, operator: Operator, dump: Option<&[Object]>) -> States {
        let before = match dump {
            Some(dump) => {
                let dumped: HashSet<Kind> = dump.iter().map(|object| object.kind).collect();
                let witnessed = self.base.iter().filter(|object| !dumped.contains(&object.kind));
                Cluster::running(dump.iter().chain(witnessed).cloned().collect(), operator).with_stand_in_templates()
            }
            None => Cluster::empty(operator, Renderer::Cluster)
                .with_stand_in_templates()
                .apply(self.base.iter().cloned())
                .committed(),
        };
        let after = before.clone().apply(self.head.iter().cloned()).delete(&self.deleted.iter().collect::<Vec<_>>());
        States { before, after }
    }
}

impl States {
    /// The edits that change an object, and do not just apply it again.
    pub fn edits(&self) -> impl Iterator<Item = &Edit> {
        let is_change = |edit: &&Edit| match edit {
            Edit::Changed { old, new } => {
                let says = |object: &Object| {
                    let mut spec = object.spec().clone();
                    spec.entries_mut().into_iter().for_each(|entries| entries.retain(|(_, value)| !value.is_hollow()));
                    spec
                };
                says(old) != says(new)
                    || ["metadata.labels", "data", "stringData", "status"].iter().any(|route| edit.changes(route))
            }
            Edit::Created(_) => true,
            Edit::Deleted(old) => old.standing != Standing::Generated,
        };
        self.after.edits().iter().filter(is_change)
    }
}
