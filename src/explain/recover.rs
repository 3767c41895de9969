//! The lost render as an object that `oc create` takes, and the ways out of an incident.

use super::incident::{Incident, IncidentKind, Proof};
use crate::cluster::pools;
use crate::content::json;
use crate::diff::side::DiffSide;
use crate::input::bundle::InputBundle;
use crate::input::text;
use crate::inspect::history;
use crate::model::kind::ObjectKind;
use crate::model::names::{CONTROLLER_VERSION, RELEASE_VERSION};
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::release::Release;
use crate::model::tree::JsonTree;
use crate::model::words::join_with_and;
use crate::render::{emit, name, prune};
use crate::update::impact::UpdateImpact;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Yaml,
    Json,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    Supported,
    CommunityPractice,
}

#[derive(Clone, Debug)]
pub struct WayOut {
    pub action: String,
    pub support: Support,
    pub risk: String,
}

pub struct Recovery {
    pub text: String,
    /// The render that the nodes will move to next, and what that does to them.
    pub next: Option<(String, UpdateImpact)>,
    pub warnings: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("{0} would not hash to its name once written, so nothing was written")]
pub struct NotReproducible(String);

pub fn recover(
    bundle: &InputBundle,
    incident: &Incident,
    proof: &Proof,
    release: Option<Release>,
    syntax: Syntax,
) -> Result<Recovery, NotReproducible> {
    let missing = &incident.missing;
    let stored = |name: Option<&str>| bundle.objects.find_named(ObjectKind::MachineConfig, name?);
    // Only the name and the annotations: an owner reference from bootstrap has an empty UID, which is refused.
    let mut object = KubeObject::synthesize(ObjectKind::MachineConfig, &missing.name, proof.spec.clone(), "").tree;
    let annotated = [proof.copy(), stored(incident.baseline.as_deref())];
    let annotation = |key| Some((key, annotated.iter().flatten().find_map(|render| render.annotation(key))?.into()));
    let annotations = JsonTree::map([CONTROLLER_VERSION, RELEASE_VERSION].into_iter().filter_map(annotation));
    if !annotations.is_zero() {
        object.set_at("metadata.annotations", annotations);
    }
    let text = match syntax {
        Syntax::Yaml => emit::manifest_text(&object),
        Syntax::Json => json::to_pretty_string(&object),
    };
    let written = text::parse_documents(&text).trees.pop().unwrap_or_default();
    if name::hash(written.get("spec"), proof.release).ok().as_deref() != Some(missing.hash()) {
        return Err(NotReproducible(missing.name.clone()));
    }
    let release = release.unwrap_or(proof.release);
    let newest =
        history::renders_by_creation(bundle, &missing.pool).into_iter().rfind(|render| render.name() != missing.name);
    let next = stored(pools::target_of(&bundle.objects, &missing.pool))
        .or(newest)
        .filter(|render| DiffSide::from_config(render, Default::default()).is_verified());
    let pruned: Vec<String> =
        prune::prune(&mut proof.spec.clone(), release).into_iter().map(|pruned| pruned.route).collect();
    let warning = (!pruned.is_empty()).then(|| {
        format!("the API server of release {release} will drop {} when it stores this object", join_with_and(pruned, 3))
    });
    Ok(Recovery {
        text,
        next: next.map(|render| {
            (render.name().to_owned(), UpdateImpact::from_specs(&proof.spec, render.spec(), release, &bundle.objects))
        }),
        warnings: warning.into_iter().collect(),
    })
}

/// The safest first. `file` is where the lost render was written, if it was.
pub fn ways_out(kind: IncidentKind, file: Option<&str>) -> Vec<WayOut> {
    let way = |action: &str, support, risk: &str| WayOut { action: action.to_owned(), support, risk: risk.to_owned() };
    let reinstall = way(
        "Correct the input and install again, from an empty directory.",
        Support::Supported,
        "The cluster is lost, but it is new.",
    );
    let render_again = way(
        "Make the cluster render the missing name: undo the difference, wait until the nodes report Done, then redo it.",
        Support::CommunityPractice,
        "A rolling reboot. It is impossible when an operator owns the input. `mclens render` shows the name beforehand.",
    );
    let create = file.map(|file| {
        let risk = "The nodes then update to the pool's render, which may reboot them or be irreconcilable.";
        way(&format!("Create the lost object: oc create -f {file}"), Support::CommunityPractice, risk)
    });
    let force = way(
        "Point one node's currentConfig and desiredConfig at an existing render, and create /run/machine-config-daemon-force on it.",
        Support::CommunityPractice,
        "It skips validation, reboots the node and leaves files behind unmanaged. Several masters at once endanger etcd's quorum. Reports of success are mixed.",
    );
    [(kind == IncidentKind::BootstrapMismatch).then_some(reinstall), Some(render_again), create, Some(force)]
        .into_iter()
        .flatten()
        .collect()
}
