//! Writes the missing render as a manifest that `oc create` takes, and lists the ways to recover from an incident.

use super::incident::{Incident, IncidentKind, MissingRender, ProvenRender};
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

/// The syntax in which the recovered manifest is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ManifestSyntax {
    Yaml,
    Json,
}

/// Whether a way to recover is officially supported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecoverySupport {
    Supported,
    CommunityPractice,
}

/// One way to recover from an incident, with its risk.
#[derive(Clone, Debug)]
pub struct RecoveryOption {
    pub action: String,
    pub support: RecoverySupport,
    pub risk: String,
}

/// The missing render as a manifest, with what creating it will lead to.
pub struct RecoveredRender {
    pub text: String,
    /// The render that the nodes will move to next, and what that does to them.
    pub next: Option<(String, UpdateImpact)>,
    pub warnings: Vec<String>,
}

/// The error for a manifest that no longer hashes to its name when it is read back. It holds that name.
#[derive(Debug, thiserror::Error)]
#[error("{0} would not hash to its name once written, so nothing was written")]
pub struct NotReproducible(String);

/// Writes the missing render as a manifest, and checks that the text still hashes to the name. `release` is the
/// cluster's, if it is known.
pub fn recover(
    bundle: &InputBundle,
    incident: &Incident,
    proof: &ProvenRender,
    release: Option<Release>,
    syntax: ManifestSyntax,
) -> Result<RecoveredRender, NotReproducible> {
    let missing = &incident.missing;
    let object = manifest_object(bundle, incident, proof);
    let text = match syntax {
        ManifestSyntax::Yaml => emit::manifest_text(&object),
        ManifestSyntax::Json => json::to_pretty_string(&object),
    };
    let read_back = text::parse_documents(&text).trees.pop().unwrap_or_default();
    if name::hash(read_back.get("spec"), proof.release).ok().as_deref() != Some(missing.hash()) {
        return Err(NotReproducible(missing.name.clone()));
    }
    let release = release.unwrap_or(proof.release);
    let next = next_render(bundle, missing).map(|render| {
        (render.name().to_owned(), UpdateImpact::from_specs(&proof.spec, render.spec(), release, &bundle.objects))
    });
    let pruned: Vec<String> =
        prune::prune(&mut proof.spec.clone(), release).into_iter().map(|pruned| pruned.route).collect();
    let mut warnings = Vec::new();
    if !pruned.is_empty() {
        let fields = join_with_and(pruned, 3);
        warnings.push(format!("the API server of release {release} will drop {fields} when it stores this object"));
    }
    Ok(RecoveredRender { text, next, warnings })
}

/// Builds the MachineConfig to create. Its metadata is only the name and the version annotations, because an owner
/// reference from bootstrap has an empty UID, which the API server refuses.
fn manifest_object(bundle: &InputBundle, incident: &Incident, proof: &ProvenRender) -> JsonTree {
    let mut object =
        KubeObject::synthesize(ObjectKind::MachineConfig, &incident.missing.name, proof.spec.clone(), "").tree;
    let baseline =
        incident.baseline.as_deref().and_then(|name| bundle.objects.find_named(ObjectKind::MachineConfig, name));
    let mut annotations = JsonTree::empty_map();
    for key in [CONTROLLER_VERSION, RELEASE_VERSION] {
        if let Some(value) = [proof.copy(), baseline].into_iter().flatten().find_map(|render| render.annotation(key)) {
            annotations.set(key, value);
        }
    }
    if !annotations.is_zero() {
        object.set_at("metadata.annotations", annotations);
    }
    object
}

/// Returns the render that the nodes will update to once the missing one exists, if it hashes to its own name.
fn next_render<'a>(bundle: &'a InputBundle, missing: &MissingRender) -> Option<&'a KubeObject> {
    let target_name = pools::target_render_name(&bundle.objects, &missing.pool);
    let target = target_name.and_then(|name| bundle.objects.find_named(ObjectKind::MachineConfig, name));
    let renders = history::renders_by_creation(bundle, &missing.pool);
    let newest = renders.into_iter().rfind(|render| render.name() != missing.name);
    target.or(newest).filter(|render| DiffSide::from_config(render, Default::default()).is_verified())
}

/// Lists the ways to recover, the safest first. `file` is where the missing render was written, if it was.
pub fn recovery_options(kind: IncidentKind, file: Option<&str>) -> Vec<RecoveryOption> {
    let option = |action: &str, support, risk: &str| RecoveryOption {
        action: action.to_owned(),
        support,
        risk: risk.to_owned(),
    };
    let reinstall = option(
        "Correct the input and install again, from an empty directory.",
        RecoverySupport::Supported,
        "The cluster is lost, but it is new.",
    );
    let render_again = option(
        "Make the cluster render the missing name: undo the difference, wait until the nodes report Done, then redo it.",
        RecoverySupport::CommunityPractice,
        "A rolling reboot. It is impossible when an operator owns the input. `mclens render` shows the name beforehand.",
    );
    let create = file.map(|file| {
        let risk = "The nodes then update to the pool's render, which may reboot them or be irreconcilable.";
        option(&format!("Create the missing render: oc create -f {file}"), RecoverySupport::CommunityPractice, risk)
    });
    let force = option(
        "Point one node's currentConfig and desiredConfig at an existing render, and create /run/machine-config-daemon-force on it.",
        RecoverySupport::CommunityPractice,
        "It skips validation, reboots the node and leaves files behind unmanaged. Several masters at once endanger etcd's quorum. Reports of success are mixed.",
    );
    let mut options = Vec::new();
    if kind == IncidentKind::BootstrapMismatch {
        options.push(reinstall);
    }
    options.push(render_again);
    if let Some(create) = create {
        options.push(create);
    }
    options.push(force);
    options
}
